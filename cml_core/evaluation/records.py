"""What a comparison keeps: its data sets, its methods and their scores on each split.

None of it changes once made, so a page can read results while a job adds to them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from cml_core.evaluation.protocols import Protocol
from cml_core.evaluation.specs import MethodSpec
from cml_core.evaluation.tallies import LabelTally

BASELINE = "prior"
NUMERICS = 1
"""Raise this whenever a change to a fit or a metric moves scores. Files that lack it count as 0."""


class SplitRecord(NamedTuple):
    repeat: int
    seed: int
    size: int | None
    train_rows: int
    test_rows: int
    digest: str
    not_scored: int = 0
    in_time_order: bool = False


@dataclass(frozen=True, eq=False)
class Study:
    """A data set as it was compared. The digest is of the data as loaded; the counts are after any cut."""

    name: str
    digest: str
    rows: int
    features: int
    text_columns: tuple[str, ...]
    labels: tuple[str, ...]
    splits: tuple[SplitRecord, ...]
    unknown_cells: int = 0
    notes: tuple[str, ...] = ()
    """What qualifies every score on this data, a sentence each."""
    date_column: str | None = None
    drifting_labels: tuple[str, ...] = ()

    @cached_property
    def identity(self) -> str:
        return repr((self.digest, [tuple(split) for split in self.splits]))

    @property
    def sizes(self) -> list[int]:
        """A learning curve's training sizes, smallest first; empty under other protocols."""
        return sorted({split.size for split in self.splits if split.size is not None})

    def positions(self, size: int | None = None) -> list[int]:
        """Give the splits that make one table: on a learning curve, those of one size, by default the
        largest.
        """
        size = size or max(self.sizes, default=None)
        return [at for at, split in enumerate(self.splits) if split.size == size and not split.in_time_order]

    @property
    def time_order_position(self) -> int | None:
        return next((at for at, split in enumerate(self.splits) if split.in_time_order), None)

    def is_tallied(self, position: int) -> bool:
        """Tell whether a split enters the per-label counts: only the first repeat, so no row counts twice."""
        return self.splits[position].repeat == 0 and position in self.positions()


@dataclass(frozen=True)
class FoldScores:
    """One method's result on one split. `chosen` has tuning's values; `note` tells of rows not used."""

    scores: Mapping[str, float]
    left_out: Mapping[str, int]
    fit_seconds: float
    predict_seconds: float
    chosen: Mapping[str, Any] = field(default_factory=dict)
    note: str | None = None

    @property
    def choice(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in self.chosen.items())


class Failure(NamedTuple):
    """`label_limit` is set when the method would accept that many labels."""

    message: str
    label_limit: int | None = None


@dataclass(frozen=True, eq=False)
class MethodRun:
    """One method on one data set. `folds` is keyed by position in the study's splits."""

    folds: Mapping[int, FoldScores] = field(default_factory=dict)
    tally: LabelTally | None = None
    failure: Failure | None = None
    numerics: int = NUMERICS

    def with_fold(self, position: int, fold: FoldScores, tally: LabelTally | None) -> "MethodRun":
        total = self.tally + tally if self.tally and tally else self.tally or tally
        return replace(self, folds={**self.folds, position: fold}, tally=total)

    def is_complete(self, study: Study) -> bool:
        return len(self.folds) == len(study.splits)


RunKey = tuple[Protocol, str, str]


def run_key(protocol: Protocol, study: Study, spec: MethodSpec) -> RunKey:
    """Identify a run. Equal keys mean equal scores, whatever the names and whatever else was compared."""
    return protocol, study.identity, spec.identity
