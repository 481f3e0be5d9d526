"""Stand-ins for unknown labels, for the methods that read a label as input or need whole sets."""

import numpy as np

from cml_core import progress
from cml_core.components.arrays import Matrix
from cml_core.components.component import Component, subproblem
from cml_core.components.folds import Rows
from cml_core.components.logistic import LogisticLearner

# Each label's model reads at most this many others, those that it is most correlated with.
_MOST_GIVEN = 30


def with_probabilities(X: Matrix, Y: np.ndarray, rng: np.random.Generator, rows: Rows) -> np.ndarray:
    """Replace each unknown cell of `Y` by its probability given the features.

    The row's other labels are left out: one of them is the target of the model that reads this cell.
    """
    filled = Y.copy()
    labels = np.flatnonzero(np.isnan(Y).any(axis=0)).tolist()
    if labels:
        problems = [subproblem(Component((label,)), Y, rows.weights) for label in labels]
        table = LogisticLearner().fit(X, Y, problems, rows.folds(rng), held_out=False).on(X)
        for index, label in enumerate(labels):
            np.copyto(filled[:, label], table(index)[:, 1], where=np.isnan(Y[:, label]))
    return filled


def with_samples(X: Matrix, Y: np.ndarray, rng: np.random.Generator, rows: Rows) -> np.ndarray:
    """Make `Y` 0/1, by drawing each unknown cell given the features and the row's other labels.

    The likelier value would make rare labels rarer still; a draw keeps their frequencies.
    """
    labels = np.flatnonzero(np.isnan(Y).any(axis=0)).tolist()
    if not labels:
        return Y.astype(int)
    with progress.stage(0, 0.5):
        filled = with_probabilities(X, Y, rng, rows)
    centred = filled - filled.mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
    closest = np.argsort(-abs(centred[:, labels].T @ centred), axis=1, kind="stable")[:, : _MOST_GIVEN + 1]
    problems = [
        subproblem(Component((label,), tuple(other for other in others if other != label)), Y, rows.weights)
        for label, others in zip(labels, closest.tolist(), strict=True)
    ]
    with progress.stage(0.5, 1):
        table = LogisticLearner().fit(X, filled, problems, rows.folds(rng), held_out=False).on(X)
    for index, label in enumerate(labels):  # each draw sees the earlier ones
        drawn = rng.random(len(Y)) < table(index, filled)[:, 1]
        np.copyto(filled[:, label], drawn, where=np.isnan(Y[:, label]))
    return filled.astype(int)
