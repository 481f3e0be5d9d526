"""A sum, term by term: from a starting value, through what raises and lowers it, to the total."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from cml_core.plotting.assembly import Spec, assemble, names_down, rows_height, titled, upright
from cml_core.plotting.theme import INK, MUTED, NEGATIVE, POSITIVE, fade

Term = tuple[str, float]


def largest_terms(names: Sequence[str], values: Sequence[float], most: int = 9) -> list[Term]:
    """The terms furthest from 0, in that order, and then the sum of the rest."""
    terms = sorted(zip(names, map(float, values), strict=True), key=lambda term: -abs(term[1]))
    most = min(most, sum(value != 0 for _, value in terms))
    if len(terms) <= most + 1:
        return terms
    return [*terms[:most], (f"the other {len(terms) - most}", sum(value for _, value in terms[most:]))]


def waterfall(start: Term, terms: Sequence[Term], end: str, *, x: str, y: str, cut: float) -> go.Figure:
    """`end` names the total. A dashed line stands at `cut`, where the decision changes."""
    names = [start[0], *(name for name, _ in terms), end]
    moves = np.array([value for _, value in terms])
    levels = start[1] + np.append(0, np.cumsum(moves))
    lines = np.arange(1, len(terms) + 1)
    links = {
        "type": "scatter",
        "mode": "lines",
        "x": [end for level in levels.tolist() for end in (level, level, None)],
        "y": [end for line in range(len(levels)) for end in (line, line + 1, None)],
        "line": {"color": MUTED, "width": 1},
    }
    bars = {
        "type": "bar",
        "orientation": "h",
        "base": levels[:-1].tolist(),
        "x": moves.tolist(),
        "y": lines,
        "width": 0.62,
        "marker": {"color": [fade(POSITIVE if move > 0 else NEGATIVE, 0.85) for move in moves]},
        "text": [f"{move + 0.0:+.{2 if abs(moves).max() > 0.2 else 3}f}" for move in moves],
        "textposition": "outside",
    }
    ends = {
        "type": "scatter",
        "mode": "markers+text",
        "x": levels[[0, -1]].tolist(),
        "y": [0, len(terms) + 1],
        "marker": {"color": INK, "size": 12, "symbol": ["circle-open", "circle"], "line": {"width": [2, 0]}},
        "text": [f" <b>{level:.2f}</b>" for level in levels[[0, -1]]],
        "textposition": "middle right",
    }
    low, high = min(levels.min(), cut), max(levels.max(), cut)
    margin = 0.16 * (high - low) or 0.5
    layout = {
        "height": rows_height(names, 90 + 5 * len(names), 290),
        "showlegend": False,
        "xaxis": titled(x, range=[low - margin, high + margin], zeroline=False),
        "yaxis": names_down(names) | titled(y),
        "shapes": [upright(cut)],
    }
    common: Spec = {"hoverinfo": "skip", "cliponaxis": False, "textfont": {"color": INK, "size": 13}}
    return assemble([trace | common for trace in (links, bars, ends)], layout)
