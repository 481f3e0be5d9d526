"""The data sets that a visitor can use, and the one in use.

A source is a sample's name, "sandbox", or the key of one of this browser's uploads.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from itertools import count
from typing import Any, TypeVar

import pandas as pd

from cml_app import navigation
from cml_app.runtime import visitors
from cml_app.runtime.cache import cached, fingerprint
from cml_app.session import url_state
from cml_core.data import Dataset
from cml_core.data.simulation import DIAL_RANGES, Dials, Truth, simulate
from cml_core.errors import DataError, SettingError
from cml_core.io import SAMPLES, load_sample
from cml_core.io.loading import DataFiles

T = TypeVar("T")

SANDBOX = "sandbox"
SIMULATED_SAMPLE = "hobbies"
MOST_UPLOADS = 20
SANDBOX_RANGES: dict[str, Any] = {**DIAL_RANGES, "rows": (100, 5000), "seed": (0, 9999)}
# These settings, which several pages share, mean nothing on other data.
_TIED_TO_DATA = ("labels", "row", "a", "b", "train", "top")


@dataclass(frozen=True)
class Upload:
    data: Dataset
    code: str
    """Python that leaves the same data in `data`."""
    origin: DataFiles | None = None
    title: str = ""
    """The data's name, numbered if another upload has it too."""


@dataclass
class SessionData:
    """Each is by source."""

    uploads: dict[str, Upload] = field(default_factory=dict)
    text_columns: dict[str, tuple[str, ...]] = field(default_factory=dict)
    attached: dict[str, dict[type, Any]] = field(default_factory=dict)
    uploads_so_far: int = 0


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
    return _added_samples[name][0] if name in _added_samples else load_sample(name, partial=True)


@cached
def simulated(dials: Dials) -> Dataset:
    return simulate(dials).data


@cached
def _with_labels(data: Dataset, names: Sequence[str]) -> Dataset:
    return data.select_labels(names)


@cached
def _with_text(data: Dataset, names: Sequence[str]) -> Dataset:
    return data.with_text_columns(names)


def sources() -> dict[str, str]:
    """Every source that this visitor can use, with its title."""
    own = {key: f"{each.title} (yours)" for key, each in uploads().items()}
    return {**own, **{name: f"{name} (sample)" for name in sample_names()}, SANDBOX: "sandbox (simulated)"}


def source() -> str:
    return url_state.read_choice("data", sources(), SIMULATED_SAMPLE)


def uploads() -> dict[str, Upload]:
    return dict(_mine().uploads)


def upload(key: str | None = None) -> Upload | None:
    """The current source, or another, as it was read. None if it is no upload."""
    return _mine().uploads.get(key or source())


def is_upload() -> bool:
    return upload() is not None


def use(key: str) -> None:
    """Switch to a source. Uploads are kept."""
    if key != url_state.get("data"):
        url_state.forget([*_TIED_TO_DATA, *navigation.data_settings()])
        url_state.put("data", key)


def twin_of(data: Dataset) -> str | None:
    """The key of an upload that is the same in every way, as it was read or with its text now in use."""
    forms = ((key, form) for key, each in uploads().items() for form in (each.data, load(key)))
    return next((key for key, form in forms if fingerprint(form) == fingerprint(data)), None)


def require_places(wanted: int) -> None:
    """Raises a `DataError` unless this many more uploads can be kept."""
    if (excess := len(uploads()) + wanted - MOST_UPLOADS) > 0:
        raise DataError(
            f"A browser can keep {MOST_UPLOADS} data sets here, and you have {len(uploads())}. "
            f"Remove {excess} under Workspace, on the left."
        )


def keep_upload(
    data: Dataset, *, code: str | None = None, origin: DataFiles | None = None, replace: str | None = None
) -> str:
    """Keep the visitor's own data, and return its key. Raises a `DataError` rather than drop another.

    `replace` is the upload that has been read again. What is attached to it carries over.
    """
    mine = _mine()
    replace = replace if replace in mine.uploads else None
    if not replace and (twin := twin_of(data)):
        return twin
    require_places(0 if replace else 1)
    visitors.require_room((data, origin))
    taken = {each.title for key, each in mine.uploads.items() if key != replace}
    title = next(t for n in count(1) if (t := data.name + f" ({n})" * (n > 1)) not in taken)
    code = code or f"from cml_core import load_dataset\n\ndata = load_dataset({data.name + '.arff'!r})"
    mine.uploads_so_far += replace is None
    key = replace or f"upload-{mine.uploads_so_far}"
    mine.uploads[key] = Upload(data, code, origin, title)
    mine.text_columns.pop(key, None)
    if replace:
        visitors.require_room()
    return key


def use_upload(
    data: Dataset, *, code: str | None = None, origin: DataFiles | None = None, replace: str | None = None
) -> str:
    """`keep_upload`, and switch to it."""
    key = keep_upload(data, code=code, origin=origin, replace=replace)
    use(key)
    return key


def remove(key: str) -> None:
    """Drop an upload, with all that is attached to it."""
    mine = _mine()
    if key == source():
        use(next((other for other in reversed(mine.uploads) if other != key), SIMULATED_SAMPLE))
    for kept in (mine.uploads, mine.text_columns, mine.attached):
        kept.pop(key, None)
    visitors.require_room()


def attached(kind: type[T]) -> T:
    """The one `kind()` that belongs to the current source, such as a file of rows to label."""
    states = _mine().attached.setdefault(source(), {})
    return states.setdefault(kind, kind())


def use_text_columns(names: Sequence[str], key: str | None = None) -> None:
    """Have models read these columns of the current source, or another, as words."""
    key = key or source()
    _with_text(_as_read(key), tuple(names))  # refuses a column that holds no text
    _mine().text_columns[key] = tuple(names)


def dials() -> Dials:
    """The sandbox's settings, which are `sim.NAME` in the view."""
    defaults = asdict(Dials())
    return Dials(**{n: url_state.read_number(f"sim.{n}", *SANDBOX_RANGES[n], v) for n, v in defaults.items()})  # type: ignore[call-arg]


def _as_read(key: str) -> Dataset:
    if own := upload(key):
        return own.data
    return simulated(dials()) if key == SANDBOX else sample(key)


def load(key: str) -> Dataset:
    """A source's data, with all its labels."""
    data = _as_read(key)
    names = _mine().text_columns.get(key, data.text_columns)
    return data if names == data.text_columns else _with_text(data, names)


def dataset() -> Dataset:
    """The current data, with the chosen labels."""
    whole = load(source())
    chosen = set(url_state.read_choices("labels", whole.labels.columns))
    if len(chosen) in (0, whole.labels.shape[1]):
        return whole
    return _with_labels(whole, [name for name in whole.labels.columns if name in chosen])


def choose_labels(names: Sequence[str] | None) -> None:
    """Work with these labels only; None is all. `controls.multiselect(key="labels")` does the same."""
    url_state.put("labels", None if names is None else url_state.encode_choices(names))


def truth() -> Truth | None:
    """What the current labels were drawn from, if they are simulated."""
    settings = {SANDBOX: dials, SIMULATED_SAMPLE: Dials}.get(source())
    return Truth(settings(), tuple(dataset().labels.columns)) if settings else None


def loading_code(key: str | None = None) -> str:
    """Python that leaves the current data, or another source's, in `data`."""
    key = key or source()
    if own := upload(key):
        code = own.code
    elif key in _added_samples:
        code = _added_samples[key][1]
    elif key == SANDBOX:
        code = f"from cml_core.data.simulation import Dials, simulate\n\ndata, truth = simulate({dials()})"
    else:
        partial = ", partial=True" * bool(sample(key).labels.isna().any(axis=None))
        code = f"from cml_core import load_sample\n\ndata = load_sample({key!r}{partial})"
    whole = load(key)
    if whole.text_columns != _as_read(key).text_columns:
        code += f"\ndata = data.with_text_columns({list(whole.text_columns)!r})"
    if key == source() and dataset().labels.shape != whole.labels.shape:
        code += f"\ndata = data.select_labels({list(dataset().labels.columns)!r})"
    return code


@dataclass
class _NewRowFiles:
    files: dict[str, bytes] = field(default_factory=dict)


def new_row_files() -> dict[str, bytes]:
    """The uploaded rows to label, as they came, so that they are read afresh when the data's roles change."""
    return attached(_NewRowFiles).files


def keep_new_row_files(files: dict[str, bytes]) -> None:
    visitors.require_room(files)
    attached(_NewRowFiles).files = files


def new_rows() -> pd.DataFrame | None:
    """The features of the rows that the Predict page last labelled for the current data."""
    return attached(_NewRows).features


def new_rows_code() -> str:
    return attached(_NewRows).code


def new_row_names() -> list[str]:
    return list(attached(_NewRows).names)


def set_new_rows(features: pd.DataFrame, code: str, names: Sequence[str] = ()) -> None:
    """`code` is Python that may use `data`, and leaves the same rows in `new_rows`."""
    rows = attached(_NewRows)
    rows.features, rows.code, rows.names = features, code, names


def open_new_row(position: int) -> None:
    """Make one of the new rows, counted from 0, the row that the pages explain."""
    url_state.put("row", f"new-{position + 1}")


def set_pair(a: str, b: str) -> None:
    url_state.put("a", a)
    url_state.put("b", b)
