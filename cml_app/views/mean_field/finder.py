"""Finding the held-out rows that are worth a look."""

import numpy as np
import pandas as pd
import streamlit as st

from cml_app.session import url_state
from cml_app.session.holdout import HoldoutSplit
from cml_app.ui import controls, pickers, widgets
from cml_app.views.mean_field import analysis, words
from cml_app.views.mean_field.analysis import Case
from cml_core.inspection._mean_field.field_details import survey_figure
from cml_core.inspection._mean_field.row_survey import find_rows

KINDS = {
    "changed": "The pairs changed a decision",
    "disagree": "Robust and KL disagree",
    "slow": "Slowest to settle",
    "errors": "Errors",
}
_COLUMNS = {
    "repaired": "Put right",
    "spoilt": "Put wrong",
    "errors": "Errors",
    "disagreements": "KL differs",
    "sweeps": "Sweeps",
}


def _survey(case: Case) -> pd.DataFrame:
    return analysis.survey(case.fit, case.settings.weight, case.settings.divergence, case.settings.floor)


def next_row_menu(study: HoldoutSplit, case: Case) -> None:
    """Each choice moves on to the next row of its kind, the most striking first."""

    def move_on() -> None:
        kind = st.session_state["next-row"]
        found = find_rows(_survey(case), kind).index.tolist()
        if not found:
            st.toast("No held-out row is of that kind with these settings.", icon=":material/search_off:")
            return
        is_touring = url_state.get("mf.kind") == kind and case.row.position in found
        pickers.set_row(study, found[(found.index(case.row.position) + 1) % len(found) if is_touring else 0])
        url_state.put("mf.kind", kind)

    st.menu_button("Find a row", list(KINDS), format_func=KINDS.__getitem__, key="next-row", on_click=move_on)


def rows(study: HoldoutSplit, case: Case) -> str:
    """Returns the Python for its table."""

    def watch(position: int) -> None:
        pickers.set_row(study, int(position))
        url_state.put("mf.tab", "compare" if kind == "disagree" else "updates")

    kind = controls.segments("Kind of row", KINDS, key="mf.kind", label_visibility="collapsed")
    survey = _survey(case)
    found = find_rows(survey, kind)
    widgets.sentence(words.about_survey(survey, kind))
    left, right = st.columns(2, gap="medium")
    with left:
        widgets.chart(
            survey_figure(survey, study.numbers, found.index.tolist(), case.row.position),
            key="rows-worth-seeing",
            reading="A dot for each held-out row. Click one to open it.",
            on_click=lambda point: watch(point[0]),
        )

    def open_selected() -> None:
        for line, _ in st.session_state["table-rows-worth-seeing"].selection.cells:
            watch(found.index[line])

    table = found[list(_COLUMNS)].rename(columns=_COLUMNS)
    table.insert(0, "Row", np.array(study.numbers)[found.index])
    with right:
        widgets.table(
            table, key="rows-worth-seeing", height=320, on_select=open_selected, selection_mode="single-cell"
        )
    settings = case.settings
    return (
        "from cml_core.insight.row_survey import find_rows, survey_rows\n"
        f"{settings.tables_code('test.features')}\n"
        f"survey = survey_rows(tables, test.labels, {settings.weight}, {settings.divergence!r})\n"
        f"found = find_rows(survey, {kind!r})"
    )
