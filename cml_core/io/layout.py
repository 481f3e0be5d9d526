"""Where the table is among the rows: titles above, a header, the body, and totals below."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from cml_core.data.messages import NO_HEADER, at_line, listed, shown
from cml_core.data.roles import is_named_like_identifier
from cml_core.errors import DataError
from cml_core.io.table import Hints, Table, TextColumn, name_key, reported
from cml_core.io.values import DASHES, NO_NUMBER, WORDS, clean, is_code_list, is_number
from cml_core.wording import count

HEADER_WITHIN = 50


class Row(NamedTuple):
    line: int
    cells: list[str]


def known_names(row: Row, hints: Hints) -> int:
    return len(hints.names.intersection(map(name_key, set(row.cells))))


def find_header(all_rows: list[Row], hints: Hints) -> int:
    """The row with the expected names; else the first that spans the table and is not a title."""
    rows = [Row(line, list(map(clean, cells))) for line, cells in all_rows[: 2 * HEADER_WITHIN]]
    filled = [{place for place, cell in enumerate(row.cells) if cell} for row in rows]
    # The lower rows are data, and show the table's shape.
    lower = range(len(rows) // 2, len(rows))
    width = Counter(len(rows[at].cells) for at in lower).most_common(1)[0][0]
    regular = [at for at in lower if len(rows[at].cells) == width]
    used = set().union(*(filled[at] for at in regular))
    wide = [at for at in range(min(len(rows), HEADER_WITHIN)) if len(filled[at]) > len(used) / 2]
    if len(used) == 2 and filled[0] == {max(used)} and len(rows[0].cells) == width:
        wide.insert(0, 0)  # one column, beside an index without a name
    if not wide or not used:
        return 0
    named = max(wide, key=lambda at: known_names(rows[at], hints))
    if known_names(rows[named], hints):
        return named
    # The first column may lack a name, as an index does.
    spanning = [at for at in wide if used - {min(used)} <= filled[at]]
    if not spanning:
        return wide[0]

    at = spanning[0]
    below = [rows[other] for other in regular if other > at + 1] or [rows[regular[-1]]]
    numeric = [place for place in sorted(used) if _holds_values({row.cells[place] for row in below})]

    def over_numbers(at: int) -> list[str]:
        return [rows[at].cells[place] for place in numeric if place in filled[at]]

    def names_numbers(at: int) -> bool:
        return bool(over_numbers(at)) and not any(map(_could_be_value, over_numbers(at)))

    def is_odd(at: int) -> bool:
        """Set apart, of another width, or with gaps or repeats, as titles and group names are."""
        names = set(rows[at].cells) - {""}
        return rows[at + 1].line > rows[at].line + 1 or len(rows[at].cells) != width or len(names) < len(used)

    while at + 1 in spanning and names_numbers(at + 1) and (is_odd(at) or not names_numbers(at)):
        at += 1
    if len(rows) > 1 and over_numbers(at) and all(map(_could_be_value, over_numbers(at))):
        if earlier := [other for other in wide if other < at and names_numbers(other)]:
            return earlier[-1]
        _require_names(rows[at], over_numbers(at))
    return at


def _could_be_value(cell: str) -> bool:
    """A lone "n" or "y" is as likely to be a name."""
    return (
        cell.lower() in NO_NUMBER
        or (len(cell) > 1 and cell.lower() in WORDS)
        or is_number(cell)
        or is_code_list(cell)
    )


def _holds_values(cells: set[str]) -> bool:
    return any(cell.lower() not in NO_NUMBER for cell in cells) and all(map(_could_be_value, cells))


def _require_names(row: Row, over_numbers: list[str]) -> None:
    """Numbers are names only if they count up, as years or pandas's default names do."""
    whole = [int(cell) for cell in over_numbers if cell.isdecimal() and len(cell) < 10]
    if len(whole) < max(len(over_numbers), 3) or set(np.diff(whole)) != {1}:
        raise at_line(
            row.line,
            f"there are values ({listed(row.cells, 4)}) where the column names should be. {NO_HEADER}",
        )


_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|totaal|totale|average|mean):?", re.IGNORECASE)
_PHRASE = re.compile(r"[^\W\d]{2}:? \w")
_QUESTION = re.compile(r"\?$|^(What|Which|How|Where|Who|When|Why|Please|Select) ")
_UNNAMED = re.compile(r"(Unnamed: \d+(\.\d+)?)?")


def lay_out(name: str, rows: list[Row], separator: str | None, hints: Hints, notes: list[str]) -> Table:
    if not rows:
        raise DataError("The table is empty: there is no data in it.")
    if hints.header or known_names(rows[0], hints):
        header, body = _header_and_body(rows, hints, notes)
        names = [" ".join(clean(cell).splitlines()) for cell in header.cells]
        if all(len(row.cells) == len(names) + 1 and row.cells[-1] for row in body):
            firsts = [row.cells[0] for row in body]
            # With commas, one cell too many is more likely an unquoted comma.
            if _counts(firsts) or (separator in ("\t", " ") and len(set(firsts)) == len(firsts)):
                names.insert(0, "")  # R writes no name, and no separator, for its row names
    else:
        header, body = None, rows
        width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
        names = [f"column {place}" for place in range(1, width + 1)]
    line, lines = header and header.line, np.array([row.line for row in body])
    grid = _rectangle(body, names)
    is_counted = _UNNAMED.fullmatch(names[0]) and _counts(grid[:, 0].tolist())
    cells, index_column = _name_columns(names, grid, line or 1, notes)
    columns = {}
    for title, column in reported(cells.items()):
        codes, texts = pd.factorize(column)
        columns[title] = TextColumn(title, codes.astype(np.int32), list(map(clean, texts)), lines)
    return Table(
        name,
        columns,
        lines,
        notes,
        index_column=index_column,
        counts_from=int(grid[0, 0]) if is_counted else None,
        header_line=line,
        separator=separator,
    )


def _header_and_body(rows: list[Row], hints: Hints, notes: list[str]) -> tuple[Row, list[Row]]:
    if len(rows) > 2 and all(cell.startswith('{"ImportId"') for cell in rows[2].cells if cell):
        notes.append(
            f"Lines {rows[1].line} and {rows[2].line} belong to Qualtrics's header and are left out."
        )
        rows = [rows[0], *rows[3:]]
    start = find_header(rows, hints)
    header, body = rows[start], rows[start + 1 :]
    if start:
        notes.append(
            f"The column names are on line {header.line}; {count(start, 'line')} of text above it skipped."
        )
    if body and all(cell.strip() in ("", *DASHES) for cell in body[0].cells):
        notes.append(f"Line {body.pop(0).line} holds only dashes and is left out.")
    if footnotes := _footnotes(header, body):
        notes.append(f"The text below the table, from line {body[-footnotes].line} on, is left out.")
        del body[-footnotes:]
    if len(body) > 1 and _is_total(body[-1], body[:-1]):
        notes.append(f"Line {body.pop().line} holds totals and is left out.")
    if not body:
        raise at_line(
            header.line, "the header has no rows after it, so there is no data: the table is empty."
        )
    is_lower_half = start > 0 and (
        header.cells.count("Response") > 1
        or "Open-Ended Response" in header.cells
        or (not header.cells[0] and is_named_like_identifier(rows[start - 1].cells[0]))
    )
    if is_lower_half or _continues_header(header, body):
        second = header if is_lower_half else body[0]
        raise at_line(
            second.line,
            f"there is a second header line ({listed((cell for cell in second.cells if cell.strip()), 3)}). "
            "The two-line headers of survey tools, and lines of units, are not read. Keep one line, with a "
            "name for each column.",
        )
    return header, body


def _continues_header(header: Row, body: list[Row]) -> bool:
    """Whether the first row holds questions, options or units rather than answers."""
    rows = [
        list(map(clean, row.cells))
        for row in (header, *body[:HEADER_WITHIN])
        if len(row.cells) == len(header.cells)
    ]
    if len(rows) < 4 or len(body[0].cells) != len(header.cells):
        return False
    columns = [(name, first, set(rest)) for name, first, *rest in zip(*rows, strict=True)]
    has_values = any(is_number(first) and _holds_values(rest) for _, first, rest in columns)
    if not has_values and sum(_stands_out(*column, len(rows)) for column in columns) > 1:
        return True
    # SurveyMonkey names a question once, with its options below, and has nothing below the identifier.
    if (
        not columns[0][1]
        and "" not in columns[0][2]
        and any(not name and first for name, first, _ in columns[1:])
    ):
        return True
    return any(
        first not in rest
        and (
            first in ("Response ID", "ResponseID", "Start Date", "Response", "Open-Ended Response")
            or (
                re.match(r"Q\d", name)
                and first.endswith("?")
                and all(len(cell) < len(first) / 2 for cell in rest)
            )
        )
        for name, first, rest in columns
    )


def _stands_out(name: str, first: str, rest: set[str], n_rows: int) -> bool:
    """Words over numbers, a question over answers, or a phrase over the choices of a numbered question."""
    if not first or first in rest:
        return False
    if _holds_values(rest):
        return not _could_be_value(first)
    if _QUESTION.search(first):
        return not any(map(_QUESTION.search, rest))
    return (
        bool(re.match(r"Q\d", name)) and first.count(" ") > 1 and "," not in first and len(rest) < n_rows / 3
    )


def _footnotes(header: Row, body: list[Row]) -> int:
    """How many of the last rows are lone phrases that a blank line sets apart from the table."""
    if sum(map(bool, header.cells)) < 3:
        return 0
    found = 0
    for at in range(len(body) - 1, 0, -1):
        filled = [cell.strip() for cell in body[at].cells if cell.strip()]
        if len(filled) > 1 or not _PHRASE.search(filled[0]):
            break
        above = body[at - 1]
        if body[at].line > above.line + 1 + sum(cell.count("\n") for cell in above.cells):
            found = len(body) - at
    return found


def _is_total(row: Row, above: list[Row]) -> bool:
    """A row called "Total" in which some number is the sum, or the mean, of those above it."""
    if not _TOTAL.fullmatch(clean(next(filter(str.strip, row.cells)))):
        return False
    for place, cell in enumerate(row.cells):
        try:
            total = float(cell.replace(",", "."))
            values = [float(other.cells[place].replace(",", ".") or 0) for other in above]
        except (ValueError, IndexError):
            continue
        if total not in (0, 1) and np.isclose(total, [sum(values), np.mean(values)], rtol=1e-3).any():
            return True
    return False


def _counts(cells: list[str]) -> bool:
    return any(all(cell.strip() == str(n) for n, cell in enumerate(cells, first)) for first in (0, 1))


def _rectangle(body: list[Row], names: list[str]) -> np.ndarray:
    """Separators at the end of the header, or of most rows, add no column."""
    named = max((place + 1 for place, name in enumerate(names) if name), default=0)
    usual = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    width = len(names)
    for line, cells in body:
        padded = len(cells) > width and len(cells) == usual and not any(map(str.strip, cells[width:]))
        if not (named <= len(cells) <= width or padded):
            advice = (
                "Leave an empty cell between separators for a missing value."
                if len(cells) < named
                else "Put a value that contains the separator in double quotes."
            )
            raise at_line(
                line,
                f"the row has too {'few' if len(cells) < named else 'many'} values: {len(cells):,} for "
                f"{named:,} columns, in {listed(cells)}. {advice}",
            )
    grid = np.full((len(body), width), "", dtype=object)
    for target, row in zip(grid, reported(body), strict=True):
        target[: len(row.cells)] = row.cells[:width]
    return grid


def _name_columns(
    names: list[str], cells: np.ndarray, line: int, notes: list[str]
) -> tuple[dict[str, np.ndarray], str | None]:
    columns: dict[str, np.ndarray] = {}
    index_column = None
    for place, (name, column) in enumerate(zip(names, cells.T, strict=True), start=1):
        if _UNNAMED.fullmatch(name):
            if not any(map(str.strip, column)):
                continue
            if not columns and _counts(column.tolist()):
                notes.append(f"Column {place} has no name and only numbers the rows, so it is left out.")
                continue
            name = "index" if not columns and "index" not in names else f"column {place}"
            index_column = index_column if columns else name
            notes.append(f"Column {place} has no name and is called {shown(name)}.")
        if name in columns and re.search(r"(?i)tag|label|component", name):
            raise at_line(
                line,
                f"the column name {shown(name)} appears twice. Tags spread over several columns are not "
                "read: join them in one column, with commas between.",
            )
        if name in columns:
            raise at_line(
                line, f"the column name {shown(name)} appears twice. Rename the duplicate. {NO_HEADER}"
            )
        columns[name] = column
    return columns, index_column
