"""Labels with unknown cells."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import MinMaxScaler

from cml_core import make_model
from cml_core.components.folds import Rows
from cml_core.components.imputation import with_probabilities, with_samples
from cml_core.methods.cmm import most_dependent_pairs
from cml_core.methods.thresholds import TUNED, tune


def hidden(Y, share, seed=0):
    return np.where(np.random.default_rng(seed).random(Y.shape) < share, np.nan, Y)


def test_every_method_learns_nearly_as_much_from_two_cells_in_three(model, make_rows):
    X, Y = make_rows(700, labels=5)
    whole, part = (model.fit(X[:300], y).predict(X[300:]) for y in (Y[:300], hidden(Y[:300], 1 / 3)))
    assert (part != Y[300:]).mean() < (whole != Y[300:]).mean() + 0.045


def test_a_label_or_a_row_may_be_wholly_unknown(model, split):
    X, Y, X_test, _ = split
    Y = hidden(Y[:12], 0.5)
    Y[:, 1] = Y[:6] = np.nan
    assert np.isfinite(model.set_params(threshold="per_label").fit(X[:12], Y).predict_proba(X_test)).all()


def test_each_table_is_fitted_to_the_rows_that_have_its_labels(make_rows):
    X, Y = make_rows(200, labels=2)
    X, Y = (X - X.mean(axis=0)) / X.std(axis=0) / np.sqrt(5), hidden(Y, 0.3)
    tables = make_model("cmm", C=2.0).fit(X, Y).tables(X)
    for target, found in ((Y[:, 0], tables.unary[:, 0]), (2 * Y[:, 0] + Y[:, 1], tables.joint[:, 0, 1, 1])):
        known = ~np.isnan(target)
        expected = LogisticRegression(C=2.0).fit(X[known], target[known]).predict_proba(X)[:, -1]
        np.testing.assert_allclose(found, expected, atol=0.01)


def test_pandas_missing_values_are_unknown(split):
    X, Y, X_test, _ = split
    Y = hidden(Y, 0.2)
    expected = make_model("br", C=1).fit(X, Y).predict_proba(X_test)
    for kind in ("Int64", "boolean", object):
        found = make_model("br", C=1).fit(X, pd.DataFrame(Y).astype(kind)).predict_proba(X_test)
        np.testing.assert_array_equal(found, expected)


def test_evidence_is_the_share_among_the_neighbours_whose_label_is_known(split):
    X, Y, X_test, _ = split
    Y, scaler = hidden(Y, 0.3), MinMaxScaler().fit(X)
    found = NearestNeighbors(n_neighbors=10).fit(scaler.transform(X)).kneighbors(scaler.transform(X_test))[1]
    model = make_model("iblr").fit(X, Y)
    np.testing.assert_allclose(model.evidence(X_test), np.nanmean(Y[found], axis=1))
    assert np.isfinite(model.standard_errors()).all()


@pytest.mark.parametrize("key", ["lp", "crf"])
def test_a_method_of_whole_sets_uses_the_whole_rows_and_says_how_many(key):
    Y = np.array([[1, 0]] * 30 + [[0, 1]] * 30 + [[1, np.nan]] * 40)
    model = make_model(key).fit(np.zeros((100, 1)), Y)
    np.testing.assert_allclose(model.predict_proba([[0]]), 0.5, atol=0.01)
    assert "60 of the 100 rows have one. It learns from those" in model.partial_labels_note(Y)
    assert "too few" in make_model(key, bags=2).partial_labels_note(Y[50:])
    assert model.partial_labels_note(Y[:60]) is make_model("cmm").partial_labels_note(Y) is None


def test_samples_follow_the_other_labels_and_probabilities_do_not():
    rng = np.random.default_rng(0)
    X, truth = rng.normal(size=(1000, 2)), (rng.random((1000, 1)) < 0.2).repeat(2, axis=1)
    Y = hidden(truth, 0.3)
    drawn, lone = with_samples(X, Y, rng, Rows.alike(len(Y))), np.isnan(Y).sum(axis=1) == 1
    assert (drawn == Y)[~np.isnan(Y)].all() and (drawn == truth)[lone].mean() > 0.95
    assert drawn[np.isnan(Y)].mean() == pytest.approx(0.2, abs=0.05)
    np.testing.assert_allclose(with_probabilities(X, Y, rng, Rows.alike(len(Y)))[np.isnan(Y)], 0.2, atol=0.1)


def test_labels_that_are_merely_missing_together_are_not_a_dependent_pair():
    rng = np.random.default_rng(0)
    Y = rng.integers(2, size=(400, 4)).astype(float)
    Y[:200, :2], Y[:120, 3] = np.nan, Y[:120, 2]
    assert most_dependent_pairs(Y, 1).tolist() == [[2, 3]]


@pytest.mark.parametrize("rule", TUNED)
def test_thresholds_ignore_unknown_cells(rule):
    rng = np.random.default_rng(0)
    scores = rng.random((80, 2))
    truth = np.vstack([rng.random((50, 2)) < scores[:50], np.full((30, 2), np.nan)])
    np.testing.assert_array_equal(tune(rule, truth, scores), tune(rule, truth[:50], scores[:50]))


def test_a_models_score_counts_known_cells_by_name(split):
    X, Y, *_ = split
    model = make_model("br").fit(X, pd.DataFrame(Y, columns=list("abcd")))
    truth = pd.DataFrame(hidden(model.predict(X), 0.3), columns=list("abcd"))
    assert model.score(X, truth[list("dcba")]) == 1 and model.score(X, 1 - truth) == 0
