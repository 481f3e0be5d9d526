"""Under the menu: the choice of data, and the workspace."""

import streamlit as st

from cml_app.session import datasets, url_state
from cml_app.ui import controls, keeping
from cml_core.data import FEATURE_ROLES
from cml_core.wording import count


def settle_data(default: str | None) -> None:
    """Choose the data if no page has yet. The other pages then keep to it."""
    wanted = url_state.settings().get("data")
    if wanted is not None and wanted not in datasets.sources():
        st.toast("That data set is not here, so a sample is shown.", icon=":material/info:")
        wanted = None
    url_state.put("data", wanted or default)


def public_settings() -> dict[str, str]:
    """Return the settings for the address, once the page has run. They tell nothing of an upload."""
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
    n_rows, n_labels = data.labels.shape
    n_features = sum(role in FEATURE_ROLES for role in data.column_roles.values())
    st.caption(f"{count(n_rows, 'row')}, {count(n_features, 'feature')},  \n{count(n_labels, 'label')}")
    keeping.workspace_button()
