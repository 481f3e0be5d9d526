"""Stand-ins for wild and missing cells in columns that the other columns nearly determine.

Such a column's mean or bound is far from what its row implies. Put in its place, it would be a huge
outlier in the difference of two similar columns, and hide whatever that difference says.
"""

from dataclasses import dataclass

import numpy as np

MOST_COLUMNS = 200
# A column is collinear if the others leave less than this share of its variance unexplained.
_UNEXPLAINED = 0.02


@dataclass(frozen=True)
class Collinearity:
    """A Gaussian model of the columns, learnt from the rows whose cells are all ordinary."""

    is_collinear: np.ndarray
    means: np.ndarray
    scales: np.ndarray
    whitening: np.ndarray  # turns standardised rows into uncorrelated coordinates of variance 1
    reach: np.ndarray  # each column's largest residual given the others, in standard deviations

    def repaired(self, raw: np.ndarray, bounded: np.ndarray) -> np.ndarray:
        """Return `bounded`, with its clipped and imputed cells of collinear columns made to suit their rows.

        A missing cell gets its expected value, and a wild one lies no further from that than any in training.
        """
        is_changed = raw != bounded
        result = bounded.copy()
        rows = np.flatnonzero((is_changed & self.is_collinear).any(axis=1))
        patterns, pattern_of_row = np.unique(is_changed[rows], axis=0, return_inverse=True)
        for index, free in enumerate(patterns):
            own = rows[pattern_of_row.ravel() == index]
            whitening = self.whitening[free]
            others = ((bounded[own] - self.means) / self.scales)[:, ~free] @ self.whitening[~free]
            expected = -np.linalg.lstsq(whitening.T, others.T)[0].T
            with np.errstate(over="ignore"):
                given = ((raw[own] - self.means) / self.scales)[:, free].clip(-1e9, 1e9)
            away = np.nan_to_num(given - expected)
            distance = np.linalg.norm(away @ whitening, axis=1, keepdims=True)
            away /= np.maximum(distance / self.reach[free].max(), 1)
            result[np.ix_(own, free)] = (expected + away) * self.scales[free] + self.means[free]
        return np.where(self.is_collinear, result, bounded)


def find_collinearity(ordinary: np.ndarray) -> Collinearity | None:
    """Model the columns; None if no column is collinear, or the rows are too few to tell."""
    rows, width = ordinary.shape
    if rows < 3 * width + 10:
        return None
    means = ordinary.mean(axis=0)
    scales = ordinary.std(axis=0)
    scales[scales == 0] = 1
    standard = (ordinary - means) / scales
    correlations = standard.T @ standard / rows
    np.fill_diagonal(correlations, 1)
    values, vectors = np.linalg.eigh(correlations)
    whitening = vectors / np.sqrt(np.maximum(values, 1e-14))
    precision = whitening @ whitening.T
    is_collinear = np.diag(precision) > 1 / _UNEXPLAINED
    if not is_collinear.any():
        return None
    reach = abs(standard @ whitening @ whitening.T).max(axis=0) / np.sqrt(np.diag(precision))
    return Collinearity(is_collinear, means, scales, whitening, np.maximum(reach, 1))
