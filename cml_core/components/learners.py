"""The base learners by name, and the loop that lets any scikit-learn classifier be one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier

from cml_core import progress
from cml_core.components.arrays import Matrix, side_by_side
from cml_core.components.bases import kernel_basis
from cml_core.components.component import FittedSubproblems, Learner, Predictor, Subproblem
from cml_core.components.logistic import LogisticLearner
from cml_core.components.svm import CoupledSVM

BASE_LEARNERS = ("logistic", "rbf", "svm", "forest")


def make_learner(choice: Any, C: float | None, rng: np.random.Generator, decisions_only: bool) -> Learner:
    """`decisions_only`: the method needs decisions from its binary subproblems, not probabilities."""
    seed = int(rng.integers(2**31))
    if not isinstance(choice, str):
        return LoopedLearner(choice, seed)
    if choice == "logistic":
        return LogisticLearner(C)
    if choice == "rbf":
        return LogisticLearner(C, partial(kernel_basis, rng=np.random.default_rng(seed)))
    if choice == "forest":
        return LoopedLearner(RandomForestClassifier(100), seed)
    svm = LoopedLearner(CoupledSVM(C), seed)
    return svm if decisions_only else _ByClassCount(binary=LogisticLearner(C), other=svm)


@dataclass(frozen=True)
class _Classifier:
    """One subproblem's classifier, which may have seen only some of the classes."""

    model: Any
    seen: np.ndarray
    n_classes: int
    n_rows: int
    given: tuple[int, ...]

    def __call__(self, X: Matrix, labels: np.ndarray | None) -> np.ndarray:
        if labels is not None and labels.ndim > 2:
            stacked = labels.reshape(-1, labels.shape[-1])
            rows = np.arange(len(stacked)) % X.shape[0]
            # Many label settings agree on the few labels that this classifier reads.
            keys = np.column_stack([rows, stacked[:, self.given]])
            _, first, inverse = np.unique(keys, axis=0, return_index=True, return_inverse=True)
            return self(X[rows[first]], stacked[first])[inverse.ravel()].reshape(*labels.shape[:-1], -1)
        probabilities = np.zeros((X.shape[0], self.n_classes))
        probabilities[:, self.seen] = self._of_seen(_inputs(X, labels, self.given))
        # No class is impossible: logarithms of these tables are taken.
        probabilities += 0.01 / (self.n_rows + 1)
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def _of_seen(self, X: Matrix) -> np.ndarray | float:
        if self.model is None:
            return 1.0
        if hasattr(self.model, "predict_proba"):
            return self.model.predict_proba(X)
        if not hasattr(self.model, "decision_function"):
            return self.model.predict(X)[:, None] == self.seen
        margins = self.model.decision_function(X)
        return expit(np.column_stack([-margins, margins])) if margins.ndim == 1 else softmax(margins, axis=1)


@dataclass(frozen=True)
class _FittedLoop:
    classifiers: list[_Classifier]
    held_out: list[np.ndarray]

    def on(self, X: Matrix) -> Predictor:
        return lambda index, labels=None: self.classifiers[index](X, labels)


@dataclass(frozen=True)
class LoopedLearner:
    """Fits a clone of `prototype` to each subproblem in turn."""

    prototype: Any
    seed: int

    def fit(
        self, X: Matrix, Y: np.ndarray, problems: Sequence[Subproblem], folds: np.ndarray, held_out: bool
    ) -> _FittedLoop:
        classifiers, out_of_fold = [], []
        for index, problem in enumerate(problems):
            progress.report(index / len(problems))
            classifiers.append(self._fit_one(X, Y, problem, problem.row_weights))
            if held_out:
                out_of_fold.append(np.empty((len(Y), len(problem.states))))
                for fold in np.unique(folds[folds >= 0]):
                    held = np.flatnonzero(folds == fold)
                    classifier = self._fit_one(X, Y, problem, problem.row_weights * (folds != fold))
                    out_of_fold[-1][held] = classifier(X[held], Y[held])
        return _FittedLoop(classifiers, out_of_fold)

    def _fit_one(self, X: Matrix, Y: np.ndarray, problem: Subproblem, weights: np.ndarray) -> _Classifier:
        rows = np.repeat(np.arange(len(Y)), weights.astype(int))  # not every classifier takes weights
        seen, model = np.unique(problem.target[rows]), None
        if len(seen) > 1:
            model = clone(self.prototype)
            unseeded = [
                name
                for name, value in model.get_params().items()
                if name.endswith("random_state") and value is None
            ]
            model.set_params(**dict.fromkeys(unseeded, self.seed))
            model.fit(_inputs(X[rows], Y[rows], problem.given), problem.target[rows])
        return _Classifier(model, seen, len(problem.states), len(rows), problem.given)


def _inputs(X: Matrix, labels: np.ndarray | None, given: tuple[int, ...]) -> Matrix:
    X = side_by_side([X, labels[:, given].astype(float)]) if given and labels is not None else X
    if sparse.issparse(X):  # scikit-learn's trees and SVMs take only 32-bit indices
        return sparse.csr_array((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)
    return X


@dataclass(frozen=True)
class _FittedParts:
    parts: list[FittedSubproblems]
    places: list[tuple[int, int]]  # each subproblem's part, and its index there
    held_out: list[np.ndarray]

    def on(self, X: Matrix) -> Predictor:
        predictors = [part.on(X) for part in self.parts]
        return lambda index, labels=None: predictors[self.places[index][0]](self.places[index][1], labels)


@dataclass(frozen=True)
class _ByClassCount:
    """One learner for the binary subproblems and another for the rest."""

    binary: Learner
    other: Learner

    def fit(
        self, X: Matrix, Y: np.ndarray, problems: Sequence[Subproblem], folds: np.ndarray, held_out: bool
    ) -> _FittedParts:
        parts: list[FittedSubproblems] = []
        places: dict[int, tuple[int, int]] = {}
        done = 0
        for learner, is_binary in ((self.binary, True), (self.other, False)):
            members = [i for i, problem in enumerate(problems) if (len(problem.states) == 2) == is_binary]
            if members:
                places |= {index: (len(parts), place) for place, index in enumerate(members)}
                with progress.stage(done / len(problems), (done + len(members)) / len(problems)):
                    parts.append(learner.fit(X, Y, [problems[i] for i in members], folds, held_out))
                done += len(members)
        ordered = [places[index] for index in range(len(problems))]
        return _FittedParts(parts, ordered, [parts[part].held_out[i] for part, i in ordered if held_out])
