"""The table in an XLSX, XLS or ODS workbook, as a grid."""

import io
import posixpath
import re
import struct
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from defusedxml.ElementTree import fromstring, iterparse
from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from cml_core import progress
from cml_core.data.messages import listed, shown
from cml_core.errors import DataError
from cml_core.io import limits
from cml_core.io.files import File, open_zip, read_member
from cml_core.io.grid import Grid, Row
from cml_core.io.header import HEADER_WITHIN
from cml_core.io.table import Format, Hints, Merge, Storage, reported
from cml_core.io.values import cell_text

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br\s*=\s*["']([A-Za-z]+)(\d+)["'][^<>]*+(?<!/)>""")
_UNSAVED_FORMULA = re.compile(
    rb"""<c r="([A-Z]{1,3})(\d{1,7})"(?![^<>]*t="str")[^<>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>"""
)
# A DIMENSIONS record: the first row and the end of the rows, then the same of the columns.
_XLS_DIMENSIONS = re.compile(rb"\0\x02\x0e\0..\0\0(..[\0\x01]\0.\0.[\0\x01])\0\0", re.DOTALL)
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"


class Sheet(NamedTuple):
    name: str
    is_visible: bool
    values: list[list[Any]]
    merges: list[Merge]


class _Extras(NamedTuple):
    """What calamine does not tell of a sheet: merged cells in ODS, and cells whose value is not known."""

    merges: list[Merge]
    unknown: list[tuple[int, int]]


def read_workbook(file: File, hints: Hints, notes: list[str]) -> Grid:
    """Read the visible sheet that has the expected column names, or else the fullest."""
    form, sheets = read_sheets(file, notes)
    grids = [_grid(sheet, form) for sheet in sheets if sheet.is_visible]
    grids = [grid for grid in grids if grid.rows]
    hidden = [sheet.name for sheet in sheets if not sheet.is_visible and sheet.values]
    on_hidden = f" The hidden sheet {listed(hidden)} was passed over; unhide it to use it." if hidden else ""
    if not grids:
        raise DataError(f"The workbook is empty: there is no data in it.{on_hidden}")
    chosen = max(grids, key=lambda grid: _score(grid, hints))
    others = [grid.storage.sheet for grid in grids if grid is not chosen]
    on_others = f" The sheet {listed(others)} was not; save it alone to use it." if others else ""
    if others or hidden:
        notes.append(f"The sheet {shown(chosen.storage.sheet)} was read.{on_others}{on_hidden}")
    if chosen.storage.merges:
        notes.append("A cell that is merged over several rows holds for each of them.")
    return chosen


def read_sheets(file: File, notes: list[str]) -> tuple[Format, list[Sheet]]:
    """Read every sheet's values. calamine fills the whole rectangle around them, so that is checked first."""
    form, extras = _inspect(file, notes)
    with _reporting_damage():
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.content))
    sheets = []
    area = 0
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        with _reporting_damage():
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=form != Format.ODS)
        last_row, last_column = sheet.end or (0, 0)
        area += (last_row + 1) * (last_column + 1)
        _check_size(last_row, area)
        with _reporting_damage():
            values: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        merges, unknown = extras.get(about.name, _Extras([], []))
        if form != Format.ODS:
            merges = [Merge(*start, *end) for start, end in sheet.merged_cell_ranges]
        for row, column in unknown:
            if row < len(values) and column <= last_column:
                values[row][column] = "#N/A"
        sheets.append(Sheet(about.name, about.visible == SheetVisibleEnum.Visible, values, merges))
    return form, sheets


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit, DataError, progress.Cancelled):
        raise
    except BaseException as error:  # a panic in calamine's Rust is not an Exception
        raise DataError(f"The workbook is damaged ({error}). Save it again, as .xlsx or CSV.") from None


def _check_size(n_rows: int, area: int) -> None:
    limits.check(n_rows - HEADER_WITHIN, limits.MAX_ROWS, "rows")
    limits.check(area, limits.MAX_SHEET_CELLS, "cells between A1 and the last one filled")


def _inspect(file: File, notes: list[str]) -> tuple[Format, dict[str, _Extras]]:
    """Tell the workbook's format, and refuse it if it is too large, without loading it."""
    if not file.is_zip:
        sizes = [struct.unpack("<I2xH", record) for record in _XLS_DIMENSIONS.findall(file.content)]
        _check_size(0, sum(height * width for height, width in sizes))
        return Format.XLS, {}
    with open_zip(file) as archive:
        if "xl/workbook.xml" in archive.namelist():
            return Format.XLSX, _inspect_xlsx(archive, notes)
        if "content.xml" in archive.namelist():
            return Format.ODS, _inspect_ods(archive)
    raise DataError("This document is not a workbook. Save the table as .xlsx or CSV.")


def _inspect_xlsx(archive: zipfile.ZipFile, notes: list[str]) -> dict[str, _Extras]:
    """Check the workbook's size, and find each sheet's formulas that have no saved result."""
    unsaved = {}
    area = 0
    for entry in archive.infolist():
        content = read_member(archive, entry)
        height = width = 0
        for cell in _FILLED_CELL.finditer(content):
            if cell[1] == b"A":
                progress.report(0)
            height = max(height, int(cell[2][:12]))
            width = max(width, column_number(cell[1][:6].decode()))
        area += height * width
        _check_size(height, area)
        if formulas := _UNSAVED_FORMULA.findall(content):
            unsaved[entry.filename] = [(int(row) - 1, column_number(at.decode()) - 1) for at, row in formulas]
            notes.append(
                f"Formulas such as the one in cell {b''.join(formulas[0]).decode()} have no saved result and "
                "count as missing. Open the workbook in a spreadsheet program and save it."
            )
    with _reporting_damage():
        return {name: _Extras([], unsaved.get(member, [])) for name, member in sheet_members(archive).items()}


def sheet_members(archive: zipfile.ZipFile) -> dict[str, str]:
    """Find the member of an XLSX archive that holds each sheet, by the sheet's name."""
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): posixpath.join("xl", link.get("Target", "")) for link in links}
    members = {}
    for sheet in fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        link = next(value for key, value in sheet.attrib.items() if key.endswith("}id"))
        members[sheet.get("name", "")] = posixpath.normpath(targets.get(link, "")).lstrip("/")
    return members


def column_number(letters: str) -> int:
    """Count from 1: A is 1, and AA is 27."""
    number = 0
    for letter in letters.upper():
        number = 26 * number + ord(letter) - ord("A") + 1
    return number


def _inspect_ods(archive: zipfile.ZipFile) -> dict[str, _Extras]:
    """Find each sheet's merged cells and errors, and check its size: ODS can repeat a cell without end."""
    found = {}
    extras = _Extras([], [])
    row = column = height = width = area = 0
    is_filled = False
    with archive.open("content.xml") as stream, _reporting_damage():
        for _, element in iterparse(stream):
            if element.tag in (f"{_ODS}table-cell", f"{_ODS}covered-table-cell"):
                n_rows = int(element.get(f"{_ODS}number-rows-spanned", 1))
                n_columns = int(element.get(f"{_ODS}number-columns-spanned", 1))
                if n_rows > 1:
                    extras.merges.append(Merge(row, column, row + n_rows - 1, column + n_columns - 1))
                if element.get(_ODS_TYPE) == "error":
                    extras.unknown.append((row, column))
                column += int(element.get(f"{_ODS}number-columns-repeated", 1))
                if len(element) or any(name.endswith("value-type") for name in element.attrib):
                    is_filled = True
                    width = max(width, column)
            elif element.tag == f"{_ODS}table-row":
                progress.report(0)
                row += int(element.get(f"{_ODS}number-rows-repeated", 1))
                height = row if is_filled else height
                _check_size(height, area + height * width)
                column = 0
                is_filled = False
                element.clear()
            elif element.tag == f"{_ODS}table":
                found[element.get(f"{_ODS}name", "")] = extras
                extras = _Extras([], [])
                area += height * width
                row = height = width = 0
    return found


def _grid(sheet: Sheet, form: Format) -> Grid:
    rows = [[_text(value) for value in values] for values in reported(sheet.values)]
    # A cell that is merged across columns is a title or a group's name, and belongs to none of them.
    merges = [
        merge
        for merge in sheet.merges
        if merge.top < merge.bottom and merge.top < len(rows) and merge.left < len(rows[0])
    ]
    is_blank = [not any(cells) for cells in rows] if merges else []
    for merge in merges:
        for row in range(merge.top + 1, min(merge.bottom + 1, len(rows))):
            if not is_blank[row]:
                rows[row][merge.left] = rows[merge.top][merge.left]
    grid = Grid(Storage(form, sheet=sheet.name, merges=merges))
    for line, cells in enumerate(rows, start=1):
        grid.add(Row(line, cells))
    return grid


def _text(value: object) -> str:
    return value.value if isinstance(value, CellError) else cell_text(value)


def _score(grid: Grid, hints: Hints) -> tuple[int, int]:
    n_known = max(row.count_known_names(hints) for row in grid.rows[:HEADER_WITHIN])
    n_filled = sum(len(row.cells) - row.cells.count("") for row in grid.rows)
    return n_known, n_filled
