"""The fast base learner: linear or RBF-kernel logistic regression on the batched solver."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from cml_core import progress
from cml_core.components.arrays import Matrix, binary_states, chunks, side_by_side
from cml_core.components.bases import Basis, LinearBasis, linear_basis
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

# From here on, one held-out third tells values of C apart as well as three would.
_ONE_FOLD_FROM = 5000
_BATCH_SIZE = 1_000_000
_FINAL_TOLERANCE = 0.002
_LARGE_ROWS = 10_000
# Comparing values of C needs far less precision than the final fit.
_SEARCH_TOLERANCE = 0.05

# A design, and the rows that each of its folds holds out, (folds, rows).
CVDesign = tuple[Design, np.ndarray]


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
        from_features = np.add(self.weights[:, :width] @ columns.T, self.weights[:, -1:], order="C")

        def predict(index: int, labels: np.ndarray | None = None) -> np.ndarray:
            logits = from_features[self.spans[index]]
            if labels is not None:
                from_labels = labels[..., self.given] @ self.weights[self.spans[index], width:-1].T
                logits = np.moveaxis(from_labels + logits.T, -1, 0)
            return _probabilities(logits)

        return predict

    def input_weights(self) -> np.ndarray:
        """`weights` on the inputs themselves, intercept last. For a linear basis and no given labels."""
        assert isinstance(self.basis, LinearBasis)
        return self.basis.input_weights(self.weights.astype(float))


@dataclass(frozen=True)
class _Solution:
    """One subproblem's fit. `fold_weights` has, for each CV design, (classes, folds, columns)."""

    weights: np.ndarray
    C: float
    fold_weights: list[np.ndarray]
    held_out: np.ndarray | None


@dataclass(frozen=True)
class LogisticLearner:
    """Fits subproblems in batches, each with the C that cross-validation picks unless `C` is given.

    Once pairs' tables times rows exceed `most_tuned_cells`, a table is not searched for: it starts from
    its two labels' models, and gets `table_C_share` of the geometric mean of their C. From
    `large_table_rows` on, it has the loosest tolerance.
    With `adaptive_penalty`, a column is penalised less the more it says about the subproblem.
    """

    C: float | np.ndarray | None = None  # an array has one for each subproblem
    find_basis: Callable[[Matrix], tuple[Basis, Matrix]] = linear_basis
    path: np.ndarray = field(default_factory=C_PATH.copy)
    tolerance: float | None = None  # of the final fits; by default it grows with their size
    adaptive_penalty: bool = False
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
        designs, parents = self._designs(X, Y, given, held), _parents(problems)
        design, solutions = designs.final, dict[int, _Solution]()
        if len(parents) * len(folds) <= self.most_tuned_cells:
            parents = {}

        def solve(members: list[int]) -> list[_Solution]:
            batch = _batch([problems[index] for index in members], given, design.width)
            labels = [[solutions[i] for i in parents[index]] for index in members if index in parents]
            C = None if self.C is None else np.full(len(problems), self.C, float)[members]
            if C is None and labels:
                C = self.table_C_share * np.sqrt([first.C * second.C for first, second in labels])
                C = np.maximum(C, promising_C(design, batch, designs.n_axes, self.path))
            return self._solve(designs, batch, C, labels, held_out)

        sizes = [1 if len(problem.states) == 2 else len(problem.states) for problem in problems]
        others = [index for index in range(len(problems)) if index not in parents]
        share = len(others) / len(problems)
        for indices, stage in ((others, (0.0, share)), (list(parents), (share, 1.0))):
            batches = list(_batches(indices, sizes, len(held) * max(design.matrix.shape)))
            with progress.stage(*stage):
                for members, found in zip(batches, thread_map(solve, batches), strict=True):
                    solutions.update(zip(members, found, strict=True))
        ordered = [solutions[index] for index in range(len(problems))]
        return FittedLogistic(
            designs.basis,
            design.uncentred(np.vstack([solution.weights for solution in ordered])),
            [slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes), strict=True)],
            given,
            np.array([solution.C for solution in ordered]),
            [solution.held_out for solution in ordered if solution.held_out is not None],
        )

    def _designs(self, X: Matrix, Y: np.ndarray, given: list[int], held: np.ndarray) -> Designs:
        basis, columns = self.find_basis(X)
        # Labels enter as plain 0/1. Scaled down with the features, a chain would be nearly BR.
        inputs = side_by_side([columns, Y[:, given].astype(np.float32)]) if given else columns
        # With more axes than a fold has rows, recentred steps stray where no training row can correct them.
        # The folds' loose fits then look worse at a large C than they are.
        is_wide = isinstance(basis, LinearBasis) and len(basis.centre) > 2 / 3 * len(Y)
        design = Design(inputs, recentre=not is_wide or sparse.issparse(inputs))
        return Designs(basis, design, [(design, held)])

    def _solve(
        self,
        designs: Designs,
        batch: Batch,
        C: np.ndarray | None,
        labels: list[list[_Solution]],
        held_out: bool,
    ) -> list[_Solution]:
        """`labels` has each table's two parents, and is empty for any other batch."""
        design, cv = designs.final, None
        if C is None or held_out:
            with progress.stage(0, 0.8):
                cv = self._cross_validate(designs, batch, C, labels)
            C = cv.C
        if cv and designs.cv[0][0] is design:
            start = cv.weights[0].mean(axis=2)
        elif labels:
            start = with_fitted_intercepts(
                design, batch, _independent([[one.weights for one in pair] for pair in labels])
            )
        else:
            start = frequency_start(batch)
        if self.adaptive_penalty:
            batch = with_adaptive_penalty(design, batch)
        tolerance = self.tolerance or _FINAL_TOLERANCE + self._negligible_loss(design, batch, bool(labels))
        with progress.stage(0.8 if cv else 0, 1):
            weights, _ = minimise(design, batch, C, start, tolerance)
        return [
            _Solution(
                weights[:, place],
                C[place],
                [folds[:, place] for folds in cv.weights] if cv and len(weights) == 1 else [],
                _probabilities(cv.held_out_logits[:, place]) if cv and held_out else None,
            )
            for place in range(len(C))
        ]

    def _cross_validate(
        self, designs: Designs, batch: Batch, C: np.ndarray | None, labels: list[list[_Solution]]
    ) -> CVResult:
        fits = []
        for index, cv_design in enumerate(designs.cv):
            starts = [[one.fold_weights[index] for one in pair] for pair in labels]
            fits.append(
                FoldFits(*cv_design, batch, self.adaptive_penalty, _independent(starts) if labels else None)
            )
        tolerance = _SEARCH_TOLERANCE + self._negligible_loss(designs.final, batch, bool(labels))
        if C is not None:
            return fit_folds(fits, C, tolerance)
        look_until = search_until(designs.final, batch, designs.n_axes, self.path)
        return choose_C(fits, batch, self.path, look_until, tolerance)

    def _negligible_loss(self, design: Design, batch: Batch, from_labels: bool) -> float:
        """What a fit may leave ungained beyond its tolerance, in the units of `minimise`.

        Sampling error costs about 1 for each weight. Large fits stop at a hundredth of that, and small ones,
        which are cheap, much nearer the optimum.
        """
        rows = design.matrix.shape[0]
        weights = max(len(batch.targets) - 1, 1) * min(design.width, rows)
        return 0.01 * weights * min(rows / (self.large_table_rows if from_labels else _LARGE_ROWS), 1) ** 2


def _parents(problems: Sequence[Subproblem]) -> dict[int, list[int]]:
    """For each pair's table, the subproblems of its two labels alone, where it has both."""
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
    """Tables in which the labels are independent, (4, pairs, ...), from the labels' weights, (1, ...)."""
    signs = (binary_states(2) - 0.5).astype(np.float32)
    return np.tensordot(signs, np.array(pairs)[:, :, 0], (1, 1))


def _batches(indices: list[int], sizes: list[int], cost: int) -> Iterator[list[int]]:
    """Subproblems with as many classes as each other, few enough at a time to stay in cache."""
    by_size = defaultdict(list)
    for index in indices:
        by_size[sizes[index]].append(index)
    for size, members in by_size.items():
        # Fewer than about 32 weight vectors make poor use of a matrix product.
        for part in chunks(len(members), size * cost, max(_BATCH_SIZE, 32 * cost)):
            yield members[part]


def _batch(problems: list[Subproblem], given: list[int], width: int) -> Batch:
    count = len(problems[0].states)
    classes = np.array([1]) if count == 2 else np.arange(count)
    targets = np.array([problem.target for problem in problems]) == classes[:, None, None]
    C_multiplier = np.ones((len(problems), width), np.float32)
    if given:
        C_multiplier[:, -1 - len(given) : -1] = [np.isin(given, problem.given) for problem in problems]
    row_weights = np.array([problem.row_weights for problem in problems], np.float32)
    return Batch(targets.astype(np.float32), row_weights, C_multiplier)


def _probabilities(logits: np.ndarray) -> np.ndarray:
    """From (classes, ...) to (..., classes), with a binary problem's negative class restored."""
    if len(logits) == 1:
        logits = np.concatenate([np.zeros_like(logits), logits])
    return np.moveaxis(softmax(logits.astype(float))[0], 0, -1)
