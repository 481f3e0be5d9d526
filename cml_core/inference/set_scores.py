"""What tables and forests say about whole label sets, as terms of one log-linear model."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from cml_core.components.folds import Rows
from cml_core.inference.label_sets import LabelSetDistribution
from cml_core.inference.tables import Tables, independent_log_likelihood


class SeenSets:
    """The distinct label sets of the training rows, and how common each is."""

    def __init__(self, Y: np.ndarray, pairs: np.ndarray, weight: float, rows: Rows) -> None:
        self.weight = weight
        self.sets, index = np.unique(Y, axis=0, return_inverse=True)
        self.of_row = index.ravel()
        self.counts = np.bincount(self.of_row, rows.weights)
        self.frequencies = (rows.weights @ Y + 0.5) / (len(Y) + 1)
        self._group_of_row = rows.units
        self._counts_by_group = sparse.csr_array((rows.weights, (self._group_of_row, self.of_row)))
        cells = [np.bincount(2 * Y[:, i] + Y[:, j], rows.weights, minlength=4) for i, j in pairs]
        joint = (np.reshape(cells, (1, -1, 2, 2)) + 0.25) / (len(Y) + 1)
        usual = Tables(self.frequencies[None], pairs, joint)
        self._composite = usual.balanced_log_likelihood(self.sets, weight)
        self._independent = independent_log_likelihood(self.frequencies[None], self.sets)

    def counts_without(self, rows: np.ndarray) -> np.ndarray:
        """Count each set without a training row's own group, (rows, sets): what a new row would meet."""
        return (self.counts - self._counts_by_group[self._group_of_row[rows]].toarray()).round(9)

    def terms(self, tables: Tables, forests: Sequence[np.ndarray], counts: np.ndarray) -> np.ndarray:
        """Compute the (terms, rows, sets). Evidence is relative to the frequencies, which then enter once.

        In order: the tables, the set's count, the composite model's own idea of that count, and for each
        forest its vote for the set and then for the set's labels one by one.
        """
        counts = np.maximum(counts, 1)
        terms = [
            tables.balanced_log_likelihood(self.sets, self.weight) - self._composite,
            np.log(counts),
            self._composite,
        ]
        for votes in forests:  # smoothed, since a forest gives most sets no vote at all
            marginals = 0.98 * votes @ self.sets + 0.02 * self.frequencies
            terms.append(np.log(votes * len(self.of_row) / counts + 0.2))
            terms.append(independent_log_likelihood(marginals, self.sets) - self._independent)
        return np.array(np.broadcast_arrays(*terms))

    @staticmethod
    def usual_weights(n_forests: int) -> np.ndarray:
        """Give weights for `terms` that serve before any are learnt."""
        return np.array([0.6, 0.6, 0.4] + [0.125] * 2 * n_forests)


def with_unseen_sets(seen: LabelSetDistribution, marginals: np.ndarray, share: float) -> LabelSetDistribution:
    """Give `share` of the probability to independent labels with these marginals.

    Each row's likeliest set under independence joins the list; other unseen sets stay unlisted.
    """
    count = len(seen.sets)
    guesses = (marginals > 0.5).astype(seen.sets.dtype)
    places = {labels.tobytes(): place for place, labels in enumerate(seen.sets)}
    own = np.array([places.setdefault(labels.tobytes(), len(places)) for labels in guesses], int)
    sets = np.empty((len(places), guesses.shape[1]), guesses.dtype)
    sets[:count] = seen.sets
    sets[own] = guesses
    # A row lists no other row's guess, so that its result does not depend on the rows beside it.
    is_listed = (np.arange(len(sets)) < count) | (np.arange(len(sets)) == own[:, None])
    probabilities = share * is_listed * np.exp(independent_log_likelihood(marginals, sets))
    unlisted = np.maximum(share * marginals - probabilities @ sets, 0)
    probabilities[:, :count] += (1 - share) * seen.probabilities
    return LabelSetDistribution(sets, probabilities, unlisted)
