import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from cml_core.components.blending import averaging_weights, log_linear_weights, mixture_share
from cml_core.components.component import Component, subproblem
from cml_core.components.folds import Rows
from cml_core.components.forest import grow_forest
from cml_core.components.views import view_learner


def test_log_linear_weights_recover_the_ones_that_drew_the_classes():
    rng = np.random.default_rng(0)
    scores, possible = rng.normal(size=(3, 6000, 5)), np.tile(np.arange(5) < 4, (6000, 1))
    logits = np.tensordot([1.5, 0.5, -1], scores, 1)[:, :4]
    truth = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    scores[2] *= -1
    found = log_linear_weights(scores, possible, truth, np.ones(3), 1)
    np.testing.assert_allclose(found, [1.5, 0.5, 1], atol=0.08)
    assert log_linear_weights(-scores, possible, truth, np.ones(3), 1).max() == 0


def test_without_cases_the_weights_stay_at_their_start():
    found = log_linear_weights(np.empty((2, 0, 3)), np.empty((0, 3), bool), np.empty(0, int), np.ones(2), 1)
    np.testing.assert_allclose(found, 1)


def test_averaging_weights_match_a_grid_search():
    rng = np.random.default_rng(0)
    truth = rng.random((300, 2))
    predictions = truth + rng.normal(size=(2, 300, 2)) * np.array([0.1, 0.2])[:, None, None]
    grid = np.linspace(0, 1, 1001)
    errors = [((w * predictions[0] + (1 - w) * predictions[1] - truth) ** 2).sum() for w in grid]
    found = averaging_weights(predictions, truth, np.full(2, 0.5), 0)
    assert found[0] == pytest.approx(grid[np.argmin(errors)], abs=1e-3)


def test_mixture_share_counts_the_cases_that_only_the_second_explains():
    first = np.repeat([1.0, 0.0], [69, 29])
    assert mixture_share(first, 1 - first) == pytest.approx(0.3, abs=1e-3)


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array])
def test_a_forests_votes_give_its_trees_own_predictions(wrap):
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(150, 4)).astype(np.float32)
    Y = (X[:, :3] + rng.normal(size=(150, 3)) > 1).astype(int)
    sets, index = np.unique(Y, axis=0, return_inverse=True)
    forest = grow_forest(wrap(X), sets, index.ravel(), 40, 2, rng, Rows.alike(len(X)))
    by_tree = np.array([tree.predict(X)[..., 0] for tree in forest.trees])
    np.testing.assert_allclose(forest(wrap(X)) @ sets, by_tree.mean(axis=0), atol=1e-9)
    missed = forest.out_of_bag[..., None]
    expected = (by_tree * missed).sum(axis=0) / missed.sum(axis=0)
    np.testing.assert_allclose(forest(wrap(X), np.arange(150)) @ sets, expected, atol=1e-9)


def test_favouring_relevant_columns_is_scikit_learn_on_columns_stretched_by_their_correlation():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 6))
    y = (X[:, 0] + 0.3 * X[:, 1] + rng.normal(size=300) > 0).astype(int)
    problem = subproblem(Component((0,)), y[:, None], np.ones(300))
    fitted = view_learner("relevant_linear", rng).fit(X, y[:, None], [problem], np.arange(300) % 3, False)
    stretch = np.sqrt(np.corrcoef(X.T, y)[-1, :-1] ** 2 + 1e-4)
    stretched = X * stretch / np.sqrt((X * stretch).var(axis=0).sum())
    expected = LogisticRegression(C=fitted.C[0]).fit(stretched, y).predict_proba(stretched)
    np.testing.assert_allclose(fitted.on(X)(0), expected, atol=0.01)
