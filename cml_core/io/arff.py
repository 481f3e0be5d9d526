"""An ARFF file as a `Table`."""

import io
import re
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd

from cml_core import progress
from cml_core.data.frames import sparse_column
from cml_core.data.messages import at_line, listed, shown
from cml_core.data.roles import Role
from cml_core.io import limits
from cml_core.io.arff_header import Attribute, read_header, tokenize
from cml_core.io.arff_rows import CellReader, Rows, read_rows
from cml_core.io.table import Format, Storage, Table
from cml_core.io.text import lines_of
from cml_core.io.values import to_dates

_OPENING = re.compile(rb"(?:\s++|%.*+)*+@relation\b", re.IGNORECASE)


def looks_like_arff(text: bytes) -> bool:
    return _OPENING.match(text) is not None


def read_arff(name: str, text: bytes, notes: list[str]) -> Table:
    """Read ARFF from UTF-8 with plain line ends."""
    lines = enumerate(lines_of(text), start=1)
    header = read_header(lines)
    header_size = sum(map(len, islice(io.BytesIO(text), header.data_line - 1)))
    has_underscores = text.find(b"_", header_size) >= 0
    cells = CellReader(header.attributes, has_underscores=has_underscores)
    tokenized = ((number, tokenize(line, number)) for number, line in lines)
    rows = read_rows(chain([(header.data_line, header.first_row)], tokenized), cells)
    if not len(rows.lines):
        raise at_line(
            header.data_line, "@data has no rows after it, so there is no data: the table is empty."
        )
    build = _dense_columns if isinstance(rows.matrix, np.ndarray) else _sparse_columns
    names = (attribute.name for attribute in header.attributes)
    columns = dict(zip(names, build(rows, cells, notes), strict=True))
    storage = Storage(Format.ARFF, places={title: place for place, title in enumerate(columns)})
    table = Table(name, columns, rows.lines, notes, header.relation, header.comments, storage=storage)
    if set(rows.weights.values()) - {1}:
        title = "weight"
        while title in columns:
            title = f"row {title}"
        columns[title] = np.array([rows.weights.get(line, 1.0) for line in rows.lines.tolist()])
        table.roles[title] = Role.WEIGHT
        notes.append(f"The rows' weights are in the column {shown(title)}.")
    return table


def _dense_columns(rows: Rows, cells: CellReader, notes: list[str]) -> list[Any]:
    return [_typed(values, column, cells, rows, notes) for column, values in enumerate(rows.matrix.T)]


def _sparse_columns(rows: Rows, cells: CellReader, notes: list[str]) -> list[Any]:
    matrix: Any = rows.matrix
    n_rows = len(rows.lines)
    stays_sparse = [each.kind == "numeric" or each.values == ("0", "1") for each in cells.attributes]
    limits.check(n_rows * stays_sparse.count(False), limits.MAX_CELLS, "stored values")
    columns = []
    filled_in = []
    for column, attribute in enumerate(cells.attributes):
        progress.report(1)
        span = slice(matrix.indptr[column], matrix.indptr[column + 1])
        positions = matrix.indices[span]
        stored = matrix.data[span]
        if stays_sparse[column]:
            columns.append(sparse_column(n_rows, positions[stored != 0], stored[stored != 0]))
            continue
        values = np.full(n_rows, 0.0 if attribute.values else np.nan)
        values[positions] = stored
        columns.append(_typed(values, column, cells, rows, notes))
        if attribute.values and len(positions) < n_rows:
            filled_in.append(attribute)
    if filled_in:
        notes.append(
            f"Where a sparse row leaves out {listed(each.name for each in filled_in)}, the value is the "
            f"first one declared, as in Weka: {shown(filled_in[0].values[0])} for {shown(filled_in[0].name)}."
        )
    return columns


def _typed(values: np.ndarray, column: int, cells: CellReader, rows: Rows, notes: list[str]) -> Any:
    attribute = cells.attributes[column]
    if attribute.kind == "numeric":
        return values
    codes = np.where(np.isnan(values), -1, values).astype(np.int32)
    if attribute.kind == "nominal":
        return pd.Categorical.from_codes(codes, dtype=cells.dtype(attribute.values), validate=False)
    texts = cells.texts(column)
    if attribute.kind == "date":
        return _dates(texts, codes, attribute, rows.lines, notes)
    return pd.array(texts, dtype="str").take(codes, allow_fill=True)


def _dates(
    texts: list[str], codes: np.ndarray, attribute: Attribute, lines: np.ndarray, notes: list[str]
) -> np.ndarray:
    dates = _parse_dates(texts, attribute.date_pattern)
    if dates is None:
        notes.append(
            f"The date pattern {shown(attribute.date_pattern)} is not understood, so {shown(attribute.name)} "
            "is left empty. Dates are not used as features."
        )
        return np.full(len(codes), "NaT", dtype="datetime64[ms]")
    if np.isnat(dates).any():
        bad = np.isnat(dates).argmax()
        raise at_line(
            lines[np.argmax(codes == bad)],
            f"{shown(texts[bad])} in {shown(attribute.name)} is not a date of the form "
            f"{shown(attribute.date_pattern)}. Correct it, or write ? for a missing value.",
        )
    return np.append(dates, np.datetime64("NaT", "ms"))[codes]


_FIELDS = {
    **{"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "D": "%j"},
    **{"EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p"},
    **{"Z": "%z", "X": "%z"},
}
_PIECE = re.compile(r"'([^']*)'|(([A-Za-z])\3*)|(.)", re.DOTALL)


def _parse_dates(texts: list[str], pattern: str) -> np.ndarray | None:
    """Parse dates by a pattern of Java's, with NaT where one does not fit. None if the pattern is unread."""
    pieces = []
    for literal, letters, _, other in _PIECE.findall(pattern):
        code = _FIELDS.get(letters) or _FIELDS.get(letters[:1])
        if letters and code is None:
            return None
        pieces.append(code or (literal or other or "'").replace("%", "%%"))
    form = "".join(pieces)
    # Java ignores what follows the pattern, and ISO 8601 has only one meaning whatever the pattern.
    dates = np.full(len(texts), "NaT", dtype="datetime64[ms]")
    attempts: list[dict[str, Any]] = [
        {"format": form},
        {"format": "ISO8601"},
        {"format": form, "exact": False},
    ]
    for options in attempts:
        unread = np.flatnonzero(np.isnat(dates))
        try:
            dates[unread] = to_dates([texts[at] for at in unread], **options)
        except (ValueError, re.error):
            return None
    return dates
