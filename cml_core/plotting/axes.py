"""Axes, and the pixels that their text needs."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from cml_core.plotting.marks import Spec, merged
from cml_core.plotting.theme import FONT_SIZE, TICK_SIZE, text_box, text_width, wrapped

HIDDEN: Spec = {"visible": False}
PROBABILITY: Spec = {"range": [-0.03, 1.03], "tickvals": [0, 0.25, 0.5, 0.75, 1], "zeroline": False}

_CROWDED = 16  # names, beyond which the type is smaller and the lines are longer
_LEVEL_LETTERS = 12
_MOST_LEVEL_LETTERS = 64  # along the whole axis
_MOST_SLANTED = 30
_NUMBER_WIDTH = 34
_TICK_GAP = 10
_TITLE_GAP = 14


def titled(text: str, **axis: Any) -> Spec:
    """Give an axis a title, in Plotly's HTML. One of over 44 letters needs `wrapped` or a `<br>`."""
    return {"title": {"text": text}, **axis}


def names_down(names: Sequence[object], **axis: Any) -> Spec:
    """Name the positions 0, 1, ... of a y axis, from the top. Long names wrap, and nothing is left out."""
    longest = max(map(text_width, names), default=0)
    most_lines = 2 if len(names) > _CROWDED else 3
    letters = min(max(26, math.ceil(1.2 * longest / most_lines)), 56)
    return merged(_named(names, letters) | {"range": [len(names) - 0.5, -0.5]}, axis)


def names_across(names: Sequence[object], **axis: Any) -> Spec:
    """Name the positions 0, 1, ... of an x axis: level if they are few and short, or else turned."""
    longest = max(map(text_width, names), default=0)
    longest_word = max((text_width(word) for name in names for word in str(name).split()), default=0)
    letters = max(min(longest, _LEVEL_LETTERS), longest_word)
    if letters * len(names) <= _MOST_LEVEL_LETTERS:
        return merged(_named(names, letters + 1) | {"tickangle": 0}, axis)
    angle = -45 if len(names) <= _MOST_SLANTED else -90
    return merged(_named(names, max(32, math.ceil(0.6 * longest))) | {"tickangle": angle}, axis)


def _named(names: Sequence[object], letters: int) -> Spec:
    """Put the names at positions, so that "12" is never read as a number."""
    return {
        "tickmode": "array",
        "tickvals": list(range(len(names))),
        "ticktext": [wrapped(name, letters) for name in names],
        "tickfont": {"size": 11 if len(names) > _CROWDED else TICK_SIZE},
        "range": [-0.5, len(names) - 0.5],
        "showgrid": False,
        "zeroline": False,
    }


def least_length(axis: Spec, *, is_upright: bool) -> float:
    """Measure the length at which an axis's names stay apart, and its title fits."""
    widths, heights = _tick_sizes(axis)
    angle = math.radians(abs(axis.get("tickangle") or 0))
    if is_upright:
        extents = [height + 4 for height in heights]
    elif angle:
        extents = [height / math.sin(angle) for height in heights]
    else:
        extents = [width + _TICK_GAP for width in widths]
    pitch = max((sum(neighbours) / 2 for neighbours in pairwise(extents)), default=sum(extents))
    return max(pitch * len(extents), text_box(_title(axis), FONT_SIZE).width)


def depth(axis: Spec, *, is_upright: bool) -> float:
    """Measure how far an axis's ticks and title reach from the panel."""
    if not axis.get("visible", True):
        return 0
    widths, heights = _tick_sizes(axis)
    angle = math.radians(abs(axis.get("tickangle") or 0))
    if not axis.get("showticklabels", True):
        ticks = 0.0
    elif is_upright:
        ticks = max(widths, default=_NUMBER_WIDTH)
    else:
        ticks = max(widths, default=0) * math.sin(angle) + max(heights, default=TICK_SIZE) * math.cos(angle)
    title = _title(axis)
    return ticks + _TICK_GAP + (text_box(title, FONT_SIZE).height + _TITLE_GAP if title else 0)


def _title(axis: Spec) -> str:
    return axis.get("title", {}).get("text") or ""


def _tick_sizes(axis: Spec) -> tuple[list[float], list[float]]:
    size = axis.get("tickfont", {}).get("size", TICK_SIZE)
    boxes = [text_box(str(text), size) for text in axis.get("ticktext", ())]
    return [box.width for box in boxes], [box.height for box in boxes]
