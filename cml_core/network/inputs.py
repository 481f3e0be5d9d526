"""Checking the features and labels that a caller passes in."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cml_core.components.alignment import require_same_order
from cml_core.data.messages import suggestion
from cml_core.data.roles import Role, column_roles, with_attrs
from cml_core.errors import DataError, SettingError

_PERIODS = 10
# A date that only some rows have, such as that of a diagnosis, often gives a label away.
_LEAST_DATED_SHARE = 0.9


def checked_labels(labels: Any) -> tuple[np.ndarray, list[Any]]:
    """Return 0, 1 and NaN for unknown, as floats, and the labels' names, which are positions for an array."""
    matrix = labels.toarray() if sparse.issparse(labels) else np.asarray(labels)
    if matrix.ndim != 2:
        raise DataError(f"Labels must be a table of rows by labels, not an array of shape {matrix.shape}.")
    names = list(getattr(labels, "columns", range(matrix.shape[1])))
    unknown = pd.isna(matrix)
    matrix = np.where(unknown, 0, matrix) if unknown.any() else matrix
    is_stray = (matrix != 0) & (matrix != 1)
    if is_stray.any():
        row, column = np.argwhere(is_stray)[0]
        raise DataError(
            f"Labels must be 0, 1 or NaN for unknown, but label {names[column]} holds {matrix[row, column]}."
        )
    if (rows := (~unknown).any(axis=1).sum()) < 2:
        raise DataError(f"This takes at least two rows with known labels, and there are {rows}.")
    return np.where(unknown, np.nan, matrix.astype(float)), names


def checked_features(features: Any, labels: Any) -> Any:
    """Return a table, an array or a CSR matrix with the rows of `labels`. None stands for no features."""
    n_rows = np.shape(labels)[0]
    if features is None:
        return pd.DataFrame(index=range(n_rows))
    require_same_order(features=features, labels=labels)
    if not isinstance(features, pd.DataFrame):
        features = sparse.csr_array(features) if sparse.issparse(features) else np.asarray(features)
    if features.ndim != 2 or features.shape[0] != n_rows:
        raise DataError(f"The labels have {n_rows} rows, but the features have shape {features.shape}.")
    return features


def with_periods(features: Any) -> Any:
    """Make each date column a category of periods, since labels that rise together over time seem linked."""
    if not isinstance(features, pd.DataFrame):
        return features
    roles = column_roles(features)
    dates = [name for name, role in roles.items() if role == Role.DATE]
    dates = [name for name in dates if features[name].notna().mean() >= _LEAST_DATED_SHARE]
    if not dates:
        return features
    changed = features.copy(deep=False)
    for name in dates:
        changed[name] = _periods(features[name])
    return with_attrs(changed, roles | dict.fromkeys(dates, Role.CATEGORY), features.attrs.get("embed"))


def _periods(dates: pd.Series) -> pd.Series:
    """Name each date's period, such as "2024-01-01 to 2024-03-17". They hold about equally many rows."""
    days = dates.dt.normalize()
    period = np.ceil(_PERIODS * days.rank(pct=True))
    names = days.groupby(period).agg(lambda within: f"{within.min():%Y-%m-%d} to {within.max():%Y-%m-%d}")
    return period.map(names).astype("category")


def positions(names: Sequence[Any], wanted: Sequence[Any]) -> list[int]:
    """Find some different labels among `names`."""
    for name in wanted:
        if name not in names:
            raise SettingError(f"There is no label {name!r}.{suggestion(str(name), map(str, names))}")
    if len(set(wanted)) < len(wanted):
        raise SettingError(f"Name different labels, not {wanted[0]!r} twice.")
    return [names.index(name) for name in wanted]
