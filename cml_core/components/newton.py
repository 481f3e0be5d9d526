"""One small logistic regression solved to full precision, for coefficients that people will read."""

import numpy as np
from scipy.special import expit


def newton_logistic(
    design: np.ndarray,
    y: np.ndarray,
    ridge: np.ndarray,
    start: np.ndarray,
    offset: np.ndarray | float = 0.0,
    tolerance: float = 1e-11,
    row_weights: np.ndarray | float = 1.0,
) -> np.ndarray:
    """Minimise Σ row weight · log loss + Σ ridge · w² / 2, with `offset` added to the logits."""

    def loss(weights: np.ndarray) -> float:
        logits = design @ weights + offset
        losses = np.logaddexp(0, logits) - y * logits
        return float((row_weights * losses).sum() + ridge @ weights**2 / 2)

    weights = start
    current = loss(start)
    for _ in range(100):
        probabilities = expit(design @ weights + offset)
        gradient = design.T @ (row_weights * (probabilities - y)) + ridge * weights
        curvature = information(design, probabilities, row_weights) + np.diag(ridge)
        step = np.linalg.solve(curvature, gradient)
        if gradient @ step < tolerance:
            break
        while (trial := loss(weights - step)) > current and abs(step).max() > 1e-12:
            step /= 2
        if trial >= current:
            break
        weights = weights - step
        current = trial
    return weights


def information(
    design: np.ndarray, probabilities: np.ndarray, row_weights: np.ndarray | float = 1.0
) -> np.ndarray:
    scaled = design * np.sqrt(row_weights * probabilities * (1 - probabilities))[:, None]
    return scaled.T @ scaled
