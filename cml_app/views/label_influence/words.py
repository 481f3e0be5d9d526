"""What the page says about a result. A coefficient is evidence for a prediction, never a cause."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit

from cml_app.ui.text import bold, literal
from cml_app.views.label_influence.analysis import Cell
from cml_core._text import count
from cml_core.inspection._influence.coefficients import Influence, Neighbourhood

CAVEAT = (
    "A coefficient says what helps to predict, with the other evidence held fixed. It is not a cause, and it "
    "does not measure how labels are coupled: neighbours' labels also stand in for the features that made "
    "them neighbours."
)
_STEPS = {
    "spread": "one standard deviation more evidence for {} among the neighbours",
    "raw": "one unit more evidence for {} among the neighbours",
    "neighbour": "one more neighbour with {}",
}


def overview(found: Influence) -> str:
    labels = len(found.names)
    own = f"The 95% interval excludes zero for {np.diag(found.certain).sum()} of {labels} on the diagonal"
    if labels == 1:
        return f"{own}."
    cells = labels * (labels - 1)
    return (
        f"{own}, and for {found.between_labels:,} of the {cells:,} cells off it. If no label were evidence "
        f"for another, chance could still give about {0.05 * cells:.0f} of those."
    )


def about_cell(found: Influence, cell: Cell, unit: str) -> str:
    evidence, target = (bold(found.names[label]) for label in cell)
    value, low, high = found.values[cell], found.low[cell], found.high[cell]
    if low == high:
        return f"The evidence for {evidence} never varies in training, so it says nothing about {target}."
    step = _STEPS[unit].format(evidence)
    interval = f"{value:+.2f} in log odds, 95% interval {low:+.2f} to {high:+.2f}"
    if not found.certain[cell]:
        return f"It is unclear whether {step} makes the model expect {target} more or less ({interval})."
    return (
        f"With {step}, the model thinks {target} {'more' if value > 0 else 'less'} likely: odds "
        f"× {np.exp(min(value, 700)):.3g} ({interval})."
    )


def chance(log_odds: float) -> str:
    """As a probability, with a third decimal where two would show a certainty."""
    return f"{expit(log_odds):.{2 if abs(log_odds) < 4.5 else 3}f}"


def _outcome(present: bool, truth: np.ndarray | None, target: int) -> str:
    verdict = "" if truth is None else ", rightly" if present == truth[target] else ", wrongly"
    return f"{'present' if present else 'absent'}{verdict}"


def about_prediction(terms: np.ndarray, names: Sequence[str], target: int, truth: np.ndarray | None) -> str:
    """`terms` are the bias, each label's evidence and the features."""
    sources = [*(f"the evidence for {bold(name)}" for name in names), "the row's own features"]
    largest, outcome = int(abs(terms[1:]).argmax()), _outcome(terms.sum() > 0, truth, target)
    return (
        f"From the bias alone, {bold(names[target])} would get {chance(terms[0])}. The other terms take "
        f"it to **{chance(terms.sum())}**, so it is predicted {outcome}. The "
        f"largest is {sources[largest]} ({terms[1 + largest]:+.2f} in log odds)."
    )


def prediction_formula(terms: np.ndarray, reads_features: bool) -> str:
    symbols = r"\omega + \textstyle\sum_j \alpha_j e_j" + r" + \beta^\top x" * reads_features
    bias, features, total = np.round([terms[0], terms[-1], terms.sum()], 2)
    numbers = f"{bias:.2f} {total - bias - features:+.2f}" + f" {features:+.2f}" * reads_features
    lines = [
        rf"z &= {symbols}",
        rf"&= {numbers} = {total:.2f}",
        rf"P &= \frac{{1}}{{1 + e^{{-z}}}} = \mathbf{{{chance(terms.sum())}}}",
    ]
    return r"\begin{aligned}" + r" \\[5pt] ".join(lines) + r"\end{aligned}"


def about_neighbours(around: Neighbourhood, name: str, label: int, share: float) -> str:
    having, (nearest, furthest) = around.labels[: around.k, label].sum(), around.distances[[0, around.k - 1]]
    return (
        f"{bold(name)} is present in {having} of this row's {count(around.k, 'neighbour')} "
        f"({having / around.k:.0%}), against {share:.0%} of all training rows. They lie {nearest:.3g} to "
        f"{furthest:.3g} away, with each feature scaled to its training range."
    )


def about_methods(scores: pd.DataFrame, probabilities: dict[str, np.ndarray], rows: int) -> str:
    losses = scores["hamming_loss"].sort_values(kind="stable")
    listed = ", ".join(f"{literal(title)} {loss:.3f}" for title, loss in losses.items())
    decided = np.array([values > 0.5 for values in probabilities.values()])
    disputed = int((decided.any(axis=0) != decided.all(axis=0)).sum())
    return (
        f"On this row they {'differ about ' + count(disputed, 'label') if disputed else 'decide alike'}. "
        f"Hamming loss on {count(rows, 'held-out row')}, lowest first: {listed}. That is one split; Compare "
        "tests whether such gaps are real."
    )
