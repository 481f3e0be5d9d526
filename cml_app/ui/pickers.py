"""The row and the label pair that the pages explain. Both carry over from page to page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
import streamlit as st

from cml_app.runtime.cache import cached
from cml_app.session import datasets, url_state
from cml_app.session.holdout import HoldoutSplit
from cml_app.ui import controls
from cml_core.data import Dataset
from cml_core.data.frames import take_rows
from cml_core.errors import DataError

_MOST_NEW_ROWS_LISTED = 200


@dataclass(frozen=True)
class Row:
    """A held-out row, at `position` in `study.test`, or a new row, with no position and no labels."""

    title: str
    read: Callable[[], pd.DataFrame]
    position: int | None
    labels: np.ndarray | None
    code: str
    """The Python expression for `features`."""

    @cached_property
    def features(self) -> pd.DataFrame:
        """Only on request: taking one row out of thousands of sparse columns is slow."""
        return self.read()


def set_row(study: HoldoutSplit, position: int) -> None:
    """Choose a held-out row, from a callback or before `row_picker`."""
    url_state.put("row", study.numbers[position])


@cached
def _held_out_row(test: Dataset, place: int) -> pd.DataFrame:
    return take_rows(test.features, np.array([place]))


def _new_row_keys() -> list[str]:
    new = datasets.new_rows()
    keys = [f"new-{number}" for number in range(1, (0 if new is None else len(new)) + 1)]
    wanted = url_state.get("row")
    return keys[:_MOST_NEW_ROWS_LISTED] + [key for key in keys[_MOST_NEW_ROWS_LISTED:] if key == wanted]


def row_picker(study: HoldoutSplit, *, default: int | None = None) -> Row:
    """Until the visitor chooses, the row at position `default` becomes the choice for every page."""
    titles = {key: key.replace("new-", "New row ") for key in _new_row_keys()}
    titles |= {str(number): f"Row {number}" for number in study.numbers}
    if default is not None and url_state.get("row") not in titles:
        set_row(study, default)
    explanation = "The model never saw these rows. They are numbered as in their file."
    key = controls.select("Held-out row", titles, key="row", default=str(study.numbers[0]), help=explanation)

    new = datasets.new_rows()
    if new is not None and key.startswith("new-"):
        place = int(key.removeprefix("new-")) - 1
        read = partial(take_rows, new, np.array([place]))
        return Row(titles[key], read, None, None, f"new_rows.iloc[[{place}]]")
    place = study.numbers.index(int(key))
    read, labels = partial(_held_out_row, study.test, place), study.test.labels.iloc[place].to_numpy()
    return Row(titles[key], read, place, labels, f"test.features.iloc[[{place}]]")


def read_pair(names: Sequence[str], default: tuple[int, int] | None = None) -> tuple[int, int]:
    """The positions of the chosen pair. Until the visitor chooses, `default` becomes the choice."""
    if len(names) < 2:
        raise DataError(
            "This page is about pairs of labels, and the data has one. Choose more on the Data page."
        )
    if default is not None and not {url_state.get("a"), url_state.get("b")} & set(names):
        datasets.set_pair(names[default[0]], names[default[1]])
    first = controls.read_choice("a", names)
    second = controls.read_choice("b", [name for name in names if name != first])
    return names.index(first), names.index(second)


def pair_picker(
    names: Sequence[str],
    *,
    default: tuple[int, int] | None = None,
    titles: tuple[str, str] = ("First label", "Second label"),
) -> tuple[int, int]:
    """Two select boxes side by side: the keyboard's way to do what a click on a chart does."""
    first, second = read_pair(names, default)
    left, right = st.columns(2)
    with left:
        controls.select(titles[0], names, key="a")
    with right:
        controls.select(titles[1], [name for name in names if name != names[first]], key="b")
    return first, second


def click_sets_pair(names: Sequence[str]) -> Callable[[Sequence[int]], None]:
    """For `chart(on_click=...)` on a figure whose points carry `[first, second]` positions."""

    def choose(cell: Sequence[int]) -> None:
        if cell[0] != cell[1]:
            datasets.set_pair(names[int(cell[0])], names[int(cell[1])])

    return choose
