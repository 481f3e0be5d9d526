"""A log odds ratio for every pair, with its error, its interval and its test."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse, stats

from cml_core.components.folds import Rows
from cml_core.methods.base import label_frequencies
from cml_core.network import tables
from cml_core.network.tables import ratio, upper

# Haldane's correction: half a row in every cell keeps an empty one from giving an infinite odds ratio.
HALF = 0.5
_LARGEST_SHIFT = 12


@dataclass(frozen=True, eq=False)
class Estimates:
    """One array for each quantity, with a value for each pair."""

    log_odds: np.ndarray
    error: np.ndarray
    z: np.ndarray
    """The signed root of the likelihood ratio against an odds ratio of 1."""
    p_value: np.ndarray
    excess: np.ndarray
    """The rows with both labels, beyond those that the regressions expect."""
    correlation: np.ndarray
    """The excess, as a correlation of the two labels' residuals."""
    correlation_error: np.ndarray
    degrees: int
    """The degrees of freedom of the errors: one less than the number of independent groups of rows."""

    @cached_property
    def q_value(self) -> np.ndarray:
        return false_discovery_rates(self.p_value)

    @cached_property
    def critical_value(self) -> float:
        return stats.t.ppf(0.975, self.degrees)

    @cached_property
    def margin(self) -> np.ndarray:
        """Half the width of the log odds ratio's 95% interval."""
        return self.critical_value * self.error

    @cached_property
    def test_error(self) -> np.ndarray:
        """The error at which Wald's test would agree with `z`. For rare labels it differs from `error`."""
        return np.where(abs(self.z) > 0.1, ratio(self.log_odds, self.z), self.error)

    @cached_property
    def odds_ratios(self) -> np.ndarray:
        """The odds ratios and the ends of their 95% intervals, (3, pairs)."""
        return np.exp([self.log_odds, self.log_odds - self.margin, self.log_odds + self.margin])


def false_discovery_rates(p_values: np.ndarray) -> np.ndarray:
    """Correct for the number of pairs, by Benjamini and Hochberg's method."""
    return stats.false_discovery_control(p_values) if len(p_values) else p_values


def two_sided(z: np.ndarray, degrees: int) -> np.ndarray:
    return 2 * stats.t.sf(abs(z), degrees)


def degrees_of_freedom(rows: Rows) -> int:
    return max(len(np.unique(rows.units)) - 1, 1)


def plain_estimates(labels: np.ndarray, rows: Rows) -> Estimates:
    """Read each pair's own table: its odds ratio, φ, and Fisher's test on as many rows as it is worth."""
    seen = tables.cross_tables(labels, rows.weights)
    effects = design_effects(np.nan_to_num(labels - label_frequencies(labels)), rows)
    n_rows, first, second = tables.totals(seen)
    scale = ratio(np.sqrt((first * (n_rows - first) * second * (n_rows - second)).clip(0)), n_rows)
    excess = seen[tables.BOTH] - ratio(first * second, n_rows)
    log_odds = tables.log_odds_ratio(seen + HALF) * (scale > 0)
    information = tables.table_information(seen + HALF)
    return Estimates(
        log_odds=log_odds,
        error=np.sqrt(effects / information),
        z=likelihood_root(seen, log_odds, information) / np.sqrt(effects),
        p_value=tables.fisher_exact((seen / effects).round().astype(int)),
        excess=excess,
        correlation=ratio(excess, scale),
        correlation_error=np.sqrt(ratio(effects, n_rows)),
        degrees=degrees_of_freedom(rows),
    )


def scoring_step(seen: np.ndarray, excess: np.ndarray, information: np.ndarray) -> tuple[np.ndarray, ...]:
    """Turn a score and its information into a change of the log odds ratio, and the information there.

    Newton's step, excess / information, makes one chance meeting of two rare labels an odds ratio of
    billions. So the step follows the curve of the pair's own table, `seen`. With many rows they agree.
    """
    expected = tables.without_excess(seen, excess) + HALF
    seen = seen + HALF
    share = (information + HALF) / tables.table_information(expected)
    change = tables.log_odds_ratio(seen) - tables.log_odds_ratio(expected)
    # Where the features leave little doubt, the share is tiny, and a few surprises must not count linearly.
    largest = abs(change) + np.log1p(abs(excess) / (information + HALF))
    return (change / share).clip(-largest, largest), share * tables.table_information(seen)


def likelihood_root(seen: np.ndarray, log_odds: np.ndarray, information: np.ndarray) -> np.ndarray:
    """Compute Wald's z, and correct it by how far the pair's own table is from a normal likelihood.

    Wald's test alone misses a pair that never meets, and overstates a few meetings of rare labels.
    """
    seen = seen + HALF
    whole = tables.table_information(seen)
    shift = (log_odds * np.minimum(information / whole, 1)).clip(-_LARGEST_SHIFT, _LARGEST_SHIFT)
    null = tables.with_odds_ratio(seen, np.exp(tables.log_odds_ratio(seen) - shift))
    skew = np.where(abs(shift) > 1e-3, ratio(tables.deviance(seen, null), shift**2 * whole), 1)
    return log_odds * np.sqrt(information * skew)


def design_effects(residuals: np.ndarray, rows: Rows) -> np.ndarray:
    """Compute, for each pair, how many times the groups and weights multiply its variance.

    This is the sandwich variance of the pair's score, summed within groups, over that of lone rows.
    """
    n_labels = residuals.shape[1]
    weights = rows.weights
    means = (residuals.T * weights) @ residuals / weights.sum()

    def squared_scores(row_weights: np.ndarray) -> np.ndarray:
        products = (residuals.T * row_weights) @ residuals
        squares = (residuals.T**2 * row_weights) @ residuals**2
        return squares - 2 * means * products + means**2 * row_weights.sum()

    groups = rows.units
    is_alone = np.bincount(groups)[groups] == 1
    sandwich = squared_scores(is_alone * weights**2)
    if not is_alone.all():
        shared = residuals[~is_alone]
        codes = np.unique(groups[~is_alone], return_inverse=True)[1]
        sum_within = sparse.csr_array((weights[~is_alone], (codes, np.arange(len(codes)))))
        for label in range(n_labels):
            scores = sum_within @ (shared * shared[:, [label]] - means[label])
            sandwich[label] += (scores**2).sum(axis=0)
    return np.maximum(upper(ratio(sandwich, squared_scores(weights))), 1)
