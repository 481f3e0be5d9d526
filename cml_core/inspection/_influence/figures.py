"""IBLR's coefficients, and the neighbours behind one prediction."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.plotting import (
    HIDDEN,
    MUTE,
    Panel,
    assemble,
    grid,
    label_matrix,
    lines,
    markers,
    note,
    titled,
    upright,
)
from cml_core.plotting.theme import HIGHLIGHT, INK, MUTED, NEGATIVE, POSITIVE, fade, plain, wrapped

_FAN_ANGLE = 0.14  # radians between rows that would be drawn on top of each other


class Intervals(NamedTuple):
    """Coefficients and the ends of their 95% intervals, each indexed [evidence, target]."""

    values: np.ndarray
    low: np.ndarray
    high: np.ndarray


def coefficient_map(
    found: Intervals, names: Sequence[str], shown: Sequence[int], cell: tuple[int, int], least_limit: float
) -> go.Figure:
    """Draw evidence in rows and targets in columns, and beside them the chosen target's intervals.

    A click reports `[evidence, target]`.
    """

    def hover(evidence: int, target: int) -> str:
        value, low, high = (table[evidence, target] for table in found)
        text = f"{plain(names[evidence])} among the neighbours → {plain(names[target])}"
        return f"{text}<br>{value:+.2f} ({low:+.2f} to {high:+.2f})" if low < high else text

    values = np.where(found.high > found.low, found.values, np.nan)
    sure = (found.low > 0) | (found.high < 0)
    hovers = [[hover(evidence, target) for target in shown] for evidence in shown]
    matrix = label_matrix(values, sure, hovers, names, shown, cell, least_limit=least_limit).changed(
        {
            "xaxis": titled("Target: the label being predicted"),
            "yaxis": titled("Evidence: the neighbours' label"),
        }
    )

    target = cell[1]
    value, low, high = (table[shown, target] for table in (values, found.low, found.high))
    dots = []
    for colour, rows in ((POSITIVE, low > 0), (NEGATIVE, high < 0), (fade(MUTED, 0.7), ~sure[shown, target])):
        bars = {"array": (high - value)[rows], "color": colour, "width": 0, "thickness": 2}
        dots.append(markers(value[rows], np.flatnonzero(rows), "", colour, size=9, error_x=bars) | MUTE)
    layout = {
        "xaxis": titled("95% interval", zeroline=False, rangemode="tozero", nticks=4),
        "yaxis": matrix.layout["yaxis"],
        "shapes": [upright(0)],
    }
    intervals = Panel(dots, layout, width=130, height=matrix.height)
    return assemble(
        grid([matrix, intervals], titles=["", f"<b>{wrapped(names[target], 22)}</b>"], share_y=True)
    )


def neighbour_map(around: pd.DataFrame, k: int, values: np.ndarray) -> go.Figure:
    """Draw the row in the middle and the training rows at their distances, marked by one label's `values`."""
    distances = around.Distance.to_numpy()
    nearest, furthest = distances[[0, -1]]
    # In many dimensions all distances are alike, so a scale from 0 would show only a thin ring.
    centre = max(0.0, nearest - 0.35 * (furthest - nearest))
    radii = (distances - centre) / (furthest - centre or 1)
    spots = pd.DataFrame({"radius": radii.round(2), "angle": around.angle.round(1)})
    angles = around.angle.to_numpy() + _FAN_ANGLE * spots.groupby(["radius", "angle"]).cumcount().to_numpy()
    x = radii * np.cos(angles)
    y = radii * np.sin(angles)
    hover = np.array(
        [
            f"{plain(row.Neighbour)}, at {row.Distance:.3g}<br>{wrapped(row.Labels, 50) or 'no label'}"
            for row in around.itertuples()
        ]
    )

    circle = np.linspace(0, 2 * np.pi, 61)
    reach = radii[k - 1]
    traces = [
        lines(reach * np.cos(circle), reach * np.sin(circle), INK, 1, "dash"),
        markers([0], [0], "This row", HIGHLIGHT, "x", 14) | MUTE,
    ]
    is_near = np.arange(len(around)) < k
    for title, rows, colour, symbol in (
        ("Has it", values == 1, POSITIVE, "circle"),
        ("Lacks it", values == 0, NEGATIVE, "square"),
        ("Not known", np.isnan(values), MUTED, "circle-open"),
    ):
        look = {"size": np.where(is_near, 13, 6)[rows], "opacity": np.where(is_near, 1, 0.4)[rows]}
        tips = {"hovertext": hover[rows].tolist(), "hovertemplate": "%{hovertext}<extra></extra>"}
        if rows.any():
            traces.append(markers(x[rows], y[rows], title, colour, symbol, marker=look) | tips)
    scale = f"Distance: {centre:.3g} in the middle, {distances[k - 1]:.3g} at the circle"
    layout = {
        "xaxis": HIDDEN | {"range": [-1.06, 1.06]},
        "yaxis": HIDDEN | {"range": [-1.06, 1.06], "scaleanchor": "x"},
        "legend": {"itemsizing": "constant"},
        "margin": {"b": 26},
        "annotations": [note(scale, 0.5, 0, yanchor="top")],
    }
    return assemble(Panel(traces, layout, width=320, height=290))


def picture_strip(pictures: np.ndarray) -> go.Figure:
    """Draw a row's picture and then its neighbours'. `pictures` is (pictures, height, width)."""
    count, height, width = pictures.shape
    strip = np.hstack(list(np.pad(pictures, ((0, 0), (0, 0), (0, 1)), constant_values=np.nan)))
    ticks = {
        "tickvals": [place * (width + 1) + (width - 1) / 2 for place in range(count)],
        "ticktext": ["Row", *map(str, range(1, count))],
    }
    layout = {
        "xaxis": titled("Nearest first", showgrid=False, zeroline=False, **ticks),
        "yaxis": HIDDEN | {"range": [height - 0.5, -0.5], "scaleanchor": "x", "constrain": "domain"},
    }
    shades = [[0, fade(MUTED, 0.1)], [1, INK]]
    image = {"type": "heatmap", "z": strip, "colorscale": shades, "showscale": False, "hoverinfo": "skip"}
    return assemble(Panel([image], layout, width=32 * count, height=80))
