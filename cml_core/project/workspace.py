"""A user's data, edits, settings and comparisons as one versioned file. docs/workspaces.md describes it.

Every later release must read versions 1 and 2. A JSON field with a default, or a member of the archive, may
be added without a new version, since readers ignore those they do not know.
"""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from pydantic import ValidationError

from cml_core.components.embedding import is_on_this_machine
from cml_core.data import Dataset
from cml_core.data.messages import listed
from cml_core.errors import DataError
from cml_core.evaluation import Comparison
from cml_core.evaluation.saved import from_json, to_json
from cml_core.files import read_up_to
from cml_core.project import archive as limits, version_1
from cml_core.project.archive import MANIFEST, Choices, Header, Manifest, check_size, unpack
from cml_core.project.source import Source
from cml_core.project.version_2 import CHANGED, Manifest2, read_source, write_source

VERSION = 2
# What zipfile, NumPy, pandas and Arrow raise on meeting damage.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
    TypeError,
    LookupError,
    OverflowError,
)
_as_json: WeakKeyDictionary[Comparison, str] = WeakKeyDictionary()


@dataclass(frozen=True, repr=False)
class Workspace:
    """What the app saves under Workspace. `load_workspace` opens one."""

    sources: dict[str, Source]
    """By their keys in the app, such as "upload-1"."""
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
    notices: list[str] = field(default_factory=list)
    """How what was opened differs from what was saved."""

    def __repr__(self) -> str:
        return f"Workspace({self.data!r}, method={self.method!r}, {len(self.comparisons)} comparisons)"

    @cached_property
    def datasets(self) -> dict[str, Dataset]:
        """Each source's data, with its edits and all its labels."""
        return {key: source.data() for key, source in self.sources.items()}

    @property
    def data(self) -> Dataset:
        """The data set in use, with the chosen labels."""
        whole = self.datasets[self.current]
        return whole.select_labels(self.labels) if self.labels else whole

    def training_data(self) -> Dataset:
        """Return the rows and labels from which the Predict page labels a new file."""
        data = self.data.subsample(self.train_rows) if self.train_rows else self.data
        return data.most_frequent_labels(self.max_labels) if self.max_labels else data


def to_bytes(workspace: Workspace, *, packed: bool = True) -> bytes:
    """Write the file's content, or raise a `DataError` if it would be too large to be opened."""
    buffer = io.BytesIO()
    packing = zipfile.ZIP_DEFLATED if packed else zipfile.ZIP_STORED
    with zipfile.ZipFile(buffer, "w", packing, compresslevel=1) as archive:
        records = {
            key: write_source(source, f"source-{number}", archive)
            for number, (key, source) in enumerate(workspace.sources.items(), 1)
        }
        for number, comparison in enumerate(workspace.comparisons, 1):
            if comparison not in _as_json:
                _as_json[comparison] = to_json(comparison)
            archive.writestr(f"comparison-{number}.json", _as_json[comparison])
        choices = {name: getattr(workspace, name) for name in Choices.model_fields}
        manifest = Manifest2(
            version=VERSION, sources=records, comparisons=len(workspace.comparisons), **choices
        )
        archive.writestr(MANIFEST, manifest.model_dump_json())
        check_size(archive, "This workspace")
    return buffer.getvalue()


def from_bytes(content: bytes, name: str, *, allows_models: bool = True) -> Workspace:
    """Open a workspace of any version. `name` is for messages.

    The file may be a stranger's, so a sentence model is kept only if it needs no download, and is allowed.
    """
    with _opened(io.BytesIO(content), name) as (archive, text):
        manifest: Manifest
        if Header.model_validate_json(text).version == 1:
            manifest, sources = version_1.migrate(archive, text)
        else:
            manifest = Manifest2.model_validate_json(text)
            numbered = enumerate(manifest.sources.items(), 1)
            sources = {key: read_source(record, f"source-{n}", archive) for n, (key, record) in numbered}
        members = [f"comparison-{number}.json" for number in range(1, manifest.comparisons + 1)]
        comparisons = [from_json(unpack(archive, member), f"{member} in {name}") for member in members]
        choices = {each: getattr(manifest, each) for each in Choices.model_fields}
        notices = _changes_of_reading(sources)
        for key, source in sources.items():
            if not all(allows_models and is_on_this_machine(model) for model in source.models):
                sources[key] = source.without_models()
                notices.append(_model_notice(source, allows_models))
        workspace = Workspace(sources, comparisons=comparisons, notices=notices, **choices)
        if workspace.current not in sources:
            raise ValueError("the data set in use is not among its data sets")
        if not set(workspace.datasets[workspace.current].labels).issuperset(workspace.labels or ()):
            raise ValueError("a chosen label is not in the data")
        return workspace


def _changes_of_reading(sources: dict[str, Source]) -> list[str]:
    notes = ((source.title, note) for source in sources.values() for note in source.read.notes)
    return [f"{title}: {note}" for title, note in notes if note.startswith(CHANGED)]


def _model_notice(source: Source, allows_models: bool) -> str:
    if not allows_models:
        return f"{source.title}: This server does not use its sentence model."
    return (
        f"{source.title}: Its sentence model {listed(sorted(source.models))} is not on this computer, and "
        "a workspace downloads nothing. To use it, name it on the Data page or with --embed."
    )


def read_manifest(path: Path) -> Manifest2:
    """Read what a file of this version says of itself, and none of its data."""
    with _opened(path, path.name) as (_, text):
        return Manifest2.model_validate_json(text)


@contextmanager
def _opened(file: Path | io.BytesIO, name: str) -> Iterator[tuple[zipfile.ZipFile, bytes]]:
    """Yield the archive and its manifest, and turn any damage that the block meets into a `DataError`."""
    if not is_workspace(file):
        raise DataError(
            f"{name} is damaged, or is not a workspace. Those are saved under Workspace in the app."
        )
    try:
        with zipfile.ZipFile(file) as archive:
            check_size(archive, name)
            text = unpack(archive, MANIFEST)
            if (version := Header.model_validate_json(text).version) > VERSION:
                raise DataError(
                    f"{name} was saved by a newer CML Explorer, in format version {version}; this one reads "
                    f"up to version {VERSION}. Upgrade cml-explorer to open it."
                )
            yield archive, text
    except DataError:
        raise
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "its top level"
        raise DataError(
            f"{name} is damaged at {place}: {fault['msg'].removeprefix('Value error, ')}."
        ) from error
    except _DAMAGE as error:
        raise DataError(f"{name} is damaged: {str(error).rstrip('.')}.") from error


def is_workspace(file: str | Path | io.BytesIO) -> bool:
    """Judge by its content, whatever its name. False for a file that cannot be read."""
    try:
        with zipfile.ZipFile(file) as archive:
            return MANIFEST in archive.namelist()
    except _DAMAGE:
        return False


def load_workspace(path: str | Path) -> Workspace:
    """Open the file at `path`, which the app saved under Workspace. Nothing in it is unpickled or imported.

    Its `data` is the data set in use, and `method` and `parameters` are those of the Predict page. Raises
    `DataError` for a file that is missing, damaged, too large or from a newer version.

    >>> workspace = load_workspace("tickets.cmlw")  # doctest: +SKIP
    >>> workspace.data, workspace.comparisons[-1].summary()  # doctest: +SKIP
    """
    return from_bytes(read_up_to(path, limits.MAX_BYTES), str(path))
