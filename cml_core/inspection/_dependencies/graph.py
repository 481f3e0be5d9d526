"""Groups of labels, and paths between them, in a symmetric matrix of links."""

import networkx as nx
import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.sparse.csgraph import dijkstra

from cml_core.inspection._dependencies.pair_tests import upper

USUALLY_SHOWN = 20


def communities(weights: np.ndarray) -> list[list[int]]:
    """Louvain's groups of two or more, heaviest first, each in an order that keeps its strong links short."""
    if not weights.any():
        return []
    groups = []
    for found in nx.community.louvain_communities(nx.from_numpy_array(weights), seed=0):
        if len(members := np.sort(list(found))) > 1:
            inside = weights[np.ix_(members, members)]
            order = leaves_list(linkage(1 - upper(inside), "average", optimal_ordering=True))
            groups.append((inside.sum(), members[order].tolist()))
    return [members for _, members in sorted(groups, reverse=True)]


def strongest_paths(links: np.ndarray, pairs: np.ndarray, together: np.ndarray) -> list[list[int]]:
    """For each pair, the labels between on the path with the largest product of links, if it has one.

    The product must have the pair's sign. So each label is two nodes, and a negative link crosses from
    the one set to the other.
    """
    size = len(links)
    lengths = -np.log(abs(links).clip(1e-9, 0.99))
    same, crossing = (sparse.csr_array(lengths * side) for side in (links > 0, links < 0))
    starts, places = np.unique(pairs[:, 0], return_inverse=True)
    doubled = sparse.block_array([[same, crossing], [crossing, same]], format="csr")
    before = dijkstra(doubled, indices=starts, return_predecessors=True)[1]
    paths = []
    for place, (first, last), is_positive in zip(places, pairs, together, strict=True):
        path, node = [last], last if is_positive else last + size
        while (node := before[place, node]) >= 0:
            path.append(node % size)
        is_simple = path[-1] == first and len(set(path)) == len(path)
        paths.append([int(label) for label in path[-2:0:-1]] if is_simple else [])
    return paths
