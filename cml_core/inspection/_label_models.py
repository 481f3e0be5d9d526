"""A model of each label from the features alone, and its inputs in the user's own words."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import KFold

from cml_core import progress
from cml_core.components.encoding import FeatureEncoder
from cml_core.data.frames import take_rows
from cml_core.data.roles import column_role
from cml_core.errors import DataError

FOLDS = 5


def checked_labels(labels: Any) -> tuple[np.ndarray, np.ndarray]:
    """0, 1 and NaN for unknown, as floats, and the labels' names, which are positions for an array."""
    matrix = labels.toarray() if sparse.issparse(labels) else np.asarray(labels)
    if matrix.ndim != 2:
        raise DataError(f"Labels must be a table of rows by labels, not an array of shape {matrix.shape}.")
    names = np.asarray(getattr(labels, "columns", np.arange(matrix.shape[1])))
    unknown = pd.isna(matrix)
    matrix = np.where(unknown, 0, matrix) if unknown.any() else matrix
    for row, column in np.argwhere((matrix != 0) & (matrix != 1))[:1]:
        raise DataError(
            f"Labels must be 0, 1 or NaN for unknown, but label {names[column]} holds {matrix[row, column]}."
        )
    if (rows := (~unknown).any(axis=1).sum()) < 2:
        raise DataError(f"This takes at least two rows with known labels, and there are {rows}.")
    return np.where(unknown, np.nan, matrix.astype(float)), names


def checked_inputs(
    features: Any, labels: Any, text_columns: Sequence[str] | None = None
) -> tuple[Any, np.ndarray, np.ndarray, tuple[str, ...]]:
    """The features, `checked_labels`, and the text columns. None stands for those that hold free text."""
    matrix, names = checked_labels(labels)
    is_table = isinstance(features, pd.DataFrame)
    if not is_table:
        features = sparse.csr_array(features) if sparse.issparse(features) else np.asarray(features)
    if features.ndim != 2 or features.shape[0] != len(matrix):
        raise DataError(f"The labels have {len(matrix)} rows, but the features have shape {features.shape}.")
    if text_columns is None:
        columns = features.select_dtypes(exclude="number").items() if is_table else ()
        text_columns = [name for name, column in columns if column_role(column) == "text"]
    return features, matrix, names, tuple(text_columns)


def out_of_fold(model: Any, features: Any, labels: np.ndarray, random_state: int | None) -> np.ndarray:
    """Every cell's probability under a copy of `model` that has not seen its row."""
    rows = partial(take_rows, features) if isinstance(features, pd.DataFrame) else features.__getitem__
    labels = labels if np.isnan(labels).any() else labels.astype(np.int8)
    folds = KFold(min(FOLDS, len(labels)), shuffle=True, random_state=random_state)
    probabilities = np.empty(labels.shape)
    for fold, (train, held) in enumerate(folds.split(labels)):
        with progress.stage(fold / folds.n_splits, (fold + 1) / folds.n_splits):
            probabilities[held] = clone(model).fit(rows(train), labels[train]).predict_proba(rows(held))
    return probabilities


def encoded_columns(encoder: FeatureEncoder) -> pd.DataFrame:
    """A line for each encoded column: the user's `column`, its `kind` (number, category or word), the
    category or word as `term`, and a `name` to show, such as age, sex = female or “refund”."""
    sources = encoder.feature_sources()
    is_word = sources.kind == "word"
    terms = sources.value.fillna("")
    names = pd.Series(sources.index, sources.index, object).mask(is_word, [f"“{term}”" for term in terms])
    if sources.column[is_word].nunique() > 1:
        names = names.mask(is_word, [f"{a} in {b}" for a, b in zip(names, sources.column, strict=True)])
    return sources[["column", "kind"]].assign(term=terms, name=names).reset_index(drop=True)
