"""Checks that tables given from Python are tables, and that their rows correspond."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cml_core.errors import DataError

AS_COLUMNS = (
    "Labels need a 0/1 column each: MultiLabelBinarizer makes them from lists of classes, "
    "and Series.str.get_dummies from text."
)


def require_same_order(**tables: Any) -> None:
    """Refuse two frames whose indices hold the same rows in another order. Rows are paired by position."""
    indices = {
        name: table.index for name, table in tables.items() if isinstance(table, pd.DataFrame | pd.Series)
    }
    if not indices:
        return
    (first, index), *others = indices.items()
    for name, other in others:
        if len(other) == len(index) and not other.equals(index) and set(other) == set(index):
            raise DataError(
                f"The indices of {first} and {name} hold the same rows in another order. To pair the rows by "
                f"index, pass {name}.loc[{first}.index]; to pair them by position, reset both indices."
            )


def as_array(table: Any, name: str) -> np.ndarray:
    """Make a dense array of a table, of a list of rows, or of a Series that holds an array for each row."""
    if sparse.issparse(table):
        return table.toarray()
    if isinstance(table, pd.Series | np.ndarray) and table.ndim == 1 and table.dtype == object:
        table = table.tolist()
        if not any(map(pd.api.types.is_list_like, table)):
            return np.array(table, object)
    advice = "" if name in ("features", "scores") else f" {AS_COLUMNS}"
    try:
        array = np.asarray(table)
    except ValueError:
        raise DataError(f"The rows of {name} differ in length.{advice}") from None
    if advice and array.dtype == object and array.size and pd.api.types.is_list_like(array.flat[0]):
        raise DataError(f"The cells of {name} hold collections, and not numbers.{advice}")
    return array
