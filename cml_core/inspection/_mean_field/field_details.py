"""Mean field's objective over two labels, and its scores on damaged tables, and a map of the rows."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core._plotting.assembly import PROBABILITY, UNFADED, Spec, assemble, markers, note, titled
from cml_core._plotting.theme import GRID, HIGHLIGHT, INK, MUTED, NEGATIVE, POSITIVE, TRUTH, fade, wrapped
from cml_core.evaluation import METRICS
from cml_core.inspection._mean_field.field_steps import Surface

DIVERGENCE_NAMES = {"composite": "Robust", "kl": "KL"}


def surface_figure(
    surfaces: Mapping[str, Surface], names: Sequence[str], truth: Sequence[float] | None = None
) -> go.Figure:
    """A panel for each divergence. `truth` is the pair's true probabilities, where they are known."""
    traces: list[Spec] = []
    layout: Spec = {"height": 400, "margin": {"t": 56}, "legend": {"y": 1.08}, "annotations": []}
    for panel, (divergence, surface) in enumerate(surfaces.items()):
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
        layout["annotations"].append(note(f"<b>{DIVERGENCE_NAMES[divergence]}</b>", left + 0.22, 1))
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
    survey: pd.DataFrame, numbers: Sequence[int], marked: Sequence[int], chosen: int | None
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
            "customdata": [[place, numbers[place]] for place in np.flatnonzero(rows).tolist()],
            "hovertemplate": "Row %{customdata[1]}<extra></extra>",
            **UNFADED,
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
