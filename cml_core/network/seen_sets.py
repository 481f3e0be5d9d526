"""A mixture of the label sets seen in training. It catches what pairs cannot, such as "exactly one"."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import logit

_MOST_SETS = 2000
# A seen set stands for its near neighbours too: this share of its cells is drawn afresh.
REDRAWN = 0.05
# Labels that go together repeat each other's evidence from the features, so it counts at less than 1.
FEATURE_WEIGHT = 0.7
_STRONGEST_TILT = 8
# Smaller exponents give denormal numbers, which are very slow.
_LEAST_EXPONENT = -100


@dataclass(frozen=True)
class SeenSets:
    """Each set is a component, tilted by the features. Within one the labels are independent."""

    sets: np.ndarray
    in_folds: np.ndarray
    """(folds, sets): the weight of the training rows that have each set."""
    frequencies: np.ndarray

    @classmethod
    def of(
        cls, labels: np.ndarray, folds: np.ndarray, weights: np.ndarray, frequencies: np.ndarray
    ) -> "SeenSets":
        sets, of_row = np.unique(labels, axis=0, return_inverse=True)
        in_folds = sparse.coo_array((weights, (folds, of_row.ravel()))).toarray()
        kept = np.argsort(-in_folds.sum(axis=0), kind="stable")[:_MOST_SETS]
        return cls(sets[kept], in_folds[:, kept], frequencies)

    def one_swap_from(self, labels: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Draw for each row a seen set with one of its labels swapped, and say which rows have one."""
        n_lost = (labels == 1) @ (1 - self.sets).T
        n_gained = (labels == 0) @ self.sets.T
        is_near = (n_lost == 1) & (n_gained == 1)
        draws = is_near * self.in_folds.sum(axis=0) / rng.exponential(size=is_near.shape)
        return np.where(np.isnan(labels), np.nan, self.sets[draws.argmax(axis=1)]), draws.any(axis=1)

    def log_odds(self, logits: np.ndarray, known: np.ndarray, folds: np.ndarray | None) -> np.ndarray:
        """Condition each cell on the row's other known labels, exactly. A row's own fold is left out."""
        evidence = (logits - logit(self.frequencies)).clip(-_STRONGEST_TILT, _STRONGEST_TILT)
        tilt = np.exp(FEATURE_WEIGHT * evidence)
        # The chance of a label under a set that lacks it, and under one that has it.
        chance = np.array([[[0]], [[1 - REDRAWN]]]) + REDRAWN * self.frequencies
        factors = np.where(np.isnan(known), 1 - chance + chance * tilt, np.where(known, chance, 1 - chance))
        counts = self.in_folds.sum(axis=0)
        if folds is not None:
            counts = counts - self.in_folds[folds]
        logs = np.where(counts > 1e-9, np.log(factors[1] / factors[0]) @ self.sets.T, -1e9)
        weights = (counts + 1e-9) * np.exp(
            np.maximum(logs - logs.max(axis=1, keepdims=True), _LEAST_EXPONENT)
        )
        # Dividing by a label's own factor takes its own value out again.
        without_own = np.array([weights @ (1 - self.sets), weights @ self.sets]) / factors
        return np.log(tilt * (without_own * chance).sum(axis=0) / (without_own * (1 - chance)).sum(axis=0))
