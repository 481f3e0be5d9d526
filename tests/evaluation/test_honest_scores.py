"""With no option set, a score is no better than new rows would give. The tables are simulated."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from cml_core import DataError, Dataset, Protocol, compare, load_comparison, load_sample, score
from cml_core.evaluation import method_spec
from cml_core.evaluation.saved import from_json, to_json
from cml_core.evaluation.trials import prepare
from cml_core.export.comparison_tables import study_table, to_latex, to_markdown
from cml_core.io import load_uploads

TREES = ExtraTreesClassifier(20)


def noise(rows=200, seed=0):
    rng = np.random.default_rng(seed)
    features = pd.DataFrame(rng.normal(size=(rows, 4)), columns=list("abcd"))
    return Dataset("noise", features, pd.DataFrame(rng.integers(2, size=(rows, 3)), columns=list("pqr")))


def visits():
    data = noise().take(np.repeat(np.arange(200), 3))
    jitter = np.random.default_rng(1).normal(0, 0.01, (600, 4))
    features = (data.features + jitter).assign(customer=np.repeat(np.arange(200), 3))
    return Dataset("visits", features, data.labels, roles={"customer": "group"})


def loss(comparison):
    return comparison.scores().hamming_loss.mean()


def notes(comparison):
    return " ".join(study_table(comparison, comparison.studies[0], ["hamming_loss"]).notes)


def test_groups_and_repeated_rows_leave_random_labels_at_chance():
    repeated = noise().take(np.repeat(np.arange(200), 3))
    for data in (visits(), repeated):
        comparison = compare(data, [TREES])
        assert loss(comparison) > 0.43
        assert "600 rows in 200 groups" in to_markdown(comparison) and "200 groups" in to_latex(comparison)
    assert loss(compare(repeated, [TREES], Protocol(split_repeats=True))) < 0.1
    # Under the papers' protocols a row's copies are also its neighbours inside the fit.
    assert loss(compare(repeated, ["mlknn:n_neighbors=1"], Protocol(split_repeats=True))) < 0.1


def test_tuning_keeps_groups_whole_also_in_an_estimators_own_search():
    data = visits()
    data = replace(data, labels=((data.features[list("abc")].to_numpy() + data.labels - 0.5) > 0).astype(int))
    values = {"n_neighbors": [1, 30]}
    search = GridSearchCV(
        KNeighborsClassifier(), values, cv=KFold(3, shuffle=True), scoring="neg_mean_absolute_error"
    )
    for method in ((KNeighborsClassifier(), values), search):
        assert method_spec(method).fit(data).best_params_ == {"n_neighbors": 30}


def test_a_pipeline_is_not_handed_the_group_as_a_feature():
    pipeline = make_pipeline(ColumnTransformer([], remainder="passthrough"), TREES)
    assert method_spec(pipeline).fit(visits()).estimator[-1].n_features_in_ == 4


def test_an_estimators_own_shuffled_folds_are_seeded():
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3]}, cv=KFold(3, shuffle=True))
    assert method_spec(search).build(seed=7).estimator.cv.random_state == 7
    assert search.cv.random_state is None


def test_test_rows_that_are_training_rows_are_left_out_and_a_new_label_is_missed():
    data = noise(300)
    train = replace(data.take(range(200)), labels=data.labels[:200].assign(new=0))
    test = data.take(range(140, 300))
    comparison = compare(replace(train, test=replace(test, labels=test.labels.assign(new=1))), [TREES])
    (row,) = comparison.scores().itertuples()
    assert (row.test_rows, row.subset_loss) == (100, 1)
    assert "60 test rows" in notes(comparison) and "Only the test rows have new" in notes(comparison)


def dated(labels_of):
    data = noise(500)
    time = np.linspace(0, 1, 500)
    features = data.features.assign(day=pd.date_range("2020", periods=500), counter=time.round(2))
    order = np.random.default_rng(0).permutation(500)
    return Dataset("dated", features, labels_of(data, time).astype(int)).take(order)


@pytest.mark.parametrize(
    "labels_of",
    [
        lambda data, time: data.labels.assign(p=time > 0.8, q=(time > 0.4) & (time < 0.8), r=time < 0.8),
        lambda data, time: (data.features > 0) ^ (time > 0.8)[:, None],
    ],
)
def test_drifting_labels_are_also_scored_in_time_order(labels_of):
    comparison = from_json(to_json(compare(dated(labels_of), [TREES, "prior"])).encode(), "saved")
    row = comparison.summary(["hamming_loss"]).iloc[0]
    assert row["in_time_order"] > 0.8 and row["mean"] < 0.3
    assert len(comparison.scores()) == 10
    assert f"{row['in_time_order']:.3f}" in comparison.verdict()
    for by in ("data-set", "metric"):
        assert f"{row['in_time_order']:.4f}" in to_latex(comparison, by=by)
    assert comparison.studies[0].splits[-1].train_rows == 400 and "400" in notes(comparison)


def test_drift_is_found_and_scored_where_the_same_groups_keep_coming_back():
    day = np.arange(600)
    patient = np.random.default_rng(0).permutation(day % 120)
    features = noise(600).features.assign(day=pd.date_range("2020", periods=600), patient=patient)
    data = Dataset("visits", features, pd.DataFrame({"remote": day >= 400, "other": day % 2}).astype(int))
    (prepared,) = prepare([data.with_roles({"patient": "group"})], Protocol())
    split = prepared.splits[-1]
    assert prepared.study.drifting_labels == ("remote",)
    assert split.in_time_order and split.train.max() < split.test.min() == 480
    assert not set(patient[split.train]) & set(patient[split.test])


def test_steady_labels_get_no_word_on_time():
    comparison = compare(dated(lambda data, time: data.labels), ["br", "prior"])
    assert "in_time_order" not in comparison.summary() and "time" not in notes(comparison)


def test_whole_weights_score_like_repeated_rows():
    rng = np.random.default_rng(0)
    truth = np.where(rng.random((80, 5)) < 0.1, np.nan, rng.integers(2, size=(80, 5)))
    scores = rng.random((80, 5)).round(1)
    weights = rng.integers(4, size=80)
    repeated = score(*(np.repeat(each, weights, axis=0) for each in (truth, scores > 0.5, scores)))
    assert score(truth, scores > 0.5, scores, weights=weights / 7) == pytest.approx(repeated)


def test_a_comparison_weighs_its_scores_and_names_a_method_that_cannot():
    data = noise()
    data = replace(data, features=data.features.assign(w=1 + 9 * data.labels.p), roles={"w": "weight"})
    comparison = compare(data.select_labels(["p"]), ["prior", KNeighborsClassifier()])
    assert comparison.table().iloc[0, 0] == pytest.approx(1 / 11, abs=0.03)
    assert notes(comparison).count("cannot weigh") == 1


def test_a_label_that_the_rows_lack_earns_no_f1():
    truth = np.array([[1, 0, 0], [1, 0, 1]])
    for predicted in (truth, 0 * truth):
        expected = metrics.f1_score(truth, predicted, average="macro", zero_division=0)
        assert score(truth, predicted, predicted)["macro_f1"] == expected


def test_score_refuses_frames_in_another_order_and_says_what_lists_need():
    labels = noise().labels
    with pytest.raises(DataError, match="truth and predicted hold the same rows"):
        score(labels, labels[::-1], labels)
    for odd in ([[0], [1, 2]], pd.Series(["a;b", "b"]), [[0, 2], [1, 2]]):
        with pytest.raises(DataError, match="MultiLabelBinarizer"):
            score(odd, [[0, 1], [1, 0]], [[0, 1], [1, 0]])
    rows = pd.Series(list(labels.to_numpy()))
    assert score(rows, rows, rows)["hamming_loss"] == 0


def test_scores_of_other_numerics_are_refitted_or_else_left_out_of_the_tests():
    saved = load_comparison(Path(__file__).with_name("saved") / "hobbies.json")
    arguments = load_sample("hobbies"), ["prior", "br"], saved.protocol
    again = compare(*arguments, reuse=saved)
    assert again.scores().log_loss.tolist() == compare(*arguments).scores().log_loss.tolist()

    own = compare(arguments[0], [TREES], saved.protocol)
    old = from_json(to_json(own).replace('"numerics":', '"unknown":').encode(), "old")
    mixed = compare(arguments[0], [*old.contenders, "prior", "br"], saved.protocol, reuse=old)
    assert len(mixed.scores()) == 9
    assert mixed.standing(mixed.studies[0], "hamming_loss").finished == ["Frequencies", "BR"]


def test_a_copy_of_a_label_is_named_under_the_table_whether_left_out_or_used():
    data = noise()
    table = data.features.assign(twin=data.labels.p).join(data.labels)
    files = {"table.csv": table.to_csv(index=False).encode()}
    for roles, is_used in (({}, False), ({"twin": "number"}, True)):
        comparison = compare(load_uploads(files, labels="last:3", roles=roles), ["br"])
        assert (loss(comparison) < 0.4) == is_used
        assert "twin" in notes(comparison) and ("too good" in notes(comparison)) == is_used
