"""Tables that come as records: JSON, JSON lines, Parquet and fastText."""

import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cml_core import progress
from cml_core.data.frames import LARGEST_EXACT_NUMBER
from cml_core.data.messages import at_line, shown
from cml_core.data.names import name_key
from cml_core.errors import DataError
from cml_core.io import limits
from cml_core.io.table import Format, Hints, Storage, Table, TextColumn, reported
from cml_core.io.text import lines_of
from cml_core.io.values import cell_text

# fastText's own examples put a lone comma after each label.
FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)(?: ,(?!\S))?")
_JSON_OPENING = re.compile(rb'\s*((//|#|/\*).*\s*)?(\[\s*[{\[]|\{\s*")')
_FASTTEXT_LINE = re.compile(rb"\s*__label__[^\s,;]++(\s|$)|.*\s__label__[^\s,;]++\s*$")
_NOT_SPACE = re.compile(r"\S")
_PANDAS_INDEX = "__index_level_0__"
_MOST_DEPTH = 4

Path = tuple[Any, ...]
"""The keys that lead to a value."""
ROW = object()
"""Among a path's keys, the place of the row's position."""
FIELD = object()
"""Among a path's keys, the place of the column's."""


def looks_like_json(text: bytes) -> bool:
    return _JSON_OPENING.match(text) is not None


def looks_like_fasttext(text: bytes) -> bool:
    """Look for labels on the first line, or else on most of the first few."""
    lines = list(islice(filter(bytes.strip, io.BytesIO(text)), 10))
    is_labelled = [_FASTTEXT_LINE.match(line) is not None for line in lines]
    may_be_header = b"\t" in lines[0] or b"," in lines[0]
    return is_labelled[0] or (not may_be_header and sum(is_labelled) > len(lines) / 2)


class _Records(NamedTuple):
    rows: list[Any]
    path: Path
    """From the top of the file to a cell. The file counts as a list of the values in it."""


def read_json(name: str, text: bytes, hints: Hints, notes: list[str]) -> Table:
    """Read records one after another, or one document, in which a row's "line" is its number."""
    limits.check(text.count(b","), limits.MAX_TEXT_CELLS, "stored values")
    limits.check(text.count(b"{") + text.count(b"["), limits.MAX_JSON_CONTAINERS, "objects and lists")
    values, lines = _json_values(text.decode())
    records = _Records(values, (ROW, FIELD))
    if len(values) == 1 and (found := _records_in(values[0], notes)):
        records = _Records(found.rows, (0, *found.path))
        lines = list(range(1, len(records.rows) + 1))
    limits.check(len(lines), limits.MAX_ROWS, "rows")

    table = Table(name, {}, np.array(lines), notes)
    places = {}
    for keys, column in _columns(records.rows, table.lines, hints):
        table.columns[column.name] = column
        places[column.name] = [key for step in records.path for key in (keys if step is FIELD else [step])]
    if not places:
        raise DataError("The JSON is empty: there is no data in it.")
    table.storage = Storage(Format.JSON, places=places)
    return table


def _json_values(text: str) -> tuple[list[Any], list[int]]:
    """Parse the values that follow each other in the text, and find the line on which each starts."""
    decoder = json.JSONDecoder()
    values: list[Any] = []
    lines = []
    line = 1
    start = end = 0
    while opening := _NOT_SPACE.search(text, end):
        line += text.count("\n", start, opening.start())
        start = opening.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            problem = f"the JSON is broken ({error.msg}). Is it cut short, or does it hold a comment?"
            raise at_line(line if values else error.lineno, problem) from None
        except (RecursionError, ValueError):
            raise at_line(line, "the JSON is nested too deeply, or holds an endless number.") from None
        values.append(value)
        lines.append(line)
        limits.check(len(values), limits.MAX_ROWS, "rows")
        progress.report(end / len(text))
    return values, lines


def _records_in(document: Any, notes: list[str]) -> _Records | None:
    """Find the records in a document. None means that it is one record itself."""
    if isinstance(document, list):
        return _Records(document, (ROW, FIELD))
    if "columns" in document and isinstance(document.get("data"), list):
        return _Records(_from_pandas(document["data"], columns=document["columns"]), ())
    if lists := dict(_lists_of_records(document, ())):
        keys = max(lists, key=lambda keys: len(lists[keys]))
        if len(keys) == 1 or len(lists[keys]) > len(document):
            if len(lists) > 1:
                notes.append(f"Of the lists in the JSON, the longest was read: {shown('.'.join(keys))}.")
            return _Records(lists[keys], (*keys, ROW, FIELD))
    if all(isinstance(value, dict) for value in document.values()):
        if all(key.isdecimal() for key in next(iter(document.values()), ())):
            return _Records(_from_pandas(document), (FIELD, ROW))
        return _Records(list(document.values()), (ROW, FIELD))
    if all(isinstance(value, list) for value in document.values()):
        return _Records(_from_pandas(document), (FIELD, ROW))
    return None


def _lists_of_records(wrapper: dict[str, Any], keys: Path) -> Iterator[tuple[Path, list[Any]]]:
    for key, value in wrapper.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            yield (*keys, key), value
        elif isinstance(value, dict) and len(keys) < _MOST_DEPTH:
            yield from _lists_of_records(value, (*keys, key))


def _from_pandas(content: Any, **options: Any) -> list[Any]:
    try:
        return pd.DataFrame(content, dtype=object, **options).to_dict("records")
    except (ValueError, TypeError) as error:
        raise DataError(f"This JSON holds no table ({error}). Save it as a list of records.") from None


def _columns(records: list[Any], lines: np.ndarray, hints: Hints) -> Iterator[tuple[Path, TextColumn]]:
    """Make a column of each field, and yield it with the keys that lead to it in a record."""
    cells: dict[Path, dict[int, Any]] = {}
    for row, record in enumerate(reported(records)):
        if not isinstance(record, dict):
            raise at_line(lines[row], f"the JSON has {shown(record)} in place of a record with names.")
        for keys, value in _fields(record, (), hints):
            cells.setdefault(keys, {})[row] = value
        limits.check(len(cells), limits.MAX_COLUMNS, "columns")
    limits.check(len(cells) * len(records), limits.MAX_TEXT_CELLS, "stored values")
    for keys, values in reported(cells.items()):
        texts = [cell_text(values.get(row)) for row in range(len(records))]
        yield keys, TextColumn.from_texts(".".join(map(str, keys)), texts, lines)


def _fields(record: dict[Any, Any], keys: Path, hints: Hints) -> Iterator[tuple[Path, Any]]:
    """Yield each value with its path."""
    for key, value in record.items():
        path = (*keys, key)
        if isinstance(value, dict) and len(path) < _MOST_DEPTH and _has_columns(value, path, hints):
            yield from _fields(value, path, hints)
        else:
            yield path, value


def _has_columns(value: dict[Any, Any], path: Path, hints: Hints) -> bool:
    """Say whether an object is split into columns. One of scores, or one that the user named, stays whole."""
    name = name_key(".".join(map(str, path)))
    has_words = any(isinstance(each, str | dict) for each in value.values())
    has_named_parts = any(known.startswith(f"{name}.") for known in hints.names)
    return (has_words or has_named_parts) and name not in hints.names


def check_parquet_size(content: bytes, most_values: int) -> list[Any]:
    """Refuse a file that says it is past the limits. Return what it says of each chunk of a column."""
    import pyarrow.parquet as pq

    about = pq.read_metadata(io.BytesIO(content))
    limits.check(about.num_rows, limits.MAX_ROWS, "rows")
    limits.check(about.num_columns, limits.MAX_COLUMNS, "columns")
    groups = [about.row_group(place) for place in range(about.num_row_groups)]
    chunks = [group.column(place) for group in groups for place in range(about.num_columns)]
    limits.check(sum(chunk.num_values for chunk in chunks), most_values, "stored values")
    limits.check_bytes(sum(chunk.total_uncompressed_size for chunk in chunks), limits.MAX_BYTES)
    return chunks


def read_parquet(name: str, content: bytes, hints: Hints, notes: list[str]) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        chunks = check_parquet_size(content, limits.MAX_TEXT_CELLS)
        # A text that many rows share is then held once, as it is in the file.
        shared = list({chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"})
        stored = pq.ParquetFile(io.BytesIO(content), read_dictionary=shared).read(use_threads=False)
        if not stored.num_rows or not stored.num_columns:
            raise DataError("The Parquet file is empty: there is no data in it.")
        table = Table(name, {}, np.arange(1, stored.num_rows + 1), notes, storage=Storage(Format.PARQUET))
        for field, values in zip(stored.column_names, reported(stored.columns), strict=True):
            if pa.types.is_nested(values.type):
                records = [{field: value} for value in values.to_pylist(maps_as_pydicts="lossy")]
                for keys, column in _columns(records, table.lines, hints):
                    table.columns[column.name] = column
                    table.storage.places[column.name] = keys
            else:
                title = "index" if field == _PANDAS_INDEX else field
                table.columns[title] = _parquet_column(title, values.combine_chunks(), table.lines)
                table.storage.places[title] = (field,)
    except DataError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise DataError(f"The Parquet file is damaged or cut short ({error}). Save it again.") from None
    table.index_column = "index" if _PANDAS_INDEX in stored.column_names else None
    return table


def _parquet_column(name: str, values: Any, lines: np.ndarray) -> Any:
    import pyarrow as pa

    if pa.types.is_dictionary(values.type):
        texts = [*map(cell_text, values.dictionary.to_pylist()), cell_text(None)]
        codes, used = pd.factorize(values.indices.cast(pa.int64()).fill_null(len(texts) - 1).to_numpy())
        column = TextColumn.from_texts(name, [texts[place] for place in used], lines)
        column.codes = column.codes[codes]
        return column
    if pa.types.is_floating(values.type) or pa.types.is_integer(values.type):
        numbers = values.to_numpy(zero_copy_only=False).astype(float)
        if not (np.abs(numbers) >= LARGEST_EXACT_NUMBER).any():
            return numbers
    return TextColumn.from_texts(name, list(map(cell_text, values.to_pylist())), lines)


def read_fasttext(name: str, text: bytes, notes: list[str]) -> Table:
    """Read each line as a `text` and its `labels`."""
    numbered = [(number, line.decode()) for number, line in enumerate(lines_of(text), 1) if line.strip()]
    limits.check(len(numbered), limits.MAX_ROWS, "rows")
    lines = np.array([number for number, _ in numbered])
    cells = {
        "text": [FASTTEXT_LABEL.sub("", line).strip() for _, line in numbered],
        "labels": [cell_text(FASTTEXT_LABEL.findall(line)) for _, line in numbered],
    }
    columns = {title: TextColumn.from_texts(title, texts, lines) for title, texts in cells.items()}
    return Table(name, columns, lines, notes, tags="labels", storage=Storage(Format.FASTTEXT))
