"""Which features or words lie behind a label, a pair of labels, or a set of rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from cml_core.components.arrays import Matrix, column_variances
from cml_core.components.component import subproblem
from cml_core.components.encoding import FeatureEncoder
from cml_core.components.folds import Rows
from cml_core.components.logistic import LogisticLearner
from cml_core.errors import DataError
from cml_core.methods.composite import univariate
from cml_core.network.inputs import checked_features, checked_labels, positions, with_periods
from cml_core.network.tables import ratio

# A feature is named if it has at least this part of the chief one's share.
_WORTH_NAMING = 0.15
# What it takes for a feature to set rows apart: in standard errors, and in standard deviations.
_SURE = 3
_NOTICEABLE = 0.2


class Telling(NamedTuple):
    columns: list[Any]
    words: list[str]


class FeatureEffects:
    """A linear model of each label on what a person can name: a number, a category column, or a word."""

    def __init__(
        self,
        encoder: FeatureEncoder,
        encoded: Matrix,
        labels: np.ndarray,
        rows: Rows,
        random_state: int | None,
    ) -> None:
        sources = encoder.feature_sources().rename_axis("name").reset_index()
        nameable = np.flatnonzero(sources.kind.isin(["number", "category", "word"]))
        self._encoded = encoded[:, nameable]
        self._columns = columns = sources.iloc[nameable].reset_index(drop=True)
        is_word = (columns.kind == "word").to_numpy()
        columns["name"] = columns.name.mask(is_word, "“" + columns.value.astype(str) + "”")
        # The columns of a sparse file are a bag of words in all but name.
        self._is_word = is_word | ((columns.kind == "number").to_numpy() & sparse.issparse(encoded))
        self._term_of = pd.factorize(
            columns.column.astype(object).mask(is_word, pd.Series(zip(columns.index)))
        )[0]
        self.terms = columns[~pd.Index(self._term_of).duplicated()].reset_index(drop=True)
        self.terms["name"] = self.terms.name.where(self.terms.kind == "word", self.terms.column.map(str))

        problems = [subproblem(component, labels, rows.weights) for component in univariate(labels.shape[1])]
        folds = rows.folds(np.random.default_rng(random_state))
        fitted = LogisticLearner().fit(self._encoded, labels, problems, folds, held_out=False)
        self._weights = fitted.input_weights()[:, : len(nameable)]
        logits = self._encoded @ self._weights.T
        self._covariances = (self._encoded.T @ (logits - logits.mean(axis=0))).T / len(labels)

    def _by_term(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._term_of, values, len(self.terms))

    def covariance(self, i: int, j: int) -> np.ndarray:
        """Share the covariance of two labels' logits out among the terms.

        With weights u and v, and the features' covariance S, column k has (u_k (Sv)_k + v_k (Su)_k) / 2.
        """
        one_way = self._weights[i] * self._covariances[j]
        other_way = self._weights[j] * self._covariances[i]
        return self._by_term(one_way + other_way) / 2

    def chief(self, parts: np.ndarray, most: int) -> list[str]:
        """Name the terms with the largest parts."""
        return self.terms.name.to_numpy()[_largest(parts, most)].tolist()

    def of_label(self, label: int, most: int) -> list[str]:
        """Name what makes a label likelier: higher age, sex = female, “refund”."""
        weights = self._weights[label]
        parts = weights * self._covariances[label] * ~(self._is_word & (weights < 0))
        phrases = []
        for term in _largest(self._by_term(parts), most):
            members = np.flatnonzero(self._term_of == term)
            column = members[weights[members].argmax()]
            name = self._columns.name[column]
            is_amount = self._columns.kind[column] == "number" and not self._is_word[column]
            phrases.append(f"{'higher' if weights[column] > 0 else 'lower'} {name}" if is_amount else name)
        return phrases

    def set_apart(self, rows: np.ndarray, most: int) -> Telling:
        """Find the columns and the words that tell these rows from the rest."""
        total = self._encoded.shape[0]
        if not 0 < len(rows) < total:
            return Telling([], [])
        chosen = self._encoded[rows]
        shift = (chosen.mean(axis=0) - self._encoded.mean(axis=0)) / (1 - len(rows) / total)
        shift = ratio(shift, np.sqrt(column_variances(self._encoded)))
        strength = np.where(self._is_word, shift * ((chosen != 0).sum(axis=0) > 1), abs(shift))
        order = np.argsort(-strength, kind="stable")
        least = max(_NOTICEABLE, _SURE * np.sqrt(1 / len(rows) + 1 / (total - len(rows))))
        telling = order[strength[order] > least]
        columns = self._columns.column.to_numpy()[telling[~self._is_word[telling]]]
        words = self._columns.name.to_numpy()[telling[self._is_word[telling]]]
        return Telling(list(dict.fromkeys(columns))[:most], words[:most].tolist())


def _largest(parts: np.ndarray, most: int) -> np.ndarray:
    best = np.argsort(-parts, kind="stable")[:most]
    return best[parts[best] > _WORTH_NAMING * parts.max(initial=0)]


def explain_pair(
    features: Any,
    labels: Any,
    a: Any,
    b: Any,
    *,
    text_columns: Sequence[str] | None = None,
    random_state: int | None = 0,
) -> pd.Series:
    """Find the features that make two labels go together, or apart.

    Each label gets a logistic regression, and the covariance of the two logits is shared out among the
    features. The shares add up to 1, and that of a feature which works against the rest is negative.
    They mean little for a pair that the features do not explain: `inspection.dependencies` says which.

    Args:
        features: A DataFrame, an array or a sparse matrix.
        labels: 0, 1, or NaN for unknown.
        a: One label, by name, or by position for an array.
        b: The other label.
        text_columns: Columns to read as words, besides those that hold free text.
        random_state: Seeds the choice of the penalty.

    Returns:
        The shares, largest first, by column name (x0, x1, ... for an array), and by word for a text column.

    >>> from cml_core import load_sample
    >>> data = load_sample("hobbies")
    >>> explain_pair(data.features, data.labels, "gardening", "bridge").index[0]
    'age'
    """
    matrix, names = checked_labels(labels)
    features = checked_features(features, labels)
    pair = positions(names, [a, b])
    encoder = FeatureEncoder(text_columns=text_columns or ())
    encoded = encoder.fit_transform(with_periods(features))
    if not column_variances(encoded).any():
        raise DataError("No feature varies, so none can explain a pair.")
    effects = FeatureEffects(encoder, encoded, matrix[:, pair], Rows.of(features), random_state)
    parts = effects.covariance(0, 1)
    terms = effects.terms
    index = terms.column.astype(object).mask(terms.kind == "word", terms.value)
    index = index.mask(index.duplicated(keep=False) & (terms.kind == "word"), terms.name)
    shares = pd.Series(ratio(parts, np.full(len(parts), parts.sum())), index.tolist(), name="share")
    return shares.sort_values(ascending=False, kind="stable")
