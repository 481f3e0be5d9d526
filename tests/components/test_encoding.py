import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from cml_core import DataError
from cml_core.components.encoding import FeatureEncoder


@pytest.fixture
def table():
    return pd.DataFrame({"size": [1.0, np.nan, 5.0], "soil": pd.Categorical(["clay", "sand", "clay"])})


def test_new_rows_use_the_training_mean_and_range_without_clipping(table):
    encoder = FeatureEncoder("range")
    encoder.fit_transform(table)
    new = encoder.transform(pd.DataFrame({"soil": ["clay", "sand"], "extra": 0, "size": [np.nan, 9]}))
    np.testing.assert_allclose(new[:, 0], [0.5, 2])
    assert np.linalg.norm(new[0, 1:] - new[1, 1:]) == pytest.approx(1)


def test_standard_scaling_has_unit_total_variance_and_spares_rare_words():
    rng = np.random.default_rng(0)
    X = np.column_stack(
        [rng.normal(1e9, 5, 200), rng.random(200) < 0.02, rng.random(200) < 0.5, np.ones(200)]
    )
    encoded = FeatureEncoder().fit_transform(X)
    assert encoded.shape == (200, 3) and encoded.var(axis=0).sum() == pytest.approx(1)
    assert encoded[:, 1].max() == encoded[:, 2].max() == pytest.approx(encoded[:, 0].std())


def test_large_sparse_data_stays_sparse_in_any_container():
    X = sparse.random_array((2000, 400), density=0.01, rng=0, format="csr")
    X.data[::50] = np.nan
    frame = pd.DataFrame(X.toarray()).astype(pd.SparseDtype(float, 0))
    first, *others = (FeatureEncoder().fit_transform(rows) for rows in (X, frame, X.toarray()))
    for other in others:
        assert sparse.issparse(other) and abs(other - first).max() < 1e-12
    assert np.isnan(X.data[0])


def test_unseen_categories_are_reported_and_numbers_match_their_spelling():
    encoder = FeatureEncoder()
    known = encoder.fit_transform(pd.DataFrame({"zone": pd.Categorical(["1", "2"])}))
    new = pd.DataFrame({"zone": [2.0, 7.0]})
    np.testing.assert_array_equal(encoder.transform(new), [known[1], [0, 0]])
    assert encoder.unseen_categories(new) == {"zone": ["7"]}


def test_identifiers_and_dates_are_left_out_and_text_is_used():
    frame = pd.DataFrame(
        {
            "code": [f"r{i}" for i in range(30)],
            "day": pd.date_range("2020-01-01", periods=30),
            "note": [f"a {'wet' if i % 2 else 'dry'} day number{i}" for i in range(30)],
            "size": np.arange(30.0) % 7,
        }
    )
    encoder = FeatureEncoder()
    encoder.fit_transform(frame[:25])
    assert set(encoder.feature_sources().column) == {"note", "size"}
    assert "note: wet" in encoder.feature_names() and "note: number29" not in encoder.feature_names()


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (pd.DataFrame({"soil": ["clay"]}), "'size'"),
        (pd.DataFrame({"soil": ["clay"], "size": ["big"]}), "'size'.*'big'"),
        (pd.DataFrame({"soil": ["clay"], "size": [np.inf]}), "'size'.*infinite"),
        (np.zeros((1, 3)), "3 features"),
    ],
)
def test_unusable_rows_are_refused_by_name(table, rows, words):
    encoder = FeatureEncoder()
    encoder.fit_transform(table)
    with pytest.raises(DataError, match=words):
        encoder.transform(rows)
