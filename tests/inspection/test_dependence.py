from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict

from benchmarks import dependence as cases
from cml_core import DataError, Dataset, label_dependencies, make_model
from cml_core.data import load_benchmark
from cml_core.data.simulation import PAIRS, Dials, simulate
from cml_core.inspection._dependencies import EXPLAINED, UNDECIDED, UNEXPLAINED, dependencies, words
from cml_core.inspection._dependencies.figures import labels_to_show
from cml_core.inspection._dependencies.pair_tests import fisher_exact


@pytest.fixture(scope="module")
def hobbies():
    return simulate().data


@pytest.fixture(scope="module")
def result(hobbies):
    return dependencies(hobbies)


def test_planted_pairs_are_found_at_about_the_nominal_false_discovery_rate():
    figures = cases.measure(cases.all_confounded, range(40))
    assert figures["planted found"] >= 0.9
    assert figures["false discovery rate"] <= 0.1
    assert figures["others flagged marginally"] > 0.8


def test_intervals_hold_the_truth():
    assert cases.coverage(range(15)) >= 0.85


def test_rare_independent_labels_raise_next_to_no_alarms():
    figures = cases.measure(cases.rare_and_independent, range(8))
    assert figures["others flagged"] < 0.002
    assert figures["others flagged marginally"] < 0.002


def test_enron_with_shuffled_labels_raises_next_to_no_alarms(data_dir):
    enron = load_benchmark("enron")
    figures = cases.measure(lambda seed: cases.shuffled(enron, seed), [0])
    assert figures["others flagged"] < 0.002
    assert figures["others flagged marginally"] < 0.002


@pytest.mark.parametrize("n", [1, 2, 7, 40, 3000])
def test_fisher_agrees_with_scipy(n):
    rng = np.random.default_rng(n)
    first, second = (np.round(n * rng.random(150) ** 2).astype(int) for _ in range(2))
    anywhere = rng.integers(np.maximum(0, first + second - n), np.minimum(first, second) + 1)
    for both in (anywhere, rng.hypergeometric(first, n - first, second)):
        tables = np.stack([both, first - both, second - both, n - first - second + both], 1).reshape(-1, 2, 2)
        expected = [stats.fisher_exact(table).pvalue for table in tables]
        assert np.allclose(fisher_exact(both, first, second, n), expected, rtol=1e-6, atol=1e-250)


def test_marginal_figures_agree_with_pandas_and_scipy(hobbies):
    pairs = label_dependencies(None, hobbies.labels, conditional=False)
    assert list(zip(pairs.a, pairs.b, strict=True)) == list(combinations(hobbies.labels.columns, 2))
    for pair in pairs.itertuples():
        a, b = hobbies.labels[pair.a], hobbies.labels[pair.b]
        assert pair.strength == pytest.approx(a.corr(b))
        assert pair.p_value == pytest.approx(stats.fisher_exact(pd.crosstab(a, b)).pvalue)
    ranked = pairs.sort_values("p_value", ascending=False)
    assert np.allclose(ranked.q_value, (ranked.p_value * 28 / np.arange(28, 0, -1)).cummin())


def test_conditional_figures_agree_with_a_loop_over_scikit_learn(hobbies):
    standard = (hobbies.features - hobbies.features.mean()) / hobbies.features.std()
    folds = KFold(5, shuffle=True, random_state=0)
    p = hobbies.labels.apply(
        lambda y: cross_val_predict(LogisticRegression(), standard, y, cv=folds, method="predict_proba")[:, 1]
    )
    r, v = hobbies.labels - p, p * (1 - p)
    for pair in label_dependencies(hobbies.features, hobbies.labels, conditional=True).itertuples():
        products = r[pair.a] * r[pair.b]
        z = products.sum() / np.sqrt(max(v[pair.a] @ v[pair.b], len(r) * products.var(ddof=0)))
        assert pair.strength == pytest.approx(r[pair.a].corr(r[pair.b]), abs=0.01)
        assert stats.norm.isf(pair.p_value / 2) == pytest.approx(abs(z), abs=0.15, rel=0.03)


def test_residuals_are_out_of_fold():
    """A forest fits its own training rows almost perfectly, which would hide the features' failure."""
    data = simulate(Dials(rows=150)).data.select_labels(PAIRS["attract"])
    noise = np.random.default_rng(0).standard_normal((150, 20))
    model = make_model("br", base_learner="forest", random_state=0)
    pair = dependencies(
        Dataset("case", pd.DataFrame(noise), pd.DataFrame(data.labels)), model=model
    ).pairs.iloc[0]
    assert pair.expected == pytest.approx(data.labels.sum().prod() / 150, rel=0.2)


def test_arrays_and_sparse_matrices_give_positions_and_the_same_figures(hobbies):
    named = label_dependencies(hobbies.features, hobbies.labels, conditional=True)
    for convert in (np.asarray, sparse.coo_matrix):
        pairs = label_dependencies(
            convert(hobbies.features.to_numpy()), convert(hobbies.labels.to_numpy()), conditional=True
        )
        assert (pairs.a[0], pairs.b[0]) == (0, 1)
        assert np.allclose(pairs.strength, named.strength, atol=1e-3)


@pytest.mark.parametrize("conditional", [False, True])
def test_constant_and_single_labels_depend_on_nothing(hobbies, conditional):
    labels = hobbies.labels[["chess"]].assign(never=0, always=1, nor=0)
    pairs = label_dependencies(hobbies.features, labels, conditional=conditional)
    assert (pairs.strength == 0).all() and (pairs.q_value == 1).all()
    assert label_dependencies(hobbies.features, labels[["chess"]], conditional=conditional).empty


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([[0, 2], [1, 0]], "label 1 holds 2"),
        ([0, 1], "rows by labels"),
        ([[0, 1]], "at least two rows"),
        ([[0, 1]] * 3, "3 rows, but the features"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(labels, message):
    with pytest.raises(DataError, match=message):
        label_dependencies(np.zeros((2, 1)), labels, conditional=True)


def test_verdicts_follow_what_was_planted(result):
    verdicts = result.table().set_index(["a", "b"]).verdict
    assert [verdicts[pair] for pair in PAIRS.values()] == [UNEXPLAINED, UNEXPLAINED, EXPLAINED, UNDECIDED]
    assert "2 are not explained by this model and 1 is explained" in words.overview(result)
    assert "avoid each other" in words.about_pair(result, 3, 2)


def test_a_wide_interval_explains_nothing(hobbies):
    few = hobbies.take(slice(80))
    result = dependencies(few)
    place = result.place(4, 5)
    assert result.marginal_found[place] and not result.conditional_found[place]
    assert result.verdicts[place] == UNDECIDED
    assert "could be anything" in words.about_pair(result, 4, 5)


def test_counts_are_the_cross_table_in_either_order(result, hobbies):
    for i, j in [(0, 1), (6, 2)]:
        assert (result.counts(i, j) == pd.crosstab(hobbies.labels.iloc[:, i], hobbies.labels.iloc[:, j])).all(
            axis=None
        )


def test_rules_need_no_exception_and_more_than_chance(hobbies):
    base = hobbies.labels
    labels = base[["chess"]].assign(
        openings=base.chess & base.baking,
        rest=(1 - base.chess) & base.hiking,
        same=base.chess,
        once=np.arange(600) == 0,
    )
    rules = dependencies(
        Dataset("case", pd.DataFrame(hobbies.features), pd.DataFrame(labels.astype(int)))
    ).rules()
    found = set(zip(rules.a, rules.rule, rules.b, strict=True))
    assert {
        ("openings", "implies", "chess"),
        ("rest", "excludes", "chess"),
        ("chess", "equals", "same"),
    } < found
    assert "once" not in {*rules.a, *rules.b}


def test_the_strongest_pairs_or_a_labels_partners_are_shown(result):
    assert labels_to_show(result, 6) == [0, 1, 2, 3, 4, 5]
    assert labels_to_show(result, 2, focus=[3]) == [2, 3]


def test_many_labels_are_clustered():
    rng = np.random.default_rng(0)
    labels = (rng.random((300, 3)) < 0.5)[:, np.arange(12) % 3] ^ (rng.random((300, 12)) < 0.1)
    groups = (
        np.array(
            labels_to_show(
                dependencies(Dataset("case", pd.DataFrame(rng.random((300, 2))), pd.DataFrame(labels))), 12
            )
        )
        % 3
    )
    assert np.count_nonzero(np.diff(groups)) == 2


def test_a_looser_level_finds_more(result):
    assert replace(result, level=0.9).conditional_found.sum() > result.conditional_found.sum()
