"""The rows of an ARFF file as one matrix. As in Weka, a category, text or date is held as a position.

Tokens are converted in batches, which bounds the memory.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd
from scipy import sparse

from cml_core.data.messages import at_line, listed, shown
from cml_core.errors import DataError
from cml_core.io import limits
from cml_core.io.arff_header import CLOSE, KEYWORDS, MISSING, OPEN, Attribute, spell
from cml_core.wording import count

_JAVA_SUFFIX = re.compile(rb"(?<=[\d.])[dDfF]$")


class CellReader:
    def __init__(self, attributes: list[Attribute], *, has_underscores: bool) -> None:
        self.attributes = attributes
        # Python reads 1_000 as a number and Weka does not; looking for it in each token takes time.
        self._has_underscores = has_underscores
        self.dtype = cache(_categorical_dtype)  # thousands of columns may declare the same values
        self.is_numeric = np.array([attribute.kind == "numeric" for attribute in attributes])
        # Columns with the same declared values share a table; a text column has its own, which grows.
        keys = [
            attribute.values if attribute.kind == "nominal" else attribute.name for attribute in attributes
        ]
        numbering = {key: number for number, key in enumerate(dict.fromkeys(keys))}
        self._table_of = np.array([numbering[key] for key in keys])
        self._grows = [isinstance(key, str) for key in numbering]
        self._tables = [
            {} if isinstance(key, str) else {value: code for code, value in enumerate(key)}
            for key in numbering
        ]

    def texts(self, column: int) -> list[str]:
        """List what the positions in a column stand for."""
        return list(self._tables[self._table_of[column]])

    def read(self, tokens: np.ndarray, columns: np.ndarray, lines: np.ndarray) -> np.ndarray:
        """Convert each token to a number, given its column and line, and `?` to NaN."""
        numeric = self.is_numeric[columns]
        values = np.empty(len(tokens))
        values[numeric] = _numbers(tokens[numeric], self._has_underscores)
        values[~numeric] = self._positions(tokens[~numeric], columns[~numeric])
        if np.isinf(values).any():
            bad = np.isinf(values).argmax()
            raise _bad_value(spell(tokens[bad]), self.attributes[columns[bad]], lines[bad])
        return values

    def _positions(self, tokens: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Look each token up in its column's table. An undeclared value gives infinity."""
        token_ids, distinct = pd.factorize(tokens)
        pair_ids, pairs = pd.factorize(self._table_of[columns] * len(distinct) + token_ids)
        positions = np.full(len(pairs), np.nan)
        for pair_id, pair in enumerate(pairs.tolist()):
            table_id, token_id = divmod(pair, len(distinct))
            if distinct[token_id] in (OPEN, CLOSE):
                positions[pair_id] = np.inf
            elif distinct[token_id] != MISSING:
                table = self._tables[table_id]
                text = spell(distinct[token_id])
                grows = self._grows[table_id]
                positions[pair_id] = table.setdefault(text, len(table)) if grows else table.get(text, np.inf)
        return positions[pair_ids]


def _categorical_dtype(values: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(values, dtype="str"))


def _numbers(tokens: np.ndarray, has_underscores: bool) -> np.ndarray:
    """Convert tokens to numbers, with infinity for anything but a finite number or a missing one."""
    if not (has_underscores and b"_" in b"".join(tokens.tolist())):
        with suppress(ValueError):
            return tokens.astype(float)
        with suppress(ValueError):
            return np.where(tokens == MISSING, np.nan, tokens).astype(float)
    return np.array([_number(token) for token in tokens.tolist()])


def _number(token: bytes) -> float:
    try:
        return np.inf if b"_" in token else float(_JAVA_SUFFIX.sub(b"", token))
    except ValueError:
        return np.nan if token == MISSING else np.inf


def _misplaced_keyword(word: str, line: int) -> DataError:
    return at_line(
        line,
        f"{shown(word)} stands among the rows, where no keyword may. Put every @attribute above @data, and "
        "keep only one header if two files were joined.",
    )


def _bad_value(text: str, attribute: Attribute, line: int) -> DataError:
    if text.lower() in KEYWORDS:
        return _misplaced_keyword(text, line)
    if text in ("{", "}"):
        return at_line(line, "a brace stands among the values. Put a value that has braces in quotes.")
    if attribute.kind == "numeric":
        return at_line(
            line,
            f"the numeric attribute {shown(attribute.name)} holds {shown(text)}, which is not a finite "
            "number. Correct it, or write ? for a missing value.",
        )
    return at_line(
        line,
        f"the value {shown(text)} is not declared for {shown(attribute.name)}, which allows "
        f"{listed(attribute.values) or 'none'}. Correct it, add it to the @attribute line, or write ? for "
        "a missing value.",
    )


_BATCH_TOKENS = 50_000


@dataclass
class Rows:
    matrix: np.ndarray | sparse.csc_array
    """Sparse if any row is. A zero that was written in a text or date column stays stored."""
    lines: np.ndarray
    weights: dict[int, float]
    """By line, for the rows that give one."""


@dataclass
class _Batch:
    is_sparse: bool
    tokens: list[bytes] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)


def read_rows(rows: Iterable[tuple[int, list[bytes]]], cells: CellReader) -> Rows:
    """Read the rows, each given as its line's number and its tokens."""
    width = len(cells.attributes)
    batch = _Batch(is_sparse=False)
    blocks = []
    lines = []
    weights = {}
    stored = 0
    any_sparse = False
    for number, tokens in rows:
        if not tokens:
            continue
        is_sparse = tokens[0] == OPEN
        if len(batch.tokens) > _BATCH_TOKENS or (is_sparse and not batch.is_sparse):
            blocks.append(_convert(batch, cells))
            stored += blocks[-1].size
            limits.check(stored, limits.MAX_CELLS, "stored values")
            any_sparse |= is_sparse
            batch = _Batch(any_sparse)
        try:
            if tokens[-1] == CLOSE and len(tokens) > 3 and tokens[-3] == OPEN:
                weights[number] = _weight(tokens[-2], number)
                del tokens[-3:]
            values = _sparse_pairs(tokens, number) if is_sparse else _dense_values(tokens, width, number)
        except DataError:
            _convert(batch, cells)  # a fault on an earlier line comes first
            if spell(tokens[0]).lower() in (*KEYWORDS, "@end"):
                raise _misplaced_keyword(spell(tokens[0]), number) from None
            raise
        if batch.is_sparse and not is_sparse:
            values = [token for column, value in enumerate(values) for token in (b"%d" % column, value)]
        batch.tokens += values
        batch.sizes.append(len(values))
        batch.lines.append(number)
        lines.append(number)
        limits.check(len(lines), limits.MAX_ROWS, "rows")
    blocks.append(_convert(batch, cells))
    limits.check(stored + blocks[-1].size, limits.MAX_CELLS, "stored values")
    matrix = sparse.vstack([_stored(block) for block in blocks]).tocsc() if any_sparse else np.vstack(blocks)
    return Rows(matrix, np.array(lines, dtype=int), weights)


def _weight(token: bytes, number: int) -> float:
    try:
        return float(token)
    except ValueError:
        raise at_line(
            number,
            f"the row's weight {shown(spell(token))} is not a number. Put a value with braces in quotes.",
        ) from None


def _dense_values(tokens: list[bytes], width: int, number: int) -> list[bytes]:
    if len(tokens) != width:
        advice = (
            "Write ? for a missing value; an empty place counts for nothing."
            if len(tokens) < width
            else "Put a value with a space or a comma in quotes, and write decimals with a point."
        )
        raise at_line(
            number,
            f"the row has too {'few' if len(tokens) < width else 'many'} values: {len(tokens):,} for "
            f"{count(width, 'column')}, in {shown(','.join(map(spell, tokens[:60])))}. {advice}",
        )
    return tokens


def _sparse_pairs(tokens: list[bytes], number: int) -> list[bytes]:
    if tokens[-1] != CLOSE:
        raise at_line(
            number,
            f"the sparse row ends in {shown(spell(tokens[-1]))}, not in a closing brace, }}. "
            "The file may have been cut short.",
        )
    if len(tokens) % 2:
        raise at_line(
            number,
            f"the sparse row {shown(' '.join(map(spell, tokens[:60])))} does not pair each index with one "
            "value. Write it as {index value, index value}, and put a value with spaces in quotes.",
        )
    return tokens[1:-1]


def _convert(batch: _Batch, cells: CellReader) -> np.ndarray | sparse.csr_array:
    n_rows = len(batch.lines)
    width = len(cells.attributes)
    tokens = np.fromiter(batch.tokens, dtype=object, count=len(batch.tokens))
    lines = np.repeat(batch.lines, batch.sizes) if n_rows else np.empty(0, int)
    if not batch.is_sparse:
        return cells.read(tokens, np.tile(np.arange(width), n_rows), lines).reshape(n_rows, width)
    lines = lines[::2]
    columns = _indices(tokens[::2], lines, width)
    values = cells.read(tokens[1::2], columns, lines)
    starts = np.cumsum([0, *batch.sizes], dtype=np.int32) // 2
    return sparse.csr_array((values, columns, starts), shape=(n_rows, width))


def _indices(tokens: np.ndarray, lines: np.ndarray, width: int) -> np.ndarray:
    ids, distinct = pd.factorize(tokens)
    numbers = [int(token) if token.isdigit() and len(token) < 10 else width for token in distinct.tolist()]
    columns = np.array(numbers, dtype=np.int32)[ids]
    if (columns >= width).any():
        bad = (columns >= width).argmax()
        raise at_line(
            lines[bad],
            f"the sparse index {shown(spell(tokens[bad]))} is out of range. An index is a whole number "
            f"from 0 to {width - 1}: attributes are counted from 0.",
        )
    places = np.sort(lines * width + columns, kind="stable")
    if len(repeated := places[1:][places[1:] == places[:-1]]):
        line, column = divmod(repeated[0], width)
        raise at_line(line, f"the sparse index {column} is given twice. Remove the repeated one.")
    return columns


def _stored(block: np.ndarray | sparse.csr_array) -> sparse.csr_array:
    if not isinstance(block, np.ndarray):
        return block
    n_rows, width = block.shape
    columns = np.tile(np.arange(width, dtype=np.int32), n_rows)
    starts = np.arange(n_rows + 1, dtype=np.int32) * width
    return sparse.csr_array((block.ravel(), columns, starts), shape=block.shape)
