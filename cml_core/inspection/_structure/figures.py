"""A method's factor graph, and what each method has to fit."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from cml_core.components.component import Component
from cml_core.plotting import HIDDEN, MUTE, Panel, Spec, assemble, grid, lines, markers, names_across, titled
from cml_core.plotting.graph_layout import names_beside, ring_positions
from cml_core.plotting.theme import CLEAR, HIGHLIGHT, MUTED, NEGATIVE, POSITIVE, fade, plain, wrapped

_KINDS = {
    "one label": (POSITIVE, "square"),
    "one label, given others": (NEGATIVE, "square"),
    "several labels": (HIGHLIGHT, "square"),
    "which of two": (HIGHLIGHT, "diamond"),
}
_ROOM = 0.17  # between two factors, with the labels on a ring of radius 1
_SILENT: Spec = MUTE | {"showlegend": False, "cliponaxis": False}


def factor_graph(
    factors: Sequence[Component], names: Sequence[str], title: str, reads_evidence: bool
) -> go.Figure:
    """Draw labels as circles and factors as squares, which predict along solid lines and read dotted ones."""
    points = _label_places(len(names))
    places = _factor_places(factors, points, inward=reads_evidence)
    placed = list(zip(factors, places, strict=True))
    predicts = [(place, points[label]) for factor, place in placed for label in factor.labels]
    reads = [(place, points[label]) for factor, place in placed for label in factor.given]
    if reads_evidence:
        reads += [(place, np.zeros(2)) for place in places]
    traces = [_edges(reads, fade(NEGATIVE, 0.8), "dot"), _edges(predicts, MUTED, "solid")]
    for kind, (colour, symbol) in _KINDS.items():
        if members := [index for index, factor in enumerate(factors) if _kind(factor) == kind]:
            hover = [_in_words(factors[index], names) for index in members]
            size = 15 if len(places) <= 20 else 10
            squares = markers(
                places[members, 0], places[members, 1], kind, colour, symbol, size, marker={"opacity": 1}
            )
            traces.append(squares | {"hovertext": hover, "hovertemplate": "%{hovertext}<extra></extra>"})
    symbols = [f"<i>y</i><sub>{label + 1}</sub>" for label in range(len(names))]
    written, room = names_beside(points, names, letters=12)
    traces.append(_circles(points, symbols, POSITIVE))
    traces.append(markers(points[:, 0], points[:, 1], "", CLEAR, size=30) | written | MUTE)
    if reads_evidence:
        traces.append(_circles(np.zeros((1, 2)), ["<i>e</i>"], NEGATIVE))
    reach = 1.12 * abs(np.vstack([points, places])).max(axis=0).clip(0.9) + [0, 0.1]
    layout = {
        "hovermode": "closest",
        "legend": {"font": {"size": 12}},
        "margin": {"l": room.width, "r": room.width},
        "xaxis": HIDDEN | {"range": [-reach[0], reach[0]]},
        "yaxis": HIDDEN | {"range": [-reach[1], reach[1]]},
    }
    graph = Panel(traces, layout, height=max(200 if len(names) <= 4 else 270, room.height))
    return assemble(grid([graph], titles=[f"<b>{wrapped(title, 26)}</b>"]))


def _label_places(count: int) -> np.ndarray:
    """Place the labels clockwise from the upper left."""
    points = np.roll(ring_positions(count), 1, axis=0)
    return points * [1, 1.3 if count <= 4 else 1]


def _factor_places(factors: Sequence[Component], points: np.ndarray, inward: bool) -> np.ndarray:
    places: list[np.ndarray] = []
    for factor in factors:
        own = points[list(factor.labels)].mean(axis=0)
        if factor.given:
            towards = points[list(factor.given)].mean(axis=0) - own
            # Off the line to one side, so that f(a | b) and f(b | a) do not share it.
            place = own + 0.36 * towards + 0.1 * towards[::-1] * [1, -1] / (np.linalg.norm(towards) or 1)
        elif len(factor.labels) > 1:
            # The diagonals of the ring all cross in its middle.
            is_diagonal = len(factor.labels) == 2 < len(points) and np.linalg.norm(own) < _ROOM
            place = 0.4 * points[factor.labels[0]] if is_diagonal else own
        else:
            place = 0.55 * own if inward else own + np.array([0.1, 0.42]) * np.where(own < 0, -1, 1)
        first = points[factor.labels[0]]
        for _ in range(3):
            if any(np.linalg.norm(place - taken) < _ROOM for taken in places):
                place = place + 1.5 * _ROOM * (first - place) / (np.linalg.norm(first - place) or 1)
        places.append(place)
    return np.array(places)


def _kind(factor: Component) -> str:
    if factor.kind == "ranking":
        return "which of two"
    if len(factor.labels) > 1:
        return "several labels"
    return "one label, given others" if factor.given else "one label"


def _in_words(factor: Component, names: Sequence[str]) -> str:
    about, given = ([plain(names[label]) for label in labels] for labels in (factor.labels, factor.given))
    text = (" or " if factor.kind == "ranking" else ", ").join(about)
    return text + (f"<br>given {', '.join(given)}" if given else "")


def _edges(ends: Sequence[tuple[np.ndarray, np.ndarray]], colour: str, dash: str) -> Spec:
    x, y = np.reshape([[*pair, (np.nan, np.nan)] for pair in ends], (-1, 2)).T
    return lines(x, y, colour, 1.8 if len(ends) <= 40 else 1, dash)


def _circles(points: np.ndarray, symbols: Sequence[str], colour: str) -> Spec:
    # Opaque, to hide the lines' ends, and so with a text colour of its own for both themes.
    marker = {"color": "#e9edf2", "size": 32, "opacity": 1, "line": {"color": colour, "width": 2}}
    text = {"mode": "markers+text", "text": list(symbols), "textfont": {"color": "#1d2733", "size": 15}}
    return {"type": "scatter", "x": points[:, 0], "y": points[:, 1], "marker": marker, **text} | _SILENT


def subproblem_bars(counts: Mapping[str, int], marked: Sequence[str]) -> go.Figure:
    """Draw how many classifiers each method fits, fewest first. The `marked` ones stand out."""
    names = sorted(counts, key=counts.__getitem__)
    values = [counts[name] for name in names]
    bars = {
        "type": "bar",
        "y": values,
        "marker": {
            "color": [fade(POSITIVE, 0.85) if name in marked else fade(MUTED, 0.45) for name in names]
        },
        "texttemplate": "%{y:,}",
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    scale = {"type": "log", "range": [-0.3, float(np.log10(max(values))) + 0.3], "dtick": 1}
    layout = {"xaxis": names_across(names), "yaxis": titled("Subproblems", **scale)}
    return assemble(Panel([bars], layout, width=28 * len(names), height=220))
