"""The tab on what a row's known labels say of its others."""

from typing import Any

import numpy as np
import streamlit as st

from cml_app.runtime.cache import cached
from cml_app.session import url_state
from cml_app.session.predicting import fitted_completion
from cml_app.ui import controls, widgets
from cml_app.ui.long_fits import confirm_completion
from cml_app.ui.predict.rows import ABOUT_THE_ROW, Task, current_row, row_picker, show_python, show_row
from cml_app.ui.text import MARKDOWN, literal
from cml_core.data import Dataset
from cml_core.inspection import Completion

_MOST_PILLS = 16


@cached(slow="Measuring on held-out rows")
def measured(train: Dataset) -> Completion:
    fitted_completion(train).frame()
    return fitted_completion(train)


def show_known_labels(task: Task) -> None:
    confirm_completion(task.train)
    if controls.toggle("Measure what known labels are worth", key="predict.worth"):
        _worth(task)
    else:
        _tick_labels(task)


def _tick_labels(task: Task) -> None:
    row = current_row(task)
    names = list(task.train.labels.columns)
    given = task.known[[row]]
    has = url_state.read_choices("predict.has", names)
    lacks = [name for name in url_state.read_choices("predict.lacks", names) if name not in has]
    ticks = dict.fromkeys(has, 1) | dict.fromkeys(lacks, 0)
    found = fitted_completion(task.train).what_if(task.rows.features.iloc[[row]], ticks, given)
    widgets.sentence(found.summary(MARKDOWN))
    left, right = st.columns([2, 3], gap="medium")
    with left, st.container(gap="xsmall"):
        row_picker(task)
        show_row(task, row)
        _ticks("Has", "predict.has", names, has, lambda now: _tick(now, [n for n in lacks if n not in now]))
        _ticks(
            "Lacks", "predict.lacks", names, lacks, lambda now: _tick([n for n in has if n not in now], now)
        )
        _shortcuts(names, given[0], is_ticked=bool(ticks))
    with right:
        reading = "Each label moves from its hollow dot to its full one. Ticks change no download."
        figure = found.plot()
        if len(figure.layout.yaxis.ticktext) < len(names):
            reading += " Only the labels that are likeliest or move most are shown."
        widgets.chart(figure, key="ticked-labels", reading=reading)
    own = f", rows.labels[train.labels.columns].iloc[[{row}]]" if np.isfinite(given).any() else ""
    call = f"what_if(rows.features.iloc[[{row}]], {ticks!r}{own})"
    show_python(task, f"figure = inspection.completion(train).{call}.plot()")


def _shortcuts(names: list[str], given: np.ndarray, is_ticked: bool) -> None:
    if not controls.is_shown("predict.row"):
        return
    with st.container(horizontal=True):
        if np.isfinite(given).any():
            known = [[name for name, value in zip(names, given, strict=True) if value == v] for v in (1, 0)]
            st.button("Tick its known labels", key="known", on_click=_tick, args=known)
        st.button("Clear the ticks", key="clear", on_click=_tick, args=([], []), disabled=not is_ticked)


def _tick(has: list[str], lacks: list[str]) -> None:
    for key, names in zip(ABOUT_THE_ROW, (has, lacks), strict=True):
        url_state.put(key, url_state.encode_choices(names))


def _ticks(title: str, key: str, names: list[str], ticked: list[str], on_change: Any) -> None:
    if controls.is_shown(key):
        tied = controls.tie(key, ticked, url_state.encode_choices, lambda: on_change(st.session_state[key]))
        if len(names) <= _MOST_PILLS:
            st.pills(title, names, selection_mode="multi", format_func=literal, **tied)
        else:
            st.multiselect(title, names, format_func=controls.told_apart(names), **tied)


def _worth(task: Task) -> None:
    found = measured(task.train)
    widgets.sentence(found.summary(MARKDOWN))
    reading = (
        "Each training row is held out in turn. A bar is how much better a label is predicted with the row's "
        "other labels than from its features alone, with a 95% interval; pale bars may be chance."
    )
    widgets.chart(found.plot(), key="worth-of-known-labels", reading=reading)
    shares = ("saved", "margin", "saved_by_it", "wrong_alone", "wrong_given")
    config = {
        name: st.column_config.NumberColumn(
            name.replace("_", " "), format="percent" if name in shares else "%.3f"
        )
        for name in (*shares, "log_loss_alone", "log_loss_given")
    }
    with st.expander("Every label's figures", icon=":material/table:"):
        widgets.table(found.frame(), key="worth-of-known-labels", column_config=config)
    code = "found = inspection.completion(train)\ntable, figure = found.frame(), found.plot()"
    widgets.python(f"from cml_core import inspection\n{task.train_code}\n{code}")
