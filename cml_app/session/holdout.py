"""The one split into training and held-out rows, and the fitted models, that the pages share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from cml_app.runtime.cache import cached, is_kept
from cml_app.session import EndOfPage, datasets, long_fits, url_state
from cml_app.ui import controls
from cml_app.ui.text import bold
from cml_core.data import Dataset
from cml_core.errors import DataError
from cml_core.methods import METHODS, estimate_seconds, make_model
from cml_core.methods.cost import encoded_width
from cml_core.wording import count, duration, listing

Cost = Callable[[int, int], float]
"""Estimated seconds, from the numbers of rows and labels."""

PATIENCE_SECONDS = 15
MOST_HELD_OUT = 1000
_USUAL_LABELS = 60
_ENOUGH_ROWS = 500
_LEAST_ROWS = 6
_ROW_STEPS = (50, 100, 200, 300, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000)
_LABEL_STEPS = (5, 10, 15, 20, 30, 40, 60, 100, 200, 500)


@dataclass(frozen=True)
class HoldoutSplit:
    """`code` repeats the split."""

    train: Dataset
    test: Dataset
    code: str

    @property
    def numbers(self) -> tuple[int, ...]:
        """The held-out rows' places in their file, from 1."""
        return tuple(self.test.row_numbers.tolist())

    @property
    def names(self) -> list[str]:
        return list(self.train.labels.columns)


def _arguments(train: Dataset, parameters: dict[str, Any]) -> dict[str, Any]:
    text = {"text_columns": train.text_columns} if train.text_columns else {}
    return {"random_state": 0, **text, **parameters}


@cached(slow="Fitting the model")
def fitted(train: Dataset, method: str, parameters: dict[str, Any]) -> Any:
    """A page calls `confirm_fit` first."""
    return make_model(method, **_arguments(train, parameters)).fit(train.features, train.labels)


@cached
def width(data: Dataset, rows: int | None = None) -> int:
    """For time estimates: the columns that a model finds in so many of the rows, or in all."""
    return encoded_width(data.features, data.text_columns, rows)


def confirm_fit(train: Dataset, method: str, parameters: dict[str, Any]) -> None:
    """Unless it is kept already, a fit that is far longer than the visitor expects is offered first."""
    if is_kept(fitted, train, method, parameters):
        return
    model = make_model(method, **_arguments(train, parameters))
    rows, labels = train.labels.shape
    model.check_size(labels)
    seconds = {n: estimate_seconds(model, n, width(train, n), labels) for n in sizes(_ROW_STEPS, rows)}
    long_fits.ask_first(METHODS[method].short_name, seconds)


def require_features(data: Dataset) -> None:
    """Offer the text that is not in use. With no feature in use, say so, and end the page."""
    has_features, text = data.has_features, data.unused_text
    if has_features and not text:
        return
    names = listing([bold(name) for name in text])
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="unused-text"):
        if has_features:
            st.caption(f"Models are not reading the text in {names}.", width="content")
        else:
            cure = (
                f"The text in {names} can be used." if text else "Choose its columns' roles on the Data page."
            )
            fact = f"No feature of {bold(data.name)} is in use, so a model would say the same of every row."
            st.warning(f"{fact} {cure}", icon=":material/warning:")
        if text:
            st.button(
                "Use the text",
                key="use-text",
                type="tertiary" if has_features else "primary",
                help="As TF-IDF word weights, which are learnt from the training rows only.",
                on_click=datasets.use_text_columns,
                args=([*data.text_columns, *text],),
            )
    if not has_features:
        raise EndOfPage


def model_code(train: Dataset, method: str, parameters: dict[str, Any]) -> str:
    """The Python expression for `fitted`."""
    listed = ", ".join(f"{name}={value!r}" for name, value in _arguments(train, parameters).items())
    return f"make_model({method!r}, {listed}).fit(train.features, train.labels)"


def _own_test(data: Dataset) -> Dataset | None:
    return data.test if data.test is not None and len(data.test.labels) else None


def _held_out(data: Dataset) -> int:
    return min(len(data.labels) // 3, MOST_HELD_OUT) if _own_test(data) is None else 0


@cached
def split(data: Dataset, n_train: int, n_labels: int) -> HoldoutSplit:
    """The held-out rows stay the same whatever the number of training rows."""
    lines = [f"rows = np.random.default_rng(0).permutation({len(data.labels)})"]
    rows = np.random.default_rng(0).permutation(len(data.labels))
    start = _held_out(data)
    train = data.take(rows[start : start + n_train])
    lines.append(f"train = data.take(rows[{start}:{start + n_train}])")
    if (own_test := _own_test(data)) is None:
        test = data.take(np.sort(rows[:start]))
        lines.append(f"test = data.take(np.sort(rows[:{start}]))")
    else:
        test = own_test.take(slice(MOST_HELD_OUT))
        lines.append(f"test = data.test.take(np.arange({len(test.labels)}))")
    if n_labels < data.labels.shape[1]:
        train = train.most_frequent_labels(n_labels)
        test = test.select_labels(list(train.labels.columns))
        lines.append(f"train = train.most_frequent_labels({n_labels})")
        lines.append("test = test.select_labels(train.labels.columns)")
    return HoldoutSplit(train, test, "\n".join(lines))


def sizes(steps: Iterable[int], whole: int) -> list[int]:
    return [step for step in steps if step < whole] + [whole]


def affordable(cost: Cost, n_rows: int, n_labels: int, patience: float = PATIENCE_SECONDS) -> tuple[int, int]:
    """The rows and labels to start with. Rows are given up first, down to a point, and then labels."""
    rows, labels = sizes(_ROW_STEPS, n_rows), sizes(_LABEL_STEPS, n_labels)
    while cost(rows[-1], labels[-1]) > patience:
        if rows[-1] > _ENOUGH_ROWS:
            rows.pop()
        elif len(labels) > 1:
            labels.pop()
        else:
            break
    return rows[-1], labels[-1]


def _cost(data: Dataset) -> Cost:
    # The composite marginal model sets the size for every page, so that they all share one split.
    return lambda rows, labels: estimate_seconds(make_model("cmm"), rows, width(data, rows), labels)


def usual_split(data: Dataset, n_train: int | None = None) -> HoldoutSplit:
    """The split that a visitor gets on this data without choosing its size."""
    available = len(data.labels) - _held_out(data)
    rows, labels = affordable(_cost(data), available, min(data.labels.shape[1], _USUAL_LABELS))
    return split(data, n_train or rows, labels)


def current_split() -> HoldoutSplit:
    """Split the current data, and say what is used. Large data is cut down unless more is asked for."""
    data = datasets.dataset()
    data.require_labelled_rows()
    if len(data.labels) < _LEAST_ROWS:
        raise DataError(
            f"This page fits a model, which takes at least {_LEAST_ROWS} rows with known labels. "
            f"{data.name} has {len(data.labels)}."
        )
    require_features(data)
    whole = len(data.labels) - _held_out(data), data.labels.shape[1]
    usual = affordable(_cost(data), whole[0], min(whole[1], _USUAL_LABELS))
    if (own_test := _own_test(data)) is None:
        held_out = f"; {_held_out(data):,} held out"
    else:
        held_out = f"; tested on {count(min(len(own_test.labels), MOST_HELD_OUT), 'row')} of your test file"
    return split(data, *size_picker("Trained on", _cost(data), whole, usual, ("train", "top"), held_out))


def read_size(whole: tuple[int, int], usual: tuple[int, int], keys: tuple[str, str]) -> tuple[int, int]:
    """The rows and labels that `size_picker` would give, without drawing it."""
    return (
        controls.read_choice(keys[0], sizes(_ROW_STEPS, whole[0]), usual[0]),
        controls.read_choice(keys[1], sizes(_LABEL_STEPS, whole[1]), usual[1]),
    )


def size_picker(
    lead: str,
    cost: Cost,
    whole: tuple[int, int],
    usual: tuple[int, int],
    keys: tuple[str, str],
    ending: str = "",
) -> tuple[int, int]:
    """One line on the rows and labels in use, and the way to others, each with its estimated time."""
    row_sizes, label_sizes = sizes(_ROW_STEPS, whole[0]), sizes(_LABEL_STEPS, whole[1])
    n_rows, n_labels = read_size(whole, usual, keys)
    is_chosen = any(url_state.get(key) for key in keys)
    long_fits.note_size(keys[0], accepted_seconds=cost(n_rows, n_labels) if is_chosen else 0)
    rows = count(n_rows, "row") if n_rows == whole[0] else f"a random {n_rows:,} of {whole[0]:,} rows"
    labels = "" if n_labels == whole[1] else f" and the {n_labels} most frequent of {whole[1]:,} labels"
    is_spared = (n_rows, n_labels) != whole and cost(*whole) > PATIENCE_SECONDS
    spared = f" All would take {duration(cost(*whole))}." if is_spared else ""
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="scope"):
        st.caption(f"{lead} {rows}{labels}{ending}.{spared}", width="content")
        with controls.popover("Change", type="tertiary"):
            titles = {n: f"{n:,} ({duration(cost(n, n_labels))})" for n in row_sizes}
            controls.select("Rows", titles, key=keys[0], default=usual[0], width=300)
            titles = {n: f"{n:,} ({duration(cost(n_rows, n))})" for n in label_sizes}
            controls.select("Most frequent labels", titles, key=keys[1], default=usual[1], width=300)
    return n_rows, n_labels
