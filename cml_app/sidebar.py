"""The choice of data under the menu."""

import streamlit as st

from cml_app.runtime import visitors
from cml_app.session import datasets, url_state
from cml_app.ui import controls
from cml_core._text import count


def settle_data(default: str | None, has_expired: bool) -> None:
    """The first page to need data chooses it, and the other pages then keep to it."""
    wanted = url_state.settings().get("data")
    if has_expired:
        st.warning(
            f"Your uploads and their results have expired. They are kept for {_kept_for()} after you close "
            "the app, and not through a restart or when the server runs short of memory. Upload them "
            "again, or open a saved workspace.",
            icon=":material/timer_off:",
        )
    if wanted is not None and wanted not in datasets.sources():
        st.toast("That data set is not here, so a sample is shown.", icon=":material/info:")
        wanted = None
    url_state.put("data", wanted or default)


def _kept_for() -> str:
    return count(max(round(visitors.KEEP_SECONDS / 60), 1), "minute")


def public_settings() -> dict[str, str]:
    """For the address, once the page has run. Of a view of an upload it gives away nothing."""
    has_used_data = "data" in url_state.view().read
    if not datasets.is_upload():
        return url_state.read_so_far()
    return {} if has_used_data else {k: v for k, v in url_state.read_so_far().items() if k != "data"}


def draw() -> None:
    titles = datasets.sources()
    tie = controls.tie("data", datasets.source())
    tie["on_change"] = lambda: datasets.use(st.session_state["data"])
    st.selectbox("Data set", list(titles), format_func=titles.__getitem__, **tie)
    data = datasets.dataset()
    rows, labels = data.labels.shape
    st.caption(
        f"{count(rows, 'row')}, {count(data.features.shape[1], 'feature')},  \n{count(labels, 'label')}"
    )
