"""A model of each label from the features alone, which the tests of dependence start from."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import KFold

from cml_core import progress
from cml_core.data.frames import take_rows
from cml_core.errors import DataError
from cml_core.methods import make_model

FOLDS = 5


def checked_labels(labels: Any) -> tuple[np.ndarray, np.ndarray]:
    matrix = labels.toarray() if sparse.issparse(labels) else np.asarray(labels)
    if matrix.ndim != 2:
        raise DataError(f"Labels must be a table of rows by labels, not an array of shape {matrix.shape}.")
    names = np.asarray(getattr(labels, "columns", np.arange(matrix.shape[1])))
    wrong = pd.isna(matrix)
    wrong = wrong if wrong.any() else (matrix != 0) & (matrix != 1)
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise DataError(f"Labels must be 0 or 1, but label {names[column]} holds {matrix[row, column]}.")
    if len(matrix) < 2:
        raise DataError(f"Dependence takes at least two rows with known labels, and there are {len(matrix)}.")
    return matrix.astype(np.int8), names


def out_of_fold(features: Any, labels: np.ndarray, model: Any, random_state: int | None) -> np.ndarray:
    if sparse.issparse(features):
        features = sparse.csr_array(features)
    elif not isinstance(features, pd.DataFrame):
        features = np.asarray(features)
    if features.ndim != 2 or features.shape[0] != len(labels):
        raise DataError(f"The labels have {len(labels)} rows, but the features have shape {features.shape}.")
    rows = partial(take_rows, features) if isinstance(features, pd.DataFrame) else features.__getitem__
    model = make_model("br", random_state=random_state) if model is None else model
    folds = KFold(min(FOLDS, len(labels)), shuffle=True, random_state=random_state)
    probabilities = np.empty(labels.shape)
    for fold, (train, held) in enumerate(folds.split(labels)):
        with progress.stage(fold / folds.n_splits, (fold + 1) / folds.n_splits):
            probabilities[held] = clone(model).fit(rows(train), labels[train]).predict_proba(rows(held))
    return probabilities
