"""Tests that keep the number of labels in each row.

Where most rows have one tag, a row with one tag seldom has another, and nearly every pair seems to repel.
"""

from collections.abc import Iterator

import numpy as np
from scipy import optimize, sparse
from scipy.special import chdtrc, log_softmax, logit, xlogy

from cml_core import progress
from cml_core.inspection._dependencies.pair_tests import PairCounts, PairTest, ratio, upper

_WARM_UP, _DRAWS, _APART = 30, 100, 3
_MOST_SLOT_CELLS = 2_000_000
_RIDGE = 0.1
_MOST_PAIRS = 2 / 3


def counts_drive(counts: PairCounts, found: np.ndarray) -> bool:
    """Whether a shortfall common to most pairs makes up half of what the `found` repelling pairs lack."""
    excess = counts.both - counts.by_chance
    repelling = found & (excess < 0)
    if repelling.sum() < 2:
        return False
    weights = counts.scale**2
    # In the mean, a few pairs that attract can cancel the shortfall of all the rest.
    typical = np.quantile(ratio(excess, weights), _MOST_PAIRS, weights=weights, method="inverted_cdf")
    common = min(typical, excess.sum() / weights.sum()) * weights
    return bool(common[repelling].sum() < excess[repelling].sum() / 2)


def count_test(labels: np.ndarray, counts: PairCounts, rng: np.random.Generator) -> PairTest:
    """Each pair against random tables with the same row and column totals."""
    total, squares = np.zeros((2, len(counts.both)))
    for table in random_tables(labels, rng):
        both = upper((table.T @ table).toarray())
        total += both
        squares += both**2
    mean = total / _DRAWS
    return _against(counts, mean, squares / _DRAWS - mean**2)


def random_tables(labels: np.ndarray, rng: np.random.Generator) -> Iterator[sparse.csr_array]:
    """Curveball trades: pair the rows, and deal again the labels on which each pair differs.

    Those labels are matched at random, one of each row, and each match is swapped on the toss of a coin.
    That leaves every table with these totals equally likely. Unknown cells stay as they are.
    """
    rows, columns = np.nonzero(labels == 1)
    is_free = np.pad(labels == 0, [(0, len(labels) % 2), (0, 0)])
    seats = len(is_free)
    for turn in range(-_WARM_UP, _DRAWS * _APART):
        seat = rng.permutation(seats)
        partner = np.argsort(seat)[seat ^ 1][rows]
        offered = np.flatnonzero(is_free[partner, columns])
        offered = offered[np.argsort(seat[rows[offered]] + rng.random(len(offered)))]
        place = seat[rows[offered]]
        sizes = np.bincount(place, minlength=seats)
        rank = np.arange(len(offered)) - (np.cumsum(sizes) - sizes)[place]
        trades = np.flatnonzero((place % 2 == 0) & (rank < sizes[place ^ 1]) & (rng.random(len(rank)) < 0.5))
        given, taken = offered[trades], offered[trades + sizes[place[trades]]]
        moved = np.concatenate([given, taken])
        is_free[rows[moved], columns[moved]] = True
        columns[moved] = columns[np.concatenate([taken, given])]
        is_free[rows[moved], columns[moved]] = False
        if turn >= 0 and turn % _APART == 0:
            progress.report(turn / (_DRAWS * _APART))
            yield sparse.csr_array((np.ones(len(rows)), (rows, columns.copy())), shape=labels.shape)


def conditional_count_test(labels: np.ndarray, counts: PairCounts, probabilities: np.ndarray) -> PairTest:
    """Each pair given the features and the number of labels in each row.

    Take one label out of a row. A softmax over the features' logits says which label fills that slot,
    and so how often each label should be found beside the row's remaining ones.
    """
    rows, columns = np.nonzero(labels == 1)
    logits = logit(probabilities.clip(1e-6, 1 - 1e-6))

    def log_chances(slots: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """`weights` are an intercept for each label, and then the logits' slope."""
        can_fill = labels[rows[slots]] == 0
        can_fill[np.arange(len(slots)), columns[slots]] = True
        return log_softmax(np.where(can_fill, weights[-1] * logits[rows[slots]] + weights[:-1], -1e9), axis=1)

    size = max(_MOST_SLOT_CELLS // labels.shape[1], 1)
    every = np.arange(len(rows))
    sample = every[:: len(every) // (5 * size) + 1]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chances, filled = log_chances(sample, weights), (np.arange(len(sample)), columns[sample])
        errors = np.exp(chances)
        errors[filled] -= 1
        gradient = np.append(errors.sum(axis=0), np.vdot(errors, logits[rows[sample]]))
        shift = weights - start
        return _RIDGE * shift @ shift / 2 - chances[filled].sum(), gradient + _RIDGE * shift

    start = np.append(np.zeros(labels.shape[1]), 1)
    weights = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x
    beside = np.zeros((labels.shape[1],) * 2)
    for slots in np.array_split(every, len(every) // size + 1):
        remaining = np.nan_to_num(labels[rows[slots]])
        remaining[np.arange(len(slots)), columns[slots]] = 0
        beside += remaining.T @ np.exp(log_chances(slots, weights))
    return _against(counts, upper(beside + beside.T) / 2, np.zeros(len(counts.both)))


def _against(counts: PairCounts, expected: np.ndarray, variance: np.ndarray) -> PairTest:
    """A G-test of each 2×2 table, which holds for small counts where a z-score does not.

    The variance is at least that of a table with fixed totals, since a hundred draws can understate it.
    """
    cells = np.maximum(counts.cells(expected), 1 / _DRAWS)
    least = 1 / (1 / cells).sum(axis=0)
    variance = np.maximum(variance, least)
    excess = counts.both - expected
    # Yates's correction for continuity.
    seen = np.maximum(counts.cells(counts.both - excess.clip(-0.5, 0.5)), 0)
    deviance = 2 * (xlogy(seen, seen / cells) - seen + cells).sum(axis=0)
    p_value = np.where(counts.scale > 0, chdtrc(1, np.maximum(deviance, 0) * least / variance), 1)
    return PairTest(excess, np.sqrt(variance), counts.scale, p_value)
