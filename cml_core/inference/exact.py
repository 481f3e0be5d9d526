"""Exact inference on the composite model, by listing every label set."""

from typing import Any

from scipy.special import softmax

from cml_core.components.arrays import binary_states
from cml_core.errors import TooManyLabelsError
from cml_core.inference.label_sets import LabelSetDistribution
from cml_core.inference.mean_field import check_weight
from cml_core.inference.tables import Tables

MOST_EXACT_LABELS = 15


def check_enumerable(count: int) -> None:
    if count > MOST_EXACT_LABELS:
        raise TooManyLabelsError(
            f"Exact inference lists all 2^{count} label sets, and accepts at most {MOST_EXACT_LABELS} "
            f"labels. Use mean field, or keep the {MOST_EXACT_LABELS} most frequent labels.",
            MOST_EXACT_LABELS,
        )


#   P(y | x) = (1 / Z) Π_i f_i(y_i) · (Π_{i<j} f_ij(y_i, y_j))^λ    (16)
def composite_distribution(tables: Tables, weight: float = 1.0) -> LabelSetDistribution:
    check_enumerable(tables.unary.shape[1])
    check_weight(weight)
    sets = binary_states(tables.unary.shape[1])
    return LabelSetDistribution(sets, softmax(tables.log_likelihood(sets, pair_weights=weight), axis=1))


def exact_inference(unary: Any, pairwise: Any, *, weight: float = 1.0) -> LabelSetDistribution:
    """Give the paper's equation 16, normalised. `unary`, `pairwise` and `weight` are as in `mean_field`.

    The product counts each label once for every table that it appears in, so its marginals are
    sharper than calibrated ones. It is exact for the composite model, and is not the truth.

    >>> import numpy as np
    >>> pairwise = np.zeros((1, 2, 2, 2, 2))
    >>> pairwise[0, 0, 1] = [[0.4, 0.1], [0.1, 0.4]]
    >>> exact_inference([[0.9, 0.5]], pairwise).marginals.round(2)
    array([[0.9 , 0.74]])
    """
    return composite_distribution(Tables.from_pairwise(unary, pairwise), weight)
