"""Tests of whether methods differ: on one data set's splits, and across data sets."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from cml_core.evaluation.metrics import Metric

ALPHA = 0.05

# Scores that differ by less than this are the same score, summed in another order.
ROUNDING = 12


def paired_p_value(first: np.ndarray, second: np.ndarray, test_to_train: float = 0.0) -> float:
    """Two-sided paired t-test on the splits that both have; NaN with fewer than two.

    `test_to_train`, the ratio of test rows to training rows, widens the variance for overlapping
    training sets (Nadeau and Bengio, 2003). Zero gives the plain test.
    """
    differences = (first - second)[~np.isnan(first - second)].round(ROUNDING)
    splits = len(differences)
    if splits < 2:
        return np.nan
    if np.ptp(differences) == 0:
        return float(differences[0] == 0)
    spread = np.sqrt(differences.var(ddof=1) * (1 / splits + test_to_train))
    return float(2 * stats.t.sf(abs(differences.mean()) / spread, splits - 1))


@dataclass(frozen=True)
class RankTest:
    """Friedman's test that all methods are alike, then Nemenyi's test of each pair (Demšar, 2006)."""

    mean_ranks: pd.Series  # best first; the best rank is 1
    data_sets: int
    p_value: float
    critical_difference: float

    @property
    def leader(self) -> str:
        return str(self.mean_ranks.index[0])

    def differ(self, first: str, second: str) -> bool:
        gap = abs(self.mean_ranks[first] - self.mean_ranks[second])
        return bool(self.p_value < ALPHA and gap > self.critical_difference)

    def groups(self) -> list[list[str]]:
        """The longest runs of neighbouring methods that the tests do not tell apart."""
        names = list(self.mean_ranks.index)
        found: list[list[str]] = []
        for start, name in enumerate(names):
            run = [other for other in names[start:] if not self.differ(name, other)]
            if len(run) > 1 and (not found or run[-1] != found[-1][-1]):
                found.append(run)
        return found


def rank_test(means: pd.DataFrame, higher_is_better: bool) -> RankTest:
    """`means` has a row for each data set and a column for each method, at least two of each."""
    data_sets, methods = means.shape
    ranks = means.round(ROUNDING).rank(axis=1, ascending=not higher_is_better)
    quantile = stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / np.sqrt(2)
    return RankTest(
        mean_ranks=ranks.mean().sort_values(kind="stable"),
        data_sets=data_sets,
        p_value=_friedman_p_value(ranks.to_numpy()),
        critical_difference=float(quantile * np.sqrt(methods * (methods + 1) / (6 * data_sets))),
    )


def _friedman_p_value(ranks: np.ndarray) -> float:
    if np.ptp(ranks) == 0:
        return 1.0
    if ranks.shape[1] == 2:
        # For two methods Friedman's is the sign test, and its χ² approximation rejects too readily.
        wins, losses = (ranks == 1).sum(axis=0)
        return float(stats.binomtest(int(wins), int(wins + losses)).pvalue)
    return float(stats.friedmanchisquare(*ranks.T).pvalue)


@dataclass(frozen=True, eq=False)
class Standing:
    """`values` has a row for each split and a column for each method; `table` has a row for each method.

    Only `finished` methods are ranked and tested. `baseline` names the label frequencies, if among them.
    """

    metric: Metric
    values: pd.DataFrame
    table: pd.DataFrame
    finished: list[str]
    baseline: str | None
    test_to_train: float

    @property
    def finished_means(self) -> pd.Series:
        return self.table["mean"][self.finished]

    def where(self, column: str) -> list[str]:
        """The methods for which `best`, `as_good` or `beats_baseline` holds."""
        return list(self.table.index[self.table[column].fillna(False).to_numpy(bool)])


def standing_of(
    values: pd.DataFrame, metric: Metric, finished: Sequence[str], baseline: str | None, test_to_train: float
) -> Standing:
    """A method is `as_good` if it is the best, or if the test cannot tell it from the best."""
    finished = [name for name in finished if values[name].notna().any()]
    baseline = baseline if baseline in finished else None
    loss = (values[finished].mean() * (-1 if metric.higher_is_better else 1)).round(ROUNDING)

    def p_values(against: str) -> pd.Series:
        reference = values[against].to_numpy()
        found = {name: paired_p_value(values[name].to_numpy(), reference, test_to_train) for name in finished}
        return pd.Series(found, dtype=float).drop(against)

    table = pd.DataFrame({"mean": values.mean(), "standard_error": values.sem(), "splits": values.count()})
    # The first method to finish has beaten nothing yet.
    table["best"] = table.index.isin(loss.index[loss == loss.min()]) & (len(finished) > 1)
    table["p_against_best"] = p_values(loss.idxmin()) if finished else np.nan
    table["as_good"] = table["best"] | (table["p_against_best"] >= ALPHA)
    beats = pd.Series(dtype="boolean")
    if baseline:
        tested = p_values(baseline).dropna()
        beats = ((tested < ALPHA) & (loss[tested.index] < loss[baseline])).astype("boolean")
    table["beats_baseline"] = beats.reindex(table.index)
    return Standing(metric, values, table.rename_axis("method"), finished, baseline, test_to_train)
