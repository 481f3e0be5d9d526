"""Many L2-regularised logistic regressions on the same rows, minimised side by side.

Arrays are laid out (classes, problems, rows or columns), so that a step is two matrix products and
a softmax over contiguous slabs. A binary problem stores only its positive class.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cml_core.components.arrays import Matrix, column_variances, side_by_side

# Keeps the probability of a class that was never seen small, but above zero.
INTERCEPT_RIDGE = 0.01


class Design:
    """Centred columns and, last, a column of ones. Sparse columns are centred implicitly."""

    def __init__(self, columns: Matrix) -> None:
        self.is_sparse = sparse.issparse(columns)
        self.means = np.append(columns.mean(axis=0), 0).astype(np.float32)
        self.matrix = side_by_side([columns, np.ones((columns.shape[0], 1), np.float32)]).astype(np.float32)
        if not self.is_sparse:
            self.matrix -= self.means
        self.variances = column_variances(self.matrix).astype(np.float32)
        self.variances[-1] = 1

    def forward(self, weights: np.ndarray) -> np.ndarray:
        flat = weights.reshape(-1, weights.shape[-1])
        if self.is_sparse:
            logits = np.subtract((self.matrix @ flat.T).T, (flat @ self.means)[:, None], order="C")
        else:
            logits = flat @ self.matrix.T
        return logits.reshape(*weights.shape[:2], -1)

    def backward(self, residuals: np.ndarray) -> np.ndarray:
        flat = residuals.reshape(-1, residuals.shape[-1])
        if self.is_sparse:
            gradient = np.subtract((self.matrix.T @ flat.T).T, np.outer(flat.sum(1), self.means), order="C")
        else:
            gradient = flat @ self.matrix
        return gradient.reshape(*residuals.shape[:2], -1)

    def uncentred(self, weights: np.ndarray) -> np.ndarray:
        """The same models, for columns that have not been centred."""
        weights = weights.copy()
        weights[..., -1] -= weights @ self.means
        return weights


@dataclass(frozen=True)
class Batch:
    targets: np.ndarray  # (classes, problems, rows), one-hot
    row_weights: np.ndarray  # (problems, rows)
    C_multiplier: np.ndarray  # (problems, columns): C's multiplier for each weight, 0 for a column not read

    def take(self, problems: np.ndarray) -> "Batch":
        return Batch(
            self.targets.take(problems, axis=1), self.row_weights[problems], self.C_multiplier[problems]
        )


def softmax(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Probabilities along the first axis, and the log of their normaliser."""
    is_binary = len(logits) == 1
    top = np.maximum(logits[0], 0) if is_binary else logits.max(axis=0)
    # The floor keeps out denormal numbers, which are very slow.
    probabilities = np.maximum(logits - top, -40)
    np.exp(probabilities, out=probabilities)
    total = probabilities[0] + np.exp(-np.minimum(top, 40)) if is_binary else probabilities.sum(axis=0)
    probabilities /= total
    return probabilities, np.log(total) + top


def row_losses(targets: np.ndarray, logits: np.ndarray) -> np.ndarray:
    return softmax(logits)[1] - np.einsum("kpn,kpn->pn", targets, logits)


def frequency_start(batch: Batch) -> np.ndarray:
    """Weights that predict each problem's class frequencies."""
    counts = np.einsum("kpn,pn->kp", batch.targets, batch.row_weights)
    logs = np.log(counts + 0.1)
    reference = (
        np.log(batch.row_weights.sum(axis=1) - counts + 0.1) if len(counts) == 1 else logs.mean(axis=0)
    )
    weights = np.zeros((len(counts), *batch.C_multiplier.shape), np.float32)
    weights[..., -1] = logs - reference
    return weights


def minimise(
    design: Design, batch: Batch, C: np.ndarray, start: np.ndarray, tolerance: float, max_steps: int = 200
) -> tuple[np.ndarray, np.ndarray]:
    """The weights and logits that minimise Σ row weight · log loss + |w|² / 2C for each problem.

    Preconditioned conjugate gradients with a Newton step length. A problem stops when its
    preconditioned squared gradient, about twice the loss still to gain, is below `tolerance`.
    """
    weights, logits = start.copy(), design.forward(start)
    descent = _ConjugateGradients(design, batch, C, weights, logits)
    running = np.arange(len(C))
    for _ in range(max_steps):
        moving = descent.choose_direction() > tolerance
        if not moving.any():
            break
        if moving.mean() < 0.7:  # copying costs about half a step, so wait until it pays
            weights[:, running], logits[:, running] = descent.weights, descent.logits
            descent.keep(np.flatnonzero(moving))
            running, moving = running[moving], moving[moving]
        descent.step(moving)
    weights[:, running], logits[:, running] = descent.weights, descent.logits
    return weights, logits


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.vecdot(a, b).sum(axis=0)


class _ConjugateGradients:
    """The state of the problems that are still being minimised."""

    def __init__(
        self, design: Design, batch: Batch, C: np.ndarray, weights: np.ndarray, logits: np.ndarray
    ) -> None:
        self.design = design
        self.row_weights = batch.row_weights
        self.targets = batch.targets * batch.row_weights
        is_read = batch.C_multiplier > 0
        self.ridge = 1 / (C[:, None].astype(np.float32) * np.where(is_read, batch.C_multiplier, 1))
        self.ridge[:, -1] = INTERCEPT_RIDGE
        self.weights, self.logits = weights, logits
        self.probabilities, self.loss = self._evaluate(weights, logits)
        curvature = np.vecdot(self.probabilities * (1 - self.probabilities), self.row_weights)
        self.preconditioner = is_read / (curvature[..., None] * design.variances + self.ridge)
        self.direction = np.zeros_like(weights)
        self.gradient = np.zeros_like(weights)
        self.size = np.full(len(C), np.inf, np.float32)

    def keep(self, problems: np.ndarray) -> None:
        for name in (
            "targets",
            "weights",
            "logits",
            "probabilities",
            "preconditioner",
            "direction",
            "gradient",
        ):
            setattr(self, name, getattr(self, name).take(problems, axis=1))
        for name in ("row_weights", "ridge", "loss", "size"):
            setattr(self, name, getattr(self, name)[problems])

    def choose_direction(self) -> np.ndarray:
        """Polak and Ribière's direction. Returns each problem's preconditioned squared gradient."""
        residuals = self.probabilities * self.row_weights
        residuals -= self.targets
        gradient = self.design.backward(residuals)
        gradient += self.ridge * self.weights
        scaled = self.preconditioner * gradient
        if len(scaled) > 1:  # moving all classes alike changes nothing but the penalty
            scaled -= scaled.mean(axis=0)
        size = _dot(gradient, scaled)
        momentum = np.maximum((size - _dot(self.gradient, scaled)) / np.maximum(self.size, 1e-20), 0)
        momentum[momentum * _dot(gradient, self.direction) >= size] = 0  # it would lead uphill
        self.direction *= momentum[:, None]
        self.direction -= scaled
        self.gradient, self.size = gradient, size
        return size

    def step(self, moving: np.ndarray) -> None:
        change = self.design.forward(self.direction)
        weighted = self.probabilities * change
        variance = np.einsum("kpn,kpn->pn", weighted, change) - weighted.sum(axis=0) ** 2
        curvature = np.vecdot(np.maximum(variance, 0), self.row_weights)
        curvature += _dot(self.direction, self.ridge * self.direction)
        length = moving * -_dot(self.gradient, self.direction) / np.maximum(curvature, 1e-20)
        for _ in range(12):  # a Newton step overshoots where the probabilities are saturated
            weights = self.weights + length[:, None] * self.direction
            logits = self.logits + length[:, None] * change
            probabilities, loss = self._evaluate(weights, logits)
            rose = loss > self.loss * (1 + 1e-4) + 1e-3
            if not rose.any():
                break
            length[rose] /= 3
        self.weights, self.logits, self.probabilities, self.loss = weights, logits, probabilities, loss

    def _evaluate(self, weights: np.ndarray, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        probabilities, normaliser = softmax(logits)
        loss = np.vecdot(normaliser, self.row_weights) - _dot(self.targets, logits)
        return probabilities, loss + _dot(weights, self.ridge * weights) / 2
