"""LEAD: a Bayesian network over the labels, learnt from what the features fail to explain."""

import networkx as nx
import numpy as np

from cml_core import progress
from cml_core.components.arrays import Matrix, binary_states
from cml_core.components.component import Component, Predictor, subproblem
from cml_core.components.folds import Rows
from cml_core.components.learners import make_learner
from cml_core.inference.network import learn_network
from cml_core.methods.base import Prediction
from cml_core.methods.composite import CompositeModel, univariate
from cml_core.methods.parameters import estimator, setting


@estimator
class LEAD(CompositeModel):
    """Learns a network on binary relevance's residuals, then refits each label with its parents.

    Prediction sums over the parents' values, taking the parents as independent of each other.
    `network_` is the learnt graph over label positions.

    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> LEAD(C=10, random_state=0).fit(X, Y).predict([[8]])
    array([[0, 1]])

    Zhang and Zhang (2010), "Multi-label learning by exploiting label dependency".
    """

    max_parents: int = setting(3, "Most parents", "The most labels that one label may read.", low=0, high=8)

    max_labels = 200
    _limit_reason = "searches for a network among all pairs of labels"

    def _fit(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator, rows: Rows) -> None:
        folds = rows.folds(rng)
        problems = [subproblem(component, Y, rows.weights) for component in univariate(Y.shape[1])]
        learner = make_learner(
            self.base_learner, self.C, rng, decisions_only=False, has_text=self.encoder_.has_text
        )
        with progress.stage(0, 0.5):
            # Out of fold: a flexible model leaves no residuals on the rows that it was fitted to.
            held_out = learner.fit(X, Y, problems, folds, held_out=True).held_out
        with progress.stage(0.5, 0.6):
            residuals = np.nan_to_num(Y - np.column_stack([table[:, 1] for table in held_out]))
            self.network_ = learn_network(residuals, self.max_parents)
        with progress.stage(0.6, 1):
            self._fit_components(X, Y, rng, rows, folds)

    def _components(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator) -> list[Component]:
        order = nx.lexicographical_topological_sort(self.network_)
        return [Component((label,), tuple(sorted(self.network_.predecessors(label)))) for label in order]

    def _decode(self, table: Predictor, rows: int) -> Prediction:
        marginals = np.zeros((rows, len(self.label_names_)))
        for index, component in enumerate(self.components_):
            states = binary_states(len(component.given))[:, None, :]
            parents = marginals[:, component.given]
            chances = np.where(states, parents, 1 - parents).prod(axis=-1)
            labels = np.zeros((len(states), *marginals.shape), np.int8)
            labels[..., component.given] = states
            marginals[:, component.labels[0]] = (chances * table(index, labels)[..., 1]).sum(axis=0)
        return Prediction.from_scores(marginals)

    def _fit_cost(self, rows: int, labels: int) -> float:
        return 5 * labels

    def _numbers_per_row(self) -> int:
        return 2**self.max_parents * super()._numbers_per_row()
