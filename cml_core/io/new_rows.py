"""Rows to predict, read to fit the data that the model learns from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cml_core.data.dataset import Dataset
from cml_core.data.frames import densify, is_sparse, stack, take_rows
from cml_core.data.messages import listed, naming, shown
from cml_core.data.roles import Role, column_role, is_named_like_identifier, is_running_number, name_rows
from cml_core.errors import DataError, SettingError
from cml_core.io.files import Source, open_files, stem
from cml_core.io.labelled import known_labels
from cml_core.io.labels import UNKNOWN
from cml_core.io.matching import match_features, read_like
from cml_core.io.table import Table, match_names


@dataclass(frozen=True, eq=False)
class NewRows:
    name: str
    features: pd.DataFrame
    """Under the training data's columns, in its order."""
    identifiers: pd.DataFrame
    """The columns that name each row, to carry into the output. There may be none."""
    notes: tuple[str, ...] = ()
    labels: pd.DataFrame = field(default_factory=pd.DataFrame)
    """What the rows already say of the training data's labels: 0, 1 or NaN."""
    row_numbers: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    """Each row's place in its file, from 1."""

    def __post_init__(self) -> None:
        if len(self.row_numbers) != len(self.features):
            object.__setattr__(self, "row_numbers", np.arange(1, len(self.features) + 1))

    def row_names(self, positions: ArrayLike | None = None) -> list[str]:
        """Name the rows as `Dataset.row_names` does."""
        identifiers = [column for _, column in self.identifiers.items()]
        words = self.features.select_dtypes("str")
        texts = [column for _, column in words.items() if column_role(column) == Role.TEXT]
        return name_rows(identifiers, texts, self.row_numbers, positions)


def load_new_rows(
    source: Source, *, like: Dataset, identifier: str | None = None, unlisted: Literal["no", "unknown"] = "no"
) -> NewRows:
    """Read rows to predict, with the options that the training file was read with.

    Args:
        source: A path, or the content of uploaded files by name. Label columns are not needed; what they
            hold is kept in the result's `labels`.
        like: The training data. Its columns are matched by name, in any order.
        identifier: The column to carry along; by default, any that look like identifiers are.
        unlisted: What it means that a row does not list a tag, or tick a box. "unknown" says that its
            tags are only those known so far, as a ? among them does for one row.

    >>> from cml_core.io import load_uploads
    >>> data = load_uploads({"old.csv": b"rooms,cat,dog\\n2,1,0\\n5,1,1\\n"}, labels="last:2")
    >>> rows = load_new_rows({"new.csv": b"id,Rooms,dog\\nA7,3,1\\n"}, like=data)
    >>> rows.row_names(), rows.features.to_dict("list"), rows.labels.to_dict("list")
    (['A7'], {'rooms': [3.0]}, {'cat': [nan], 'dog': [1.0]})
    """
    if unlisted not in ("no", "unknown"):
        raise SettingError(f"A tag that is not listed means no or unknown, not {shown(unlisted)}.")
    file_set = open_files(source)
    table = read_like(file_set.data, like)
    with naming(table.name):
        try:
            table, labels = known_labels(table, like)
        except DataError as error:
            table.notes.append(f"Its own labels are not used. {error}")
            labels = pd.DataFrame(UNKNOWN, range(len(table.lines)), like.labels.columns)
        features, others = match_features(table, like)
        dropped = [name for name, role in like.options.roles.items() if role == Role.DROP]
        others = [name for name in others if name not in (*dropped, *like.left_out)]
        if identifier is None:
            carried = _found_identifiers(table, like, others)
        else:
            carried = _named(identifier, table.columns)
    notes = file_set.notes + table.notes
    if unused := [name for name in others if name not in carried and name not in like.options.roles]:
        notes.append(f"Not among the training data's features, and so not used: {listed(unused)}.")
    filled_in = [name for name in features if like.uses(name) and name not in like.text_columns]
    if gappy := [name for name in filled_in if features[name].hasnans]:
        notes.append(f"Missing values in {listed(gappy)} are filled in from the training rows.")
    identifiers = densify(table.frame(carried))
    known = labels.astype(float).where(labels == 1 if unlisted == "unknown" else labels != UNKNOWN)
    return NewRows(stem(table.name), features, identifiers, tuple(notes), known, table.row_numbers)


def incomplete_rows(data: Dataset, identifier: str | None = None) -> NewRows:
    """Return the rows of the data set's own file in which any label is unknown, in file order."""
    partly = np.flatnonzero(data.labels.isna().any(axis=1))
    features = stack(take_rows(data.features, partly), data.unlabelled)
    numbers = np.append(data.row_numbers[partly], data.unlabelled_row_numbers)
    order = np.argsort(numbers, kind="stable")
    labels = data.labels.iloc[partly].reset_index(drop=True).reindex(order).reset_index(drop=True)
    features = take_rows(features, order)
    return as_new_rows(features, like=data, identifier=identifier, labels=labels, row_numbers=numbers[order])


def as_new_rows(
    features: pd.DataFrame,
    *,
    like: Dataset,
    identifier: str | None = None,
    labels: pd.DataFrame | None = None,
    row_numbers: ArrayLike = (),
) -> NewRows:
    """Wrap rows that already have the data set's columns."""
    with naming(like.name):
        carried = _identifier_columns(like) if identifier is None else _named(identifier, features)
    known = pd.DataFrame(labels, range(len(features)), like.labels.columns, dtype=float)
    return NewRows(like.name, features, densify(features[carried]), (), known, np.asarray(row_numbers, int))


def _named(identifier: str, columns: Iterable[str]) -> list[str]:
    if found := match_names([identifier], columns):
        return [found[identifier]]
    raise DataError(f"It has no column {shown(identifier)} to carry along. It has {listed(columns, 12)}.")


def _found_identifiers(table: Table, like: Dataset, others: list[str]) -> list[str]:
    """Find the training data's identifiers in the table, and those of its other columns that name rows."""
    present = match_names(_identifier_columns(like), table.columns)
    return [*present.values(), *(name for name in others if _names_rows(table.frame([name])[name]))]


def _identifier_columns(data: Dataset) -> list[str]:
    """List identifiers and groups, and features that are named so, unless in a bag of words, as video_id."""

    def is_named(name: Any, column: pd.Series) -> bool:
        if not is_named_like_identifier(name) or is_sparse(column):
            return False
        return column.nunique() > min(2, len(column) - 1)

    return [
        name
        for name, column in data.features.items()
        if data.column_roles[name] in (Role.ID, Role.GROUP) or is_named(name, column)
    ]


def _names_rows(column: pd.Series) -> bool:
    """Say whether a column that no model uses names the rows. A few distinct words are evidence enough."""
    if is_named_like_identifier(column.name) or is_running_number(column):
        return True
    if column.dtype.kind != "O":
        return False
    has_lists = any(re.search(r"[|;,\[]", str(value)) for value in column)
    return column_role(column) == Role.ID or (column.is_unique and not has_lists)
