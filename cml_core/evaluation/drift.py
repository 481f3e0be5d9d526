"""Whether the labels change with a date column, and the split that shows what that costs."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from cml_core.data import Dataset
from cml_core.data.roles import Role
from cml_core.data.rows import unseen_rows
from cml_core.evaluation.splits import Split

LATEST_SHARE = 0.2
# The chance of seeing drift where there is none, in each of the two ways of looking for it.
FALSE_ALARMS = 0.01
_PERIODS = 5
_LEAST_DATED_ROWS = 50
_LEAST_TEST_ROWS = 10
# The chi-squared test needs this many expected rows in each cell.
_LEAST_EXPECTED = 5


class Timeline(NamedTuple):
    """A date column, and the labels whose frequency changes along it."""

    column: str
    drifting: tuple[str, ...]


def find_timeline(data: Dataset) -> Timeline | None:
    """Choose the date column along which most labels drift; None if no column dates enough rows."""
    timelines = [
        Timeline(column, _drifting_labels(data, data.features[column]))
        for column in data.columns_with(Role.DATE)
        if data.features[column].count() >= _LEAST_DATED_ROWS and data.features[column].nunique() > 1
    ]
    return max(timelines, key=lambda timeline: len(timeline.drifting), default=None)


def time_order_split(data: Dataset, timeline: Timeline, groups: np.ndarray | None, seed: int) -> Split | None:
    """Train on the earlier rows and test on the latest of other groups; None if either are too few."""
    ranks = data.features[timeline.column].rank(method="dense").to_numpy(float, na_value=np.nan)
    last_trained = min(np.nanquantile(ranks, 1 - LATEST_SHARE, method="lower"), np.nanmax(ranks) - 1)
    train = np.flatnonzero(ranks <= last_trained)
    latest = np.flatnonzero(ranks > last_trained)
    test = unseen_rows(train, latest, groups)
    # Where groups keep coming back, they leave the training rows instead. Fewer of those could pass for
    # drift, so this is done only if the labels' frequencies have shown it already.
    if len(test) < _LEAST_TEST_ROWS and timeline.drifting:
        test = latest
        train = unseen_rows(latest, train, groups)
    if min(len(train), len(test)) < _LEAST_TEST_ROWS:
        return None
    return Split(train, test, repeat=0, seed=seed, not_scored=len(latest) - len(test), in_time_order=True)


def is_worse_than_shuffled(shuffled: np.ndarray, in_time_order: float, n_methods: int, step: float) -> bool:
    """Say whether a loss in time order lies above the prediction interval of the shuffled splits' losses.

    Those are taken to vary by at least `step`, the worth of one mistake.
    """
    count = len(shuffled)
    if count < 2:
        return False
    deviation = max(shuffled.std(ddof=1), step)
    reach = stats.t.isf(FALSE_ALARMS / n_methods, count - 1) * deviation * np.sqrt(1 + 1 / count)
    return bool(in_time_order > shuffled.mean() + reach)


def _drifting_labels(data: Dataset, dates: pd.Series) -> tuple[str, ...]:
    """Test each label's frequency across five periods, with Bonferroni's correction."""
    rows = np.flatnonzero(dates.notna())
    if data.groups is not None:
        # The test needs independent rows. Each group's first would all be early ones.
        rows = np.random.default_rng(0).permutation(rows)
        rows = rows[np.unique(data.groups[rows], return_index=True)[1]]
    shares = dates.iloc[rows].rank(pct=True).to_numpy(float)
    periods = np.ceil(_PERIODS * shares).astype(int)
    drifting = []
    for name, column in data.labels.iloc[rows].items():
        counts = np.array([np.bincount(periods[column == value], minlength=_PERIODS + 1) for value in (0, 1)])
        counts = counts[:, counts.any(axis=0)]
        if counts.shape[1] < 2 or stats.contingency.expected_freq(counts).min() < _LEAST_EXPECTED:
            continue
        if stats.chi2_contingency(counts).pvalue < FALSE_ALARMS / data.labels.shape[1]:
            drifting.append(str(name))
    return tuple(drifting)
