"""Change some values of a JSON or Parquet file, and leave the others as they are."""

import io
import json
import re
from functools import cache
from typing import Any

from cml_core.errors import DataError
from cml_core.export.corrections.texts import ONE_LINE, Changes, Text, one_row_each, typed
from cml_core.io.table import ROW, Table

_BETWEEN = re.compile(r"(?:[\s,:\ufeff]|```\w*)*")
_DECODER = json.JSONDecoder()


def json_document(content: bytes, table: Table, changes: Changes) -> bytes:
    if not table.storage.path:
        raise DataError("Only JSON that is a list of records can be corrected in place.")
    text = Text(content, table)
    source = _Json(text.text)
    replacements = []
    for number, cells in one_row_each(changes).items():
        record = [number - 1 if key is ROW else key for key in table.storage.path]
        replacements += [
            source.replacement([*record, *table.storage.places[name]], cells[name]) for name in cells
        ]
    return text.encoded(replacements)


def json_lines(content: bytes, table: Table, changes: Changes) -> bytes:
    def change(row: str, cells: dict[str, str]) -> str:
        for name, cell in cells.items():
            start, end, new = _Json(row).replacement(list(table.storage.places[name]), cell)
            row = row[:start] + new + row[end:]
        return row

    return Text(content, table).with_rows(changes, ONE_LINE, change)


class _Json:
    """Finds where a value stands in JSON text."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.members = cache(self._members)

    def replacement(self, path: list[Any], cell: str) -> tuple[int, int, str]:
        """Return the start and end of the value at this path, and the cell as JSON to put there."""
        start = self._skip(0)
        for key in path[:-1]:
            if key not in self.members(start):
                raise DataError(f"A record lacks {key!r}, in which its labels belong.")
            start = self.members(start)[key][0]
        members = self.members(start)
        is_spaced = '": ' in self.text[start : start + 200]
        style: dict[str, Any] = {
            "separators": (", ", ": ") if is_spaced else (",", ":"),
            "ensure_ascii": self.text.isascii() and "\\u" in self.text,
        }
        if path[-1] not in members:
            end = max((end for _, end in members.values()), default=start + 1)
            pair = json.dumps({path[-1]: _value(cell, is_text=False)}, **style)[1:-1]
            return end, end, style["separators"][0] + pair if members else pair
        start, end = members[path[-1]]
        return start, end, json.dumps(_value(cell, is_text=self.text[start] == '"'), **style)

    def _members(self, opening: int) -> dict[Any, tuple[int, int]]:
        """Find each value in the object or list that opens here, by its key or position."""
        members: dict[Any, tuple[int, int]] = {}
        at = self._skip(opening + 1)
        while self.text[at] not in "]}":
            key = len(members)
            if self.text[opening] == "{":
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
        place = table.storage.places[name]
        field = stored.field(place)
        values = stored.column(place).to_pylist()
        is_text = any(isinstance(value, str) for value in values)
        for number, cells in rows.items():
            if name in cells:
                values[number - 1] = _value(cells[name], is_text)
        try:
            stored = stored.set_column(place, field, pa.array(values, field.type))
        except pa.ArrowException as error:
            raise DataError(
                f"The type of the column {name!r} cannot hold the correction ({error})."
            ) from None
    packing = pq.read_metadata(io.BytesIO(content)).row_group(0).column(0).compression
    corrected = io.BytesIO()
    pq.write_table(stored, corrected, compression="none" if packing == "UNCOMPRESSED" else packing)
    return corrected.getvalue()
