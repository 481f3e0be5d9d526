"""The CMM's tables, fitted under several views of the features and pooled into one set."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, softmax

from cml_core.components.arrays import Matrix
from cml_core.components.blending import log_linear_weights
from cml_core.components.component import Subproblem
from cml_core.components.logistic import FittedLogistic, LogisticLearner
from cml_core.components.views import view_learner
from cml_core.inference import Tables
from cml_core.inference.tables import safe_log
from cml_core.methods.cmm import read_tables
from cml_core.parallel import thread_map


@dataclass(frozen=True)
class PooledTables:
    """A weighted geometric mean of the views' tables."""

    views: list[FittedLogistic]
    weights: np.ndarray
    n_labels: int
    pairs: np.ndarray

    def __call__(self, X: Matrix) -> Tables:
        return self.pool([read_tables(view.on(X), self.n_labels, self.pairs) for view in self.views])

    def pool(self, views: Sequence[Tables]) -> Tables:
        log_odds = np.zeros_like(views[0].unary)
        logs = np.zeros_like(views[0].joint)
        for weight, view in zip(self.weights, views, strict=True):
            log_odds += weight * (safe_log(view.unary) - np.log(np.maximum(1 - view.unary, 1e-16)))
            logs += weight * safe_log(view.joint)
        return Tables(expit(log_odds), self.pairs, softmax(logs, axis=(2, 3)))


def fit_views(
    names: Sequence[str],
    X: Matrix,
    Y: np.ndarray,
    problems: Sequence[Subproblem],
    pairs: np.ndarray,
    folds: np.ndarray,
    held: np.ndarray,
    rng: np.random.Generator,
) -> tuple[PooledTables, Tables]:
    """Fit the pooled model, and its tables for the `held` rows from fits that had not seen them."""
    n_labels = Y.shape[1]
    learners = [view_learner(*view) for view in zip(names, rng.spawn(len(names)), strict=True)]

    def fit(learner: LogisticLearner) -> FittedLogistic:
        fitted = learner.fit(X, Y, problems, folds, held_out=True)
        return replace(fitted, held_out=[table[held] for table in fitted.held_out])

    views = thread_map(fit, learners[::-1])[::-1]  # the kernels, which take longest, come last in `names`
    held_out = [view.held_out for view in views]
    views = [replace(view, held_out=[]) for view in views]
    # A row of a subproblem is one case of up to four classes; a single label uses the first two.
    padded = [[np.pad(table, [(0, 0), (0, 4 - table.shape[1])]) for table in view] for view in held_out]
    known = np.concatenate([problem.row_weights[held] > 0 for problem in problems])
    possible = np.repeat([np.arange(4) < len(problem.states) for problem in problems], len(held), axis=0)
    weights = log_linear_weights(
        (safe_log(np.reshape(padded, (len(names), -1, 4))) * possible)[:, known],
        possible[known],
        np.concatenate([problem.target[held] for problem in problems])[known],
        start=np.full(len(names), 1 / len(names)),
        l2_penalty=6 * len(problems) / n_labels,  # the subproblems repeat the same rows' labels
    )
    pooled = PooledTables(views, weights, n_labels, pairs)
    return pooled, pooled.pool([read_tables(view.__getitem__, n_labels, pairs) for view in held_out])
