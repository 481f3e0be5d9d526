"""Which of many labels to show, and where to put them."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage

from cml_core.inspection._dependencies.dependence import Dependence

_READABLE_UNSORTED = 10


def labels_to_show(result: Dependence, most: int, focus: Sequence[int] = ()) -> list[int]:
    """The labels of the strongest pairs, or those in `focus` and their strongest partners.

    More than a few are clustered, so that labels that go together sit together.
    """
    ends = result.pairs[["i", "j"]].to_numpy()
    interest = result.interest
    if focus:
        touches = np.isin(ends, focus).any(axis=1)
        ends, interest = ends[touches], interest[touches]
    # No more pairs than this can pass before `most` different labels have appeared.
    strongest = ends[np.argsort(-interest, kind="stable")[: most * most]]
    shown = sorted(list(dict.fromkeys([*focus, *strongest.ravel().tolist()]))[: max(most, len(focus))])
    if len(shown) <= _READABLE_UNSORTED:
        return shown
    distances = 1 - result.among(shown, result.pairs.phi)[np.triu_indices(len(shown), 1)]
    tree = linkage(np.maximum(distances, 0), "average", optimal_ordering=True)
    return [shown[leaf] for leaf in leaves_list(tree)]
