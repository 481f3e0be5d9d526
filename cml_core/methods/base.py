"""What every method shares: checking input, encoding, thresholds and predicting in blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from cml_core import progress
from cml_core.components.alignment import AS_COLUMNS, as_array, require_same_order
from cml_core.components.arrays import Matrix, chunks, dense
from cml_core.components.encoding import FeatureEncoder, Scaling
from cml_core.components.folds import INNER_FOLDS, Rows, cross_predict
from cml_core.components.imputation import with_samples
from cml_core.data.frames import take_rows
from cml_core.data.rows import row_weights
from cml_core.errors import DataError, SettingError, TooManyLabelsError
from cml_core.methods.parameters import estimator, parameters_of, python_setting, setting
from cml_core.methods.thresholds import TUNED, tune

_LEAST_WHOLE_SHARE = 0.5


@dataclass(frozen=True)
class Prediction:
    """0/1 decisions and scores in [0, 1], both (rows, labels)."""

    labels: np.ndarray
    scores: np.ndarray

    @classmethod
    def from_scores(cls, scores: np.ndarray) -> "Prediction":
        return cls(scores > 0.5, scores)


@estimator
class MultiLabelModel(ClassifierMixin, BaseEstimator):
    """A method implements `_fit` and `_predict`, on encoded features and an array of labels.

    The labels are 0/1 integers, or floats with NaN where some are unknown.

    >>> from cml_core import make_model
    >>> isinstance(make_model("cmm"), MultiLabelModel)
    True
    """

    threshold: str | float = setting(
        "auto",
        "Threshold",
        "auto is the method's own rule, usually 0.5. tuned is one cut for the best micro F1, per_label a cut "
        "for each label's F1, and cardinality predicts as many labels as training had. "
        "All are tuned on training rows only.",
        choices=("auto", 0.5, *TUNED),
        low=0.0,
        high=1.0,
    )
    text_columns: Sequence[str] = python_setting(
        (), "Columns to read as text, beside those that have that role."
    )
    random_state: Any = python_setting(None, "A seed, for the same result each time.")

    max_labels: ClassVar[int | None] = None
    probabilistic: ClassVar[bool] = True  # False where the scores are vote shares
    _limit_reason: ClassVar[str] = ""
    _needs_whole_sets: ClassVar[bool] = False

    @property
    def uses_weights(self) -> bool:
        """Whether a fit heeds a weight column. It does not with a base learner that takes no weights."""
        return True

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from features and labels.

        `X` is an array, a sparse matrix or a DataFrame, whose columns' roles are used.
        `y` is (rows, labels), with 0, 1, or NaN where a label is not known.
        """
        for parameter in parameters_of(self):
            parameter.check(getattr(self, parameter.name))
        X = _as_features(X)
        require_same_order(features=X, labels=y)
        Y, names = _checked_labels(y, X.shape[0])
        self.check_size(Y.shape[1])
        rng = _generator(self.random_state)
        is_tuned = self.threshold in TUNED
        self.__dict__.pop("thresholds_", None)  # a fit that fails leaves no mixture of two models
        self.label_names_ = names
        self.classes_ = np.tile([0, 1], (len(names), 1))
        with progress.stage(0, 1 / 3 if is_tuned else 1):
            encoded = self._learn_encoding(X)
            # A wrapper leaves the encoding to its members.
            rows = Rows.of(X, None if encoded is X else encoded)
            heeded = rows if self.uses_weights else Rows(np.ones(len(Y)), rows.groups)
            self._fit_encoded(encoded, Y, rng, heeded)
        self.n_features_in_ = X.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = np.asarray(X.columns, dtype=object)
        self.thresholds_ = self._thresholds(X, Y, rng, rows)
        progress.report(1)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict each label as 0 or 1, (rows, labels)."""
        return self.predict_all(X).labels

    def predict_proba(self, X: Any) -> np.ndarray:
        """Predict values in [0, 1], (rows, labels). They are vote shares where `probabilistic` is False."""
        return self.predict_all(X).scores

    def predict_all(self, X: Any) -> Prediction:
        """Predict decisions and scores in one pass."""
        check_is_fitted(self)
        parts = [self._predict(block) for block in self._blocks(_as_features(X))]
        none = np.empty((0, len(self.label_names_)))
        scores = np.vstack([none, *(part.scores for part in parts)]).clip(0, 1)
        labels = np.vstack([none, *(part.labels for part in parts)])
        if self.thresholds_ is not None:
            labels = scores > self.thresholds_
        return Prediction(labels.astype(int), scores)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Give the share of rows whose known labels are all predicted rightly. A DataFrame's go by name."""
        require_same_order(features=X, labels=y)
        predicted = self.predict(X)
        Y, names = _checked_labels(y, len(predicted))
        if len(names) != len(self.label_names_):
            raise DataError(f"The model predicts {len(self.label_names_)} labels, not {len(names)}.")
        if isinstance(y, pd.DataFrame) and len(set(names) & set(self.label_names_)) == len(names):
            Y = Y[:, [names.index(name) for name in self.label_names_]]
        known = ~np.isnan(Y)
        if sample_weight is None:
            sample_weight = row_weights(X)
        weights = known.any(axis=1) * (1.0 if sample_weight is None else np.asarray(sample_weight, float))
        return float(np.average(((predicted == Y) | ~known).all(axis=1), weights=weights))

    def partial_labels_note(self, labels: Any) -> str | None:
        """Say what a method that needs whole label sets does with these labels, if some are unknown."""
        whole = ~pd.isna(dense(labels)).any(axis=1)
        if not self._needs_whole_sets or whole.all():
            return None
        found = f"This method needs whole label sets, and {whole.sum():,} of the {len(whole):,} rows have one"
        if whole.mean() >= _LEAST_WHOLE_SHARE:
            return f"{found}. It learns from those."
        return f"{found}. That is too few, so it draws each unknown label from a model of the known ones."

    def check_size(self, n_labels: int) -> None:
        """Raise `TooManyLabelsError` if fitting this many labels is beyond reason."""
        if self.max_labels is not None and n_labels > self.max_labels:
            raise TooManyLabelsError(
                f"{type(self).__name__} {self._limit_reason}, so it accepts at most {self.max_labels} "
                f"labels, not {n_labels}. Keep the {self.max_labels} most frequent labels.",
                self.max_labels,
            )

    def _fit_encoded(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator, rows: Rows) -> None:
        """Fit, after making the label sets whole if the method needs that."""
        whole = np.flatnonzero(~np.isnan(Y).any(axis=1))
        if not self._needs_whole_sets or len(whole) == len(Y):
            self._fit(X, Y, rng, rows)
        elif len(whole) >= _LEAST_WHOLE_SHARE * len(Y):
            self._fit(X[whole], Y[whole].astype(int), rng, rows.take(whole))
        else:
            with progress.stage(0, 0):
                drawn = with_samples(X, Y, rng, rows)
            self._fit(X, drawn, rng, rows)

    def _fit(self, X: Matrix, Y: np.ndarray, rng: np.random.Generator, rows: Rows) -> None:
        raise NotImplementedError

    def _predict(self, X: Matrix) -> Prediction:
        raise NotImplementedError

    def _numbers_per_row(self) -> int:
        """Estimate how many numbers predicting one row holds at once; it sets the size of a block."""
        return len(self.label_names_)

    def _fit_cost(self, rows: int, labels: int) -> float:
        """Give the work of a fit, counted in binary logistic regressions, for `estimate_seconds`."""
        return labels

    def _scaling(self) -> Scaling:
        return "standard"

    def _learn_encoding(self, X: Any) -> Matrix:
        self.encoder_ = FeatureEncoder(self._scaling(), self.text_columns)
        return self.encoder_.fit_transform(X)

    def _encode(self, X: Any) -> Matrix:
        check_is_fitted(self)
        return self.encoder_.transform(X)

    def _blocks(self, X: Any) -> Iterator[Matrix]:
        encoded = self._encode(X)
        for part in chunks(encoded.shape[0], self._numbers_per_row()):
            progress.report(1)  # lets a watcher cancel
            yield encoded[part]

    def _thresholds(self, X: Any, Y: np.ndarray, rng: np.random.Generator, rows: Rows) -> np.ndarray | None:
        if self.threshold == "auto":
            return None
        if not isinstance(self.threshold, str):
            return np.full(Y.shape[1], float(self.threshold))
        labelled = labelled_rows(Y)
        if len(labelled) < INNER_FOLDS:
            return np.full(Y.shape[1], 0.5)

        def predict(train: np.ndarray, held: np.ndarray) -> np.ndarray:
            model = clone(self).set_params(threshold="auto")
            model.fit(take_rows(X, labelled[train]), Y[labelled[train]])
            return model.predict_proba(take_rows(X, labelled[held]))

        scores = np.zeros(Y.shape)
        with progress.stage(1 / 3, 1):
            scores[labelled] = cross_predict(predict, rows.take(labelled).folds(rng))
        return tune(self.threshold, Y, scores, rows.weights)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "thresholds_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        tags.classifier_tags.multi_label = True
        tags.classifier_tags.multi_class = False
        return tags


def labelled_rows(Y: np.ndarray) -> np.ndarray:
    """Give the positions of the rows in which some label is known."""
    return np.flatnonzero(~np.isnan(Y).all(axis=1))


def label_frequencies(Y: np.ndarray, smoothing: float = 0.5, weights: np.ndarray | None = None) -> np.ndarray:
    """Give each label's share of the rows in which it is known, with `smoothing` imaginary rows each way."""
    weights = np.ones(len(Y)) if weights is None else weights
    return (weights @ (Y == 1) + smoothing) / (weights @ ~np.isnan(Y) + 2 * smoothing)


def _as_features(X: Any) -> Any:
    """Return a DataFrame, a CSR array or an array. A Series of text is a table of one column."""
    if isinstance(X, pd.DataFrame):
        return X
    if sparse.issparse(X):
        return sparse.csr_array(X)
    if isinstance(X, pd.Series) and pd.api.types.is_string_dtype(X.dropna()):
        return X.to_frame()
    array = as_array(X, "features")
    if array.dtype.kind in "OU" and array.ndim == 1 and any(isinstance(value, str) for value in array):
        raise DataError("Text goes in a DataFrame or a Series, as in pd.DataFrame({'text': texts}).")
    return array


def _generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise SettingError(
            f"random_state must be a whole number of at least 0, not {random_state!r}."
        ) from None


def _checked_labels(y: Any, rows: int) -> tuple[np.ndarray, list[str]]:
    if y is None:
        raise DataError("Fitting requires y to be passed, but the target y is None.")
    values = as_array(y, "labels")
    values = values[:, None] if values.ndim == 1 else values
    if values.ndim != 2 or not values.shape[1]:
        raise DataError(
            f"The labels must be a table with a column for each label, not of shape {values.shape}."
        )
    if len(values) != rows:
        raise DataError(f"There are {rows} rows of features but {len(values)} rows of labels.")
    names = [str(name) for name in (y.columns if isinstance(y, pd.DataFrame) else range(values.shape[1]))]
    unknown = pd.isna(values)
    if unknown.all():
        raise DataError("There are no rows with known labels, so there is nothing to learn from.")
    values = np.where(unknown, 0, values) if unknown.any() else values
    wrong = np.argwhere((values != 0) & (values != 1))
    if len(wrong):
        row, column = wrong[0]
        raise DataError(
            f"Label {names[column]!r} must be 0 or 1, or NaN if it is not known, "
            f"but row {row} holds {values[row, column]}. {AS_COLUMNS}"
        )
    values = (values == 1).astype(int)
    return (np.where(unknown, np.nan, values) if unknown.any() else values), names
