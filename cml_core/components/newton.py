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
) -> np.ndarray:
    """The weights that minimise Σ log loss + Σ ridge · w² / 2, with `offset` added to the logits."""

    def loss(weights: np.ndarray) -> float:
        logits = design @ weights + offset
        return float(np.logaddexp(0, logits).sum() - y @ logits + ridge @ weights**2 / 2)

    weights, current = start, loss(start)
    for _ in range(100):
        probabilities = expit(design @ weights + offset)
        gradient = design.T @ (probabilities - y) + ridge * weights
        step = np.linalg.solve(information(design, probabilities) + np.diag(ridge), gradient)
        if gradient @ step < tolerance:
            break
        while (trial := loss(weights - step)) > current and abs(step).max() > 1e-12:
            step /= 2
        if trial >= current:
            break
        weights, current = weights - step, trial
    return weights


def information(design: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    scaled = design * np.sqrt(probabilities * (1 - probabilities))[:, None]
    return scaled.T @ scaled
