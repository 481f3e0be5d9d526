import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import log_loss
from statsmodels.regression.linear_model import WLS

from cml_core import make_model
from cml_core.components.arrays import binary_states
from cml_core.data.simulation import Dials, simulate
from cml_core.inference import Tables
from cml_core.inspection import _pairs as pt

SETS = binary_states(3)


def exact_tables(chances):
    """The tables of one distribution over three labels, without the pair (0, 2)."""
    cube = chances.reshape(2, 2, 2)
    return Tables((chances @ SETS)[None], np.array([[0, 1], [1, 2]]), np.array([[cube.sum(2), cube.sum(0)]]))


@pytest.mark.parametrize("seed", range(3))
def test_what_if_matches_the_full_distribution(seed):
    chances = np.random.default_rng(seed).dirichlet(np.ones(8))
    tables = exact_tables(chances)
    found = pt.what_if(tables, 1)
    for value, answer in enumerate((found.absent, found.present)):
        rows = SETS[:, 1] == value
        assert np.allclose(answer[0, [0, 2]], np.average(SETS[rows], 0, chances[rows])[[0, 2]])
    assert np.allclose(found.before[0, [0, 2]], tables.unary[0, [0, 2]])
    assert np.isnan(pt.what_if(tables, 0).present[0, [0, 2]]).all()
    assert pt.table_of(tables, 2, 0) is None
    assert pt.table_of(tables, 1, 0)[0, 1, 0] == pytest.approx(chances[2:4].sum())


def test_counts_odds_and_excess_match_scipy_and_numpy():
    labels = np.random.default_rng(0).random((200, 3)) < [0.2, 0.5, 0.7]
    counts = pt.pair_counts(labels, [(2, 0)])[0]
    assert (counts == stats.contingency.crosstab(labels[:, 2], labels[:, 0]).count).all()
    assert pt.log_odds_ratio(counts) == pytest.approx(np.log(stats.fisher_exact(counts).statistic))
    assert pt.excess(counts / 200) == pytest.approx(np.cov(labels[:, [2, 0]].T, bias=True)[0, 1])
    assert np.allclose(pt.own_product(counts / 200) * 200, stats.contingency.expected_freq(counts))


def test_the_true_tables_beat_independence_for_the_coupled_pairs_only():
    data, truth = simulate(Dials(rows=800))
    tables = Tables.from_pairwise(truth.marginals(data.features), truth.tables(data.features))
    labels, gains = data.labels.to_numpy(), pt.joint_gains(tables, data.labels)
    assert gains[gains.verdict != "no clear difference"][["first", "second"]].to_numpy().tolist() == [
        [0, 1],
        [2, 3],
    ]
    apart = log_loss(labels[:, 0], tables.unary[:, 0]) + log_loss(labels[:, 1], tables.unary[:, 1])
    cells = 2 * labels[:, 0] + labels[:, 1]
    assert gains.gain[0] == pytest.approx(apart - log_loss(cells, tables.joint[:, 0].reshape(-1, 4)))

    by_row = np.log(tables.joint[:, 0].reshape(-1, 4)[np.arange(800), cells])
    by_row -= stats.bernoulli.logpmf(labels[:, :2], tables.unary[:, :2]).sum(axis=1)
    assert np.allclose(
        gains.loc[0, ["low", "high"]].tolist(), stats.ttest_1samp(by_row, 0).confidence_interval()
    )


def test_gains_take_weights_and_cluster_by_group_as_statsmodels_does():
    data, truth = simulate(Dials(rows=200))
    tables = Tables.from_pairwise(truth.marginals(data.features), truth.tables(data.features))
    labels = data.labels.to_numpy()
    rng = np.random.default_rng(0)
    weights = rng.uniform(0.2, 3, 200)
    groups = rng.integers(30, size=200)
    by_row = np.log(tables.joint[np.arange(200), 0, labels[:, 0], labels[:, 1]])
    by_row -= stats.bernoulli.logpmf(labels[:, :2], tables.unary[:, :2]).sum(axis=1)
    fit = WLS(by_row, np.ones(200), weights).fit(cov_type="cluster", cov_kwds={"groups": groups}, use_t=True)
    found = pt.joint_gains(tables, labels, weights=weights, groups=groups)
    assert np.allclose(found.loc[0, ["low", "high"]].tolist(), fit.conf_int()[0])


def test_set_probabilities_sum_to_the_simulators_tables():
    data, truth = simulate(Dials(rows=50, noise=0.1))
    tables, sets = truth.tables(data.features)[0], binary_states(8)
    chances = pt.set_probabilities(tables, sets)
    assert chances.sum() == pytest.approx(1)
    for i, j in ((0, 1), (2, 3), (1, 6)):
        assert chances[(sets[:, i] == 1) & (sets[:, j] == 0)].sum() == pytest.approx(tables[i, j, 1, 0])


def test_the_labels_shown_are_the_kept_ones_and_then_the_strongest_pairs():
    matrix = pt.as_matrix(np.array([0.1, -0.9, 0.5]), np.array([[0, 1], [2, 5], [3, 4]]), 7)
    assert pt.labels_of_strongest(matrix, 3, keep=[6]) == [2, 5, 6]
    assert pt.labels_of_strongest(matrix, 9) == list(range(7))


def test_any_kind_of_feature_can_be_moved():
    rng = np.random.default_rng(0)
    features = pd.DataFrame(
        {
            "size": rng.normal(size=60),
            "word": pd.arrays.SparseArray((rng.random(60) < 0.3) * 1.0, fill_value=0.0),
            "colour": pd.Categorical(rng.choice(["red", "blue"], 60)),
        }
    )
    labels = np.column_stack([features["size"] > 0, np.asarray(features.word), features.colour == "red"])
    model = make_model("cmm", random_state=0).fit(features, labels)
    for label, name in enumerate(features):
        own = features[name].iloc[5]
        values = pt.feature_values(features[name], own)
        moved = model.tables(pt.vary_feature(features.iloc[[5]], name, values)).unary
        assert np.allclose(moved[values.index(own)], model.tables(features.iloc[[5]]).unary[0], atol=1e-5)
        assert np.ptp(moved, axis=0).argmax() == label
    assert [pt.telling_feature(model, list(features), [label]) for label in (0, 1)] == ["size", "word"]
