"""Renaming, merging and dropping labels, and taking that back."""

from dataclasses import replace

import streamlit as st

from cml_app.session import datasets
from cml_app.ui import controls, widgets
from cml_app.ui.text import bold
from cml_core.wording import listing


def editor() -> None:
    names = list(datasets.load(datasets.source()).labels.columns)
    key = f"scheme-{datasets.source()}-{hash(tuple(names))}"
    chosen = st.multiselect(
        "Labels",
        names,
        format_func=controls.told_apart(names),
        key=f"{key}-labels",
        placeholder="One to rename, or several to merge",
    )
    new_name = st.selectbox(
        "Their new name",
        names,
        None,
        key=f"{key}-name",
        placeholder="Choose one or type one",
        accept_new_options=True,
    )
    new_name = (new_name or "").strip()
    is_merge = len({*chosen, new_name}.intersection(names)) > 1
    with st.container(horizontal=True):
        renames = st.button(
            "Merge" if is_merge else "Rename", key="scheme-rename", disabled=not (chosen and new_name)
        )
        drops = st.button("Drop", key="scheme-drop", disabled=not chosen)
    if renames or drops:
        with widgets.friendly_errors():
            datasets.rename_labels(dict.fromkeys(chosen, new_name if renames else None))
            st.rerun()
    st.caption("Your file stays as it is. Test files and new rows follow these changes.")


def changes() -> None:
    """List what was done to the data since it was read, each with a button that takes it back."""
    kept = datasets.kept()
    edits = kept.edits.fitted_to(kept.read)
    by_new_name: dict[str | None, list[str]] = {}
    for old, new in edits.rename.items():
        if old != new:
            by_new_name.setdefault(new, []).append(old)
    undone = {}
    for new, olds in by_new_name.items():
        names = listing([bold(old) for old in olds], 4)
        fate = "dropped" if new is None else f"counted as {bold(new)}"
        rest = {old: name for old, name in edits.rename.items() if old not in olds}
        undone[f"{names} {'are' if olds[1:] else 'is'} {fate}."] = replace(edits, rename=rest)
    for name, role in edits.roles.items():
        rest_of_roles = {other: each for other, each in edits.roles.items() if other != name}
        fate = "is dropped" if role == "drop" else f"has the role {role}"
        undone[f"The column {bold(name)} {fate}."] = replace(edits, roles=rest_of_roles)
    if edits.rows:
        undone[f"A random {edits.rows:,} of {len(kept.read.labels):,} rows are in use."] = replace(
            edits, rows=None
        )
    for place, (words, without) in enumerate(undone.items()):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.caption(words, width="content")
            st.button(
                "Undo",
                key=f"undo-edit-{place}",
                on_click=datasets.set_edits,
                args=(without,),
                type="tertiary",
                icon=":material/undo:",
            )
