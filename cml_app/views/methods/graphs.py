"""Two methods' factor graphs side by side, and the network that LEAD learns."""

import numpy as np
import pandas as pd
import streamlit as st

from cml_app.session import datasets, method_choice
from cml_app.session.holdout import HoldoutSplit, confirm_fit
from cml_app.ui import controls, inside, widgets
from cml_app.ui.inside import Fit
from cml_app.ui.text import bold
from cml_app.views.methods import analysis, choosing
from cml_core._plotting.arrows import Arrow, arrow_graph
from cml_core._plotting.theme import plain
from cml_core._text import count, listing
from cml_core.data import Dataset
from cml_core.inspection._pairs import as_matrix, label_correlations, labels_of_strongest
from cml_core.inspection._structure.factor_graph import factor_graph
from cml_core.inspection._structure.structure import Structure, shape_parameters
from cml_core.methods import METHODS

_READS = {
    "features": "All read the features.",
    "nothing": "None reads the features.",
    "own count": "Each reads c, how many neighbours have its label.",
    "evidence": "e is the neighbours' evidence for all labels.",
    "evidence and features": "e is the neighbours' evidence for all labels. All read the features too.",
}


def side_by_side(study: HoldoutSplit) -> None:
    titles = {key: inside.method_title(key) for key in METHODS}
    columns = st.columns([3, 3, 6])
    with columns[0]:
        left = controls.select("Method", titles, key="me.left", default="br")
    with columns[1]:
        others = {key: title for key, title in titles.items() if key != left}
        right = controls.select("Beside", others, key="me.right", default="cmm" if left != "cmm" else "br")
    with columns[2]:
        usual = analysis.usual_labels(study.train)
        picked = controls.multiselect(
            "Labels to draw",
            study.names,
            key="me.labels",
            default=usual,
            max_selections=analysis.MOST_DRAWN,
            wrap=True,
        )
    drawn = analysis.with_labels(study.train, sorted(picked or usual))
    fits = [
        Fit(drawn, study.test, key, shape_parameters(method_choice.parameters(key))) for key in (left, right)
    ]
    for fit in fits:
        confirm_fit(drawn, fit.method, fit.parameters)
    structures = [analysis.structure(drawn, fit.method, fit.parameters) for fit in fits]
    widgets.sentence(_contrast(datasets.dataset(), fits, structures))
    for side, column in enumerate(st.columns(2, gap="large")):
        with column:
            _panel(fits[side], structures[side], ("left", "right")[side])
    widgets.python(
        "from cml_core.insight.structure import structure_of\n"
        f"train = train.select_labels({fits[0].names!r})\n"
        + "".join(
            f"{name} = structure_of({fit.code})\n" for name, fit in zip(("left", "right"), fits, strict=True)
        )
        + "print(left.factors, right.factors)",
        study=study,
    )


def _contrast(whole: Dataset, fits: list[Fit], structures: list[Structure]) -> str:
    names = [bold(inside.method_title(fit.method, short=True)) for fit in fits]
    drawn, total = len(fits[0].names), whole.labels.shape[1]
    first, second = (
        structure.subproblems * (method_choice.parameters(fit.method).get("bags") or 1)
        for fit, structure in zip(fits, structures, strict=True)
    )
    text = f"For {count(drawn, 'label')}, {names[0]} fits {count(first, 'subproblem')}"
    text += f" and {names[1]} fits {second:,}."
    if drawn == total:
        return text
    needs = []
    for name, fit in zip(names, fits, strict=True):
        cost = analysis.cost(whole, fit.method)
        amount = "is refused" if cost.subproblems is None else f"needs {cost.subproblems:,}"
        needs.append(f"{name} {amount}" + f" (:orange[{cost}])" * cost.is_trouble)
    return f"{text} For all {total:,}, {needs[0]} and {needs[1]}."


def _panel(fit: Fit, structure: Structure, side: str) -> None:
    info, members = METHODS[fit.method], structure.members
    member = controls.read_choice(f"me.{side}.member", range(1, members + 1))
    part = structure.of_member(member - 1)
    reading = "The squares are trained as one." if structure.is_joint else "A square is a classifier."
    if any(factor.given for factor in part.factors):
        reading = "A square predicts along its solid line and reads its dotted ones."
    which = f" Member {member} of {members}." if members > 1 else ""
    widgets.chart(
        factor_graph(part, fit.names, inside.method_title(fit.method)),
        key=f"factor-graph-{side}",
        reading=f"{reading} {_READS[structure.reads]}{which}",
    )
    st.latex(part.latex())
    st.markdown(info.summary)
    if fit.method in analysis.UNCOUNTED:
        st.caption(analysis.UNCOUNTED[fit.method])
    if members > 1:
        controls.steps("Member of the ensemble", range(1, members + 1), key=f"me.{side}.member")
    st.caption(f"In general, $\\;{info.formula}$. {info.citation}.")
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover("Parameters", icon=":material/tune:"), st.container(width=340):
            choosing.parameter_controls(fit.method)
        choosing.use_toggle(fit.method)


def learnt_network(study: HoldoutSplit) -> None:
    with st.container(horizontal=True, gap="large"):
        method_choice.parameter_control("lead", "max_parents", width=340)
        inside.label_count_control(len(study.names))
    fit = inside.chosen_fit(study, "lead")
    names, phi, network = fit.names, label_correlations(study.train.labels), fit.model.network_
    edges = sorted(network.edges, key=lambda edge: -abs(np.nan_to_num(phi[edge])))
    strengths = np.nan_to_num([abs(phi[edge]) for edge in edges]) + 1
    matrix = as_matrix(strengths, np.array(edges, int).reshape(-1, 2), len(names))
    shown = labels_of_strongest(matrix, inside.read_label_count(len(names)))
    widgets.sentence(_about_network(edges, names))
    arrows = [
        Arrow(i, j, float(np.nan_to_num(phi[i, j])), f"{plain(names[j])} reads {plain(names[i])}")
        for i, j in edges
    ]
    left_out = f" Of {len(names)} labels, these are in the most correlated arrows." * (
        len(shown) < len(names)
    )
    widgets.chart(
        arrow_graph(names, shown, arrows),
        key="lead-network",
        reading="The label at an arrow's head reads the one at its tail. Blue pairs go together, orange ones "
        f"apart. Either direction often fits as well, so an arrow is not a cause.{left_out}",
    )
    with st.expander("The arrows", icon=":material/table:"):
        table = pd.DataFrame(
            [(names[i], names[j], phi[i, j]) for i, j in edges], columns=["Parent", "Child", "φ"]
        )
        widgets.table(table, key="lead-network")
    code = "arrows = [tuple(train.labels.columns[[i, j]]) for i, j in model.network_.edges]"
    widgets.python(f"model = {fit.code}\n{code}", study=study)


def _about_network(edges: list[tuple[int, int]], names: list[str]) -> str:
    listed = listing([f"{bold(names[i])} → {bold(names[j])}" for i, j in edges], 3)
    text = (
        f"From what the features leave unexplained, LEAD learns {count(len(edges), 'arrow')}: {listed}."
        if edges
        else "LEAD learns no arrow here, so it is the same as binary relevance."
    )
    if (truth := datasets.truth()) is None:
        return text
    coupled = np.argwhere(np.triu(truth.select_labels(names).couplings.to_numpy() != 0)).tolist()
    found = sum(sorted(edge) in coupled for edge in edges)
    return (
        f"{text} :green[**Simulated truth:** {count(len(coupled), 'pair is', 'pairs are')} coupled. It found "
        f"{found}, and drew {count(len(edges) - found, 'other arrow')}.]"
    )
