"""The methods to compare: a goal's, the visitor's choice, and further settings of any of them.

Built-in keys are the setting `methods`, with the parameters that all pages share. The setting `cmp.more`
lists the rest: "key:parameter=value/value", an estimator of `app --method`, or one from a saved comparison.
"""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress

import streamlit as st

from cml_app.session import method_choice, url_state, workspace
from cml_app.session.method_choice import OWN_METHODS
from cml_app.ui import controls, widgets
from cml_app.ui.parameters import parameter_controls, values_to_try
from cml_core.errors import SettingError
from cml_core.evaluation import (
    DECISION_RULES,
    GOALS,
    METRICS,
    Goal,
    MethodSpec,
    method_spec,
    parse_method,
    unused_name,
)
from cml_core.inspection import method_title
from cml_core.methods import METHODS

SAVED = "saved-"
_MORE = "cmp.more"
_MOST_VARIANTS = 30


def goal() -> Goal:
    return GOALS[url_state.read_choice("cmp.goal", GOALS)]


def goal_control() -> None:
    def apply() -> None:
        _choose([*goal().methods, *(each for each in _listed() if each in OWN_METHODS)])
        rules = (f"{key}.{name}" for key in goal().methods for name in DECISION_RULES)
        url_state.forget(["cmp.metrics", *rules])

    if not controls.is_shown("cmp.goal"):
        return
    titles = {key: each.name for key, each in GOALS.items()}
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Goal", width="content")
        controls.segments("Goal", titles, key="cmp.goal", on_change=apply, label_visibility="collapsed")
        st.caption(goal().reason, width="stretch")


def chosen() -> dict[str, MethodSpec]:
    """Give the chosen methods by their names in the settings. Any that is not on offer is left out."""
    further = {text: spec for text in _listed() if (spec := _read(text))}
    taken = {spec.identity for spec in further.values()}
    specs = {}
    for key in url_state.read_choices("methods", METHODS, goal().methods):
        spec = method_spec((key, method_choice.parameters(key)))
        # "Use this method" makes a further setting the shared one, which would then be here twice.
        specs[key] = method_spec(key) if spec.identity in taken else spec
    return specs | further


def methods_control() -> dict[str, MethodSpec]:
    specs = chosen()
    titles = {key: method_title(key, short=True) for key in METHODS}
    for text, spec in (OWN_METHODS | specs).items():
        titles.setdefault(text, unused_name(spec.name, list(titles.values())))
    if controls.is_shown("methods"):
        tied = controls.tie("methods", list(specs), encode=_choose)
        st.multiselect("Methods", list(titles), format_func=titles.__getitem__, wrap=True, **tied)
    return specs


def parameters_control(specs: Sequence[MethodSpec], metric: str) -> None:
    """Draw the parameters' controls. `metric` is what tuning aims for, unless the visitor picks another."""
    names = {spec.key: METHODS[spec.key].name for spec in specs if spec.key in METHODS}
    if not names:
        return
    with controls.popover("Parameters and tuning", type="tertiary"), st.container(width=660):
        method = controls.select("Method", names, key="cmp.tune", default=list(names)[-1])
        single, several = st.columns(2, gap="medium")
        with single:
            parameter_controls(method)
        if controls.is_shown("cmp.vary"):
            with several, st.container(border=True), widgets.friendly_errors():
                _several_values(method, metric)


def adopt(specs: Sequence[MethodSpec]) -> None:
    """Choose these, which belong to one of the workspace's comparisons."""
    texts = []
    for spec in specs:
        text = written(spec) or _saved_name(spec)
        if text in METHODS:
            method_choice.set_parameters(text, {})
        texts.append(text)
    _choose(texts)


def written(spec: MethodSpec) -> str | None:
    """Give its name in the settings, if the controls could set it or the server was started with it."""
    candidates = {**OWN_METHODS, spec.text(): _read(spec.text())} if spec.key in METHODS else OWN_METHODS
    return next((text for text, each in candidates.items() if each and each.identity == spec.identity), None)


def _several_values(method: str, usual_metric: str) -> None:
    declared = method_choice.declared(method)
    titles = {name: parameter.label for name, parameter in declared.items()}
    name = controls.select("Try several values of", titles, key="cmp.vary")
    offered = [str(value) for value in values_to_try(declared[name])]
    hint = "Choose among these, or type others."
    values = st.multiselect(
        "Values", offered, offered[:4], key=f"values-{method}-{name}", accept_new_options=True, help=hint
    )
    metrics = {key: metric.name for key, metric in METRICS.items()}
    metric = controls.select("Tune for", metrics, key="cmp.for", default=usual_metric)
    others = {key: value for key, value in method_choice.parameters(method).items() if key != name}
    start = f"{method_spec((method, others)).text()}:{name}="
    with st.container(horizontal=True):
        hint = "Adds one method, which chooses a value inside each training split."
        tunes = st.button("Tune among them", key="tune", type="primary", help=hint, disabled=len(values) < 2)
        hint = "Adds a method for each value. The best of them will look a little better than it is."
        each = st.button("Compare each", key="compare-each", help=hint, disabled=not values)
    if tunes or each:
        texts = (
            [f"{start}{'/'.join(values)}:tune_for={metric}"] if tunes else [start + value for value in values]
        )
        present = chosen()
        known = {spec.identity for spec in present.values()}
        added = [text for text in texts if _variant(text).identity not in known]
        if len(_listed()) + len(added) > _MOST_VARIANTS:
            raise SettingError(
                f"This page holds {_MOST_VARIANTS} further settings. Remove some from Methods."
            )
        _choose([*present, *added])
        st.rerun()


def _listed() -> list[str]:
    default = [*(text for text in goal().methods if text not in METHODS), *OWN_METHODS]
    with suppress(ValueError, RecursionError):
        if isinstance(texts := json.loads(url_state.get(_MORE) or "null"), list):
            return [str(text) for text in texts[:_MOST_VARIANTS] if str(text) not in METHODS]
    return default


def _choose(texts: Sequence[str]) -> str:
    """Store both settings, and return the value of `methods`."""
    url_state.put(_MORE, url_state.encode_choices(text for text in texts if text not in METHODS))
    method_choice.choose_methods([text for text in texts if text in METHODS])
    return url_state.settings()["methods"]


def _read(text: str) -> MethodSpec | None:
    if text in OWN_METHODS:
        return OWN_METHODS[text]
    if text.startswith(SAVED):
        saved = (spec for comparison in workspace.comparisons() for spec in comparison.contenders)
        return next((spec for spec in saved if _saved_name(spec) == text), None)
    try:
        return _variant(text)
    except SettingError:
        return None


def _variant(text: str) -> MethodSpec:
    """Read a built-in method, with nothing that this page's controls could not set."""
    key, params = parse_method(text)
    declared = method_choice.declared(key) if key in METHODS else {}
    if not declared or params.keys() - {*declared, "tune_for"}:
        raise SettingError(f"{text} can be set only from Python.")
    for name in params.keys() & declared:
        for value in params[name] if isinstance(params[name], list) else [params[name]]:
            declared[name].check(value)
    return method_spec(text)


def _saved_name(spec: MethodSpec) -> str:
    return SAVED + hashlib.sha256(spec.identity.encode()).hexdigest()[:12]
