"""What every reader returns: columns, before any of them is called a label."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from cml_core import progress
from cml_core.data.frames import is_sparse
from cml_core.data.messages import at_line, shown
from cml_core.data.names import name_key
from cml_core.errors import DataError

T = TypeVar("T")


@dataclass
class TextColumn:
    """Cells that have not been given a type yet. Work is done once for each distinct text."""

    name: str
    codes: np.ndarray
    texts: list[str]
    lines: np.ndarray

    @classmethod
    def of(cls, column: Any, name: str, lines: np.ndarray) -> "TextColumn":
        """A typed column, with ? where a value is missing. Declared categories count even if no row has
        them."""
        if isinstance(column, pd.Categorical):
            codes, distinct = column.codes, column.categories
        else:
            codes, distinct = pd.factorize(np.asarray(column) if is_sparse(column) else column)
        texts = [f"{value:.15g}" if isinstance(value, float) else str(value) for value in distinct]
        missing = codes < 0
        return cls(
            name, np.where(missing, np.int32(len(texts)), codes), texts + ["?"] * bool(missing.any()), lines
        )

    def words(self, absent: Collection[str] = ()) -> Any:
        return pd.array([None if text in absent else text for text in self.texts], dtype="str").take(
            self.codes
        )

    def line_of(self, code: int) -> int:
        return self.lines[np.argmax(self.codes == code)]

    def fault(self, code: int, problem: str) -> DataError:
        return at_line(
            self.line_of(code), f"{shown(self.texts[code])} in the column {shown(self.name)} {problem}"
        )


@dataclass
class Table:
    name: str
    columns: dict[str, Any]
    """A `TextColumn`, or a NumPy or pandas array where the format has types, under each name, in file
    order."""
    lines: np.ndarray
    """The line of the file on which each row starts."""
    notes: list[str] = field(default_factory=list)
    relation: str = ""
    comments: list[str] = field(default_factory=list)
    index_column: str | None = None
    """Row names that pandas or R wrote. "first:N" does not count them."""
    counts_from: int | None = None
    """The first number of such an index, if it only counted the rows and was left out."""
    header_line: int | None = None
    separator: str | None = None
    labels: list[str] | None = None
    """LIBSVM's label columns. In that format, a column that the file never mentions is 0 throughout."""
    row_numbers: np.ndarray = field(default_factory=lambda: np.empty(0, int))

    def __post_init__(self) -> None:
        if len(self.row_numbers) != len(self.lines):
            self.row_numbers = np.arange(1, len(self.lines) + 1)

    def text(self, name: str) -> TextColumn:
        column = self.columns[name]
        return column if isinstance(column, TextColumn) else TextColumn.of(column, name, self.lines)

    def copy(self) -> "Table":
        return replace(self, columns=dict(self.columns), notes=list(self.notes))

    def take(self, rows: np.ndarray) -> "Table":
        lines = self.lines[rows]
        columns = {
            name: replace(each, codes=each.codes[rows], lines=lines)
            if isinstance(each, TextColumn)
            else each[rows]
            for name, each in self.columns.items()
        }
        return replace(self, columns=columns, lines=lines, row_numbers=self.row_numbers[rows])


@dataclass(frozen=True)
class Hints:
    """What the caller knows of a file before it is read."""

    names: frozenset[str] = frozenset()
    """Some of the column names, as `name_key` gives them. They tell the header from a title."""
    header: bool = True
    encoding: str | None = None
    other_encoding: str = "cp1252"
    """What text may be in if it is not Unicode, unless `encoding` says."""

    def for_another_file(self) -> "Hints":
        """It may have been saved as UTF-8 meanwhile, which a code page would misread in silence."""
        return replace(self, encoding=None, other_encoding=self.encoding or self.other_encoding)


def match_names(wanted: Iterable[str], present: Iterable[str]) -> dict[str, str]:
    """The column for each wanted name that has one: the same name, else the only one like it."""
    names, columns = list(wanted), set(present)
    matches = {name: name for name in names if name in columns}
    alike: dict[str, list[str]] = {}
    if len(matches) < len(names):
        for column in columns - set(matches):
            alike.setdefault(name_key(column), []).append(column)
    for name in names:
        if name not in matches and len(alike.get(name_key(name), ())) == 1:
            matches[name] = alike.pop(name_key(name))[0]
    return matches


def reported(items: Collection[T]) -> Iterator[T]:
    """The items, with the progress through them reported, which lets a server give others their turn."""
    step = len(items) // 200 + 1
    for done, item in enumerate(items):
        if done % step == 0:
            progress.report(done / len(items))
        yield item
