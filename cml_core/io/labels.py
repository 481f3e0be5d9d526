"""What the cells of label columns mean."""

import operator
import re
from dataclasses import replace
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from cml_core.data.frames import is_sparse
from cml_core.data.messages import listed, shown
from cml_core.data.names import name_key
from cml_core.data.options import ReadOptions
from cml_core.errors import DataError
from cml_core.io import limits
from cml_core.io.table import Table, TextColumn, reported
from cml_core.io.values import DASHES, NO_NUMBER, SHEET_ERRORS, WORDS, is_number, read_number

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


_CHECKS = {*"✓✔☑✅√●■•*+"}
_CIRCLES = {*"○◯〇⭕◎"}
_CROSSES = {*"x×✗✘✕✖❌☒"}
_YES = "checked selected ticked quoted mentioned on present active positive pos ja oui si sí".split()  # noqa: SIM905
_NO = "unchecked unselected off absent inactive negative neg nein nee non ☐ □ 0".split()  # noqa: SIM905
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_CUT = re.compile(r"(>=|<=|>|<) *(-?\d+(?:\.\d+)?)")
_SPELLINGS = {
    **{word: _Cell(int(value)) for word, value in WORDS.items()},
    **dict.fromkeys((*_YES, "1"), _Cell.YES),
    **dict.fromkeys((*_NO, *(f"not {word}" for word in _YES)), _Cell.NO),
    **dict.fromkeys(_CHECKS | _CIRCLES | _CROSSES, _Cell.TICK),
    "-1": _Cell.MINUS_ONE,
}
_VALUES = {
    **dict.fromkeys((_Cell.YES, _Cell.TICK, _Cell.LONE), 1),
    **dict.fromkeys((_Cell.NO, _Cell.MINUS_ONE), 0),
    _Cell.UNKNOWN: UNKNOWN,
}
_WORD = re.compile(r"[^\W\d]")
# A column with more spellings than this is no label, and they need not all be looked at.
_MOST_SPELLINGS = 50


def is_spelling(value: object) -> bool:
    """Say whether it is one of the usual ways to write yes or no."""
    return isinstance(value, str) and _key(value) in _SPELLINGS


def is_binary(table: Table, name: str) -> bool:
    """Say whether the column may be proposed as a label."""
    label = _Label(table, name)
    label.interpret(ReadOptions(), marks=set(label.keys), may_be_ticks=False)
    found = set(label.meanings)
    return _Cell.OTHER not in found and not found <= {_Cell.BLANK, _Cell.UNKNOWN} and found != {_Cell.TICK}


def read_labels(table: Table, names: list[str], options: ReadOptions) -> tuple[pd.DataFrame, ReadOptions]:
    """Return the labels of every row, and the options with what was decided about blanks."""
    limits.check(len(table.lines) * len(names), limits.MAX_LABEL_CELLS, "rows times labels")
    labels = [_Label(table, name) for name in reported(names)]
    marks = {key for label in labels for key in label.keys}
    options = _with_other_as_no(marks, options, table.notes)
    for label in labels:
        label.interpret(options, marks, may_be_ticks=options.blank == "no" or "" in marks)
    _doubt_lone_words(labels)
    if refused := [label for label in labels if _Cell.OTHER in label.meanings]:
        raise _not_binary(table, refused)
    if not any(label.says_no for label in labels):
        for label in labels:
            label.read_missing_as_blank(options)
    _check_minus_one(table, labels)
    blanks = _blank_meanings(labels, options, table.notes)
    values = np.empty((len(labels), len(table.lines)), np.int8)
    for target, label in zip(values, labels, strict=True):
        value_of = {**_VALUES, _Cell.BLANK: 0 if blanks.get(label.name) == "no" else UNKNOWN}
        meant = np.array([value_of[meaning] for meaning in label.meanings], np.int8)
        target[:] = meant[-1]  # the zeros of a sparse column
        target[label.rows] = meant[label.codes]
    decided = set(blanks.values())
    options = replace(options, blank=decided.pop()) if len(decided) == 1 else options
    return pd.DataFrame(values.T, columns=names, copy=False), options


class _Label:
    """A column's distinct values, and what each means on its own."""

    def __init__(self, table: Table, name: str) -> None:
        self.name = name
        self.rows, self.codes, self.texts = _distinct(table, name)
        self.keys = [_key(text) for text in self.texts[:_MOST_SPELLINGS]]
        self.meanings: list[_Cell] = []

    def interpret(self, options: ReadOptions, marks: set[str], may_be_ticks: bool) -> None:
        """Find what each value means. `marks` are the values of all the label columns together."""
        said = {_Cell.UNKNOWN: options.unknown, _Cell.YES: options.positive, _Cell.NO: options.negative}
        given = {_key(value): meaning for meaning, values in said.items() for value in values}
        if cuts := [cut for value in options.positive if (cut := _CUT.fullmatch(value.strip()))]:
            self.keys = [_key(text) for text in self.texts]
            given = _counts_as_presence(self.keys, cuts) | given
        filled = set(self.keys) - {"", *DASHES, *given}
        # A column may hold one text of its own for yes, and leave its other cells empty or 0.
        has_a_no = may_be_ticks or "" in self.keys or any(given.get(key) == _Cell.NO for key in self.keys)
        is_beside_zero = len(filled) == 2 and "0" in filled and self._is_an_option(max(filled))
        is_lone = (len(filled) == 1 and has_a_no) or is_beside_zero
        self.meanings = [
            given[key] if key in given else self._meaning(key, filled, marks, is_lone) for key in self.keys
        ]
        if len(self.texts) > len(self.keys):
            self.meanings.append(_Cell.OTHER)

    def _is_an_option(self, key: str) -> bool:
        """Say whether this, beside 0, may be an option's own words, or the code that ends its name."""
        is_words = not is_number(key) and any(map(str.isalnum, key))
        return is_words or re.search(rf"\D{re.escape(key)}$", self.name) is not None

    def _meaning(self, key: str, filled: set[str], marks: set[str], is_lone: bool) -> _Cell:
        if key == "" or key in DASHES:
            return _Cell.BLANK
        # Beside a filled circle, an empty one is no. Beside a cross, it is yes.
        if key in _CIRCLES and marks & _CHECKS:
            return _Cell.NO
        if key in _CROSSES and marks & (_CHECKS | _CIRCLES):
            return _Cell.NO
        title = name_key(self.name)
        # Surveys write the option's own text, which may well be "No" or "None".
        if is_lone and key == title and not key.isdecimal():
            return _Cell.TICK
        if is_lone and "0" in filled and key in ("no", "none") and not marks & {"1", "yes"}:
            return _Cell.LONE
        if key in _SPELLINGS:
            return _SPELLINGS[key]
        if key in NO_NUMBER:
            return _Cell.UNKNOWN
        # LimeSurvey, Unipark and others write "not quoted", "NO TO bus" and so on.
        if any(key in (f"not {other}", f"no to {other}") for other in filled):
            return _Cell.NO
        is_word = _WORD.search(key) is not None
        is_own = is_word and re.search(rf"(^|[\W_]){re.escape(key[:200])}\W?$", title)
        if is_own or {f"not {key}", f"no to {key}"} & filled:
            return _Cell.TICK
        return _Cell.LONE if is_lone and (is_word or key.isdecimal() or "0" in filled) else _Cell.OTHER

    @property
    def says_no(self) -> bool:
        return _Cell.NO in self.meanings or _Cell.MINUS_ONE in self.meanings

    @property
    def has_ticks(self) -> bool:
        return _Cell.TICK in self.meanings or _Cell.LONE in self.meanings

    def read_missing_as_blank(self, options: ReadOptions) -> None:
        """Read NA, #NULL! and nan as blank: R, SPSS and pandas write them in a box that is not ticked."""
        stays_unknown = {"?", *(SHEET_ERRORS - {"#null!"}), *map(_key, options.unknown)}
        for code, meaning in enumerate(self.meanings):
            if meaning == _Cell.UNKNOWN and _key(self.texts[code]) not in stays_unknown:
                self.meanings[code] = _Cell.BLANK

    def example(self, table: Table, meaning: _Cell) -> str:
        code = self.meanings.index(meaning)
        codes = np.full(len(table.lines), len(self.texts) - 1)
        codes[self.rows] = self.codes
        lines = table.lines[codes == code]
        text = shown(self.texts[code])
        return f"it has the value {text} on line {lines[0]}" if len(lines) else f"it declares {text}"


def _distinct(table: Table, name: str) -> tuple[np.ndarray | slice, np.ndarray, list[str]]:
    """Return the stored rows, their places among the texts, and the texts. Other rows have the last."""
    column: Any = table.columns[name]
    if not isinstance(column, TextColumn) and is_sparse(column):
        rows = column.sp_index.indices
        zero = ["0"] if column.npoints < len(column) else []
        if len(rows) and (column.sp_values == 1).all():
            return rows, np.zeros(len(rows), np.int8), ["1", *zero]
        stored = TextColumn.of(column.sp_values, name, table.lines)
        return rows, stored.codes, stored.texts + zero
    text = table.text(name)
    return slice(None), text.codes, text.texts


def _key(text: str) -> str:
    """Give one key to "+1", "1.0" and "1", to any letter case, and to an emoji in colour or not."""
    if text in ("0", "1"):
        return text
    # An ARFF file that went through SciPy and pandas has b'1'.
    key = re.sub(r"^b'(.*)'$", r"\1", name_key(text).replace("\ufe0f", ""))
    numbers = [number for mark in ",." if np.isfinite(number := read_number(key, mark))]
    return f"{numbers[0] + 0:.15g}" if numbers else key


def _counts_as_presence(keys: list[str], cuts: list[re.Match[str]]) -> dict[str, _Cell]:
    """Read every number as yes or no, by a cut such as ">0"."""
    numbers = {key: number for key in keys if np.isfinite(number := read_number(key, "."))}
    return {
        key: _Cell(any(_COMPARISONS[cut[1]](number, float(cut[2])) for cut in cuts))
        for key, number in numbers.items()
    }


def _doubt_lone_words(labels: list[_Label]) -> None:
    """Take a lone word for no tick if more columns say yes in a usual way. It may well be "unsure"."""
    lone = [label for label in labels if _Cell.LONE in label.meanings]
    usual = [label for label in labels if {_Cell.YES, _Cell.TICK} & set(map(_SPELLINGS.get, label.keys))]
    if len(lone) < len(usual):
        for label in lone:
            label.meanings = [_Cell.OTHER if meaning == _Cell.LONE else meaning for meaning in label.meanings]


def _with_other_as_no(marks: set[str], options: ReadOptions, notes: list[str]) -> ReadOptions:
    """Read the one value that is left as no, once the user has said which mean yes: 1 among 1 and 2."""
    positive = marks.intersection(map(_key, options.positive))
    others = marks - positive - NO_NUMBER - set(map(_key, options.unknown))
    if not positive or options.negative or len(others) != 1:
        return options
    (other,) = others
    if other == "1" and "" in marks and any(map(str.isdecimal, positive)):
        raise DataError(
            f"{listed(options.positive)} means yes, but the labels also hold 1 and empty cells. Say whether "
            "1 means no (--negative 1) or yes too (--positive 1)."
        )
    # Beside "x" and "maybe", the cells that are empty or missing may be those that say no.
    has_a_no = _SPELLINGS.get(other) == _Cell.NO or (
        other != "1" and is_spelling(other) and marks & NO_NUMBER
    )
    if has_a_no or "" in marks:
        return options
    notes.append(f"Since {listed(options.positive)} means yes, {shown(other)} is read as no.")
    return replace(options, negative=[other])


def _not_binary(table: Table, labels: list[_Label]) -> DataError:
    first, *rest = labels
    words = [{text for text in label.texts if re.search(r"[^\W\d]{2}", text)} for label in labels[:2]]
    are_numbers = all(is_number(text) for text in first.texts if text.lower() not in NO_NUMBER)
    if rest and len(words[0]) > 2 and len(words[0] & words[1] - {*WORDS}) > 1:
        advice = "If each holds a tag, name them as columns of tags (--tags, repeated). Otherwise say"
    elif are_numbers and len(first.texts) > 3:
        advice = 'If these are counts, say that any above 0 means yes (--positive ">0"). Otherwise say'
    else:
        advice = "Say"
    others = f" Nor {'are' if rest[1:] else 'is'} {listed(label.name for label in rest)}." if rest else ""
    return DataError(
        f"The label {shown(first.name)} is not binary: {first.example(table, _Cell.OTHER)}.{others} A label "
        f"holds 1 and 0, true and false, yes and no, or ticks. {advice} what its values mean "
        "(--positive, --negative, --unknown), or choose other label columns."
    )


def _check_minus_one(table: Table, labels: list[_Label]) -> None:
    """Refuse -1 beside 0. It is a third class or stands for "uncertain"; only the user can say which."""
    with_minus = [label for label in labels if _Cell.MINUS_ONE in label.meanings]
    any_zero = any(_Cell.NO in label.meanings for label in labels)
    for label in with_minus:
        if _Cell.NO in label.meanings or (any_zero and _Cell.BLANK in label.meanings):
            where = "" if _Cell.NO in label.meanings else " in other labels"
            raise DataError(
                f"The label {shown(label.name)} is not binary: {label.example(table, _Cell.MINUS_ONE)}, "
                f"beside 0{where}. Say whether -1 means not known (--unknown -1), no (--negative -1) or yes "
                "(--positive -1)."
            )
    if with_minus and (any_zero or any(_Cell.BLANK in label.meanings for label in labels)):
        table.notes.append(
            f"In {listed(label.name for label in with_minus)}, -1 is read as no. If it means not known, say "
            "so (--unknown -1)."
        )


def _blank_meanings(labels: list[_Label], options: ReadOptions, notes: list[str]) -> dict[str, str]:
    """Decide what each label's blanks mean: no where nothing else says no, and otherwise not known."""
    gappy = [label for label in labels if _Cell.BLANK in label.meanings]
    names = [label.name for label in gappy]
    if options.blank:
        return dict.fromkeys(names, options.blank)
    says_no = any(label.says_no for label in gappy)
    says_yes = any(_VALUES.get(meaning) == 1 for label in gappy for meaning in label.meanings)
    if says_yes and not says_no:
        ticked = names
    else:
        ticked = [label.name for label in gappy if label.has_ticks and not label.says_no]
    if ticked:
        notes.append(
            f"Read as ticks, with an empty or missing cell for no: {listed(ticked)}. If it means not known, "
            "say so (--blank unknown)."
        )
    if says_no:
        notes.append(
            f"An empty cell in {listed(name for name in names if name not in ticked)} is read as not "
            "known. If it means no, say so (--blank no)."
        )
    return dict.fromkeys(names, "unknown") | dict.fromkeys(ticked, "no")
