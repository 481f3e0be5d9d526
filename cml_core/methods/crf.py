"""A pairwise conditional random field over the labels."""

from typing import Any

import numpy as np
from scipy.optimize import minimize

from cml_core import progress
from cml_core.components.arrays import Matrix, binary_states, chunks
from cml_core.components.bases import linear_basis
from cml_core.components.folds import Rows
from cml_core.components.regularisation import C_PATH, extended, goes_on, search_until
from cml_core.components.solver import INTERCEPT_RIDGE, Batch, Design, softmax
from cml_core.inference import LabelSetDistribution
from cml_core.methods.base import MultiLabelModel, Prediction
from cml_core.methods.composite import check_set_count, likely_sets
from cml_core.methods.parameters import decision_loss, estimator, regularisation, setting
from cml_core.methods.powerset import decide

_ALL_SETS_UP_TO = 10
_ONE_FOLD_FROM = 2000


@estimator
class PairwiseCRF(MultiLabelModel):
    """P(y | x) ∝ exp(Σ y_i w_i·x + Σ y_i y_j v_ij), with all weights trained together.

    It is normalised over all label sets for up to ten labels, and over those seen in training
    beyond. `couplings_[i, j]` is v_ij.

    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> model = PairwiseCRF(C=10).fit(X, Y)
    >>> model.predict([[8]]), bool(model.couplings_[0, 1] < 0)
    (array([[0, 1]]), True)

    Ghamrawi and McCallum (2005), "Collective multi-label classification".
    """

    loss: str = decision_loss("hamming")
    pair_C: float = setting(
        1.0, "Pair regularisation C", "Smaller values keep the couplings nearer 0.", low=0.001, high=1000.0
    )
    C: float | None = regularisation()

    max_labels = 200
    _needs_whole_sets = True
    _limit_reason = "has a weight for every pair of labels"

    def label_sets(self, X: Any) -> LabelSetDistribution:
        """Give these rows' probabilities for each label set."""
        return self._distribution(self._encode(X))

    def _fit(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator, rows: Rows) -> None:
        if Y.shape[1] <= _ALL_SETS_UP_TO:
            self.sets_ = binary_states(Y.shape[1])
        else:
            check_set_count(Y, type(self).__name__)
            self.sets_ = np.unique(Y, axis=0)
        self._basis, columns = linear_basis(X)
        n_axes = len(self._basis.centre)
        likelihood = _Likelihood(Design(columns), Y, self.sets_, self.pair_C)
        with progress.stage(0, 0.9):
            self.C_ = self.C
            start = None
            if self.C_ is None:
                self.C_, start = likelihood.choose_C(rows.folds(rng), rows.weights, n_axes)
        with progress.stage(0.9, 1):
            weights, upper = likelihood.split(likelihood.maximise(rows.weights, self.C_, start, 1e-3))
        self._weights = likelihood.design.uncentred(weights)
        self.couplings_ = upper + upper.T

    def _distribution(self, X: Matrix) -> LabelSetDistribution:
        logits = self._basis(X) @ self._weights[:, :-1].T + self._weights[:, -1]
        scores = self.sets_ @ logits.T + np.vecdot(self.sets_ @ self.couplings_, self.sets_)[:, None] / 2
        scores = np.exp(scores - scores.max(axis=0))
        return LabelSetDistribution(self.sets_, (scores / scores.sum(axis=0)).T)

    def _predict(self, X: Matrix) -> Prediction:
        return decide(self._distribution(X), self.loss)

    def _fit_cost(self, rows: int, labels: int) -> float:
        return 15 * labels + (2**labels if labels <= _ALL_SETS_UP_TO else likely_sets(rows, labels))

    def _numbers_per_row(self) -> int:
        return len(self.sets_)


class _Likelihood:
    """The penalised log-likelihood, over one vector: the labels' weights, then the couplings."""

    def __init__(self, design: Design, Y: np.ndarray, sets: np.ndarray, pair_C: float) -> None:
        self.design = design
        self.pair_C = pair_C
        self.Y = Y.astype(float)
        self.sets = sets.astype(float)
        self.pairs = np.triu_indices(Y.shape[1], 1)
        self.shape = (Y.shape[1], len(design.means))

    def split(self, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        size = self.shape[0] * self.shape[1]
        upper = np.zeros((self.shape[0],) * 2)
        upper[self.pairs] = vector[size:]
        return vector[:size].reshape(self.shape), upper

    def choose_C(self, folds: np.ndarray, weights: np.ndarray, n_axes: int) -> tuple[float, np.ndarray]:
        n_folds = folds.max() + 1 if len(folds) < _ONE_FOLD_FROM else 1
        held = [weights * (folds == fold) for fold in range(n_folds)]
        vectors: list[Any] = [None] * len(held)
        best_loss = np.inf
        labels = Batch(self.Y.T[None].astype(np.float32), np.ones(self.Y.T.shape, np.float32), np.empty(0))
        look_until = search_until(self.design, labels, n_axes, C_PATH).max()
        for step, C in enumerate(extended(C_PATH)):
            with progress.stage(min(step / len(C_PATH), 1), min((step + 1) / len(C_PATH), 1)):
                vectors = [
                    self.maximise(weights - rows, C, start, 0.05)
                    for rows, start in zip(held, vectors, strict=True)
                ]
            loss = sum(self.loss(vector, rows)[0] for vector, rows in zip(vectors, held, strict=True))
            if is_best := loss < best_loss:
                best_loss = loss
                best = float(C), np.mean(vectors, axis=0)
            if not goes_on(C, is_best, C_PATH, look_until):
                break
        return best

    def maximise(self, rows: np.ndarray, C: float, start: np.ndarray | None, tolerance: float) -> np.ndarray:
        on_weights = np.full(self.shape, 1 / C)
        on_weights[:, -1] = INTERCEPT_RIDGE
        ridge = np.append(on_weights, np.full(len(self.pairs[0]), 1 / self.pair_C))
        on = rows @ self.Y + 0.5
        spread = on * (1 - on / (rows.sum() + 1))
        together = (self.Y.T @ (rows[:, None] * self.Y))[self.pairs]
        # In these units every direction curves about alike, which L-BFGS needs.
        unit = (np.append(np.outer(spread, self.design.variances), together / 2) + ridge) ** -0.5

        def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
            progress.report(0)
            vector = scaled * unit
            loss, gradient = self.loss(vector, rows)
            return loss + ridge @ vector**2 / 2, (gradient + ridge * vector) * unit

        if start is None:
            start = np.zeros(len(ridge))
            self.split(start)[0][:, -1] = np.log(on / (rows.sum() + 1 - on))
        options = {"gtol": tolerance, "ftol": 1e-7, "maxiter": 300}
        return minimize(objective, start / unit, jac=True, method="L-BFGS-B", options=options).x * unit

    def loss(self, vector: np.ndarray, rows: np.ndarray) -> tuple[float, np.ndarray]:
        """Compute Σ rows · -log P(y | x), and its gradient."""
        weights, upper = self.split(vector)
        logits = self.design.forward(weights[None].astype(np.float32))[0].astype(float)
        bonus = np.vecdot(self.sets @ upper, self.sets)[:, None]
        loss = -rows @ (np.vecdot(logits.T, self.Y) + np.vecdot(self.Y @ upper, self.Y))
        residuals = -self.Y.T * rows
        mass = np.zeros(len(self.sets))
        used = np.flatnonzero(rows)
        for part in (used[block] for block in chunks(len(used), len(self.sets), 500_000)):
            scores = self.sets @ logits[:, part] + bonus
            probabilities, normaliser = (
                softmax(scores) if len(scores) > 1 else (np.ones_like(scores), scores[0])
            )
            loss += rows[part] @ normaliser
            residuals[:, part] += self.sets.T @ probabilities * rows[part]
            mass += probabilities @ rows[part]
        together = self.sets.T @ (mass[:, None] * self.sets) - self.Y.T @ (rows[:, None] * self.Y)
        gradient = self.design.backward(residuals[None].astype(np.float32))
        return float(loss), np.append(gradient, together[self.pairs])
