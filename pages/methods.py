from collections.abc import Iterable
from functools import partial

import streamlit as st

from cml_app.runtime.cache import cached
from cml_app.session import datasets, method_choice, structures, url_state
from cml_app.session.holdout import HoldoutSplit, fitted, model_code, usual_split
from cml_app.ui import controls, inside, widgets
from cml_app.ui.long_fits import confirm_fit
from cml_app.ui.parameters import parameter_control, parameter_controls
from cml_app.ui.sizing import current_split
from cml_app.ui.text import MARKDOWN
from cml_core.data import Dataset
from cml_core.inspection import (
    UNCOUNTED,
    MethodCosts,
    Structure,
    contrast,
    label_correlations,
    label_network,
    labels_of_strongest,
    method_title,
    shape_parameters,
)
from cml_core.methods import METHODS
from cml_core.wording import sentences

DATA_SETTINGS = ("me.labels",)

TABS = {
    "graphs": "Two side by side",
    "costs": "All methods",
    "lead": "LEAD's learnt network",
}
_MOST_DRAWN = 8
_USUALLY_DRAWN = 4


@cached
def _usual_labels(train: Dataset) -> list[str]:
    """Choose labels from the most correlated pairs, so that a method that seeks dependence finds some."""
    return list(train.labels.columns[labels_of_strongest(label_correlations(train.labels), _USUALLY_DRAWN)])


def warm(data: Dataset) -> None:
    train = usual_split(data).train
    for method in METHODS:
        structures.cost(data, method, {})
    for method in ("br", "cmm"):
        structures.structure(structures.with_labels(train, sorted(_usual_labels(train))), method, {})


def show() -> None:
    under_title = st.container()
    tab = controls.tabs(TABS, key="me.tab")
    if tab == "costs":
        _all_costs(datasets.dataset())
        return
    with under_title:
        split = current_split()
    (_side_by_side if tab == "graphs" else _learnt_network)(split)


def _costs(data: Dataset, methods: Iterable[str]) -> MethodCosts:
    costs = {method: structures.cost(data, method, method_choice.parameters(method)) for method in methods}
    return MethodCosts(data.labels.shape, costs)


def _side_by_side(split: HoldoutSplit) -> None:
    titles = {key: method_title(key).replace("this project's ", "") for key in METHODS}
    usual = _usual_labels(split.train)
    columns = inside.places(320, 320, 400)
    with columns[0]:
        left = controls.select("Method", titles, key="me.left", default="br")
    with columns[1]:
        others = {key: title for key, title in titles.items() if key != left}
        right = controls.select("Beside", others, key="me.right", default="cmm" if left != "cmm" else "br")
    with columns[2]:
        picked = controls.multiselect(
            "Labels to draw",
            split.names,
            key="me.labels",
            default=usual,
            max_selections=_MOST_DRAWN,
            wrap=True,
        )
    drawn = structures.with_labels(split.train, sorted(picked or usual))
    whole = datasets.dataset()
    bagged = []
    code = f"train = train.select_labels({list(drawn.labels.columns)!r})\n"
    for side, method in (("left", left), ("right", right)):
        chosen = method_choice.parameters(method)
        fit = drawn, method, shape_parameters(chosen)
        confirm_fit(*fit)
        bagged.append((structures.structure(*fit), chosen.get("bags") or 1))
        code += f"{side} = inspection.structure_of({model_code(*fit)})\n"
    sentence = contrast(bagged, MARKDOWN)
    if drawn.labels.shape[1] < whole.labels.shape[1]:
        sentence += " " + _costs(whole, (left, right)).contrast(MARKDOWN)
    widgets.sentence(sentence)
    for index, column in enumerate(st.columns(2, gap="large")):
        with column:
            _panel((left, right)[index], bagged[index][0], ("left", "right")[index])
    widgets.python(f"from cml_core import inspection\n{code}figures = left.plot(), right.plot()", study=split)


def _panel(method: str, structure: Structure, side: str) -> None:
    info = METHODS[method]
    members = structure.members
    member = url_state.read_choice(f"me.{side}.member", range(1, members + 1))
    part = structure.of_member(member - 1)
    reading = sentences(part.caption, members > 1 and f"Member {member} of {members}.")
    widgets.chart(structure.plot(member - 1), key=f"factor-graph-{side}", reading=reading)
    controls.steps("Member of the ensemble", range(1, members + 1), key=f"me.{side}.member")
    # In the page's flow, since a popover would cover the graph that these change.
    settings = [f"{method}.{name}" for name in method_choice.declared(method)]
    draw = partial(parameter_controls, method, width=136)
    controls.section("Parameters", draw, key=side, icon=":material/tune:", holds=settings)
    st.markdown(f"${part.latex()}$", text_alignment="center")
    st.markdown(info.summary)
    if method in UNCOUNTED:
        st.caption(UNCOUNTED[method])
    st.caption(f"In general, $\\;{info.formula}$. {info.citation}.")
    if controls.is_shown("methods"):
        methods = method_choice.methods()
        changed = [key for key in methods if key != method] if method in methods else [*methods, method]
        key = controls.tie(f"use-{method}", method in methods)["key"]
        st.toggle("Use in Compare", key=key, on_change=method_choice.choose_methods, args=(changed,))


def _all_costs(data: Dataset) -> None:
    costs = _costs(data, METHODS)
    marked = method_choice.methods()
    widgets.sentence(costs.summary(MARKDOWN))
    widgets.chart(
        costs.plot(marked),
        key="subproblems",
        reading="The scale is logarithmic, and your methods are blue. Fewer is not always cheaper: label "
        "powerset's one subproblem has a class for every label set. " + " ".join(UNCOUNTED.values()),
    )
    widgets.table(costs.frame(), key="methods", height="content")
    changed = {method: values for method in METHODS if (values := method_choice.parameters(method))}
    widgets.python(
        "from cml_core import inspection\n"
        f"costs = inspection.method_costs(data, {changed!r})\n"
        f"figure = costs.plot({marked!r})"
    )


def _learnt_network(split: HoldoutSplit) -> None:
    with st.container(horizontal=True, gap="large"):
        parameter_control("lead", "max_parents", width=340)
        inside.label_count_control(len(split.names))
    fit = split.train, "lead", shape_parameters(method_choice.parameters("lead"))
    confirm_fit(*fit)
    network = label_network(fitted(*fit), split.train.labels)
    truth = datasets.truth()
    most = inside.read_label_count(len(split.names))
    total = len(split.names)
    against = f" :green[**Simulated truth:** {network.against(truth)}]" if truth else ""
    widgets.sentence(network.summary(MARKDOWN) + against)
    left_out = f" Of {total} labels, these are in the most correlated arrows." if most < total else ""
    widgets.chart(
        network.plot(most),
        key="lead-network",
        reading="The label at an arrow's head reads the one at its tail. Blue pairs go together, orange ones "
        f"apart. Either direction often fits as well, so an arrow is not a cause.{left_out}",
    )
    inside.figures(network, "lead-network")
    widgets.python(
        f"from cml_core import inspection\nmodel = {model_code(*fit)}\n"
        f"network = inspection.label_network(model, train.labels)\nfigure = network.plot({most})",
        study=split,
    )
