"""One reason for each pair: a direct link, or else the step at which its odds ratio loses most."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd

from cml_core.errors import SettingError
from cml_core.network.analysis import Analysis
from cml_core.network.estimates import Estimates
from cml_core.network.fit import NOTICEABLE
from cml_core.network.graph import stable_groups, strongest_paths
from cml_core.network.tables import BOTH, square, totals

# Below this share of the log loss saved, a label's chief features would be noise.
PREDICTABLE = 0.01


class Reason(StrEnum):
    DIRECT = "direct link"
    CAUSE = "hidden cause"
    FEATURES = "explained by the features"
    OTHERS = "explained by other labels"
    COUNTS = "explained by the number of labels"
    UNDECIDED = "too little evidence"


class Step(StrEnum):
    """What is allowed for. Each step includes those before it."""

    ALL = "all"
    COUNTS = "counts"
    FEATURES = "features"
    OTHERS = "others"
    DIRECT = "direct"


@dataclass(frozen=True, eq=False)
class Findings:
    """What an analysis shows at a false discovery rate. Arrays have a value for each pair."""

    analysis: Analysis
    level: float

    def __post_init__(self) -> None:
        if not 0 < self.level < 1:
            raise SettingError(f"The false discovery rate must be between 0 and 1, not {self.level}.")

    @cached_property
    def ends(self) -> np.ndarray:
        """Each pair's two label positions, (pairs, 2)."""
        return np.column_stack(np.triu_indices(self.analysis.labels.shape[1], 1))

    @cached_property
    def places(self) -> np.ndarray:
        """At [i, j], where that pair is in the arrays."""
        return square(np.arange(len(self.ends)))

    @cached_property
    def steps(self) -> dict[Step, Estimates]:
        network = self.analysis.network
        return {
            Step.ALL: self.analysis.plain,
            Step.COUNTS: self.analysis.baseline,
            Step.FEATURES: network.given_features,
            Step.OTHERS: network.couplings,
            Step.DIRECT: network.links,
        }

    @property
    def steps_taken(self) -> list[Step]:
        """The steps that allow for something here: the counts if they are kept, the features if any."""
        is_taken = {Step.COUNTS: self.analysis.keeps_counts, Step.FEATURES: self.analysis.encoded is not None}
        return [step for step in Step if is_taken.get(step, True)]

    def found(self, step: Step) -> np.ndarray:
        return self.steps[step].q_value < self.level

    @cached_property
    def related(self) -> np.ndarray:
        """The pairs that need a reason."""
        return np.any([self.found(step) for step in Step if step != Step.OTHERS], axis=0)

    @cached_property
    def signs(self) -> np.ndarray:
        """1 for a pair that goes together and -1 for one that repels, at the last step that shows either."""
        order = (Step.DIRECT, Step.FEATURES, Step.COUNTS)
        log_odds = [self.steps[step].log_odds for step in order]
        deciding = np.select([self.found(step) for step in order], log_odds, self.steps[Step.ALL].log_odds)
        return np.where(deciding < 0, -1, 1)

    @cached_property
    def paths(self) -> dict[int, list[int]]:
        """For the pairs that outlast the features but are not linked: the labels between, in order."""
        wanted = np.flatnonzero(self.found(Step.FEATURES) & ~self.found(Step.DIRECT))
        paths = strongest_paths(self._link_strengths, self.ends[wanted], self.signs[wanted] > 0)
        return {place: path for place, path in zip(wanted.tolist(), paths, strict=True) if path}

    @cached_property
    def _link_strengths(self) -> np.ndarray:
        return square(self.steps[Step.OTHERS].correlation * self.found(Step.DIRECT))

    @cached_property
    def reasons(self) -> pd.Categorical:
        size = {step: self.signs * estimates.log_odds for step, estimates in self.steps.items()}
        is_left = self.found(Step.FEATURES)
        by_network = is_left * (size[Step.FEATURES] - size[Step.DIRECT].clip(0))
        is_predictable = (self.analysis.skill > PREDICTABLE)[self.ends].all(axis=1)
        is_caused = size[Step.OTHERS] - size[Step.DIRECT] > NOTICEABLE
        through_paths = self._through_paths()
        caused_share = (size[Step.OTHERS] - size[Step.DIRECT]) / self._log_odds_by_correlation
        follows_cause = is_caused & (caused_share > through_paths)
        # Where labels are few, those that attract each other take the room of the rest.
        is_crowded_out = self.analysis.keeps_counts & (self.signs < 0)
        losses = {
            Reason.COUNTS: size[Step.ALL] - size[Step.COUNTS] + is_crowded_out * by_network,
            Reason.FEATURES: is_predictable * (size[Step.COUNTS] - size[Step.FEATURES]),
            Reason.CAUSE: follows_cause * by_network,
            Reason.OTHERS: ((through_paths > 0) & ~follows_cause & ~is_crowded_out) * by_network,
        }
        lost = np.array(list(losses.values())).clip(0)
        largest = np.max([size[Step.ALL], size[Step.COUNTS], size[Step.FEATURES]], axis=0)
        is_explained = self.related & (lost.sum(axis=0) > largest / 2)
        explanations = np.array(list(losses))[lost.argmax(axis=0)]
        cases = [self.found(Step.DIRECT), is_explained]
        reasons = np.select(cases, [Reason.DIRECT.value, explanations], Reason.UNDECIDED.value)
        return pd.Categorical(reasons, [reason.value for reason in Reason])

    @property
    def _log_odds_by_correlation(self) -> np.ndarray:
        """About how much log odds ratio makes a correlation of 1: 4 for common labels, more for rare."""
        variances = self.analysis.regressions.residuals.var(axis=0)
        return 1 / np.sqrt(variances[self.ends].prod(axis=1) + 1e-12)

    def _through_paths(self) -> np.ndarray:
        """Multiply the partial correlations along each pair's path."""
        products = np.zeros(len(self.ends))
        for place, path in self.paths.items():
            first, last = self.ends[place]
            products[place] = abs(self._link_strengths[[first, *path], [*path, last]].prod())
        return products

    @cached_property
    def order(self) -> np.ndarray:
        """The pairs' places: the direct links, the other pairs with a reason, the rest. Strongest first."""
        is_link = self.found(Step.DIRECT)
        links = self.steps[Step.DIRECT]
        shown = np.maximum(abs(self.steps[Step.COUNTS].z), abs(self.steps[Step.FEATURES].z))
        strength = np.where(is_link, abs(links.log_odds) - links.margin, shown)
        has_own_reason = ~self.reasons.isin([Reason.UNDECIDED, Reason.COUNTS])
        return np.lexsort((-strength, ~self.related, ~has_own_reason, ~is_link))

    @cached_property
    def groups(self) -> list[list[int]]:
        return stable_groups(self.steps[Step.DIRECT])

    @cached_property
    def rules(self) -> np.ndarray:
        """For each pair: "excludes", "equals" or "implies" if no row breaks that, beyond chance; else ""."""
        _, first, second = totals(self.analysis.tables)
        both = self.analysis.tables[BOTH]
        cases = [both == 0, both == np.maximum(first, second), both == np.minimum(first, second)]
        is_sure = self.found(Step.COUNTS) & ((both > 0) == (self.steps[Step.COUNTS].excess > 0))
        if self.analysis.keeps_counts:
            is_sure &= (both > 0) | self.found(Step.DIRECT)
        return np.where(is_sure, np.select(cases, ["excludes", "equals", "implies"], ""), "")
