"""The table of column roles, the options for reading, and a preview of the labels that result."""

from dataclasses import replace
from typing import Any

import streamlit as st

from cml_app.runtime.cache import cached
from cml_app.session import datasets
from cml_app.ui.data import upload
from cml_app.ui.data.upload import Draft, on_screen
from cml_app.ui.text import bold, literal
from cml_core._text import count, listing
from cml_core.data.loading import DataFiles
from cml_core.data.options import ReadOptions
from cml_core.data.survey import DATA, LABELS, NOT_USED, ROLES, TEST, XML, LabelPreview, Survey, survey_files
from cml_core.errors import DataError, SettingError

_BLANKS = {None: "Judge from the file", "no": "No", "unknown": "Not known"}
_SEPARATORS = {
    None: "Whatever fits",
    ",": "Comma",
    ";": "Semicolon",
    "|": "Bar",
    " ": "Space",
    "\n": "Line break",
}
_ENCODINGS = {
    None: "UTF or Western",
    "cp1250": "Central European (cp1250)",
    "cp1251": "Cyrillic (cp1251)",
    "cp1253": "Greek (cp1253)",
    "cp1254": "Turkish (cp1254)",
    "cp932": "Japanese (cp932)",
    "gb18030": "Chinese (gb18030)",
    "cp949": "Korean (cp949)",
    "mac_roman": "Old Mac (mac_roman)",
}
_MEANINGS = {"positive": "Also means yes", "negative": "Also means no", "unknown": "Means not known"}
_ROW_HEIGHT, _MOST_ROWS = 30, 12


@cached(slow="Reading")
def _survey(files: DataFiles) -> Survey:
    return survey_files(files)


@cached(slow="Reading the labels")
def _preview(files: DataFiles, options: ReadOptions) -> LabelPreview:
    return _survey(files).preview(options)


def editor() -> None:
    """Drawn while there are files to confirm, also if they were refused."""
    pending = upload.draft()
    failure, pending.failure = pending.failure, None
    if not pending.files:
        if failure:
            _refusal(failure)
        return
    with st.container(border=True, key="confirmation"):
        question = st.empty()
        _file_uses(pending)
        files = None
        try:
            files = _choose(pending, question)
        except (DataError, SettingError) as error:
            failure = str(error)
        with st.container(horizontal=True, vertical_alignment="center"):
            confirmed = st.button("Use these labels", type="primary", key="confirm", disabled=files is None)
            st.button("Cancel", key="cancel-upload", on_click=pending.clear)
            st.caption(f"Until then, the app goes on showing {bold(datasets.dataset().name)} as it is.")
        if confirmed and files:
            try:
                upload.load(files, pending.replaces)
            except (DataError, SettingError) as error:
                failure = str(error)
            else:
                pending.clear()
                st.rerun()
        if failure:
            _refusal(failure)


def _refusal(message: str) -> None:
    st.error(f"{on_screen(message)}\n\nThe current data and results are unchanged.", icon=":material/error:")


def _select(label: str, titles: dict[Any, str], value: Any, key: str, **extra: Any) -> Any:
    """The draft keeps the value, so it is there again after a reload or a visit to another page."""
    titles = {**titles, value: titles.get(value, value)}
    # A select box takes None for no choice at all, so the titles stand in for the values.
    chosen = st.selectbox(
        label, list(titles.values()), list(titles).index(value), key=key, width=200, **extra
    )
    return next((value for value, title in titles.items() if title == chosen), chosen)


def _file_uses(pending: Draft) -> None:
    if len(pending.files) > 1:
        with st.container(horizontal=True):
            for place, (name, use) in enumerate(pending.uses.items()):
                uses = (XML, NOT_USED) if name.lower().endswith(".xml") else (DATA, TEST, LABELS, NOT_USED)
                key = f"use-{pending.version}-{place}"
                pending.uses[name] = _select(literal(name), {each: each for each in uses}, use, key)


def _choose(pending: Draft, question: Any) -> DataFiles | None:
    """The files as they are to be read, once nothing is known to stand in the way."""
    if not pending.named(DATA):
        names = listing([bold(name) for name in pending.named(XML)])
        question.markdown(
            f"{names} names the labels. Now upload its data file." if names else "Which file is the data?"
        )
        return None
    if len(pending.named(TEST)) > 1 or len(pending.named(LABELS)) > 1:
        raise DataError("Only one file can hold the test rows, and only one the labels.")
    names = listing([bold(name) for name in pending.named(DATA)])
    question.markdown(f"{names} cannot be read as it is.")
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        _file_options(pending)
    options = pending.options
    second = next(iter(pending.named(LABELS)), None)
    files = replace(
        pending.data_files(ReadOptions(second, header=options.header, encoding=options.encoding)), test={}
    )
    survey = _survey(files)
    proposed = survey.columns["role"].to_dict()
    if not pending.has_roles:
        pending.roles, pending.has_roles = survey.roles_in(options), True
    question.markdown(_question(survey, names, is_new=pending.replaces is None))

    left, right = st.columns([5, 3], gap="medium")
    with left:
        roles = _roles_table(
            pending, survey, {name: pending.roles.get(name, role) for name, role in proposed.items()}
        )
        pending.roles = {name: role for name, role in roles.items() if role != proposed[name]}
    with controls:
        _label_options(pending, survey, roles)
    with right:
        try:
            options = survey.options_for(roles, replace(pending.options, labels=second))
            _show_preview(_preview(files, options))
        except DataError as error:
            st.warning(on_screen(error), icon=":material/warning:")
            return None
    return pending.data_files(options)


def _question(survey: Survey, names: str, is_new: bool) -> str:
    roles = survey.columns["role"]
    found = count((roles == "label").sum(), "column")
    if not is_new:
        origin = ""
    elif survey.origin == "count":
        origin = (
            f"Its MEKA option `-C` points at {found} as labels, but `-C` can be out of date. If the data "
            "came "
            "with an XML file, upload that too."
        )
    elif (roles == "tags").any():
        origin = f"{bold(roles.index[roles == 'tags'][0])} looks like a list of tags."
    elif survey.origin == "guess":
        origin = (
            f"The labels are a guess: {found}."
            if (roles == "label").any()
            else "Choose its labels, or upload a file with them."
        )
    else:
        origin = f"The files name {found} as labels."
    return f"What is each column of {names}? {origin} Double-click a role to change it."


def _file_options(pending: Draft) -> None:
    options, key = pending.options, f"reading-{pending.version}"
    header = _select(
        "The first row holds", {True: "Column names", False: "Data"}, options.header, f"{key}-header"
    )
    help = "Any of Python's names can be typed in."
    encoding = _select(
        "Encoding", _ENCODINGS, options.encoding, f"{key}-encoding", accept_new_options=True, help=help
    )
    pending.options = replace(options, header=header, encoding=encoding)


def _label_options(pending: Draft, survey: Survey, roles: dict[str, str]) -> None:
    options, key = pending.options, f"reading-{pending.version}"
    chosen: dict[str, Any] = {
        "blank": _select("An empty label cell means", _BLANKS, options.blank, f"{key}-blank")
    }
    if has_tags := "tags" in roles.values():
        help = "Any other separator can be typed in."
        chosen["tag_separator"] = _select(
            "Tags are joined by",
            _SEPARATORS,
            options.tag_separator,
            f"{key}-separator",
            accept_new_options=True,
            help=help,
        )
    values = survey.label_values([name for name, role in roles.items() if role in ("label", "tags")])
    with st.popover("What values mean", help="Such as -1 for not known, or 1 and 2 for yes and no."):
        for name, title in _MEANINGS.items():
            if not (has_tags and name == "positive"):
                given = getattr(options, name)
                offered = list(dict.fromkeys([*values, *given]))
                chosen[name] = st.multiselect(
                    title, offered, given, key=f"{key}-{name}", accept_new_options=True, width=280
                )
    pending.options = replace(options, **chosen)


def _roles_table(pending: Draft, survey: Survey, roles: dict[str, str]) -> dict[str, str]:
    key = f"roles-{pending.version}-{abs(hash(tuple(survey.columns['role'].items())))}"
    # The table holds its edits against the rows that it was first given, which must then stay the same.
    if key not in st.session_state or st.session_state.get("_roles-drawn", ("",))[0] != key:
        st.session_state["_roles-drawn"] = key, list(roles.values())
    frame = survey.columns.assign(role=st.session_state["_roles-drawn"][1]).reset_index(names="column")
    with st.container(key="roles"):
        edited = st.data_editor(
            frame[["column", "role", "values", *["note"] * bool(frame["note"].str.len().any())]],
            key=key,
            hide_index=True,
            disabled=["column", "values", "note"],
            row_height=_ROW_HEIGHT,
            height=_height(len(frame)),
            column_config={
                "column": st.column_config.TextColumn("Column", width=170),
                "role": st.column_config.SelectboxColumn("Role", options=ROLES, required=True, width=100),
                "values": st.column_config.TextColumn("Its first values", width=200),
                "note": st.column_config.TextColumn("Note"),
            },
        )
    roles = dict(zip(roles, edited["role"], strict=True))
    _range_of_roles(pending, roles)
    for name, problem in survey.problems.items():
        st.caption(
            f":material/warning: {on_screen(problem)} Its role is now {roles[name]}; as a number, such "
            "cells are missing."
        )
    return roles


def _range_of_roles(pending: Draft, roles: dict[str, str]) -> None:
    """For wide tables, and for the keyboard."""
    names = list(roles)

    def apply() -> None:
        ends = st.session_state["roles-from"], st.session_state["roles-to"] or st.session_state["roles-from"]
        first, last = sorted(map(names.index, ends))
        pending.roles |= dict.fromkeys(names[first : last + 1], st.session_state["roles-role"])
        pending.version += 1

    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        st.selectbox("Or give the columns from", names, key="roles-from", width=180)
        st.selectbox("to", names, None, key="roles-to", placeholder="The same", width=160)
        st.selectbox("the role", ROLES, ROLES.index("label"), key="roles-role", width=120)
        st.button("Apply", key="roles-apply", on_click=apply)


def _show_preview(preview: LabelPreview) -> None:
    with st.container(key="label-preview"):
        counts = preview.counts if preview.counts["unknown"].any() else preview.counts.drop(columns="unknown")
        st.dataframe(
            counts.rename(columns=str.capitalize),
            hide_index=True,
            row_height=_ROW_HEIGHT,
            height=_height(min(len(counts), 8)),
        )
        st.markdown(preview.summary)
        for note in preview.notes:
            st.caption(on_screen(note))


def _height(rows: int) -> int:
    return 38 + _ROW_HEIGHT * min(rows, _MOST_ROWS)
