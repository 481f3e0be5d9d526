"""The linear SVMs of Zhang and Schneider's experiments."""

from typing import Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC
from sklearn.utils import Tags

from cml_core.components.arrays import Matrix, chunks
from cml_core.components.folds import assign_folds

_C_PATH = (0.1, 1.0, 10.0, 100.0, 1000.0)


class CoupledSVM(ClassifierMixin, BaseEstimator):
    """One-against-one linear SVMs, with C chosen by cross-validated accuracy.

    Each margin passes through Platt's sigmoid, fitted out of fold, and the pairs are coupled by the
    second method of Wu, Lin and Weng (2004), as in LIBSVM. With two classes the sigmoid has no
    offset, so a threshold of 0.5 gives the SVM's own decision.
    """

    def __init__(self, C: float | None = None, random_state: int | None = None) -> None:
        self.C = C
        self.random_state = random_state

    def fit(
        self,
        X: Matrix,
        y: np.ndarray,
        sample_weight: np.ndarray | None = None,
        folds: np.ndarray | None = None,
    ) -> Self:
        self.classes_, y = np.unique(y, return_inverse=True)
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        if folds is None:
            folds = assign_folds(len(y), np.random.default_rng(self.random_state))
        best = -1.0
        for C in _C_PATH if self.C is None else (self.C,):
            right, margins = self._held_out(X, y, weights, folds, C)
            if right < best:
                break
            if right > best:
                self.C_ = C
                best = right
                best_margins = margins
        self.svm_ = _fit_svm(X, y, weights, self.C_)
        self.slopes_, self.offsets_ = _platt(best_margins, y, weights, len(self.classes_))
        return self

    def predict_proba(self, X: Matrix) -> np.ndarray:
        count = len(self.classes_)
        wins = (
            expit(_margins(self.svm_, X[part], count) * self.slopes_ + self.offsets_)
            for part in chunks(X.shape[0], count**2)
        )
        return np.vstack([couple(block) for block in wins])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _held_out(
        self, X: Matrix, y: np.ndarray, weights: np.ndarray, folds: np.ndarray, C: float
    ) -> tuple[float, np.ndarray]:
        """Count the right rows, and give each row's margin for its own class against each other one."""
        count = len(self.classes_)
        right = 0.0
        margins = np.zeros((len(y), count))
        for fold in np.unique(folds):
            train = np.flatnonzero(folds != fold)
            if len(np.unique(y[train])) < 2:
                continue
            svm = _fit_svm(X[train], y[train], weights[train], C)
            held = np.flatnonzero(folds == fold)
            right += weights[held] @ (svm.predict(X[held]) == y[held])
            for rows in (held[part] for part in chunks(len(held), count**2)):
                margins[rows] = _margins(svm, X[rows], count)[np.arange(len(rows)), y[rows]]
        return right, margins


def couple(wins: np.ndarray) -> np.ndarray:
    """Estimate the class probabilities from `wins[n, a, b]` = P(a | a or b)."""
    count = wins.shape[1]
    wins = np.clip(wins, 1e-7, 1 - 1e-7) * (1 - np.eye(count))
    system = np.ones((len(wins), count + 1, count + 1))
    system[:, :count, :count] = -wins * wins.transpose(0, 2, 1)
    system[:, range(count), range(count)] = (wins**2).sum(axis=1)
    system[:, count, count] = 0
    return np.maximum(np.linalg.solve(system, np.eye(count + 1)[count])[:, :count], 0)


class _QuietSVC(SVC):
    def _warn_from_fit_status(self) -> None:
        """Stay silent.

        A large C on overlapping classes stops at `max_iter`, and loses the cross-validation anyway.
        """


def _fit_svm(X: Matrix, y: np.ndarray, weights: np.ndarray, C: float) -> SVC:
    svm = _QuietSVC(kernel="linear", C=C, decision_function_shape="ovo", max_iter=100 * len(y))
    return svm.fit(X, y, weights)


def _margins(svm: SVC, X: Matrix, count: int) -> np.ndarray:
    """Compute the margins.

    `[n, a, b]` is positive where class a beats class b, and 0 if the SVM never saw one of them.
    """
    values = svm.decision_function(X)
    first, second = (svm.classes_[side] for side in np.triu_indices(len(svm.classes_), 1))
    margins = np.zeros((X.shape[0], count, count))
    margins[:, first, second] = -values[:, None] if values.ndim == 1 else values
    return margins - margins.transpose(0, 2, 1)


def _platt(
    margins: np.ndarray, y: np.ndarray, weights: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Fit every pair's sigmoid at once: symmetric slopes and antisymmetric offsets."""
    members = np.eye(count)[y].T * weights
    targets = ((members.sum(axis=1) + 1) / (members.sum(axis=1) + 2))[y, None]

    def pair_sums(values: np.ndarray, sign: int) -> np.ndarray:
        sums = members @ values
        return sums + sign * sums.T

    slopes = np.ones((count, count))
    offsets = np.zeros((count, count))
    # The logistic curvature is at most 1/4, so these alternating steps never overshoot.
    slope_bound = pair_sums(margins**2, 1) / 4 + 1
    offset_bound = pair_sums(np.ones_like(margins), 1) / 4
    for _ in range(100):
        errors = expit(slopes[y] * margins + offsets[y]) - targets
        slopes = np.maximum(slopes - (pair_sums(errors * margins, 1) + slopes - 1) / slope_bound, 1e-3)
        if count > 2:
            offsets -= pair_sums(expit(slopes[y] * margins + offsets[y]) - targets, -1) / offset_bound
    return slopes, offsets
