"""The test of each pair given the features and the other labels.

Each label is regressed on the rest, as in Zhang and Schneider's equation 6. The features enter
through the labels' out-of-fold logits, so the regressions stay small however many there are.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.special import expit, logit, ndtr

from cml_core import progress
from cml_core.components.newton import information, newton_logistic
from cml_core.inspection._dependencies.pair_tests import PairTest, ratio, upper, varies

_MOST_PARTNERS = 40
_MOST_AXES = 12
_MOST_GO_BETWEENS = 3
_MOST_COUNTED = 5
# One over the prior variance of each kind of weight. A partner's is a log odds ratio.
_INTERCEPT_RIDGE, _SLOPE_RIDGE, _AXIS_RIDGE, _PARTNER_RIDGE = 0.01, 1.0, 4.0, 1 / 2.5**2
# Below this Wald z a pair cannot be significant, and is not worth refitting.
_PROMISING = 1.7
_NEEDED = 3.0  # the score's z at which a label enters by name, where the counts are kept
_ENOUGH_ERRORS = 10


class _Fit(NamedTuple):
    partners: np.ndarray
    weights: np.ndarray
    """The partners' come last."""
    variances: np.ndarray
    loss: float
    residuals: np.ndarray


class _Regressions:
    """Each label on its own logit, the main axes of all the logits, and its partners' residuals."""

    def __init__(self, labels: np.ndarray, probabilities: np.ndarray, keep_counts: bool) -> None:
        self.labels, self.known = labels, ~np.isnan(labels)
        self.residuals = np.nan_to_num(labels - probabilities) * varies(labels)
        self._logits = logit(probabilities.clip(1e-4, 1 - 1e-4))
        self._centred = self._logits - self._logits.mean(axis=0)
        axes, sizes, _ = linalg.svd(self._centred, full_matrices=False)
        self._axes = np.sqrt(len(labels)) * axes[:, sizes > 1e-6][:, :_MOST_AXES]
        self._sizes, self._most_counted = np.nansum(labels, axis=1), _MOST_COUNTED * keep_counts

    def _design(self, label: int, partners: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The columns and their penalties. With counts kept, each number of other labels has an intercept."""
        others = np.minimum(self._sizes[rows] - self.labels[rows, label], self._most_counted)
        blocks = [
            (others[:, None] == np.arange(self._most_counted + 1), _INTERCEPT_RIDGE),
            (self._centred[rows, label, None], _SLOPE_RIDGE),
            (self._axes[rows], _AXIS_RIDGE),
            (self.residuals[:, partners][rows], _PARTNER_RIDGE),
        ]
        ridge = np.concatenate([np.full(block.shape[1], each) for block, each in blocks])
        return np.hstack([block for block, _ in blocks]), ridge

    def fit(self, label: int, partners: np.ndarray, rows: np.ndarray, like: _Fit | None = None) -> _Fit:
        y, offset = self.labels[rows, label], self._logits[rows, label]
        X, ridge = self._design(label, partners, rows)
        start, shared = np.zeros(len(ridge)), len(ridge) - len(partners)
        if like is not None:
            start = np.append(
                like.weights[:shared], (partners[:, None] == like.partners) @ like.weights[shared:]
            )
        weights = newton_logistic(X, y, ridge, start, offset, tolerance=0.01)
        logits = X @ weights + offset
        loss = np.logaddexp(0, logits).sum() - y @ logits + ridge @ weights**2 / 2
        variances = np.diag(np.linalg.inv(information(X, expit(logits)) + np.diag(ridge)))
        return _Fit(partners, weights, variances, loss, y - expit(logits))

    def scores(self, label: int, fit: _Fit, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Rao's score and its variance, for adding each candidate to the fit by itself."""
        rows = self.known[:, label]
        (X, ridge), added = self._design(label, fit.partners, rows), self.residuals[:, candidates][rows]
        chances = self.labels[rows, label] - fit.residuals
        weighted = added * (chances * (1 - chances))[:, None]
        shared = X.T @ weighted
        known = (shared * np.linalg.solve(information(X, chances) + np.diag(ridge), shared)).sum(axis=0)
        return fit.residuals @ added, (added * weighted).sum(axis=0) - known + _PARTNER_RIDGE

    def select(self, label: int, candidates: np.ndarray) -> _Fit:
        """Forward selection: the candidate with the highest score enters, until none is needed."""
        fit = self.fit(label, candidates[:0], self.known[:, label])
        while len(left := np.setdiff1d(candidates, fit.partners)) and len(fit.partners) < _MOST_PARTNERS:
            scores, variances = self.scores(label, fit, left)
            if (z := abs(scores) / np.sqrt(variances)).max() < _NEEDED:
                break
            fit = self.fit(label, np.append(fit.partners, left[z.argmax()]), self.known[:, label], fit)
        return fit

    def likelihood_ratio(
        self, label: int, other: int, rows: np.ndarray, like: _Fit
    ) -> tuple[float, np.ndarray]:
        """The signed root of what `other` adds to the deviance explained, and the residuals without it."""
        rest = like.partners[like.partners != other]
        full = self.fit(label, np.append(rest, other), rows, like)
        null = self.fit(label, rest, rows, full)
        return np.sign(full.weights[-1]) * np.sqrt(2 * max(null.loss - full.loss, 0)), null.residuals


def direct_test(
    labels: np.ndarray, probabilities: np.ndarray, beyond_counts: np.ndarray | None = None
) -> tuple[PairTest, np.ndarray]:
    """The test, and which labels the others predict perfectly. Their pairs are not tested.

    A pair is as sure as the weaker of its two regressions. Wald's z picks out the promising pairs, and a
    likelihood ratio decides them, since Wald's overstates a few chance meetings of rare labels.

    To keep the counts, give the matrix of the pairs that they do not explain. The other labels then enter
    through their number, and only the few that are needed by name: the rest are what those are measured
    against.
    """
    size = labels.shape[1]
    model = _Regressions(labels, probabilities, beyond_counts is not None)
    squares = (model.residuals**2).sum(axis=0)
    closeness = abs(ratio(model.residuals.T @ model.residuals, np.sqrt(np.outer(squares, squares))))
    allowed = ~np.eye(size, dtype=bool) if beyond_counts is None else beyond_counts
    allowed = allowed & varies(labels) & ~_means_none(labels)
    z, excess = np.full((2, size, size), np.nan)
    fits, determined = {}, _sums_of_others(labels)
    for label in np.flatnonzero(varies(labels) & ~determined).tolist():
        progress.report(label / size / 3)
        others = np.flatnonzero(allowed[label])
        if beyond_counts is None:
            closest = others[np.argsort(-closeness[label, others], kind="stable")[:_MOST_PARTNERS]]
            fit = model.fit(label, closest, model.known[:, label])
        else:
            fit = model.select(label, others)
            excess[label, others], variances = model.scores(label, fit, others)
            z[label, others] = excess[label, others] / np.sqrt(variances)
        fits[label], partners = fit, fit.partners
        weights, variances = (each[len(each) - len(partners) :] for each in (fit.weights, fit.variances))
        z[label, partners], excess[label, partners] = weights / np.sqrt(variances), weights / variances
        squares[label] = fit.residuals @ fit.residuals
        errors = (abs(model.residuals[:, label]) > 0.5).sum()
        determined[label] = errors >= _ENOUGH_ERRORS and abs(fit.residuals).max() < 0.5

    tested = np.outer(~determined, ~determined)
    z, excess = (np.nan_to_num(_weaker(each, each.T)) * tested for each in (z, excess))
    scale = np.sqrt(np.outer(squares, squares))
    links = np.where(abs(z) > _PROMISING, abs(z), 0)
    promising = np.argwhere(np.triu(links))
    for done, (i, j) in enumerate(promising):
        progress.report((1 + 2 * done / len(promising)) / 3)
        # In rows where a label between the two is unknown, its part would pass for a direct link.
        between = np.minimum(links[i], links[j]) * ~model.known.all(axis=0)
        needed = [k for k in np.argsort(-between)[:_MOST_GO_BETWEENS] if between[k]]
        rows = model.known[:, [i, j, *needed]].all(axis=1)
        sides, residuals = zip(
            *(model.likelihood_ratio(a, b, rows, fits[a]) for a, b in ((i, j), (j, i))), strict=True
        )
        widened = model.known[:, [i, j]].all(axis=1).sum() / max(rows.sum(), 1)
        z[i, j] = _weaker(*sides)
        excess[i, j] = widened * residuals[0] @ residuals[1]
        scale[i, j] = widened * np.linalg.norm(residuals, axis=1).prod()
    p_value = np.where(tested, 2 * ndtr(-abs(z)), np.nan)
    return PairTest(*map(upper, (excess, abs(ratio(excess, z)), scale, p_value))), determined


def _means_none(labels: np.ndarray) -> np.ndarray:
    """Labels such as "none of these". Holding one fixed would make all the others repel."""
    whole = labels[~np.isnan(labels).any(axis=1)]
    has_no_other = whole.sum(axis=1, keepdims=True) == whole
    return varies(whole) & (has_no_other == whole).all(axis=0)


def _sums_of_others(labels: np.ndarray) -> np.ndarray:
    """Copies, opposites, and labels of which every row has the same number."""
    whole = labels[~np.isnan(labels).any(axis=1)]
    found, usable = np.zeros(labels.shape[1], bool), varies(whole)
    if usable.sum() > 1 and len(whole) > 3 * usable.sum():
        values, vectors = linalg.eigh(np.corrcoef(whole[:, usable], rowvar=False))
        found[usable] = (vectors[:, values < 1e-10] ** 2).sum(axis=1) > 1e-10
    return found


def _weaker(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The nearer to zero, 0 if they disagree in sign, and either if the other is NaN."""
    return np.where(one * other < 0, 0, np.where(np.isnan(one) | (abs(other) < abs(one)), other, one))
