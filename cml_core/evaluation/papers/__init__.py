"""The two papers' experiments, and their claims in a form that the results can be held against."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from cml_core.evaluation.comparison import Comparison
from cml_core.evaluation.metrics import METRICS
from cml_core.evaluation.papers import published
from cml_core.evaluation.papers.claims import ClaimResult, ClaimRules
from cml_core.evaluation.protocols import Protocol

_CLASSIFYING = ("hamming_loss", "subset_loss")
_RANKING = ("ranking_loss", "one_error")
_POSTER_METRICS = ("hamming_loss", "one_error", "coverage", "ranking_loss", "average_precision")


@dataclass(frozen=True)
class Paper:
    """`published[data set][method]` has a figure for each of `metrics`."""

    data_sets: tuple[str, ...]
    methods: tuple[str, ...]
    metrics: tuple[str, ...]
    protocol: Protocol
    claims: Callable[[ClaimRules], list[ClaimResult]]
    caveats: tuple[str, ...]
    published: Mapping[str, Mapping[str, tuple[float, ...]]] = field(default_factory=dict)

    def findings(self, comparison: Comparison) -> list[ClaimResult]:
        """None at all if a method failed or is unfinished, since every claim is relative to the others."""
        return (
            [] if any(map(comparison.problems, comparison.studies)) else self.claims(ClaimRules(comparison))
        )


def _zhang_schneider_claims(judge: ClaimRules) -> list[ClaimResult]:
    """From the summary in the paper's section 5."""
    every, lead_sets = published.COLUMNS, {"medical", "yeast"}
    other_sets = set(published.MEANS) - lead_sets
    return [
        judge.by_cells("CMM outperforms many alternatives", "cmm", "better", every),
        *(judge.by_wins(f"CMM wins most data sets: {METRICS[key].name}", "cmm", key) for key in every),
        judge.by_being_alone("Only CMM is competitive at both tasks", "cmm", _CLASSIFYING, _RANKING),
        judge.by_cells("PLR ranks well", "plr", "better", _RANKING),
        judge.by_cells("CLR ranks well", "clr", "better", _RANKING),
        judge.by_cells("PLR classifies badly", "plr", "worse", _CLASSIFYING),
        judge.by_cells("CLR classifies better than PLR", "clr", "better", _CLASSIFYING, rival="plr"),
        judge.by_cells("CC falls behind at ranking", "cc", "worse", _RANKING),
        judge.by_cells("RAkEL classifies well", "rakel", "better", _CLASSIFYING),
        judge.by_cells("RAkEL is below average at ranking", "rakel", "worse", _RANKING),
        judge.by_cells("LEAD is above average on medical and yeast", "lead", "better", every, on=lead_sets),
        judge.by_cells("LEAD is not competitive elsewhere", "lead", "worse", every, on=other_sets),
    ]


def _cheng_huellermeier_claims(judge: ClaimRules) -> list[ClaimResult]:
    """The poster states no result, so these are what its motivation implies."""
    findings = []
    for rival, name in {"mlknn": "ML-kNN", "br": "BR", "lp": "label powerset"}.items():
        claim = f"IBLR-ML improves on {name}"
        findings.append(judge.by_ranks(f"{claim}, by the two-step test", "iblr", rival, _POSTER_METRICS))
        findings.append(
            judge.by_cells(f"{claim}, data set by data set", "iblr", "better", _POSTER_METRICS, rival)
        )
    claim = "Adding the features (IBLR-ML+) improves on IBLR-ML"
    return [*findings, judge.by_cells(claim, "iblr_plus", "better", _POSTER_METRICS, "iblr")]


PAPERS = {
    "zhang-schneider": Paper(
        data_sets=tuple(published.MEANS),
        methods=("br", "plr", "clr", "cc", "rakel", "lead", "cmm"),
        metrics=published.COLUMNS,
        protocol=Protocol("small-sample", train_rows=200, repeats=30, max_labels=10, empty_rows="correct"),
        claims=_zhang_schneider_claims,
        caveats=(
            "The paper's ranking losses do not fit the usual definition, which is the one used here, so the "
            "two columns cannot be compared in size.",
            "Subproblems are solved by logistic regression here; the paper used linear SVMs for decisions.",
            "Ties between votes (PLR, CLR, RAkEL) are broken here by the probabilities behind them; "
            "the paper describes plain voting.",
        ),
        published=published.MEANS,
    ),
    "cheng-huellermeier": Paper(
        data_sets=("emotions", "genbase", "scene", "yeast"),
        methods=("iblr", "iblr_plus", "mlknn", "br", "lp"),
        metrics=_POSTER_METRICS,
        protocol=Protocol("kfold", folds=10, repeats=3, empty_rows="error"),
        claims=_cheng_huellermeier_claims,
        caveats=(
            "The poster prints no results to set beside these; the claims are those its motivation implies.",
            "It also lists image, reuters and mediamill. Add them as further files if you have them.",
        ),
    ),
}
