"""What each divergence does when the pair tables underestimate a cell."""

from typing import Any

import numpy as np
import pandas as pd

from cml_core.evaluation import score
from cml_core.inference import MeanField, Tables
from cml_core.inference.mean_field import DIVERGENCES
from cml_core.inspection._joint_tables.pair_tables import pair_counts

UNTOUCHED = 1.0
_EARLY_SWEEPS = 8


def damaged(tables: Tables, training_labels: Any, floor: float) -> Tables:
    """Cap each pair's rarest training cell at `floor` in every row; the other three take up the rest.

    The cell is the same for all rows, so some rows really do fall in it. That is what a classifier
    does with a class that it has seen too seldom.
    """
    if floor >= UNTOUCHED:
        return tables
    is_rarest = np.eye(4, dtype=bool)[_rarest_cells(training_labels, tables.pairs)].reshape(-1, 2, 2)
    capped = np.minimum((tables.joint * is_rarest).sum(axis=(2, 3), keepdims=True), floor)
    others = np.maximum(tables.joint, 1e-300) * ~is_rarest
    others *= (1 - capped) / others.sum(axis=(2, 3), keepdims=True)
    return Tables(tables.unary, tables.pairs, np.where(is_rarest, capped, others))


def damage_scores(
    tables: Tables, training_labels: Any, test_labels: Any, floor: float, weight: float = 1.0
) -> pd.DataFrame:
    """Every metric on the rows of `tables` once they are damaged, a line for each divergence."""
    broken, results = damaged(tables, training_labels, floor), {}
    for divergence in DIVERGENCES:
        marginals = _settled(broken, weight, divergence)
        results[divergence] = dict(score(test_labels, marginals > 0.5, marginals))
    return pd.DataFrame.from_dict(results, orient="index").rename_axis("divergence")


def _settled(tables: Tables, weight: float, divergence: str) -> np.ndarray:
    """What one `run` gives. A few rows take many sweeps under KL, and the rest need not sit through them."""
    early = MeanField(tables, weight, divergence).run(max_sweeps=_EARLY_SWEEPS)
    marginals, slow = early.marginals, np.flatnonzero(~early.converged)
    if len(slow):
        marginals[slow] = MeanField(tables.take(slow), weight, divergence).run(marginals[slow]).marginals
    return marginals


def rows_in_rarest_cells(pairs: np.ndarray, training_labels: Any, test_labels: Any) -> int:
    """How many test rows truly fall in at least one of the cells that `damaged` caps."""
    truth = np.asarray(test_labels, int)
    cells = 2 * truth[:, pairs[:, 0]] + truth[:, pairs[:, 1]]
    return int((cells == _rarest_cells(training_labels, pairs)).any(axis=1).sum())


def _rarest_cells(training_labels: Any, pairs: np.ndarray) -> np.ndarray:
    return pair_counts(training_labels, pairs).reshape(-1, 4).argmin(axis=1)
