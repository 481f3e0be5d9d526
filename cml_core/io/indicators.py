"""A column whose cells say yes or no to every label: `[0, 1, 1]`, `011` or `{"a": true, "b": false}`."""

import re
from typing import Any

import numpy as np
import pandas as pd

from cml_core.data.options import ReadOptions
from cml_core.io.labels import is_spelling
from cml_core.io.table import TextColumn
from cml_core.io.tag_lists import is_score
from cml_core.wording import count

INDICATOR = re.compile(r"(-?1|0)(\.0*)?|true|false|nan|none|null|\?", re.IGNORECASE)
_FRACTION = re.compile(r"0?\.\d*[1-9]\d*([eE]-\d+)?")


def indicator_columns(
    column: TextColumn, cells: dict[int, Any], options: ReadOptions
) -> dict[str, TextColumn]:
    """Make a column for each place or key, if the cells hold indicators. `cells` are the filled, parsed."""
    if all(isinstance(cell, dict) for cell in cells.values()):
        records = cells if _score_the_same_keys(list(cells.values())) else {}
    else:
        records = _by_place(column, _as_vectors(column, cells), options)
    names = list(next(iter(records.values()), ()))
    return {name: _column_of(name, column, records) for name in names} if len(names) > 1 else {}


def _score_the_same_keys(records: list[dict[str, Any]]) -> bool:
    return len(records) > 1 and all(
        record.keys() == records[0].keys()
        and all(is_score(value) or is_spelling(value) for value in record.values())
        for record in records
    )


def _as_vectors(column: TextColumn, cells: dict[int, Any]) -> dict[int, Any]:
    """Turn strings of digits, and matrices of one row, into plain lists."""
    texts = {code: column.texts[code] for code in cells}
    are_bits = all(re.fullmatch("[01]{3,}", text) for text in texts.values())
    if are_bits and any(text.startswith("0") for text in texts.values()):
        return {code: list(text) for code, text in texts.items()}
    if all(
        isinstance(cell, list) and len(cell) == 1 and isinstance(cell[0], list) for cell in cells.values()
    ):
        return {code: cell[0] for code, cell in cells.items()}
    return cells


def _by_place(column: TextColumn, cells: dict[int, Any], options: ReadOptions) -> dict[int, dict[str, str]]:
    """Name the values of 0/1 vectors by their places. Any other cells give nothing."""
    rows = list(cells.values())
    if not all(isinstance(row, list) and all(isinstance(item, str) for item in row) for row in rows):
        return {}
    width = len(rows[0])
    uneven = [code for code, row in cells.items() if len(row) != width]
    if not all(INDICATOR.fullmatch(item) or item in options.unknown for row in rows for item in row):
        if width > 1 and not uneven:
            _refuse_scores(column, cells)
        return {}
    if uneven and all(len(set(row)) == len(row) for row in rows):
        return {}  # lists of the classes 0 and 1
    if uneven:
        problem = f"is a 0/1 vector of another length than the first, of {count(width, 'place')}."
        raise column.fault(uneven[0], problem)
    return {code: {str(place): item for place, item in enumerate(row)} for code, row in cells.items()}


def _refuse_scores(column: TextColumn, vectors: dict[int, list[str]]) -> None:
    if all(is_score(item) for row in vectors.values() for item in row):
        for code, row in vectors.items():
            if any(map(_FRACTION.fullmatch, row)):
                raise column.fault(code, "is a vector of scores, not of tags. Round them to 0 and 1 first.")


def _column_of(name: str, column: TextColumn, records: dict[int, dict[str, str]]) -> TextColumn:
    """Take one key of every record. An empty cell stays empty, and any other without a record is unknown."""
    values = ["?" if text else "" for text in column.texts]
    for code, record in records.items():
        values[code] = record[name]
    codes, distinct = pd.factorize(np.array(values, dtype=object))
    return TextColumn(name, codes[column.codes], list(distinct), column.lines)
