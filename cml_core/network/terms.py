"""The few columns that stand for the features in every label's regression.

Few features enter as they are. Many enter through each label's out-of-fold log odds, the main axes of
those, and the columns that still say something. In both cases the curves that the labels need are added.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.special import expit, logit

from cml_core.components.arrays import Matrix, column_variances, dense
from cml_core.components.folds import Rows
from cml_core.methods.base import label_frequencies
from cml_core.network.tables import ratio

_MOST_COLUMNS = 40
_ROWS_FOR_A_COLUMN = 15
_MOST_AXES = 12
_LEAST_AXIS = 1e-6
# One over the prior variance of a term's weight. Terms have a variance of 1.
_COLUMN_RIDGE = 1.0
_SLOPE_RIDGE = 1.0

_MOST_CURVED = 12
_MOST_SEARCHED_ROWS = 6000
_MOST_SEARCHED_LABELS = 16
_CUTS = np.linspace(0.05, 0.95, 19)
_SHORTLIST = 300
_SHORTLISTS = 3
_MOST_CURVES = 16
# A label counts towards a curve by what its squared z exceeds this.
_CHANCE = 4.0
_WILD = 5.0


@dataclass(frozen=True, eq=False)
class FeatureTerms:
    shared: np.ndarray
    """(rows, terms), each with a variance of 1."""
    offsets: np.ndarray
    """(rows, labels): the log odds that each label's regression starts from."""
    n_curves: int = 0

    @classmethod
    def none(cls, labels: np.ndarray) -> "FeatureTerms":
        return cls(
            np.empty((len(labels), 0)), np.broadcast_to(logit(label_frequencies(labels)), labels.shape)
        )

    @property
    def are_predictions(self) -> bool:
        """Whether a model's log odds stand for the features, and not their own columns."""
        return bool(np.ptp(self.offsets, axis=0).any())

    def design(self, label: int) -> tuple[np.ndarray, np.ndarray]:
        """Return one label's columns and their penalties. Offsets that vary get a slope of their own."""
        own = self.offsets[:, label]
        ridge = np.full(self.shared.shape[1], _COLUMN_RIDGE)
        if np.ptp(own) == 0:
            return self.shared, ridge
        return np.column_stack([self.shared, own - own.mean()]), np.append(ridge, _SLOPE_RIDGE)


def varies(labels: np.ndarray) -> np.ndarray:
    """Tell, for each label, whether it is present in some row and absent in another."""
    return (labels == 0).any(axis=0) & (labels == 1).any(axis=0)


def terms_from_logits(logits: np.ndarray) -> FeatureTerms:
    """Stand for the features by a model's out-of-fold log odds."""
    axes, sizes, _ = linalg.svd(logits - logits.mean(axis=0), full_matrices=False)
    return FeatureTerms(np.sqrt(len(logits)) * axes[:, sizes > 1e-6][:, :_MOST_AXES], logits)


def feature_terms(
    X: Matrix, labels: np.ndarray, logits: np.ndarray, rows: Rows, rng: np.random.Generator, is_linear: bool
) -> FeatureTerms:
    """Choose the terms, from the encoded features and the out-of-fold `logits` of a model of them."""
    residuals = np.nan_to_num(labels - expit(logits))
    relevance = _relevance(X, np.nan_to_num(labels - label_frequencies(labels)))
    ranked = np.argsort(-relevance, kind="stable")
    chief = _standardised(dense(X[:, ranked[:_MOST_CURVED]]))
    if is_linear and X.shape[1] <= min(_MOST_COLUMNS, X.shape[0] / _ROWS_FOR_A_COLUMN):
        # On the columns themselves, the penalty would hide a small difference between two of them.
        axes = np.sqrt(len(labels)) * linalg.orth(_standardised(dense(X)), _LEAST_AXIS)
        plain = FeatureTerms(axes, FeatureTerms.none(labels).offsets)
        left_over = np.empty((len(labels), 0))
    else:
        plain = terms_from_logits(logits)
        missed = np.argsort(-_relevance(X, residuals), kind="stable")[:_MOST_COLUMNS]
        left_over = _standardised(dense(X[:, np.union1d(missed, ranked[:_MOST_CURVED])]))
    curves = _curves(chief, left_over, plain.shared, residuals, rows, rng)
    return FeatureTerms(np.column_stack([plain.shared, curves]), plain.offsets, curves.shape[1])


def _relevance(X: Matrix, targets: np.ndarray) -> np.ndarray:
    """Measure how much each column says about the centred `targets`, beyond chance."""
    targets = targets - targets.mean(axis=0)
    variances = np.outer(column_variances(X), (targets**2).sum(axis=0))
    squared_z = ratio((X.T @ targets) ** 2, variances)
    return _evidence(squared_z) + 1e-3 * squared_z.sum(axis=1)


def _evidence(squared_z: np.ndarray) -> np.ndarray:
    return np.maximum(squared_z - _CHANCE, 0).sum(axis=-1)


def _standardised(columns: np.ndarray) -> np.ndarray:
    centred = columns - columns.mean(axis=0)
    return ratio(centred, np.broadcast_to(centred.std(axis=0), centred.shape))


def _factors(columns: np.ndarray) -> np.ndarray:
    """List a constant, the columns, and their steps. A product of two is a bend, a step or an interaction."""
    blocks = [np.ones((len(columns), 1), np.float32)]
    for column in columns.T:
        cuts = np.unique(np.quantile(column, _CUTS, method="lower"))
        cuts = cuts[cuts < column.max()] if len(np.unique(column)) > 2 else cuts[:0]
        block = np.column_stack([column.clip(-_WILD, _WILD), column[:, None] > cuts])
        blocks.append(_standardised(block).astype(np.float32))
    return np.hstack(blocks)


def _curves(
    chief: np.ndarray,
    left_over: np.ndarray,
    present: np.ndarray,
    residuals: np.ndarray,
    rows: Rows,
    rng: np.random.Generator,
) -> np.ndarray:
    """Find the products of two factors, and the `left_over` columns, that the labels' residuals follow.

    All labels choose together, since it is a curve that several of them share that fakes a link.
    """
    sample = _searched_rows(chief, rows, rng)
    targets = _standardised(residuals[sample])
    if targets.shape[1] > _MOST_SEARCHED_LABELS:
        axes = linalg.svd(targets, full_matrices=False)[0][:, :_MOST_SEARCHED_LABELS]
        targets = np.sqrt(len(sample)) * axes
    factors = _factors(chief)
    n_tried = factors.shape[1] ** 2 / 2 + left_over.shape[1]
    needed = 2 * np.log(n_tried) + targets.shape[1] / 2 + _CHANCE
    curves = np.empty((len(residuals), 0))
    # The variants of one strong curve fill a shortlist, so a new one is drawn up for what they leave.
    for _ in range(_SHORTLISTS):
        basis = linalg.orth(np.column_stack([np.ones(len(sample)), present[sample], curves[sample]]))
        targets = targets - basis @ (basis.T @ targets)
        first, second = _shortlist(factors[sample], targets)
        candidates = np.column_stack(
            [factors[sample][:, first] * factors[sample][:, second], left_over[sample]]
        )
        candidates -= basis @ (basis.T @ candidates)
        chosen = _forward_selection(candidates, targets, needed, _MOST_CURVES - curves.shape[1])
        if not len(chosen):
            break
        products = chosen[chosen < len(first)]
        columns = chosen[chosen >= len(first)] - len(first)
        added = factors[:, first[products]] * factors[:, second[products]]
        curves = np.column_stack([curves, added, left_over[:, columns]])
    return _standardised(curves)


def _searched_rows(chief: np.ndarray, rows: Rows, rng: np.random.Generator) -> np.ndarray:
    """Draw a sample. A group's repeats count once, or any curve through them would look sure."""
    distinct = np.arange(len(rows))
    if rows.groups is not None:
        distinct = np.unique(np.column_stack([rows.groups, chief]), axis=0, return_index=True)[1]
    return np.sort(rng.permutation(distinct)[:_MOST_SEARCHED_ROWS])


def _shortlist(factors: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Score every product of two factors at once, and keep the best."""
    sizes = (factors.T**2) @ factors**2 - (factors.T @ factors) ** 2 / len(factors)
    scores = np.stack([(factors.T * target) @ factors for target in targets.T.astype(np.float32)], axis=-1)
    evidence = _evidence(scores**2 / np.maximum(sizes, 1)[..., None])
    first, second = np.triu_indices(len(evidence))
    best = np.argsort(-evidence[first, second], kind="stable")[:_SHORTLIST]
    return first[best], second[best]


def _forward_selection(candidates: np.ndarray, targets: np.ndarray, needed: float, most: int) -> np.ndarray:
    """Add the candidate with the most evidence, given those before it, while that is over `needed`."""
    chosen: list[int] = []
    while len(chosen) < most:
        sizes = np.maximum(np.einsum("rc,rc->c", candidates, candidates), 1)
        evidence = _evidence((candidates.T @ targets) ** 2 / sizes[:, None])
        best = int(evidence.argmax())
        if evidence[best] < needed:
            break
        chosen.append(best)
        direction = candidates[:, best] / np.sqrt(sizes[best])
        candidates = candidates - np.outer(direction, direction @ candidates)
    return np.array(chosen, int)
