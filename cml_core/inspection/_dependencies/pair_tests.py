"""The plain test and the test given the features, each for all pairs at once, in `np.triu_indices` order.

Labels are 0, 1 or NaN, and a pair is tested on the rows in which both of its labels are known.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import squareform
from scipy.special import gammaln, ndtr, ndtri
from scipy.stats import false_discovery_control

Z_95 = ndtri(0.975)
_TIE = 1e-7
_NEGLIGIBLE = 1e-14


@dataclass(frozen=True, eq=False)
class PairTest:
    excess: np.ndarray
    """The rows with both labels beyond those that the null hypothesis accounts for."""
    error: np.ndarray
    """The excess's standard error."""
    scale: np.ndarray
    """The excess that would make a correlation of 1."""
    p_value: np.ndarray
    """NaN for a pair that cannot be tested."""

    @cached_property
    def correlation(self) -> np.ndarray:
        return ratio(self.excess, self.scale).clip(-1, 1)

    @property
    def margin(self) -> np.ndarray:
        """Half the width of the correlation's 95% interval."""
        return Z_95 * ratio(self.error, self.scale)

    @cached_property
    def q_value(self) -> np.ndarray:
        """Benjamini and Hochberg's, among the pairs that were tested."""
        q_value, tested = self.p_value.copy(), ~np.isnan(self.p_value)
        if tested.any():
            q_value[tested] = false_discovery_control(q_value[tested])
        return q_value


class PairCounts(NamedTuple):
    """The rows in which both labels are known, and those of them with the first, the second and both."""

    rows: np.ndarray
    first: np.ndarray
    second: np.ndarray
    both: np.ndarray

    def cells(self, both: np.ndarray) -> np.ndarray:
        """The 2×2 tables, (4, pairs), that have these totals and this many rows with both."""
        rows, first, second, _ = self
        return np.array([rows - first - second + both, second - both, first - both, both])

    @property
    def by_chance(self) -> np.ndarray:
        return ratio(self.first * self.second, self.rows)

    @property
    def scale(self) -> np.ndarray:
        rows, first, second, _ = self
        return ratio(np.sqrt(first * (rows - first)) * np.sqrt(second * (rows - second)), rows)


def upper(matrix: np.ndarray) -> np.ndarray:
    return matrix[np.triu_indices(len(matrix), 1)]


def square(values: np.ndarray) -> np.ndarray:
    """A value for each pair as a symmetric matrix, with 0 on its diagonal."""
    return squareform(values, checks=False)


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """0 where the denominator is."""
    return np.divide(numerator, denominator, out=np.zeros(np.shape(numerator)), where=denominator != 0)


def pair_counts(labels: np.ndarray) -> PairCounts:
    known, present = 1.0 - np.isnan(labels), np.nan_to_num(labels)
    totals = present.T @ known
    sums = known.T @ known, totals, totals.T, present.T @ present
    return PairCounts(*(upper(each).astype(int) for each in sums))


def marginal_test(counts: PairCounts) -> PairTest:
    """The φ coefficient and Fisher's two-sided exact test. A constant label has φ = 0 and p = 1."""
    error = ratio(counts.scale, np.sqrt(counts.rows))
    return PairTest(counts.both - counts.by_chance, error, counts.scale, fisher_exact(counts))


def fisher_exact(counts: PairCounts) -> np.ndarray:
    """The chance, given both labels' totals, of a table no likelier than the one seen.

    SciPy's takes a table at a time, and a thousand labels make half a million of them.
    """
    rows, first, second, both = counts
    log_factorial = gammaln(np.arange(rows.max(initial=0) + 1) + 1)
    least, most = np.maximum(0, first + second - rows), np.minimum(first, second)

    def log_chance(k: np.ndarray, at: np.ndarray | slice = slice(None)) -> np.ndarray:
        n, a, b = rows[at], first[at], second[at]
        margins = sum(log_factorial[total] for total in (a, n - a, b, n - b)) - log_factorial[n]
        return margins - sum(log_factorial[cell] for cell in (k, a - k, b - k, n - a - b + k))

    seen = log_chance(both)
    mode = (first + 1) * (second + 1) // (rows + 2)
    total = np.zeros(len(both))
    for step, inner, outer in ((-1, mode, least - 1), (1, mode + 1, most + 1)):
        # Chances fall away from the mode, so bisection finds where each tail begins.
        start, beyond = inner.copy(), outer.copy()
        while (at := np.flatnonzero(start != beyond)).size:
            middle = start[at] + step * (abs(beyond[at] - start[at]) // 2)
            in_tail = log_chance(middle, at) <= seen[at] + _TIE
            beyond[at[in_tail]], start[at[~in_tail]] = middle[in_tail], middle[~in_tail] + step
        at = np.flatnonzero(start != outer)
        while at.size:
            term = np.exp(log_chance(start[at], at) - seen[at])
            total[at] += term
            start[at] += step
            at = at[(start[at] != outer[at]) & (term > _NEGLIGIBLE)]
    return np.minimum(total * np.exp(seen), 1)


def varies(labels: np.ndarray) -> np.ndarray:
    return (labels == 0).any(axis=0) & (labels == 1).any(axis=0)


def _known_probabilities(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return ~np.isnan(labels) * np.where(varies(labels), probabilities, np.nan_to_num(labels))


def _pair_sums(columns: np.ndarray) -> np.ndarray:
    return upper(columns.T @ columns)


def expected_both(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """The rows with both labels that the features alone lead one to expect."""
    return _pair_sums(_known_probabilities(labels, probabilities))


def conditional_test(labels: np.ndarray, probabilities: np.ndarray) -> PairTest:
    """Whether two labels' residuals, y - P(y | x), are correlated. The probabilities must be out of fold.

    The variance is the larger of the model's and the observed one. The observed one alone is near
    zero for rare labels that never met, which would make them look like exclusions.
    """
    known, probabilities = 1.0 - np.isnan(labels), _known_probabilities(labels, probabilities)
    residuals = np.nan_to_num(labels) - probabilities
    covariance = _pair_sums(residuals)
    observed_variance = _pair_sums(residuals**2) - ratio(covariance**2, _pair_sums(known))
    error = np.sqrt(np.maximum(_pair_sums(probabilities * (1 - probabilities)), observed_variance))
    squares = (residuals**2).T @ known
    p_value = 2 * ndtr(-abs(ratio(covariance, error)))
    return PairTest(covariance, error, np.sqrt(upper(squares * squares.T)), p_value)
