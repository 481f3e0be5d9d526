import streamlit as st

from cml_app.session import datasets, method_choice
from cml_app.session.holdout import usual_split
from cml_app.views import predict
from cml_core.data import Dataset

DATA_SETTINGS = ("predict.train", "predict.top", "predict.row", "predict.rows")


def warm(data: Dataset) -> None:
    predict.warm(usual_split(data))


def show() -> None:
    data = datasets.dataset()
    data.require_labelled_rows()

    method_column, rows_column, drop_column = st.columns([3, 3, 4])
    with method_column:
        method = predict.method_controls()
    with drop_column:
        dropped = predict.uploader()
    if dropped:
        predict.read(dropped, data)
    with rows_column:
        which = predict.choose_rows(data)

    task, code = predict.plan(data, method, which)
    found = predict.predictions(task, method, method_choice.parameters(method))
    predict.summary(found, task, method)
    predict.chart_and_row(found, task, method, code)
    predict.table(found)
    predict.python(task, method, code)
