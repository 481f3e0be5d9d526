"""What every reader returns: typed columns, before any of them is called a label."""

import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from cml_core import progress

T = TypeVar("T")


@dataclass
class Table:
    name: str
    columns: dict[str, Any]
    """A NumPy or pandas array under each name, in file order."""
    lines: np.ndarray
    """The line of the file on which each row starts."""
    notes: list[str] = field(default_factory=list)
    relation: str = ""
    comments: list[str] = field(default_factory=list)
    index_column: str | None = None
    """Row names that pandas or R wrote. "first:N" does not count them."""


@dataclass(frozen=True)
class Hints:
    """What the caller knows of a table before it is read. ARFF declares all this itself."""

    names: frozenset[str] = frozenset()
    """Some of the column names, as `name_key` gives them. They tell the header from a title."""
    text: frozenset[str] = frozenset()
    """Columns that hold text, however much it looks like numbers."""
    tags: str | None = None
    """The column in which an empty cell means "no tags" rather than "unknown"."""
    lenient: bool = False
    """Keep a column with faulty numbers as text, since it may yet be chosen as the tags."""


def name_key(name: object) -> str:
    """Equal for names that differ only in letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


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
