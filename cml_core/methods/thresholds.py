"""Thresholds tuned on out-of-fold scores of the training rows."""

from typing import NamedTuple

import numpy as np

TUNED = ("tuned", "per_label", "cardinality")


def tune(rule: str, truth: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Choose a threshold for each label; a label is predicted where its score is above it.

    Cells whose truth is NaN take no part. `weights` has one for each row.
    """
    known = ~np.isnan(truth)
    cell_weights = known * (1.0 if weights is None else weights[:, None])
    if rule == "per_label":
        return np.array(
            [
                _best_for_f1(truth[rows, label], scores[rows, label], cell_weights[rows, label])
                for label, rows in enumerate(known.T)
            ]
        )
    cells = truth[known], scores[known], cell_weights[known]
    if rule == "tuned":
        return np.full(truth.shape[1], _best_for_f1(*cells))
    cuts, predicted, _ = _candidates(*cells)
    present = truth[known] @ cell_weights[known]
    return np.full(truth.shape[1], cuts[abs(predicted - present).argmin()])


def _best_for_f1(truth: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> float:
    # A label seen once is never in training when it is held out, so its scores say nothing.
    if not 1 < np.count_nonzero(truth * weights) < len(truth):
        return 0.5
    cuts, predicted, hits = _candidates(truth, scores, weights)
    return float(cuts[(hits / (predicted + truth @ weights)).argmax()])


class _Candidates(NamedTuple):
    """Cuts midway between distinct scores, falling, with the weight predicted and right above each."""

    cuts: np.ndarray
    predicted: np.ndarray
    hits: np.ndarray


def _candidates(truth: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> _Candidates:
    order = np.argsort(-scores, kind="stable")
    edges = np.concatenate([[1], scores[order], [0]])
    above = np.flatnonzero(edges[:-1] > edges[1:])
    return _Candidates(
        cuts=(edges[above] + edges[above + 1]) / 2,
        predicted=np.append(0, weights[order].cumsum())[above],
        hits=np.append(0, (truth * weights)[order].cumsum())[above],
    )
