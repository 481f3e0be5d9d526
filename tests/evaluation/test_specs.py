"""Users' estimators, and tuning."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import f1_score, label_ranking_loss
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from cml_core import METHODS, Dataset, SettingError, make_model
from cml_core.evaluation import Protocol, compare, method_spec
from cml_core.evaluation.goals import GOALS
from cml_core.evaluation.trials import prepare
from cml_core.export.comparison_tables import to_markdown

HOLDOUT = Protocol("holdout")


@pytest.fixture(scope="module")
def numbers():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 3))
    labels = pd.DataFrame(X + rng.normal(0, 0.5, X.shape) > 0.5, columns=list("abc"), dtype=int)
    return Dataset("numbers", pd.DataFrame(X, columns=list("xyz")), labels)


@pytest.fixture(scope="module")
def messy(numbers):
    notes = np.where(numbers.labels["a"], "rain all day", "sun all day")
    kinds = pd.Categorical(np.where(numbers.labels["b"], "p", "q"))
    features = numbers.features.assign(
        x=numbers.features["x"].mask(np.arange(150) % 9 == 0), note=notes, kind=kinds
    )
    return replace(numbers, features=features).with_text_columns(["note"])


def positives(model, X):
    return np.column_stack([each[:, 1] for each in model.predict_proba(X)])


@pytest.mark.parametrize(
    ("estimator", "scores_of", "has_log_loss"),
    [
        (OneVsRestClassifier(LogisticRegression()), lambda model, X: model.predict_proba(X), True),
        (ExtraTreesClassifier(9, random_state=3), positives, True),
        (make_pipeline(StandardScaler(), MultiOutputClassifier(GaussianNB())), positives, True),
        (GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 9]}, cv=2), positives, True),
        (OneVsRestClassifier(LinearSVC()), lambda model, X: model.decision_function(X), False),
        (MultiOutputClassifier(RidgeClassifier()), lambda model, X: model.predict(X), False),
    ],
    ids=["array", "list", "pipeline", "search", "margins", "decisions"],
)
def test_an_estimator_scores_as_in_a_plain_loop(numbers, estimator, scores_of, has_log_loss):
    (found,) = compare(numbers, estimator, HOLDOUT).scores().itertuples()
    (split,) = prepare([numbers], HOLDOUT)[0].splits
    X, Y = numbers.features.to_numpy(), numbers.labels.to_numpy()
    model = estimator.fit(X[split.train], Y[split.train])
    X, Y = X[split.test], Y[split.test]
    assert found.micro_f1 == pytest.approx(f1_score(Y, model.predict(X), average="micro"))
    ranked = Y.any(axis=1) & ~Y.all(axis=1)
    assert found.ranking_loss == pytest.approx(label_ranking_loss(Y[ranked], scores_of(model, X)[ranked]))
    assert np.isfinite(found.log_loss) == has_log_loss


def test_a_constant_label_and_a_single_label_keep_their_meaning(numbers):
    constant = replace(numbers, labels=numbers.labels.assign(b=0, c=1))
    model = method_spec(ExtraTreesClassifier(5)).fit(constant)
    assert model.predict_proba(numbers.features)[:, 1:].tolist() == [[0, 1]] * 150
    methods = [ExtraTreesClassifier(20), OneVsRestClassifier(LogisticRegression()), RidgeClassifier()]
    with pytest.warns(UserWarning, match="column-vector"):
        found = compare(numbers.select_labels(["a"]), methods, HOLDOUT).table("micro_auc")
    assert (found > 0.8).all(axis=None)


def test_an_estimator_gets_numbers_unless_it_asks_for_the_table(messy):
    class Tagged(BaseEstimator):
        def __sklearn_tags__(self):
            tags = super().__sklearn_tags__()
            tags.input_tags.string = True
            return tags

        def fit(self, X, Y):
            return self

        def predict(self, X):
            return np.column_stack([X["note"].str.contains("rain"), X["kind"] == "p", X["z"] > 0.5])

    by_name = make_column_transformer((StandardScaler(), ["y", "z"]))
    methods = [
        OneVsRestClassifier(LogisticRegression()),
        MultiOutputClassifier(GaussianNB()),  # takes no sparse matrix
        ExtraTreesClassifier(20),
        Tagged(),
        GridSearchCV(make_model("br"), {"C": [100]}, cv=2, scoring="f1_micro"),
        make_pipeline(by_name, KNeighborsClassifier()),
    ]
    *all_columns, two_columns = compare(messy, methods, HOLDOUT).table().iloc[0]
    assert all(loss < 0.13 for loss in all_columns) and 0.13 < two_columns < 0.4


def test_an_unset_random_state_gets_the_seed_and_the_callers_object_is_left_alone():
    pipeline = make_pipeline(StandardScaler(), ExtraTreesClassifier())
    assert method_spec(pipeline).build(seed=7).estimator[-1].random_state == 7
    assert pipeline[-1].random_state is None
    assert method_spec(ExtraTreesClassifier(random_state=1)).build(seed=7).estimator.random_state == 1


@pytest.mark.parametrize(
    ("method", "name", "grid"),
    [
        (make_model("cmm", weight=0.5), "CMM (weight=0.5)", {}),
        (("Mine", "cmm_plus"), "Mine (extension)", {}),
        (("cc", {"order": [2, 0, 1]}), "CC (order=[2, 0, 1])", {}),
        ("cc:order=file/frequency", "CC (order=file/frequency)", {"order": ["file", "frequency"]}),
        (("iblr", {"n_neighbors": np.array([5, 9])}), "IBLR-ML (n_neighbors=5/9)", {"n_neighbors": [5, 9]}),
        (("iblr", {"n_neighbors": [5]}), "IBLR-ML (n_neighbors=5)", {}),
        ((MLPClassifier(), {"hidden_layer_sizes": [9]}), "MLPClassifier (hidden_layer_sizes=[9])", {}),
        (("Near", (KNeighborsClassifier(), {"p": [1, 2]})), "Near", {"p": [1, 2]}),
        (make_pipeline(StandardScaler(), KNeighborsClassifier()), "KNeighborsClassifier pipeline", {}),
    ],
)
def test_the_ways_of_naming_a_method(method, name, grid):
    assert (method_spec(method).name, method_spec(method).grid) == (name, grid)


def test_tuning_sees_training_rows_only_and_its_choice_is_shown(numbers, monkeypatch):
    estimator, seen = METHODS["mlknn"].estimator, set()
    fit = estimator.fit
    monkeypatch.setattr(estimator, "fit", lambda self, X, Y: seen.update(X["x"]) or fit(self, X, Y))
    tuned = compare(numbers, ["mlknn:n_neighbors=1/12/100"], HOLDOUT)
    (split,) = prepare([numbers], HOLDOUT)[0].splits
    assert seen == set(numbers.features["x"].iloc[split.train])
    assert tuned.scores()["chosen"].tolist() == ["n_neighbors=12"]
    assert (
        tuned.table("brier").iloc[0, 0]
        == compare(numbers, "mlknn:n_neighbors=12", HOLDOUT).table("brier").iloc[0, 0]
    )
    assert r"chose n\_neighbors=12 in 1 split" in to_markdown(tuned)


def test_tuning_follows_its_metric_and_is_not_mistaken_for_another_method(numbers):
    methods = ["br", "br:threshold=0.02/0.999", "br:threshold=0.02/0.999:tune_for=micro_f1"]
    assert compare(numbers, methods, HOLDOUT).scores()["chosen"].tolist() == [
        "",
        "threshold=0.999",
        "threshold=0.02",
    ]


@pytest.mark.parametrize("goal", GOALS.values(), ids=GOALS)
def test_a_goals_methods_are_written_as_the_page_writes_them(goal):
    assert [method_spec(method).text() for method in goal.methods] == list(goal.methods)


def test_a_search_shows_its_choice_also_at_the_end_of_a_pipeline(numbers):
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [9]}, cv=2)
    found = compare(numbers, [search, make_pipeline(StandardScaler(), search)], HOLDOUT)
    assert found.scores()["chosen"].tolist() == ["n_neighbors=9"] * 2


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_huge_value_in_a_new_row_counts_as_a_large_one(numbers, messy):
    for data in (numbers, messy):
        model = method_spec(ExtraTreesClassifier(5)).fit(data)
        huge, large = (model.predict_proba(data.features[:5].assign(y=value)) for value in (1e40, 99.0))
        assert np.array_equal(huge, large)


def test_an_estimators_own_fault_is_named(numbers):
    model = method_spec(KNeighborsClassifier(999)).fit(numbers)
    with pytest.raises(SettingError, match=r"KNeighborsClassifier\.predict raised ValueError"):
        model.predict(numbers.features)
