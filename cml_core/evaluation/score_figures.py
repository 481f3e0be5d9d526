"""The methods' scores side by side: on every split, along a learning curve, and as mean ranks."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.evaluation.metrics import METRICS, Metric
from cml_core.evaluation.records import BASELINE
from cml_core.evaluation.significance import RankTest, Standing
from cml_core.evaluation.specs import MethodSpec
from cml_core.plotting import MUTE, Panel, Spec, assemble, grid, lines, markers, names_down, note, titled
from cml_core.plotting.theme import INK, MUTED, NEGATIVE, POSITIVE, SERIES, fade, plain, wrapped

_PANELS_IN_A_LINE = 3
_COLOURS = [colour for colour in SERIES if colour != MUTED]
_DASHES = ("solid", "dash", "dashdot")
_BAR_SPACING = 0.4  # in rows of the critical-difference diagram


def method_lines(methods: Sequence[MethodSpec]) -> dict[str, Spec]:
    """Give each method its line style, the same in every figure. The label frequencies are grey."""
    styles = {each.name: {"color": MUTED, "dash": "dash"} for each in methods}
    learners = [each.name for each in methods if each.key != BASELINE]
    for index, name in enumerate(learners):
        lap, colour = divmod(index, len(_COLOURS))
        styles[name] = {"color": _COLOURS[colour], "dash": _DASHES[lap % len(_DASHES)]}
    return styles


def scores_figure(standings: Sequence[Standing], styles: Mapping[str, Spec]) -> go.Figure:
    """Draw a panel for each metric's standing, with a row for each method."""
    panels = []
    for standing in standings:
        # Without a trace, a panel would not be drawn at all.
        traces = [lines([None], [None], MUTED)]
        for level, (name, style) in enumerate(styles.items()):
            if name in standing.table.index:
                traces += _splits_and_mean(standing, name, level, style["color"])
        layout = {
            "xaxis": titled(_axis_title(standing.metric), zeroline=False, nticks=4),
            "yaxis": names_down(list(styles), showgrid=True),
        }
        panels.append(Panel(traces, layout, width=160, height=32 * len(styles)))
    line_count = math.ceil(len(panels) / _PANELS_IN_A_LINE)
    figure = grid(panels, columns=math.ceil(len(panels) / line_count), share_y=True)
    return assemble(figure.changed({"margin": {"r": 22}}))


def _splits_and_mean(standing: Standing, name: str, level: int, colour: str) -> list[Spec]:
    row = standing.table.loc[name]
    if row["best"]:
        symbol = "star"
    elif np.isnan(row["p_against_best"]):
        symbol = "x-thin"
    else:
        symbol = "circle" if row["as_good"] else "circle-open"
    values = standing.values[name].tolist()
    shifts = np.linspace(-0.2, 0.2, len(values)) if len(values) > 1 else np.zeros(1)
    splits = markers(values, level + shifts, "", fade(colour, 0.4), size=5)
    mean = markers([row["mean"]], [level], "", colour, symbol, 17 if row["best"] else 12)
    mean["marker"]["line"] = {"width": 2, "color": colour}
    mean["error_x"] = {"array": [row["standard_error"]], "color": colour, "thickness": 2, "width": 0}
    return [
        splits | {"hovertemplate": "One split: %{x:.4f}<extra></extra>"},
        mean | {"hovertemplate": f"{plain(name)}: %{{x:.4f}}<extra></extra>"},
    ]


def learning_curve_figure(
    means: pd.DataFrame, errors: pd.DataFrame, metric: str, styles: Mapping[str, Spec]
) -> go.Figure:
    """Draw a line for each method. The tables have a row for each, and a column for each training size."""
    sizes = means.columns.tolist()
    traces = [
        {
            "type": "scatter",
            "mode": "lines+markers",
            "x": sizes,
            "y": means.loc[name].tolist(),
            "error_y": {"array": errors.loc[name].tolist(), "width": 3},
            "name": wrapped(name, 40),
            "line": style,
            "hovertemplate": f"{plain(name)}, %{{x}} rows: %{{y:.4f}}<extra></extra>",
        }
        for name, style in styles.items()
        if name in means.index
    ]
    layout = {
        "xaxis": titled("Training rows (log scale)", type="log", tickvals=sizes, tickangle=None),
        "yaxis": titled(_axis_title(METRICS[metric])),
    }
    return assemble(Panel(traces, layout, width=260, height=300))


def critical_difference_figure(test: RankTest, metric: str) -> go.Figure:
    """Draw Demšar's diagram, with a row for each method so that long names have room."""
    ranks = test.mean_ranks
    groups = test.groups()
    levels = np.arange(len(ranks)) + 1.4 + _BAR_SPACING * len(groups)
    traces = [lines([rank] * 2, [0.6, level], MUTED, 1) for rank, level in zip(ranks, levels, strict=True)]
    for index, group in enumerate(groups):
        ends = [ranks[group[0]] - 0.04, ranks[group[-1]] + 0.04]
        hover = f"No detectable difference: {plain(', '.join(group))}"
        traces.append(lines(ends, [1 + _BAR_SPACING * index] * 2, INK, 5, hovertext=hover, hoverinfo="text"))
    written = {"mode": "markers+text", "text": [f" {rank:.2f}" for rank in ranks]}
    dots = markers(ranks.tolist(), levels, "", POSITIVE, size=12, textposition="middle right")
    traces.append(dots | written | MUTE | {"cliponaxis": False})
    ticks: Spec = {"mode": "lines+markers", "marker": {"symbol": "line-ns-open", "size": 10}}
    traces.append(lines([1, 1 + test.critical_difference], [0, 0], NEGATIVE, 2, **ticks))

    bottom = levels[-1] + 0.6
    title = wrapped(f"Mean rank on {METRICS[metric].name} across {test.data_sets} data sets (1 is best)", 40)
    ruler = f"Critical difference: {test.critical_difference:.2f}"
    down = names_down(list(ranks.index), tickvals=levels.tolist(), range=[bottom, -0.9], showgrid=True)
    layout = {
        "xaxis": titled(title, range=[0.85, max(len(ranks), 1 + test.critical_difference) + 0.2], dtick=1),
        "yaxis": down,
        "margin": {"r": 44},
        "annotations": [note(ruler, 1, 0, xref="x", yref="y", xanchor="left", yshift=4)],
    }
    row_height = max(34, Panel([], {"yaxis": down}, height=1).size()[1] / len(ranks))
    return assemble(Panel(traces, layout, width=18 * len(ranks), height=row_height * (bottom + 0.9)))


def _axis_title(metric: Metric) -> str:
    return f"{metric.name}<br>({metric.direction})"
