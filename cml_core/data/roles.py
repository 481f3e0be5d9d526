"""What a column is for. The readers, the encoder and the check on arrival share this one decision."""

import re
from collections.abc import Hashable, Mapping, Sequence
from enum import StrEnum
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api import types

from cml_core.data.frames import is_sparse
from cml_core.data.messages import shown
from cml_core.errors import SettingError


class Role(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    TEXT = "text"
    ID = "id"
    """Names a row."""
    DATE = "date"
    GROUP = "group"
    """Rows that share a value belong together, and no split parts them."""
    WEIGHT = "weight"
    DROP = "drop"


FEATURE_ROLES = (Role.NUMBER, Role.CATEGORY, Role.TEXT)
"""Models learn from these columns. Those with other roles travel with them."""

# With fewer values than this, all being different says nothing about a column.
_LEAST_ROWS_TO_JUDGE = 20
_NEARLY_ALL = 0.95
_MOST_CATEGORIES = 100
# An identifier with fewer values than this, such as a status_id, codes a category.
_LEAST_GROUPS = 20
# A nameless code that more rows than this share, on average, is a category too.
_ROWS_OF_A_GROUP = 10
_WORDS_IN_A_TEXT = 3
_WORDS_IN_A_REPEATED_TEXT = 5
_LEAST_RUNNING_NUMBERS = 10
_LONGEST_ROW_NAME = 40

_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid)|id[\W_].*|index|row([\W_]?(number|no))?)|.*[a-z](Id|ID)"
)
_NUMBER_NAME = re.compile(r"(.*[\W_])?(no|nr|num|number|key)\.?|.*#|#.*", re.IGNORECASE)
_PERSON = (
    "customer|client|patient|user|participant|respondent|student|employee|person|household|account|member"
)
# Alone, these may name a feature, as the subject of a lesson is.
_CASE = "cust|u?subj|subject|author|speaker|case|order|session|kunden|patienten"
_ITS_NUMBER = r"[\W_]*(id|no|nr|num|number|nummer|ref|key|#)\.?"
_OWNER_NAME = re.compile(
    rf"({_PERSON})([\W_]?(code|name))?|({_PERSON}|{_CASE}){_ITS_NUMBER}|[pu]id|guid|mrn", re.IGNORECASE
)
_CODE = re.compile(r"\S*[\d@]\S*")
_ADDRESS_OR_UUID = re.compile(r"\S+@\S+\.\w+|\{?[0-9a-f-]{32,36}\}?", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d_]")
_DIGIT = re.compile(r"\d")
# These scripts put no spaces between words; two characters make about one.
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]")


def check_roles(roles: Mapping[str, str]) -> None:
    for name, role in roles.items():
        if role not in list(Role):
            raise SettingError(f"{shown(role)} is no role for {shown(name)}. Choose from {', '.join(Role)}.")


def with_attrs(frame: pd.DataFrame, roles: Mapping[str, str], embed: str | None = None) -> pd.DataFrame:
    """Put the roles, and the sentence model's name, into the frame's `attrs`.

    pandas hands those on to a frame's rows and columns, so they reach a model that is given only
    `data.features`, or some rows of them.
    """
    attrs = {key: value for key, value in {"roles": dict(roles), "embed": embed}.items() if value}
    if frame.attrs == attrs:
        return frame
    frame = frame.copy(deep=False)
    frame.attrs = attrs
    return frame


def column_role(column: pd.Series) -> Role:
    """Return the role that the column was given, or else the one that its values suggest."""
    declared = column.attrs.get("roles", {}).get(column.name)
    return Role(declared) if declared else guess_role(column)


def column_roles(frame: pd.DataFrame) -> dict[Any, Role]:
    """Return `column_role` of every column, by name. Quick on thousands of columns."""
    declared = frame.attrs.get("roles", {})
    roles = {}
    for place, (name, dtype) in enumerate(frame.dtypes.items()):
        if name in declared:
            roles[name] = Role(declared[name])
        else:
            roles[name] = _evident_role(name, dtype) or guess_role(frame.iloc[:, place])
    return roles


def guess_role(column: pd.Series) -> Role:
    """Judge a column by its name and its values."""
    if role := _evident_role(column.name, column.dtype):
        return role
    values = column.dropna()
    return _role_of_numbers(values) if types.is_numeric_dtype(column.dtype) else _role_of_words(values)


def _evident_role(name: Hashable, dtype: object) -> Role | None:
    """Return the role if the values need not be looked at."""
    if types.is_numeric_dtype(dtype):
        may_identify = _names_something(name) and not isinstance(dtype, pd.SparseDtype)
        return None if may_identify else Role.NUMBER
    if types.is_datetime64_any_dtype(dtype):
        return Role.DATE
    if isinstance(dtype, pd.CategoricalDtype) and len(dtype.categories) <= 2:
        return Role.CATEGORY
    return None


def _role_of_numbers(values: pd.Series) -> Role:
    """Judge numbers whose column is named like an identifier."""
    numbers = values.to_numpy(float)
    n_distinct = len(np.unique(numbers))
    if len(numbers) <= 2 or (numbers != numbers.round()).any():
        return Role.NUMBER
    if n_distinct == len(numbers):
        return Role.ID
    return Role.GROUP if n_distinct >= _LEAST_GROUPS else Role.NUMBER


def _role_of_words(values: pd.Series) -> Role:
    distinct = values.unique()
    n_rows = len(values)
    n_distinct = len(distinct)
    examples = [str(value) for value in distinct[:500]]
    is_named = _names_something(values.name)
    has_few_rows = n_rows < _LEAST_ROWS_TO_JUDGE
    are_few = n_distinct <= min(n_rows / 2, _MOST_CATEGORIES) or n_distinct < 3

    # Sentences are text even when many rows repeat them; the names of categories are rarely this long.
    mostly_differ = n_distinct > n_rows / 2 and not has_few_rows
    least_words = _WORDS_IN_A_TEXT if mostly_differ and not is_named else _WORDS_IN_A_REPEATED_TEXT
    if not are_few and np.mean([count_words(text) for text in examples]) >= least_words:
        return Role.TEXT
    if _LEAST_GROUPS <= n_distinct < n_rows:
        are_rare = n_distinct > _MOST_CATEGORIES and n_rows <= _ROWS_OF_A_GROUP * n_distinct
        are_rare_codes = are_rare and all(map(_CODE.fullmatch, examples))
        if is_named or are_rare_codes or all(map(_ADDRESS_OR_UUID.fullmatch, examples)):
            return Role.GROUP
    if not are_few and n_distinct >= _NEARLY_ALL * n_rows and (is_named or not has_few_rows):
        return Role.ID
    return Role.CATEGORY


def _names_something(name: object) -> bool:
    return is_named_like_identifier(name) or _OWNER_NAME.fullmatch(str(name)) is not None


def count_words(text: str) -> float:
    """Count the words. A piece with a digit in it, as in a phone number or a code, is none."""
    words = [piece for piece in text.split() if _LETTER.search(piece) and not _DIGIT.search(piece)]
    return len(words) + len(_UNSPACED.findall(text)) / 2


def is_running_number(column: pd.Series) -> bool:
    """Find distinct whole numbers that only rise, leave no gap, or are called a number ("Order No")."""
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
    """Name each row by its identifier, or else the start of its text, or else its number."""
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
