"""The readers. Each turns one unpacked file into a `Table`; `loading` makes a `Dataset` of that."""

from cml_core import progress
from cml_core.data._readers.arff import looks_like_arff, read_arff
from cml_core.data._readers.columns import type_columns
from cml_core.data._readers.delimited import read_delimited, split_single_column
from cml_core.data._readers.files import File
from cml_core.data._readers.layout import lay_out
from cml_core.data._readers.table import Hints, Table
from cml_core.data._readers.text import check_is_data, plain_text
from cml_core.data._readers.workbook import read_workbook
from cml_core.data.messages import naming


def read_table(file: File, hints: Hints) -> Table:
    notes: list[str] = []
    with naming(file.name):
        if file.is_zip:
            with progress.stage(0, 0.4):
                rows, separator = read_workbook(file, hints, notes), None
        else:
            text = plain_text(file.content, notes)
            check_is_data(text)
            if file.is_arff or looks_like_arff(text):
                return read_arff(file.name, text, notes)
            with progress.stage(0, 0.4):
                rows, separator = read_delimited(text)
        with progress.stage(0.4, 0.5):
            rows, separator = split_single_column(rows, hints, notes) or (rows, separator)
            grid = lay_out(rows, hints, notes)
        with progress.stage(0.5, 1):
            columns = type_columns(grid, separator, hints, notes)
        return Table(file.name, columns, grid.lines, notes, index_column=grid.index_column)
