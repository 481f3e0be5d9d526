"""One row's likeliest label sets: which labels each has, and its probability."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from cml_core._plotting.assembly import assemble, markers, names_down, titled
from cml_core._plotting.theme import GRID, INK, POSITIVE, TRUTH, fade, name_axis

_MOST_LABELS = 24


def set_bars(
    sets: np.ndarray,
    probabilities: np.ndarray,
    titles: Sequence[str],
    names: Sequence[str],
    true: int | None,
    known: np.ndarray | None = None,
) -> go.Figure:
    """A line for each of `sets`, (sets, labels). The line `true` is the row's real set.

    `known` holds the sets' true probabilities, if the data is simulated.
    """
    used = np.argsort(-sets.sum(axis=0), kind="stable")[:_MOST_LABELS]
    shown = np.sort(used if len(names) <= 8 else used[: max(1, sets.any(axis=0).sum())])
    colours = np.array([TRUTH if line == true else POSITIVE for line in range(len(sets))])
    lines, columns = np.indices((len(sets), len(shown))).reshape(2, -1)
    dots = markers(
        columns, lines, "Labels", np.where(sets[:, shown].ravel(), colours[lines], GRID).tolist(), size=15
    )
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": probabilities.tolist(),
        "y": np.arange(len(sets)),
        "xaxis": "x2",
        "marker": {"color": [fade(colour, 0.8) for colour in colours]},
    }
    longest = max(probabilities.max(), 0 if known is None else known.max())
    figures = markers(
        np.full(len(sets), 1.17 * longest), np.arange(len(sets)), "", INK, xaxis="x2", mode="text"
    )
    figures |= {"text": [f"{value:.3f}" for value in probabilities], "textfont": {"color": INK}}
    traces = [trace | {"showlegend": False} for trace in (dots, bars, figures)]
    if known is not None:
        traces.append(
            markers(known, np.arange(len(sets)), "Simulator's truth", TRUTH, "diamond-open", xaxis="x2")
        )
    layout = {
        "height": 30 * len(sets) + (90 if len(shown) <= 7 else 170),
        "showlegend": known is not None,
        "legend": {"x": 1, "xanchor": "right"},
        "hovermode": False,
        "xaxis": name_axis([names[i] for i in shown]) | titled("Labels in the set", domain=[0, 0.64]),
        "xaxis2": titled("Probability of exactly this set", domain=[0.68, 1], range=[0, 1.3 * longest]),
        "yaxis": names_down(titles) | titled("Rank"),
    }
    return assemble(traces, layout)
