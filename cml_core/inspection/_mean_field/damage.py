"""What each divergence does when the pair tables underestimate a cell."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.evaluation import score
from cml_core.inference import MeanField, Tables
from cml_core.inspection._mean_field.figures import damage_figure
from cml_core.inspection._mean_field.steps import DIVERGENCE_NAMES
from cml_core.inspection._pairs import pair_counts
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, count

UNTOUCHED = 1.0
USUAL_FLOOR = 1e-9
_METRICS = ("subset_loss", "hamming_loss", "one_error", "log_loss")
_LEVEL = 0.01  # losses closer than this are called level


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
    tables: Tables,
    training_labels: Any,
    test_labels: Any,
    floor: float,
    weight: float = 1.0,
    row_weights: np.ndarray | None = None,
) -> pd.DataFrame:
    """Compute every metric on the rows of `tables` once they are damaged, a line for each divergence."""
    broken = damaged(tables, training_labels, floor)
    results = {}
    for divergence in DIVERGENCE_NAMES:
        marginals = MeanField(broken, weight, divergence).run().marginals
        results[divergence] = dict(score(test_labels, marginals > 0.5, marginals, weights=row_weights))
    return pd.DataFrame.from_dict(results, orient="index").rename_axis("divergence")


def rows_in_rarest_cells(pairs: np.ndarray, training_labels: Any, test_labels: Any) -> int:
    """Count the test rows that truly fall in at least one of the cells that `damaged` caps."""
    truth = np.asarray(test_labels, float)
    cells = 2 * truth[:, pairs[:, 0]] + truth[:, pairs[:, 1]]
    return int((cells == _rarest_cells(training_labels, pairs)).any(axis=1).sum())


def _rarest_cells(training_labels: Any, pairs: np.ndarray) -> np.ndarray:
    return pair_counts(training_labels, pairs).reshape(-1, 4).argmin(axis=1)


@dataclass(frozen=True, eq=False, repr=False)
class Damage(Result):
    """`damage_scores` without and with the damage. `hit` rows of all `rows` truly fall in a capped cell."""

    untouched: pd.DataFrame
    damaged: pd.DataFrame
    floor: float
    rows: int
    hit: int

    def frame(self) -> pd.DataFrame:
        table = pd.concat({"Untouched": self.untouched, "Damaged": self.damaged}, names=["tables"])
        return table.rename(index=DIVERGENCE_NAMES).reset_index()

    def summary(self, style: TextStyle = PLAIN) -> str:
        def standing(losses: pd.Series) -> str:
            if np.ptp(losses) < _LEVEL:
                return f"the two are level ({losses['composite']:.3f} for robust, {losses['kl']:.3f} for KL)"
            best = style.name("KL" if losses.idxmin() == "kl" else "robust")
            return f"{best} is better ({losses.min():.3f} against {losses.max():.3f})"

        before = self.untouched.subset_loss
        after = self.damaged.subset_loss
        text = (
            f"By subset loss on {count(self.rows, 'held-out row')}, with untouched tables {standing(before)}."
        )
        if self.floor >= UNTOUCHED:
            return text
        change = after - before
        return (
            f"{text} With damaged ones {standing(after)}: the damage changes robust's loss by "
            f"{change['composite']:+.3f} and KL's by {change['kl']:+.3f}."
        )

    def plot(self) -> go.Figure:
        return damage_figure(self.untouched, self.damaged, _METRICS)

    @property
    def caption(self) -> str:
        return (
            "Lower is better. In every row, the cell of each pair that training saw least is capped, as by a "
            "classifier too sure that it cannot happen. Such a cell is the true one in "
            f"{count(self.hit, 'row')}. KL reads the logarithm of a cell, which has no lower bound; the "
            "robust divergence reads the cell."
        )
