"""The composite conditional likelihoods that Zhang and Schneider leave as future work."""

from collections.abc import Callable
from itertools import permutations
from typing import Any

import numpy as np

from cml_core.components.arrays import Matrix
from cml_core.components.component import Component, Predictor
from cml_core.components.folds import Rows
from cml_core.inference.fixed_point import Inference, iterate
from cml_core.methods.base import Prediction, label_frequencies
from cml_core.methods.composite import CompositeModel, positive, univariate
from cml_core.methods.parameters import estimator

Update = Callable[[int, np.ndarray], np.ndarray]


class _ConditionalLikelihood(CompositeModel):
    def infer(self, X: Any, trace: bool = False) -> Inference:
        """Infer the marginals by fixed-point updates from the label frequencies.

        The trace's objective is the squared distance from a fixed point. No update minimises it,
        so unlike the CMM's it can rise.
        """
        encoded = self._encode(X)
        return self._infer(self.subproblems_.on(encoded), encoded.shape[0], trace)

    def _update(self, table: Predictor, rows: int) -> Update:
        raise NotImplementedError

    def _fit(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator, rows: Rows) -> None:
        self.frequencies_ = label_frequencies(Y, smoothing=1e-9, weights=rows.weights)
        super()._fit(X, Y, rng, rows)

    def _infer(self, table: Predictor, rows: int, trace: bool) -> Inference:
        update = self._update(table, rows)

        def distance(marginals: np.ndarray) -> np.ndarray:
            gaps = [update(label, marginals) - column for label, column in enumerate(marginals.T)]
            return np.square(gaps).sum(axis=0)

        return iterate(np.tile(self.frequencies_, (rows, 1)), update, distance if trace else None, 1e-5, 100)

    def _decode(self, table: Predictor, rows: int) -> Prediction:
        return Prediction.from_scores(self._infer(table, rows, trace=False).marginals)


@estimator
class PairwiseConditionalLikelihood(_ConditionalLikelihood):
    """A classifier for each label given each other label, with no order among them.

    Each partner j estimates Q_i as Σ_b Q_j(b) f(y_i=1 | x, y_j=b), and an update takes their mean.
    Fitting takes q(q-1) subproblems.

    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> PairwiseConditionalLikelihood(C=10).fit(X, Y).predict([[8]])
    array([[0, 1]])

    Zhang and Schneider (2012), equation 5.
    """

    max_labels = 55
    _limit_reason = "fits a classifier for every ordered pair of labels"

    def _components(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator) -> list[Component]:
        # Equation 5, given x: L_pcl = Π_i Π_{j≠i} f(y_i | x, y_j)
        return [Component((i,), (j,)) for i, j in permutations(range(Y.shape[1]), 2)] or univariate(1)

    def _fit_cost(self, rows: int, labels: int) -> float:
        return labels**2

    def _update(self, table: Predictor, rows: int) -> Update:
        count = len(self.label_names_)
        if count == 1:
            return lambda label, marginals: positive(table, range(1))[:, 0]
        both = np.broadcast_to(np.array([0, 1], np.int8)[:, None, None], (2, rows, count))
        absent, present = np.zeros((2, count, rows, count))
        for index, component in enumerate(self.components_):
            place = component.labels[0], slice(None), component.given[0]
            absent[place], present[place] = table(index, both)[..., 1]
        base = absent.sum(axis=2)
        slopes = present - absent
        return lambda label, marginals: (base[label] + np.vecdot(slopes[label], marginals)) / (count - 1)


@estimator
class FullConditionalLikelihood(_ConditionalLikelihood):
    """A classifier for each label given all the others: Besag's pseudo-likelihood.

    An update feeds the other labels' current probabilities to the label's classifier.

    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> FullConditionalLikelihood(C=10).fit(X, Y).predict([[8]])
    array([[0, 1]])

    Zhang and Schneider (2012), equation 6.
    """

    max_labels = 200
    _limit_reason = "has every label read every other"

    def _components(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator) -> list[Component]:
        labels = range(Y.shape[1])
        # Equation 6, given x: L_fcl = Π_i f(y_i | x, y_(-i))
        return [Component((i,), tuple(j for j in labels if j != i)) for i in labels]

    def _update(self, table: Predictor, rows: int) -> Update:
        return lambda label, marginals: table(label, marginals)[:, 1]
