"""IBLR's coefficients, and the neighbours behind one prediction."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.plotting.arrows import Arrow, arrow_graph
from cml_core.plotting.assembly import (
    HIDDEN,
    MUTE,
    Spec,
    assemble,
    markers,
    merged,
    note,
    titled,
    upright,
)
from cml_core.plotting.old_matrix import label_matrix
from cml_core.plotting.theme import GRID, HIGHLIGHT, INK, MUTED, NEGATIVE, POSITIVE, fade, plain, wrapped

if TYPE_CHECKING:
    from cml_core.inspection._influence.result import Influence

MOST_ARROWS = 40


def _hover(found: "Influence", evidence: int, target: int) -> str:
    value, low, high = (table[evidence, target] for table in (found.values, found.low, found.high))
    names = f"{plain(found.names[evidence])} among the neighbours → {plain(found.names[target])}"
    return f"{names}<br>{value:+.2f} ({low:+.2f} to {high:+.2f})" if low < high else names


def coefficient_map(found: "Influence") -> go.Figure:
    """Rows are evidence and columns targets. Beside them, on the same rows, the chosen target's intervals.

    A click reports `[evidence, target]`.
    """
    shown, cell = found.shown, found.cell
    hover = [[_hover(found, evidence, target) for target in shown] for evidence in shown]
    values, sure = np.where(found.high > found.low, found.values, np.nan), found.certain
    traces, base = label_matrix(values, sure, hover, found.names, shown, cell)
    value, low, high = (table[shown, cell[1]] for table in (values, found.low, found.high))
    intervals = []
    for colour, lines in (
        (POSITIVE, low > 0),
        (NEGATIVE, high < 0),
        (fade(MUTED, 0.7), ~sure[shown, cell[1]]),
    ):
        bars = {"array": (high - value)[lines], "color": colour, "width": 0, "thickness": 2}
        dots = markers(value[lines], np.flatnonzero(lines), "", colour, size=9, error_x=bars, xaxis="x2")
        intervals.append(dots | MUTE)
    layout = {
        "height": base["height"] + 15,
        "showlegend": False,
        "margin": {"t": 30},
        "xaxis": titled("Target: the label being predicted", domain=[0, 0.64]),
        "yaxis": titled("Evidence: the neighbours' label"),
        "xaxis2": titled("Coefficient, 95% interval", domain=[0.75, 1], zeroline=False, rangemode="tozero"),
        "shapes": [*base["shapes"], upright(0, "x2")],
        "coloraxis": {"colorbar": {"x": 0.64}},
        "annotations": [note(f"Target: <b>{plain(found.names[cell[1]])}</b>", 1, 1, xanchor="right")],
    }
    return assemble([*traces, *intervals], merged(base, layout))


def influence_graph(found: "Influence") -> go.Figure:
    """An arrow from evidence to target for the surest coefficients between two labels."""
    shown, clearance = found.shown, found.clearance
    cells = [(e, t) for e in shown for t in shown if clearance[e, t] > 0 and e != t]
    surest = sorted(cells, key=lambda ends: -clearance[ends])[:MOST_ARROWS]
    arrows = [Arrow(*ends, float(found.values[ends]), _hover(found, *ends)) for ends in surest]
    return arrow_graph(found.names, shown, arrows, found.cell)


def neighbour_map(around: pd.DataFrame, k: int, label: str, values: np.ndarray) -> go.Figure:
    """The row in the middle and the training rows at their distances, marked by one label's `values`."""
    distances, is_near, has = around.Distance.to_numpy(), np.arange(len(around)) < k, values == 1
    nearest, furthest = distances[[0, -1]]
    # In many dimensions all distances are alike, so a scale from 0 would show only a thin ring.
    centre = max(0.0, nearest - 0.35 * (furthest - nearest))
    name = wrapped(label, 30)
    groups = (
        (f"Neighbour with {name}", is_near & has, POSITIVE, "circle", 14),
        ("Neighbour without", is_near & (values == 0), NEGATIVE, "square", 12),
        ("Too far, with", ~is_near & has, fade(POSITIVE, 0.35), "circle", 7),
        ("Too far, without", ~is_near & (values == 0), fade(NEGATIVE, 0.35), "square", 6),
        ("Not known", np.isnan(values), MUTED, "circle-open", 10),
    )
    hover = np.array(
        [
            f"{plain(line.Neighbour)}, at {line.Distance:.3g}<br>{wrapped(line.Labels, 50) or 'no label'}"
            for line in around.itertuples()
        ]
    )
    # Rows that would be drawn on top of each other fan out along their circle.
    spots = pd.DataFrame({"r": (distances / (furthest or 1)).round(2), "angle": around.angle.round(1)})
    angles = around.angle.to_numpy() + 0.14 * spots.groupby(["r", "angle"]).cumcount().to_numpy()
    polar: Spec = {"type": "scatterpolar", "mode": "markers", "thetaunit": "radians", "hoverinfo": "text"}
    reach = distances[k - 1]
    border = {"mode": "lines", "line": {"color": INK, "dash": "dash", "width": 1}, "hoverinfo": "skip"}
    traces = [
        polar
        | border
        | {"r": np.full(61, reach), "theta": np.linspace(0, 2 * np.pi, 61), "showlegend": False},
        polar
        | {
            "r": [centre],
            "theta": [0],
            "name": "This row",
            "marker": {"color": HIGHLIGHT, "symbol": "x", "size": 14},
        },
        *(
            polar
            | {"r": distances[rows], "theta": angles[rows], "hovertext": hover[rows].tolist()}
            | {"name": title, "marker": {"color": colour, "symbol": symbol, "size": size}}
            for title, rows, colour, symbol, size in groups
            if rows.any()
        ),
    ]
    radial: Spec = {"range": [centre, furthest + 0.06 * (furthest - centre) or 1], "nticks": 4}
    radial |= {"gridcolor": GRID, "linecolor": MUTED, "tickfont": {"size": 12, "color": INK}}
    left = {"xanchor": "left", "align": "left"}
    layout = {
        "height": 350,
        "dragmode": False,
        "annotations": [
            note(f"Radius: distance from this row,<br>from {centre:.3g} in the middle", 0, 0, **left)
        ],
        "legend": {"orientation": "v", "x": 0, "y": 1, "yanchor": "top", "font": {"size": 12}},
        "polar": {
            "domain": {"x": [0.33, 1]},
            "bgcolor": "rgba(0,0,0,0)",
            "radialaxis": radial,
            "angularaxis": {"visible": False},
        },
    }
    return assemble(traces, layout)


def picture_strip(pictures: np.ndarray) -> go.Figure:
    """A row's picture and then its neighbours', (pictures, height, width)."""
    count, height, width = pictures.shape
    strip = np.hstack(list(np.pad(pictures, ((0, 0), (0, 0), (0, 1)), constant_values=np.nan)))
    scale = [[0, fade(MUTED, 0.1)], [1, INK]]
    ticks = {
        "tickvals": [place * (width + 1) + (width - 1) / 2 for place in range(count)],
        "showgrid": False,
        "zeroline": False,
    }
    layout = {
        "height": 150,
        "xaxis": titled("Nearest first", ticktext=["This row", *map(str, range(1, count))], **ticks),
        "yaxis": HIDDEN | {"range": [height - 0.5, -0.5], "scaleanchor": "x", "constrain": "domain"},
    }
    image = {"type": "heatmap", "z": strip, "colorscale": scale, "showscale": False, "hoverinfo": "skip"}
    return assemble([image], layout)
