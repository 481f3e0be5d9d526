from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from cml_app import navigation
from cml_app.runtime import waiting
from cml_app.runtime.cache import cached
from cml_app.session import datasets, method_choice, url_state
from cml_app.session.holdout import HoldoutSplit, current_split, fitted, model_code, size_picker, usual_split
from cml_app.ui import controls, widgets
from cml_app.ui.file_drop import file_drop
from cml_app.ui.text import MARKDOWN, literal
from cml_core._text import count
from cml_core.data import Dataset, load_new_rows
from cml_core.data.new_rows import NewRows, as_new_rows
from cml_core.errors import TooManyLabelsError
from cml_core.export.tables import to_csv
from cml_core.inspection._prediction import MOST_LABELS, Predictions, predictions
from cml_core.methods import METHODS, estimate_seconds, make_model

DEFAULT_METHOD = "cmm"
DATA_SETTINGS = ("predict.train", "predict.top", "predict.row", "predict.rows")
_TABS_ABOUT_A_ROW = {"mean_field": ("mf.tab", "updates"), "label_influence": ("li.tab", "prediction")}


@dataclass(frozen=True)
class Task:
    """`rows` is a data set, whose labels are not used, so that the cache knows whose it is."""

    train: Dataset
    rows: Dataset
    identifiers: pd.DataFrame | None = None
    notes: tuple[str, ...] = ()
    held_out: tuple[int, ...] = ()
    """If the rows are the example's: their places in their file."""


class Code(NamedTuple):
    """Python that may use `data`, and leaves a task's parts in `train` and `new_rows`."""

    train: str
    new_rows: str


@dataclass(frozen=True)
class _File:
    source: str
    name: str
    rows: NewRows
    data: Dataset


def _unlabelled(name: str, features: pd.DataFrame) -> Dataset:
    return Dataset(name, features, pd.DataFrame(index=features.index))


def _file() -> _File | None:
    """The visitor's file of new rows, if it was read for the current data."""
    file = st.session_state.get("_new-rows")
    return file if file and file.source == datasets.source() else None


def method_controls() -> str:
    titles = {
        key: info.name + " (this project's extension)" * info.extension for key, info in METHODS.items()
    }
    method = controls.select("Method", titles, key="predict.method", default=DEFAULT_METHOD)
    changed = method_choice.parameters(method)
    with st.popover(
        ", ".join(f"{name} = {literal(value)}" for name, value in changed.items()) or "Default parameters",
        type="tertiary",
        icon=":material/tune:",
    ):
        for parameter in METHODS[method].parameters:
            method_choice.parameter_control(method, parameter.name, width=320)
    return method


def uploader() -> dict[str, bytes]:
    help = "It needs the same feature columns, in any order, and no label columns."
    return file_drop("Upload new rows to label", key="new-rows", help=help)


def read(dropped: dict[str, bytes], data: Dataset) -> None:
    """A file that cannot be used leaves the earlier one in place."""
    with widgets.friendly_errors(), waiting.turn("Reading"):
        rows = load_new_rows(dropped, like=data)
        name = next(name for name in dropped if not name.lower().endswith(".xml"))
        file = _File(datasets.source(), name, rows, _unlabelled(rows.name, rows.features))
        st.session_state["_new-rows"] = file
        url_state.forget(["predict.rows", "predict.row"])


def choose_rows(data: Dataset) -> str:
    file = _file()
    options = {
        **({"file": file.name} if file else {}),
        **({"unlabelled": count(len(data.unlabelled), "unlabelled row")} if len(data.unlabelled) else {}),
        "example": "Held-out rows, as an example",
    }
    return controls.select("Rows to label", options, key="predict.rows")


def plan(data: Dataset, method: str, which: str) -> tuple[Task, Code]:
    """What to fit and predict."""
    model = make_model(method, **method_choice.parameters(method))
    if which == "example":
        study = current_split()
        _check_size(model, study.train)
        return _example(study), Code(f"import numpy as np\n{study.code}", "new_rows = test.features")
    train, code = _training_rows(data, model)
    _check_size(model, train)
    if which == "file" and (file := _file()):
        loading = "from cml_core.data import load_new_rows\n"
        loading += f"new_rows = load_new_rows({file.name!r}, like=data).features"
        return Task(train, file.data, file.rows.identifiers, file.rows.notes), Code(code, loading)
    return Task(train, _own_unlabelled(data)), Code(code, "new_rows = data.unlabelled")


def _example(study: HoldoutSplit) -> Task:
    return Task(study.train, study.test, held_out=study.numbers)


@cached
def _own_unlabelled(data: Dataset) -> Dataset:
    return _unlabelled(data.name, data.unlabelled)


@cached
def _part(data: Dataset, n_rows: int, n_labels: int) -> Dataset:
    return data.subsample(n_rows).most_frequent_labels(n_labels)


def _check_size(model: Any, train: Dataset) -> None:
    try:
        model.check_size(train.labels.shape[1])
    except TooManyLabelsError as error:
        kept = list(train.most_frequent_labels(error.limit).labels.columns)
        st.button(
            f"Keep the {error.limit} most frequent labels",
            key="keep-frequent",
            on_click=datasets.choose_labels,
            args=(kept,),
        )
        raise


def _training_rows(data: Dataset, model: Any) -> tuple[Dataset, str]:
    """All rows and labels, unless the visitor chooses fewer: these predictions are taken away and used."""
    whole = data.labels.shape

    def cost(rows: int, labels: int) -> float:
        return estimate_seconds(model, rows, data.features.shape[1], labels)

    size = size_picker("Trained on", cost, whole, whole, ("predict.train", "predict.top"))
    if size == whole:
        return data, "train = data"
    return _part(data, *size), "train = data.subsample({}).most_frequent_labels({})".format(*size)


@cached(slow="Predicting")
def predict(task: Task, method: str, parameters: dict[str, Any]) -> Predictions:
    if task.identifiers is None:
        rows = as_new_rows(task.rows.features, like=task.train)
        if task.held_out:
            rows = replace(rows, identifiers=rows.identifiers.assign(**{"row in file": task.held_out}))
    else:
        rows = NewRows(task.rows.name, task.rows.features, task.identifiers, task.notes)
    return predictions(fitted(task.train, method, parameters), rows)


def warm(data: Dataset) -> None:
    predict(_example(usual_split(data)), DEFAULT_METHOD, {})


def summary(found: Predictions, task: Task, method: str) -> None:
    sizes, usual = found.labels.sum(axis=1), task.train.labels.to_numpy().sum(axis=1).mean()
    widgets.sentence(f"{found.summary(MARKDOWN)} The training rows have {usual:.2f} on average.")
    has_threshold = any(parameter.name == "threshold" for parameter in METHODS[method].parameters)
    if sizes.mean() < usual / 2 and has_threshold and "threshold" not in method_choice.parameters(method):
        st.caption("For more labels in a row, set the threshold to *cardinality* among the parameters.")
    if found.notes:
        st.warning("  \n".join(map(literal, found.notes)), icon=":material/warning:")


def chart_and_row(found: Predictions, task: Task, code: Code) -> int:
    n_rows = len(found.labels)
    row = controls.read_number("predict.row", 1, n_rows, 1) - 1
    cut = f" These are the {MOST_LABELS} likeliest labels." if found.labels.shape[1] > MOST_LABELS else ""
    widgets.chart(
        found.plot(row),
        key="predictions",
        reading=f"A dot marks a predicted label; stronger blue is likelier.{cut} Click to choose a row.",
        on_click=lambda cell: url_state.put("predict.row", found.rows_beside(row)[int(cell[1])] + 1),
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        controls.number(f"Row, of {n_rows:,}", 1, n_rows, key="predict.row", default=1, width=150)
        help = "That page fits its own model on part of the rows, so its figures may differ from these."
        for page, (setting, tab) in _TABS_ABOUT_A_ROW.items():
            if st.button(f"Open in {navigation.PAGES[page].title}", key=f"open-{page}", help=help):
                _choose_for_other_pages(task, row, code)
                url_state.put(setting, tab)
                st.switch_page(navigation.page(page))
        st.button(
            "Least certain row",
            key="least-certain",
            type="tertiary",
            on_click=url_state.put,
            args=("predict.row", found.least_certain_row() + 1),
        )
        st.space("stretch")
        widgets.download(
            "Labels and probabilities",
            lambda: to_csv(found.frame()).encode("utf-8-sig"),
            "predicted-labels.csv",
            type="primary",
        )
    st.markdown(found.row_summary(row, MARKDOWN))
    return row


def _choose_for_other_pages(task: Task, row: int, code: Code) -> None:
    """A held-out row goes as itself, so that those pages can show its true labels."""
    if task.held_out:
        url_state.put("row", task.held_out[row])
    else:
        datasets.set_new_rows(task.rows.features, code.new_rows)
        datasets.open_new_row(row)


def table(found: Predictions) -> None:
    config = {f"p_{name}": st.column_config.NumberColumn(format="%.3f") for name in found.labels.columns}
    widgets.table(found.frame(), key="predictions", column_config=config)


def python(task: Task, method: str, code: Code, row: int) -> None:
    widgets.python(
        f"from cml_core import inspection, make_model\n{code.train}\n{code.new_rows}\n"
        f"model = {model_code(task.train, method, method_choice.parameters(method))}\n"
        "labels, probabilities = model.predict(new_rows), model.predict_proba(new_rows)\n"
        f"figure = inspection.predictions(model, new_rows).plot({row})"
    )


def show() -> None:
    data = datasets.dataset()
    data.require_labelled_rows()

    method_column, rows_column, drop_column = st.columns([3, 3, 4])
    with method_column:
        method = method_controls()
    with drop_column:
        dropped = uploader()
    if dropped:
        read(dropped, data)
    with rows_column:
        which = choose_rows(data)

    task, code = plan(data, method, which)
    found = predict(task, method, method_choice.parameters(method))
    summary(found, task, method)
    row = chart_and_row(found, task, code)
    table(found)
    python(task, method, code, row)
