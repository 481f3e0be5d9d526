"""Any scikit-learn estimator for multi-label data, made to work like a built-in method."""

import hashlib
import inspect
import secrets
import sys
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold, PredefinedSplit, ShuffleSplit, StratifiedKFold, check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from cml_core import progress
from cml_core.components.arrays import dense
from cml_core.components.columns import TableColumns
from cml_core.components.folds import Rows
from cml_core.components.learners import seeded_clone
from cml_core.data.roles import Role, column_roles
from cml_core.errors import DataError, SettingError
from cml_core.methods import MultiLabelModel, Prediction

# Their versions are saved with the scores, which says as much as a digest of their code would.
_VERSIONED = ("builtins", "abc", "sklearn", "cml_core")
# Trees refuse what does not fit in 32 bits.
_LARGEST = float(np.finfo(np.float32).max)


class EstimatorAdapter:
    """Encodes the table for an estimator, and reads its scores in whichever form it gives them."""

    def __init__(self, estimator: Any, seed: int = 0) -> None:
        self.estimator = estimator
        self.seed = seed
        self.weights_keyword = _weights_keyword(estimator)
        self.uses_weights = bool(self.weights_keyword) or isinstance(_first_step(estimator), MultiLabelModel)
        self.probabilistic = gives_probabilities(estimator)

    def check_size(self, n_labels: int) -> None:
        for part in parts_of(self.estimator):
            if isinstance(part, MultiLabelModel):
                part.check_size(n_labels)

    def partial_labels_note(self, labels: pd.DataFrame) -> str | None:
        whole = int(labels.notna().all(axis=1).sum())
        note = f"It learns from the {whole:,} of {len(labels):,} rows whose labels are all known."
        return note if whole < len(labels) else None

    def fit(self, features: pd.DataFrame, labels: pd.DataFrame) -> Self:
        is_whole = labels.notna().all(axis=1).to_numpy()
        if not is_whole.any():
            raise DataError("No training row has all its labels known, which this estimator needs.")
        if not is_whole.all():
            features = features[is_whole]
            labels = labels[is_whole]
        self.label_names_ = [str(name) for name in labels.columns]
        self.columns_ = None if wants_table(self.estimator) else TableColumns(features)
        if self.columns_:
            self.imputer_ = SimpleImputer(keep_empty_features=True).fit(self.columns_.numbers(features))
        rows = Rows.of(features)
        if rows.groups is not None:
            self._keep_groups_whole(rows)
        options = {self.weights_keyword: rows.weights} if self.weights_keyword and rows.is_weighted else {}
        self._call("fit", self._input(features), labels.to_numpy(int), **options)
        self.best_params_ = getattr(_last_step(self.estimator), "best_params_", {})
        return self

    def predict(self, features: pd.DataFrame) -> np.ndarray:
        return self.predict_all(features).labels

    def predict_proba(self, features: pd.DataFrame) -> np.ndarray:
        return self.predict_all(features).scores

    def predict_all(self, features: pd.DataFrame) -> Prediction:
        X = self._input(features)
        shape = (len(features), len(self.label_names_))
        decisions = _as_shape(self._call("predict", X), shape, "predict")
        if not np.isin(decisions, (0, 1)).all():
            raise SettingError("The estimator's predict must give 0 or 1 for each label.")
        if hasattr(self.estimator, "predict_proba"):
            scores = _as_shape(self._positive_class(self._call("predict_proba", X)), shape, "predict_proba")
        elif hasattr(self.estimator, "decision_function"):
            margins = _as_shape(self._call("decision_function", X), shape, "decision_function")
            scores = 0.5 + np.arctan(margins) / np.pi  # unlike a sigmoid, it keeps large margins apart
        else:
            scores = decisions
        return Prediction(decisions.astype(int), scores)

    def _keep_groups_whole(self, rows: Rows) -> None:
        """Give a search that would split the rows by themselves as many folds of whole groups."""
        last = _last_step(self.estimator)
        cv = last.get_params(deep=False).get("cv", "none")
        if cv is None or isinstance(cv, int | KFold | StratifiedKFold | ShuffleSplit):
            folds = rows.folds(np.random.default_rng(self.seed), max(check_cv(cv).get_n_splits(), 2))
            last.set_params(cv=PredefinedSplit(folds))

    def _call(self, method: str, *arguments: Any, **options: Any) -> Any:
        """Call the estimator. A fault in the user's code is reported as theirs, not as the app's."""
        name = type(self.estimator).__name__
        try:
            return getattr(self.estimator, method)(*arguments, **options)
        except (progress.Cancelled, DataError, SettingError):
            raise
        except Exception as error:
            if method == "fit" and "1d array" in str(error):
                advice = "Wrap it in scikit-learn's OneVsRestClassifier, or make it the base_learner of br."
                raise SettingError(f"{name} takes one label only. {advice}") from error
            raise SettingError(f"{name}.{method} raised {error!r}.") from error

    def _input(self, features: pd.DataFrame) -> Any:
        if self.columns_ is None:
            if isinstance(_first_step(self.estimator), MultiLabelModel):
                return features
            # A ColumnTransformer's remainder would take these for features.
            hidden = [
                name for name, role in column_roles(features).items() if role in (Role.GROUP, Role.WEIGHT)
            ]
            return features.drop(columns=hidden)
        numbers = self.imputer_.transform(self.columns_.numbers(features))
        has_tags = hasattr(self.estimator, "__sklearn_tags__")
        if not (sparse.issparse(numbers) and has_tags and get_tags(self.estimator).input_tags.sparse):
            return dense(numbers).clip(-_LARGEST, _LARGEST)
        # Built from its parts, a csr_matrix takes the 32-bit indices that trees and SVMs insist on.
        rows = sparse.csr_array(numbers)
        return sparse.csr_matrix((rows.data.clip(-_LARGEST, _LARGEST), rows.indices, rows.indptr), rows.shape)

    def _positive_class(self, probabilities: Any) -> Any:
        """Read P(1) from one array, or from a list with a column for each class that a label had in
        training.
        """
        classes = getattr(self.estimator, "classes_", None)
        if not isinstance(probabilities, list) and np.ndim(probabilities) < 3:
            if len(self.label_names_) > 1 or np.ndim(probabilities) == 1:
                return probabilities
            probabilities = [dense(probabilities)]
            classes = None if classes is None else [classes]
        columns = []
        for label, table in enumerate(map(np.asarray, probabilities)):
            is_constant = table.shape[1] == 1 and classes is not None and np.size(classes[label]) == 1
            columns.append(table[:, -1] * (np.ravel(classes[label])[0] if is_constant else 1))  # type: ignore[index]
        return np.column_stack(columns)


def adapted(estimator: Any, seed: int) -> Any:
    """Make an unfitted, seeded copy that works like a built-in method."""
    model = seeded_clone(estimator, seed)
    return model if isinstance(model, MultiLabelModel) else EstimatorAdapter(model, seed)


def is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def parts_of(estimator: Any) -> list[Any]:
    """Give the estimator, and those inside it."""
    return [estimator, *filter(is_estimator, estimator.get_params().values())]


def gives_probabilities(estimator: Any) -> bool:
    is_voter = any(not getattr(part, "probabilistic", True) for part in parts_of(estimator))
    return hasattr(estimator, "predict_proba") and not is_voter


def wants_table(estimator: Any) -> bool:
    """Say whether it reads the DataFrame itself: by its kind, or by scikit-learn's tag for text or
    categories.
    """
    first = _first_step(estimator)
    tags = get_tags(first).input_tags if hasattr(first, "__sklearn_tags__") else None
    return isinstance(first, MultiLabelModel | ColumnTransformer) or bool(
        tags and (tags.string or tags.categorical)
    )


def code_digest(estimator: Any) -> str:
    """Hash the user's code, so that an earlier version's scores are not reused."""
    classes = [cls for part in parts_of(estimator) for cls in type(part).__mro__]
    sources = {_source(cls) for cls in classes if cls.__module__.partition(".")[0] not in _VERSIONED}
    return hashlib.sha256("".join(sorted(sources)).encode()).hexdigest()[:16] if sources else ""


@cache
def _source(cls: type) -> str:
    try:
        return inspect.getsource(sys.modules[cls.__module__])
    except (KeyError, OSError, TypeError):  # in a notebook, each run of a cell makes another class
        return secrets.token_hex()


def _last_step(estimator: Any) -> Any:
    return estimator[-1] if isinstance(estimator, Pipeline) else estimator


def _weights_keyword(estimator: Any) -> str | None:
    """Find the keyword under which `fit` takes the rows' weights, if it does."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = _weights_keyword(last)
        return inner and f"{name}__{inner}"
    wrapped = getattr(estimator, "estimator", None)
    can_pass_on = not is_estimator(wrapped) or has_fit_parameter(wrapped, "sample_weight")
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") and can_pass_on else None


def _first_step(estimator: Any) -> Any:
    """Give the part that is handed the features."""
    if isinstance(estimator, Pipeline):
        return _first_step(estimator.steps[0][1])
    inner = getattr(estimator, "estimator", None)
    return (
        _first_step(inner)
        if is_estimator(inner) and not isinstance(estimator, MultiLabelModel)
        else estimator
    )


def _as_shape(values: Any, shape: tuple[int, int], source: str) -> np.ndarray:
    array = np.asarray(dense(values), float)
    array = array[:, None] if array.ndim == 1 else array
    if array.shape != shape:
        raise SettingError(
            f"The estimator's {source} gave the shape {array.shape}, not (rows, labels) {shape}."
        )
    return array
