"""Choosing each problem's penalty, with all folds of all problems in one batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cml_core import progress
from cml_core.components.solver import (
    Batch,
    Design,
    frequency_start,
    minimise,
    row_losses,
    with_fitted_intercepts,
)

C_PATH = np.logspace(-1, 4, 8)
_LARGEST_C = 1e16
# The log-likelihood, in nats, that a ridge model must promise before a rise in loss is walked past.
_WORTH_LOOKING = 4
_FEW_AXES = 40
# One far-out row on the wrong side must not choose C for all. This is a probability of one in a million.
_LARGEST_ROW_LOSS = 14


@dataclass(frozen=True)
class CVResult:
    C: np.ndarray  # (problems,)
    weights: list[np.ndarray]  # each design's, at that C: (classes, problems, folds, columns)
    held_out_logits: np.ndarray  # (classes, problems, rows); 0 for rows that no fold held out


class FoldFits:
    """Every problem fitted once for each fold of `held`, (folds, rows), without that fold's rows.

    `start`, laid out as `weights`, need not have the right intercepts.
    """

    def __init__(
        self, design: Design, held: np.ndarray, batch: Batch, adaptive_share: float, start: np.ndarray | None
    ) -> None:
        self.design = design
        self.held = held.astype(np.float32)
        count = len(batch.C_multiplier)
        folded = batch.take(np.repeat(np.arange(count), len(held)))
        row_weights = folded.row_weights * np.tile(1 - self.held, (count, 1))
        folded = replace(folded, row_weights=row_weights)
        if folded.C_multiplier.shape[1] != design.width:  # a basis learnt within the fold has its own width
            folded = replace(folded, C_multiplier=np.ones((len(row_weights), design.width), np.float32))
        self._batch = with_adaptive_penalty(design, folded, adaptive_share)
        self._weights = (
            frequency_start(folded)
            if start is None
            else with_fitted_intercepts(design, folded, start.reshape(len(start), -1, design.width))
        )

    @property
    def weights(self) -> np.ndarray:
        """(classes, problems, folds, columns)."""
        return self._by_fold(self._weights)

    def refit(self, C: np.ndarray, tolerance: float) -> np.ndarray:
        """Move each problem to its next C, and give the held-out rows' logits."""
        each = np.repeat(C, len(self.held))
        self._weights, logits = minimise(self.design, self._batch, each, self._weights, tolerance)
        return np.einsum("kpfn,fn->kpn", self._by_fold(logits), self.held)

    def keep(self, problems: np.ndarray) -> None:
        kept = np.flatnonzero(np.repeat(problems, len(self.held)))
        self._batch = self._batch.take(kept)
        self._weights = self._weights.take(kept, axis=1)

    def _by_fold(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(len(values), -1, len(self.held), values.shape[-1])


def fit_folds(fits: Sequence[FoldFits], C: np.ndarray, tolerance: float) -> CVResult:
    """Fit the folds at each problem's given C."""
    held_out = np.sum([fit.refit(C, tolerance) for fit in fits], axis=0)
    return CVResult(C, [fit.weights for fit in fits], held_out)


def choose_C(
    fits: Sequence[FoldFits], batch: Batch, path: np.ndarray, look_until: np.ndarray, tolerance: float
) -> CVResult:
    """Walk up `path` with warm starts, and drop each problem once its held-out loss rises.

    A problem goes on regardless while C is below its `look_until`, from `search_until`.
    """
    count = len(look_until)
    scored = batch.row_weights * sum(fit.held.sum(axis=0) for fit in fits)
    best = CVResult(
        np.full(count, path[0]), [fit.weights.copy() for fit in fits], np.zeros_like(batch.targets)
    )
    best_loss = np.full(count, np.inf)
    running = np.arange(count)
    for step, C in enumerate(extended(path)):
        share = min(step / len(path), 1)
        with progress.stage(share, share):
            found = fit_folds(fits, np.full(len(running), C), tolerance)
        losses = row_losses(batch.targets[:, running], found.held_out_logits)
        loss = np.vecdot(np.minimum(losses, _LARGEST_ROW_LOSS), scored[running])
        better = loss < best_loss[running]
        improved = running[better]
        best_loss[improved] = loss[better]
        best.C[improved] = C
        best.held_out_logits[:, improved] = found.held_out_logits[:, better]
        for kept, weights in zip(best.weights, found.weights, strict=True):
            kept[:, improved] = weights[:, better]
        # At a tiny C the loose stop can leave the loss all but unchanged, which is no sign of a minimum.
        going = goes_on(C, loss < best_loss[running] + tolerance, path, look_until[running])
        if not going.any():
            break
        if not going.all():
            running = running[going]
            for fit in fits:
                fit.keep(going)
    return best


def extended(path: np.ndarray) -> np.ndarray:
    """List `path`, and then further values at the same ratio."""
    beyond = path[-1] * (path[1] / path[0]) ** np.arange(1, 50)
    return np.append(path, beyond[beyond < _LARGEST_C])


def goes_on(C: float, is_best: np.ndarray | bool, path: np.ndarray, look_until: np.ndarray) -> np.ndarray:
    """Say whether each problem tries the next C. Only one with a promising C near the path's end passes
    that.
    """
    return (is_best | (look_until > C)) & (np.maximum(path[-1], 100 * look_until) > C)


def search_until(design: Design, batch: Batch, n_axes: int, path: np.ndarray) -> np.ndarray:
    """Give, for each problem, the C up to which a rise in held-out loss does not end the search.

    With few rows or heavy tails `promising_C` can miss a signal. Few axes are cheap, so there the search
    simply goes on until the penalty has let go of the smallest.
    """
    if not 0 < n_axes <= _FEW_AXES:
        return promising_C(design, batch, n_axes, path)
    rows = np.maximum(batch.row_weights.sum(axis=1, dtype=float), 1)
    return 100 / (rows * max(float(design.variances[:n_axes].min()), 1 / _LARGEST_C))


def promising_C(design: Design, batch: Batch, n_axes: int, path: np.ndarray) -> np.ndarray:
    """Give, for each problem, the C at which its signal on axes of small variance appears; 0 if it has none.

    Held-out loss can rise as noise on the large axes is fitted, and fall only much later, when the
    penalty lets go of a small one. The first `n_axes` columns are uncorrelated, so around the class
    frequencies a ridge fit shrinks each on its own, and its gain by Akaike's criterion is a closed form.
    """
    if not n_axes:
        return np.zeros(len(batch.row_weights))
    rows = batch.row_weights.sum(axis=1)
    shares = np.vecdot(batch.targets, batch.row_weights) / np.maximum(rows, 1)
    degrees = np.maximum((shares > 0).sum(axis=0) - 1, 1)
    chi_squares = rows[:, None] * relevance(design, batch)[:, :n_axes]
    curvature = (rows * (shares * (1 - shares)).sum(axis=0) / degrees)[:, None] * design.variances[:n_axes]
    grid = np.geomspace(path[0], _LARGEST_C, 35)
    gains = np.empty((len(grid), len(rows)))
    for gain, C in zip(gains, grid, strict=True):
        kept = curvature / (curvature + 1 / C)
        gain[:] = np.vecdot(chi_squares, kept - kept**2 / 2) - degrees * kept.sum(axis=1)
    reached = (gains >= gains.max(axis=0) - _WORTH_LOOKING).argmax(axis=0)
    return np.where(reached > 0, grid[reached], 0)


def relevance(design: Design, batch: Batch) -> np.ndarray:
    """Give the share of each column's variance that lies between a problem's classes, (problems, columns).

    For two classes it is the squared correlation. Rows of weight 0 take no part.
    """
    rows = np.maximum(batch.row_weights.sum(axis=1), 1)
    shares = np.vecdot(batch.targets, batch.row_weights) / rows
    covariances = design.backward((batch.targets - shares[..., None]) * batch.row_weights) / rows[:, None]
    spread = shares * (1 - shares) if len(shares) == 1 else shares
    between = (covariances**2 / np.maximum(spread, 1e-9)[..., None]).sum(axis=0)
    return between / np.maximum(design.variances, 1e-30)


def with_adaptive_penalty(design: Design, batch: Batch, share: float) -> Batch:
    """Give the columns this `share` of each problem's prior variance in proportion to their relevance."""
    if not share:
        return batch
    adaptive = batch.C_multiplier * (relevance(design, batch) + 1e-4)
    total = adaptive[:, :-1] @ design.variances[:-1]
    adaptive = adaptive / np.maximum(total, 1e-6)[:, None]
    return replace(batch, C_multiplier=share * adaptive + (1 - share) * batch.C_multiplier)
