"""Four ways to read the same features, each a learner on the batched solver."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from cml_core import progress
from cml_core.components.arrays import Matrix, column_variances, sum_of_squares
from cml_core.components.bases import Basis, identity_basis, kernel_basis
from cml_core.components.logistic import CVDesign, Designs, LogisticLearner
from cml_core.components.regularisation import relevance
from cml_core.components.solver import Batch, Design

VIEWS = ("linear", "relevant_linear", "kernel", "relevant_kernel")
# Pooling averages noise away, so tuning or polishing each table gains nothing, and a larger C is better.
_TABLES_FROM_LABELS: dict[str, Any] = {"most_tuned_cells": 0, "table_C_share": 1.5, "large_table_rows": 4000}


def view_learner(view: str, rng: np.random.Generator) -> LogisticLearner:
    learner = partial(LogisticLearner, **_TABLES_FROM_LABELS)
    if view == "linear":
        return learner()
    if view == "relevant_linear":  # principal axes would mix the relevant columns with the rest
        return learner(find_basis=identity_basis, adaptive_share=1)
    if view == "kernel":
        return learner(find_basis=partial(_normalised_kernel, rng=rng))
    return _RelevantKernelLearner(find_basis=partial(kernel_basis, rng=rng), **_TABLES_FROM_LABELS)


@dataclass(frozen=True)
class _NormalisedBasis:
    """Rows at unit length, so that a long document lies beside a short one on the same subject."""

    inner: Basis

    def __call__(self, X: Matrix) -> Matrix:
        return self.inner(_unit_rows(X))


def _normalised_kernel(X: Matrix, rng: np.random.Generator) -> tuple[Basis, Matrix]:
    basis, columns = kernel_basis(_unit_rows(X), rng, gamma_scale=2.5)
    return _NormalisedBasis(basis), columns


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

    def _designs(self, X: Matrix, Y: np.ndarray, given: list[int], held: np.ndarray) -> Designs:
        features = Design(X)
        cv_designs = []
        for fold in held:
            progress.report(0)
            cv_designs.append(CVDesign(Design(self._basis(X, features, Y, ~fold)[1]), fold[None]))
        basis, columns = self._basis(X, features, Y, np.ones(len(Y), bool))
        return Designs(basis, Design(columns), cv_designs)

    def _basis(self, X: Matrix, features: Design, Y: np.ndarray, rows: np.ndarray) -> tuple[Basis, Matrix]:
        row_weights = (rows & ~np.isnan(Y.T)).astype(np.float32)
        batch = Batch((Y.T[None] == 1).astype(np.float32), row_weights, np.empty(0))
        scales = np.sqrt(relevance(features, batch)[:, :-1].max(axis=0))
        scales /= np.sqrt(column_variances(X) @ scales**2) or 1
        basis, columns = self.find_basis(X @ sparse.diags_array(scales))
        return _RescaledBasis(scales, basis), columns
