"""Dependence results in plain words, for the app, the command line and reports alike."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from cml_core.wording import PLAIN, TextStyle, count, listing

if TYPE_CHECKING:
    from cml_core.inspection._dependencies.pair import Pair
    from cml_core.inspection._dependencies.result import Dependence

DIRECT = "direct link"
EXPLAINED = "explained by the features"
OTHERS = "explained by other labels"
COUNTS = "explained by the number of labels"
UNDECIDED = "too little evidence"
REASONS = (DIRECT, EXPLAINED, OTHERS, COUNTS, UNDECIDED)
NO_DEPENDENCE = f"{UNDECIDED} of any dependence"

UNEXPLAINED = "not explained by this model"
VERDICTS = (UNEXPLAINED, EXPLAINED, UNDECIDED)
NARROW = 0.2
"""An interval for the residual correlation counts as narrow if it lies within plus or minus this."""

LAYERS = {
    "all": "All co-occurrence",
    "counts": "Given the number of labels",
    "features": "Given the features",
    "direct": "Given the other labels",
}
MOST_LINKS = 120
LABEL_HEADINGS = {
    "label": "Label",
    "rows": "Rows",
    "chief_features": "Likelier with",
    "linked_to": "Linked directly to",
}
RULE_HEADINGS = {"a": "Label", "rule": "Rule", "b": "Other label", "rows_with_a": "Rows with the label"}

CAVEAT = (
    "A link is direct only as far as this data can tell: a feature that is missing, or a curve that the "
    "model cannot follow, looks the same. No link says which label leads to the other. The tests are weak "
    "for very rare labels."
)
RULES = {
    DIRECT: "The pair is dependent given the features and the other labels, and a simpler test agrees.",
    COUNTS: "Random tables with as many labels in each row account for at least half of the excess; or, "
    "if nothing below holds, a label's direct partners take the room that there is.",
    OTHERS: "The features leave over a quarter of the pair's excess of rows with both. Other labels account "
    "for at least half of that, and direct links join the two.",
    EXPLAINED: "The features predict both labels. They account for at least half of the excess, and for "
    "more than chance could; or they leave a correlation whose interval is narrow and holds zero.",
    UNDECIDED: "No dependence shows at all, or the rows are too few to say what explains it.",
}

ADVICE = {
    DIRECT: "Use either label to check or complete the other.",
    EXPLAINED: "A model of each label alone captures this.",
    OTHERS: "Look at the direct links along the path.",
    COUNTS: "That is how the rows were tagged, and needs no action.",
    UNDECIDED: "This does not show that they are independent. More rows might settle it.",
}

_WORTH_MENTIONING = 0.2
_MOST_PAIRS_SUMMED = 200


def figure(value: float) -> str:
    """A number with about three digits that matter."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def overview(result: "Dependence", style: TextStyle) -> str:
    pairs, related = len(result.ends), int(result.related.sum())
    if not related:
        subject = "The one pair does not show" if pairs == 1 else f"None of the {pairs:,} pairs shows"
        return f"{subject} more dependence than chance would give, with or without the features."
    tally = result.reasons[result.related].value_counts()
    chief = shared_features(result, np.flatnonzero(result.reasons == EXPLAINED))
    chiefly = f" (chiefly {listing([style.name(name) for name in chief])})" if chief else ""
    parts = {
        DIRECT: style.name(f"{tally[DIRECT]:,} {'is' if tally[DIRECT] == 1 else 'are'} linked directly"),
        EXPLAINED: f"the features explain {tally[EXPLAINED]:,}{chiefly}",
        OTHERS: f"other labels explain {tally[OTHERS]:,}",
        COUNTS: f"the number of labels in a row, {result.data.labels.sum(axis=1).mean():.1f} on average, "
        f"explains {tally[COUNTS]:,}",
        UNDECIDED: f"for {tally[UNDECIDED]:,} there is {UNDECIDED} to say why",
    }
    said = "; ".join(part for reason, part in parts.items() if tally[reason])
    verbs = "goes together or apart" if related == 1 else "go together or apart"
    tests = ", in one test or another" * (related > int((result.layers["all"] != 0).sum()))
    return f"{related:,} of {count(pairs, 'pair')} {verbs} beyond chance{tests}. {said[0].upper()}{said[1:]}."


def shared_features(result: "Dependence", places: np.ndarray, most: int = 2) -> list[str]:
    """The features that do the most for these pairs together."""
    places = places[np.argsort(-abs(result.baseline.correlation[places]))[:_MOST_PAIRS_SUMMED]]
    parts = np.zeros(len(result.effects.terms))
    for place in places:
        own = np.maximum(result.pair_at(place).feature_parts, 0)
        accounted = result.baseline.excess[place] - result.conditional.excess[place]
        parts += own / (own.sum() or 1) * abs(accounted) / result.baseline.scale[place]
    return result.effects.names(result.effects.chief(parts, most))


def about_group(result: "Dependence", members: Sequence[int]) -> tuple[str, str]:
    """What holds a group together: its direct links, and the features that its labels share."""
    inside = np.isin(result.ends, members).all(axis=1) & result.related & (result.baseline.excess > 0)
    links = int((inside & result.is_direct).sum())
    by_features = inside & (result.conditional.excess < (1 - _WORTH_MENTIONING) * result.baseline.excess)
    shared = shared_features(result, np.flatnonzero(by_features & result.predictable))
    features = f"{'also ' if links else ''}through {listing(shared)}" if shared else ""
    return count(links, DIRECT) if links else f"no {DIRECT}", features


def group_lines(result: "Dependence", style: TextStyle = PLAIN) -> list[str]:
    return [
        f"Group {number}: {', '.join(style.name(result.names[label]) for label in members)} "
        f"({style.literal(', '.join(filter(None, about_group(result, members))))})"
        for number, members in enumerate(result.groups, 1)
    ]


def map_reading(result: "Dependence", layer: str, shown: Sequence[int], style: TextStyle = PLAIN) -> str:
    """How to read the map, and what it leaves out."""
    links = result.layers[layer] != 0
    drawn = min(int((links & np.isin(result.ends, shown).all(axis=1)).sum()), MOST_LINKS)
    hidden = {"label": len(result.names) - len(shown), "link": int(links.sum()) - drawn}
    text = (
        "Blue arcs join labels that go together, orange ones labels that avoid each other; wider is stronger."
    )
    if left_out := listing([count(number, noun) for noun, number in hidden.items() if number]):
        text += f" Left out: {left_out}."
    if layer == "direct" and (untested := int((result.untested & ~result.is_direct).sum())):
        which = listing([style.literal(name) for name in np.array(result.names)[result.determined]], 3)
        text += (
            f" {count(untested, 'more pair')} cannot be tested: the other labels predict {which} perfectly."
        )
    return text


def about_rules(result: "Dependence", style: TextStyle) -> str:
    if (found := result.rules()).empty:
        chance = "the number of labels in a row" if result.keeps_counts else "chance"
        return f"No label implies or excludes another in every row, beyond what {chance} would give."
    first = found.iloc[0]
    evidence = f"{'none' if first.rule == 'excludes' else 'all'} of its {count(first.rows_with_a, 'row')}"
    return (
        f"{count(len(found), 'rule holds', 'rules hold')} in every one of these {result.n_rows:,} rows, "
        f"beyond chance. The surest: {style.name(first.a)} {first.rule} {style.name(first.b)}, which is "
        f"present in {evidence}."
    )


def about_pair(pair: "Pair", style: TextStyle) -> str:
    """The counts, the reason, and its evidence."""
    whole, counts = pair.whole, pair.counts
    a, b = map(style.name, pair.names)
    if not counts.any():
        return f"{a} and {b} are never known in the same row, so they cannot be compared."
    for name, totals in ((a, counts.sum(axis=1)), (b, counts.sum(axis=0))):
        if not totals.all():
            where = "these rows" if counts.sum() == whole.n_rows else "the rows where both are known"
            return f"{name} never varies in {where}, so it can depend on nothing."
    known = "" if counts.sum() == whole.n_rows else f" of the {counts.sum():,} where both are known"
    chance = counts[1, 1] - whole.marginal.excess[pair.place]
    facts = f"{a} and {b} meet in {count(counts[1, 1], 'row')}{known}; chance would give {_rows(chance)}"
    if whole.keeps_counts:
        facts += f", or {_rows(counts[1, 1] - whole.baseline.excess[pair.place])} with so few labels in a row"
    return f"{facts}. {style.name(pair.reason.capitalize())}: {_evidence(pair, style)}."


def _evidence(pair: "Pair", style: TextStyle) -> str:
    whole, place = pair.whole, pair.place
    base, given = whole.baseline.excess[place], whole.conditional.excess[place]
    direction = "go together" if given > 0 else "avoid each other"
    by_features = min(1 - given / base, 1) if (whole.found(whole.baseline) & whole.predictable)[place] else 0
    named = listing([style.name(name) for name in whole.effects.names(pair.chief_terms)])
    features = f"{by_features:.0%} of the difference" + (f", chiefly through {named}" if named else "")
    aside = f". The features account for {features}" if by_features >= _WORTH_MENTIONING else ""
    path = " → ".join(style.name(whole.names[label]) for label in pair.path)
    if whole.untested[place] and pair.reason != EXPLAINED:
        label = style.name(whole.names[pair.i if whole.determined[pair.i] else pair.j])
        how = "without exception" if pair.reason == DIRECT else "given the features"
        return (
            f"they {direction} {how}. The other labels predict {label} perfectly, so there is no further test"
        )
    if pair.reason == DIRECT:
        return f"they {direction} even in rows with like features and the same other labels{aside}"
    if pair.reason == EXPLAINED:
        rest = f". Some of the rest runs through {path}" if path else ""
        return f"they account for {features}{rest}"
    if pair.reason == OTHERS:
        return f"they {direction} through {path}, and little is left once the other labels are known{aside}"
    if pair.reason == COUNTS:
        crowded = whole.baseline.excess[place] / whole.marginal.excess[place] >= 0.5
        partners = ", and labels that are directly linked take most of it" * bool(crowded)
        return f"a row that has the one has little room for any other label{partners}"
    if whole.conditional_found[place]:
        return f"they {direction} given the features, but the link may or may not be direct{aside}"
    if whole.related[place]:
        left, margin = whole.conditional.correlation[place], whole.conditional.margin[place]
        return (
            f"they correlate ({whole.marginal.correlation[place]:+z.2f}), but what is left given the "
            f"features could be anything from {max(left - margin, -1):+z.2f} to {min(left + margin, 1):+z.2f}"
        )
    if whole.found(whole.direct)[place]:
        return "a link shows only once the other labels are held fixed, as when both go with a third"
    return "no test tells them from independent labels"


def _rows(expected: float) -> str:
    return "under 0.1" if expected < 0.1 else f"{expected:,.{int(expected < 10)}f}"
