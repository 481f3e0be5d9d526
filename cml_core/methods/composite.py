"""Zhang and Schneider's view as a base class: a method is a list of components and a decoder."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from cml_core import progress
from cml_core.components.arrays import Matrix
from cml_core.components.bases import LinearBasis
from cml_core.components.component import Component, Predictor, subproblem
from cml_core.components.encoding import Scaling
from cml_core.components.folds import Rows
from cml_core.components.imputation import with_probabilities
from cml_core.components.learners import BASE_LEARNERS, make_learner, needs_non_negative, takes_weights
from cml_core.components.logistic import FittedLogistic
from cml_core.errors import SettingError, TooManyLabelsError
from cml_core.methods.base import MultiLabelModel, Prediction
from cml_core.methods.parameters import estimator, regularisation, setting

_MOST_SETS_BY_ROWS = 50_000_000


@estimator
class CompositeModel(MultiLabelModel):
    """A method implements `_components` and `_decode`. Once fitted, it lists them in `components_`.

    Zhang and Schneider's equation 7, L_C(θ; y | x) = Π_k L_k(θ; y | x). The components share no
    parameters, so each is fitted alone, to the rows in which its own labels are known.
    """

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

    @property
    def uses_weights(self) -> bool:
        return takes_weights(self.base_learner)

    def feature_weights(self) -> pd.DataFrame:
        """Say what a unit of each encoded feature adds to each label's log odds, (labels, features).

        `encoder_.feature_sources()` says which of the user's columns each feature came from. Raises
        `SettingError` unless each label has a linear model of its own, as in BR and the CMM.
        """
        check_is_fitted(self)
        count = len(self.label_names_)
        fitted = self.subproblems_
        names = self.encoder_.feature_names()
        is_linear = isinstance(fitted, FittedLogistic) and isinstance(fitted.basis, LinearBasis)
        if not (is_linear and self.components_[:count] == univariate(count)):
            raise SettingError("Only a model with a logistic regression for each label has feature weights.")
        assert isinstance(fitted, FittedLogistic)
        return pd.DataFrame(fitted.input_weights()[:count, : len(names)], self.label_names_, names)

    def _scaling(self) -> Scaling:
        return "non-negative" if needs_non_negative(self.base_learner) else "standard"

    def _components(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator) -> list[Component]:
        raise NotImplementedError

    def _decode(self, table: Predictor, rows: int) -> Prediction:
        """Decide the rows.

        `table(k)` gives the probabilities of `components_[k]`'s classes, whose values are `states_[k]`.
        """
        raise NotImplementedError

    def _member_weights(self, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        """Say how much each training row counts for the next member of an ensemble."""
        return rows.weights

    def _fit(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator, rows: Rows) -> None:
        self._fit_components(X, Y, rng, rows, rows.folds(rng))

    def _fit_components(
        self, X: Matrix, Y: np.ndarray, rng: np.random.Generator, rows: Rows, folds: np.ndarray
    ) -> None:
        learner = make_learner(self.base_learner, self.C, rng, self._decisions_only, self.encoder_.has_text)
        self.components_ = self._components(X, Y, rng)
        members = sorted({component.member for component in self.components_})
        weights = {member: self._member_weights(rows, rng) for member in members}
        problems = [subproblem(component, Y, weights[component.member]) for component in self.components_]
        self.states_ = [problem.states for problem in problems]
        start = 0.2 if np.isnan(Y).any() and any(problem.given for problem in problems) else 0
        if start:
            with progress.stage(0, start):
                Y = with_probabilities(X, Y, rng, rows)
        # Equations 13 to 15: θ_k = argmax Π_n L_k(θ_k; yⁿ | xⁿ) for each k alone, here with a penalty
        with progress.stage(start, 1):
            self.subproblems_ = learner.fit(X, Y, problems, folds, held_out=False)

    def _predict(self, X: Matrix) -> Prediction:
        return self._decode(self.subproblems_.on(X), X.shape[0])

    def _numbers_per_row(self) -> int:
        return sum(map(len, self.states_))


def univariate(count: int) -> list[Component]:
    return [Component((label,)) for label in range(count)]


def positive(table: Callable[[int], np.ndarray], indices: range) -> np.ndarray:
    """Give P(class 1) of some binary components that are given no labels, (rows, components)."""
    return np.column_stack([table(index)[:, 1] for index in indices])


def check_set_count(Y: np.ndarray, name: str) -> None:
    """Refuse a class for each label set where that would not fit in memory."""
    Y = Y[~np.isnan(Y).any(axis=1)].astype(int)
    by_frequency = np.argsort(-Y.sum(axis=0), kind="stable")
    sets = np.zeros(len(Y), int)
    for kept, label in enumerate(by_frequency):
        sets = np.unique(2 * sets + Y[:, label], return_inverse=True)[1]
        if (sets.max(initial=0) + 1) * len(Y) > _MOST_SETS_BY_ROWS:
            raise TooManyLabelsError(
                f"{name} needs a class for each label set, and these {len(Y):,} rows have too many sets. "
                f"Keep the {kept} most frequent labels, or use fewer rows.",
                kept,
            )


def likely_sets(rows: int, labels: int) -> float:
    """Estimate how many distinct label sets such data holds."""
    return min(2 ** min(labels, 30), rows / 2, labels * rows**0.5 / 3)
