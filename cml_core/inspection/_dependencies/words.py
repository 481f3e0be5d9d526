"""What the label network's results have in common in their words."""

from collections.abc import Sequence

import numpy as np

from cml_core.network import Estimates, Findings, Reason, Step
from cml_core.wording import TextStyle, count, listing

STEP_TITLES = {
    Step.ALL: "All co-occurrence",
    Step.COUNTS: "Given the number of labels",
    Step.FEATURES: "Given the features",
    Step.OTHERS: "Given the other labels",
    Step.DIRECT: "Direct links",
}
HIDDEN_CAUSE = "something that is not in the table, or a tight cluster of links"
CAVEAT = (
    "No link says which label leads to the other. Something missing that moves only two or three labels "
    "cannot be told from links between them. The tests find little among very rare labels."
)
MEANINGS = {
    Reason.DIRECT: "The pair stands out as going together, or apart, whatever else is allowed for.",
    Reason.CAUSE: f"Both labels follow {HIDDEN_CAUSE}.",
    Reason.FEATURES: "Both labels follow the same features.",
    Reason.OTHERS: "A chain of direct links joins the two.",
    Reason.COUNTS: "Rows have few labels, so one leaves little room for another.",
    Reason.UNDECIDED: "No dependence shows, or the rows are too few to say what explains it.",
}
ADVICE = {
    Reason.DIRECT: "Use either label to check or complete the other.",
    Reason.CAUSE: "Look at the rows highest and lowest on the cause, name it, and add it as a feature.",
    Reason.FEATURES: "A model of each label alone captures this.",
    Reason.OTHERS: "Look at the direct links along the path.",
    Reason.COUNTS: "That is how the rows were tagged, and needs no action.",
    Reason.UNDECIDED: "This does not show that they are independent. More rows might settle it.",
}
_MOST_PAIRS_SUMMED = 200


def figure(value: float) -> str:
    """Write a number with the two or three digits that matter."""
    if abs(value) >= 10:
        return f"{value:,.0f}"
    return (
        f"{value:.1f}"
        if abs(value) >= 1
        else np.format_float_positional(value, 2, fractional=False, trim="-")
    )


def odds_ratio(estimates: Estimates, place: int, between: str = "") -> str:
    """Write "4.0 (2.7 to 5.9)", with any words `between` the value and its interval."""
    value, low, high = map(figure, estimates.odds_ratios[:, place])
    return f"{value}{between} ({low} to {high})"


def overview(findings: Findings, names: Sequence[str], style: TextStyle) -> str:
    """Count the links and the causes, and say what explains the other pairs."""
    n_pairs = len(findings.ends)
    if not findings.related.any():
        subject = "The one pair does not show" if n_pairs == 1 else f"None of the {n_pairs:,} pairs shows"
        return f"{subject} more dependence than chance would give, with or without the features."
    tally = findings.reasons[findings.related].value_counts()
    n_causes = findings.analysis.network.split.loadings.shape[1]
    found = [count(tally[Reason.DIRECT], "direct link") if tally[Reason.DIRECT] else "no direct link"]
    if n_causes:
        found.append(count(n_causes, "hidden cause"))
    text = f"These {len(names):,} labels have {listing([style.name(each) for each in found])}."

    chief = _shared_features(findings)
    chiefly = f" (chiefly {listing([style.name(name) for name in chief])})" if chief else ""
    size = np.nansum(findings.analysis.labels, axis=1).mean()
    explainers = {
        Reason.FEATURES: f"the features{chiefly} explain",
        Reason.CAUSE: "the hidden cause explains" if n_causes == 1 else "hidden causes explain",
        Reason.OTHERS: "chains of links explain",
        Reason.COUNTS: f"the number of labels in a row ({size:.1f} on average) explains",
        Reason.UNDECIDED: "there is too little evidence to explain",
    }
    parts = [f"{subject} {tally[reason]:,}" for reason, subject in explainers.items() if tally[reason]]
    if parts:
        rest = tally.sum() - tally[Reason.DIRECT]
        more = (
            count(rest, "more pair goes", "more pairs go")
            if tally[Reason.DIRECT]
            else count(rest, "pair goes", "pairs go")
        )
        text += f" {more} together or apart: {'; '.join(parts)}."
    return text


def _shared_features(findings: Findings) -> list[str]:
    """Name the two features that do the most for the pairs that the features explain."""
    effects = findings.analysis.effects
    places = findings.order[findings.reasons[findings.order] == Reason.FEATURES][:_MOST_PAIRS_SUMMED]
    if effects is None or not len(places):
        return []
    parts = np.zeros(len(effects.terms))
    for place in places:
        own = (findings.signs[place] * effects.covariance(*findings.ends[place])).clip(0)
        parts += own / (own.sum() or 1) * abs(findings.steps[Step.COUNTS].correlation[place])
    return effects.chief(parts, 2)
