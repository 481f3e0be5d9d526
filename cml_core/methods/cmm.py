"""The composite marginal model."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import xlogy

from cml_core.components.arrays import Matrix
from cml_core.components.component import Component, Predictor
from cml_core.components.folds import Rows
from cml_core.components.logistic import LogisticLearner
from cml_core.inference import MeanField, Tables
from cml_core.inference.exact import check_enumerable, composite_distribution
from cml_core.methods.base import Prediction
from cml_core.methods.composite import CompositeModel, positive, univariate
from cml_core.methods.parameters import estimator, setting


def pair_weight() -> Any:
    help = "How much the pair tables count beside each label's own model. At 0 they are ignored."
    return setting(1.0, "Pair weight λ", help, low=0.0, high=100.0)


def pair_budget(default: int) -> Any:
    help = "With more pairs than this, only the most dependent ones get a table."
    return setting(default, "Most pairs", help, low=0, high=20_000)


@estimator
class CompositeMarginalModel(CompositeModel):
    """A classifier for each label and a four-class one for each pair, reconciled by mean field.

    Fitting takes q + q(q-1)/2 subproblems for q labels, or q + `max_pairs`. `pairs_` lists the
    pairs that have a table.

    >>> X, Y = [[0], [1], [8], [9]], [[1, 0], [1, 0], [0, 1], [0, 1]]
    >>> model = CompositeMarginalModel(C=10, random_state=0).fit(X, Y)
    >>> model.predict([[7]]), model.tables([[7]]).pairwise.shape
    (array([[0, 1]]), (1, 2, 2, 2, 2))

    Zhang and Schneider (2012), "A composite likelihood view for multi-label classification".
    """

    weight: float = pair_weight()
    inference: str = setting(
        "composite",
        "Inference",
        "composite is the paper's robust mean field and kl the classical one. "
        "exact lists every label set, for up to 15 labels.",
        choices=("composite", "kl", "exact"),
    )
    max_pairs: int = pair_budget(300)

    def tables(self, X: Any) -> Tables:
        """Give the univariate and bivariate probabilities of these rows, before inference."""
        encoded = self._encode(X)
        return read_tables(self.subproblems_.on(encoded), len(self.label_names_), self.pairs_)

    def check_size(self, n_labels: int) -> None:
        if self.inference == "exact":
            check_enumerable(n_labels)

    def _fit(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator, rows: Rows) -> None:
        self.training_rows_ = rows
        super()._fit(X, Y, rng, rows)

    def _components(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator) -> list[Component]:
        self.training_features_ = X
        self.training_labels_ = Y
        self.pairs_ = most_dependent_pairs(Y, self.max_pairs)
        return marginal_components(Y.shape[1], self.pairs_, self.weight)

    def _decode(self, table: Predictor, rows: int) -> Prediction:
        tables = read_tables(table, len(self.label_names_), self.pairs_)
        if self.inference == "exact":
            return Prediction.from_scores(composite_distribution(tables, self.weight).marginals)
        marginals = MeanField(tables, self.weight, self.inference).run().marginals
        # The robust update is clipped to [0, 1], and a wrong 0 or 1 would have an infinite log loss.
        return Prediction.from_scores(
            marginals.clip(1e-6, 1 - 1e-6) if self.inference == "composite" else marginals
        )

    def _fit_cost(self, rows: int, labels: int) -> float:
        pairs = min(labels * (labels - 1) / 2, self.max_pairs)
        if self.base_learner not in ("logistic", "rbf"):
            return labels + 4 * pairs
        # Only small fits search for each table's C.
        return labels + max(min(LogisticLearner.most_tuned_cells / max(rows, 1), 2 * pairs), pairs / 2)

    def _numbers_per_row(self) -> int:
        return 4 * super()._numbers_per_row() + (
            2 ** len(self.label_names_) if self.inference == "exact" else 0
        )


def marginal_components(count: int, pairs: np.ndarray, weight: float) -> list[Component]:
    # Equation 12: L_CMM = Π_i f(y_i | x) · [Π_{i<j} f(y_i, y_j | x)]^λ
    return univariate(count) + [Component((i, j), weight=weight) for i, j in pairs.tolist()]


def read_tables(table: Callable[[int], np.ndarray], count: int, pairs: np.ndarray) -> Tables:
    """Give the probabilities of `marginal_components`."""
    unary = positive(table, range(count))
    joint = np.empty((len(pairs), 2, 2, len(unary)))  # rows last, as mean field reads them
    for index, cells in enumerate(joint):
        cells.reshape(4, -1)[:] = table(count + index).T
    return Tables(unary, pairs, np.moveaxis(joint, -1, 0))


def most_dependent_pairs(Y: np.ndarray, budget: int) -> np.ndarray:
    """Give all pairs i < j, or the `budget` of them with the most mutual information, (pairs, 2).

    The information is summed over the rows in which both labels are known.
    """
    first, second = np.triu_indices(Y.shape[1], 1)
    if len(first) > budget:
        sides = [np.equal(Y, value).astype(float) for value in (0, 1)]
        counts = np.array([[(a.T @ b)[first, second] for b in sides] for a in sides])
        expected = counts.sum(0)[None] * counts.sum(1)[:, None] / np.maximum(counts.sum((0, 1)), 1)
        information = (xlogy(counts, counts) - xlogy(counts, expected)).sum((0, 1))
        kept = np.sort(np.argsort(-information, kind="stable")[:budget])
        first = first[kept]
        second = second[kept]
    return np.column_stack([first, second])
