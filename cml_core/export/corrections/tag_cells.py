"""A cell of tags with one added or removed, written as the column writes its other cells."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from cml_core.data.messages import at_line, listed
from cml_core.data.options import ReadOptions
from cml_core.errors import DataError
from cml_core.export.corrections.texts import Changes
from cml_core.io.labels import UNKNOWN
from cml_core.io.no_tags import OTHERS_UNKNOWN
from cml_core.io.table import Table, TextColumn
from cml_core.io.tags import read_tags

_INDICATOR = re.compile(r"""(?<![\w."'])(?:[01](?:\.0*)?|true|false)(?![\w"'])""", re.IGNORECASE)
_OPPOSITES = {"true": "false", "True": "False", "TRUE": "FALSE"}
_CELLS_FOR_CONTEXT = 20


class _Form(NamedTuple):
    """What stands around a cell's tags and between them, as `['`, `', '` and `']` do."""

    opening: str
    joint: str | None
    closing: str


class TagCells:
    """The cells of a table's columns of tags, and what each is read as."""

    def __init__(self, table: Table, options: ReadOptions, tags: list[str]) -> None:
        self.options = replace(options, header=False)
        self.tags = tags
        self.cells: dict[int, dict[str, str]] = {}
        """By line, and then by column."""
        self.meanings: dict[str, frozenset[str]] = {}
        """The tags in each distinct cell, with `OTHERS_UNKNOWN` if it leaves any unknown."""
        for column in map(table.text, options.tag_columns):
            for line, code in zip(table.lines.tolist(), column.codes.tolist(), strict=True):
                self.cells.setdefault(line, {})[column.name] = column.texts[code]
            self.meanings |= self._read(column.texts)

    def changes(self, wanted: pd.DataFrame, lines: dict[int, list[int]], has_a_line_each: bool) -> Changes:
        """Give each row in `lines` the tags that `wanted` has for it, and leave unknown what it does."""
        changes: Changes = {}
        for row, its_lines in lines.items():
            tags = _tags_of(wanted.iloc[row].to_numpy(), wanted.columns)
            if has_a_line_each:
                changes |= self._over_lines(its_lines, tags)
            else:
                changes[its_lines[0]] = [self._over_columns(its_lines[0], tags)]
        return changes

    def _over_columns(self, line: int, tags: frozenset[str]) -> dict[str, str]:
        """Give a line these tags. A new one takes an empty column, or else joins the last."""
        cells = self.cells.get(line) or dict.fromkeys(self.options.tag_columns, "")
        held = {name: self.meanings.get(text, frozenset()) for name, text in cells.items()}
        if tags and OTHERS_UNKNOWN not in tags:  # beside a tag, a missing cell only means no further one
            held = {name: found - {OTHERS_UNKNOWN} for name, found in held.items()}
        wanted = {name: found & tags for name, found in held.items()}
        for tag in sorted(tags.difference(*held.values())):
            name = next((name for name in wanted if not wanted[name]), list(wanted)[-1])
            wanted[name] |= {tag}
        return {
            name: self._cell(cells[name], wanted[name], line) for name in cells if wanted[name] != held[name]
        }

    def _over_lines(self, lines: list[int], tags: frozenset[str]) -> Changes:
        """Give an item with a line for each tag these tags, by adding and removing lines."""
        name = self.options.tag_columns[0]
        held = {line: self.meanings[self.cells[line][name]] for line in lines}
        added = [{name: tag} for tag in sorted(tags.difference(*held.values()))]
        removed = [line for line in lines if held[line] and not held[line] & tags]
        changes: Changes = {line: [] for line in removed}
        if removed and added:
            changes[removed[0]] = added
        elif removed == lines:  # the item stays, with no tag
            changes[removed[0]] = [{name: ""}]
        elif added:
            as_it_is: list[dict[str, str]] = [{}] if held[lines[-1]] else []
            changes[lines[-1]] = as_it_is + added
        return changes

    def _cell(self, old: str, tags: frozenset[str], line: int) -> str:
        """Take the first way to write these tags that is read back as them."""
        context = list(self.meanings)[:_CELLS_FOR_CONTEXT]
        for text in self._candidates(old, tags):
            with suppress(DataError):
                if self._read([*context, text])[text] == tags:
                    return text
        raise at_line(
            line, f"the tags {listed(sorted(tags))} cannot be written as this file writes its tags."
        )

    def _candidates(self, old: str, tags: frozenset[str]) -> Iterator[str]:
        held = self.meanings.get(old, frozenset())
        if flipped := self._flipped(old, (held ^ tags) - {OTHERS_UNKNOWN}):
            yield flipped
        items = {tag: old[start:end] for tag, (start, end) in _spans(old, held).items() if tag in tags}
        items |= {tag: self._item(tag) for tag in sorted(tags) if tag not in items}
        if _spans(old, frozenset({OTHERS_UNKNOWN})):  # there may be tags that no row has yet
            items[OTHERS_UNKNOWN] = OTHERS_UNKNOWN
        written = sorted(items.values(), key=lambda item: item == OTHERS_UNKNOWN)
        for opening, joint, closing in self._forms(old) if written else ():
            if joint is not None or len(written) == 1:
                yield opening + (joint or "").join(written) + closing
        yield from (text for text, found in self.meanings.items() if found == tags and text)
        as_list = json.dumps(list(items), ensure_ascii=False)
        if any(text.startswith("[") for text in self.meanings):
            yield as_list
        yield (self.options.tag_separator or ";").join(written)
        yield as_list  # where an empty cell means not known

    def _forms(self, old: str) -> Iterator[_Form]:
        """Yield the form of this cell, and then those of some others, the fullest first."""
        fullest = sorted(self.meanings, key=lambda text: -len(self.meanings[text]))
        for text in [old, *fullest[:_CELLS_FOR_CONTEXT]]:
            tags = self.meanings.get(text, frozenset())
            spans = list(_spans(text, tags).values())
            if spans and len(spans) == len(tags):
                joint = text[spans[0][1] : spans[1][0]] if spans[1:] else None
                yield _Form(text[: spans[0][0]], joint, text[spans[-1][1] :])

    def _item(self, tag: str) -> str:
        """Spell a tag as another cell does, with its record or its lookup number."""
        for text, found in self.meanings.items():
            if tag in found and (span := _spans(text, found).get(tag)):
                return text[slice(*span)]
        return tag

    def _flipped(self, old: str, labels: frozenset[str]) -> str | None:
        """Turn these labels' indicators over, if the cell has one for every label."""
        places = list(re.finditer(".", old) if re.fullmatch("[01]{3,}", old) else _INDICATOR.finditer(old))
        if len(places) != len(self.tags) or len(places) < 2:
            return None
        opposites = _OPPOSITES | {no: yes for yes, no in _OPPOSITES.items()}
        for place in sorted(map(self.tags.index, labels), reverse=True):
            found = places[place]
            opposite = opposites.get(found[0]) or ("0" if found[0][0] == "1" else "1") + found[0][1:]
            old = old[: found.start()] + opposite + old[found.end() :]
        return old

    def _read(self, texts: list[str]) -> dict[str, frozenset[str]]:
        lines = np.arange(len(texts))
        table = Table("", {"tags": TextColumn.from_texts("tags", texts, lines)}, lines)
        labels = read_tags(table, ["tags"], self.options, self.tags)[0]
        return {
            text: _tags_of(row, labels.columns) for text, row in zip(texts, labels.to_numpy(), strict=True)
        }


def _tags_of(values: np.ndarray, names: pd.Index) -> frozenset[str]:
    tags = frozenset(names[values == 1])
    return tags | {OTHERS_UNKNOWN} if UNKNOWN in values else tags


def _spans(text: str, tags: frozenset[str]) -> dict[str, tuple[int, int]]:
    """Find where each tag stands, with all that belongs to it, in the order of the text."""
    spans: dict[str, tuple[int, int]] = {}
    for tag in sorted(tags, key=len, reverse=True):
        for found in re.finditer(_pattern(tag, text, tags), text, re.IGNORECASE):
            if all(found.end() <= start or end <= found.start() for start, end in spans.values()):
                spans[tag] = found.span()
                break
    return dict(sorted(spans.items(), key=lambda item: item[1]))


def _pattern(tag: str, text: str, tags: frozenset[str]) -> str:
    """Match a tag with its record, its own quotes, its score or its lookup number."""
    spellings = dict.fromkeys([tag, json.dumps(tag)[1:-1], json.dumps(tag.split(" > "))[2:-2]])
    name = "(?:{})".format("|".join(re.escape(each).replace(r"\ ", r"\s*") for each in spellings))
    record = rf"""(?<=[\[ ,])\{{[^{{}}\[\]]*["']{name}["'][^{{}}\[\]]*\}}"""
    any_tag = "|".join(map(re.escape, tags))
    number = rf"""["']?(;#|[:=] ?)(?!({any_tag})(?!\w))[\d.]+"""
    plain = rf"(?<!\w){name}(?!\w)({number})?"
    # Outside a program's list, only the tags that need quotes have them.
    is_list = re.search(r"[\[(:]", text) is not None
    return f"{record}|{plain}" if is_list else f'"{name}"|{plain}'
