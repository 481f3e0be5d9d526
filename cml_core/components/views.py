"""Four ways to read the same features, each a learner on the batched solver."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from cml_core import progress
from cml_core.components.arrays import Matrix, column_variances, sum_of_squares
from cml_core.components.bases import Basis, LinearBasis, kernel_basis
from cml_core.components.logistic import CVDesign, LogisticLearner
from cml_core.components.regularisation import relevance
from cml_core.components.solver import Batch, Design

VIEWS = ("linear", "relevant_linear", "kernel", "relevant_kernel")


def view_learner(view: str, rng: np.random.Generator) -> LogisticLearner:
    if view == "linear":
        return LogisticLearner()
    if view == "relevant_linear":  # principal axes would mix the relevant columns with the rest
        return LogisticLearner(find_basis=lambda X: LinearBasis(None), adaptive_penalty=True)
    if view == "kernel":
        return LogisticLearner(find_basis=partial(_normalised_kernel, rng=rng))
    return _RelevantKernelLearner(find_basis=partial(kernel_basis, rng=rng))


@dataclass(frozen=True)
class _NormalisedBasis:
    """Rows at unit length, so that a long document lies beside a short one on the same subject."""

    inner: Basis

    def __call__(self, X: Matrix) -> Matrix:
        return self.inner(_unit_rows(X))


def _normalised_kernel(X: Matrix, rng: np.random.Generator) -> Basis:
    return _NormalisedBasis(kernel_basis(_unit_rows(X), rng, gamma_scale=2.5))


def _unit_rows(X: Matrix) -> Matrix:
    return sparse.diags_array(1 / np.maximum(np.sqrt(sum_of_squares(X, 1)), 1e-12)) @ X


@dataclass(frozen=True)
class _RescaledBasis:
    scales: np.ndarray
    inner: Basis

    def __call__(self, X: Matrix) -> Matrix:
        return self.inner(X @ sparse.diags_array(self.scales))


class _RelevantKernelLearner(LogisticLearner):
    """Stretches each feature by its strongest correlation with a label, and then takes the kernel.

    The stretch reads the labels, so each fold learns its own: a shared one would flatter this view.
    """

    def _designs(
        self, X: Matrix, Y: np.ndarray, given: list[int], held: np.ndarray
    ) -> tuple[Basis, Design, list[CVDesign]]:
        features, cv_designs = Design(X), []
        for fold in held:
            progress.report(0)
            cv_designs.append((Design(self._basis(X, features, Y, ~fold)(X)), fold[None]))
        basis = self._basis(X, features, Y, np.ones(len(Y), bool))
        return basis, Design(basis(X)), cv_designs

    def _basis(self, X: Matrix, features: Design, Y: np.ndarray, rows: np.ndarray) -> Basis:
        row_weights = (rows & ~np.isnan(Y.T)).astype(np.float32)
        batch = Batch((Y.T[None] == 1).astype(np.float32), row_weights, np.empty(0))
        scales = np.sqrt(relevance(features, batch)[:, :-1].max(axis=0))
        scales /= np.sqrt(column_variances(X) @ scales**2) or 1
        return _RescaledBasis(scales, self.find_basis(X @ sparse.diags_array(scales)))
