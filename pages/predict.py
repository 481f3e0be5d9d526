import streamlit as st

from cml_app.session import datasets
from cml_app.session.predicting import (
    DEFAULT_METHOD,
    chosen_method,
    chosen_parameters,
    completion_cost,
)
from cml_app.ui import controls
from cml_app.ui.long_fits import confirm_completion
from cml_app.ui.predict.completing import measured, tick_labels, worth
from cml_app.ui.predict.method import fit_cost, method_picker, parameters_control, spec_of
from cml_app.ui.predict.predictions import predict, show_predictions
from cml_app.ui.predict.rows import ABOUT_THE_ROW, SIZE_SETTINGS, choose_rows, plan, take_upload, usual_task
from cml_core.data import Dataset

DATA_SETTINGS = (*SIZE_SETTINGS, *ABOUT_THE_ROW, "predict.rows", "predict.row", "predict.ignore")
_TABS = {"labels": "Predictions", "tick": "Tick labels", "worth": "What known labels are worth"}


def warm(data: Dataset) -> None:
    task = usual_task(data)
    predict(task, DEFAULT_METHOD, {}, task.which == "example")
    measured(task.train)


def show() -> None:
    data = datasets.dataset()
    data.require_labelled_rows()
    method, tab = chosen_method(), controls.read_choice("predict.tab", _TABS)
    is_predicting = tab == "labels"
    with st.container(horizontal=True):
        choices = st.container(width=600, gap="xxsmall")
        with st.container(width=410):
            take_upload(data)
    with choices:
        with st.container(horizontal=True):
            with st.container(width=300):
                method_picker(is_used=is_predicting)
            with st.container(width=280):
                which = choose_rows(data)
        if is_predicting:
            parameters_control(method)
    parameters = chosen_parameters(method) if is_predicting else {}
    spec = spec_of(method, parameters)
    task = plan(data, which, fit_cost(spec, data) if is_predicting else completion_cost(data))
    controls.tabs(_TABS, key="predict.tab")
    if is_predicting:
        show_predictions(task, spec, method, parameters)
    else:
        confirm_completion(task.train)
        (tick_labels if tab == "tick" else worth)(task)
