"""How much of a data set to work on. Pages, reports and commands all cut data to size here."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from cml_core.data.dataset import Dataset
from cml_core.data.rows import unseen_rows
from cml_core.errors import DataError

Cost = Callable[[int, int], float]
"""Estimated seconds, from the numbers of rows and labels."""

PATIENCE_SECONDS = 15
MOST_HELD_OUT = 1000
_ENOUGH_ROWS = 500
_ROW_STEPS = (50, 100, 200, 300, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000)
_LABEL_STEPS = (5, 10, 15, 20, 30, 40, 60, 100, 200, 500)


class Scope(NamedTuple):
    """At most so many `rows`, drawn at random, and so many of the most frequent `labels`.

    >>> from cml_core import load_sample
    >>> data = load_sample("hobbies")
    >>> Scope(rows=100, labels=3).cut(data)
    Dataset('hobbies': 100 rows, 9 features, 3 labels)
    >>> train, test = Scope(rows=100, labels=3).split(data)
    >>> len(train.labels), len(test.labels)
    (100, 200)
    """

    rows: int
    labels: int

    @classmethod
    def of(cls, data: Dataset) -> "Scope":
        """Take all of the data."""
        return cls(*data.labels.shape)

    @classmethod
    def of_training(cls, data: Dataset) -> "Scope":
        """Take all that `split` has to train on."""
        available, _ = _divide(data)
        return cls(len(available), data.labels.shape[1])

    @property
    def row_choices(self) -> list[int]:
        """Round numbers of rows to offer, up to all of these."""
        return [step for step in _ROW_STEPS if step < self.rows] + [self.rows]

    @property
    def label_choices(self) -> list[int]:
        """Round numbers of labels to offer, up to all of these."""
        return [step for step in _LABEL_STEPS if step < self.labels] + [self.labels]

    def affordable(self, cost: Cost, seconds: float = PATIENCE_SECONDS) -> "Scope":
        """Shrink until the cost is within `seconds`: the rows first, down to 500, and then the labels."""
        rows = self.row_choices
        labels = self.label_choices
        while cost(rows[-1], labels[-1]) > seconds:
            if rows[-1] > _ENOUGH_ROWS:
                rows.pop()
            elif len(labels) > 1:
                labels.pop()
            else:
                break
        return Scope(rows[-1], labels[-1])

    def cut(self, data: Dataset) -> Dataset:
        """Cut the data to this size. The rows stay in file order, and are the same each time."""
        return data.subsample(self.rows).most_frequent_labels(self.labels)

    def code(self, data: Dataset) -> str:
        """Write the Python expression for `cut`, of a data set called `data`."""
        code = "data"
        if self.rows < len(data.labels):
            code += f".subsample({self.rows})"
        if self.labels < data.labels.shape[1]:
            code += f".most_frequent_labels({self.labels})"
        return code

    def split(self, data: Dataset) -> tuple[Dataset, Dataset]:
        """Give training rows of this size, and held-out rows that are the same at every size.

        They are a test file's rows, less those that repeat a training row or share its group. If that leaves
        none, or there is no test file, a third of the rows is held out, with each group whole. At most
        1,000 held-out rows are kept.
        """
        available, test = _divide(data)
        train = data.take(available[: self.rows]).most_frequent_labels(self.labels)
        return train, test.take(slice(MOST_HELD_OUT)).select_labels(train.labels.columns)


def _divide(data: Dataset) -> tuple[np.ndarray, Dataset]:
    """Find the positions of the rows to train on, shuffled, and the rows to test on."""
    n_rows = len(data.labels)
    order = np.random.default_rng(0).permutation(n_rows)
    if data.test is not None:
        offered = n_rows + np.arange(len(data.test.labels))
        unseen = unseen_rows(order, offered, data.joined().groups)
        if len(unseen):
            return order, data.test.take(unseen - n_rows)
    available, held_out = _hold_out(data, order)
    return available, data.take(np.sort(held_out))


def _hold_out(data: Dataset, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Divide shuffled positions into those to train on and those to hold out."""
    wanted = min(len(order) // 3, MOST_HELD_OUT)
    if data.groups is None:
        return order[wanted:], order[:wanted]

    shuffled_groups, _ = pd.factorize(data.groups[order])
    sizes_if_held_out = np.bincount(shuffled_groups).cumsum()[:-1]
    if not len(sizes_if_held_out):
        raise DataError(f"All the rows of {data.name} are in one group, so none can be held out.")
    last_held_out = abs(sizes_if_held_out - wanted).argmin()
    is_held_out = shuffled_groups <= last_held_out
    return order[~is_held_out], order[is_held_out][:MOST_HELD_OUT]
