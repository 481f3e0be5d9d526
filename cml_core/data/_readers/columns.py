"""Each column of text as numbers, dates, categories or free text."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cml_core import progress
from cml_core.data._readers.layout import Grid
from cml_core.data._readers.table import Hints, name_key, reported
from cml_core.data._readers.values import (
    NO_NUMBER,
    NO_TEXT,
    UNITS,
    WORDS,
    clean,
    plain_numbers,
    read_dates,
    read_number,
)
from cml_core.data.messages import at_line, listed, shown
from cml_core.data.roles import column_role
from cml_core.errors import DataError

# A number would lose the zeros of 007, or the last digits of a long serial number.
_CODE = re.compile(r"0\d+|\d{16,}")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
_TWO_CAPITALS = re.compile(r"[A-Z]{2}")
_MARKS = {".": "point", ",": "comma"}


@dataclass
class _Column:
    """Work is done once for each distinct text."""

    name: str
    codes: np.ndarray
    texts: list[str]
    lines: np.ndarray

    def fault(self, among: np.ndarray, problem: str) -> DataError:
        first = int(np.argmax(among))
        line = self.lines[np.argmax(self.codes == first)]
        return at_line(line, f"{shown(self.texts[first])} in the column {shown(self.name)} {problem}")


def type_columns(grid: Grid, separator: str | None, hints: Hints, notes: list[str]) -> dict[str, Any]:
    typed: dict[str, Any] = {}
    numeric: list[tuple[_Column, dict[str, np.ndarray]]] = []
    missing: dict[str, None] = {}
    for name, cells in grid.columns.items():
        codes, texts = pd.factorize(cells)
        column = _Column(name, codes, list(map(clean, texts)), grid.lines)
        key = name_key(name)
        verbatim = key == hints.tags or key in hints.text
        try:
            with progress.stage(len(typed) / len(grid.columns), (len(typed) + 1) / len(grid.columns)):
                readings = None if verbatim else _readings(column, notes)
        except DataError:
            if not hints.lenient:
                raise
            readings = None
        absent = (
            _missing_words(column, is_tags=key == hints.tags)
            if not readings
            else {text for text in column.texts if text.lower() in NO_NUMBER}
        )
        missing |= dict.fromkeys(sorted(absent - {""}))
        typed[name] = None if readings else _words(column, absent, verbatim, notes)
        if readings:
            numeric.append((column, readings))
    evident = {mark for _, readings in numeric if len(readings) == 1 for mark in readings}
    if separator is None:
        evident.discard(".")  # a workbook's true numbers say nothing of how its text cells are written
    for column, readings in numeric:
        typed[column.name] = readings[_decimal_mark(column, readings, evident, separator, notes)][
            column.codes
        ]
    if "," in evident:
        notes.append("Commas in numbers are read as decimal marks.")
    if missing:
        notes.append(f"Read as missing values: {listed(missing)}.")
    return typed


def _readings(column: _Column, notes: list[str]) -> dict[str, np.ndarray] | None:
    """The column's numbers under each decimal mark that fits them all; None if it holds text."""
    known = np.array([text.lower() not in NO_NUMBER for text in column.texts])
    texts = [text for text, is_known in zip(column.texts, known, strict=True) if is_known]
    if all(map(str.isdecimal, texts)) and any(map(_CODE.fullmatch, texts)):
        notes.append(f"{shown(column.name)} has leading zeros or very long numbers, so it is kept as text.")
        return None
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
    unread = {mark: known & np.isnan(values) for mark, values in readings.items()}
    if (strays := unread["."] & unread[","]).any():
        _check_strays(column, strays, known & ~strays, notes)
        return None
    fitting = {mark: values for mark, values in readings.items() if not unread[mark].any()}
    if not fitting:
        rarer = min(unread.values(), key=lambda among: among[column.codes].sum())
        raise column.fault(rarer, "has another decimal mark than the rest. Use either points or commas.")
    for values in fitting.values():
        if np.isinf(values).any():
            raise column.fault(
                np.isinf(values), "is not a finite number. Correct it, or leave the cell empty."
            )
    if plain is None:
        _check_units(column, known, notes)
    return fitting


def _check_strays(column: _Column, strays: np.ndarray, numbers: np.ndarray, notes: list[str]) -> None:
    """A little text among numbers is a mistake; much of it makes a column of categories or codes."""
    n_strays, n_numbers = strays[column.codes].sum(), numbers[column.codes].sum()
    if n_numbers <= n_strays or all(column.texts[at].lower() in WORDS for at in np.flatnonzero(strays)):
        if not n_numbers or numbers.sum() <= 2:
            return
    elif n_strays <= max(2, n_numbers / 10) or (strays.sum() <= 3 and numbers.sum() > 10):
        raise column.fault(
            strays,
            "is text in a numeric column. Correct it or leave the cell empty; if the line holds units, "
            "totals or a second header, remove it.",
        )
    example = column.texts[int(np.argmax(strays))]
    notes.append(
        f"{shown(column.name)} mixes numbers with text such as {shown(example)}, so it is read as text."
    )


def _check_units(column: _Column, known: np.ndarray, notes: list[str]) -> None:
    units = np.array(["".join(unit for unit in UNITS if unit in text) for text in column.texts])
    unit = units[np.argmax(known)]
    if (other := known & (units != unit)).any():
        raise column.fault(other, "has another unit than the first value. Write all of them the same way.")
    if unit:
        notes.append(f"The sign {unit} is dropped from the numbers in {shown(column.name)}.")


def _decimal_mark(
    column: _Column,
    readings: dict[str, np.ndarray],
    evident: set[str],
    separator: str | None,
    notes: list[str],
) -> str:
    """1,250 and 1.250 fit both marks. The other columns decide, or else the file's separator."""
    if len(readings) == 1:
        return next(iter(readings))
    differs = (readings["."] != readings[","]) & ~np.isnan(readings["."])
    if not differs.any():
        return "."
    first = int(np.argmax(differs))
    written = {mark for at in np.flatnonzero(differs) for mark in _MARKS if mark in column.texts[at]}
    if written == {"."} and "," not in evident and (evident or separator != ";"):
        return "."
    if len(evident) == 1:
        (mark,) = evident
    elif not evident and len(written) == 1 and separator == ";":
        (mark,) = written
    else:
        raise column.fault(
            differs,
            f"is ambiguous: it could be {readings['.'][first]:g} or {readings[','][first]:g}. Save the "
            "numbers without thousands separators and with a decimal point.",
        )
    notes.append(
        f"{shown(column.texts[first])} in {shown(column.name)} is read as {readings[mark][first]:g}, "
        f"taking the {_MARKS[mark]} as this file's decimal mark."
    )
    return mark


def _missing_words(column: _Column, *, is_tags: bool) -> set[str]:
    # "Na" is sodium and "Nan" a name; among two-letter codes, NA is Namibia or North America.
    absent = {text for text in column.texts if text.lower() in NO_TEXT} - {"Na", "Nan", "Nat"}
    others = set(column.texts) - absent
    if len(others) > 1 and all(map(_TWO_CAPITALS.fullmatch, others)):
        absent.discard("NA")
    return absent - {""} if is_tags else absent


def _words(column: _Column, absent: set[str], verbatim: bool, notes: list[str]) -> Any:
    texts = [None if text in absent else text for text in column.texts]
    known = [text for text in texts if text is not None]
    if not verbatim and (found := read_dates(known)):
        dates, ambiguous = found
        if ambiguous:
            notes.append(
                f"The dates in {shown(column.name)} fit either order, and are read with the day first."
            )
        values = np.full(len(texts), "NaT", dtype=dates.dtype)
        values[[text is not None for text in texts]] = dates
        return values[column.codes]
    words = pd.array(texts, dtype="str").take(column.codes)
    return pd.Categorical(words) if column_role(pd.Series(words)) == "nominal" else words
