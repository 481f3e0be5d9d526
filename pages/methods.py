import streamlit as st

from cml_app.session import datasets
from cml_app.session.holdout import current_split, usual_split
from cml_app.ui import controls
from cml_app.views.methods import analysis, choosing, graphs
from cml_core.data import Dataset

DATA_SETTINGS = ("me.labels",)

TABS = {
    "graphs": "Two side by side",
    "choose": "Choose methods and parameters",
    "costs": "All methods",
    "lead": "LEAD's learnt network",
}


def warm(data: Dataset) -> None:
    analysis.warm(usual_split(data))


def show() -> None:
    under_title = st.container()
    match tab := controls.tabs(TABS, key="me.tab"):
        case "choose":
            choosing.choose(datasets.dataset())
        case "costs":
            choosing.all_costs(datasets.dataset())
        case _:
            with under_title:
                study = current_split()
            (graphs.side_by_side if tab == "graphs" else graphs.learnt_network)(study)
