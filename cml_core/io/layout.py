"""From a grid to a table: leave out what stands above and below it, and name its columns."""

import re
from dataclasses import replace

import numpy as np

from cml_core.data.messages import at_line, listed, shown
from cml_core.errors import DataError
from cml_core.io.formula_marks import unmarked
from cml_core.io.grid import Grid, Row
from cml_core.io.header import check_header, find_header, usual_width
from cml_core.io.table import Format, Hints, Table, TextColumn, reported
from cml_core.io.values import DASHES, clean, read_number
from cml_core.wording import count

_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|totaal|totale|average|mean):?", re.IGNORECASE)
_PHRASE = re.compile(r"[^\W\d]{2}:? \w")
_UNNAMED = re.compile(r"(Unnamed: \d+(\.\d+)?)?")
_LEAST_COLUMNS_ABOVE_FOOTNOTES = 3
# A total is a little out once some cells above it have been corrected.
_STALE_TOTAL = 0.05


def lay_out(name: str, grid: Grid, hints: Hints, notes: list[str]) -> Table:
    if not grid.rows:
        raise DataError("The table is empty: there is no data in it.")
    as_typed = unmarked if grid.storage.format == Format.DELIMITED else str
    if hints.header or grid.rows[0].count_known_names(hints):
        header, body = _header_and_body(grid.rows, hints, notes)
        header_line = header.line
        names = [" ".join(clean(as_typed(cell)).splitlines()) for cell in header.cells]
        if _has_row_names(body, len(names), grid.storage.separator):
            names.insert(0, "")
    else:
        header_line = None
        body = grid.rows
        names = [f"column {place}" for place in range(1, usual_width(body) + 1)]

    lines = np.array([row.line for row in body])
    cells = _rectangle(body, names)
    table = Table(name, {}, lines, notes, header_line=header_line)
    table.blank_lines = [line for line in grid.blank_lines if (header_line or 0) < line < lines[-1]]
    places = _name_columns(table, names, cells)
    table.storage = replace(grid.storage, places=places)
    for title, place in reported(places.items()):
        table.columns[title] = TextColumn.from_texts(title, cells[:, place], lines, as_typed)
    return table


def _header_and_body(rows: list[Row], hints: Hints, notes: list[str]) -> tuple[Row, list[Row]]:
    if len(rows) > 2 and all(cell.startswith('{"ImportId"') for cell in rows[2].cells if cell):
        notes.append(
            f"Lines {rows[1].line} and {rows[2].line} belong to Qualtrics's header and are left out."
        )
        rows = [rows[0], *rows[3:]]
    start = find_header(rows, hints)
    header = rows[start]
    if start:
        notes.append(
            f"The column names are on line {header.line}; {count(start, 'line')} of text above it skipped."
        )
    body = _without_asides(header, rows[start + 1 :], notes)
    if not body:
        raise at_line(
            header.line, "the header has no rows after it, so there is no data: the table is empty."
        )
    check_header(rows[start - 1] if start else None, header, body, hints)
    return header, body


def _without_asides(header: Row, body: list[Row], notes: list[str]) -> list[Row]:
    """Leave out a line of dashes, the header of a second export, footnotes and totals."""
    if body and all(cell.strip() in ("", *DASHES) for cell in body[0].cells):
        notes.append(f"Line {body.pop(0).line} holds only dashes and is left out.")
    again = {row.line for row in body if row.cells == header.cells}
    # Where a ticked box holds its own name, a row that ticks them all is the header over again.
    if again and not _holds_only_names(header, body):
        notes.append(f"The header comes again, first on line {min(again)}, and is left out there.")
        body = [row for row in body if row.line not in again]
    if n_footnotes := _count_footnotes(header, body):
        notes.append(f"The text below the table, from line {body[-n_footnotes].line} on, is left out.")
        body = body[:-n_footnotes]
    if len(body) > 1 and _is_total(body[-1], body[:-1]):
        notes.append(f"Line {body.pop().line} holds totals and is left out.")
    return body


def _holds_only_names(header: Row, body: list[Row]) -> bool:
    return {cell for row in body for cell in row.cells} <= {"", "0", *header.cells}


def _count_footnotes(header: Row, body: list[Row]) -> int:
    """Count the last rows that are lone phrases, which a blank line sets apart from the table."""
    if sum(map(bool, header.cells)) < _LEAST_COLUMNS_ABOVE_FOOTNOTES:
        return 0
    found = 0
    for at in range(len(body) - 1, 0, -1):
        filled = [cell.strip() for cell in body[at].cells if cell.strip()]
        if len(filled) > 1 or not _PHRASE.search(filled[0]):
            break
        above = body[at - 1]
        end_of_above = above.line + sum(cell.count("\n") for cell in above.cells)
        if body[at].line > end_of_above + 1:
            found = len(body) - at
    return found


def _is_total(row: Row, above: list[Row]) -> bool:
    """Find a row called "Total" in which some number is the sum, mean or count of the cells above it."""
    title = clean(next(filter(str.strip, row.cells)))
    if not _TOTAL.fullmatch(title):
        return False
    for total, *cells in zip(row.cells, *(other.cells for other in above), strict=False):
        values = [_number(cell) for cell in cells if cell.strip()]
        if values and _number(total) not in (0, 1):
            counts = [] if any(np.isfinite(values)) else [len(values), len(above)]
            if np.isclose(_number(total), [sum(values), np.mean(values), *counts], rtol=_STALE_TOTAL).any():
                return True
    return False


def _number(cell: str) -> float:
    return read_number(cell.strip().replace(",", "."), ".")


def _has_row_names(body: list[Row], n_names: int, separator: str | None) -> bool:
    """Find R's row names, above which it writes neither a name nor a separator."""
    if not all(len(row.cells) == n_names + 1 and row.cells[-1] for row in body):
        return False
    firsts = [row.cells[0] for row in body]
    # With commas, one cell too many is more likely an unquoted comma.
    return _counts_rows(firsts) or (separator in ("\t", " ") and len(set(firsts)) == len(firsts))


def _counts_rows(cells: list[str]) -> bool:
    return any(all(cell.strip() == str(n) for n, cell in enumerate(cells, first)) for first in (0, 1))


def _rectangle(body: list[Row], names: list[str]) -> np.ndarray:
    """Put the cells in an array. Separators at the end of the header, or of most rows, add no column."""
    width = len(names)
    n_named = max((place + 1 for place, name in enumerate(names) if name), default=0)
    usual = usual_width(body)
    grid = np.full((len(body), width), "", dtype=object)
    for target, (line, cells) in zip(grid, reported(body), strict=True):
        sizes = f"{len(cells):,} for {n_named:,} columns" if len(cells) != width else ""
        if len(cells) < n_named:
            advice = "Leave an empty cell between separators for a missing value."
            raise at_line(line, f"the row has too few values: {sizes}, in {listed(cells)}. {advice}")
        if len(cells) > width and (len(cells) != usual or any(map(str.strip, cells[width:]))):
            advice = "Put a value that contains the separator in double quotes."
            raise at_line(line, f"the row has too many values: {sizes}, in {listed(cells)}. {advice}")
        target[: len(cells)] = cells[:width]
    return grid


def _name_columns(table: Table, names: list[str], cells: np.ndarray) -> dict[str, int]:
    """Give each column that is kept a name of its own, and return its place in the row by that name."""
    places: dict[str, int] = {}
    taken = set(names)
    for place, name in enumerate(names):
        if _UNNAMED.fullmatch(name):
            if not any(map(str.strip, cells[:, place])):
                continue
            if not places and _counts_rows(cells[:, place].tolist()):
                table.notes.append(
                    f"Column {place + 1} has no name and only numbers the rows, so it is left out."
                )
                table.counts_from = int(cells[0, place])
                continue
            name = "index" if not places and "index" not in taken else f"column {place + 1}"
            if not places:
                table.index_column = name
            table.notes.append(f"Column {place + 1} has no name and is called {shown(name)}.")
        if name in places:
            namesakes = table.namesakes.setdefault(name, [name])
            numbered = f"{name} ({len(namesakes) + 1})"
            while numbered in taken:
                numbered += "+"
            namesakes.append(numbered)
            name = numbered
        places[name] = place
    if table.namesakes:
        table.notes.append(
            f"Several columns are named {listed(table.namesakes)}, so the later ones are numbered."
        )
    return places
