import streamlit as st

from cml_app.session import datasets
from cml_app.ui import controls, widgets
from cml_app.ui.data import choosing, roles, scheme, sections, upload
from cml_core.data import Dataset


def warm(data: Dataset) -> None:
    sections.warm(data)


def _choices() -> None:
    with controls.popover("Samples and benchmarks", icon=":material/inventory_2:"):
        choosing.catalogue()
    with controls.popover("Labels and rows", icon=":material/filter_alt:"):
        choosing.labels_and_rows()
        upload.test_file()
    with controls.popover("Rename or merge", icon=":material/merge:"):
        scheme.editor()
    if upload.current_files():
        st.button("Column roles", icon=":material/view_column:", key="choose-again", on_click=upload.reopen)


def show() -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width=290):
            upload.uploader()
        if not upload.draft().files:
            _choices()
    roles.editor()
    if upload.draft().files:
        return

    data = datasets.dataset()
    titles = {"labels": "Label statistics", "preview": "Preview", "columns": "Columns", "export": "Export"}
    scheme.changes()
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
