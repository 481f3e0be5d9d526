"""Learning a Bayesian network's structure by hill-climbing on BIC."""

from functools import cache

import networkx as nx
import numpy as np

from cml_core import progress

_CANDIDATE_PARENTS = 8

Move = dict[int, frozenset[int]]  # the new parents of the nodes that it changes


def learn_network(residuals: np.ndarray, max_parents: int) -> nx.DiGraph:
    """Add, remove or reverse the best edge until none improves a linear Gaussian network's BIC."""
    rows, count = residuals.shape
    centred = residuals - residuals.mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
    correlation = centred.T @ centred + 1e-6 * np.eye(count)

    @cache
    def bic(node: int, parents: frozenset[int]) -> float:
        given = sorted(parents)
        link = correlation[given, node]
        explained = link @ np.linalg.solve(correlation[np.ix_(given, given)], link)
        return float(-rows * np.log(correlation[node, node] - explained) - len(given) * np.log(rows)) / 2

    closest = np.argsort(-abs(correlation), axis=1, kind="stable")[:, : _CANDIDATE_PARENTS + 1]
    edges = [(int(parent), child) for child in range(count) for parent in closest[child] if parent != child]
    graph = nx.empty_graph(count, nx.DiGraph)
    parents: list[frozenset[int]] = [frozenset()] * count
    while True:
        progress.report(graph.number_of_edges() / max(count * max_parents, 1))
        moves = [move for edge in edges for move in _moves(parents, *edge, max_parents)]
        gains = [
            sum(bic(node, new) - bic(node, parents[node]) for node, new in move.items()) for move in moves
        ]
        # Both directions of an edge often gain alike; rounding error must not choose between them.
        improving = (moves[i] for i in np.argsort(-np.round(gains, 6), kind="stable") if gains[i] > 1e-6)
        for move in improving:
            trial = graph.copy()
            for node, new in move.items():
                trial.remove_edges_from((parent, node) for parent in parents[node])
                trial.add_edges_from((parent, node) for parent in sorted(new))
            if nx.is_directed_acyclic_graph(trial):
                graph = trial
                parents = [move.get(node, old) for node, old in enumerate(parents)]
                break
        else:
            return graph


def _moves(parents: list[frozenset[int]], parent: int, child: int, max_parents: int) -> list[Move]:
    if parent not in parents[child]:
        return [{child: parents[child] | {parent}}] if len(parents[child]) < max_parents else []
    removal = {child: parents[child] - {parent}}
    can_reverse = len(parents[parent]) < max_parents
    return [removal, removal | {parent: parents[parent] | {child}}] if can_reverse else [removal]
