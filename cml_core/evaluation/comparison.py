"""A comparison's results, and the tables that are read from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.errors import SettingError
from cml_core.evaluation import drift, score_figures, verdicts
from cml_core.evaluation.metrics import DEFAULT_METRICS, METRICS, find_metric
from cml_core.evaluation.protocols import Protocol
from cml_core.evaluation.records import BASELINE, NUMERICS, MethodRun, RunKey, Study, run_key
from cml_core.evaluation.significance import PairedTest, RankTest, Standing, rank_test
from cml_core.evaluation.specs import MethodSpec
from cml_core.result import Result
from cml_core.wording import count, listing


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """Methods scored on shared splits of one or more data sets. It may be unfinished.

    `compare` and `load_comparison` make one. `studies` describes its data sets and `contenders` its
    methods; `environments` holds the package versions of each installation that contributed scores.

    >>> from cml_core import compare, load_sample
    >>> comparison = compare(load_sample("hobbies"), ["prior", "br"])
    >>> comparison.summary(["ranking_loss"])[["method", "best"]]
            method   best
    0  Frequencies  False
    1           BR   True
    >>> figure = comparison.plot(["ranking_loss", "micro_f1"])
    """

    protocol: Protocol
    studies: tuple[Study, ...]
    contenders: tuple[MethodSpec, ...]
    runs: Mapping[RunKey, MethodRun]
    environments: tuple[Mapping[str, str], ...]

    def scores(self) -> pd.DataFrame:
        """Give a row for each data set, method and split, with every metric and the times taken.

        If any method was tuned, the column `chosen` has the values that it chose.
        """
        times = ["fit_seconds", "predict_seconds"]
        rows = [
            {"data_set": study.name, "method": spec.name, "split": position}
            | study.splits[position]._asdict()
            | {**fold.scores, "fit_seconds": fold.fit_seconds, "predict_seconds": fold.predict_seconds}
            | {"chosen": fold.choice}
            for study in self.studies
            for spec in self.contenders
            for position, fold in sorted(self.run(study, spec).folds.items())
            if position != study.time_order_position
        ]
        where = ["data_set", "method", "split", "repeat", "train_rows", "test_rows"]
        tuning = ["chosen"] if any(row["chosen"] for row in rows) else []
        return pd.DataFrame(rows, columns=[*where, *METRICS, *times, *tuning])

    def frame(self) -> pd.DataFrame:
        """Give the `summary` of the usual metrics."""
        return self.summary()

    # The manual promises a table here. The sentence is `verdict`.
    def summary(self, metrics: Sequence[str] = DEFAULT_METRICS) -> pd.DataFrame:  # type: ignore[override]
        """Give a row for each data set, metric and method (and size, on a learning curve): mean, error,
        tests.

        Where the labels drift, the column `in_time_order` has the score on the latest rows.
        """
        tables = []
        for study in self.studies:
            sizes: Sequence[int | None] = study.sizes
            for size in sizes or [None]:
                for metric in metrics:
                    where = {"data_set": study.name} | ({"train_rows": size} if size else {})
                    table = self.standing(study, metric, size).table.reset_index()
                    if self.drifts(study):
                        table["in_time_order"] = table["method"].map(self.in_time_order(study, metric))
                    tables.append(table.assign(**where, metric=metric)[[*where, "metric", *table]])
        return pd.concat(tables, ignore_index=True)

    def table(self, metric: str = DEFAULT_METRICS[0]) -> pd.DataFrame:
        """Give the means of one metric, with a row for each data set and a column for each method."""
        means = {study.name: self.standing(study, metric).table["mean"] for study in self.studies}
        names = pd.Index([spec.name for spec in self.contenders], name="method")
        return pd.DataFrame(means, index=names).T.rename_axis("data_set")

    def differences(
        self, metrics: Sequence[str] = DEFAULT_METRICS, against: str | None = None
    ) -> pd.DataFrame:
        """Give each method's `gain` over the one named `against`, or else over the best, on each data set.

        A gain is positive where the method is better, whichever way the metric runs. `low` and `high` bound
        its 95% interval, `p_value` is corrected for the number of methods, and `won` and `lost` count splits.
        """
        if against not in (None, *(spec.name for spec in self.contenders)):
            raise SettingError(f"This comparison has no method called {against!r}.")
        rows = []
        for study, metric in product(self.studies, metrics):
            standing = self.standing(study, metric)
            reference = against or standing.best
            if reference in standing.finished:
                tests = standing.against(against) if against else standing.against_best
                rows += [(study.name, metric, name, reference, *test) for name, *test in tests.itertuples()]
        table = pd.DataFrame(rows, columns=["data_set", "metric", "method", "against", *PairedTest._fields])
        return table.astype(dict.fromkeys(["won", "lost", "splits"], int))

    def verdict(self, metric: str = DEFAULT_METRICS[0], data_set: str | None = None) -> str:
        """Say what `metric` shows, in plain words: on the named data set, or else across all of them."""
        if study := self._study(data_set):
            standing = self.standing(study, metric)
            verdict = verdicts.on_one_data_set(standing)
            if standing.best and self.drifts(study):
                verdict += verdicts.on_time_order(
                    standing.best, self.in_time_order(study, metric)[standing.best]
                )
            return verdict
        return verdicts.across_data_sets(self.rank_test(metric), find_metric(metric))

    def plot(self, metrics: Sequence[str] = DEFAULT_METRICS, data_set: str | None = None) -> go.Figure:
        """Draw the Compare page's figure: every split's `metrics` on one data set.

        A learning curve shows the first metric only. So does the critical-difference diagram, which is
        drawn if there are several data sets and none is named.
        """
        metrics = [metrics] if isinstance(metrics, str) else metrics
        study = self._study(data_set)
        if study is None:
            if not (test := self.rank_test(metrics[0])):
                raise SettingError(self.verdict(metrics[0]))
            return score_figures.critical_difference_figure(test, metrics[0])
        styles = score_figures.method_lines(self.contenders)
        if study.sizes:
            means = self.learning_curve(study, metrics[0])
            errors = self.learning_curve(study, metrics[0], "standard_error")
            return score_figures.learning_curve_figure(means, errors, metrics[0], styles)
        return score_figures.scores_figure([self.standing(study, metric) for metric in metrics], styles)

    def _preview(self) -> tuple[str, pd.DataFrame]:
        table = self.summary()
        where = list(table.loc[:, :"method"].columns.drop("metric"))
        means = table.pivot_table("mean", where, "metric", sort=False)
        return f"{self.describe()} {self.verdict()}", means

    def describe(self) -> str:
        on = listing([study.name for study in self.studies])
        return f"{count(len(self.contenders), 'method')} on {on}. {self.protocol.describe()}."

    def _study(self, name: str | None) -> Study | None:
        """Give the data set of this name. Without a name, the only one, or None if there are several."""
        named = [study for study in self.studies if name in (None, study.name)]
        if not named:
            raise SettingError(f"This comparison has no data set called {name!r}.")
        return named[0] if len(named) == 1 else None

    def run(self, study: Study, spec: MethodSpec) -> MethodRun:
        return self.runs.get(run_key(self.protocol, study, spec), MethodRun())

    def run_keys(self) -> list[RunKey]:
        return [run_key(self.protocol, study, each) for study in self.studies for each in self.contenders]

    def with_run(self, study: Study, spec: MethodSpec, run: MethodRun) -> "Comparison":
        return replace(self, runs={**self.runs, run_key(self.protocol, study, spec): run})

    def unfinished(self) -> list[tuple[Study, MethodSpec]]:
        """Give the runs that have neither failed nor been scored on every split."""
        return [
            (study, spec)
            for study in self.studies
            for spec in self.contenders
            if not (run := self.run(study, spec)).failure and not run.is_complete(study)
        ]

    def standing(self, study: Study, metric: str, size: int | None = None) -> Standing:
        if (study, metric, size) not in self._standings:
            self._standings[study, metric, size] = self._standing(study, metric, size)
        return self._standings[study, metric, size]

    @cached_property
    def _standings(self) -> dict[tuple[Study, str, int | None], Standing]:
        return {}

    def _standing(self, study: Study, metric: str, size: int | None) -> Standing:
        found = find_metric(metric)
        positions = study.positions(size)
        runs = {spec.name: self.run(study, spec) for spec in self.contenders}
        values = {
            name: [run.folds[at].scores[metric] if at in run.folds else np.nan for at in positions]
            for name, run in runs.items()
            if run.folds and not run.failure
        }
        # On a learning curve every size has the same test rows, and so the same overlap as the largest.
        tested = np.mean([study.splits[position].test_rows for position in positions])
        test_to_train = tested / max(study.rows - tested, 1)
        return Standing(
            pd.DataFrame(values, index=positions, dtype=float),
            found,
            finished=[
                name for name in values if runs[name].is_complete(study) and not self.is_outdated(runs[name])
            ],
            baseline=next((each.name for each in self.contenders if each.key == BASELINE), None),
            test_to_train=test_to_train if self.protocol.corrected_test else 0.0,
            step=found.step(float(tested), len(study.labels)) if self.protocol.corrected_test else 0.0,
        )

    def is_outdated(self, run: MethodRun) -> bool:
        """Say whether other scores here come from later numerics, so that no test may mix the two."""
        return bool(run.folds) and run.numerics < self.numerics

    @cached_property
    def numerics(self) -> int:
        """The latest version of the numerics that any of the scores come from."""
        return max((run.numerics for run in self.runs.values() if run.folds), default=NUMERICS)

    def in_time_order(self, study: Study, metric: str) -> pd.Series:
        """Give each method's score on the latest rows, when trained on the earlier ones."""
        position = study.time_order_position
        found = pd.Series(np.nan, [spec.name for spec in self.contenders])
        for spec in self.contenders:
            if position is not None and (fold := self.run(study, spec).folds.get(position)):
                found[spec.name] = fold.scores[metric]
        return found

    def drifts(self, study: Study) -> bool:
        """Say whether a label's frequency changes with the date, or a method does worse in time order."""
        if study.time_order_position is None:
            return False
        shuffled = self.standing(study, "hamming_loss")
        ordered = self.in_time_order(study, "hamming_loss")
        return bool(study.drifting_labels) or any(
            drift.is_worse_than_shuffled(
                shuffled.values[name].to_numpy(), ordered[name], len(ordered), shuffled.step
            )
            for name in shuffled.finished
        )

    def rank_test(self, metric: str) -> RankTest | None:
        """Rank the methods that finished on every data set; None without two of each."""
        if metric not in self._rank_tests:
            means = pd.DataFrame([self.standing(study, metric).finished_means for study in self.studies])
            means = means.dropna(how="all").dropna(axis=1)
            is_enough = min(means.shape) >= 2
            self._rank_tests[metric] = (
                rank_test(means, METRICS[metric].higher_is_better) if is_enough else None
            )
        return self._rank_tests[metric]

    @cached_property
    def _rank_tests(self) -> dict[str, RankTest | None]:
        return {}

    def ranks(self, metrics: Sequence[str] = DEFAULT_METRICS) -> pd.DataFrame:
        """Give a row for each metric and method that `rank_test` covers: its mean rank, and the two tests."""
        columns = ["metric", "method", "mean_rank", "as_good", "friedman_p", "critical_difference"]
        rows = [
            (metric, name, rank, not test.differ(test.leader, name), test.p_value, test.critical_difference)
            for metric in metrics
            if (test := self.rank_test(metric))
            for name, rank in test.mean_ranks.items()
        ]
        return pd.DataFrame(rows, columns=columns)

    def learning_curve(self, study: Study, metric: str, column: str = "mean") -> pd.DataFrame:
        """Give a row for each method and a column for each training size."""
        return pd.DataFrame({size: self.standing(study, metric, size).table[column] for size in study.sizes})

    def times(self, study: Study) -> pd.DataFrame:
        """Give each method's mean seconds to fit and to predict one split."""
        scores = self.scores()
        chosen = scores[(scores["data_set"] == study.name) & scores["split"].isin(study.positions())]
        return chosen.groupby("method", sort=False)[["fit_seconds", "predict_seconds"]].mean()

    def problems(self, study: Study) -> list[str]:
        """Write a sentence for each method that failed or has not finished."""
        found = []
        for spec in self.contenders:
            run = self.run(study, spec)
            if run.failure:
                found.append(f"{spec.name} failed on {study.name}: {run.failure.message}")
            elif not run.folds:
                found.append(f"{spec.name} has not been run.")
            elif not run.is_complete(study):
                done = f"{len(run.folds)} of {len(study.splits)} splits"
                found.append(f"{spec.name} has finished {done}, so the tests leave it out.")
            elif self.is_outdated(run):
                found.append(
                    f"{spec.name} has an older version's scores and cannot be refitted here, "
                    "so the tests leave it out."
                )
        return found
