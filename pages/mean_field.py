import streamlit as st

from cml_app.session.holdout import current_split, usual_split
from cml_app.ui import controls, pickers
from cml_app.views import inside, label_sets
from cml_app.views.mean_field import analysis, finder, sections
from cml_core.data import Dataset
from cml_core.inspection._mean_field.damage import UNTOUCHED
from cml_core.inspection._mean_field.field_details import DIVERGENCE_NAMES

DATA_SETTINGS = ("mf.label",)

TABS = {
    "updates": "Updates",
    "formula": "One update",
    "compare": "Robust, KL and exact",
    "surface": "Objective",
    "damage": "Damaged tables",
    "rows": "Rows worth seeing",
    "sets": "Likeliest sets (CMM+)",
}


def warm(data: Dataset) -> None:
    analysis.warm(usual_split(data))


def show() -> None:
    study = current_split()
    row_place, find_place, weight_place, model_place, more_place = st.columns(
        [2.2, 1.9, 3.6, 2.4, 1.4], vertical_alignment="bottom"
    )
    with model_place:
        method = inside.model_picker((*inside.WITH_TABLES, "pcl", "fcl"))
    fit, has_tables = inside.chosen_fit(study, method), method in inside.WITH_TABLES
    settings = analysis.read_settings(method) if has_tables else analysis.Settings()
    with more_place, st.popover("More"):
        controls.segments("Play by", {"update": "Single update", "sweep": "Whole sweep"}, key="mf.by")
        if has_tables:
            controls.segments(
                "Divergence", DIVERGENCE_NAMES, key="mf.divergence", default=settings.divergence
            )
            controls.select("Start from", analysis.STARTS, key="mf.start", width=300)

    with row_place:
        row = pickers.row_picker(study, default=analysis.first_row(fit) if has_tables else None)
    case = analysis.Case(fit, row, settings)
    if has_tables:
        with find_place:
            finder.next_row_menu(study, case)
        with weight_place:
            help = "How much the pair tables count beside each label's own model. At 0 they are ignored."
            options, own = analysis.weights(method)
            controls.steps("Pair weight λ", options, key="mf.weight", default=own, help=help)

    tab = controls.tabs(TABS, key="mf.tab") if has_tables else "updates"
    if settings.floor != UNTOUCHED and tab not in ("damage", "sets"):
        controls.toggle(f":orange[The tables are damaged ({analysis.FLOORS[settings.floor]})]", key="mf.keep")
    code = case.code()
    match tab:
        case "updates":
            sections.updates(case)
        case "formula":
            sections.formula(case)
        case "compare":
            sections.compare(case)
        case "surface":
            sections.surface(case)
        case "damage":
            code = sections.damage(case)
        case "rows":
            code = finder.rows(study, case)
        case "sets":
            label_sets.likeliest(study, row)
    if tab != "sets":
        inside.fit_note(fit)
        inside.python(study, fit, None if tab in ("damage", "rows") else row, code)
