"""The univariate and bivariate probabilities of a composite marginal model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from cml_core.errors import SettingError


def safe_log(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities, 1e-300))


def independent_log_likelihood(marginals: np.ndarray, sets: np.ndarray, weights: Any = 1.0) -> np.ndarray:
    """Compute Σ w_i log P(y_i) for each label set y, (rows, sets)."""
    absent = weights * safe_log(1 - marginals)
    return (weights * safe_log(marginals) - absent) @ sets.T.astype(float) + absent.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Tables:
    """`unary[n, i]` is P(y_i=1), and `joint[n, m, a, b]` is P(y_i=a, y_j=b) for `pairs[m]` = (i, j)."""

    unary: np.ndarray
    pairs: np.ndarray
    joint: np.ndarray

    @classmethod
    def from_pairwise(cls, unary: Any, pairwise: Any) -> "Tables":
        """Build tables from a (rows, labels, labels, 2, 2) array, of which the part above the diagonal is
        read.
        """
        unary = np.asarray(unary, float)
        pairwise = np.asarray(pairwise, float)
        if unary.ndim != 2 or pairwise.shape != (*unary.shape, unary.shape[1], 2, 2):
            raise SettingError(
                "unary must be (rows, labels) and pairwise (rows, labels, labels, 2, 2), "
                f"but they are {unary.shape} and {pairwise.shape}."
            )
        first, second = np.triu_indices(unary.shape[1], 1)
        joint = pairwise[:, first, second]
        for name, values in (("unary", unary), ("pairwise", joint)):
            if not ((values >= -1e-9) & (values <= 1 + 1e-6)).all():
                raise SettingError(f"{name} must hold probabilities between 0 and 1, with none missing.")
        return cls(unary, np.column_stack([first, second]), joint)

    @property
    def pairwise(self) -> np.ndarray:
        """(rows, labels, labels, 2, 2). A pair without a table gets the product of its labels."""
        single = np.stack([1 - self.unary, self.unary], axis=-1)
        full = single[:, :, None, :, None] * single[:, None, :, None, :]
        full[:, self.pairs[:, 0], self.pairs[:, 1]] = self.joint
        full[:, self.pairs[:, 1], self.pairs[:, 0]] = self.joint.swapaxes(-1, -2)
        return full

    def take(self, rows: Any) -> "Tables":
        """Give the tables of some rows, given as a list or a slice."""
        return Tables(self.unary[rows], self.pairs, self.joint[rows])

    def log_likelihood(
        self, sets: np.ndarray, label_weights: Any = 1.0, pair_weights: Any = 1.0
    ) -> np.ndarray:
        """Compute Σ w_i log u_i(y_i) + Σ w_ij log f_ij(y_i, y_j) for each label set y, (rows, sets)."""
        count = len(self.pairs)
        cells = 4 * np.arange(count) + 2 * sets[:, self.pairs[:, 0]] + sets[:, self.pairs[:, 1]]
        weights = np.broadcast_to(np.asarray(pair_weights, float), cells.shape).flatten()
        chosen = sparse.csr_array(
            (weights, cells.ravel(), np.arange(len(sets) + 1) * count), (len(sets), 4 * count)
        )
        paired = chosen @ safe_log(self.joint).reshape(len(self.joint), 4 * count).T
        return independent_log_likelihood(self.unary, sets, label_weights) + paired.T

    def balanced_log_likelihood(self, sets: np.ndarray, weight: float) -> np.ndarray:
        """Give the composite log-likelihood, scaled so that each label counts once however many tables it
        is in.

        With all pairs and a weight of 1, that is a division by the number of labels.
        """
        count = self.unary.shape[1]
        degrees = np.bincount(self.pairs.ravel(), minlength=count)
        pair_weights = weight / (1 + weight * degrees[self.pairs].max(axis=1))
        in_pairs = np.bincount(self.pairs.ravel(), np.repeat(pair_weights, 2), count)
        return self.log_likelihood(sets, 1 - in_pairs, pair_weights)
