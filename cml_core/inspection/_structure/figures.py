"""A method's factor graph, and what each method has to fit."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from cml_core.components.component import Component
from cml_core.plotting.assembly import HIDDEN, MUTE, Spec, assemble, markers, note, titled
from cml_core.plotting.graph_layout import ring_positions
from cml_core.plotting.theme import (
    HIGHLIGHT,
    INK,
    MUTED,
    NEGATIVE,
    POSITIVE,
    fade,
    name_axis,
    plain,
    text_width,
    wrapped,
)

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
    """Circles are labels and squares factors. A factor predicts along solid lines and reads dotted ones."""
    points = _label_places(len(names))
    places = _factor_places(factors, points, inward=reads_evidence)
    placed = list(zip(factors, places, strict=True))
    predicts = [(place, points[label]) for factor, place in placed for label in factor.labels]
    reads = [(place, points[label]) for factor, place in placed for label in factor.given]
    if reads_evidence:
        reads += [(place, np.zeros(2)) for place in places]
    traces = [
        _lines(reads, "reads", fade(NEGATIVE, 0.8), "dot"),
        _lines(predicts, "predicts", MUTED, "solid"),
    ]
    for kind, (colour, symbol) in _KINDS.items():
        if members := [index for index, factor in enumerate(factors) if _kind(factor) == kind]:
            hover = [_in_words(factors[index], names) for index in members]
            size = 15 if len(places) <= 20 else 10
            squares = markers(
                places[members, 0], places[members, 1], kind, colour, symbol, size, marker={"opacity": 1}
            )
            traces.append(squares | {"hovertext": hover, "hovertemplate": "%{hovertext}<extra></extra>"})
    symbols = [f"<i>y</i><sub>{label + 1}</sub>" for label in range(len(names))]
    traces += [_circles(points, symbols, fade(POSITIVE, 1)), _names(points, names)]
    if reads_evidence:
        traces.append(_circles(np.zeros((1, 2)), ["<i>e</i>"], NEGATIVE))
    reach = 1.25 + 0.085 * min(max(map(text_width, names)), 16)
    height = 1.15 * abs(np.vstack([points, places])[:, 1]).max() + 0.1
    layout = {
        "height": 280 if len(names) <= 4 else 340,
        "showlegend": True,
        "hovermode": "closest",
        "legend": {"y": 0, "yanchor": "top", "x": 0.5, "xanchor": "center", "font": {"size": 12}},
        "margin": {"t": 24, "b": 30},
        "annotations": [note(f"<b>{plain(title)}</b>", 0.5, 1, font={"color": INK, "size": 15})],
        "xaxis": HIDDEN | {"range": [-reach, reach]},
        "yaxis": HIDDEN | {"range": [-max(height, 1.1), max(height, 1.1)]},
    }
    return assemble(traces, layout)


def _label_places(count: int) -> np.ndarray:
    """Clockwise from the upper left."""
    points = np.roll(ring_positions(count), count > 1, axis=0)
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
    return (
        "several labels"
        if len(factor.labels) > 1
        else "one label, given others"
        if factor.given
        else "one label"
    )


def _in_words(factor: Component, names: Sequence[str]) -> str:
    about, given = ([plain(names[label]) for label in labels] for labels in (factor.labels, factor.given))
    text = (" or " if factor.kind == "ranking" else ", ").join(about)
    return text + (f"<br>given {', '.join(given)}" if given else "")


def _lines(ends: Sequence[tuple[np.ndarray, np.ndarray]], name: str, colour: str, dash: str) -> Spec:
    x, y = np.reshape([[*pair, (np.nan, np.nan)] for pair in ends], (-1, 2)).T
    line = {"color": colour, "width": 1.8 if len(ends) <= 40 else 1, "dash": dash}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "name": name, "line": line} | _SILENT


def _circles(points: np.ndarray, symbols: Sequence[str], colour: str) -> Spec:
    # Opaque, to hide the lines' ends, and so with a text colour of its own for both themes.
    marker = {"color": "#e9edf2", "size": 32, "opacity": 1, "line": {"color": colour, "width": 2}}
    text = {"mode": "markers+text", "text": list(symbols), "textfont": {"color": "#1d2733", "size": 15}}
    return {"type": "scatter", "x": points[:, 0], "y": points[:, 1], "marker": marker, **text} | _SILENT


def _names(points: np.ndarray, names: Sequence[str]) -> Spec:
    sides = ["middle right" if x > 0 else "middle left" for x in points[:, 0]]
    text = {"text": [wrapped(name, 16) for name in names], "textposition": sides}
    look = {"mode": "markers+text", "textfont": {"color": INK, "size": 13}}
    return markers(points[:, 0], points[:, 1], "", "rgba(0,0,0,0)", size=30) | text | look | _SILENT


def subproblem_bars(counts: Mapping[str, int], marked: Sequence[str]) -> go.Figure:
    """How many classifiers each method fits, fewest first. The `marked` ones stand out."""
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
        "textfont": {"color": INK},
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    scale = {"type": "log", "range": [-0.3, float(np.log10(max(values))) + 0.3], "dtick": 1}
    layout = {
        "height": 310,
        "xaxis": name_axis(names) | titled("Method"),
        "yaxis": titled("Subproblems", **scale),
    }
    return assemble([bars], layout)
