"""The row and the pair that the pages explain. The visitor's choice carries over from page to page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import streamlit as st

from cml_app.runtime.cache import cached
from cml_app.session import datasets, url_state
from cml_app.session.holdout import HoldoutSplit
from cml_app.ui import controls
from cml_core.data import Dataset, take_rows
from cml_core.errors import DataError
from cml_core.inspection import row_titles

_MOST_NEW_ROWS_LISTED = 200


_row_titles = cached(row_titles)


@dataclass(frozen=True)
class ChosenRow:
    """The row at `position` in `rows`: the held-out rows, or a block of new rows' features."""

    rows: Dataset | pd.DataFrame
    position: int
    code: str
    """Python for both, as the arguments of a result."""
    is_suggested: bool = False
    """Whether this is the page's pick, and not the visitor's."""

    @property
    def held_out_position(self) -> int | None:
        return self.position if isinstance(self.rows, Dataset) else None


def held_out_row(split: HoldoutSplit, position: int) -> ChosenRow:
    return ChosenRow(split.test, position, f"test, position={position}")


def set_row(split: HoldoutSplit, position: int) -> None:
    """Choose a held-out row, from a callback or before `row_picker`."""
    url_state.put("row", split.numbers[position])


def _new_row_titles() -> dict[str, str]:
    """Name the first of the rows that Predict labelled, and the chosen one."""
    rows = datasets.new_rows()
    wanted = url_state.get("row")
    names = datasets.new_row_names() or [f"Row {n + 1}" for n in range(0 if rows is None else len(rows))]
    return {
        f"new-{number}": f"New: {name}" if name.startswith("Row ") else f"New: {name} ({number})"
        for number, name in enumerate(names, 1)
        if number <= _MOST_NEW_ROWS_LISTED or wanted == f"new-{number}"
    }


def row_picker(split: HoldoutSplit, *, default: int | None = None) -> ChosenRow:
    """Pick a row. Until the visitor does, it is the one at position `default`."""
    titles = _new_row_titles()
    titles |= dict(zip(map(str, split.numbers), _row_titles(split.test), strict=True))
    if default is not None and url_state.get("row") not in titles:
        url_state.suggest({"row": split.numbers[default]})
    explanation = "The model never saw these rows. They are numbered as in their file."
    key = controls.select("Held-out row", titles, key="row", default=str(split.numbers[0]), help=explanation)

    new = datasets.new_rows()
    if new is not None and key.startswith("new-"):
        block, position = divmod(int(key.removeprefix("new-")) - 1, _MOST_NEW_ROWS_LISTED)
        start = block * _MOST_NEW_ROWS_LISTED
        end = min((block + 1) * _MOST_NEW_ROWS_LISTED, len(new))
        code = f"new_rows.iloc[{start}:{end}], position={position}"
        return ChosenRow(take_rows(new, np.arange(start, end)), position, code)
    position = split.numbers.index(int(key))
    is_suggested = position == default and url_state.is_suggested("row")
    return replace(held_out_row(split, position), is_suggested=is_suggested)


def read_pair(names: Sequence[str], default: Sequence[int] | None = None) -> tuple[int, int]:
    """Read the positions of the chosen pair. Until the visitor chooses, it is `default`."""
    if len(names) < 2:
        raise DataError(
            "This page is about pairs of labels, and the data has one. Choose more on the Data page."
        )
    if default is not None and not {url_state.get("a"), url_state.get("b")} & set(names):
        url_state.suggest({"a": names[default[0]], "b": names[default[1]]})
    first = url_state.read_choice("a", names)
    second = url_state.read_choice("b", [name for name in names if name != first])
    return names.index(first), names.index(second)


def pair_picker(names: Sequence[str], *, default: Sequence[int] | None = None) -> tuple[int, int]:
    """Draw two select boxes side by side: the keyboard's way to do what a click on a chart does."""
    first, second = read_pair(names, default)
    with st.container(horizontal=True, wrap=False):
        controls.select("First label", names, key="a")
        others = [name for name in names if name != names[first]]
        controls.select("Second label", others, key="b", format_func=controls.told_apart(names))
    return first, second


def click_sets_pair(names: Sequence[str]) -> Callable[[Sequence[int]], None]:
    """Make the `on_click` of a figure whose points carry `[first, second]` positions."""

    def choose(cell: Sequence[int]) -> None:
        if cell[0] != cell[1]:
            datasets.set_pair(names[int(cell[0])], names[int(cell[1])])

    return choose
