"""The pair tables: all at a glance, a few side by side, and how they move and disagree."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import plotly.graph_objects as go

from cml_core.plotting.assembly import (
    MUTE,
    PROBABILITY,
    Spec,
    assemble,
    markers,
    merged,
    names_down,
    note,
    rows_height,
    titled,
    upright,
)
from cml_core.plotting.label_dots import WITH_STARS, Facts
from cml_core.plotting.old_matrix import label_matrix
from cml_core.plotting.theme import (
    GRID,
    HIGHLIGHT,
    INK,
    MUTED,
    NEGATIVE,
    POSITIVE,
    TRUTH,
    fade,
    name_axis,
    plain,
    wrapped,
)

_GAP = 0.46  # the share of a line of small tables that its titles and ticks take


def pair_matrix(
    values: np.ndarray,
    sure: np.ndarray,
    notes: np.ndarray,
    names: Sequence[str],
    shown: Sequence[int],
    pair: Sequence[int],
    unit: str,
) -> go.Figure:
    titles = [plain(name) for name in names]
    hover = [[f"{titles[i]} × {titles[j]}{notes[i, j]}" for j in shown] for i in shown]
    traces, layout = label_matrix(values, sure, hover, names, shown, pair, unit)
    return assemble(traces, merged(layout, {"xaxis": titled("Second label"), "yaxis": titled("First label")}))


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
    across = 3 if len(tables) == 3 else 2
    down, traces = -(-len(tables) // across), []
    key = f"Down: <b>{plain(names[0])}</b>. Across: <b>{plain(names[1])}</b>."
    layout: Spec = {"height": 90 + 150 * down, "margin": {"t": 72}, "shapes": []}
    layout["annotations"] = [note(key, 0, 1, xanchor="left", yshift=44)]
    for place, (title, table) in enumerate(tables.items()):
        (row, column), number = divmod(place, across), str(place + 1) if place else ""
        x, y, top = f"x{number}", f"y{number}", 1 - row / (down - _GAP)
        cells = {
            "type": "heatmap",
            "z": (table / max(table.sum(), 1)).tolist(),
            "text": [[_cell_text(value) for value in line] for line in table.tolist()],
            "texttemplate": "%{text}",
            "textfont": {"color": INK, "size": 13},
            "colorscale": [[0, fade(POSITIVE, 0.06)], [1, fade(POSITIVE, 0.75)]],
        }
        still = {"zmin": 0, "zmax": 1, "showscale": False, "hoverinfo": "skip", "xgap": 3, "ygap": 3}
        traces.append(cells | still | {"xaxis": x, "yaxis": y})
        sides, domain = name_axis(["no", "yes"]), [column / across, (column + 0.92) / across]
        layout[f"xaxis{number}"] = sides | {"domain": domain, "anchor": y}
        layout[f"yaxis{number}"] = sides | {
            "domain": [max(top - (1 - _GAP) / (down - _GAP), 0), top],
            "anchor": x,
        }
        layout[f"yaxis{number}"] |= {"range": [1.5, -0.5], "showticklabels": not column}
        layout["annotations"].append(note(title, sum(domain) / 2, top))
        outlines = [] if truth is None else [_outline(truth[1], truth[0], TRUTH)]
        if table.dtype.kind == "i":
            outlines += [_outline(side, 1 - side, HIGHLIGHT, "dot", 0.11) for side in (0, 1)]
        layout["shapes"] += [outline | {"xref": x, "yref": y} for outline in outlines]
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
    return assemble(traces, layout)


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
        "xaxis": titled(wrapped(feature, 60), zeroline=False, exponentformat="none", **ticks),
        "yaxis": titled("Probability of the cell", **PROBABILITY),
        "shapes": [
            upright(float(x[at]), colour=ink) for at, ink in ((now, INK), (own, MUTED)) if at is not None
        ],
        "annotations": []
        if own is None
        else [note("this row", float(x[own]), 1, xref="x", yanchor="top", xanchor="right")],
    }
    return assemble(traces, layout)
