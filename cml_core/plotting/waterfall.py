"""A sum, term by term: from a starting value, through what raises and lowers it, to the total."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from cml_core.plotting.axes import names_down, titled
from cml_core.plotting.figure import Panel, assemble
from cml_core.plotting.marks import Spec, lines, upright
from cml_core.plotting.theme import INK, MUTED, NEGATIVE, POSITIVE, fade

Term = tuple[str, float]

_ROOM_FOR_NUMBERS = 0.35  # on each side, as a share of the sum's range


def largest_terms(names: Sequence[str], values: Sequence[float], most: int = 9) -> list[Term]:
    """List the terms furthest from 0, in that order, and then the sum of the rest."""
    terms = sorted(zip(names, map(float, values), strict=True), key=lambda term: -abs(term[1]))
    most = min(most, sum(value != 0 for _, value in terms))
    if len(terms) <= most + 1:
        return terms
    return [*terms[:most], (f"the other {len(terms) - most}", sum(value for _, value in terms[most:]))]


def waterfall(start: Term, terms: Sequence[Term], end: str, *, x: str, cut: float) -> go.Figure:
    """Draw a bar for each term. `end` names the total, and a dashed line at `cut` marks the decision."""
    moves = np.array([value for _, value in terms])
    levels = start[1] + np.append(0, np.cumsum(moves))
    decimals = 2 if abs(moves).max(initial=0) > 0.2 else 3
    links = lines(
        [end for level in levels.tolist() for end in (level, level, None)],
        [end for row in range(len(levels)) for end in (row, row + 1, None)],
        MUTED,
        width=1,
    )
    bars = {
        "type": "bar",
        "orientation": "h",
        "base": levels[:-1].tolist(),
        "x": moves.tolist(),
        "y": np.arange(1, len(terms) + 1),
        "width": 0.62,
        "marker": {"color": [fade(POSITIVE if move > 0 else NEGATIVE, 0.85) for move in moves]},
        "text": [f"{move:+z.{decimals}f}" for move in moves],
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
    low = min(levels.min(), cut)
    high = max(levels.max(), cut)
    room = _ROOM_FOR_NUMBERS * (high - low) or 0.5
    layout = {
        "xaxis": titled(x, range=[low - room, high + room], zeroline=False),
        "yaxis": names_down([start[0], *(name for name, _ in terms), end]),
        "shapes": [upright(cut)],
    }
    common: Spec = {"hoverinfo": "skip", "cliponaxis": False, "textfont": {"size": 13}}
    return assemble(Panel([trace | common for trace in (links, bars, ends)], layout, width=230))
