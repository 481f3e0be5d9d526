"""The base learners by name, and the loop that lets any scikit-learn classifier be one."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.base import clone, is_regressor
from sklearn.ensemble import RandomForestClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import has_fit_parameter

from cml_core import progress
from cml_core.components.arrays import Matrix, chunks, side_by_side
from cml_core.components.bases import kernel_basis
from cml_core.components.component import FittedSubproblems, Learner, Predictor, Subproblem
from cml_core.components.logistic import LogisticLearner, linear_learner
from cml_core.components.svm import CoupledSVM
from cml_core.errors import SettingError
from cml_core.parallel import thread_map, use_threads

BASE_LEARNERS = ("logistic", "rbf", "svm", "forest")

_MOST_DENSE_CELLS = 250_000_000


def make_learner(
    choice: Any, C: float | None, rng: np.random.Generator, decisions_only: bool, has_text: bool
) -> Learner:
    """Build the base learner.

    `decisions_only`: the method needs decisions from its binary subproblems, not probabilities.
    """
    seed = int(rng.integers(2**31))
    if not isinstance(choice, str):
        if _tags(choice) and is_regressor(choice):
            raise SettingError(f"base_learner must be a classifier, and {type(choice).__name__} is not one.")
        return LoopedLearner(choice, seed)
    if choice == "logistic":
        return linear_learner(C, has_text=has_text)
    if choice == "rbf":
        return LogisticLearner(C, partial(kernel_basis, rng=np.random.default_rng(seed)))
    if choice == "forest":
        return LoopedLearner(RandomForestClassifier(100), seed, is_thread_safe=True)
    svm = LoopedLearner(CoupledSVM(C), seed, is_thread_safe=True)
    return svm if decisions_only else _ByClassCount(binary=LogisticLearner(C), other=svm)


def needs_non_negative(choice: Any) -> bool:
    """Say whether this base learner, or a step in it, reads counts, as `MultinomialNB` does."""
    parts = [choice, *choice.get_params().values()] if hasattr(choice, "get_params") else []
    return any(tags.input_tags.positive_only for tags in map(_tags, parts) if tags)


def seeded_clone(estimator: Any, seed: int) -> Any:
    """Copy an estimator, and seed every `random_state` in it that was left unset, its splitters' too."""
    model = clone(estimator)  # this copies the splitters as well
    for name, value in model.get_params().items():
        if name.rpartition("__")[2] == "random_state" and value is None:
            model.set_params(**{name: seed})
        elif hasattr(value, "get_n_splits") and getattr(value, "random_state", seed) is None:
            value.random_state = seed
    return model


def takes_weights(choice: Any) -> bool:
    """Say whether this base learner can weigh its rows."""
    return isinstance(choice, str) or (
        has_fit_parameter(choice, "sample_weight") and not _is_binary_only(choice)
    )


def _is_binary_only(model: Any) -> bool:
    tags = _tags(model)
    return bool(tags and tags.classifier_tags and not tags.classifier_tags.multi_class)


def _tags(model: Any) -> Tags | None:
    return get_tags(model) if hasattr(model, "__sklearn_tags__") and not isinstance(model, type) else None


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
        if self.model is None:
            probabilities[:, self.seen] = 1
        else:
            for rows in chunks(X.shape[0], X.shape[1], 20_000_000):  # they may have to be made dense
                inputs = _inputs(self.model, X[rows], None if labels is None else labels[rows], self.given)
                probabilities[rows, self.seen] = np.nan_to_num(self._of_seen(inputs))
        # No class is impossible: logarithms of these tables are taken.
        probabilities += 0.01 / (self.n_rows + 1)
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    def _of_seen(self, X: Matrix) -> np.ndarray:
        if hasattr(self.model, "predict_proba"):
            return self.model.predict_proba(X)
        if not hasattr(self.model, "decision_function"):
            return self.model.predict(X).reshape(-1, 1) == np.arange(len(self.seen))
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
    is_thread_safe: bool = False

    def fit(
        self, X: Matrix, Y: np.ndarray, problems: Sequence[Subproblem], folds: np.ndarray, held_out: bool
    ) -> _FittedLoop:
        def out_of_fold(problem: Subproblem) -> np.ndarray:
            probabilities = np.empty((len(Y), len(problem.states)))
            for fold in np.unique(folds[folds >= 0]):
                held = np.flatnonzero(folds == fold)
                classifier = self._fit_one(X, Y, problem, problem.row_weights * (folds != fold), folds)
                probabilities[held] = classifier(X[held], Y[held])
            return probabilities

        # Somebody else's classifier may draw from a generator that all threads share, as LIBLINEAR does.
        with nullcontext() if self.is_thread_safe else use_threads(1):
            with progress.stage(0, 1 / 3 if held_out else 1):
                classifiers = thread_map(
                    lambda one: self._fit_one(X, Y, one, one.row_weights, folds), problems
                )
            with progress.stage(1 / 3 if held_out else 1, 1):
                return _FittedLoop(classifiers, thread_map(out_of_fold, problems if held_out else []))

    def _fit_one(
        self, X: Matrix, Y: np.ndarray, problem: Subproblem, weights: np.ndarray, folds: np.ndarray
    ) -> _Classifier:
        options = {}
        if (weights % 1 == 0).all():  # repeated rows suit every classifier, and weights only some
            rows = np.repeat(np.arange(len(Y)), weights.astype(int))
        else:
            rows = np.flatnonzero(weights)
            options["sample_weight"] = weights[rows]
        if isinstance(self.prototype, CoupledSVM):
            options["folds"] = folds[rows]
        seen, target, counts = np.unique(problem.target[rows], return_inverse=True, return_counts=True)
        model = self._new_model(len(seen)) if len(seen) > 1 else None
        if model is not None:
            inputs = _inputs(model, X[rows], Y[rows], problem.given)
            try:
                model.fit(inputs, target, **options)
            except ValueError as error:
                raise SettingError(
                    f"The base learner {type(self.prototype).__name__} failed on a subproblem of "
                    f"{len(rows):,} rows, of which the rarest class has {counts.min():,}: {error}"
                ) from error
        return _Classifier(model, seen, len(problem.states), len(rows), problem.given)

    def _new_model(self, n_classes: int) -> Any:
        model = seeded_clone(self.prototype, self.seed)
        for name in model.get_params():
            if name.endswith("decision_function_shape"):  # margins are read as one for each class
                model.set_params(**{name: "ovr"})
        return OneVsRestClassifier(model) if _is_binary_only(model) and n_classes > 2 else model


def _inputs(model: Any, X: Matrix, labels: np.ndarray | None, given: tuple[int, ...]) -> Matrix:
    X = side_by_side([X, labels[:, given].astype(float)]) if given and labels is not None else X
    if not sparse.issparse(X):
        return X
    if (tags := _tags(model)) and tags.input_tags.sparse:  # trees and SVMs take only 32-bit indices
        return sparse.csr_array((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)
    if X.shape[0] * X.shape[1] > _MOST_DENSE_CELLS:
        raise SettingError(
            f"The base learner {type(model).__name__} takes no sparse features, and {X.shape[0]:,} rows of "
            f"{X.shape[1]:,} are too many to make dense. Use fewer rows, or another base learner."
        )
    return X.toarray()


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
