"""The lists of suggestions and of decisions, a card for each and a few to a page."""

from math import ceil
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from cml_app.runtime.cache import cached
from cml_app.session import url_state
from cml_app.ui.review.decisions import decide, suggestion, undo
from cml_app.ui.row_contents import row_contents
from cml_app.ui.text import MARKDOWN, bold, literal
from cml_core.data import Dataset
from cml_core.inspection import Change, LabelAudit
from cml_core.project import Decision
from cml_core.wording import listing

_ON_A_PAGE = 8


def suspects(audit: LabelAudit, lines: pd.DataFrame) -> None:
    if lines.empty:
        st.caption("Nothing is left to review here.")
        return
    data = audit.data
    shown = _page(len(lines))
    names = [*data.labels.columns, None]
    rows = lines.row.to_numpy()[shown]
    about = zip(
        lines[shown].to_numpy(object), data.row_names(rows), _contents(data, rows.tolist()), strict=True
    )
    for (row, add, remove, score), name, content in about:
        change = Change(row, add, remove)
        number = int(data.row_numbers[row])
        yes, no = (
            Decision(number, name, names[add], names[remove], audit.reason(change), is_accepted)
            for is_accepted in (True, False)
        )
        present = listing([literal(each) for each in data.labels.columns[audit.labels[row] == 1]], 12)
        words, buttons = st.container(border=True).columns([4, 1])
        with words.container(horizontal=True):
            if data.image_shape:
                _picture(data, row, data.image_shape)
            with st.container(gap="xxsmall", width="stretch"):
                st.markdown(f":blue-background[{suggestion(yes)}?] {audit.reason(change, MARKDOWN)}")
                has = f"is labelled {present}" if present else "has no label"
                heading = f"{_title(yes, content)} {has}."
                if data.text_columns:
                    st.caption(heading)
                    st.markdown(f"*{literal(content)}*" if content else "Its text is empty.")
                else:
                    st.caption(f"{heading}  \n{literal(content)}")
        help = f"Score {score:.2f}: roughly the chance of a mistake, if one row in ten has one."
        key = f"{number}-{add}-{remove}"
        icon = ":material/check:"
        with buttons.container(horizontal=True, horizontal_alignment="right", gap="xsmall"):
            st.button("Accept", f"accept-{key}", help, on_click=decide, args=(yes,), icon=icon)
            st.button("Dismiss", f"dismiss-{key}", on_click=decide, args=(no,), type="tertiary")
    _pager(shown, len(lines))


def decided(decisions: list[Decision]) -> None:
    if not decisions:
        st.caption("None yet.")
    shown = _page(len(decisions))
    for place, decision in enumerate(decisions[::-1][shown]):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            text = f"{_title(decision)} :blue-background[{suggestion(decision)}] {literal(decision.reason)}"
            st.markdown(text, width="stretch")
            st.button("Undo", key=f"undo-{place}", on_click=undo, args=(decision,), icon=":material/undo:")
    _pager(shown, len(decisions))


def _page(total: int) -> slice:
    page = url_state.read_number("review.page", 1, max(1, ceil(total / _ON_A_PAGE)), 1)
    return slice((page - 1) * _ON_A_PAGE, min(page * _ON_A_PAGE, total))


def _pager(shown: slice, total: int) -> None:
    if total <= _ON_A_PAGE:
        return
    page = shown.start // _ON_A_PAGE + 1
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="center"):
        move: dict[str, Any] = {"type": "tertiary", "on_click": url_state.put}
        st.button("Previous", key="previous", args=("review.page", page - 1), disabled=page == 1, **move)
        st.caption(f"{shown.start + 1:,} to {shown.stop:,} of {total:,}", width="content")
        st.button("Next", key="next", args=("review.page", page + 1), disabled=shown.stop == total, **move)


def _title(decision: Decision, content: str = "") -> str:
    """Title a row, leaving out a name that only repeats its number or the start of the text that follows."""
    opens_text = " ".join(content.split()).startswith(" ".join(decision.name.rstrip("…. ").split()))
    is_repeated = decision.name == f"Row {decision.row}" or opens_text
    return f"**Row {decision.row}**" if is_repeated else f"{bold(decision.name)} (row {decision.row})"


@cached
def _contents(data: Dataset, rows: list[int]) -> list[str]:
    return row_contents(data, data.features, rows)


def _picture(data: Dataset, row: int, shape: tuple[int, int]) -> None:
    pixels = data.features.iloc[row].to_numpy(float).reshape(shape)
    st.image(np.kron(1 - (pixels - pixels.min()) / (np.ptp(pixels) or 1), np.ones((8, 8))), width=64)
