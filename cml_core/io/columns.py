"""Each column of text as numbers, dates, categories or free text."""

import re
from collections.abc import Container, Mapping
from typing import Any

import numpy as np
import pandas as pd

from cml_core import progress
from cml_core.data.messages import listed, shown
from cml_core.data.roles import guess_role
from cml_core.errors import DataError
from cml_core.io.table import Table, TextColumn, reported
from cml_core.io.values import (
    NO_NUMBER,
    UNITS,
    WORDS,
    is_code_list,
    missing_words,
    plain_numbers,
    read_dates,
    read_number,
)
from cml_core.wording import count

# A number would lose the zeros of 007, or the last digits of a long serial number.
_CODE = re.compile(r"0\d+|\d{16,}")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
_MARKS = {".": "point", ",": "comma"}


def type_columns(table: Table, roles: Mapping[str, str], lenient: Container[str] = ()) -> dict[str, str]:
    """Give the table's columns their types, by `roles` or else by their cells.

    A `lenient` column that would be refused is kept as text, and the refusal is returned under its name.
    """
    numeric: list[tuple[TextColumn, dict[str, np.ndarray]]] = []
    missing: dict[str, None] = {}
    problems: dict[str, str] = {}
    notes, n_columns = table.notes, len(table.columns)

    def refuse(column: TextColumn, error: DataError) -> None:
        if column.name not in lenient:
            raise DataError(
                f"{error} Or give the column a role (--role): as a number, such cells are missing."
            )
        problems[column.name] = str(error)
        table.columns[column.name] = _words(column, missing_words(column.texts), None, notes)

    for done, (name, cells) in enumerate(table.columns.items()):
        role = {"weight": "number", "date": None}.get(roles.get(name, ""), roles.get(name))
        if not isinstance(cells, TextColumn) and (
            role is None or (role == "number" and cells.dtype.kind == "f")
        ):
            continue
        column = table.text(name)
        try:
            with progress.stage(done / n_columns, (done + 1) / n_columns):
                readings = (
                    _declared(column, notes)
                    if role == "number"
                    else None
                    if role
                    else _readings(column, table)
                )
        except DataError as error:
            refuse(column, error)
            continue
        if readings:
            absent = {text for text in column.texts if text.lower() in NO_NUMBER}
            numeric.append((column, readings))
        else:
            absent = missing_words(column.texts)
            table.columns[name] = _words(column, absent, role, notes)
        missing |= dict.fromkeys(sorted(absent - {""}))
    evident = {mark for _, readings in numeric if len(readings) == 1 for mark in readings}
    if table.separator is None:
        evident.discard(".")  # a workbook's true numbers say nothing of how its text cells are written
    for column, readings in numeric:
        try:
            mark = _decimal_mark(column, readings, evident, table, is_declared=column.name in roles)
            table.columns[column.name] = readings[mark][column.codes]
        except DataError as error:
            refuse(column, error)
    if commas := [column.name for column, readings in numeric if list(readings) == [","]]:
        notes.append(f"Commas in numbers are read as decimal marks, in {listed(commas)}.")
    if missing:
        notes.append(f"Read as missing values: {listed(missing)}.")
    return problems


def _numbers(column: TextColumn) -> tuple[np.ndarray, dict[str, np.ndarray], bool]:
    """Which texts hold a value, their numbers under each decimal mark, and whether they are all plain."""
    known = np.array([text.lower() not in NO_NUMBER for text in column.texts])
    texts = [text for text, is_known in zip(column.texts, known, strict=True) if is_known]
    readings = {mark: np.full(len(known), np.nan) for mark in _MARKS}
    plain = plain_numbers(texts)
    pointed = [text for text in texts if "." in text]
    if plain is not None and not pointed:
        readings["."][known] = readings[","][known] = plain
    elif plain is not None and not all(map(_MAYBE_THOUSANDS.fullmatch, pointed)):
        readings["."][known] = plain
    else:
        for mark, values in readings.items():
            values[known] = [read_number(text, mark) for text in reported(texts)]
    return known, readings, plain is not None


def _declared(column: TextColumn, notes: list[str]) -> dict[str, np.ndarray]:
    """The readings under the marks that fit most cells. Whatever is then no number is missing."""
    known, readings, _ = _numbers(column)
    unread = {mark: known & ~np.isfinite(values) for mark, values in readings.items()}
    lost = {mark: int(among[column.codes].sum()) for mark, among in unread.items()}
    best = min(lost, key=lost.__getitem__)
    if lost[best]:
        texts = (text for text, is_unread in zip(column.texts, unread[best], strict=True) if is_unread)
        notes.append(
            f"{shown(column.name)} is a number, so its other text is missing: {listed(texts)}, in "
            f"{count(lost[best], 'row')}."
        )
    marks = [mark for mark in _MARKS if (unread[mark] == unread[best]).all()]
    return {mark: np.where(unread[mark], np.nan, readings[mark]) for mark in marks}


def _readings(column: TextColumn, table: Table) -> dict[str, np.ndarray] | None:
    """The column's numbers under each decimal mark that fits them all; None if it holds text."""
    texts, notes = [text for text in column.texts if text.lower() not in NO_NUMBER], table.notes
    if all(map(str.isdecimal, texts)) and any(map(_CODE.fullmatch, texts)):
        notes.append(f"{shown(column.name)} has leading zeros or very long numbers, so it is kept as text.")
        return None
    if example := _code_list(texts, table.separator):
        notes.append(
            f"{shown(column.name)} holds lists of codes such as {shown(example)}, so it is read as text. If "
            "they are numbers, give it that role (--role)."
        )
        return None
    known, readings, is_plain = _numbers(column)
    unread = {mark: known & np.isnan(values) for mark, values in readings.items()}
    if (strays := unread["."] & unread[","]).any():
        _check_strays(column, strays, known & ~strays, notes)
        return None
    fitting = {mark: values for mark, values in readings.items() if not unread[mark].any()}
    if not fitting:
        rarer = min(unread.values(), key=lambda among: among[column.codes].sum())
        raise column.fault(
            int(rarer.argmax()), "has another decimal mark than the rest. Use either points or commas."
        )
    for values in fitting.values():
        if np.isinf(values).any():
            raise column.fault(
                np.isinf(values).argmax(), "is not a finite number. Correct it, or leave the cell empty."
            )
    if not is_plain:
        _check_units(column, known, notes)
    return fitting


def _code_list(texts: list[str], separator: str | None) -> str | None:
    """A cell that shows the column to hold several answers to a question, as "1,3" beside "2" and "3"."""
    if not all(text.isdecimal() or is_code_list(text) for text in texts):
        return None
    lists = {text: re.findall(r"\d+", text) for text in texts if not text.isdecimal()}
    if certain := [text for text in lists if not re.fullmatch(r"\d+,\d+", text)]:
        return certain[0] if len(lists) > 1 or len(texts) < 20 else None
    firsts = {text.partition(",")[0] for text in texts}
    rising = all(0 < int(first) < int(second) and second[0] != "0" for first, second in lists.values())
    recurring = sum(second in firsts for _, second in lists.values()) >= len(lists) / 3
    return next(iter(lists), None) if rising and recurring and (separator == "," or len(lists) > 5) else None


def _check_strays(column: TextColumn, strays: np.ndarray, numbers: np.ndarray, notes: list[str]) -> None:
    """A little text among numbers is a mistake; much of it makes a column of categories or codes."""
    n_strays, n_numbers = strays[column.codes].sum(), numbers[column.codes].sum()
    if n_numbers <= n_strays or all(column.texts[at].lower() in WORDS for at in np.flatnonzero(strays)):
        if not n_numbers or numbers.sum() <= 2:
            return
    elif n_strays <= max(2, n_numbers / 10) or (strays.sum() <= 3 and numbers.sum() > 10):
        raise column.fault(
            int(strays.argmax()),
            "is text in a numeric column. Correct it or leave the cell empty; if the line holds units, "
            "totals or a second header, remove it.",
        )
    example = column.texts[strays.argmax()]
    notes.append(
        f"{shown(column.name)} mixes numbers with text such as {shown(example)}, so it is read as text."
    )


def _check_units(column: TextColumn, known: np.ndarray, notes: list[str]) -> None:
    units = np.array(["".join(unit for unit in UNITS if unit in text) for text in column.texts])
    unit = units[np.argmax(known)]
    if (other := known & (units != unit)).any():
        raise column.fault(
            other.argmax(), "has another unit than the first value. Write all of them the same way."
        )
    if unit:
        notes.append(f"The sign {unit} is dropped from the numbers in {shown(column.name)}.")


def _decimal_mark(
    column: TextColumn,
    readings: dict[str, np.ndarray],
    evident: set[str],
    table: Table,
    is_declared: bool,
) -> str:
    """1,250 and 1.250 fit both marks. The other columns decide, or else the file's separator."""
    if len(readings) == 1:
        return next(iter(readings))
    differs = (readings["."] != readings[","]) & ~np.isnan(readings["."])
    if not differs.any():
        return "."
    first, separator = int(np.argmax(differs)), table.separator
    written = {mark for at in np.flatnonzero(differs) for mark in _MARKS if mark in column.texts[at]}
    if written == {"."} and "," not in evident and (evident or separator != ";"):
        return "."
    if len(evident) == 1:
        (mark,) = evident
    elif not evident and len(written) == 1 and separator == ";":
        (mark,) = written
    elif is_declared:
        mark = "."
    else:
        raise column.fault(
            first,
            f"is ambiguous: it could be {readings['.'][first]:g} or {readings[','][first]:g}. Save the "
            "numbers without thousands separators and with a decimal point.",
        )
    table.notes.append(
        f"{shown(column.texts[first])} in {shown(column.name)} is read as {readings[mark][first]:g}, "
        f"taking the {_MARKS[mark]} as this file's decimal mark."
    )
    return mark


def _words(column: TextColumn, absent: set[str], role: str | None, notes: list[str]) -> Any:
    texts = [None if text in absent else text for text in column.texts]
    known = [text for text in texts if text is not None]
    if role is None and (found := read_dates(known)):
        dates, ambiguous = found
        if ambiguous:
            notes.append(
                f"The dates in {shown(column.name)} fit either order, and are read with the day first."
            )
        values = np.full(len(texts), "NaT", dtype=dates.dtype)
        values[[text is not None for text in texts]] = dates
        return values[column.codes]
    words = column.words(absent)
    is_nominal = role == "category" if role else guess_role(pd.Series(words)) == "category"
    return pd.Categorical(words) if is_nominal else words
