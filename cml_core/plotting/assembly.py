"""Figures from plain dictionaries, for the pages that redraw several on every click.

Plotly checks each property as it is set, which takes ten times as long as the inference being
drawn. So these figures go unchecked, and the tests check them instead. Write properties nested,
as plotly.js reads them: `{"marker": {"size": 3}}`, never `marker_size`.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go

from cml_core.plotting import theme

Spec = dict[str, Any]

_WIDEST = 40  # letters on one line of a slanting name

HIDDEN: Spec = {"visible": False, "fixedrange": True}
MUTE: Spec = {"hoverinfo": "skip", "hovertemplate": None}
PROBABILITY: Spec = {"range": [-0.03, 1.03], "tickvals": [0, 0.25, 0.5, 0.75, 1], "zeroline": False}


class _Figure(go.Figure):
    """Plotly always checks frames, so they join the figure only as it is written out."""

    _plain_frames: Sequence[Spec] = ()

    def to_dict(self) -> Spec:
        return super().to_dict() | ({"frames": list(self._plain_frames)} if self._plain_frames else {})


@cache
def _look() -> Spec:
    return theme.finish(go.Figure(), x="", y="").to_dict()["layout"]


def merged(base: Spec, changes: Spec) -> Spec:
    nested = {key: merged(base[key], value) for key, value in changes.items() if _both_nest(base, key, value)}
    return base | changes | nested


def _both_nest(base: Spec, key: str, value: Any) -> bool:
    return isinstance(value, dict) and isinstance(base.get(key), dict)


def assemble(traces: Sequence[Spec], layout: Spec, frames: Sequence[Spec] = ()) -> go.Figure:
    """A figure with the look that `theme.finish` gives."""
    look = _look()
    axes = {key: look["xaxis"] | {"fixedrange": True} for key in layout if key[1:5] == "axis"}
    figure = _Figure(list(traces), merged(look | axes, layout), _validate=False)
    figure._plain_frames = frames
    return figure


def titled(text: str, **axis: Any) -> Spec:
    return {"title": {"text": text}, **axis}


def names_down(names: Sequence[object], **axis: Any) -> Spec:
    """A y axis with the first name on top."""
    crowded = len(names) > 12
    ticks = theme.name_axis(names, width=40 if crowded else 30)
    return ticks | {"range": [len(names) - 0.5, -0.5], "tickfont": {"size": 12 if crowded else 13}, **axis}


def rows_height(names: Sequence[object], around: int = 110, least: int = 260) -> int:
    """A height with room for these names on `names_down`, and `around` for everything else."""
    lines = [text.count("<br>") + 1 for text in names_down(names)["ticktext"]]
    pitch = max(map(sum, pairwise([0, *lines, 0]))) / 2 if len(lines) > 1 else lines[0]
    return max(least, around + round(len(names) * (2 + 15 * pitch)))


def note(text: str, x: float, y: float, **more: Any) -> Spec:
    """Text placed in the figure's own coordinates, unless `xref` and `yref` say otherwise."""
    place = {"x": x, "y": y, "xref": "paper", "yref": "paper", "xanchor": "center", "yanchor": "bottom"}
    return {"text": text, "showarrow": False, "font": {"color": theme.INK, "size": 13}, **place, **more}


def upright(x: float, axis: str = "x", colour: str = theme.MUTED) -> Spec:
    """A dashed line from the bottom of the plot to its top."""
    line = {"color": colour, "dash": "dash", "width": 1.5}
    return {
        "type": "line",
        "x0": x,
        "x1": x,
        "xref": axis,
        "y0": 0,
        "y1": 1,
        "yref": "y domain",
        "line": line,
    }


def markers(
    x: Any, y: Any, name: str, colour: Any, symbol: Any = "circle", size: Any = 11, **more: Any
) -> Spec:
    marker = {"color": colour, "symbol": symbol, "size": size, "line": {"width": 2 * ("open" in symbol)}}
    hover = "%{x:.3f}<extra>%{fullData.name}</extra>"
    trace = {"type": "scatter", "mode": "markers", "x": x, "y": y, "name": name, "hovertemplate": hover}
    return merged(trace | {"marker": marker}, more)


def heatmap(
    values: np.ndarray,
    names: Sequence[object],
    *,
    limit: float,
    hover: Sequence[Sequence[str]],
    text: np.ndarray | None,
    selected: tuple[int, int],
    unit: str | None = None,
) -> tuple[list[Spec], Spec]:
    """The traces and layout of a square matrix, as `theme.add_heatmap` draws it. A click reports its cell."""
    down = names_down(names)
    # Left to itself, Plotly slants long names off the right edge and then hides them.
    slant = {"tickangle": -40} if _widest(names) > 16 else {}
    layout = {
        "xaxis": down | theme.name_axis(names, width=_WIDEST) | slant,
        "yaxis": down,
        "hovermode": "closest",
        "hoverdistance": -1,
        "shapes": [theme.cell_outline(*selected)],
        "coloraxis": theme.colour_axis(limit, unit),
    }
    return [theme.cell_colours(values), theme.cell_targets(values, hover, text)], layout


def matrix_height(names: Sequence[object]) -> int:
    """With room for the names down the side, and slanting along the bottom."""
    return rows_height(names, 85 + 4 * _widest(names), 360)


def _widest(names: Sequence[object]) -> int:
    return min(max(theme.text_width(str(name)) for name in names), _WIDEST)
