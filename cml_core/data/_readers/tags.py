"""One column of tags as a column for each tag."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cml_core._text import count
from cml_core.data._readers import limits
from cml_core.data._readers.labels import UNKNOWN, read_labels
from cml_core.data._readers.table import Table, TextColumn, name_key, reported
from cml_core.data._readers.tag_lists import is_score, parse_cell, tags_in
from cml_core.data._readers.values import NO_NUMBER, is_code_list, missing_words
from cml_core.data.messages import NO_HEADER, at_line, listed, shown
from cml_core.data.options import ReadOptions

# In order of preference when two fit equally well.
SEPARATORS = "|\n\t;,"
# These are as often part of a tag, so they separate only where the pieces recur in other combinations.
_WEAK_SEPARATORS = " /+"
_SPOKEN = {" ": "spaces", "\n": "line breaks", "\t": "tabs"}
_INDICATOR = re.compile(r"(-?1|0)(\.0*)?|true|false|nan|none|null|\?", re.IGNORECASE)
_MOST_CELLS_JUDGED = 5000


def read_tags(table: Table, name: str, options: ReadOptions) -> tuple[pd.DataFrame, ReadOptions]:
    """The tags of every row, sorted by name, and the options with the separator that was found."""
    column = table.text(name)
    unknown = (
        missing_words(column.texts) - {""}
        | {*options.unknown}
        | ({""} if options.blank == "unknown" else set())
    )
    cells = {
        code: _parsed(column, code) for code, text in enumerate(reported(column.texts)) if text not in unknown
    }
    joined = {code: cell for code, cell in cells.items() if isinstance(cell, str) and cell}
    separator = options.tag_separator
    if separator is None:
        separator = _separator(list(joined.values())[:_MOST_CELLS_JUDGED], name, table.notes)
        if all(cell == column.texts[code] for code, cell in joined.items()):
            options = replace(options, tag_separator=separator)
    cells |= {code: _split(cell, separator) for code, cell in reported(joined.items())}
    filled = {code: cell for code, cell in cells.items() if column.texts[code]}
    if places := _indicators(column, filled, options):
        table.notes.append(
            f"{shown(name)} holds 0/1 indicators, with a label for each of their {len(places)} places."
        )
        return read_labels(replace(table, columns=places), list(places), options)[0], options

    tag_sets = {
        code: set(_tags(column, code, cell)) - {"", *options.negative}
        for code, cell in reported(cells.items())
    }
    objects = (code for code, tags in tag_sets.items() if tags and re.match(r"\[?\{.*:", column.texts[code]))
    if (code := next(objects, None)) is not None:
        table.notes.append(
            f"In {shown(name)}, {shown(column.texts[code])} is read as {listed(sorted(tag_sets[code]))}."
        )
    _split_further(tag_sets, joined, separator, name, table.notes)
    names = sorted(set().union(*tag_sets.values()))
    limits.check(len(names), limits.MAX_COLUMNS, "labels")
    limits.check(len(column.codes) * len(names), limits.MAX_LABEL_CELLS, "rows times labels")
    if options.header:
        _require_name(table, name, names, separator)
    _note_doubtful(names, table.notes)
    position = {tag: place for place, tag in enumerate(names)}
    patterns = np.full((len(column.texts), len(names)), UNKNOWN, np.int8)
    for code, tags in tag_sets.items():
        patterns[code] = 0
        patterns[code, [position[tag] for tag in tags]] = 1
    return pd.DataFrame(patterns[column.codes], columns=names, copy=False), options


def _parsed(column: TextColumn, code: int) -> Any:
    try:
        return parse_cell(column.texts[code])
    except ValueError:
        raise column.fault(
            code, "is a broken list of tags. Write it as ['a', 'b'], with every quote and bracket closed."
        ) from None


def _tags(column: TextColumn, code: int, cell: Any) -> list[str]:
    try:
        tags = [tag.strip() for tag in tags_in(cell)]
    except ValueError:
        raise column.fault(
            code,
            'holds a JSON object in which no field is clearly the tag. Call that field "name" or "label".',
        ) from None
    if "..." in tags and column.texts[code].endswith("]"):
        raise column.fault(code, "was shortened when it was printed. Export the whole list.")
    return tags


def _split(cell: str, separator: str | None) -> list[str]:
    """Within brackets, or a tag's own quotes, only a bar or a line break separates."""
    if separator is None:
        return [cell]
    mark = r"\s" if separator == " " else re.escape(separator)
    if separator in "|\n" or not re.search(r'[("\[]', cell):
        return [piece.strip() for piece in re.split(mark, cell) if piece.strip()]
    piece = rf'\s*+(?:"([^"]*+)" *?|((?:\([^()]*+\)|\[[^\[\]]*+\]|(?!{mark}).)*+))(?:{mark}|\Z)'
    return [tag for found in re.findall(piece, cell, re.DOTALL) if (tag := "".join(found).strip())]


def _separator(cells: list[str], name: str, notes: list[str]) -> str | None:
    """The one that fits the whole column: a wrong one leaves many more distinct tags."""
    pieces = {each: [_split(cell, each) for cell in cells] for each in SEPARATORS + _WEAK_SEPARATORS}
    splits = {each: sum(len(tags) > 1 for tags in lists) for each, lists in pieces.items()}
    if splits[" "] and all(re.fullmatch(r"[-\d\s]+", cell) for cell in cells):
        return " "
    present = [each for each in SEPARATORS if splits[each] or any(cell.endswith(each) for cell in cells)]
    best = min(present, key=lambda each: len({tag for tags in pieces[each] for tag in tags}), default=None)
    if best is None or splits[best] < len(cells) / 10:
        for each in _WEAK_SEPARATORS:
            if splits[each] and _recombine(pieces[each]):
                notes.append(
                    f"The tags in {shown(name)} are split at {_spoken(each)}, since the pieces recur in "
                    "other "
                    "combinations. If that is wrong, name the separator (--tag-separator)."
                )
                return each
    return best


def _recombine(lists: list[list[str]]) -> bool:
    """Whether pieces recur, and not always in one place, as "issue" does in "login issue"."""
    pieces = {piece for each in lists for piece in each}
    if sum(map(len, pieces)) > 0.85 * sum(len(piece) for each in lists for piece in each):
        return False
    first, later = {each[0] for each in lists if each}, {piece for each in lists for piece in each[1:]}
    return len(first & later) > 1 or pieces == {each[0] for each in lists if len(each) == 1}


def _spoken(separator: str) -> str:
    return _SPOKEN.get(separator) or shown(separator)


def _split_further(
    tag_sets: dict[int, set[str]], joined: dict[int, str], separator: str | None, name: str, notes: list[str]
) -> None:
    """People who type tags vary the separator. A whole cell that falls into known tags is such a list."""
    if separator is None:
        return
    known, kept = set().union(*tag_sets.values()), set()
    for other in SEPARATORS.replace(separator, ""):
        mixed = {
            code: cell for code, cell in joined.items() if other in cell and len(_split(cell, other)) > 1
        }
        lists = {code: set(_split(cell, other)) for code, cell in mixed.items()}
        if not any(other in tag for code in mixed for tag in tag_sets[code]):
            continue
        if all(len(tag_sets[code]) == 1 and tags <= known for code, tags in lists.items()):
            tag_sets |= lists
            notes.append(f"The tags in {shown(name)} are split at {_spoken(separator)} or {_spoken(other)}.")
        else:
            kept.add(other)
    if kept:
        notes.append(
            f"The tags in {shown(name)} are split at {_spoken(separator)} only; {listed(sorted(kept))} is "
            "kept "
            "as part of a tag."
        )


def _indicators(column: TextColumn, cells: dict[int, Any], options: ReadOptions) -> dict[str, TextColumn]:
    """A column for each place, if the cells are 0/1 vectors, or objects that all score the same keys."""
    texts = [column.texts[code] for code in cells]
    if all(re.fullmatch("[01]{3,}", text) for text in texts) and any(text[0] == "0" for text in texts):
        cells = {code: list(text) for code, text in zip(cells, texts, strict=True)}
    rows = list(cells.values())
    if all(
        isinstance(row, dict) and row.keys() == rows[0].keys() and all(map(is_score, row.values()))
        for row in rows
    ):
        names = list(rows[0]) if len(rows) > 1 else []
    elif all(
        isinstance(row, list)
        and all(
            isinstance(item, str) and (_INDICATOR.fullmatch(item) or item in options.unknown) for item in row
        )
        for row in rows
    ):
        odd = [code for code, row in cells.items() if len(row) != len(rows[0])]
        if odd and all(len(set(row)) == len(row) for row in rows):
            return {}  # the classes 0 and 1
        if odd:
            raise column.fault(
                odd[0],
                f"is a 0/1 vector of another length than the first, of {count(len(rows[0]), 'place')}.",
            )
        names = [str(place) for place in range(len(rows[0]))]
        cells = {code: dict(zip(names, row, strict=True)) for code, row in cells.items()}
    else:
        return {}
    places = {}
    for name in names if len(names) > 1 else ():
        values = [
            cells[code][name] if code in cells else text and "?" for code, text in enumerate(column.texts)
        ]
        codes, distinct = pd.factorize(np.array(values, dtype=object))
        places[name] = TextColumn(name, codes[column.codes], list(distinct), column.lines)
    return places


def _require_name(table: Table, name: str, tags: list[str], separator: str | None) -> None:
    """A column that is named like one of its own cells has lost its first row to the header."""
    if (
        not table.header_line
        or all(map(str.isdecimal, table.columns))
        or re.fullmatch("(?i)(tag|label)s?", name)
    ):
        return
    is_numbers = all(map(str.isdecimal, tags)) and (name.isdecimal() or is_code_list(name))
    if len(tags) > 1 and (
        is_numbers or name.startswith(("['", '["')) or set(_split(name, separator)) <= set(tags)
    ):
        raise at_line(
            table.header_line, f"the tags {shown(name)} stand where the column names should be. {NO_HEADER}"
        )


def _note_doubtful(names: list[str], notes: list[str]) -> None:
    spellings: dict[str, list[str]] = {}
    for name in names:
        spellings.setdefault(name_key(name), []).append(name)
    if alike := [name for group in spellings.values() if len(group) > 1 for name in group]:
        notes.append(f"The tags {listed(alike)} differ only in case or spacing, and are kept apart.")
    if doubtful := [tag for tag in names if tag.lower() in NO_NUMBER]:
        notes.append(
            f"Read as tags: {listed(doubtful)}. Say so if that means no tags (--negative) or not known "
            "(--unknown)."
        )
