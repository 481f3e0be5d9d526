import streamlit as st

from cml_app.session import datasets
from cml_app.session.predicting import completion_cost
from cml_app.ui import controls
from cml_app.ui.predict import completing, method, mistakes, predictions, rows
from cml_core.data import Dataset
from cml_core.inspection import count_untagged

DATA_SETTINGS = (*rows.DATA_SETTINGS, *mistakes.DATA_SETTINGS)
_TABS = {"labels": "Predictions", "mistakes": "Mistakes", "tick": "Known labels"}


def warm(data: Dataset) -> None:
    task = rows.usual_task(data)
    predictions.predict(task, method.usual_choice(data), task.which == rows.Which.EXAMPLE)
    completing.measured(task.train)


def show() -> None:
    data = datasets.dataset()
    data.require_labelled_rows()
    if untagged := count_untagged(data):
        st.caption(
            f"Rows without tags ({untagged:,}) are taken to deserve none. To predict them instead, set "
            "**An empty label cell means** on the **Data** page."
        )
    tab = controls.tabs(_TABS, key="predict.tab")
    if tab == "mistakes":
        with st.container(horizontal=True, vertical_alignment="bottom"):
            choice = method.choice_controls(offers_own_rule=False)
        mistakes.show_mistakes(*rows.training_part(data, choice.cost(data, refits=False)), choice)
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        which = rows.rows_controls(data)
        if tab == "labels":
            choice = method.choice_controls()
    if tab == "labels":
        predictions.show_predictions(rows.plan(data, which, choice.cost(data)), choice)
    else:
        completing.show_known_labels(rows.plan(data, which, completion_cost(data)))
