"""Under the menu: the choice of data, and the workspace."""

from functools import partial

import streamlit as st

from cml_app.runtime import visitors
from cml_app.session import datasets, url_state
from cml_app.ui import controls, widgets
from cml_app.ui.file_drop import file_drop
from cml_app.ui.text import literal
from cml_core.wording import count

_KEPT_FOR = count(max(round(visitors.KEEP_SECONDS / 60), 1), "minute")


def settle_data(default: str | None, has_expired: bool) -> None:
    """The first page to need data chooses it, and the other pages then keep to it."""
    wanted = url_state.settings().get("data")
    if has_expired:
        st.warning(
            f"Your uploads and their results have expired. They are kept for {_KEPT_FOR} after you close "
            "the app, and not through a restart or when the server runs short of memory. Upload them "
            "again, or open a saved file under **Workspace**.",
            icon=":material/timer_off:",
        )
    if wanted is not None and wanted not in datasets.sources():
        st.toast("That data set is not here, so a sample is shown.", icon=":material/info:")
        wanted = None
    url_state.put("data", wanted or default)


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
    features = data.features.shape[1] - len(data.identifiers)
    st.caption(f"{count(rows, 'row')}, {count(features, 'feature')},  \n{count(labels, 'label')}")
    if st.button("Workspace", key="workspace", icon=":material/folder_open:", width="stretch"):
        _workspace()


@st.dialog("Workspace", width="medium")
def _workspace() -> None:
    from cml_app.session import workspace
    from cml_core.project.workspace import SUFFIX, to_bytes

    st.markdown(
        f"Your uploads, settings and results are kept in the server's memory, for this browser only, until "
        f"{_KEPT_FOR} after you close the app. To keep them longer, save them. Before you leave a shared "
        "computer, forget everything."
    )
    snapshot = workspace.snapshot()
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        widgets.download("Save", partial(to_bytes, snapshot), f"workspace{SUFFIX}", type="primary")
        st.caption(
            f"One file with {count(len(snapshot.datasets), 'data set')}, in full, the settings and "
            f"{count(len(snapshot.comparisons), 'comparison')}. To label next week's rows in the same way: "
            f"`cml-explorer predict workspace{SUFFIX} NEW.csv`"
        )
    hint = "Its data and comparisons are added to yours, and its settings replace yours."
    for name, content in file_drop("Open a saved workspace", key="workspace-file", help=hint).items():
        with widgets.friendly_errors():
            workspace.open_file(content, name)
            st.rerun()
    for key, upload in datasets.uploads().items():
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(
                f"{literal(upload.title)} :gray[{count(len(upload.data.labels), 'row')}]", width="stretch"
            )
            if st.button("Remove", key=f"workspace-remove-{key}", type="tertiary", icon=":material/delete:"):
                datasets.remove(key)
                st.rerun()
    with st.popover("Forget everything"):
        st.markdown("This removes your uploads, settings and results from the server, for good.")
        if st.button("Forget them", key="workspace-forget", type="primary"):
            workspace.forget_everything()
            st.rerun()
