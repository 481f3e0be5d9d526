"""A second file's columns, matched by name to the training data's and given the same types."""

from typing import Any

import numpy as np
import pandas as pd

from cml_core.data._readers.table import Hints, Table, match_names, name_key
from cml_core.data._readers.values import NO_NUMBER, WORDS
from cml_core.data.dataset import Dataset
from cml_core.data.frames import frame_of, is_sparse, sparse_column
from cml_core.data.messages import at_line, listed, shown, suggestion
from cml_core.data.roles import column_role
from cml_core.errors import DataError


def hints_from(data: Dataset, tags: str | None = None) -> Hints:
    text = (name for name, dtype in data.features.dtypes.items() if dtype.kind == "O")
    return Hints(frozenset(map(name_key, data.features.columns)), frozenset(map(name_key, text)), tags)


def match_features(table: Table, like: Dataset) -> tuple[pd.DataFrame, list[str]]:
    """The features in the training order, and the names of the table's other columns."""
    matches = match_names(like.features.columns, table.columns)
    matched = set(matches.values())
    others = [name for name in table.columns if name not in matched]
    absent = [name for name in like.features.columns if name not in matches and is_needed(like, name)]
    if absent:
        raise DataError(
            f"It lacks the column{'s' * (len(absent) > 1)} {listed(absent)} of the training data."
            f"{suggestion(absent[0], others)} Columns are matched by name: add or rename what is missing."
        )
    n_rows = len(table.lines)
    columns = [
        _conform(table, matches[name], model.array)
        if name in matches
        else model.array.take(np.full(n_rows, -1), allow_fill=True)
        for name, model in like.features.items()
    ]
    return frame_of(like.features.columns, columns, n_rows), others


def is_needed(like: Dataset, name: str) -> bool:
    return name in like.text_columns or column_role(like.features[name]) in ("numeric", "nominal")


def _conform(table: Table, name: str, model: Any) -> Any:
    column = table.columns[name]
    if is_sparse(model) and is_sparse(column):
        return column
    if pd.api.types.is_numeric_dtype(model.dtype):
        values = _numbers(table, name)
        rows = np.flatnonzero(values)
        return sparse_column(len(values), rows, values[rows]) if is_sparse(model) else values
    if model.dtype.kind == "M":
        dates = pd.to_datetime(np.asarray(column), errors="coerce", format="mixed", utc=True)
        return dates.tz_localize(None).as_unit("ms").to_numpy()
    codes, distinct = pd.factorize(np.asarray(column) if is_sparse(column) else column)
    texts = [
        repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)
        for value in distinct
    ]
    if not isinstance(model, pd.Categorical):
        return pd.array(texts, dtype="str").take(codes, allow_fill=True)
    return _categories(texts, codes, model)


def _numbers(table: Table, name: str) -> np.ndarray:
    column = table.columns[name]
    if column.dtype.kind == "f":
        return np.asarray(column)
    codes, distinct = pd.factorize(column)
    numbers = [np.nan if str(value).lower() in NO_NUMBER else _as_number(value) for value in distinct]
    for bad in np.flatnonzero(np.isinf(numbers))[:1]:
        raise at_line(
            table.lines[np.argmax(codes == bad)],
            f"{shown(distinct[bad])} in {shown(name)} is not a number, but that column is numeric in the "
            "training data. Correct it, or mark it as missing.",
        )
    return np.array([*numbers, np.nan])[codes]


def _as_number(value: object) -> float:
    """Infinity if it is none."""
    text = str(value).lower()
    try:
        return WORDS[text] if text in ("true", "false") else float(text)
    except ValueError:
        return np.inf


def _categories(texts: list[str], codes: np.ndarray, model: pd.Categorical) -> pd.Categorical:
    """1.0 is the category 1, and "Red" is "red" unless training has both. Others are added at the end."""
    known = model.categories.tolist()
    position = {str(category): code for code, category in enumerate(known)}
    if unseen := [text for text in texts if text not in position]:
        alike: dict[float | str, list[int]] = {}
        for text, code in position.items():
            alike.setdefault(_loosely(text), []).append(code)
        for text in unseen:
            matching = alike.get(_loosely(text), [])
            position[text] = matching[0] if len(matching) == 1 else len(known)
            known += [] if len(matching) == 1 else [text]
    dtype = model.dtype if len(known) == len(model.categories) else pd.CategoricalDtype(known)
    return pd.Categorical.from_codes(np.array([*map(position.get, texts), -1])[codes], dtype=dtype)


def _loosely(text: str) -> float | str:
    number = _as_number(text)
    return number if np.isfinite(number) else name_key(text)
