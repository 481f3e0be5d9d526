"""The readers. Each turns one unpacked file into a `Table`; `loading` makes a `Dataset` of that."""

from cml_core import progress
from cml_core.data.messages import naming
from cml_core.io.arff import looks_like_arff, read_arff
from cml_core.io.delimited import read_delimited, split_single_column
from cml_core.io.files import File
from cml_core.io.layout import lay_out
from cml_core.io.libsvm import looks_like_libsvm, read_libsvm
from cml_core.io.table import Hints, Table
from cml_core.io.text import check_is_data, plain_text
from cml_core.io.workbook import read_workbook


def read_table(file: File, hints: Hints) -> Table:
    notes: list[str] = []
    with naming(file.name):
        with progress.stage(0, 0.6):
            if file.is_zip:
                rows, separator = read_workbook(file, hints, notes), None
            else:
                text = plain_text(file.content, notes, hints.encoding, hints.other_encoding)
                check_is_data(text)
                if file.is_arff or looks_like_arff(text):
                    return read_arff(file.name, text, notes)
                if looks_like_libsvm(text):
                    return read_libsvm(file.name, text, notes)
                rows, separator = read_delimited(text)
        with progress.stage(0.6, 1):
            rows, separator = split_single_column(rows, hints, notes) or (rows, separator)
            return lay_out(file.name, rows, separator, hints, notes)
