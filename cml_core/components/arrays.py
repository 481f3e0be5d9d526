"""Small operations that work alike on dense and sparse matrices."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

# A dense array or a CSR array. SciPy ships no types that could say so.
Matrix = Any


def dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)


def side_by_side(blocks: list[Matrix]) -> Matrix:
    """Join columns; the result is sparse if any block is."""
    if len(blocks) == 1:
        return blocks[0]
    if any(sparse.issparse(block) for block in blocks):
        return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
    return np.hstack(blocks)


def sum_of_squares(matrix: Matrix, axis: int) -> np.ndarray:
    if sparse.issparse(matrix):
        return np.asarray(matrix.power(2).sum(axis=axis)).ravel()
    return np.einsum("ij,ij->j" if axis == 0 else "ij,ij->i", matrix, matrix)


def column_variances(matrix: Matrix) -> np.ndarray:
    return np.maximum(sum_of_squares(matrix, 0) / matrix.shape[0] - matrix.mean(axis=0) ** 2, 0)


def inner_products(rows: Matrix, others: Matrix) -> np.ndarray:
    """Compute `rows @ others.T`, dense."""
    if sparse.issparse(others) and rows.shape[1] <= others.shape[0]:
        # Sparse times dense is several times quicker, and here no larger than the result.
        return (others @ dense(rows.T)).T
    return dense(rows @ others.T)


def squared_distances(rows: Matrix, others: Matrix) -> np.ndarray:
    distances = np.multiply(inner_products(rows, others), -2, order="C")
    distances += sum_of_squares(rows, 1)[:, None]
    distances += sum_of_squares(others, 1)
    return np.maximum(distances, 0, out=distances)


def chunks(count: int, cost: int, budget: int = 4_000_000) -> Iterator[slice]:
    """Slice `count` items into parts that each hold about `budget` numbers, at `cost` numbers an item."""
    size = max(1, budget // max(cost, 1))
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def binary_states(count: int) -> np.ndarray:
    """Give all settings of `count` labels, in counting order with the first label as the highest bit."""
    return (np.arange(2**count)[:, None] >> np.arange(count)[::-1] & 1).astype(np.int8)
