"""Give each column of text its type: numbers, dates, categories or free text."""

import re
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from cml_core import progress
from cml_core.data.messages import listed, shown
from cml_core.data.names import commonest_spellings
from cml_core.data.roles import Role, guess_role
from cml_core.errors import DataError
from cml_core.io.numbers import COMMA, POINT, Readings, choose_decimal_mark, declared_numbers, find_numbers
from cml_core.io.table import Table, TextColumn
from cml_core.io.values import NO_NUMBER, missing_words, read_dates, to_dates

_NUMERIC_ROLES = (Role.NUMBER, Role.WEIGHT)
_DATE_NAME = re.compile(r"(?i:(?<![a-z])(date|datum|day|timestamp|created|updated)(?![a-z]))|[a-z]Date")
_FIRST_DAY = 10_000  # in 1927
_LAST_DAY = 60_000  # in 2064


def type_columns(table: Table, roles: Mapping[str, str], lenient: Container[str] = ()) -> dict[str, str]:
    """Give the table's columns their types, by `roles` or else by their cells.

    A `lenient` column that would be refused is kept as text, and the refusal is returned under its name.
    """
    untyped = [name for name, cells in table.columns.items() if _needs_a_type(cells, roles.get(name))]
    columns = {name: table.text(name) for name in untyped}
    problems: dict[str, str] = {}

    @contextmanager
    def judging(name: str) -> Iterator[None]:
        try:
            yield
        except DataError as error:
            if name not in lenient:
                advice = "Or give the column a role (--role): as a number, such cells are missing."
                raise DataError(f"{error} {advice}") from None
            problems[name] = str(error)

    numeric: dict[str, Readings] = {}
    for done, (name, column) in enumerate(columns.items()):
        with progress.stage(done / len(columns), (done + 1) / len(columns)), judging(name):
            if roles.get(name) in _NUMERIC_ROLES:
                numeric[name] = declared_numbers(column, table.notes)
            elif name not in roles and (readings := find_numbers(column, table)):
                numeric[name] = readings

    evident = _evident_marks(numeric, table)
    for name, readings in numeric.items():
        with judging(name):
            mark = choose_decimal_mark(columns[name], readings, evident, table, is_declared=name in roles)
            values = readings[mark][columns[name].codes]
            table.columns[name] = values if name in roles else _days_as_dates(values, name, table.notes)
    if with_commas := [name for name, readings in numeric.items() if list(readings) == [COMMA]]:
        table.notes.append(f"Commas in numbers are read as decimal marks, in {listed(with_commas)}.")

    missing: set[str] = set()
    for name, column in columns.items():
        if name in numeric and name not in problems:
            missing |= {text for text in column.texts if text.lower() in NO_NUMBER}
        else:
            absent = missing_words(column.texts)
            missing |= absent
            table.columns[name] = _not_numbers(column, absent, roles.get(name), table.notes)
    if spelt := sorted(missing - {""}):
        table.notes.append(f"Read as missing values: {listed(spelt)}.")
    return problems


def _evident_marks(numeric: dict[str, Readings], table: Table) -> set[str]:
    """Find the decimal marks that the file is seen to use: those of the columns that fit only one."""
    evident = {mark for readings in numeric.values() if len(readings) == 1 for mark in readings}
    if table.storage.separator is None:
        evident.discard(POINT)  # a workbook's true numbers say nothing of how its text cells are written
    return evident


def _needs_a_type(cells: Any, role: str | None) -> bool:
    if isinstance(cells, TextColumn):
        return True
    if role in _NUMERIC_ROLES:
        return cells.dtype.kind != "f"
    return cells.dtype.kind != "M" if role == Role.DATE else role is not None


def _days_as_dates(values: np.ndarray, name: str, notes: list[str]) -> np.ndarray:
    """Read numbers under a date's name as a spreadsheet's count of days, if they fit."""
    if not _DATE_NAME.search(name):
        return values
    known = values[~np.isnan(values)]
    if not len(known) or known.min() < _FIRST_DAY or known.max() > _LAST_DAY:
        return values
    dates = pd.to_datetime(values, unit="D", origin="1899-12-30").round("s")
    notes.append(
        f"{shown(name)} holds a spreadsheet's dates. If they are numbers, give it that role (--role)."
    )
    return dates.as_unit("ms").to_numpy()


def _not_numbers(column: TextColumn, absent: set[str], role: str | None, notes: list[str]) -> Any:
    if role in (None, Role.DATE):
        dates = _dates(column, absent, role == Role.DATE, notes)
        if dates is not None:
            return dates
    words = column.words(absent)
    role = role or guess_role(pd.Series(words))
    if role == Role.TEXT:
        return column.as_typed(absent)
    if role not in (Role.CATEGORY, Role.GROUP):
        return words
    categories = pd.Categorical(words)
    return _one_spelling_each(categories, column.name, notes) if role == Role.CATEGORY else categories


def _dates(column: TextColumn, absent: set[str], is_declared: bool, notes: list[str]) -> np.ndarray | None:
    is_known = np.array([text not in absent for text in column.texts])
    known = [text for text in column.texts if text not in absent]
    values = np.full(len(is_known), "NaT", dtype="datetime64[ms]")
    if found := read_dates(known):
        values[is_known], is_ambiguous = found
        if is_ambiguous:
            notes.append(
                f"The dates in {shown(column.name)} fit either order, and are read with the day first."
            )
    elif is_declared:
        values[is_known] = to_dates(known)
        if unread := [column.texts[code] for code in np.flatnonzero(is_known & np.isnat(values))]:
            notes.append(f"{shown(column.name)} is a date, so its other text is missing: {listed(unread)}.")
    else:
        return None
    return values[column.codes]


def _one_spelling_each(column: pd.Categorical, name: str, notes: list[str]) -> pd.Categorical:
    """Make one category of those that differ only in letter case or spacing."""
    spellings = commonest_spellings(column.value_counts().to_dict())
    changed = [f"{shown(old)} as {shown(new)}" for old, new in spellings.items() if old != new]
    if not changed:
        return column
    notes.append(
        f"In {shown(name)}, letter case and spacing make no other category: {', '.join(changed[:4])}."
    )
    return pd.Categorical(pd.Series(column).astype("str").map(spellings).astype("str"))
