"""How rows are split for training and testing. Every method gets the same splits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, NamedTuple

from cml_core.errors import SettingError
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
_SHARED_SETTINGS = ("kind", "max_labels", "max_rows", "seed", "empty_rows", "split_repeats")


@dataclass(frozen=True)
class Protocol:
    """How rows are split. A setting left as None takes its kind's default.

    Args:
        kind: "kfold", "stratified" or "grouped" cross-validation, a random "holdout", the last rows
            ("ordered"), the data's own "test-file", a "small-sample" or a "learning-curve".
        folds: Of cross-validation; 5.
        repeats: Times to split the rows afresh.
        test_share: Of the rows, held out; 0.3.
        group_by: A column to treat as a group. Columns with the role group need no naming.
        train_rows: In a small sample; 200.
        sizes: A learning curve's numbers of training rows.
        max_labels: Keep this many of the most frequent labels.
        max_rows: Keep a random subsample of this many rows.
        seed: Of the splits and the models.
        empty_rows: As for `score`.
        split_repeats: Let copies of a row fall on both sides, as the papers did. That flatters scores.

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
    split_repeats: bool | None = None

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

    @property
    def shuffles(self) -> bool:
        """Whether its test rows come from any time, so that it cannot show what drift costs."""
        return self.kind not in ("ordered", "test-file")

    def settings(self) -> dict[str, Any]:
        """Give the settings in force; `Protocol(**settings)` is an equal protocol."""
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
            self.split_repeats and "repeated rows not kept together",
            f"seed {self.seed}",
        ]
        return f"{KINDS[self.kind].name}: {', '.join(part for part in parts if part)}"


def _checked(name: str, value: Any) -> Any:
    """Return the value as a plain Python one, so that it can be hashed and saved."""
    if name in LIMITS:
        return _whole_number(name, value, *LIMITS[name])
    if name == "sizes":
        if isinstance(value, str) or not hasattr(value, "__len__") or not len(value):
            raise SettingError("sizes must list at least one number of training rows.")
        return tuple(sorted({_whole_number("Each size", size, *LIMITS["train_rows"]) for size in value}))
    if name == "split_repeats":
        if not isinstance(value, bool):
            raise SettingError(f"split_repeats must be True or False, not {value!r}.")
        return value or None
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
