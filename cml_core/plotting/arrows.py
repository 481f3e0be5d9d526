"""Labels round an oval, with arrows between them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from cml_core.plotting.assembly import HIDDEN, MUTE, Spec, assemble, markers
from cml_core.plotting.graph_layout import ring_positions
from cml_core.plotting.theme import INK, MUTED, NEGATIVE, POSITIVE, fade, text_width, wrapped


class Arrow(NamedTuple):
    """Between two label positions. The sign of `strength` gives its colour, and the size its width."""

    source: int
    target: int
    strength: float
    hover: str


def arrow_graph(
    names: Sequence[str], shown: Sequence[int], arrows: Sequence[Arrow], chosen: Sequence[int] = ()
) -> go.Figure:
    """The arrows among the `shown` labels. A click on an arrow's diamond reports `[source, target]`."""
    points = dict(zip(shown, _places(len(shown)), strict=True))
    arrows = [arrow for arrow in arrows if arrow.source in points and arrow.target in points]
    strongest = max((abs(arrow.strength) for arrow in arrows), default=1) or 1
    pairs = {arrow[:2] for arrow in arrows}
    drawn, handles = [], []
    for arrow in arrows:
        tail, head = points[arrow.source], points[arrow.target]
        if (arrow.target, arrow.source) in pairs:  # two-way traffic keeps to the right
            aside = 0.03 * (head - tail)[::-1] * [1, -1] / np.linalg.norm(head - tail)
            tail, head = tail + aside, head + aside
        drawn.append(_arrow(tail, head, arrow.strength / strongest, arrow[:2] == tuple(chosen)))
        handles.append(0.58 * tail + 0.42 * head)
    x, y = np.reshape(handles, (-1, 2)).T
    is_chosen = np.array([arrow[:2] == tuple(chosen) for arrow in arrows], bool)
    diamonds = markers(x, y, "", np.where(is_chosen, INK, MUTED).tolist(), "diamond", 10 + 8 * is_chosen) | {
        "customdata": [[arrow.source, arrow.target] for arrow in arrows],
        "hovertext": [arrow.hover for arrow in arrows],
        "hovertemplate": "%{hovertext}<extra></extra>",
    }
    listed = [names[label] for label in shown]
    reach = 1.25 + 0.03 * min(max(map(text_width, listed)), 30)
    more_lines = max(wrapped(name, 30).count("<br>") for name in listed)
    top = (1.2 if len(shown) <= 16 else 1.04) + 0.14 * more_lines
    layout = {
        "height": max(370, 16 * len(shown)) + 36 * more_lines,
        "showlegend": False,
        "hovermode": "closest",
        "xaxis": HIDDEN | {"range": [-reach, reach]},
        "yaxis": HIDDEN | {"range": [-top, top]},
        "annotations": drawn,
    }
    return assemble([diamonds, _nodes(np.array(list(points.values())), listed)], layout)


def _places(count: int) -> np.ndarray:
    """At even angles while the names have room, and otherwise at even heights."""
    angles = 2 * np.pi * (np.arange(count) + 0.5) / count
    return np.column_stack([np.sin(angles), np.cos(angles)]) if count <= 16 else ring_positions(count)


def _arrow(tail: np.ndarray, head: np.ndarray, strength: float, is_chosen: bool) -> Spec:
    width = 1.2 + 2.8 * abs(strength)
    ends = dict(zip(("ax", "ay", "x", "y"), [*tail.tolist(), *head.tolist()], strict=True))
    look = {
        "arrowwidth": width,
        "arrowhead": 2,
        "arrowsize": 0.6 + 1.4 / width,
        "standoff": 10,
        "startstandoff": 10,
    }
    colour = fade(POSITIVE if strength > 0 else NEGATIVE, 1 if is_chosen else 0.6)
    return {"text": "", "axref": "x", "ayref": "y", "arrowcolor": colour, **ends, **look}


def _outside(x: float, y: float, count: int) -> str:
    level = "middle" if count > 16 or abs(y) < 0.5 else "top" if y > 0 else "bottom"
    return f"{level} {'right' if x > 0 else 'left'}"


def _nodes(points: np.ndarray, names: Sequence[str]) -> Spec:
    return markers(points[:, 0], points[:, 1], "", INK, size=13) | {
        "mode": "markers+text",
        "text": [wrapped(name, 30) for name in names],
        "textposition": [_outside(x, y, len(names)) for x, y in points],
        "textfont": {"size": 13 if len(names) <= 16 else 11, "color": INK},
        "cliponaxis": False,
        **MUTE,
    }
