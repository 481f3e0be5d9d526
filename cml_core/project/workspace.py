"""A visitor's data, settings and comparisons as one versioned file. docs/workspaces.md describes it.

Every later release must read version 1. A JSON field with a default, or a member of the archive, may be added
without a new version, since readers ignore those they do not know. Any other change needs a new version, and
so does any addition to arrays.bin, which is read in order.
"""

import io
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, JsonValue, ValidationError, model_validator

from cml_core.data import Dataset
from cml_core.data.options import ReadOptions
from cml_core.errors import DataError
from cml_core.evaluation import Comparison
from cml_core.evaluation.saved import from_json, to_json
from cml_core.files import read_up_to
from cml_core.io.loading import DataFiles
from cml_core.project.frames_v1 import Arrays, Count, FrameRecord, Write, write_frame

FORMAT = "cml-explorer-workspace"
VERSION = 1
SUFFIX = ".cmlw"
MAX_BYTES = 1000 * 2**20
"""Of all its members, unpacked."""
MAX_JSON_BYTES = 100 * 2**20
MAX_DATA_SETS = 30
_MANIFEST, _ARRAYS = "workspace.json", "arrays.bin"
_FRAMES = ("features", "labels", "unlabelled")
# What zipfile, NumPy and pandas raise on meeting damage.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
    TypeError,
    LookupError,
)


@dataclass(frozen=True, repr=False)
class Workspace:
    """What the app saves under Workspace. `load_workspace` opens one."""

    datasets: dict[str, Dataset]
    """By their keys in the app, such as "upload-1", with all their labels."""
    current: str
    """The key of the data set in use."""
    method: str
    """The Predict page's method. An estimator of one's own is only named."""
    parameters: dict[str, Any] = field(default_factory=dict)
    labels: list[str] | None = None
    """The labels in use, if not all."""
    train_rows: int | None = None
    max_labels: int | None = None
    comparisons: list[Comparison] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)
    """Every control that is not at its default, as in a link."""
    origins: dict[str, DataFiles] = field(default_factory=dict)
    """The files that data sets were read from, so that their roles can still be changed."""

    def __repr__(self) -> str:
        return f"Workspace({self.data!r}, method={self.method!r}, {len(self.comparisons)} comparisons)"

    @property
    def data(self) -> Dataset:
        """The data set in use, with the chosen labels."""
        whole = self.datasets[self.current]
        return whole.select_labels(self.labels) if self.labels else whole

    def training_data(self) -> Dataset:
        """The rows and labels from which the Predict page labels a new file."""
        data = self.data.subsample(self.train_rows) if self.train_rows else self.data
        return data.most_frequent_labels(self.max_labels) if self.max_labels else data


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

    @classmethod
    def write(cls, data: Dataset, write: Write) -> Self:
        frames = {name: write_frame(getattr(data, name), write) for name in _FRAMES}
        write(np.concatenate([data.row_numbers, data.unlabelled_row_numbers]).astype("<i8").tobytes())
        return cls.model_validate({name: getattr(data, name) for name in cls.model_fields} | frames)

    def read(self, arrays: Arrays) -> dict[str, Any]:
        """The arguments of `Dataset`."""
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

    @classmethod
    def write(cls, origin: DataFiles, write: Write) -> Self:
        for content in (*origin.files.values(), *origin.test.values()):
            write(content)
        files, test = (
            {name: len(each) for name, each in part.items()} for part in (origin.files, origin.test)
        )
        return cls(files=files, test=test, options=origin.options)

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


class _Header(BaseModel):
    format: Literal["cml-explorer-workspace"]
    version: Annotated[int, Field(ge=1)]


class _Manifest(_Header):
    data_sets: dict[str, _DataSet] = Field(max_length=MAX_DATA_SETS)
    current: str
    labels: list[str] | None
    method: str
    parameters: dict[str, JsonValue]
    train_rows: Annotated[int, Field(ge=1)] | None
    max_labels: Annotated[int, Field(ge=1)] | None
    settings: dict[str, str] = Field(max_length=2000)
    comparisons: Annotated[int, Field(ge=0, le=100)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.current not in self.data_sets:
            raise ValueError("the data set in use is not among its data sets")
        known = {column.name for column in self.data_sets[self.current].rows.labels.columns}
        if not known.issuperset(self.labels or ()):
            raise ValueError("a chosen label is not in the data")
        return self


_PLAIN_FIELDS = _Manifest.model_fields.keys() - {"format", "version", "data_sets", "comparisons"}


def to_bytes(workspace: Workspace) -> bytes:
    """Raises a `DataError` rather than write a file that is too large to be opened."""
    buffer, origins = io.BytesIO(), workspace.origins
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(_ARRAYS, "w", force_zip64=True) as arrays:
            data_sets = {
                key: _DataSet(
                    rows=_Rows.write(data, arrays.write),
                    test=_Rows.write(data.test, arrays.write) if data.test else None,
                    origin=_Origin.write(origins[key], arrays.write) if key in origins else None,
                )
                for key, data in workspace.datasets.items()
            }
        for number, comparison in enumerate(workspace.comparisons, 1):
            archive.writestr(f"comparison-{number}.json", to_json(comparison))
        fields = {name: getattr(workspace, name) for name in _PLAIN_FIELDS}
        fields |= {"format": FORMAT, "version": VERSION, "comparisons": len(workspace.comparisons)}
        archive.writestr(_MANIFEST, _Manifest(data_sets=data_sets, **fields).model_dump_json())
        _check_size(archive, "This workspace")
    return buffer.getvalue()


def _check_size(archive: zipfile.ZipFile, name: str) -> None:
    """The sizes that the archive declares are all that `_unpack` ever reads."""
    texts = sum(member.file_size for member in archive.infolist() if member.filename != _ARRAYS)
    if texts > MAX_JSON_BYTES or sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise DataError(
            f"{name} is too large: a workspace holds {MAX_BYTES // 2**20:,} MiB unpacked, of which "
            f"{MAX_JSON_BYTES // 2**20} MiB may be settings and comparisons."
        )


def _unpack(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is packed in an unknown way")
    with archive.open(member) as file:
        return file.read(member.file_size)


def from_bytes(content: bytes, name: str) -> Workspace:
    """`name` is for messages. The content is only ever read as JSON and as arrays of numbers."""
    if not is_workspace(io.BytesIO(content)):
        raise DataError(
            f"{name} is damaged, or is not a workspace. Those are saved under Workspace in the app."
        )
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_size(archive, name)
            return _read(archive, name)
    except DataError:
        raise
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "its top level"
        raise DataError(
            f"{name} is damaged at {place}: {fault['msg'].removeprefix('Value error, ')}."
        ) from error
    except (*_DAMAGE, OverflowError) as error:
        raise DataError(f"{name} is damaged: {str(error).rstrip('.')}.") from error


def _read(archive: zipfile.ZipFile, name: str) -> Workspace:
    text = _unpack(archive, _MANIFEST)
    if (version := _Header.model_validate_json(text).version) > VERSION:
        raise DataError(
            f"{name} was saved by a newer CML Explorer, in format version {version}; this one reads up to "
            f"version {VERSION}. Upgrade cml-explorer to open it."
        )
    manifest, arrays = _Manifest.model_validate_json(text), Arrays(_unpack(archive, _ARRAYS))
    datasets, origins = {}, {}
    for key, record in manifest.data_sets.items():
        fields = record.rows.read(arrays)
        test = Dataset(**record.test.read(arrays)) if record.test else None
        datasets[key] = Dataset(**fields, test=test)
        if record.origin:
            origins[key] = record.origin.read(arrays)
    arrays.require_end()
    members = [f"comparison-{number}.json" for number in range(1, manifest.comparisons + 1)]
    comparisons = [from_json(_unpack(archive, member), f"{member} in {name}") for member in members]
    fields = {name: getattr(manifest, name) for name in _PLAIN_FIELDS}
    return Workspace(datasets, comparisons=comparisons, origins=origins, **fields)


def is_workspace(file: str | Path | io.BytesIO) -> bool:
    """By its content, whatever its name. False for a file that cannot be read."""
    try:
        with zipfile.ZipFile(file) as archive:
            return _MANIFEST in archive.namelist()
    except _DAMAGE:
        return False


def load_workspace(path: str | Path) -> Workspace:
    """Open the file at `path`, which the app saved under Workspace. Nothing in it is unpickled or imported.

    Its `data` is the data set in use, and `method` and `parameters` are those of the Predict page. Raises
    `DataError` for a file that is missing, damaged, too large or from a newer version.

    >>> workspace = load_workspace("tickets.cmlw")  # doctest: +SKIP
    >>> workspace.data, workspace.comparisons[-1].summary()  # doctest: +SKIP
    """
    return from_bytes(read_up_to(path, MAX_BYTES), str(path))
