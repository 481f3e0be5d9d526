"""A column of text as numbers: its words, the pieces of its words and, if asked, a sentence embedding."""

import re
from collections.abc import Callable
from itertools import chain, repeat
from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from cml_core.components.arrays import Matrix, side_by_side
from cml_core.components.embedding import embed
from cml_core.data.roles import Role, column_roles

TextKind = Literal["word", "letters", "embedding"]

# Single characters catch "?" and emoji, and the scripts that put no spaces between words.
_PIECE_LENGTHS = (1, 2, 3, 4)
# The length of each part of a row, before the whole is scaled.
_WORD_LENGTH = 0.7
_PIECE_LENGTH = 1.0
_EMBEDDING_LENGTH = 1.3
_SAMPLED_TEXTS = 300
_SAMPLED_LENGTH = 5000

_WORD = re.compile(r"\w\w+")


def words_of(token: str) -> list[str]:
    return _WORD.findall(token.lower())


def pieces_of(token: str) -> list[str]:
    """List a token's character n-grams, with a space for its start and its end."""
    padded = f" {token.lower()} "
    return [padded[start : start + n] for n in _PIECE_LENGTHS for start in range(len(padded) - n + 1)]


# For words and then pieces: how to find them, the most that are kept, and the fewest rows that must have one.
_TERMS = ((words_of, 20_000, 1), (pieces_of, 15_000, 3))


class TextColumn:
    """TF-IDF weights of the words and pieces that the training rows hold, then any embedding."""

    def __init__(self, column: pd.Series, model: str | None = None) -> None:
        texts = _texts(column)
        self.model = model
        self._words, self._pieces = (_Terms(texts, *kind) for kind in _TERMS)
        # A word then counts about as much as a 0/1 column of the table beside it.
        self._scale = np.sqrt(self._words.terms_a_row) / np.hypot(_WORD_LENGTH, _PIECE_LENGTH)
        self._embedding_width = embed(texts, model).shape[1] if model else 0

    def terms(self) -> list[tuple[TextKind, str]]:
        """Name each column of `numbers`. A space in a piece is the start or the end of its word."""
        names: dict[TextKind, list[str]] = {
            "word": self._words.names,
            "letters": self._pieces.names,
            "embedding": [str(axis + 1) for axis in range(self._embedding_width)],
        }
        return [(kind, name) for kind, own in names.items() for name in own]

    def numbers(self, column: pd.Series) -> Matrix:
        texts = _texts(column)
        parts = [_WORD_LENGTH * self._words.weights(texts), _PIECE_LENGTH * self._pieces.weights(texts)]
        if self.model:
            parts.append(_EMBEDDING_LENGTH * embed(texts, self.model))
        return self._scale * side_by_side(parts)


class _Terms:
    """The commonest terms that `split` finds in the training texts, and their TF-IDF weights."""

    def __init__(
        self, texts: list[str], split: Callable[[str], list[str]], most: int, least_rows: int
    ) -> None:
        self._split = split
        counts, names = _count_terms(texts, split)
        rows_with_term = np.bincount(counts.indices, minlength=len(names))
        commonest = np.argsort(-rows_with_term, kind="stable")[:most]
        kept = np.sort(commonest[rows_with_term[commonest] >= least_rows])
        self.names: list[str] = [names[term] for term in kept]
        self.terms_a_row = max(
            rows_with_term[kept].sum() / max(np.count_nonzero(np.diff(counts.indptr)), 1), 1
        )
        self._tf_idf = TfidfTransformer(sublinear_tf=True).fit(counts[:, kept]) if len(kept) else None

    def weights(self, texts: list[str]) -> Matrix:
        if self._tf_idf is None or not texts:
            return sparse.csr_array((len(texts), len(self.names)))
        counts, _ = _count_terms(texts, self._split, self.names)
        return sparse.csr_array(self._tf_idf.transform(counts))


def _count_terms(
    texts: list[str], split: Callable[[str], list[str]], names: list[str] | None = None
) -> tuple[Matrix, list[str]]:
    """Count each term in each text. Splitting each distinct token only once is several times quicker."""
    tokens_in_texts, tokens = _count(texts, str.split)
    terms_in_tokens, names = _count(tokens, split, names)
    return tokens_in_texts @ terms_in_tokens, names


def _count(
    texts: list[str], split: Callable[[str], list[str]], names: list[str] | None = None
) -> tuple[Matrix, list[str]]:
    """Count the `names` that `split` finds in each text, or all that it finds, in alphabetical order."""
    found = list(map(split, texts))
    terms = list(chain.from_iterable(found))
    names = sorted(set(terms)) if names is None else names
    position = {name: place for place, name in enumerate(names)}
    columns = np.fromiter(map(position.get, terms, repeat(-1)), int, len(terms))
    rows = np.repeat(np.arange(len(texts)), np.fromiter(map(len, found), int))
    cells = rows[columns >= 0], columns[columns >= 0]
    return sparse.csr_array((np.ones(len(cells[0])), cells), shape=(len(texts), len(names))), names


def _texts(column: pd.Series) -> list[str]:
    return ["" if pd.isna(value) else str(value) for value in column]


def embed_texts(*tables: pd.DataFrame) -> None:
    """Embed the tables' texts now, with progress, if they name a sentence model. Fits then find them done."""
    model = tables[0].attrs.get("embed")
    columns = [name for name, role in column_roles(tables[0]).items() if role == Role.TEXT] if model else []
    if texts := [
        text for table in tables for name in columns if name in table for text in _texts(table[name])
    ]:
        embed(texts, str(model))


def expected_terms(column: pd.Series, rows: int) -> int:
    """Guess, from a sample, how many words and pieces so many rows of this column would give."""
    sample = [text[:_SAMPLED_LENGTH] for text in _texts(column.iloc[:: 1 + len(column) // _SAMPLED_TEXTS])]
    doublings = np.log2(max(rows, 1) / max(len(sample), 1))
    total = 0
    for split, most, least_rows in _TERMS:
        half, whole = (len(_Terms(part, split, most, least_rows).names) for part in (sample[::2], sample))
        # Heaps' law: each doubling of the rows multiplies the vocabulary by about the same factor.
        growth = np.clip(whole / max(half, 1), 1, 2)
        total += min(whole * growth**doublings, most)
    return round(total)
