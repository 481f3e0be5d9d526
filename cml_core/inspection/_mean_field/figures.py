"""The objective over two labels, the scores on damaged tables, a map of the rows, and label sets."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.evaluation import METRICS
from cml_core.inspection._mean_field.steps import DIVERGENCE_NAMES, Surface
from cml_core.plotting import PROBABILITY, Panel, assemble, grid, markers, names_across, names_down, titled
from cml_core.plotting.theme import (
    GRID,
    HIGHLIGHT,
    INK,
    MUTED,
    NEGATIVE,
    POSITIVE,
    TRUTH,
    fade,
    plain,
    wrapped,
)

_MOST_LABELS_OF_SETS = 24
_FEW_LABELS = 8  # which all get a column, whether a set has them or not
_VALLEYS = [[0, fade(POSITIVE, 0.55)], [0.35, fade(POSITIVE, 0.2)], [1, fade(POSITIVE, 0)]]


def surface_figure(
    surfaces: Mapping[str, Surface], names: Sequence[str], truth: Sequence[float] | None = None
) -> go.Figure:
    """Draw a panel for each divergence. `truth` is the pair's true probabilities, where they are known."""
    across, up = (titled(wrapped(f"Q of {name}", 28), showgrid=False, **PROBABILITY) for name in names)
    panels: list[Panel] = []
    for surface in surfaces.values():
        contour = {
            "type": "contour",
            "x": surface.grid,
            "y": surface.grid,
            "z": surface.heights,
            "colorscale": _VALLEYS,
            "contours": {"coloring": "heatmap"},
            "line": {"color": GRID, "width": 1.5},
            "showscale": False,
            "hovertemplate": "%{z:.3f} at %{x:.2f}, %{y:.2f}<extra></extra>",
        }
        x, y = surface.path.T
        marks = [
            markers(x, y, "Updates", HIGHLIGHT, size=6, mode="lines+markers", line={"color": HIGHLIGHT}),
            markers(x[:1], y[:1], "Start", INK, "circle-open", 13),
            markers(x[-1:], y[-1:], "End", INK, "x", 11),
        ]
        if truth is not None:
            marks.append(markers(truth[:1], truth[1:], "Simulator's truth", TRUTH, "diamond-open"))
        common = {"showlegend": not panels, "hovertemplate": "%{x:.3f}, %{y:.3f}<extra></extra>"}
        traces = [contour, *(mark | common for mark in marks)]
        panels.append(Panel(traces, {"xaxis": across, "yaxis": up}, width=170, height=250))
    return assemble(grid(panels, titles=[f"<b>{title}</b>" for title in surfaces], share_y=True))


def damage_figure(untouched: pd.DataFrame, damaged: pd.DataFrame, metrics: Sequence[str]) -> go.Figure:
    """Draw two results of `damage_scores` side by side, a panel for each metric."""
    panels: list[Panel] = []
    for metric in metrics:
        bars = [
            {
                "type": "bar",
                "y": [float(scores.loc[divergence, metric]) for scores in (untouched, damaged)],
                "name": DIVERGENCE_NAMES[divergence],
                "marker": {"color": fade(colour, 0.8)},
                "showlegend": not panels,
                "texttemplate": "%{y:.3f}",
                "textposition": "outside",
                "textfont": {"size": 12},
                "constraintext": "none",
                "hoverinfo": "skip",
            }
            for divergence, colour in (("composite", POSITIVE), ("kl", NEGATIVE))
        ]
        highest = np.nan_to_num([untouched[metric], damaged[metric]]).max()
        layout = {
            "xaxis": names_across(["Untouched", "Damaged"]),
            "yaxis": {"range": [0, 1.25 * highest or 1], "visible": False},
            "bargap": 0.1,
        }
        panels.append(Panel(bars, layout, width=152, height=100))
    return assemble(grid(panels, titles=[f"<b>{METRICS[key].name}</b>" for key in metrics], columns=2))


def survey_figure(
    survey: pd.DataFrame, names: Sequence[str], marked: Sequence[int], chosen: int | None
) -> go.Figure:
    """Draw a dot for each row of `survey_rows`, whose click reports `[position]`. `marked` rows stand out."""
    is_marked = survey.index.isin(marked)
    traces = []
    for name, rows, colour, symbol, size in (
        ("Other rows", ~is_marked, fade(MUTED, 0.4), "circle", 6),
        ("This kind", is_marked, fade(POSITIVE, 0.8), "circle", 8),
        ("Chosen", survey.index == chosen, HIGHLIGHT, "circle-open", 16),
    ):
        dots = markers(
            survey.largest_move[rows].to_numpy(),
            survey.largest_gap[rows].to_numpy(),
            name,
            colour,
            symbol,
            size,
        )
        dots["customdata"] = [[place, plain(names[place])] for place in np.flatnonzero(rows).tolist()]
        dots["hovertemplate"] = "%{customdata[1]}<extra></extra>"
        traces.append(dots)
    layout = {
        "hovermode": "closest",
        "xaxis": titled("Furthest that the pairs moved a label", rangemode="tozero"),
        "yaxis": titled("Widest gap, robust to KL", rangemode="tozero"),
    }
    return assemble(Panel(traces, layout))


def set_bars(
    sets: np.ndarray,
    probabilities: np.ndarray,
    titles: Sequence[str],
    names: Sequence[str],
    is_true: np.ndarray,
    known: np.ndarray | None = None,
) -> go.Figure:
    """Draw a line for each of `sets`, (sets, labels). `is_true` marks the row's real set.

    `known` holds the sets' true probabilities, if the data is simulated.
    """
    commonest = np.argsort(-sets.sum(axis=0), kind="stable")[:_MOST_LABELS_OF_SETS]
    if len(names) > _FEW_LABELS:
        commonest = commonest[: max(1, sets.any(axis=0).sum())]
    shown = np.sort(commonest)
    colours = np.where(is_true, TRUTH, POSITIVE)
    down = titled("Rank") | names_down(titles)

    rows, columns = np.indices((len(sets), len(shown))).reshape(2, -1)
    dots = markers(columns, rows, "", np.where(sets[:, shown].ravel(), colours[rows], GRID).tolist(), size=15)
    members = Panel([dots], {"xaxis": names_across([names[label] for label in shown]), "yaxis": down})

    levels = np.arange(len(sets))
    longest = max(probabilities.max(), 0 if known is None else known.max())
    numbers = [f"{value:.3f}" for value in probabilities]
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "x": probabilities.tolist(),
            "marker": {"color": [fade(colour, 0.8) for colour in colours]},
        },
        markers(np.full(len(sets), 1.25 * longest), levels, "", INK, mode="text", text=numbers),
    ]
    if known is not None:
        traces.append(markers(known, levels, "Simulator's truth", TRUTH, "diamond-open"))
    layout = {"xaxis": titled("Probability of the set", range=[0, 1.45 * longest], nticks=4), "yaxis": down}
    return assemble(grid([members, Panel(traces, layout)], share_y=True).changed({"hovermode": False}))
