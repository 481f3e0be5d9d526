"""The rows that a protocol trains and tests on. No group of rows is ever on both sides of a split."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cml_core.components.folds import assign_folds, shuffled_rows, whole_groups
from cml_core.data.rows import unseen_rows
from cml_core.errors import SettingError
from cml_core.evaluation.protocols import Protocol

_LEAST_TRAINING_ROWS = 2
_SMALLEST_CURVE_SIZE = 20
_CURVE_POINTS = 5

Sides = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Split:
    """Row positions, and the `random_state` of every model fitted on them."""

    train: np.ndarray
    test: np.ndarray
    repeat: int
    seed: int
    size: int | None = None
    """The training size on a learning curve, and None under other protocols."""
    not_scored: int = 0
    """How many test rows were left out, because their group or their copy is a training row."""
    in_time_order: bool = False
    """True for the one further split, outside the protocol, that tests on the latest rows."""

    @property
    def digest(self) -> str:
        rows = np.concatenate([self.train, [-1], self.test]).astype("<i8")
        return hashlib.sha256(rows.tobytes()).hexdigest()[:16]


def make_splits(
    protocol: Protocol, labels: np.ndarray, groups: np.ndarray | None = None, test_rows: int = 0
) -> list[Split]:
    """Split the rows. With a test file, test positions count its `test_rows`, which `groups` covers too."""
    splits = []
    for repeat in range(protocol.repeats or 1):
        rng = np.random.default_rng([protocol.seed, repeat])
        for train, offered in _one_repeat(protocol, labels, groups, test_rows, rng):
            test = unseen_rows(train, offered, groups)
            if len(offered) and not len(test):
                raise SettingError(
                    "Every test row repeats a training row or belongs to its group, so there is nothing new "
                    "to score. Use cross-validation, which keeps groups whole."
                )
            if len(train) < _LEAST_TRAINING_ROWS or not len(test):
                raise SettingError(
                    f"With {len(labels)} labelled rows, this protocol leaves {len(train)} to train on "
                    f"and {len(test)} to test on. Use more rows or another protocol."
                )
            split = Split(
                train=np.sort(train).astype(np.int32),
                test=np.sort(test - len(labels) if test_rows else test).astype(np.int32),
                repeat=repeat,
                seed=int(rng.integers(2**31)),
                size=len(train) if protocol.kind == "learning-curve" else None,
                not_scored=len(offered) - len(test),
            )
            splits.append(split)
    return splits


def _one_repeat(
    protocol: Protocol,
    labels: np.ndarray,
    groups: np.ndarray | None,
    test_rows: int,
    rng: np.random.Generator,
) -> Iterator[Sides]:
    rows = len(labels)
    if protocol.folds:
        fold_of = _folds(protocol.kind, protocol.folds, labels, groups, rng)
        for fold in range(protocol.folds):
            yield np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
    elif protocol.test_share:
        cut = rows - max(1, round(protocol.test_share * rows))
        if protocol.kind == "ordered":
            yield np.arange(cut), np.arange(cut, rows)
            return
        order = shuffled_rows(rows, rng, groups)
        if protocol.kind == "learning-curve":
            # Every repeat must have the same sizes, so a group on the cut loses its test rows.
            train, test = np.split(order, [cut])
            test = unseen_rows(train, test, groups)
            yield from ((train[:size], test) for size in _curve_sizes(protocol, cut))
        else:
            train, test = np.split(order, [whole_groups(order, cut, groups)])
            yield train, test
    elif protocol.train_rows:
        train, test = np.split(shuffled_rows(rows, rng, groups), [protocol.train_rows])
        yield train, unseen_rows(train, test, groups)
    else:
        yield np.arange(rows), rows + np.arange(test_rows)


def _curve_sizes(protocol: Protocol, available: int) -> list[int]:
    if protocol.sizes is None:
        halved = [available // 2**halvings for halvings in reversed(range(1, _CURVE_POINTS))]
        return [*(size for size in halved if size >= _SMALLEST_CURVE_SIZE), available]
    if max(protocol.sizes) > available:
        raise SettingError(f"A training size of {max(protocol.sizes)} exceeds the {available} training rows.")
    return list(protocol.sizes)


def _folds(
    kind: str, folds: int, labels: np.ndarray, groups: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    if folds > len(labels):
        raise SettingError(f"{folds} folds need at least {folds} labelled rows; there are {len(labels)}.")
    group_of = np.arange(len(labels)) if groups is None else np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(group_of)
    if len(sizes) < folds:
        raise SettingError(f"{folds} folds need {folds} groups of rows, and there are {len(sizes)}.")
    if kind != "stratified":
        return assign_folds(len(labels), rng, folds, groups)
    counts = np.zeros((len(sizes), labels.shape[1]), int)
    np.add.at(counts, group_of, labels == 1)
    return _stratified_folds(counts, sizes, folds, rng)[group_of]


def _stratified_folds(
    counts: np.ndarray, sizes: np.ndarray, folds: int, rng: np.random.Generator
) -> np.ndarray:
    """Deal out groups by iterative stratification (Sechidis, Tsoumakas and Vlahavas, 2011).

    `counts` has each group's positives of each label. The rarest label goes first, each of its groups to
    the fold that most lacks it.
    """
    fold_of = np.full(len(counts), -1)
    held = np.zeros((folds, counts.shape[1]), int)
    fold_sizes = np.zeros(folds, int)
    undealt = counts.sum(axis=0)
    while undealt.any():
        label = np.where(undealt > 0, undealt, np.inf).argmin()
        groups = rng.permutation(np.flatnonzero((counts[:, label] > 0) & (fold_of < 0)))
        for group in groups:
            fold = np.lexsort((rng.random(folds), fold_sizes, held[:, label]))[0]
            fold_of[group] = fold
            held[fold] += counts[group]
            fold_sizes[fold] += sizes[group]
        undealt -= counts[groups].sum(axis=0)
    for group in rng.permutation(np.flatnonzero(fold_of < 0)):
        fold = fold_sizes.argmin()
        fold_of[group] = fold
        fold_sizes[fold] += sizes[group]
    return fold_of
