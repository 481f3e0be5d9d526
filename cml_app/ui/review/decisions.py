"""What the visitor has accepted and dismissed, and the data that results."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

import pandas as pd
import streamlit as st

from cml_app.runtime import waiting
from cml_app.session import datasets
from cml_app.ui import widgets
from cml_app.ui.text import bold, literal
from cml_core.data import Dataset
from cml_core.errors import DataError, SettingError
from cml_core.export.corrections import Changes, corrected_table, with_changes
from cml_core.export.tables import to_csv
from cml_core.inspection._audit import NONE, Change
from cml_core.io.loading import DataFiles, load_cells


@dataclass(frozen=True)
class Decision:
    """By the file's row number and the labels' names, which outlast a change of roles or of size."""

    row: int
    name: str
    add: str | None
    remove: str | None
    reason: str
    is_accepted: bool

    @property
    def suggestion(self) -> str:
        if self.add is not None and self.remove is not None:
            return f"Replace {bold(self.remove)} with {bold(self.add)}"
        return f"Remove {bold(self.remove)}" if self.add is None else f"Add {bold(self.add)}"


@dataclass
class _Decisions:
    by_draw: dict[str, list[Decision]] = field(default_factory=dict)


def _so_far() -> list[Decision]:
    """The Sandbox's dials draw other rows under the same numbers."""
    draw = repr(datasets.dials()) if datasets.source() == datasets.SANDBOX else ""
    return datasets.attached(_Decisions).by_draw.setdefault(draw, [])


def made(is_accepted: bool) -> list[Decision]:
    return [each for each in _so_far() if each.is_accepted == is_accepted]


def decide(decision: Decision) -> None:
    if decision not in _so_far():
        _so_far().append(decision)


def undo(decision: Decision) -> None:
    _so_far()[:] = [each for each in _so_far() if each != decision]


def as_changes(data: Dataset, decisions: list[Decision]) -> Iterator[Change]:
    """Those that are about the rows and labels in use, by position."""
    labels = {None: NONE} | {name: place for place, name in enumerate(data.labels.columns)}
    rows = pd.Index(data.row_numbers).get_indexer([each.row for each in decisions])
    for row, each in zip(rows.tolist(), decisions, strict=True):
        if row >= 0 and each.add in labels and each.remove in labels:
            yield Change(row, labels[each.add], labels[each.remove])


def last_decision() -> None:
    """One line, whose height does not change, so that the next Accept stays under the pointer."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="last-decision"):
        last = next(reversed(_so_far()), None)
        words = "A surprising label may still be right. Nothing changes unless you accept it."
        if last:
            verb = "Accepted" if last.is_accepted else "Dismissed"
            words = f"{verb} for {literal(last.name)}: {last.suggestion}."
        st.caption(words, width="content")
        icon = ":material/undo:"
        st.button("Undo", "undo", on_click=undo, args=(last,), type="tertiary", icon=icon, disabled=not last)


def take_away() -> None:
    data, upload, accepted = datasets.load(datasets.source()), datasets.upload(), made(True)
    changes = [(each.row, each.add, each.remove) for each in accepted]

    def listed() -> bytes:
        lines = pd.DataFrame(accepted).drop(columns="is_accepted")
        return to_csv(lines).encode("utf-8-sig")

    def corrected() -> bytes:
        cells = load_cells(upload.origin.files, like=data) if upload and upload.origin else None
        return to_csv(corrected_table(data, changes, cells)).encode("utf-8-sig")

    help = "Your own table as CSV, with the accepted changes."
    widgets.download("Corrected data", corrected, "corrected.csv", disabled=not accepted, help=help)
    widgets.download("List of changes", listed, "changes.csv", disabled=not accepted)
    help = "Carry on, on every page, with a corrected copy. The original stays under Data set."
    icon = ":material/arrow_forward:"
    if st.button(
        "Use corrected data", "use-corrected", help, type="tertiary", icon=icon, disabled=not accepted
    ):
        with widgets.friendly_errors():
            _use_copy(changes, corrected)
            st.rerun()


def _use_copy(changes: Changes, table: Callable[[], bytes]) -> None:
    """If the corrected table reads as the copy does, it is the copy's file, whose roles can be changed."""
    copy, dismissed, upload = with_changes(datasets.dataset(), changes), made(False), datasets.upload()
    origin = None
    if upload and upload.origin:
        options = replace(upload.origin.options, encoding=None)
        files = DataFiles({f"{copy.name}.csv": table()}, upload.origin.test, options)
        with suppress(DataError, SettingError), waiting.turn("Reading"):
            origin = files if files.load().labels.equals(copy.labels) else None
    code = f"{datasets.loading_code()}\ndata = with_changes(data, {changes!r})"
    datasets.use_upload(
        copy, code=f"from cml_core.export.corrections import with_changes\n{code}", origin=origin
    )
    for decision in dismissed:
        decide(decision)
