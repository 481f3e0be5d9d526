"""One pair of labels: its reason, the evidence for it, and the rows behind it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.data.frames import densify, take_rows
from cml_core.inspection._dependencies import figures, words
from cml_core.inspection._dependencies.words import COUNTS, DIRECT, EXPLAINED, OTHERS
from cml_core.plotting.strata import conditional_shares, shares_within_groups
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, listing

if TYPE_CHECKING:
    from cml_core.inspection._dependencies.result import Dependence

_MOST_NAMED = 3
_MOST_STRATA = 5
_ROWS_IN_A_STRATUM = 25
_MOST_TELLING = 4


class CellRows(NamedTuple):
    table: pd.DataFrame
    sentence: str
    """What sets these rows apart from the rest."""


@dataclass(frozen=True, eq=False, repr=False)
class Pair(Result):
    """Labels `i` and `j` of a `Dependence`."""

    whole: "Dependence"
    i: int
    j: int

    @property
    def names(self) -> tuple[str, str]:
        return self.whole.names[self.i], self.whole.names[self.j]

    @cached_property
    def place(self) -> int:
        return int(self.whole.place(self.i, self.j))

    @property
    def reason(self) -> str:
        return self.whole.reasons[self.place]

    @property
    def go_together(self) -> bool:
        """The direction of the dependence that the reason is about."""
        whole = self.whole
        test = {COUNTS: whole.marginal, DIRECT: whole.conditional, OTHERS: whole.conditional}
        return bool(test.get(self.reason, whole.baseline).excess[self.place] > 0)

    @property
    def path(self) -> list[int]:
        """The labels between the two, from the first, if other labels carry some of their dependence."""
        return self.whole.paths.get(self.place, [])[:: 1 if self.i < self.j else -1]

    @property
    def counts(self) -> np.ndarray:
        """The 2×2 table, at [value of the first label, value of the second]."""
        rows, first, second, both = (each[self.place] for each in self.whole.counts)
        table = np.array([[rows - first - second + both, second - both], [first - both, both]])
        return table if self.i < self.j else table.T

    @cached_property
    def feature_parts(self) -> np.ndarray:
        """Each feature's part, positive where it works in the pair's own direction."""
        sign = 1 if self.whole.baseline.excess[self.place] >= 0 else -1
        return sign * self.whole.effects.covariance(self.i, self.j)

    @cached_property
    def chief_terms(self) -> list[int]:
        return self.whole.effects.chief(self.feature_parts, _MOST_NAMED)

    def why(self) -> str:
        """The reason in a few words, with its features or its path."""
        if self.reason == EXPLAINED and self.chief_terms:
            return f"features: {', '.join(self.whole.effects.names(self.chief_terms))}"
        if self.reason == OTHERS:
            return f"through {' → '.join(self.whole.names[label] for label in self.path)}"
        return self.reason if self.whole.related[self.place] else words.NO_DEPENDENCE

    def summary(self, style: TextStyle = PLAIN) -> str:
        return words.about_pair(self, style)

    def frame(self) -> pd.DataFrame:
        """For each test, the rows with both labels that it leaves unaccounted for."""
        whole = self.whole
        tests = {
            "all": whole.marginal,
            "counts": whole.baseline,
            "features": whole.conditional,
            "direct": whole.direct,
        }
        fields = ["excess", "error", "correlation", "q_value"]
        lines = {
            words.LAYERS[layer]: [getattr(tests[layer], field)[self.place] for field in fields]
            for layer in whole.layers
            if tests[layer].error[self.place] > 0 or layer == "all"
        }
        return pd.DataFrame.from_dict(lines, orient="index", columns=fields).rename_axis("test")

    def plot(self) -> go.Figure:
        """The second label's share with and without the first: in all rows, and in rows that are alike."""
        a, b = (self.whole.data.labels.iloc[:, label].reset_index(drop=True) for label in (self.i, self.j))
        panels = [shares_within_groups(a, b, pd.Series("All rows", a.index))]
        title, alike = self._alike()
        if alike is not None:
            groups = int(np.clip(min(self.counts.sum(axis=1)) // _ROWS_IN_A_STRATUM, 2, _MOST_STRATA))
            panels.append(shares_within_groups(a, b, alike, groups))
        return conditional_shares({self.names: pd.concat(panels)}, title)

    def _alike(self) -> tuple[str, pd.Series | None]:
        """What the reason says to hold still."""
        labels = self.whole.data.labels.reset_index(drop=True)
        if self.reason == COUNTS:
            others = (labels.sum(axis=1) - labels.iloc[:, self.j]).clip(upper=3)
            return f"Labels besides {self.names[1]}", others.map(
                {0: "none", 1: "one", 2: "two", 3: "more"}
            ).astype(pd.CategoricalDtype(["none", "one", "two", "more"]))
        if self.reason == OTHERS:
            return self.whole.names[self.path[0]], labels.iloc[:, self.path[0]].map(
                {0: "absent", 1: "present"}
            )
        if not self.chief_terms:
            return "", None
        effects, term = self.whole.effects, self.chief_terms[0]
        return effects.names([term])[0], effects.values(term, self.whole.data.features)

    def plot_tests(self) -> go.Figure:
        """`frame()`, as bars with 95% intervals."""
        return figures.excess_bars(self.frame(), self.whole.level)

    def rows(self, first: int = 1, second: int = 1, style: TextStyle = PLAIN) -> CellRows:
        """The rows with these values of the two labels, and the columns and words that set them apart."""
        data = self.whole.data
        present = data.labels.to_numpy()
        rows = np.flatnonzero((present[:, self.i] == first) & (present[:, self.j] == second))
        columns, terms, own_terms = self.whole.effects.set_apart(rows, _MOST_TELLING)
        texts = [name for name in data.text_columns[:1] if name not in columns]
        names = np.array(self.whole.names)
        others = ~np.isin(np.arange(len(names)), [self.i, self.j])
        parts = [
            pd.Series(data.row_names(rows), dtype=str, name="Row"),
            *([pd.Series(own_terms, name="Telling words")] if any(own_terms) else []),
            densify(take_rows(data.features[[*columns, *texts]], rows)),
            pd.Series(
                [", ".join(names[others & (row == 1)]) for row in present[rows]],
                dtype=str,
                name="Other labels",
            ),
        ]
        table = pd.concat(map(pd.DataFrame, parts), axis=1)
        table.columns = [
            f"{name} " if twice else name
            for name, twice in zip(table, table.columns.duplicated(), strict=True)
        ]
        phrases = [_contrast(data.features[column], rows, style) for column in columns]
        phrases += [f"more often {listing([style.name(term) for term in terms])}"] if terms else []
        these = f"these {len(rows):,} rows" if len(rows) > 1 else "this row"
        if phrases:
            return CellRows(table, f"What sets {these} apart: {'; '.join(phrases)}.")
        return CellRows(table, f"No feature clearly sets {these} apart." if len(rows) else "There are none.")


def _contrast(column: pd.Series, rows: np.ndarray, style: TextStyle) -> str:
    is_inside = np.isin(np.arange(len(column)), rows)
    if pd.api.types.is_numeric_dtype(column.dtype):
        inside, outside = (words.figure(column[side].mean()) for side in (is_inside, ~is_inside))
        return f"{style.name(column.name)} averages {inside} ({outside} elsewhere)"
    values = column.astype(object).fillna("missing")
    shares = pd.crosstab(values.map(str), is_inside, normalize="columns")
    value = (shares[True] - shares[False]).idxmax()
    outside, inside = shares.loc[value]
    return f"{style.name(column.name)} is {style.literal(value)} in {inside:.0%} ({outside:.0%} elsewhere)"
