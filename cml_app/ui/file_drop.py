"""An uploader that hands its files over once, and is then empty for the next ones."""

from typing import Any

import streamlit as st

from cml_app.runtime import streamlit_internals


def file_drop(label: str, *, key: str, **extra: Any) -> dict[str, bytes]:
    """The files just dropped, by name; nothing on any other run."""
    round_key, files_key = f"_{key}-round", f"_{key}-files"
    widget = f"{key}-{st.session_state.get(round_key, 0)}"

    def take() -> None:
        uploaded = st.session_state[widget] or []
        st.session_state[files_key] = {file.name: file.getvalue() for file in uploaded}
        st.session_state[round_key] = st.session_state.get(round_key, 0) + 1
        streamlit_internals.release_uploads(uploaded)

    # No list of types: the content decides, and the reader's refusal says more than the widget's.
    st.file_uploader(label, accept_multiple_files=True, key=widget, on_change=take, **extra)
    return st.session_state.pop(files_key, {})
