"""Picking methods and their parameters, with what each would cost."""

import pandas as pd
import streamlit as st

from cml_app import navigation
from cml_app.session import datasets, method_choice
from cml_app.ui import controls, inside, widgets
from cml_app.ui.text import bold, literal
from cml_app.views.methods import analysis
from cml_core._text import count, listing
from cml_core.data import Dataset
from cml_core.inspection._structure.factor_graph import subproblem_bars
from cml_core.methods import METHODS

_CARDS_A_LINE = 3


def parameter_controls(method: str) -> None:
    for name in (*(parameter.name for parameter in METHODS[method].parameters), "bags"):
        method_choice.parameter_control(method, name)
    st.button(
        "Back to the defaults",
        key=f"defaults-{method}",
        type="tertiary",
        disabled=not method_choice.parameters(method),
        on_click=method_choice.set_parameters,
        args=(method, {}),
    )


def use_toggle(method: str) -> None:
    methods = method_choice.methods()
    changed = [key for key in methods if key != method] if method in methods else [*methods, method]
    key = controls.tie(f"use-{method}", method in methods)["key"]
    st.toggle("Use in Compare", key=key, on_change=method_choice.choose_methods, args=(changed,))


def _verdict(data: Dataset, costs: dict[str, analysis.Cost]) -> str:
    size = f"{count(len(data.labels), 'row')} and {count(data.labels.shape[1], 'label')}"
    refusing = [bold(METHODS[key].short_name) for key, cost in costs.items() if cost.limit is not None]
    slow = [
        bold(METHODS[key].short_name) for key, cost in costs.items() if cost.is_trouble and cost.limit is None
    ]
    parts = [f"{listing(refusing)} would be too costly to fit at all"] * bool(refusing)
    parts += [f"{listing(slow)} would take over a minute, by a rough estimate"] * bool(slow)
    return f"On {size}, {'; '.join(parts) or 'each should fit in under a minute, by a rough estimate'}."


def choose(data: Dataset) -> None:
    titles = {key: inside.method_title(key, short=True) for key in METHODS}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        methods = controls.multiselect(
            "Methods", titles, key="methods", default=method_choice.DEFAULT_METHODS, wrap=True
        )
        st.page_link(navigation.page("compare"), label="Compare them", width="content")
    if not methods:
        st.info("Choose at least one method.", icon=":material/info:")
        return
    costs = {method: analysis.cost(data, method) for method in methods}
    widgets.sentence(
        f"Compare will run {count(len(methods), 'method')}, and every page uses the parameters set here. "
        + _verdict(data, costs)
    )
    for start in range(0, len(methods), _CARDS_A_LINE):
        for method, column in zip(methods[start:], st.columns(_CARDS_A_LINE), strict=False):
            with column.container(border=True, height="stretch", gap="xsmall"):
                _card(data, method, costs[method])


def _card(data: Dataset, method: str, cost: analysis.Cost) -> None:
    st.markdown(bold(inside.method_title(method)))
    st.caption(METHODS[method].summary)
    needs = "" if cost.subproblems is None else f"{count(cost.subproblems, 'subproblem')}; "
    said = f"{needs}{cost}.".capitalize()
    st.markdown(f":orange[{said}]" if cost.is_trouble else said)
    if cost.limit:
        st.button(
            f"Keep the {cost.limit} most frequent labels",
            key=f"keep-for-{method}",
            on_click=datasets.choose_labels,
            args=(list(data.most_frequent_labels(cost.limit).labels.columns),),
        )
    changed = ", ".join(f"{name} = {value}" for name, value in method_choice.parameters(method).items())
    title = literal(changed) or "Default parameters"
    with st.popover(title, icon=":material/tune:", key=f"parameters-{method}"), st.container(width=340):
        parameter_controls(method)


def all_costs(data: Dataset) -> None:
    costs = {method: analysis.cost(data, method) for method in METHODS}
    short = {method: inside.method_title(method, short=True) for method in METHODS}
    counts = {short[method]: cost.subproblems for method, cost in costs.items() if cost.subproblems}
    most = max(counts, key=counts.__getitem__)
    widgets.sentence(
        f"The methods fit from {min(counts.values()):,} to {count(counts[most], 'subproblem')}, the most by "
        f"{bold(most)}. " + _verdict(data, costs)
    )
    widgets.chart(
        subproblem_bars(counts, [short[method] for method in method_choice.methods()]),
        key="subproblems",
        reading="The scale is logarithmic, and your methods are blue. Fewer is not always cheaper: label "
        "powerset's one subproblem has a class for every label set. " + " ".join(analysis.UNCOUNTED.values()),
    )
    table = {
        "Method": [inside.method_title(method) for method in METHODS],
        "Subproblems": pd.array([cost.subproblems for cost in costs.values()], "Int64"),
        "Estimate": [str(cost).removeprefix("one fit takes ") for cost in costs.values()],
        "Idea": [info.summary for info in METHODS.values()],
    }
    widgets.table(pd.DataFrame(table), key="methods", height="content")
    changed = {method: method_choice.parameters(method) for method, cost in costs.items() if cost.subproblems}
    widgets.python(
        "from cml_core.insight.structure import count_subproblems\n"
        f"methods = {list(changed)!r}\n"
        f"parameters = { {method: values for method, values in changed.items() if values}!r}\n"
        "counts = {key: count_subproblems(key, data.labels.shape[1], parameters.get(key)) for key in methods}"
    )
