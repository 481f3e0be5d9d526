"""How rows are split for training and testing. Every method gets the same splits."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cml_core.errors import DataError, SettingError
from cml_core.evaluation.metrics import EMPTY_ROWS, EmptyRows


class Kind(NamedTuple):
    """A kind of protocol. `defaults` names the settings it takes, beyond those that all kinds share."""

    name: str
    defaults: Mapping[str, Any]
    corrected_test: bool = True
    """False where the protocol is a paper's, which used plain paired t-tests."""


KINDS = {
    "kfold": Kind("Cross-validation", {"folds": 5, "repeats": 1}),
    "stratified": Kind("Stratified cross-validation", {"folds": 5, "repeats": 1}),
    "grouped": Kind("Cross-validation by group", {"folds": 5, "repeats": 1, "group_by": None}),
    "holdout": Kind("Random hold-out", {"test_share": 0.3, "repeats": 1}),
    "ordered": Kind("Hold-out in file order", {"test_share": 0.3}),
    "test-file": Kind("Separate test file", {}),
    "small-sample": Kind("Small sample", {"train_rows": 200, "repeats": 30, "max_labels": 10}, False),
    "learning-curve": Kind("Learning curve", {"test_share": 0.3, "repeats": 5, "sizes": None}),
}

LIMITS = {
    "folds": (2, 1000),
    "repeats": (1, 1000),
    "train_rows": (2, 10**9),
    "max_labels": (1, 10**9),
    "max_rows": (4, 10**9),
    "seed": (0, 2**31 - 1),
}
_MOST_SPLITS = 5000
_SHARED_SETTINGS = ("kind", "max_labels", "max_rows", "seed", "empty_rows")


@dataclass(frozen=True)
class Protocol:
    """How rows are split. A setting left as None takes its kind's default.

    Args:
        kind: "kfold", "stratified" or "grouped" cross-validation, a random "holdout", the last rows
            ("ordered"), the data's own "test-file", a "small-sample" or a "learning-curve".
        folds: Of cross-validation; 5.
        repeats: Times to split the rows afresh.
        test_share: Of the rows, held out; 0.3.
        group_by: The column whose equal values stay in one fold.
        train_rows: In a small sample; 200.
        sizes: A learning curve's numbers of training rows.
        max_labels: Keep this many of the most frequent labels.
        max_rows: Keep a random subsample of this many rows.
        seed: Of the splits and the models.
        empty_rows: As for `score`.

    >>> Protocol("stratified", folds=10, repeats=3).describe()
    'Stratified cross-validation: 10 folds, 3 repeats, seed 0'
    """

    kind: str = "kfold"
    folds: int | None = None
    repeats: int | None = None
    test_share: float | None = None
    group_by: str | None = None
    train_rows: int | None = None
    sizes: Sequence[int] | None = None
    max_labels: int | None = None
    max_rows: int | None = None
    seed: int = 0
    empty_rows: EmptyRows = "skip"

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise SettingError(f"There is no protocol {self.kind!r}. Choose from {', '.join(KINDS)}.")
        defaults = KINDS[self.kind].defaults
        for name, value in (dict(defaults) | self.settings()).items():
            if name not in defaults and name not in _SHARED_SETTINGS:
                raise SettingError(f"The {self.kind} protocol does not use {name}.")
            object.__setattr__(self, name, value if value is None else _checked(name, value))
        if self.kind == "grouped" and self.group_by is None:
            raise SettingError("The grouped protocol needs group_by, the column that names each row's group.")
        if (self.folds or 1) * (self.repeats or 1) > _MOST_SPLITS:
            raise SettingError(f"folds times repeats may be at most {_MOST_SPLITS:,}.")
        _checked("seed", self.seed)
        _checked("empty_rows", self.empty_rows)

    @property
    def corrected_test(self) -> bool:
        return KINDS[self.kind].corrected_test

    def settings(self) -> dict[str, Any]:
        """The settings in force; `Protocol(**settings)` is an equal protocol."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value is not None}

    def describe(self) -> str:
        parts = [
            self.folds and f"{self.folds} folds",
            self.group_by and f"grouped by {self.group_by}",
            self.train_rows and f"{self.train_rows:,} training rows",
            self.test_share and f"{100 * self.test_share:.3g}% of rows for testing",
            self.repeats and self.repeats > 1 and f"{self.repeats} repeats",
            self.max_labels and f"at most {self.max_labels} labels (the most frequent)",
            self.max_rows and f"a subsample of at most {self.max_rows:,} rows",
            f"seed {self.seed}",
        ]
        return f"{KINDS[self.kind].name}: {', '.join(part for part in parts if part)}"


def _checked(name: str, value: Any) -> Any:
    """The value as a plain Python one, so that it can be hashed and saved."""
    if name in LIMITS:
        return _whole_number(name, value, *LIMITS[name])
    if name == "sizes":
        if isinstance(value, str) or not hasattr(value, "__len__") or not len(value):
            raise SettingError("sizes must list at least one number of training rows.")
        return tuple(sorted({_whole_number("Each size", size, *LIMITS["train_rows"]) for size in value}))
    if name == "test_share":
        if not isinstance(value, Real) or not 0 < float(value) < 1:
            raise SettingError(f"test_share must lie between 0 and 1, not {value!r}.")
        return float(value)
    if name == "empty_rows" and value not in EMPTY_ROWS:
        raise SettingError(f"empty_rows is {value!r}; choose from {', '.join(EMPTY_ROWS)}.")
    if not isinstance(value, str):
        raise SettingError(f"{name} must be text, not {value!r}.")
    return value


def _whole_number(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise SettingError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")
    return int(value)


_LEAST_TRAINING_ROWS = 2
_SMALLEST_CURVE_SIZE = 20
_CURVE_POINTS = 5

Rows = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Split:
    """Row positions, and the `random_state` of every model fitted on them.

    `size` is the training size on a learning curve, and None under other protocols.
    """

    train: np.ndarray
    test: np.ndarray
    repeat: int
    seed: int
    size: int | None = None

    @property
    def digest(self) -> str:
        rows = np.concatenate([self.train, [-1], self.test]).astype("<i8")
        return hashlib.sha256(rows.tobytes()).hexdigest()[:16]


def make_splits(
    protocol: Protocol, labels: np.ndarray, groups: pd.Series | None = None, test_rows: int = 0
) -> list[Split]:
    """`groups` is for the grouped protocol. With a test file, test positions count its `test_rows`."""
    splits = []
    for repeat in range(protocol.repeats or 1):
        rng = np.random.default_rng([protocol.seed, repeat])
        for train, test in _one_repeat(protocol, labels, groups, test_rows, rng):
            if len(train) < _LEAST_TRAINING_ROWS or not len(test):
                raise SettingError(
                    f"With {len(labels)} labelled rows, this protocol leaves {len(train)} to train on "
                    f"and {len(test)} to test on. Use more rows or another protocol."
                )
            size = len(train) if protocol.kind == "learning-curve" else None
            train, test = (np.sort(rows).astype(np.int32) for rows in (train, test))
            splits.append(Split(train, test, repeat, int(rng.integers(2**31)), size))
    return splits


def _one_repeat(
    protocol: Protocol, labels: np.ndarray, groups: pd.Series | None, test_rows: int, rng: np.random.Generator
) -> Iterator[Rows]:
    rows = len(labels)
    if protocol.folds:
        fold_of = _assign_folds(protocol.kind, protocol.folds, labels, groups, rng)
        for fold in range(protocol.folds):
            yield np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
    elif protocol.test_share:
        order = np.arange(rows) if protocol.kind == "ordered" else rng.permutation(rows)
        train, test = np.split(order, [rows - max(1, round(protocol.test_share * rows))])
        sizes = _curve_sizes(protocol, len(train)) if protocol.kind == "learning-curve" else [len(train)]
        for size in sizes:
            yield train[:size], test
    elif protocol.train_rows:
        train, test = np.split(rng.permutation(rows), [protocol.train_rows])
        yield train, test
    else:
        yield np.arange(rows), np.arange(test_rows)


def _curve_sizes(protocol: Protocol, available: int) -> list[int]:
    if protocol.sizes is None:
        halved = [available >> halvings for halvings in reversed(range(1, _CURVE_POINTS))]
        return [*(size for size in halved if size >= _SMALLEST_CURVE_SIZE), available]
    if max(protocol.sizes) > available:
        raise SettingError(f"A training size of {max(protocol.sizes)} exceeds the {available} training rows.")
    return list(protocol.sizes)


def _assign_folds(
    kind: str, folds: int, labels: np.ndarray, groups: pd.Series | None, rng: np.random.Generator
) -> np.ndarray:
    if folds > len(labels):
        raise SettingError(f"{folds} folds need at least {folds} labelled rows; there are {len(labels)}.")
    if groups is not None:
        return _group_folds(groups, folds, rng)
    if kind == "stratified":
        return _stratified_folds(labels == 1, folds, rng)
    return rng.permutation(len(labels)) % folds


def _group_folds(groups: pd.Series, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Whole groups, in random order, each to the fold that has the fewest rows so far."""
    group_of, names = pd.factorize(np.asarray(groups))
    if missing := int((group_of < 0).sum()):
        raise DataError(f"Column {groups.name!r} is empty in {missing} rows, so their groups are unknown.")
    if len(names) < folds:
        raise SettingError(f"{folds} folds need {folds} groups, but {groups.name!r} has {len(names)}.")
    group_sizes, fold_sizes = np.bincount(group_of), np.zeros(folds, int)
    fold_of_group = np.empty(len(names), int)
    for group in rng.permutation(len(names)):
        fold_of_group[group] = fold = fold_sizes.argmin()
        fold_sizes[fold] += group_sizes[group]
    return fold_of_group[group_of]


def _stratified_folds(labels: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Iterative stratification (Sechidis, Tsoumakas and Vlahavas, 2011).

    The rarest label is dealt out first, each of its rows to the fold that most lacks it.
    """
    fold_of = np.full(len(labels), -1)
    held, fold_sizes = np.zeros((folds, labels.shape[1]), int), np.zeros(folds, int)
    undealt = labels.sum(axis=0)
    while undealt.any():
        label = np.where(undealt > 0, undealt, np.inf).argmin()
        rows = rng.permutation(np.flatnonzero(labels[:, label] & (fold_of < 0)))
        for row in rows:
            fold_of[row] = fold = np.lexsort((rng.random(folds), fold_sizes, held[:, label]))[0]
            held[fold] += labels[row]
            fold_sizes[fold] += 1
        undealt -= labels[rows].sum(axis=0)
    for row in rng.permutation(np.flatnonzero(fold_of < 0)):
        fold_of[row] = fold = fold_sizes.argmin()
        fold_sizes[fold] += 1
    return fold_of
