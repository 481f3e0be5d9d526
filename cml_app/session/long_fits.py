"""Asking before a long fit. Pages size their data for the usual model; a forest or bags can take hours."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import streamlit as st

from cml_app.runtime import visitors
from cml_app.session import EndOfPage, url_state
from cml_app.ui.text import literal
from cml_core.wording import count, duration

UNASKED_SECONDS = 45
# Estimates are rough, so a wait somewhat above the accepted one is no news.
_LEEWAY = 2


@dataclass
class _Consent:
    rows_key: str | None = None
    accepted_seconds: float = 0
    agreed: set[tuple[str, int, float]] = field(default_factory=set)


def note_size(rows_key: str, accepted_seconds: float) -> None:
    """Which setting holds this page's rows, and the wait that the visitor accepted in choosing them."""
    consent = visitors.tab_state(_Consent)
    consent.rows_key, consent.accepted_seconds = rows_key, accepted_seconds


def ask_first(name: str, seconds: Mapping[int, float]) -> None:
    """Offer a long fit that is not yet agreed to, and end the page. `seconds` is by the number of rows."""
    consent, rows = visitors.tab_state(_Consent), max(seconds)
    is_long = seconds[rows] > max(UNASKED_SECONDS, _LEEWAY * consent.accepted_seconds)
    if not is_long or (name, rows, seconds[rows]) in consent.agreed:
        return
    fewer = max((n for n, wait in seconds.items() if wait <= UNASKED_SECONDS), default=min(seconds))

    def agree(chosen: int) -> None:
        consent.agreed.add((name, chosen, seconds[chosen]))
        if consent.rows_key and chosen < rows:
            url_state.put(consent.rows_key, chosen)

    with st.container(border=True, horizontal=True, vertical_alignment="center", key="long-fit"):
        st.markdown(
            f"With these settings, fitting {literal(name)} to {count(rows, 'row')} should take "
            f"**{duration(seconds[rows])}**, by a rough estimate.",
            width="stretch",
        )
        if consent.rows_key and fewer < rows:
            label = f"Use {count(fewer, 'row')} ({duration(seconds[fewer])})"
            st.button(label, key="fit-fewer", on_click=agree, args=(fewer,), type="primary")
        st.button("Fit it anyway", key="fit-anyway", on_click=agree, args=(rows,))
    raise EndOfPage
