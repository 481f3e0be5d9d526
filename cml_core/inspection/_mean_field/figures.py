"""The objective over two labels, the scores on damaged tables, a map of the rows, and label sets."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.evaluation import METRICS
from cml_core.inspection._mean_field.steps import DIVERGENCE_NAMES, Surface
from cml_core.plotting.assembly import (
    PROBABILITY,
    Spec,
    assemble,
    markers,
    names_down,
    note,
    titled,
)
from cml_core.plotting.theme import (
    GRID,
    HIGHLIGHT,
    INK,
    MUTED,
    NEGATIVE,
    POSITIVE,
    TRUTH,
    fade,
    name_axis,
    plain,
    wrapped,
)

_MOST_LABELS_OF_SETS = 24


def surface_figure(
    surfaces: Mapping[str, Surface], names: Sequence[str], truth: Sequence[float] | None = None
) -> go.Figure:
    """A panel for each divergence. `truth` is the pair's true probabilities, where they are known."""
    traces: list[Spec] = []
    layout: Spec = {"height": 400, "margin": {"t": 56}, "legend": {"y": 1.08}, "annotations": []}
    for panel, (title, surface) in enumerate(surfaces.items()):
        suffix, left = ("", "2")[panel], 0.54 * panel
        contour = {
            "type": "contour",
            "x": surface.grid,
            "y": surface.grid,
            "z": surface.heights,
            "colorscale": [[0, fade(POSITIVE, 0.55)], [0.35, fade(POSITIVE, 0.2)], [1, fade(POSITIVE, 0)]],
            "contours": {"coloring": "heatmap", "showlabels": True, "labelfont": {"color": INK, "size": 11}},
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
        common = {"showlegend": not panel, "hovertemplate": "%{x:.3f}, %{y:.3f}<extra></extra>"}
        axes = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
        traces += [contour | axes, *(mark | common | axes for mark in marks)]
        first, second = (titled(f"Q of {wrapped(name, 40)}", showgrid=False, **PROBABILITY) for name in names)
        layout[f"xaxis{suffix}"] = first | {"domain": [left, left + 0.44], "anchor": f"y{suffix}"}
        layout[f"yaxis{suffix}"] = second | {"anchor": f"x{suffix}"}
        layout["annotations"].append(note(f"<b>{title}</b>", left + 0.22, 1))
    return assemble(traces, layout)


def damage_figure(untouched: pd.DataFrame, damaged: pd.DataFrame, metrics: Sequence[str]) -> go.Figure:
    """Two results of `damage_scores` side by side, a panel for each metric."""
    traces: list[Spec] = []
    layout: Spec = {"height": 350, "bargap": 0.15}
    for panel, metric in enumerate(metrics):
        suffix, (row, column) = str(panel + 1) if panel else "", divmod(panel, 2)
        for divergence, colour in (("composite", POSITIVE), ("kl", NEGATIVE)):
            bars = {
                "type": "bar",
                "x": ["Untouched", "Damaged"],
                "y": [float(scores.loc[divergence, metric]) for scores in (untouched, damaged)],
                "name": DIVERGENCE_NAMES[divergence],
                "marker": {"color": fade(colour, 0.8)},
                "showlegend": not panel,
            }
            font = {"color": INK, "size": 12}
            written = {"texttemplate": "%{y:.3f}", "textposition": "outside", "textfont": font}
            axes = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "cliponaxis": False, "hoverinfo": "skip"}
            traces.append(bars | written | axes)
        top = 1.25 * np.nan_to_num([untouched[metric], damaged[metric]]).max() or 1
        across, up = [0.57 * column, 0.57 * column + 0.43], [0.57 - 0.57 * row, 1 - 0.57 * row]
        layout[f"xaxis{suffix}"] = {"domain": across, "anchor": f"y{suffix}"}
        place = {"domain": up, "anchor": f"x{suffix}", "range": [0, top], "nticks": 3}
        layout[f"yaxis{suffix}"] = titled(METRICS[metric].name, **place)
    return assemble(traces, layout)


def survey_figure(
    survey: pd.DataFrame, names: Sequence[str], marked: Sequence[int], chosen: int | None
) -> go.Figure:
    """A dot for each row of `survey_rows`, whose click reports `[position]`. `marked` rows stand out."""
    is_marked = survey.index.isin(marked)
    groups = (
        ("Other rows", ~is_marked, fade(MUTED, 0.4), "circle", 6),
        ("Rows of this kind", is_marked, fade(POSITIVE, 0.8), "circle", 8),
        ("The chosen row", survey.index == chosen, HIGHLIGHT, "circle-open", 16),
    )
    traces = [
        markers(survey.largest_move[rows].to_numpy(), survey.largest_gap[rows].to_numpy(), name, *look)
        | {
            "customdata": [[place, plain(names[place])] for place in np.flatnonzero(rows).tolist()],
            "hovertemplate": "%{customdata[1]}<extra></extra>",
        }
        for name, rows, *look in groups
    ]
    layout = {
        "height": 330,
        "hovermode": "closest",
        "xaxis": titled("Furthest that the pairs moved a label", rangemode="tozero"),
        "yaxis": titled("Widest gap, robust to KL", rangemode="tozero"),
    }
    return assemble(traces, layout)


def set_bars(
    sets: np.ndarray,
    probabilities: np.ndarray,
    titles: Sequence[str],
    names: Sequence[str],
    is_true: np.ndarray,
    known: np.ndarray | None = None,
) -> go.Figure:
    """A line for each of `sets`, (sets, labels). `is_true` marks the row's real set.

    `known` holds the sets' true probabilities, if the data is simulated.
    """
    used = np.argsort(-sets.sum(axis=0), kind="stable")[:_MOST_LABELS_OF_SETS]
    shown = np.sort(used if len(names) <= 8 else used[: max(1, sets.any(axis=0).sum())])
    colours = np.where(is_true, TRUTH, POSITIVE)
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
