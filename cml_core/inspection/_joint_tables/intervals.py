"""How much of a table's log odds ratio could be noise."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from cml_core import progress
from cml_core.components.arrays import Matrix
from cml_core.components.component import Predictor, Subproblem, subproblem
from cml_core.components.folds import assign_folds
from cml_core.components.logistic import LogisticLearner
from cml_core.inference import Tables
from cml_core.inspection._pairs import log_odds_ratio, pair_counts, product

REFITS = 12
_TOLERANCE = 0.05  # far below the differences between halves


def log_odds_intervals(model: Any, features: Any, tables: Tables) -> tuple[np.ndarray, np.ndarray]:
    """Find 95% intervals for the log odds ratios of `tables`, each end (rows, pairs).

    A fit to a random half of the training rows, in whole groups, strays from the whole fit about as far as
    that strays from the truth, which gives the width.

    The refits are linear, whatever the model, since refitting
    forests or CMM+ takes minutes. So an interval reaches round the model's own ratio, round the refits'
    mean, and round that mean less the ratio that the penalty alone gives independent labels.
    """
    own = log_odds_ratio(tables.joint)
    if not own.size:
        return own, own
    with progress.stage(0, 0.2):
        refits = _Refits(model, model.encoder_.transform(features))
    with progress.stage(0.2, 0.4):
        bias = refits.of_independent_labels()
    ratios = np.empty((REFITS, *own.shape), np.float32)
    for number in range(REFITS):
        with progress.stage(0.4 + 0.6 * number / REFITS, 0.4 + 0.6 * (number + 1) / REFITS):
            ratios[number] = refits.of_half()
    # No model knows a ratio better than the four counts alone would give it (Woolf's variance).
    least = np.sqrt((1 / (pair_counts(model.training_labels_, tables.pairs) + 0.5)).sum(axis=(1, 2)))
    margin = np.maximum(stats.t.ppf(0.975, REFITS - 1) * ratios.std(axis=0, ddof=1), 1.96 * least)
    centres = own, ratios.mean(axis=0), ratios.mean(axis=0) - bias
    return np.min(centres, axis=0) - margin, np.max(centres, axis=0) + margin


class _Refits:
    """Linear tables fitted to halves of a model's training rows. Each gives the ratios of `encoded`."""

    def __init__(self, model: Any, encoded: Matrix) -> None:
        self.X = model.training_features_
        self.Y = model.training_labels_
        self.rows = model.training_rows_
        self.pairs = model.pairs_
        self.encoded = encoded
        self.rng = np.random.default_rng(0)
        problems = [subproblem(component, self.Y, self.rows.weights) for component in model.components_]
        if getattr(model, "base_learner", None) == "logistic":
            C = model.subproblems_.C
        else:
            C = LogisticLearner().fit(self.X, self.Y, problems, self.rows.folds(self.rng), held_out=False).C
        labels = self.Y.shape[1]
        self.problems = problems[labels:]
        self.C = 2 * C[labels:]  # on half the rows, the same penalty for each
        self.own_models = self._fit(np.arange(len(self.Y)), problems[:labels], C[:labels], self.X)

    def of_half(self) -> np.ndarray:
        """Refit to a half. Each cell gains a quarter of a row, like Haldane's half in the whole.

        Otherwise two rare labels that never happened to meet would avoid each other in every refit.
        """
        half = self._half()
        problems = [
            replace(
                problem,
                target=np.append(problem.target[half], np.arange(4)),
                row_weights=np.append(problem.row_weights[half], np.full(4, 0.25)),
            )
            for problem in self.problems
        ]
        return self._ratios(np.append(half, self.rng.integers(len(self.Y), size=4)), problems)

    def of_independent_labels(self) -> np.ndarray:
        """Refit with each row shared among the four cells as the labels' own models have it.

        The ratios would be 0 without the penalty, which flattens a rare cell more than the others.
        """
        half = self._half()
        own = [self.own_models(label)[half, 1] for label in range(self.Y.shape[1])]
        problems = [
            replace(
                problem,
                target=np.tile(np.arange(4), len(half)),
                row_weights=(product(own[i], own[j]) * problem.row_weights[half, None, None]).ravel(),
            )
            for problem, (i, j) in zip(self.problems, self.pairs, strict=True)
        ]
        return self._ratios(np.repeat(half, 4), problems)

    def _half(self) -> np.ndarray:
        return self.rows.sample(self.rng, share=0.5)

    def _fit(self, rows: np.ndarray, problems: Sequence[Subproblem], C: np.ndarray, on: Matrix) -> Predictor:
        learner = LogisticLearner(C, tolerance=_TOLERANCE)
        folds = assign_folds(len(rows), self.rng)
        return learner.fit(self.X[rows], self.Y[rows], problems, folds, held_out=False).on(on)

    def _ratios(self, rows: np.ndarray, problems: Sequence[Subproblem]) -> np.ndarray:
        table = self._fit(rows, problems, self.C, self.encoded)
        return np.column_stack([log_odds_ratio(table(m).reshape(-1, 2, 2)) for m in range(len(problems))])
