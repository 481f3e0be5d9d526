"""What every registered method must do."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import cml_core
from cml_core import METHODS, DataError, Dataset, SettingError, TooManyLabelsError, make_model, progress
from cml_core.components.encoding import FeatureEncoder
from cml_core.methods.cost import encoded_width, estimate_fit_seconds, estimate_seconds


def test_learns_and_gives_the_promised_shapes(model, split):
    X, Y, X_test, Y_test = split
    predicted, scores = model.fit(X, Y).predict(X_test), model.predict_proba(X_test)
    assert predicted.shape == scores.shape == Y_test.shape
    assert set(np.unique(predicted)) <= {0, 1} and predicted.dtype.kind == "i"
    assert ((scores >= 0) & (scores <= 1)).all()
    assert (predicted != Y_test).mean() < (0.6 if type(model) is cml_core.LabelFrequencies else 0.3)
    assert model.predict(X_test[:0]).shape == (0, 4)
    np.testing.assert_allclose(model.predict_proba(X_test[7:8]), scores[7:8], atol=1e-4)


def test_clone_pickle_and_seed_give_the_same_result(model, split):
    X, Y, X_test, _ = split
    before = repr(model)
    scores = model.fit(X, Y).predict_proba(X_test)
    assert repr(model) == before
    np.testing.assert_array_equal(clone(model).fit(X, Y).predict_proba(X_test), scores)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X_test), scores)


def test_the_container_makes_no_difference(model, split):
    X, Y, X_test, _ = split
    X[:, 0], X_test[:, 0] = X[:, 0] > 1, X_test[:, 0] > 1
    expected = model.fit(X, Y).predict_proba(X_test)
    for wrap in (sparse.csr_matrix, sparse.coo_array, pd.DataFrame):
        found = clone(model).fit(wrap(X), wrap(Y)).predict_proba(wrap(X_test))
        np.testing.assert_allclose(found, expected, atol=1e-3)


def test_works_in_a_pipeline_under_grid_search(model, split):
    X, Y, X_test, Y_test = split
    pipeline = make_pipeline(StandardScaler(), model)
    name = f"{pipeline.steps[-1][0]}__threshold"
    scoring = {"f1": "f1_micro", "auc": "roc_auc"}
    search = GridSearchCV(
        pipeline, {name: [1.0, 0.3]}, cv=2, scoring=scoring, refit="f1", error_score="raise"
    )
    assert search.fit(X, Y).best_params_ == {name: 0.3}
    assert search.predict(X_test).shape == Y_test.shape


def test_constant_rare_and_copied_labels(model, split):
    X, Y, X_test, Y_test = split
    Y = np.column_stack([np.zeros(120), np.ones(120), np.arange(120) == 5, Y[:, 0], Y[:, 0]])
    result = model.fit(X, Y).predict_all(X_test)
    assert np.isfinite(result.scores).all()
    assert not result.labels[:, 0].any() and result.labels[:, 1].all()
    if type(model) is not cml_core.PairwiseLabelRanking:  # it ranks, and has no real cut
        assert result.labels[:, 2].mean() < 0.1
        assert (result.labels[:, 3] == result.labels[:, 4]).mean() > 0.9
    if type(model) not in (cml_core.PairwiseLabelRanking, cml_core.LabelFrequencies):
        assert (result.labels[:, 3] == Y_test[:, 0]).mean() > 0.7


def test_a_single_label(model, split):
    X, Y, X_test, Y_test = split
    predicted = model.fit(X, Y[:, :1]).predict(X_test)
    assert predicted.shape == (80, 1)
    assert (predicted == Y_test[:, :1]).mean() > (0.3 if type(model) is cml_core.LabelFrequencies else 0.75)


@pytest.mark.parametrize("rows", [1, 2, 4])
def test_fewer_rows_than_folds_or_neighbours(model, split, rows):
    X, Y, X_test, _ = split
    assert np.isfinite(
        model.set_params(threshold="tuned").fit(X[:rows], Y[:rows]).predict_proba(X_test)
    ).all()


def test_constant_features_and_one_label_set(model):
    X, Y = np.ones((20, 3)), np.tile([1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0], (20, 1))
    predicted = model.fit(X, Y).predict(X[:1])
    np.testing.assert_array_equal(predicted, Y[:1])


def test_reports_progress_and_can_be_cancelled(model, split):
    X, Y, X_test, _ = split
    shares = []
    with progress.watch(shares.append):
        clone(model).fit(X, Y)
    assert shares[0] == 0 and shares[-1] == 1 and max(shares) <= 1 + 1e-9

    def cancel(share):
        raise progress.Cancelled

    with progress.watch(cancel), pytest.raises(progress.Cancelled):
        model.fit(X, Y)
    with pytest.raises(NotFittedError):
        model.predict(X_test)


def test_the_estimate_never_falls_with_size(model):
    assert 0 < estimate_seconds(model, 100, 10, 4) <= estimate_seconds(model, 10_000, 100, 20)


def test_the_estimate_counts_the_words_of_a_text():
    words = np.random.default_rng(0).zipf(1.3, (1500, 30))
    table = pd.DataFrame({"note": [" ".join(f"w{word}" for word in row) for row in words]})
    data = Dataset(
        "notes", table, pd.DataFrame(words[:, :4] == 1, columns=list("abcd")), text_columns=("note",)
    )
    found = FeatureEncoder(text_columns=["note"]).fit_transform(table).shape[1]
    assert encoded_width(table, ["note"]) == pytest.approx(found, rel=0.25)
    assert estimate_fit_seconds(make_model("cmm"), data) > 5 * estimate_seconds(make_model("cmm"), 1500, 1, 4)


@pytest.mark.parametrize("key", METHODS)
def test_each_class_is_exported(key):
    assert getattr(cml_core, METHODS[key].estimator.__name__) is METHODS[key].estimator


@pytest.mark.parametrize("key", [key for key, info in METHODS.items() if info.max_labels])
def test_too_many_labels_are_refused_with_an_offer(key):
    limit = METHODS[key].max_labels
    with pytest.raises(TooManyLabelsError, match=f"{limit} most frequent") as caught:
        make_model(key).fit(np.zeros((3, 1)), np.zeros((3, limit + 1)))
    assert caught.value.limit == limit


def test_too_many_label_sets_are_refused():
    Y = np.random.default_rng(0).integers(2, size=(20_000, 30))
    with pytest.raises(TooManyLabelsError, match="11 most frequent"):
        make_model("lp").fit(np.zeros((20_000, 1)), Y)


@pytest.mark.parametrize(
    ("key", "params", "words"),
    [
        ("svm", {}, "no method 'svm'"),
        ("br", {"k": 3}, "no parameter 'k'"),
        ("br", {"C": -1}, "C must be"),
        ("br", {"base_learner": "tree"}, "'forest'"),
        ("br", {"threshold": "best"}, "threshold must be"),
        ("br", {"random_state": "x"}, "random_state"),
        ("iblr", {"n_neighbors": 2.5}, "whole number"),
        ("cc", {"order": [0, 0, 1, 2]}, "each position"),
    ],
)
def test_bad_settings_are_named(key, params, words, split):
    with pytest.raises(SettingError, match=words):
        make_model(key, **params).fit(*split[:2])


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        (pd.DataFrame({"ripe": [0, 2]}), "'ripe' must be 0 or 1"),
        (pd.DataFrame({"ripe": [None, None]}), "no rows with known labels"),
        ([["a"], ["b"]], "must be 0 or 1"),
        ([[0]], "2 rows of features but 1"),
    ],
)
def test_bad_labels_are_named(labels, words):
    with pytest.raises(DataError, match=words):
        make_model("br").fit([[0], [1]], labels)
