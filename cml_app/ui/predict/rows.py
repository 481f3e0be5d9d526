"""Which rows to label, what to learn from, and the row in view."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
import streamlit as st

from cml_app.runtime import visitors
from cml_app.runtime.cache import cached
from cml_app.session import datasets, holdout, url_state
from cml_app.ui import controls, sizing, widgets
from cml_app.ui.file_drop import file_drop
from cml_app.ui.row_contents import row_contents
from cml_app.ui.text import literal
from cml_core.data import Cost, Dataset, Scope
from cml_core.inspection import known_labels, row_title, rows_of
from cml_core.io import NewRows, incomplete_rows, load_new_rows
from cml_core.wording import count

SIZE_SETTINGS = ("predict.train", "predict.top")
ABOUT_THE_ROW = ("predict.has", "predict.lacks")
_ABOUT_THE_FILE = ("predict.rows", "predict.ignore", "predict.unlisted")
DATA_SETTINGS = (*SIZE_SETTINGS, *ABOUT_THE_ROW, *_ABOUT_THE_FILE, "predict.row")
_MOST_ROWS_LISTED = 5000


class Which(StrEnum):
    """The rows to label."""

    FILE = "file"
    UNLABELLED = "unlabelled"
    EXAMPLE = "example"


@dataclass(frozen=True)
class Task:
    """What to learn from, and the rows to label: an upload, or `source`'s incomplete rows, or all."""

    train: Dataset
    source: Dataset
    which: Which
    train_code: str
    rows_code: str
    """Each is Python that may use `data`. They leave the two parts in `train` and `rows`."""
    files: dict[str, bytes] = field(default_factory=dict)
    """Kept as they came, so that they are read afresh when the training data's roles change."""
    completes_lists: bool = False

    @cached_property
    def rows(self) -> NewRows:
        return _read(self.source, self.which, self.files, self.completes_lists)

    @property
    def known(self) -> np.ndarray:
        """The labels that the rows come with. The example's are hidden."""
        known = known_labels(self.rows, list(self.train.labels.columns))
        return np.full_like(known, np.nan) if self.which == Which.EXAMPLE else known


@cached(slow="Reading")
def _read(source: Dataset, which: Which, files: dict[str, bytes], completes_lists: bool) -> NewRows:
    if which == Which.FILE:
        return load_new_rows(files, like=source, unlisted="unknown" if completes_lists else "no")
    return incomplete_rows(source) if which == Which.UNLABELLED else rows_of(source)


def usual_task(data: Dataset) -> Task:
    """Make the task that the page opens with."""
    return (
        _own_gaps(data, data, "train = data") if _n_incomplete(data) else _example(holdout.usual_split(data))
    )


def _example(split: holdout.HoldoutSplit) -> Task:
    return Task(split.train, split.test, Which.EXAMPLE, split.code, "rows = test")


def _own_gaps(train: Dataset, data: Dataset, train_code: str) -> Task:
    loading = "from cml_core.io import incomplete_rows\nrows = incomplete_rows(data)"
    return Task(train, data, Which.UNLABELLED, train_code, loading)


def _n_incomplete(data: Dataset) -> int:
    return len(data.unlabelled) + int(data.labels.isna().any(axis=1).sum())


def _file_name() -> str | None:
    return next((name for name in datasets.new_row_files() if not name.lower().endswith(".xml")), None)


def rows_controls(data: Dataset) -> Which:
    """Draw the upload and the choice of rows, in the caller's line."""
    choice = st.container(width=230)
    if controls.is_shown("predict.rows"):
        with st.container(width=220, key="compact-upload"):
            _take_upload(data)
    options = {}
    if name := _file_name():
        options[Which.FILE] = name
    if gappy := _n_incomplete(data):
        options[Which.UNLABELLED] = f"{count(gappy, 'row')} with unknown labels"
    options[Which.EXAMPLE] = "Held-out rows, as an example"
    with choice:
        return controls.select(
            "Rows to label", options, key="predict.rows", on_change=lambda: choose_row(None)
        )


def _take_upload(data: Dataset) -> None:
    """Keep an uploaded file. A file that cannot be used leaves the earlier one in place."""
    hint = (
        "It needs the same feature columns, in any order. Any labels in it are kept, and the rest filled in."
    )
    if dropped := file_drop("Upload new rows to label", key="new-rows", help=hint):
        with widgets.friendly_errors():
            _read(data, Which.FILE, dropped, False)
            visitors.require_room(dropped)
            datasets.keep_new_row_files(dropped)
            url_state.forget(_ABOUT_THE_FILE)
            choose_row(None)


def training_part(data: Dataset, cost: Cost) -> tuple[Dataset, str]:
    """Take all rows and labels, unless the visitor chooses fewer. Also write the Python for that."""
    sizing.require_features(data)
    whole = Scope.of(data)
    scope = sizing.size_picker("Trained on", cost, whole, whole, SIZE_SETTINGS)
    return holdout.part(data, scope), f"train = {scope.code(data)}"


def plan(data: Dataset, which: Which, cost: Cost) -> Task:
    if which == Which.EXAMPLE:
        return _example(sizing.current_split())
    train, train_code = training_part(data, cost)
    if which == Which.UNLABELLED:
        return _own_gaps(train, data, train_code)
    files = datasets.new_row_files()
    completes_lists = False
    if data.options.tags and (_read(data, which, files, False).labels == 1).any(axis=None):
        hint = "Otherwise a row that lists some tags is taken to lack all the others."
        label = "The tags in this file are only those known so far"
        completes_lists = controls.toggle(label, key="predict.unlisted", help=hint)
    option = ', unlisted="unknown"' if completes_lists else ""
    loading = f"from cml_core import load_new_rows\nrows = load_new_rows({_file_name()!r}, like=data{option})"
    return Task(train, data, which, train_code, loading, files, completes_lists)


def current_row(task: Task) -> int:
    return url_state.read_number("predict.row", 1, len(task.rows.features), 1) - 1


def choose_row(row: int | None) -> None:
    url_state.put("predict.row", None if row is None else row + 1)
    url_state.forget(ABOUT_THE_ROW)


def row_picker(task: Task, label: str = "Row") -> None:
    rows = task.rows
    extra: dict[str, Any] = {"key": "predict.row", "default": current_row(task) + 1, "width": 300}
    extra["on_change"] = lambda: url_state.forget(ABOUT_THE_ROW)
    if len(rows.features) <= _MOST_ROWS_LISTED:
        # Two rows may have one name, and a select box knows its options by their titles.
        named = enumerate(zip(rows.row_names(), rows.row_numbers, strict=True), 1)
        titles = {at: row_title(name, n) for at, (name, n) in named}
        controls.select(label, titles, **extra)
    else:
        controls.number(f"Row, of {len(rows.features):,}", 1, len(rows.features), **extra)


def show_row(task: Task, row: int) -> None:
    if content := row_contents(task.source, task.rows.features, [row])[0]:
        st.caption(literal(content))


def show_python(task: Task, body: str) -> None:
    widgets.python(f"from cml_core import inspection\n{task.train_code}\n{task.rows_code}\n{body}")
