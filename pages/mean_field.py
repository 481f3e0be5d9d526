from dataclasses import replace
from typing import Any

import streamlit as st

from cml_app.session import datasets, url_state
from cml_app.session.holdout import HoldoutSplit, usual_split
from cml_app.ui import controls, inside, pickers, playground, widgets
from cml_app.ui.inside import Fit
from cml_app.ui.parameters import parameter_control
from cml_app.ui.sizing import current_split
from cml_core.data import Dataset
from cml_core.inspection import (
    DIVERGENCE_NAMES,
    KINDS,
    STARTS,
    UNTOUCHED,
    USUAL_FLOOR,
    MeanFieldResult,
    Survey,
    opening_row,
)
from cml_core.wording import count

DATA_SETTINGS = ("mf.label",)

TABS = {
    "updates": "Animation",
    "formula": "One update",
    "surface": "Objective",
    "compare": "Robust, KL, exact",
    "damage": "Damaged tables",
    "rows": "Find a row",
}
_CMM_PLUS_TABS = {"sets": "Likeliest sets"}
_FLOORS = {UNTOUCHED: "untouched", 1e-3: "0.001", 1e-6: "1e-6", 1e-9: "1e-9", 1e-12: "1e-12"}


def warm(data: Dataset) -> None:
    split = usual_split(data)
    fit = Fit(split.train, split.test, "cmm")
    inside.survey(fit)
    inside.damage(fit, 1.0, USUAL_FLOOR)


def show() -> None:
    split = current_split()
    row_place, weight_place, model_place, more_place = inside.places(180, 150, 115, 85)
    with model_place:
        method = inside.model_picker((*inside.WITH_TABLES, "pcl", "fcl"))
    fit = inside.chosen_fit(split, method)
    with more_place, controls.popover("More"):
        settings = _more_settings(method)
    has_tables = method in inside.WITH_TABLES
    with row_place:
        row = pickers.row_picker(split, default=opening_row(inside.survey(fit).table) if has_tables else None)
    result = inside.mean_field(fit, row.rows)
    result = replace(result, position=row.position, truth=datasets.truth(), **settings)

    tab = "updates"
    if has_tables:
        with weight_place:
            parameter_control(method, "weight")
        tab = controls.tabs(TABS | _CMM_PLUS_TABS if method == "cmm_plus" else TABS, key="mf.tab")
    is_about_all_rows = tab in ("damage", "rows")
    if row.is_suggested and not is_about_all_rows:
        inside.chosen_for_you(_why_this_row(inside.survey(fit)))
    if not is_about_all_rows:
        inside.row_text(row)
    if result.floor != UNTOUCHED and tab not in ("damage", "sets"):
        controls.toggle(f":orange[The tables are damaged ({_FLOORS[result.floor]})]", key="mf.keep")

    view = ""
    match tab:
        case "updates":
            inside.show(result, "mean-field")
        case "formula":
            view = _one_update(result)
        case "surface":
            view = _objective(result)
        case "compare":
            inside.show(result.compare(), "three-inferences")
            view = ".compare()"
        case "damage":
            view = _damage(fit, result)
        case "rows":
            kind = controls.segments("Kind of row", KINDS, key="mf.kind", label_visibility="collapsed")
            survey = inside.survey(fit, result.weight, result.inference, result.floor)
            _rows(split, replace(survey, kind=kind, chosen=row.held_out_position))
            view = f".survey({kind!r})"
        case "sets":
            inside.show(result.likeliest_sets(), "likeliest-sets", "The controls above do not change them.")
            view = ".likeliest_sets()"
    if is_about_all_rows:
        row = pickers.held_out_row(split, row.held_out_position or 0)
    elif has_tables:
        playground.open_button()
    inside.python(split, fit, f"inspection.mean_field({inside.arguments(row, **settings)}){view}")


def _more_settings(method: str) -> dict[str, Any]:
    """Draw the less usual controls, and return all settings as keywords of `inspection.mean_field`."""
    settings: dict[str, Any] = {}
    if (
        controls.segments("Play by", {"update": "Single update", "sweep": "Whole sweep"}, key="mf.by")
        == "sweep"
    ):
        settings["by_sweep"] = True
    if method not in inside.WITH_TABLES:
        return settings
    if method == "cmm":
        controls.segments("Inference", DIVERGENCE_NAMES | {"exact": "Exact"}, key="cmm.inference")
    else:
        controls.segments("Divergence to watch", DIVERGENCE_NAMES, key="mf.divergence")
    settings["start"] = controls.select("Start from", STARTS, key="mf.start", width=300)
    if url_state.read_choice("mf.keep", (0, 1)):
        settings["floor"] = url_state.read_choice("mf.floor", _FLOORS, USUAL_FLOOR)
    return inside.inference_settings(method) | settings


def _why_this_row(survey: Survey) -> str:
    changed = (survey.table.repaired + survey.table.spoilt > 0).sum()
    rows = count(len(survey.table), "held-out row")
    right, wrong = survey.table[["repaired", "spoilt"]].sum()
    effect = f"{count(right, 'label')} right and {wrong:,} wrong"
    return f"at the usual settings, the pairs change {changed:,} of {rows}, putting {effect}."


# Each of these draws a tab, and returns the Python that leads from the result to its view.
def _one_update(result: MeanFieldResult) -> str:
    said = st.container()
    left, right = st.columns([5, 6], gap="medium")
    run = result.run
    with left, st.container(horizontal=True):
        label = controls.select(
            "Label i", result.names, key="mf.label", default=result.names[run.most_moved()]
        )
        sweep = controls.select("Sweep", range(1, run.sweeps + 1), key="mf.sweep", width=110)
    view = result.one_update(label, sweep)
    with said:
        inside.sentence(view)
    left.latex(view.formula)
    with right:
        inside.chart(view, "one-update")
    st.caption(
        "$u_i$ is the label's own model, $Q_j$ a partner's probability just before this update, and "
        "$f(a,b)$ their table's probability of $y_i = a$ and $y_j = b$."
    )
    widgets.table(view.frame(), key="one-update", index=True)
    return f".one_update({label!r}, {sweep})"


def _objective(result: MeanFieldResult) -> str:
    pair = [result.names[label] for label in pickers.read_pair(result.names, result.run.two_most_moved())]
    view = result.objective(pair)
    inside.sentence(view)
    inside.chart(view, "objective", "Try another start under More.")
    pickers.pair_picker(result.names)
    return f".objective({pair!r})"


def _damage(fit: Fit, result: MeanFieldResult) -> str:
    with st.container(horizontal=True, vertical_alignment="center", gap="large"):
        label = "Most that each pair's rarest cell may hold"
        floor = controls.steps(label, _FLOORS, key="mf.floor", default=USUAL_FLOOR)
        controls.toggle("Keep the damage on the other tabs", key="mf.keep")
    scores = inside.damage(fit, result.weight, floor)
    inside.sentence(scores)
    left, right = st.columns(2, gap="medium")
    with left:
        inside.chart(scores, "damage-scores")
    with right:
        inside.chart(result.damaged_row(floor), "damage-row")
    inside.figures(scores, "damage-scores")
    return f".damage({floor})  # .damaged_row({floor}) is the second chart"


def _rows(split: HoldoutSplit, survey: Survey) -> None:
    table = survey.frame()

    def watch(position: int) -> None:
        pickers.set_row(split, int(position))
        url_state.put("mf.tab", "compare" if survey.kind == "disagree" else "updates")

    inside.sentence(survey)
    left, right = st.columns(2, gap="medium")
    with left:
        inside.chart(survey, "rows-worth-seeing", "Click one to open it.", lambda point: watch(point[0]))
    with right:
        # A button, because a selection also changes when the table is sorted.
        opener = st.column_config.ButtonColumn(
            type="tertiary",
            alignment="left",
            key="watch-row",
            on_click=lambda: watch(table.index[st.session_state["watch-row"].row]),
        )
        table.insert(0, "Open", "Watch")
        widgets.table(table, key="rows-worth-seeing", height=320, column_config={"Open": opener})
