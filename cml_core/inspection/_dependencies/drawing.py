"""The label network as a figure: which labels are shown, in what order, and with which links."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage

from cml_core.inspection._dependencies import words
from cml_core.inspection._dependencies.pair import Pair
from cml_core.inspection._dependencies.ring import Hub, Link, Ring
from cml_core.network import Findings, Reason, Step
from cml_core.network.tables import square, upper
from cml_core.plotting.theme import plain

MOST_LABELS = 200
MOST_LINKS = 300
_MOST_NEIGHBOURS = 30
_LEAST_NEIGHBOURS = 8
# In ordering the ring: what a pair counts for, beside a direct link, if it only co-occurs or shares a group.
_CO_OCCURS = 0.2
_SAME_GROUP = 10


def shown_labels(findings: Findings, around: Sequence[int] = ()) -> list[int]:
    """Choose all labels, or those in the strongest pairs, or the neighbours of some, in ring order."""
    pairs = findings.order
    most = MOST_LABELS
    if around:
        pairs = pairs[np.isin(findings.ends[pairs], around).any(axis=1) & findings.related[pairs]]
        pairs = pairs[: max(findings.found(Step.DIRECT)[pairs].sum(), _LEAST_NEIGHBOURS)]
        most = _MOST_NEIGHBOURS
    chosen = sorted(list(dict.fromkeys([*around, *findings.ends[pairs].ravel().tolist()]))[:most])
    if len(chosen) < 3:
        return chosen
    closeness = square(findings.found(Step.DIRECT) * np.tanh(abs(findings.steps[Step.DIRECT].log_odds)))
    closeness += _CO_OCCURS * square(findings.steps[Step.COUNTS].correlation.clip(0) ** 0.5)
    for group in findings.groups:
        closeness[np.ix_(group, group)] += _SAME_GROUP
    distances = 1 / (upper(closeness[np.ix_(chosen, chosen)]) + 0.01)
    return [chosen[place] for place in leaves_list(linkage(distances, "average", optimal_ordering=True))]


def ring_of(findings: Findings, names: Sequence[str], labels: Sequence[int]) -> Ring:
    """Lay the labels out. A click on one opens its strongest pair."""
    ranked = findings.ends[findings.order]
    clicks = {label: ranked[(ranked == label).any(axis=1).argmax()].tolist() for label in labels}
    return Ring(labels, names, findings.groups, clicks)


def drawn_pairs(findings: Findings, step: Step, labels: Sequence[int]) -> np.ndarray:
    """List the surest of the pairs that show at this step, among these labels."""
    places = np.flatnonzero(findings.found(step) & np.isin(findings.ends, labels).all(axis=1))
    return places[np.argsort(-abs(findings.steps[step].z[places]), kind="stable")[:MOST_LINKS]]


def links_of(findings: Findings, step: Step, places: np.ndarray, names: Sequence[str]) -> list[Link]:
    """Give each pair its odds ratio at this step. For a direct link that includes any hidden cause's part."""
    estimates = findings.steps[Step.OTHERS if step == Step.DIRECT else step]
    links = []
    for place in places.tolist():
        first, second = findings.ends[place].tolist()
        hover = (
            f"<b>{plain(names[first])}</b> and <b>{plain(names[second])}</b><br>"
            f"Odds ratio {words.odds_ratio(estimates, place)}<br>{findings.reasons[place].capitalize()}"
        )
        links.append(Link(first, second, estimates.log_odds[place], hover))
    return links


def hubs_of(findings: Findings) -> list[Hub]:
    loadings = findings.analysis.network.split.loadings
    return [Hub(str(k), "Hidden cause", dict(enumerate(cause))) for k, cause in enumerate(loadings.T, 1)]


def marks_of(pair: Pair, drawn: np.ndarray, labels: Sequence[int]) -> list[Link]:
    """Mark a pair's own line, or the links that explain it, or else the place where its line would be."""
    if not {pair.i, pair.j} <= set(labels):
        return []
    route = [pair.i, *pair.path, pair.j]
    if pair.place not in drawn and pair.reason == Reason.OTHERS and set(route) <= set(labels):
        return [Link(first, second, 1) for first, second in pairwise(route)]
    return [Link(pair.i, pair.j, float(pair.place in drawn))]
