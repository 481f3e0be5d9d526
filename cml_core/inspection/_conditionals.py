"""P(label | features, whichever of the row's other labels are known), for completing and auditing labels.

Everything here starts from the features' out-of-fold log odds. Two models bring in the other labels: a
regression on their residuals, and the label sets seen in training. docs/labels.md has the formulas.
In `known`, (rows, labels), NaN is unknown. A cell's own value never enters its own log odds.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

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


class Conditionals:
    """Learns from the training rows' `logits`, `labels` and `folds`."""

    def __init__(
        self, logits: np.ndarray, labels: np.ndarray, folds: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.logits, self.labels, self.folds = logits, labels, folds
        self.frequencies = (np.nansum(labels, axis=0) + 0.5) / (np.isfinite(labels).sum(axis=0) + 1)
        inputs, regressions = self._inputs(logits, labels), []
        for fold in range(FOLDS):
            with progress.stage(0.8 * fold / FOLDS, 0.8 * (fold + 1) / FOLDS):
                regressions.append(_regressions(*(part[folds != fold] for part in (inputs, logits, labels))))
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
        evidence = _evidence(self._inputs(self.logits, self.labels), self.logits, self.labels)
        return evidence[: self.labels.shape[1]].argmax(axis=0)

    def _log_odds(self, logits: np.ndarray, known: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        result = logits.copy()
        for part in chunks(len(logits), len(self._sets.sets) + 20 * logits.shape[1]):
            own = None if rows is None else rows[part]
            terms = self._terms(logits[part], known[part], own)
            result[part] += self._applied(self._blends, terms, own)
        return result

    def _inputs(self, logits: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Each label's residual (0 where unknown), each label's probability, and 1."""
        p = expit(logits)
        return np.column_stack([np.nan_to_num(known - p), (p - self.frequencies) / 2, np.ones(len(p))])

    def _shifts(self, logits: np.ndarray, known: np.ndarray, rows: np.ndarray | None) -> np.ndarray:
        return self._applied(self._weights, self._inputs(logits, known), rows)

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
        parts = [self._shifts(logits, known, rows), from_sets, logits - logit(self.frequencies), 1.0]
        gaps = np.isnan(known)
        unknown = (gaps.sum(axis=1, keepdims=True) - gaps) / max(known.shape[1] - 1, 1)
        return np.stack([part * unknown**power for power in (0, 1, 2) for part in parts], axis=-1)

    def _learn_blends(self, rng: np.random.Generator) -> np.ndarray:
        """On rows with all, half and hardly any of their labels known, so that a blend suits any row."""
        n_rows, n_labels = self.labels.shape
        size = min(n_rows, max(_MOST_BLENDED_CELLS // n_labels, 200))
        rows = np.concatenate([rng.permutation(n_rows)[:size] for _ in range(3)])
        labels, logits = self.labels[rows], self.logits[rows]
        shares = np.repeat([1, 0.5, 1 / n_labels], size)[:, None]
        terms = self._terms(logits, np.where(rng.random(labels.shape) < shares, labels, np.nan), rows)
        ridge = np.full(terms.shape[-1], 10)
        folds = (np.isfinite(labels) & (self.folds[rows, None] != fold) for fold in range(FOLDS))
        return np.array([_logistic(terms[cells], labels[cells], ridge, logits[cells]) for cells in folds])


def _logistic(design: np.ndarray, y: np.ndarray, ridge: np.ndarray, offset: np.ndarray) -> np.ndarray:
    return newton_logistic(design, y, ridge, np.zeros(len(ridge)), offset=offset, tolerance=0.01)


def _evidence(inputs: np.ndarray, logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The score test of each input by itself for each label, as a χ² value: (inputs, labels)."""
    residuals = inputs[:, : labels.shape[1]]
    # Either variance alone makes flukes of rare labels look certain.
    expected = np.isfinite(labels) * expit(logits) * expit(-logits)
    variances = np.maximum((inputs**2).T @ expected, (inputs**2).T @ residuals**2)
    evidence = (inputs.T @ residuals) ** 2 / (variances + 1e-9)
    np.fill_diagonal(evidence, -1)  # a label is never its own partner
    return evidence


def _regressions(inputs: np.ndarray, logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each label, the weights of a logistic regression with its `logits` as offset: (inputs, labels)."""
    n_labels, evidence = labels.shape[1], _evidence(inputs, logits, labels)
    weights = np.zeros((inputs.shape[1], n_labels))
    for label, column in enumerate(labels.T):
        progress.report(label / n_labels)
        partners = np.argsort(-evidence[:n_labels, label], kind="stable")[: min(_MOST_PARTNERS, n_labels - 1)]
        used, rows = np.r_[partners, n_labels + partners, n_labels + label, -1], np.isfinite(column)
        ridge = 0.1 + 4 / (1 + evidence[used, label])
        weights[used, label] = _logistic(inputs[np.ix_(rows, used)], column[rows], ridge, logits[rows, label])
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
