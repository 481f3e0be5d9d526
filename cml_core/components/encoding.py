"""Encoding, imputing and scaling, all learnt from the training rows."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from cml_core.components.arrays import Matrix, column_variances, dense, sum_of_squares
from cml_core.components.collinear import MOST_COLUMNS, find_collinearity
from cml_core.components.columns import ONE_HOT, Source, TableColumns
from cml_core.data.outliers import FENCE, clipping_bounds
from cml_core.errors import DataError

Scaling = Literal["standard", "range", "non-negative"]

_SPARSE_BELOW = 0.15
_SMALL = 500_000


class FeatureEncoder:
    """Maps an array, sparse matrix or DataFrame to numbers, the same whichever of them it is.

    Wild numbers are clipped (see `data.outliers`), missing ones become the training mean, and columns
    that never vary are dropped. Where the other columns nearly determine one, both kinds of cell follow
    the rest of their row instead (see `collinear`).

    With `scaling="standard"`, a column is standardised unless it is 0/1 or mostly zero. Those keep
    their zeros and get non-zero values of size 1, since standardising would inflate rare words.
    All columns together then have unit total variance. With `"range"`, each spans 1 in training.
    With `"non-negative"`, counts stay as they are, and a column with negative values starts at 0.
    """

    def __init__(self, scaling: Scaling = "standard", text_columns: Sequence[Hashable] = ()) -> None:
        self.scaling = scaling
        self.text_columns = text_columns

    def fit_transform(self, X: Any) -> Matrix:
        is_table = isinstance(X, pd.DataFrame)
        if self.text_columns and not is_table:
            raise DataError("Text columns are found by name, so the features must be a DataFrame.")
        self.columns_ = TableColumns(X, self.text_columns) if is_table else None
        self.input_names_ = list(X.columns) if is_table else None
        numbers = self._numbers(X)
        self.n_inputs_ = X.shape[1] if is_table else numbers.shape[1]
        self._learn_bounds(numbers)
        bounded = self._bounded(numbers)
        self.means_ = _observed_means(bounded)
        bounded = _imputed(bounded, self.means_)
        self._learn_collinearity(numbers, bounded)
        numbers = self._repaired(numbers, bounded)
        self._learn_scales(numbers)
        return self._scaled(numbers)

    def transform(self, X: Any) -> Matrix:
        if self.columns_ is not None and not isinstance(X, pd.DataFrame):
            X = X if sparse.issparse(X) else np.asarray(X)
            self._check_width(X)
            if self.columns_.numeric != self.input_names_:
                return self.transform(pd.DataFrame(dense(X), columns=self.input_names_))
        numbers = self._numbers(X)
        if self.columns_ is None:
            self._check_width(numbers)
        return self._scaled(self._repaired(numbers, _imputed(self._bounded(numbers), self.means_)))

    @property
    def has_text(self) -> bool:
        return bool(self.columns_ and self.columns_.texts)

    def feature_names(self) -> list[str]:
        """Give a name for each encoded column."""
        sources = self._sources()
        return [sources[column].name for column in self.kept_]

    def feature_sources(self) -> pd.DataFrame:
        """Give, for each encoded column, by name: the user's `column`, its `kind` and the category or word.

        The kinds are number, category, word, letters (a piece of a word) and embedding.
        """
        sources = self._sources()
        kept = [sources[column] for column in self.kept_]
        return pd.DataFrame(kept, [source.name for source in kept], Source._fields, dtype=object)

    def clipped_cells(self, X: Any) -> dict[str, int]:
        """Count how many values of each numeric column lie so far from training's that they are clipped."""
        numbers = self._numbers(X)
        sources = self._sources()
        numeric = self.kept_[np.isfinite(self.high_[self.kept_])]
        counts = (
            ((values < self.low_[column]) | (values > self.high_[column])).sum()
            for column, values in zip(numeric, _column_values(numbers, numeric), strict=True)
        )
        return {sources[column].name: int(n) for column, n in zip(numeric, counts, strict=True) if n}

    def unseen_categories(self, X: Any) -> dict[str, list[str]]:
        """List by column the values that training never showed. Each counts as none of the known ones."""
        return self.columns_.unseen(X) if self.columns_ and isinstance(X, pd.DataFrame) else {}

    def _sources(self) -> list[Source]:
        if self.columns_:
            return self.columns_.sources()
        return [Source(f"x{column}", "number") for column in range(self.n_inputs_)]

    def _check_width(self, X: Matrix) -> None:
        if X.ndim != 2 or X.shape[1] != self.n_inputs_:
            raise DataError(
                f"X has {X.shape[-1]} features, but FeatureEncoder is expecting "
                f"{self.n_inputs_} features as input."
            )

    def _numbers(self, X: Any) -> Matrix:
        if self.columns_ is not None and isinstance(X, pd.DataFrame):
            numbers = self.columns_.numbers(X)
        else:
            numbers = check_array(
                X, accept_sparse="csr", dtype=np.float64, ensure_all_finite=False, ensure_min_samples=0
            )
        if sparse.issparse(numbers):
            numbers = sparse.csr_array(numbers, copy=True)
            numbers.sum_duplicates()
        if np.isinf(_stored(numbers)).any():
            column = int(np.argmax((abs(numbers) == np.inf).sum(axis=0)))
            name = self._sources()[column].name if self.columns_ else column
            raise DataError(f"Feature {name!r} holds an infinite value. Replace it, or mark it as missing.")
        return numbers

    def _learn_bounds(self, numbers: Matrix) -> None:
        width = numbers.shape[1]
        self.low_ = np.full(width, -float(FENCE))
        self.high_ = np.full(width, 1.0 + FENCE)
        n_numeric = len(self.columns_.numeric) if self.columns_ else width
        self.low_[n_numeric:] = -np.inf
        self.high_[n_numeric:] = np.inf
        is_binary = (numbers == 1).sum(axis=0) == (numbers != 0).sum(axis=0)
        measured = np.flatnonzero(~is_binary[:n_numeric])
        for column, values in zip(measured, _column_values(numbers, measured), strict=True):
            self.low_[column], self.high_[column] = clipping_bounds(values)
        # Numbers near the ends of floating point are brought to about 1, so that squares can be taken.
        size = np.maximum(abs(self.low_), abs(self.high_))
        self.units_ = np.where(((size > 1e100) & (size < np.inf)) | ((size > 0) & (size < 1e-100)), size, 1)

    def _bounded(self, numbers: Matrix) -> Matrix:
        numbers = _clipped(numbers, self.low_, self.high_)
        if (self.units_ != 1).any():
            _stored(numbers)[...] /= self.units_[numbers.indices] if sparse.issparse(numbers) else self.units_
        return numbers

    def _learn_collinearity(self, numbers: Matrix, bounded: Matrix) -> None:
        filled = (bounded != 0).sum(axis=0)
        is_measured = np.isfinite(self.high_) & (self.units_ == 1) & ((bounded == 1).sum(axis=0) < filled)
        self._full = np.flatnonzero(is_measured & (filled > bounded.shape[0] / 2))
        self._collinearity = None
        if 1 < len(self._full) <= MOST_COLUMNS and self.scaling != "non-negative":
            raw, block = self._full_columns(numbers, bounded)
            self._collinearity = find_collinearity(block[(raw == block).all(axis=1)])

    def _full_columns(self, numbers: Matrix, bounded: Matrix) -> tuple[np.ndarray, np.ndarray]:
        """Return the full columns as given, and as clipped and imputed. Unchanged cells are equal in both."""
        raw = dense(numbers[:, self._full])
        block = dense(bounded[:, self._full])
        return raw, np.where((raw >= self.low_[self._full]) & (raw <= self.high_[self._full]), raw, block)

    def _repaired(self, numbers: Matrix, bounded: Matrix) -> Matrix:
        if self._collinearity is None:
            return bounded
        raw, block = self._full_columns(numbers, bounded)
        changes = sparse.coo_array(self._collinearity.repaired(raw, block) - block)
        if not changes.nnz:
            return bounded
        return bounded + sparse.csr_array(
            (changes.data, (changes.row, self._full[changes.col])), bounded.shape
        )

    def _learn_scales(self, numbers: Matrix) -> None:
        rows, width = numbers.shape
        low, high = (
            dense(end(axis=0)).ravel() if width else np.empty(0) for end in (numbers.min, numbers.max)
        )
        self.kept_ = kept = np.flatnonzero(high - low > 1e-12 * np.maximum(abs(low), abs(high)))
        numbers = numbers[:, kept]
        low = low[kept]
        high = high[kept]
        filled = (numbers != 0).sum(axis=0)
        is_numeric = kept < (len(self.columns_.numeric) if self.columns_ else width)
        is_binary = (numbers == 1).sum(axis=0) == filled
        shifted = is_numeric & ~is_binary & (filled > rows / 2)
        cells = rows * len(kept)
        self.sparse_ = bool(cells > _SMALL and filled.sum() < _SPARSE_BELOW * cells)
        if self.scaling == "non-negative":
            self.offsets_ = np.minimum(low, 0)
            self.scales_ = np.where(~is_numeric & (high == ONE_HOT), 1 / ONE_HOT, 1)
            self.low_[kept] = self.offsets_ * self.units_[kept]
            return
        if self.scaling == "range":
            self.offsets_ = np.where(shifted, low, 0)
            self.scales_ = np.where(is_numeric, 1 / (high - low), 1)
            return
        self.offsets_ = np.where(shifted, self.means_[kept], 0)
        numbers = _shifted(numbers, self.offsets_)
        size = np.sqrt(sum_of_squares(numbers, 0) / np.where(shifted, rows, filled))
        self.scales_ = np.where(is_numeric, 1 / size, 1)
        self.scales_ /= np.sqrt(column_variances(numbers) @ self.scales_**2) or 1

    def _scaled(self, numbers: Matrix) -> Matrix:
        if not len(self.kept_):
            return np.zeros((numbers.shape[0], 1))
        if len(self.kept_) < numbers.shape[1]:
            numbers = numbers[:, self.kept_]
        # Few rows can make a dense fit of sparse data; many new rows must not then be made dense.
        if self.sparse_ or (sparse.issparse(numbers) and _is_large_and_sparse(numbers)):
            return _shifted(sparse.csr_array(numbers), self.offsets_) @ sparse.diags_array(self.scales_)
        return _shifted(dense(numbers), self.offsets_) * self.scales_


def _is_large_and_sparse(numbers: Matrix) -> bool:
    cells = numbers.shape[0] * numbers.shape[1]
    return bool(cells > _SMALL and numbers.nnz < _SPARSE_BELOW * cells)


def _stored(numbers: Matrix) -> np.ndarray:
    return numbers.data if sparse.issparse(numbers) else numbers


def _column_values(numbers: Matrix, columns: np.ndarray) -> Iterator[np.ndarray]:
    """Give each column's values. Of a sparse one's zeros, only as many as make zero the median."""
    if not sparse.issparse(numbers):
        yield from (numbers[:, column] for column in columns)
        return
    chosen = numbers[:, columns].tocsc()
    for start, end in pairwise(chosen.indptr):
        zeros = min(numbers.shape[0] - (end - start), end - start + 1)
        yield np.append(chosen.data[start:end], np.zeros(zeros))


def _clipped(numbers: Matrix, low: np.ndarray, high: np.ndarray) -> Matrix:
    if not sparse.issparse(numbers):
        return numbers.clip(low, high)
    zero = np.clip(0, low, high)  # what the cells that are not stored become
    numbers = numbers.copy()
    numbers.data = numbers.data.clip(low[numbers.indices], high[numbers.indices]) - zero[numbers.indices]
    return _shifted(numbers, -zero)


def _observed_means(numbers: Matrix) -> np.ndarray:
    gaps = np.isnan(_stored(numbers))
    if not gaps.any():
        return numbers.mean(axis=0)
    width = numbers.shape[1]
    missing = np.bincount(numbers.indices[gaps], minlength=width) if sparse.issparse(numbers) else gaps.sum(0)
    return _imputed(numbers, np.zeros(width)).sum(axis=0) / np.maximum(numbers.shape[0] - missing, 1)


def _imputed(numbers: Matrix, values: np.ndarray) -> Matrix:
    gaps = np.isnan(_stored(numbers))
    if not gaps.any():
        return numbers
    if not sparse.issparse(numbers):
        return np.where(gaps, values, numbers)
    numbers = numbers.copy()
    numbers.data[gaps] = values[numbers.indices[gaps]]
    return numbers


def _shifted(numbers: Matrix, offsets: np.ndarray) -> Matrix:
    if not offsets.any():
        return numbers
    if not sparse.issparse(numbers):
        return numbers - offsets
    return numbers - sparse.csr_array(np.ones((numbers.shape[0], 1))) @ sparse.csr_array(offsets[None])
