"""Rows of text cells, as delimited text and workbooks give them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from cml_core.data.names import name_key
from cml_core.io.table import Hints, Storage


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.cells))

    def count_known_names(self, hints: Hints) -> int:
        return len(hints.names.intersection(map(name_key, set(self.cells))))


@dataclass
class Grid:
    storage: Storage
    rows: list[Row] = field(default_factory=list)
    blank_lines: list[int] = field(default_factory=list)
    """The lines of rows whose cells are all empty. They are not among `rows`."""

    def add(self, row: Row) -> None:
        if row.is_blank:
            self.blank_lines.append(row.line)
        else:
            self.rows.append(row)
