"""Reading and writing the files that users save."""

import os
import secrets
import shutil
from pathlib import Path

from cml_core.errors import DataError


def read_up_to(path: str | Path, limit: int) -> bytes:
    """At most one byte more than `limit`, which is enough to tell that the file is too large."""
    try:
        with open(path, "rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error


def write_atomically(path: str | Path, text: str) -> None:
    """Write UTF-8 beside `path`, then rename it into place, so that an interruption never leaves half."""
    given = Path(path)
    if given.exists() and not given.is_file():  # a pipe or a terminal cannot be replaced
        given.write_bytes(text.encode())
        return
    target = given.resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
