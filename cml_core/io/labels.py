"""What the cells of label columns mean."""

import re
from dataclasses import replace
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from cml_core.data.frames import is_sparse
from cml_core.data.messages import listed, shown
from cml_core.data.options import ReadOptions
from cml_core.errors import DataError
from cml_core.io import limits
from cml_core.io.table import Table, TextColumn, name_key, reported
from cml_core.io.values import DASHES, NO_NUMBER, WORDS, read_number

UNKNOWN = -1
"""Until they are in a `Dataset`, labels are small integers: 0, 1 or this."""


class _Cell(IntEnum):
    NO = 0
    YES = 1
    UNKNOWN = 2
    BLANK = 3
    TICK = 4
    MINUS_ONE = 5
    LONE = 6
    """Any text that is all a column holds, beside blanks: an option's own words or code."""
    OTHER = 7


_CHECKS, _CROSSES = {*"✓✔☑✅√●■•*+"}, {*"x×✗✘✕✖❌☒"}
_YES = "checked selected ticked quoted mentioned on present active positive pos ja oui si sí".split()  # noqa: SIM905
_NO = "unchecked unselected off absent inactive negative neg nein nee non ☐ □ ○ 0".split()  # noqa: SIM905
_SPELLINGS = {
    **{word: _Cell(int(value)) for word, value in WORDS.items()},
    **dict.fromkeys((*_YES, "1"), _Cell.YES),
    **dict.fromkeys((*_NO, *(f"not {word}" for word in _YES)), _Cell.NO),
    **dict.fromkeys(_CHECKS | _CROSSES, _Cell.TICK),
    "-1": _Cell.MINUS_ONE,
}
# A column with more spellings than this is no label, and they need not all be looked at.
_MOST_SPELLINGS = 50


def is_spelling(value: object) -> bool:
    """Whether it is one of the usual ways to write yes or no."""
    return isinstance(value, str) and _key(value) in _SPELLINGS


def is_binary(table: Table, name: str) -> bool:
    """Whether the column may be proposed as a label."""
    found = set(_Label(table, name, ReadOptions(), may_be_ticks=False).meanings)
    return _Cell.OTHER not in found and not found <= {_Cell.BLANK, _Cell.UNKNOWN} and found != {_Cell.TICK}


def read_labels(table: Table, names: list[str], options: ReadOptions) -> tuple[pd.DataFrame, ReadOptions]:
    """The labels of every row, and the options with what was decided about blanks."""
    limits.check(len(table.lines) * len(names), limits.MAX_LABEL_CELLS, "rows times labels")
    columns = [table.columns[name] for name in names]
    may_be_ticks = options.blank == "no" or any("" in getattr(column, "texts", ()) for column in columns)
    labels = [_Label(table, name, options, may_be_ticks) for name in reported(names)]
    lone = [label for label in labels if _Cell.LONE in label.meanings]
    if len(lone) < len(labels) / 2:
        # Where the other columns say yes in a usual way, this is more likely "unsure" or a comment.
        for label in lone:
            label.read_as(_Cell.LONE, _Cell.OTHER)
    if refused := [label for label in labels if _Cell.OTHER in label.meanings]:
        raise _not_binary(table, refused)
    if not any({_Cell.NO, _Cell.MINUS_ONE} & set(label.meanings) for label in labels):
        for label in labels:
            label.read_missing_as_blank(options)
    _check_minus_one(table, labels)
    blanks = _blank_meanings(labels, options, table.notes)
    values = np.empty((len(labels), len(table.lines)), np.int8)
    for target, label in zip(values, labels, strict=True):
        blank = 0 if blanks.get(label.name) == "no" else UNKNOWN
        # In the order of `_Cell`.
        meant = np.array([0, 1, UNKNOWN, blank, 1, 0, 1], np.int8)[label.meanings]
        target[:] = meant[-1]  # the zeros of a sparse column
        target[label.rows] = meant[label.codes]
    decided = set(blanks.values())
    options = replace(options, blank=decided.pop()) if len(decided) == 1 else options
    return pd.DataFrame(values.T, columns=names, copy=False), options


class _Label:
    """A column's distinct values, and what each means on its own."""

    def __init__(self, table: Table, name: str, options: ReadOptions, may_be_ticks: bool) -> None:
        self.name = name
        self.rows, self.codes, self.texts = _distinct(table, name)
        keys = [_key(text) for text in self.texts[:_MOST_SPELLINGS]]
        said = zip((options.unknown, options.positive, options.negative), (2, 1, 0), strict=True)
        given = {_key(value): _Cell(meaning) for values, meaning in said for value in values}
        noes = {key for key in keys if given.get(key) == _Cell.NO}
        filled = set(keys) - {"", *DASHES, *given}
        is_lone = len(filled) == 1 and (may_be_ticks or "" in keys or bool(noes))
        self.meanings = [given.get(key, self._meaning(key, filled, is_lone)) for key in keys]
        self.meanings += [_Cell.OTHER] * (len(self.texts) > len(keys))

    def _meaning(self, key: str, filled: set[str], is_lone: bool) -> _Cell:
        if key == "" or key in DASHES:
            return _Cell.BLANK
        if key in _CROSSES and filled & _CHECKS:
            return _Cell.NO
        title = name_key(self.name)
        # Surveys write the option's own text, which may well be "No" or "None".
        if is_lone and key == title and not key.isdecimal():
            return _Cell.TICK
        if key in _SPELLINGS:
            return _SPELLINGS[key]
        if key in NO_NUMBER:
            return _Cell.UNKNOWN
        # LimeSurvey, Unipark and others write "not quoted", "NO TO bus" and so on.
        if any(key in (f"not {other}", f"no to {other}") for other in filled):
            return _Cell.NO
        is_word = re.search(r"[^\W\d]", key) is not None
        is_own = is_word and re.search(rf"(^|[\W_]){re.escape(key[:200])}\W?$", title)
        if is_own or {f"not {key}", f"no to {key}"} & filled:
            return _Cell.TICK
        return _Cell.LONE if is_lone and (is_word or key.isdecimal()) else _Cell.OTHER

    def read_as(self, old: _Cell, new: _Cell) -> None:
        self.meanings = [new if meaning == old else meaning for meaning in self.meanings]

    def read_missing_as_blank(self, options: ReadOptions) -> None:
        """R, SPSS and pandas write NA, #NULL! or nan in a box that was not ticked."""
        stays_unknown = {"?", *map(_key, options.unknown)}
        for code, meaning in enumerate(self.meanings):
            if meaning == _Cell.UNKNOWN and _key(self.texts[code]) not in stays_unknown:
                self.meanings[code] = _Cell.BLANK

    def example(self, table: Table, meaning: _Cell) -> str:
        code = self.meanings.index(meaning)
        codes = np.full(len(table.lines), len(self.texts) - 1)
        codes[self.rows] = self.codes
        lines, text = table.lines[codes == code], shown(self.texts[code])
        return f"it has the value {text} on line {lines[0]}" if len(lines) else f"it declares {text}"


def _distinct(table: Table, name: str) -> tuple[np.ndarray | slice, np.ndarray, list[str]]:
    """The rows that are stored, and their places among the texts. Any other row has the last text."""
    column: Any = table.columns[name]
    if not isinstance(column, TextColumn) and is_sparse(column):
        rows, zero = column.sp_index.indices, ["0"] * (column.npoints < len(column))
        if len(rows) and (column.sp_values == 1).all():
            return rows, np.zeros(len(rows), np.int8), ["1", *zero]
        stored = TextColumn.of(column.sp_values, name, table.lines)
        return rows, stored.codes, stored.texts + zero
    text = table.text(name)
    return slice(None), text.codes, text.texts


def _key(text: str) -> str:
    """Equal for "+1", "1.0" and "1", and in any letter case. Emoji lose their request for colour."""
    if text in ("0", "1"):
        return text
    # An ARFF file that went through SciPy and pandas has b'1'.
    key = re.sub(r"^b'(.*)'$", r"\1", name_key(text).replace("\ufe0f", ""))
    numbers = [number for mark in ",." if np.isfinite(number := read_number(key, mark))]
    return f"{numbers[0] + 0:g}" if numbers else key


def _not_binary(table: Table, labels: list[_Label]) -> DataError:
    first, *rest = labels
    words = [{text for text in label.texts if re.search(r"[^\W\d]{2}", text)} for label in labels[:2]]
    if (
        rest
        and len(words[0]) > 3
        and words[0] & words[1]
        and re.search(r"(?i)tag|label|genre|categor", first.name)
    ):
        return DataError(
            f"The labels {listed(label.name for label in labels)} are not binary, but seem to hold a tag "
            "each. Tags spread over several columns are not read: join them in one column, with commas "
            "between."
        )
    others = f" Nor {'are' if rest[1:] else 'is'} {listed(label.name for label in rest)}." if rest else ""
    return DataError(
        f"The label {shown(first.name)} is not binary: {first.example(table, _Cell.OTHER)}.{others} A label "
        "holds 1 and 0, true and false, yes and no, or ticks. Say what its values mean (--positive, "
        "--negative, --unknown), or choose other label columns."
    )


def _check_minus_one(table: Table, labels: list[_Label]) -> None:
    """Beside 0, -1 is a third class or stands for "uncertain"; only the user can say which."""
    with_minus = [label for label in labels if _Cell.MINUS_ONE in label.meanings]
    any_zero = any(_Cell.NO in label.meanings for label in labels)
    for label in with_minus:
        if _Cell.NO in label.meanings or (any_zero and _Cell.BLANK in label.meanings):
            where = "" if _Cell.NO in label.meanings else " in other labels"
            raise DataError(
                f"The label {shown(label.name)} is not binary: {label.example(table, _Cell.MINUS_ONE)}, "
                f"beside 0{where}. Say whether -1 means not known (--unknown -1) or no (--negative -1)."
            )
    if with_minus and (any_zero or any(_Cell.BLANK in label.meanings for label in labels)):
        table.notes.append(
            f"In {listed(label.name for label in with_minus)}, -1 is read as no. If it means not known, say "
            "so (--unknown -1)."
        )


def _blank_meanings(labels: list[_Label], options: ReadOptions, notes: list[str]) -> dict[str, str]:
    """Where nothing else says no, a blank does. Beside a written no, it is a label that nobody gave."""
    with_blanks = {label.name: set(label.meanings) for label in labels if _Cell.BLANK in label.meanings}
    if options.blank:
        return dict.fromkeys(with_blanks, options.blank)
    says_no = {name for name, found in with_blanks.items() if found & {_Cell.NO, _Cell.MINUS_ONE}}
    all_ticks = not says_no and any(
        found & {_Cell.YES, _Cell.TICK, _Cell.LONE} for found in with_blanks.values()
    )
    ticked = [
        name
        for name, found in with_blanks.items()
        if all_ticks or (found & {_Cell.TICK, _Cell.LONE} and name not in says_no)
    ]
    if ticked:
        notes.append(
            f"Read as ticks, with an empty or missing cell for no: {listed(ticked)}. If it means not known, "
            "say so (--blank unknown)."
        )
    if says_no:
        notes.append(
            f"An empty cell in {listed(name for name in with_blanks if name not in ticked)} is read as not "
            "known. If it means no, say so (--blank no)."
        )
    return dict.fromkeys(with_blanks, "unknown") | dict.fromkeys(ticked, "no")
