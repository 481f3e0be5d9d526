"""An uploader that hands its files over once, and is then empty for the next ones."""

from typing import Any

import streamlit as st

from cml_app.runtime import memory, streamlit_internals
from cml_core.io import MAX_BYTES

_MEGABYTE = 2**20


def file_drop(
    label: str, *, key: str, max_upload_size: int | None = MAX_BYTES // _MEGABYTE, **extra: Any
) -> dict[str, bytes]:
    """Return the files just dropped, by name; nothing on any other run.

    It offers no more than `max_upload_size` megabytes, nor than the server accepts or a browser may keep.
    """
    limits = [max_upload_size, st.get_option("server.maxUploadSize"), memory.UPLOAD_BYTES // 2 // _MEGABYTE]
    megabytes = max(min(filter(None, limits), default=1), 1)
    round_key = f"_{key}-round"
    files_key = f"_{key}-files"
    widget = f"{key}-{st.session_state.get(round_key, 0)}"

    def take() -> None:
        uploaded = st.session_state[widget] or []
        st.session_state[files_key] = {file.name: file.getvalue() for file in uploaded}
        st.session_state[round_key] = st.session_state.get(round_key, 0) + 1
        streamlit_internals.release_uploads(uploaded)

    # No list of types: the content decides, and the reader's refusal says more than the widget's.
    st.file_uploader(
        label, accept_multiple_files=True, key=widget, on_change=take, max_upload_size=megabytes, **extra
    )
    return st.session_state.pop(files_key, {})
