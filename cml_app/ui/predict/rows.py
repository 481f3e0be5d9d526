"""Which rows to label, what to learn from, and the row in view."""

from dataclasses import dataclass, field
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
from cml_core.data import Dataset
from cml_core.data.scope import Cost, Scope
from cml_core.inspection._example import row_title
from cml_core.inspection._prediction import known_labels, rows_of
from cml_core.io import load_new_rows
from cml_core.io.new_rows import NewRows, incomplete_rows
from cml_core.wording import count

SIZE_SETTINGS = ("predict.train", "predict.top")
ABOUT_THE_ROW = ("predict.has", "predict.lacks")
_MOST_ROWS_LISTED = 5000


@dataclass
class _Upload:
    """Kept as it came, so that it is read afresh when the training data's roles change."""

    files: dict[str, bytes] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return next(name for name in self.files if not name.lower().endswith(".xml"))


@dataclass(frozen=True)
class Task:
    """What to learn from, and the rows to label: an upload, or `source`'s incomplete rows, or all."""

    train: Dataset
    source: Dataset
    which: str
    files: dict[str, bytes] = field(default_factory=dict)
    train_code: str = ""
    rows_code: str = ""
    """Each is Python that may use `data`. They leave the two parts in `train` and `rows`."""

    @cached_property
    def rows(self) -> NewRows:
        return _read(self.source, self.which, self.files)

    @property
    def known(self) -> np.ndarray:
        """The labels that the rows come with. The example's are hidden."""
        known = known_labels(self.rows, list(self.train.labels.columns))
        return known * np.nan if self.which == "example" else known


@cached(slow="Reading")
def _read(source: Dataset, which: str, files: dict[str, bytes]) -> NewRows:
    if which == "file":
        return load_new_rows(files, like=source)
    return incomplete_rows(source) if which == "unlabelled" else rows_of(source)


def _example(split: holdout.HoldoutSplit) -> Task:
    return Task(split.train, split.test, "example", {}, f"import numpy as np\n{split.code}", "rows = test")


def _n_incomplete(data: Dataset) -> int:
    return len(data.unlabelled) + int(data.labels.isna().any(axis=1).sum())


def usual_task(data: Dataset) -> Task:
    """What the page opens with."""
    return _own_gaps(data, data, "data") if _n_incomplete(data) else _example(holdout.usual_split(data))


def _own_gaps(train: Dataset, data: Dataset, code: str) -> Task:
    loading = "from cml_core.io.new_rows import incomplete_rows\nrows = incomplete_rows(data)"
    return Task(train, data, "unlabelled", {}, f"train = {code}", loading)


def take_upload(data: Dataset) -> None:
    """A file that cannot be used leaves the earlier one in place."""
    if not controls.is_shown("predict.rows"):
        return
    help = (
        "It needs the same feature columns, in any order. Any labels in it are kept, and the rest filled in."
    )
    if dropped := file_drop("Upload new rows to label", key="new-rows", help=help):
        with widgets.friendly_errors():
            _read(data, "file", dropped)
            visitors.require_room(dropped)
            datasets.attached(_Upload).files = dropped
            url_state.forget(["predict.rows", "predict.ignore"])
            choose_row(None)


def choose_rows(data: Dataset) -> str:
    upload, gappy = datasets.attached(_Upload), _n_incomplete(data)
    options = {
        **({"file": upload.name} if upload.files else {}),
        **({"unlabelled": f"{count(gappy, 'row')} with unknown labels"} if gappy else {}),
        "example": "Held-out rows, as an example",
    }
    return controls.select("Rows to label", options, key="predict.rows", on_change=lambda: choose_row(None))


def plan(data: Dataset, which: str, cost: Cost) -> Task:
    """All rows and labels, unless the visitor chooses fewer: these predictions are taken away and used."""
    if which == "example":
        return _example(sizing.current_split())
    sizing.require_features(data)
    whole = Scope.of(data)
    scope = sizing.size_picker("Trained on", cost, whole, whole, SIZE_SETTINGS)
    train = holdout.part(data, scope)
    code = scope.code(data)
    if which == "unlabelled":
        return _own_gaps(train, data, code)
    upload = datasets.attached(_Upload)
    loading = f"from cml_core import load_new_rows\nrows = load_new_rows({upload.name!r}, like=data)"
    return Task(train, data, which, upload.files, f"train = {code}", loading)


def current_row(task: Task) -> int:
    return controls.read_number("predict.row", 1, len(task.rows.features), 1) - 1


def choose_row(row: int | None) -> None:
    url_state.put("predict.row", None if row is None else row + 1)
    url_state.forget(ABOUT_THE_ROW)


def row_picker(task: Task) -> None:
    rows = task.rows
    extra: dict[str, Any] = {"key": "predict.row", "default": current_row(task) + 1, "width": 300}
    extra["on_change"] = lambda: url_state.forget(ABOUT_THE_ROW)
    if len(rows.features) <= _MOST_ROWS_LISTED:
        # Two rows may have one name, and a select box knows its options by their titles.
        named = enumerate(zip(rows.row_names(), rows.row_numbers, strict=True), 1)
        titles = {at: row_title(name, n) for at, (name, n) in named}
        controls.select("Row", titles, **extra)
    else:
        controls.number(f"Row, of {len(rows.features):,}", 1, len(rows.features), **extra)


def show_row(task: Task, row: int) -> None:
    if content := row_contents(task.source, task.rows.features, [row])[0]:
        st.caption(literal(content))


def show_python(task: Task, body: str) -> None:
    widgets.python(f"from cml_core import inspection\n{task.train_code}\n{task.rows_code}\n{body}")
