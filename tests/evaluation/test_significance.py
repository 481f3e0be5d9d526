import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cml_core.evaluation import METRICS, verdicts
from cml_core.evaluation.significance import Standing, all_pairs_p_values, holm, paired_test, rank_test

NOISE = np.random.default_rng(0).normal(0, 0.005, (5, 10))


def test_the_plain_test_is_scipys():
    found, expected = paired_test(pd.Series(NOISE[0] - NOISE[1])), stats.ttest_rel(NOISE[0], NOISE[1])
    assert found.p_value == pytest.approx(expected.pvalue)
    assert (found.low, found.high) == pytest.approx(tuple(expected.confidence_interval()))


def test_the_corrected_test_matches_a_worked_example():
    # Differences 1..5: mean 3, variance 2.5, so t = 3 / √((1/5 + 1/4) · 2.5) = √8 on 4 degrees of freedom.
    assert paired_test(pd.Series(np.arange(1.0, 6)), 1 / 4).p_value == pytest.approx(0.04742, abs=1e-5)


def test_degenerate_differences():
    assert paired_test(pd.Series(NOISE[0] + 1e-16 - NOISE[0])).p_value == 1
    assert np.isnan(paired_test(pd.Series([1.0, np.nan])).p_value)


@pytest.mark.parametrize("splits", [2, 3, 5, 10])
def test_equal_differences_get_the_sign_tests_p(splits):
    assert paired_test([0.1] * splits, 0.25).p_value == pytest.approx(stats.binomtest(splits, splits).pvalue)


def test_one_more_mistake_in_each_of_three_folds_proves_nothing():
    gains = 1 / (8 * np.array([200, 200, 199]))
    assert paired_test(gains, 0.5).p_value < 1e-4
    assert paired_test(gains, 0.5, METRICS["hamming_loss"].step(200, 8)).p_value > 0.3


@pytest.mark.parametrize("methods", [6, 10])
def test_among_equal_methods_one_is_called_worse_in_at_most_five_runs_of_a_hundred(methods):
    # Folds' scores with the correlation for which Nadeau and Bengio's correction is exact.
    rng = np.random.default_rng(0)
    runs = rng.normal(size=(400, 5, methods)) + rng.normal(0, 0.25**0.5, (400, 1, methods))
    alarms = [np.nanmin(all_pairs_p_values(run, 0.25)[run.mean(axis=0).argmax()]) < 0.05 for run in runs]
    assert 0 < np.mean(alarms) <= 0.055


def test_holm_matches_a_worked_example():
    found = holm(pd.Series([0.04, np.nan, 0.01, 0.03, 0.005]))
    assert found.tolist() == pytest.approx([0.06, np.nan, 0.03, 0.06, 0.02], nan_ok=True)


def test_the_tests_are_corrected_for_the_number_of_methods_except_in_a_papers_protocol():
    values = pd.DataFrame(NOISE.T, columns=list("abcde"))
    for ratio in (0, 0.25):
        single = [paired_test(values["a"] - values[other], ratio).p_value for other in "bcde"]
        found = Standing(values, METRICS["brier"], "abcde", None, ratio).against("a")["p_value"]
        assert found.min() == pytest.approx(min(1, min(single) * (4 if ratio else 1)))
    # The best is picked by its result, so all ten pairs count.
    values["a"] -= 0.1
    standing = Standing(values, METRICS["brier"], "abcde", None, 0.25)
    assert standing.table["p_against_best"].min() == pytest.approx(
        2.5 * standing.against("a")["p_value"].min()
    )


@pytest.mark.parametrize(
    ("ranks", "p_value"),
    [([range(6), (1, 4, 5, 3, 2, 6), (1, 5, 2, 4, 3, 6)], 0.025), ([range(6)] * 2, 1 / 720)],
)
def test_friedmans_p_is_exact_on_few_data_sets(ranks, p_value):
    assert rank_test(pd.DataFrame(map(list, ranks)), False).p_value == pytest.approx(p_value, rel=0.03)


def test_friedmans_p_meets_the_chi_squared_approximation_on_many():
    means = np.random.default_rng(1).normal([0, 0, 0.2, 0.4, 0.4], size=(60, 5))
    expected = stats.friedmanchisquare(*means.T).pvalue
    assert rank_test(pd.DataFrame(means), False).p_value == pytest.approx(expected, rel=0.15, abs=1e-3)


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
    assert test.p_value == pytest.approx(6.0**-5)
    assert test.groups() == [["a", "b"], ["b", "c"]]
    assert list(ranked(6, higher_is_better=True).mean_ranks.index) == ["c", "b", "a"]
    sentence = verdicts.across_data_sets(test, METRICS["hamming_loss"])
    assert numbers(sentence) == ["6", "0.001", "1.00"] and re.findall(r"\b[abc]\b", sentence) == ["a", "c"]


def test_two_methods_get_the_exact_sign_test_and_few_data_sets_are_inconclusive():
    test = ranked(4, "ab")
    assert test.p_value == 0.125
    assert test.groups() == [["a", "b"]]
    sentence = verdicts.across_data_sets(test, METRICS["micro_f1"])
    assert "no detectable difference in micro F1" in sentence
    assert "inconclusive" in sentence


def test_methods_that_tie_everywhere_do_not_differ():
    assert rank_test(pd.DataFrame(np.ones((3, 3))), False).p_value == 1


def numbers(sentence):
    return re.findall(r"−?\b\d+(?:\.\d+)?", sentence)


def standing(metric="hamming_loss", splits=10, finished=None, **means):
    noise = NOISE - NOISE.mean(axis=1, keepdims=True)
    values = pd.DataFrame(
        {name: mean + noise[row, :splits] for row, (name, mean) in enumerate(means.items())}
    )
    return Standing(values, METRICS[metric], list(finished or means), "prior", 1 / 9)


def test_the_best_is_starred_and_its_equals_marked_in_the_metrics_direction():
    means = {"prior": 0.3, "A": 0.2, "B": 0.201, "C": 0.25}
    assert (standing(**means).where("best"), standing(**means).where("as_good")) == (["A"], ["A", "B"])
    assert standing(**means).where("beats_baseline") == ["A", "B", "C"]
    assert standing("micro_f1", **means).where("as_good") == ["prior"]
    assert standing("micro_f1", **means).where("beats_baseline") == []
    assert standing(**means).table["standard_error"]["A"] == pytest.approx(
        NOISE[1].std(ddof=1) * (1 / 10 + 1 / 9) ** 0.5
    )


def test_an_unfinished_method_cannot_win():
    assert standing(A=0.2, B=0.1, C=0.3, finished=["A", "C"]).where("as_good") == ["A"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"prior": 0.3, "A": 0.2, "B": 0.25}, "(0.200), ahead of B by 0.050 (95% interval 0.04"),
        ({"prior": 0.3, "A": 0.2, "B": 0.25}, "and detectably better than every other method."),
        ({"A": 0.2, "B": 0.201}, "These 10 splits are too few to tell it from B."),
        ({"prior": 0.3, "A": 0.2, "B": 0.4}, "B is no better than the label frequencies."),
        (
            {"prior": 0.3, "A": 0.298, "B": 0.299},
            "Its lead over the label frequencies is 0.0020 (95% interval −",
        ),
        ({"prior": 0.29, "A": 0.3, "B": 0.4}, "The methods are no better than the label frequencies"),
        ({"prior": 0.2, "A": 0.3}, "A is no better than the label frequencies on Hamming loss (0.200)"),
        ({"A": 0.2, "B": 0.3, "splits": 1}, "one split cannot show"),
        ({"A": 0.2}, "no other method"),
        ({"A": 0.0009}, "is 0.0009,"),
        ({"A": np.nan}, "undefined"),
    ],
)
def test_verdicts_follow_the_result(arguments, words):
    assert words in verdicts.on_one_data_set(standing(**arguments))


def test_a_method_that_won_every_split_is_not_called_no_better_than_the_frequencies():
    values = pd.DataFrame({"prior": [0.22, 0.23, 0.24], "A": [0.30, 0.42, 0.54]})
    verdict = verdicts.on_one_data_set(Standing(values, METRICS["micro_f1"], ["prior", "A"], "prior", 0.5))
    assert numbers(verdict) == ["0.420", "0.190", "95", "−0.242", "0.622", "3"] and "no better" not in verdict


def test_the_lead_over_the_frequencies_is_given_where_only_the_test_of_all_pairs_doubts_it():
    gaps = np.array([0.06, 0.08, 0.1, 0.12, 0.14])
    wobble = np.array([-0.01, 0.01, -0.01, 0.01, 0.005])
    values = pd.DataFrame(
        {"prior": gaps, "A": 0 * gaps} | {name: k * wobble for k, name in enumerate("BCDE", 1)}
    )
    found = Standing(values, METRICS["hamming_loss"], list(values), "prior", 0.25)
    assert "A" in found.where("beats_baseline") and "prior" in found.where("as_good")
    assert "0.100" in numbers(verdicts.on_one_data_set(found))


def test_an_interval_that_excludes_zero_beside_an_undetected_lead_is_explained():
    gaps = np.array([0.005, 0.01, 0.02, 0.025, 0.04])
    values = pd.DataFrame({"A": np.zeros(5), "B": gaps, "C": 2 * gaps, "D": 3 * gaps})
    verdict = verdicts.on_one_data_set(Standing(values, METRICS["hamming_loss"], list(values), None, 0.01))
    assert numbers(verdict) == [
        "0.000",
        "0.020",
        "95",
        "0.003",
        "0.037",
        "5",
        "6",
    ]  # the last counts the pairs
