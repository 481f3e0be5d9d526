"""Every test of every pair, and from them one reason for each pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.data import Dataset
from cml_core.data.simulation import Truth
from cml_core.errors import SettingError
from cml_core.inspection._dependencies import figures, graph, words
from cml_core.inspection._dependencies.features import FeatureEffects, positions
from cml_core.inspection._dependencies.pair import Pair
from cml_core.inspection._dependencies.pair_tests import (
    Z_95,
    PairCounts,
    PairTest,
    ratio,
    square,
)
from cml_core.inspection._dependencies.words import COUNTS, DIRECT, EXPLAINED, NARROW, OTHERS, UNDECIDED
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle

# Below this share of the log loss saved, a label's chief features would be noise.
_PREDICTABLE = 0.01
# In forming groups, what a pair that the features explain counts for, beside a direct link as strong.
_INDIRECT = 0.2


@dataclass(frozen=True, eq=False, repr=False)
class Dependence(Result):
    """What `dependencies` found. Arrays have a value for each pair, in `np.triu_indices` order."""

    data: Dataset
    counts: PairCounts
    marginal: PairTest
    baseline: PairTest
    """The test that keeps the counts if `keeps_counts`, and otherwise `marginal`."""
    conditional: PairTest
    direct: PairTest
    expected: np.ndarray
    """The rows with both labels that the features alone predict."""
    determined: np.ndarray
    """For each label, whether the others predict it perfectly."""
    skill: np.ndarray
    """For each label, the share of its log loss that the features save, out of fold."""
    effects: FeatureEffects
    keeps_counts: bool
    level: float = 0.05
    """The false discovery rate of each test."""

    def __post_init__(self) -> None:
        check_level(self.level)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(map(str, self.data.labels.columns))

    @property
    def n_rows(self) -> int:
        return len(self.data.labels)

    @cached_property
    def ends(self) -> np.ndarray:
        """Each pair's two label positions, (pairs, 2)."""
        return np.column_stack(np.triu_indices(len(self.names), 1))

    def place(self, i: Any, j: Any) -> Any:
        """Where the pair of two different labels is in the arrays, or the places for arrays of them."""
        i, j = np.minimum(i, j), np.maximum(i, j)
        return i * (2 * len(self.names) - i - 1) // 2 + j - i - 1

    def found(self, test: PairTest) -> np.ndarray:
        return test.q_value < self.level

    @property
    def conditional_found(self) -> np.ndarray:
        return self.found(self.conditional)

    @cached_property
    def related(self) -> np.ndarray:
        """The pairs that need a reason."""
        return self.found(self.marginal) | self.found(self.baseline) | self.conditional_found

    @cached_property
    def verdicts(self) -> pd.Categorical:
        """The test given the features by itself, without the other labels.

        A large p-value alone explains nothing: the interval must hold zero, be narrow and exclude φ.
        """
        left, margin = abs(self.conditional.correlation), self.conditional.margin
        vanishes = (left <= margin) & (left + margin < np.minimum(NARROW, abs(self.baseline.correlation)))
        codes = np.select([self.conditional_found, self.found(self.baseline) & vanishes], [0, 1], 2)
        return pd.Categorical.from_codes(codes, words.VERDICTS)

    @cached_property
    def is_direct(self) -> np.ndarray:
        """Two labels that both go with a third can look linked once it is held fixed, so the simpler tests
        must agree. Where there is no direct test, a rule without exceptions counts."""
        agrees = (self.found(self.baseline) | self.conditional_found) & (
            self.direct.excess * self.conditional.excess > 0
        )
        is_rule = self.untested & (self._rules != "") & ~self._stands_alone
        return self.found(self.direct) & agrees | is_rule

    @cached_property
    def untested(self) -> np.ndarray:
        """The pairs that outlast the features, but have a label that the others predict perfectly."""
        return self.conditional_found & np.isnan(self.direct.p_value)

    @cached_property
    def link_strengths(self) -> np.ndarray:
        """The partial correlation, or without a direct test the one given the features."""
        return np.where(self.untested, self.conditional.correlation, self.direct.correlation)

    @cached_property
    def paths(self) -> dict[int, list[int]]:
        """For the pairs that outlast the features but not the other labels: the labels between, in order."""
        wanted = np.flatnonzero(self.conditional_found & ~self.is_direct & ~self.untested)
        links = square(self.link_strengths * (self.is_direct | self.untested))
        found = graph.strongest_paths(links, self.ends[wanted], self.conditional.excess[wanted] > 0)
        return {place: path for place, path in zip(wanted.tolist(), found, strict=True) if path}

    @cached_property
    def reasons(self) -> pd.Categorical:
        """For each pair, the first of these that holds. To explain is to account for at least half."""
        plain, base, given, direct = self.marginal, self.baseline, self.conditional, self.direct
        left, whole = abs(given.excess), abs(base.excess)
        is_mostly_features = whole - left > np.maximum(whole / 2, Z_95 * given.error)
        by_features = (
            self.found(base) & self.predictable & ((self.verdicts == EXPLAINED) | is_mostly_features)
        )
        has_path = np.isin(np.arange(len(self.ends)), list(self.paths))
        is_reversed = self.found(base) & (base.excess * plain.excess < 0)
        holds = [
            (DIRECT, self.is_direct),
            (COUNTS, self.found(plain) & (ratio(base.excess, plain.excess) < 0.5) & ~is_reversed),
            (OTHERS, has_path & (ratio(direct.excess, given.excess) < 0.5) & (left > whole / 4)),
            (EXPLAINED, by_features),
            (COUNTS, self._crowded_out),
        ]
        codes = [words.REASONS.index(reason) for reason, _ in holds]
        chosen = np.select([where for _, where in holds], codes, words.REASONS.index(UNDECIDED))
        return pd.Categorical.from_codes(chosen, words.REASONS)

    @cached_property
    def predictable(self) -> np.ndarray:
        """The pairs of whose labels the features predict both. They can explain no other."""
        return (self.skill > _PREDICTABLE)[self.ends].all(axis=1)

    @property
    def _crowded_out(self) -> np.ndarray:
        """The repelling pairs for which a label's direct partners take what little room a row has."""
        has_partner = square(self.is_direct & (self.link_strengths > 0)).sum(axis=0)[self.ends].any(axis=1)
        repels = self.found(self.marginal) & (self.marginal.excess < 0)
        return (
            self.keeps_counts & repels & has_partner & ~self.found(self.direct) | repels & self._stands_alone
        )

    @property
    def _stands_alone(self) -> np.ndarray:
        """With the counts kept, the pairs with a label that is only ever a row's one label."""
        return self.keeps_counts & ~square(self.counts.both).sum(axis=0)[self.ends].all(axis=1)

    @cached_property
    def order(self) -> np.ndarray:
        """The pairs' places: those with a reason first, and strongest first, less their uncertainty."""
        tests = (self.baseline, self.conditional)
        strength = np.maximum(*(abs(test.correlation) for test in tests)) - np.minimum(
            self.conditional.margin, 1
        )
        has_own_reason = ~self.reasons.isin([UNDECIDED, COUNTS])
        return np.lexsort((-strength, ~self.related, ~has_own_reason))

    @cached_property
    def groups(self) -> list[list[int]]:
        """Sets of labels that go together, through direct links or else through the features."""
        is_link = self.is_direct | self.untested
        strengths = np.where(is_link, self.link_strengths, self.baseline.correlation)
        # The root keeps one very strong link from making a group of its own.
        weights = np.sqrt(strengths.clip(0)) * np.select([is_link, self.reasons == EXPLAINED], [1, _INDIRECT])
        return graph.communities(square(weights))

    @cached_property
    def layers(self) -> dict[str, np.ndarray]:
        """What each view of the map draws: each pair's strength, or 0."""
        layers = {"all": self.marginal.correlation * (self.found(self.marginal) | self.is_direct)}
        if self.keeps_counts:
            layers["counts"] = self.baseline.correlation * self.found(self.baseline)
        layers["features"] = self.conditional.correlation * (self.conditional_found | self.is_direct)
        return layers | {"direct": self.link_strengths * self.is_direct}

    @property
    def usual_layer(self) -> str:
        """The direct links, or the nearest view to them that has any."""
        return next((layer for layer in reversed(self.layers) if self.layers[layer].any()), "direct")

    @cached_property
    def _rules(self) -> np.ndarray:
        _, first, second, both = self.counts
        cases = [both == 0, both == np.maximum(first, second), both == np.minimum(first, second)]
        is_sure = self.found(self.baseline) & ((both > 0) == (self.baseline.excess > 0))
        return np.where(is_sure, np.select(cases, ["excludes", "equals", "implies"], ""), "")

    def rules(self) -> pd.DataFrame:
        """Implications and exclusions that no row breaks, and that chance or the counts do not explain."""
        places = np.flatnonzero((self._rules != "") & (self.reasons != COUNTS) & ~self._crowded_out)
        totals = np.array([self.counts.first[places], self.counts.second[places]])
        # Only the rarer label can imply the other.
        a, b = np.take(
            self.names, np.where(totals[0] <= totals[1], self.ends[places].T, self.ends[places].T[::-1])
        )
        rules = {"a": a, "rule": self._rules[places], "b": b, "rows_with_a": totals.min(axis=0)}
        rules |= {"rows_with_b": totals.max(axis=0), "q_value": self.baseline.q_value[places]}
        return pd.DataFrame(rules).sort_values("q_value", kind="stable", ignore_index=True)

    def pair(self, a: str | None = None, b: str | None = None) -> Pair:
        """One pair in detail, by its labels' names. Without them, the strongest."""
        return self.pair_at(self.order[0]) if a is None else Pair(self, *positions(self.names, [a, b]))

    def pair_at(self, place: int) -> Pair:
        return Pair(self, *self.ends[place].tolist())

    def labels(self) -> pd.DataFrame:
        """For each label: its group, its direct links, and its chief features or words."""
        return self.label_table.copy(deep=False)

    @cached_property
    def label_table(self) -> pd.DataFrame:
        group = {label: number for number, members in enumerate(self.groups, 1) for label in members}
        links = abs(square(self.layers["direct"]))
        linked = [np.argsort(-row, kind="stable")[: np.count_nonzero(row)] for row in links]
        chief = [
            self.effects.of_label(k, 5) if skill > _PREDICTABLE else [] for k, skill in enumerate(self.skill)
        ]
        return pd.DataFrame(
            {
                "label": self.names,
                "rows": (self.data.labels == 1).sum().to_numpy(),
                "group": pd.array([group.get(label) for label in range(len(self.names))], "Int64"),
                "chief_features": list(map(", ".join, chief)),
                "log_loss_saved": self.skill,
                "linked_to": [", ".join(self.names[other] for other in others) for others in linked],
            }
        )

    @cached_property
    def _frame(self) -> pd.DataFrame:
        why = np.full(len(self.ends), words.NO_DEPENDENCE, object)
        why[self.related] = [self.pair_at(place).why() for place in np.flatnonzero(self.related).tolist()]
        given = self.conditional
        beyond_counts = {"beyond_counts": self.baseline.correlation, "beyond_counts_q": self.baseline.q_value}
        columns = {
            "a": pd.Categorical.from_codes(self.ends[:, 0], self.names),
            "b": pd.Categorical.from_codes(self.ends[:, 1], self.names),
            "reason": self.reasons,
            "why": why,
            "both": self.counts.both,
            "phi": self.marginal.correlation,
            "phi_q": self.marginal.q_value,
            **(beyond_counts if self.keeps_counts else {}),
            "expected": self.counts.both - given.excess if self.keeps_counts else self.expected,
            "residual": given.correlation,
            "low": np.maximum(given.correlation - given.margin, -1),
            "high": np.minimum(given.correlation + given.margin, 1),
            "residual_q": given.q_value,
            "verdict": self.verdicts,
            "partial": np.where(np.isnan(self.direct.p_value), np.nan, self.direct.correlation),
            "partial_q": self.direct.q_value,
        }
        return pd.DataFrame(columns).iloc[self.order]

    def frame(self) -> pd.DataFrame:
        """A row for each pair, strongest first, with its `reason`, the features or path behind it (`why`),
        and each test's correlation and q-value: `phi`, `residual` (given the features) and `partial` (given
        the other labels too)."""
        return self._frame.copy(deep=False)

    def table(self, truth: Truth | None = None) -> pd.DataFrame:
        """`frame()`, with a simulation's truth beside each estimate."""
        table = self.frame()
        if truth is None:
            return table
        for column, given in (("phi", False), ("residual", True)):
            matrix = truth.select_labels(self.names).correlations(self.data.features, conditional=given)
            true = pd.Series(matrix.to_numpy()[tuple(self.ends.T)]).round(6) + 0.0
            table.insert(table.columns.get_loc(column) + 1, f"true_{column}", true)
        return table

    def summary(self, style: TextStyle = PLAIN) -> str:
        return words.overview(self, style)

    def shown(self, most: int = graph.USUALLY_SHOWN, focus: Sequence[str] = ()) -> list[int]:
        """The labels in the strongest pairs, or those in `focus` and their partners, group by group."""
        chosen, places = positions(self.names, focus), self.order
        if chosen:
            places = places[np.isin(self.ends[places], chosen).any(axis=1)]
        if len(self.names) > most and self.related[places].any():
            places = places[self.related[places]]
        for ends in self.ends[places[: most * most]].tolist():
            if len(grown := list(dict.fromkeys([*chosen, *ends]))) <= most:
                chosen = grown
        grouped = [label for group in self.groups for label in group if label in chosen]
        return list(dict.fromkeys([*grouped, *chosen]))

    def plot(
        self,
        layer: str | None = None,
        *,
        most: int = graph.USUALLY_SHOWN,
        focus: Sequence[str] = (),
        pair: Sequence[str] = (),
    ) -> go.Figure:
        """The map: the labels in their groups, with an arc for each link.

        `layer` is "all" co-occurrence, what is left given the "counts" (if they are kept) or the
        "features", or the "direct" links. It shows at `most` so many labels, around those in `focus`
        if there are any, and marks `pair`.
        """
        if layer is not None and layer not in self.layers:
            raise SettingError(f"The map has no layer {layer!r}. Choose from {', '.join(self.layers)}.")
        marked = self.pair(*pair) if pair else None
        return figures.link_map(self, layer or self.usual_layer, self.shown(most, focus), marked)

    def plot_matrix(
        self, *, most: int = graph.USUALLY_SHOWN, focus: Sequence[str] = (), pair: Sequence[str] = ()
    ) -> go.Figure:
        """The correlations of the map's labels, ignoring the features and given them."""
        return figures.heatmaps(self, self.shown(most, focus), positions(self.names, pair))


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise SettingError(f"The false discovery rate must be between 0 and 1, not {level}.")
