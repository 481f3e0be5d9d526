"""Tests of whether methods differ: on one data set's splits, and across data sets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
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
_SMALLEST_P = 1e-15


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
    """Compute the standard error of the mean over splits.

    The splits share rows, so the variance s² / n becomes s² (1 / n + test rows / training rows)
    (Nadeau and Bengio, 2003). A ratio of zero gives the plain error.
    """
    return np.sqrt(variance * (1 / np.maximum(splits, 1) + test_to_train))


def paired_test(gains: ArrayLike, test_to_train: float = 0.0, step: float = 0.0) -> PairedTest:
    """Run the t-test of one method's gain over another, split by split.

    A few splits may agree by chance. If the metric counts mistakes, each worth `step`, a gain of k of them
    is given a variance of at least k, as in McNemar's test. Otherwise equal gains get the sign test's p.
    """
    values = np.asarray(gains, float).round(ROUNDING)
    values = values[~np.isnan(values)]
    splits = len(values)
    mean = round(values.mean(), ROUNDING) if splits else np.nan
    variance = max(values.var(ddof=1), abs(mean) * step) if splits > 1 else np.nan
    error = round(standard_error(variance, splits, test_to_train), ROUNDING)
    if error == 0 and mean != 0:
        error = abs(mean) / special.stdtrit(splits - 1, 1 - max(0.5**splits, _SMALLEST_P))
    p_value = 2 * special.stdtr(splits - 1, -abs(mean) / error) if error else 1.0
    reach = error * special.stdtrit(splits - 1, 1 - ALPHA / 2)
    return PairedTest(
        gain=mean,
        low=mean - reach,
        high=mean + reach,
        p_value=p_value,
        won=int((values > 0).sum()),
        lost=int((values < 0).sum()),
        splits=splits,
    )


def holm(p_values: ArrayLike) -> np.ndarray:
    """Adjust as Holm (1979) does: the smallest of m is multiplied by m, the next by m − 1, and so on."""
    adjusted = np.array(p_values, float)
    rising = np.argsort(adjusted)[: np.count_nonzero(~np.isnan(adjusted))]
    multiplied = adjusted[rising] * np.arange(len(rising), 0, -1)
    adjusted[rising] = np.maximum.accumulate(multiplied).clip(max=1)
    return adjusted


def all_pairs_p_values(merits: np.ndarray, test_to_train: float, step: float = 0.0) -> np.ndarray:
    """Test every pair of the columns of (splits, methods), with Holm's correction over all the pairs.

    Which method is best is seen only afterwards, so any pair might have been the one that is looked at.
    """
    first, second = np.triu_indices(merits.shape[1], 1)
    gains = merits[:, first] - merits[:, second]
    adjusted = holm([paired_test(column, test_to_train, step).p_value for column in gains.T])
    p_values = np.full((merits.shape[1],) * 2, np.nan)
    p_values[first, second] = adjusted
    p_values[second, first] = adjusted
    return p_values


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
        """Give the longest runs of neighbouring methods that the tests do not tell apart."""
        names = list(self.mean_ranks.index)
        found: list[list[str]] = []
        for start, name in enumerate(names):
            run = [other for other in names[start:] if not self.differ(name, other)]
            if len(run) > 1 and (not found or run[-1] != found[-1][-1]):
                found.append(run)
        return found


def rank_test(means: pd.DataFrame, higher_is_better: bool) -> RankTest:
    """Rank the methods.

    `means` has a row for each data set and a column for each method, at least two of each.
    """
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
    """Find how often ranks that are shuffled within each data set spread the methods' totals as widely.

    Every arrangement is counted where they are few; else a fixed random sample is. The first data set
    stays as it is, since renaming the methods changes nothing.
    """

    def spread(*others: np.ndarray, axis: int) -> np.ndarray:
        return np.square(ranks[0] + sum(others)).sum(axis=axis)

    is_exact = math.factorial(ranks.shape[1]) ** (len(ranks) - 1) <= _EXACT_UP_TO
    test = stats.permutation_test(
        list(ranks[1:]),
        spread,
        permutation_type="pairings",
        vectorized=True,
        n_resamples=np.inf if is_exact else _DRAWS,
        batch=_DRAWS,
        alternative="greater",
        rng=0,
    )
    return float(test.pvalue)


class Standing:
    """How the methods stand on one metric and one data set.

    `values` has a row for each split and a column for each method. Only `finished` methods are ranked
    and tested; `baseline` names the label frequencies. A `test_to_train` of zero asks for the plain
    tests of a paper's protocol, without Nadeau and Bengio's correction or Holm's. `step` is as for
    `paired_test`.
    """

    def __init__(
        self,
        values: pd.DataFrame,
        metric: Metric,
        finished: Sequence[str],
        baseline: str | None,
        test_to_train: float,
        step: float = 0.0,
    ) -> None:
        self.values = values
        self.metric = metric
        self.test_to_train = test_to_train
        self.step = step
        self.finished = [name for name in finished if values[name].notna().any()]
        self.baseline = baseline if baseline in self.finished else None
        self.merits = values[self.finished] * (1 if metric.higher_is_better else -1)
        self._tests: dict[str, pd.DataFrame] = {}

    def against(self, reference: str) -> pd.DataFrame:
        """Test each other method against one that was chosen beforehand. A positive gain is better."""
        if reference not in self._tests:
            gains = self.merits.drop(columns=reference).sub(self.merits[reference], axis=0)
            rows = [paired_test(column, self.test_to_train, self.step) for _, column in gains.items()]
            tests = pd.DataFrame(rows, gains.columns, PairedTest._fields, dtype=float)
            self._tests[reference] = (
                tests.assign(p_value=holm(tests.p_value)) if self.test_to_train else tests
            )
        return self._tests[reference]

    @property
    def best(self) -> str | None:
        """The finished method with the best mean; of equals, the first."""
        return str(self.merits.mean().round(ROUNDING).idxmax()) if self.finished else None

    @cached_property
    def against_best(self) -> pd.DataFrame:
        """As `against`, with p-values that allow for the best having been picked by its result."""
        if self.best is None:
            return pd.DataFrame(columns=PairedTest._fields, dtype=float)
        tests = self.against(self.best)
        if not self.test_to_train:
            return tests
        p_values = all_pairs_p_values(self.merits.to_numpy(), self.test_to_train, self.step)
        best = self.finished.index(self.best)
        return tests.assign(p_value=np.delete(p_values[best], best))

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each method. It is `as_good` if it is the best, or the test cannot tell it from that."""
        values = self.values
        merit = self.merits.mean().round(ROUNDING)
        errors = standard_error(values.var(), values.count(), self.test_to_train)
        table = pd.DataFrame({"mean": values.mean(), "standard_error": errors, "splits": values.count()})
        # The first method to finish has beaten nothing yet.
        table["best"] = table.index.isin(merit.index[merit == merit.max()]) & (len(merit) > 1)
        table["p_against_best"] = self.against_best["p_value"]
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
        """Give the methods for which `best`, `as_good` or `beats_baseline` holds."""
        return list(self.table.index[self.table[column].fillna(False).to_numpy(bool)])
