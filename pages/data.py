import streamlit as st

from cml_app.session import datasets
from cml_app.ui import controls, widgets
from cml_app.ui.data import choosing, sections, upload
from cml_core.data import Dataset


def warm(data: Dataset) -> None:
    sections.warm(data)


def show() -> None:
    drop, catalogue, narrowing = st.columns([5, 2.6, 2], vertical_alignment="bottom")
    with drop:
        upload.uploader()
    with catalogue, st.popover("Samples and benchmarks", icon=":material/inventory_2:", width="stretch"):
        choosing.catalogue()
    with narrowing, st.popover("Labels and rows", icon=":material/filter_alt:", width="stretch"):
        choosing.labels_and_rows()
        upload.file_options()
    upload.report()

    data = datasets.dataset()
    titles = {"labels": "Label statistics", "preview": "Preview", "columns": "Columns", "export": "Export"}
    sections.arrival(data)
    if len(data.labels):
        sections.overview(data)
    else:
        del titles["labels"]

    match controls.tabs(titles, key="data.tab"):
        case "labels":
            sections.labels(data)
        case "preview":
            sections.preview(data)
        case "columns":
            sections.columns(data)
        case "export":
            sections.export(data)

    if len(data.labels):
        widgets.python(
            "from cml_core import inspection\n"
            "sets = inspection.label_sets(data)\n"
            "print(sets.summary(), sets.statistics.by_label, sep='\\n')\n"
            "figure = sets.plot()"
        )
