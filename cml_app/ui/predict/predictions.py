"""The Predictions tab."""

from typing import Any

import numpy as np
import streamlit as st

from cml_app import navigation
from cml_app.runtime.cache import cached
from cml_app.session import datasets, url_state
from cml_app.session.predicting import fitted_completion
from cml_app.ui import controls, widgets
from cml_app.ui.long_fits import confirm_completion
from cml_app.ui.predict.method import confirm_fit, fitted_model, model_code
from cml_app.ui.predict.rows import Task, choose_row, current_row, row_picker, show_python, show_row
from cml_app.ui.text import MARKDOWN, literal
from cml_core.evaluation import MethodSpec
from cml_core.export.tables import to_csv
from cml_core.inspection._completion import can_complete
from cml_core.inspection._prediction import (
    MOST_LABELS,
    NOT_LINEAR,
    Predictions,
    predictions,
)
from cml_core.methods import METHODS
from cml_core.wording import count

_TABS_ABOUT_A_ROW = {"mean_field": ("mf.tab", "updates"), "label_influence": ("li.tab", "prediction")}


def _completes(task: Task, ignore_labels: bool) -> bool:
    return not ignore_labels and can_complete(task.train, task.known)


@cached(slow="Predicting")
def predict(task: Task, method: str, parameters: dict[str, Any], ignore_labels: bool) -> Predictions:
    completion = fitted_completion(task.train) if _completes(task, ignore_labels) else None
    model = fitted_model(task.train, method, parameters)
    return predictions(model, task.rows, completion=completion, ignore_labels=ignore_labels)


def show_predictions(task: Task, spec: MethodSpec, method: str, parameters: dict[str, Any]) -> None:
    ignore_labels = task.which == "example"
    if task.which == "file" and np.isfinite(task.known).any():
        help = "Predict every label from the features, and use the file's labels only to score that."
        ignore_labels = controls.toggle("Ignore the labels in this file", key="predict.ignore", help=help)
    confirm_fit(task, spec, method, parameters)
    if completes := _completes(task, ignore_labels):
        confirm_completion(task.train)
    found = predict(task, method, parameters, ignore_labels)
    _headline(found)
    _remarks(found, task, spec)
    row = current_row(task)
    given = " ✓ and · were given as present and absent." if found.is_given.any(axis=None) else ""
    cut = f" These are the {MOST_LABELS} likeliest labels." if found.labels.shape[1] > MOST_LABELS else ""
    widgets.chart(
        found.plot(row),
        key="predictions",
        reading=f"● marks a predicted label; stronger blue is likelier.{given}{cut} Click to choose a row.",
        on_click=lambda cell: choose_row(found.rows_beside(row)[int(cell[1])]),
    )
    _row_controls(found, task, row)
    with st.container(border=True, gap="xsmall", key="chosen-row"):
        st.markdown(found.row_summary(row, MARKDOWN))
        show_row(task, row)
        _chief_features(found, row)
    config = {f"p_{name}": st.column_config.NumberColumn(format="%.3f") for name in found.labels.columns}
    widgets.table(found.frame(), key="predictions", column_config=config)
    options = ", completion=inspection.completion(train)" * completes + ", ignore_labels=True" * ignore_labels
    show_python(
        task,
        f"{model_code(task.train, spec)}\nfound = inspection.predictions(model, rows{options})\n"
        f"table, figure = found.frame(), found.plot({row})",
    )


def _remarks(found: Predictions, task: Task, spec: MethodSpec) -> None:
    remarks = list(map(literal, found.model_notes(task.train)))
    mean, usual = found.labels.sum(axis=1).mean(), task.train.labels.mean().sum()
    if mean < usual / 2 and spec.key in METHODS and "threshold" not in (*spec.params, *spec.grid):
        remarks.append(
            f"The training rows have {usual:.2f} labels on average. For as many here, set the threshold to "
            "*cardinality* among the parameters."
        )
    data = datasets.dataset()
    is_blank_no = task.which == "example" and data.options.tags and not data.options.blank
    if is_blank_no and (untagged := (data.labels == 0).all(axis=1).sum()):
        remarks.append(
            f"Your file has {count(untagged, 'row')} without tags. To predict those, say on the Data page "
            "that an empty label cell means not known."
        )
    if remarks:
        st.caption(" ".join(remarks))
    if found.notes:
        st.warning("  \n".join(map(literal, found.notes)), icon=":material/warning:")


def _row_controls(found: Predictions, task: Task, row: int) -> None:
    if not controls.is_shown("predict.row"):
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        row_picker(task)
        least = found.least_certain_row()
        st.button(
            "Least certain row", key="least-certain", type="tertiary", on_click=choose_row, args=(least,)
        )
        help = "That page fits its own model on part of the rows, so its figures may differ from these."
        for page, (setting, tab) in _TABS_ABOUT_A_ROW.items():
            if st.button(
                f"Open in {navigation.PAGES[page].title}", key=f"open-{page}", help=help, type="tertiary"
            ):
                _choose_for_other_pages(task, row)
                url_state.put(setting, tab)
                st.switch_page(navigation.page(page))


def _headline(found: Predictions) -> None:
    if not controls.is_shown("predict.rows"):
        widgets.sentence(found.summary(MARKDOWN))
        return
    left, right = st.columns([7, 3], vertical_alignment="center")
    with left:
        widgets.sentence(found.summary(MARKDOWN))
    with right:
        widgets.download(
            "Labels and probabilities",
            lambda: to_csv(found.frame()).encode("utf-8-sig"),
            "predicted-labels.csv",
            type="primary",
            width="stretch",
        )


def _choose_for_other_pages(task: Task, row: int) -> None:
    """A held-out row goes as itself, so that those pages can show its true labels."""
    if task.which == "example":
        url_state.put("row", task.rows.row_numbers[row])
    else:
        datasets.set_new_rows(
            task.rows.features, f"{task.rows_code}\nnew_rows = rows.features", task.rows.row_names()
        )
        datasets.open_new_row(row)


def _chief_features(found: Predictions, row: int) -> None:
    if not found.is_linear:
        st.caption(NOT_LINEAR)
        return
    lines = []
    for label, probability, *sides in found.chief_features(row).itertuples(index=False):
        told = [
            f"{title}: {literal(terms)}."
            for title, terms in zip(("For", "Against"), sides, strict=True)
            if terms
        ]
        lines.append(
            f"- {MARKDOWN.name(label)} ({probability:.2f}). {' '.join(told) or 'No feature stands out.'}"
        )
    if lines:
        with st.container(key="chief-features", gap="xxsmall"):
            st.markdown("\n".join(lines))
            st.caption(
                "What each feature or word adds to the label's log odds, before other labels are heeded."
            )
