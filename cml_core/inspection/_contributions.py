"""The features or words that count most in one row's log odds under a linear model."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from cml_core.components.encoding import FeatureEncoder
from cml_core.inspection._label_models import encoded_columns

_LEAST_LOG_ODDS = 0.1
_LEAST_SHARE_OF_LARGEST = 0.2
_LEAST_BAG = 50
# They may weigh much, but tell a reader nothing, so they are named only for want of other terms.
_LITTLE_WORDS = [word for word in ENGLISH_STOP_WORDS if len(word) <= 3]


class Contributions:
    """A term is a weight times an encoded value: a number's distance from its usual value, a category that
    the row has, or a word that it holds. `weights` is (labels, encoded columns)."""

    def __init__(self, encoder: FeatureEncoder, weights: np.ndarray, features: Any) -> None:
        self._weights, self._features = weights, features
        self._encoded = sparse.csr_array(encoder.transform(features))
        columns = encoded_columns(encoder)
        self._columns = columns[["column", "kind", "name"]].to_numpy()
        self._is_little = ((columns.kind == "word") & columns.term.isin(_LITTLE_WORDS)).to_numpy()

    def chief(self, row: int, label: int, sign: int, most: int = 3) -> list[tuple[str, float]]:
        """The largest terms for (`sign` 1) or against (-1) a label, with their log odds."""
        span = slice(*self._encoded.indptr[row : row + 2])
        places = self._encoded.indices[span]
        terms = self._weights[label, places] * self._encoded.data[span]
        least = max(_LEAST_LOG_ODDS, _LEAST_SHARE_OF_LARGEST * abs(terms).max(initial=0))
        order = [k for k in np.argsort(-sign * terms, kind="stable") if sign * terms[k] >= least]
        order = [k for k in order if not self._is_little[places[k]]] or order
        return [(self._name(row, places[k]), float(terms[k])) for k in order[:most]]

    def missing_words(self, row: int, label: int) -> list[str]:
        """The words that speak most for a label, if the row has none of them."""
        weights = self._weights[label] * (self._is_word & ~self._is_little)
        best = np.argsort(-weights, kind="stable")[:3]
        usual = best[weights[best] > _LEAST_SHARE_OF_LARGEST * self._weights[label].max(initial=0)]
        held = self._encoded.indices[slice(*self._encoded.indptr[row : row + 2])]
        return [] if np.isin(usual, held).any() else [self._word(place) for place in usual]

    @cached_property
    def _is_word(self) -> np.ndarray:
        """A bag of words may also arrive as numbers, of which most are mostly zero."""
        kinds, filled = self._columns[:, 1], np.bincount(self._encoded.indices, minlength=len(self._columns))
        is_number = kinds == "number"
        is_bag = (filled[is_number] < self._encoded.shape[0] / 4).sum() > max(is_number.sum() / 2, _LEAST_BAG)
        return (kinds == "word") | (is_number & is_bag)

    def _word(self, place: int) -> str:
        _, kind, name = self._columns[place]
        return name if kind == "word" else f"“{name}”"

    def _name(self, row: int, place: int) -> str:
        column, kind, name = self._columns[place]
        if kind != "number" or not isinstance(self._features, pd.DataFrame):
            return str(name)
        number = self._features[column].iloc[row]
        if pd.isna(number):
            return f"{name} = missing"
        return self._word(place) if self._is_word[place] and number == 1 else f"{name} = {float(number):.6g}"
