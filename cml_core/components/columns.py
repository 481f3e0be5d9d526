"""Turns a table's columns into numbers, remembering what the training rows held."""

from collections.abc import Hashable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from cml_core import progress
from cml_core.components.arrays import Matrix, side_by_side
from cml_core.components.text import TextColumn, TextKind
from cml_core.data.roles import Role, column_roles
from cml_core.errors import DataError

# Two one-hot rows then lie 1 apart, as two values of a 0/1 column do.
ONE_HOT = np.sqrt(0.5)


class Source(NamedTuple):
    """Where a column of numbers came from: the user's column, and its category, word, piece or axis."""

    column: Hashable
    kind: Literal["number", "category"] | TextKind
    value: str | None = None

    @property
    def name(self) -> str:
        patterns = {
            "number": "{}",
            "category": "{} = {}",
            "word": "{}: {}",
            "letters": "{}: …{}…",
            "embedding": "{}: meaning, axis {}",
        }
        return patterns[self.kind].format(self.column, self.value)


class TableColumns:
    """Numeric columns first, as they are; then one-hot categories; then text. Other roles are left out."""

    def __init__(self, table: pd.DataFrame, text_columns: Sequence[Hashable] = ()) -> None:
        _require(table, text_columns)
        self.numeric: list[Hashable] = []
        self.categories: dict[Hashable, list[str | None]] = {}
        self.texts: dict[Hashable, TextColumn] = {}
        for name, role in (column_roles(table) | dict.fromkeys(text_columns, Role.TEXT)).items():
            if role == Role.NUMBER:
                self.numeric.append(name)
            elif role == Role.CATEGORY:
                self.categories[name] = sorted(set(_category_codes(table[name])[1]), key=str)
            elif role == Role.TEXT:
                with progress.stage(0, 0):  # `embed_texts` is the step that shows the progress of embedding
                    self.texts[name] = TextColumn(table[name], table.attrs.get("embed"))

    def sources(self) -> list[Source]:
        sources = [Source(name, "number") for name in self.numeric]
        for name, values in self.categories.items():
            sources += [Source(name, "category", "missing" if value is None else value) for value in values]
        for name, text in self.texts.items():
            sources += [Source(name, kind, term) for kind, term in text.terms()]
        return sources

    def numbers(self, table: pd.DataFrame) -> Matrix:
        _require(table, [*self.numeric, *self.categories, *self.texts])
        blocks = [_numeric_block(table[self.numeric])]
        if self.categories:
            blocks.append(self._one_hot(table))
        with progress.stage(0, 0):
            blocks += [text.numbers(table[name]) for name, text in self.texts.items()]
        return side_by_side(blocks)

    def unseen(self, table: pd.DataFrame) -> dict[str, list[str]]:
        _require(table, list(self.categories))
        found = {
            str(name): sorted(
                value for value in _category_codes(table[name])[1] if value is not None and value not in known
            )
            for name, known in self.categories.items()
        }
        return {name: values for name, values in found.items() if values}

    def _one_hot(self, table: pd.DataFrame) -> Matrix:
        rows = [np.empty(0, int)]
        columns = [np.empty(0, int)]
        start = 0
        for name, known in self.categories.items():
            if len(known) > 1:  # the encoder drops a constant column, so it need not be read
                codes, values = _category_codes(table[name])
                position = {value: start + place for place, value in enumerate(known)}
                places = np.array([position.get(value, -1) for value in values], dtype=int)[codes]
                rows.append(np.flatnonzero(places >= 0))
                columns.append(places[places >= 0])
            start += len(known)
        cells = np.concatenate(rows), np.concatenate(columns)
        return sparse.csr_array((np.full(len(cells[0]), ONE_HOT), cells), shape=(len(table), start))


def _require(table: pd.DataFrame, names: Sequence[Hashable]) -> None:
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()][0]
        raise DataError(f"Two feature columns are named {repeated!r}. Rename one.")
    present = set(table.columns)
    missing = [name for name in names if name not in present]
    if missing:
        more = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
        listed = ", ".join(map(repr, missing[:5]))
        raise DataError(f"The rows lack a column that the model needs: {listed}{more}. Add or rename it.")


def _category_codes(column: pd.Series) -> tuple[np.ndarray, list[str | None]]:
    """Give each row's code and the values present as text, so that 1, 1.0 and "1" are one category."""
    if isinstance(column.dtype, pd.CategoricalDtype):  # several times quicker, which wide tables feel
        present, codes = np.unique(column.array.codes, return_inverse=True)
        declared = column.dtype.categories
        return codes, [None if code < 0 else _category_name(declared[code]) for code in present.tolist()]
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return codes, [_category_name(value) for value in values]


def _category_name(value: Any) -> str | None:
    if pd.isna(value):
        return None
    return str(int(value)) if isinstance(value, float | np.floating) and value.is_integer() else str(value)


def _numeric_block(table: pd.DataFrame) -> Matrix:
    kinds = table.dtypes.tolist()
    if all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in kinds):
        return table.to_numpy(dtype=float)
    if not any(isinstance(kind, pd.SparseDtype) for kind in kinds):
        return np.column_stack([_as_numbers(column) for _, column in table.items()])
    rows, values = zip(*(_non_zeros(column) for _, column in table.items()), strict=True)
    starts = np.cumsum([0, *map(len, rows)])
    return sparse.csc_array((np.concatenate(values), np.concatenate(rows), starts), table.shape).tocsr()


def _non_zeros(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(column.dtype, pd.SparseDtype) and column.dtype.fill_value == 0:
        return column.array.sp_index.indices, column.array.sp_values.astype(float)
    values = _as_numbers(column)
    rows = np.flatnonzero(values)
    return rows, values[rows]


def _as_numbers(column: pd.Series) -> np.ndarray:
    if pd.api.types.is_numeric_dtype(column.dtype):
        return column.to_numpy(dtype=float, na_value=np.nan)
    numbers = pd.to_numeric(column.astype(object), errors="coerce")
    wrong = column[numbers.isna() & column.notna()]
    if len(wrong):
        raise DataError(f"Column {column.name!r} held numbers in training, but here has {wrong.iloc[0]!r}.")
    return numbers.to_numpy(dtype=float, na_value=np.nan)
