"""The data sets that a visitor can use, and the one in use.

A source is a sample's name, "sandbox", or the key of one of this browser's uploads.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from itertools import count
from typing import Any, TypeVar

import pandas as pd

from cml_app import navigation
from cml_app.runtime import visitors
from cml_app.runtime.cache import cached
from cml_app.session import url_state
from cml_core.data import DIAL_RANGES, Dataset, Dials, Truth, composed, simulate
from cml_core.errors import DataError, SettingError
from cml_core.io import SAMPLES, DataFiles, load_sample
from cml_core.project import Edits, Source

T = TypeVar("T")

SANDBOX = "sandbox"
SIMULATED_SAMPLE = "hobbies"
MOST_UPLOADS = 20
SANDBOX_RANGES: dict[str, Any] = {**DIAL_RANGES, "rows": (100, 5000), "seed": (0, 9999)}
# These settings, which several pages share, mean nothing on other data.
_TIED_TO_DATA = ("labels", "row", "a", "b", "train", "top")


@dataclass
class SessionData:
    """What one browser keeps, by source. Its tabs share it."""

    uploads: dict[str, Source] = field(default_factory=dict)
    edited: dict[str, Source] = field(default_factory=dict)
    """The samples that have edits or decisions, by `slot`."""
    code: dict[str, str] = field(default_factory=dict)
    """Python that leaves an upload, as it was read, in `data`."""
    attached: dict[str, dict[type, Any]] = field(default_factory=dict)
    uploads_so_far: int = 0
    lock: threading.RLock = field(default_factory=threading.RLock)


@dataclass
class _NewRows:
    features: pd.DataFrame | None = None
    code: str = ""
    names: Sequence[str] = ()


_added_samples: dict[str, tuple[Dataset, str]] = {}


def _mine() -> SessionData:
    return visitors.browser_state(SessionData)


def add_sample(name: str, data: Dataset, code: str) -> None:
    """Serve a course's data to everyone, from start-up. `code` is Python that leaves it in `data`."""
    if name in (*sample_names(), SANDBOX) or name.startswith("upload-"):
        raise SettingError(f"The name {name!r} is taken. Give that data set another.")
    _added_samples[name] = data, code


def sample_names() -> list[str]:
    return [*SAMPLES, *_added_samples]


@cached
def sample(name: str) -> Dataset:
    return _added_samples[name][0] if name in _added_samples else load_sample(name)


@cached
def simulated(dials: Dials) -> Dataset:
    return simulate(dials).data


@cached
def _with_labels(data: Dataset, names: Sequence[str]) -> Dataset:
    return data.select_labels(names)


@cached
def _with_edits(data: Dataset, edits: Edits) -> Dataset:
    return edits.apply(data)


def sources() -> dict[str, str]:
    """List every source that this visitor can use, with its title."""
    own = {key: f"{each.title} (yours)" for key, each in uploads().items()}
    return {**own, **{name: f"{name} (sample)" for name in sample_names()}, SANDBOX: "sandbox (simulated)"}


def source() -> str:
    return url_state.read_choice("data", sources(), SIMULATED_SAMPLE)


def uploads() -> dict[str, Source]:
    return dict(_mine().uploads)


def edited_samples() -> dict[str, Source]:
    return dict(_mine().edited)


def is_upload() -> bool:
    return source() in _mine().uploads


def slot(key: str) -> str:
    """Name the place where a source's edits are kept. The sandbox's dials draw other rows, so they count."""
    return f"{SANDBOX} {dials()}" if key == SANDBOX else key


def kept(key: str | None = None) -> Source:
    """Return the current source, or another, with all that the visitor has done to it."""
    key = key or source()
    mine = _mine()
    if found := mine.uploads.get(key) or mine.edited.get(slot(key)):
        return found
    return _unedited(simulated(dials()) if key == SANDBOX else sample(key), key)


@lru_cache(maxsize=16)
def _unedited(data: Dataset, title: str) -> Source:
    return Source(data, title=title)


def change(update: Callable[[Source], Source]) -> None:
    """Replace the current source by `update` of it, in one step, so that no tab undoes another's change."""
    mine = _mine()
    key = source()
    if url_state.get("data") not in (None, key):  # another tab has removed what this one still shows
        return
    with mine.lock:
        changed = update(kept(key))
        if key in mine.uploads:
            mine.uploads[key] = changed
        else:
            keep_sample(slot(key), changed)


def keep_sample(place: str, edited: Source) -> None:
    """Keep what was done to a sample, under its `slot`."""
    mine = _mine()
    is_first = place not in mine.edited
    if edited.is_edited:
        mine.edited[place] = edited
    else:
        mine.edited.pop(place, None)
    if is_first or not edited.is_edited:
        visitors.require_room()


def set_edits(edits: Edits) -> None:
    """Use the current data with these edits, or raise the error that says why they cannot be made."""
    _with_edits(kept().read, replace(kept(), edits=edits).edits_in_use)
    change(lambda current: replace(current, edits=edits))


def rename_labels(names: Mapping[str, str | None]) -> None:
    """Rename, merge or drop labels of the current data, by their present names. The Data page undoes it."""
    load(source()).rename_labels(names)  # refuses a name that is no label
    edits = kept().edits.fitted_to(kept().read)
    chosen = url_state.read_choices("labels", load(source()).labels.columns)
    set_edits(replace(edits, rename=composed(edits.rename, names)))
    choose_labels([new for old in chosen if (new := names.get(old, old))] or None)


def use_text_columns(names: Sequence[str]) -> None:
    """Have models read just these columns of the current data as text."""
    data = load(source())
    changed = data.with_text_columns(names).roles.items() - data.roles.items()
    set_edits(replace(kept().edits, roles={**kept().edits.roles, **dict(changed)}))


def use(key: str) -> None:
    """Switch to a source. Uploads are kept."""
    if key != url_state.get("data"):
        url_state.forget([*_TIED_TO_DATA, *navigation.data_settings()])
        url_state.put("data", key)


def same_work(one: Source, other: Source) -> bool:
    return (one.edits, one.decisions, one.new_rows) == (other.edits, other.decisions, other.new_rows)


def twin_of(other: Source) -> str | None:
    """Find an upload of the same data, unless the two have been worked on in different ways."""
    for key, each in uploads().items():
        is_same_data = each.read.name == other.read.name and each.read.digest == other.read.digest
        is_same = is_same_data and each.files == other.files
        if is_same and (same_work(each, other) or not (each.is_edited and other.is_edited)):
            return key
    return None


def require_places(wanted: int) -> None:
    """Raise a `DataError` unless this many more uploads can be kept."""
    if (excess := len(uploads()) + wanted - MOST_UPLOADS) > 0:
        raise DataError(
            f"A browser can keep {MOST_UPLOADS} data sets here, and you have {len(uploads())}. "
            f"Remove {excess} under Workspace, on the left."
        )


def keep_upload(new: Source, code: str | None = None, place: str | None = None) -> str:
    """Keep the visitor's own data, and return its key. Raises a `DataError` rather than drop another.

    `place` is the key of the upload whose place it takes.
    """
    mine = _mine()
    with mine.lock:
        if place is None and (place := twin_of(new)) and not new.is_edited:
            return place
        require_places(0 if place else 1)
        visitors.require_room(new)
        taken = {each.title for key, each in mine.uploads.items() if key != place}
        titles = (new.read.name if n == 1 else f"{new.read.name} ({n})" for n in count(1))
        if place is None:
            mine.uploads_so_far += 1
        key = place or f"upload-{mine.uploads_so_far}"
        mine.uploads[key] = replace(new, title=next(title for title in titles if title not in taken))
        by_name = f"from cml_core import load_dataset\n\ndata = load_dataset({new.read.name + '.arff'!r})"
        mine.code[key] = code or (new.files.code() if new.files else by_name)
        if place:
            visitors.require_room()
    return key


def use_upload(
    data: Dataset, *, code: str | None = None, files: DataFiles | None = None, replaces: str | None = None
) -> str:
    """Keep data that was just read, and switch to it.

    `replaces` is the upload that has been read again. Its edits and decisions carry over. If its rows are
    no longer the same, the decisions would point at other rows, so it stays as it is beside the new one.
    """
    with _mine().lock:
        earlier = _mine().uploads.get(replaces or "")
        if earlier and (not earlier.decisions or _row_numbers(earlier.read) == _row_numbers(data)):
            key = keep_upload(replace(earlier, read=data, files=files), code, replaces)
        else:
            key = keep_upload(Source(data, files), code)
    use(key)
    return key


def _row_numbers(data: Dataset) -> set[int]:
    return {*data.row_numbers.tolist(), *data.unlabelled_row_numbers.tolist()}


def remove(key: str) -> None:
    """Drop an upload, with all that is attached to it."""
    mine = _mine()
    if key == source():
        use(next((other for other in reversed(mine.uploads) if other != key), SIMULATED_SAMPLE))
    for held in (mine.uploads, mine.code, mine.attached):
        held.pop(key, None)
    visitors.require_room()


def attached(kind: type[T]) -> T:
    """Return the one `kind()` that belongs to the current source, such as the rows last labelled."""
    states = _mine().attached.setdefault(source(), {})
    return states.setdefault(kind, kind())


def dials() -> Dials:
    """Read the sandbox's settings, which are `sim.NAME` in the view."""
    settings = {}
    for name, default in asdict(Dials()).items():
        low, high = SANDBOX_RANGES[name]
        settings[name] = url_state.read_number(f"sim.{name}", low, high, default)
    return Dials(**settings)


def _edits(key: str) -> Edits:
    """Return a source's edits. A lesson shows a sample as it came, whatever the visitor has done to it."""
    is_in_lesson = url_state.view().set_aside is not None
    return Edits() if is_in_lesson and key not in _mine().uploads else kept(key).edits_in_use


def load(key: str) -> Dataset:
    """Return a source's data, with its edits and all its labels."""
    edits = _edits(key)
    return kept(key).read if edits == Edits() else _with_edits(kept(key).read, edits)


def dataset() -> Dataset:
    """Return the current data, with the chosen labels."""
    whole = load(source())
    chosen = set(url_state.read_choices("labels", whole.labels.columns))
    if len(chosen) in (0, whole.labels.shape[1]):
        return whole
    return _with_labels(whole, [name for name in whole.labels.columns if name in chosen])


def choose_labels(names: Sequence[str] | None) -> None:
    """Work with these labels only; None is all. `controls.multiselect(key="labels")` does the same."""
    url_state.put("labels", None if names is None else url_state.encode_choices(names))


def truth() -> Truth | None:
    """Return what the current labels were drawn from, if they are simulated."""
    settings = {SANDBOX: dials, SIMULATED_SAMPLE: Dials}.get(source())
    if settings is None or _edits(source()).rename:
        return None
    return Truth(settings(), tuple(dataset().labels.columns))


def loading_code(key: str | None = None) -> str:
    """Write Python that leaves the current data, or another source's, in `data`."""
    key = key or source()
    if key in _mine().uploads:
        code = _mine().code[key]
    elif key in _added_samples:
        code = _added_samples[key][1]
    elif key == SANDBOX:
        code = f"from cml_core.data.simulation import Dials, simulate\n\ndata, truth = simulate({dials()})"
    else:
        code = f"from cml_core import load_sample\n\ndata = load_sample({key!r})"
    code = "\n".join([code, *_edits(key).code(kept(key).read)])
    whole = load(key)
    if key == source() and dataset().labels.shape != whole.labels.shape:
        code += f"\ndata = data.select_labels({list(dataset().labels.columns)!r})"
    return code


def new_row_files() -> dict[str, bytes]:
    """Return the uploaded rows to label as they came, to be read afresh when the data's roles change."""
    return dict(kept().new_rows)


def keep_new_row_files(files: dict[str, bytes]) -> None:
    visitors.require_room(files)
    change(lambda current: replace(current, new_rows=files))


def new_rows() -> pd.DataFrame | None:
    """Return the features of the rows that the Predict page last labelled for the current data."""
    return attached(_NewRows).features


def new_rows_code() -> str:
    return attached(_NewRows).code


def new_row_names() -> list[str]:
    return list(attached(_NewRows).names)


def set_new_rows(features: pd.DataFrame, code: str, names: Sequence[str] = ()) -> None:
    """Keep the rows that were labelled. `code` is Python that leaves them in `new_rows`, using `data`."""
    rows = attached(_NewRows)
    rows.features = features
    rows.code = code
    rows.names = names


def open_new_row(position: int) -> None:
    """Make one of the new rows, counted from 0, the row that the pages explain."""
    url_state.put("row", f"new-{position + 1}")


def set_pair(a: str, b: str) -> None:
    url_state.put("a", a)
    url_state.put("b", b)
