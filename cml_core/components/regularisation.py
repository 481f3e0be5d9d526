"""Choosing each problem's penalty, with all folds of all problems in one batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cml_core import progress
from cml_core.components.solver import Batch, Design, frequency_start, minimise, row_losses

C_PATH = np.logspace(-1, 4, 8)
# Comparing values of C needs far less precision than the final fit.
_TOLERANCE = 0.05


@dataclass(frozen=True)
class CVResult:
    C: np.ndarray  # (problems,)
    weights: np.ndarray  # the first design's mean over its folds at that C, to start the final fit from
    held_out_logits: np.ndarray  # (classes, problems, rows); 0 for rows that no fold held out


class FoldFits:
    """Every problem fitted once for each fold of `held`, (folds, rows), without that fold's rows."""

    def __init__(self, design: Design, held: np.ndarray, batch: Batch, adaptive_penalty: bool) -> None:
        self.design, self.held = design, held.astype(np.float32)
        count = len(batch.C_multiplier)
        folded = batch.take(np.repeat(np.arange(count), len(held)))
        row_weights = folded.row_weights * np.tile(1 - self.held, (count, 1))
        folded = replace(folded, row_weights=row_weights)
        if folded.C_multiplier.shape[1] != len(
            design.means
        ):  # a basis learnt within the fold has its own width
            folded = replace(folded, C_multiplier=np.ones((len(row_weights), len(design.means)), np.float32))
        self._batch = with_adaptive_penalty(design, folded) if adaptive_penalty else folded
        self._weights = frequency_start(folded)

    def refit(self, C: float) -> np.ndarray:
        """Move to this C from the last, and give the held-out rows' logits."""
        each = np.full(len(self._batch.C_multiplier), C)
        self._weights, logits = minimise(self.design, self._batch, each, self._weights, _TOLERANCE)
        return np.einsum("kpfn,fn->kpn", self._by_fold(logits), self.held)

    def mean_weights(self) -> np.ndarray:
        return self._by_fold(self._weights).mean(axis=2)

    def keep(self, problems: np.ndarray) -> None:
        kept = np.flatnonzero(np.repeat(problems, len(self.held)))
        self._batch, self._weights = self._batch.take(kept), self._weights.take(kept, axis=1)

    def _by_fold(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(len(values), -1, len(self.held), values.shape[-1])


def choose_C(fits: Sequence[FoldFits], batch: Batch, path: np.ndarray) -> CVResult:
    """Walk up `path` with warm starts, and drop each problem once its held-out loss rises."""
    count = len(batch.C_multiplier)
    scored = batch.row_weights * sum(fit.held.sum(axis=0) for fit in fits)
    best = CVResult(np.full(count, path[0]), fits[0].mean_weights(), np.zeros_like(batch.targets))
    best_loss = np.full(count, np.inf)
    running = np.arange(count)
    for step, C in enumerate(path):
        progress.report(step / len(path))
        held_out = np.sum([fit.refit(C) for fit in fits], axis=0)
        loss = np.vecdot(row_losses(batch.targets[:, running], held_out), scored[running])
        better = loss < best_loss[running]
        improved = running[better]
        best_loss[improved], best.C[improved] = loss[better], C
        best.weights[:, improved] = fits[0].mean_weights()[:, better]
        best.held_out_logits[:, improved] = held_out[:, better]
        # At a tiny C the loose stop can leave the loss all but unchanged, which is no sign of a minimum.
        promising = loss < best_loss[running] + _TOLERANCE
        if not promising.any():
            break
        if not promising.all():
            running = running[promising]
            for fit in fits:
                fit.keep(promising)
    return best


def relevance(design: Design, batch: Batch) -> np.ndarray:
    """The share of each column's variance that lies between a problem's classes, (problems, columns).

    For two classes it is the squared correlation. Rows of weight 0 take no part.
    """
    rows = np.maximum(batch.row_weights.sum(axis=1), 1)
    shares = np.vecdot(batch.targets, batch.row_weights) / rows
    covariances = design.backward((batch.targets - shares[..., None]) * batch.row_weights) / rows[:, None]
    spread = shares * (1 - shares) if len(shares) == 1 else shares
    between = (covariances**2 / np.maximum(spread, 1e-9)[..., None]).sum(axis=0)
    return between / np.maximum(design.variances, 1e-12)


def with_adaptive_penalty(design: Design, batch: Batch) -> Batch:
    """Share each problem's prior variance among the columns in proportion to their relevance."""
    C_multiplier = batch.C_multiplier * (relevance(design, batch) + 1e-4)
    total = C_multiplier[:, :-1] @ design.variances[:-1]
    return replace(batch, C_multiplier=C_multiplier / np.maximum(total, 1e-6)[:, None])
