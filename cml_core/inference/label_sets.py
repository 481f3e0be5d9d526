"""A distribution over whole label sets, and the best decision under it for each loss."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class LabelSetDistribution:
    """`probabilities[n, s]` is the probability that row n's labels are exactly `sets[s]`.

    Where the listed sets do not hold all of it, `unlisted[n, i]` is the probability that the row's
    set is not among them and has label i.
    """

    sets: np.ndarray
    probabilities: np.ndarray
    unlisted: np.ndarray | None = None

    @property
    def marginals(self) -> np.ndarray:
        """Thresholded at 0.5, these minimise the expected Hamming loss."""
        return (self.probabilities @ self.sets + (0 if self.unlisted is None else self.unlisted)).clip(0, 1)

    @property
    def mode(self) -> np.ndarray:
        """The likeliest set, which minimises the expected subset loss."""
        return self.sets[self.probabilities.argmax(axis=1)]

    def likeliest(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Give the top sets, (rows, count, labels), and their probabilities, (rows, count)."""
        order = np.argsort(-self.probabilities, axis=1, kind="stable")[:, :count]
        return self.sets[order], np.take_along_axis(self.probabilities, order, axis=1)

    def best_for_f1(self) -> np.ndarray:
        """Find the set of highest expected F1 by row: the general F-measure maximiser of Dembczyński (2011).

        Unlisted sets are taken to be of their mean size.
        """
        sizes = self.sets.sum(axis=1)
        best = np.zeros((len(self.probabilities), self.sets.shape[1]), int)
        best_gain = self.probabilities[:, sizes == 0].sum(axis=1)
        distinct = np.unique(sizes)
        by_size = np.array(
            [self.probabilities[:, sizes == size] @ self.sets[sizes == size] for size in distinct]
        )
        unlisted = np.zeros(best.shape) if self.unlisted is None else self.unlisted
        unlisted_size = unlisted.sum(axis=1) / np.maximum(1 - self.probabilities.sum(axis=1), 1e-12)
        for size in range(1, int(self.sets.any(axis=0).sum()) + 1):
            gains = np.tensordot(2 / (distinct + size), by_size, axes=1)
            gains += 2 * unlisted / (unlisted_size[:, None] + size)
            chosen = np.argpartition(-gains, size - 1, axis=1)[:, :size]
            gain = np.take_along_axis(gains, chosen, axis=1).sum(axis=1)
            better = np.flatnonzero(gain > best_gain)
            best[better] = 0
            best[better[:, None], chosen[better]] = 1
            best_gain[better] = gain[better]
        return best
