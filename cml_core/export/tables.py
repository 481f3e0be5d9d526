"""Tables of results, and the one writer of a table as a file. In every format, text stays text."""

import io
import json
import math
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api import types

from cml_core.errors import DataError, SettingError
from cml_core.io.formula_marks import SIGN, marked, needs_mark

_MOST_SHEET_ROWS = 1_048_575
_MOST_SHEET_COLUMNS = 16_384
_LONGEST_SHEET_TEXT = 32_767


class TableFormat(StrEnum):
    """Each value is the ending of such a file."""

    CSV = "csv"
    XLSX = "xlsx"
    JSONL = "jsonl"
    PARQUET = "parquet"

    @classmethod
    def of(cls, path: str | Path) -> "TableFormat":
        """Choose by the file's ending. A name with no ending, such as /dev/stdout, or .txt gets CSV."""
        ending = Path(path).suffix.lower().removeprefix(".")
        if ending in ("", "txt"):
            return cls.CSV
        if ending not in list(cls):
            raise SettingError(f"A table cannot be written as .{ending}. End its name in .{', .'.join(cls)}.")
        return cls(ending)


class Cell(NamedTuple):
    figure: str
    starred: bool = False
    bold: bool = False

    @property
    def text(self) -> str:
        return f"{self.figure}*" if self.starred else self.figure


@dataclass(frozen=True)
class ResultTable:
    """Every string is plain text, for each format to escape. The first heading is that of the rows' names."""

    title: str
    headings: list[str]
    rows: dict[str, list[Cell]]
    verdicts: list[str]
    notes: list[str]
    last_row: str | None = None
    """The name of a row that sums up the others."""


def table_bytes(frame: pd.DataFrame, form: TableFormat, *, index: bool = False) -> bytes:
    """Write the table as a file's content. CSV gets the byte-order mark by which Excel knows UTF-8."""
    if form == TableFormat.CSV:
        return to_csv(frame, index=index).encode("utf-8-sig")
    writers = {TableFormat.XLSX: _xlsx, TableFormat.JSONL: _json_lines, TableFormat.PARQUET: _parquet}
    return writers[form](_plain(frame, index))


def to_csv(frame: pd.DataFrame, *, index: bool = False) -> str:
    """Write CSV in which any text that a spreadsheet would run has a leading apostrophe."""
    frame = _plain(frame, index)
    for place, column in _text_columns(frame).items():
        frame.isetitem(place, column.map(marked, na_action="ignore"))
    # With this line ending the writer quotes a lone carriage return, which would otherwise start a row.
    return frame.to_csv(index=False, header=list(map(marked, frame.columns)), lineterminator="\r\n")


def count_marks(frame: pd.DataFrame, *, index: bool = False) -> int:
    """Count the cells, headings among them, to which CSV would add an apostrophe."""
    frame = frame.reset_index(allow_duplicates=True) if index else frame
    columns = [pd.Series(frame.columns).astype("str"), *_text_columns(frame).values()]
    return sum(sum(map(needs_mark, column[column.str.match(SIGN)])) for column in columns)


def too_much_for_a_sheet(frame: pd.DataFrame) -> str | None:
    """Say why XLSX cannot hold the whole table, if it cannot."""
    if len(frame) > _MOST_SHEET_ROWS or frame.shape[1] > _MOST_SHEET_COLUMNS:
        return "The table is larger than a spreadsheet's sheet."
    longest = max((column.str.len().fillna(0).max() for column in _text_columns(frame).values()), default=0)
    if longest > _LONGEST_SHEET_TEXT:
        return f"The table has a text of {longest:,.0f} characters, more than a spreadsheet's cell holds."
    return None


def _text_columns(frame: pd.DataFrame) -> dict[int, pd.Series]:
    places = [place for place, dtype in enumerate(frame.dtypes) if dtype.kind in "OU"]
    return {place: frame.iloc[:, place].astype("str") for place in places}


def _plain(frame: pd.DataFrame, index: bool) -> pd.DataFrame:
    """Give the table dense columns, with text for their names."""
    frame = frame.reset_index(drop=not index, allow_duplicates=True)
    for place, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.SparseDtype):
            frame.isetitem(place, np.asarray(frame.iloc[:, place]))
    return frame.set_axis([str(name) for name in frame.columns], axis=1)


def _distinct_names(frame: pd.DataFrame) -> pd.DataFrame:
    """Number the names that repeat, as the reader does. Records cannot hold one name twice."""
    seen: Counter[str] = Counter()
    names = []
    for name in frame.columns:
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return frame.set_axis(names, axis=1)


def _rows(frame: pd.DataFrame) -> list[list[Any]]:
    """Give Python's own values, with None for a missing one and text for an infinite one."""
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return [[_value(cell) for cell in row] for row in rows]


def _value(cell: Any) -> Any:
    if isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, float) and math.isinf(cell):
        return str(cell)
    return cell if isinstance(cell, str | int | float | pd.Timestamp | None) else str(cell)


def _json_lines(frame: pd.DataFrame) -> bytes:
    names = _distinct_names(frame).columns
    records = (dict(zip(names, row, strict=True)) for row in _rows(frame))
    return "".join(json.dumps(record, ensure_ascii=False, default=str) + "\n" for record in records).encode()


def _parquet(frame: pd.DataFrame) -> bytes:
    frame = _distinct_names(frame).infer_objects()
    mixed = [name for name, dtype in frame.dtypes.items() if types.is_object_dtype(dtype)]
    return frame.astype(dict.fromkeys(mixed, "str")).to_parquet(index=False)


def _xlsx(frame: pd.DataFrame) -> bytes:
    import xlsxwriter

    if problem := too_much_for_a_sheet(frame):
        raise DataError(f"{problem} Write it as Parquet or JSON lines.")
    content = io.BytesIO()
    options = {"in_memory": True, "remove_timezone": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with xlsxwriter.Workbook(content, options) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, _write_text)
        sheet.freeze_panes(1, 0)
        for place, row in enumerate([list(frame.columns), *_rows(frame)]):
            sheet.write_row(place, 0, row)
    return content.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int:
    """Write text as text. Left to itself, XlsxWriter makes formulas and links of some."""
    return sheet.write_string(row, column, text, *style)
