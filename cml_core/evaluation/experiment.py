"""Running a comparison: every method on every split, skipping what is already known."""

import platform
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from importlib import metadata
from itertools import accumulate, product
from operator import itemgetter

from cml_core import progress
from cml_core._version import __version__
from cml_core.components.text import embed_texts
from cml_core.data import Dataset
from cml_core.errors import SettingError
from cml_core.evaluation import workers
from cml_core.evaluation.comparison import Comparison
from cml_core.evaluation.estimators import is_estimator, parts_of
from cml_core.evaluation.protocols import Protocol
from cml_core.evaluation.records import NUMERICS, Failure, MethodRun, run_key
from cml_core.evaluation.specs import DEFAULT_METHODS, MethodChoice, MethodSpec, method_specs
from cml_core.evaluation.trials import (
    SplitData,
    Trial,
    TrialResult,
    failure_of,
    prepare,
    run_trial,
)

_PACKAGES = ("numpy", "scipy", "pandas", "scikit-learn")
_LEAST_SECONDS = 0.02
_EMBEDDING_SHARE = 0.25


def compare(
    data: Dataset | Sequence[Dataset],
    methods: Iterable[MethodChoice] = DEFAULT_METHODS,
    protocol: Protocol | None = None,
    *,
    reuse: Comparison | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> Comparison:
    """Score methods on the same splits of each data set, and test the differences.

    A method that fails is named in the result's notes, and the others keep their scores.

    Args:
        data: One data set or several. Labels may be NaN where they are unknown.
        methods: Each is a key, "key:parameter=value", a scikit-learn estimator for multi-label data,
            (key or estimator, parameters), or (a name, any of these). A parameter with a list of values,
            or values joined by "/", is tuned inside each training split: for Hamming loss, or for the
            metric given as the parameter `tune_for`.
        protocol: By default the data's own test file if it has one, else 5-fold cross-validation.
        reuse: An earlier comparison. Its scores for the same data, protocol and method are kept, unless
            they come from another version of the numerics.
        jobs: The number of processes, or -1 for one on each core. The scores do not depend on it.
        scheduler: The address of a Dask scheduler, to run there.

    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from cml_core import load_sample
    >>> methods = ["br", ("Near", KNeighborsClassifier()), ("mlknn", {"n_neighbors": [5, 20]})]
    >>> compare(load_sample("hobbies"), methods, Protocol(folds=2)).table("ranking_loss").columns.tolist()
    ['BR', 'Near', 'ML-kNN (n_neighbors=5/20)']
    """
    datasets = [data] if isinstance(data, Dataset) else list(data)
    experiment = Experiment(prepare(datasets, protocol or Protocol(usual_kind(datasets))), methods)
    if reuse is not None:
        experiment.reuse(reuse)
    return experiment.run(jobs=jobs, scheduler=scheduler)


class Experiment:
    """A comparison under way. `comparison` is always whole and readable, and grows as trials finish."""

    def __init__(self, data: Sequence[SplitData], methods: Iterable[MethodChoice]) -> None:
        contenders = method_specs([methods] if isinstance(methods, str) or is_estimator(methods) else methods)
        self._prepared = data
        studies = tuple(prepared.study for prepared in self._prepared)
        self.comparison = Comparison(data[0].protocol, studies, contenders, {}, ())
        for prepared in self._prepared:
            for spec in contenders:
                try:
                    spec.check_size(len(prepared.study.labels))
                except SettingError as error:
                    refused = MethodRun(failure=failure_of(error))
                    self.comparison = self.comparison.with_run(prepared.study, spec, refused)

    def reuse(self, earlier: Comparison, *, retry: bool = True) -> None:
        """Take over its matching scores, but refit what another version of the numerics made.

        With `retry`, a run that failed goes on from where it stopped.
        """
        for study, spec in product(self.comparison.studies, self.comparison.contenders):
            ours = self.comparison.run(study, spec)
            known = earlier.runs.get(run_key(self.comparison.protocol, study, spec), MethodRun())
            if known.numerics != NUMERICS and not ours.failure:
                continue
            # A method that cannot be run here, such as one that a saved file only names, keeps its scores.
            failure = None if known.is_complete(study) else ours.failure or (None if retry else known.failure)
            if len(known.folds) > len(ours.folds):
                self.comparison = self.comparison.with_run(study, spec, replace(known, failure=failure))
                self._credit(earlier.environments)
            elif failure and not ours.is_complete(study):
                self.comparison = self.comparison.with_run(study, spec, replace(ours, failure=failure))

    @property
    def embeds(self) -> bool:
        """Whether a sentence model reads any of the data. Each process would embed the texts anew."""
        return any(prepared.sides.train.embed for prepared in self._prepared)

    def seconds_left(self) -> float:
        """Estimate roughly the time left, for one core."""
        return sum(cost for _, cost in self._trials())

    def quickest(self, seconds: float) -> list[MethodSpec]:
        """Choose as many of the unfinished methods as are estimated to finish in this time, the quickest
        first.
        """
        costs = defaultdict[MethodSpec, float](float)
        for trial, cost in self._trials():
            costs[trial.spec] += cost
        order = sorted(costs, key=costs.__getitem__)
        totals = accumulate(costs[spec] for spec in order)
        return [spec for spec, total in zip(order, totals, strict=True) if total <= seconds]

    def seconds_if_cut(self, rows: int, labels: int) -> float:
        """Give the estimate for starting afresh with `max_rows` and `max_labels`."""
        return sum(
            splits * _seconds(spec, min(size, size * rows // data.study.rows), data, labels)
            for data in self._prepared
            for size, splits in Counter(split.train_rows for split in data.study.splits).items()
            for spec in self.comparison.contenders
        )

    def run(
        self,
        *,
        jobs: int = 1,
        scheduler: str | None = None,
        on_change: Callable[[Comparison], None] | None = None,
    ) -> Comparison:
        """Run the fits, reporting to `progress.watch`. If that cancels, `comparison` has what was done."""
        if isinstance(jobs, bool) or not isinstance(jobs, int) or jobs == 0 or jobs < -1:
            raise SettingError(f"jobs must be a number of processes, or -1 for all cores, not {jobs!r}.")
        trials = self._trials()
        costs = {trial.address: cost for trial, cost in trials}
        total = sum(costs.values())
        done = 0.0
        if self.embeds:
            total /= 1 - _EMBEDDING_SHARE
            done = _EMBEDDING_SHARE * total
        calls = (
            (self._prepared[trial.address[0]].sides, trial)
            for trial, _ in trials
            if not self._has_failed(trial)
        )

        def in_this_thread() -> Generator[TrialResult, None, None]:
            for prepared in self._prepared if trials else ():
                with progress.stage(0, _EMBEDDING_SHARE if self.embeds else 0):
                    embed_texts(prepared.sides.train.features, prepared.sides.test.features)
            for sides, trial in calls:
                with progress.stage(done / total, (done + costs[trial.address]) / total):
                    outcome = run_trial(sides, trial)
                yield outcome

        if trials and scheduler:
            outcomes = workers.on_cluster(run_trial, calls, scheduler, self._scripts())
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
        """List what is left, with costs. Runs share the time equally, so a slow method holds up no other."""
        comparison = self.comparison
        trials = []
        spent = defaultdict[tuple[int, int], float](float)
        seconds = cache(_seconds)
        for index, prepared in enumerate(self._prepared):
            study = prepared.study
            runs = [comparison.run(study, spec) for spec in comparison.contenders]
            for position, split in enumerate(prepared.splits):
                for column, spec in enumerate(comparison.contenders):
                    if not runs[column].failure and position not in runs[column].folds:
                        address = (index, column, position)
                        tallied = study.is_tallied(position)
                        trial = Trial(address, spec, split, comparison.protocol, tallied)
                        cost = seconds(spec, len(split.train), prepared, len(study.labels))
                        spent[index, column] += cost
                        trials.append((spent[index, column], trial, cost))
        return [(trial, cost) for _, trial, cost in sorted(trials, key=itemgetter(0))]

    def _scripts(self) -> set[str]:
        """Give the single files that users' estimators come from, which a cluster's workers will not have."""
        estimators = [spec.estimator for spec in self.comparison.contenders if spec.estimator is not None]
        classes = {cls for each in estimators for part in parts_of(each) for cls in type(part).__mro__}
        modules = {sys.modules.get(cls.__module__) for cls in classes}
        return {
            each.__name__ for each in modules if each and each.__package__ == ""
        } - sys.stdlib_module_names

    def _has_failed(self, trial: Trial) -> bool:
        return bool(self.comparison.run(self.comparison.studies[trial.address[0]], trial.spec).failure)

    def _record(self, outcome: TrialResult) -> None:
        index, column, position = outcome.address
        study = self.comparison.studies[index]
        spec = self.comparison.contenders[column]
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
    ours = {"python": platform.python_version(), "cml-explorer": __version__}
    return ours | {package: metadata.version(package) for package in _PACKAGES}


def _seconds(spec: MethodSpec, rows: int, data: SplitData, most_labels: int) -> float:
    try:
        return _LEAST_SECONDS + spec.seconds(rows, data.width, min(most_labels, len(data.study.labels)))
    except SettingError:  # it will not be run
        return 0.0
