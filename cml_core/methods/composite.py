"""Zhang and Schneider's view as a base class: a method is a list of components and a decoder."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from cml_core.components.arrays import Matrix
from cml_core.components.component import Component, Predictor, assign_folds, subproblem
from cml_core.components.learners import BASE_LEARNERS, make_learner
from cml_core.errors import TooManyLabelsError
from cml_core.methods.base import MultiLabelModel, Prediction
from cml_core.methods.parameters import estimator, regularisation, setting

_MOST_SETS_BY_ROWS = 50_000_000


@estimator
class CompositeModel(MultiLabelModel):
    """A method implements `_components` and `_decode`. Once fitted, it lists them in `components_`."""

    base_learner: Any = setting(
        "logistic",
        "Base learner",
        "What fits each subproblem: fast logistic regression, RBF-kernel logistic regression, "
        "the paper's linear SVMs, or a random forest.",
        choices=BASE_LEARNERS,
        also=lambda value: hasattr(value, "fit") and not isinstance(value, type),
    )
    C: float | None = regularisation()

    _decisions_only: ClassVar[bool] = False

    def _components(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator) -> list[Component]:
        raise NotImplementedError

    def _decode(self, table: Predictor, rows: int) -> Prediction:
        """`table(k)` gives the probabilities of `components_[k]`'s classes, whose values are `states_[k]`."""
        raise NotImplementedError

    def _row_weights(self, rows: int, member: int, rng: np.random.Generator) -> np.ndarray:
        """How often each training row counts for one member of an ensemble."""
        return np.ones(rows)

    def _fit(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator) -> None:
        self._fit_components(X, Y, rng, assign_folds(len(Y), rng))

    def _fit_components(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator, folds: np.ndarray) -> None:
        learner = make_learner(self.base_learner, self.C, rng, self._decisions_only)
        self.components_ = self._components(X, Y, rng)
        members = sorted({component.member for component in self.components_})
        weights = {member: self._row_weights(len(Y), member, rng) for member in members}
        problems = [subproblem(component, Y, weights[component.member]) for component in self.components_]
        self.states_ = [problem.states for problem in problems]
        self.subproblems_ = learner.fit(X, Y, problems, folds, held_out=False)

    def _predict(self, X: Matrix) -> Prediction:
        return self._decode(self.subproblems_.on(X), X.shape[0])

    def _numbers_per_row(self) -> int:
        return sum(map(len, self.states_))


def univariate(count: int) -> list[Component]:
    return [Component((label,)) for label in range(count)]


def positive(table: Callable[[int], np.ndarray], indices: range) -> np.ndarray:
    """P(class 1) of some binary components that are given no labels, (rows, components)."""
    return np.column_stack([table(index)[:, 1] for index in indices])


def check_set_count(Y: np.ndarray, name: str) -> None:
    """Refuse a class for each label set where that would not fit in memory."""
    by_frequency = np.argsort(-Y.sum(axis=0), kind="stable")
    sets = np.zeros(len(Y), int)
    for kept, label in enumerate(by_frequency):
        sets = np.unique(2 * sets + Y[:, label], return_inverse=True)[1]
        if (sets.max() + 1) * len(Y) > _MOST_SETS_BY_ROWS:
            raise TooManyLabelsError(
                f"{name} needs a class for each label set, and these {len(Y):,} rows have too many sets. "
                f"Keep the {kept} most frequent labels, or use fewer rows.",
                kept,
            )


def likely_sets(rows: int, labels: int) -> float:
    """About how many distinct label sets such data holds."""
    return min(2 ** min(labels, 30), rows / 2, labels * rows**0.5 / 3)
