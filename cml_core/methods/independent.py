"""The methods that ignore how labels depend on each other."""

import numpy as np

from cml_core.components.arrays import Matrix
from cml_core.components.component import Component, Predictor
from cml_core.components.folds import Rows
from cml_core.methods.base import MultiLabelModel, Prediction, label_frequencies
from cml_core.methods.composite import CompositeModel, positive, univariate
from cml_core.methods.parameters import estimator


@estimator
class LabelFrequencies(MultiLabelModel):
    """Predicts each label's share of the training rows, whatever the features say.

    A method that cannot beat this has learnt nothing.

    >>> LabelFrequencies().fit([[0], [1], [2]], [[1, 0], [1, 0], [1, 1]]).predict_proba([[9]])
    array([[0.875, 0.375]])
    """

    def _fit(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator, rows: Rows) -> None:
        # Half a row each way keeps the log loss of an unseen label finite.
        self.frequencies_ = label_frequencies(Y, weights=rows.weights)

    def _fit_cost(self, rows: int, labels: int) -> float:
        return 0

    def _predict(self, X: Matrix) -> Prediction:
        return Prediction.from_scores(np.tile(self.frequencies_, (X.shape[0], 1)))


@estimator
class BinaryRelevance(CompositeModel):
    """One classifier for each label.

    >>> BinaryRelevance(C=10).fit([[0], [1], [8], [9]], [[1, 0], [1, 0], [0, 1], [0, 1]]).predict([[7]])
    array([[0, 1]])

    Zhang and Schneider (2012), equation 8.
    """

    _decisions_only = True

    def _components(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator) -> list[Component]:
        # Equation 8: L_BR = Π_i f(y_i | x)
        return univariate(Y.shape[1])

    def _decode(self, table: Predictor, rows: int) -> Prediction:
        return Prediction.from_scores(positive(table, range(len(self.components_))))
