"""Running a comparison: every method on every split, skipping what is already known."""

import platform
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache
from importlib import metadata
from itertools import accumulate
from operator import itemgetter

from cml_core import progress
from cml_core.data import Dataset
from cml_core.errors import SettingError
from cml_core.evaluation import workers
from cml_core.evaluation.comparison import Comparison
from cml_core.evaluation.protocols import Protocol
from cml_core.evaluation.records import Failure, MethodRun, Study, run_key
from cml_core.evaluation.specs import DEFAULT_METHODS, MethodChoice, MethodSpec, method_specs
from cml_core.evaluation.trials import (
    SplitData,
    TrainTest,
    Trial,
    TrialResult,
    build,
    failure_of,
    prepare,
    run_trial,
)
from cml_core.methods import estimate_seconds, make_model

_PACKAGES = ("cml-explorer", "numpy", "scipy", "pandas", "scikit-learn")
_LEAST_SECONDS = 0.02


def compare(
    data: Dataset | Sequence[Dataset],
    methods: Iterable[MethodChoice] = DEFAULT_METHODS,
    protocol: Protocol | None = None,
    *,
    reuse: Comparison | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Comparison:
    """Score the methods on the same splits of each data set.

    The default protocol is the data's own test file if it has one, else 5-fold cross-validation.
    A method is a key, "key:parameter=value" or (key, parameters). Scores in `reuse` for the same
    data, protocol and method are not computed again. `jobs` is the number of processes (-1 for one on
    each core), and `scheduler` a Dask scheduler's address.
    """
    datasets = [data] if isinstance(data, Dataset) else list(data)
    experiment = Experiment(prepare(datasets, protocol or Protocol(usual_kind(datasets))), methods)
    if reuse is not None:
        experiment.reuse(reuse)
    return experiment.run(jobs=jobs, scheduler=scheduler)


class Experiment:
    """A comparison under way. `comparison` is always whole and readable, and grows as trials finish."""

    def __init__(self, data: Sequence[SplitData], methods: Iterable[MethodChoice]) -> None:
        contenders = method_specs([methods] if isinstance(methods, str) else methods)
        self._prepared = data
        studies = tuple(prepared.study for prepared in self._prepared)
        self.comparison = Comparison(data[0].protocol, studies, contenders, {}, ())
        for prepared in self._prepared:
            for spec in contenders:
                try:
                    build(spec, prepared.sides.train, 0).check_size(len(prepared.study.labels))
                except SettingError as error:
                    refused = MethodRun(failure=failure_of(error))
                    self.comparison = self.comparison.with_run(prepared.study, spec, refused)

    def reuse(self, earlier: Comparison, *, retry: bool = True) -> None:
        """Take over its matching scores. With `retry`, a run that failed goes on from where it stopped."""
        for study, spec in self.comparison.unfinished():
            known = earlier.runs.get(run_key(self.comparison.protocol, study, spec), MethodRun())
            if retry:
                known = replace(known, failure=None)
            if known.failure or len(known.folds) > len(self.comparison.run(study, spec).folds):
                self.comparison = self.comparison.with_run(study, spec, known)
                self._credit(earlier.environments)

    def seconds_left(self) -> float:
        """A rough estimate, for one core."""
        return sum(cost for _, cost in self._trials())

    def quickest(self, seconds: float) -> list[MethodSpec]:
        """As many of the unfinished methods as are estimated to finish in this time, the quickest first."""
        costs = defaultdict[MethodSpec, float](float)
        for trial, cost in self._trials():
            costs[trial.spec] += cost
        order = sorted(costs, key=costs.__getitem__)
        totals = accumulate(costs[spec] for spec in order)
        return [spec for spec, total in zip(order, totals, strict=True) if total <= seconds]

    def seconds_if_cut(self, rows: int, labels: int) -> float:
        """The estimate for starting afresh with `max_rows` and `max_labels`."""
        return sum(
            splits * _seconds(spec, min(size, size * rows // study.rows), study, labels)
            for study in self.comparison.studies
            for size, splits in Counter(split.train_rows for split in study.splits).items()
            for spec in self.comparison.contenders
        )

    def run(
        self,
        *,
        jobs: int = 1,
        scheduler: str | None = None,
        on_change: Callable[[Comparison], None] | None = None,
    ) -> Comparison:
        """Reports to `progress.watch`, which may also cancel it; `comparison` then has what was done."""
        if isinstance(jobs, bool) or not isinstance(jobs, int) or jobs == 0 or jobs < -1:
            raise SettingError(f"jobs must be a number of processes, or -1 for all cores, not {jobs!r}.")
        trials = self._trials()
        costs = {trial.address: cost for trial, cost in trials}
        total, done = sum(costs.values()), 0.0
        calls = (
            (self._prepared[trial.address[0]].sides, trial)
            for trial, _ in trials
            if not self._has_failed(trial)
        )

        def in_this_thread() -> Generator[TrialResult, None, None]:
            for sides, trial in calls:
                with progress.stage(done / total, (done + costs[trial.address]) / total):
                    outcome = run_trial(sides, trial)
                yield outcome

        if trials and scheduler:
            outcomes = workers.on_cluster(run_trial, calls, scheduler, lost=_killed_its_workers)
        elif trials and jobs != 1:
            outcomes = workers.in_processes(run_trial, calls, jobs)
        else:
            outcomes = in_this_thread()
        environment = current_environment()
        with closing(outcomes):
            for outcome in outcomes:
                self._credit([environment])
                self._record(outcome)
                if on_change:
                    on_change(self.comparison)
                done += costs[outcome.address]
                progress.report(done / total)
        progress.report(1)
        return self.comparison

    def _trials(self) -> list[tuple[Trial, float]]:
        """What is left, with costs. Runs share the time equally, so a slow method holds up no other."""
        comparison, trials, spent = self.comparison, [], defaultdict[tuple[int, int], float](float)
        for index, prepared in enumerate(self._prepared):
            study, seconds = prepared.study, cache(_seconds)
            runs = [comparison.run(study, spec) for spec in comparison.contenders]
            for position, split in enumerate(prepared.splits):
                for column, spec in enumerate(comparison.contenders):
                    if not runs[column].failure and position not in runs[column].folds:
                        address, tallied = (index, column, position), study.is_tallied(position)
                        trial = Trial(address, spec, split, comparison.protocol.empty_rows, tallied)
                        cost = seconds(spec, len(split.train), study, len(study.labels))
                        spent[index, column] += cost
                        trials.append((spent[index, column], trial, cost))
        return [(trial, cost) for _, trial, cost in sorted(trials, key=itemgetter(0))]

    def _has_failed(self, trial: Trial) -> bool:
        return bool(self.comparison.run(self.comparison.studies[trial.address[0]], trial.spec).failure)

    def _record(self, outcome: TrialResult) -> None:
        index, column, position = outcome.address
        study, spec = self.comparison.studies[index], self.comparison.contenders[column]
        run = self.comparison.run(study, spec)
        if isinstance(outcome.result, Failure):
            run = replace(run, failure=run.failure or outcome.result)
        else:
            run = run.with_fold(position, outcome.result, outcome.tally)
        self.comparison = self.comparison.with_run(study, spec, run)

    def _credit(self, environments: Iterable[Mapping[str, str]]) -> None:
        known = self.comparison.environments
        added = [environment for environment in environments if environment not in known]
        self.comparison = replace(self.comparison, environments=(*known, *added))


def usual_kind(datasets: Sequence[Dataset]) -> str:
    return "test-file" if all(data.test is not None for data in datasets) else "kfold"


def current_environment() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


def _seconds(spec: MethodSpec, rows: int, study: Study, most_labels: int) -> float:
    model, labels = make_model(spec.key, **spec.params), min(most_labels, len(study.labels))
    return _LEAST_SECONDS + estimate_seconds(model, rows, study.features, labels)


def _killed_its_workers(_: TrainTest, trial: Trial) -> TrialResult:
    return TrialResult(trial.address, Failure("Every worker that tried it died, perhaps for lack of memory."))
