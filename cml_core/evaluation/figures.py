"""A comparison's figures and how to read them: its scores, its times, and one label's curves."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.evaluation.comparison import Comparison
from cml_core.evaluation.metrics import METRICS
from cml_core.evaluation.records import Study
from cml_core.evaluation.score_figures import method_lines
from cml_core.evaluation.tallies import LabelTally
from cml_core.plotting import Panel, Spec, assemble, grid, heatmap, lines, markers, names_down, titled
from cml_core.plotting.theme import MUTED, plain, wrapped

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

_UNIT = {"range": [-0.03, 1.03], "zeroline": False, "tickvals": [0, 0.5, 1]}


def main_figure(
    comparison: Comparison, study: Study | None, metrics: Sequence[str]
) -> tuple[go.Figure, str] | None:
    """Draw the scores on one data set or, without `study`, across all; and say how to read them."""
    if study is None:
        return (comparison.plot(metrics), RANKS_GUIDE) if comparison.rank_test(metrics[0]) else None
    return comparison.plot(metrics, study.name), CURVE_GUIDE if study.sizes else SCORES_GUIDE


def published_figure(comparison: Comparison, published: pd.DataFrame) -> go.Figure:
    """Draw our scores against a paper's: a row for each data set and method, a column for each metric."""
    panels: list[Panel] = []
    for metric, scores in published.items():
        ours = comparison.table(metric)
        traces = [_diagonal(scores.min(), scores.max())]
        for name, style in method_lines(comparison.contenders).items():
            theirs = scores.xs(name, level=1)
            dots = markers(
                theirs.tolist(), ours.loc[theirs.index, name].tolist(), plain(name), style["color"], size=9
            )
            dots |= {
                "legendgroup": name,
                "showlegend": not panels,
                "text": [plain(f"{name} on {data_set}") for data_set in theirs.index],
                "hovertemplate": "%{text}<br>Paper: %{x:.4f}<br>Here: %{y:.4f}<extra></extra>",
            }
            traces.append(dots)
        layout = {
            "xaxis": titled("In the paper", zeroline=False, nticks=4),
            "yaxis": titled("" if panels else "Here", zeroline=False),
        }
        panels.append(Panel(traces, layout, width=120, height=240))
    return assemble(grid(panels, titles=[METRICS[metric].name for metric in published]))


def _diagonal(low: float, high: float) -> Spec:
    return lines([low, high], [low, high], MUTED, 1, "dot")


def times_figure(comparison: Comparison, study: Study) -> go.Figure:
    """Draw each method's seconds to fit and to predict."""
    times = comparison.times(study)
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "x": times[column].tolist(),
            "name": title,
            "hovertemplate": "%{x:.3g} s",
        }
        for column, title in (("fit_seconds", "Fit"), ("predict_seconds", "Predict"))
    ]
    layout = {
        "xaxis": titled("Seconds for one split"),
        "yaxis": names_down(list(times.index)),
        "barmode": "stack",
        "legend": {"traceorder": "normal"},
    }
    return assemble(Panel(bars, layout, height=34 * len(times)))


def curves_figure(comparison: Comparison, study: Study, label: int) -> go.Figure:
    """Draw one label's ROC, precision-recall and calibration curves. Vote shares have no calibration."""
    roc = [_diagonal(0, 1)]
    precision_recall = [lines([None], [None], MUTED)]
    calibration = [_diagonal(0, 1)]
    styles = method_lines(comparison.contenders)
    for spec in comparison.contenders:
        run = comparison.run(study, spec)
        if run.tally is None or run.failure:
            continue
        curve = run.tally.curve(label)
        style = styles[spec.name]
        common = {
            "type": "scatter",
            "mode": "lines",
            "line": style,
            "name": wrapped(spec.name, 40),
            "legendgroup": spec.name,
            "showlegend": False,
            "hovertemplate": f"{plain(spec.name)}: %{{x:.2f}}, %{{y:.2f}}<extra></extra>",
        }
        recall = [0, *curve["recall"]]
        roc.append(common | {"x": [0, *curve["false_positive_rate"]], "y": recall, "showlegend": True})
        # Precision holds back to the previous recall; a straight line between points would flatter.
        precision = [*curve["precision"][:1], *curve["precision"]]
        precision_recall.append(common | {"x": recall, "y": precision, "line": style | {"shape": "vh"}})
        if spec.probabilistic:
            bins = run.tally.calibration(label)
            sizes = 4 + 10 * np.sqrt(bins["rows"] / bins["rows"].sum())
            points = {"x": bins["probability"].tolist(), "y": bins["frequency"].tolist()}
            dots = {"mode": "lines+markers", "marker": {"size": sizes.tolist(), "line": {"width": 0}}}
            calibration.append(common | points | dots)
    panels = [
        Panel(traces, {"xaxis": titled(x, **_UNIT), "yaxis": titled(y, **_UNIT)})
        for traces, x, y in (
            (roc, "False positive rate", "Recall"),
            (precision_recall, "Recall", "Precision"),
            (calibration, "Predicted probability", "Share truly present"),
        )
    ]
    return assemble(grid(panels, titles=["ROC", "Precision-recall", "Calibration"]))


def confusion_figure(tally: LabelTally, label: int) -> go.Figure:
    """Draw one label's four counts."""
    counts = tally.confusion[label, ::-1, ::-1]
    kinds = [["true positives", "false negatives"], ["false positives", "true negatives"]]
    text = [
        [f"<b>{counts[row, column]:,.0f}</b><br>{kinds[row][column]}" for column in (0, 1)] for row in (0, 1)
    ]
    sides = ["present", "absent"]
    cells = heatmap(counts, sides, sides, diverging=False, text=text, hover=text)
    return assemble(
        cells.changed({"xaxis": titled("Predicted"), "yaxis": titled("Truth")})._replace(height=180)
    )
