"""P(label | features, whichever of the row's other labels are known), for completing and auditing labels.

Everything here starts from the features' out-of-fold log odds. Two models bring in the other labels: a
regression on their residuals, and the label sets seen in training. docs/labels.md has the formulas.
In `known`, (rows, labels), NaN is unknown. A cell's own value never enters its own log odds.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, softmax

from cml_core import progress
from cml_core.components.arrays import chunks
from cml_core.components.newton import newton_logistic

FOLDS = 5
_MOST_PARTNERS = 16
_MOST_SETS = 2000
_MOST_BLENDED_CELLS = 15_000
# A seen set stands for its near neighbours too: this share of its cells is drawn afresh.
_REDRAWN = 0.05
# Labels that go together repeat each other's evidence from the features, so it counts at less than 1.
_FEATURE_WEIGHT = 0.7
# A link's weight, in log odds, is drawn with one of these variances.
_LINK_VARIANCES = np.array([0.03, 0.15, 0.5, 1.5, 4]) ** 2
# The blend's terms: an intercept, a slope, the regression and the seen sets; with others known, then unknown.
_USUAL_BLEND = np.tile([0.0, 0, 1, 0], 2)
_IS_A_MODEL = np.tile([False, False, True, True], 2)


class Conditionals:
    """Learns from the training rows' `logits`, `labels` and `folds`."""

    def __init__(
        self, logits: np.ndarray, labels: np.ndarray, folds: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.logits, self.labels, self.folds = logits, labels, folds
        self.frequencies = (np.nansum(labels, axis=0) + 0.5) / (np.isfinite(labels).sum(axis=0) + 1)
        regressions = []
        for fold in range(FOLDS):
            with progress.stage(0.8 * fold / FOLDS, 0.8 * (fold + 1) / FOLDS):
                regressions.append(_regressions(logits[folds != fold], labels[folds != fold]))
        self._weights = np.array(regressions)
        guesses = logits + self._shifts(logits, labels, np.arange(len(labels))) > 0
        self._sets = _SeenSets.of(np.where(np.isnan(labels), guesses, labels), self.frequencies)
        self._blends = self._learn_blends(rng)

    def held_out(self, known: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """The log odds of training rows, from weights and sets that leave the row out."""
        rows = np.arange(len(self.labels)) if rows is None else rows
        return self._log_odds(self.logits[rows], known, rows)

    def new(self, logits: np.ndarray, known: np.ndarray) -> np.ndarray:
        """The log odds of rows that were not in training."""
        return self._log_odds(logits, known, None)

    def closest_partners(self) -> np.ndarray:
        """For each label, the one whose residuals say most about its own."""
        return _by_evidence(*_score_tests(self.logits, self.labels))[0]

    def _log_odds(self, logits: np.ndarray, known: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        result = logits.copy()
        for part in chunks(len(logits), len(self._sets.sets) + 20 * logits.shape[1]):
            own = None if rows is None else rows[part]
            terms = self._terms(logits[part], known[part], own)
            result[part] += self._applied(self._blends, terms, own)
        return result

    def _shifts(self, logits: np.ndarray, known: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        return self._applied(self._weights, _residuals(logits, known), rows)

    def _applied(self, weights: np.ndarray, inputs: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        """A training row gets the weights that were fitted without its fold, and a new row their mean."""
        if rows is None:
            return inputs @ weights.mean(axis=0)
        result = np.empty((len(rows), self.labels.shape[1]))
        for fold, own in enumerate(weights):
            result[self.folds[rows] == fold] = inputs[self.folds[rows] == fold] @ own
        return result

    def _terms(self, logits: np.ndarray, known: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        """What the blend adds to the features' log odds, (rows, labels, terms).

        Each model's weight may change with the share of the other labels that is unknown.
        """
        from_sets = self._sets.log_odds(logits, known, rows) - logits
        parts = [1.0, logits - logit(self.frequencies), self._shifts(logits, known, rows), from_sets]
        gaps = np.isnan(known)
        unknown = (gaps.sum(axis=1, keepdims=True) - gaps) / max(known.shape[1] - 1, 1)
        return np.stack([part * share for share in (1 - unknown, unknown) for part in parts], axis=-1)

    def _learn_blends(self, rng: np.random.Generator) -> np.ndarray:
        """On rows with all, most and a few of their labels known, so that a blend suits any row."""
        n_rows, n_labels = self.labels.shape
        size = min(n_rows, max(_MOST_BLENDED_CELLS // n_labels, 200))
        rows = np.concatenate([rng.permutation(n_rows)[:size] for _ in range(3)])
        labels, logits, draws = self.labels[rows], self.logits[rows], rng.random((len(rows), n_labels))
        is_shown = draws <= np.maximum(np.repeat([1, 0.6, 0.15], size), draws.min(axis=1))[:, None]
        terms = self._terms(logits, np.where(is_shown, labels, np.nan), rows)
        folds = (np.isfinite(labels) & (self.folds[rows, None] != fold) for fold in range(FOLDS))
        return np.array([_blend(terms[cells], labels[cells], logits[cells]) for cells in folds])


def _logistic(design: np.ndarray, y: np.ndarray, ridge: np.ndarray, offset: np.ndarray) -> np.ndarray:
    return newton_logistic(design, y, ridge, np.zeros(len(ridge)), offset=offset, tolerance=0.01)


def _blend(terms: np.ndarray, y: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """No model may count negatively: one that left a row out leans away from it, and would give it away."""
    ridge, used = np.where(_IS_A_MODEL, 3, 10), np.ones(len(_USUAL_BLEND), bool)
    while True:
        weights = _USUAL_BLEND * used
        weights[used] += _logistic(terms[:, used], y, ridge[used], logits + terms @ weights)
        if not (is_negative := _IS_A_MODEL & (weights < 0)).any():
            return weights
        used &= ~is_negative


def _residuals(logits: np.ndarray, known: np.ndarray) -> np.ndarray:
    return np.nan_to_num(known - expit(logits))


def _score_tests(logits: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The score and its variance, for each label's residual by itself in each label's regression."""
    residuals, expected = _residuals(logits, labels), np.isfinite(labels) * expit(logits) * expit(-logits)
    # Either variance alone makes flukes of rare labels look certain.
    information = np.maximum((residuals**2).T @ expected, (residuals**2).T @ residuals**2)
    return residuals.T @ residuals, information + 1e-9


def _by_evidence(score: np.ndarray, information: np.ndarray) -> np.ndarray:
    """Each label's column lists the others, the most telling first, and itself last."""
    evidence = score**2 / information
    np.fill_diagonal(evidence, -1)
    return np.argsort(-evidence, axis=0, kind="stable")


def _prior_variances(score: np.ndarray, information: np.ndarray) -> np.ndarray:
    """Empirical Bayes, by EM: where few pairs are linked, a link that could be chance shrinks away."""
    score, information = score[..., None], information[..., None]
    gain = score**2 / (information + 1 / _LINK_VARIANCES) - np.log1p(information * _LINK_VARIANCES)
    likelihoods = softmax(gain / 2, axis=-1)
    pairs, shares = likelihoods[~np.eye(len(score), dtype=bool)], np.ones(len(_LINK_VARIANCES))
    for _ in range(30):
        shares = shares * (1 / (pairs @ shares) @ pairs) + 0.5
    return likelihoods @ (shares * _LINK_VARIANCES) / (likelihoods @ shares)


def _regressions(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each label's column has the weights of the others' residuals, with its `logits` as the offset."""
    n_labels, residuals, tests = labels.shape[1], _residuals(logits, labels), _score_tests(logits, labels)
    partners, variances = _by_evidence(*tests)[:-1][:_MOST_PARTNERS], _prior_variances(*tests)
    weights = np.zeros((n_labels, n_labels))
    for label, (column, used) in enumerate(zip(labels.T, partners.T, strict=True)):
        progress.report(label / n_labels)
        rows = np.isfinite(column)
        design, ridge = residuals[np.ix_(rows, used)], 1 / variances[used, label]
        weights[used, label] = _logistic(design, column[rows], ridge, logits[rows, label])
    return weights


@dataclass(frozen=True)
class _SeenSets:
    """A mixture with a component for each label set seen, tilted by the features.

    Within a component the labels are independent, so conditioning on any of them is exact.
    """

    sets: np.ndarray
    counts: np.ndarray
    of_row: np.ndarray
    """Each training row's set; one beyond `sets` is too rare to be kept."""
    frequencies: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, frequencies: np.ndarray) -> "_SeenSets":
        sets, of_row, counts = np.unique(labels, axis=0, return_inverse=True, return_counts=True)
        order = np.argsort(-counts, kind="stable")
        kept = order[:_MOST_SETS]
        return cls(sets[kept], counts[kept], np.argsort(order)[of_row.ravel()], frequencies)

    def log_odds(self, logits: np.ndarray, known: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        tilt = np.exp(_FEATURE_WEIGHT * (logits - logit(self.frequencies)).clip(-8, 8))
        # The chance of a label under a set that lacks it, and under one that has it.
        chance = np.array([[[0]], [[1 - _REDRAWN]]]) + _REDRAWN * self.frequencies
        factors = np.where(np.isnan(known), 1 - chance + chance * tilt, np.where(known, chance, 1 - chance))
        counts = self.counts.astype(float)
        if rows is not None:
            counts = counts - (self.of_row[rows, None] == np.arange(len(counts)))
        logs = np.where(counts > 0, np.log(factors[1] / factors[0]) @ self.sets.T, -np.inf)
        # The floor keeps out denormal numbers, which are very slow.
        weights = counts * np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -100))
        # Dividing by a label's own factor takes its own value out again.
        without_own = np.array([weights @ (1 - self.sets), weights @ self.sets]) / factors
        return np.log(tilt * (without_own * chance).sum(axis=0) / (without_own * (1 - chance)).sum(axis=0))
