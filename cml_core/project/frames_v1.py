"""DataFrames as JSON records and plain little-endian arrays, which keep their values and types exactly."""

from collections.abc import Callable
from itertools import pairwise
from typing import Annotated, Any, Literal, get_args

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from cml_core.data.frames import columns_of, frame_of, is_sparse, sparse_column

Count = Annotated[int, Field(ge=0, lt=2**31)]
_Value = str | int | float | bool
_Coded = Literal["category", "object", "Int64", "Float64", "boolean"]
Write = Callable[[bytes], object]


class Arrays:
    """The arrays of a file, read in the order in which they were written."""

    def __init__(self, content: bytes) -> None:
        self._content, self._place = content, 0

    def take(self, dtype: str, count: int) -> np.ndarray:
        array = np.frombuffer(self._content, dtype, count, self._place)
        self._place += array.nbytes
        return array.copy()

    def require_end(self) -> None:
        """Bytes left over mean that the records no longer describe the arrays."""
        if self._place != len(self._content):
            raise ValueError("its arrays are longer than its description says")


class _Plain(BaseModel):
    """A value for each row."""

    name: _Value
    kind: Literal["plain"] = "plain"
    dtype: str = Field(pattern=r"^(\|[biu]1|<[iu][248]|<f[48]|<[Mm]8\[[mun]?s\])$")

    def read(self, arrays: Arrays, rows: int) -> Any:
        return arrays.take(self.dtype, rows)


class _Sparse(BaseModel):
    """The rows that are not zero, then their values."""

    name: _Value
    kind: Literal["sparse"] = "sparse"
    stored: Count

    def read(self, arrays: Arrays, rows: int) -> Any:
        places = arrays.take("<i4", self.stored)
        if (np.diff(places, prepend=-1, append=rows) <= 0).any():
            raise ValueError(f"the rows of column {self.name!r} are out of order")
        return sparse_column(rows, places, arrays.take("<f8", self.stored))


class _Text(BaseModel):
    """Each row's length in bytes, or -1 where it is missing, then the UTF-8."""

    name: _Value
    kind: Literal["text"] = "text"

    def read(self, arrays: Arrays, rows: int) -> Any:
        lengths = arrays.take("<i4", rows)
        ends = [0, *lengths.clip(0).cumsum(dtype=np.int64).tolist()]
        content = arrays.take("u1", ends[-1]).tobytes()
        texts = pd.Series([content[start:end].decode() for start, end in pairwise(ends)], dtype="str")
        return texts.mask(lengths < 0).array


class _Levels(BaseModel):
    """Each row's place among the `levels`, or -1 where it is missing."""

    name: _Value
    kind: Literal["levels"] = "levels"
    dtype: _Coded
    levels: list[_Value]

    def read(self, arrays: Arrays, rows: int) -> Any:
        codes = arrays.take("<i4", rows)
        if self.dtype == "category":
            return pd.Categorical.from_codes(codes, self.levels)
        return pd.array(self.levels, dtype=self.dtype).take(codes, allow_fill=True)


class FrameRecord(BaseModel):
    rows: Count
    columns: list[Annotated[_Plain | _Sparse | _Text | _Levels, Field(discriminator="kind")]]

    def read(self, arrays: Arrays) -> pd.DataFrame:
        names = [column.name for column in self.columns]
        if len(set(names)) < len(names):
            raise ValueError("two columns have one name")
        return frame_of(names, [column.read(arrays, self.rows) for column in self.columns], self.rows)


def write_frame(frame: pd.DataFrame, write: Write) -> FrameRecord:
    pairs = zip(frame.columns, columns_of(frame), strict=True)
    return FrameRecord(rows=len(frame), columns=[_write(name, column, write) for name, column in pairs])


def _write(name: Any, column: Any, write: Write) -> _Plain | _Sparse | _Text | _Levels:
    if is_sparse(column):
        write(column.sp_index.to_int_index().indices.astype("<i4").tobytes())
        write(column.sp_values.astype("<f8").tobytes())
        return _Sparse(name=name, stored=column.npoints)
    if isinstance(column.dtype, pd.StringDtype):
        texts = [text.encode() if isinstance(text, str) else None for text in column.tolist()]
        write(np.array([-1 if text is None else len(text) for text in texts], "<i4").tobytes())
        write(b"".join(filter(None, texts)))
        return _Text(name=name)
    dtype: Any = str(column.dtype) if str(column.dtype) in get_args(_Coded) else "object"
    if str(column.dtype) not in get_args(_Coded) and (values := np.asarray(column)).dtype.kind in "biufMm":
        write(values.astype(stored := values.dtype.newbyteorder("<")).tobytes())
        return _Plain(name=name, dtype=stored.str)
    codes, levels = (column.codes, column.categories) if dtype == "category" else pd.factorize(column)
    write(codes.astype("<i4").tobytes())
    plain = [level if isinstance(level, _Value) else str(level) for level in levels.tolist()]
    return _Levels(name=name, dtype=dtype, levels=plain)
