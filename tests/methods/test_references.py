"""Each method against something independent of it."""

from itertools import combinations, cycle, product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logsumexp
from sklearn import multioutput
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

from cml_core import make_model, mean_field
from cml_core.components.arrays import binary_states
from cml_core.methods.powerset import covering_subsets, prune_sets
from cml_core.methods.thresholds import tune

C = 3.0


def logistic(C=C):
    return LogisticRegression(C=C, tol=1e-9, max_iter=1000)


@pytest.fixture
def scaled(split):
    """Already on the encoder's scale, so scikit-learn sees the same numbers."""
    X, Y, X_test, _ = split
    centre, size = X.mean(axis=0), X.std(axis=0) * np.sqrt(X.shape[1])
    return (X - centre) / size, Y, (X_test - centre) / size


def chain_joint(X, Y, X_test, sets, weights=None, order=None):
    order = list(range(Y.shape[1])) if order is None else order
    joint = np.ones((len(X_test), len(sets)))
    for place, label in enumerate(order):
        link = logistic().fit(np.hstack([X, Y[:, order[:place]]]), Y[:, label], sample_weight=weights)
        for index, values in enumerate(sets):
            inputs = np.hstack([X_test, np.tile(values[order[:place]], (len(X_test), 1))])
            joint[:, index] *= link.predict_proba(inputs)[:, values[label]]
    return joint


def test_binary_relevance(scaled):
    X, Y, X_test = scaled
    expected = np.column_stack([logistic().fit(X, y).predict_proba(X_test)[:, 1] for y in Y.T])
    np.testing.assert_allclose(make_model("br", C=C).fit(X, Y).predict_proba(X_test), expected, atol=0.01)


@pytest.mark.parametrize("learner", ["logistic", logistic()])
def test_chain_is_scikit_learns(scaled, learner):
    X, Y, X_test = scaled
    theirs = multioutput.ClassifierChain(logistic(), order=[2, 0, 3, 1]).fit(X, Y)
    ours = make_model("cc", C=C, order=[2, 0, 3, 1], base_learner=learner).fit(X, Y)
    close = abs(ours.predict_proba(X_test) - theirs.predict_proba(X_test)).max(axis=1) < 0.01
    assert close.mean() > 0.97  # a probability on 0.5 may send a row down the other branch


@pytest.mark.parametrize("learner", ["logistic", logistic()])
def test_probabilistic_chain_is_the_enumerated_joint(scaled, learner):
    X, Y, X_test = scaled
    sets = binary_states(4)
    joint = chain_joint(X, Y, X_test, sets)
    ours = make_model("pcc", C=C, order="file", loss="subset", base_learner=learner).fit(X, Y)
    np.testing.assert_allclose(ours.predict_proba(X_test), joint @ sets, atol=0.01)
    chosen = joint[np.arange(len(joint)), ours.predict(X_test) @ [8, 4, 2, 1]]
    np.testing.assert_allclose(chosen, joint.max(axis=1), atol=0.01)


def test_sampling_and_beam_search_agree_with_enumeration(make_rows, monkeypatch):
    X, Y = make_rows(150, labels=13)
    model = make_model("pcc", C=1, loss="subset", random_state=0).fit(X, Y)
    searched = model.predict_all(X[:20])
    monkeypatch.setattr("cml_core.methods.chains._ENUMERATE_UP_TO", 13)
    listed = model.predict_all(X[:20])
    assert 0 < abs(searched.scores - listed.scores).max() < 0.04
    np.testing.assert_array_equal(searched.labels, listed.labels)


def test_chain_ensembles_combine_their_members(scaled, monkeypatch):
    X, Y, X_test = scaled
    weights = np.random.default_rng(0).integers(3, size=(3, len(X)))
    members = cycle(weights)
    monkeypatch.setattr(
        "cml_core.methods.chains.EnsembleOfChains._member_weights",
        lambda self, rows, rng: next(members),
    )
    epcc = make_model("epcc", C=C, n_chains=3, random_state=0).fit(X, Y)
    sets = binary_states(4)
    joints = [chain_joint(X, Y, X_test, sets, *member) for member in zip(weights, epcc.orders_, strict=True)]
    np.testing.assert_allclose(epcc.predict_proba(X_test), np.mean(joints, axis=0) @ sets, atol=0.01)

    ecc = make_model("ecc", C=C, n_chains=3, random_state=0).fit(X, Y)
    votes = sum(
        multioutput.ClassifierChain(logistic(), order=order)
        .fit(X.repeat(counts, axis=0), Y.repeat(counts, axis=0))
        .predict(X_test)
        for counts, order in zip(weights, ecc.orders_, strict=True)
    )
    assert (ecc.predict(X_test) == (votes >= 2)).mean() > 0.99


def test_pairwise_and_calibrated_ranking(scaled):
    X, Y, X_test = scaled
    votes = np.zeros((len(X_test), 4))
    for i, j in combinations(range(4), 2):
        rows = Y[:, i] != Y[:, j]
        wins = logistic().fit(X[rows], Y[rows, i]).predict(X_test)
        votes[:, i] += wins
        votes[:, j] += 1 - wins
    own = np.column_stack([logistic().fit(X, y).predict(X_test) for y in Y.T])
    plr, clr = (make_model(key, base_learner=logistic()).fit(X, Y) for key in ("plr", "clr"))
    np.testing.assert_array_equal(plr.predict(X_test), votes > 1.5)
    np.testing.assert_array_equal(np.floor(plr.predict_proba(X_test) * 4), votes)
    np.testing.assert_array_equal(clr.predict(X_test), votes + own >= (1 - own).sum(axis=1, keepdims=True))
    assert (make_model("plr", C=C).fit(X, Y).predict(X_test) == (votes > 1.5)).mean() > 0.98


def test_the_powersets_decoders_on_exclusive_labels():
    Y = np.eye(3, dtype=int).repeat([40, 30, 30], axis=0)
    X = np.zeros((100, 1))
    hamming, subset = (make_model("lp", loss=loss).fit(X, Y) for loss in ("hamming", "subset"))
    np.testing.assert_allclose(subset.predict_proba(X[:1]), [[0.4, 0.3, 0.3]], atol=0.005)
    assert hamming.predict(X[:1]).tolist() == [[0, 0, 0]] and subset.predict(X[:1]).tolist() == [[1, 0, 0]]


def test_pruning_worked_out():
    Y = np.array([[1, 1, 0]] * 2 + [[1, 0, 0]] * 3 + [[0, 1, 0]] * 2 + [[1, 1, 1], [0, 0, 1]])
    rows, labels = prune_sets(Y, prune=1, n_subsets=2)
    assert rows.tolist() == [0, 1, 2, 3, 4, 5, 6, 7, 7]
    assert labels[7:].tolist() == [[1, 1, 0], [1, 0, 0]]
    found = make_model("ps", prune=1).fit(np.zeros((9, 1)), Y).predict_proba([[0]])
    np.testing.assert_allclose(found, [[7 / 9, 5 / 9, 0]], atol=0.02)


def test_pruned_set_ensemble_votes():
    Y = np.array([[1, 1, 0]] * 70 + [[0, 0, 1]] * 29 + [[1, 0, 1]])
    model = make_model("eps", n_models=5, random_state=0).fit(np.zeros((100, 1)), Y)
    sets = model.label_sets([[0]])
    assert sets.sets.tolist() == [[0, 0, 1], [1, 1, 0]]
    np.testing.assert_allclose(sets.probabilities, [[0.3, 0.7]], atol=0.05)
    np.testing.assert_allclose(model.predict_proba([[0]]), (sets.marginals + np.array([5, 5, 0])) / 6)


def test_rakel_votes_with_every_pair(scaled):
    X, Y, X_test = scaled
    votes = np.zeros((len(X_test), 4))
    for i, j in combinations(range(4), 2):
        cell = logistic().fit(X, 2 * Y[:, i] + Y[:, j]).predict(X_test)
        votes[:, [i, j]] += np.column_stack([cell // 2, cell % 2])
    assert (make_model("rakel", C=C).fit(X, Y).predict(X_test) == (votes >= 2)).mean() > 0.98


@pytest.mark.parametrize(
    ("count", "size", "wanted", "found"), [(4, 2, 30, 6), (53, 2, 3, 27), (9, 3, 20, 20)]
)
def test_rakel_subsets_are_distinct_and_cover(count, size, wanted, found):
    subsets = covering_subsets(count, size, wanted, np.random.default_rng(0))
    assert len(set(subsets)) == len(subsets) == found
    assert {label for subset in subsets for label in subset} == set(range(count))


def test_lead_recovers_a_planted_network_and_ignores_a_shared_feature():
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(1500, 2)), np.zeros((1500, 5), int)
    for label, logit in enumerate(
        [lambda: X[:, 0], lambda: 3 * Y[:, 0] - 1.5, lambda: 1.5 - 3 * Y[:, 1], *[lambda: 3 * X[:, 1]] * 2]
    ):
        Y[:, label] = rng.random(1500) < expit(logit())
    model = make_model("lead", random_state=0).fit(X, Y)
    assert {frozenset(edge) for edge in model.network_.edges} == {frozenset({0, 1}), frozenset({1, 2})}
    second = expit(X[:, 0]) * expit(1.5) + expit(-X[:, 0]) * expit(-1.5)
    assert abs(model.predict_proba(X)[:, 1] - second).mean() < 0.04


def test_crf_reaches_a_numerical_optimum(scaled):
    X, Y, X_test = scaled
    Y, sets = Y[:, :3], np.array(list(product((0, 1), repeat=3)))

    def log_joint(vector, rows):
        scores = (rows @ vector[:15].reshape(5, 3) + vector[15:18]) @ sets.T
        scores += (sets[:, [0, 0, 1]] * sets[:, [1, 2, 2]]) @ vector[18:]
        return scores - logsumexp(scores, axis=1, keepdims=True)

    def loss(vector):
        penalty = vector[:15] @ vector[:15] / C + vector[18:] @ vector[18:]
        return penalty / 2 - log_joint(vector, X)[np.arange(len(X)), Y @ [4, 2, 1]].sum()

    best = minimize(loss, np.zeros(21)).x
    model = make_model("crf", C=C).fit(X, Y)
    np.testing.assert_allclose(model.couplings_[[0, 0, 1], [1, 2, 2]], best[18:], atol=0.02)
    np.testing.assert_allclose(model.predict_proba(X_test), np.exp(log_joint(best, X_test)) @ sets, atol=0.01)


def test_conditional_likelihoods_reach_their_fixed_points(scaled):
    X, Y, X_test = scaled
    pcl, fcl = (make_model(key, C=C).fit(X, Y).infer(X_test, trace=True) for key in ("pcl", "fcl"))
    for i in range(4):
        others = [j for j in range(4) if j != i]
        full = logistic().fit(np.hstack([X, Y[:, others]]), Y[:, i])
        expected = full.predict_proba(np.hstack([X_test, fcl.marginals[:, others]]))[:, 1]
        np.testing.assert_allclose(fcl.marginals[:, i], expected, atol=0.01)
        total = 0
        for j, value in product(others, (0, 1)):
            link = logistic().fit(np.hstack([X, Y[:, [j]]]), Y[:, i])
            on = link.predict_proba(np.column_stack([X_test, np.full(len(X_test), value)]))[:, 1]
            total += on * (pcl.marginals[:, j] if value else 1 - pcl.marginals[:, j])
        np.testing.assert_allclose(pcl.marginals[:, i], total / 3, atol=0.01)
    assert pcl.trace.objective[-1].max() < 1e-8 < pcl.trace.objective[0].min()


def test_cmm_is_mean_field_on_scikit_learns_tables(scaled):
    X, Y, X_test = scaled
    unary = np.column_stack([logistic().fit(X, y).predict_proba(X_test)[:, 1] for y in Y.T])
    pairwise = np.zeros((len(X_test), 4, 4, 4))
    for i, j in combinations(range(4), 2):
        fitted = logistic().fit(X, 2 * Y[:, i] + Y[:, j])
        pairwise[:, i, j, fitted.classes_] = fitted.predict_proba(X_test)
    expected = mean_field(unary, pairwise.reshape(-1, 4, 4, 2, 2), weight=0.5).marginals
    found = make_model("cmm", C=C, weight=0.5).fit(X, Y).predict_proba(X_test)
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_cmm_spends_its_budget_on_the_dependent_pairs():
    rng = np.random.default_rng(0)
    Y = rng.integers(2, size=(200, 8))
    Y[:, 5], Y[:, 7] = Y[:, 1], 1 - Y[:, 2]
    model = make_model("cmm", max_pairs=2).fit(rng.normal(size=(200, 2)), Y)
    assert model.pairs_.tolist() == [[1, 5], [2, 7]] and len(model.components_) == 10


def test_mlknn_worked_out():
    # With k=1, three of four labelled rows have a labelled neighbour, and one of two unlabelled ones.
    X, y = [[0], [1], [2.5], [10], [11], [13]], [[1], [1], [1], [1], [0], [0]]
    found = make_model("mlknn", n_neighbors=1).fit(X, y).predict_proba([[0.2], [14]])
    prior = 5 / 8
    expected = [prior * on / (prior * on + (1 - prior) * 2 / 4) for on in (4 / 6, 2 / 6)]
    np.testing.assert_allclose(found[:, 0], expected)


def test_bagging_averages_its_members(split):
    X, Y, X_test, _ = split
    model = make_model("br", bags=5, random_state=0).fit(X, Y)
    scores = np.array([member.predict_proba(X_test) for member in model.models_])
    assert scores.std(axis=0).mean() > 0.01
    np.testing.assert_allclose(model.predict_proba(X_test), scores.mean(axis=0))
    np.testing.assert_array_equal(model.predict(X_test), (scores > 0.5).sum(axis=0) >= 3)


@pytest.mark.parametrize(
    ("key", "learner"),
    [*product(["br", "cmm", "lead", "lp", "clr"], ["rbf", "svm", LinearSVC()]), ("cmm", "forest")],
)
def test_other_base_learners_learn(split, key, learner):
    X, Y, X_test, Y_test = split
    model = make_model(key, base_learner=learner, random_state=0).fit(X, Y[:, :3])
    assert (model.predict(X_test) != Y_test[:, :3]).mean() < 0.25


def test_a_users_classifier_is_the_one_used(split):
    X, Y, X_test, _ = split
    found = make_model("br", base_learner=DummyClassifier()).fit(X, Y).predict_proba(X_test[:1])
    np.testing.assert_allclose(found[0], Y.mean(axis=0), atol=1e-3)


def test_the_kernel_learns_what_a_line_cannot():
    X = np.random.default_rng(0).normal(size=(3200, 2))
    Y = (X[:, :1] * X[:, 1:] > 0).astype(int)
    for rows in (200, 3000):  # exact, then approximated
        model = make_model("br", base_learner="rbf", random_state=0).fit(X[:rows], Y[:rows])
        assert model.score(X[3000:], Y[3000:]) > 0.9


def test_tuned_thresholds_are_the_best_cuts():
    rng = np.random.default_rng(0)
    scores = rng.random((60, 3)).round(1) * 0.9 + 0.05
    truth = (rng.random((60, 3)) < scores**2).astype(int)
    cuts = np.linspace(0, 1, 101)

    def f1(columns, cut):
        return f1_score(truth[:, columns].ravel(), (scores[:, columns] > cut).ravel(), zero_division=0)

    assert f1([0, 1, 2], tune("tuned", truth, scores)) == max(f1([0, 1, 2], cut) for cut in cuts)
    for label, cut in enumerate(tune("per_label", truth, scores)):
        assert f1(label, cut) == max(f1(label, other) for other in cuts)
    gap = abs((scores > tune("cardinality", truth, scores)).sum() - truth.sum())
    assert gap == min(abs((scores > cut).sum() - truth.sum()) for cut in cuts)


def test_cardinality_threshold_predicts_rare_labels_as_often_as_they_occur():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 3))
    Y = (rng.random((1000, 3)) < expit(X - 2.5)).astype(int)
    model = make_model("br", threshold="cardinality", random_state=0).fit(X[:500], Y[:500])
    assert model.predict(X[500:]).mean() == pytest.approx(Y.mean(), abs=0.03)
    assert (model.predict_proba(X[500:]) > 0.5).mean() < 0.03
