from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from cml_app.runtime.cache import cached
from cml_app.session import datasets, url_state
from cml_app.session.holdout import usual_split
from cml_app.ui import controls, inside, pickers, widgets
from cml_app.ui.inside import Fit
from cml_app.ui.sizing import current_split
from cml_app.ui.text import literal
from cml_core import inspection
from cml_core.data import Dataset
from cml_core.inspection import (
    MEASURES,
    MOST_LABELS,
    JointTables,
    feature_values,
    telling_feature,
    value_title,
)
from cml_core.result import Result

DATA_SETTINGS = ("jt.feature", "jt.value")

TABS = {
    "tables": "The pair's table",
    "what_if": "Suppose a label",
    "feature": "Move a feature",
    "gain": "Better than independence?",
}
_BASELINES = {"models": "The labels' own models", "marginals": "The table's own marginals"}


@cached(slow="Working out the intervals")
def _joint_tables(fit: Fit, rows: Any) -> JointTables:
    return inspection.joint_tables(fit.model, rows)


def warm(data: Dataset) -> None:
    split = usual_split(data)
    _joint_tables(Fit(split.train, split.test, "cmm"), split.test)


def show() -> None:
    split = current_split()
    names = split.names
    pickers.read_pair(names)  # refuses a single label before anything is fitted
    row_place, pair_place, model_place = inside.places(180, 480, 115)
    with model_place:
        method = inside.model_picker(inside.WITH_TABLES)
    settings = inside.inference_settings(method)
    fit = inside.chosen_fit(split, method)
    held_out = _joint_tables(fit, split.test)
    with pair_place:
        pair = pickers.pair_picker(names, default=held_out.pair)
    with row_place:
        row = pickers.row_picker(split, default=replace(held_out, pair=pair).most_dependent_row())

    tab = controls.tabs(TABS, key="jt.tab")
    if tab == "gain":
        row = pickers.held_out_row(split, 0)
    if len(names) > MOST_LABELS:
        settings["max_labels"] = inside.read_label_count(len(names))
    if tab == "tables":
        settings["measure"] = url_state.read_choice("jt.measure", MEASURES)
    result = _joint_tables(fit, row.rows)
    result = replace(result, position=row.position, pair=pair, truth=datasets.truth(), **settings)
    if row.is_suggested:
        which = "the pair and the row" if pair == held_out.pair else "the row"
        inside.chosen_for_you(f"{which} in which dependence moves the table's cells most.")
    if tab != "gain":
        inside.row_text(row)
    draw = {"tables": _tables, "what_if": _what_if, "feature": _feature, "gain": _gain}
    view = draw[tab](fit, result)
    arguments = inside.arguments(row, pair=[names[label] for label in pair], **settings)
    inside.python(split, fit, f"inspection.joint_tables({arguments}){view}")


def _matrix(view: Result, names: list[str], key: str) -> None:
    inside.chart(view, key, "Click a pair.", pickers.click_sets_pair(names))


# Each of these draws a tab, and returns the Python that leads from the result to its view.
def _tables(fit: Fit, result: JointTables) -> str:
    others = result.other_tables()
    also = url_state.read_choices("jt.also", others)
    view = result.pair_table(also)
    inside.sentence(view)
    # They stand side by side only where the matrix has room for its numbers.
    with st.container(horizontal=True, gap="medium", key="side-by-side"):
        with st.container():
            inside.chart(view, "pair-tables")
            controls.multiselect(
                "Also show", others, key="jt.also", placeholder="More tables to compare with"
            )
            if view.formula:
                st.latex(view.formula)
        with st.container():
            _matrix(result, fit.names, "all-pairs")
            with st.container(horizontal=True):
                controls.segments("Colour the pairs by", MEASURES, key="jt.measure")
                inside.label_count_control(len(fit.names))

    def figures() -> None:
        widgets.table(view.frame(), key="pair-tables", index=True)
        widgets.table(result.frame(), key="all-pairs")

    inside.figures_section("tables", figures)
    return f".pair_table({also!r})  # without this, the second chart"


def _what_if(fit: Fit, result: JointTables) -> str:
    first, second = (fit.names[label] for label in result.pair)
    options = {"present": f"Suppose {first} is present", "absent": "Suppose it is absent"}
    present = controls.segments("Suppose", options, key="jt.given", label_visibility="collapsed") == "present"
    view = result.what_if(present)
    inside.sentence(view)
    if len(view.frame()):
        inside.chart(view, "what-if")
        if view.formula:
            st.caption(f"With $i$ = {literal(first)} and $j$ = {literal(second)}:")
            st.latex(view.formula)
        inside.figures(view, "what-if")
    return f".what_if({present=})"


def _feature(fit: Fit, result: JointTables) -> str:
    if not (options := result.movable_features()):
        widgets.sentence("The model reads no number or category, and text has no range to move along.")
        return ""
    if result.table is None:
        inside.sentence(result)
        return ""
    left, right = st.columns([2, 3], gap="large")
    with left:
        telling = telling_feature(fit.model, options, result.pair)
        name = controls.select(
            "Feature",
            options,
            key="jt.feature",
            default=telling,
            on_change=lambda: url_state.put("jt.value", None),
        )
    own = result.features[name].iloc[0]
    values = feature_values(fit.train.features[name], own)
    # It opens at the end further from the row, since at the row's own value there is nothing to compare.
    far = values[0 if pd.notna(own) and values.index(own) >= len(values) / 2 else -1]
    if url_state.get("jt.value") and all(isinstance(each, float) for each in values):
        values = sorted({*values, url_state.read_number("jt.value", values[0], values[-1], far)})
    with right:
        value = controls.steps(
            "Its value", {each: value_title(each) for each in values}, key="jt.value", default=far
        )
    curves = result.move_feature(name, values, value)
    inside.sentence(curves)
    left, right = st.columns(2, gap="medium")
    with left:
        inside.chart(curves, "moving-table")
    with right:
        inside.chart(result.moved_table(name, value), "moved-table")
    inside.figures(curves, "moving-table", index=True)
    return f".move_feature(\n    {name!r}, {values!r}, to={value!r}\n)  # .moved_table() is the second chart"


def _gain(fit: Fit, result: JointTables) -> str:
    own_marginals = url_state.read_choice("jt.baseline", _BASELINES) == "marginals"
    view = result.gains(own_marginals)
    inside.sentence(view)
    _matrix(view, fit.names, "joint-gains")
    help = (
        "A table can beat the labels' own models just by being a more flexible model of each label. Against "
        "the product of its own marginals, only the dependence between the two counts."
    )
    with st.container(horizontal=True):
        controls.segments("Independence is the product of", _BASELINES, key="jt.baseline", help=help)
        inside.label_count_control(len(fit.names))
    widgets.table(view.frame(), key="joint-gains")
    return f".gains({own_marginals=})"
