"""What the visitor has accepted and dismissed, and the corrected data that results."""

import re
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
import streamlit as st

from cml_app.runtime.cache import cached
from cml_app.session import datasets
from cml_app.ui import widgets
from cml_app.ui.text import bold, name_controls
from cml_core.data import CellEdit, Dataset
from cml_core.errors import DataError
from cml_core.export import corrected_file, labelled_table
from cml_core.inspection import NONE, Change
from cml_core.io import DataFiles
from cml_core.project import Decision
from cml_core.wording import count

_ENDING = re.compile(r"(\.\w+)?(\.gz|\.bz2)?$")


def suggestion(decision: Decision) -> str:
    if decision.add is None:
        return f"Remove {bold(decision.remove)}"
    if decision.remove is None:
        return f"Add {bold(decision.add)}"
    return f"Replace {bold(decision.remove)} with {bold(decision.add)}"


def made(is_accepted: bool) -> list[Decision]:
    return [each for each in datasets.kept().decisions if each.is_accepted == is_accepted]


def decide(decision: Decision) -> None:
    """Record it, in place of any that another tab has made about the same suggestion."""
    decision = decision.with_edits(datasets.load(datasets.source()).options.rename)
    datasets.change(lambda kept: replace(kept, decisions=(*_others(kept.decisions, decision), decision)))


def undo(decision: Decision) -> None:
    datasets.change(lambda kept: replace(kept, decisions=_others(kept.decisions, decision)))


def _others(decisions: tuple[Decision, ...], one: Decision) -> tuple[Decision, ...]:
    return tuple(
        each for each in decisions if (each.row, each.add, each.remove) != (one.row, one.add, one.remove)
    )


def as_changes(data: Dataset, decisions: list[Decision]) -> Iterator[Change]:
    """Give those that are about the rows and labels in use by position, under the labels' present names."""
    labels = {None: NONE} | {name: place for place, name in enumerate(data.labels.columns)}
    labels = {old: labels[new] for old, new in data.options.rename.items() if new and new in labels} | labels
    rows = pd.Index(data.row_numbers).get_indexer([each.row for each in decisions])
    for row, each in zip(rows.tolist(), decisions, strict=True):
        if (
            row >= 0
            and each.add in labels
            and each.remove in labels
            and labels[each.add] != labels[each.remove]
        ):
            yield Change(row, labels[each.add], labels[each.remove])


def last_decision() -> None:
    """Draw one line, whose height does not change, so that the next Accept stays under the pointer."""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="last-decision"):
        last = next(reversed(datasets.kept().decisions), None)
        words = "A surprising label may still be right. Nothing changes unless you accept it."
        if last:
            verb = "Accepted" if last.is_accepted else "Dismissed"
            words = f"{verb} for {bold(last.name)}: {suggestion(last)}."
        st.caption(words, width="content")
        icon = ":material/undo:"
        st.button("Undo", "undo", on_click=undo, args=(last,), type="tertiary", icon=icon, disabled=not last)


def take_away() -> None:
    accepted = made(True)
    if st.button(
        "Corrected data", "corrected", type="tertiary", icon=":material/download:", disabled=not accepted
    ):
        _downloads(accepted)
    st.button(
        "Use corrected data",
        "use-corrected",
        "Every page then uses the accepted changes. Undoing one takes it back there too.",
        on_click=_apply,
        type="tertiary",
        icon=":material/arrow_forward:",
        disabled=all(each.is_applied for each in accepted),
    )


def _apply() -> None:
    def applied(decisions: tuple[Decision, ...]) -> tuple[Decision, ...]:
        return tuple(replace(each, is_applied=each.is_accepted) for each in decisions)

    datasets.change(lambda kept: replace(kept, decisions=applied(kept.decisions)))


@cached(slow="Correcting the file")
def _corrected(files: DataFiles, edits: list[CellEdit]) -> tuple[str, bytes]:
    return corrected_file(files, edits)


@st.dialog("Corrected data")
def _downloads(accepted: list[Decision]) -> None:
    kept = datasets.kept()
    if kept.files:
        try:
            name, content = _corrected(kept.files, kept.accepted_edits)
        except DataError as error:
            st.warning(f"{name_controls(error)} The table below has them all.", icon=":material/warning:")
        else:
            st.markdown(
                f"{bold(name)}, with {count(len(accepted), 'accepted change')}. No other cell differs."
            )
            if name.lower().endswith(".xls"):
                st.caption("An .xls file keeps its sheets and values, but not its styles or formulas.")
            new_name = _ENDING.sub(r"-corrected\g<0>", name, count=1)
            widgets.download("Your file, corrected", lambda: content, new_name, type="primary")
    table = labelled_table(kept.read.with_edits(kept.accepted_edits))
    changes = pd.DataFrame(accepted)[["row", "name", "add", "remove", "reason"]]
    with st.container(horizontal=True):
        widgets.table_download("As a table of 0 and 1", table, "corrected")
        widgets.table_download("List of changes", changes, "changes")
