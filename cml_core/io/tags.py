"""Columns of tags as a column for each tag."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cml_core.data.messages import NO_HEADER, at_line, listed, shown
from cml_core.data.names import commonest_spellings
from cml_core.data.options import ReadOptions
from cml_core.io import limits
from cml_core.io.indicators import INDICATOR, indicator_columns
from cml_core.io.labels import UNKNOWN, read_labels
from cml_core.io.no_tags import OTHERS_UNKNOWN, unknown_cells, with_blanks, without_codes
from cml_core.io.separators import (
    USUAL,
    Splitter,
    are_lists,
    find_separator,
    options_with_commas,
    split,
    spoken,
)
from cml_core.io.table import Table, TextColumn, reported
from cml_core.io.tag_lists import is_score, parse_cell, tags_in
from cml_core.io.values import NO_NUMBER, is_code_list, is_number
from cml_core.wording import listing

_ZERO = re.compile(r"0(\.0*)?")
_WITH_SCORE = re.compile(r"(.+?) ?[:=] ?([01]?\.\d+|[01])")
_NO_TAG = re.compile(r"\W*(no|none|not|unknown)\b.*", re.IGNORECASE)


def read_tags(
    table: Table, names: list[str], options: ReadOptions, known: Collection[str] = ()
) -> tuple[pd.DataFrame, ReadOptions]:
    """Return the tags of every row, sorted by name, and the options with the separator that was found.

    `names` are the columns that hold them. `known` are the training file's tags, if this is another file.
    """
    notes = table.notes
    said = {*known, *options.positive, *options.negative, *options.unknown}
    column = with_blanks(_stacked(table, names), len(names), said, notes)

    # Each distinct cell becomes a list or a dict, by its code.
    unknown = unknown_cells(column, options, notes)
    cells = {
        code: _parsed(column, code) for code, text in enumerate(reported(column.texts)) if text not in unknown
    }
    joined = {code: cell for code, cell in cells.items() if isinstance(cell, str) and cell}
    splitter, found_notes = _splitter(column, cells, options.tag_separator, known, is_spread=len(names) > 1)
    if all(cell == column.texts[code] for code, cell in joined.items()):
        options = replace(options, tag_separator=splitter.separator)
    cells |= {code: splitter(cell) for code, cell in reported(joined.items())}
    # "[docs]" looks like a list when it stands alone.
    in_company = {tag for code in joined if len(cells[code]) > 1 for tag in cells[code]}
    cells |= {code: [column.texts[code]] for code in cells if column.texts[code] in in_company}
    filled = {code: cell for code, cell in cells.items() if column.texts[code]}
    if len(names) == 1 and (places := indicator_columns(column, filled, options)):
        notes.append(
            f"{shown(column.name)} holds 0/1 indicators, with a label for each of their {len(places)} places."
        )
        return read_labels(replace(table, columns=places), list(places), options)[0], options

    # Each of those becomes a set of tags.
    notes += found_notes
    tag_sets = _tag_sets(column, cells, options, notes)
    _split_further(tag_sets, joined, splitter.separator, column.name, notes)
    tag_sets = without_codes(tag_sets, said, notes)
    says_unknown = {OTHERS_UNKNOWN, *options.unknown}
    open_ended = {code for code, tags in tag_sets.items() if tags & says_unknown}
    tag_sets = {code: tags - says_unknown for code, tags in tag_sets.items()}
    tag_sets = _one_spelling_each(_bare_names(tag_sets, column.name, notes), column, known, notes)
    tags = sorted(set().union(*tag_sets.values()))
    limits.check(len(tags), limits.MAX_COLUMNS, "labels")
    limits.check(len(column.codes) * len(tags), limits.MAX_LABEL_CELLS, "rows times labels")
    if options.header:
        _require_name(table, names[0], tags, splitter.separator)
    _note_doubtful(tags, tag_sets.values(), notes)

    # Another file says no to the training file's tags that it never lists.
    tags = sorted({*tags, *known})
    patterns = _patterns(column, tag_sets, open_ended, tags)
    values = patterns[column.codes] if len(names) == 1 else _across_columns(column, patterns, len(names))
    return pd.DataFrame(values, columns=tags, copy=False), options


def _patterns(
    column: TextColumn, tag_sets: dict[int, set[str]], open_ended: set[int], tags: list[str]
) -> np.ndarray:
    """Give each distinct cell a row of 0, 1 and `UNKNOWN`, with a place for each tag."""
    position = {tag: place for place, tag in enumerate(tags)}
    patterns = np.full((len(column.texts), len(tags)), UNKNOWN, np.int8)
    for code, listed_tags in tag_sets.items():
        patterns[code] = UNKNOWN if code in open_ended else 0
        patterns[code, [position[tag] for tag in listed_tags]] = 1
    return patterns


def _stacked(table: Table, names: list[str]) -> TextColumn:
    """Put the columns end to end, so that they are read by the same rules."""
    if len(names) == 1:
        return table.text(names[0])
    texts = [column.texts[code] for column in map(table.text, names) for code in column.codes.tolist()]
    return TextColumn.from_texts(names[0], texts, np.tile(table.lines, len(names)))


def _across_columns(column: TextColumn, patterns: np.ndarray, n_columns: int) -> np.ndarray:
    """Give a row the tags of all its columns. Beside a tag, a missing cell only means no further one."""
    values = patterns[column.codes].reshape(n_columns, -1, patterns.shape[1])
    is_open = np.array([OTHERS_UNKNOWN in text for text in column.texts])[column.codes].reshape(n_columns, -1)
    yes = (values == 1).any(axis=0)
    is_in_doubt = is_open.any(axis=0) | ~yes.any(axis=1)
    unknown = (values == UNKNOWN).any(axis=0) & is_in_doubt[:, None]
    return np.select([yes, unknown], [1, UNKNOWN], 0).astype(np.int8)


def _splitter(
    column: TextColumn, cells: dict[int, Any], separator: str | None, known: Collection[str], is_spread: bool
) -> tuple[Splitter, list[str]]:
    """Find how to split the cells that are plain text. Return that with notes on what is a guess."""
    n_rows = np.bincount(column.codes, minlength=len(column.texts))
    joined = {cell: int(n_rows[code]) for code, cell in cells.items() if isinstance(cell, str) and cell}
    if separator is not None or not joined:
        return Splitter(separator, known, joined), []
    # R and Label Studio write several tags as a list, but one tag as it is.
    lists = (_tags(column, code, cell) for code, cell in cells.items() if not isinstance(cell, str))
    in_lists = {tag for tags in lists for tag in tags}
    separator = find_separator([cell for cell in joined if cell not in in_lists])
    if is_spread and separator not in (None, ";", "|") and not are_lists(list(joined), str(separator)):
        separator = None
    whole = {*known, *in_lists}
    notes = []
    if separator == "," and not known and (with_commas := options_with_commas(joined) - whole):
        whole |= with_commas
        notes.append(
            "Each of these is read as one tag, since its parts never come apart: "
            f"{listed(sorted(with_commas))}. To split at every comma, name that separator (--tag-separator)."
        )
    if separator not in (None, *USUAL) and any(re.search(r"[^-\d\s.]", cell) for cell in joined):
        notes.append(
            f"The tags in {shown(column.name)} are split at {spoken(separator)}, since the pieces recur in "
            "other combinations. If that is wrong, name the separator (--tag-separator)."
        )
    return Splitter(separator, whole, joined), notes


def _one_spelling_each(
    tag_sets: dict[int, set[str]], column: TextColumn, known: Collection[str], notes: list[str]
) -> dict[int, set[str]]:
    """Make one tag of those that differ only in letter case or spacing, spelt as the training file has it."""
    n_rows = np.bincount(column.codes, minlength=len(column.texts))
    uses = Counter(dict.fromkeys(known, len(column.codes) + 1))
    for code, tags in tag_sets.items():
        uses.update(dict.fromkeys(tags, int(n_rows[code])))
    spellings = commonest_spellings(uses) | {tag: tag for tag in known}
    if changed := [f"{shown(old)} as {shown(new)}" for old, new in sorted(spellings.items()) if old != new]:
        notes.append(f"Letter case and spacing make no other tag: {listing(changed, 4)}.")
    return {code: {spellings[tag] for tag in tags} for code, tags in tag_sets.items()}


def _tag_sets(
    column: TextColumn, cells: dict[int, Any], options: ReadOptions, notes: list[str]
) -> dict[int, set[str]]:
    """List each cell's tags. Which field of a record is the tag is a guess, so a note gives an example."""
    cells = _with_zero_scores(cells, options, notes)
    no_tags = {"", *options.negative}
    tag_sets = {code: set(_tags(column, code, cell)) - no_tags for code, cell in reported(cells.items())}
    for code, tags in tag_sets.items():
        if tags and re.match(r"\[?\{.*:", text := column.texts[code]):
            notes.append(f"In {shown(column.name)}, {shown(text)} is read as {listed(sorted(tags))}.")
            break
    return tag_sets


def _with_zero_scores(cells: dict[int, Any], options: ReadOptions, notes: list[str]) -> dict[int, Any]:
    """Keep the tags that score 0. Among 0 and 1 that says no; among other scores, being listed says yes."""
    objects = {code: cell for code, cell in cells.items() if isinstance(cell, dict)}
    scored = {code: cell for code, cell in objects.items() if all(map(is_score, cell.values()))}
    scores = {score for cell in scored.values() for score in cell.values() if is_number(score)}
    zeros = set(filter(_ZERO.fullmatch, scores))
    if not zeros or all(map(INDICATOR.fullmatch, scores)) or any(map(_ZERO.fullmatch, options.negative)):
        return cells
    notes.append("A tag with the score 0 counts too. If 0 means no, say so (--negative 0).")
    return cells | {
        code: {tag: "1" if score in zeros else score for tag, score in cell.items()}
        for code, cell in scored.items()
    }


def _bare_names(tag_sets: dict[int, set[str]], name: str, notes: list[str]) -> dict[int, set[str]]:
    """Leave out the score in "cat:0.9", and the ".0" that a lone class number gets as a float."""
    tags = set().union(*tag_sets.values())
    bare = {tag: found[1] for tag in tags if (found := _WITH_SCORE.fullmatch(tag))}
    if len(bare) == len(tags) and any(not tag.endswith("1") or "." in tag for tag in tags):
        notes.append(f"The scores after the tags in {shown(name)} are left out, as in {shown(min(tags))}.")
        return {
            code: {bare[tag] for tag in each if not re.search(r"[:=] ?0(\.0*)?$", tag)}
            for code, each in tag_sets.items()
        }
    if all(re.fullmatch(r"-?\d+(\.0)?", tag) for tag in tags):
        return {code: {tag.removesuffix(".0") for tag in each} for code, each in tag_sets.items()}
    return tag_sets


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


def _split_further(
    tag_sets: dict[int, set[str]], joined: dict[int, str], separator: str | None, name: str, notes: list[str]
) -> None:
    """Split a cell that falls into known tags at another separator, since people who type tags vary it."""
    if separator is None:
        return
    known = set().union(*tag_sets.values())
    kept = set()
    for other in (each for each in USUAL if each not in separator):
        mixed = {code: cell for code, cell in joined.items() if other in cell and len(split(cell, other)) > 1}
        lists = {code: set(split(cell, other)) for code, cell in mixed.items()}
        if not any(other in tag for code in mixed for tag in tag_sets[code]):
            continue
        if all(len(tag_sets[code]) == 1 and tags <= known for code, tags in lists.items()):
            tag_sets |= lists
            notes.append(f"The tags in {shown(name)} are split at {spoken(separator)} or {spoken(other)}.")
        else:
            kept.add(other)
    if kept:
        notes.append(
            f"The tags in {shown(name)} are split at {spoken(separator)} only; {listed(sorted(kept))} is "
            "kept as part of a tag."
        )


def _require_name(table: Table, name: str, tags: list[str], separator: str | None) -> None:
    """Refuse a column that is named like one of its own cells: its first row was taken for the header."""
    has_counted_names = all(map(str.isdecimal, table.columns))
    if not table.header_line or has_counted_names or re.fullmatch("(?i)(tag|label)s?", name):
        return
    is_numbers = all(map(str.isdecimal, tags)) and (name.isdecimal() or is_code_list(name))
    is_list = name.startswith(("['", '["')) or set(split(name, separator)) <= set(tags)
    if len(tags) > 1 and (is_numbers or is_list):
        raise at_line(
            table.header_line, f"the tags {shown(name)} stand where the column names should be. {NO_HEADER}"
        )


def _note_doubtful(names: list[str], tag_sets: Collection[set[str]], notes: list[str]) -> None:
    fractions = [tag for tag in names if not tag.isdecimal()]
    if 0 < len(fractions) < len(names) and all(re.fullmatch(r"\d+\.\d+", tag) for tag in fractions):
        notes.append(
            f"Read as single tags, though a spreadsheet may have made them of lists: {listed(fractions)}."
        )
    in_company = {tag for tags in tag_sets if len(tags) > 1 for tag in tags}
    if doubtful := [
        tag for tag in names if tag.lower() in NO_NUMBER or (_NO_TAG.fullmatch(tag) and tag not in in_company)
    ]:
        notes.append(
            f"Read as tags: {listed(doubtful)}. Say so if that means no tags (--negative) or not known "
            "(--unknown)."
        )
