"""The label network of a data set, with one reason for each pair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.data import Dataset
from cml_core.errors import SettingError
from cml_core.inspection._dependencies import drawing, words
from cml_core.inspection._dependencies.cause import Cause
from cml_core.inspection._dependencies.pair import Pair
from cml_core.network import PREDICTABLE, Findings, Reason, Step, positions
from cml_core.network.tables import BOTH, totals
from cml_core.plotting import assemble
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, count, listing

_CHIEF_FEATURES = 5


@dataclass(frozen=True, eq=False, repr=False)
class Dependence(Result):
    """What `dependencies` found."""

    data: Dataset
    findings: Findings
    n_rare_labels: int
    """How many labels were left out, because the data has more than a network can take."""

    caveat = words.CAVEAT
    meanings = words.MEANINGS

    @cached_property
    def names(self) -> list[str]:
        return [str(name) for name in self.data.labels.columns]

    def at_level(self, level: float) -> Self:
        """Read the same fit at another false discovery rate."""
        return replace(self, findings=replace(self.findings, level=level))

    def summary(self, style: TextStyle = PLAIN) -> str:
        return words.overview(self.findings, self.names, style) + self._on_rare_labels

    @property
    def _on_rare_labels(self) -> str:
        if not self.n_rare_labels:
            return ""
        rest = count(self.n_rare_labels, "rarer one is", "rarer ones are")
        return f" A network takes at most {len(self.names):,} labels, so {rest} left out."

    def pair(self, a: str | None = None, b: str | None = None) -> Pair:
        """Look at one pair in detail, by its labels' names. Without them, at the strongest."""
        if a is None:
            return self.pair_at(self.findings.order[0])
        return Pair(self.data, self.findings, *positions(self.names, [a, b]))

    def pair_at(self, place: int) -> Pair:
        """Look at the pair that has this index in `frame()`."""
        return Pair(self.data, self.findings, *self.findings.ends[place].tolist())

    def frame(self) -> pd.DataFrame:
        """List every pair, the direct links first, with its `reason` and its `odds_ratio`.

        That is given the features and the other labels, with a 95% interval from `odds_low` to `odds_high`.
        """
        return self._frame.copy(deep=False)

    @cached_property
    def _frame(self) -> pd.DataFrame:
        findings = self.findings
        plain, counted, given, couplings, links = findings.steps.values()
        why = np.asarray(findings.reasons, object)
        why[findings.related] = [
            self.pair_at(place).why() for place in np.flatnonzero(findings.related).tolist()
        ]
        both = findings.analysis.tables[BOTH]
        margin = given.critical_value * given.correlation_error
        verdicts = {"not explained by this model": findings.found(Step.FEATURES)}
        verdicts[Reason.FEATURES] = findings.reasons == Reason.FEATURES
        columns = {
            "a": pd.Categorical.from_codes(findings.ends[:, 0], self.names),
            "b": pd.Categorical.from_codes(findings.ends[:, 1], self.names),
            "reason": findings.reasons,
            "why": why,
            **dict(zip(["odds_ratio", "odds_low", "odds_high"], couplings.odds_ratios, strict=True)),
            "odds_from_causes": np.exp(couplings.log_odds - links.log_odds),
            "both": both,
            "phi": plain.correlation,
            "phi_q": plain.q_value,
            "beyond_counts": counted.correlation,
            "beyond_counts_q": counted.q_value,
            "expected": (both - given.excess).clip(0),
            "residual": given.correlation,
            "low": np.maximum(given.correlation - margin, -1),
            "high": np.minimum(given.correlation + margin, 1),
            "residual_q": given.q_value,
            "verdict": np.select(list(verdicts.values()), list(verdicts), Reason.UNDECIDED.value),
            "partial": links.correlation,
            "partial_q": links.q_value,
        }
        unused = [] if findings.analysis.keeps_counts else ["beyond_counts", "beyond_counts_q"]
        return pd.DataFrame(columns).drop(columns=unused).iloc[findings.order]

    def links(self) -> pd.DataFrame:
        """List the direct links, strongest first, with their odds ratios."""
        columns = ["a", "b", "odds_ratio", "odds_low", "odds_high", "odds_from_causes", "both", "partial_q"]
        links = self._frame.loc[self._frame.reason == Reason.DIRECT, columns]
        return links.rename(columns={"partial_q": "q_value"})

    def hidden_causes(self) -> pd.DataFrame:
        """Give the loadings: a row for each label, and a column for each cause, strongest first."""
        loadings = self.findings.analysis.network.split.loadings
        columns = [f"cause {number}" for number in range(1, loadings.shape[1] + 1)]
        return pd.DataFrame(loadings, pd.Index(self.names, name="label"), columns)

    def causes(self) -> list[Cause]:
        """Look at each hidden cause in detail, with the rows highest and lowest on it."""
        numbers = range(1, self.hidden_causes().shape[1] + 1)
        return [Cause(self.data, self.findings.analysis, number) for number in numbers]

    def labels(self) -> pd.DataFrame:
        """List each label's stable group, if any, its direct links, and its chief features or words."""
        analysis = self.findings.analysis
        groups = {label: number for number, group in enumerate(self.findings.groups, 1) for label in group}
        linked: dict[str, list[str]] = {name: [] for name in self.names}
        for link in self.links().itertuples():
            linked[link.a].append(link.b)
            linked[link.b].append(link.a)
        chief = [
            analysis.effects.of_label(label, _CHIEF_FEATURES)
            if analysis.effects and skill > PREDICTABLE
            else []
            for label, skill in enumerate(analysis.skill)
        ]
        columns = {
            "label": self.names,
            "rows": (analysis.labels == 1).sum(axis=0),
            "group": pd.array([groups.get(label) for label in range(len(self.names))], "Int64"),
            "chief_features": [", ".join(features) for features in chief],
            "log_loss_saved": analysis.skill,
            "linked_to": [", ".join(others) for others in linked.values()],
        }
        return pd.DataFrame(columns)

    def rules(self) -> pd.DataFrame:
        """List the implications and exclusions that no row breaks, and that chance does not explain."""
        places = np.flatnonzero(self.findings.rules != "")
        _, first, second = totals(self.findings.analysis.tables[:, places])
        ends = self.findings.ends[places].T
        # Only the rarer label can imply the other.
        a, b = np.take(self.names, np.where(first <= second, ends, ends[::-1]))
        columns = {
            "a": a,
            "rule": self.findings.rules[places],
            "b": b,
            "rows_with_a": np.minimum(first, second),
            "rows_with_b": np.maximum(first, second),
            "q_value": self.findings.steps[Step.COUNTS].q_value[places],
        }
        return pd.DataFrame(columns).sort_values("q_value", kind="stable", ignore_index=True)

    def differences(self) -> pd.DataFrame:
        raise SettingError('Differences need segments to compare: dependencies(data, by="column").')

    @property
    def layers(self) -> dict[Step, str]:
        """The steps that `plot` can draw, each with its title and its number of links."""
        steps = [step for step in self.findings.steps_taken if step != Step.OTHERS]
        return {step: f"{words.STEP_TITLES[step]}: {self.findings.found(step).sum():,}" for step in steps}

    def plot(
        self, layer: str = Step.DIRECT, *, around: Sequence[str] = (), pair: Sequence[str] = ()
    ) -> go.Figure:
        """Draw the network. Every layer has the labels in the same places.

        Args:
            layer: "all" co-occurrence, what is left given the "counts" (if they are kept) or the
                "features", or the "direct" links with the hidden causes.
            around: Show only these labels and their neighbours.
            pair: Two labels to mark.
        """
        step = self._step(layer)
        labels = self._shown(around)
        drawn = drawing.drawn_pairs(self.findings, step, labels)
        links = drawing.links_of(self.findings, step, drawn, self.names)
        hubs = drawing.hubs_of(self.findings) if step == Step.DIRECT else []
        marks = drawing.marks_of(self.pair(*pair), drawn, labels) if pair else []
        return assemble(drawing.ring_of(self.findings, self.names, labels).draw(links, hubs, marks))

    @property
    def caption(self) -> str:
        return self.reading()

    def reading(self, layer: str = Step.DIRECT, around: Sequence[str] = ()) -> str:
        """Say how to read `plot`, and what it leaves out."""
        step = self._step(layer)
        text = "A wider line is an odds ratio further from 1."
        if step == Step.DIRECT and self.hidden_causes().shape[1]:
            text += f" A diamond is {words.HIDDEN_CAUSE}; it raises the labels on its solid spokes."
        labels = self._shown(around)
        left_out = {
            "label": len(self.names) - len(labels),
            "link": self.findings.found(step).sum() - len(drawing.drawn_pairs(self.findings, step, labels)),
        }
        if parts := [count(number, noun) for noun, number in left_out.items() if number]:
            text += f" Left out: {listing(parts)}."
        return text

    def _step(self, layer: str) -> Step:
        if layer not in (*self.layers, Step.FEATURES):
            raise SettingError(f"The network has no layer {layer!r}. Choose from {', '.join(self.layers)}.")
        return Step(layer)

    def _shown(self, around: Sequence[str]) -> list[int]:
        if not around:
            return self._all_shown
        names = [around] if isinstance(around, str) else around
        return drawing.shown_labels(self.findings, positions(self.names, names))

    @cached_property
    def _all_shown(self) -> list[int]:
        return drawing.shown_labels(self.findings)
