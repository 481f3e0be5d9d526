"""The choice of data under the menu."""

import streamlit as st

from cml_app.session import datasets, url_state
from cml_app.ui import controls
from cml_core._text import count


def settle_data(default: str | None) -> None:
    """The first page to need data chooses it, and the other pages then keep to it."""
    wanted = url_state.get("data")
    if wanted is not None and wanted not in datasets.sources():
        st.toast("This link names data that is not here, so a sample is shown.", icon=":material/info:")
        url_state.put("data", None)
    if url_state.get("data") is None:
        url_state.put("data", default)


def data_picker() -> None:
    titles = datasets.sources()
    tie = controls.tie("data", datasets.source())
    tie["on_change"] = lambda: datasets.use(st.session_state["data"])
    st.selectbox("Data set", list(titles), format_func=titles.__getitem__, **tie)
    data = datasets.dataset()
    rows, labels = data.labels.shape
    st.caption(
        f"{count(rows, 'row')}, {count(data.features.shape[1], 'feature')},  \n{count(labels, 'label')}"
    )
