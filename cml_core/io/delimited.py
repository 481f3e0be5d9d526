"""Delimited text as a grid.

The standard library splits the cells. `pandas.read_csv` pads a row that was cut short, and joins two rows
after a quote that is never closed, both in silence.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from cml_core.data.messages import at_line, shown
from cml_core.errors import DataError
from cml_core.io import limits
from cml_core.io.grid import Grid, Row
from cml_core.io.header import HEADER_WITHIN
from cml_core.io.table import Format, Hints, Storage
from cml_core.io.text import lines_of

# In order of preference when two fit equally well: a comma is often part of a value.
_SEPARATORS = "\t;,|"
_NO_SEPARATOR = "\x1f"
_SEP_LINE = re.compile(rb'"?sep=([\t!#-~])"?[,;\t]*(?=\n)', re.IGNORECASE)
_QUOTED_NAMES = re.compile(rb'"[^"\n]*+"(?: "[^"\n]*+")++\n')  # R's write.table
_WEKA_CELL = rb"""(?:'(?:[^'\\\n]++|\\.)*+'|[^,'"\\\n]*+)"""
_WEKA_TEXT = re.compile(rb"%s(?:[,\n]%s)*+" % (_WEKA_CELL, _WEKA_CELL))
_SAMPLE_LINES = 200
_REGULAR_SHARE = 0.75
_DOS_END_OF_FILE = b"\x1a"

# The limit on a cell's length holds for the whole process, so it is raised once, here, and never lowered.
csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_BYTES))  # noqa: TID251


class _QuoteError(DataError):
    def __init__(self, line: int, is_closed: bool) -> None:
        self.line = line
        self.is_closed = is_closed


def read_delimited(text: bytes, hints: Hints) -> Grid:
    text = text.removesuffix(_DOS_END_OF_FILE)
    if declared := _SEP_LINE.match(text):
        separator = declared[1].decode()
        text = text[declared.end() :]
    elif _QUOTED_NAMES.match(text):
        separator = " "
    else:
        separator = _find_separator(text, hints)
    try:
        return _split_however_quoted(text, separator)
    except _QuoteError as error:
        found = next(islice(_lines(text), error.line - 1, None)).strip()
        raise at_line(
            error.line,
            f"a quote is never closed, or text follows the closing quote: {shown(found)}. Close it at the "
            'end of the value, and double a quote ("") that is part of the text.',
        ) from None


def split_single_column(grid: Grid, hints: Hints, notes: list[str]) -> Grid:
    """Split a table whose lines each came as one cell, if they all split into equally many.

    A spreadsheet opened it with the wrong separator, or spaces separate its values.
    """
    rows = grid.rows
    if len(rows) < 2 or any(any(row.cells[1:]) or "\n" in row.cells[0] for row in rows):
        return grid
    if any(row.count_known_names(hints) for row in rows[:HEADER_WITHIN]):
        return grid
    text = "\n".join(row.cells[0].strip() for row in rows).encode()
    text = text.removeprefix(b"# ")  # NumPy's savetxt makes a comment of the header
    for separator in f"{_SEPARATORS} ":
        with suppress(DataError):
            split = _split(text, separator).rows if separator in rows[0].cells[0].strip() else []
            if len(split) == len(rows) and len({len(row.cells) for row in split}) == 1:
                notes.append(f"Each line came as one cell, and is split at {shown(separator)}.")
                storage = replace(grid.storage, separator=separator)
                return Grid(storage, [Row(old.line, new.cells) for old, new in zip(rows, split, strict=True)])
    return grid


def _lines(text: bytes) -> Iterator[str]:
    return (line.replace(b"\0", b"").decode() for line in lines_of(text))


def _find_separator(text: bytes, hints: Hints) -> str:
    """Choose the one on which most lines agree, or none for one column of tags under its name."""
    widths = {separator: _widths(text, separator) for separator in _SEPARATORS}

    best = max(_SEPARATORS, key=lambda separator: _fit(separator, widths[separator]))
    n_lines = widths[best].total() - widths[best][0]
    is_ragged = widths[best][1] > 0 and max(widths[best].values()) < _REGULAR_SHARE * n_lines
    if not hints.header and hints.names <= {"column 1"} and is_ragged:
        return _NO_SEPARATOR  # a basket to a line
    first_line = next(_lines(text), "").strip().strip('"')
    if first_line and best not in first_line and _fit(best, widths[best]).n_lines:
        is_named = Row(1, [first_line]).count_known_names(hints) and widths[best][1] > 1
        # A few lines of one cell are titles and footnotes.
        if is_named or (is_ragged and widths[best][1] > max(2, n_lines / 5)):
            return _NO_SEPARATOR
    return best


class _Fit(NamedTuple):
    """How well a separator fits. An earlier field counts for more."""

    n_lines: int
    is_rare_in_values: bool
    width: int


def _fit(separator: str, widths: Counter[int]) -> _Fit:
    fits = [_Fit(n_lines, separator in "\t;", width) for width, n_lines in widths.items() if width > 1]
    # Where none splits any line, a comma is what the quoting was written for.
    return max(fits, default=_Fit(0, False, int(separator == ",")))


def _widths(text: bytes, separator: str) -> Counter[int]:
    """Count the first lines by the width of their row.

    Lines are counted, and not rows, since a wrong separator breaks a quoted cell of several lines apart.
    """
    reader = csv.reader(islice(_lines(text), _SAMPLE_LINES), delimiter=separator, skipinitialspace=True)
    widths: Counter[int] = Counter()
    start = 0
    try:
        for row in reader:
            widths[len(row)] += reader.line_num - start
            start = reader.line_num
    except csv.Error:
        return Counter()
    return widths


def _split_however_quoted(text: bytes, separator: str) -> Grid:
    if separator == "," and b"'" in text and _WEKA_TEXT.fullmatch(text):
        with suppress(_QuoteError):
            return _split(text, separator, quotechar="'", escapechar="\\")
    try:
        return _split(text, separator)
    except _QuoteError as error:
        if error.is_closed:
            for other_text, dialect in _other_quotings(text, separator):
                with suppress(_QuoteError):
                    return _split(other_text, separator, **dialect)
        raise


def _other_quotings(text: bytes, separator: str) -> Iterator[tuple[bytes, dict[str, Any]]]:
    """Yield the ways in which text may rightly follow a closing quote."""
    mark = re.escape(separator.encode())
    padded = rb'((?:^|%s) *+"(?:[^"]++|"")*+") *+(?=%s|$)' % (mark, mark)
    yield re.sub(padded, rb"\1", text, flags=re.MULTILINE), {}
    if b'\\"' in text:
        yield re.sub(rb'\\([\\"])', lambda escape: b'""' if escape[1] == b'"' else b"\\", text), {}
    # Many programs write tab-separated text unquoted, so a cell may well begin with a quotation.
    if separator == "\t":
        yield text, {"quotechar": None, "quoting": csv.QUOTE_NONE}


def _split(text: bytes, separator: str, **dialect: Any) -> Grid:
    limits.check(text.count(separator.encode()), limits.MAX_TEXT_CELLS, "stored values")
    if text.count(b"\n") > limits.MAX_ROWS:
        # Counted first, so that a refusal holds no rows in memory. The header is not one of them.
        filled = (row for row in _rows(text, separator, dialect) if not row.is_blank)
        limits.check(sum(1 for _ in islice(filled, limits.MAX_ROWS + 2)) - 1, limits.MAX_ROWS, "rows")
    grid = Grid(Storage(Format.DELIMITED, separator=separator, quote=dialect.get("quotechar", '"')))
    empty_lines = []
    for row in _rows(text, separator, dialect):
        limits.check(len(row.cells), limits.MAX_COLUMNS, "columns")
        if row.cells:
            grid.add(row)
        else:
            empty_lines.append(row.line)
    if all(len(row.cells) == 1 for row in grid.rows):  # in one column, an empty line is an empty cell
        grid.blank_lines += empty_lines
    return grid


def _rows(text: bytes, separator: str, dialect: dict[str, Any]) -> Iterator[Row]:
    # A text keeps its leading spaces, unless they stand before a quote or are the separator.
    before_a_quote = rb'(^|%s) +"(?!")' % re.escape(separator.encode())
    is_padded = separator == " " or (b' "' in text and re.search(before_a_quote, text, re.MULTILINE))
    reader = csv.reader(
        _lines(text), delimiter=separator, skipinitialspace=bool(is_padded), strict=True, **dialect
    )
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise _QuoteError(
            line, is_closed=reader.line_num == line and "expected after" in str(error)
        ) from None
