"""Two tests of independence, each for all pairs of labels at once, in `np.triu_indices` order."""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, ndtr, ndtri

_TIE = 1e-7
_NEGLIGIBLE = 1e-14


class MarginalTest(NamedTuple):
    both: np.ndarray
    phi: np.ndarray
    p_value: np.ndarray


class ConditionalTest(NamedTuple):
    expected: np.ndarray
    """The rows with both labels that the features alone lead one to expect."""
    correlation: np.ndarray
    margin: np.ndarray
    """Half the width of the correlation's 95% interval."""
    p_value: np.ndarray


def _pair_sums(columns: np.ndarray) -> np.ndarray:
    return (columns.T @ columns)[np.triu_indices(columns.shape[1], 1)]


def _pair_products(values: np.ndarray) -> np.ndarray:
    return _pair_sums(values[None])


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return np.divide(numerator, denominator, out=np.zeros(len(numerator)), where=denominator > 0)


def marginal_test(labels: np.ndarray) -> MarginalTest:
    """The φ coefficient and Fisher's two-sided exact test. A constant label has φ = 0 and p = 1."""
    labels = labels.astype(float)
    n, totals = len(labels), labels.sum(axis=0)
    both = _pair_sums(labels)
    phi = _ratio(n * both - _pair_products(totals), np.sqrt(_pair_products(totals * (n - totals))))
    first, second = (totals[side].astype(int) for side in np.triu_indices(len(totals), 1))
    return MarginalTest(both.astype(int), phi, fisher_exact(both.astype(int), first, second, n))


def fisher_exact(both: np.ndarray, first: np.ndarray, second: np.ndarray, n: int) -> np.ndarray:
    """The chance, given both labels' totals, of a table no likelier than the one seen.

    SciPy's takes a table at a time, and a thousand labels make half a million of them.
    """
    log_factorial = gammaln(np.arange(n + 1) + 1)
    least, most = np.maximum(0, first + second - n), np.minimum(first, second)

    def log_chance(k: np.ndarray, at: np.ndarray | slice = slice(None)) -> np.ndarray:
        a, b = first[at], second[at]
        margins = sum(log_factorial[total] for total in (a, n - a, b, n - b)) - log_factorial[n]
        return margins - sum(log_factorial[cell] for cell in (k, a - k, b - k, n - a - b + k))

    seen = log_chance(both)
    mode = (first + 1) * (second + 1) // (n + 2)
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


def conditional_test(labels: np.ndarray, probabilities: np.ndarray) -> ConditionalTest:
    """Whether two labels' residuals, y - P(y | x), are correlated. The probabilities must be out of fold.

    The variance is the larger of the model's and the observed one. The observed one alone is near
    zero for rare labels that never met, which would make them look like exclusions.
    """
    probabilities = np.where(np.ptp(labels, axis=0) == 0, labels, probabilities).astype(float)
    residuals = labels - probabilities
    covariance = _pair_sums(residuals)
    observed_variance = _pair_sums(residuals**2) - covariance**2 / len(labels)
    error = np.sqrt(np.maximum(_pair_sums(probabilities * (1 - probabilities)), observed_variance))
    scale = np.sqrt(_pair_products((residuals**2).sum(axis=0)))
    return ConditionalTest(
        expected=_pair_sums(probabilities),
        correlation=_ratio(covariance, scale),
        margin=ndtri(0.975) * _ratio(error, scale),
        p_value=2 * ndtr(-abs(_ratio(covariance, error))),
    )
