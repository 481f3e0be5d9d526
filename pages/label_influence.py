import streamlit as st

from cml_app.session.holdout import current_split, usual_split
from cml_app.ui import controls, pickers, widgets
from cml_app.views import inside
from cml_app.views.label_influence import analysis, sections
from cml_core.data import Dataset

DATA_SETTINGS = ("li.self",)

TABS = {
    "coefficients": "Coefficients",
    "graph": "Graph",
    "prediction": "One prediction",
    "neighbours": "Its neighbours",
    "methods": "IBLR-ML, IBLR-ML+ and ML-kNN",
}


def warm(data: Dataset) -> None:
    analysis.warm(usual_split(data))


def show() -> None:
    study = current_split()
    k_place, weighting_place, model_place, row_place = st.columns([3, 2.4, 2.6, 2.2], gap="medium")
    with model_place:
        titles = {method: inside.method_title(method) for method in ("iblr", "iblr_plus")}
        method = controls.segments(
            "Model", titles, key="li.model", help="IBLR-ML+ also reads the row's features."
        )
    with k_place:
        k = analysis.neighbour_control(study, method)
    with weighting_place:
        settings = analysis.Settings(k, analysis.weighting_control(method))
    fit = settings.fit(study, method)

    tab = controls.tabs(TABS, key="li.tab")
    cell = analysis.read_cell(settings.fit(study, "iblr"))
    if tab in ("coefficients", "graph"):
        (sections.coefficients if tab == "coefficients" else sections.graph)(fit, cell)
        inside.fit_note(fit)
        code = (
            "from cml_core.insight.influence import influence\n"
            f"coefficients = influence(model, unit={sections.read_unit(fit)!r}).table()\n"
            "print(coefficients[coefficients.excludes_zero])"
        )
        inside.python(study, fit, None, code)
    else:
        with row_place:
            row = pickers.row_picker(study)
        if tab == "methods":
            widgets.python(sections.rivals(study, settings, row), study=study)
        else:
            (sections.prediction if tab == "prediction" else sections.neighbours)(fit, row, cell)
            inside.fit_note(fit)
            code = (
                "neighbours = model.neighbours(row)\n"
                f"terms = model.decision_terms(row)[0, {cell[1]}]  # bias, each label, features\n"
                "probabilities = model.predict_proba(row)[0]"
            )
            inside.python(study, fit, row, code)
