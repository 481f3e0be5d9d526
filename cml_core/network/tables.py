"""The 2×2 table of every pair of labels, and the arithmetic on such tables.

An array of pairs is in `np.triu_indices` order. Tables are arrays of shape (4, pairs), whose cells are
the rows with neither label, only the second, only the first, and both.
"""

import numpy as np
from scipy.spatial.distance import squareform
from scipy.special import gammaln, xlogy

BOTH = 3
# Adding to the rows with both, at fixed totals, changes the cells in these directions.
_DIAGONAL = np.array([[1], [-1], [-1], [1]])
_TIE = 1e-7
_NEGLIGIBLE = 1e-14


def upper(matrix: np.ndarray) -> np.ndarray:
    """List a square matrix's value for each pair."""
    return matrix[np.triu_indices(len(matrix), 1)]


def square(values: np.ndarray) -> np.ndarray:
    """Lay the pairs' values out as a symmetric matrix, with 0 on its diagonal."""
    return squareform(values, checks=False)


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Divide elementwise. Return 0 where the denominator is 0."""
    return np.divide(numerator, denominator, out=np.zeros(np.shape(numerator)), where=denominator != 0)


def cross_tables(labels: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """Count each pair's table over the rows in which both of its labels are known."""
    states = [(labels == value).astype(float) for value in (0, 1)]
    return np.array([upper((first.T * weights) @ second) for first in states for second in states])


def totals(tables: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each table's rows, those with the first label, and those with the second."""
    _, only_second, only_first, both = tables
    return tables.sum(axis=0), only_first + both, only_second + both


def log_odds_ratio(tables: np.ndarray) -> np.ndarray:
    return (_DIAGONAL * np.log(tables)).sum(axis=0)


def table_information(tables: np.ndarray) -> np.ndarray:
    """Return one over Woolf's variance of the log odds ratio."""
    return 1 / (1 / tables).sum(axis=0)


def deviance(tables: np.ndarray, expected: np.ndarray) -> np.ndarray:
    return np.maximum(2 * xlogy(tables, tables / expected).sum(axis=0), 0)


def without_excess(tables: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """Take `excess` rows away from those with both labels, and keep the totals."""
    return np.maximum(tables - _DIAGONAL * excess, 0)


def with_odds_ratio(tables: np.ndarray, odds_ratio: np.ndarray) -> np.ndarray:
    """Find the tables that have the same totals and this odds ratio (Plackett, 1965)."""
    rows, first, second = totals(tables)
    linear = rows + (odds_ratio - 1) * (first + second)
    discriminant = linear**2 - 4 * odds_ratio * (odds_ratio - 1) * first * second
    both = 2 * odds_ratio * first * second / (linear + np.sqrt(np.maximum(discriminant, 0)))
    return np.maximum(without_excess(tables, tables[BOTH] - both), _NEGLIGIBLE)


def fisher_exact(tables: np.ndarray) -> np.ndarray:
    """Compute the chance, given its totals, of a table no likelier than each of these.

    SciPy's takes a table at a time, and a thousand labels make half a million of them.
    """
    rows, first, second = totals(tables)
    log_factorial = gammaln(np.arange(rows.max(initial=0) + 1) + 1)

    def log_chance(both: np.ndarray, at: np.ndarray | slice = slice(None)) -> np.ndarray:
        n, a, b = rows[at], first[at], second[at]
        margins = sum(log_factorial[total] for total in (a, n - a, b, n - b)) - log_factorial[n]
        return margins - sum(log_factorial[cell] for cell in (both, a - both, b - both, n - a - b + both))

    seen = log_chance(tables[BOTH])
    mode = (first + 1) * (second + 1) // (rows + 2)
    least = np.maximum(0, first + second - rows)
    most = np.minimum(first, second)
    total = np.zeros(len(rows))
    for step, inner, outer in ((-1, mode, least - 1), (1, mode + 1, most + 1)):
        # Chances fall away from the mode, so bisection finds where each tail begins.
        start = inner.copy()
        beyond = outer.copy()
        while (at := np.flatnonzero(start != beyond)).size:
            middle = start[at] + step * (abs(beyond[at] - start[at]) // 2)
            in_tail = log_chance(middle, at) <= seen[at] + _TIE
            beyond[at[in_tail]] = middle[in_tail]
            start[at[~in_tail]] = middle[~in_tail] + step
        at = np.flatnonzero(start != outer)
        while at.size:
            term = np.exp(log_chance(start[at], at) - seen[at])
            total[at] += term
            start[at] += step
            at = at[(start[at] != outer[at]) & (term > _NEGLIGIBLE)]
    return np.minimum(total * np.exp(seen), 1)
