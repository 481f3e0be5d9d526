from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from cml_app.runtime.cache import cached
from cml_app.session import datasets, url_state
from cml_app.session.holdout import affordable, require_features, size_picker
from cml_app.session.predicting import completion_cost, confirm_completion, fitted_completion, part_of
from cml_app.ui import controls, widgets
from cml_app.ui.text import MARKDOWN, bold, literal
from cml_core._text import listing
from cml_core.data import Dataset
from cml_core.data.frames import is_sparse, take_rows
from cml_core.data.loading import load_cells
from cml_core.export.corrections import corrected_table
from cml_core.export.tables import to_csv
from cml_core.inspection._audit import NONE, Change, LabelAudit

DATA_SETTINGS = ("review.rows", "review.top", "review.label", "review.page")
_PATIENCE_SECONDS = 40
_ON_A_PAGE = 8
_LONGEST_TEXT = 320
_ALL = ""


@dataclass(frozen=True)
class Decision:
    """By the file's row number and the labels' names, which outlast a change of roles or of size."""

    row: int
    name: str
    add: str | None
    remove: str | None
    reason: str
    is_accepted: bool


@dataclass
class _Decisions:
    by_draw: dict[str, list[Decision]] = field(default_factory=dict)


def _decisions() -> list[Decision]:
    """The Sandbox's dials draw other rows under the same numbers."""
    draw = repr(datasets.dials()) if datasets.source() == datasets.SANDBOX else ""
    return datasets.attached(_Decisions).by_draw.setdefault(draw, [])


@cached(slow="Judging each label")
def _audit(data: Dataset) -> LabelAudit:
    return LabelAudit.of(data, fitted_completion(data))


def _usual_size(data: Dataset) -> tuple[int, int]:
    rows, labels = data.labels.shape
    return affordable(completion_cost(data), rows, labels, _PATIENCE_SECONDS)


def warm(data: Dataset) -> None:
    _audit(part_of(data, _usual_size(data))[0])


def show() -> None:
    whole = datasets.dataset()
    whole.require_labelled_rows()
    require_features(whole)
    cost, shape = completion_cost(whole), whole.labels.shape
    usual, ending = _usual_size(whole), ", each by a model that never saw it"
    data, code = part_of(
        whole, size_picker("Judged", cost, shape, usual, ("review.rows", "review.top"), ending)
    )
    confirm_completion(data)
    decisions = _decisions()
    accepted = [each for each in decisions if each.is_accepted]
    dismissed = [each for each in decisions if not each.is_accepted]
    audit = _audit(data).after(list(_changes(data, accepted)), list(_changes(data, dismissed)))

    widgets.sentence(audit.summary(MARKDOWN))
    with st.container(horizontal=True, vertical_alignment="center"):
        lists = {"open": "To review", "accepted": "Accepted", "dismissed": "Dismissed"}
        which = controls.segments("Show", lists, key="review.list", label_visibility="collapsed")
        label = _label_filter(audit) if which == "open" else _ALL
        st.space("stretch")
        _downloads(accepted)
    _progress(decisions)
    if which == "open":
        _suspects(audit, label)
    else:
        _decided(accepted if which == "accepted" else dismissed)
    if len(audit.suspects):
        widgets.chart(
            audit.plot(),
            key="suggestions",
            reading="The suggestions still to review, by label. Click a bar to list only that label's.",
            on_click=lambda point: _filter(str(data.labels.columns[int(point[0])])),
        )
    widgets.python(
        f"from cml_core import inspection\naudit = inspection.label_audit({code})\n"
        "suspects, figure = audit.frame(), audit.plot()"
    )


def _changes(data: Dataset, decisions: list[Decision]) -> Iterator[Change]:
    """Those that are about the rows and labels in use, by position."""
    labels = {None: NONE} | {name: place for place, name in enumerate(data.labels.columns)}
    rows = pd.Index(data.row_numbers).get_indexer([each.row for each in decisions])
    for row, each in zip(rows.tolist(), decisions, strict=True):
        if row >= 0 and each.add in labels and each.remove in labels:
            yield Change(row, labels[each.add], labels[each.remove])


def _filter(label: str) -> None:
    url_state.put("review.label", label)
    url_state.forget(["review.page", "review.list"])


def _label_filter(audit: LabelAudit) -> str:
    options = {_ALL: "All labels"} | {name: name for name in audit.data.labels.columns}
    return controls.select(
        "Label",
        options,
        key="review.label",
        width=240,
        label_visibility="collapsed",
        on_change=lambda: url_state.forget(["review.page"]),
    )


def _downloads(accepted: list[Decision]) -> None:
    data, upload = datasets.load(datasets.source()), datasets.upload()
    changes = pd.DataFrame(
        [(each.row, each.name, each.add, each.remove, each.reason) for each in accepted],
        columns=["row", "name", "add", "remove", "reason"],
    )

    def corrected() -> bytes:
        cells = load_cells(upload.origin.files, like=data) if upload and upload.origin else None
        return to_csv(corrected_table(data, changes, cells)).encode("utf-8-sig")

    widgets.download(
        "List of changes", lambda: to_csv(changes).encode("utf-8-sig"), "changes.csv", disabled=not accepted
    )
    widgets.download(
        "Corrected data",
        corrected,
        "corrected.csv",
        type="primary",
        disabled=not accepted,
        help="Your table with the accepted changes. The data in the app stays as it was read.",
    )


def _progress(decisions: list[Decision]) -> None:
    if not decisions:
        st.caption("A surprising label may still be right. Nothing changes unless you accept it.")
        return
    last, n_accepted = decisions[-1], sum(each.is_accepted for each in decisions)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.caption(
            f"{n_accepted:,} accepted and {len(decisions) - n_accepted:,} dismissed. Last "
            f"{'accepted' if last.is_accepted else 'dismissed'}, in {literal(last.name)}: "
            f"{_suggestion(last)}.",
            width="content",
        )
        st.button("Undo", key="undo", type="tertiary", icon=":material/undo:", on_click=_undo, args=(last,))


def _suggestion(decision: Decision) -> str:
    if decision.add is not None and decision.remove is not None:
        return f"Replace {bold(decision.remove)} with {bold(decision.add)}"
    return f"Remove {bold(decision.remove)}" if decision.add is None else f"Add {bold(decision.add)}"


def _decide(decision: Decision) -> None:
    if decision not in _decisions():
        _decisions().append(decision)


def _undo(decision: Decision) -> None:
    _decisions()[:] = [each for each in _decisions() if each != decision]


def _page(total: int) -> slice:
    page = controls.read_number("review.page", 1, max(1, -(-total // _ON_A_PAGE)), 1)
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


def _suspects(audit: LabelAudit, label: str) -> None:
    lines, data = audit.suspects, audit.data
    if label != _ALL:
        lines = lines[(lines[["add", "remove"]] == data.labels.columns.get_loc(label)).any(axis=1)]
    if lines.empty:
        st.caption("Nothing is left to review here.")
        return
    shown = _page(len(lines))
    names, rows = [*data.labels.columns, None], lines.row.to_numpy()[shown]
    about = zip(
        lines[shown].itertuples(index=False),
        data.row_names(rows),
        _contents(data, rows.tolist()),
        strict=True,
    )
    for (row, add, remove, score), name, content in about:
        change, number = Change(row, add, remove), int(data.row_numbers[row])
        yes, no = (
            Decision(number, name, names[add], names[remove], audit.reason(change), is_accepted)
            for is_accepted in (True, False)
        )
        present = listing([literal(each) for each in data.labels.columns[audit.labels[row] == 1]], 12)
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            if data.image_shape:
                _picture(data, row, data.image_shape)
                content = ""
            with st.container(gap="xxsmall", width="stretch"):
                st.markdown(f"{_title(yes, content)} {literal(content)}")
                st.caption(f"Labelled {present}." if present else "It has no label.")
                st.markdown(f":blue-background[{_suggestion(yes)}?] {audit.reason(change, MARKDOWN)}")
            help = f"Score {score:.2f}: roughly the chance of a mistake, if one row in ten has one."
            key = f"{number}-{add}-{remove}"
            st.button(
                "Accept",
                key=f"accept-{key}",
                on_click=_decide,
                args=(yes,),
                icon=":material/check:",
                help=help,
            )
            st.button("Dismiss", key=f"dismiss-{key}", on_click=_decide, args=(no,), type="tertiary")
    _pager(shown, len(lines))


def _title(decision: Decision, content: str = "") -> str:
    """A name that only repeats the number, or the start of the text that follows, is left out."""
    is_repeated = decision.name == f"Row {decision.row}" or content.startswith(decision.name.rstrip("…. "))
    return f"**Row {decision.row}**" if is_repeated else f"{bold(decision.name)} :gray[row {decision.row}]"


@cached
def _contents(data: Dataset, rows: list[int]) -> list[str]:
    """What a person needs to judge a row: its text, or else its values, without the zeros of sparse data."""
    texts = [*data.text_columns, *data.unused_text]
    parts: list[list[str]] = [[] for _ in rows]
    features = data.features[texts] if texts else data.features.drop(columns=list(data.identifiers))
    for name, column in take_rows(features, np.array(rows)).items():
        for part, value in zip(parts, column, strict=True):
            if pd.notna(value) and not (is_sparse(column) and value == 0):
                shown = f"{value:.6g}" if isinstance(value, float) else value
                part.append(str(value) if texts else f"{name} {shown}")
    lines = (" · ".join(part) for part in parts)
    return [line[:_LONGEST_TEXT] + "…" * (len(line) > _LONGEST_TEXT) for line in lines]


def _picture(data: Dataset, row: int, shape: tuple[int, int]) -> None:
    pixels = data.features.iloc[row].to_numpy(float).reshape(shape)
    st.image(np.kron(1 - (pixels - pixels.min()) / (np.ptp(pixels) or 1), np.ones((8, 8))), width=64)


def _decided(decisions: list[Decision]) -> None:
    if not decisions:
        st.caption("None yet.")
    shown = _page(len(decisions))
    for place, decision in enumerate(decisions[::-1][shown]):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            text = f"{_title(decision)} :blue-background[{_suggestion(decision)}] {literal(decision.reason)}"
            st.markdown(text, width="stretch")
            st.button("Undo", key=f"undo-{place}", on_click=_undo, args=(decision,), icon=":material/undo:")
    _pager(shown, len(decisions))
