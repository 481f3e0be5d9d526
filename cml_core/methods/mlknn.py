"""ML-kNN, and what it shares with IBLR."""

from typing import Any

import numpy as np

from cml_core.components.arrays import Matrix
from cml_core.components.encoding import Scaling
from cml_core.components.folds import Rows
from cml_core.components.neighbours import Neighbours, nearest
from cml_core.methods.base import MultiLabelModel, Prediction, label_frequencies
from cml_core.methods.parameters import estimator, setting


@estimator
class NeighbourModel(MultiLabelModel):
    """Keeps the training rows, scaled to their range. A row's neighbours are from other groups."""

    n_neighbors: int = setting(
        10, "Neighbours k", "How many training rows speak for a row.", low=1, high=10_000
    )

    def neighbours(self, X: Any) -> Neighbours:
        """Give the `n_neighbors_` nearest training rows of these rows."""
        return self._neighbours(self._encode(X))

    def _scaling(self) -> Scaling:
        return "range"

    def _fit_neighbours(self, X: Matrix, Y: np.ndarray, rows: Rows) -> Neighbours:
        self.training_features_ = X
        self.training_labels_ = Y.astype(np.float32 if np.isnan(Y).any() else np.int8)
        self.frequencies_ = label_frequencies(Y, weights=rows.weights)
        sizes = np.bincount(rows.units)
        if len(sizes) == 1:  # one group cannot be kept from itself
            self.n_neighbors_ = min(self.n_neighbors, len(Y) - 1)
            return nearest(X, self.n_neighbors_)
        self.n_neighbors_ = min(self.n_neighbors, len(Y) - int(sizes.max()))
        return nearest(X, self.n_neighbors_, groups=rows.groups)

    def _neighbours(self, X: Matrix) -> Neighbours:
        return nearest(self.training_features_, self.n_neighbors_, X)

    def _tally(self, neighbours: Neighbours, votes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the votes of the neighbours that have each label, and of those in which it is known."""
        present, known = np.zeros((2, len(votes), self.training_labels_.shape[1]))
        for vote, rank in zip(votes.T, neighbours.indices.T, strict=True):
            labels = self.training_labels_[rank]
            present += vote[:, None] * (labels == 1)
            known += vote[:, None] * ~np.isnan(labels)
        return present, known

    def _shares(self, neighbours: Neighbours) -> np.ndarray:
        """Give each label's share of the neighbours in which it is known; its frequency if there are none."""
        present, known = self._tally(neighbours, np.ones(neighbours.indices.shape))
        return np.where(known > 0, present / np.maximum(known, 1), self.frequencies_)

    def _numbers_per_row(self) -> int:
        return len(self.training_labels_) // 4 + len(self.label_names_)


@estimator
class MLkNN(NeighbourModel):
    """Bayes' rule for each label, on the number of neighbours that have that label.

    `posteriors_[j, c]` is P(y_j=1) when c neighbours have label j.

    >>> X, Y = [[0], [1], [2], [7], [8], [9]], [[1, 0]] * 3 + [[0, 1]] * 3
    >>> MLkNN(n_neighbors=2).fit(X, Y).predict([[8]])
    array([[0, 1]])

    Zhang and Zhou (2007), "ML-KNN: a lazy learning approach to multi-label learning".
    """

    smoothing: float = setting(
        1.0, "Smoothing s", "Imaginary rows added to every count.", low=0.01, high=100.0
    )

    def _fit(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator, rows: Rows) -> None:
        counts = self._counts(self._fit_neighbours(X, Y, rows))
        # Neighbours come a group at a time, so counts that are less than a group apart are pooled.
        group_size = min(np.median(np.bincount(rows.units)), max(self.n_neighbors_, 1))
        bin_of_count = np.rint(np.arange(self.n_neighbors_ + 1) / group_size).astype(int)
        seen = np.full((2, Y.shape[1], bin_of_count[-1] + 1), float(self.smoothing))
        known, labels = np.nonzero(~np.isnan(Y))
        cells = Y[known, labels].astype(int), labels, bin_of_count[counts[known, labels]]
        np.add.at(seen, cells, rows.weights[known] / group_size)
        self.priors_ = label_frequencies(Y, self.smoothing, rows.weights)
        # P(y_j | c) ∝ P(y_j) P(c | y_j)
        joint = np.array([1 - self.priors_, self.priors_])[..., None] * seen / seen.sum(axis=2, keepdims=True)
        self.posteriors_ = (joint[1] / joint.sum(axis=0))[:, bin_of_count]

    def _predict(self, X: Matrix) -> Prediction:
        counts = self._counts(self._neighbours(X))
        return Prediction.from_scores(self.posteriors_[np.arange(counts.shape[1]), counts])

    def _counts(self, neighbours: Neighbours) -> np.ndarray:
        """Count how many neighbours have each label, scaled up to k where it is unknown in some."""
        return np.rint(self.n_neighbors_ * self._shares(neighbours)).astype(int)
