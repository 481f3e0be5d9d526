"""The pair tables: all at a glance, a few side by side, and how they move and disagree."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import plotly.graph_objects as go

from cml_core._plotting.assembly import (
    MUTE,
    PROBABILITY,
    UNFADED,
    Spec,
    assemble,
    heatmap,
    markers,
    matrix_height,
    merged,
    names_down,
    note,
    rows_height,
    titled,
    upright,
)
from cml_core._plotting.label_dots import WITH_STARS, Facts
from cml_core._plotting.theme import (
    GRID,
    HIGHLIGHT,
    INK,
    MUTED,
    NEGATIVE,
    POSITIVE,
    TRUTH,
    cell_hovers,
    fade,
    plain,
    wrapped,
)

_ACROSS, _DOWN = 2.25, 3.1  # from one small table to the next, in cells
_SIDES = ["absent", "present"]


def pair_matrix(
    matrix: np.ndarray,
    shown: Sequence[int],
    names: Sequence[str],
    pair: Sequence[int],
    unit: str,
    marks: np.ndarray | None = None,
) -> go.Figure:
    """A value for each pair, blank where there is none. A click reports its two labels' positions."""
    listed, block = [names[label] for label in shown], np.ix_(shown, shown)
    values = matrix[block]
    limit = float(np.abs(np.nan_to_num(values)).max()) or 1.0
    if marks is None and len(shown) <= 8:
        digits = int(np.clip(1 - np.floor(np.log10(limit)), 0, 2))
        marks = np.where(np.isnan(matrix), "", np.char.mod(f"%.{digits}f", matrix.round(digits) + 0.0))
    row, column = map(list(shown).index, pair)
    text = None if marks is None else marks[block]
    hover = cell_hovers(values, listed, listed, unit)
    traces, base = heatmap(
        values, listed, limit=limit, hover=hover, text=text, selected=(row, column), unit=unit
    )
    traces[-1]["customdata"] = [[first, second] for first in shown for second in shown]
    layout = {
        "height": matrix_height(listed),
        "xaxis": titled("Second label"),
        "yaxis": titled("First label"),
    }
    return assemble(traces, merged(base, layout))


def _cell_text(value: Any) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.0e}".replace("e-0", "e-") if 0 < value < 0.0005 else f"{value:.3f}"


def _outline(x: float, y: float, colour: str, dash: str = "solid", inset: float = 0.03) -> Spec:
    reach = 0.5 - inset
    corners = {"x0": x - reach, "x1": x + reach, "y0": y - reach, "y1": y + reach}
    return {"type": "rect", "line": {"color": colour, "width": 3, "dash": dash}, **corners}


def small_tables(
    tables: Mapping[str, np.ndarray], names: Sequence[str], truth: Sequence[int] | None = None
) -> go.Figure:
    """2×2 tables under their titles, with the cell `truth` outlined.

    A table of whole numbers holds counts, and has the two cells of pairwise ranking marked.
    """
    across = 2 if len(tables) == 4 else min(len(tables), 3)
    down = -(-len(tables) // across)
    traces, shapes, notes = [], [], []
    for place, (title, table) in enumerate(tables.items()):
        left, top = _ACROSS * (place % across), _DOWN * (place // across)
        cells = {
            "type": "heatmap",
            "z": (table / table.sum()).tolist(),
            "text": [[_cell_text(value) for value in line] for line in table.tolist()],
            "texttemplate": "%{text}",
            "textfont": {"color": INK, "size": 14},
            "colorscale": [[0, fade(POSITIVE, 0.06)], [1, fade(POSITIVE, 0.75)]],
        }
        still = {"zmin": 0, "zmax": 1, "showscale": False, "hoverinfo": "skip", "xgap": 3, "ygap": 3}
        traces.append(cells | still | {"x0": left, "y0": top})
        notes.append(note(title, left + 0.5, top - 0.5, xref="x", yref="y"))
        if table.dtype.kind == "i":
            shapes += [_outline(left + b, top + 1 - b, HIGHLIGHT, "dot", 0.11) for b in (0, 1)]
        if truth is not None:
            shapes.append(_outline(left + int(truth[1]), top + int(truth[0]), TRUTH))

    def axis(name: str, count: int, step: float) -> Spec:
        ticks = [step * panel + side for panel in range(count) for side in (0, 1)]
        look = {"showgrid": False, "zeroline": False, "tickangle": 0}
        return titled(f"<b>{wrapped(name, 36)}</b>", tickvals=ticks, ticktext=_SIDES * count, **look)

    layout = {
        "height": 360 if down > 1 else 240,
        "xaxis": axis(names[1], across, _ACROSS) | {"range": [-0.52, _ACROSS * (across - 1) + 1.52]},
        "yaxis": axis(names[0], down, _DOWN) | {"range": [_DOWN * (down - 1) + 1.52, -1.4]},
        "margin": {"t": 4},
        "shapes": shapes,
        "annotations": notes,
    }
    return assemble(traces, layout)


def opinion_strips(
    opinions: np.ndarray,
    own: np.ndarray,
    final: np.ndarray,
    names: Sequence[str],
    shown: Sequence[int],
    pair: Sequence[int],
    facts: Facts,
) -> go.Figure:
    """One row's `marginal_opinions`, a line for each label. A click reports `[label, partner]`."""
    listed, lines = [names[label] for label in shown], np.arange(len(shown))
    on_line, partners = np.nonzero(~np.isnan(opinions[list(shown)]))
    labels = np.asarray(shown)[on_line]
    is_chosen = (labels == pair[0]) & (partners == pair[1])
    points = opinions[labels, partners]
    dots = markers(points, on_line, "A pair's table", fade(POSITIVE, 0.55), size=9) | {
        "customdata": np.column_stack([labels, partners]).tolist(),
        "hovertext": [plain(names[partner]) for partner in partners.tolist()],
        "hovertemplate": "%{x:.3f} by the table with %{hovertext}<extra></extra>",
    }
    others = [
        markers(points[is_chosen], on_line[is_chosen], "The chosen pair's", HIGHLIGHT),
        markers(own[list(shown)], lines, "Own model", INK, "circle-open", 14),
        markers(final[list(shown)], lines, "Mean field", NEGATIVE, "line-ns-open", 15),
        *facts.traces(shown),
    ]
    layout = {
        "height": rows_height(listed, 110 + 2 * len(shown), 340),
        "hovermode": "closest",
        "xaxis": titled("Probability that the label is present", **WITH_STARS),
        "yaxis": names_down(listed, showgrid=True, gridcolor=GRID) | titled("Label"),
        "shapes": [upright(0.5)],
    }
    traces = [dots, *(trace | MUTE for trace in others)]
    return assemble([trace | UNFADED for trace in traces], layout)


def table_curves(
    tables: np.ndarray,
    values: Sequence[Any],
    feature: str,
    names: Sequence[str],
    own: int | None,
    now: int | None,
) -> go.Figure:
    """The four cells of `tables`, (values, 2, 2), as one feature takes each of its `values`."""
    is_numeric = all(isinstance(value, Real) for value in values)
    x = np.array(values) if is_numeric else np.arange(len(values))
    first, second = (wrapped(name, 24) for name in names)
    cells = (
        ("Both", (1, 1), POSITIVE, "circle"),
        (f"Only {first}", (1, 0), NEGATIVE, "square"),
        (f"Only {second}", (0, 1), HIGHLIGHT, "triangle-up"),
        ("Neither", (0, 0), MUTED, "x"),
    )
    traces = [
        markers(x, tables[:, a, b], title, colour, symbol, 6 if is_numeric else 11)
        | {"mode": "lines+markers", "hovertemplate": "%{y:.3f}"}
        | {"line": {"color": colour, "dash": "solid" if is_numeric else "dot"}}
        for title, (a, b), colour, symbol in cells
    ]
    ticks = {} if is_numeric else {"tickvals": x, "ticktext": [wrapped(value, 16) for value in values]}
    layout = {
        "height": 320,
        "xaxis": titled(wrapped(feature, 60), zeroline=False, **ticks),
        "yaxis": titled("Probability of the cell", **PROBABILITY),
        "shapes": [
            upright(float(x[at]), colour=ink) for at, ink in ((now, INK), (own, MUTED)) if at is not None
        ],
        "annotations": []
        if own is None
        else [note("this row", float(x[own]), 1, xref="x", yanchor="top", xanchor="right")],
    }
    return assemble(traces, layout)
