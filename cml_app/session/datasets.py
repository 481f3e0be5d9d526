"""What carries over between pages: the data, the methods and their parameters, and new rows.

A source is a sample's name, "sandbox", or the key of one of this visitor's uploads.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd
import streamlit as st

from cml_app import navigation
from cml_app.runtime.cache import cached
from cml_app.session import url_state
from cml_app.ui import controls
from cml_core.data import SAMPLES, Dataset, load_sample
from cml_core.data.simulation import DIAL_RANGES, Dials, Truth, simulate

SANDBOX = "sandbox"
SIMULATED_SAMPLE = "hobbies"
MOST_UPLOADS = 5
SANDBOX_RANGES: dict[str, Any] = {**DIAL_RANGES, "rows": (100, 5000), "seed": (0, 9999)}
# These settings, which several pages share, mean nothing on other data.
_TIED_TO_DATA = ("labels", "row", "a", "b", "train", "top")


@dataclass(frozen=True)
class Upload:
    data: Dataset
    code: str


@dataclass
class _Belongings:
    uploads: dict[str, Upload] = field(default_factory=dict)
    uploads_so_far: int = 0
    new_rows: dict[str, tuple[pd.DataFrame, str]] = field(default_factory=dict)


def _mine() -> _Belongings:
    return st.session_state.setdefault("_belongings", _Belongings())


@cached
def sample(name: str) -> Dataset:
    return load_sample(name)


@cached
def simulated(dials: Dials) -> Dataset:
    return simulate(dials).data


@cached
def _with_labels(data: Dataset, names: Sequence[str]) -> Dataset:
    return data.select_labels(names)


def sources() -> dict[str, str]:
    """Every source that this visitor can use, with its title."""
    uploads = {key: f"{upload.data.name} (yours)" for key, upload in _mine().uploads.items()}
    return {**uploads, **{name: f"{name} (sample)" for name in SAMPLES}, SANDBOX: "sandbox (simulated)"}


def source() -> str:
    return controls.read_choice("data", sources(), SIMULATED_SAMPLE)


def is_upload() -> bool:
    return source() in _mine().uploads


def use(key: str) -> None:
    """Switch to a source. Uploads are kept."""
    if key != url_state.get("data"):
        url_state.forget([*_TIED_TO_DATA, *navigation.data_settings()])
        url_state.put("data", key)


def use_upload(data: Dataset, *, code: str | None = None) -> None:
    """Keep and switch to the visitor's own data. It replaces one of the same name, or the oldest.

    `code` is Python that leaves the same data in `data`.
    """
    mine = _mine()
    others = [(key, upload) for key, upload in mine.uploads.items() if upload.data.name != data.name]
    mine.uploads_so_far += 1
    key = f"upload-{mine.uploads_so_far}"
    code = code or f"from cml_core import load_dataset\n\ndata = load_dataset({data.name + '.arff'!r})"
    mine.uploads = dict([*others[1 - MOST_UPLOADS :], (key, Upload(data, code))])
    mine.new_rows = {kept: rows for kept, rows in mine.new_rows.items() if kept in sources()}
    use(key)


def dials() -> Dials:
    """The sandbox's settings, which are `sim.NAME` in the view."""
    defaults = asdict(Dials())
    return Dials(**{n: controls.read_number(f"sim.{n}", *SANDBOX_RANGES[n], v) for n, v in defaults.items()})  # type: ignore[call-arg]


def load(key: str) -> Dataset:
    """A source's data, with all its labels."""
    if key in _mine().uploads:
        return _mine().uploads[key].data
    return simulated(dials()) if key == SANDBOX else sample(key)


def dataset() -> Dataset:
    """The current data, with the chosen labels."""
    whole = load(source())
    chosen = set(controls.read_choices("labels", whole.labels.columns))
    if len(chosen) in (0, whole.labels.shape[1]):
        return whole
    return _with_labels(whole, [name for name in whole.labels.columns if name in chosen])


def choose_labels(names: Sequence[str] | None) -> None:
    """Work with these labels only; None is all. `controls.multiselect(key="labels")` does the same."""
    url_state.put("labels", None if names is None else controls.encode_choices(names))


def truth() -> Truth | None:
    """What the current labels were drawn from, if they are simulated."""
    settings = {SANDBOX: dials, SIMULATED_SAMPLE: Dials}.get(source())
    return Truth(settings(), tuple(dataset().labels.columns)) if settings else None


def loading_code(key: str | None = None) -> str:
    """Python that leaves the current data, or another source's, in `data`."""
    key = key or source()
    if key in _mine().uploads:
        code = _mine().uploads[key].code
    elif key == SANDBOX:
        code = f"from cml_core.data.simulation import Dials, simulate\n\ndata, truth = simulate({dials()})"
    else:
        code = f"from cml_core.data import load_sample\n\ndata = load_sample({key!r})"
    if key == source() and dataset() is not load(key):
        code += f"\ndata = data.select_labels({list(dataset().labels.columns)!r})"
    return code


def new_rows() -> pd.DataFrame | None:
    """The features of the rows that the Predict page last labelled for the current data."""
    return _mine().new_rows.get(source(), (None, ""))[0]


def new_rows_code() -> str:
    return _mine().new_rows[source()][1]


def set_new_rows(features: pd.DataFrame, code: str) -> None:
    """`code` is Python that may use `data`, and leaves the same rows in `new_rows`."""
    _mine().new_rows[source()] = features, code


def open_new_row(position: int) -> None:
    """Make one of the new rows, counted from 0, the row that the pages explain."""
    url_state.put("row", f"new-{position + 1}")


def set_pair(a: str, b: str) -> None:
    url_state.put("a", a)
    url_state.put("b", b)
