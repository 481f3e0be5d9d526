"""Change some cells of a workbook.

XLSX and ODS are changed in their XML. A library that loads and saves a workbook would lose its charts and the
results of its formulas.
"""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from itertools import pairwise
from typing import Any
from xml.sax.saxutils import escape

from defusedxml import minidom
from python_calamine import CellError

from cml_core.errors import DataError
from cml_core.export.corrections.texts import IN_ONE_CELL, Changes, one_row_each, typed
from cml_core.io.files import File
from cml_core.io.table import Merge, Table
from cml_core.io.workbook import column_number, read_sheets, sheet_members

Cells = dict[tuple[int, int], Any]
"""New values by row and column, from 0."""

_ROW = re.compile(r'<((?:\w+:)?)row\b[^>]*?\br="(\d+)"[^>]*?(?:/>|>(.*?)</\1row>)', re.DOTALL)
_CELL = re.compile(r'<((?:\w+:)?)c\b([^>]*?\br="([A-Z]+)\d+"[^>]*?)(?:/>|>(.*?)</\1c>)', re.DOTALL)
_MERGE = re.compile(r'<(?:\w+:)?mergeCell\s+ref="([A-Z]+)(\d+):[A-Z]+\d+"\s*/>')
_CALCULATION = re.compile(rb"<(?:\w+:)?calcPr\b(?![^>]*fullCalcOnLoad)")
_CALCULATION_ORDER = "xl/calcChain.xml"
_XLS_DATES = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
}


def with_members(archive: zipfile.ZipFile, changed: dict[str, Any]) -> bytes:
    """Copy an archive, with these members' contents replaced. None removes one."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as copy:
        for entry in archive.infolist():
            member = changed[entry.filename] if entry.filename in changed else archive.read(entry)
            if member is not None:
                copy.writestr(entry, member)
    return content.getvalue()


def _new_cells(content: bytes, table: Table, changes: Changes) -> tuple[Cells, list[Merge]]:
    """Return the new values, and the merged cells that must come apart because one of their rows changes."""
    if table.storage.separator:
        raise DataError(IN_ONE_CELL)
    sheets = read_sheets(File(table.name, content), [])[1]
    values = next(sheet.values for sheet in sheets if sheet.name == table.storage.sheet)
    cells: Cells = {}
    for line, texts in one_row_each(changes).items():
        for name, text in texts.items():
            row = line - 1
            column = table.storage.places[name]
            old = values[row][column]
            cells[row, column] = typed(text, is_text=isinstance(old, str) and old != "")
    parted = [
        merge
        for merge in table.storage.merges
        if any(merge.top <= row <= merge.bottom and column == merge.left for row, column in cells)
    ]
    for merge in parted:
        for row in range(merge.top, merge.bottom + 1):
            if row + 1 in table.lines:
                cells.setdefault((row, merge.left), values[merge.top][merge.left])
    return cells, parted


def xlsx(content: bytes, table: Table, changes: Changes) -> bytes:
    cells, parted = _new_cells(content, table, changes)
    by_row: dict[int, dict[int, Any]] = {}
    for (row, column), value in cells.items():
        by_row.setdefault(row + 1, {})[column + 1] = value
    corners = {(merge.top + 1, merge.left + 1) for merge in parted}

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        member = sheet_members(archive)[str(table.storage.sheet)]
        sheet = _ROW.sub(lambda row: _xlsx_row(row, by_row.get(int(row[2]))), archive.read(member).decode())
        if parted:
            sheet = _MERGE.sub(
                lambda at: "" if (int(at[2]), column_number(at[1])) in corners else at[0], sheet
            )
            sheet = re.sub(r'(mergeCells) count="\d+"', r"\1", sheet)
            sheet = re.sub(r"<((?:\w+:)?mergeCells)>\s*</\1>", "", sheet)
        # Formulas over the changed cells hold their old results, so the spreadsheet is asked for new ones.
        book = _CALCULATION.sub(rb'\g<0> fullCalcOnLoad="1"', archive.read("xl/workbook.xml"))
        changed: dict[str, Any] = {member: sheet.encode(), "xl/workbook.xml": book}
        # This lists the cells with formulas, of which one may now be a value. Excel makes it anew.
        if _CALCULATION_ORDER in archive.namelist():
            changed[_CALCULATION_ORDER] = None
            for index in ("[Content_Types].xml", "xl/_rels/workbook.xml.rels"):
                changed[index] = re.sub(rb"<[^<>]*calcChain\.xml[^<>]*/>", b"", archive.read(index))
        return with_members(archive, changed)


def _xlsx_row(row: re.Match[str], values: dict[int, Any] | None) -> str:
    if not values:
        return row[0]
    from xlsxwriter.utility import xl_rowcol_to_cell

    prefix = row[1]
    old = {column_number(cell[3]): cell for cell in _CELL.finditer(row[3] or "")}
    cells = {column: cell[0] for column, cell in old.items()}
    for column, value in values.items():
        address = xl_rowcol_to_cell(int(row[2]) - 1, column - 1)
        if column in old and re.search(r"<(\w+:)?f\b[^>]*\bref=", old[column][0]):
            raise DataError(f"The formula in {address} is shared with other cells, so it cannot be replaced.")
        style = re.search(r'\ss="\d+"', old[column][2]) if column in old else None
        kind, body = _xlsx_value(value)
        body = re.sub("<(/?)", rf"<\1{prefix}", body)
        cells[column] = f'<{prefix}c r="{address}"{style[0] if style else ""}{kind}>{body}</{prefix}c>'
    opening = re.sub(r'\sspans="[^"]*"', "", row[0].partition(">")[0].removesuffix("/"))
    return f"{opening}>{''.join(cells[column] for column in sorted(cells))}</{prefix}row>"


def _xlsx_value(value: Any) -> tuple[str, str]:
    if value in ("", None):
        return "", ""
    if isinstance(value, bool):
        return ' t="b"', f"<v>{value:d}</v>"
    if isinstance(value, int | float):
        return "", f"<v>{value}</v>"
    return ' t="inlineStr"', f'<is><t xml:space="preserve">{escape(str(value))}</t></is>'


def ods(content: bytes, table: Table, changes: Changes) -> bytes:
    cells, _ = _new_cells(content, table, changes)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        document = minidom.parseString(archive.read("content.xml"))
        sheets = document.getElementsByTagName("table:table")
        sheet = next(each for each in sheets if each.getAttribute("table:name") == table.storage.sheet)
        rows = _single(sheet.getElementsByTagName("table:table-row"), "rows", {row for row, _ in cells})
        for place, row in rows:
            columns = {column for at, column in cells if at == place}
            elements = [node for node in row.childNodes if node.nodeType == node.ELEMENT_NODE]
            width = sum(int(cell.getAttribute("table:number-columns-repeated") or 1) for cell in elements)
            for _ in range(width, max(columns) + 1):  # a row may end early
                elements.append(row.appendChild(document.createElement("table:table-cell")))
            for column, cell in _single(elements, "columns", columns):
                _set_ods_value(document, cell, cells[place, column])
        return with_members(archive, {"content.xml": document.toxml("utf-8")})


def _single(elements: list[Any], kind: str, places: set[int]) -> Iterator[tuple[int, Any]]:
    """Yield the rows or cells at these places. ODS writes equal ones once, so those are first split up."""
    repeated = f"table:number-{kind}-repeated"
    start = 0
    for element in list(elements):
        end = start + int(element.getAttribute(repeated) or 1)
        inside = [place for place in places if start <= place < end]
        cuts = sorted({start, end, *inside, *(place + 1 for place in inside)})
        for first, after in pairwise(cuts) if inside else ():
            piece = element.parentNode.insertBefore(element.cloneNode(deep=True), element)
            piece.setAttribute(repeated, str(after - first))
            if first in places:
                piece.removeAttribute(repeated)
                yield first, piece
        if inside:
            element.parentNode.removeChild(element)
        start = end


def _set_ods_value(document: Any, cell: Any, value: Any) -> None:
    cell.tagName = cell.nodeName = "table:table-cell"  # it may have been covered by a merged one
    for name in set(cell.attributes.keys()) - {"table:style-name", "table:content-validation-name"}:
        cell.removeAttribute(name)
    for child in [node for node in cell.childNodes if node.nodeName == "text:p"]:
        cell.removeChild(child)
    if value in ("", None):
        return
    if isinstance(value, bool):
        attributes = {"value-type": "boolean", "boolean-value": str(value).lower()}
    elif isinstance(value, int | float):
        attributes = {"value-type": "float", "value": str(value)}
    else:
        attributes = {"value-type": "string"}
    for name, text in attributes.items():
        cell.setAttribute(f"office:{name}", text)
    for line in str(value).split("\n"):
        cell.appendChild(document.createElement("text:p")).appendChild(document.createTextNode(line))


def xls(content: bytes, table: Table, changes: Changes) -> bytes:
    """Write every sheet's values anew. This old format cannot be changed in place, so its styles are lost."""
    import xlwt

    cells, parted = _new_cells(content, table, changes)
    styles = {kind: xlwt.easyxf(num_format_str=form) for kind, form in _XLS_DATES.items()}
    book = xlwt.Workbook()
    for sheet in read_sheets(File(table.name, content), [])[1]:
        is_changed = sheet.name == table.storage.sheet
        copy = book.add_sheet(sheet.name, cell_overwrite_ok=True)
        copy.visibility = int(not sheet.is_visible)
        for merge in sheet.merges:
            if not (is_changed and merge in parted):
                copy.merge(merge.top, merge.bottom, merge.left, merge.right)
        for row, values in enumerate(sheet.values):
            for column, value in enumerate(values):
                value = cells.get((row, column), value) if is_changed else value
                if isinstance(value, CellError):
                    copy.row(row).set_cell_error(column, value.value.replace("#N/A", "#N/A!"))
                elif isinstance(value, datetime.timedelta):
                    copy.write(
                        row, column, value / datetime.timedelta(1), xlwt.easyxf(num_format_str="[h]:mm:ss")
                    )
                elif value not in ("", None):
                    copy.write(row, column, value, styles.get(type(value), xlwt.Style.default_style))
    corrected = io.BytesIO()
    book.save(corrected)
    return corrected.getvalue()
