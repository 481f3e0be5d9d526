from collections import Counter
from functools import partial
from itertools import combinations, islice, product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier

from benchmarks import dependence as cases
from cml_core import DataError, Dataset, SettingError, label_dependencies, make_model
from cml_core.data.simulation import PAIRS, Dials, simulate
from cml_core.inspection._dependencies import dependencies
from cml_core.inspection._dependencies.count_tests import random_tables
from cml_core.inspection._dependencies.direct_test import direct_test
from cml_core.inspection._dependencies.pair_tests import PairCounts, fisher_exact
from cml_core.io import load_benchmark


@pytest.fixture(scope="module")
def hobbies():
    return simulate().data


def test_planted_pairs_are_found_at_about_the_nominal_false_discovery_rate():
    figures = cases.measure(cases.all_confounded, range(25), cases.CONDITIONAL)
    assert figures["planted found"] >= 0.9
    assert figures["false discovery rate"] <= 0.1
    assert cases.measure(cases.all_confounded, range(5), cases.MARGINAL)["others flagged"] > 0.8


def test_intervals_hold_the_truth():
    assert cases.coverage(range(15)) >= 0.85


@pytest.mark.parametrize("test", [cases.MARGINAL, cases.CONDITIONAL, cases.DIRECT, cases.COUNTS], ids=str)
def test_rare_independent_labels_raise_next_to_no_alarms(test):
    assert cases.measure(cases.rare_and_independent, range(6), test)["others flagged"] < 0.002


def test_enron_with_shuffled_labels_raises_next_to_no_alarms(data_dir):
    features, labels, _ = cases.shuffled(load_benchmark("enron").take(slice(900)), 0)
    result = dependencies(Dataset("shuffled", features, pd.DataFrame(labels)))
    assert (result.related | result.found(result.direct)).mean() < 0.002


@pytest.mark.parametrize("n", [1, 2, 7, 40, 3000])
def test_fisher_agrees_with_scipy(n):
    rng = np.random.default_rng(n)
    first, second = (np.round(n * rng.random(150) ** 2).astype(int) for _ in range(2))
    anywhere = rng.integers(np.maximum(0, first + second - n), np.minimum(first, second) + 1)
    for both in (anywhere, rng.hypergeometric(first, n - first, second)):
        tables = np.stack([both, first - both, second - both, n - first - second + both], 1).reshape(-1, 2, 2)
        expected = [stats.fisher_exact(table).pvalue for table in tables]
        assert np.allclose(
            fisher_exact(PairCounts(np.full(150, n), first, second, both)), expected, rtol=1e-6, atol=1e-250
        )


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
    same = OneVsRestClassifier(LogisticRegression())
    for pair in label_dependencies(standard, hobbies.labels, conditional=True, model=same).itertuples():
        products = r[pair.a] * r[pair.b]
        z = products.sum() / np.sqrt(max(v[pair.a] @ v[pair.b], len(r) * products.var(ddof=0)))
        assert pair.strength == pytest.approx(r[pair.a].corr(r[pair.b]), abs=1e-3)
        assert stats.norm.isf(pair.p_value / 2) == pytest.approx(abs(z), abs=1e-4)


def test_residuals_are_out_of_fold():
    """A forest fits its own training rows almost perfectly, which would hide the features' failure."""
    data = simulate(Dials(rows=150)).data.select_labels(PAIRS["attract"])
    noise = np.random.default_rng(0).standard_normal((150, 20))
    model = make_model("br", base_learner="forest", random_state=0)
    pair = (
        dependencies(Dataset("case", pd.DataFrame(noise), pd.DataFrame(data.labels)), model=model)
        .frame()
        .iloc[0]
    )
    assert pair.expected == pytest.approx(data.labels.sum().prod() / 150, rel=0.2)


def test_arrays_and_sparse_matrices_give_positions_and_the_same_figures(hobbies):
    named = label_dependencies(hobbies.features, hobbies.labels, conditional=True)
    for convert in (np.asarray, sparse.coo_matrix):
        pairs = label_dependencies(
            convert(hobbies.features.to_numpy()), convert(hobbies.labels.to_numpy()), conditional=True
        )
        assert (pairs.a[0], pairs.b[0]) == (0, 1)
        assert np.allclose(pairs.strength, named.strength, atol=1e-3)


@pytest.mark.parametrize("keep_counts", [False, True])
@pytest.mark.parametrize("test", [cases.MARGINAL, cases.CONDITIONAL, cases.DIRECT], ids=str)
def test_constant_and_single_labels_depend_on_nothing(hobbies, test, keep_counts):
    labels = hobbies.labels[["chess"]].assign(never=0, always=1, nor=0, unknown=np.nan)
    pairs = label_dependencies(hobbies.features, labels, **test, keep_counts=keep_counts)
    assert (pairs.strength == 0).all() and (pairs.q_value == 1).all()
    assert label_dependencies(hobbies.features, labels[["chess"]], **test, keep_counts=keep_counts).empty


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


@pytest.mark.parametrize(
    ("case", "seeds", "power"),
    [({"rare": True}, 15, 0.5), ({"unknown": 1 / 3}, 15, 0.9), ({"width": 300}, 8, 0.9)],
    ids=["rare", "partly known", "wide"],
)
def test_only_neighbours_in_a_chain_are_linked_directly(case, seeds, power):
    figures = cases.measure(partial(cases.chain, **case), range(seeds), cases.DIRECT)
    assert figures["planted found"] >= power
    assert figures["false discovery rate"] <= 0.1


@pytest.mark.parametrize(
    ("case", "test"),
    [
        ({"tags": 60}, cases.COUNTS),
        ({"unknown": 1 / 3}, cases.COUNTS),
        ({}, cases.COUNTS | cases.CONDITIONAL),
        ({}, cases.COUNTS | cases.DIRECT),
    ],
    ids=["many rare tags", "partly known", "given the features", "direct"],
)
def test_keeping_the_counts_finds_the_pairs_that_attract(case, test):
    figures = cases.measure(partial(cases.few_tags, **case), range(5), test)
    assert figures["planted found"] >= 0.7
    assert figures["false discovery rate"] <= 0.1


def test_random_tables_keep_the_totals_and_are_all_equally_likely():
    labels = np.array([[1, 1, 0, 0], [0, 0, 1, np.nan], [1, 0, 0, 1]])
    everything = (np.reshape(cells, (3, 4)) for cells in product((0, 1), repeat=12))
    possible = {
        tuple(table.ravel())
        for table in everything
        if not table[1, 3] and all((table.sum(axis) == np.nansum(labels, axis)).all() for axis in (0, 1))
    }
    # Successive tables are correlated, so only every fifth is counted.
    runs = (islice(random_tables(labels, np.random.default_rng(seed)), 4, None, 5) for seed in range(15))
    drawn = Counter(tuple(table.toarray().ravel()) for run in runs for table in run)
    assert set(drawn) == possible
    assert stats.chisquare(list(drawn.values())).pvalue > 0.001


def test_the_direct_test_agrees_with_scikit_learns_likelihood_ratio():
    _, labels, _ = cases.chain(0)
    labels = labels[:, :4]

    def root(label, other):
        rest = [k for k in range(4) if k not in (label, other)]
        losses = [
            log_loss(labels[:, label], LogisticRegression(C=1e6).fit(X, labels[:, label]).predict_proba(X))
            for X in (labels[:, rest], labels[:, [*rest, other]])
        ]
        return np.sqrt(2 * len(labels) * (losses[0] - losses[1]))

    test, _ = direct_test(labels, np.tile(labels.mean(axis=0), (len(labels), 1)))
    expected = [min(root(i, j), root(j, i)) for i, j in combinations(range(4), 2)]
    assert stats.norm.isf(test.p_value / 2) == pytest.approx(expected, abs=0.1, rel=0.02)


def test_a_pair_is_tested_on_the_rows_where_both_are_known(hobbies):
    labels = hobbies.labels.mask(np.random.default_rng(0).random(hobbies.labels.shape) < 0.3)
    for pair in label_dependencies(None, labels, conditional=False).itertuples():
        a, b = labels[pair.a], labels[pair.b]
        assert pair.strength == pytest.approx(a.corr(b))
        assert pair.p_value == pytest.approx(stats.fisher_exact(pd.crosstab(a, b)).pvalue)
    pairs = label_dependencies(hobbies.features, labels.astype("Int8"), conditional=True)
    assert pairs.nsmallest(2, "q_value").a.sort_values().tolist() == ["hiking", "sunrise yoga"]


def test_labels_that_the_others_predict_perfectly_are_not_tested(hobbies):
    labels = hobbies.labels.assign(either=hobbies.labels.chess | hobbies.labels.baking)
    with pytest.warns(UserWarning, match="predict 'either' perfectly"):
        pairs = label_dependencies(hobbies.features, labels, conditional=True, direct=True)
    assert (pairs.q_value.isna() == (pairs.b == "either")).all()
    one_each = np.eye(5)[np.random.default_rng(0).integers(5, size=600)]
    with pytest.warns(UserWarning, match="perfectly"):
        assert (
            label_dependencies(hobbies.features, one_each, conditional=True, direct=True).q_value.isna().all()
        )


def test_direct_needs_conditional(hobbies):
    with pytest.raises(SettingError, match="needs conditional=True"):
        label_dependencies(None, hobbies.labels, conditional=False, direct=True)
