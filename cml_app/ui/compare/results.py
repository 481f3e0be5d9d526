"""A comparison on the screen: its sentence and chart, and the sections below them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import plotly.graph_objects as go
import streamlit as st

from cml_app.session import datasets
from cml_app.ui import controls, widgets
from cml_app.ui.compare import handover
from cml_app.ui.text import literal
from cml_core.evaluation import (
    METRICS,
    Comparison,
    Study,
    confusion_figure,
    curves_figure,
    main_figure,
    times_figure,
)
from cml_core.export import (
    By,
    ResultTable,
    markdown_grid,
    metric_table,
    rank_table,
    study_table,
    to_latex,
    to_markdown,
)

_ALL, _BEST = "all", "best"


@dataclass(frozen=True)
class Selection:
    """What is on view. `metric` is the one that the sentence is about; no `study` means all of them."""

    comparison: Comparison
    metrics: list[str]
    metric: str
    study: Study | None

    @property
    def studies(self) -> list[Study]:
        return [self.study] if self.study else list(self.comparison.studies)

    @property
    def has_scores(self) -> bool:
        return any(run.folds for run in self.comparison.runs.values())

    @property
    def plotted(self) -> list[str]:
        """Ranks and learning curves have room for one metric."""
        return [self.metric] if self.study is None or self.study.sizes else self.metrics

    @property
    def verdict(self) -> str:
        return self.comparison.verdict(self.metric, self.study.name if self.study else None)

    @property
    def leader(self) -> str | None:
        """The method with the best mean, or the best mean rank."""
        if self.study:
            return next(iter(self.comparison.standing(self.study, self.metric).where("best")), None)
        test = self.comparison.rank_test(self.metric)
        return test.leader if test else None


def focus_controls(comparison: Comparison, metrics: list[str]) -> Selection:
    """Draw a choice of data set if there are several, and of metric if the chart has room for only one."""
    studies = comparison.studies
    metric = metrics[0]
    study: Study | None = studies[0]
    if len(studies) > 1 or studies[0].sizes:
        with st.container(horizontal=True):
            hidden = {"label_visibility": "collapsed"}
            if len(studies) > 1:
                titles = {_ALL: "Across data sets"} | {str(at): each.name for at, each in enumerate(studies)}
                position = controls.segments("Data set", titles, key="cmp.set", default=None, **hidden)
                study = None if position == _ALL else studies[int(position)]
            if study is None or study.sizes:
                titles = {key: METRICS[key].name for key in metrics}
                metric = controls.segments("Metric", titles, key="cmp.by", default=None, **hidden)
    return Selection(comparison, metrics, metric, study)


def _main_chart(shown: Selection) -> tuple[go.Figure, str] | None:
    return main_figure(shown.comparison, shown.study, shown.plotted)


def _draw(chart: tuple[go.Figure, str] | None) -> None:
    if chart:
        widgets.chart(chart[0], key="comparison", reading=chart[1])


def headline(shown: Selection) -> None:
    study = shown.study
    verdict = shown.verdict
    widgets.sentence(
        literal(f"With {study.sizes[-1]:,} training rows: {verdict}" if study and study.sizes else verdict)
    )
    _draw(_main_chart(shown))
    leader = next((spec for spec in shown.comparison.contenders if spec.name == shown.leader), None)
    if (
        study
        and leader
        and shown.metric == "hamming_loss"
        and (tally := shown.comparison.run(study, leader).tally)
    ):
        predicted = tally.confusion[:, :, 1].sum()
        true = tally.confusion[:, 1].sum()
        if predicted < true / 2:
            st.info(
                f"{literal(leader.name)} predicts only {predicted:,} labels where there are {true:,}, "
                "as Hamming loss rewards caution. To find more of them, choose the goal **F1**."
            )


def live(shown: Selection, so_far: Callable[[], Comparison]) -> Callable[[], None]:
    """Make a function that draws the results so far, reworking them only when another fold has finished."""

    @lru_cache(maxsize=1)
    def parts(comparison: Comparison) -> tuple[tuple[go.Figure, str] | None, list[ResultTable]]:
        found = [study_table(comparison, study, shown.metrics) for study in shown.studies]
        return _main_chart(replace(shown, comparison=comparison)), found

    def draw() -> None:
        comparison = so_far()
        chart, found = parts(comparison)
        _draw(chart)
        for study, table in zip(shown.studies, found, strict=True):
            _grid(table, titled=shown.study is None)
            dated = "" if study.time_order_position is None else " with the one in time order"
            done = (f"{each.name} {len(comparison.run(study, each).folds)}" for each in comparison.contenders)
            st.caption(literal(f"Splits finished, of {len(study.splits)}{dated}: {', '.join(done)}."))

    return draw


def _grid(table: ResultTable, titled: bool) -> None:
    if titled:
        st.markdown(f"**{literal(table.title)}**")
    st.markdown(markdown_grid(table, literal))


def result_table(table: ResultTable, titled: bool, said: str = "") -> None:
    """Draw a table with its notes, and its verdicts but for the one `said` already."""
    _grid(table, titled)
    if verdicts := [verdict for verdict in table.verdicts if verdict != said]:
        st.markdown("\n".join(f"- {literal(verdict)}" for verdict in verdicts))
    st.caption(literal(" ".join(table.notes)))


def table_section(shown: Selection) -> None:
    comparison = shown.comparison
    metrics = shown.metrics
    if shown.study:
        result_table(study_table(comparison, shown.study, metrics), False, shown.verdict)
    else:
        for table in (metric_table(comparison, shown.metric), rank_table(comparison, metrics)):
            result_table(table, True, shown.verdict)
    by: By = "data-set" if shown.study else "metric"
    with st.container(horizontal=True, vertical_alignment="center"):
        widgets.table_download("Summary", comparison.summary(metrics), "comparison")
        widgets.table_download("Every fold", comparison.scores(), "folds")
        widgets.table_download("Differences", comparison.differences(metrics), "differences")
        if len(comparison.studies) > 1:
            widgets.table_download("Mean ranks", comparison.ranks(metrics), "ranks")
        widgets.download("Markdown", lambda: to_markdown(comparison, metrics, by), "comparison.md")
        widgets.download("LaTeX", lambda: to_latex(comparison, metrics, by), "comparison.tex")
    _use_method(shown)


def _method_control(label: str, names: list[str], key: str, shown: Selection) -> str:
    """Draw a choice of method.

    The best is an option of its own. As a default, a browser would send an earlier winner back.
    """
    titles = {_BEST: "The best method"} | {name: name for name in names}
    name = controls.select(label, titles, key=key, width=320)
    if name != _BEST:
        return name
    return shown.leader if shown.leader in names else names[0]


def _use_method(shown: Selection) -> None:
    comparison = shown.comparison
    digest = datasets.dataset().digest
    study = next((study for study in shown.studies if study.digest == digest), shown.studies[0])
    specs = {spec.name: spec for spec in comparison.contenders if comparison.run(study, spec).folds}
    if specs:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = _method_control("Predict new rows with", list(specs), "cmp.use", shown)
            handover.use_method(comparison, study, specs[name])


def label_section(shown: Selection, study: Study) -> None:
    comparison = shown.comparison
    runs = {each.name: comparison.run(study, each) for each in comparison.contenders}
    tallies = {name: run.tally for name, run in runs.items() if run.tally and not run.failure}
    if not tallies:
        st.caption("No method has results yet.")
        return
    positives = next(iter(tallies.values())).confusion[:, 1].sum(axis=1)
    commonest = study.labels[positives.argmax()]
    name = controls.select("Label", study.labels, key="cmp.label", default=commonest, width=400)
    label = study.labels.index(name)
    is_constant = next(iter(tallies.values())).curve(label).empty
    widgets.chart(
        curves_figure(comparison, study, label),
        key="label-curves",
        reading="This label never varies in the test rows, so it has only a calibration curve."
        if is_constant
        else "In the first two, higher is better. In the third, honest probabilities lie on the diagonal, "
        "and larger dots hold more rows. Folds are pooled.",
    )
    method = _method_control("Decisions of", list(tallies), "cmp.of", shown)
    tally = tallies[method]
    left, right = st.columns([2, 3.6])
    with left:
        reading = f"Test rows by truth and the decision of {literal(method)}, for {literal(name)}."
        widgets.chart(confusion_figure(tally, label), key="confusion", reading=reading)
    with right:
        table = tally.by_label().round(3)
        table.insert(0, "Label", study.labels)
        config = {"Label": widgets.label_column("Label", study.labels)}
        widgets.table(table, key="by-label", height=260, column_config=config)


def time_section(shown: Selection, study: Study) -> None:
    reading = "Processor time on one thread, with any tuning. For an estimator of your own, elapsed time."
    widgets.chart(times_figure(shown.comparison, study), key="times", reading=reading)


def metrics_section() -> None:
    rows = [
        f"| {metric.name} | {metric.direction.capitalize()} | {metric.definition} |"
        for metric in METRICS.values()
    ]
    st.markdown("\n".join(["| Metric | Direction | Definition |", "| --- | --- | --- |", *rows]))


def study_control(shown: Selection) -> Study:
    """Give the data set on view, or a choice of one if the page shows them all."""
    by_name = {study.name: study for study in shown.studies}
    return shown.study or by_name[controls.select("Data set", list(by_name), key="cmp.on", width=400)]
