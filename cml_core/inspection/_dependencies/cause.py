"""One hidden cause: the labels that it moves, and the rows highest and lowest on it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.data import Dataset
from cml_core.inspection._dependencies import words
from cml_core.inspection._dependencies.ring import CAUSE
from cml_core.inspection._dependencies.rows import row_table
from cml_core.network import Analysis
from cml_core.plotting import Panel, assemble, names_down, titled
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, listing

_MOST_SHOWN = 20
_MOST_NAMED = 4
_ROWS_AT_EACH_END = 10
# A label is named if it has this share of the largest loading.
_WORTH_NAMING = 0.4


@dataclass(frozen=True, eq=False, repr=False)
class Cause(Result):
    """The hidden cause with this `number`, from 1."""

    data: Dataset
    analysis: Analysis
    number: int

    @property
    def _loadings(self) -> np.ndarray:
        return self.analysis.network.split.loadings[:, self.number - 1]

    def frame(self) -> pd.DataFrame:
        """List the labels by the size of their loadings. Two labels' product is their log odds ratio."""
        frame = pd.DataFrame({"label": self.data.labels.columns, "loading": self._loadings})
        return frame.sort_values("loading", key=abs, ascending=False, kind="stable", ignore_index=True)

    def summary(self, style: TextStyle = PLAIN) -> str:
        loadings = self.frame().set_index("label").loading
        least = _WORTH_NAMING * loadings.abs().max()
        sides = {"raises": loadings.index[loadings > least], "lowers": loadings.index[loadings < -least]}
        moves = [
            f"{verb} {listing([style.name(name) for name in names], _MOST_NAMED)}"
            for verb, names in sides.items()
            if len(names)
        ]
        return f"Hidden cause {self.number} chiefly {', and '.join(moves)}. It is {words.HIDDEN_CAUSE}."

    def plot(self) -> go.Figure:
        shown = self.frame().head(_MOST_SHOWN)
        bars = {
            "type": "bar",
            "orientation": "h",
            "x": shown.loading.tolist(),
            "marker": {"color": CAUSE},
            "hovertemplate": "%{x:.2f}<extra></extra>",
        }
        return assemble(
            Panel([bars], {"xaxis": titled("Loading"), "yaxis": names_down(shown.label.tolist())})
        )

    @property
    def caption(self) -> str:
        return "How far the cause moves each label's log odds, beyond what the features predict."

    def rows(self) -> pd.DataFrame:
        """List the rows highest on the cause, then the lowest, by how far their labels stray its way."""
        scores = self.analysis.regressions.residuals @ self._loadings
        order = np.argsort(-scores, kind="stable")
        each = min(_ROWS_AT_EACH_END, len(order) // 2)
        ends = np.append(order[:each], order[-each:])
        table = row_table(self.data, ends)
        table.insert(1, "Score", scores[ends].round(2), allow_duplicates=True)
        return table
