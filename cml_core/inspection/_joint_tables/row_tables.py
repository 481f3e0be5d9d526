"""One row's tables with their intervals, and the parts that every view of them is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.inference import MeanField, Tables
from cml_core.inspection import _pairs as pairs
from cml_core.inspection._example import (
    Example,
    constant_labels,
    which_labels,
)
from cml_core.inspection._joint_tables import figures
from cml_core.inspection._pairs import excess, log_odds_ratio, table_of
from cml_core.wording import TextStyle, listing

CELLS = ["Neither", "Only the second", "Only the first", "Both"]


@dataclass(frozen=True, eq=False, repr=False)
class RowTables(Example):
    all_tables: Tables
    all_low: np.ndarray
    all_high: np.ndarray
    pair: tuple[int, int]
    measure: str
    max_labels: int
    weight: float
    inference: str

    @cached_property
    def tables(self) -> Tables:
        """The row's own."""
        return self.all_tables.take([self.position])

    @cached_property
    def table(self) -> np.ndarray | None:
        """The pair's, indexed [first, second], if the model has one."""
        found = table_of(self.tables, *self.pair)
        return None if found is None else found[0]

    @cached_property
    def sure(self) -> np.ndarray:
        """For each of the model's `pairs_`, whether this row's interval excludes zero."""
        return ((self.all_low > 0) | (self.all_high < 0))[self.position] & self._varies

    def most_dependent_row(self) -> int:
        """The position of the row in which the pair's table is surely furthest from independence."""
        if (place := self._place) is None:
            return 0
        is_sure = (self.all_low[:, place] > 0) | (self.all_high[:, place] < 0)
        return int((abs(excess(self.all_tables.joint[:, place])) + is_sure).argmax())

    @property
    def _values(self) -> np.ndarray:
        values = (log_odds_ratio if self.measure == "odds" else excess)(self.tables.joint[0])
        return np.where(self._varies, values, np.nan)

    @property
    def _ratios(self) -> dict[str, np.ndarray]:
        ratios = (
            log_odds_ratio(self.tables.joint[0]),
            self.all_low[self.position],
            self.all_high[self.position],
        )
        return dict(
            zip(("log_odds_ratio", "low", "high"), np.where(self._varies, ratios, np.nan), strict=True)
        )

    @cached_property
    def _phi(self) -> np.ndarray:
        return pairs.correlation(pairs.pair_counts(self.model.training_labels_, self.tables.pairs))

    @property
    def _varies(self) -> np.ndarray:
        """For each table, whether both its labels vary in training. If not, its odds ratio is an artefact."""
        return ~np.isnan(self._phi)

    @property
    def _place(self) -> int | None:
        """The pair's, among the tables."""
        return next(iter(np.flatnonzero((self.tables.pairs == sorted(self.pair)).all(axis=1)).tolist()), None)

    @property
    def _pair_names(self) -> list[str]:
        return [self.names[label] for label in self.pair]

    @property
    def _true_cell(self) -> tuple[int, int] | None:
        first, second = self.labels[list(self.pair)]
        return None if np.isnan(first + second) else (int(first), int(second))

    @cached_property
    def _final(self) -> np.ndarray:
        divergence = "kl" if self.inference == "kl" else "composite"
        return MeanField(self.tables, self.weight, divergence).run().marginals[0]

    @property
    def _how(self) -> str:
        how = f"{'KL' if self.inference == 'kl' else 'robust'} mean field with λ = {self.weight:g}"
        return how + " (the model itself predicts by exact inference)" * (self.inference == "exact")

    def _both(self, style: TextStyle) -> str:
        return " and ".join(map(style.name, self._pair_names))

    def _cell_name(self, cell: tuple[int, int], style: TextStyle) -> str:
        only = f"only {style.name(self._pair_names[cell[1]])}"
        return "“both”" if all(cell) else only if any(cell) else "“neither”"

    def _nothing_known(self, style: TextStyle) -> str:
        constant = constant_labels(self.model)
        if phrases := [f"{style.name(self.names[i])} {constant[i]}" for i in self.pair if i in constant]:
            return f"{listing(phrases)}, so nothing can be said of how {self._both(style)} go together."
        if self.table is not None:
            return f"{self._both(style)} are too seldom known in the same rows to say how they go together."
        return (
            f"{self._both(style)} have no table: other pairs were more dependent in training, and took the "
            "whole budget."
        )

    def _by_pair(self, columns: dict[str, Any]) -> pd.DataFrame:
        first, second = np.array(self.names)[self.tables.pairs].T
        return pd.DataFrame({"first": first, "second": second, **columns})

    def _square(self, values: np.ndarray) -> np.ndarray:
        return pairs.as_matrix(values, self.tables.pairs, len(self.names))

    def _shown(self, values: np.ndarray, sure: Any) -> list[int]:
        return pairs.labels_of_strongest(self._square(values * (1e-6 + sure)), self.max_labels, self.pair)

    def _pair_matrix(self, values: np.ndarray, sure: Any, unit: str, notes: Sequence[str] = ()) -> go.Figure:
        """From a value for each table, whether it is sure, and what else to show under the pointer."""
        hover = np.full((len(self.names),) * 2, "", object)
        for (i, j), value, note in zip(self.tables.pairs, values, notes or [""] * len(values), strict=True):
            hover[i, j] = hover[j, i] = "" if np.isnan(value) else f"<br>{unit}: {value:.3g}{note}"
        matrices = self._square(values), self._square(sure) == 1, hover
        return figures.pair_matrix(*matrices, self.names, self._shown(values, sure), self.pair, unit)

    def _which(self, values: np.ndarray, sure: Any) -> str:
        shown = self._shown(values, sure)
        has_blank = bool(np.isnan(self._square(values)[np.ix_(shown, shown)]).sum() > len(shown))
        blank = " A blank pair has no table, or a label that never varies." * has_blank
        return which_labels(shown, len(self.names), "in the strongest pairs") + blank

    def _small_tables(
        self, tables: dict[str, Any], true_cell: tuple[int, int] | None = None, with_ratios: bool = False
    ) -> tuple[go.Figure, pd.DataFrame]:
        tables = {title: table for title, table in tables.items() if table is not None}
        frame = pd.DataFrame(
            [each.ravel() for each in tables.values()], pd.Index(tables, name="Table"), CELLS
        )
        titles = [f"<b>{title}</b>" for title in tables]
        if with_ratios:
            frame["Log odds ratio"] = [
                log_odds_ratio(each + 0.5 * (each.dtype.kind == "i"))[()] for each in tables.values()
            ]
            titles = [
                f"<b>{key}</b><br>log odds ratio {ratio:z.2f}"
                for key, ratio in frame["Log odds ratio"].items()
            ]
        drawn = list(zip(titles, tables.values(), strict=True))
        drawn = drawn[:4] if len(drawn) == 5 else drawn  # they stand in twos
        return figures.small_tables(dict(drawn), self._pair_names, true_cell), frame
