"""Tables of results, and CSV in which no name or value is ever read as a spreadsheet formula."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from pandas.api import types

# Spreadsheets skip leading white space, and East Asian ones accept the full-width signs too.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


class Cell(NamedTuple):
    figure: str
    starred: bool = False
    bold: bool = False

    @property
    def text(self) -> str:
        return self.figure + "*" * self.starred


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


def to_csv(frame: pd.DataFrame, *, index: bool = False) -> str:
    """Text that a spreadsheet would evaluate gets a leading apostrophe; numbers are left alone."""
    if index:
        frame = frame.reset_index(allow_duplicates=True)
    columns = [frame.iloc[:, position] for position in range(frame.shape[1])]
    safe = pd.DataFrame({position: _safe_column(column) for position, column in enumerate(columns)})
    header = [_as_text(str(name)) for name in frame.columns]
    # With this line ending the writer quotes a lone carriage return, which would otherwise start a row.
    return safe.to_csv(index=False, header=header, lineterminator="\r\n")


def _safe_column(column: pd.Series) -> pd.Series:
    column = column.reset_index(drop=True)
    return column if types.is_numeric_dtype(column.dtype) else column.astype(object).map(_as_text)


def _as_text(value: object) -> object:
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return f"'{value}"
    return value
