"""How long a fit will roughly take, so that a user can be asked before a long one."""

from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd

from cml_core.components.bases import EXACT_KERNEL_UP_TO
from cml_core.components.text import expected_terms
from cml_core.data.dataset import Dataset
from cml_core.data.roles import Role, column_roles
from cml_core.methods.bagging import Bagging
from cml_core.methods.base import MultiLabelModel
from cml_core.methods.cmm_plus import CMMPlus
from cml_core.methods.mlknn import NeighbourModel
from cml_core.methods.thresholds import TUNED

# Seconds on one core for one weight vector and one row, and what each feature adds to that.
_PER_ROW = 1.5e-6
_PER_FEATURE = 6e-9
_PER_WEIGHT = 8e-6  # wide problems take more steps, each over all the weights
_PER_COLUMN = 2e-4  # reading a DataFrame's column, whatever its length
_MOST_COLUMNS = 2000  # more features than this are words or categories, which come many to a column
_SLOWER = {"logistic": 1, "rbf": 3, "svm": 70, "forest": 300}


def estimate_fit_seconds(
    model: Any, data: Dataset, rows: int | None = None, labels: int | None = None
) -> float:
    """Apply `estimate_seconds` for a data set, or for some of its rows and labels, with its words counted."""
    rows = len(data.labels) if rows is None else rows
    width = encoded_width(data.features, data.text_columns, rows)
    return estimate_seconds(model, rows, width, data.labels.shape[1] if labels is None else labels)


def encoded_width(
    features: pd.DataFrame, text_columns: Sequence[Hashable] = (), rows: int | None = None
) -> int:
    """Guess how many numbers, categories and words a model finds in so many of the rows."""
    rows = len(features) if rows is None else rows
    width = 0
    for name, role in (column_roles(features) | dict.fromkeys(text_columns, Role.TEXT)).items():
        if role == Role.TEXT:
            width += expected_terms(features[name], rows)
        elif role == Role.NUMBER:
            width += 1
        elif role == Role.CATEGORY:
            width += min(features[name].nunique(), rows)
    return width


def estimate_seconds(model: Any, n_rows: int, n_features: int, n_labels: int) -> float:
    """Guess the time of fitting and predicting on one core, usually good to a factor of three."""
    repeats = 3 if model.threshold in TUNED else 1
    if isinstance(model, Bagging):
        return repeats * model.bags * estimate_seconds(model.model, int(0.63 * n_rows), n_features, n_labels)
    return 0.02 + repeats * _one_fit(model, n_rows, n_features, n_labels)


def _one_fit(model: MultiLabelModel, rows: int, features: int, labels: int) -> float:
    learner = getattr(model, "base_learner", "logistic")
    slower = _SLOWER.get(learner, 100) if isinstance(learner, str) else 100
    is_plus = isinstance(model, CMMPlus)
    # On many rows the batched solver runs one fold and stops sooner, so further rows cost far less.
    counted = min(rows, 1600 + rows / 5) if slower == 1 and not is_plus else rows
    # Wide data is nearly always sparse, and then costs no more than a few hundred dense columns.
    per_vector = counted * (_PER_ROW + _PER_FEATURE * min(features, rows, 600))
    per_vector += _PER_WEIGHT * max(min(features, rows, 5000) - 100, 0)
    search = rows**2 * (1e-8 + 5e-11 * min(features, 600)) if isinstance(model, NeighbourModel) else 0
    # Kernel views are as wide as the rows are many, until landmarks take over.
    kernels = 2e-10 * rows * min(rows, EXACT_KERNEL_UP_TO) ** 2 if is_plus else 0
    solving = slower * per_vector * model._fit_cost(rows, labels)
    return _PER_COLUMN * min(features, _MOST_COLUMNS) + search + kernels + solving
