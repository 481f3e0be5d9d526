"""Dependence results in plain words, for the app, the command line and reports alike."""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cml_core.inspection._dependencies.result import Dependence

UNEXPLAINED = "not explained by this model"
EXPLAINED = "explained by the features"
UNDECIDED = "too little evidence"
VERDICTS = (UNEXPLAINED, EXPLAINED, UNDECIDED)

NARROW = 0.2
"""An interval for the residual correlation counts as narrow if it lies within plus or minus this."""

Style = Callable[[str], str]

CAVEAT = (
    "The test given the features is only as good as the model behind it: a missing feature or a curve "
    "that the model cannot follow also leaves a pair unexplained. It is weak for very rare labels."
)


def overview(result: "Dependence", stress: Style = str) -> str:
    """How the pairs divide. `stress` marks up the figures."""
    tally = result.verdicts.value_counts()
    pairs, found = len(result.pairs), int(result.marginal_found.sum())
    if not found and not tally[UNEXPLAINED]:
        subject = "The one pair does not show" if pairs == 1 else f"None of the {pairs:,} pairs shows"
        return f"{subject} more dependence than chance would give, with or without the features."

    def share(verdict: str, one: str, many: str) -> str:
        return stress(f"{tally[verdict]:,} {one if tally[verdict] == 1 else many} {verdict}")

    return (
        f"{found:,} of {pairs:,} {'pair' if pairs == 1 else 'pairs'} {'is' if found == 1 else 'are'} "
        f"dependent if the features are ignored. Given the features, {share(UNEXPLAINED, 'is', 'are')} and "
        f"{share(EXPLAINED, 'is', 'are')}"
        + (f"; for {tally[UNDECIDED]:,} there is {UNDECIDED}." if tally[UNDECIDED] else ".")
    )


def about_pair(result: "Dependence", i: int, j: int, name: Style = str, stress: Style = str) -> str:
    """One pair's verdict and the counts behind it. `name` marks up a label's name."""
    place = result.place(i, j)
    pair, verdict = result.pairs.iloc[place], result.verdicts[place]
    constant = [label for label in (i, j) if result.totals[label] in (0, result.n_rows)]
    if constant:
        return f"{name(result.names[constant[0]])} never varies in these rows, so it can depend on nothing."
    by_chance = result.totals[i] * result.totals[j] / result.n_rows
    facts = (
        f"{name(result.names[i])} and {name(result.names[j])} meet in {pair.both:,.0f} "
        f"{'row' if pair.both == 1 else 'rows'}; chance would give {_rows(by_chance)}, and the features "
        f"{_rows(pair.expected)}."
    )
    if verdict == UNEXPLAINED:
        direction = "go together" if pair.residual > 0 else "avoid each other"
        reason = f"they {direction} even given the features ({pair.residual:+z.2f})"
    elif verdict == EXPLAINED:
        reason = f"their correlation of {pair.phi:+z.2f} falls to {pair.residual:+z.2f} given the features"
    elif result.marginal_found[place]:
        reason = (
            f"they correlate ({pair.phi:+z.2f}), but what is left given the features could be anything "
            f"from {pair.low:+z.2f} to {pair.high:+z.2f}"
        )
    else:
        reason = "neither test tells them from independent labels"
    return f"{facts} {stress(verdict.capitalize())}: {reason}."


def verdict_rules(level: float) -> dict[str, str]:
    """What each verdict takes."""
    return {
        UNEXPLAINED: f"The residuals are correlated, at a false discovery rate of {level:.0%}.",
        EXPLAINED: "The labels are correlated, and the 95% interval for their residuals' correlation holds "
        f"zero, lies within ±{NARROW} and is nearer zero than the labels' own correlation.",
        UNDECIDED: "Neither: no dependence shows at all, or the rows are too few to say what explains it.",
    }


def _rows(expected: float) -> str:
    return "under 0.1" if expected < 0.1 else f"{expected:,.{int(expected < 10)}f}"
