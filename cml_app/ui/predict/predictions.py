"""The Predictions tab."""

import numpy as np
import streamlit as st

from cml_app import navigation
from cml_app.runtime.cache import cached
from cml_app.session import datasets, url_state
from cml_app.session.decision_rule import Rule
from cml_app.session.predicting import fitted_completion
from cml_app.ui import controls, widgets
from cml_app.ui.long_fits import confirm_completion
from cml_app.ui.predict import method
from cml_app.ui.predict.method import Choice
from cml_app.ui.predict.mistakes import label_table
from cml_app.ui.predict.rows import Task, Which, choose_row, current_row, row_picker, show_python, show_row
from cml_app.ui.text import MARKDOWN, literal
from cml_core.inspection import Predictions, can_complete, predictions
from cml_core.wording import short_names

_TABS_ABOUT_A_ROW = {"mean_field": ("mf.tab", "updates"), "label_influence": ("li.tab", "prediction")}
_TABLE_HEIGHT = 318


def _completes(task: Task, choice: Choice, ignore_labels: bool) -> bool:
    return not (ignore_labels or choice.precision) and can_complete(task.train, task.known)


@cached(slow="Predicting")
def predict(task: Task, choice: Choice, ignore_labels: bool) -> Predictions:
    return predictions(
        method.fitted_model(task.train, choice),
        task.rows,
        completion=fitted_completion(task.train) if _completes(task, choice, ignore_labels) else None,
        ignore_labels=ignore_labels,
        cuts=None if choice.rule == Rule.OWN else method.held_out(task.train, choice).cuts,
        train=task.train if task.which == Which.FILE else None,
    )


def show_predictions(task: Task, choice: Choice) -> None:
    ignore_labels = task.which == Which.EXAMPLE
    if task.which == Which.FILE and np.isfinite(task.known).any():
        hint = "Predict every label from the features, and use the file's labels only to score that."
        ignore_labels = controls.toggle("Ignore the labels in this file", key="predict.ignore", help=hint)
    method.confirm_fit(task.train, choice)
    if completes := _completes(task, choice, ignore_labels):
        confirm_completion(task.train)
    found = predict(task, choice, ignore_labels)
    _headline(found)
    _remarks(found, task)
    if choice.precision:
        _promise(task, choice)
    _table(found)
    _chosen_row(found, task)

    lines = [method.model_code(task.train, choice)]
    arguments = ["model", "rows"]
    if completes:
        arguments.append("completion=inspection.completion(train)")
    if ignore_labels:
        arguments.append("ignore_labels=True")
    if choice.rule != Rule.OWN:
        lines.append(method.held_out_code(choice))
        arguments.append("cuts=held_out.cuts")
    if task.which == Which.FILE:
        arguments.append("train=train")
    lines += [f"found = inspection.predictions({', '.join(arguments)})", "table = found.frame()"]
    show_python(task, "\n".join(lines))


def _headline(found: Predictions) -> None:
    if not controls.is_shown("predict.rows"):
        widgets.sentence(found.summary(MARKDOWN))
        return
    left, right = st.columns([8, 2], vertical_alignment="center")
    with left:
        widgets.sentence(found.summary(MARKDOWN))
    with right:
        widgets.table_download(
            "Download labels", found.frame(), "predicted-labels", type="primary", width="stretch"
        )


def _remarks(found: Predictions, task: Task) -> None:
    if remarks := found.model_notes(task.train):
        st.caption(literal(" ".join(remarks)))
    if found.notes:
        st.warning("  \n".join(map(literal, found.notes)), icon=":material/warning:")


def _promise(task: Task, choice: Choice) -> None:
    held_out = method.held_out(task.train, choice)
    with st.container(border=True, key="promise", gap="xsmall"):
        st.markdown(f"**What the promise rests on.** {held_out.summary(MARKDOWN)}")
        label_table(held_out, height=_TABLE_HEIGHT if held_out.data.labels.shape[1] > 8 else "auto")


def _table(found: Predictions) -> None:
    table = found.frame()
    names = list(found.labels.columns)
    probabilities = [f"p_{name}" for name in names]
    order = list(table.columns)
    if found.cuts:  # the column "predicted" names each row's labels
        order = [*table.columns.difference([*names, *probabilities], sort=False), *probabilities]
    if controls.is_shown("predict.doubt"):
        hint = "These are the rows to check, or to label next."
        if controls.toggle("Most doubtful first", key="predict.doubt", help=hint):
            table = table.iloc[np.argsort(-found.doubt, kind="stable")]

    def choose_selected_row() -> None:
        for row, _ in st.session_state["table-predictions"].selection.cells:
            choose_row(int(table.index[row]))

    headings = {f"p_{name}": f"p_{short}" for name, short in zip(names, short_names(names), strict=True)}
    headings["doubt"] = "doubt"
    config = {name: st.column_config.NumberColumn(title, format="%.2f") for name, title in headings.items()}
    texts = {name: st.column_config.TextColumn(width="large") for name in datasets.dataset().text_columns}
    widgets.table(
        table,
        key="predictions",
        column_order=order,
        column_config=config | texts,
        height=_TABLE_HEIGHT if len(table) > 8 else "auto",
        selection_mode="single-cell",
        on_select=choose_selected_row,
    )


def _chosen_row(found: Predictions, task: Task) -> None:
    if not controls.is_shown("predict.row"):
        return
    row = current_row(task)
    with st.container(border=True, gap="xsmall", key="chosen-row"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            row_picker(task, "Row (or click one in the table)")
            hint = "That page fits its own model on part of the rows, so its figures may differ from these."
            for page, (setting, tab) in _TABS_ABOUT_A_ROW.items():
                title = f"Open in {navigation.PAGES[page].title}"
                if st.button(title, key=f"open-{page}", help=hint, type="tertiary"):
                    _choose_for_other_pages(task, row)
                    url_state.put(setting, tab)
                    if page == "label_influence":  # which explains one label
                        likeliest = found.scores.iloc[row].idxmax()
                        url_state.put("b", likeliest)
                        url_state.put("li.self", likeliest)
                    st.switch_page(navigation.page(page))
        st.markdown(found.row_summary(row, MARKDOWN))
        show_row(task, row)
        if found.is_linear:
            _chief_features(found, row)


def _choose_for_other_pages(task: Task, row: int) -> None:
    """Hand the row over. A held-out row goes as itself, so that those pages can show its true labels."""
    if task.which == Which.EXAMPLE:
        url_state.put("row", task.rows.row_numbers[row])
    else:
        code = f"{task.rows_code}\nnew_rows = rows.features"
        datasets.set_new_rows(task.rows.features, code, task.rows.row_names())
        datasets.open_new_row(row)


def _chief_features(found: Predictions, row: int) -> None:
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
