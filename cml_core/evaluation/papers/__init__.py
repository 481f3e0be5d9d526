"""The two papers' experiments, and their claims in a form that the results can be held against."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd
import plotly.graph_objects as go

from cml_core.evaluation import figures
from cml_core.evaluation.comparison import Comparison
from cml_core.evaluation.metrics import METRICS
from cml_core.evaluation.papers import published
from cml_core.evaluation.papers.claims import ClaimResult, ClaimRules
from cml_core.evaluation.protocols import Protocol
from cml_core.evaluation.records import MethodRun, Study
from cml_core.evaluation.saved import load_comparison

_CLASSIFYING = ("hamming_loss", "subset_loss")
_RANKING = ("ranking_loss", "one_error")
_POSTER_METRICS = ("hamming_loss", "one_error", "coverage", "ranking_loss", "average_precision")


@dataclass(frozen=True)
class Paper:
    """A paper's experiment. `published[data set][method]` has a figure for each of `metrics`.

    >>> paper = PAPERS["zhang-schneider"]
    >>> paper.judge(paper.stored())[0].claim
    'CMM outperforms many alternatives'
    """

    key: str
    authors: str
    title: str
    data_sets: tuple[str, ...]
    methods: tuple[str, ...]
    metrics: tuple[str, ...]
    protocol: Protocol
    claims: Callable[[ClaimRules], list[ClaimResult]]
    caveats: tuple[str, ...]
    published: Mapping[str, Mapping[str, tuple[float, ...]]] = field(default_factory=dict)

    def stored(self) -> Comparison:
        """Load what `cml-explorer reproduce KEY --brief` measured, kept beside this file."""
        return load_comparison(Path(__file__).with_name(f"{self.key}.json"))

    def brief(self, comparison: Comparison) -> Comparison:
        """Keep the paper's metrics only, to eight decimals, and without the counts for each label."""

        def cut(run: MethodRun) -> MethodRun:
            folds = {
                position: replace(
                    fold,
                    scores={key: round(fold.scores[key], 8) for key in self.metrics},
                    left_out={key: count for key, count in fold.left_out.items() if key in self.metrics},
                )
                for position, fold in run.folds.items()
            }
            return replace(run, folds=folds, tally=None)

        return replace(comparison, runs={key: cut(run) for key, run in comparison.runs.items()})

    def is_reproduced_by(self, comparison: Comparison) -> bool:
        """Say whether it has the paper's methods and protocol, with any data, seed and number of repeats."""
        theirs = comparison.protocol
        # Files of earlier releases split repeated rows without saying so.
        free = {name: getattr(self.protocol, name) for name in ("seed", "repeats", "split_repeats")}
        return (
            theirs.kind == self.protocol.kind
            and replace(theirs, **free) == self.protocol
            and sorted(spec.text() for spec in comparison.contenders) == sorted(self.methods)
        )

    def published_on(self, comparison: Comparison, study: Study) -> pd.DataFrame:
        """Give the paper's figures, by the comparison's names for the methods. Empty if it printed none."""
        rows = self.published.get(study.name, {})
        named = {spec.name: rows[spec.key] for spec in comparison.contenders if spec.key in rows}
        return pd.DataFrame(list(named.values()), list(named), list(self.metrics))

    def plot(self, comparison: Comparison) -> go.Figure:
        """Plot our means against the published ones, on the metrics that both define alike."""
        tables = {study.name: self.published_on(comparison, study) for study in comparison.studies}
        metrics = [metric for metric in self.metrics if metric != "ranking_loss"]
        return figures.published_figure(comparison, pd.concat(tables)[metrics])

    def judge(self, comparison: Comparison) -> list[ClaimResult]:
        """Judge the claims: none if a method failed or is unfinished, since every claim is relative to the
        others.
        """
        is_whole = not any(map(comparison.problems, comparison.studies))
        return self.claims(ClaimRules(comparison, self.data_sets)) if is_whole else []

    def summary(self, comparison: Comparison) -> str:
        if not (outcomes := Counter(claim.outcome for claim in self.judge(comparison))):
            return "The claims are not judged, because a method has failed or is unfinished."
        holding, failing, open_ = (outcomes[each] for each in ("holds", "does not hold", "inconclusive"))
        return (
            f"Of {outcomes.total()} claims, {holding} {'holds' if holding == 1 else 'hold'} here, {failing} "
            f"{'does' if failing == 1 else 'do'} not, "
            f"and {open_} {'is' if open_ == 1 else 'are'} inconclusive."
        )


def _zhang_schneider_claims(rules: ClaimRules) -> list[ClaimResult]:
    """Judge the claims of the summary in the paper's section 5."""
    every = published.COLUMNS
    lead_sets = {"medical", "yeast"}
    other_sets = set(published.MEANS) - lead_sets
    return [
        rules.by_cells("CMM outperforms many alternatives", "cmm", "better", every),
        *(rules.by_wins(f"CMM wins most data sets: {METRICS[key].name}", "cmm", key) for key in every),
        rules.by_being_alone("Only CMM is competitive at both tasks", "cmm", _CLASSIFYING, _RANKING),
        rules.by_cells("PLR ranks well", "plr", "better", _RANKING),
        rules.by_cells("CLR ranks well", "clr", "better", _RANKING),
        rules.by_cells("PLR classifies badly", "plr", "worse", _CLASSIFYING),
        rules.by_cells("CLR classifies better than PLR", "clr", "better", _CLASSIFYING, rival="plr"),
        rules.by_cells("CC falls behind at ranking", "cc", "worse", _RANKING),
        rules.by_cells("RAkEL classifies well", "rakel", "better", _CLASSIFYING),
        rules.by_cells("RAkEL is below average at ranking", "rakel", "worse", _RANKING),
        rules.by_cells("LEAD is above average on medical and yeast", "lead", "better", every, on=lead_sets),
        rules.by_cells("LEAD is not competitive elsewhere", "lead", "worse", every, on=other_sets),
    ]


def _cheng_huellermeier_claims(rules: ClaimRules) -> list[ClaimResult]:
    """Judge the claims. The poster states no result, so these are what its motivation implies."""
    findings = []
    for rival, name in {"mlknn": "ML-kNN", "br": "BR", "lp": "label powerset"}.items():
        claim = f"IBLR-ML improves on {name}"
        findings.append(rules.by_ranks(f"{claim}, by the two-step test", "iblr", rival, _POSTER_METRICS))
        findings.append(
            rules.by_cells(f"{claim}, data set by data set", "iblr", "better", _POSTER_METRICS, rival)
        )
    claim = "Adding the features (IBLR-ML+) improves on IBLR-ML"
    return [*findings, rules.by_cells(claim, "iblr_plus", "better", _POSTER_METRICS, "iblr")]


_PAPERS = (
    Paper(
        key="zhang-schneider",
        authors="Zhang and Schneider (2012)",
        title="A Composite Likelihood View for Multi-Label Classification",
        data_sets=tuple(published.MEANS),
        methods=("br", "plr", "clr", "cc", "rakel", "lead", "cmm"),
        metrics=published.COLUMNS,
        protocol=Protocol(
            "small-sample",
            train_rows=200,
            repeats=30,
            max_labels=10,
            empty_rows="correct",
            split_repeats=True,
        ),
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
    Paper(
        key="cheng-huellermeier",
        authors="Cheng and Hüllermeier (2009)",
        title="Combining Instance-Based Learning and Logistic Regression for Multilabel Classification",
        data_sets=("emotions", "genbase", "scene", "yeast"),
        methods=("iblr", "iblr_plus", "mlknn", "br", "lp"),
        metrics=_POSTER_METRICS,
        protocol=Protocol("kfold", folds=10, repeats=3, empty_rows="error", split_repeats=True),
        claims=_cheng_huellermeier_claims,
        caveats=(
            "The poster prints no results to set beside these; the claims are those its motivation implies.",
            "It also lists image, reuters and mediamill. The command takes them as further files.",
        ),
    ),
)
PAPERS = {paper.key: paper for paper in _PAPERS}
