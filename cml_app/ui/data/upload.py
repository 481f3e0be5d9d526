"""From dropped files to the current data. Nothing changes until a file has been read in full."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import streamlit as st

from cml_app.runtime import visitors, waiting
from cml_app.session import datasets
from cml_app.ui.file_drop import file_drop
from cml_core.data import ReadOptions
from cml_core.errors import DataError, SettingError
from cml_core.io import (
    DATA,
    LABELS,
    NOT_USED,
    TEST,
    XML,
    DataFiles,
    belong_together,
    sort_files,
    survey_files,
)

_HELP = (
    "CSV, TSV, a workbook, JSON, Parquet, fastText or LIBSVM text; ARFF with MULAN's XML file or MEKA's -C; "
    "also packed as .gz, .bz2 or .zip. "
    "A test file, or a second table with the labels, may come at the same time or afterwards."
)


@dataclass
class Draft:
    """The files whose roles are being chosen. Until that is confirmed, the current data stays as it is."""

    files: dict[str, bytes] = field(default_factory=dict)
    uses: dict[str, str] = field(default_factory=dict)
    """What each file is for."""
    options: ReadOptions = field(default_factory=ReadOptions)
    roles: dict[str, str] = field(default_factory=dict)
    """Those that differ from the proposal."""
    replaces: str | None = None
    """The upload that is being read again."""
    has_roles: bool = True
    """False while the roles are still to be taken from `options`."""
    failure: str | None = None
    version: int = 0
    """Part of every control's key, so that raising it draws them afresh."""

    def named(self, *uses: str) -> dict[str, bytes]:
        return {name: self.files[name] for name, use in self.uses.items() if use in uses}

    def data_files(self, options: ReadOptions) -> DataFiles:
        return DataFiles(self.named(DATA, LABELS, XML), self.named(TEST), options)

    def clear(self) -> None:
        vars(self).update(vars(Draft(version=self.version + 1)))


def draft() -> Draft:
    return visitors.tab_state(Draft)


def current_files() -> DataFiles | None:
    return datasets.kept().files


def reopen() -> None:
    """Make the current upload's files the draft."""
    if files := current_files():
        pending = draft()
        pending.clear()
        pending.files = files.files | files.test
        pending.options = files.options
        uses = {
            name: LABELS if name == files.options.labels else sort_files([name])[name] for name in files.files
        }
        pending.uses = uses | dict.fromkeys(files.test, TEST)
        pending.replaces = datasets.source()
        pending.has_roles = False


def uploader() -> None:
    if dropped := file_drop("Upload your data", key="upload", help=_HELP):
        try:
            _receive(dropped)
        except DataError as error:
            draft().failure = str(error)


def _receive(dropped: dict[str, bytes]) -> None:
    """Add files to the draft. Those that belong together may arrive one after the other, in any order."""
    pending = draft()
    current = current_files()
    visitors.require_room((dropped, pending.files))
    if not pending.files and current and belong_together([*current.files, *current.test], dropped):
        reopen()
    earlier = pending.named(DATA)
    before = pending.uses
    pending.files = pending.files | dropped
    kept = {name: use for name, use in before.items() if use == NOT_USED and name not in dropped}
    pending.uses = sort_files([name for name in pending.files if name not in kept], latest=dropped) | kept
    pending.version += 1
    data = pending.named(DATA)
    if earlier and data != earlier and not belong_together(earlier, data):
        # Other data, or another version of it: the upload that was open stays as it is.
        pending.replaces = None
        if data.keys() != earlier.keys():
            pending.options = ReadOptions()
            pending.roles = {}
            pending.has_roles = True
    if {pending.uses[name] for name in dropped} & {XML, LABELS}:
        pending.options = replace(pending.options, labels=None, tags=None)
        pending.roles = {name: role for name, role in pending.roles.items() if role not in ("label", "tags")}
    files = pending.data_files(pending.options)
    is_settled = pending.replaces and not pending.has_roles
    if (
        data
        and not pending.named(NOT_USED, LABELS)
        and (is_settled or (not pending.roles and files.has_xml()))
    ):
        load(files, pending.replaces)
        pending.clear()


def load(files: DataFiles, replaces: str | None) -> None:
    with waiting.turn("Reading"), st.spinner("Reading…"):
        data = files.load()
    datasets.use_upload(data, files=files, replaces=replaces)


def read_again(files: DataFiles) -> None:
    """Put the current upload, read in another way, in its place."""
    try:
        load(files, datasets.source())
    except (DataError, SettingError) as error:
        draft().failure = str(error)
    st.rerun()


def take_back(files: DataFiles, names: Iterable[str]) -> None:
    """Use columns that were left out as leaks. Having been given a role, they are no longer judged."""
    with waiting.turn("Reading"):
        found = survey_files(files).columns["default"]
    roles = files.options.roles | {name: found[name] for name in names}
    read_again(replace(files, options=replace(files.options, roles=roles)))


def test_file() -> None:
    help = "Its columns are matched by name. Models are then tested on it, and not on held-out rows."
    if files := current_files():
        st.divider()
        if dropped := file_drop("Add a separate test file", key="test-file", help=help):
            read_again(replace(files, test=dropped))
