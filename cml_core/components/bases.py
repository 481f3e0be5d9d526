"""Feature maps after which a diagonal preconditioner works well and any kernel costs the same."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import linalg, sparse

from cml_core.components.arrays import (
    Matrix,
    chunks,
    dense,
    inner_products,
    side_by_side,
    squared_distances,
)

_ROTATE_UP_TO = 1500
EXACT_KERNEL_UP_TO = 2500
_LANDMARKS = 1500
# A wider kernel gets only its leading axes: the rest of the spectrum is nearly flat, and costly to find.
_ALL_KERNEL_AXES_UP_TO = 500
_LEADING_AXES = 150


class Basis(Protocol):
    def __call__(self, X: Matrix) -> Matrix:
        """Give the rows in the new coordinates, as float32."""


@dataclass(frozen=True)
class LinearBasis:
    """The principal axes of the `rotated` features, followed by the other features as they are."""

    rotated: np.ndarray  # a mask over the features
    axes: np.ndarray
    centre: np.ndarray  # the training rows' mean along each axis

    @classmethod
    def identity(cls, width: int) -> "LinearBasis":
        return cls(np.zeros(width, bool), np.empty((0, 0)), np.empty(0))

    def __call__(self, X: Matrix) -> Matrix:
        if not self.rotated.any():
            return X.astype(np.float32)
        others = [] if self.rotated.all() else [X[:, ~self.rotated].astype(np.float32)]
        turned = (X[:, self.rotated] if others else X).astype(self.axes.dtype, copy=False) @ self.axes
        return side_by_side([(turned - self.centre).astype(np.float32), *others])

    def input_weights(self, weights: np.ndarray) -> np.ndarray:
        """Give the same linear models on the features themselves. Both have the intercept last."""
        on_axes = weights[:, : len(self.centre)]
        result = np.empty((len(weights), len(self.rotated) + 1))
        result[:, :-1][:, self.rotated] = on_axes @ self.axes.T
        result[:, :-1][:, ~self.rotated] = weights[:, len(self.centre) : -1]
        result[:, -1] = weights[:, -1] - on_axes @ self.centre
        return result


@dataclass(frozen=True)
class KernelBasis:
    """Coordinates in the space of an RBF kernel, spanned by the landmark rows."""

    landmarks: Matrix
    gamma: float
    factor: np.ndarray  # the Cholesky factor of the landmarks' kernel, scaled
    axes: np.ndarray  # principal axes of the coordinates that it gives: all, or the leading ones

    def __call__(self, X: Matrix) -> Matrix:
        return _along(self.axes, _nystroem(X, self.landmarks, self.gamma, self.factor))


def identity_basis(X: Matrix) -> tuple[LinearBasis, Matrix]:
    basis = LinearBasis.identity(X.shape[1])
    return basis, basis(X)


def linear_basis(X: Matrix) -> tuple[LinearBasis, Matrix]:
    """Find a basis of principal axes, and `X` in it.

    Of large sparse data, only the full columns are rotated.
    """
    rows, width = X.shape
    rotated = np.ones(width, bool)
    if (sparse.issparse(X) and rows > 600) or min(rows, width) > _ROTATE_UP_TO:
        rotated = (X != 0).sum(axis=0) > rows / 2
        if not 1 < rotated.sum() <= min(rows, _ROTATE_UP_TO):
            return identity_basis(X)
    chosen = X if rotated.all() else X[:, rotated]
    if chosen.shape[1] <= rows:
        # Double precision, since the difference of two similar columns may be all that matters.
        axes = _principal_axes(dense(chosen).astype(float, copy=False))
    else:
        chosen = chosen.astype(np.float32)
        values, vectors = _eigendecomposition(_double_centred(inner_products(chosen, chosen)))
        axes = chosen.T @ (vectors / np.sqrt(values))
    basis = LinearBasis(rotated, axes, chosen.mean(axis=0) @ axes)
    return basis, basis(X)


def kernel_basis(X: Matrix, rng: np.random.Generator, gamma_scale: float = 1.0) -> tuple[Basis, Matrix]:
    """Find a basis for exp(-gamma_scale · d² / median d²) with unit total variance, and `X` in it.

    Many rows are approximated by Nyström's method, from a random sample of landmarks.
    """
    rows = X.shape[0]
    X = X.astype(np.float32)
    is_exact = rows <= EXACT_KERNEL_UP_TO
    landmarks = X if is_exact else X[np.sort(rng.choice(rows, _LANDMARKS, replace=False))]
    gram = squared_distances(landmarks, landmarks)
    sample = gram[:: 1 + len(gram) // 250]
    gamma = gamma_scale / float(np.median(sample[sample > 1e-6])) if (sample > 1e-6).any() else 1.0
    np.exp(np.multiply(gram, np.float32(-gamma), out=gram), out=gram)
    size = float(np.sqrt(max(1 - gram.mean(dtype=float), 1e-4)))
    # Pivoting leaves out the landmarks that the others already explain.
    upper, order, rank, _ = linalg.lapack.spstrf(gram.T, tol=1e-4, overwrite_a=True)
    lower = np.tril(upper.T[:, :rank])
    order = order - 1
    landmarks = landmarks[order[:rank]]
    factor = lower[:rank] * size
    columns = lower[np.argsort(order)] / size if is_exact else _nystroem(X, landmarks, gamma, factor)
    axes = _principal_axes(columns) if rank <= _ALL_KERNEL_AXES_UP_TO else _leading_axes(columns, rng)
    return KernelBasis(landmarks, gamma, factor, axes), _along(axes, columns)


def _nystroem(X: Matrix, landmarks: Matrix, gamma: float, factor: np.ndarray) -> np.ndarray:
    columns = np.empty((X.shape[0], len(factor)), np.float32)
    X = X.astype(np.float32)
    for part in chunks(X.shape[0], len(factor)):
        kernel = np.exp(np.float32(-gamma) * squared_distances(X[part], landmarks))
        columns[part] = linalg.solve_triangular(factor, kernel.T, lower=True, check_finite=False).T
    return columns


def _along(axes: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Give the coordinates along `axes` and, if those are only the leading ones, what they leave over.

    Inner products are kept, so a model with an L2 penalty is the same in either.
    """
    leading = columns @ axes
    return (
        leading if len(axes) <= _ALL_KERNEL_AXES_UP_TO else np.hstack([leading, columns - leading @ axes.T])
    )


def _principal_axes(X: np.ndarray) -> np.ndarray:
    centred = X - X.mean(axis=0)
    return _eigendecomposition(centred.T @ centred)[1]


def _leading_axes(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Find the leading axes by randomised subspace iteration. They only precondition: one pass will do."""
    sample = X[rng.permutation(len(X))[:EXACT_KERNEL_UP_TO]]
    sample -= sample.mean(axis=0)
    span = sample.T @ (sample @ sample[:_LEADING_AXES].T)
    span = np.linalg.qr(span)[0]
    return span @ _principal_axes(sample @ span)


def _double_centred(gram: np.ndarray) -> np.ndarray:
    means = gram.mean(axis=0)
    return gram - means - means[:, None] + means.mean()


def _eigendecomposition(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find the eigenvalues and vectors, less those that the matrix's precision cannot tell from zero."""
    values, vectors = linalg.eigh(matrix, driver="evd", check_finite=False)
    kept = values > 20 * np.finfo(matrix.dtype).eps * max(values[-1], 1)
    return values[kept], vectors[:, kept]
