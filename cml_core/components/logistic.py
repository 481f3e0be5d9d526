"""The fast base learner: linear or RBF-kernel logistic regression on the batched solver."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from cml_core import progress
from cml_core.components.arrays import Matrix, chunks, side_by_side
from cml_core.components.bases import Basis, LinearBasis, linear_basis
from cml_core.components.component import Predictor, Subproblem
from cml_core.components.regularisation import C_PATH, FoldFits, choose_C, with_adaptive_penalty
from cml_core.components.solver import Batch, Design, frequency_start, minimise, softmax

# From here on, one held-out third tells values of C apart as well as three would.
_ONE_FOLD_FROM = 5000
_BATCH_SIZE = 1_000_000

# A design, and the rows that each of its folds holds out, (folds, rows).
CVDesign = tuple[Design, np.ndarray]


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
        weights, axes = self.weights.astype(float), self.basis.axes
        return weights if axes is None else np.column_stack([weights[:, :-1] @ axes.T, weights[:, -1]])


@dataclass(frozen=True)
class LogisticLearner:
    """With `adaptive_penalty`, a column is penalised less the more it says about the subproblem."""

    C: float | np.ndarray | None = None  # an array has one for each subproblem
    find_basis: Callable[[Matrix], Basis] = linear_basis
    path: np.ndarray = field(default_factory=C_PATH.copy)
    tolerance: float = 0.002
    adaptive_penalty: bool = False

    def fit(
        self, X: Matrix, Y: np.ndarray, problems: Sequence[Subproblem], folds: np.ndarray, held_out: bool
    ) -> FittedLogistic:
        given = sorted({label for problem in problems for label in problem.given})
        held = folds == np.unique(folds[folds >= 0])[:, None]
        if len(folds) >= _ONE_FOLD_FROM and not held_out:
            held = held[:1]
        basis, design, cv_designs = self._designs(X, Y, given, held)
        sizes = [1 if len(problem.states) == 2 else len(problem.states) for problem in problems]
        ends = np.cumsum(sizes)
        spans = [slice(end - size, end) for size, end in zip(sizes, ends, strict=True)]
        weights = np.empty((ends[-1], len(design.means)), np.float32)
        fixed = np.full(len(problems), self.C, float)
        chosen, out_of_fold, done = np.empty(len(problems)), {}, 0
        for members in _batches(sizes, len(held) * max(design.matrix.shape)):
            share = len(members) * sizes[members[0]] / ends[-1]
            with progress.stage(done, done + share):
                batch = _batch([problems[index] for index in members], given, len(design.means))
                fitted, chosen[members], logits = self._solve(
                    design, cv_designs, batch, fixed[members], held_out
                )
            done += share
            for place, index in enumerate(members):
                weights[spans[index]] = fitted[:, place]
                if held_out:
                    out_of_fold[index] = _probabilities(logits[:, place])
        return FittedLogistic(
            basis, weights, spans, given, chosen, [out_of_fold[i] for i in sorted(out_of_fold)]
        )

    def _designs(
        self, X: Matrix, Y: np.ndarray, given: list[int], held: np.ndarray
    ) -> tuple[Basis, Design, list[CVDesign]]:
        basis = self.find_basis(X)
        # Labels enter as plain 0/1. Scaled down with the features, a chain would be nearly BR.
        design = Design(side_by_side([basis(X), Y[:, given].astype(np.float32)]))
        return basis, design, [(design, held)]

    def _solve(
        self, design: Design, cv_designs: list[CVDesign], batch: Batch, C: np.ndarray, held_out: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        start, logits = frequency_start(batch), np.empty(0)
        if self.C is None or held_out:
            fits = [FoldFits(*cv_design, batch, self.adaptive_penalty) for cv_design in cv_designs]
            choice = choose_C(fits, batch, self.path if self.C is None else C[:1])
            C, logits = choice.C, choice.held_out_logits
            if fits[0].design is design:
                start = choice.weights
        if self.adaptive_penalty:
            batch = with_adaptive_penalty(design, batch)
        weights, _ = minimise(design, batch, C, start, self.tolerance)
        return design.uncentred(weights), C, logits


def _batches(sizes: list[int], cost: int) -> Iterator[list[int]]:
    """Subproblems with as many classes as each other, few enough at a time to stay in cache."""
    by_size = defaultdict(list)
    for index, size in enumerate(sizes):
        by_size[size].append(index)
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
