"""The features or words that count most in one row's log odds under a linear model."""

import re
from collections import defaultdict
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from cml_core.components.columns import Source
from cml_core.components.encoding import FeatureEncoder
from cml_core.components.text import words_of

_LEAST_LOG_ODDS = 0.1
_LEAST_SHARE_OF_LARGEST = 0.2
_LEAST_BAG = 50
_MISSING_WORDS = 3
# They may weigh much, but tell a reader nothing, so they are named only for want of other terms.
_LITTLE_WORDS = {word for word in ENGLISH_STOP_WORDS if len(word) <= 3}
_EDGE_PUNCTUATION = re.compile(r"^\W+|\W+$")
_LONGEST_WORD = 30


class Contributions:
    """A term is a weight times an encoded value: a number's distance from its usual value, a category that
    the row has, or a word that it holds. A piece of a word counts for the row's words that contain it.

    `weights` is (labels, encoded columns).
    """

    def __init__(self, encoder: FeatureEncoder, weights: np.ndarray, features: Any) -> None:
        self._weights = weights
        self._features = features
        self._encoded = sparse.csr_array(encoder.transform(features))
        self._sources = [Source(*line) for line in encoder.feature_sources().itertuples(index=False)]
        self._has_several_texts = len({each.column for each in self._sources if each.kind == "word"}) > 1

    def chief(self, row: int, label: int, sign: int, most: int = 3) -> list[tuple[str, float]]:
        """List the largest terms for (`sign` 1) or against (-1) a label, with their log odds."""
        terms = self._terms(row, label)
        least = max(_LEAST_LOG_ODDS, _LEAST_SHARE_OF_LARGEST * max(map(abs, terms.values()), default=0))
        large = sorted(
            (each for each in terms if sign * terms[each] >= least), key=lambda each: -abs(terms[each])
        )
        telling = [each for each in large if not _is_little(each)] or large
        return [(self._name(row, each), terms[each]) for each in telling[:most]]

    def missing_words(self, row: int, label: int) -> list[str]:
        """List the words that speak most for a label, if the row has none of them."""
        weights = self._weights[label, : len(self._sources)] * self._is_telling_word
        best = np.argsort(-weights, kind="stable")[:_MISSING_WORDS]
        usual = best[weights[best] > _LEAST_SHARE_OF_LARGEST * self._weights[label].max(initial=0)]
        if np.isin(usual, self._encoded.indices[self._span(row)]).any():
            return []
        return [self._quoted(self._sources[place]) for place in usual]

    def _span(self, row: int) -> slice:
        return slice(*self._encoded.indptr[row : row + 2])

    def _terms(self, row: int, label: int) -> dict[Source, float]:
        places = self._encoded.indices[self._span(row)]
        values = self._weights[label, places] * self._encoded.data[self._span(row)]
        tokens: dict[Any, list[str]] = {}
        terms = defaultdict[Source, float](float)
        for place, value in zip(places.tolist(), values.tolist(), strict=True):
            source = self._sources[place]
            if source.kind in ("word", "letters"):
                if source.column not in tokens:
                    tokens[source.column] = str(self._features[source.column].iloc[row]).lower().split()
                holders = _words_holding(source, tokens[source.column])
                for word in holders:
                    terms[Source(source.column, "word", word)] += value / len(holders)
            elif source.kind == "embedding":
                terms[source._replace(value=None)] += value
            else:
                terms[source] += value
        return terms

    @cached_property
    def _numbers_are_words(self) -> bool:
        """A bag of words may also arrive as numbers, of which most are mostly zero."""
        filled = np.bincount(self._encoded.indices, minlength=len(self._sources))
        is_number = np.array([source.kind == "number" for source in self._sources], bool)
        mostly_zero = (filled[: len(is_number)][is_number] < self._encoded.shape[0] / 4).sum()
        return bool(mostly_zero > max(is_number.sum() / 2, _LEAST_BAG))

    @cached_property
    def _is_telling_word(self) -> np.ndarray:
        kinds = ("word", "number") if self._numbers_are_words else ("word",)
        return np.array([each.kind in kinds and not _is_little(each) for each in self._sources], bool)

    def _quoted(self, source: Source) -> str:
        if source.kind != "word":
            return f"“{source.column}”"
        return f"“{source.value}” in {source.column}" if self._has_several_texts else f"“{source.value}”"

    def _name(self, row: int, source: Source) -> str:
        if source.kind == "word":
            return self._quoted(source)
        if source.kind == "embedding":
            return f"the meaning of {source.column}"
        if source.kind == "category" or not isinstance(self._features, pd.DataFrame):
            return source.name
        number = self._features[source.column].iloc[row]
        if pd.isna(number):
            return f"{source.name} = missing"
        if self._numbers_are_words and number == 1:
            return self._quoted(source)
        return f"{source.name} = {float(number):.6g}"


def _words_holding(source: Source, tokens: list[str]) -> list[str]:
    """Find the words of a text that a word or a piece came from. A lone space belongs to none."""
    term = str(source.value)
    if source.kind == "word":
        holders = [token for token in tokens if term in token and term in words_of(token)]
    else:
        holders = [token for token in tokens if term.strip() and term in f" {token} "]
    # In a script without spaces a token is a whole clause, and the piece itself says more.
    return [
        term.strip() if len(token) > _LONGEST_WORD else _EDGE_PUNCTUATION.sub("", token) or token
        for token in holders
    ]


def _is_little(source: Source) -> bool:
    return source.kind == "word" and source.value in _LITTLE_WORDS
