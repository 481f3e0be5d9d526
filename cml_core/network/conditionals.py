"""P(label | features, whichever other labels are known), for completing and auditing labels.

It starts from the features' out-of-fold log odds. The label network and the mixture of seen sets each add
what the other labels say, and a blend weighs the two. In `known`, (rows, labels), NaN is unknown.
"""

from enum import IntEnum

import numpy as np
from scipy.special import expit, logit

from cml_core import progress
from cml_core.components.arrays import chunks
from cml_core.components.folds import Rows
from cml_core.components.newton import newton_logistic
from cml_core.methods.base import label_frequencies
from cml_core.network.fit import fit_network
from cml_core.network.regressions import Regressions
from cml_core.network.seen_sets import SeenSets
from cml_core.network.terms import terms_from_logits

_MOST_NETWORK_ROWS = 10_000
_MOST_BLENDED_CELLS = 15_000
_LEAST_BLENDED_ROWS = 200
# The blend learns on rows with all, most and a few of their labels known, so that it suits any row.
_SHARES_SHOWN = (1, 0.6, 0.15)
_TOLERANCE = 0.01


class _Part(IntEnum):
    INTERCEPT = 0
    FEATURES = 1
    NETWORK = 2
    SEEN_SETS = 3


# Each part has two weights: for a row whose other labels are all known, and for one with none known.
_PARTS = np.tile(list(_Part), 2)
_USUAL_BLEND = (_PARTS == _Part.NETWORK).astype(float)
_IS_A_MODEL = np.isin(_PARTS, [_Part.NETWORK, _Part.SEEN_SETS])
_BLEND_RIDGE = np.where(_IS_A_MODEL, 3, 10)


class Conditionals:
    """Learns from the training rows' out-of-fold `logits`, their `labels` and their `folds`."""

    def __init__(
        self, logits: np.ndarray, labels: np.ndarray, rows: Rows, folds: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.logits = logits
        self.labels = labels
        self.folds = folds
        self.frequencies = label_frequencies(labels)
        couplings = []
        n_folds = folds.max() + 1
        for fold in range(n_folds):
            with progress.stage(0.9 * fold / n_folds, 0.9 * (fold + 1) / n_folds):
                couplings.append(self._fit_couplings(np.flatnonzero(folds != fold), rows, rng))
        self._couplings = np.array(couplings)
        guesses = logits + self._applied(self._couplings, _residuals(logits, labels), folds) > 0
        filled = np.where(np.isnan(labels), guesses, labels)
        self.seen_sets = SeenSets.of(filled, folds, rows.weights, self.frequencies)
        self._blends = self._learn_blends(rng)

    def held_out(self, known: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """Give training rows their log odds, from weights that were fitted without their fold."""
        rows = np.arange(len(self.labels)) if rows is None else rows
        return self._log_odds(self.logits[rows], known, self.folds[rows])

    def new(self, logits: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Give their log odds to rows that were not in training."""
        return self._log_odds(logits, known, None)

    def closest_partners(self) -> np.ndarray:
        """Find, for each label, the one that says most about it."""
        residuals = _residuals(self.logits, self.labels)
        products = residuals.T @ residuals
        gains = self._couplings.mean(axis=0) * products
        np.fill_diagonal(gains, -np.inf)
        return gains.argmax(axis=0)

    def _fit_couplings(self, train: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
        """Fit the network to these rows, and shrink it. A label's column has the others' weights."""
        sample = np.sort(rng.permutation(train)[:_MOST_NETWORK_ROWS])
        terms = terms_from_logits(self.logits[sample])
        prior = fit_network(Regressions(self.labels[sample], rows.take(sample), terms)).prior_for_predicting()
        residuals = _residuals(self.logits, self.labels)
        couplings = np.zeros(prior.variance.shape)
        for label in range(len(couplings)):
            known = train[np.isfinite(self.labels[train, label])]
            partners = prior.partners(label)
            couplings[partners, label] = newton_logistic(
                residuals[:, partners][known],
                self.labels[known, label],
                ridge=1 / prior.variance[label, partners],
                start=np.zeros(len(partners)),
                offset=self.logits[known, label],
                tolerance=_TOLERANCE,
                row_weights=rows.weights[known],
            )
        return couplings

    def _log_odds(self, logits: np.ndarray, known: np.ndarray, folds: np.ndarray | None) -> np.ndarray:
        log_odds = logits.copy()
        for block in chunks(len(logits), 4 * len(self.seen_sets.sets) + 40 * logits.shape[1]):
            own_folds = None if folds is None else folds[block]
            parts = self._parts(logits[block], known[block], own_folds)
            log_odds[block] += self._applied(self._blends, parts, own_folds)
        return log_odds

    def _applied(self, weights: np.ndarray, inputs: np.ndarray, folds: np.ndarray | None) -> np.ndarray:
        """Apply to a training row the weights fitted without its fold, and to a new row their mean."""
        if folds is None:
            return inputs @ weights.mean(axis=0)
        applied = np.empty((len(folds), self.labels.shape[1]))
        for fold, own in enumerate(weights):
            applied[folds == fold] = inputs[folds == fold] @ own
        return applied

    def _parts(self, logits: np.ndarray, known: np.ndarray, folds: np.ndarray | None) -> np.ndarray:
        """List what the blend adds to the features' log odds, (rows, labels, `_PARTS`)."""
        parts = {
            _Part.INTERCEPT: 1.0,
            _Part.FEATURES: logits - logit(self.frequencies),
            _Part.NETWORK: self._applied(self._couplings, _residuals(logits, known), folds),
            _Part.SEEN_SETS: self.seen_sets.log_odds(logits, known, folds) - logits,
        }
        gaps = np.isnan(known)
        unknown = (gaps.sum(axis=1, keepdims=True) - gaps) / max(known.shape[1] - 1, 1)
        return np.stack([parts[part] * share for share in (1 - unknown, unknown) for part in _Part], axis=-1)

    def _learn_blends(self, rng: np.random.Generator) -> np.ndarray:
        n_rows, n_labels = self.labels.shape
        size = min(n_rows, max(_MOST_BLENDED_CELLS // n_labels, _LEAST_BLENDED_ROWS))
        rows = np.concatenate([rng.permutation(n_rows)[:size] for _ in _SHARES_SHOWN])
        labels = self.labels[rows]
        logits = self.logits[rows]
        draws = rng.random(labels.shape)
        is_shown = draws <= np.maximum(np.repeat(_SHARES_SHOWN, size), draws.min(axis=1))[:, None]
        parts = self._parts(logits, np.where(is_shown, labels, np.nan), self.folds[rows])
        blends = []
        for fold in range(len(self._couplings)):
            cells = np.isfinite(labels) & (self.folds[rows, None] != fold)
            blends.append(_blend(parts[cells], labels[cells], logits[cells]))
        return np.array(blends)


def _blend(parts: np.ndarray, y: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """Weigh the parts. No model may count negatively: one that left a row out leans away from it."""
    used = np.ones(len(_PARTS), bool)
    while True:
        weights = _USUAL_BLEND * used
        offset = logits + parts @ weights
        weights[used] += newton_logistic(
            parts[:, used], y, _BLEND_RIDGE[used], 0 * weights[used], offset, _TOLERANCE
        )
        is_negative = _IS_A_MODEL & (weights < 0)
        if not is_negative.any():
            return weights
        used &= ~is_negative


def _residuals(logits: np.ndarray, known: np.ndarray) -> np.ndarray:
    return np.nan_to_num(known - expit(logits))
