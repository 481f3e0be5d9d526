import streamlit as st

from cml_app.session.holdout import current_split, usual_split
from cml_app.ui import controls, pickers
from cml_app.views import inside, label_sets
from cml_app.views.joint_tables import all_rows, analysis, one_row
from cml_core.data import Dataset

DATA_SETTINGS = ("jt.feature", "jt.value")

TABS = {
    "tables": "Tables",
    "what_if": "What if",
    "disagree": "Do they agree?",
    "feature": "Move a feature",
    "gain": "Better than independence?",
    "kept": "Pairs kept",
    "sets": "Likeliest sets (CMM+)",
}


def warm(data: Dataset) -> None:
    analysis.warm(usual_split(data))


def show() -> None:
    study = current_split()
    names = study.names
    pickers.read_pair(names)  # refuses a single label before anything is fitted
    row_place, pair_place, model_place = st.columns([2, 6, 2.4])
    with model_place:
        fit = inside.chosen_fit(study, inside.model_picker(inside.WITH_TABLES))
    first_pair, first_row = analysis.first_view(fit)
    with row_place:
        row = pickers.row_picker(study, default=first_row)
    with pair_place:
        pair = pickers.pair_picker(names, default=first_pair)

    has_budget = len(fit.model.pairs_) < len(names) * (len(names) - 1) // 2 or "max_pairs" in fit.parameters
    tab = controls.tabs(
        {key: title for key, title in TABS.items() if key != "kept" or has_budget}, key="jt.tab"
    )
    reading = "from cml_core.insight import pair_tables\ntables = model.tables(row)\n"
    match tab:
        case "tables":
            one_row.tables(fit, row, pair)
            code = f"{reading}table = pair_tables.table_of(tables, {pair[0]}, {pair[1]})"
        case "what_if":
            one_row.what_if(fit, row, pair)
            code = f"{reading}supposed = pair_tables.what_if(tables, {pair[0]})  # .present and .absent"
        case "disagree":
            one_row.disagreement(fit, row, pair)
            code = f"{reading}opinions = pair_tables.marginal_opinions(tables)[0, {pair[0]}]"
        case "feature":
            move = one_row.feature(fit, row, pair)
            code = f"{move}{reading}table = pair_tables.table_of(tables, {pair[0]}, {pair[1]})"
        case "gain":
            all_rows.gain(fit, pair)
            code = (
                "from cml_core.insight.pair_tables import joint_gains\n"
                "tables = model.tables(test.features)\n"
                f"gains = joint_gains(tables, test.labels, own_marginals={all_rows.uses_own_marginals()})"
            )
        case "kept":
            all_rows.kept(fit, pair)
            code = "pairs = model.pairs_"
        case "sets":
            label_sets.likeliest(study, row)
    if tab != "sets":
        inside.fit_note(fit)
        inside.python(study, fit, None if tab in ("gain", "kept") else row, code)
