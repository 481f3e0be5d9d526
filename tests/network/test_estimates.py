from functools import partial
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import linalg, sparse, stats

from benchmarks import dependence as cases
from cml_core import (
    DataError,
    Dataset,
    SettingError,
    audit_labels,
    complete_labels,
    label_dependencies,
    load_sample,
    make_model,
)
from cml_core.data.simulation import PAIRS, Dials, simulate
from cml_core.inspection import dependencies
from cml_core.io import load_benchmark
from cml_core.network import tables
from cml_core.network.causes import split_couplings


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
    assert result.findings.related.mean() < 0.002 and not result.causes()


@pytest.mark.parametrize("n", [1, 2, 7, 40, 3000])
def test_fisher_agrees_with_scipy(n):
    rng = np.random.default_rng(n)
    first, second = (np.round(n * rng.random(150) ** 2).astype(int) for _ in range(2))
    anywhere = rng.integers(np.maximum(0, first + second - n), np.minimum(first, second) + 1)
    for both in (anywhere, rng.hypergeometric(first, n - first, second)):
        cells = np.stack([both, first - both, second - both, n - first - second + both], 1).reshape(-1, 2, 2)
        expected = [stats.fisher_exact(table).pvalue for table in cells]
        assert np.allclose(
            tables.fisher_exact(cells.reshape(-1, 4).T[::-1]), expected, rtol=1e-6, atol=1e-250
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


def test_a_table_is_given_any_odds_ratio_at_the_same_totals():
    rng = np.random.default_rng(0)
    seen, wanted = rng.uniform(0.5, 300, (4, 200)), np.exp(rng.uniform(-6, 6, 200))
    moved = tables.with_odds_ratio(seen, wanted)
    assert moved[0] * moved[3] / moved[1] / moved[2] == pytest.approx(wanted, rel=1e-6)
    assert np.allclose(tables.totals(moved), tables.totals(seen))


def regression(y, terms, weights=None, **errors):
    model = sm.GLM(y, sm.add_constant(terms), sm.families.Binomial(), var_weights=weights, missing="drop")
    return model.fit(**errors)


def test_on_health_the_strongest_links_agree_with_statsmodels_on_the_same_terms():
    result = dependencies(load_sample("health"))
    labels, terms = (
        result.data.labels,
        pd.DataFrame(linalg.orth(result.findings.analysis.regressions.terms.shared, 1e-6)),
    )
    for link in result.links().head(6).itertuples():
        sides = [
            (regression(labels[a], terms.join(labels.drop(columns=a).fillna(labels.mean()))), b)
            for a, b in ((link.a, link.b), (link.b, link.a))
        ]
        log_odds, error = np.mean([(fit.params[b], fit.bse[b]) for fit, b in sides], axis=0)
        assert np.log(link.odds_ratio) == pytest.approx(log_odds, abs=0.7 * error)
        assert np.log(link.odds_high / link.odds_low) / 3.92 == pytest.approx(error, rel=0.08)


def test_given_the_features_the_figures_agree_with_statsmodels(hobbies):
    result = dependencies(hobbies)
    residuals = hobbies.labels.apply(lambda y: regression(y, hobbies.features).resid_response)
    for pair in result.frame().itertuples():
        assert pair.residual == pytest.approx(residuals[pair.a].corr(residuals[pair.b]), abs=0.005)
        fit = regression(hobbies.labels[pair.a], hobbies.features.join(hobbies.labels[pair.b]))
        shown = result.pair(pair.a, pair.b).frame().odds_ratio["Given the features"]
        assert np.log(shown) == pytest.approx(fit.params[pair.b], abs=fit.bse[pair.b])


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
@pytest.mark.parametrize("role", ["group", "weight"])
def test_errors_for_groups_and_weights_agree_with_the_sandwich(role):
    data, _ = cases.flawed_table(0, "groups" if role == "group" else "none")
    weights, errors = None, {"cov_type": "cluster", "cov_kwds": {"groups": data.groups}}
    if role == "weight":
        weights, errors = np.random.default_rng(0).lognormal(0, 0.8, 3000), {"cov_type": "HC0"}
        data = Dataset("weighted", data.features.assign(w=weights), data.labels, roles={"w": "weight"})
    for link in dependencies(data).frame().sort_index().query("a == 'y0'").itertuples():
        terms = data.features.filter(like="x").join(data.labels.drop(columns="y0"))
        fit = regression(data.labels.y0, terms, weights, **errors)
        assert np.log(link.odds_ratio) == pytest.approx(fit.params[link.b], abs=0.6 * fit.bse[link.b])
        assert np.log(link.odds_high / link.odds_low) / 3.92 == pytest.approx(fit.bse[link.b], rel=0.2)


def test_repeating_every_row_makes_no_interval_narrower(hobbies):
    once, thrice = (dependencies(hobbies.take(np.tile(range(600), n))).frame().sort_index() for n in (1, 3))
    assert np.log(thrice.odds_high / thrice.odds_low).to_numpy() == pytest.approx(
        np.log(once.odds_high / once.odds_low), rel=0.15
    )


# Hidden kinds of row still give false links: docs/results.md has the rate.
@pytest.mark.parametrize("flaw", [flaw for flaw in cases.FLAWS if flaw != "hidden kinds of row"])
def test_a_flawed_table_gives_the_planted_links_and_its_causes(flaw):
    causes = {"a hidden cause": 1, "two hidden causes": 2, "a cause behind four labels": 1}.get(flaw, 0)
    figures = cases.measure_network(flaw, range(3))
    assert figures.found >= 0.9 and figures.false <= 0.15 and figures.causes == causes


def test_a_small_difference_between_two_columns_explains_the_pair_that_follows_it():
    rng = np.random.default_rng(0)
    before, change = 1000 * rng.normal(size=2000), rng.normal(size=2000)
    labels = (3 * change[:, None] + rng.logistic(size=(2000, 2)) > 0).astype(int)
    features = np.column_stack([before, before + change])
    assert abs(label_dependencies(features, labels, conditional=True).strength[0]) < 0.06


def test_one_label_with_many_links_is_no_hidden_cause():
    rng = np.random.default_rng(0)
    hub = rng.random((3000, 1)) < 0.4
    labels = np.hstack([hub, rng.random((3000, 7)) < np.where(hub, 0.55, 0.2)])
    result = dependencies(Dataset("star", pd.DataFrame(index=range(3000)), pd.DataFrame(labels).astype(int)))
    assert not result.causes() and (result.links().a == "0").sum() == 7


def test_a_cause_behind_five_of_thirty_labels_is_found():
    rng = np.random.default_rng(0)
    logits = rng.logistic(size=(3000, 30)) - 1
    logits[:, :5] += 1.2 * rng.normal(size=(3000, 1))
    labels = pd.DataFrame(logits > 0).astype(int)
    result = dependencies(Dataset("five", pd.DataFrame(index=range(3000)), labels))
    loadings = result.hidden_causes().to_numpy()
    assert loadings.shape[1] == 1 and np.flatnonzero(abs(loadings) > 0.4).tolist() == [0, 1, 2, 3, 4]
    assert len(result.links()) <= 1


@pytest.mark.parametrize("spread", [0, 0.12])
def test_the_background_is_the_spread_of_the_unlinked_pairs(spread):
    rng = np.random.default_rng(0)
    error = np.full(435, 0.1)
    log_odds = rng.normal(0, np.hypot(error, spread))
    log_odds[::50] = 1.5
    split = split_couplings(SimpleNamespace(log_odds=log_odds, test_error=error))
    assert split.background == pytest.approx(spread, abs=0.03)
    assert np.flatnonzero(abs(split.z) > 4.5).tolist() == list(range(0, 435, 50))


def test_a_weak_link_among_few_labels_is_not_taken_for_the_background():
    couplings = SimpleNamespace(log_odds=np.array([0.3]), test_error=np.array([0.04]))
    assert split_couplings(couplings).z == pytest.approx(6)


@pytest.mark.parametrize(
    "ask", [partial(label_dependencies, conditional=True), complete_labels, audit_labels]
)
def test_labels_in_another_order_than_their_features_are_refused(hobbies, ask):
    with pytest.raises(DataError, match="another order"):
        ask(hobbies.features, hobbies.labels[::-1])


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


def test_a_pair_is_tested_on_the_rows_where_both_are_known(hobbies):
    labels = hobbies.labels.mask(np.random.default_rng(0).random(hobbies.labels.shape) < 0.3)
    for pair in label_dependencies(None, labels, conditional=False).itertuples():
        a, b = labels[pair.a], labels[pair.b]
        assert pair.strength == pytest.approx(a.corr(b))
        assert pair.p_value == pytest.approx(stats.fisher_exact(pd.crosstab(a, b)).pvalue)
    pairs = label_dependencies(hobbies.features, labels.astype("Int8"), conditional=True)
    assert pairs.nsmallest(2, "q_value").a.sort_values().tolist() == ["hiking", "sunrise yoga"]


def test_direct_needs_conditional(hobbies):
    with pytest.raises(SettingError, match="needs conditional=True"):
        label_dependencies(None, hobbies.labels, conditional=False, direct=True)
