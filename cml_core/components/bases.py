"""Feature maps after which a diagonal preconditioner works well and any kernel costs the same."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import linalg, sparse

from cml_core.components.arrays import Matrix, chunks, dense, inner_products, squared_distances

_ROTATE_UP_TO = 1500
EXACT_KERNEL_UP_TO = 2500
_LANDMARKS = 1500


class Basis(Protocol):
    def __call__(self, X: Matrix) -> Matrix:
        """The rows in the new coordinates, as float32."""


@dataclass(frozen=True)
class LinearBasis:
    """Principal axes, or the features themselves where finding the axes would cost too much."""

    axes: np.ndarray | None

    def __call__(self, X: Matrix) -> Matrix:
        X = X.astype(np.float32)
        return X if self.axes is None else X @ self.axes


@dataclass(frozen=True)
class KernelBasis:
    """Principal axes in the space of an RBF kernel, spanned by the landmark rows."""

    landmarks: Matrix
    gamma: float
    axes: np.ndarray

    def __call__(self, X: Matrix) -> Matrix:
        X = X.astype(np.float32)
        parts = chunks(X.shape[0], self.landmarks.shape[0])
        return np.vstack([self._kernel(X[part]) @ self.axes for part in parts])

    def _kernel(self, X: Matrix) -> np.ndarray:
        return np.exp(np.float32(-self.gamma) * squared_distances(X, self.landmarks))


def linear_basis(X: Matrix) -> LinearBasis:
    rows, width = X.shape
    is_large_and_sparse = sparse.issparse(X) and rows > 600
    if is_large_and_sparse or min(rows, width) > _ROTATE_UP_TO:
        return LinearBasis(None)
    X = X.astype(np.float32)
    if width <= rows:
        return LinearBasis(_principal_axes(dense(X)))
    values, vectors = _eigendecomposition(_double_centred(inner_products(X, X)))
    return LinearBasis(X.T @ (vectors / np.sqrt(values)))


def kernel_basis(X: Matrix, rng: np.random.Generator, gamma_scale: float = 1.0) -> KernelBasis:
    """exp(-gamma_scale · d² / median d²), scaled to unit total variance. Nyström's method for many rows."""
    rows = X.shape[0]
    is_exact = rows <= EXACT_KERNEL_UP_TO
    landmarks = (X if is_exact else X[np.sort(rng.choice(rows, _LANDMARKS, replace=False))]).astype(
        np.float32
    )
    distances = squared_distances(landmarks, landmarks)
    apart = distances[:500][distances[:500] > 1e-6]
    gamma = gamma_scale / float(np.median(apart)) if len(apart) else 1.0
    gram = np.exp(np.float32(-gamma) * distances)
    values, vectors = _eigendecomposition(_double_centred(gram))
    axes = vectors / np.sqrt(values * values.sum() / len(gram))
    if not is_exact:
        axes = axes @ _principal_axes(KernelBasis(landmarks, gamma, axes)(X))
    return KernelBasis(landmarks, gamma, axes)


def _principal_axes(X: np.ndarray) -> np.ndarray:
    centred = X - X.mean(axis=0)
    return _eigendecomposition(centred.T @ centred)[1]


def _double_centred(gram: np.ndarray) -> np.ndarray:
    means = gram.mean(axis=0)
    return gram - means - means[:, None] + means.mean()


def _eigendecomposition(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues and vectors, less those that float32 cannot tell from zero."""
    values, vectors = linalg.eigh(matrix, driver="evd", check_finite=False)
    kept = values > max(2e-6 * values[-1], 1e-5)
    return values[kept], vectors[:, kept]
