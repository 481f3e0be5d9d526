"""Which rows belong together, and what each row weighs. Both are read from the features' roles."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from cml_core.data.frames import is_sparse, sparse_columns
from cml_core.data.messages import shown
from cml_core.data.roles import FEATURE_ROLES, Role, column_roles, count_words
from cml_core.errors import DataError

# Of the rows that are called repeats, chance may explain this share.
_FALSE_REPEATS = 0.05
# Two writers pick the same word about this often.
_CHANCE_OF_A_WORD = 0.01
# Few distinct rows, each seen often, are kinds of row, however many columns describe each kind.
_FEW_KINDS = 100
_ROWS_OF_A_KIND = 5
# So is any one row that fills much of the table, such as a form that was left blank.
_SHARE_OF_A_KIND = 0.1
_MOST_COPIES = 20


def row_groups(features: Any) -> np.ndarray | None:
    """Number the rows so that those which belong together share a number; None if each stands alone.

    Rows belong together if they agree in a group column, or if one repeats the other's features, or its
    text, and chance cannot explain that. `features` may also be an array or a sparse matrix.

    >>> visits = pd.DataFrame({"patient": ["a", "b", "a"], "pulse": [61, 75, 64]})
    >>> visits.attrs["roles"] = {"patient": "group"}
    >>> row_groups(visits).tolist()
    [0, 1, 0]
    """
    frame = _as_frame(features)
    roles = column_roles(frame)
    keys = [pd.factorize(frame[name])[0] for name, role in roles.items() if role == Role.GROUP]
    groups = _connected([*keys, *_repeats(frame, roles)], len(frame))
    return groups if len(np.unique(groups)) < len(frame) else None


def unseen_rows(train: np.ndarray, test: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """Keep the test rows whose group has no training row."""
    return test if groups is None else test[~np.isin(groups[test], groups[train])]


def row_weights(features: Any) -> np.ndarray | None:
    """Return the values of the weight column, or None if there is none."""
    declared = getattr(features, "attrs", {}).get("roles", {})
    names = [name for name, role in declared.items() if role == Role.WEIGHT and name in features]
    if not names:
        return None
    if len(names) > 1:
        raise DataError(f"{shown(names[0])} and {shown(names[1])} are both weights. Keep one.")
    weights = features[names[0]].to_numpy(float, na_value=np.nan)
    if n_bad := np.count_nonzero(~np.isfinite(weights) | (weights < 0)):
        raise DataError(
            f"The weight {shown(names[0])} is missing or negative in {n_bad:,} of {len(weights):,} rows. "
            "Give each row a weight of 0 or more."
        )
    return weights


def repeated_rows(features: Any) -> np.ndarray:
    """Give the copies of each repeated row one number, from 0, and every other row -1."""
    frame = _as_frame(features)
    groups = _connected(_repeats(frame, column_roles(frame)), len(frame))
    return np.where(np.bincount(groups)[groups] > 1, groups, -1)


def may_repeat_in_part(features: Any) -> bool:
    """Say whether rows that differ can still be repeats: by their text, or but for a serial number."""
    if sparse.issparse(features):
        return False
    frame = _as_frame(features)
    roles = column_roles(frame)
    return Role.TEXT in roles.values() or any(roles[name] in FEATURE_ROLES for name in _serial_numbers(frame))


def _as_frame(features: Any) -> pd.DataFrame:
    if isinstance(features, pd.DataFrame):
        return features
    if sparse.issparse(features):
        return pd.DataFrame(
            dict(enumerate(sparse_columns(sparse.csc_array(features)))), index=range(features.shape[0])
        )
    return pd.DataFrame(np.asarray(features))


def _repeats(frame: pd.DataFrame, roles: dict[Any, Role]) -> list[np.ndarray]:
    """Find the rows that repeat all features, and those that repeat the text, as two raters' rows do."""
    serial_numbers = _serial_numbers(frame)
    columns: list[tuple[Any, Role]] = [
        (column.str.casefold().str.strip().array if column.dtype == "str" else column.array, roles[name])
        for name, column in frame.items()
        if roles[name] in FEATURE_ROLES and name not in serial_numbers
    ]
    texts: list[tuple[Any, Role]] = [(values, role) for values, role in columns if role == Role.TEXT]
    return [_equal_rows(columns, len(frame)), _equal_rows(texts, len(frame))]


def _serial_numbers(frame: pd.DataFrame) -> list[Any]:
    """Find whole numbers that differ in every row, such as time stamps. They would hide every repeat."""
    is_dense = [dtype.kind in "iuf" and not isinstance(dtype, pd.SparseDtype) for dtype in frame.dtypes]
    numbers = frame.loc[:, is_dense]
    values = numbers.to_numpy(float, na_value=np.nan)
    # Few columns span as many whole numbers as there are rows, and only those need a closer look.
    spans = values.max(axis=0, initial=-np.inf) - values.min(axis=0, initial=np.inf)
    candidates = numbers.loc[:, spans >= len(frame) - 1]
    return [name for name, column in candidates.items() if column.is_unique and (column % 1 == 0).all()]


def _equal_rows(columns: list[tuple[Any, Role]], n_rows: int) -> np.ndarray:
    """Give one number to rows that are equal in these columns beyond chance, and -1 to the others."""
    hashes = _hashes([values for values, _ in columns], n_rows)
    _, first, kind, copies = np.unique(hashes, return_index=True, return_inverse=True, return_counts=True)
    are_kinds = len(first) < _FEW_KINDS and n_rows > _ROWS_OF_A_KIND * len(first)
    if not columns or len(first) == n_rows or are_kinds:
        return np.full(n_rows, -1)

    # If the columns were independent, how many other rows would equal each distinct one?
    log_chance = sum(_log_chance(values, role, first, copies) for values, role in columns)
    expected = np.minimum(n_rows * np.exp(log_chance), 1)
    is_repeated = (copies > 1) & (copies <= max(_MOST_COPIES, _SHARE_OF_A_KIND * n_rows))

    # As Benjamini and Hochberg do: go up the least likely rows while chance explains few of their repeats.
    order = np.argsort(expected, kind="stable")
    holds = np.cumsum(expected[order]) <= _FALSE_REPEATS * np.cumsum(is_repeated[order])
    is_repeated &= expected <= expected[order][holds].max(initial=-1)
    return np.where(is_repeated[kind], kind, -1)


def _hashes(columns: list[Any], n_rows: int) -> np.ndarray:
    """Hash each row to 64 bits. The zeros of a sparse column add nothing."""
    factors = np.random.default_rng(0).integers(2**63, size=len(columns), dtype=np.uint64) | np.uint64(1)
    total = np.zeros(n_rows, dtype=np.uint64)
    for values, factor in zip(columns, factors, strict=True):
        if is_sparse(values):
            stored = values.sp_values.astype(float)
            total[values.sp_index.indices] += pd.util.hash_array(stored) * factor
        else:
            total += pd.util.hash_array(pd.factorize(values)[0]) * factor
    return total


def _log_chance(values: Any, role: Role, rows: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Estimate how likely each of `rows` is to have its value, leaving its own copies out."""
    codes, distinct = pd.factorize(np.asarray(values) if is_sparse(values) else values, use_na_sentinel=False)
    sharing = np.bincount(codes)[codes[rows]]
    log_chance = np.log((sharing - copies + 1) / (len(codes) - copies + 1))
    if role == Role.TEXT:
        words = np.array([0 if pd.isna(text) else count_words(str(text)[:100]) for text in distinct])
        log_chance += words[codes[rows]] * np.log(_CHANCE_OF_A_WORD)
    return log_chance


def _connected(keys: list[np.ndarray], n_rows: int) -> np.ndarray:
    """Join the rows that share a code in any of the keys. The code -1 joins nothing."""
    from scipy.sparse.csgraph import connected_components  # slow to load, and Start does not need it

    starts = []
    ends = []
    for codes in keys:
        rows = np.flatnonzero(codes >= 0)
        _, first, place = np.unique(codes[rows], return_index=True, return_inverse=True)
        starts.append(rows)
        ends.append(rows[first[place]])
    edges = np.concatenate(starts), np.concatenate(ends)
    graph = sparse.coo_array((np.ones(len(edges[0])), edges), shape=(n_rows, n_rows))
    return connected_components(graph, directed=False)[1]
