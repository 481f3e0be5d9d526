"""A row's picture, and its labels as a seven-segment display."""

import numpy as np

from cml_core._plotting.assembly import Spec
from cml_core._plotting.theme import INK, MUTED, POSITIVE, fade

HEIGHT = 2.0
# Segments a to g, each from one corner to another.
_ENDS = np.array(
    [
        [(0, 2), (1, 2)],
        [(1, 2), (1, 1)],
        [(1, 1), (1, 0)],
        [(0, 0), (1, 0)],
        [(0, 1), (0, 0)],
        [(0, 2), (0, 1)],
        [(0, 1), (1, 1)],
    ],
    float,
)
_SHORTENED = 0.88 * _ENDS + 0.12 * _ENDS[:, ::-1]


def picture(pixels: np.ndarray) -> Spec:
    """As tall as a display, with its left edge at 0."""
    size = HEIGHT / len(pixels)
    place = {"x0": size / 2, "dx": size, "y0": HEIGHT - size / 2, "dy": -size}
    scale = [[0, fade(MUTED, 0.1)], [1, INK]]
    return {
        "type": "heatmap",
        "z": pixels,
        "colorscale": scale,
        "showscale": False,
        "hoverinfo": "skip",
        **place,
    }


def segments(lit: np.ndarray, left: float, colour: str = POSITIVE) -> Spec:
    """The segments marked in `lit`, as one trace."""
    points = [point for ends in _SHORTENED[np.asarray(lit, bool)].tolist() for point in (*ends, None)]
    return {
        "type": "scatter",
        "mode": "lines",
        "x": [point and left + point[0] for point in points] or [None],
        "y": [point and point[1] for point in points] or [None],
        "line": {"color": colour, "width": 7},
        "hoverinfo": "skip",
        "showlegend": False,
    }
