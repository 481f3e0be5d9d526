"""Tables that come as records: JSON, JSON lines, Parquet and fastText."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from cml_core.data.messages import at_line, shown
from cml_core.data.names import name_key
from cml_core.errors import DataError
from cml_core.io import limits
from cml_core.io.table import ROW, Format, Hints, Storage, Table, TextColumn, reported
from cml_core.io.text import lines_of
from cml_core.io.values import cell_text

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_JSON_OPENING = re.compile(rb'\s*(\[\s*[{\[]|\{\s*")')
_FASTTEXT_OPENING = re.compile(
    rb"\s*(__label__[^\s,;]++([ \t]|$)|[^\n]* __label__[^\s,;]++ *$)", re.MULTILINE
)
_PANDAS_INDEX = "__index_level_0__"
_MOST_DEPTH = 4
_LARGEST_EXACT_NUMBER = 2**53

Path = tuple[Any, ...]
"""The keys that lead to a value. `ROW` stands for the row's key or position."""


def looks_like_json(text: bytes) -> bool:
    return _JSON_OPENING.match(text) is not None


def looks_like_fasttext(text: bytes) -> bool:
    return _FASTTEXT_OPENING.match(text) is not None


def read_json(name: str, text: bytes, hints: Hints, notes: list[str]) -> Table:
    """Read a record to a line, or one document. In a document, a row's "line" is its place among the rows."""
    limits.check(text.count(b","), limits.MAX_TEXT_CELLS, "stored values")
    limits.check(text.count(b"{") + text.count(b"["), limits.MAX_JSON_CONTAINERS, "objects and lists")
    if not re.match(rb"\s*\{.*\}[ \t]*\n\s*\{", text):
        document = _parsed(text, 1)
        if found := _records_in(document):
            records, path = found
            return _table(name, records, range(1, len(records) + 1), Format.JSON, path, hints, notes)
    numbered = [(number, line) for number, line in enumerate(lines_of(text), 1) if line.strip()]
    limits.check(len(numbered), limits.MAX_ROWS, "rows")
    if len(numbered) > 1 and not numbered[0][1].rstrip().endswith(b"}"):
        raise DataError('This JSON holds no table. Save it as a list of records, such as [{"text": "..."}].')
    records = [_parsed(line, number) for number, line in reported(numbered)]
    return _table(name, records, (number for number, _ in numbered), Format.JSON_LINES, (), hints, notes)


def _parsed(text: bytes, first_line: int) -> Any:
    try:
        return json.loads(text.rstrip())
    except json.JSONDecodeError as error:
        problem = f"the JSON is broken ({error.msg}). It may have been cut short."
        raise at_line(first_line + error.lineno - 1, problem) from None
    except (RecursionError, ValueError):
        raise at_line(first_line, "the JSON is nested too deeply, or holds an endless number.") from None


def _records_in(document: Any) -> tuple[list[Any], Path] | None:
    """Find the records in a document, and the path to each. pandas's other layouts become records."""
    if isinstance(document, list):
        return document, (ROW,)
    if "columns" in document and isinstance(document.get("data"), list):
        return _from_pandas(document["data"], columns=document["columns"]), ()
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    of_records = [key for key, value in lists.items() if isinstance(value[0], dict)]
    if len(of_records) == 1:
        return lists[of_records[0]], (of_records[0], ROW)
    if all(isinstance(value, dict) for value in document.values()):
        is_by_column = all(key.isdecimal() for key in next(iter(document.values()), ()))
        return (_from_pandas(document) if is_by_column else list(document.values())), ()
    return (_from_pandas(document), ()) if len(lists) == len(document) else None


def _from_pandas(content: Any, **options: Any) -> list[Any]:
    try:
        return pd.DataFrame(content, dtype=object, **options).to_dict("records")
    except (ValueError, TypeError) as error:
        raise DataError(f"This JSON holds no table ({error}). Save it as a list of records.") from None


def _table(
    name: str,
    records: list[Any],
    lines: Iterable[int],
    form: Format,
    path: Path,
    hints: Hints,
    notes: list[str],
) -> Table:
    limits.check(len(records), limits.MAX_ROWS, "rows")
    table = Table(name, {}, np.fromiter(lines, int), notes)
    cells: dict[Path, dict[int, Any]] = {}
    for row, record in enumerate(reported(records)):
        if not isinstance(record, dict):
            raise at_line(table.lines[row], f"the JSON has {shown(record)} in place of a record with names.")
        for keys, value in _fields(record, (), hints):
            cells.setdefault(keys, {})[row] = value
        limits.check(len(cells), limits.MAX_COLUMNS, "columns")
    if not cells:
        raise DataError("The JSON is empty: there is no data in it.")
    limits.check(len(cells) * len(records), limits.MAX_TEXT_CELLS, "stored values")
    places = {".".join(map(str, keys)): keys for keys in cells}
    for title, keys in reported(places.items()):
        texts = [cell_text(cells[keys].get(row)) for row in range(len(records))]
        table.columns[title] = TextColumn.from_texts(title, texts, table.lines)
    table.storage = Storage(form, places=places, path=path)
    return table


def _fields(record: dict[Any, Any], keys: Path, hints: Hints) -> Iterator[tuple[Path, Any]]:
    """Yield each value with its path. An object of scores, or one that the user named, stays whole."""
    for key, value in record.items():
        path = (*keys, key)
        has_words = isinstance(value, dict) and any(isinstance(each, str | dict) for each in value.values())
        name = name_key(".".join(map(str, path))) if isinstance(value, dict) else ""
        has_named_parts = bool(name) and any(known.startswith(f"{name}.") for known in hints.names)
        if (has_words or has_named_parts) and len(path) < _MOST_DEPTH and name not in hints.names:
            yield from _fields(value, path, hints)
        else:
            yield path, value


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


def read_parquet(name: str, content: bytes, notes: list[str]) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        chunks = check_parquet_size(content, limits.MAX_TEXT_CELLS)
        # A text that many rows share is then held once, as it is in the file.
        shared = list({chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"})
        stored = pq.ParquetFile(io.BytesIO(content), read_dictionary=shared).read(use_threads=False)
        if not stored.num_rows or not stored.num_columns:
            raise DataError("The Parquet file is empty: there is no data in it.")
        table = Table(name, {}, np.arange(1, stored.num_rows + 1), notes)
        places = {
            "index" if each == _PANDAS_INDEX else each: at for at, each in enumerate(stored.column_names)
        }
        for title, place in reported(places.items()):
            table.columns[title] = _parquet_column(title, stored.column(place).combine_chunks(), table.lines)
    except DataError:
        raise
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise DataError(f"The Parquet file is damaged or cut short ({error}). Save it again.") from None
    table.index_column = "index" if _PANDAS_INDEX in stored.column_names else None
    table.storage = Storage(Format.PARQUET, places=places)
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
        if not (np.abs(numbers) >= _LARGEST_EXACT_NUMBER).any():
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
