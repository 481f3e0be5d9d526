"""Splitting the couplings into hidden causes and direct links: W = A Aᵀ + S, off the diagonal.

A normal cause that is summed out leaves couplings of rank one, and a column of A has its loadings. S is
sparse. This is the model of Chen, Li, Liu and Ying (2018), fitted to the estimated couplings.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize
from scipy.special import expit

from cml_core.network.estimates import Estimates
from cml_core.network.tables import square, upper

MOST_CAUSES = 10
# With fewer labels than this to each cause, causes cannot be told from links.
LEAST_LABELS = 4
# Prices, in squared z: of a link, and of each loading of a cause.
_LINK_PRICE = 11.0
_LOADING_PRICE = 3.0
# More than one link, which is what three linked labels gain without one of them.
_LEAST_CAUSE_PRICE = 18.0
_VISIBLE = 4.0
_CLEAR_Z = 3.0
_LEAST_VISIBLE_SHARE = 0.15
_LOADING_RIDGE = 1.0
# No model of the features is exact. Without this much doubt, enough rows would link every pair.
_MISFIT = 0.03
# Nor does a cause leave couplings of exactly rank one: this share of its part is in doubt.
_CAUSE_MISFIT = 0.1
# The standard deviations that are tried for the unlinked pairs' log odds ratios.
_BACKGROUND_SPREADS = np.linspace(0, 0.2, 21)
# Those of eight labels. Among fewer pairs, the links themselves would pass for the background.
_LEAST_BACKGROUND_PAIRS = 28


@dataclass(frozen=True, eq=False)
class Split:
    loadings: np.ndarray
    """(labels, causes), the strongest cause first."""
    caused: np.ndarray
    """For each pair, the log odds ratio that the causes give it, judged from the other pairs."""
    doubt: np.ndarray
    """The variance of `caused`."""
    background: float
    """The standard deviation of the unlinked pairs' log odds ratios, beyond their errors."""
    z: np.ndarray
    """For each pair, how far the rest of its log odds ratio stands out from its error and the background."""


def split_couplings(couplings: Estimates) -> Split:
    """Add causes while each explains more than it costs. What they leave of a pair is its own link."""
    values = square(couplings.log_odds)
    variances = couplings.test_error**2 + _MISFIT**2
    precisions = square(1 / variances)
    loadings = np.zeros((len(values), 0))
    while loadings.shape[1] < min(MOST_CAUSES, len(values) // LEAST_LABELS):
        trial = _with_one_more(values, precisions, loadings)
        if not _is_worth_it(values, precisions, loadings, trial):
            break
        loadings = trial
    caused, doubt = _judged_from_the_rest(values, precisions, loadings)
    doubt += (_CAUSE_MISFIT * caused) ** 2
    rest = couplings.log_odds - caused
    background = _background(rest, variances + doubt)
    z = rest / np.sqrt(variances + doubt + background**2)
    return Split(_rotated(loadings), caused, doubt, background, z)


def _background(rest: np.ndarray, variances: np.ndarray) -> float:
    """Estimate how much the unlinked pairs vary beyond their errors: Efron's empirical null.

    Gaps in the features, and causes too weak to be found, give nearly every pair a slight coupling.
    """
    if len(rest) < _LEAST_BACKGROUND_PAIRS:
        return 0

    def cost(spread: float) -> float:
        widened = variances + spread**2
        return _costs(rest**2 / widened + np.log(widened / variances)).sum()

    return min(_BACKGROUND_SPREADS, key=cost)


def _squared_z(values: np.ndarray, precisions: np.ndarray, loadings: np.ndarray) -> np.ndarray:
    return precisions * (values - loadings @ loadings.T) ** 2


def _costs(squared_z: np.ndarray) -> np.ndarray:
    """Charge each pair its squared z, or the price of a link if that is less. The corner is rounded."""
    return -2 * np.logaddexp(-squared_z / 2, -_LINK_PRICE / 2)


def _share_unlinked(squared_z: np.ndarray) -> np.ndarray:
    return expit((_LINK_PRICE - squared_z) / 2)


def _fitted(values: np.ndarray, precisions: np.ndarray, start: np.ndarray, *, gently: bool) -> np.ndarray:
    """Fit the loadings. Fitted `gently`, a pair's pull never fades away, which finds a good start."""

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        loadings = flat.reshape(start.shape)
        misses = values - loadings @ loadings.T
        squared_z = precisions * misses**2
        if gently:
            costs = 2 * np.log1p(squared_z / 2)
            pull = 1 / (1 + squared_z / 2)
        else:
            costs = _costs(squared_z)
            pull = _share_unlinked(squared_z)
        gradient = -2 * (pull * precisions * misses) @ loadings + 2 * _LOADING_RIDGE * loadings
        return costs.sum() / 2 + _LOADING_RIDGE * flat @ flat, gradient.ravel()

    found = optimize.minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options={"ftol": 1e-7})
    return found.x.reshape(start.shape)


def _with_one_more(values: np.ndarray, precisions: np.ndarray, loadings: np.ndarray) -> np.ndarray:
    """Start one more cause in a few directions of what is left, and keep the best fit."""
    z = (np.sqrt(precisions) * (values - loadings @ loadings.T)).clip(-_CLEAR_Z, _CLEAR_Z)
    main_directions = linalg.eigh(z)[1].T[-2:]
    # Those blend several small causes. The label in the most triangles belongs to just one.
    centre = (z @ z @ z).diagonal().argmax()
    around = z[centre] * (abs(z[centre]) == _CLEAR_Z)
    around[centre] = _CLEAR_Z

    typical_error = 1 / np.sqrt(np.median(upper(precisions)))
    fits = []
    for direction in (*main_directions, around / linalg.norm(around)):
        added = direction * np.sqrt(max(direction @ z @ direction, 1) * typical_error)
        start = _fitted(values, precisions, np.column_stack([loadings, added]), gently=True)
        fits.append(_fitted(values, precisions, start, gently=False))
    return min(fits, key=lambda fit: _costs(_squared_z(values, precisions, fit)).sum())


def _is_worth_it(values: np.ndarray, precisions: np.ndarray, before: np.ndarray, after: np.ndarray) -> bool:
    """Tell whether the added cause pays its price among the k labels that it moves most, for any k."""
    added = after @ after.T - before @ before.T
    order = np.argsort(-added.diagonal(), kind="stable")
    gains = _costs(_squared_z(values, precisions, before)) - _costs(_squared_z(values, precisions, after))
    # Column k has what each of the first k labels gains in its pairs with the others of them.
    by_label = np.triu(gains[np.ix_(order, order)].cumsum(axis=1))
    # Leave out the label that gains most, or one label with many links would pass for a cause.
    gain = by_label.sum(axis=0) / 2 - by_label.max(axis=0)

    k = np.arange(1, len(values) + 1)
    choice_price = 2 * np.log(len(values) / k)  # for picking a few labels out of many
    price = np.maximum((k - 1) * (_LOADING_PRICE + choice_price), _LEAST_CAUSE_PRICE)

    # Among thousands of rare pairs, a slight bias adds up to a gain that shows in none of them.
    squared_z = precisions * added**2
    is_visible = squared_z[squared_z > _VISIBLE].sum() > _LEAST_VISIBLE_SHARE * squared_z.sum()
    return bool(is_visible and (gain > price).any())


def _judged_from_the_rest(
    values: np.ndarray, precisions: np.ndarray, loadings: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give each pair the causes' part as if that pair had been left out of the fit, and its variance."""
    weights = precisions * _share_unlinked(_squared_z(values, precisions, loadings))
    informations = np.einsum("ij,jk,jl->ikl", weights, loadings, loadings)
    covariances = np.linalg.inv(informations + _LOADING_RIDGE * np.eye(loadings.shape[1]))
    one_way = np.einsum("jk,ikl,jl->ij", loadings, covariances, loadings)
    variances = upper(one_way + one_way.T)
    leverages = np.minimum(variances * upper(weights), 0.9)
    fitted = upper(loadings @ loadings.T)
    caused = fitted - (upper(values) - fitted) * leverages / (1 - leverages)
    return caused, variances / (1 - leverages)


def _rotated(loadings: np.ndarray) -> np.ndarray:
    """Rotate by varimax, so that each cause moves few labels. Put the strongest first, mostly positive."""
    rotation = np.eye(loadings.shape[1])
    for _ in range(50 if loadings.shape[1] > 1 else 0):
        turned = loadings @ rotation
        left, _, right = linalg.svd(loadings.T @ (turned**3 - turned * (turned**2).mean(axis=0)))
        rotation = left @ right
    turned = loadings @ rotation
    turned = turned * np.where((turned**3).sum(axis=0) < 0, -1, 1)
    return turned[:, np.argsort(-(turned**2).sum(axis=0), kind="stable")]
