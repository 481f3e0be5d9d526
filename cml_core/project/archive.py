"""A workspace's ZIP archive, read within limits, and what every version of its manifest holds."""

import zipfile
from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue

from cml_core.errors import DataError

MANIFEST = "workspace.json"
MAX_BYTES = 1000 * 2**20
"""Of all its members, unpacked."""
MAX_JSON_BYTES = 100 * 2**20
MAX_DATA_SETS = 60

Count = Annotated[int, Field(ge=0, lt=2**31)]
Positive = Annotated[int, Field(ge=1)]


class Header(BaseModel):
    format: Literal["cml-explorer-workspace"] = "cml-explorer-workspace"
    version: Positive


class Choices(BaseModel):
    """The fields of a `Workspace` that are plain values."""

    current: str
    labels: list[str] | None
    method: str
    parameters: dict[str, JsonValue]
    train_rows: Positive | None
    max_labels: Positive | None
    settings: dict[str, str] = Field(max_length=2000)


class Manifest(Header, Choices):
    comparisons: Annotated[int, Field(ge=0, le=100)]


def check_size(archive: zipfile.ZipFile, name: str) -> None:
    """Refuse an archive by the sizes that it declares, which are all that `unpack` ever reads."""
    members = archive.infolist()
    texts = sum(member.file_size for member in members if member.filename.endswith(".json"))
    if texts > MAX_JSON_BYTES or sum(member.file_size for member in members) > MAX_BYTES:
        raise DataError(
            f"{name} is too large: a workspace holds {MAX_BYTES // 2**20:,} MiB unpacked, of which "
            f"{MAX_JSON_BYTES // 2**20} MiB may be settings and comparisons."
        )


def unpack(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is packed in an unknown way")
    with archive.open(member) as file:
        return file.read(member.file_size)
