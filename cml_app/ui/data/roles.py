"""The table of column roles, the options for reading, and a preview of the labels that result."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from cml_app.runtime.cache import cached
from cml_app.session import datasets
from cml_app.ui import controls
from cml_app.ui.data import upload
from cml_app.ui.data.upload import Draft
from cml_app.ui.text import bold, literal, name_controls
from cml_core.data import ReadOptions
from cml_core.errors import DataError, SettingError
from cml_core.io import (
    DATA,
    LABELS,
    NOT_USED,
    ROLES,
    TEST,
    XML,
    DataFiles,
    LabelPreview,
    Survey,
    needs_no_meaning,
    survey_files,
)
from cml_core.wording import count, listing, short_names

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
_ROW_HEIGHT = 30
_MOST_ROWS = 12
_LETTERS_OF_A_LABEL = 22
_MOST_LABELS_IN_VIEW = 8
_MOST_REMARKS = 4


@cached(slow="Reading")
def _survey(files: DataFiles) -> Survey:
    return survey_files(files)


@cached(slow="Reading the labels")
def _preview(files: DataFiles, options: ReadOptions) -> LabelPreview:
    return _survey(files).preview(options)


def editor() -> None:
    """Draw the editor while there are files to confirm, also if they were refused."""
    pending = upload.draft()
    failure = pending.failure
    pending.failure = None
    if not pending.files:
        if failure:
            _refusal(failure)
        return
    with st.container(border=True, key="confirmation"):
        top = st.container(horizontal=True, vertical_alignment="center")
        refusal = st.container()
        question = top.container().empty()
        _file_uses(pending)
        files = None
        try:
            files = _choose(pending, question)
        except (DataError, SettingError) as error:
            failure = str(error)
        confirmed = top.button("Use these labels", type="primary", key="confirm", disabled=files is None)
        help = f"The other pages show {bold(datasets.dataset().name)} until you confirm."
        top.button("Cancel", key="cancel-upload", on_click=pending.clear, help=help)
        if confirmed and files:
            try:
                upload.load(files, pending.replaces)
            except (DataError, SettingError) as error:
                failure = str(error)
            else:
                pending.clear()
                st.rerun()
        if failure:
            with refusal:
                _refusal(failure)


def _refusal(message: str) -> None:
    st.error(f"{name_controls(message)} The current data and results are unchanged.", icon=":material/error:")


def _select(label: str, titles: dict[Any, str], value: Any, key: str, **extra: Any) -> Any:
    """Draw a select box whose value the draft keeps, over a reload or a visit to another page."""
    titles = {**titles, value: titles.get(value, value)}
    # A select box takes None for no choice at all, so the titles stand in for the values.
    chosen = st.selectbox(
        label, list(titles.values()), list(titles).index(value), key=key, width=185, **extra
    )
    return next((value for value, title in titles.items() if title == chosen), chosen)


def _file_uses(pending: Draft) -> None:
    if len(pending.files) > 1:
        with st.container(horizontal=True):
            for place, (name, use) in enumerate(pending.uses.items()):
                uses = (XML, NOT_USED) if name.lower().endswith(".xml") else (DATA, TEST, LABELS, NOT_USED)
                key = f"use-{pending.version}-{place}"
                pending.uses[name] = _select(literal(name), {each: each for each in uses}, use, key)


def _has_data_file(pending: Draft, question: Any) -> bool:
    """Ask for the data file if there is none, and refuse two files for one use."""
    if not pending.named(DATA):
        names = listing([bold(name) for name in pending.named(XML)])
        question.markdown(
            f"{names} names the labels. Now upload its data file." if names else "Which file is the data?"
        )
        return False
    if len(pending.named(TEST)) > 1 or len(pending.named(LABELS)) > 1:
        raise DataError("Only one file can hold the test rows, and only one the labels.")
    return True


def _choose(pending: Draft, question: Any) -> DataFiles | None:
    """Draw the choices, and return the files as they are to be read, if nothing stands in the way."""
    if not _has_data_file(pending, question):
        return None
    names = listing([bold(name) for name in pending.named(DATA)])
    question.markdown(f"{names} cannot be read as it is. Change how it is read, or upload another file.")
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        _file_options(pending)
    options = pending.options
    second = next(iter(pending.named(LABELS)), None)
    of_files = ReadOptions(second, header=options.header, encoding=options.encoding)
    files = replace(pending.data_files(of_files), test={})
    survey = _survey(files)
    proposed = survey.columns["role"].to_dict()
    if not pending.has_roles:
        pending.roles = survey.roles_in(options)
        pending.has_roles = True
    question.markdown(_question(survey, names, is_new=pending.replaces is None))

    left, right = st.columns([5, 3], gap="medium")
    with left:
        roles = _roles_table(
            pending, survey, {name: pending.roles.get(name, role) for name, role in proposed.items()}
        )
        pending.roles = {name: role for name, role in roles.items() if role != proposed[name]}
    with controls:
        _label_options(pending, roles)
        _range_of_roles(pending, roles)
    preview = right.container()
    with right:
        _value_meanings(pending, survey, roles)
    with preview:
        try:
            options = survey.options_for(roles, replace(pending.options, labels=second))
            _show_preview(_preview(files, options))
        except DataError as error:
            st.warning(name_controls(error), icon=":material/warning:")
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
            "came with an XML file, upload that too."
        )
    elif (roles == "tags").any():
        origin = f"The tags seem to be in {listing([bold(name) for name in roles.index[roles == 'tags']])}."
    elif survey.origin == "guess":
        origin = (
            f"The labels are a guess: {found}."
            if (roles == "label").any()
            else "Choose its labels, or upload a file with them."
        )
    else:
        origin = f"The files name {found} as labels."
    return f"What is each column of {names}? Double-click a role to change it. {origin}"


def _file_options(pending: Draft) -> None:
    options = pending.options
    key = f"reading-{pending.version}"
    header = _select(
        "The first row holds", {True: "Column names", False: "Data"}, options.header, f"{key}-header"
    )
    help = "Any of Python's names can be typed in."
    encoding = _select(
        "Encoding", _ENCODINGS, options.encoding, f"{key}-encoding", accept_new_options=True, help=help
    )
    pending.options = replace(options, header=header, encoding=encoding)


def _label_options(pending: Draft, roles: dict[str, str]) -> None:
    options = pending.options
    key = f"reading-{pending.version}"
    chosen: dict[str, Any] = {
        "blank": _select("An empty label cell means", _BLANKS, options.blank, f"{key}-blank")
    }
    if "tags" in roles.values():
        help = "Any other separator can be typed in."
        chosen["tag_separator"] = _select(
            "Tags are joined by",
            _SEPARATORS,
            options.tag_separator,
            f"{key}-separator",
            accept_new_options=True,
            help=help,
        )
    pending.options = replace(options, **chosen)


def _value_meanings(pending: Draft, survey: Survey, roles: dict[str, str]) -> None:
    options = pending.options
    has_tags = "tags" in roles.values()
    values = survey.label_values([name for name, role in roles.items() if role in ("label", "tags")])
    chosen: dict[str, Any] = {name: getattr(options, name) for name in _MEANINGS}
    is_needed = any(chosen.values()) or not (has_tags or all(map(needs_no_meaning, values)))
    with st.expander("What the values mean", expanded=is_needed):
        for name, title in _MEANINGS.items():
            counts = [">0"] if name == "positive" and not has_tags else []
            offered = list(dict.fromkeys([*counts, *values, *chosen[name]]))
            key = f"reading-{pending.version}-{name}"
            chosen[name] = st.multiselect(title, offered, chosen[name], key=key, accept_new_options=True)
    pending.options = replace(options, **chosen)


def _roles_table(pending: Draft, survey: Survey, roles: dict[str, str]) -> dict[str, str]:
    key = f"roles-{pending.version}-{abs(hash(tuple(survey.columns['role'].items())))}"
    # The table holds its edits against the rows that it was first given, which must then stay the same.
    if key not in st.session_state or st.session_state.get("_roles-drawn", ("",))[0] != key:
        st.session_state["_roles-drawn"] = key, list(roles.values())
    frame = survey.columns.assign(role=st.session_state["_roles-drawn"][1]).reset_index(names="column")
    frame["column"] = short_names(list(roles))
    with st.container(key="roles"):
        edited = st.data_editor(
            frame[["column", "role", "values"]],
            key=key,
            hide_index=True,
            disabled=["column", "values"],
            row_height=_ROW_HEIGHT,
            height=_height(len(frame)),
            column_config={
                "column": st.column_config.TextColumn(
                    "Column", width=min(max(120, 20 + 7 * max(map(len, roles))), 280)
                ),
                "role": st.column_config.SelectboxColumn("Role", options=ROLES, required=True, width=100),
                "values": st.column_config.TextColumn("Its first values", width=200),
            },
        )
    roles = dict(zip(roles, edited["role"], strict=True))
    _remarks(pending, survey, roles)
    return roles


def _remarks(pending: Draft, survey: Survey, roles: dict[str, str]) -> None:
    """Say what the table cannot: why a role was proposed."""
    proposed = survey.columns[survey.columns["role"] == pd.Series(roles)]
    lines = [
        f"{listing([bold(name) for name in columns.index], 4)}: {note}."
        for note, columns in proposed.groupby("note", sort=False)
        if note
    ]
    lines += [
        f":material/warning: {name_controls(problem)} As a number, such cells are missing."
        for name, problem in list(survey.problems.items())[:_MOST_REMARKS]
        if roles[name] in ("number", "category")
    ]
    if lines:
        st.caption("  \n".join(lines))


def _range_of_roles(pending: Draft, roles: dict[str, str]) -> None:
    """Offer to give a range of columns one role, for wide tables and for the keyboard."""
    names = list(roles)

    def apply() -> None:
        ends = st.session_state["roles-from"], st.session_state["roles-to"] or st.session_state["roles-from"]
        first, last = sorted(map(names.index, ends))
        pending.roles |= dict.fromkeys(names[first : last + 1], st.session_state["roles-role"])
        pending.version += 1

    with st.popover("Many roles at once"):
        title = controls.told_apart(names)
        st.selectbox("Give the columns from", names, format_func=title, key="roles-from", width=300)
        st.selectbox("to", names, None, format_func=title, key="roles-to", placeholder="The same", width=300)
        st.selectbox("the role", ROLES, ROLES.index("label"), key="roles-role", width=300)
        st.button("Apply", key="roles-apply", on_click=apply)


def _show_preview(preview: LabelPreview) -> None:
    with st.container(key="label-preview"):
        counts = preview.counts if preview.counts["unknown"].any() else preview.counts.drop(columns="unknown")
        counts = counts.assign(label=short_names(list(counts["label"]), _LETTERS_OF_A_LABEL))
        st.dataframe(
            counts.rename(columns=str.capitalize),
            hide_index=True,
            row_height=_ROW_HEIGHT,
            height=_height(min(len(counts), _MOST_LABELS_IN_VIEW)),
            column_config={"Label": st.column_config.TextColumn(width=140)},
        )
        st.markdown(preview.summary)
        for note in preview.notes:
            st.caption(name_controls(note))


def _height(rows: int) -> int:
    return 38 + _ROW_HEIGHT * min(rows, _MOST_ROWS)
