"""Instance-based learning as logistic regression."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from cml_core import progress
from cml_core.components.arrays import Matrix, dense, side_by_side
from cml_core.components.component import subproblem
from cml_core.components.folds import Rows
from cml_core.components.logistic import LogisticLearner
from cml_core.components.neighbours import Neighbours
from cml_core.components.newton import information, newton_logistic
from cml_core.components.solver import INTERCEPT_RIDGE
from cml_core.errors import SettingError
from cml_core.methods.base import Prediction
from cml_core.methods.composite import univariate
from cml_core.methods.mlknn import NeighbourModel
from cml_core.methods.parameters import estimator, regularisation, setting

_C_PATH = np.logspace(-2, 4, 13)
# Beyond this many operations a step, the batched solver's float32 answer is kept unpolished.
_NEWTON_BUDGET = 5e9
_MOST_COLUMNS_FOR_ERRORS = 2500


@estimator
class IBLR(NeighbourModel):
    """IBLR-ML: the neighbours' labels are the features of one logistic regression for each label.

    `coef_[t, e]` is what a unit of evidence for label e adds to the log odds of target t, and
    `coefficients_` is the same table with names. It describes prediction, and is not a cause.

    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> model = IBLR(n_neighbors=2, C=10).fit(X, Y)
    >>> model.evidence([[8]]), model.predict([[8]])
    (array([[0., 1.]]), array([[0, 1]]))

    Cheng and Hüllermeier (2009), "Combining instance-based learning and logistic regression for
    multilabel classification".
    """

    weights: str = setting(
        "uniform",
        "Neighbour weighting",
        "uniform: the share of neighbours with the label. distance: the sum of ±1/distance.",
        choices=("uniform", "distance"),
    )
    C: float | None = regularisation()

    _reads_features: ClassVar[bool] = False

    @property
    def coefficients_(self) -> pd.DataFrame:
        names = self.label_names_
        return pd.DataFrame(self.coef_, pd.Index(names, name="target"), pd.Index(names, name="evidence"))

    def evidence(self, X: Any) -> np.ndarray:
        """Give the evidence of these rows' neighbours for each label, (rows, labels)."""
        return self._evidence(self.neighbours(X))

    def decision_terms(self, X: Any) -> np.ndarray:
        """Split the log odds, (rows, targets, labels + 2): the bias, each label's evidence, the features.

        The last axis sums to the log odds.
        """
        encoded = self._encode(X)
        from_labels = self._evidence(self._neighbours(encoded))[:, None, :] * self.coef_
        bias = np.broadcast_to(self.intercept_, from_labels.shape[:2])
        return np.dstack([bias, from_labels, self._from_features(encoded)])

    def standard_errors(self) -> np.ndarray:
        """Give the standard errors of `coef_`, allowing for the penalty and for rows that are each other's
        neighbours.

        Two such rows each supply the other's evidence, so their errors are not independent, and
        plain Wald intervals on the diagonal are too narrow.
        """
        Y = self.training_labels_
        found = self._training_neighbours
        inputs = self._inputs(self.training_features_, found)
        if inputs.shape[1] > _MOST_COLUMNS_FOR_ERRORS:
            raise SettingError(
                f"Standard errors are computed for at most {_MOST_COLUMNS_FOR_ERRORS} inputs, and this model "
                f"has {inputs.shape[1]}. Use IBLR-ML, which leaves the features out."
            )
        design = _with_ones(inputs)
        count = Y.shape[1]
        probabilities = expit(design @ np.column_stack([self._weights, self.intercept_]).T)
        known = ~np.isnan(Y)
        residuals = np.where(known, Y - probabilities, 0)
        # Where few neighbours' labels are known, each has a larger part in a share.
        reach = 1 / np.maximum(known.mean(axis=0), 1 / len(Y)) if self.weights == "uniform" else 1
        starts = np.arange(len(Y) + 1) * self.n_neighbors_
        links = sparse.csr_array((self._votes(found).ravel(), found.indices.ravel(), starts), (len(Y),) * 2)
        mutual = links.multiply(links.T) * (1 if self.weights == "uniform" else 4)  # ±1 spans 2
        errors = np.empty((count, count))
        for target in range(count):
            progress.report(target / count)
            rows = known[:, target]
            hessian = information(design[rows], probabilities[rows, target], self._row_weights[rows])
            hessian += np.diag(self._ridge(target, design))
            inverse = np.linalg.solve(hessian, np.eye(len(hessian), count))[:count]
            shared = (reach * residuals * residuals[:, [target]]) @ inverse
            extra = (shared * (mutual @ shared)).sum(axis=0)
            errors[target] = np.sqrt(np.diag(inverse) + np.maximum(extra, 0))
        return errors

    def _fit(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator, rows: Rows) -> None:
        with progress.stage(0, 0.5):
            found = self._training_neighbours = self._fit_neighbours(X, Y, rows)
        apart = found.distances[found.distances > 0]
        # A duplicate counts like the closest distinct row. A tiny floor would let it drown the rest.
        self.distance_floor_ = float(apart.min()) if len(apart) else 1.0
        inputs = self._inputs(X, found)
        count = Y.shape[1]
        self._row_weights = rows.weights
        self.training_evidence_ = self._evidence(found)
        problems = [subproblem(component, Y, rows.weights) for component in univariate(count)]
        with progress.stage(0.5, 0.9):
            learner = LogisticLearner(self.C, path=_C_PATH)
            fitted = learner.fit(inputs, Y, problems, rows.folds(rng), held_out=False)
        self.C_ = fitted.C
        solution = fitted.input_weights()
        if len(Y) * inputs.shape[1] ** 2 * count <= _NEWTON_BUDGET:
            design = _with_ones(inputs)
            for target, start in enumerate(solution):
                progress.report(0.9 + 0.1 * target / count)
                known = ~np.isnan(Y[:, target])
                ridge = self._ridge(target, design)
                solution[target] = newton_logistic(
                    design[known], Y[known, target], ridge, start, row_weights=rows.weights[known]
                )
        self._weights = solution[:, :-1]
        self.intercept_ = solution[:, -1]
        self.coef_ = self._weights[:, :count]

    def _predict(self, X: Matrix) -> Prediction:
        # The poster's multilabel case, for each label: log(π₀ / (1 − π₀)) = ω₀ + Σ_j α_j ω₊ⱼ(x₀)
        logits = self._inputs(X, self._neighbours(X)) @ self._weights.T + self.intercept_
        return Prediction.from_scores(expit(logits))

    def _ridge(self, target: int, design: np.ndarray) -> np.ndarray:
        ridge = np.full(design.shape[1], 1 / self.C_[target])
        # The intercept is free, as in MULAN, unless a constant label would send it to infinity.
        labels = self.training_labels_[:, target]
        ridge[-1] = 1e-12 if (labels == 0).any() and (labels == 1).any() else INTERCEPT_RIDGE
        return ridge

    def _votes(self, neighbours: Neighbours) -> np.ndarray:
        if self.weights == "uniform":
            return np.ones(neighbours.indices.shape) / max(self.n_neighbors_, 1)
        return 1 / np.maximum(neighbours.distances, self.distance_floor_)

    def _evidence(self, neighbours: Neighbours) -> np.ndarray:
        if self.weights == "uniform":
            return self._shares(neighbours)
        # Cheng and Hüllermeier's ω₊(x) = Σ y_i / δ_i over the neighbours, with y_i = ±1.
        present, known = self._tally(neighbours, self._votes(neighbours))
        return 2 * present - known

    def _inputs(self, X: Matrix, neighbours: Neighbours) -> Matrix:
        return side_by_side([self._evidence(neighbours), *([X] if self._reads_features else [])])

    def _from_features(self, X: Matrix) -> np.ndarray:
        count = len(self.coef_)
        return X @ self._weights[:, count:].T if self._reads_features else np.zeros((X.shape[0], count))


@estimator
class IBLRPlus(IBLR):
    """IBLR-ML+: each regression reads the row's own features as well as its neighbours' labels.

    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> IBLRPlus(n_neighbors=2, C=10).fit(X, Y).predict([[8]])
    array([[0, 1]])

    Cheng and Hüllermeier (2009).
    """

    _reads_features = True

    @property
    def feature_coefficients_(self) -> pd.DataFrame:
        """Log odds for a feature's whole training range, (targets, encoded features)."""
        names = self.encoder_.feature_names()
        return pd.DataFrame(self._weights[:, len(self.coef_) :][:, : len(names)], self.label_names_, names)


def _with_ones(inputs: Matrix) -> np.ndarray:
    return np.column_stack([dense(inputs), np.ones(inputs.shape[0])])
