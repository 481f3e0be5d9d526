"""Bytes from a path or an upload: unpacked within the size limit, and sorted into data, test and XML."""

import bz2
import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from cml_core.data.messages import listed, naming
from cml_core.data.options import ReadOptions
from cml_core.errors import DataError
from cml_core.io import limits

_TABLES = "arff|xml|csv|tsv|tab|xlsx|xlsm|xls|ods|json|jsonl|ndjson|parquet|svm|libsvm"
_USABLE = re.compile(rf"\.({_TABLES})(\.gz|\.bz2)?$", re.IGNORECASE)
_ENDINGS = re.compile(rf"(\.({_TABLES}|txt))?(\.(gz|bz2|zip))?$", re.IGNORECASE)
_FOLD = re.compile(r"[-_. ]?(fold|split|cv)[-_. ]?\d+", re.IGNORECASE)
_PART = re.compile(r"(?:^|[-_. ])(train|test)(?:ing)?$|^(train|test)(?:ing)?[-_. ]", re.IGNORECASE)
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, zipfile.BadZipFile)


@dataclass(frozen=True)
class File:
    name: str
    content: bytes
    origin: str = ""
    """The name of the file that was given, from which this may have been unpacked."""

    @property
    def is_xml(self) -> bool:
        return self.name.lower().endswith(".xml")

    @property
    def is_arff(self) -> bool:
        return self.name.lower().endswith(".arff")

    @property
    def is_zip(self) -> bool:
        """After `unpack`, only a workbook is."""
        return self.content.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def stem(name: str) -> str:
    return _ENDINGS.sub("", name, count=1)


def family(name: str) -> str:
    """Return the stem less "-train", "_training", "test-" and the like."""
    return _PART.sub("", stem(name))


def part(name: str) -> str:
    """Return "train" or "test", if the name says so."""
    found = _PART.search(stem(name))
    return (found[1] or found[2]).lower() if found else ""


def is_file_name(text: str) -> bool:
    return stem(text) != text and "," not in base_name(text)


def base_name(name: str) -> str:
    return re.split(r"[/\\]", name)[-1]


def read_file(path: Path) -> File:
    with naming(str(path)):
        try:
            if path.is_dir():
                raise DataError("This is a folder. Name the data file in it.")
            with path.open("rb") as stream:
                return File(path.name, _read_within_limit(stream))
        except FileNotFoundError:
            raise DataError("There is no such file. Check the name and the folder.") from None
        except OSError as error:
            raise DataError(f"It cannot be opened: {error.strerror}.") from None


def unpack(file: File) -> list[File]:
    """Return the file itself, or the data and XML files in it."""
    with naming(file.name):
        limits.check_bytes(len(file.content), limits.MAX_BYTES)
        plain = _decompress(file)
        files = [plain]
        if plain.is_zip:
            with open_zip(plain) as archive:
                is_document = any(name in archive.namelist() for name in ("[Content_Types].xml", "mimetype"))
                files = files if is_document else _members(archive)
    return [replace(each, origin=file.name) for each in files]


@contextmanager
def open_zip(file: File) -> Iterator[zipfile.ZipFile]:
    # Counted before opening, since zipfile builds an object for every entry.
    limits.check(file.content.count(b"PK\x01\x02"), limits.MAX_ARCHIVE_FILES, "files in an archive")
    with _reporting_damage(), zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        entries = archive.infolist()
        if any(entry.flag_bits & 1 for entry in entries):
            raise DataError("The archive is protected by a password. Unpack it first.")
        # zipfile unpacks its other methods in one step, however large the result.
        if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
            raise DataError("The archive uses a compression method other than deflate. Unpack it first.")
        limits.check_bytes(sum(entry.file_size for entry in entries), limits.MAX_BYTES)
        yield archive


def read_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """Unpack no more than the size that the member declares."""
    with archive.open(entry) as stream:
        return stream.read(entry.file_size + 1)  # asking for more has the checksum tested


def _members(archive: zipfile.ZipFile) -> list[File]:
    files = []
    for entry in archive.infolist():
        name = base_name(entry.filename)
        if _USABLE.search(name) and not name.startswith((".", "~$")):
            files.append(_decompress(File(name, read_member(archive, entry))))
            limits.check_bytes(sum(len(file.content) for file in files), limits.MAX_BYTES)
    # Beside a table, JSON mostly describes it.
    tables = [file for file in files if not file.name.lower().endswith(".json")]
    files = tables if any(not file.is_xml for file in tables) else files
    if not files:
        raise DataError("The archive holds no data file, such as .arff, .csv, .xlsx or .json.")
    return files


def _decompress(file: File) -> File:
    # A browser may unpack a download and leave its name alone, so the ending goes either way.
    name = re.sub(r"\.(gz|bz2)$", "", file.name, flags=re.IGNORECASE)
    packed = io.BytesIO(file.content)
    with _reporting_damage():
        if file.content.startswith(b"\x1f\x8b"):
            return File(name, _read_within_limit(gzip.GzipFile(fileobj=packed)))
        if re.match(rb"BZh[1-9](1AY&SY|\x17rE8P)", file.content):
            return File(name, _read_within_limit(bz2.BZ2File(packed)))
    return File(name, file.content)


def _read_within_limit(stream: io.BufferedIOBase) -> bytes:
    content = stream.read(limits.MAX_BYTES + 1)
    limits.check_bytes(len(content), limits.MAX_BYTES)
    return content


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except DataError:
        raise
    except _DAMAGE as error:
        raise DataError(
            f"The compressed file is damaged or cut short ({error}). Download or pack it again."
        ) from None


Source = str | os.PathLike[str] | Mapping[str, bytes]
"""A path, or uploaded files by name. Uploads never lead to a path."""


@dataclass
class FileSet:
    data: File
    test: File | None = None
    xml: File | None = None
    labels: File | None = None
    """A second table, which holds the labels."""
    notes: list[str] = field(default_factory=list)


def open_files(source: Source, options: ReadOptions | None = None, second: File | None = None) -> FileSet:
    """Unpack the files and sort them by what they are for.

    With `options`, also find what names or holds the labels: `second`, or else a file among or beside these.
    """
    path = None
    if isinstance(source, Mapping):
        given = [File(base_name(name), bytes(content)) for name, content in source.items()]
    elif isinstance(source, str | os.PathLike):
        path = Path(os.path.expanduser(source))
        given = [read_file(path)]
    else:
        raise DataError(f"Give the path of a data file, not a {type(source).__name__}.")
    files = [file for each in given for file in unpack(each)]
    if second is None and options and len(files) > 1:
        named = (file for file in files if options.labels in (file.name, file.origin) and not file.is_xml)
        second = next(named, None)
        files = [file for file in files if file is not second]

    file_set = _find_data(files)
    if second and second.is_xml:
        file_set.xml = second
    elif second:
        file_set.labels = _find_data(unpack(second)).data
    elif options and options.labels is None and not options.tags:
        names = _xml_names(file_set.data.name)
        file_set.xml = _xml_among(files, names)
        if path and not file_set.xml:
            file_set.xml = _xml_beside(path.parent, [*names, *_xml_names(path.name)])
    return file_set


def _find_data(files: list[File]) -> FileSet:
    """Find the data file, and its test file if there is one."""
    tables = [file for file in files if not file.is_xml]
    if not tables:
        given = f"{files[0].name} only names the labels." if files else "No file was given."
        raise DataError(f"{given} Add the data file: ARFF, CSV, TSV or XLSX.")
    data = [file for file in tables if file.is_arff] or tables
    parts = {part(file.name): file for file in data}
    if len(parts) < len(data) or len({family(file.name).lower() for file in data}) > 1:
        raise DataError(
            f"There is more than one data file: {listed(file.name for file in data)}. Give one at a time, "
            "with its XML, or say which holds the labels (--labels)."
        )
    if parts.keys() == {"train", "test"}:
        file_set = FileSet(parts["train"], parts["test"])
    else:
        file_set = FileSet(parts.get("", data[0]))
    if unread := [file.name for file in tables if file not in (file_set.data, file_set.test)]:
        file_set.notes.append(f"{file_set.data.name} was read, and not {listed(unread)}.")
    return file_set


def _xml_names(data_name: str) -> list[str]:
    return [f"{stem(data_name)}.xml", f"{family(data_name)}.xml", f"{family(_FOLD.sub('', data_name))}.xml"]


def _xml_among(files: list[File], names: list[str]) -> File | None:
    """Find the XML file with one of these names, or else the only one."""
    xmls = {file.name.lower(): file for file in files if file.is_xml}
    for name in map(str.lower, names):
        if name in xmls:
            return xmls[name]
    if len(xmls) > 1:
        raise DataError(f"Several XML files could name the labels: {listed(xmls)}. Keep only one.")
    return next(iter(xmls.values()), None)


def _xml_beside(folder: Path, names: list[str]) -> File | None:
    """Find a file with one of these names, if need be in another letter case, as Windows would."""
    for name in names:
        if os.path.isfile(folder / name):
            return read_file(folder / name)
        if alike := [path for path in folder.glob("*") if path.name.lower() == name.lower()]:
            return read_file(min(alike))
    return None
