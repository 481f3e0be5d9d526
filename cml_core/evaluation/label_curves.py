"""One label in a comparison: its confusion matrices, and its ROC, precision-recall and calibration curves."""

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from cml_core._plotting import theme
from cml_core.evaluation.comparison import Comparison
from cml_core.evaluation.figures import method_lines
from cml_core.evaluation.records import Study
from cml_core.evaluation.tallies import LabelTally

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
        guide = {
            "mode": "lines",
            "line": {"color": theme.MUTED, "width": 1, "dash": "dot"},
            "hoverinfo": "skip",
        }
        figure.add_scatter(x=diagonal, y=diagonal, showlegend=False, row=1, col=column, **guide)
    lines = method_lines(comparison)
    for contender in comparison.contenders:
        run = comparison.run(study, contender)
        if run.tally is None or run.failure:
            continue
        name, curve = theme.plain(contender.name), run.tally.curve(label)
        style = {"name": name, "legendgroup": name, "line": lines[contender.name], "row": 1}
        style["hovertemplate"] = f"{name}: %{{x:.2f}}, %{{y:.2f}}<extra></extra>"
        figure.add_scatter(
            x=[0, *curve["false_positive_rate"]], y=[0, *curve["recall"]], mode="lines", col=1, **style
        )
        # Precision holds back to the previous recall; a straight line between points would flatter.
        recall, precision = [0, *curve["recall"]], [*curve["precision"][:1], *curve["precision"]]
        figure.add_scatter(
            x=recall, y=precision, mode="lines", line_shape="vh", showlegend=False, col=2, **style
        )
        if contender.probabilistic:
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
