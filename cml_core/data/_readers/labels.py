"""Label columns as 0 and 1."""

from typing import Any

import numpy as np
import pandas as pd

from cml_core.data._readers import limits
from cml_core.data._readers.table import Table, name_key
from cml_core.data._readers.values import WORDS
from cml_core.data.frames import is_sparse
from cml_core.data.messages import listed, shown
from cml_core.errors import DataError


def is_binary(column: Any) -> bool:
    return _non_binary_value(column) is None


def read_labels(table: Table, names: list[str]) -> tuple[pd.DataFrame, np.ndarray]:
    """The labels of every row, and a mask of the rows in which any is unknown."""
    n_rows = len(table.lines)
    limits.check(n_rows * len(names), limits.MAX_LABEL_CELLS, "rows times labels")
    if refused := [name for name in names if not is_binary(table.columns[name])]:
        raise _not_binary(table, refused)
    # Wide enough that counting with `labels.T @ labels` cannot overflow.
    labels = np.zeros((len(names), n_rows), dtype=np.int32)
    unknown = np.zeros(n_rows, dtype=bool)
    for label, name in zip(labels, names, strict=True):
        column = table.columns[name]
        if is_sparse(column):
            rows, values = column.sp_index.indices, column.sp_values
        else:
            codes, distinct = _coded(column)
            rows, values = np.arange(n_rows), np.array([*map(_meaning, distinct), np.nan])[codes]
        label[rows[values == 1]] = 1
        unknown[rows[np.isnan(values)]] = True
    return pd.DataFrame(labels.T, columns=names, copy=False), unknown


def _coded(column: Any) -> tuple[np.ndarray, list[Any]]:
    """Declared values count even if no row has them: such a target is not meant to be binary."""
    if isinstance(column, pd.Categorical):
        return column.codes, column.categories.tolist()
    codes, distinct = pd.factorize(column)
    return codes, list(distinct)


def _meaning(value: Any) -> float:
    """1, 0 or -1; infinity for anything else."""
    key = name_key(value)
    try:
        number = WORDS[key] if key in WORDS else float(key.replace("−", "-"))
    except ValueError:
        return np.inf
    return number if number in (1, 0, -1) else np.inf


def _non_binary_value(column: Any) -> Any:
    """A value that keeps the column from being binary, or None."""
    if is_sparse(column):
        others = column.sp_values[(column.sp_values != 1) & ~np.isnan(column.sp_values)]
        if not len(others):
            return None
        distinct = [*pd.unique(others), *([0.0] if column.npoints < len(column) else [])]
    else:
        distinct = _coded(column)[1]
    meanings = {}
    for value in distinct:
        meanings[_meaning(value)] = value
        if np.inf in meanings:
            return value
    # Beside 0, -1 is a third class or stands for "unknown"; only the user can say which.
    return meanings.get(-1) if 0 in meanings else None


def _not_binary(table: Table, names: list[str]) -> DataError:
    column = table.columns[names[0]]
    value = _non_binary_value(column)
    rows = np.flatnonzero(np.asarray(column == value))
    text = shown(f"{value:g}" if isinstance(value, float) else value)
    found = f"it has the value {text} on line {table.lines[rows[0]]}" if len(rows) else f"it declares {text}"
    beside = ", beside 0" if _meaning(value) == -1 else ""
    others = f" Nor {'is' if len(names) == 2 else 'are'} {listed(names[1:])}." if names[1:] else ""
    return DataError(
        f"The label {shown(names[0])} is not binary: {found}{beside}.{others} A label has two values: "
        "1 and 0, +1 and -1, true and false, or yes and no. Recode it, or choose other label columns."
    )
