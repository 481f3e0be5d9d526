"""Extremely randomised trees, read as a distribution over the label sets seen in training."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from cml_core.components.arrays import Matrix
from cml_core.components.folds import Rows
from cml_core.parallel import thread_map

# With more rows than this, or with many words, coarser trees on half the rows are as good, and far quicker.
_MANY_ROWS = 1000
# These bound a tree's time and memory, whatever the size of the data.
_MOST_ROWS = 10_000
_MOST_LEAVES = 2000
_MOST_CANDIDATES = 300
# A tree needs some weight in its sample.
_LEAST_WEIGHT = 1e-9


class _Shape(NamedTuple):
    share: float  # of the rows, in each tree's sample
    outputs: int  # directions of the labels that a split reads
    least_split: int


_FINE = _Shape(share=0.8, outputs=16, least_split=2)
_COARSE = _Shape(share=0.5, outputs=4, least_split=5)


@dataclass(frozen=True)
class SetForest:
    """A row gets the label sets of the training rows that share its leaves."""

    trees: list[Any]
    leaf_sets: Matrix  # (all trees' nodes, sets); a leaf's row sums to 1
    out_of_bag: np.ndarray  # (trees, training rows): the rows that each tree was not fitted to

    def __call__(self, X: Matrix, training_rows: np.ndarray | None = None) -> np.ndarray:
        """Vote, (rows, sets). Where `X` holds these training rows, only the trees that missed a row vote."""
        X = _for_trees(X, "csr")
        starts = np.cumsum([0] + [tree.node_count for tree in self.trees[:-1]])
        leaves = np.column_stack([tree.apply(X) for tree in self.trees]) + starts
        tree_weights = np.ones(leaves.shape) if training_rows is None else self.out_of_bag[:, training_rows].T
        tree_weights = tree_weights / np.maximum(tree_weights.sum(axis=1, keepdims=True), 1)
        ends = np.arange(len(leaves) + 1) * len(self.trees)
        visits = sparse.csr_array(
            (tree_weights.ravel(), leaves.ravel(), ends), (len(leaves), self.leaf_sets.shape[0])
        )
        return (visits @ self.leaf_sets).toarray()


def grow_forest(
    X: Matrix,
    sets: np.ndarray,
    set_of_row: np.ndarray,
    count: int,
    candidates: float,
    rng: np.random.Generator,
    rows: Rows,
) -> SetForest:
    """Grow `count` trees, each on a sample of the groups. A split chooses among `candidates` features."""
    Y = sets[set_of_row].astype(float)
    by_column = _for_trees(X, "csc")
    by_row = _for_trees(X, "csr")
    shape = _COARSE if len(rows) > _MANY_ROWS or sparse.issparse(X) else _FINE
    sample = max(1, min(round(shape.share * len(rows)), _MOST_ROWS))
    settings = {
        "max_features": int(np.clip(candidates, 1, _MOST_CANDIDATES)),
        "max_leaf_nodes": _MOST_LEAVES if sample > _MOST_LEAVES else None,
        "min_samples_split": shape.least_split,
    }
    units = rows.units
    n_units = units.max() + 1
    sampled_units = max(1, round(sample * n_units / len(rows)))
    out_of_bag = np.array([rng.permutation(n_units)[units] >= sampled_units for _ in range(count)])

    def grow(job: tuple[np.ndarray, np.random.Generator]) -> tuple[Any, np.ndarray]:
        left_out, own_rng = job
        # A random projection keeps the distances between label sets, which is all that a split reads.
        targets = Y if Y.shape[1] <= shape.outputs else Y @ own_rng.normal(size=(Y.shape[1], shape.outputs))
        tree = ExtraTreeRegressor(**settings, random_state=int(own_rng.integers(2**31)))
        with config_context(skip_parameter_validation=True, assume_finite=True):
            tree.fit(by_column, targets, weights * ~left_out, check_input=False)
        return tree.tree_, tree.tree_.apply(by_row)[~left_out]

    weights = np.maximum(rows.weights, _LEAST_WEIGHT)
    grown = thread_map(grow, list(zip(out_of_bag, rng.spawn(count), strict=True)))
    trees = [tree for tree, _ in grown]
    starts = np.cumsum([0, *(tree.node_count for tree in trees)])
    leaves = np.concatenate([start + own for start, (_, own) in zip(starts, grown, strict=False)])
    sampled = np.nonzero(~out_of_bag)[1]
    shares = weights[sampled] / np.bincount(leaves, weights[sampled])[leaves]
    leaf_sets = sparse.csr_array((shares, (leaves, set_of_row[sampled])), (starts[-1], len(sets)))
    return SetForest(trees, leaf_sets, out_of_bag)


def _for_trees(X: Matrix, layout: str) -> Matrix:
    """Convert to float32 with 32-bit indices: the only kinds that scikit-learn's trees read unchecked."""
    if not sparse.issparse(X):
        return np.asarray(X, np.float32, order="F" if layout == "csc" else "C")
    X = X.asformat(layout).astype(np.float32)
    X.sort_indices()
    X.indices = X.indices.astype(np.int32)
    X.indptr = X.indptr.astype(np.int32)
    return X
