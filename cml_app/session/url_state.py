"""The settings of one visitor's view, held as text so that a link or a lesson can set any of them.

A setting outlives its control, so it carries over between pages. The address bar shows those that
the current page has read.
"""

from collections.abc import Iterable, Mapping
from urllib.parse import urlencode

import streamlit as st


def begin_run() -> None:
    """A visit starts from its link. After that the address follows the settings, not the reverse."""
    if "_settings" not in st.session_state:
        st.session_state["_settings"] = st.query_params.to_dict()
    st.session_state["_read"] = []


def settings() -> dict[str, str]:
    return st.session_state["_settings"]


def get(key: str) -> str | None:
    """A setting, or None while it has its default."""
    st.session_state["_read"].append(key)
    return settings().get(key)


def put(key: str, value: object) -> None:
    """Call this before the control is drawn, or from a callback. None restores the default."""
    if value is None:
        settings().pop(key, None)
    else:
        settings()[key] = str(value)


def forget(keys: Iterable[str]) -> None:
    for key in list(keys):
        put(key, None)


def replace(values: Mapping[str, object]) -> None:
    st.session_state["_settings"] = {key: str(value) for key, value in values.items()}


def query() -> str:
    """The query string that reproduces what this run has drawn."""
    current = settings()
    return urlencode({key: current[key] for key in st.session_state["_read"] if key in current})
