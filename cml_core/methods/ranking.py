"""Methods that compare labels two at a time."""

from itertools import combinations

import numpy as np

from cml_core.components.arrays import Matrix
from cml_core.components.component import Component, Predictor
from cml_core.inference.voting import vote_scores
from cml_core.methods.base import Prediction
from cml_core.methods.composite import CompositeModel, positive, univariate
from cml_core.methods.parameters import estimator


@estimator
class PairwiseLabelRanking(CompositeModel):
    """For each pair, learns which label is the relevant one from the rows that have exactly one.

    It only ranks; the labels that win over half their votes are predicted. A lone label has no
    rival, and gets a classifier of its own. Fitting takes q(q-1)/2 subproblems.

    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> PairwiseLabelRanking(C=10).fit(X, Y).predict([[8]])
    array([[0, 1]])

    Hüllermeier, Fürnkranz, Cheng and Brinker (2008); Zhang and Schneider (2012), equation 9.
    """

    max_labels = 60
    probabilistic = False
    _limit_reason = "fits a classifier for every pair of labels"
    _decisions_only = True

    def _components(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator) -> list[Component]:
        # Equation 9: L_PLR = Π_{i<j} f(y_i ≥ y_j | x)
        return _comparisons(Y.shape[1]) or univariate(1)

    def _decode(self, table: Predictor, rows: int) -> Prediction:
        rivals = len(self.label_names_) - 1
        if not rivals:
            return Prediction.from_scores(positive(table, range(1)))
        votes, support = self._tally(table, rows)
        return Prediction(votes > rivals / 2, vote_scores(votes, rivals, support / rivals))

    def _fit_cost(self, rows: int, labels: int) -> float:
        return labels**2 / 2

    def _tally(self, table: Predictor, rows: int) -> tuple[np.ndarray, np.ndarray]:
        """Give each label's wins, and the sum of its probabilities of winning."""
        votes, support = np.zeros((2, rows, len(self.label_names_)))
        for index, component in enumerate(self.components_):
            if component.kind == "ranking":
                wins = table(index)[:, ::-1]
                # A pair that no row tells apart stays at one half, and shares its vote.
                votes[:, component.labels] += (1 + np.sign(wins - wins[:, ::-1])) / 2
                support[:, component.labels] += wins
        return votes, support


@estimator
class CalibratedLabelRanking(PairwiseLabelRanking):
    """Pairwise ranking with a virtual label that divides the relevant labels from the rest.

    Binary relevance plays the virtual label's matches, so the cut varies by row.

    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> CalibratedLabelRanking(C=10).fit(X, Y).predict([[8]])
    array([[0, 1]])

    Fürnkranz, Hüllermeier, Loza Mencía and Brinker (2008); Zhang and Schneider (2012), equation 10.
    """

    def _components(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator) -> list[Component]:
        # Equation 10: L_CLR = Π_i f(y_i | x) · Π_{i<j} f(y_i ≥ y_j | x)
        return univariate(Y.shape[1]) + _comparisons(Y.shape[1])

    def _decode(self, table: Predictor, rows: int) -> Prediction:
        count = len(self.label_names_)
        own = positive(table, range(count))
        votes, support = self._tally(table, rows)
        votes += own > 0.5
        virtual = (own <= 0.5).sum(axis=1, keepdims=True)
        return Prediction(votes >= virtual, vote_scores(votes, count, (support + own) / count))


def _comparisons(count: int) -> list[Component]:
    return [Component(pair, kind="ranking") for pair in combinations(range(count), 2)]
