"""Which cells of a file a correction changes, and the check that it changed nothing else."""

import bz2
import gzip
import io
import zipfile
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from cml_core.data import Dataset
from cml_core.data.frames import for_showing, stack
from cml_core.data.label_edits import CellEdit
from cml_core.data.messages import naming
from cml_core.data.options import ReadOptions
from cml_core.errors import DataError
from cml_core.export.corrections import records, sheets, texts
from cml_core.export.corrections.tag_cells import TagCells
from cml_core.export.corrections.texts import Changes
from cml_core.io.files import File, FileSet, base_name, open_files
from cml_core.io.joining import join_keys, shared_identifier
from cml_core.io.labelled import LabelledFile
from cml_core.io.labels import UNKNOWN, is_spelling
from cml_core.io.loading import DataFiles
from cml_core.io.table import Format, Table

_WRITERS = {
    Format.DELIMITED: texts.delimited,
    Format.ARFF: texts.arff,
    Format.LIBSVM: texts.libsvm,
    Format.FASTTEXT: texts.fasttext,
    Format.JSON: records.json_text,
    Format.PARQUET: records.parquet,
    Format.XLSX: sheets.xlsx,
    Format.ODS: sheets.ods,
    Format.XLS: sheets.xls,
}


def corrected_file(files: DataFiles, edits: Iterable[tuple[int, str, int]]) -> tuple[str, bytes]:
    """Return the name of the file that holds the labels, and its content with these cells corrected.

    Each edit is a row of the file, one of the file's own labels, and 0 or 1. The result is read again, and a
    `DataError` is raised unless it differs in just those labels.

    >>> files = DataFiles({"t.csv": b"x;t\\r\\n-4,1;a, b\\r\\n2;b\\r\\n"}, options=ReadOptions(tags="t"))
    >>> corrected_file(files, [(2, "a", 1)])
    ('t.csv', b'x;t\\r\\n-4,1;a, b\\r\\n2;b, a\\r\\n')
    """
    options = replace(files.options, rename={})
    file_set = open_files(files.files, options)
    file = LabelledFile.read(file_set, options)
    items, labels, understood = file.split(options)
    holder = file_set.labels or file_set.data
    table = file.second or file.table

    wanted = labels.set_axis(items.row_numbers).copy()
    for row, label, value in map(CellEdit._make, edits):
        if row in wanted.index and label in wanted.columns:
            wanted.loc[row, label] = value
    wanted = wanted.reset_index(drop=True)
    changed = np.flatnonzero((wanted != labels).any(axis=1)).tolist()

    with naming(holder.name):
        lines = {row: _lines_of(row, items, file) for row in changed}
        if understood.tags:
            has_a_line_each = len(table.lines) > len(items.lines) or any(each[1:] for each in lines.values())
            changes = TagCells(table, understood, list(labels.columns)).changes(
                wanted, lines, has_a_line_each
            )
        else:
            changes = _label_cells(file, items, labels, wanted, lines)
        content = (
            _WRITERS[table.storage.format](holder.content, table, changes) if changes else holder.content
        )
        _verify(file_set, replace(holder, content=content), options, items, wanted)
    origin = next(name for name in files.files if base_name(name) == holder.origin)
    return holder.origin, _packed_like(files.files[origin], holder.name, content)


def labelled_table(data: Dataset) -> pd.DataFrame:
    """Lay out a data set's rows in file order, with a column of 0 and 1 for each label."""
    features = for_showing(stack(data.features, data.unlabelled))
    labels = data.labels.astype("Int8").reset_index(drop=True).reindex(features.index)
    order = np.argsort(np.append(data.row_numbers, data.unlabelled_row_numbers))
    return pd.concat([features, labels], axis=1).iloc[order].reset_index(drop=True)


def _lines_of(row: int, items: Table, file: LabelledFile) -> list[int]:
    """List the lines that hold an item's labels: one, or one for each of its tags."""
    if file.second:
        key = shared_identifier(file.table, file.second)
        if key is None:
            return [int(file.second.lines[row])]
        is_its = join_keys(file.second, key[1]) == join_keys(items, key[0])[row]
        if not is_its.any():
            raise DataError(f"It has no line for row {items.row_numbers[row]}, so none can be corrected.")
        return file.second.lines[is_its].tolist()
    return items.item_lines[row] if items.item_lines else [int(items.lines[row])]


def _label_cells(
    file: LabelledFile, items: Table, labels: pd.DataFrame, wanted: pd.DataFrame, lines: dict[int, list[int]]
) -> Changes:
    table = file.second or file.table
    place_of = {line: place for place, line in enumerate(table.lines.tolist())}
    known: dict[tuple[str, int], str | None] = {}

    def own_spelling(label: str, value: int) -> str | None:
        """Find the commonest way in which this column says yes, or no."""
        if (label, value) not in known:
            column = table.text(label)
            rows = np.flatnonzero(labels[label] == value)[:50]
            places = [place_of.get(_lines_of(row, items, file)[0]) for row in rows]
            found = ["" if place is None else column.texts[column.codes[place]] for place in places]
            known[label, value] = max(found, key=found.count, default=None)
        return known[label, value]

    def spelling(label: str, value: int) -> str:
        own = own_spelling(label, value)
        others = (own_spelling(other, value) for other in labels.columns)
        usual = (text for text in others if text is not None and (not text or is_spelling(text)))
        return next(usual, str(value)) if own is None else own

    changes: Changes = {}
    for row, its_lines in lines.items():
        differing = labels.columns[wanted.iloc[row] != labels.iloc[row]]
        cells = {label: spelling(label, wanted.at[row, label]) for label in differing}
        changes |= {line: [cells] for line in its_lines}
    return changes


def _verify(
    file_set: FileSet, corrected: File, options: ReadOptions, before: Table, wanted: pd.DataFrame
) -> None:
    files = replace(file_set, labels=corrected) if file_set.labels else replace(file_set, data=corrected)
    try:
        after, labels, _ = LabelledFile.read(files, options).split(options)
    except DataError:
        raise _not_in_place() from None
    names = wanted.columns.union(labels.columns)
    found = labels.reindex(columns=names, fill_value=0)
    expected = wanted.reindex(columns=names, fill_value=0)
    if found.shape != expected.shape or list(after.columns) != list(before.columns):
        raise _not_in_place()
    # A list that ends in ? cannot say no to one tag, and a tag that has gone is unknown nowhere.
    is_open = (expected == UNKNOWN).any(axis=1).to_numpy()[:, None] & bool(options.tags or before.tags)
    has_same_labels = np.where(is_open, (found == 1) == (expected == 1), found == expected).all()
    has_same_features = all(
        after.text(name).words().equals(before.text(name).words()) for name in before.columns
    )
    if not (has_same_labels and has_same_features):
        raise _not_in_place()


def _not_in_place() -> DataError:
    return DataError("These corrections cannot be written in the file's own form without changing more.")


def _packed_like(original: bytes, name: str, content: bytes) -> bytes:
    """Pack the content as the file that was given packed it."""
    if original.startswith(b"\x1f\x8b"):
        return gzip.compress(_packed_like(gzip.decompress(original), name, content), mtime=0)
    if original.startswith(b"BZh"):
        return bz2.compress(_packed_like(bz2.decompress(original), name, content))
    if not File(name, original).is_zip:
        return content
    with zipfile.ZipFile(io.BytesIO(original)) as archive:
        members = [
            each for each in archive.namelist() if base_name(each) in (name, f"{name}.gz", f"{name}.bz2")
        ]
        if not members:  # a workbook
            return content
        return sheets.with_members(
            archive, {members[0]: _packed_like(archive.read(members[0]), name, content)}
        )
