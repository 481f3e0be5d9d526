import streamlit as st

from cml_app.session import datasets, holdout
from cml_app.session.predicting import (
    DEFAULT_METHOD,
    chosen_method,
    chosen_parameters,
    completion_cost,
    confirm_completion,
)
from cml_app.ui import controls
from cml_app.ui.predict.completing import measured, tick_labels, worth
from cml_app.ui.predict.method import fit_cost, method_controls, spec_of
from cml_app.ui.predict.predictions import predict, show_predictions
from cml_app.ui.predict.rows import ABOUT_THE_ROW, SIZE_SETTINGS, choose_rows, example, plan, take_upload
from cml_core.data import Dataset

DATA_SETTINGS = (*SIZE_SETTINGS, *ABOUT_THE_ROW, "predict.rows", "predict.row", "predict.ignore")
_TABS = {"labels": "Predictions", "tick": "Tick labels", "worth": "What known labels are worth"}


def warm(data: Dataset) -> None:
    task = example(holdout.usual_split(data))
    predict(task, DEFAULT_METHOD, {}, True)
    measured(task.train)


def show() -> None:
    data = datasets.dataset()
    data.require_labelled_rows()
    with st.container(horizontal=True):
        method_place, rows_place = st.container(width=340), st.container(width=280)
        with st.container(width=360):
            take_upload(data)
    with rows_place:
        which = choose_rows(data)
    method, is_predicting = chosen_method(), controls.read_choice("predict.tab", _TABS) == "labels"
    with method_place:
        method_controls(method, is_predicting)
    parameters = chosen_parameters(method) if is_predicting else {}
    spec = spec_of(method, parameters)
    task = plan(data, which, fit_cost(spec, data) if is_predicting else completion_cost(data))
    tab = controls.tabs(_TABS, key="predict.tab")
    if is_predicting:
        show_predictions(task, spec, method, parameters)
    else:
        confirm_completion(task.train)
        (tick_labels if tab == "tick" else worth)(task)
