"""Labels round an oval, with arrows between them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from cml_core.plotting.axes import HIDDEN
from cml_core.plotting.figure import Panel, assemble
from cml_core.plotting.graph_layout import names_beside, ring_positions
from cml_core.plotting.marks import MUTE, Spec, markers
from cml_core.plotting.theme import INK, NEGATIVE, POSITIVE, fade


class Arrow(NamedTuple):
    """Between two label positions. The sign of `strength` gives its colour, and the size its width."""

    source: int
    target: int
    strength: float


def arrow_graph(names: Sequence[str], shown: Sequence[int], arrows: Sequence[Arrow]) -> go.Figure:
    """Draw the arrows among the `shown` labels."""
    places = ring_positions(len(shown))
    place_of = dict(zip(shown, places, strict=True))
    arrows = [arrow for arrow in arrows if arrow.source in place_of and arrow.target in place_of]
    strongest = max((abs(arrow.strength) for arrow in arrows), default=1) or 1
    text, room = names_beside(places, [names[label] for label in shown])
    layout = {
        "xaxis": HIDDEN | {"range": [-1.05, 1.05]},
        "yaxis": HIDDEN | {"range": [-1, 1]},
        "margin": {"l": room.width, "r": room.width},
        "annotations": [
            _arrow(place_of[source], place_of[target], strength / strongest)
            for source, target, strength in arrows
        ],
    }
    nodes = markers(places[:, 0], places[:, 1], "", INK, size=13) | text | MUTE
    return assemble(Panel([nodes], layout, width=200, height=max(340, room.height)))


def _arrow(tail: np.ndarray, head: np.ndarray, strength: float) -> Spec:
    width = 1.2 + 2.8 * abs(strength)
    return {
        **dict(zip(("ax", "ay", "x", "y"), [*tail.tolist(), *head.tolist()], strict=True)),
        "text": "",
        "axref": "x",
        "ayref": "y",
        "arrowcolor": fade(POSITIVE if strength > 0 else NEGATIVE, 0.8),
        "arrowwidth": width,
        "arrowhead": 2,
        "arrowsize": 0.6 + 1.4 / width,
        "standoff": 10,
        "startstandoff": 10,
    }
