"""A workbook's table as rows of cells."""

import io
import re
import zipfile
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from cml_core import progress
from cml_core.data.messages import listed, shown
from cml_core.errors import DataError
from cml_core.io import limits
from cml_core.io.files import File, open_zip, read_member
from cml_core.io.layout import HEADER_WITHIN, Row, known_names
from cml_core.io.table import Hints, reported

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br\s*=\s*["']([A-Za-z]+)(\d+)["'][^<>]*+(?<!/)>""")
_UNSAVED_FORMULA = re.compile(
    rb"""<c r="([A-Z]+\d+)"(?![^<>]*t="str")[^<>]*><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>"""
)


def read_workbook(file: File, hints: Hints, notes: list[str]) -> list[Row]:
    """The sheet that has the expected column names, else the fullest."""
    with open_zip(file) as archive:
        _inspect(archive, notes)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.content))
        grids = {
            sheet.name: book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in calamine's Rust is not an Exception
        raise DataError(f"The workbook is damaged ({error}). Save it again, as .xlsx or CSV.") from None
    sheets = {name: rows for name, grid in grids.items() if (rows := _rows(grid))}
    if not sheets:
        raise DataError("The workbook is empty: there is no data in it.")
    chosen = max(sheets, key=lambda name: _sheet_score(sheets[name], hints))
    if others := [name for name in sheets if name != chosen]:
        notes.append(
            f"The sheet {shown(chosen)} was read, and not {listed(others)}. Save another alone to use it."
        )
    return sheets[chosen]


def _inspect(archive: zipfile.ZipFile, notes: list[str]) -> None:
    """calamine fills the whole rectangle around a sheet's cells, so its size is checked first."""
    if "xl/workbook.xml" not in archive.namelist():
        raise DataError("This document is not an .xlsx workbook. Save the table as .xlsx or CSV.")
    area = 0
    for entry in archive.infolist():
        content = read_member(archive, entry)
        height = width = 0
        for cell in _FILLED_CELL.finditer(content):
            if cell[1] == b"A":
                progress.report(0)
            height, width = max(height, int(cell[2][:12])), max(width, _column_number(cell[1][:6]))
        area += height * width
        limits.check(height - HEADER_WITHIN, limits.MAX_ROWS, "rows")
        limits.check(area, limits.MAX_SHEET_CELLS, "cells between A1 and the last one filled")
        if formula := _UNSAVED_FORMULA.search(content):
            notes.append(
                f"Formulas such as the one in cell {formula[1].decode()} have no saved result and count as "
                "missing. Open the workbook in a spreadsheet program and save it."
            )


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.upper():
        number = 26 * number + letter - ord("A") + 1
    return number


def _rows(grid: list[list[Any]]) -> list[Row]:
    rows = (Row(line, [_text(cell) for cell in cells]) for line, cells in enumerate(reported(grid), start=1))
    return [row for row in rows if any(map(str.strip, row.cells))]


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    # A fourth decimal keeps 1.234 from looking like a thousand to a reader of decimal commas.
    return text + "0" if text[-4:-3] == "." and text[-3:].isdigit() else text


def _sheet_score(rows: list[Row], hints: Hints) -> tuple[int, int]:
    known = max(known_names(row, hints) for row in rows[:HEADER_WITHIN])
    return known, sum(len(row.cells) - row.cells.count("") for row in rows)
