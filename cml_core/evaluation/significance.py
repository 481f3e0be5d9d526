"""Tests of whether methods differ: on one data set's splits, and across data sets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special, stats

from cml_core.evaluation.metrics import Metric

ALPHA = 0.05

# Scores that differ by less than this are the same score, summed in another order.
ROUNDING = 12
_EXACT_UP_TO = 600_000
_DRAWS = 50_000


class PairedTest(NamedTuple):
    """A mean difference, its 95% interval and its two-sided p; NaN where fewer than two splits allow none."""

    gain: float
    low: float
    high: float
    p_value: float
    won: int
    lost: int
    splits: int


def standard_error(variance: Any, splits: Any, test_to_train: float) -> Any:
    """Of the mean over splits.

    The splits share rows, so the variance s² / n becomes s² (1 / n + test rows / training rows)
    (Nadeau and Bengio, 2003). A ratio of zero gives the plain error.
    """
    return np.sqrt(variance * (1 / np.maximum(splits, 1) + test_to_train))


def paired_test(gains: ArrayLike, test_to_train: float = 0.0) -> PairedTest:
    """The t-test of one method's gain over another, split by split."""
    values = np.asarray(gains, float).round(ROUNDING)
    values = values[~np.isnan(values)]
    splits = len(values)
    mean = round(values.mean(), ROUNDING) if splits else np.nan
    variance = values.var(ddof=1) if splits > 1 else np.nan
    error = round(standard_error(variance, splits, test_to_train), ROUNDING)
    p_value = 2 * special.stdtr(splits - 1, -abs(mean) / error) if error else float(mean == 0)
    reach = error * special.stdtrit(splits - 1, 1 - ALPHA / 2)
    won, lost = int((values > 0).sum()), int((values < 0).sum())
    return PairedTest(mean, mean - reach, mean + reach, p_value, won, lost, splits)


def holm(p_values: pd.Series) -> pd.Series:
    """Holm's (1979) adjustment: the smallest of m is multiplied by m, the next by m − 1, and so on."""
    rising = p_values.dropna().sort_values()
    return (rising * np.arange(len(rising), 0, -1)).cummax().clip(upper=1).reindex(p_values.index)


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
    """How often ranks that are shuffled within each data set spread the methods' totals as widely.

    Every arrangement is counted where they are few; else a fixed random sample is. The first data set
    stays as it is, since renaming the methods changes nothing.
    """
    methods, totals, rng = ranks.shape[1], ranks[:1], np.random.default_rng(0)
    is_exact = math.factorial(methods) ** (len(ranks) - 1) <= _EXACT_UP_TO
    for row in ranks[1:]:
        if is_exact:
            totals = (totals[:, None] + np.array(list(permutations(row)))).reshape(-1, methods)
        else:
            totals = totals + rng.permuted(np.tile(row, (_DRAWS, 1)), axis=1)
    as_wide = np.square(totals).sum(axis=1) >= np.square(ranks.sum(axis=0)).sum()
    return float(as_wide.mean() if is_exact else (as_wide.sum() + 1) / (_DRAWS + 1))


class Standing:
    """How the methods stand on one metric and one data set.

    `values` has a row for each split and a column for each method. Only `finished` methods are ranked
    and tested; `baseline` names the label frequencies. A `test_to_train` of zero asks for the plain
    tests of a paper's protocol, without Nadeau and Bengio's correction or Holm's.
    """

    def __init__(
        self,
        values: pd.DataFrame,
        metric: Metric,
        finished: Sequence[str],
        baseline: str | None,
        test_to_train: float,
    ) -> None:
        self.values, self.metric, self.test_to_train = values, metric, test_to_train
        self.finished = [name for name in finished if values[name].notna().any()]
        self.baseline = baseline if baseline in self.finished else None
        self.merits = values[self.finished] * (1 if metric.higher_is_better else -1)
        self._tests: dict[str, pd.DataFrame] = {}

    def against(self, reference: str) -> pd.DataFrame:
        """A `PairedTest` in a row for each other method. A gain is positive where that method is better."""
        if reference not in self._tests:
            gains = self.merits.drop(columns=reference).sub(self.merits[reference], axis=0)
            rows = [paired_test(column, self.test_to_train) for _, column in gains.items()]
            tests = pd.DataFrame(rows, gains.columns, PairedTest._fields, dtype=float)
            self._tests[reference] = (
                tests.assign(p_value=holm(tests.p_value)) if self.test_to_train else tests
            )
        return self._tests[reference]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each method. It is `as_good` if it is the best, or the test cannot tell it from that."""
        values, merit = self.values, self.merits.mean().round(ROUNDING)
        errors = standard_error(values.var(), values.count(), self.test_to_train)
        table = pd.DataFrame({"mean": values.mean(), "standard_error": errors, "splits": values.count()})
        # The first method to finish has beaten nothing yet.
        table["best"] = table.index.isin(merit.index[merit == merit.max()]) & (len(merit) > 1)
        table["p_against_best"] = self.against(merit.idxmax())["p_value"] if self.finished else np.nan
        table["as_good"] = table["best"] | (table["p_against_best"] >= ALPHA)
        beats = pd.Series(dtype="boolean")
        if self.baseline:
            tests = self.against(self.baseline).dropna()
            beats = ((tests["p_value"] < ALPHA) & (tests["gain"] > 0)).astype("boolean")
        return table.assign(beats_baseline=beats.reindex(table.index)).rename_axis("method")

    @property
    def finished_means(self) -> pd.Series:
        return self.table["mean"][self.finished]

    def where(self, column: str) -> list[str]:
        """The methods for which `best`, `as_good` or `beats_baseline` holds."""
        return list(self.table.index[self.table[column].fillna(False).to_numpy(bool)])
