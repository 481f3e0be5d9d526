"""Questions put to a composite marginal model's 2×2 tables. A table is indexed [first, second]."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from cml_core.components.arrays import column_variances
from cml_core.data.frames import take_rows
from cml_core.data.outliers import robust_bounds
from cml_core.inference import Tables
from cml_core.inference.tables import safe_log

FALSE_DISCOVERIES = 0.05
_TINY = 1e-12
_SWEEP_POINTS = 21


def product(first: Any, second: Any) -> np.ndarray:
    """Make the table of two independent labels with these probabilities, (..., 2, 2)."""
    sides = [np.stack([1 - np.asarray(p, float), np.asarray(p, float)], axis=-1) for p in (first, second)]
    return sides[0][..., :, None] * sides[1][..., None, :]


def own_product(table: np.ndarray) -> np.ndarray:
    """Make the independent table with the same marginals."""
    return product(table[..., 1, :].sum(axis=-1), table[..., :, 1].sum(axis=-1))


def log_odds_ratio(table: np.ndarray) -> np.ndarray:
    """Compute the log odds ratio. It is 0 under independence, even where a cell is empty.

    Add a half to a table of counts first.
    """
    logs = safe_log(table)
    ratio = logs[..., 1, 1] + logs[..., 0, 0] - logs[..., 1, 0] - logs[..., 0, 1]
    return np.where(excess(table) == 0, 0.0, ratio)


def excess(table: np.ndarray) -> np.ndarray:
    """Compute P(both) less the product of the marginals. Every cell is that far from independence."""
    return table[..., 1, 1] * table[..., 0, 0] - table[..., 1, 0] * table[..., 0, 1]


def pair_counts(labels: Any, pairs: Any) -> np.ndarray:
    """Count the rows in each cell of each pair, (pairs, 2, 2). A row needs both labels known."""
    values = np.asarray(labels, float)
    first, second = np.asarray(pairs).T
    sides = [(values == side) * 1.0 for side in (0, 1)]
    counts = [[(a.T @ b)[first, second] for b in sides] for a in sides]
    return np.moveaxis(np.array(counts), -1, 0).astype(int)


def correlation(counts: np.ndarray) -> np.ndarray:
    """Compute φ of tables of counts; NaN where one of the two labels does not vary."""
    counts = counts.astype(float)
    with np.errstate(invalid="ignore"):
        return excess(counts) / np.sqrt(counts.sum(axis=-1).prod(axis=-1) * counts.sum(axis=-2).prod(axis=-1))


def label_correlations(labels: Any) -> np.ndarray:
    """Compute φ for each pair; NaN on the diagonal and for a constant label."""
    pairs = np.column_stack(np.triu_indices(total := np.shape(labels)[1], 1))
    return as_matrix(correlation(pair_counts(labels, pairs)), pairs, total)


def table_of(tables: Tables, first: int, second: int) -> np.ndarray | None:
    """Look up one pair's table for every row, (rows, 2, 2), or None if the model has none for it."""
    place = np.flatnonzero((tables.pairs == sorted((first, second))).all(axis=1))
    if not len(place):
        return None
    table = tables.joint[:, place[0]]
    return table if first < second else table.swapaxes(1, 2)


def as_matrix(values: np.ndarray, pairs: np.ndarray, count: int) -> np.ndarray:
    """Arrange a value for each pair as a symmetric matrix, with NaN where there is no pair."""
    matrix = np.full((count, count), np.nan)
    matrix[pairs[:, 0], pairs[:, 1]] = matrix[pairs[:, 1], pairs[:, 0]] = values
    return matrix


def labels_of_strongest(matrix: np.ndarray, most: int, keep: Any = ()) -> list[int]:
    """Choose `keep`, then the labels of the cells furthest from 0, until there are `most`. In file order."""
    strongest = np.argsort(-np.nan_to_num(np.abs(matrix), nan=-1), axis=None, kind="stable")
    ends = np.column_stack(np.unravel_index(strongest, matrix.shape)).ravel()
    return sorted(pd.unique(np.append(np.asarray(keep, int), ends))[:most].tolist())


@dataclass(frozen=True)
class WhatIf:
    """Each label's probability by its table with the supposed label, (rows, labels). NaN: no table."""

    before: np.ndarray
    absent: np.ndarray
    present: np.ndarray
    supposed: np.ndarray
    """What each of those tables gives the supposed label itself."""


def what_if(tables: Tables, label: int) -> WhatIf:
    """Read the tables' own conditionals. Clamping a label inside mean field would not give these."""
    cells = np.full((*tables.unary.shape, 2, 2), np.nan)
    is_first, is_second = (tables.pairs == label).T
    cells[:, tables.pairs[is_first, 1]] = tables.joint[:, is_first]
    cells[:, tables.pairs[is_second, 0]] = tables.joint[:, is_second].swapaxes(-1, -2)
    cells = np.maximum(cells, 1e-300)
    given = cells[..., 1] / cells.sum(axis=-1)
    return WhatIf(cells[..., 1].sum(axis=-1), given[..., 0], given[..., 1], cells[..., 1, :].sum(axis=-1))


def set_probabilities(tables: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """Compute whole sets' probabilities from one row's (labels, labels, 2, 2) tables.

    They are exact if no label has more than one partner.
    """
    first, second = np.triu_indices(len(tables), 1)
    labels = np.arange(len(tables))
    singles = tables[labels, labels, sets, sets]
    apart = np.maximum(singles[:, first] * singles[:, second], 1e-300)
    together = tables[first, second, sets[:, first], sets[:, second]]
    return singles.prod(axis=1) * (together / apart).prod(axis=1)


def joint_gains(
    tables: Tables,
    labels: Any,
    *,
    own_marginals: bool = False,
    weights: np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> pd.DataFrame:
    """Find, for each pair, the mean log probability of the true cell, less that under independence.

    Independence is the product of the univariate models, or of the table's `own_marginals`. The verdicts
    come from paired t-tests over the rows with both labels known, corrected by Benjamini and Hochberg. The
    means take the rows' `weights`, and the errors are clustered by their `groups`.
    """
    values = np.asarray(labels, float)
    first, second = tables.pairs.T
    rows = np.arange(len(values))
    truth = (values == 1).astype(int)
    true_cells = rows[:, None], np.arange(len(first)), truth[:, first], truth[:, second]
    apart = (
        own_product(tables.joint)
        if own_marginals
        else product(tables.unary[:, first], tables.unary[:, second])
    )
    gains = np.log(np.maximum(tables.joint[true_cells], _TINY) / np.maximum(apart[true_cells], _TINY))

    is_known = ~np.isnan(values[:, first] + values[:, second])
    shares = is_known * (1.0 if weights is None else weights[:, None])
    shares /= np.maximum(shares.sum(axis=0), _TINY)
    gain = (shares * gains).sum(axis=0)
    clusters = rows if groups is None else groups
    residuals = pd.DataFrame(shares * (gains - gain)).groupby(clusters).sum().to_numpy()
    cluster_counts = pd.DataFrame(shares > 0).groupby(clusters).any().sum().to_numpy()
    freedom = np.maximum(cluster_counts - 1, 1)
    error = np.sqrt((residuals**2).sum(axis=0) * cluster_counts / freedom)

    t = np.divide(abs(gain), error, out=np.zeros(len(gain)), where=error > _TINY)
    q_values = stats.false_discovery_control(2 * stats.t.sf(t, freedom))
    margin = stats.t.ppf(0.975, freedom) * error
    verdict = np.where(gain > 0, "better", "worse")
    return pd.DataFrame(
        {
            "first": first,
            "second": second,
            "gain": gain,
            "low": gain - margin,
            "high": gain + margin,
            "q_value": q_values,
            "verdict": np.where(q_values < FALSE_DISCOVERIES, verdict, "no clear difference"),
        }
    )


def telling_feature(model: Any, features: list[str], labels: Any) -> str | None:
    """Find, of these features, the numeric one that is most correlated with these labels in training."""
    encoded = model.training_features_
    values = model.training_labels_[:, list(labels)]
    centred = pd.DataFrame(values).apply(lambda label: label - label.mean()).fillna(0).to_numpy()
    spreads = np.sqrt(np.outer(column_variances(encoded), centred.var(axis=0)))
    strengths = (abs(encoded.T @ centred) / np.maximum(spreads, _TINY)).sum(axis=1)
    by_name = dict(zip(model.encoder_.feature_names(), strengths, strict=False))
    return max((name for name in features if name in by_name), key=by_name.__getitem__, default=None)


def value_title(value: Any) -> str:
    """Write a value with every digit, since a slider cannot tell apart two that read alike."""
    if pd.isna(value):
        return "missing"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def feature_values(training: pd.Series, own: Any) -> list[Any]:
    """Choose values to try: the commonest categories, or numbers from end to end, and the row's own."""
    mine = [] if pd.isna(own) else [own]
    if not pd.api.types.is_numeric_dtype(training.dtype):
        common = training.value_counts().head(_SWEEP_POINTS)
        return sorted({*common.index[common > 0], *mine}, key=str)
    numbers = training.dropna().to_numpy(float)
    low, high = robust_bounds(numbers)
    seen = np.unique(numbers[(numbers >= low) & (numbers <= high)]).tolist()
    if len(seen) > _SWEEP_POINTS:  # values that occur, so that codes and counts stay whole
        digits = max(0, 3 - int(np.log10(seen[-1] / 2 - seen[0] / 2)))
        seen = [round(seen[round(place)], digits) for place in np.linspace(0, len(seen) - 1, _SWEEP_POINTS)]
    return sorted({*seen, *map(float, mine)})


def vary_feature(row: pd.DataFrame, feature: Any, values: list[Any]) -> pd.DataFrame:
    """Make copies of one row that differ in this feature alone."""
    copies = take_rows(row, np.zeros(len(values), int))
    copies[feature] = values
    return copies
