"""A component of a composite likelihood, and the classification problem that estimates it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from cml_core.components.arrays import Matrix, binary_states


@dataclass(frozen=True)
class Component:
    """weight · log P(y_labels | x, y_given), with labels as column positions.

    It is one factor of Zhang and Schneider's equation 1, L_C = Π_k L_k ^ w_k.

    A `"ranking"` component is P(the first of two labels is the relevant one | exactly one is).
    `member` says which member of an ensemble the component belongs to.
    """

    labels: tuple[int, ...]
    given: tuple[int, ...] = ()
    weight: float = 1.0
    kind: Literal["joint", "ranking"] = "joint"
    member: int = 0


@dataclass(frozen=True)
class Subproblem:
    """Class c stands for the label values `states[c]`. A row of weight 0 takes no part."""

    target: np.ndarray
    states: np.ndarray
    row_weights: np.ndarray
    component: Component

    @property
    def given(self) -> tuple[int, ...]:
        return self.component.given


def subproblem(component: Component, Y: np.ndarray, row_weights: np.ndarray | float = 1.0) -> Subproblem:
    """Build a component's classes. One or two labels have a class for every state; more have one for each
    state seen.

    A row in which one of the component's own labels is unknown, NaN, gets a weight of 0.
    """
    values = Y[:, component.labels]
    known = ~np.isnan(values.T).any(axis=0)
    row_weights = row_weights * known.astype(float)
    if not known.all():  # the other rows copy a known one, so that they bring no class of their own
        values = np.where(known[:, None], values, values[known.argmax()])
    values = (values == 1).astype(int)
    if component.kind == "ranking":
        row_weights = row_weights * (values[:, 0] != values[:, 1])
        return Subproblem(values[:, 0], np.array([[0, 1], [1, 0]]), row_weights, component)
    if values.shape[1] <= 2:
        target = values[:, 0] if values.shape[1] == 1 else 2 * values[:, 0] + values[:, 1]
        return Subproblem(target, binary_states(values.shape[1]), row_weights, component)
    states, target = np.unique(values, axis=0, return_inverse=True)
    if len(states) == 1:  # a classifier needs a second class, even one that no row has
        states = np.vstack([states, 1 - states])
    return Subproblem(target.ravel(), states, row_weights, component)


class Predictor(Protocol):
    """The fitted subproblems, applied to one block of rows."""

    def __call__(self, index: int, labels: np.ndarray | None = None) -> np.ndarray:
        """Predict subproblem `index`'s class probabilities, (..., rows, classes).

        `labels`, (..., rows, all labels), supplies the values of the labels that it is given.
        """


class FittedSubproblems(Protocol):
    @property
    def held_out(self) -> list[np.ndarray]:
        """If asked for: each subproblem's out-of-fold probabilities, (rows, classes)."""

    def on(self, X: Matrix) -> Predictor: ...


class Learner(Protocol):
    def fit(
        self, X: Matrix, Y: np.ndarray, problems: Sequence[Subproblem], folds: np.ndarray, held_out: bool
    ) -> FittedSubproblems:
        """Fit the subproblems. `folds` gives each row's fold, for choosing C and for `held_out`; -1 is
        never held out.

        `Y` may hold NaN, except in the labels that a subproblem is given.
        """
