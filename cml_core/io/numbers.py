"""Whether a column of text holds numbers, and under which decimal mark."""

import re

import numpy as np

from cml_core.data.messages import listed, shown
from cml_core.io.table import Table, TextColumn, reported
from cml_core.io.values import (
    NO_NUMBER,
    UNITS,
    WORDS,
    is_code_list,
    plain_numbers,
    read_duration,
    read_number,
)
from cml_core.wording import count

POINT = "."
COMMA = ","
_MARK_NAMES = {POINT: "point", COMMA: "comma"}

Readings = dict[str, np.ndarray]
"""Under each decimal mark, a number for each of the column's distinct texts."""

# A number would lose the zeros of 007, or the last digits of a long serial number.
_CODE = re.compile(r"0\d+|\d{16,}")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
_TWO_NUMBERS = re.compile(r"\d+,\d+")
# This much text among numbers is a mistake. More makes a column of categories or codes.
_STRAY_SHARE = 0.1
_MOST_STRAY_TEXTS = 3
_MANY_NUMBERS = 10
_FEW_CODES = 20
_MANY_LISTS = 5


def find_numbers(column: TextColumn, table: Table) -> Readings | None:
    """Read the column under each decimal mark that fits all of it. Return None if it holds text."""
    name = shown(column.name)
    is_known = _is_known(column)
    texts = _texts(column, is_known)
    if all(map(str.isdecimal, texts)) and any(map(_CODE.fullmatch, texts)):
        table.notes.append(f"{name} has leading zeros or very long numbers, so it is kept as text.")
        return None
    if example := _find_code_list(texts, table.storage.separator):
        table.notes.append(
            f"{name} holds lists of codes such as {shown(example)}, so it is read as text. If they are "
            "numbers, give it that role (--role)."
        )
        return None

    readings = _read(column, is_known)
    unread = {mark: is_known & np.isnan(values) for mark, values in readings.items()}
    is_stray = unread[POINT] & unread[COMMA]
    if is_stray.any():
        _check_strays(column, is_stray, is_known & ~is_stray, table.notes)
        return None
    fitting = {mark: values for mark, values in readings.items() if not unread[mark].any()}
    if not fitting:
        rarer = min(unread.values(), key=lambda among: _count_rows(column, among))
        raise column.fault(rarer, "has another decimal mark than the rest. Use either points or commas.")
    for values in fitting.values():
        if np.isinf(values).any():
            raise column.fault(
                np.isinf(values), "is not a finite number. Correct it, or leave the cell empty."
            )
    _check_units(column, is_known, table.notes)
    return fitting


def declared_numbers(column: TextColumn, notes: list[str]) -> Readings:
    """Read the column under the marks that fit most cells. Whatever is then no number is missing."""
    is_known = _is_known(column)
    readings = _read(column, is_known)
    unread = {mark: is_known & ~np.isfinite(values) for mark, values in readings.items()}
    is_lost = min(unread.values(), key=lambda among: _count_rows(column, among))
    if is_lost.any():
        notes.append(
            f"{shown(column.name)} is a number, so its other text is missing: "
            f"{listed(_texts(column, is_lost))}, in {count(_count_rows(column, is_lost), 'row')}."
        )
    best = [mark for mark in readings if (unread[mark] == is_lost).all()]
    return {mark: np.where(is_lost, np.nan, readings[mark]) for mark in best}


def choose_decimal_mark(
    column: TextColumn, readings: Readings, evident: set[str], table: Table, is_declared: bool
) -> str:
    """Decide what 1,250 or 1.250 is, by the marks `evident` in other columns, or else by the separator."""
    if len(readings) == 1:
        return next(iter(readings))
    differs = (readings[POINT] != readings[COMMA]) & ~np.isnan(readings[POINT])
    if not differs.any():
        return POINT
    written = {mark for text in _texts(column, differs) for mark in _MARK_NAMES if mark in text}
    has_semicolons = table.storage.separator == ";"
    if written == {POINT} and COMMA not in evident and (evident or not has_semicolons):
        return POINT

    first = int(np.argmax(differs))
    if len(evident) == 1:
        (mark,) = evident
    elif not evident and len(written) == 1 and has_semicolons:
        (mark,) = written
    elif is_declared:
        mark = POINT
    else:
        raise column.fault(
            first,
            f"is ambiguous: it could be {readings[POINT][first]:g} or {readings[COMMA][first]:g}. Save the "
            "numbers without thousands separators and with a decimal point.",
        )
    table.notes.append(
        f"{shown(column.texts[first])} in {shown(column.name)} is read as {readings[mark][first]:g}, "
        f"taking the {_MARK_NAMES[mark]} as this file's decimal mark."
    )
    return mark


def _is_known(column: TextColumn) -> np.ndarray:
    return np.array([text.lower() not in NO_NUMBER for text in column.texts])


def _texts(column: TextColumn, among: np.ndarray) -> list[str]:
    return [column.texts[code] for code in np.flatnonzero(among).tolist()]


def _count_rows(column: TextColumn, among: np.ndarray) -> int:
    return int(among[column.codes].sum())


def _read(column: TextColumn, is_known: np.ndarray) -> Readings:
    """Read every text under both marks, with NaN where it is no number."""
    texts = _texts(column, is_known)
    readings = {mark: np.full(len(is_known), np.nan) for mark in _MARK_NAMES}
    plain = plain_numbers(texts)
    with_points = [text for text in texts if POINT in text]
    if plain is not None and not with_points:
        readings[POINT][is_known] = plain
        readings[COMMA][is_known] = plain
    elif plain is not None and not all(map(_MAYBE_THOUSANDS.fullmatch, with_points)):
        readings[POINT][is_known] = plain
    else:
        for mark, values in readings.items():
            values[is_known] = [read_number(text, mark) for text in reported(texts)]
    return readings


def _find_code_list(texts: list[str], separator: str | None) -> str | None:
    """Find a cell that shows the column to hold lists of answers, as "1,3" beside "2" and "3"."""
    if not all(text.isdecimal() or is_code_list(text) for text in texts):
        return None
    lists = [text for text in texts if not text.isdecimal()]
    if certain := [text for text in lists if not _TWO_NUMBERS.fullmatch(text)]:
        return certain[0] if len(lists) > 1 or len(texts) < _FEW_CODES else None

    # "1,3" may be a decimal. Codes rise within a cell, and the second is also some cell's first.
    pairs = [text.split(COMMA) for text in lists]
    firsts = {text.partition(COMMA)[0] for text in texts}
    do_rise = all(0 < int(first) < int(second) and second[0] != "0" for first, second in pairs)
    do_recur = sum(second in firsts for _, second in pairs) >= len(pairs) / 3
    is_evidence_enough = separator == COMMA or len(pairs) > _MANY_LISTS
    return lists[0] if lists and do_rise and do_recur and is_evidence_enough else None


def _check_strays(column: TextColumn, is_stray: np.ndarray, is_number: np.ndarray, notes: list[str]) -> None:
    """Refuse a little text among numbers, and note a column that has much of both."""
    n_stray_rows = _count_rows(column, is_stray)
    n_number_rows = _count_rows(column, is_number)
    strays = _texts(column, is_stray)
    is_mainly_numeric = n_number_rows > n_stray_rows and not all(text.lower() in WORDS for text in strays)
    are_rare = n_stray_rows <= max(2, _STRAY_SHARE * n_number_rows)
    are_few = len(strays) <= _MOST_STRAY_TEXTS and is_number.sum() > _MANY_NUMBERS
    if is_mainly_numeric and (are_rare or are_few):
        raise column.fault(
            is_stray,
            "is text in a numeric column. Correct it or leave the cell empty; if the line holds units, "
            "totals or a second header, remove it.",
        )
    if is_mainly_numeric or is_number.sum() > 2:
        notes.append(
            f"{shown(column.name)} mixes numbers with text such as {shown(strays[0])}, so it is read as text."
        )


def _check_units(column: TextColumn, is_known: np.ndarray, notes: list[str]) -> None:
    texts = _texts(column, is_known)
    whole = "".join(texts)
    if ":" in whole or "P" in whole:
        example = next(text for text in texts if ":" in text or "P" in text)
        notes.append(f"{shown(column.name)} holds durations: {shown(example)} is {read_duration(example):g}.")
    if not any(unit in whole for unit in UNITS):
        return
    units = np.array(["".join(unit for unit in UNITS if unit in text) for text in column.texts])
    unit = units[np.argmax(is_known)]
    is_other = is_known & (units != unit)
    if is_other.any():
        raise column.fault(is_other, "has another unit than the first value. Write all of them the same way.")
    notes.append(f"The sign {unit} is dropped from the numbers in {shown(column.name)}.")
