"""Where the visitor's work is kept: the Workspace dialog, its button, and recent work."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from weakref import WeakSet

import streamlit as st

from cml_app import navigation
from cml_app.runtime import visitors
from cml_app.session import autosave, datasets, workspace
from cml_app.ui import widgets
from cml_app.ui.file_drop import file_drop
from cml_app.ui.text import bold, literal
from cml_core import project
from cml_core.wording import count, listing

_KEPT_FOR = count(max(round(visitors.KEEP_SECONDS / 60), 1), "minute")
_MOST_RECENT = 5
_REMINDER_SECONDS = 15 * 60


@dataclass
class _Downloaded:
    work: WeakSet[object] = field(default_factory=WeakSet)
    """What the visitor last saved by hand."""
    reminded_at: float | None = None


def workspace_button() -> None:
    """Draw the button, and say whether the work is safe. Remind a visitor whose work nothing will keep."""
    downloaded = visitors.browser_state(_Downloaded)
    is_saved_here = workspace.has_work() and autosave.folder() is not None and not autosave.failure()
    is_at_risk = not is_saved_here and not set(workspace.work()) <= set(downloaded.work)
    icon = ":material/warning:" if is_at_risk else ":material/folder_open:"
    if st.button(
        "Workspace",
        key="workspace",
        type="primary" if is_at_risk else "secondary",
        icon=icon,
        width="stretch",
    ):
        _dialog()
    if is_saved_here:
        st.caption(":material/check: Saved on this computer")
    elif is_at_risk:
        reminder = f"**Not saved.** It is gone {_KEPT_FOR} after you leave. Save it under **Workspace**."
        st.caption(reminder)
        is_due = (
            downloaded.reminded_at is None or time.monotonic() - downloaded.reminded_at > _REMINDER_SECONDS
        )
        if is_due and (datasets.uploads() or datasets.edited_samples()):
            downloaded.reminded_at = time.monotonic()
            st.toast(reminder, icon=":material/save:", duration="long")


def alerts() -> None:
    """Say, above the page, that the work could not be saved or that opening it changed its reading."""
    if reason := autosave.failure():
        st.error(
            f"Your latest change could not be saved on this computer: {literal(reason)}. What was saved "
            "before is safe. It is tried again at each click; or download it all under **Workspace**.",
            icon=":material/sync_problem:",
        )
    for notice in workspace.take_notices():
        st.warning(literal(notice), icon=":material/warning:")


def expired(is_on_start: bool) -> None:
    """Tell a visitor whose work the server has forgotten what they can do."""
    if not autosave.recent():
        st.warning(
            f"Your uploads and their results have expired. They are kept for {_KEPT_FOR} after you close "
            "the app, and not through a restart or when the server runs short of memory. Upload them "
            "again, or open a saved file under **Workspace**.",
            icon=":material/timer_off:",
        )
    elif not is_on_start:
        with st.container(border=True):
            st.markdown("Your work is saved on this computer.")
            st.page_link(
                navigation.page("start"), label="Carry on with it, from Start", icon=":material/history:"
            )


def recent_work() -> None:
    """Offer the work that this browser left earlier."""
    found = autosave.recent()
    if not found:
        return
    with st.container(border=True, key="recent-work", gap="xsmall"):
        st.markdown(
            "**Your recent work**", help=f"It is kept in {literal(autosave.folder())}, for this browser only."
        )
        for kept in found[:_MOST_RECENT]:
            with st.container(horizontal=True, vertical_alignment="center"):
                facts = [
                    f"{kept.when.day} {kept.when:%b, %H:%M}",
                    *_amounts(kept.n_decisions, kept.n_comparisons),
                ]
                st.markdown(
                    f"{listing(list(map(bold, kept.titles)), 3)} :gray[{' · '.join(facts)}]", width="stretch"
                )
                is_chosen = st.button("Carry on", key=f"carry-on-{kept.path.stem[-6:]}", type="primary")
                question = "This deletes the saved copy of that work, for good. Your own files stay."
                _ask_first(
                    "Forget",
                    question,
                    f"forget-{kept.path.stem[-6:]}",
                    lambda kept=kept: autosave.forget(kept),
                )
            if kept.was_cut_short:
                st.caption("The app was stopped while it was saving this, so the last action may be missing.")
            if is_chosen:
                with widgets.friendly_errors():
                    autosave.carry_on(kept)
                    st.switch_page(navigation.page("review" if datasets.kept().decisions else "data"))
        if older := found[_MOST_RECENT:]:
            st.caption(f"{count(len(older), 'older file')} in the same folder can be opened under Workspace.")


@st.dialog("Workspace", width="medium")
def _dialog() -> None:
    if place := autosave.folder():
        st.markdown("Your work saves itself on this computer, for this browser only, in this folder:")
        st.code(str(place), language=None, wrap_lines=True)
    else:
        st.markdown(
            f"Your work is kept in the server's memory, for this browser only, until {_KEPT_FOR} after you "
            "close the app. Nothing is written to its disk. To keep it longer, save it. Before you leave a "
            "shared computer, forget everything."
        )
    _save_button()
    hint = "Its data and comparisons are added to yours, and its settings replace yours."
    for name, content in file_drop(
        "Open a saved workspace", key="workspace-file", help=hint, max_upload_size=None
    ).items():
        with widgets.friendly_errors():
            workspace.open_file(content, name)
            st.rerun()
    for key, upload in datasets.uploads().items():
        facts = [count(len(upload.read.labels), "row"), *_amounts(len(upload.decisions), 0)]
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(f"{literal(upload.title)} :gray[{' · '.join(facts)}]", width="stretch")
            what = listing([bold(upload.title), "its edits", *facts[1:]])
            _ask_first(
                "Remove",
                f"This removes {what}, for good.",
                f"workspace-remove-{key}",
                lambda key=key: datasets.remove(key),
            )
    where = "this computer's folder and the app" if place else "the server"
    question = f"This removes your uploads, decisions, settings and results from {where}, for good."
    _ask_first("Forget everything", question, "workspace-forget", autosave.forget_all)


def _save_button() -> None:
    snapshot = workspace.snapshot()
    work = workspace.work()
    downloaded = visitors.browser_state(_Downloaded)

    def content() -> bytes:
        saved = project.to_bytes(snapshot)
        downloaded.work = WeakSet(work)
        return saved

    n_decisions = sum(len(source.decisions) for source in snapshot.sources.values())
    held = [count(len(snapshot.sources), "data set"), *_amounts(n_decisions, len(snapshot.comparisons))]
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        widgets.download("Save", content, f"workspace{autosave.SUFFIX}", type="primary")
        st.caption(
            f"One file with {listing([*held, 'any rows to label', 'the settings'])}. To label next week's "
            f"rows in the same way: `cml-explorer predict workspace{autosave.SUFFIX} NEW.csv`"
        )


def _amounts(n_decisions: int, n_comparisons: int) -> list[str]:
    amounts = {"decision": n_decisions, "comparison": n_comparisons}
    return [count(number, noun) for noun, number in amounts.items() if number]


def _ask_first(label: str, question: str, key: str, remove: Callable[..., None]) -> None:
    with st.popover(label, type="tertiary", icon=":material/delete:"):
        st.markdown(question)
        if st.button(f"Yes, {label.lower()}", key=key, type="primary"):
            remove()
            st.rerun()
