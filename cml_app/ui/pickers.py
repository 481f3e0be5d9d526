"""The row and the label pair that the pages explain. Both carry over from page to page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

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
from cml_core.inspection._example import row_titles

_MOST_NEW_ROWS_LISTED = 200


_row_titles = cached(row_titles)


@dataclass(frozen=True)
class ChosenRow:
    """The row at `position` in `rows`: the held-out rows, or a block of new rows' features."""

    rows: Dataset | pd.DataFrame
    position: int
    code: str
    """Python for both, as the arguments of a result."""

    @property
    def held_out_position(self) -> int | None:
        return self.position if isinstance(self.rows, Dataset) else None


def held_out_row(split: HoldoutSplit, position: int) -> ChosenRow:
    return ChosenRow(split.test, position, f"test, position={position}")


def set_row(split: HoldoutSplit, position: int) -> None:
    """Choose a held-out row, from a callback or before `row_picker`."""
    url_state.put("row", split.numbers[position])


def _new_row_titles() -> dict[str, str]:
    """The first of the rows that Predict labelled, and the chosen one."""
    rows, wanted = datasets.new_rows(), url_state.get("row")
    names = datasets.new_row_names() or [f"Row {n + 1}" for n in range(0 if rows is None else len(rows))]
    return {
        f"new-{number}": f"New: {name}" + f" ({number})" * (not name.startswith("Row "))
        for number, name in enumerate(names, 1)
        if number <= _MOST_NEW_ROWS_LISTED or wanted == f"new-{number}"
    }


def row_picker(split: HoldoutSplit, *, default: int | None = None) -> ChosenRow:
    """Until the visitor chooses, the row at position `default` becomes the choice for every page."""
    titles = _new_row_titles()
    titles |= dict(zip(map(str, split.numbers), _row_titles(split.test), strict=True))
    if default is not None and url_state.get("row") not in titles:
        set_row(split, default)
    explanation = "The model never saw these rows. They are numbered as in their file."
    key = controls.select("Held-out row", titles, key="row", default=str(split.numbers[0]), help=explanation)

    new = datasets.new_rows()
    if new is not None and key.startswith("new-"):
        block, position = divmod(int(key.removeprefix("new-")) - 1, _MOST_NEW_ROWS_LISTED)
        start, end = block * _MOST_NEW_ROWS_LISTED, min((block + 1) * _MOST_NEW_ROWS_LISTED, len(new))
        code = f"new_rows.iloc[{start}:{end}], position={position}"
        return ChosenRow(take_rows(new, np.arange(start, end)), position, code)
    return held_out_row(split, split.numbers.index(int(key)))


def read_pair(names: Sequence[str], default: Sequence[int] | None = None) -> tuple[int, int]:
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
    default: Sequence[int] | None = None,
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
