"""The fast base learner: linear or RBF-kernel logistic regression on the batched solver.

A fit has three steps. The features become a design. The subproblems are put into batches. Each batch is
cross-validated to choose its C, and then solved on all the rows.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from cml_core import progress
from cml_core.components.arrays import Matrix, binary_states, chunks, side_by_side
from cml_core.components.bases import Basis, LinearBasis, identity_basis, linear_basis
from cml_core.components.component import Predictor, Subproblem
from cml_core.components.regularisation import (
    C_PATH,
    CVResult,
    FoldFits,
    choose_C,
    fit_folds,
    promising_C,
    search_until,
    with_adaptive_penalty,
)
from cml_core.components.solver import (
    Batch,
    Design,
    frequency_start,
    minimise,
    softmax,
    with_fitted_intercepts,
)
from cml_core.parallel import thread_map

# From this many rows on, one held-out third tells values of C apart as well as three would.
_ONE_FOLD_FROM = 5000
# A batch of this many numbers stays in the processor's cache.
_BATCH_SIZE = 1_000_000
# Fewer weight vectors than this make poor use of a matrix product.
_LEAST_VECTORS = 32
_FINAL_TOLERANCE = 0.002
# Comparing values of C needs far less precision than the final fit.
_SEARCH_TOLERANCE = 0.05
# From this many rows on, a fit stops at this share of its sampling error.
_LARGE_ROWS = 10_000
_SHARE_OF_SAMPLING_ERROR = 0.01
# The share of a batch's time that its cross-validation takes.
_SEARCH_SHARE = 0.8
# The rest stays even, for the columns that say little alone and much together.
_ADAPTIVE_SHARE_ON_TEXT = 0.2


class CVDesign(NamedTuple):
    design: Design
    held: np.ndarray  # (folds, rows): the rows that each fold holds out


@dataclass(frozen=True)
class Designs:
    """What a learner fits on: the design of the final fits, and those of cross-validation."""

    basis: Basis
    final: Design
    cv: list[CVDesign]

    @property
    def n_axes(self) -> int:
        """How many of the final design's first columns are principal axes of the features."""
        return len(self.basis.centre) if isinstance(self.basis, LinearBasis) else 0


@dataclass(frozen=True)
class FittedLogistic:
    basis: Basis
    weights: np.ndarray  # (all subproblems' classes, basis columns + labels that are given + 1)
    spans: list[slice]  # each subproblem's rows of `weights`
    given: list[int]
    C: np.ndarray
    held_out: list[np.ndarray]

    def on(self, X: Matrix) -> Predictor:
        columns = self.basis(X)
        width = columns.shape[1]
        label_weights = self.weights[:, width:-1]
        intercepts = self.weights[:, -1:]
        from_features = np.add(self.weights[:, :width] @ columns.T, intercepts, order="C")

        def predict(index: int, labels: np.ndarray | None = None) -> np.ndarray:
            span = self.spans[index]
            logits = from_features[span]
            if labels is not None:
                from_labels = labels[..., self.given] @ label_weights[span].T
                logits = np.moveaxis(from_labels + logits.T, -1, 0)
            return _probabilities(logits)

        return predict

    def input_weights(self) -> np.ndarray:
        """Express `weights` on the inputs themselves, intercept last. It needs a linear basis, no labels."""
        assert isinstance(self.basis, LinearBasis)
        return self.basis.input_weights(self.weights.astype(float))


@dataclass(frozen=True)
class _Solution:
    """One subproblem's fit. `fold_weights` has, for each CV design, (classes, folds, columns)."""

    weights: np.ndarray
    C: float
    fold_weights: list[np.ndarray]
    held_out: np.ndarray | None


# For each table of a batch, the solutions of its two labels alone. It is empty for any other batch.
Parents = list[list[_Solution]]


@dataclass(frozen=True)
class LogisticLearner:
    """Fits subproblems in batches, each with the C that cross-validation picks unless `C` is given.

    Once pairs' tables times rows exceed `most_tuned_cells`, a table is not searched for: it starts from
    its two labels' models, and gets `table_C_share` of the geometric mean of their C. From
    `large_table_rows` on, it has the loosest tolerance.
    With an `adaptive_share` above 0, a column is penalised less the more it says about the subproblem.
    """

    C: float | np.ndarray | None = None  # an array has one for each subproblem
    find_basis: Callable[[Matrix], tuple[Basis, Matrix]] = linear_basis
    path: np.ndarray = field(default_factory=C_PATH.copy)
    tolerance: float | None = None  # of the final fits; by default it grows with their size
    adaptive_share: float = 0
    most_tuned_cells: int = 100_000
    table_C_share: float = 0.4  # scores as well as searching does
    large_table_rows: int = _LARGE_ROWS

    def fit(
        self, X: Matrix, Y: np.ndarray, problems: Sequence[Subproblem], folds: np.ndarray, held_out: bool
    ) -> FittedLogistic:
        given = sorted({label for problem in problems for label in problem.given})
        held = folds == np.unique(folds[folds >= 0])[:, None]
        if len(folds) >= _ONE_FOLD_FROM and not held_out:
            held = held[:1]
        designs = self._designs(X, Y, given, held)

        parents_of = _parents_of_tables(problems)
        if len(parents_of) * len(folds) <= self.most_tuned_cells:
            parents_of = {}
        solutions: dict[int, _Solution] = {}

        def solve(members: list[int]) -> list[_Solution]:
            batch = _batch([problems[index] for index in members], given, designs.final.width)
            parents = [
                [solutions[own] for own in parents_of[index]] for index in members if index in parents_of
            ]
            C = None if self.C is None else np.full(len(problems), self.C, float)[members]
            if C is None and parents:
                C = self._inherited_C(designs, batch, parents)
            return self._solve(designs, batch, C, parents, held_out)

        def solve_all(indices: list[int]) -> None:
            numbers_a_vector = len(held) * max(designs.final.matrix.shape)
            batches = list(_batches(indices, problems, numbers_a_vector))
            for members, found in zip(batches, thread_map(solve, batches), strict=True):
                solutions.update(zip(members, found, strict=True))

        # Tables that start from their labels' models have to wait for those.
        first = [index for index in range(len(problems)) if index not in parents_of]
        share = len(first) / len(problems)
        with progress.stage(0, share):
            solve_all(first)
        with progress.stage(share, 1):
            solve_all(list(parents_of))
        return _assembled(designs, given, [solutions[index] for index in range(len(problems))])

    def _designs(self, X: Matrix, Y: np.ndarray, given: list[int], held: np.ndarray) -> Designs:
        basis, columns = self.find_basis(X)
        # Labels enter as plain 0/1. Scaled down with the features, a chain would be nearly BR.
        inputs = side_by_side([columns, Y[:, given].astype(np.float32)]) if given else columns
        # With more axes than a fold has rows, recentred steps stray where no training row can correct them.
        # The folds' loose fits then look worse at a large C than they are.
        is_wide = isinstance(basis, LinearBasis) and len(basis.centre) > 2 / 3 * len(Y)
        design = Design(inputs, recentre=not is_wide or sparse.issparse(inputs))
        return Designs(basis, design, [CVDesign(design, held)])

    def _inherited_C(self, designs: Designs, batch: Batch, parents: Parents) -> np.ndarray:
        geometric_means = np.sqrt([first.C * second.C for first, second in parents])
        least = promising_C(designs.final, batch, designs.n_axes, self.path)
        return np.maximum(self.table_C_share * geometric_means, least)

    def _solve(
        self, designs: Designs, batch: Batch, C: np.ndarray | None, parents: Parents, held_out: bool
    ) -> list[_Solution]:
        design = designs.final
        cv = None
        if C is None or held_out:
            with progress.stage(0, _SEARCH_SHARE):
                cv = self._cross_validate(designs, batch, C, parents)
            C = cv.C

        if cv and designs.cv[0].design is design:
            start = cv.weights[0].mean(axis=2)
        elif parents:
            independent = _independent([[label.weights for label in pair] for pair in parents])
            start = with_fitted_intercepts(design, batch, independent)
        else:
            start = frequency_start(batch)

        batch = with_adaptive_penalty(design, batch, self.adaptive_share)
        tolerance = self.tolerance or _FINAL_TOLERANCE + self._negligible_loss(design, batch, parents)
        with progress.stage(_SEARCH_SHARE if cv else 0, 1):
            weights, _ = minimise(design, batch, C, start, tolerance)

        is_binary = len(weights) == 1
        return [
            _Solution(
                weights=weights[:, place],
                C=C[place],
                fold_weights=[folds[:, place] for folds in cv.weights] if cv and is_binary else [],
                held_out=_probabilities(cv.held_out_logits[:, place]) if cv and held_out else None,
            )
            for place in range(len(C))
        ]

    def _cross_validate(
        self, designs: Designs, batch: Batch, C: np.ndarray | None, parents: Parents
    ) -> CVResult:
        fits = []
        for index, (design, held) in enumerate(designs.cv):
            start = None
            if parents:
                start = _independent([[label.fold_weights[index] for label in pair] for pair in parents])
            fits.append(FoldFits(design, held, batch, self.adaptive_share, start))
        tolerance = _SEARCH_TOLERANCE + self._negligible_loss(designs.final, batch, parents)
        if C is not None:
            return fit_folds(fits, C, tolerance)
        look_until = search_until(designs.final, batch, designs.n_axes, self.path)
        return choose_C(fits, batch, self.path, look_until, tolerance)

    def _negligible_loss(self, design: Design, batch: Batch, parents: Parents) -> float:
        """Say how much a fit may leave ungained beyond its tolerance, in the units of `minimise`.

        Sampling error costs about 1 for each weight. Large fits stop at a hundredth of that, and small ones,
        which are cheap, much nearer the optimum.
        """
        rows = design.matrix.shape[0]
        free_classes = max(len(batch.targets) - 1, 1)
        n_weights = free_classes * min(design.width, rows)
        large_rows = self.large_table_rows if parents else _LARGE_ROWS
        return _SHARE_OF_SAMPLING_ERROR * n_weights * min(rows / large_rows, 1) ** 2


def linear_learner(C: float | None = None, *, has_text: bool) -> LogisticLearner:
    """Choose the logistic regression that suits the features.

    A tag usually hangs on a few of thousands of words, and one penalty for all would drown those.
    """
    if has_text and C is None:
        return LogisticLearner(find_basis=identity_basis, adaptive_share=_ADAPTIVE_SHARE_ON_TEXT)
    return LogisticLearner(C)


def _assembled(designs: Designs, given: list[int], solutions: list[_Solution]) -> FittedLogistic:
    sizes = [len(solution.weights) for solution in solutions]
    return FittedLogistic(
        basis=designs.basis,
        weights=designs.final.uncentred(np.vstack([solution.weights for solution in solutions])),
        spans=[slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes), strict=True)],
        given=given,
        C=np.array([solution.C for solution in solutions]),
        held_out=[solution.held_out for solution in solutions if solution.held_out is not None],
    )


def _parents_of_tables(problems: Sequence[Subproblem]) -> dict[int, list[int]]:
    """Find, for each pair's table, the subproblems of its two labels alone, where it has both."""
    plain = {
        problem.component.labels: index
        for index, problem in enumerate(problems)
        if problem.component.kind == "joint" and not problem.given
    }
    return {
        index: [plain[label,] for label in labels]
        for labels, index in plain.items()
        if len(labels) == 2 and all((label,) in plain for label in labels)
    }


def _independent(pairs: list[list[np.ndarray]]) -> np.ndarray:
    """Make tables of independent labels, (4, pairs, ...), from the labels' weights, (1, ...)."""
    signs = (binary_states(2) - 0.5).astype(np.float32)
    return np.tensordot(signs, np.array(pairs)[:, :, 0], (1, 1))


def _stored_classes(problem: Subproblem) -> np.ndarray:
    """List the classes that have weights. A binary problem stores only its positive class."""
    return np.array([1]) if len(problem.states) == 2 else np.arange(len(problem.states))


def _batches(
    indices: list[int], problems: Sequence[Subproblem], numbers_a_vector: int
) -> Iterator[list[int]]:
    """Group subproblems that have as many classes as each other, few enough at a time to stay in cache."""
    by_size = defaultdict(list)
    for index in indices:
        by_size[len(_stored_classes(problems[index]))].append(index)
    budget = max(_BATCH_SIZE, _LEAST_VECTORS * numbers_a_vector)
    for size, members in by_size.items():
        for part in chunks(len(members), size * numbers_a_vector, budget):
            yield members[part]


def _batch(problems: list[Subproblem], given: list[int], width: int) -> Batch:
    classes = _stored_classes(problems[0])
    targets = np.array([problem.target for problem in problems]) == classes[:, None, None]
    row_weights = np.array([problem.row_weights for problem in problems], np.float32)
    C_multiplier = np.ones((len(problems), width), np.float32)
    if given:  # their columns come just before the intercept, and each problem reads only its own
        C_multiplier[:, -1 - len(given) : -1] = [np.isin(given, problem.given) for problem in problems]
    return Batch(targets.astype(np.float32), row_weights, C_multiplier)


def _probabilities(logits: np.ndarray) -> np.ndarray:
    """Turn (classes, ...) logits into (..., classes) probabilities, with the negative class restored."""
    if len(logits) == 1:
        logits = np.concatenate([np.zeros_like(logits), logits])
    return np.moveaxis(softmax(logits.astype(float))[0], 0, -1)
