"""Updating one label's probability at a time until none moves."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Trace:
    """Entry 0 is the start; entry t follows the update of label `updated[t]` (-1 at the start)."""

    updated: np.ndarray  # (steps,)
    marginals: np.ndarray  # (steps, rows, labels)
    objective: np.ndarray  # (steps, rows)


@dataclass(frozen=True)
class Inference:
    marginals: np.ndarray  # (rows, labels)
    sweeps: np.ndarray  # (rows,), the sweeps each row took
    converged: np.ndarray  # (rows,)
    trace: Trace | None = None


def iterate(
    start: np.ndarray,
    update: Callable[[int, np.ndarray], np.ndarray],
    objective: Callable[[np.ndarray], np.ndarray] | None,
    tolerance: float,
    max_sweeps: int,
) -> Inference:
    """Sweep `update(label, marginals)` over the labels; with an `objective`, record a trace.

    A row stops changing once it has converged, so its result does not depend on the other rows.
    """
    marginals = np.array(start, float, order="F")  # each label's column is contiguous
    rows, count = marginals.shape
    moving = np.ones(rows, bool)
    sweeps = np.zeros(rows, int)
    history = [marginals.copy()]
    for _ in range(max_sweeps):
        before = marginals.copy(order="F")
        for label in range(count):
            np.copyto(marginals[:, label], update(label, marginals), where=moving)
            if objective:
                history.append(marginals.copy())
        sweeps += moving
        moving &= abs(marginals - before).max(axis=1) > tolerance
        if not moving.any():
            break
    trace = None
    if objective:
        updated = np.append(-1, np.arange(len(history) - 1) % count)
        trace = Trace(updated, np.array(history), np.array([objective(state) for state in history]))
    return Inference(np.ascontiguousarray(marginals), sweeps, ~moving, trace)
