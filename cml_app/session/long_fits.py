"""Asking before a long fit. Pages size their data for the usual model; a forest or bags can take hours."""

from collections.abc import Mapping

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from cml_app.session import url_state
from cml_core._text import count, duration

UNASKED_SECONDS = 45
# Estimates are rough, so a wait somewhat above the accepted one is no news.
_LEEWAY = 2


class LongFit(Exception):
    """Ends the page's run, for the shell to draw `offer`. `seconds` is by the number of rows."""

    def __init__(self, name: str, seconds: Mapping[int, float]) -> None:
        super().__init__(name)
        self.name, self.seconds, self.rows = name, seconds, max(seconds)

    def terms(self, rows: int) -> tuple[str, int, float]:
        """What a visitor agrees to."""
        return self.name, rows, self.seconds[rows]


def note_size(rows_key: str, accepted_seconds: float) -> None:
    """Which setting holds this page's rows, and the wait that the visitor accepted in choosing them."""
    st.session_state["_size"] = rows_key, accepted_seconds


def ask_first(name: str, seconds: Mapping[int, float]) -> None:
    """Raise `LongFit` if a visitor would wait long for the most rows here, and has not agreed to."""
    if get_script_run_ctx(suppress_warning=True) is None:
        return
    fit = LongFit(name, seconds)
    _, accepted = st.session_state.get("_size", (None, 0))
    is_long = seconds[fit.rows] > max(UNASKED_SECONDS, _LEEWAY * accepted)
    if is_long and fit.terms(fit.rows) not in st.session_state.get("_agreed_fits", ()):
        raise fit


def offer(fit: LongFit) -> None:
    rows_key, _ = st.session_state.get("_size", (None, 0))
    fewer = max((n for n, wait in fit.seconds.items() if wait <= UNASKED_SECONDS), default=min(fit.seconds))

    def agree(rows: int) -> None:
        st.session_state.setdefault("_agreed_fits", set()).add(fit.terms(rows))
        if rows < fit.rows:
            url_state.put(rows_key, rows)

    with st.container(border=True, horizontal=True, vertical_alignment="center", key="long-fit"):
        st.markdown(
            f"With these settings, fitting {fit.name} to {count(fit.rows, 'row')} should take "
            f"**{duration(fit.seconds[fit.rows])}**, by a rough estimate.",
            width="stretch",
        )
        if rows_key and fewer < fit.rows:
            label = f"Use {count(fewer, 'row')} ({duration(fit.seconds[fewer])})"
            st.button(label, key="fit-fewer", on_click=agree, args=(fewer,), type="primary")
        st.button("Fit it anyway", key="fit-anyway", on_click=agree, args=(fit.rows,))
