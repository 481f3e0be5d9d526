"""Which reader a file needs. Its content decides, and each reader gives a `Table`."""

from dataclasses import replace

from cml_core import progress
from cml_core.data.messages import naming
from cml_core.io.arff import looks_like_arff, read_arff
from cml_core.io.delimited import read_delimited, split_single_column
from cml_core.io.files import File
from cml_core.io.grid import Grid
from cml_core.io.layout import lay_out
from cml_core.io.libsvm import looks_like_libsvm, read_libsvm
from cml_core.io.records import looks_like_fasttext, looks_like_json, read_fasttext, read_json, read_parquet
from cml_core.io.table import Hints, Table
from cml_core.io.text import USUAL_ENCODINGS, check_is_data, plain_text
from cml_core.io.workbook import read_workbook

_PARQUET_OPENING = b"PAR1"
_XLS_OPENING = b"\xd0\xcf\x11\xe0"
_SHARE_OF_SPLITTING = 0.6


def read_table(file: File, hints: Hints) -> Table:
    notes: list[str] = []
    with naming(file.name):
        with progress.stage(0, _SHARE_OF_SPLITTING):
            found = _read(file, hints, notes)
        if isinstance(found, Table):
            return found
        with progress.stage(_SHARE_OF_SPLITTING, 1):
            return lay_out(file.name, split_single_column(found, hints, notes), hints, notes)


def _read(file: File, hints: Hints, notes: list[str]) -> Table | Grid:
    if file.is_zip or file.content.startswith(_XLS_OPENING):
        return read_workbook(file, hints, notes)
    if file.content.startswith(_PARQUET_OPENING) and b"\0" in file.content[:1000]:
        return read_parquet(file.name, file.content, hints, notes)
    text, encoding = plain_text(file.content, hints.encodings)
    if hints.encodings == USUAL_ENCODINGS and encoding == "cp1252":
        notes.append(
            "The file was read as Windows-1252. If names look wrong, name its encoding (--encoding)."
        )
    check_is_data(text)
    found: Table | Grid
    if file.is_arff or looks_like_arff(text):
        found = read_arff(file.name, text, notes)
    elif looks_like_json(text):
        found = read_json(file.name, text, hints, notes)
    elif looks_like_fasttext(text):
        found = read_fasttext(file.name, text, notes)
    elif looks_like_libsvm(text):
        found = read_libsvm(file.name, text, notes)
    else:
        found = read_delimited(text, hints)
    found.storage = replace(found.storage, encoding=encoding)
    return found
