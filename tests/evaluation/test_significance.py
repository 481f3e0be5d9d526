import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cml_core.evaluation import METRICS, verdicts
from cml_core.evaluation.significance import paired_p_value, rank_test, standing_of

NOISE = np.random.default_rng(0).normal(0, 0.005, (5, 10))


def test_the_plain_test_is_scipys():
    assert paired_p_value(NOISE[0], NOISE[1]) == pytest.approx(stats.ttest_rel(NOISE[0], NOISE[1]).pvalue)


def test_the_corrected_test_matches_a_worked_example():
    # Differences 1..5: mean 3, variance 2.5, so t = 3 / √((1/5 + 1/4) · 2.5) = √8 on 4 degrees of freedom.
    assert paired_p_value(np.arange(1.0, 6), np.zeros(5), 1 / 4) == pytest.approx(0.04742, abs=1e-5)


def test_degenerate_differences():
    assert paired_p_value(NOISE[0], NOISE[0] + 1e-16) == 1
    assert paired_p_value(NOISE[0], NOISE[0] + 0.1) == 0
    assert np.isnan(paired_p_value(np.array([1.0, np.nan]), np.array([2.0, 3.0])))


@pytest.mark.parametrize(("methods", "quantile"), [(2, 1.960), (4, 2.569), (7, 2.949), (10, 3.164)])
def test_the_critical_difference_uses_nemenyis_tabulated_quantiles(methods, quantile):
    test = rank_test(pd.DataFrame(np.random.default_rng(0).random((14, methods))), False)
    assert test.critical_difference == pytest.approx(
        quantile * np.sqrt(methods * (methods + 1) / 84), abs=2e-3
    )


def ranked(data_sets, methods="abc", higher_is_better=False):
    means = pd.DataFrame([range(len(methods))] * data_sets, columns=list(methods))
    return rank_test(means, higher_is_better)


def test_friedman_and_nemenyi_on_a_unanimous_order():
    test = ranked(6)
    assert test.mean_ranks.to_dict() == {"a": 1, "b": 2, "c": 3}
    assert test.p_value == pytest.approx(np.exp(-6))  # χ² = 12 on two degrees of freedom
    assert test.groups() == [["a", "b"], ["b", "c"]]
    assert list(ranked(6, higher_is_better=True).mean_ranks.index) == ["c", "b", "a"]
    sentence = verdicts.across_data_sets(test, METRICS["hamming_loss"])
    assert sentence.endswith("a ranks first (mean rank 1.00), detectably ahead of c.")


def test_two_methods_get_the_exact_sign_test_and_few_data_sets_are_inconclusive():
    test = ranked(4, "ab")
    assert test.p_value == 0.125
    assert test.groups() == [["a", "b"]]
    sentence = verdicts.across_data_sets(test, METRICS["micro_f1"])
    assert "no detectable difference in micro F1" in sentence
    assert "inconclusive" in sentence


def test_methods_that_tie_everywhere_do_not_differ():
    assert rank_test(pd.DataFrame(np.ones((3, 3))), False).p_value == 1


def standing(metric="hamming_loss", splits=10, finished=None, **means):
    noise = NOISE - NOISE.mean(axis=1, keepdims=True)
    values = pd.DataFrame(
        {name: mean + noise[row, :splits] for row, (name, mean) in enumerate(means.items())}
    )
    return standing_of(values, METRICS[metric], list(finished or means), "prior", 1 / 9)


def test_the_best_is_starred_and_its_equals_marked_in_the_metrics_direction():
    means = {"prior": 0.3, "A": 0.2, "B": 0.201, "C": 0.25}
    assert (standing(**means).where("best"), standing(**means).where("as_good")) == (["A"], ["A", "B"])
    assert standing(**means).where("beats_baseline") == ["A", "B", "C"]
    assert standing("micro_f1", **means).where("as_good") == ["prior"]
    assert standing("micro_f1", **means).where("beats_baseline") == []
    assert standing(**means).table["standard_error"]["A"] == pytest.approx(stats.sem(NOISE[1]))


def test_an_unfinished_method_cannot_win():
    assert standing(A=0.2, B=0.1, C=0.3, finished=["A", "C"]).where("as_good") == ["A"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"prior": 0.3, "A": 0.2, "B": 0.25}, "(0.200), detectably better than every other method."),
        (
            {"A": 0.2, "B": 0.201},
            "A has the best Hamming loss (0.200), with no detectable difference from B.",
        ),
        ({"prior": 0.3, "A": 0.2, "B": 0.4}, "B is no better than the label frequencies."),
        ({"prior": 0.3, "A": 0.299, "B": 0.4}, "The methods are no better than the label frequencies"),
        ({"prior": 0.2, "A": 0.3}, "A is no better than the label frequencies on Hamming loss (0.200)"),
        ({"A": 0.2, "B": 0.3, "splits": 1}, "one split cannot show"),
        ({"A": 0.2}, "no other method"),
        ({"A": 0.0009}, "is 0.0009,"),
        ({"A": np.nan}, "undefined"),
    ],
)
def test_verdicts_follow_the_result(arguments, words):
    assert words in verdicts.on_one_data_set(standing(**arguments))
