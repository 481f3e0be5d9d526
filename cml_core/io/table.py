"""What every reader returns: columns, before any of them is called a label."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cml_core import progress
from cml_core.data.frames import frame_of, is_sparse
from cml_core.data.messages import at_line, shown
from cml_core.data.names import name_key
from cml_core.data.options import ReadOptions
from cml_core.errors import DataError
from cml_core.io.text import USUAL_ENCODINGS
from cml_core.io.values import clean

T = TypeVar("T")


class Format(Enum):
    ARFF = auto()
    LIBSVM = auto()
    DELIMITED = auto()
    XLSX = auto()
    XLS = auto()
    ODS = auto()
    JSON = auto()
    PARQUET = auto()
    FASTTEXT = auto()


class Merge(NamedTuple):
    """The first and last rows and columns of a workbook's merged cell, from 0."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass(frozen=True)
class Storage:
    """How a table lies in its file, so that a corrected cell can be written back."""

    format: Format
    encoding: str = "utf-8"
    separator: str | None = None
    quote: str | None = '"'
    sheet: str | None = None
    merges: list[Merge] = field(default_factory=list)
    places: dict[str, Any] = field(default_factory=dict)
    """Each column's position in a row, or the keys that lead to its cells."""


@dataclass
class TextColumn:
    """Cells that have not been given a type yet. Work is done once for each distinct text."""

    name: str
    codes: np.ndarray
    texts: list[str]
    lines: np.ndarray
    untrimmed: list[str] | None = None
    """The texts as they were typed, where `texts` have been cleaned."""

    @classmethod
    def of(cls, column: Any, name: str, lines: np.ndarray) -> "TextColumn":
        """Write a typed column as text, with ? for a missing value. Unused categories are kept."""
        if isinstance(column, pd.Categorical):
            codes = column.codes
            distinct = column.categories
        else:
            codes, distinct = pd.factorize(np.asarray(column) if is_sparse(column) else column)
        texts = [f"{value:.15g}" if isinstance(value, float) else str(value) for value in distinct]
        if (codes < 0).any():
            codes = np.where(codes < 0, np.int32(len(texts)), codes)
            texts.append("?")
        return cls(name, codes, texts, lines)

    @classmethod
    def from_texts(
        cls, name: str, texts: ArrayLike, lines: np.ndarray, as_typed: Callable[[str], str] = str
    ) -> "TextColumn":
        """Make a column of each row's text. `as_typed` undoes what the format has added to a text."""
        codes, distinct = pd.factorize(np.asarray(texts, dtype=object))
        typed = list(map(as_typed, distinct))
        return cls(name, codes.astype(np.int32), list(map(clean, typed)), lines, typed)

    def words(self, absent: Collection[str] = ()) -> Any:
        """Give each row's text, with a missing value in place of those that are `absent`."""
        texts = [None if text in absent else text for text in self.texts]
        return pd.array(texts, dtype="str").take(self.codes)

    def as_typed(self, absent: Collection[str]) -> Any:
        """Give the words with the spaces around them, unless most cells have such spaces, as padding."""
        untrimmed = self.untrimmed or self.texts
        if sum(typed != typed.strip() for typed in untrimmed) > len(untrimmed) / 2:
            return self.words(absent)
        texts = [
            typed if typed.strip() == text and text not in absent else text
            for text, typed in zip(self.texts, untrimmed, strict=True)
        ]
        return replace(self, texts=texts).words(absent)

    def fault(self, which: int | np.ndarray, problem: str) -> DataError:
        """Describe a problem with one text: that of this code, or the first under this mask."""
        code = int(which.argmax()) if isinstance(which, np.ndarray) else which
        line = self.lines[np.argmax(self.codes == code)]
        return at_line(line, f"{shown(self.texts[code])} in the column {shown(self.name)} {problem}")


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
    storage: Storage = field(default_factory=lambda: Storage(Format.DELIMITED))
    namesakes: dict[str, list[str]] = field(default_factory=dict)
    """For a name that the header repeats, the names that its columns were given."""
    blank_lines: list[int] = field(default_factory=list)
    """The lines among the rows on which every cell is empty."""
    roles: dict[str, str] = field(default_factory=dict)
    """The roles that the format gives."""
    tags: str | None = None
    """The column of tags, if the format has one."""
    labels: list[str] | None = None
    """LIBSVM's label columns. In that format, a column that the file never mentions is 0 throughout."""
    item_lines: list[list[int]] = field(default_factory=list)
    """Each row's lines, if it was made of a line for each tag."""
    row_numbers: np.ndarray = field(default_factory=lambda: np.empty(0, int))

    def __post_init__(self) -> None:
        if len(self.row_numbers) != len(self.lines):
            self.row_numbers = np.arange(1, len(self.lines) + 1)

    def text(self, name: str) -> TextColumn:
        column = self.columns[name]
        return column if isinstance(column, TextColumn) else TextColumn.of(column, name, self.lines)

    def frame(self, names: Collection[str]) -> pd.DataFrame:
        """Put these columns, which have their types by now, in a DataFrame."""
        return frame_of(names, (self.columns[name] for name in names), len(self.lines))

    def copy(self) -> "Table":
        return replace(self, columns=dict(self.columns), notes=list(self.notes))

    @property
    def declares_features(self) -> bool:
        return self.storage.format in (Format.ARFF, Format.LIBSVM)

    def with_blank_rows(self) -> "Table":
        """Put the blank lines back. In a table of nothing but labels, they are rows with no label."""
        lines = np.concatenate([self.lines, self.blank_lines]).astype(int)
        order = np.argsort(lines)
        columns = {}
        for name in self.columns:
            column = self.text(name)
            texts = column.texts if "" in column.texts else [*column.texts, ""]
            codes = np.append(column.codes, np.full(len(self.blank_lines), texts.index("")))
            columns[name] = TextColumn(name, codes[order], texts, lines[order])
        return replace(self, columns=columns, lines=lines[order], blank_lines=[])

    def take(self, rows: np.ndarray) -> "Table":
        lines = self.lines[rows]
        columns = {}
        for name, column in self.columns.items():
            is_text = isinstance(column, TextColumn)
            columns[name] = (
                replace(column, codes=column.codes[rows], lines=lines) if is_text else column[rows]
            )
        return replace(self, columns=columns, lines=lines, row_numbers=self.row_numbers[rows])


@dataclass(frozen=True)
class Hints:
    """What the caller knows of a file before it is read."""

    names: frozenset[str] = frozenset()
    """Some of the column names, as `name_key` gives them. They tell the header from a title."""
    header: bool = True
    encodings: tuple[str, ...] = USUAL_ENCODINGS

    @classmethod
    def of(cls, names: Iterable[str], options: ReadOptions) -> "Hints":
        encodings = (options.encoding,) if options.encoding else USUAL_ENCODINGS
        return cls(frozenset(map(name_key, names)), options.header, encodings)

    def for_another_file(self) -> "Hints":
        """Allow UTF-8 too. The file may have been saved so meanwhile, which a code page would misread."""
        return replace(self, encodings=tuple(dict.fromkeys(["utf-8", *self.encodings])))


def match_names(wanted: Iterable[str], present: Iterable[str]) -> dict[str, str]:
    """Find the column for each wanted name that has one: the same name, else the only one like it."""
    names = list(wanted)
    columns = set(present)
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
    """Yield the items and report progress, which lets a server give others their turn."""
    step = len(items) // 200 + 1
    for done, item in enumerate(items):
        if done % step == 0:
            progress.report(done / len(items))
        yield item
