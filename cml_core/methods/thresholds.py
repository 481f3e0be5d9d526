"""Thresholds tuned on out-of-fold scores of the training rows."""

import numpy as np

TUNED = ("tuned", "per_label", "cardinality")


def tune(rule: str, truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """One threshold for each label; a label is predicted where its score is above it.

    Cells whose truth is NaN take no part.
    """
    known = ~np.isnan(truth)
    if rule == "per_label":
        return np.array([_best_for_f1(truth[rows, i], scores[rows, i]) for i, rows in enumerate(known.T)])
    if rule == "tuned":
        return np.full(truth.shape[1], _best_for_f1(truth[known], scores[known]))
    cuts, predicted, _ = _candidates(truth[known], scores[known])
    return np.full(truth.shape[1], cuts[abs(predicted - truth[known].sum()).argmin()])


def _best_for_f1(truth: np.ndarray, scores: np.ndarray) -> float:
    # A label seen once is never in training when it is held out, so its scores say nothing.
    if not 1 < truth.sum() < len(truth):
        return 0.5
    cuts, predicted, hits = _candidates(truth, scores)
    return float(cuts[(hits / (predicted + truth.sum())).argmax()])


def _candidates(truth: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cuts midway between distinct scores, falling, with the predictions and hits above each."""
    order = np.argsort(-scores, kind="stable")
    edges = np.concatenate([[1], scores[order], [0]])
    above = np.flatnonzero(edges[:-1] > edges[1:])
    return (edges[above] + edges[above + 1]) / 2, above, np.append(0, truth[order].cumsum())[above]
