"""Reading a workspace of version 1, which stored each data set as arrays, beside its original files.

Its `arrays.bin` holds little-endian arrays end to end, in the manifest's order. A data set is its `rows`,
its `test` rows and its `origin`. Rows are the columns of `features`, `labels` and `unlabelled`, then the row
numbers as int64. An origin is the bytes of its files.
"""

import zipfile
from itertools import pairwise
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from cml_core.data import Dataset
from cml_core.data.frames import frame_of, sparse_column
from cml_core.data.options import ReadOptions
from cml_core.io.loading import DataFiles
from cml_core.project.archive import MAX_DATA_SETS, Count, Manifest, unpack
from cml_core.project.source import Source

_FRAMES = ("features", "labels", "unlabelled")
_Value = str | int | float | bool
_Coded = Literal["category", "object", "Int64", "Float64", "boolean"]


class Arrays:
    """The arrays of a file, read in the order in which they were written."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._place = 0

    def take(self, dtype: str, count: int) -> np.ndarray:
        array = np.frombuffer(self._content, dtype, count, self._place)
        self._place += array.nbytes
        return array.copy()

    def require_end(self) -> None:
        """Refuse bytes left over, which mean that the records no longer describe the arrays."""
        if self._place != len(self._content):
            raise ValueError("its arrays are longer than its description says")


class _Plain(BaseModel):
    """A value for each row."""

    name: _Value
    kind: Literal["plain"] = "plain"
    dtype: str = Field(pattern=r"^(\|[biu]1|<[iu][248]|<f[48]|<[Mm]8\[[mun]?s\])$")

    def read(self, arrays: Arrays, rows: int) -> Any:
        return arrays.take(self.dtype, rows)


class _Sparse(BaseModel):
    """The rows that are not zero, then their values."""

    name: _Value
    kind: Literal["sparse"] = "sparse"
    stored: Count

    def read(self, arrays: Arrays, rows: int) -> Any:
        places = arrays.take("<i4", self.stored)
        if (np.diff(places, prepend=-1, append=rows) <= 0).any():
            raise ValueError(f"the rows of column {self.name!r} are out of order")
        return sparse_column(rows, places, arrays.take("<f8", self.stored))


class _Text(BaseModel):
    """Each row's length in bytes, or -1 where it is missing, then the UTF-8."""

    name: _Value
    kind: Literal["text"] = "text"

    def read(self, arrays: Arrays, rows: int) -> Any:
        lengths = arrays.take("<i4", rows)
        ends = [0, *lengths.clip(0).cumsum(dtype=np.int64).tolist()]
        content = arrays.take("u1", ends[-1]).tobytes()
        texts = pd.Series([content[start:end].decode() for start, end in pairwise(ends)], dtype="str")
        return texts.mask(lengths < 0).array


class _Levels(BaseModel):
    """Each row's place among the `levels`, or -1 where it is missing."""

    name: _Value
    kind: Literal["levels"] = "levels"
    dtype: _Coded
    levels: list[_Value]

    def read(self, arrays: Arrays, rows: int) -> Any:
        codes = arrays.take("<i4", rows)
        if self.dtype == "category":
            return pd.Categorical.from_codes(codes, self.levels)
        return pd.array(self.levels, dtype=self.dtype).take(codes, allow_fill=True)


class FrameRecord(BaseModel):
    rows: Count
    columns: list[Annotated[_Plain | _Sparse | _Text | _Levels, Field(discriminator="kind")]]

    def read(self, arrays: Arrays) -> pd.DataFrame:
        names = [column.name for column in self.columns]
        if len(set(names)) < len(names):
            raise ValueError("two columns have one name")
        return frame_of(names, [column.read(arrays, self.rows) for column in self.columns], self.rows)


class _Rows(BaseModel):
    """A `Dataset`, less its test file."""

    name: str
    features: FrameRecord
    labels: FrameRecord
    unlabelled: FrameRecord
    text_columns: tuple[str, ...]
    roles: dict[str, str]
    options: ReadOptions
    description: str
    notes: tuple[str, ...]
    image_shape: tuple[Count, Count] | None
    display: Literal["seven-segment"] | None

    def read(self, arrays: Arrays) -> dict[str, Any]:
        """Return the arguments of `Dataset`."""
        fields = dict(self) | {name: getattr(self, name).read(arrays) for name in _FRAMES}
        fields["row_numbers"] = arrays.take("<i8", self.features.rows)
        fields["unlabelled_row_numbers"] = arrays.take("<i8", self.unlabelled.rows)
        is_plain = all(column.kind == "plain" for column in self.labels.columns)
        labels = fields["labels"]
        if not (self.labels.columns and is_plain and (labels.isin((0, 1)) | labels.isna()).all(axis=None)):
            raise ValueError(f"the labels of {self.name} are not 0, 1 or unknown")
        if absent := set(self.text_columns) - set(fields["features"].columns):
            raise ValueError(f"{self.name} has no text column {min(absent)!r}")
        return fields


class _Origin(BaseModel):
    """Each file's length in bytes, by its name."""

    files: dict[str, Count]
    test: dict[str, Count]
    options: ReadOptions

    def read(self, arrays: Arrays) -> DataFiles:
        files, test = (
            {name: arrays.take("u1", size).tobytes() for name, size in part.items()}
            for part in (self.files, self.test)
        )
        return DataFiles(files, test, self.options)


class _DataSet(BaseModel):
    rows: _Rows
    test: _Rows | None
    origin: _Origin | None


class _Manifest(Manifest):
    data_sets: dict[str, _DataSet] = Field(max_length=MAX_DATA_SETS)


def migrate(archive: zipfile.ZipFile, text: bytes) -> tuple[Manifest, dict[str, Source]]:
    """Make a source of each data set. What it was read as is the stored arrays, not a new reading."""
    manifest = _Manifest.model_validate_json(text)
    arrays = Arrays(unpack(archive, "arrays.bin"))
    sources = {}
    for key, record in manifest.data_sets.items():
        fields = record.rows.read(arrays)
        test = Dataset(**record.test.read(arrays)) if record.test else None
        files = record.origin.read(arrays) if record.origin else None
        sources[key] = Source(Dataset(**fields, test=test), files, record.rows.name)
    arrays.require_end()
    return manifest, sources
