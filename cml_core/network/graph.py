"""Stable groups of labels, and paths between labels, in the network's links."""

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import dijkstra

from cml_core.network.estimates import Estimates
from cml_core.network.tables import square, upper

_DRAWS = 100
_NEARLY_ALWAYS = 0.98
_PROMISING = 0.2
# The estimates have one error already, and new rows would have another, and must clear the same bar.
_ERRORS = 2.0
_SURE_Z = 3.0


def stable_groups(links: Estimates) -> list[list[int]]:
    """Draw the links from their errors, find communities in each draw, and keep what nearly always holds.

    The largest group comes first.
    """
    attracts = (links.log_odds > 0) & (links.p_value < _PROMISING)
    if not attracts.any():
        return []
    rng = np.random.default_rng(0)
    together = np.zeros(len(attracts))
    for draw in range(_DRAWS):
        noise = _ERRORS * rng.standard_normal(len(attracts))
        strengths = (links.log_odds + noise * links.error).clip(0)
        weights = square(strengths * (attracts & (links.z + noise > _SURE_Z)))
        community = np.arange(len(weights))
        if weights.any():
            for members in nx.community.louvain_communities(nx.from_numpy_array(weights), seed=draw):
                community[list(members)] = min(members)
        together += upper(community[:, None] == community)
    numbers = fcluster(linkage(1 - together / _DRAWS, "complete"), 1 - _NEARLY_ALWAYS + 1e-9, "distance")
    groups = [np.flatnonzero(numbers == number).tolist() for number in np.unique(numbers)]
    return sorted((group for group in groups if len(group) > 1), key=lambda group: (-len(group), group))


def strongest_paths(links: np.ndarray, pairs: np.ndarray, together: np.ndarray) -> list[list[int]]:
    """Find, for each pair, the labels between on the path with the largest product of `links`, if any.

    The product must have the pair's sign. So each label is two nodes, and a negative link crosses from
    the one set to the other.
    """
    size = len(links)
    lengths = -np.log(abs(links).clip(1e-9, 0.99))
    same = sparse.csr_array(lengths * (links > 0))
    crossing = sparse.csr_array(lengths * (links < 0))
    starts, places = np.unique(pairs[:, 0], return_inverse=True)
    doubled = sparse.block_array([[same, crossing], [crossing, same]], format="csr")
    before = dijkstra(doubled, indices=starts, return_predecessors=True)[1]
    paths = []
    for place, (first, last), is_positive in zip(places, pairs, together, strict=True):
        path = [last]
        node = last if is_positive else last + size
        while (node := before[place, node]) >= 0:
            path.append(node % size)
        is_simple = path[-1] == first and len(set(path)) == len(path)
        paths.append([int(label) for label in path[-2:0:-1]] if is_simple else [])
    return paths
