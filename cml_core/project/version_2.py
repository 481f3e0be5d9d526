"""A source in a workspace of version 2. docs/workspaces.md describes the format.

The original files are read again on opening. Beside them lie the labels as they were read and a digest of the
features, so that a later reader cannot change their meaning in silence.
"""

import hashlib
import io
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from cml_core.data import Dataset
from cml_core.data.frames import content_bytes, densify, is_sparse, stack, take_rows
from cml_core.data.label_edits import narrowed
from cml_core.data.options import ReadOptions
from cml_core.errors import DataError, SettingError
from cml_core.io import limits
from cml_core.io.loading import DataFiles
from cml_core.io.records import check_parquet_size
from cml_core.project.archive import MAX_DATA_SETS, Count, Manifest, unpack
from cml_core.project.source import Decision, Edits, Source

CHANGED = "This version of CML Explorer"
"""How each note on a change of reading begins."""


class _About(BaseModel):
    """What reading a file would tell, for data that is stored without one."""

    name: str
    roles: dict[str, str]
    options: ReadOptions
    description: str
    notes: tuple[str, ...]
    image_shape: tuple[Count, Count] | None
    display: Literal["seven-segment"] | None
    left_out: dict[str, str]


class _Part(BaseModel):
    """The rows of the main file, or those of the test file, as they were read."""

    labels: list[str] = Field(min_length=1)
    rows: Count
    unlabelled_rows: Count
    features_digest: str
    about: _About | None = None
    sparse: list[Count] = []


class _Files(BaseModel):
    data: list[str]
    test: list[str]
    options: ReadOptions


class SourceRecord(BaseModel):
    title: str
    files: _Files | None
    parts: list[_Part] = Field(min_length=1, max_length=2)
    edits: Edits
    decisions: tuple[Decision, ...]
    new_rows: list[str]


class Manifest2(Manifest):
    sources: dict[str, SourceRecord] = Field(max_length=MAX_DATA_SETS)


class _Labels(NamedTuple):
    values: pd.DataFrame
    row_numbers: np.ndarray
    unlabelled_row_numbers: np.ndarray

    @classmethod
    def of(cls, data: Dataset) -> "_Labels":
        return cls(data.labels, data.row_numbers, data.unlabelled_row_numbers)

    @property
    def all_numbers(self) -> np.ndarray:
        return np.concatenate([self.row_numbers, self.unlabelled_row_numbers])

    def to_bytes(self) -> bytes:
        values = self.values.to_numpy()
        bits = np.packbits(values == 1).tobytes() + np.packbits(pd.isna(values)).tobytes()
        return self.all_numbers.astype("<i8").tobytes() + bits

    @classmethod
    def from_bytes(cls, content: bytes, part: _Part) -> "_Labels":
        n_cells = part.rows * len(part.labels)
        limits.check(n_cells, limits.MAX_LABEL_CELLS, "rows times labels")
        numbers = np.frombuffer(content, "<i8", part.rows + part.unlabelled_rows).astype(int)
        bits = np.frombuffer(content, "u1", offset=8 * len(numbers)).reshape(2, (n_cells + 7) // 8)
        yes, unknown = np.unpackbits(bits, axis=1, count=n_cells).reshape(2, part.rows, len(part.labels))
        values = np.where(unknown, np.nan, yes) if unknown.any() else yes.astype(np.int32)
        return cls(narrowed(pd.DataFrame(values, columns=part.labels)), *np.split(numbers, [part.rows]))


# Work saves itself after every action, and the data as read does not change.
_written: WeakKeyDictionary[Dataset, dict[bool, tuple[_Part, dict[str, bytes]]]] = WeakKeyDictionary()


def write_source(source: Source, folder: str, archive: zipfile.ZipFile) -> SourceRecord:
    files = source.files
    parts = []
    for number, data in enumerate(_parts_of(source.read), 1):
        forms = _written.setdefault(data, {})
        if (files is None) not in forms:
            forms[files is None] = _write_part(data, with_features=files is None)
        part, members = forms[files is None]
        parts.append(part)
        for name, content in members.items():
            archive.writestr(f"{folder}/part-{number}/{name}", content)
    kinds = {
        "data": files.files if files else {},
        "test": files.test if files else {},
        "new-rows": source.new_rows,
    }
    for kind, contents in kinds.items():
        for number, content in enumerate(contents.values(), 1):
            archive.writestr(f"{folder}/{kind}/{number}", content)
    return SourceRecord(
        title=source.title,
        files=_Files(data=list(files.files), test=list(files.test), options=files.options) if files else None,
        parts=parts,
        edits=source.edits,
        decisions=source.decisions,
        new_rows=list(source.new_rows),
    )


def read_source(record: SourceRecord, folder: str, archive: zipfile.ZipFile) -> Source:
    def contents(kind: str, names: list[str]) -> dict[str, bytes]:
        return {name: unpack(archive, f"{folder}/{kind}/{number}") for number, name in enumerate(names, 1)}

    folders = [f"{folder}/part-{number}" for number in range(1, len(record.parts) + 1)]
    stored = [
        _Labels.from_bytes(unpack(archive, f"{inside}/labels.bin"), part)
        for inside, part in zip(folders, record.parts, strict=True)
    ]
    files = None
    if record.files:
        files = DataFiles(
            contents("data", record.files.data), contents("test", record.files.test), record.files.options
        )
        parts = _read_again(files, record, stored)
    else:
        tables = [unpack(archive, f"{inside}/features.parquet") for inside in folders]
        parts = list(map(_read_part, tables, record.parts, stored))
    data = replace(parts[0], test=parts[1]) if parts[1:] else parts[0]
    return Source(
        data, files, record.title, record.edits, record.decisions, contents("new-rows", record.new_rows)
    )


def _parts_of(data: Dataset) -> Iterator[Dataset]:
    yield data
    if data.test:
        yield data.test


def _features_digest(data: Dataset) -> str:
    in_file_order = take_rows(
        stack(data.features, data.unlabelled), np.argsort(_Labels.of(data).all_numbers, kind="stable")
    )
    digest = hashlib.sha256(repr([role.value for role in data.column_roles.values()]).encode())
    for piece in content_bytes(in_file_order):
        digest.update(piece)
    return digest.hexdigest()


def _write_part(data: Dataset, with_features: bool) -> tuple[_Part, dict[str, bytes]]:
    part = _Part(
        labels=list(map(str, data.labels.columns)),
        rows=len(data.labels),
        unlabelled_rows=len(data.unlabelled),
        features_digest=_features_digest(data),
    )
    members = {"labels.bin": _Labels.of(data).to_bytes()}
    if with_features:
        features = stack(data.features, data.unlabelled)
        limits.check(features.size, limits.MAX_CELLS, "stored values")
        part.about = _About.model_validate(data, from_attributes=True)
        part.sparse = [place for place, (_, column) in enumerate(features.items()) if is_sparse(column)]
        table = densify(features).rename(columns=str)
        for name in table.select_dtypes("category"):  # Parquet keeps only categories of text
            table[name] = table[name].cat.rename_categories(str)
        mixed = [name for name, dtype in table.dtypes.items() if pd.api.types.is_object_dtype(dtype)]
        members["features.parquet"] = table.astype(dict.fromkeys(mixed, "str")).to_parquet(index=False)
    return part, members


def _read_part(content: bytes, part: _Part, labels: _Labels) -> Dataset:
    if part.about is None:
        raise ValueError("a data set has neither files nor a description")
    check_parquet_size(content, limits.MAX_CELLS)
    table = pd.read_parquet(io.BytesIO(content))
    if table.shape[1] and len(table) != len(labels.all_numbers):
        raise ValueError(f"the features of {part.about.name} do not fit its labels")
    table = table.reindex(range(len(labels.all_numbers)))
    table.attrs = {}
    for place in part.sparse:
        values = table.iloc[:, place].to_numpy(float)
        table.isetitem(place, pd.arrays.SparseArray(values, fill_value=0.0))
    return Dataset(**dict(part.about), **_fields(table, np.arange(len(table)), labels))


def _fields(features: pd.DataFrame, places: np.ndarray, labels: _Labels) -> Mapping[str, Any]:
    """Put labels and features together. `places` are the positions in `features` of `all_numbers`."""
    labelled, unlabelled = np.split(places, [len(labels.row_numbers)])
    return {
        "features": take_rows(features, labelled),
        "labels": labels.values,
        "unlabelled": take_rows(features, unlabelled),
        "row_numbers": labels.row_numbers,
        "unlabelled_row_numbers": labels.unlabelled_row_numbers,
    }


def _read_again(files: DataFiles, record: SourceRecord, stored: list[_Labels]) -> list[Dataset]:
    """Read the files, and keep the stored labels wherever today's reader differs."""
    try:
        parts = list(_parts_of(files.load()))
        numbers = [sorted(_Labels.of(part).all_numbers) for part in parts]
        if numbers != [sorted(labels.all_numbers) for labels in stored]:
            raise DataError("It finds other rows in them.")
    except (DataError, SettingError) as error:
        note = (
            f"{CHANGED} cannot read the files as they were read when saved. {error} Your labels and "
            "decisions are as they were, but without features until the files are read again."
        )
        empty = [pd.DataFrame(index=range(len(labels.all_numbers))) for labels in stored]
        return [
            Dataset(record.title, **_fields(frame, frame.index.to_numpy(), labels), notes=(note,))
            for frame, labels in zip(empty, stored, strict=True)
        ]

    notes = {}
    for at, (data, part, labels) in enumerate(zip(parts, record.parts, stored, strict=True)):
        if _features_digest(data) != part.features_digest:
            notes["features"] = f"{CHANGED} reads the features otherwise now, so results may differ."
        if list(data.labels.columns) != part.labels or _Labels.of(data).to_bytes() != labels.to_bytes():
            notes["labels"] = f"{CHANGED} would read the labels otherwise. They are kept as saved."
            places = pd.Index(_Labels.of(data).all_numbers).get_indexer(labels.all_numbers)
            parts[at] = replace(data, **_fields(stack(data.features, data.unlabelled), places, labels))
    parts[0] = replace(parts[0], notes=(*parts[0].notes, *notes.values()))
    return parts
