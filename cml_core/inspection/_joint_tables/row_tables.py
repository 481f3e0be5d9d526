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
from cml_core.inspection._example import Example, constant_labels, which_labels
from cml_core.inspection._pairs import excess, log_odds_ratio, table_of
from cml_core.plotting import assemble, label_matrix
from cml_core.plotting.theme import plain
from cml_core.wording import TextStyle, listing, sentences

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
        """Find the position of the row in which the pair's table is surely furthest from independence."""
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
        ratios = {
            "log_odds_ratio": log_odds_ratio(self.tables.joint[0]),
            "low": self.all_low[self.position],
            "high": self.all_high[self.position],
        }
        return {name: np.where(self._varies, values, np.nan) for name, values in ratios.items()}

    @cached_property
    def _varies(self) -> np.ndarray:
        """For each table, whether both its labels vary in training. If not, its odds ratio is an artefact."""
        counts = pairs.pair_counts(self.model.training_labels_, self.tables.pairs)
        return ~np.isnan(pairs.correlation(counts))

    @property
    def _place(self) -> int | None:
        """The pair's position among the tables, if it has one."""
        places = np.flatnonzero((self.tables.pairs == sorted(self.pair)).all(axis=1))
        return int(places[0]) if len(places) else None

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
        return f"{how} (the model itself predicts by exact inference)" if self.inference == "exact" else how

    def _both(self, style: TextStyle) -> str:
        return " and ".join(map(style.name, self._pair_names))

    def _cell_name(self, cell: tuple[int, int], style: TextStyle) -> str:
        if cell[0] == cell[1]:
            return "“both”" if cell[0] else "“neither”"
        return f"only {style.name(self._pair_names[cell[1]])}"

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

    def _pair_matrix(
        self, values: np.ndarray, sure: np.ndarray, unit: str, notes: Sequence[str] = ()
    ) -> go.Figure:
        """Draw a value for each table, whether it is sure, and `notes` under the pointer."""
        details = np.full((len(self.names),) * 2, "", object)
        for (i, j), value, note in zip(self.tables.pairs, values, notes or [""] * len(values), strict=True):
            details[i, j] = details[j, i] = "" if np.isnan(value) else f"<br>{unit}: {value:.3g}{note}"
        shown = self._shown(values, sure)
        titles = [plain(name) for name in self.names]
        hover = [[f"{titles[i]} × {titles[j]}{details[i, j]}" for j in shown] for i in shown]
        return assemble(
            label_matrix(self._square(values), self._square(sure) == 1, hover, self.names, shown, self.pair)
        )

    def _which(self, values: np.ndarray, sure: np.ndarray) -> str:
        """Say what `_pair_matrix` leaves out."""
        shown = self._shown(values, sure)
        blanks = np.isnan(self._square(values)[np.ix_(shown, shown)]).sum()
        return sentences(
            which_labels(shown, len(self.names), "in the strongest pairs"),
            blanks > len(shown) and "A blank pair has no table, or a label that never varies.",
        )
