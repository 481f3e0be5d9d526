"""Reading and writing the files that users save."""

import errno
import glob
import os
import secrets
import shutil
import stat
import tempfile
from functools import partial
from pathlib import Path

from cml_core.errors import DataError


def read_up_to(path: str | Path, limit: int) -> bytes:
    """Read at most one byte more than `limit`, which is enough to tell that the file is too large."""
    try:
        with open(path, "rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error


def check_writable(path: str | Path) -> None:
    """Raise the `OSError` that writing would. A read-only file counts, though a rename could replace it."""
    given = Path(path)
    if given.is_dir():
        raise OSError(errno.EISDIR, "This is a folder, so give a file's name", str(path))
    if given.exists() and not (given.stat().st_mode & stat.S_IWUSR and os.access(given, os.W_OK)):
        raise OSError(errno.EACCES, "The file is read-only, and was left alone", str(path))
    if given.is_file() or not given.exists():
        try:
            tempfile.TemporaryFile(dir=given.resolve().parent).close()
        except OSError as error:
            raise OSError(
                error.errno, f"Its folder cannot be written in ({error.strerror})", str(path)
            ) from None


def drafts_of(path: Path) -> list[Path]:
    """List what `write_atomically` left beside this file when it was killed."""
    return list(path.parent.glob(f".{glob.escape(path.name)}.*.part"))


def write_atomically(path: str | Path, content: str | bytes, *, is_private: bool = False) -> None:
    """Write beside `path`, then rename into place, so that an interruption never leaves half a file.

    Text is written as UTF-8. A private file can be read by its owner alone.
    """
    check_writable(path)
    content = content.encode() if isinstance(content, str) else content
    given = Path(path)
    if given.exists() and not given.is_file():  # a pipe or a terminal cannot be replaced
        given.write_bytes(content)
        return
    target = given.resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if is_private else 0o666)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists() and not is_private:
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)
