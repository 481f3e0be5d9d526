"""Change some values of a JSON or Parquet file, and leave the others as they are."""

import io
import json
import re
from functools import cache
from typing import Any

from cml_core.errors import DataError
from cml_core.export.corrections.texts import Changes, Text, one_row_each, typed
from cml_core.io.records import ROW
from cml_core.io.table import Table

_BETWEEN = re.compile(r"(?:[\s,:\ufeff]|```\w*)*")
_DECODER = json.JSONDecoder()
_FILE = -1
"""Where the file opens, if it is taken as a list of the values in it."""


def json_text(content: bytes, table: Table, changes: Changes) -> bytes:
    text = Text(content, table)
    source = _Json(text.text)
    replacements = []
    for line, cells in one_row_each(changes).items():
        row = int(table.lines.searchsorted(line))
        replacements += [source.replacement(table.storage.places[name], row, cells[name]) for name in cells]
    return text.encoded(replacements)


class _Json:
    """Finds where a value stands in JSON text."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.members = cache(self._members)
        self.style: dict[str, Any] = {
            "separators": (", ", ": ") if '": ' in text[:200] else (",", ":"),
            "ensure_ascii": text.isascii() and "\\u" in text,
        }

    def replacement(self, path: list[Any], row: int, cell: str) -> tuple[int, int, str]:
        """Return the start and end of the row's value at this path, and the cell as JSON to put there."""
        if ROW not in path:
            raise DataError("Its rows are lists without names, which cannot be corrected in place.")
        start = end = _FILE
        for depth, step in enumerate(path):
            members = self.members(start)
            key = list(members)[row] if step is ROW else step
            if key not in members:
                value = _value(cell, is_text=False)
                for inner in reversed(path[depth:]):
                    value = {inner: value}
                pair = json.dumps(value, **self.style)[1:-1]
                end = max((end for _, end in members.values()), default=start + 1)
                return end, end, self.style["separators"][0] + pair if members else pair
            start, end = members[key]
        return start, end, json.dumps(_value(cell, is_text=self.text[start] == '"'), **self.style)

    def _members(self, opening: int) -> dict[Any, tuple[int, int]]:
        """Find each value in the object or list that opens here, by its key or position."""
        if opening != _FILE and self.text[opening] not in "[{":
            raise DataError("A record lacks the object in which its labels belong.")
        members: dict[Any, tuple[int, int]] = {}
        at = self._skip(opening + 1)
        while at < len(self.text) and self.text[at] not in "]}":
            key = len(members)
            if opening != _FILE and self.text[opening] == "{":
                key, at = _DECODER.raw_decode(self.text, at)
                at = self._skip(at)
            members[key] = at, _DECODER.raw_decode(self.text, at)[1]
            at = self._skip(members[key][1])
        return members

    def _skip(self, at: int) -> int:
        between = _BETWEEN.match(self.text, at)
        return between.end() if between else at


def _value(cell: str, is_text: bool) -> Any:
    return json.loads(cell) if cell.startswith(("[", "{")) and not is_text else typed(cell, is_text)


def parquet(content: bytes, table: Table, changes: Changes) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    stored = pq.read_table(io.BytesIO(content))
    rows = one_row_each(changes)
    for name in {name for cells in rows.values() for name in cells}:
        field, *inner = table.storage.places[name]
        values = stored[field].to_pylist(maps_as_pydicts="lossy")
        is_text = any(isinstance(value, str) for value in values)
        for line, cells in rows.items():
            if name in cells:
                values[line - 1] = _with_value(values[line - 1], inner, _value(cells[name], is_text))
        try:
            column = pa.array(values, stored.field(field).type)
        except pa.ArrowException as error:
            raise DataError(
                f"The type of the column {name!r} cannot hold the correction ({error})."
            ) from None
        stored = stored.set_column(stored.column_names.index(field), stored.field(field), column)
    packing = pq.read_metadata(io.BytesIO(content)).row_group(0).column(0).compression
    corrected = io.BytesIO()
    pq.write_table(stored, corrected, compression="none" if packing == "UNCOMPRESSED" else packing)
    return corrected.getvalue()


def _with_value(record: Any, keys: list[Any], value: Any) -> Any:
    """Put the value where these keys lead. With no keys, it takes the record's place."""
    if not keys:
        return value
    record = record or {}
    return record | {keys[0]: _with_value(record.get(keys[0]), keys[1:], value)}
