"""A user's own table with some labels corrected, written as that table writes them."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from cml_core.data import Dataset
from cml_core.data.frames import densify

Changes = Iterable[tuple[int, str | None, str | None]]
"""Each is a row of the file, a label to add to it, and one to remove. Either label may be None."""


def with_changes(data: Dataset, changes: Changes) -> Dataset:
    """A corrected copy. Changes to rows or labels that the data lacks are passed over."""
    labels = data.labels.set_axis(data.row_numbers).copy()
    for row, add, remove in changes:
        for label, value in ((add, 1), (remove, 0)):
            if row in labels.index and label in labels.columns:
                labels.loc[row, label] = value
    name = f"{data.name.removesuffix(', corrected')}, corrected"
    return replace(data, name=name, labels=labels.set_axis(data.labels.index))


def corrected_table(data: Dataset, changes: Changes, cells: pd.DataFrame | None = None) -> pd.DataFrame:
    """`cells` are what `load_cells` gives.

    Where the labels' own form cannot be kept, as with JSON records, they become columns of 0, 1 and ?.
    """
    before, after = (
        each.labels.set_axis(data.row_numbers).astype(float) for each in (data, with_changes(data, changes))
    )
    is_changed, tags = (after != before) & after.notna(), data.options.tags
    if cells is None or len(cells) != len(data.labels) + len(data.unlabelled):  # as with a line for each tag
        parts = (data.features, data.row_numbers), (data.unlabelled, data.unlabelled_row_numbers)
        features = pd.concat(densify(part).set_axis(numbers) for part, numbers in parts if len(part))
        return _with_label_columns(features.sort_index().convert_dtypes(), after)
    cells = cells.convert_dtypes().astype(object)  # 17, not 17.0
    table = cells.copy()
    if tags in table.columns and _are_lists_of_names(table.loc[before.index, tags], before):
        for row in after.index[is_changed.any(axis=1)]:
            names = after.columns[after.loc[row] == 1].tolist()
            table.at[row, tags] = _tag_cell(
                names, cells.at[row, tags], cells[tags], data.options.tag_separator
            )
    elif tags is None and after.columns.isin(table.columns).all():
        for place, column in np.argwhere(is_changed.to_numpy()):
            row, label = after.index[place], after.columns[column]
            alike = cells.loc[before.index[before[label] == after.at[row, label]], label]
            table.at[row, label] = (
                alike.mode(dropna=False).iloc[0] if len(alike) else int(after.at[row, label])
            )
    else:
        table = _with_label_columns(table.drop(columns=tags or after.columns, errors="ignore"), after)
    return table


def _with_label_columns(table: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([table, labels.reindex(table.index).astype("Int8").astype(object).fillna("?")], axis=1)


def _are_lists_of_names(column: pd.Series, labels: pd.DataFrame) -> bool:
    """Whether each cell holds its row's labels by name, and otherwise only punctuation."""
    longest_first = labels[sorted(labels.columns, key=len, reverse=True)]
    for cell, row in zip(map(str, column), longest_first.to_numpy() == 1, strict=True):
        for name in longest_first.columns[row]:
            if name not in cell:
                return False
            cell = cell.replace(name, "")
        if row.any() and re.search(r"[\w<{]", cell):
            return False
    return True


def _tag_cell(names: list[str], old: object, column: pd.Series, separator: str | None) -> str:
    """The tags that stay keep their order."""
    names = sorted(names, key=lambda name: (name not in str(old), str(old).find(name)))
    texts, separator = column.astype(str), separator or ";"
    if texts.str.startswith('["').any():
        return json.dumps(names, ensure_ascii=False)
    if texts.str.startswith(("[", "(")).mean() > 0.5:
        return repr(names)
    spaced = texts.str.contains(f"{separator} ", regex=False).sum()
    gap = " " * bool(spaced > texts.str.contains(separator, regex=False).sum() / 2)
    return (separator + gap).join(f'"{name}"' if separator in name else name for name in names)
