"""Asking before a long fit. Pages size their data for the usual model; a forest or bags can take hours."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from cml_app.runtime import visitors
from cml_app.runtime.cache import is_kept
from cml_app.session import EndOfPage, holdout, predicting, url_state
from cml_app.ui.text import literal
from cml_core.data import Dataset, Scope
from cml_core.methods import METHODS, estimate_seconds, make_model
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
    """Remember which setting holds this page's rows, and the wait that the visitor accepted with them."""
    consent = visitors.tab_state(_Consent)
    consent.rows_key = rows_key
    consent.accepted_seconds = accepted_seconds


def confirm_fit(train: Dataset, method: str, parameters: dict[str, Any]) -> None:
    """Ask before `holdout.fitted`, if that is not kept and would take far longer than the visitor expects."""
    if is_kept(holdout.fitted, train, method, parameters):
        return
    model = make_model(method, **holdout.model_arguments(parameters))
    whole = Scope.of(train)
    model.check_size(whole.labels)
    seconds = {
        n: estimate_seconds(model, n, holdout.width(train, n), whole.labels) for n in whole.row_choices
    }
    ask_first(METHODS[method].short_name, seconds)


def confirm_completion(train: Dataset) -> None:
    """Ask before a long `predicting.fitted_completion`."""
    if not is_kept(predicting.fitted_completion, train):
        rows, labels = train.labels.shape
        ask_first("the completion model", {rows: predicting.completion_cost(train)(rows, labels)})


def ask_first(name: str, seconds: Mapping[int, float]) -> None:
    """Offer a long fit that is not yet agreed to, and end the page. `seconds` is by the number of rows."""
    consent = visitors.tab_state(_Consent)
    rows = max(seconds)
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
