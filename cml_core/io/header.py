"""Which row holds the column names, and whether the names are missing or go on for a second line."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from cml_core.data.messages import NO_HEADER, at_line, listed
from cml_core.data.roles import count_words, is_named_like_identifier
from cml_core.errors import DataError
from cml_core.io.grid import Row
from cml_core.io.table import Hints
from cml_core.io.values import NO_NUMBER, WORDS, clean, is_code_list, is_number

HEADER_WITHIN = 50
"""The header is among this many rows from the top."""

_LEAST_COUNTED_NAMES = 3
_WORDS_IN_A_SENTENCE = 4
_QUESTION = re.compile(r"\?$|^(What|Which|How|Where|Who|When|Why|Please|Select) ")
_QUESTION_NUMBER = re.compile(r"Q\d")
_SURVEY_HEADINGS = ("Response ID", "ResponseID", "Start Date", "Response", "Open-Ended Response")


class _Top:
    """The first rows of a grid. The lower half of them is data, and shows the table's shape."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = [Row(line, list(map(clean, cells))) for line, cells in rows[: 2 * HEADER_WITHIN]]
        self.filled = [{place for place, cell in enumerate(row.cells) if cell} for row in self.rows]
        lower = range(len(self.rows) // 2, len(self.rows))
        self.width = usual_width([self.rows[at] for at in lower])
        self.regular = [at for at in lower if len(self.rows[at].cells) == self.width]
        self.used: set[int] = set().union(*(self.filled[at] for at in self.regular))

    def candidates(self) -> list[int]:
        """List the rows that fill most of the columns in use."""
        found = [
            at for at, filled in enumerate(self.filled[:HEADER_WITHIN]) if len(filled) > len(self.used) / 2
        ]
        names_one_column = len(self.used) == 2 and self.filled[0] == {max(self.used)}
        if names_one_column and len(self.rows[0].cells) == self.width:
            return [0, *found]  # the other column is an index without a name
        return found

    def spans(self, at: int) -> bool:
        """Say whether the row fills every column but the first, which may be an index without a name."""
        return self.used - {min(self.used)} <= self.filled[at]

    def numeric_columns(self, below: int) -> list[int]:
        body = [self.rows[at] for at in self.regular if at > below] or [self.rows[self.regular[-1]]]
        return [place for place in sorted(self.used) if _holds_values({row.cells[place] for row in body})]

    def cells(self, at: int, places: list[int]) -> list[str]:
        return [self.rows[at].cells[place] for place in places if place in self.filled[at]]

    def has_words_in(self, at: int, places: list[int]) -> bool:
        cells = self.cells(at, places)
        return bool(cells) and not any(map(_could_be_value, cells))

    def is_like_a_title(self, at: int) -> bool:
        """Say whether the row is set apart, has another width, or has gaps or repeats, as group names do."""
        row = self.rows[at]
        is_set_apart = self.rows[at + 1].line > row.line + 1
        return is_set_apart or len(row.cells) != self.width or len(set(row.cells) - {""}) < len(self.used)


def usual_width(rows: list[Row]) -> int:
    return Counter(len(row.cells) for row in rows).most_common(1)[0][0]


def find_header(rows: list[Row], hints: Hints) -> int:
    """Find the row with the expected names, or else the first that spans the table and is no title."""
    top = _Top(rows)
    candidates = top.candidates()
    if not candidates or not top.used:
        return 0
    best_named = max(candidates, key=lambda at: top.rows[at].count_known_names(hints))
    if top.rows[best_named].count_known_names(hints):
        return best_named
    spanning = [at for at in candidates if top.spans(at)]
    if not spanning:
        return candidates[0]

    # A header has words above the columns of numbers. So may a title, but then the next row has them too.
    at = spanning[0]
    numeric = top.numeric_columns(below=at + 1)
    while at + 1 in spanning and top.has_words_in(at + 1, numeric):
        if top.has_words_in(at, numeric) and not top.is_like_a_title(at):
            break
        at += 1

    above_numbers = top.cells(at, numeric)
    if len(rows) > 1 and above_numbers and all(map(_could_be_value, above_numbers)):
        earlier = [other for other in candidates if other < at and top.has_words_in(other, numeric)]
        if earlier:
            return earlier[-1]
        if not _count_up(above_numbers):
            raise _no_header(top.rows[at])
    return at


def check_header(above: Row | None, header: Row, body: list[Row], hints: Hints) -> None:
    """Refuse a header that is really the first row of data, or is one of two lines of names."""
    if above and _is_lower_half(above, header):
        raise _second_header(header)
    rows = [row for row in body[:HEADER_WITHIN] if len(row.cells) == len(header.cells)]
    if len(rows) < 3 or rows[0] is not body[0]:
        return
    names = list(map(clean, header.cells))
    columns = [list(map(clean, cells)) for cells in zip(*(row.cells for row in rows), strict=True)]
    if _is_second_header(names, columns):
        raise _second_header(body[0])
    n_alike = sum(map(_is_like_its_cells, names, columns))
    if n_alike >= 2 and not header.count_known_names(hints):
        raise _no_header(header)


def _is_lower_half(above: Row, header: Row) -> bool:
    """Find SurveyMonkey's second line, which names the options and has nothing below the identifier."""
    is_below_identifier = not header.cells[0] and is_named_like_identifier(above.cells[0])
    return is_below_identifier or header.cells.count("Response") > 1 or "Open-Ended Response" in header.cells


def _second_header(row: Row) -> DataError:
    filled = [cell for cell in row.cells if cell.strip()]
    return at_line(
        row.line,
        f"there is a second header line ({listed(filled, 3)}). The two-line headers of "
        "survey tools, and lines of units, are not read. Keep one line, with a name for each column.",
    )


def _no_header(row: Row) -> DataError:
    return at_line(
        row.line, f"there are values ({listed(row.cells, 4)}) where the column names should be. {NO_HEADER}"
    )


def _could_be_value(cell: str) -> bool:
    """Say whether the cell is a number, a yes or no, or missing. A lone "n" or "y" may well be a name."""
    is_answer = len(cell) > 1 and cell.lower() in WORDS
    return is_answer or cell.lower() in NO_NUMBER or is_number(cell) or is_code_list(cell)


def _holds_values(cells: Collection[str]) -> bool:
    return any(cell.lower() not in NO_NUMBER for cell in cells) and all(map(_could_be_value, cells))


def _count_up(cells: list[str]) -> bool:
    """Say whether numbers count up, as years or pandas's default names do. Only then are they names."""
    if len(cells) < _LEAST_COUNTED_NAMES or not all(re.fullmatch(r"\d{1,9}", cell) for cell in cells):
        return False
    return set(np.diff(list(map(int, cells)))) == {1}


def _is_like_its_cells(name: str, cells: list[str]) -> bool:
    """Say whether a column's name is an identifier, some tags or a sentence, just like the cells below it."""
    distinct = set(cells) - {""}
    if len(distinct) < 3 or not name:
        return False
    if count_words(name) >= _WORDS_IN_A_SENTENCE and len(distinct) > 0.9 * len(cells):
        are_sentences = np.median([count_words(cell) for cell in distinct]) >= _WORDS_IN_A_SENTENCE
        return bool(are_sentences) and not _QUESTION.search(name)
    if is_number(name):
        return False
    if re.search(r"\d", name) and all(_shape(cell) == _shape(name) for cell in distinct):
        return True
    return _pieces(name) <= set().union(*map(_pieces, distinct))


def _shape(cell: str) -> str:
    """Give "T-17" and "T-204" one shape, and so any two codes of letters and digits that are as long."""
    return "x" * len(cell) if re.fullmatch(r"[\w-]{6,}", cell) else re.sub(r"\d+", "0", cell)


def _pieces(cell: str) -> set[str]:
    return {piece.strip(" []'\"") for piece in re.split("[;,|]", cell)}


def _is_second_header(names: list[str], columns: list[list[str]]) -> bool:
    """Say whether the first row holds questions, options or units, and not answers."""
    firsts = [cells[0] for cells in columns]
    rests = [cells[1:] for cells in columns]
    has_values = any(
        is_number(first) and _holds_values(rest) for first, rest in zip(firsts, rests, strict=True)
    )
    if not has_values and sum(map(_stands_out, names, firsts, rests)) > 1:
        return True
    # SurveyMonkey names a question once, with its options below, and has nothing below the identifier.
    has_nameless_options = any(first and not name for name, first in zip(names[1:], firsts[1:], strict=True))
    if has_nameless_options and not firsts[0] and all(rests[0]):
        return True
    return any(map(_is_survey_heading, names, firsts, rests))


def _stands_out(name: str, first: str, rest: list[str]) -> bool:
    """Find words over numbers, a question over answers, or a phrase over a numbered question's choices."""
    if not first or first in rest:
        return False
    if _holds_values(rest):
        return not _could_be_value(first)
    if _QUESTION.search(first):
        return not any(map(_QUESTION.search, rest))
    is_phrase = first.count(" ") > 1 and "," not in first
    are_choices = len(set(rest)) < (len(rest) + 2) / 3
    return bool(_QUESTION_NUMBER.match(name)) and is_phrase and are_choices


def _is_survey_heading(name: str, first: str, rest: list[str]) -> bool:
    is_long_question = first.endswith("?") and all(len(cell) < len(first) / 2 for cell in rest)
    is_heading = first in _SURVEY_HEADINGS or (bool(_QUESTION_NUMBER.match(name)) and is_long_question)
    return is_heading and first not in rest
