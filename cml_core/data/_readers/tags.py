"""One column of tag lists as a column for each tag."""

import codecs
import re

import numpy as np
import pandas as pd

from cml_core.data._readers import limits
from cml_core.data._readers.table import Table, name_key
from cml_core.data._readers.values import NO_NUMBER
from cml_core.data.messages import at_line, listed, shown

SEPARATORS = "|;,"

_QUOTED = r"""u?'(?:[^'\\\n]|\\.)*+'|u?"(?:[^"\\\n]|\\.)*+\""""
_ITEM = re.compile(rf"""\s*+(?:({_QUOTED})|([^,'"\[\]]++))\s*+,?""")
_LIST = re.compile(r"""\[.*|\(\s*(u?['"].*|\))|\{\s*(u?['"].*|\})|set\(\)""", re.DOTALL)
_ESCAPE = re.compile(r"""\\(?:[\\'"bfnrt]|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})""")
_CLOSING = {"[": "]", "(": ")", "{": "}"}


def read_tags(table: Table, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """The tags of every row, sorted by name, and a mask of the rows whose tags are unknown."""
    codes, distinct = pd.factorize(table.columns[name])
    cells = [f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip() for cell in distinct]
    joined = "".join(cell for cell in cells if not _LIST.fullmatch(cell))
    separators = [separator for separator in SEPARATORS if separator in joined]
    if len(separators) > 1:
        table.notes.append(
            f"The tags in {shown(name)} are split at {shown(separators[0])} only; "
            f"{listed(separators[1:])} is kept as part of a tag."
        )
    tag_sets = []
    for code, cell in enumerate(cells):
        tags = _list_items(cell) if _LIST.fullmatch(cell) else cell.split((separators or SEPARATORS)[0])
        if tags is None:
            raise at_line(
                table.lines[np.argmax(codes == code)],
                f"the list of tags {shown(cell)} in {shown(name)} is broken. Write it as ['a', 'b'], with "
                "every quote and bracket closed.",
            )
        tag_sets.append({tag.strip() for tag in tags} - {""})
    names = sorted(set().union(*tag_sets))
    limits.check(len(names), limits.MAX_COLUMNS, "labels")
    limits.check(len(codes) * len(names), limits.MAX_LABEL_CELLS, "rows times labels")
    _note_near_duplicates(names, table.notes)
    if doubtful := [tag for tag in names if tag.lower() in NO_NUMBER]:
        table.notes.append(f"Read as tags: {listed(doubtful)}. For no tags, leave the cell empty.")
    position = {tag: column for column, tag in enumerate(names)}
    # The extra row, all zeros, is where the code -1 of an unknown cell points.
    patterns = np.zeros((len(cells) + 1, len(names)), dtype=bool)
    for pattern, tag_set in zip(patterns, tag_sets, strict=False):
        pattern[[position[tag] for tag in tag_set]] = True
    return pd.DataFrame(patterns[codes].astype(np.int32), columns=names, copy=False), codes < 0


def _list_items(cell: str) -> list[str] | None:
    """Item by item, because Python would join NumPy's ['a' 'b'] into one word."""
    if cell == "set()":
        return []
    if len(cell) < 2 or cell[-1] != _CLOSING[cell[0]]:
        return None
    inside, items, start = cell[1:-1].strip(), [], 0
    while start < len(inside):
        item = _ITEM.match(inside, start)
        text = item and (_unquote(item[1]) if item[1] else item[2])
        if item is None or text is None:
            return None
        items.append(text)
        start = item.end()
    return items


def _unquote(literal: str) -> str | None:
    literal = literal.removeprefix("u")[1:-1]
    try:
        text = _ESCAPE.sub(
            lambda escape: codecs.decode(escape[0], "unicode_escape"), literal.replace("\\/", "/")
        )
        # JSON writes a character beyond the first plane as two escapes.
        return text.encode("utf-16", "surrogatepass").decode("utf-16")
    except ValueError:
        return None


def _note_near_duplicates(names: list[str], notes: list[str]) -> None:
    spellings: dict[str, list[str]] = {}
    for name in names:
        spellings.setdefault(name_key(name), []).append(name)
    if alike := [name for group in spellings.values() if len(group) > 1 for name in group]:
        notes.append(f"The tags {listed(alike)} differ only in case or spacing, and are kept apart.")
