"""A second file's columns, matched by name to the training data's and given the same types."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cml_core.data.dataset import Dataset
from cml_core.data.frames import frame_of, is_sparse, sparse_column
from cml_core.data.messages import at_line, listed, shown, suggestion
from cml_core.data.names import spelling_key
from cml_core.data.roles import Role
from cml_core.errors import DataError
from cml_core.io.columns import type_columns
from cml_core.io.files import File
from cml_core.io.formats import read_table
from cml_core.io.table import Hints, Table, TextColumn, match_names
from cml_core.io.values import NO_NUMBER, WORDS, to_dates


def read_like(file: File, like: Dataset) -> Table:
    """Read with the training file's options."""
    options = like.options
    hints = Hints.of([*like.features.columns, *options.tag_columns], options)
    table = read_table(file, hints.for_another_file())
    others = {*like.features.columns, *options.roles, *like.left_out}
    if not options.header and not table.header_line and len(table.columns) == len(others):
        # Without its labels, the columns after them have moved up.
        names = sorted(others, key=lambda name: (len(name), name))
        table.columns = {
            name: replace(table.text(old), name=name) for name, old in zip(names, table.columns, strict=True)
        }
    return table


def match_features(table: Table, like: Dataset) -> tuple[pd.DataFrame, list[str]]:
    """Return the features in the training order, and the names of the table's other columns."""
    matches = match_names(like.features.columns, table.columns)
    matched = set(matches.values())
    others = [name for name in table.columns if name not in matched]
    absent = [name for name in like.features.columns if name not in matches and like.uses(name)]
    if absent and table.labels is None:
        raise DataError(
            f"It lacks the {'columns' if absent[1:] else 'column'} {listed(absent)} of the training data."
            f"{suggestion(absent[0], others)} Columns are matched by name: add or rename what is missing."
        )
    roles = {
        found: role
        for name, found in matches.items()
        if isinstance(table.columns[found], TextColumn) and (role := _role_for_typing(like, name))
    }
    needed = {found for name, found in matches.items() if like.uses(name)}
    type_columns(table, roles, lenient=set(table.columns) - needed)
    columns = [
        _conform(table, matches[name], model.array, like.uses(name))
        if name in matches
        else _stand_in(table, model.array, like.column_roles[name])
        for name, model in like.features.items()
    ]
    return frame_of(like.features.columns, columns, len(table.lines)).__finalize__(like.features), others


def _stand_in(table: Table, model: Any, role: Role) -> Any:
    """Make a column that the file lacks: weights of 1, LIBSVM's zeros, or else missing values."""
    n_rows = len(table.lines)
    if role == Role.WEIGHT:
        return np.ones(n_rows)
    if table.labels is not None:
        return sparse_column(n_rows, np.empty(0, int), np.empty(0))
    return model.take(np.full(n_rows, -1), allow_fill=True)


def _role_for_typing(like: Dataset, name: str) -> str | None:
    """Choose the role to read a column by. Text stays text, however much it looks like numbers here."""
    role = like.column_roles[name]
    if like.features[name].dtype.kind == "O" or role == Role.ID:
        return Role.TEXT if role == Role.TEXT else Role.ID
    return role if name in like.roles and role != Role.GROUP else None


def _conform(table: Table, name: str, model: Any, is_needed: bool) -> Any:
    column = table.columns[name]
    if is_sparse(model) and is_sparse(column):
        return column
    if pd.api.types.is_numeric_dtype(model.dtype):
        values = _numbers(table, name, is_needed)
        return pd.arrays.SparseArray(values, fill_value=0.0) if is_sparse(model) else values
    if model.dtype.kind == "M":
        return to_dates(np.asarray(column))
    codes, distinct = pd.factorize(np.asarray(column) if is_sparse(column) else column)
    texts = [str(value).removesuffix(".0") if isinstance(value, float) else str(value) for value in distinct]
    if not isinstance(model, pd.Categorical):
        return pd.array(texts, dtype="str").take(codes, allow_fill=True)
    return _categories(texts, codes, model)


def _numbers(table: Table, name: str, is_needed: bool) -> np.ndarray:
    column = table.columns[name]
    if column.dtype.kind == "f":
        return np.asarray(column)
    codes, distinct = pd.factorize(column)
    numbers = [np.nan if str(value).lower() in NO_NUMBER else _as_number(value) for value in distinct]
    if is_needed and np.isinf(numbers).any():
        bad = np.isinf(numbers).argmax()
        raise at_line(
            table.lines[np.argmax(codes == bad)],
            f"{shown(distinct[bad])} in {shown(name)} is not a number, but that column is numeric in the "
            "training data. Correct it, or mark it as missing.",
        )
    return np.nan_to_num([*numbers, np.nan], nan=np.nan, posinf=np.nan, neginf=np.nan)[codes]


def _as_number(value: object) -> float:
    """Convert a value to a number, or to infinity if it is none."""
    text = str(value).lower()
    try:
        return WORDS[text] if text in ("true", "false") else float(text)
    except ValueError:
        return np.inf


def _categories(texts: list[str], codes: np.ndarray, model: pd.Categorical) -> pd.Categorical:
    """Give texts the training data's categories, with any others added at the end.

    1.0 is the category 1, and "Red" is "red" unless training has both.
    """
    known = model.categories.tolist()
    position = {str(category): code for code, category in enumerate(known)}
    if unseen := [text for text in texts if text not in position]:
        alike: dict[float | str, list[int]] = {}
        for text, code in position.items():
            alike.setdefault(_loosely(text), []).append(code)
        for text in unseen:
            matching = alike.get(_loosely(text), [])
            position[text] = matching[0] if len(matching) == 1 else len(known)
            if len(matching) != 1:
                alike[_loosely(text)] = [len(known)]
                known.append(text)
    dtype = model.dtype if len(known) == len(model.categories) else pd.CategoricalDtype(known)
    return pd.Categorical.from_codes(np.array([*map(position.get, texts), -1])[codes], dtype=dtype)


def _loosely(text: str) -> float | str:
    number = _as_number(text)
    return number if np.isfinite(number) else spelling_key(text)
