"""Splitting rows into folds and samples, with the rows of a group always on one side."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from cml_core import progress
from cml_core.components.arrays import Matrix
from cml_core.data.roles import Role, column_roles
from cml_core.data.rows import may_repeat_in_part, row_groups, row_weights

INNER_FOLDS = 3
# A bootstrap sample holds about this share of the rows, not counting its repeats.
BOOTSTRAP_SHARE = 0.63

_splits_repeats = ContextVar("splits_repeats", default=False)


@contextmanager
def splitting_repeats(is_on: bool) -> Iterator[None]:
    """Let `Rows.of` take copies of a row for unrelated rows in this block, as the papers' protocols do."""
    token = _splits_repeats.set(is_on)
    try:
        yield
    finally:
        _splits_repeats.reset(token)


def assign_folds(
    n_rows: int, rng: np.random.Generator, count: int = INNER_FOLDS, groups: np.ndarray | None = None
) -> np.ndarray:
    """Give each row a fold from 0 to `count` - 1. With fewer groups than that, each group is a fold.

    A single group cannot be kept whole, so its rows are split as if they stood alone.
    """
    n_groups = 0 if groups is None else len(np.unique(groups))
    if n_groups < 2:
        return rng.permutation(n_rows) % count
    splitter = GroupKFold(min(count, n_groups), shuffle=True, random_state=int(rng.integers(2**31)))
    folds = np.empty(n_rows, int)
    for fold, (_, held) in enumerate(splitter.split(folds, groups=groups)):
        folds[held] = fold
    return folds


def cross_predict(predict: Callable[[np.ndarray, np.ndarray], np.ndarray], folds: np.ndarray) -> np.ndarray:
    """Call `predict(train, held)` with each fold's row positions, and put its lines in the rows' order."""
    names = np.unique(folds)
    parts = []
    for done, fold in enumerate(names):
        with progress.stage(done / len(names), (done + 1) / len(names)):
            parts.append(predict(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)))
    rows_by_fold = np.argsort(folds, kind="stable")
    return np.concatenate(parts)[np.argsort(rows_by_fold)]


def shuffled_rows(n_rows: int, rng: np.random.Generator, groups: np.ndarray | None = None) -> np.ndarray:
    """Put the rows in a random order in which each group's rows follow one another."""
    if groups is None:
        return rng.permutation(n_rows)
    return np.argsort(rng.permutation(groups.max() + 1)[groups], kind="stable")


def whole_groups(order: np.ndarray, size: int, groups: np.ndarray | None) -> int:
    """Move a cut after `size` rows of `order` to the nearest place that splits no group, if there is one."""
    if groups is None:
        return size
    cuts = np.flatnonzero(np.diff(groups[order])) + 1
    return int(cuts[abs(cuts - size).argmin()]) if len(cuts) else size


@dataclass(frozen=True)
class Rows:
    """Which training rows belong together, and how much each counts."""

    weights: np.ndarray  # with a mean of 1, so that C means the same with and without them
    groups: np.ndarray | None = None

    @classmethod
    def alike(cls, n_rows: int) -> "Rows":
        return cls(np.ones(n_rows))

    @classmethod
    def of(cls, X: Any, encoded: Matrix | None = None) -> "Rows":
        """Read the group and weight columns of a table, and find the repeated rows of any features.

        The rows' `encoded` form can show quickly that none repeats, which spares a look at each column.
        """
        weights = row_weights(X)
        roles = column_roles(X) if isinstance(X, pd.DataFrame) else {}
        group_columns = [name for name, role in roles.items() if role == Role.GROUP]
        has_no_repeats = encoded is not None and _all_differ(encoded) and not may_repeat_in_part(X)
        if _splits_repeats.get() or has_no_repeats:
            groups = row_groups(X[group_columns]) if group_columns else None
        else:
            groups = row_groups(X)
        return cls(np.ones(X.shape[0]) if weights is None else _mean_one(weights), groups)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def is_weighted(self) -> bool:
        return bool((self.weights != 1).any())

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(_mean_one(self.weights[rows]), None if self.groups is None else self.groups[rows])

    @property
    def units(self) -> np.ndarray:
        """Each row's group, numbered from 0 without gaps. A row that stands alone is a group of one."""
        return np.arange(len(self)) if self.groups is None else np.unique(self.groups, return_inverse=True)[1]

    def folds(self, rng: np.random.Generator, count: int = INNER_FOLDS) -> np.ndarray:
        return assign_folds(len(self), rng, count, self.groups)

    def sample(self, rng: np.random.Generator, share: float = BOOTSTRAP_SHARE) -> np.ndarray:
        """Draw whole groups, without replacement, that make up about `share` of the rows."""
        order = shuffled_rows(len(self), rng, self.groups)
        size = whole_groups(order, max(1, round(share * len(self))), self.groups)
        return np.sort(order[:size])


def _all_differ(encoded: Matrix) -> bool:
    """Say whether a random projection keeps every two rows apart, by more than rounding could."""
    projected = np.sort(encoded @ np.random.default_rng(0).normal(size=encoded.shape[1]))
    return bool((np.diff(projected) > 1e-13 * abs(projected).max(initial=1)).all())


def _mean_one(weights: np.ndarray) -> np.ndarray:
    return weights / weights.mean() if weights.any() else np.ones(len(weights))
