"""Groups and weights inside a fit, and tables whose rows do not correspond."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from cml_core import METHODS, DataError, make_model
from cml_core.components.folds import Rows, assign_folds

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(120, 3)), columns=list("abc"))
Y = pd.DataFrame((X.to_numpy()[:, :2] + RNG.normal(size=(120, 2)) > 0).astype(int), columns=["p", "q"])


def with_role(frame, role, values):
    frame = frame.assign(extra=values)
    frame.attrs["roles"] = {"extra": role}
    return frame


def visits(width=60):
    """Forty people seen four times, each with random labels that only their own other visits give away."""
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(40), 4)
    features = rng.normal(size=(40, width))[person] + rng.normal(0, 0.01, (160, width))
    return with_role(pd.DataFrame(features).add_prefix("x"), "group", person), rng.integers(2, size=(40, 4))[
        person
    ]


def test_folds_and_samples_keep_groups_whole():
    groups = RNG.integers(30, size=200)
    assert pd.Series(assign_folds(200, RNG, 3, groups)).groupby(groups).nunique().max() == 1
    assert set(assign_folds(200, RNG, 3, groups % 2)) == {0, 1}
    assert set(assign_folds(200, RNG, 3, 0 * groups)) == {0, 1, 2}
    sample = Rows(np.ones(200), groups).sample(RNG)
    assert 110 < len(sample) < 140
    assert not set(groups[sample]) & set(np.delete(groups, sample))


@pytest.mark.parametrize("key", ["br", "crf", "lp", "mlknn", "iblr", "cmm_plus"])
def test_a_groups_other_rows_do_not_make_a_model_sure_of_noise(key):
    features, labels = visits()
    new = pd.DataFrame(RNG.normal(size=(200, 60))).add_prefix("x")
    grouped, leaky = (
        make_model(key, random_state=0).fit(each, labels).predict_proba(new).std(axis=0).mean()
        for each in (features, features.drop(columns="extra"))
    )
    assert grouped < 0.7 * leaky


def test_weights_give_scikit_learns_weighted_regression():
    weights = RNG.uniform(0, 2, 120) * (1 + 3 * Y.p)
    model = make_model("br", C=5).fit(with_role(X, "weight", weights), Y)
    encoded = model.encoder_.transform(X)
    expected = LogisticRegression(C=5).fit(encoded, Y.p, weights / weights.mean()).predict_proba(encoded)
    np.testing.assert_allclose(model.predict_proba(X)[:, 0], expected[:, 1], atol=0.01)


@pytest.mark.parametrize("choice", [*METHODS, "svm", "forest"])
def test_every_method_heeds_weights(choice):
    model = make_model(choice) if choice in METHODS else make_model("lp", base_learner=choice)
    model.set_params(random_state=0)
    heavy, light = (
        model.fit(with_role(X, "weight", 1.0 + 9 * rows), Y).predict_proba(X)[:, 0].mean()
        for rows in (Y.p * (1 - Y.q), Y.q * (1 - Y.p))
    )
    assert heavy > light + 0.05


def test_a_learner_that_takes_no_weights_says_so_and_ignores_them():
    model = make_model("br", base_learner=KNeighborsClassifier())
    weighted = model.fit(with_role(X, "weight", 0.5 + Y.p), Y).predict_proba(X)
    assert not model.uses_weights
    np.testing.assert_array_equal(weighted, model.fit(X, Y).predict_proba(X))


def test_frames_in_another_order_are_refused_and_other_indices_go_by_position():
    with pytest.raises(DataError, match="features and labels hold the same rows in another order"):
        make_model("br").fit(X.sample(frac=1, random_state=0), Y)
    model = make_model("br").fit(X[60:], Y[60:].reset_index(drop=True))
    with pytest.raises(DataError, match="another order"):
        model.score(X, Y[::-1])


@pytest.mark.parametrize(
    "labels",
    [
        [[0], [1, 2], []],
        [[0, 2], [1, 2], [0, 1]],
        pd.Series(["a;b", "b", "a"]),
        pd.Series([{0}, {1}, {0, 1}]),
    ],
)
def test_labels_that_are_not_columns_get_advice(labels):
    with pytest.raises(DataError, match="MultiLabelBinarizer"):
        make_model("br").fit(X[:3], labels)


def test_a_series_of_arrays_or_of_text_works():
    expected = make_model("br", C=1).fit(X, Y).predict_proba(X)
    rows, labels = (pd.Series(list(frame.to_numpy())) for frame in (X, Y))
    np.testing.assert_allclose(make_model("br", C=1).fit(rows, labels).predict_proba(rows), expected)
    texts = pd.Series([f"this is {'up' if p else 'down'} number{row}" for row, p in enumerate(Y.p)])
    assert (make_model("br").fit(texts, Y).predict(texts)[:, 0] == Y.p).all()
    with pytest.raises(DataError, match="Text goes in a DataFrame"):
        make_model("br").fit(texts.tolist(), Y)


def test_ml_knn_on_copies_of_each_row_is_ml_knn_on_the_rows_with_as_many_times_the_neighbours():
    rows = np.repeat(np.arange(120), 4)
    copies = with_role(X.iloc[rows], "group", rows)
    found = make_model("mlknn", n_neighbors=20).fit(copies, Y.to_numpy()[rows]).predict_proba(X + 0.1)
    np.testing.assert_allclose(
        found, make_model("mlknn", n_neighbors=5).fit(X, Y).predict_proba(X + 0.1), atol=0.01
    )


def copies_that_differ_in_one_column(kind):
    """Three copies each of 150 rows with random labels. One column tells the copies apart."""
    rng = np.random.default_rng(0)
    source = np.tile(np.arange(150), 3)
    if kind == "text":
        words = ["".join(letters) for letters in rng.choice(list("aeioulmnrst"), (300, 5))]
        texts = [" ".join(chosen) for chosen in rng.choice(words, (150, 8))]
        features = pd.DataFrame({"comment": np.array(texts)[source], "seconds": rng.normal(size=450)})
    else:
        stamps = rng.choice(10**6, 450, replace=False)
        features = pd.DataFrame(rng.normal(size=(150, 60))[source]).add_prefix("x").assign(stamp=stamps)
    return (
        features.to_numpy() if kind == "array" else features,
        rng.integers(2, size=(150, 4))[source],
        source,
    )


@pytest.mark.parametrize("kind", ["text", "stamp", "array"])
def test_a_fit_keeps_together_the_repeats_that_differ_in_one_column(kind):
    features, labels, source = copies_that_differ_in_one_column(kind)
    model = make_model("br", random_state=0).fit(features, labels)
    np.testing.assert_array_equal(Rows.of(features, model.encoder_.transform(features)).groups, source)
    assert abs(model.predict_proba(features) - labels.mean(axis=0)).mean() < 0.1
