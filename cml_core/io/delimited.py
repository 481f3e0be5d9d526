"""Delimited text as rows of cells."""

import importlib.util
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from cml_core.data.messages import at_line, shown
from cml_core.errors import DataError
from cml_core.io import limits
from cml_core.io.layout import HEADER_WITHIN, Row, known_names
from cml_core.io.table import Hints
from cml_core.io.text import lines_of

# In order of preference when two fit equally well: a comma is often part of a value.
_SEPARATORS = "\t;,|"
_SEP_LINE = re.compile(rb'"?sep=([\t -~])"?[,;\t]*\n', re.IGNORECASE)
_QUOTED_NAMES = re.compile(rb'"[^"\n]*+"(?: "[^"\n]*+")++\n')  # R's write.table
_CODE_FENCE = re.compile(rb"\A\s*```\w*$|^```\s*\Z", re.MULTILINE)
_SAMPLE_LINES = 200
_DOS_END_OF_FILE = b"\x1a"

# `csv` has one limit on a cell's length for the whole process. This copy of its parser has its own.
_spec: Any = importlib.util.find_spec("_csv")
csv = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(csv)
csv.field_size_limit(limits.MAX_LINE_BYTES)


def read_delimited(text: bytes) -> tuple[list[Row], str]:
    """The rows that are not blank, and the separator."""
    text = text.removesuffix(_DOS_END_OF_FILE)
    if text.lstrip().startswith(b"```"):
        text = _CODE_FENCE.sub(lambda fence: b"\n" * fence[0].count(b"\n"), text)
    if (declared := _SEP_LINE.match(text)) and declared[1] not in b'" ':
        separator, text = declared[1].decode(), text[declared.end() - 1 :]
    elif _QUOTED_NAMES.match(text):
        separator = " "
    else:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(text, candidate))
    return _rows_however_quoted(text, separator), separator


def split_single_column(rows: list[Row], hints: Hints, notes: list[str]) -> tuple[list[Row], str] | None:
    """A table whose lines each came as one cell: a spreadsheet opened it with the wrong separator, or
    spaces separate its values. None unless every line splits into equally many cells."""
    if len(rows) < 2 or any(any(row.cells[1:]) or "\n" in row.cells[0] for row in rows):
        return None
    if any(known_names(row, hints) for row in rows[:HEADER_WITHIN]):
        return None
    text = "\n".join(row.cells[0].strip() for row in rows).encode()
    text = text.removeprefix(b"# ")  # NumPy's savetxt makes a comment of the header
    for separator in f"{_SEPARATORS} ":
        with suppress(DataError):
            split = _rows(text, separator) if separator in rows[0].cells[0].strip() else []
            if len(split) == len(rows) and len({len(row.cells) for row in split}) == 1:
                notes.append(f"Each line came as one cell, and is split at {shown(separator)}.")
                return [Row(old.line, new.cells) for old, new in zip(rows, split, strict=True)], separator
    return None


def _lines(text: bytes) -> Iterator[str]:
    return (line.replace(b"\0", b"").decode() for line in lines_of(text))


def _fit(text: bytes, separator: str) -> tuple[int, bool, int]:
    """How many of the first lines agree on a width above one, whether values rarely hold the separator,
    and that width. Lines are counted rather than rows, because a wrong separator breaks a quoted cell of
    several lines into several rows."""
    reader = csv.reader(islice(_lines(text), _SAMPLE_LINES), delimiter=separator, skipinitialspace=True)
    widths: Counter[int] = Counter()
    start = 0
    try:
        for row in reader:
            if len(row) > 1:
                widths[len(row)] += reader.line_num - start
            start = reader.line_num
    except csv.Error:
        return 0, False, 0
    # A single column has no separator; a comma is then what its quoting was written for.
    fits = ((count, separator in "\t;", width) for width, count in widths.items())
    return max(fits, default=(0, False, separator == ","))


def _rows_however_quoted(text: bytes, separator: str) -> list[Row]:
    if _is_quoted_as_by_weka(text, separator):
        with suppress(_QuoteError):
            return _rows(text, separator, quotechar="'", escapechar="\\")
    try:
        return _rows(text, separator)
    except _QuoteError as error:
        for other_text, dialect in _other_quotings(text, separator, error.within_line):
            with suppress(_QuoteError):
                return _rows(other_text, separator, **dialect)
        found = next(islice(_lines(text), error.line - 1, None)).strip()
        raise at_line(
            error.line,
            f"a quote is never closed, or text follows the closing quote: {shown(found)}. Close it at the "
            'end of the value, and double a quote ("") that is part of the text.',
        ) from None


def _is_quoted_as_by_weka(text: bytes, separator: str) -> bool:
    """Every apostrophe opens or closes a whole cell, or is escaped inside one."""
    if separator != "," or b"'" not in text:
        return False
    cell = rb"""(?:'(?:[^'\\\n]++|\\.)*+'|[^,'"\\\n]*+)"""
    return re.fullmatch(rb"%s(?:[,\n]%s)*+" % (cell, cell), text) is not None


def _other_quotings(text: bytes, separator: str, within_line: bool) -> Iterator[tuple[bytes, dict[str, Any]]]:
    """The ways in which text may rightly follow a quote. An unclosed quote has no such excuse."""
    if not within_line:
        return
    mark = re.escape(separator.encode())
    padded = rb'((?:^|%s) *+"(?:[^"]++|"")*+") *+(?=%s|$)' % (mark, mark)
    yield re.sub(padded, rb"\1", text, flags=re.MULTILINE), {}
    if b'\\"' in text:
        yield re.sub(rb'\\([\\"])', lambda escape: b'""' if escape[1] == b'"' else b"\\", text), {}
    # Many programs write tab-separated text unquoted, so a cell may well begin with a quotation.
    if separator == "\t":
        yield text, {"quoting": csv.QUOTE_NONE}


class _QuoteError(DataError):
    def __init__(self, line: int, within_line: bool) -> None:
        self.line, self.within_line = line, within_line


def _rows(text: bytes, separator: str, **dialect: Any) -> list[Row]:
    limits.check(text.count(separator.encode()), limits.MAX_TEXT_CELLS, "stored values")
    if text.count(b"\n") > limits.MAX_ROWS:
        # Counted first, so that a refusal holds no rows in memory. The header is not one of them.
        found = islice(_each_row(text, separator, dialect), limits.MAX_ROWS + 2)
        limits.check(sum(1 for _ in found) - 1, limits.MAX_ROWS, "rows")
    return list(_each_row(text, separator, dialect))


def _each_row(text: bytes, separator: str, dialect: dict[str, Any]) -> Iterator[Row]:
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True, strict=True, **dialect)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                limits.check(len(cells), limits.MAX_COLUMNS, "columns")
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise _QuoteError(line, reader.line_num == line and "expected after" in str(error)) from None
