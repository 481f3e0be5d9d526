from dataclasses import dataclass, field, replace
from functools import partial

import streamlit as st

from cml_app.runtime import jobs, visitors
from cml_app.runtime.cache import cached
from cml_app.session import url_state
from cml_app.ui import controls, widgets
from cml_app.ui.compare import results, saving
from cml_app.ui.text import literal
from cml_core import progress
from cml_core.data import Dataset
from cml_core.errors import SettingError
from cml_core.evaluation import METRICS, PAPERS, Comparison, Protocol, figures
from cml_core.evaluation.experiment import Experiment
from cml_core.evaluation.papers import Paper
from cml_core.evaluation.saved import to_json
from cml_core.evaluation.trials import prepare
from cml_core.export import comparison_tables as tables
from cml_core.io import load_benchmark
from cml_core.io.benchmarks import is_available
from cml_core.wording import count, duration, listing

_ALL = "all"
_COLOURS = {"does not hold": "orange", "holds": "blue", "inconclusive": "gray"}


@dataclass
class _Reproductions:
    """By paper, the results that stand in for the stored ones: where they are from, in Markdown, and them."""

    shown: dict[str, tuple[str, Comparison]] = field(default_factory=dict)
    job: jobs.Job | None = None
    unfinished: Comparison | None = None
    """What the latest run has done so far, if it has not ended."""


@cached
def _stored(key: str) -> Comparison:
    return PAPERS[key].stored()


def warm(_: Dataset) -> None:
    for key, paper in PAPERS.items():
        paper.judge(_stored(key))


def show() -> None:
    mine = visitors.tab_state(_Reproductions)
    titles = {key: paper.authors for key, paper in PAPERS.items()}
    with st.container(horizontal=True, vertical_alignment="center"):
        paper = PAPERS[controls.segments("Paper", titles, key="paper", label_visibility="collapsed")]
        st.caption(f"*{paper.title}*", width="stretch")
    comparison = _source_controls(paper, mine)
    if mine.job and jobs.is_awaited(mine.job):
        jobs.show_progress(mine.job, "Running afresh. Its results will replace those below")
    elif mine.job and mine.job.error:
        st.error(f"The run stopped: {literal(mine.job.error)}", icon=":material/error:")
    elif mine.unfinished and paper.is_reproduced_by(mine.unfinished):
        kept = count(len(mine.unfinished.scores()), "finished fit is", "finished fits are")
        st.info(f"Cancelled. {kept} kept, and **Run afresh** with the same settings goes on from there.")
    widgets.sentence(literal(paper.summary(comparison)))
    names = {_ALL: "All data sets"} | {study.name: study.name for study in comparison.studies}
    with st.container(horizontal=True, vertical_alignment="center"):
        name = controls.segments("Data set", names, key="paper.set", label_visibility="collapsed")
        st.caption(literal(f"{comparison.protocol.describe()}."), width="stretch")
    if study := next((study for study in comparison.studies if study.name == name), None):
        results.result_table(tables.paper_table(paper, comparison, study), titled=False)
        widgets.chart(comparison.plot(paper.metrics, name), key="papers", reading=figures.SCORES_GUIDE)
        figure = f"comparison.plot(paper.metrics, {name!r})"
    else:
        figure = _overview(paper, comparison)
    st.caption(literal(" ".join(paper.caveats)))
    with st.container(horizontal=True):
        widgets.download("LaTeX", lambda: tables.to_latex(comparison, paper.metrics), f"{paper.key}.tex")
        widgets.download("Every split (JSON)", lambda: to_json(comparison), f"{paper.key}.json")
    loading = (
        f"load_comparison('{paper.key}.json')  # from the button above"
        if paper.key in mine.shown
        else "paper.stored()"
    )
    widgets.python(
        f"from cml_core.evaluation import PAPERS{', load_comparison' * (paper.key in mine.shown)}\n"
        f"paper = PAPERS[{paper.key!r}]\ncomparison = {loading}\n"
        f"print(*paper.judge(comparison), sep='\\n')\nfigure = {figure}",
        load=False,
    )


def _overview(paper: Paper, comparison: Comparison) -> str:
    """Our figures against the paper's, or else the ranks; then the claims. Returns the figure's Python."""
    if any(len(paper.published_on(comparison, study)) for study in comparison.studies):
        widgets.chart(paper.plot(comparison), key="papers", reading=figures.PUBLISHED_GUIDE)
        code = "paper.plot(comparison)"
    else:
        titles = {key: METRICS[key].name for key in paper.metrics}
        metric = controls.segments("Metric", titles, key="paper.by", label_visibility="collapsed")
        study = comparison.studies[0] if len(comparison.studies) == 1 else None
        if chart := figures.main_figure(comparison, study, [metric]):
            widgets.chart(chart[0], key="papers", reading=chart[1])
        code = f"comparison.plot([{metric!r}])"
    if claims := sorted(paper.judge(comparison), key=lambda claim: list(_COLOURS).index(claim.outcome)):
        rows = [
            f"| {literal(claim)} | :{_COLOURS[outcome]}-badge[{outcome}] | {literal(evidence)} |"
            for claim, outcome, evidence in claims
        ]
        st.markdown("\n".join(["| Claim | Here | Evidence |", "| --- | --- | --- |", *rows]))
        st.caption(
            "A cell is one data set and one metric. A claim holds if most of its cells detectably agree, and "
            "does not if most detectably disagree. The rules are this project's reading of the paper."
        )
    return code


def _source_controls(paper: Paper, mine: _Reproductions) -> Comparison:
    """Say where the results are from, and offer others."""
    stored = f"Stored results, not computed now: `cml-explorer reproduce {paper.key}` measured them"
    origin, comparison = mine.shown.get(paper.key) or (stored, _stored(paper.key))
    on = listing([study.name for study in comparison.studies], most=8)
    with st.container(horizontal=True, vertical_alignment="center", gap="small", key="scope"):
        st.caption(f"{origin} on {literal(on)}.", width="content")
        with st.popover("Run afresh", type="tertiary"), st.container(width=420), widgets.friendly_errors():
            _run_controls(paper, mine)
        with st.popover("Open saved", type="tertiary"), st.container(width=360), widgets.friendly_errors():
            if opened := saving.dropped_comparison("A file from reproduce --save"):
                _open(*opened, mine)
        if paper.key in mine.shown and st.button("Back to the stored results", key="stored", type="tertiary"):
            del mine.shown[paper.key]
            st.rerun()
    return comparison


def _open(name: str, comparison: Comparison, mine: _Reproductions) -> None:
    keys = [key for key, paper in PAPERS.items() if paper.is_reproduced_by(comparison)]
    if not keys:
        raise SettingError(f"{name} has neither paper's methods and protocol. Open it on the Compare page.")
    mine.shown[keys[0]] = f"Saved in **{literal(name)}**, and measured", comparison
    url_state.put("paper", keys[0])
    st.rerun()


def _run_controls(paper: Paper, mine: _Reproductions) -> None:
    names = controls.multiselect(
        "Data sets", paper.data_sets, key=f"{paper.key}.on", default=paper.data_sets, wrap=True
    )
    usual, stored = paper.protocol.repeats or 1, _stored(paper.key)
    with st.container(horizontal=True):
        repeats = controls.number("Repeats", 1, 100, key=f"{paper.key}.repeats", default=usual)
        seed = controls.number("Seed", 0, 2**31 - 1, key="paper.seed", default=0)
    runs = [
        stored.run(study, spec)
        for study in stored.studies
        if study.name in names
        for spec in stored.contenders
    ]
    measured = sum(fold.fit_seconds + fold.predict_seconds for run in runs for fold in run.folds.values())
    seconds = measured * repeats / (stored.protocol.repeats or 1)
    absent = [name for name in names if not is_available(name)]
    fetching = f" It first downloads {listing(absent)} from MULAN's repository." if absent else ""
    st.caption(f"At the speed of the stored run, this takes {duration(seconds)}.{fetching}")
    title = "Download and run" if absent else "Run"
    if st.button(title, key="run", type="primary", disabled=not names or jobs.is_awaited(mine.job)):
        protocol = replace(paper.protocol, repeats=repeats, seed=seed)
        work = partial(_reproduce, paper, names, protocol, mine)
        mine.job = jobs.submit((paper.key, *names, protocol), work, seconds=seconds)
        st.rerun()


def _reproduce(paper: Paper, names: list[str], protocol: Protocol, mine: _Reproductions) -> None:
    """A run that was cancelled goes on from where it stopped."""
    with progress.stage(0, 0.01):
        datasets = [load_benchmark(name, download=True) for name in names]
    experiment = Experiment(prepare(datasets, protocol), paper.methods)
    if mine.unfinished:
        experiment.reuse(mine.unfinished)
    finished = experiment.run(on_change=partial(setattr, mine, "unfinished"))
    mine.shown[paper.key], mine.unfinished = ("Computed afresh by this server", finished), None
