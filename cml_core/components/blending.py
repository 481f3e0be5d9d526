"""Weights for combining models, learnt from their predictions for held-out rows.

An L2 penalty shrinks each towards a starting value, which decides when there are few rows.
"""

import numpy as np
from scipy.optimize import minimize, minimize_scalar


def log_linear_weights(
    scores: np.ndarray, possible: np.ndarray, truth: np.ndarray, start: np.ndarray, l2_penalty: float
) -> np.ndarray:
    """Find the w ≥ 0 under which softmax(Σ w_k scores[k]) over the `possible` classes best predicts `truth`.

    `scores` is (models, cases, classes), `possible` (cases, classes) and `truth` (cases,).
    """
    flat = scores.reshape(len(scores), -1)
    observed = scores[:, np.arange(len(truth)), truth].sum(axis=1)

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = np.where(possible, (weights @ flat).reshape(possible.shape), -np.inf)
        top = logits.max(axis=1, keepdims=True)
        odds = np.exp(logits - top)
        total = odds.sum(axis=1, keepdims=True)
        away = weights - start
        loss = (np.log(total) + top).sum() - weights @ observed + l2_penalty * away @ away / 2
        return loss, flat @ (odds / total).ravel() - observed + l2_penalty * away

    return minimize(objective, start, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(start)).x


def averaging_weights(
    predictions: np.ndarray, truth: np.ndarray, start: np.ndarray, l2_penalty: float
) -> np.ndarray:
    """Find the w ≥ 0, summing to 1, with the least squared error for Σ w_k predictions[k]."""
    errors = (predictions - truth).reshape(len(predictions), -1)
    curvature = errors @ errors.T + l2_penalty * np.eye(len(start))
    unit = np.trace(curvature)

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        return (
            (weights @ curvature @ weights / 2 - l2_penalty * start @ weights) / unit,
            (curvature @ weights - l2_penalty * start) / unit,
        )

    weights = minimize(
        objective,
        start,
        jac=True,
        method="SLSQP",
        bounds=[(0, 1)] * len(start),
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        tol=1e-12,
    ).x.clip(0, 1)
    return weights / weights.sum()


def mixture_share(first: np.ndarray, second: np.ndarray) -> float:
    """Find the likeliest s for (1 - s) · first + s · second, given each case's likelihood under both."""
    second = np.maximum(second, 1e-300)

    def loss(share: float) -> float:  # as if one more case had come from each
        return -np.log((1 - share) * first + share * second).sum() - np.log(share * (1 - share))

    return float(minimize_scalar(loss, bounds=(1e-6, 1 - 1e-6), method="bounded").x)
