"""Each label's logistic regression on the features and the other labels.

These are Zhang and Schneider's full conditionals, their equation 6:

    logit P(y_i = 1 | x, the other labels) = f_i(x) + Σ_j W_ij (y_j − P(y_j = 1 | x))

Both regressions of a pair estimate W_ij, its log odds ratio, and their estimates are pooled.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from cml_core import progress
from cml_core.components.folds import Rows
from cml_core.components.newton import information, newton_logistic
from cml_core.network.estimates import (
    Estimates,
    degrees_of_freedom,
    design_effects,
    likelihood_root,
    scoring_step,
    two_sided,
)
from cml_core.network.tables import cross_tables, ratio, upper
from cml_core.network.terms import FeatureTerms, varies

MOST_PARTNERS = 30
_MOST_COUNTED = 5
_INTERCEPT_RIDGE = 0.01
_TOLERANCE = 0.002


class Prior(NamedTuple):
    """What the couplings are expected to be, as (labels, labels) matrices.

    A pair's own prior is taken out of its estimate again. It only steadies the other pairs'.
    """

    mean: np.ndarray
    start: np.ndarray
    """The best guess so far."""
    variance: np.ndarray
    relevance: np.ndarray
    """Which other labels a regression reads, where there are too many to read them all."""

    def partners(self, label: int) -> np.ndarray:
        order = np.argsort(-self.relevance[label], kind="stable")
        return order[order != label][:MOST_PARTNERS]


class _Fit(NamedTuple):
    design: np.ndarray
    ridge: np.ndarray
    weights: np.ndarray
    logits: np.ndarray


@dataclass(frozen=True, eq=False)
class Regressions:
    """The labels, with NaN for unknown, and what is held fixed beside the other labels."""

    labels: np.ndarray
    rows: Rows
    terms: FeatureTerms
    keeps_counts: bool = False
    """Whether each number of other labels in a row has an intercept of its own."""

    @cached_property
    def logits(self) -> np.ndarray:
        """Each cell's log odds given the features alone."""
        columns = []
        for label in range(self.labels.shape[1]):
            design, ridge = self.terms.design(label)
            columns.append(
                self._fit(label, [np.ones(len(design)), design], [[_INTERCEPT_RIDGE], ridge]).logits
            )
        return np.column_stack(columns)

    @cached_property
    def residuals(self) -> np.ndarray:
        """What the features miss of each cell: 0 if it is unknown, or if its label never varies."""
        return np.nan_to_num(self.labels - expit(self.logits)) * varies(self.labels)

    @cached_property
    def tables(self) -> np.ndarray:
        return cross_tables(self.labels, self.rows.weights)

    @cached_property
    def design_effects(self) -> np.ndarray:
        return design_effects(self.residuals, self.rows)

    @cached_property
    def given_terms(self) -> Estimates:
        return self.estimates()

    def estimates(self, prior: Prior | None = None) -> Estimates:
        """Estimate every pair given the terms and, with a `prior`, given the other labels too."""
        n_labels = self.labels.shape[1]
        sides = np.zeros((4, n_labels, n_labels))
        for label in np.flatnonzero(varies(self.labels)).tolist():
            progress.report(label / n_labels)
            sides[:, label] = self._one_side(label, prior)
        fitted, scores, informations, spreads = (np.array([upper(each), upper(each.T)]) for each in sides)

        steps = [scoring_step(self.tables, *side) for side in zip(scores, informations, strict=True)]
        changes, certainties = np.stack(steps, axis=1)
        scale = np.sqrt(spreads.prod(axis=0))
        log_odds = np.average(fitted + changes, axis=0, weights=certainties) * (scale > 0)
        # Both sides read the same rows, so pooling them adds no information.
        certainty = certainties.mean(axis=0)
        error = np.sqrt(self.design_effects / certainty)
        z = likelihood_root(self.tables, log_odds, certainty) / np.sqrt(self.design_effects)
        excess = scores.mean(axis=0)
        correlation = ratio(excess, scale).clip(-1, 1)
        if prior is not None:
            # The table knows nothing of the features, so it may not claim more than they leave.
            most = np.maximum(abs(self.given_terms.z), abs(log_odds) / error)
            z = z.clip(-most, most)
            # The correlation that would give this likelihood ratio, were the labels normal.
            explained = -np.expm1(-ratio(z**2 * self.design_effects, self.tables.sum(axis=0)))
            correlation = np.sign(z) * np.sqrt(explained)
        degrees = degrees_of_freedom(self.rows)
        return Estimates(
            log_odds=log_odds,
            error=error,
            z=z,
            p_value=two_sided(z, degrees),
            excess=excess,
            correlation=correlation,
            correlation_error=ratio(np.sqrt(self.design_effects * informations.mean(axis=0)), scale),
            degrees=degrees,
        )

    def _one_side(self, label: int, prior: Prior | None) -> list[np.ndarray]:
        """Fit one label. For each other label, return its weight, score, information and spread."""
        design, ridge = self.terms.design(label)
        intercepts = self._intercepts(label)
        blocks = [intercepts, design]
        ridges = [np.full(intercepts.shape[1], _INTERCEPT_RIDGE), ridge]
        others = self.residuals
        couplings = np.zeros(self.labels.shape[1])
        partners = np.empty(0, int)
        if prior is not None:
            others = self._with_unknown_filled(label, prior)
            couplings = prior.mean[label].copy()
            partners = prior.partners(label)
            blocks.append(others[:, partners])
            ridges.append(1 / prior.variance[label, partners])
        fit = self._fit(label, blocks, ridges, others @ couplings)

        row_weights = self._row_weights(label)
        chances = expit(fit.logits)
        misses = np.nan_to_num(self.labels[:, label]) - chances
        curvature = row_weights * chances * (1 - chances)
        covariance = np.linalg.inv(information(fit.design, chances, row_weights) + np.diag(fit.ridge))
        overlap = (fit.design.T * curvature) @ others
        own = np.einsum("r,rj,rj->j", curvature, others, others)
        informations = own - (overlap * (covariance @ overlap)).sum(axis=0)
        places = len(fit.ridge) - len(partners) + np.arange(len(partners))
        informations[partners] = 1 / covariance[places, places] - fit.ridge[places]
        couplings[partners] += fit.weights[places]
        scores = (row_weights * misses) @ others
        spreads = (row_weights * misses**2) @ self._is_informative
        return [couplings, scores, np.maximum(informations, 0), spreads]

    @cached_property
    def _is_informative(self) -> np.ndarray:
        return (self.residuals != 0).astype(float)

    def _row_weights(self, label: int) -> np.ndarray:
        return self.rows.weights * ~np.isnan(self.labels[:, label])

    def _fit(self, label: int, blocks: list, ridges: list, offset: np.ndarray | float = 0.0) -> _Fit:
        design = np.column_stack(blocks)
        ridge = np.concatenate(ridges)
        y = np.nan_to_num(self.labels[:, label])
        offset = offset + self.terms.offsets[:, label]
        weights = newton_logistic(
            design, y, ridge, np.zeros(len(ridge)), offset, _TOLERANCE, self._row_weights(label)
        )
        return _Fit(design, ridge, weights, design @ weights + offset)

    def _intercepts(self, label: int) -> np.ndarray:
        if not self.keeps_counts:
            return np.ones((len(self.labels), 1))
        others = self._sizes - (self.labels[:, label] == 1)
        return np.eye(_MOST_COUNTED + 1)[np.minimum(others, _MOST_COUNTED)]

    @cached_property
    def _sizes(self) -> np.ndarray:
        return (self.labels == 1).sum(axis=1)

    @cached_property
    def _unknown_cells(self) -> tuple[np.ndarray, ...]:
        return np.nonzero(np.isnan(self.labels) & varies(self.labels))

    def _with_unknown_filled(self, label: int, prior: Prior) -> np.ndarray:
        """Give each unknown cell the residual that the row's known labels, other than `label`, predict.

        Left at 0, an unknown label between two others would pass for a direct link between those.
        """
        rows, columns = self._unknown_cells
        if not len(rows):
            return self.residuals
        couplings = prior.start.copy()
        couplings[label] = 0
        logits = self.logits[rows, columns]
        shifts = (self.residuals @ couplings)[rows, columns]
        filled = self.residuals.copy()
        filled[rows, columns] = expit(logits + shifts) - expit(logits)
        return filled
