"""What a feature column is good for. The encoder and the check on arrival share this decision."""

import re
from collections.abc import Container, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api import types

from cml_core.data.frames import is_sparse
from cml_core.data.messages import shown
from cml_core.errors import SettingError

Role = Literal["numeric", "nominal", "identifier", "text", "date"]
DECLARABLE = ("number", "category", "text", "id", "drop")
"""What a user can say that a column is."""
_MEANING: dict[str, Role] = {"number": "numeric", "category": "nominal", "id": "identifier"}

# With fewer values than this, all being different says nothing about a column.
_LEAST_ROWS_TO_JUDGE = 20
_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid)|id[\W_].*|index|row([\W_]?(number|no))?)|.*[a-z](Id|ID)"
)
_LEAST_RUNNING_NUMBERS = 10
_NUMBER_NAME = re.compile(r"(.*[\W_])?(no|nr|num|number|key)\.?|.*#|#.*", re.IGNORECASE)
_LONGEST_ROW_NAME = 40
# These scripts put no spaces between words; two characters make about one.
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")


def check_roles(roles: Mapping[str, str]) -> None:
    for name, role in roles.items():
        if role not in DECLARABLE:
            raise SettingError(
                f"{shown(role)} is no role for {shown(name)}. Choose from {', '.join(DECLARABLE)}."
            )


def with_declared_roles(frame: pd.DataFrame, roles: Mapping[str, str]) -> pd.DataFrame:
    """The roles go into the frame's `attrs`, which pandas hands on to its rows and columns. So they
    reach a model that is given only `data.features`, or some rows of them."""
    if frame.attrs.get("roles", {}) == roles:
        return frame
    frame = frame.copy(deep=False)
    frame.attrs["roles"] = dict(roles)
    return frame


def column_role(column: pd.Series) -> Role:
    """Only numeric and nominal columns are used as features without being asked for."""
    return _MEANING.get(column.attrs.get("roles", {}).get(column.name)) or guess_role(column)


def guess_role(column: pd.Series) -> Role:
    if types.is_numeric_dtype(column.dtype):
        is_named = is_named_like_identifier(column.name) and not is_sparse(column)
        return "identifier" if is_named and _is_serial(column) else "numeric"
    if types.is_datetime64_any_dtype(column.dtype):
        return "date"
    if isinstance(column.dtype, pd.CategoricalDtype) and len(column.dtype.categories) <= 2:
        return "nominal"
    values = column.dropna()
    distinct = values.unique()
    few_rows = len(values) < _LEAST_ROWS_TO_JUDGE
    # Sentences are text even when many rows repeat them; a list of categories is rarely this long.
    if len(distinct) <= min(len(values) / 2, 100) or len(distinct) < 3:
        return "nominal"
    words = np.mean([_count_words(str(value)) for value in distinct[:500]])
    if words >= (3 if len(distinct) > len(values) / 2 and not few_rows else 5):
        return "text"
    all_differ = len(distinct) >= 0.95 * len(values)
    return (
        "identifier" if all_differ and (not few_rows or is_named_like_identifier(column.name)) else "nominal"
    )


def find_identifiers(columns: Mapping[str, Any], skip: Container[str] = ()) -> tuple[list[str], list[str]]:
    """A whole file's identifiers, and those of them that only their numbering gives away."""
    identifiers, numbering = [], []
    for name, values in columns.items():
        if name not in skip and _may_identify(values):
            column = pd.Series(values, name=name)
            is_evident = guess_role(column) == "identifier"
            if is_evident or is_running_number(column):
                identifiers.append(name)
                numbering += [] if is_evident else [name]
    return identifiers, numbering


def _may_identify(values: Any) -> bool:
    """A quick look at an array, which spares wide files a Series for each column."""
    if isinstance(values, pd.Categorical):
        return len(values.categories) > 2
    return not is_sparse(values) and not (values.dtype.kind == "f" and (values[:20] % 1 > 0).any())


def is_running_number(column: pd.Series) -> bool:
    """Distinct whole numbers that only rise, that leave no gap, or that are called a number ("Order No")."""
    if column.dtype.kind not in "iuf" or is_sparse(column):
        return False
    values = column.dropna().to_numpy(float)
    if len(values) < max(_LEAST_RUNNING_NUMBERS, 0.9 * len(column)) or (values != values.round()).any():
        return False
    if (values[1:] > values[:-1]).all() or (np.diff(np.sort(values)) == 1).all():
        return True
    return _NUMBER_NAME.fullmatch(str(column.name)) is not None and len(set(values)) == len(values)


def name_rows(
    identifiers: Sequence[pd.Series],
    texts: Sequence[pd.Series],
    numbers: np.ndarray,
    positions: ArrayLike | None,
) -> list[str]:
    """Each row's identifier, or else the start of its text, or else its number."""
    rows = np.arange(len(numbers)) if positions is None else np.asarray(positions, int).ravel()
    names = [""] * len(rows)
    for column in [*identifiers[:1], *texts[:1]]:
        values = column.iloc[rows].tolist()
        names = [name or _row_name(column.name, value) for name, value in zip(names, values, strict=True)]
    return [name or f"Row {number}" for name, number in zip(names, numbers[rows], strict=True)]


def _row_name(column: object, value: object) -> str:
    if pd.isna(value):
        return ""
    text = f"{value:.15g}" if isinstance(value, float) else " ".join(str(value)[:200].split())
    # A bare number would be taken for the row's.
    text = f"{str(column)[:20]} {text}" if text.isdecimal() else text
    return text if len(text) <= _LONGEST_ROW_NAME else text[: _LONGEST_ROW_NAME - 1].rstrip() + "…"


def is_named_like_identifier(name: object) -> bool:
    return isinstance(name, str) and _IDENTIFIER_NAME.fullmatch(name) is not None


def _is_serial(column: pd.Series) -> bool:
    values = column.to_numpy(dtype=float, na_value=np.nan)
    return (
        len(values) > 2 and bool((values == values.round()).all()) and len(set(values)) >= 0.95 * len(values)
    )


def _count_words(text: str) -> float:
    return len(text.split()) + len(_UNSPACED.findall(text)) / 2
