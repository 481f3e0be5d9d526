"""The method that labels the rows: its controls, its fit and its Python."""

from typing import Any

import streamlit as st

from cml_app.runtime.cache import cached, is_kept
from cml_app.session import datasets, holdout, long_fits, method_choice, url_state
from cml_app.session.predicting import DEFAULT_METHOD, width
from cml_app.ui import controls
from cml_app.ui.predict.rows import Task
from cml_app.ui.text import literal
from cml_core.data import Dataset
from cml_core.errors import TooManyLabelsError
from cml_core.evaluation import MethodSpec, method_spec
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
    return own | {
        key: info.name + " (this project's extension)" * info.extension for key, info in METHODS.items()
    }


def method_controls(method: str, is_used: bool) -> None:
    help = "It labels the rows of which no label is known. The other tabs use a model of their own."
    controls.select(
        "Method",
        _method_titles(),
        key="predict.method",
        default=DEFAULT_METHOD,
        help=help,
        disabled=not is_used,
    )
    if method in METHODS and is_used:
        changed = [f"{name} = {value}" for name, value in method_choice.parameters(method).items()]
        title = literal(", ".join(filter(None, [*changed, url_state.get(f"{method}.tune")])))
        with controls.popover(title or "Default parameters", type="tertiary", icon=":material/tune:"):
            for parameter in METHODS[method].parameters:
                method_choice.parameter_control(method, parameter.name, width=320)
            names = ", ".join(parameter.name for parameter in METHODS[method].parameters)
            help = f"The best is found on the training rows. Join with colons. The names: {literal(names)}."
            example = "threshold=0.3/0.5:tune_for=micro_f1"
            controls.search(
                "Values to choose among", key=f"{method}.tune", placeholder=example, help=help, width=320
            )


def fit_cost(spec: MethodSpec, data: Dataset) -> holdout.Cost:
    return lambda rows, labels: spec.seconds(rows, width(data), labels)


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
        holdout.confirm_fit(task.train, method, parameters)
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
