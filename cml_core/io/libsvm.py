"""LIBSVM's multi-label text, and the extreme-classification format, which puts the table's size above it."""

import io
import re
from collections.abc import Iterator

import numpy as np

from cml_core.data.frames import sparse_column, sparse_columns
from cml_core.data.messages import at_line, shown
from cml_core.errors import DataError
from cml_core.io import limits
from cml_core.io.table import Format, Storage, Table
from cml_core.io.text import lines_of

_SIZE = re.compile(rb"(\d{1,9})( \d{1,9}){1,2} *\n")
# A first line of labels and index:value pairs, perhaps after comments and rows that have only labels.
_OPENING = re.compile(
    rb"(?:#.*+\n|(?:[-+\d]|, ?)*+ *+\n)*+"
    rb"(?:(?:[A-Za-z_,]++|(?:[-+\d.]|, ?)*+)[ \t]++)?(?:qid:\d++ )?(?:\d++:[-+\d.eE]++[ \t]*+)++(?:#.*+)?$",
    re.MULTILINE,
)


def looks_like_libsvm(text: bytes) -> bool:
    size = _SIZE.match(text)
    return _OPENING.match(text, size.end() if size else 0) is not None


class _CountedLines(io.BytesIO):
    """A file that knows where the loader has got to, since its errors name no line."""

    def __init__(self, text: bytes, announced: int | None) -> None:
        self.text = text
        self.line = b""
        self.start = int(announced is not None)
        self.announced = announced or 0
        self.rows: list[int] = []

    def __iter__(self) -> Iterator[bytes]:
        for number, line in enumerate(lines_of(self.text), start=1):
            if number <= self.start:
                continue
            # The loader would skip a row that has neither labels nor features.
            is_empty_row = line.isspace() and (line.startswith(b" ") or len(self.rows) < self.announced)
            if is_empty_row or line.partition(b"#")[0].strip():
                self.line = line
                self.rows.append(number)
                yield b" 1:0" if is_empty_row else line.replace(b", ", b",")


def read_libsvm(name: str, text: bytes, notes: list[str]) -> Table:
    """Read the rows. Features and labels keep the file's own numbers: "feature 1", and the label "0"."""
    # Imported here, since it is slow to load and few files need it.
    from sklearn.datasets import load_svmlight_file

    limits.check(text.count(b":"), limits.MAX_CELLS, "stored values")
    size = _SIZE.match(text)
    lines = _CountedLines(text, int(size[1]) if size else None)
    try:
        matrix, label_sets = load_svmlight_file(lines, multilabel=True, zero_based=True)
    except (ValueError, OverflowError):
        raise at_line(
            lines.rows[-1],
            f"{shown(lines.line.decode().strip())} is not LIBSVM text. Write label numbers joined by commas, "
            "then index:value pairs with the indices in rising order.",
        ) from None
    n_rows = len(lines.rows)
    limits.check(n_rows, limits.MAX_ROWS, "rows")
    limits.check(matrix.shape[1], limits.MAX_COLUMNS, "columns")
    if size and int(size[1]) != n_rows:
        raise DataError(f"Line 1 announces {int(size[1]):,} rows, but {n_rows:,} follow. Is it cut short?")
    if (is_infinite := np.isinf(matrix.data)).any():
        raise at_line(lines.rows[matrix.tocoo().row[is_infinite.argmax()]], "a value is not finite.")
    members = _rows_by_label(label_sets, lines.rows)
    limits.check(len(members), limits.MAX_COLUMNS, "labels")
    counts_from_zero = size is not None or 0 in matrix.indices
    matrix.eliminate_zeros()
    columns = {
        f"feature {index}": column
        for index, column in enumerate(sparse_columns(matrix.tocsc()))
        if index or counts_from_zero
    }
    for label, rows in sorted(members.items()):
        columns[str(label)] = sparse_column(n_rows, np.array(rows), np.ones(len(rows)))
    names = [str(label) for label in sorted(members)]
    return Table(name, columns, np.array(lines.rows), notes, labels=names, storage=Storage(Format.LIBSVM))


def _rows_by_label(label_sets: list[tuple[float, ...]], lines: list[int]) -> dict[int, list[int]]:
    members: dict[int, list[int]] = {}
    for row, labels in enumerate(label_sets):
        for label in set(labels):
            if not label.is_integer():
                raise at_line(lines[row], f"the LIBSVM label {label:g} is not a whole number.")
            members.setdefault(int(label), []).append(row)
    return members
