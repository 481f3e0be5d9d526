"""One pair of labels: its odds ratio step by step, its reason, and the rows behind it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.data import Dataset
from cml_core.inspection._dependencies import words
from cml_core.inspection._dependencies.rows import RowsApart, rows_apart
from cml_core.network import NOTICEABLE, Findings, Reason, Step
from cml_core.plotting import Panel, Spec, assemble, markers, names_down, titled, upright
from cml_core.plotting.theme import MUTED, NEGATIVE, POSITIVE
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, listing

_MOST_NAMED = 3
_NOTICEABLE_RANGE = 1.1  # of odds ratios
_TICKS = (0.001, 0.01, 0.1, 0.25, 0.5, 1, 2, 4, 10, 100, 1000)
_ALLOWING_FOR = {
    Step.ALL: "",
    Step.COUNTS: " among rows with as many labels",
    Step.FEATURES: " among rows with like features",
}


@dataclass(frozen=True, eq=False, repr=False)
class Pair(Result):
    """The labels at positions `i` and `j`."""

    data: Dataset
    findings: Findings
    i: int
    j: int

    @property
    def names(self) -> tuple[str, str]:
        return str(self.data.labels.columns[self.i]), str(self.data.labels.columns[self.j])

    @cached_property
    def place(self) -> int:
        return int(self.findings.places[self.i, self.j])

    @property
    def reason(self) -> Reason:
        return Reason(self.findings.reasons[self.place])

    @property
    def advice(self) -> str:
        return words.ADVICE[self.reason]

    @property
    def path(self) -> list[int]:
        """The labels between the two, from the first, if direct links join them."""
        path = self.findings.paths.get(self.place, [])
        return path if self.i < self.j else path[::-1]

    @property
    def counts(self) -> np.ndarray:
        """The 2×2 table, at [value of the first label, value of the second]."""
        table = self.findings.analysis.tables[:, self.place].reshape(2, 2)
        return table if self.i < self.j else table.T

    @property
    def _cause(self) -> int:
        """The number of the hidden cause that does most for the pair."""
        loadings = self.findings.analysis.network.split.loadings
        return int(abs(loadings[self.i] * loadings[self.j]).argmax()) + 1

    @property
    def _caused(self) -> float:
        return self.findings.analysis.network.split.caused[self.place]

    @property
    def _is_caused(self) -> bool:
        return abs(self._caused) > NOTICEABLE

    def _explainers(self) -> list[str]:
        """Name the features, or the labels on the path, that explain the pair."""
        effects = self.findings.analysis.effects
        if self.reason == Reason.FEATURES and effects is not None:
            parts = self.findings.signs[self.place] * effects.covariance(self.i, self.j)
            return effects.chief(parts, _MOST_NAMED)
        return [str(self.data.labels.columns[label]) for label in self.path]

    def why(self) -> str:
        """Give the reason in a few words, with its features, its path or its cause."""
        if self.reason == Reason.FEATURES and (features := self._explainers()):
            return f"features: {', '.join(features)}"
        if self.reason == Reason.OTHERS:
            return f"through {' → '.join(self._explainers())}"
        if self.reason == Reason.CAUSE:
            return f"hidden cause {self._cause}"
        return self.reason.value

    def summary(self, style: TextStyle = PLAIN) -> str:
        a, b = map(style.name, self.names)
        if not self.counts.any():
            return f"{a} and {b} are never known in the same row, so they cannot be compared."
        for name, totals in ((a, self.counts.sum(axis=1)), (b, self.counts.sum(axis=0))):
            if not totals.all():
                return f"{name} never varies where both are known, so it can depend on nothing."

        steps = self.findings.steps
        if self.reason == Reason.DIRECT:
            analysis = self.findings.analysis
            held = {
                "the features": analysis.encoded is not None,
                "the other labels": True,
                "their number": analysis.keeps_counts,
            }
            allowed = listing([name for name, is_held in held.items() if is_held])
            times = words.odds_ratio(steps[Step.OTHERS], self.place, f" times the odds of {b}")
            text = f"{style.name('Direct link')}: rows with {a} have {times}, allowing for {allowed}."
            if self._is_caused:
                text += f" Hidden cause {self._cause} alone would give {words.figure(np.exp(self._caused))}."
            return text
        sign = self.findings.signs[self.place]
        start = max(_ALLOWING_FOR, key=lambda step: sign * steps[step].log_odds[self.place])
        if self.reason == Reason.COUNTS or not self.findings.related[self.place]:
            start = Step.ALL
        times = words.odds_ratio(steps[start], self.place, f" times the odds of {b}")
        opening = f"{style.name(self.reason.capitalize())}: rows with {a} have {times}{_ALLOWING_FOR[start]}"
        return f"{opening}, {self._remainder(style)}."

    def _remainder(self, style: TextStyle) -> str:
        """Say what is left once the reason is allowed for."""
        left = {
            step: words.odds_ratio(each, self.place, " times") for step, each in self.findings.steps.items()
        }
        named = [style.name(name) for name in self._explainers()]
        match self.reason:
            case Reason.FEATURES:
                chiefly = f", chiefly {listing(named)}" if named else ""
                return f"but {left[Step.FEATURES]} allowing for the features{chiefly}"
            case Reason.OTHERS:
                return f"but {left[Step.OTHERS]} allowing for the other labels, chiefly {listing(named)}"
            case Reason.CAUSE:
                return f"but {left[Step.DIRECT]} allowing for the other labels and hidden cause {self._cause}"
            case Reason.COUNTS:
                return f"but {left[Step.OTHERS]} allowing for how many other labels a row has, and which"
        if not self.findings.related[self.place]:
            return "which could be chance among so many pairs"
        last = Step.DIRECT if self._is_caused else Step.OTHERS
        text = f"and {left[last]} allowing for all else. That is no sure link among so many pairs"
        reach = np.exp(2 * self.findings.analysis.network.split.background)
        _, low, high = self.findings.steps[last].odds_ratios[:, self.place]
        if reach > _NOTICEABLE_RANGE and not low < 1 < high:
            text += (
                f", where even unlinked ones range from {words.figure(1 / reach)} to {words.figure(reach)}"
            )
        return text

    def frame(self) -> pd.DataFrame:
        """Give the odds ratio and its 95% interval as more and more is allowed for."""
        titles = words.STEP_TITLES | {Step.DIRECT: "Given the hidden causes"}
        steps = [step for step in self.findings.steps_taken if step != Step.DIRECT or self._is_caused]
        lines = {titles[step]: self.findings.steps[step].odds_ratios[:, self.place] for step in steps}
        columns = ["odds_ratio", "odds_low", "odds_high"]
        return pd.DataFrame.from_dict(lines, orient="index", columns=columns).rename_axis("step")

    def plot(self) -> go.Figure:
        """Draw `frame()`. An interval that holds 1 is grey."""
        steps = self.frame()
        logs = np.log(steps.to_numpy())
        traces = []
        for line, (value, low, high) in enumerate(logs):
            sure_colour = POSITIVE if value > 0 else NEGATIVE
            colour = MUTED if low <= 0 <= high else sure_colour
            interval = {"array": [high - value], "color": colour, "thickness": 2, "width": 0}
            text: Spec = {
                "mode": "markers+text",
                "text": [words.figure(np.exp(value))],
                "textposition": "top center",
            }
            hover = f"{words.figure(np.exp(low))} to {words.figure(np.exp(high))}<extra></extra>"
            traces.append(markers([value], [line], "", colour, error_x=interval, hovertemplate=hover, **text))
        reach = [min(logs.min(), 0) - 0.4, max(logs.max(), 0) + 0.4]
        is_wide = reach[1] - reach[0] > 3.5
        ticks = [tick for tick in _TICKS if reach[0] < np.log(tick) < reach[1]]
        ticks = [tick for tick in ticks if not is_wide or np.log10(tick) % 1 == 0]
        scale = {
            "range": reach,
            "tickvals": np.log(ticks).tolist(),
            "ticktext": [f"{tick:g}" for tick in ticks],
        }
        layout = {
            "xaxis": titled("Odds ratio", zeroline=False, **scale),
            "yaxis": names_down(list(steps.index), range=[len(steps) - 0.6, -0.7]),
            "shapes": [upright(0)],
        }
        return assemble(Panel(traces, layout, 160, 44 * len(steps)))

    @property
    def caption(self) -> str:
        return "Each line also allows for those above it. Bars are 95% intervals, and 1 is no dependence."

    def rows(self, first: int = 1, second: int = 1, style: TextStyle = PLAIN) -> RowsApart:
        """List the rows with these values of the two labels, and say what sets them apart."""
        labels = self.findings.analysis.labels
        rows = np.flatnonzero((labels[:, self.i] == first) & (labels[:, self.j] == second))
        return rows_apart(self.data, self.findings.analysis, rows, style)
