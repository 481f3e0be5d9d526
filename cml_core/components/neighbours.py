"""Exact nearest neighbours, a block of rows at a time."""

from dataclasses import dataclass

import numpy as np

from cml_core import progress
from cml_core.components.arrays import Matrix, chunks, squared_distances, sum_of_squares


@dataclass(frozen=True)
class Neighbours:
    """Positions among the training rows and Euclidean distances, (rows, k), nearest first."""

    indices: np.ndarray
    distances: np.ndarray


def nearest(
    training: Matrix, k: int, queries: Matrix | None = None, groups: np.ndarray | None = None
) -> Neighbours:
    """Find exactly k for each query; among equally distant rows, the earlier ones.

    Without `queries`, those of the training rows: never the row itself, nor one of its own group, since
    a new row will have no such neighbours.
    """
    rows = training if queries is None else queries
    total = training.shape[0]
    tie_breaks = np.arange(total) * (1e-8 / total)
    indices = np.empty((rows.shape[0], k), int)
    squares = np.empty((rows.shape[0], k))
    for part in chunks(rows.shape[0], total) if k else ():
        if queries is None:
            progress.report(part.start / total)
        distances = squared_distances(rows[part], training)
        distances += tie_breaks
        if queries is None:
            np.fill_diagonal(distances[:, part], np.inf)
        if groups is not None:
            distances[groups[part, None] == groups] = np.inf
        found = np.argpartition(distances, k - 1, axis=1)[:, :k]
        found = np.take_along_axis(found, np.take_along_axis(distances, found, 1).argsort(axis=1), 1)
        indices[part] = found
        squares[part] = np.take_along_axis(distances, found, 1) - tie_breaks[found]
    # Rounding leaves duplicates a hair apart, which 1/distance would turn into huge weights.
    squares[squares < 1e-12 * (1 + sum_of_squares(rows, 1))[:, None]] = 0
    return Neighbours(indices, np.sqrt(squares))
