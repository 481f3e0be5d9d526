"""DataFrames with thousands of sparse columns, which pandas alone handles slowly."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

LARGEST_EXACT_NUMBER = 2**53
Features = TypeVar("Features", pd.DataFrame, np.ndarray, sparse.csr_array)


def is_sparse(values: Any) -> bool:
    """Say whether a column holds numbers of which only those other than 0 are stored."""
    return isinstance(values.dtype, pd.SparseDtype) and values.dtype.fill_value == 0


def sparse_column(n_rows: int, rows: np.ndarray, values: np.ndarray) -> pd.arrays.SparseArray:
    """Make a column that has `values` in `rows` and 0 elsewhere. `rows` must be in rising order."""
    return pd.arrays.SparseArray.from_indices(values, rows, n_rows, fill_value=0.0, dtype=np.float64)


def sparse_columns(matrix: sparse.csc_array) -> list[pd.arrays.SparseArray]:
    matrix.sort_indices()
    return [
        sparse_column(matrix.shape[0], matrix.indices[start:end], matrix.data[start:end])
        for start, end in zip(matrix.indptr[:-1], matrix.indptr[1:], strict=True)
    ]


def sparse_matrix(columns: Sequence[pd.arrays.SparseArray], n_rows: int) -> sparse.csc_array:
    starts = np.cumsum([0, *(column.npoints for column in columns)])
    values = np.concatenate([np.empty(0), *(column.sp_values for column in columns)])
    rows = np.concatenate(
        [np.empty(0, np.int32), *(column.sp_index.to_int_index().indices for column in columns)]
    )
    return sparse.csc_array((values, rows, starts), shape=(n_rows, len(columns)))


def columns_of(frame: pd.DataFrame) -> Iterator[Any]:
    return (column.array for _, column in frame.items())


def frame_of(names: Iterable[Any], columns: Iterable[Any], n_rows: int) -> pd.DataFrame:
    plain = (
        column.to_numpy() if type(column) is pd.arrays.NumpyExtensionArray else column for column in columns
    )
    return pd.DataFrame(dict(zip(names, plain, strict=True)), index=pd.RangeIndex(n_rows))


def take_rows(frame: Features, rows: np.ndarray) -> Features:
    """Take the rows at these positions. A DataFrame's are numbered from 0 again."""
    if not isinstance(frame, pd.DataFrame):
        return frame[rows]
    if not any(isinstance(dtype, pd.SparseDtype) for dtype in frame.dtypes):
        return frame.iloc[rows].reset_index(drop=True)
    columns = list(columns_of(frame))
    matrix = sparse_matrix([column for column in columns if is_sparse(column)], len(frame))
    taken = iter(sparse_columns(matrix.tocsr()[rows].tocsc()))
    kept = (next(taken) if is_sparse(column) else column.take(rows) for column in columns)
    return frame_of(frame.columns, kept, len(rows)).__finalize__(frame)


def stack(upper: pd.DataFrame, lower: pd.DataFrame) -> pd.DataFrame:
    """Put one frame's rows after the other's. Unless one has no rows, both have the same columns."""
    if not len(lower):
        return upper
    if not len(upper):
        return lower
    pairs = zip(columns_of(upper), columns_of(lower), strict=True)
    columns = (_join(*pair) for pair in pairs)
    return frame_of(upper.columns, columns, len(upper) + len(lower)).__finalize__(upper)


def _join(upper: Any, lower: Any) -> Any:
    if is_sparse(upper) and is_sparse(lower):
        rows = [upper.sp_index.to_int_index().indices, lower.sp_index.to_int_index().indices + len(upper)]
        values = np.concatenate([upper.sp_values, lower.sp_values])
        return sparse_column(len(upper) + len(lower), np.concatenate(rows), values)
    if isinstance(upper, pd.Categorical) and isinstance(lower, pd.Categorical):
        return pd.api.types.union_categoricals([upper, lower])
    return pd.concat([pd.Series(upper), pd.Series(lower)]).array


def densify(frame: pd.DataFrame) -> pd.DataFrame:
    """Make sparse columns dense, which Arrow, and so every table widget, needs."""
    columns = (np.asarray(column) if is_sparse(column) else column for column in columns_of(frame))
    return frame_of(frame.columns, columns, len(frame)).__finalize__(frame)


def for_showing(frame: pd.DataFrame) -> pd.DataFrame:
    """Make the columns dense, and those of whole numbers integers, so that 76 is not written as 76.0."""
    frame = densify(frame)
    floats = frame.select_dtypes(float).fillna(0)
    is_whole = ((floats % 1 == 0) & (floats.abs() < LARGEST_EXACT_NUMBER)).all()
    return frame.astype(dict.fromkeys(floats.columns[is_whole], "Int64"))


def content_bytes(frame: pd.DataFrame) -> Iterator[bytes]:
    """Yield pieces that are equal for two frames when their names and values are."""
    yield repr((len(frame), list(frame.columns))).encode()
    for column in columns_of(frame):
        if is_sparse(column):
            stored = column.sp_values != 0
            yield b"sparse %d" % stored.sum()
            yield column.sp_index.to_int_index().indices[stored].tobytes()
            yield _number_bytes(column.sp_values[stored])
        elif pd.api.types.is_numeric_dtype(column.dtype):
            yield _number_bytes(column.to_numpy(dtype=float, na_value=np.nan))
        else:
            # The spaces around a text make no other text.
            codes, values = pd.factorize(pd.Series(column).str.strip() if column.dtype == "str" else column)
            yield repr([str(value) for value in values]).encode()
            yield codes.astype("<i4").tobytes()


def _number_bytes(values: np.ndarray) -> bytes:
    # NaN and zero each have more than one bit pattern.
    return np.where(np.isnan(values), np.nan, values + 0.0).astype("<f8").tobytes()
