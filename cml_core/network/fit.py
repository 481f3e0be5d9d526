"""The label network: one fitted model of how labels depend on the features and on each other."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cml_core import progress
from cml_core.network.causes import Split, split_couplings
from cml_core.network.estimates import Estimates, two_sided
from cml_core.network.regressions import Prior, Regressions
from cml_core.network.tables import square, upper

# Prior standard deviations of a coupling: of one that may be a link, of any other, and the least.
_LINK_SPREAD = 3.0
_UNLINKED_SPREAD = 0.25
_LEAST_SPREAD = 0.1
# p-values.
_MAY_BE_LINKED = 0.01
_AGREES = 0.05
_SQUARED_Z_BY_CHANCE = 4.0
NOTICEABLE = 0.05
"""The least log odds ratio that counts as a hidden cause's part in a pair."""


@dataclass(frozen=True, eq=False)
class Network:
    """Estimates have a value for each pair, in `np.triu_indices` order."""

    given_features: Estimates
    couplings: Estimates
    """Given the features and the other labels: W."""
    split: Split
    keeps_counts: bool

    @cached_property
    def links(self) -> Estimates:
        """What the hidden causes leave of each coupling: S."""
        own = self.couplings.log_odds - self.split.caused
        p_value = self._credible_p_value(np.sign(own))
        error = np.sqrt(self.couplings.error**2 + self.split.doubt)
        return replace(self.couplings, log_odds=own, error=error, z=self.split.z, p_value=p_value)

    @cached_property
    def _p_value(self) -> np.ndarray:
        return two_sided(self.split.z, self.couplings.degrees)

    def _credible_p_value(self, sign: np.ndarray) -> np.ndarray:
        """Let a link be no surer than the simpler estimates, which must point the same way."""

        def one_way(estimates: Estimates) -> np.ndarray:
            return np.where(sign * estimates.log_odds > 0, estimates.p_value, 1)

        # A negative rest in a pair that goes together is only a loading that is too large.
        p_value = np.where(one_way(self.couplings) < _AGREES, self._p_value, 1)
        # Two labels that both bring a third seem to repel once the third is held fixed. So a link must
        # show without the other labels too, unless a hidden cause masks it. If those labels make
        # most of it, that simpler test must be as sure as the link's own.
        alone = one_way(self.given_features)
        has_grown = abs(self.given_features.log_odds) < abs(self.couplings.log_odds) / 2
        floor = np.select([alone >= _AGREES, has_grown], [1, alone], 0)
        is_masked = sign * self.split.caused < -NOTICEABLE
        p_value = np.where(is_masked, p_value, np.maximum(p_value, floor))
        if self.keeps_counts:
            # Holding the number of labels fixed partly holds that third label fixed, even in simpler tests.
            attracts = square((sign > 0) & (p_value < _MAY_BE_LINKED))
            p_value[(sign < 0) & upper(attracts @ attracts)] = 1
        return p_value

    def prior(self) -> Prior:
        """Sum up what this fit found, for the next."""
        may_be_linked = self._p_value < _MAY_BE_LINKED
        start = np.where(may_be_linked, self.couplings.log_odds, self.split.caused)
        return _prior(self.split.caused, start, may_be_linked, abs(self.split.z))

    def prior_for_predicting(self) -> Prior:
        """Let each coupling vary around 0 by about its size, less what chance would give."""
        couplings = self.couplings
        sure_share = 1 - 1 / np.maximum(couplings.z**2 / _SQUARED_Z_BY_CHANCE, 1)
        variance = np.maximum(sure_share * couplings.log_odds**2, self.split.caused**2) + _LEAST_SPREAD**2
        relevance = abs(self.given_features.z) + abs(couplings.z)
        nothing = square(np.zeros(len(variance)))
        return Prior(nothing, nothing, square(variance), square(relevance))


def _prior(mean: np.ndarray, start: np.ndarray, may_be_linked: np.ndarray, relevance: np.ndarray) -> Prior:
    spread = np.where(may_be_linked, _LINK_SPREAD, _UNLINKED_SPREAD)
    return Prior(square(mean), square(start), square(spread**2), square(relevance))


def given_counts(regressions: Regressions) -> Estimates:
    """Estimate each pair given the number of labels in a row.

    A pair that attracts leaves less room for the rest, so repulsion must last with such pairs held fixed.
    """
    estimates = regressions.given_terms
    attracts = (estimates.p_value < _MAY_BE_LINKED) & (estimates.z > 0)
    nothing = np.zeros(len(attracts))
    with_room = regressions.estimates(_prior(nothing, nothing, attracts, estimates.z))
    p_value = np.where(estimates.z < 0, np.maximum(estimates.p_value, with_room.p_value), estimates.p_value)
    return replace(estimates, p_value=p_value)


def fit_network(regressions: Regressions) -> Network:
    """Fit the couplings, split them into causes and links, and fit them again around what was found."""
    # Filling in unknown labels takes a fit, so it gets one more round.
    rounds = 3 if np.isnan(regressions.labels).any() else 2
    with progress.stage(0, 1 / (rounds + 1)):
        given_features = regressions.given_terms
    nothing = np.zeros(len(given_features.z))
    prior = _prior(nothing, nothing, given_features.p_value < _MAY_BE_LINKED, abs(given_features.z))
    for done in range(1, rounds + 1):
        with progress.stage(done / (rounds + 1), (done + 1) / (rounds + 1)):
            couplings = regressions.estimates(prior)
        network = Network(given_features, couplings, split_couplings(couplings), regressions.keeps_counts)
        prior = network.prior()
    return network
