"""Mean field on a composite marginal model: Zhang and Schneider (2012), equations 18 to 21."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, xlogy

from cml_core.errors import SettingError
from cml_core.inference.fixed_point import Inference, iterate
from cml_core.inference.tables import Tables, safe_log

DIVERGENCES = ("composite", "kl")


@dataclass(frozen=True)
class Pulls:
    """One update as a sum: `own + pulls.sum(axis=1)` is the new Q_i, or its log odds under KL."""

    own: np.ndarray  # (rows,), from the label's univariate model
    partners: np.ndarray  # the labels that it shares a table with
    pulls: np.ndarray  # (rows, partners)


# Robust mean field minimises the composite divergence, with f the fitted models:
#
#   D(Q‖P) = Σ_i D(Q‖f_i) + λ Σ_{i<j} D(Q‖f_ij)                (19)
#   D(Q‖f_i) = Σ_a (Q_i(a) − f_i(a))²                           (20)
#   D(Q‖f_ij) = Σ_a Σ_b (Q_i(a) Q_j(b) − f_ij(a, b))²           (21)
#
# With the other labels fixed, that is a parabola in Q_i(1). Its lowest point, kept within [0, 1], is
#
#   Q_i(1) = (2 f_i(1) + λ Σ_j (S_j + D_j)) / (2 + 2 λ Σ_j S_j),
#   S_j = Q_j(0)² + Q_j(1)²,   D_j = Σ_b Q_j(b) (f_ij(1, b) − f_ij(0, b)).
def robust_update(own: np.ndarray, S: np.ndarray, D: np.ndarray, weight: float) -> np.ndarray:
    """Update one label. `own` is f_i(1), and `S` and `D` are the sums over j."""
    return ((2 * own + weight * (S + D)) / (2 + 2 * weight * S)).clip(0, 1)


# Classical mean field minimises the KL divergence from the composite model P of equation 16:
#
#   KL(Q‖P) = Σ_y Q(y) log (Q(y) / P(y | x))                    (18)
#
# With the other labels fixed, its lowest point has
#
#   logit Q_i(1) = logit f_i(1) + λ Σ_j D_j,   D_j = Σ_b Q_j(b) log (f_ij(1, b) / f_ij(0, b)).
def kl_update(own_logit: np.ndarray, D: np.ndarray, weight: float) -> np.ndarray:
    """Update one label. `D` is the sum over j."""
    return expit(own_logit + weight * D)


class MeanField:
    """The objective and its exact coordinate updates, for the rows of `tables`."""

    def __init__(self, tables: Tables, weight: float = 1.0, divergence: str = "composite") -> None:
        if divergence not in DIVERGENCES:
            raise SettingError(f'divergence must be "composite" or "kl", not {divergence!r}.')
        check_weight(weight)
        self.tables = tables
        self.weight = weight
        self.is_kl = divergence == "kl"
        self._own = safe_log(tables.unary) - safe_log(1 - tables.unary) if self.is_kl else tables.unary
        self._cells = safe_log(tables.joint) if self.is_kl else tables.joint
        # Each pair speaks to both its labels: `gap + slope · Q_j` is D_j.
        (neither, second), (first, both) = self._cells.transpose(2, 3, 1, 0)
        ends = np.concatenate([tables.pairs, tables.pairs[:, ::-1]])
        order = np.argsort(ends[:, 0], kind="stable")
        cuts = np.searchsorted(ends[order, 0], np.arange(1, tables.unary.shape[1]))
        self._partners = np.split(ends[order, 1], cuts)
        self._gaps = np.split(np.concatenate([first - neither, second - neither])[order], cuts)
        self._slopes = np.split((both - first - second + neither)[order % max(len(both), 1)], cuts)
        self._gap_sums = [gaps.sum(axis=0) for gaps in self._gaps]

    def run(
        self, start: Any = None, trace: bool = False, tolerance: float = 1e-5, max_sweeps: int = 100
    ) -> Inference:
        """Start from the univariate probabilities, or from `start` broadcast to (rows, labels)."""
        unary = self.tables.unary
        start = unary if start is None else np.broadcast_to(np.asarray(start, float), unary.shape)
        if not ((start >= -1e-9) & (start <= 1 + 1e-6)).all():
            raise SettingError("start must hold probabilities between 0 and 1.")
        return iterate(start, self.update, self.objective if trace else None, tolerance, max_sweeps)

    def update(self, label: int, marginals: np.ndarray) -> np.ndarray:
        """Find the Q_label that minimises the objective while the other labels stay as they are."""
        others = marginals.T[self._partners[label]]
        D = self._gap_sums[label] + np.einsum("jn,jn->n", self._slopes[label], others)
        if self.is_kl:
            return kl_update(self._own[:, label], D, self.weight)
        S = len(others) - 2 * np.einsum("jn,jn->n", others, 1 - others)
        return robust_update(self._own[:, label], S, D, self.weight)

    def pulls(self, label: int, marginals: np.ndarray) -> Pulls:
        """Give `update`, before clipping, split into what each pair adds to the label's own model."""
        others = marginals.T[self._partners[label]]
        own = self._own[:, label]
        pulls = self.weight * (self._gaps[label] + self._slopes[label] * others)
        if not self.is_kl:
            S = self.weight * (others**2 + (1 - others) ** 2)
            pulls = (pulls + S * (1 - 2 * own)) / (2 + 2 * S.sum(axis=0))
        return Pulls(own, self._partners[label], pulls.T)

    def objective(self, marginals: np.ndarray) -> np.ndarray:
        """Evaluate equation 19, or 18 less its constant log Z, for (..., rows, labels) marginals."""
        unary = self.tables.unary
        pairs = self.tables.pairs
        single = np.stack([1 - marginals, marginals], axis=-1)
        product = single[..., pairs[:, 0], :, None] * single[..., pairs[:, 1], None, :]
        cells = (-3, -2, -1)
        if not self.is_kl:
            own = 2 * ((marginals - unary) ** 2).sum(axis=-1)
            return own + self.weight * ((product - self._cells) ** 2).sum(axis=cells)
        own = xlogy(single, single) - single * safe_log(np.stack([1 - unary, unary], axis=-1))
        return own.sum(axis=(-2, -1)) - self.weight * (product * self._cells).sum(axis=cells)


def check_weight(weight: float) -> None:
    if not 0 <= weight < np.inf:
        raise SettingError(f"weight must be a finite number of at least 0, not {weight!r}.")


def mean_field(
    unary: Any,
    pairwise: Any,
    *,
    weight: float = 1.0,
    divergence: str = "composite",
    start: Any = None,
    trace: bool = False,
    tolerance: float = 1e-5,
    max_sweeps: int = 100,
) -> Inference:
    """Give one probability for each label that agrees as well as it can with all the tables.

    `unary[n, i]` is P(y_i=1) and `pairwise[n, i, j, a, b]` is P(y_i=a, y_j=b), read for i < j.
    `weight` is the λ of the pairs. `"composite"` is the robust squared-difference divergence and
    `"kl"` the classical one. It begins at `unary`, or at the probabilities in `start`, and ends when no
    label moves by `tolerance`, or after `max_sweeps`. `trace=True` records every update.

    >>> pairwise = np.zeros((1, 2, 2, 2, 2))
    >>> pairwise[0, 0, 1] = [[0.1, 0.0], [0.0, 0.9]]
    >>> mean_field([[0.9, 0.4]], pairwise).marginals.round(2)
    array([[0.94, 0.67]])
    """
    field = MeanField(Tables.from_pairwise(unary, pairwise), weight, divergence)
    return field.run(start, trace, tolerance, max_sweeps)
