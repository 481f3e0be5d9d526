"""Work that saves itself, for the person at the machine.

Each browser has a folder, named after its cookie. Each stretch of work, from its first upload or decision
until the server forgets it, has one file there, which all the browser's tabs write under one lock.
"""

import hashlib
import os
import secrets
import shutil
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import platformdirs

from cml_app.runtime import IMPORTING, locality, visitors
from cml_app.session import workspace
from cml_core import project
from cml_core.errors import DataError
from cml_core.files import drafts_of, write_atomically

SUFFIX = ".cmlw"


@dataclass
class _Saving:
    lock: threading.Lock = field(default_factory=threading.Lock)
    path: Path | None = None
    saved: "project.Workspace | None" = None
    failure: str | None = None
    continued: dict[Path, int] = field(default_factory=dict)
    """The earlier files whose work this includes, with the times when they were last written."""


class Kept(NamedTuple):
    """A file of earlier work."""

    path: Path
    when: datetime
    titles: list[str]
    n_decisions: int
    n_comparisons: int
    was_cut_short: bool
    """Whether the app was stopped in the middle of a later save."""


def folder() -> Path | None:
    """Return where this browser's work is kept, or None if the server writes nothing for it."""
    token = visitors.cookie()
    if token is None or not locality.is_local():
        return None
    root = os.environ.get("CML_PROJECTS_DIR") or platformdirs.user_data_path("cml-explorer") / "projects"
    return Path(root).expanduser() / hashlib.sha256(token.encode()).hexdigest()[:24]


def failure() -> str | None:
    """Say why the latest work is not on disk, if it is not."""
    return visitors.browser_state(_Saving).failure


def save() -> None:
    """Write the work if it has changed. A failure leaves the last good file, and is told by `failure`."""
    place = folder()
    if place is None:
        return
    saving = visitors.browser_state(_Saving)
    with saving.lock:
        try:
            _save(saving, place)
        except (OSError, DataError) as error:
            saving.failure = getattr(error, "strerror", None) or str(error).rstrip(".")
        else:
            saving.failure = None


def _save(saving: _Saving, place: Path) -> None:
    if not workspace.has_work():
        if saving.path:
            _remove(saving.path)
        saving.path = saving.saved = None
        return
    snapshot = workspace.snapshot()
    if saving.path and saving.path.exists() and snapshot == saving.saved:
        return
    for each in (place.parent, place):
        each.mkdir(0o700, parents=True, exist_ok=True)
    saving.path = saving.path or place / f"{datetime.now():%Y-%m-%d %H.%M} {secrets.token_hex(3)}{SUFFIX}"
    write_atomically(saving.path, project.to_bytes(snapshot, packed=False), is_private=True)
    saving.saved = snapshot
    # An earlier file that has been written since belongs to another running app.
    for path, written in saving.continued.items():
        if path.exists() and path.stat().st_mtime_ns == written:
            _remove(path)
    saving.continued = {}


def recent() -> list[Kept]:
    """List this browser's earlier work, the latest first."""
    place = folder()
    saving = visitors.browser_state(_Saving)
    found = []
    for path in place.glob(f"*{SUFFIX}") if place else ():
        if path != saving.path and path not in saving.continued:
            # Reading loads the numerical libraries, which Start otherwise does not wait for.
            with IMPORTING, suppress(DataError, OSError):
                manifest = project.read_manifest(path)
                sources = manifest.sources.values()
                when = datetime.fromtimestamp(path.stat().st_mtime)
                n_decisions = sum(len(source.decisions) for source in sources)
                titles = [source.title for source in sources]
                found.append(
                    Kept(path, when, titles, n_decisions, manifest.comparisons, bool(drafts_of(path)))
                )
    return sorted(found, key=lambda kept: kept.when, reverse=True)


def carry_on(kept: Kept) -> None:
    """Open earlier work. Its file goes once the work has been saved again."""
    try:
        written = kept.path.stat().st_mtime_ns
        content = kept.path.read_bytes()
    except OSError as error:
        raise DataError(f"That work cannot be opened: {error.strerror}.") from None
    workspace.open_file(content, kept.path.name)
    visitors.browser_state(_Saving).continued[kept.path] = written


def forget(kept: Kept) -> None:
    _remove(kept.path)


def forget_all() -> None:
    """Remove this browser's work from the server's memory and from its disk."""
    with visitors.browser_state(_Saving).lock:
        workspace.forget_everything()
        if (place := folder()) and place.exists():
            shutil.rmtree(place)


def _remove(path: Path) -> None:
    for each in (*drafts_of(path), path):
        each.unlink(missing_ok=True)
