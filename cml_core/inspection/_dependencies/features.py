"""Which features or words lie behind a label, a pair of labels, or a set of rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cml_core.components.arrays import column_variances, dense
from cml_core.data.frames import is_sparse
from cml_core.data.messages import suggestion
from cml_core.errors import SettingError
from cml_core.inspection._dependencies.pair_tests import ratio
from cml_core.inspection._label_models import checked_inputs, encoded_columns
from cml_core.methods import make_model

# A feature is named if it has at least this part of the chief one's share.
_WORTH_NAMING = 0.15
# In standard errors and in standard deviations: what it takes for a feature to set rows apart.
_SURE, _NOTICEABLE = 3, 0.2


class FeatureEffects:
    """A linear model of each label. A term is a number, a whole category column, or one word."""

    def __init__(
        self, features: Any, labels: np.ndarray, text_columns: Sequence[str], random_state: int | None
    ) -> None:
        model = make_model("br", random_state=random_state, text_columns=text_columns).fit(features, labels)
        self._columns = columns = encoded_columns(model.encoder_)
        self._encoded = model.encoder_.transform(features)[:, : len(columns)].astype(np.float32)
        self._weights = model.feature_weights().to_numpy(np.float32)
        logits = self._encoded @ self._weights.T
        self._covariances = (self._encoded.T @ (logits - logits.mean(axis=0))).T / len(labels)
        is_word = (columns.kind == "word").to_numpy()
        self._term_of = pd.factorize(
            columns.column.astype(object).mask(is_word, pd.Series(zip(columns.index)))
        )[0]
        self.terms = columns[~pd.Index(self._term_of).duplicated()].reset_index(drop=True)
        self.terms["name"] = self.terms.name.where(self.terms.kind == "word", self.terms.column.map(str))
        # A sparse file's columns are a bag of words in all but name.
        bag = (
            [name for name, column in features.items() if is_sparse(column)]
            if hasattr(features, "columns")
            else []
        )
        self._is_word = is_word | columns.column.isin(bag).to_numpy()

    def _by_term(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._term_of, values, len(self.terms))

    def covariance(self, i: int, j: int) -> np.ndarray:
        """Each term's part of the covariance of two labels' logits.

        With weights u and v, and the features' covariance S, column k has (u_k (Sv)_k + v_k (Su)_k) / 2.
        """
        weights, covariances = self._weights, self._covariances
        return self._by_term(weights[i] * covariances[j] + weights[j] * covariances[i]) / 2

    def chief(self, parts: np.ndarray, most: int) -> list[int]:
        """The terms with the largest parts."""
        best = np.argsort(-parts, kind="stable")[:most]
        return [int(term) for term in best if parts[term] > _WORTH_NAMING * max(parts[best[0]], 0)]

    def names(self, terms: Sequence[int]) -> list[str]:
        return self.terms.name.to_numpy()[list(terms)].tolist()

    def of_label(self, label: int, most: int) -> list[str]:
        """What makes a label likelier: higher age, sex = female, “refund”."""
        weights = self._weights[label]
        parts = weights * self._covariances[label] * ~(self._is_word & (weights < 0))
        phrases = []
        for term in self.chief(self._by_term(parts), most):
            members = np.flatnonzero(self._term_of == term)
            column = members[weights[members].argmax()]
            name = self._columns.name[column]
            is_amount = self._columns.kind[column] == "number" and not self._is_word[column]
            phrases.append(f"{'higher' if weights[column] > 0 else 'lower'} {name}" if is_amount else name)
        return phrases

    def values(self, term: int, features: pd.DataFrame) -> pd.Series:
        """A term's value in each row. A word is absent or present."""
        column = int((self._term_of == term).argmax())
        if not self._is_word[column]:
            return features[self.terms.column[term]].reset_index(drop=True)
        is_present = dense(self._encoded[:, [column]]).ravel() != 0
        return pd.Series(pd.Categorical.from_codes(is_present.astype(int), ["absent", "present"]))

    def set_apart(self, rows: np.ndarray, most: int) -> tuple[list[Any], list[str], list[str]]:
        """What tells these rows from the rest: some columns, some words, and each row's own telling words."""
        chosen, total = self._encoded[rows], self._encoded.shape[0]
        if not 0 < len(rows) < total:
            return [], [], [""] * len(rows)
        shift = (chosen.mean(axis=0) - self._encoded.mean(axis=0)) / (1 - len(rows) / total)
        shift = ratio(shift, np.sqrt(column_variances(self._encoded)))
        strength = np.where(self._is_word, shift * ((chosen != 0).sum(axis=0) > 1), abs(shift))
        order = np.argsort(-strength, kind="stable")
        least = max(_NOTICEABLE, _SURE * np.sqrt(1 / len(rows) + 1 / (total - len(rows))))
        telling = order[strength[order] > least]
        columns = self._columns.column.to_numpy()[telling[~self._is_word[telling]]]
        words = order[self._is_word[order] & (strength[order] > 0)]
        names, held = self._columns.name.to_numpy(), sparse.csr_array(chosen[:, words]).sorted_indices()
        own = [
            ", ".join(names[words[each[: 2 * most]]]) for each in np.split(held.indices, held.indptr[1:-1])
        ]
        return list(dict.fromkeys(columns))[:most], list(names[telling[self._is_word[telling]][:most]]), own


def explain_pair(
    features: Any,
    labels: Any,
    a: Any,
    b: Any,
    *,
    text_columns: Sequence[str] | None = None,
    random_state: int | None = 0,
) -> pd.Series:
    """Which features make two labels go together, or apart.

    Each label gets a logistic regression, and the covariance of the two logits is shared out among the
    features. The shares add up to 1, and that of a feature which works against the rest is negative.
    They mean little for a pair that the features do not explain: `inspection.dependencies` says which.

    Parameters
    ----------
    features : DataFrame, array or sparse matrix
    labels : DataFrame, array or sparse matrix
        0, 1, or NaN for unknown.
    a, b : name or int
        The two labels, by position for an array.
    text_columns : list of str or None
        The columns to read as words. By default, those that hold free text.
    random_state : int or None
        Seeds the choice of the penalty.

    Returns
    -------
    Series
        The shares, largest first, by column name (x0, x1, ... for an array), and by word for a text column.

    Examples
    --------
    >>> from cml_core import load_sample
    >>> data = load_sample("hobbies")
    >>> explain_pair(data.features, data.labels, "gardening", "bridge").index[0]
    'age'
    """
    features, matrix, names, text_columns = checked_inputs(features, labels, text_columns)
    pair = positions(names.tolist(), [a, b])
    effects = FeatureEffects(features, matrix[:, pair], text_columns, random_state)
    parts, terms = effects.covariance(0, 1), effects.terms
    index = terms.column.astype(object).mask(terms.kind == "word", terms.term)
    index = index.mask(index.duplicated(keep=False) & (terms.kind == "word"), terms.name)
    shares = pd.Series(ratio(parts, np.full(len(parts), parts.sum())), index.tolist(), name="share")
    return shares.sort_values(ascending=False, kind="stable")


def positions(names: Sequence[Any], wanted: Sequence[Any]) -> list[int]:
    """Where some different labels are among `names`."""
    for name in wanted:
        if name not in names:
            raise SettingError(f"There is no label {name!r}.{suggestion(str(name), map(str, names))}")
    if len(set(wanted)) < len(wanted):
        raise SettingError(f"Name different labels, not {wanted[0]!r} twice.")
    return [names.index(name) for name in wanted]
