"""The estimators keep scikit-learn's contract, and take its classifiers as base learners."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from cml_core import (
    Bagging,
    LabelPowerset,
    PairwiseLabelRanking,
    SettingError,
    make_model,
)

NOT_0_OR_1 = "It fits classes other than 0 and 1, and a label is present, absent or unknown."
FLAT = "It expects a flat array for one label, and predictions always have a column for each label."
WORDING = "The labels are refused, but by name and row, not in the words that it looks for."
EXPECTED_FAILURES = {
    "check_classifier_data_not_an_array": NOT_0_OR_1,
    "check_classifiers_classes": NOT_0_OR_1,
    "check_estimators_dtypes": NOT_0_OR_1,
    "check_fit2d_1feature": NOT_0_OR_1,
    "check_classifiers_one_label": FLAT,
    "check_classifiers_train": FLAT,
    "check_estimator_sparse_array": FLAT,
    "check_estimator_sparse_matrix": FLAT,
    "check_classifier_not_supporting_multiclass": WORDING,
    "check_classifiers_regression_target": WORDING,
    "check_complex_data": WORDING,
}
# This depends on the check's data, so it may pass.
NOT_ROUNDED = {
    "check_classifier_multioutput": "It expects decisions to be scores cut at 0.5, not votes or sets."
}


def test_all_of_scikit_learns_checks(model):
    expected = dict(EXPECTED_FAILURES)
    if isinstance(model, PairwiseLabelRanking | LabelPowerset | Bagging):
        expected |= NOT_ROUNDED
    results = check_estimator(model, expected_failed_checks=expected, on_fail=None, on_skip=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert {r["check_name"] for r in results if r["status"] == "xfail"} >= set(EXPECTED_FAILURES)


@pytest.mark.parametrize("labels", [2, 4])
def test_cross_val_predict_gives_probabilities(split, labels):
    X, Y = split[0], split[1][:, :labels]
    model = make_model("cmm", random_state=0)
    found = cross_val_predict(model, X, Y, cv=2, method="predict_proba")
    np.testing.assert_allclose(found[:60], model.fit(X[60:], Y[60:]).predict_proba(X[:60]))


def test_columns_and_labels_go_by_name(split):
    X, Y = pd.DataFrame(split[0], columns=list("abcde")), pd.DataFrame(split[1], columns=list("wxyz"))
    model = make_model("br").fit(X, Y)
    assert model.feature_names_in_.tolist() == list("abcde")
    predicted = pd.DataFrame(model.predict(X), columns=Y.columns)
    assert model.score(X.iloc[:, ::-1], predicted.iloc[:, ::-1]) == 1
    assert not hasattr(model.fit(split[0], Y), "feature_names_in_")


@pytest.mark.parametrize(
    "learner",
    [
        SVC(decision_function_shape="ovo"),
        make_pipeline(Normalizer(), SVC(decision_function_shape="ovo")),
        RidgeClassifier(),
        NearestCentroid(),
        KNeighborsClassifier(),
        LinearDiscriminantAnalysis(),
        GaussianNB(),
        MultinomialNB(),
    ],
    ids=lambda learner: type(learner).__name__,
)
@pytest.mark.parametrize("classes", [3, 4])  # three classes have as many pairs, which hides a misreading
def test_any_classifier_is_a_base_learner(learner, classes):
    rng = np.random.default_rng(0)
    Y = np.eye(classes, dtype=int)[rng.integers(classes, size=300)]
    X = rng.poisson(1 + 12 * Y)
    assert make_model("lp", base_learner=learner).fit(X[:200], Y[:200]).score(X[200:], Y[200:]) > 0.95


@pytest.mark.parametrize("learner", [GaussianNB(), MultinomialNB()], ids=repr)
def test_large_sparse_counts_reach_naive_bayes_as_it_expects(learner):
    rng = np.random.default_rng(0)
    X = rng.poisson(0.05, (1200, 500))
    Y = (X[:, :3].sum(axis=1, keepdims=True) > 0).astype(int)
    model = make_model("br", base_learner=learner).fit(sparse.csr_array(X), Y)
    assert model.encoder_.sparse_
    assert (model.predict(X)[:, 0] == learner.fit(X, Y[:, 0]).predict(X)).mean() > 0.99


def test_a_regressor_is_refused(split):
    with pytest.raises(SettingError, match="must be a classifier"):
        make_model("br", base_learner=LinearRegression()).fit(*split[:2])
