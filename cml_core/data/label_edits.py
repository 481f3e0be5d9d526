"""Changes to the labels: renaming, merging and dropping them, and correcting single cells."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from cml_core.data.messages import shown, suggestion
from cml_core.errors import SettingError

Renaming = Mapping[str, str | None]
"""Each label's new name, or None to drop it. Labels that get the same name are merged."""


class CellEdit(NamedTuple):
    row: int
    """The row's number in its file."""
    label: str
    value: int


def renamed(labels: pd.DataFrame, names: Renaming) -> pd.DataFrame:
    """Rename, merge and drop labels. A merged label is yes if any part is, else unknown if any part is."""
    if absent := [name for name in names if name not in labels.columns]:
        advice = suggestion(absent[0], map(str, labels.columns))
        raise SettingError(f"There is no label {shown(absent[0])} to rename.{advice}")
    parts: dict[str, list[str]] = {}
    for name in labels.columns:
        if new_name := names.get(name, name):
            parts.setdefault(new_name, []).append(name)
    if not parts:
        raise SettingError("Keep at least one label.")
    return narrowed(pd.DataFrame({name: merged(labels[each]) for name, each in parts.items()}))


def merged(parts: pd.DataFrame) -> pd.Series:
    values = parts.to_numpy(float)
    return pd.Series(np.where((values == 1).any(axis=1), 1, values.max(axis=1)), index=parts.index)


def composed(first: Renaming, then: Renaming) -> dict[str, str | None]:
    """Combine two renamings into one."""
    earlier = {old: new and then.get(new, new) for old, new in first.items()}
    return {old: new for old, new in then.items() if old not in first.values()} | earlier


def parts_of(label: str, names: Renaming) -> list[str]:
    """List the file's labels that make up this one. `names` is a data set's `options.rename`."""
    return [old for old, new in names.items() if new == label] or [label]


def edited(labels: pd.DataFrame, row_numbers: np.ndarray, edits: Iterable[CellEdit]) -> pd.DataFrame:
    """Correct cells. Edits to rows or labels that are not there are passed over."""
    corrected = labels.set_axis(row_numbers).copy()
    for row, label, value in edits:
        if row in corrected.index and label in corrected.columns:
            corrected.loc[row, label] = value
    return narrowed(corrected.set_axis(labels.index))


def narrowed(labels: pd.DataFrame) -> pd.DataFrame:
    """Make the labels integers again, once no unknown one is left."""
    is_float = labels.shape[1] and labels.dtypes.iloc[0].kind == "f"
    return labels.astype(np.int32) if is_float and labels.isin([0, 1]).all(axis=None) else labels
