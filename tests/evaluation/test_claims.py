from pathlib import Path

import numpy as np
import pytest

from cml_core.evaluation import METRICS, Comparison, MethodSpec, Protocol
from cml_core.evaluation.papers import PAPERS
from cml_core.evaluation.papers.claims import ClaimRules
from cml_core.evaluation.records import Failure, FoldScores, MethodRun, SplitRecord, Study

SPLITS = tuple(SplitRecord(repeat, 0, None, 200, 400, "") for repeat in range(10))


def planted(losses, metrics=("hamming_loss",), noise=0.001):
    """A comparison with these mean losses: {data set: {method: a loss for each metric}}."""
    rng = np.random.default_rng(0)
    studies = tuple(Study(name, name, 600, 1, (), ("y",), SPLITS) for name in losses)
    contenders = tuple(MethodSpec(key, {}, key) for key in next(iter(losses.values())))
    comparison = Comparison(Protocol("small-sample"), studies, contenders, {}, ())
    for study in studies:
        for spec in contenders:
            wobble = rng.normal(0, noise, (len(SPLITS), len(metrics)))
            values = np.array(losses[study.name][spec.key]) + wobble - wobble.mean(axis=0)
            scores = [dict.fromkeys(METRICS, np.nan) | dict(zip(metrics, row, strict=True)) for row in values]
            folds = {position: FoldScores(each, {}, 0, 0) for position, each in enumerate(scores)}
            comparison = comparison.with_run(study, spec, MethodRun(folds))
    return comparison


def judge_of(*rows):
    return ClaimRules(
        planted({str(index): dict(zip("abc", row, strict=True)) for index, row in enumerate(rows)})
    )


@pytest.mark.parametrize(("loss", "outcome"), [(0.1, "holds"), (0.2, "inconclusive"), (0.3, "does not hold")])
def test_a_claim_can_hold_fail_or_stay_open(loss, outcome):
    judge = judge_of(*[(loss, 0.2, 0.2)] * 3)
    assert judge.by_cells("", "a", "better", ["hamming_loss"]).outcome == outcome
    assert judge.by_cells("", "b", "worse", ["hamming_loss"], rival="a").outcome == outcome
    assert judge.by_wins("", "a", "hamming_loss").outcome == outcome
    assert judge.by_being_alone("", "a", ["hamming_loss"]).outcome == outcome


def test_sharing_the_most_wins_does_not_refute_having_them():
    judge = judge_of((0.1, 0.1001, 0.3), (0.2, 0.1, 0.3))
    assert judge.by_wins("", "a", "hamming_loss").outcome == "inconclusive"


def test_the_two_step_test_needs_enough_data_sets():
    def outcome(data_sets, method, rival):
        return judge_of(*[(0.1, 0.2, 0.3)] * data_sets).by_ranks("", method, rival, ["hamming_loss"]).outcome

    assert [outcome(2, "a", "c"), outcome(6, "a", "c"), outcome(6, "c", "a"), outcome(6, "a", "b")] == [
        "inconclusive",
        "holds",
        "does not hold",
        "inconclusive",
    ]


def test_a_claim_is_not_judged_from_too_few_of_the_papers_data_sets():
    paper = PAPERS["zhang-schneider"]

    def claims(*names):
        return paper.judge(planted({name: paper.published[name] for name in names}, paper.metrics))

    assert {claim.outcome for claim in claims("emotions")} == {"inconclusive"}
    assert claims("emotions")[1].evidence.endswith("Not run: enron, medical, scene and yeast.")
    assert claims("medical", "yeast", "scene", "enron")[1].outcome == "holds"


def test_the_papers_own_tables_bear_out_its_main_claims():
    paper = PAPERS["zhang-schneider"]
    comparison = planted(paper.published, paper.metrics)
    outcomes = {finding.claim: finding.outcome for finding in paper.judge(comparison)}
    assert {outcome for claim, outcome in outcomes.items() if claim.startswith("CMM")} == {"holds"}
    assert outcomes["CC falls behind at ranking"] == "holds"
    broken = comparison.with_run(
        comparison.studies[0], comparison.contenders[0], MethodRun(failure=Failure("no"))
    )
    assert paper.judge(broken) == []


@pytest.mark.parametrize("paper", PAPERS.values(), ids=PAPERS)
def test_the_stored_results_are_the_whole_experiment_and_the_manual_gives_their_verdicts(paper):
    stored = paper.stored()
    assert (stored.protocol, stored.unfinished()) == (paper.protocol, [])
    assert paper.is_reproduced_by(stored) and tuple(stored.table().index) == paper.data_sets
    manual = (Path(__file__).parents[2] / "docs" / "reproductions.md").read_text(encoding="utf-8")
    for claim, outcome, evidence in paper.judge(stored):
        assert f"| {claim} | {outcome} | {evidence.rstrip('.')} |" in manual
