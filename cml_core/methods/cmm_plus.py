"""CMM+, this project's extension of the composite marginal model."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from cml_core import progress
from cml_core.components.arrays import Matrix, chunks
from cml_core.components.blending import averaging_weights, log_linear_weights, mixture_share
from cml_core.components.component import subproblem
from cml_core.components.folds import Rows
from cml_core.components.forest import grow_forest
from cml_core.components.imputation import with_samples
from cml_core.components.views import VIEWS
from cml_core.errors import SettingError
from cml_core.inference import LabelSetDistribution, MeanField, Tables
from cml_core.inference.set_scores import SeenSets, with_unseen_sets
from cml_core.methods.base import MultiLabelModel, Prediction
from cml_core.methods.cmm import (
    marginal_components,
    most_dependent_pairs,
    pair_budget,
    pair_weight,
)
from cml_core.methods.parameters import decision_loss, estimator, python_setting, setting
from cml_core.methods.pooling import fit_views

_FOLDS = 5
# A dozen blending weights need no more held-out rows than this, so large data runs fewer folds.
_ENOUGH_HELD_OUT = 800
# On a bag of words each fold costs more, and half as many rows blend as well.
_ENOUGH_ON_WORDS = 400
_MOST_HELD_OUT = 2000


@estimator
class CMMPlus(MultiLabelModel):
    """The CMM's tables from several views of the features, joined with forests in one model of label sets.

    `tables` gives the pooled tables, on which mean field runs as in the CMM. `label_sets` gives each
    row's probabilities for whole sets. `predict_proba` averages the mean-field marginals with those
    of the label sets and the forests. All weights are learnt on held-out training rows:
    `view_weights_` holds the views' and `blend_` those of the last average.

    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> model = CMMPlus(loss="subset", random_state=0).fit(X, Y)
    >>> sets, probabilities = model.label_sets([[8]]).likeliest(1)
    >>> sets, bool(probabilities > 0.5)
    (array([[[0, 1]]]), True)

    This project's extension of Zhang and Schneider (2012); it is in neither paper.
    """

    loss: str = decision_loss("hamming")
    weight: float = pair_weight()
    max_pairs: int = pair_budget(120)
    n_trees: int = setting(200, "Trees", "In each of two forests. At 0 there is no forest.", low=0, high=2000)
    views: Sequence[str] = python_setting(VIEWS, "The views of the features that are pooled.")

    def tables(self, X: Any) -> Tables:
        """Give the pooled univariate and bivariate probabilities of these rows, before inference."""
        encoded = self._encode(X)
        return self._tables(encoded)

    def label_sets(self, X: Any) -> LabelSetDistribution:
        """Give these rows' probabilities for the sets seen in training, and for their likeliest other one."""
        return with_unseen_sets(*self._infer(self._encode(X)), self.unseen_share_)

    def _fit(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator, rows: Rows) -> None:
        if isinstance(self.views, str) or not self.views or not set(self.views) <= set(VIEWS):
            raise SettingError(f"views must be a list of some of {', '.join(VIEWS)}, not {self.views!r}.")
        self.training_features_ = X
        self.training_labels_ = Y
        self.training_rows_ = rows
        self.pairs_ = most_dependent_pairs(Y, self.max_pairs)
        self.components_ = marginal_components(Y.shape[1], self.pairs_, self.weight)
        with progress.stage(0, 0):  # the tables need only their own labels, but sets must be whole
            self._seen = SeenSets(with_samples(X, Y, rng, rows), self.pairs_, self.weight, rows)
        folds = rows.folds(rng, _FOLDS)
        enough = _ENOUGH_ON_WORDS if sparse.issparse(X) else _ENOUGH_HELD_OUT
        folds[folds >= _folds_run(len(Y), enough)] = -1
        held = rng.permutation(np.flatnonzero(folds >= 0))[:_MOST_HELD_OUT]
        problems = [subproblem(component, Y, rows.weights) for component in self.components_]
        self.states_ = [problem.states for problem in problems]
        with progress.stage(0, 0.7):
            self._tables, tables = fit_views(self.views, X, Y, problems, self.pairs_, folds, held, rng)
        self.view_weights_ = dict(zip(self.views, self._tables.weights.tolist(), strict=True))
        self._forests = []
        # Few candidates for a split suit many weak features; many candidates suit a few strong ones.
        for index, candidates in enumerate((X.shape[1] ** 0.5, 0.3 * X.shape[1]) if self.n_trees else ()):
            with progress.stage(0.7 + 0.14 * index, 0.84 + 0.14 * index):
                forest = grow_forest(
                    X, self._seen.sets, self._seen.of_row, self.n_trees, candidates, rng, rows
                )
            self._forests.append(forest)
        few = next(chunks(len(held), len(self._seen.sets), 2_000_000))
        self._learn_blend(X[held[few]], Y[held[few]], held[few], tables.take(few))

    def _learn_blend(self, X: Matrix, Y: np.ndarray, rows: np.ndarray, tables: Tables) -> None:
        seen = self._seen
        votes = [forest(X, rows) for forest in self._forests]
        counts = seen.counts_without(rows)
        truth = seen.of_row[rows]
        terms = seen.terms(tables, votes, counts)
        possible = counts > 0
        is_seen = possible[np.arange(len(rows)), truth]
        start = seen.usual_weights(len(votes))
        self._term_weights = log_linear_weights(
            terms[:, is_seen], possible[is_seen], truth[is_seen], start, 5
        )
        logits = np.where(possible, np.tensordot(self._term_weights, terms, 1), -1e9)
        distribution = LabelSetDistribution(seen.sets, softmax(logits, axis=1))
        predictions = self._predictions(tables, distribution, votes)
        start = np.array([0.35, 0.55, 0.1][: len(predictions)])
        known = ~np.isnan(Y)
        stacked = np.array(list(predictions.values()))
        weights = averaging_weights(stacked[:, known], Y[known], start / start.sum(), 5)
        self.blend_ = dict(zip(predictions, weights.tolist(), strict=True))
        marginals = self._blended(predictions)
        self.unseen_share_ = mixture_share(
            distribution.probabilities[np.arange(len(rows)), truth] * is_seen,
            np.where(seen.sets[truth], marginals, 1 - marginals).prod(axis=1),
        )

    def _predictions(
        self, tables: Tables, distribution: LabelSetDistribution, votes: list[np.ndarray]
    ) -> dict[str, np.ndarray]:
        predictions = {
            "mean field": MeanField(tables, self.weight).run().marginals,
            "label sets": distribution.marginals,
        }
        return predictions | ({"forests": np.mean(votes, axis=0) @ self._seen.sets} if votes else {})

    def _blended(self, predictions: dict[str, np.ndarray]) -> np.ndarray:
        return np.sum([self.blend_[name] * values for name, values in predictions.items()], axis=0).clip(0, 1)

    def _infer(self, X: Matrix) -> tuple[LabelSetDistribution, np.ndarray]:
        """Give the distribution over the sets seen in training, and the blended marginals."""
        tables = self._tables(X)
        votes = [forest(X) for forest in self._forests]
        logits = np.tensordot(self._term_weights, self._seen.terms(tables, votes, self._seen.counts), 1)
        distribution = LabelSetDistribution(self._seen.sets, softmax(logits, axis=1))
        return distribution, self._blended(self._predictions(tables, distribution, votes))

    def _predict(self, X: Matrix) -> Prediction:
        seen, marginals = self._infer(X)
        if self.loss == "hamming":
            return Prediction.from_scores(marginals)
        distribution = with_unseen_sets(seen, marginals, self.unseen_share_)
        return Prediction(
            distribution.mode if self.loss == "subset" else distribution.best_for_f1(), marginals
        )

    def _numbers_per_row(self) -> int:
        return 4 * sum(map(len, self.states_)) + 7 * len(self._seen.sets) + self.n_trees + 1000

    def _fit_cost(self, rows: int, labels: int) -> float:
        tables = labels + 4 * min(labels * (labels - 1) / 2, self.max_pairs)
        return len(self.views) * tables * (1 + _folds_run(max(rows, 1))) / (1 + _FOLDS) + 4 * self.n_trees


def _folds_run(rows: int, enough: int = _ENOUGH_HELD_OUT) -> int:
    return min(_FOLDS, ceil(_FOLDS * enough / rows))
