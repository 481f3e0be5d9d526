"""Where a graph's nodes and their names go."""

import math
from collections.abc import Sequence

import numpy as np

from cml_core.plotting.marks import Spec
from cml_core.plotting.theme import TICK_SIZE, Box, text_box, wrapped


def ring_positions(count: int) -> np.ndarray:
    """Place points round an oval, clockwise from the top, evenly in height so that names stay apart."""
    sides = []
    for side, members in ((1, count - count // 2), (-1, count // 2)):
        y = side * (1 - (2 * np.arange(members) + 1) / max(members, 1))
        sides.append(np.column_stack([side * np.sqrt(1 - y**2), y]))
    return np.vstack(sides)


def names_beside(points: np.ndarray, names: Sequence[str], letters: int = 24) -> tuple[Spec, Box]:
    """Write names outside a ring of markers.

    Return the properties for the markers' trace, and the room: a margin for each side, and the ring's height.
    """
    texts = [wrapped(name, letters) for name in names]
    widths, heights = zip(*(text_box(text, TICK_SIZE) for text in texts), strict=True)
    written = {
        "mode": "markers+text",
        "text": texts,
        "textposition": ["middle right" if x > 0 else "middle left" for x in points[:, 0]],
        "textfont": {"size": TICK_SIZE},
        "cliponaxis": False,
    }
    return written, Box(round(max(widths)) + 24, math.ceil(len(names) / 2) * (max(heights) + 4))
