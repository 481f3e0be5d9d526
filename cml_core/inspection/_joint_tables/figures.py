"""A pair's 2×2 tables side by side, and how one moves with a feature."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import plotly.graph_objects as go

from cml_core.plotting import (
    PROBABILITY,
    Panel,
    assemble,
    cell_outline,
    grid,
    heatmap,
    markers,
    names_across,
    note,
    titled,
    upright,
)
from cml_core.plotting.theme import HIGHLIGHT, INK, MUTED, NEGATIVE, POSITIVE, TRUTH, wrapped

_SIDES = ("no", "yes")
_FULL_COLOUR = 1.2  # a cell's share at which it would be wholly blue; above 1, so that its number shows


def small_tables(
    tables: Mapping[str, np.ndarray], names: Sequence[str], truth: tuple[int, int] | None = None
) -> go.Figure:
    """Draw 2×2 tables of probabilities or of counts under their titles, with the cell `truth` outlined."""
    layout = {
        "yaxis": titled(wrapped(names[0], 20)),
        "xaxis": titled(wrapped(names[1], 20)),
        "shapes": [] if truth is None else [cell_outline(*truth, TRUTH)],
    }
    panels = []
    for table in tables.values():
        text = [[_cell_text(value) for value in row] for row in table.tolist()]
        shares = table / max(table.sum(), 1)
        cells = heatmap(shares, _SIDES, _SIDES, limit=_FULL_COLOUR, diverging=False, text=text, hover=text)
        panels.append(cells.changed(layout)._replace(width=110, height=150 if len(tables) <= 3 else 100))
    columns = 3 if len(tables) == 3 else min(len(tables), 2)
    return assemble(grid(panels, titles=list(tables), columns=columns, share_y=True))


def _cell_text(value: float) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.0e}".replace("e-0", "e-") if 0 < value < 0.0005 else f"{value:.3f}"


def table_curves(
    tables: np.ndarray,
    values: Sequence[Any],
    feature: str,
    names: Sequence[str],
    own: int | None,
    now: int | None,
) -> go.Figure:
    """Draw the four cells of `tables`, (values, 2, 2), as one feature takes each of its `values`.

    `own` and `now` are the positions of the row's value and of the chosen one.
    """
    is_numeric = all(isinstance(value, Real) for value in values)
    x = np.array(values) if is_numeric else np.arange(len(values))
    traces = []
    for title, (first, second), colour, symbol in (
        ("Both", (1, 1), POSITIVE, "circle"),
        (f"Only {names[0]}", (1, 0), NEGATIVE, "square"),
        (f"Only {names[1]}", (0, 1), HIGHLIGHT, "triangle-up"),
        ("Neither", (0, 0), MUTED, "x"),
    ):
        dots = markers(
            x, tables[:, first, second], wrapped(title, 30), colour, symbol, 6 if is_numeric else 11
        )
        line = {"color": colour, "dash": "solid" if is_numeric else "dot"}
        traces.append(dots | {"mode": "lines+markers", "line": line, "hovertemplate": "%{y:.3f}"})

    ticks = {"exponentformat": "none", "tickangle": None} if is_numeric else names_across(values)
    layout: dict[str, Any] = {
        "xaxis": titled(wrapped(feature, 40), zeroline=False) | ticks,
        "yaxis": titled("Probability of the cell", **PROBABILITY),
        "shapes": [
            upright(float(x[at]), colour) for at, colour in ((now, INK), (own, MUTED)) if at is not None
        ],
    }
    if own is not None:
        side = "left" if own < len(values) / 2 else "right"
        layout["annotations"] = [note("this row", float(x[own]), 1, xref="x", yanchor="top", xanchor=side)]
    return assemble(Panel(traces, layout, width=240, height=220))
