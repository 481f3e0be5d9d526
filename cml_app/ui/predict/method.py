"""The method that labels the rows: its controls, its fit and its Python."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from cml_app.runtime.cache import cached, is_kept
from cml_app.session import datasets, holdout, method_choice, url_state
from cml_app.session.predicting import DEFAULT_METHOD, tuning
from cml_app.ui import controls, long_fits
from cml_app.ui.predict.rows import Task
from cml_app.ui.text import literal
from cml_core.data import Dataset
from cml_core.data.scope import Cost
from cml_core.errors import SettingError, TooManyLabelsError
from cml_core.evaluation import METRICS, MethodSpec, method_spec
from cml_core.evaluation.metrics import DEFAULT_METRICS
from cml_core.inspection._structure.structure import method_title
from cml_core.methods import METHODS


def spec_of(method: str, parameters: dict[str, Any]) -> MethodSpec:
    return method_choice.OWN_METHODS.get(method) or method_spec((method, parameters))


@cached(slow="Fitting the model")
def fitted_model(train: Dataset, method: str, parameters: dict[str, Any]) -> Any:
    spec = spec_of(method, parameters)
    is_shared_with_other_pages = method in METHODS and not spec.grid
    return holdout.fitted(train, method, parameters) if is_shared_with_other_pages else spec.fit(train)


def _method_titles() -> dict[str, str]:
    own = {key: f"{spec.name} (yours)" for key, spec in method_choice.OWN_METHODS.items()}
    return own | {key: method_title(key) for key in METHODS}


def method_picker(is_used: bool) -> None:
    help = "It labels the rows of which no label is known. The other tabs use the completion model."
    titles = _method_titles()
    controls.select(
        "Method", titles, key="predict.method", default=DEFAULT_METHOD, help=help, disabled=not is_used
    )


def parameters_control(method: str) -> None:
    if method not in METHODS or not controls.is_shown(f"{method}.tune"):
        return
    changed = [f"{name} = {value}" for name, value in method_choice.parameters(method).items()]
    title = literal(", ".join(changed + ["Tuned"] * bool(url_state.get(f"{method}.tune"))))
    with controls.popover(title or "Default parameters", type="tertiary", icon=":material/tune:"):
        single, several = st.container(width=660).columns(2, gap="medium")
        with single:
            for name in method_choice.declared(method):
                method_choice.parameter_control(method, name)
        with several:
            _tuning_controls(method)
            st.button(
                "Back to the defaults", "defaults", on_click=method_choice.set_parameters, args=(method, {})
            )


def _tuning_controls(method: str) -> None:
    """They all edit the one setting that Compare hands over."""
    declared, grid = method_choice.declared(method), {}
    with suppress(SettingError):  # the page says what is wrong
        grid = {name: list(map(str, v if isinstance(v, list) else [v])) for name, v in tuning(method).items()}
    (metric, *_) = grid.pop("tune_for", DEFAULT_METRICS)
    usual = {name: list(map(str, method_choice.values_to_try(each))) for name, each in declared.items()}

    def tie(key: str, value: Any, change: Callable[[Any], dict[str, list[str]]]) -> dict[str, Any]:
        def store() -> None:
            now = {**grid, "tune_for": [metric]} | change(st.session_state[key])
            parts = [f"{name}={'/'.join(values)}" for name, values in now.items() if values]
            url_state.put(f"{method}.tune", ":".join(parts) if len(parts) > 1 else None)

        st.session_state[key] = value
        return {"key": key, "on_change": store}

    def choose(names: list[str]) -> dict[str, list[str]]:
        return {name: grid.get(name, usual[name]) * (name in names) for name in declared}

    def set_values(name: str, values: list[str]) -> dict[str, list[str]]:
        return {name: values}

    help = "The best values are chosen by cross-validation on the training rows."
    titles = {name: each.label for name, each in declared.items()}
    st.multiselect(
        "Tune", list(titles), format_func=titles.__getitem__, help=help, **tie("tuned", list(grid), choose)
    )
    for name, values in grid.items():
        tied = tie(f"tuned-{name}", values, partial(set_values, name))
        offered = list(dict.fromkeys([*usual[name], *values]))
        st.multiselect(f"{titles[name]}: values to try", offered, accept_new_options=True, **tied)
    if grid:
        tied = tie("tuned-for", metric if metric in METRICS else None, lambda key: {"tune_for": [key]})
        st.selectbox("Tune for", list(METRICS), format_func=lambda key: METRICS[key].name, **tied)


def fit_cost(spec: MethodSpec, data: Dataset) -> Cost:
    return lambda rows, labels: spec.seconds(rows, holdout.width(data), labels)


def confirm_fit(task: Task, spec: MethodSpec, method: str, parameters: dict[str, Any]) -> None:
    rows, labels = task.train.labels.shape
    try:
        spec.check_size(labels)
    except TooManyLabelsError as error:
        kept = list(task.train.most_frequent_labels(error.limit).labels.columns)
        title = f"Keep the {error.limit} most frequent labels"
        st.button(title, key="keep-frequent", on_click=datasets.choose_labels, args=(kept,))
        raise
    if method in METHODS and not spec.grid:
        long_fits.confirm_fit(task.train, method, parameters)
    elif not is_kept(fitted_model, task.train, method, parameters):
        long_fits.ask_first(spec.name, {rows: fit_cost(spec, task.train)(rows, labels)})


def model_code(train: Dataset, spec: MethodSpec) -> str:
    if spec.key in METHODS and not spec.grid:
        code = holdout.model_code(train, spec.key, dict(spec.params))
        return f"from cml_core import make_model\nmodel = {code}"
    *imports, choice = [repr(spec.text())] if spec.key in METHODS else spec.code().splitlines()
    return "\n".join(
        [*imports, "from cml_core.evaluation import method_spec", f"model = method_spec({choice}).fit(train)"]
    )
