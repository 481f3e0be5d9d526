"""Many L2-regularised logistic regressions on the same rows, minimised side by side.

Arrays are laid out (classes, problems, rows or columns), so that a step is two matrix products and
a softmax over contiguous slabs. A binary problem stores only its positive class.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from cml_core import progress
from cml_core.components.arrays import Matrix, chunks, column_variances, side_by_side
from cml_core.parallel import thread_map

# Keeps the probability of a class that was never seen small, but above zero.
INTERCEPT_RIDGE = 0.01
_CLASSES_A_THREAD = 128


class Design:
    """Centred columns and, last, a column of ones. Sparse columns are centred implicitly.

    With `recentre`, the solver's steps are centred again on the rows in doubt, so that it needs fewer.
    """

    def __init__(self, columns: Matrix, recentre: bool = True) -> None:
        self.recentre = recentre
        self.is_sparse = sparse.issparse(columns)
        self.means = np.append(columns.mean(axis=0), 0).astype(np.float32)
        self.matrix = side_by_side([columns, np.ones((columns.shape[0], 1), np.float32)]).astype(np.float32)
        if not self.is_sparse:
            self.matrix -= self.means
        self.variances = column_variances(self.matrix).astype(np.float32)
        self.variances[-1] = 1
        self.width = len(self.means)
        self._transposed = self.matrix.T
        self._squares = self._transposed.power(2) if self.is_sparse else None

    def forward(self, weights: np.ndarray) -> np.ndarray:
        """Compute logits, (classes, problems, rows). Several classes' weights must sum to zero."""
        return _by_class(self._forward, weights, self.matrix.shape[0])

    def backward(self, residuals: np.ndarray) -> np.ndarray:
        """Compute gradients, (classes, problems, columns). Several classes' residuals must sum to zero."""
        return _by_class(self._backward, residuals, self.width)

    def _forward(self, weights: np.ndarray, out: np.ndarray) -> None:
        if self.is_sparse:
            np.subtract((self.matrix @ weights.T).T, (weights @ self.means)[:, None], out=out)
        else:
            np.matmul(weights, self._transposed, out=out)

    def _backward(self, residuals: np.ndarray, out: np.ndarray) -> None:
        if self.is_sparse:
            sums = (self._transposed @ residuals.T).T
            np.subtract(sums, sums[:, -1:] * self.means, out=out)
        else:
            np.matmul(residuals, self.matrix, out=out)

    def weighted_moments(self, row_weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give each column's mean under (..., rows) weights, and roughly its sum of squares about that."""
        flat = row_weights.reshape(-1, row_weights.shape[-1])
        totals = np.maximum(flat.sum(axis=1, keepdims=True), 1e-9)
        means = np.zeros((len(flat), self.width), np.float32)
        squares = totals * self.variances
        if self.recentre:
            self._backward(flat, means)
        means /= totals
        means[:, -1] = 0
        if self.is_sparse:  # a word's rows may carry all of the weight, or none; a dense column's never do
            exact = (self._squares @ flat.T).T - totals * (means + self.means) ** 2
            squares = np.maximum(exact, squares / 10)
        return means.reshape(*row_weights.shape[:-1], -1), squares.reshape(*row_weights.shape[:-1], -1)

    def uncentred(self, weights: np.ndarray) -> np.ndarray:
        """Give the same models, for columns that have not been centred."""
        weights = weights.copy()
        weights[..., -1] -= weights @ self.means
        return weights


def _by_class(product: Callable[[np.ndarray, np.ndarray], None], values: np.ndarray, size: int) -> np.ndarray:
    """Give the product for every class.

    Of several, the first needs none: it is minus the sum of the others.
    """
    result = np.empty((*values.shape[:2], size), np.float32)
    first = int(len(values) > 1)
    inputs = values[first:].reshape(-1, values.shape[-1])
    outputs = result[first:].reshape(-1, size)
    if len(values) > _CLASSES_A_THREAD:  # one problem with very many classes cannot be shared out otherwise
        parts = list(chunks(len(inputs), 1, _CLASSES_A_THREAD))
        with progress.stage(0, 0):
            thread_map(lambda part: product(inputs[part], outputs[part]), parts)
    else:
        product(inputs, outputs)
    if first:
        np.negative(result[1:].sum(axis=0, out=result[0]), out=result[0])
    return result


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
    """Turn logits into probabilities along the first axis, and give the log of their normaliser too."""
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
    """Give the weights that predict each problem's class frequencies."""
    counts = np.einsum("kpn,pn->kp", batch.targets, batch.row_weights)
    logs = np.log(counts + 0.1)
    reference = (
        np.log(batch.row_weights.sum(axis=1) - counts + 0.1) if len(counts) == 1 else logs.mean(axis=0)
    )
    weights = np.zeros((len(counts), *batch.C_multiplier.shape), np.float32)
    weights[..., -1] = logs - reference
    return weights


def with_fitted_intercepts(design: Design, batch: Batch, weights: np.ndarray) -> np.ndarray:
    """Shift the intercepts of several classes' `weights`, to predict each about as often as it occurs."""
    probabilities = softmax(design.forward(weights))[0]
    seen, expected = (np.vecdot(values, batch.row_weights) + 0.1 for values in (batch.targets, probabilities))
    shifts = np.log(seen / expected)
    weights = weights.copy()
    weights[..., -1] += shifts - shifts.mean(axis=0)
    return weights


def minimise(
    design: Design, batch: Batch, C: np.ndarray, start: np.ndarray, tolerance: float, max_steps: int = 200
) -> tuple[np.ndarray, np.ndarray]:
    """Find the weights and logits that minimise Σ row weight · log loss + |w|² / 2C for each problem.

    Preconditioned conjugate gradients with a Newton step length. A problem stops when its
    preconditioned squared gradient, about twice the loss still to gain, is below `tolerance`.
    """
    weights = start.copy()
    logits = design.forward(start)
    descent = _ConjugateGradients(design, batch, C, weights, logits)
    running = np.arange(len(C))
    for _ in range(max_steps):
        progress.report(0)  # lets a watcher cancel
        moving = descent.choose_direction() > tolerance
        if not moving.any():
            break
        if moving.mean() < 0.7:  # copying costs about half a step, so wait until it pays
            weights[:, running] = descent.weights
            logits[:, running] = descent.logits
            descent.keep(np.flatnonzero(moving))
            running = running[moving]
            moving = moving[moving]
        descent.step(moving)
    weights[:, running] = descent.weights
    logits[:, running] = descent.logits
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
        self.weights = weights
        self.logits = logits
        self.probabilities, self.loss = self._evaluate(weights, logits)
        # The preconditioner is the Hessian's diagonal once the columns are centred where a class is in doubt.
        doubt = self.probabilities * (1 - self.probabilities) * self.row_weights
        self.centre, curvature = design.weighted_moments(doubt)
        self.preconditioner = is_read / (curvature + self.ridge)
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
            "centre",
            "direction",
            "gradient",
        ):
            setattr(self, name, getattr(self, name).take(problems, axis=1))
        for name in ("row_weights", "ridge", "loss", "size"):
            setattr(self, name, getattr(self, name)[problems])

    def choose_direction(self) -> np.ndarray:
        """Take Polak and Ribière's direction, and return each problem's preconditioned squared gradient."""
        residuals = self.probabilities * self.row_weights
        residuals -= self.targets
        gradient = self.design.backward(residuals)
        gradient += self.ridge * self.weights
        scaled = self.preconditioner * (gradient - self.centre * gradient[..., -1:])
        scaled[..., -1] -= np.vecdot(self.centre, scaled)
        if len(scaled) > 1:  # moving all classes alike changes nothing but the penalty
            scaled -= scaled.mean(axis=0)
        size = _dot(gradient, scaled)
        momentum = np.maximum((size - _dot(self.gradient, scaled)) / np.maximum(self.size, 1e-20), 0)
        momentum[momentum * _dot(gradient, self.direction) >= size] = 0  # it would lead uphill
        self.direction *= momentum[:, None]
        self.direction -= scaled
        self.gradient = gradient
        self.size = size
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
        self.weights = weights
        self.logits = logits
        self.probabilities = probabilities
        self.loss = loss

    def _evaluate(self, weights: np.ndarray, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        probabilities, normaliser = softmax(logits)
        loss = np.vecdot(normaliser, self.row_weights) - _dot(self.targets, logits)
        return probabilities, loss + _dot(weights, self.ridge * weights) / 2
