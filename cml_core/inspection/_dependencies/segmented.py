"""The label network in two or more segments of the rows, and the pairs in which they differ."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.inspection._dependencies import drawing, words
from cml_core.inspection._dependencies.result import Dependence
from cml_core.inspection._dependencies.ring import Link
from cml_core.network import Analysis, Findings, Step, difference_q_values
from cml_core.plotting import assemble, grid
from cml_core.plotting.theme import wrapped
from cml_core.wording import PLAIN, TextStyle, count, listing


@dataclass(frozen=True, eq=False, repr=False)
class SegmentedDependence(Dependence):
    """What `dependencies` found with `by`. The tables of `Dependence` are still those of all rows."""

    by: str
    segments: dict[str, Analysis]

    @cached_property
    def _q_value(self) -> np.ndarray:
        return difference_q_values([segment.network.couplings for segment in self.segments.values()])

    @property
    def _differing(self) -> np.ndarray:
        order = np.argsort(self._q_value, kind="stable")
        return order[self._q_value[order] < self.findings.level]

    def differences(self) -> pd.DataFrame:
        """List each pair's odds ratio in each segment, and the `q_value` for their being equal."""
        pairs = self.frame().sort_index()[["a", "b"]]
        for name, segment in self.segments.items():
            pairs[f"odds_ratio ({name})"] = segment.network.couplings.odds_ratios[0]
        return pairs.assign(q_value=self._q_value).sort_values("q_value", kind="stable")

    def summary(self, style: TextStyle = PLAIN) -> str:
        between = f"between the segments of {style.name(self.by)}"
        if not len(self._differing):
            text = f"{style.name('No pair differs')} {between} by more than chance would give."
        else:
            place = self._differing[0]
            a, b = map(style.name, self.pair_at(place).names)
            values = [
                f"{words.odds_ratio(segment.network.couplings, place)} for {style.literal(name)}"
                for name, segment in self.segments.items()
            ]
            differ = style.name(count(len(self._differing), "pair differs", "pairs differ"))
            text = f"{differ} {between}. The surest, {a} with {b}, has an odds ratio of {listing(values)}."
        if others := len(self.data.labels) - sum(len(segment.labels) for segment in self.segments.values()):
            text += f" {count(others, 'row is', 'rows are')} in none of these segments."
        return text + self._on_rare_labels

    def plot(
        self, layer: str = Step.DIRECT, *, around: Sequence[str] = (), pair: Sequence[str] = ()
    ) -> go.Figure:
        """Draw the same pairs for each segment, at its own odds ratios, and mark those that differ.

        A link drawn only where it is significant would seem to differ wherever it is weak.
        """
        step = self._step(layer)
        labels = self._shown(around)
        ends = self.findings.ends
        differing = self._differing[np.isin(ends[self._differing], labels).all(axis=1)]
        drawn = np.union1d(drawing.drawn_pairs(self.findings, step, labels), differing)
        marks = [Link(first, second, 1) for first, second in ends[differing].tolist()]
        ring = replace(drawing.ring_of(self.findings, self.names, labels), groups=())
        panels = []
        titles = []
        for name, segment in self.segments.items():
            links = drawing.links_of(Findings(segment, self.findings.level), step, drawn, self.names)
            panels.append(ring.draw(links, marked=marks).changed({"showlegend": False}))
            titles.append(f"<b>{wrapped(f'{self.by}: {name}', 50)}</b> ({count(len(segment.labels), 'row')})")
        return assemble(grid(panels, titles=titles, columns=2))

    def reading(self, layer: str = Step.DIRECT, around: Sequence[str] = ()) -> str:
        return (
            "Each segment has the same links, at its own odds ratios: blue go together, and orange avoid "
            "each other. Only those with a pink glow differ by more than chance."
        )
