"""Rows to predict, read to fit the data that the model learns from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from cml_core.data._readers import read_table
from cml_core.data._readers.files import Source, open_files, stem
from cml_core.data._readers.matching import hints_from, is_needed, match_features
from cml_core.data._readers.table import match_names
from cml_core.data.dataset import Dataset
from cml_core.data.frames import densify, frame_of, is_sparse
from cml_core.data.messages import listed, naming, shown
from cml_core.data.roles import column_role, is_named_like_identifier
from cml_core.errors import DataError


@dataclass(frozen=True, eq=False)
class NewRows:
    name: str
    features: pd.DataFrame
    """Under the training data's columns, in its order."""
    identifiers: pd.DataFrame
    """The columns that name each row, to carry into the output. There may be none."""
    notes: tuple[str, ...] = ()


def load_new_rows(source: Source, *, like: Dataset, identifier: str | None = None) -> NewRows:
    """Read a path, or uploaded files by name. Label columns are not needed, and are not used.

    `identifier` names the column to carry along; by default, any that look like identifiers are.
    """
    file_set = open_files(source, want_xml=False)
    table = read_table(file_set.data, hints_from(like))
    with naming(table.name):
        features, others = match_features(table, like)
        labels = set(match_names(like.labels.columns, others).values())
        others = [name for name in others if name not in labels]
        if identifier is None:
            present = match_names(_identifier_columns(like.features), table.columns)
            extra = frame_of(others, (table.columns[name] for name in others), len(features))
            carried = [*present.values(), *_identifier_columns(extra, unused=True)]
        else:
            carried = _named(identifier, table.columns)
    notes = file_set.notes + table.notes
    if unused := [name for name in others if name not in carried]:
        notes.append(f"Not among the training data's features, and so not used: {listed(unused)}.")
    if gappy := [name for name, column in features.items() if column.hasnans and is_needed(like, name)]:
        notes.append(f"Missing values in {listed(gappy)} are filled in from the training rows.")
    identifiers = frame_of(carried, (table.columns[name] for name in carried), len(features))
    return NewRows(stem(table.name), features, densify(identifiers), tuple(notes))


def unlabelled_rows(data: Dataset, identifier: str | None = None) -> NewRows:
    """The rows of the data set's own file whose labels are unknown."""
    return as_new_rows(data.unlabelled, like=data, identifier=identifier)


def as_new_rows(features: pd.DataFrame, *, like: Dataset, identifier: str | None = None) -> NewRows:
    """Rows that already have the data set's columns."""
    with naming(like.name):
        carried = _identifier_columns(like.features) if identifier is None else _named(identifier, features)
    return NewRows(like.name, features, densify(features[carried]))


def _named(identifier: str, columns: Iterable[str]) -> list[str]:
    if found := match_names([identifier], columns):
        return [found[identifier]]
    raise DataError(f"It has no column {shown(identifier)} to carry along. It has {listed(columns, 12)}.")


def _identifier_columns(frame: pd.DataFrame, *, unused: bool = False) -> list[str]:
    """Among columns that no model uses, a few distinct words are evidence enough."""
    return [
        name
        for name, column in frame.items()
        if (is_named_like_identifier(name) and (unused or not _is_indicator(column)))
        or (
            column.dtype.kind == "O"
            and (column_role(column) == "identifier" or (unused and _are_names(column)))
        )
    ]


def _is_indicator(column: pd.Series) -> bool:
    """A word such as video_id in a bag of words names no row."""
    return is_sparse(column) or column.nunique() <= min(2, len(column) - 1)


def _are_names(column: pd.Series) -> bool:
    return column.is_unique and not any(re.search(r"[|;,\[]", str(value)) for value in column)
