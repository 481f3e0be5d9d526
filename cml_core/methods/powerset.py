"""Methods whose classes are whole sets of labels."""

from itertools import combinations
from math import comb
from typing import Any

import numpy as np

from cml_core import progress
from cml_core.components.arrays import Matrix
from cml_core.components.component import Component, Predictor
from cml_core.components.folds import Rows
from cml_core.inference import LabelSetDistribution
from cml_core.inference.voting import vote_scores
from cml_core.methods.base import Prediction
from cml_core.methods.composite import CompositeModel, check_set_count, likely_sets
from cml_core.methods.parameters import decision_loss, estimator, setting


def decide(distribution: LabelSetDistribution, loss: str) -> Prediction:
    if loss == "hamming":
        return Prediction.from_scores(distribution.marginals)
    return Prediction(
        distribution.mode if loss == "subset" else distribution.best_for_f1(), distribution.marginals
    )


@estimator
class LabelPowerset(CompositeModel):
    """One classifier, with a class for each label set seen in training.

    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> LabelPowerset(C=10).fit(X, Y).label_sets([[8]]).mode.tolist()
    [[0, 1]]

    Tsoumakas, Katakis and Vlahavas (2010); Zhang and Schneider (2012), section 3.1.
    """

    loss: str = decision_loss("subset")

    _needs_whole_sets = True

    def label_sets(self, X: Any) -> LabelSetDistribution:
        """Give these rows' probabilities for each label set."""
        encoded = self._encode(X)
        return LabelSetDistribution(self.states_[0], self.subproblems_.on(encoded)(0))

    def _components(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator) -> list[Component]:
        check_set_count(Y, type(self).__name__)
        return [Component(tuple(range(Y.shape[1])))]

    def _fit_cost(self, rows: int, labels: int) -> float:
        return likely_sets(rows, labels)

    def _decode(self, table: Predictor, rows: int) -> Prediction:
        return decide(LabelSetDistribution(self.states_[0], table(0)), self.loss)


@estimator
class PrunedSets(LabelPowerset):
    """Label powerset on the frequent sets only.

    A row with a rare set is replaced by copies that carry its largest, most frequent kept subsets.

    >>> X, Y = [[0], [1], [5], [8], [9]], [[1, 0, 0]] * 2 + [[1, 1, 1]] + [[0, 1, 1]] * 2
    >>> PrunedSets(prune=1, C=10).fit(X, Y).label_sets([[8]]).sets.tolist()
    [[0, 1, 1], [1, 0, 0]]

    Read, Pfahringer and Holmes (2008).
    """

    prune: int = setting(2, "Prune", "A set is kept if it is seen more often than this.", low=0, high=1000)
    n_subsets: int = setting(2, "Subsets", "The most copies that replace a pruned row.", low=0, high=20)

    def _fit(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator, rows: Rows) -> None:
        copies, labels = prune_sets(Y, self.prune, self.n_subsets)
        # A row's copies share a fold, or cross-validation would test on rows that it trained on.
        self._fit_components(X[copies], labels, rng, rows.take(copies), rows.folds(rng)[copies])


@estimator
class EnsembleOfPrunedSets(PrunedSets):
    """A vote among pruned-sets models, each fitted to 63% of the rows. It can predict unseen sets.

    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> EnsembleOfPrunedSets(n_models=5, C=10, random_state=0).fit(X, Y).predict([[8]])
    array([[0, 1]])

    Read, Pfahringer and Holmes (2008).
    """

    n_models: int = setting(10, "Models", "The number of pruned-sets models that vote.", low=1, high=100)

    probabilistic = False

    def label_sets(self, X: Any) -> LabelSetDistribution:
        """Give the mean of the members' distributions."""
        encoded = self._encode(X)
        sets, places = np.unique(np.vstack(self.states_), axis=0, return_inverse=True)
        tables = np.hstack([fitted.on(encoded)(0) for fitted in self._members])
        return LabelSetDistribution(sets, tables @ np.eye(len(sets))[places.ravel()] / self.n_models)

    def _fit(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator, rows: Rows) -> None:
        self._members = []
        states = []
        for member in range(self.n_models):
            sample = rows.sample(rng)
            with progress.stage(member / self.n_models, (member + 1) / self.n_models):
                super()._fit(X[sample], Y[sample], rng, rows.take(sample))
            self._members.append(self.subproblems_)
            states += self.states_
        labels = tuple(range(Y.shape[1]))
        self.states_ = states
        self.components_ = [Component(labels, weight=1 / len(states), member=i) for i in range(len(states))]

    def _fit_cost(self, rows: int, labels: int) -> float:
        return self.n_models * likely_sets(rows, labels) / 2

    def _predict(self, X: Matrix) -> Prediction:
        voters = [
            decide(LabelSetDistribution(sets, fitted.on(X)(0)), self.loss)
            for sets, fitted in zip(self.states_, self._members, strict=True)
        ]
        votes = np.sum([voter.labels for voter in voters], axis=0)
        support = np.mean([voter.scores for voter in voters], axis=0)
        return Prediction.from_scores(vote_scores(votes, len(voters), support))


@estimator
class RandomKLabelsets(CompositeModel):
    """A vote among label-powerset models on small random subsets of the labels.

    The subsets are distinct and cover every label, so there may be fewer or more than `n_models`.

    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> RandomKLabelsets(k=2, C=10).fit(X, Y).predict([[8]])
    array([[0, 1]])

    Tsoumakas and Vlahavas (2007).
    """

    k: int = setting(2, "Subset size k", "The number of labels in each model.", low=1, high=1000)
    n_models: int = setting(30, "Models", "The number of random subsets.", low=1, high=5000)

    probabilistic = False

    def _components(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator) -> list[Component]:
        subsets = covering_subsets(Y.shape[1], min(self.k, Y.shape[1]), self.n_models, rng)
        for subset in subsets:
            check_set_count(Y[:, subset], type(self).__name__)
        return [Component(subset) for subset in subsets]

    def _fit_cost(self, rows: int, labels: int) -> float:
        return max(self.n_models, labels / self.k) * likely_sets(rows, min(self.k, labels))

    def _decode(self, table: Predictor, rows: int) -> Prediction:
        votes, support, voters = np.zeros((3, rows, len(self.label_names_)))
        for index, component in enumerate(self.components_):
            distribution = LabelSetDistribution(self.states_[index], table(index))
            votes[:, component.labels] += distribution.mode
            support[:, component.labels] += distribution.marginals
            voters[:, component.labels] += 1
        return Prediction.from_scores(vote_scores(votes, voters, support / voters))


def prune_sets(Y: np.ndarray, prune: int, n_subsets: int) -> tuple[np.ndarray, np.ndarray]:
    """Give the rows to train on, some repeated, and the label set that each now carries."""
    sets, index, counts = np.unique(Y, axis=0, return_inverse=True, return_counts=True)
    kept = np.flatnonzero(counts > prune)
    if len(kept) < 2:  # pruning would leave nothing to choose between
        return np.arange(len(Y)), Y
    sizes = sets.sum(axis=1)
    ranked = kept[np.lexsort((-counts[kept], -sizes[kept]))]
    ranked = ranked[sizes[ranked] > 0]
    fits_inside = sets.astype(np.float32) @ sets[ranked].T.astype(np.float32) == sizes[ranked]
    copies = [
        (row, replacement)
        for row, own in enumerate(index.ravel())
        for replacement in ([own] if counts[own] > prune else ranked[fits_inside[own]][:n_subsets])
    ]
    rows, replacements = np.array(copies).T
    return rows, sets[replacements]


def covering_subsets(count: int, size: int, wanted: int, rng: np.random.Generator) -> list[tuple[int, ...]]:
    if wanted >= comb(count, size):
        return list(combinations(range(count), size))
    order = rng.permutation(count)
    cover = (order.take(range(start, start + size), mode="wrap") for start in range(0, count, size))
    subsets = {tuple(sorted(subset.tolist())) for subset in cover}
    while len(subsets) < wanted:
        subsets.add(tuple(sorted(rng.choice(count, size, replace=False).tolist())))
    return sorted(subsets)
