from dataclasses import dataclass, field

import streamlit as st

from cml_app.runtime import visitors
from cml_app.runtime.cache import cached
from cml_app.session import url_state
from cml_app.ui import controls, widgets
from cml_app.ui.compare import results, saving
from cml_app.ui.text import literal
from cml_core.data import Dataset
from cml_core.errors import SettingError
from cml_core.evaluation import (
    METRICS,
    PAPERS,
    PUBLISHED_GUIDE,
    SCORES_GUIDE,
    Comparison,
    Paper,
    main_figure,
    to_json,
)
from cml_core.export import paper_table, paper_to_latex
from cml_core.wording import listing

_ALL = "all"
_COLOURS = {"does not hold": "orange", "holds": "blue", "inconclusive": "gray"}


@dataclass
class _Reproductions:
    """By paper, the results that stand in for the stored ones: where they are from, in Markdown, and them."""

    shown: dict[str, tuple[str, Comparison]] = field(default_factory=dict)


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
    widgets.sentence(literal(paper.summary(comparison)))
    names = {_ALL: "All data sets"} | {study.name: study.name for study in comparison.studies}
    with st.container(horizontal=True, vertical_alignment="center"):
        name = controls.segments("Data set", names, key="paper.set", label_visibility="collapsed")
        st.caption(literal(f"{comparison.protocol.describe()}."), width="stretch")
    if study := next((study for study in comparison.studies if study.name == name), None):
        results.result_table(paper_table(paper, comparison, study), titled=False)
        widgets.chart(comparison.plot(paper.metrics, name), key="papers", reading=SCORES_GUIDE)
        figure = f"comparison.plot(paper.metrics, {name!r})"
    else:
        figure = _overview(paper, comparison)
    st.caption(literal(" ".join(paper.caveats)))
    with st.container(horizontal=True):
        widgets.download("LaTeX", lambda: paper_to_latex(paper, comparison), f"{paper.key}.tex")
        widgets.download("Every split (JSON)", lambda: to_json(comparison), f"{paper.key}.json")
    loading = "comparison = paper.stored()"
    if paper.key in mine.shown:
        loading = f"from cml_core import load_comparison\ncomparison = load_comparison('{paper.key}.json')"
    widgets.python(
        "from cml_core.evaluation import PAPERS\n"
        f"paper = PAPERS[{paper.key!r}]\n{loading}\n"
        f"print(*paper.judge(comparison), sep='\\n')\nfigure = {figure}",
        load=False,
    )


def _overview(paper: Paper, comparison: Comparison) -> str:
    """Draw our scores against the paper's, or else the ranks, and the claims. Return the figure's Python."""
    if any(len(paper.published_on(comparison, study)) for study in comparison.studies):
        widgets.chart(paper.plot(comparison), key="papers", reading=PUBLISHED_GUIDE)
        code = "paper.plot(comparison)"
    else:
        titles = {key: METRICS[key].name for key in paper.metrics}
        metric = controls.segments("Metric", titles, key="paper.by", label_visibility="collapsed")
        study = comparison.studies[0] if len(comparison.studies) == 1 else None
        if chart := main_figure(comparison, study, [metric]):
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
        with st.popover("Open saved", type="tertiary"), st.container(width=360), widgets.friendly_errors():
            if opened := saving.dropped_comparison(
                f"A file from `cml-explorer reproduce {paper.key} --save`"
            ):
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
