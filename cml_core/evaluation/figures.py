"""A comparison's figures: the methods side by side, and one label's curves."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from cml_core.evaluation.metrics import METRICS, Metric
from cml_core.evaluation.records import BASELINE, Study
from cml_core.evaluation.significance import RankTest, Standing
from cml_core.evaluation.tallies import LabelTally
from cml_core.plotting import theme

if TYPE_CHECKING:
    from cml_core.evaluation.comparison import Comparison

SCORES_GUIDE = (
    "Small dots are splits; large marks are means with standard errors. Star: the best. Filled: not "
    "detectably worse. Hollow: worse. Cross: untested."
)
RANKS_GUIDE = (
    "Further left is better. The tests cannot tell apart methods that one bar joins: their mean ranks lie "
    "within the critical difference, or Friedman's test found nothing."
)
CURVE_GUIDE = "Each line is a method's mean score on the same test rows; the bars are standard errors."

PUBLISHED_GUIDE = (
    "Each dot is one method on one data set. On the diagonal it matches the paper; below it, its loss here "
    "is lower."
)

_PANELS_IN_A_ROW = 3
_COLOURS = [colour for colour in theme.SERIES if colour != theme.MUTED]
_DASHES = ("solid", "dash", "dashdot")
_GUIDE_LINE = {
    "mode": "lines",
    "line": {"color": theme.MUTED, "width": 1, "dash": "dot"},
    "hoverinfo": "skip",
    "showlegend": False,
}


def main_figure(
    comparison: Comparison, study: Study | None, metrics: Sequence[str]
) -> tuple[go.Figure, str] | None:
    """The figure for one data set or, without `study`, across all; and how to read it."""
    if study is None:
        test = comparison.rank_test(metrics[0])
        return (critical_difference_figure(test, metrics[0]), RANKS_GUIDE) if test else None
    if study.sizes:
        return learning_curve_figure(comparison, study, metrics[0]), CURVE_GUIDE
    return scores_figure(comparison, study, metrics), SCORES_GUIDE


def method_lines(comparison: Comparison) -> dict[str, dict[str, str]]:
    """Each method's line style, the same in every figure. The label frequencies are grey."""
    learners = [each.name for each in comparison.contenders if each.key != BASELINE]
    styles = {each.name: {"color": theme.MUTED, "dash": "dash"} for each in comparison.contenders}
    for index, name in enumerate(learners):
        lap, colour = divmod(index, len(_COLOURS))
        styles[name] = {"color": _COLOURS[colour], "dash": _DASHES[lap % len(_DASHES)]}
    return styles


def scores_figure(comparison: Comparison, study: Study, metrics: Sequence[str]) -> go.Figure:
    """A panel for each metric and a row for each method."""
    names = [spec.name for spec in comparison.contenders]
    rows = math.ceil(len(metrics) / _PANELS_IN_A_ROW)
    columns = math.ceil(len(metrics) / rows)
    lines = max(theme.wrapped(name).count("<br>") + 1 for name in names)
    height = rows * (80 + len(names) * (16 + 17 * lines))
    figure = make_subplots(
        rows, columns, shared_yaxes=True, horizontal_spacing=0.04, vertical_spacing=80 / height
    )
    figure.update_yaxes(theme.name_axis(names), range=[len(names) - 0.5, -0.5], showgrid=True)
    for index, metric in zip_longest(range(rows * columns), metrics):
        place = {"row": index // columns + 1, "col": index % columns + 1}
        # A panel with no trace would not be drawn at all, and the one above would take its room.
        figure.add_trace(go.Scatter(x=[None], y=[None], hoverinfo="skip"), **place)
        if metric is None:
            figure.update_xaxes(visible=False, **place).update_yaxes(visible=False, **place)
            continue
        standing = comparison.standing(study, metric)
        for name, line in method_lines(comparison).items():
            if name in standing.table.index:
                for trace in _marks(standing, name, names.index(name), line["color"]):
                    figure.add_trace(trace, **place)
        figure.update_xaxes(title_text=_axis_title(standing.metric), zeroline=False, nticks=6, **place)
    return theme.finish(figure, height=height, showlegend=False)


def _marks(standing: Standing, name: str, level: int, colour: str) -> list[go.Scatter]:
    row, values = standing.table.loc[name], standing.values[name]
    verdict = "x-thin" if np.isnan(row["p_against_best"]) else "circle" if row["as_good"] else "circle-open"
    symbol = "star" if row["best"] else verdict
    splits = go.Scatter(
        x=values,
        y=level + (np.linspace(-0.2, 0.2, len(values)) if len(values) > 1 else np.zeros(1)),
        mode="markers",
        marker={"color": theme.fade(colour, 0.4), "size": 5},
        hovertemplate="One split: %{x:.4f}<extra></extra>",
    )
    mean = go.Scatter(
        x=[row["mean"]],
        y=[level],
        mode="markers",
        marker={"color": colour, "symbol": symbol, "size": 17 if row["best"] else 12, "line_width": 2},
        marker_line_color=colour,
        error_x={"array": [row["standard_error"]], "color": colour, "thickness": 2, "width": 0},
        hovertemplate=f"{theme.plain(name)}: %{{x:.4f}}<extra></extra>",
    )
    return [splits, mean]


def learning_curve_figure(comparison: Comparison, study: Study, metric: str) -> go.Figure:
    means, errors = (comparison.learning_curve(study, metric, part) for part in ("mean", "standard_error"))
    figure = go.Figure()
    for name, line in method_lines(comparison).items():
        if name in means.index:
            figure.add_scatter(
                x=study.sizes,
                y=means.loc[name],
                error_y={"array": errors.loc[name], "width": 3},
                name=theme.plain(name),
                mode="lines+markers",
                line=line,
                hovertemplate=f"{theme.plain(name)}, %{{x}} rows: %{{y:.4f}}<extra></extra>",
            )
    figure.update_xaxes(type="log", tickvals=study.sizes)
    return theme.finish(
        figure, x="Training rows (log scale)", y=_axis_title(METRICS[metric]), showlegend=True
    )


def critical_difference_figure(test: RankTest, metric: str) -> go.Figure:
    """Demšar's diagram, with a row for each method so that long names have room."""
    names, ranks = list(test.mean_ranks.index), test.mean_ranks
    groups = test.groups()
    levels = {name: index + 1.4 + 0.4 * len(groups) for index, name in enumerate(names)}
    figure = go.Figure()
    for name, level in levels.items():
        stem = {"color": theme.MUTED, "width": 1}
        figure.add_scatter(x=[ranks[name]] * 2, y=[0.6, level], mode="lines", line=stem, hoverinfo="skip")
    for index, group in enumerate(groups):
        figure.add_scatter(
            x=[ranks[group[0]] - 0.04, ranks[group[-1]] + 0.04],
            y=[1 + 0.4 * index] * 2,
            mode="lines",
            line={"color": theme.INK, "width": 5},
            hovertext=f"No detectable difference: {theme.plain(', '.join(group))}",
            hoverinfo="text",
        )
    figure.add_scatter(
        x=ranks,
        y=list(levels.values()),
        mode="markers+text",
        marker={"color": theme.POSITIVE, "size": 12},
        text=[f" {rank:.2f}" for rank in ranks],
        textposition="middle right",
        hoverinfo="skip",
    )
    figure.add_scatter(
        x=[1, 1 + test.critical_difference / 2, 1 + test.critical_difference],
        y=[0] * 3,
        mode="lines+markers+text",
        line={"color": theme.NEGATIVE, "width": 2},
        marker={"symbol": "line-ns-open", "size": 10, "line_width": 2, "opacity": [1, 0, 1]},
        text=["", f"Critical difference: {test.critical_difference:.2f}", ""],
        textposition="top center",
        hoverinfo="skip",
    )
    bottom = max(levels.values()) + 0.6
    figure.update_xaxes(range=[0.85, max(len(names), 1 + test.critical_difference) + 0.35], dtick=1)
    figure.update_yaxes(
        theme.name_axis(names), tickvals=list(levels.values()), range=[bottom, -0.9], showgrid=True
    )
    x = f"Mean rank on {METRICS[metric].name} across {test.data_sets} data sets (1 is best)"
    return theme.finish(figure, x=x, height=int(100 + 34 * bottom), showlegend=False)


def published_figure(comparison: Comparison, published: pd.DataFrame) -> go.Figure:
    """`published` has a row for each data set and method, and a column for each metric."""
    titles = [METRICS[metric].name for metric in published]
    figure = make_subplots(1, len(titles), subplot_titles=titles, horizontal_spacing=0.08)
    for column, metric in enumerate(published, start=1):
        ours = comparison.table(metric)
        ends = [published[metric].min(), published[metric].max()]
        figure.add_scatter(x=ends, y=ends, row=1, col=column, **_GUIDE_LINE)
        for name, line in method_lines(comparison).items():
            theirs = published[metric].xs(name, level=1)
            figure.add_scatter(
                x=theirs,
                y=ours.loc[theirs.index, name],
                mode="markers",
                marker={"color": line["color"], "size": 9, "opacity": 0.85},
                name=theme.plain(name),
                legendgroup=name,
                showlegend=column == 1,
                text=[theme.plain(f"{name} on {data_set}") for data_set in theirs.index],
                hovertemplate="%{text}<br>Paper: %{x:.4f}<br>Here: %{y:.4f}<extra></extra>",
                row=1,
                col=column,
            )
    figure.update_xaxes(title_text="In the paper", zeroline=False)
    figure.update_yaxes(title_text="Here", zeroline=False)
    return theme.finish(figure, height=380)


def times_figure(comparison: Comparison, study: Study) -> go.Figure:
    times = comparison.times(study)
    figure = go.Figure()
    for column, title in (("fit_seconds", "Fit"), ("predict_seconds", "Predict")):
        hover = "%{x:.3g} s"
        figure.add_bar(
            x=times[column], y=list(range(len(times))), orientation="h", name=title, hovertemplate=hover
        )
    figure.update_yaxes(theme.name_axis(list(times.index)), range=[len(times) - 0.5, -0.5])
    layout = {"barmode": "stack", "legend_traceorder": "normal"}
    return theme.finish(figure, x="Seconds for one split", height=120 + 36 * len(times), **layout)


def _axis_title(metric: Metric) -> str:
    return f"{metric.name} ({metric.direction})"


_PANELS = {
    "ROC": ("False positive rate", "Recall"),
    "Precision-recall": ("Recall", "Precision"),
    "Calibration": ("Predicted probability", "Share truly present"),
}
_UNIT_RANGE = [-0.03, 1.03]


def curves_figure(comparison: Comparison, study: Study, label: int) -> go.Figure:
    """Methods that give vote shares have no calibration curve."""
    figure = make_subplots(1, len(_PANELS), subplot_titles=list(_PANELS), horizontal_spacing=0.08)
    for column, (x, y) in enumerate(_PANELS.values(), start=1):
        figure.update_xaxes(title_text=x, range=_UNIT_RANGE, zeroline=False, col=column)
        figure.update_yaxes(title_text=y, range=_UNIT_RANGE, zeroline=False, col=column)
        diagonal = [None, None] if y == "Precision" else [0, 1]
        figure.add_scatter(x=diagonal, y=diagonal, row=1, col=column, **_GUIDE_LINE)
    lines = method_lines(comparison)
    for spec in comparison.contenders:
        run = comparison.run(study, spec)
        if run.tally is None or run.failure:
            continue
        name, curve = theme.plain(spec.name), run.tally.curve(label)
        style = {"name": name, "legendgroup": name, "line": lines[spec.name], "row": 1}
        style["hovertemplate"] = f"{name}: %{{x:.2f}}, %{{y:.2f}}<extra></extra>"
        figure.add_scatter(
            x=[0, *curve["false_positive_rate"]], y=[0, *curve["recall"]], mode="lines", col=1, **style
        )
        # Precision holds back to the previous recall; a straight line between points would flatter.
        recall, precision = [0, *curve["recall"]], [*curve["precision"][:1], *curve["precision"]]
        figure.add_scatter(
            x=recall, y=precision, mode="lines", line_shape="vh", showlegend=False, col=2, **style
        )
        if spec.probabilistic:
            bins = run.tally.calibration(label)
            sizes = 4 + 10 * np.sqrt(bins["rows"] / bins["rows"].sum())
            points = {
                "x": bins["probability"],
                "y": bins["frequency"],
                "marker": {"size": sizes, "line_width": 0},
            }
            figure.add_scatter(mode="lines+markers", showlegend=False, col=3, **points, **style)
    return theme.finish(figure, height=400)


def confusion_figure(tally: LabelTally, label: int) -> go.Figure:
    counts = tally.confusion[label, ::-1, ::-1]
    kinds = [["true positives", "false negatives"], ["false positives", "true negatives"]]
    text = [
        [f"<b>{counts[row, column]:,}</b><br>{kinds[row][column]}" for column in range(2)] for row in range(2)
    ]
    sides = ["present", "absent"]
    figure = theme.add_heatmap(
        go.Figure(), counts, sides, sides, unit="Rows", diverging=False, text=text, hover=text
    )
    return theme.finish(figure, x="Predicted", y="Truth", height=260)
