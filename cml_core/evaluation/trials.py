"""A data set made ready for a protocol, and one method's trial on one of its splits."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import pandas as pd

from cml_core import progress
from cml_core.components.folds import Rows, splitting_repeats
from cml_core.data import Dataset
from cml_core.data.roles import Role
from cml_core.errors import DataError, SettingError, TooManyLabelsError
from cml_core.evaluation.drift import find_timeline, time_order_split
from cml_core.evaluation.metrics import score
from cml_core.evaluation.parameter_text import plain_values
from cml_core.evaluation.protocols import Protocol
from cml_core.evaluation.qualifiers import data_notes, fit_notes
from cml_core.evaluation.records import Failure, FoldScores, SplitRecord, Study
from cml_core.evaluation.specs import MethodSpec, unused_name
from cml_core.evaluation.splits import Split, make_splits
from cml_core.evaluation.tallies import LabelTally
from cml_core.evaluation.workers import one_thread
from cml_core.methods.cost import encoded_width
from cml_core.parallel import use_threads


class TrainTest(NamedTuple):
    """Where training and test rows come from: one data set twice, unless there is a test file."""

    train: Dataset
    test: Dataset


@dataclass(frozen=True, eq=False)
class SplitData:
    protocol: Protocol
    study: Study
    sides: TrainTest
    splits: list[Split]
    width: int
    """About how many columns the features are encoded as, words included."""


class Trial(NamedTuple):
    """`address` is the position of the data set, the method and the split."""

    address: tuple[int, int, int]
    spec: MethodSpec
    split: Split
    protocol: Protocol
    tallied: bool


class TrialResult(NamedTuple):
    address: tuple[int, int, int]
    result: FoldScores | Failure
    tally: LabelTally | None = None


def prepare(datasets: Sequence[Dataset], protocol: Protocol) -> list[SplitData]:
    """Cut each data set as the protocol says, and split it."""
    prepared: list[SplitData] = []
    for each in datasets:
        if twins := [other.study.name for other in prepared if other.study.digest == each.digest]:
            raise SettingError(f"{twins[0]} and {each.name} are the same data, which would count twice.")
        name = unused_name(each.name, [other.study.name for other in prepared])
        prepared.append(_prepare_one(each, protocol, name))
    if not prepared:
        raise SettingError("Choose at least one data set.")
    return prepared


def _prepare_one(data: Dataset, protocol: Protocol, name: str) -> SplitData:
    data.require_labelled_rows()
    train = data.most_frequent_labels(protocol.max_labels) if protocol.max_labels else data
    train = train.subsample(protocol.max_rows, protocol.seed) if protocol.max_rows else train
    if protocol.group_by is not None:
        if protocol.group_by not in train.features:
            raise SettingError(f"{name} has no feature column {protocol.group_by!r} to group by.")
        train = train.with_roles({protocol.group_by: Role.GROUP})
    test = train.test if protocol.kind == "test-file" else None
    if protocol.kind == "test-file" and (test is None or not len(test.labels)):
        raise SettingError(f"The test-file protocol needs a test file with known labels for {name}.")
    with splitting_repeats(bool(protocol.split_repeats)):
        groups = Rows.of((train.joined() if test else train).features).groups
    train = replace(train, test=None, unlabelled=pd.DataFrame())
    try:
        splits = make_splits(protocol, train.labels.to_numpy(), groups, len(test.labels) if test else 0)
    except SettingError as error:
        raise SettingError(f"{name}: {error}") from error

    timeline = find_timeline(train) if protocol.shuffles else None
    if timeline and (latest := time_order_split(train, timeline, groups, splits[0].seed)):
        splits.append(latest)
    study = Study(
        name=name,
        digest=data.digest,
        rows=len(train.labels),
        features=data.features.shape[1] - bool(protocol.group_by),
        text_columns=tuple(train.text_columns),
        labels=tuple(map(str, train.labels.columns)),
        splits=tuple(map(_record, splits)),
        unknown_cells=int(train.labels.isna().sum().sum()),
        notes=tuple(data_notes(train, test, groups)),
        date_column=timeline.column if timeline else None,
        drifting_labels=timeline.drifting if timeline else (),
    )
    return SplitData(protocol, study, TrainTest(train, test or train), splits, encoded_width(train.features))


def _record(split: Split) -> SplitRecord:
    return SplitRecord(
        repeat=split.repeat,
        seed=split.seed,
        size=split.size,
        train_rows=len(split.train),
        test_rows=len(split.test),
        digest=split.digest,
        not_scored=split.not_scored,
        in_time_order=split.in_time_order,
    )


def failure_of(error: Exception) -> Failure:
    if isinstance(error, TooManyLabelsError):
        return Failure(str(error), error.limit or None)
    return Failure(str(error) if isinstance(error, DataError | SettingError) else repr(error))


def run_trial(sides: TrainTest, trial: Trial) -> TrialResult:
    """Fit and score. A method's failure is an outcome like any other, and costs the others nothing."""
    train = sides.train.take(trial.split.train)
    test = sides.test.take(trial.split.test)
    truth = test.labels.to_numpy(float)
    spec = trial.spec
    # The app pauses a built-in method while others have their turn. A user's may start threads of its own.
    clock = time.thread_time if spec.estimator is None else time.perf_counter
    try:
        with one_thread(), use_threads(1), splitting_repeats(bool(trial.protocol.split_repeats)):
            started = clock()
            with progress.stage(0, 0.9):
                model = spec.fit(train, trial.split.seed)
            fitted = clock()
            with progress.stage(0.9, 1):
                prediction = model.predict_all(test.features)
            ended = clock()
        scores = score(
            truth,
            prediction.labels,
            prediction.scores,
            empty_rows=trial.protocol.empty_rows,
            probabilistic=spec.probabilistic,
            weights=test.weights,
        )
    except progress.Cancelled:
        raise
    except Exception as error:
        return TrialResult(trial.address, failure_of(error))
    fold = FoldScores(
        scores=dict(scores),
        left_out=scores.left_out,
        fit_seconds=fitted - started,
        predict_seconds=ended - fitted,
        chosen=plain_values(getattr(model, "best_params_", {})),
        note=" ".join(fit_notes(model, train)) or None,
    )
    tally = LabelTally.of(truth, prediction.labels, prediction.scores) if trial.tallied else None
    return TrialResult(trial.address, fold, tally)
