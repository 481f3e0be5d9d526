from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import hamming_loss
from sklearn.tree import DecisionTreeClassifier

from cml_core import METHODS, Dataset, SettingError, make_model, progress
from cml_core.evaluation import Protocol, compare, specs
from cml_core.evaluation.experiment import Experiment
from cml_core.evaluation.trials import prepare
from cml_core.export.comparison_tables import to_markdown

THREE_FOLDS = Protocol(folds=3)
TIMES = ["fit_seconds", "predict_seconds"]


@pytest.fixture
def fits(monkeypatch):
    """Every (method key, features) that gets fitted."""
    seen = []
    for key in ("prior", "br", "mlknn"):
        estimator = METHODS[key].estimator

        def fit(self, X, Y, key=key, original=estimator.fit):
            seen.append((key, X))
            return original(self, X, Y)

        monkeypatch.setattr(estimator, "fit", fit)
    return seen


def test_scores_are_those_of_a_plain_loop_over_the_same_splits(small):
    scores = compare(small, ["br", "iblr:n_neighbors=5"], THREE_FOLDS).scores()
    expected = []
    for key, params in (("br", {}), ("iblr", {"n_neighbors": 5})):
        for split in prepare([small], THREE_FOLDS)[0].splits:
            model = make_model(key, random_state=split.seed, **params)
            model.fit(small.features.iloc[split.train], small.labels.iloc[split.train])
            predicted = model.predict(small.features.iloc[split.test])
            expected.append(hamming_loss(small.labels.iloc[split.test], predicted))
    assert scores["hamming_loss"].tolist() == pytest.approx(expected)
    assert scores["method"].unique().tolist() == ["BR", "IBLR-ML (n_neighbors=5)"]
    assert (scores[TIMES] > 0).all(axis=None)


def test_nothing_is_learnt_from_test_rows():
    rng = np.random.default_rng(0)
    noise = Dataset("noise", pd.DataFrame(rng.random((150, 4))), pd.DataFrame(rng.integers(2, size=(150, 3))))
    memoriser = ("br", {"base_learner": DecisionTreeClassifier()})
    comparison = compare(noise, ["prior", memoriser])
    assert comparison.scores()["hamming_loss"].min() > 0.3
    assert not comparison.summary()["beats_baseline"].any()


def test_cross_validation_gets_the_corrected_test_and_small_samples_the_plain_one(small):
    def p_values(protocol):
        comparison = compare(small, ["prior", "br"], protocol)
        values = comparison.standing(comparison.studies[0], "ranking_loss").values
        plain = stats.ttest_rel(values["BR"], values["Frequencies"]).pvalue
        return comparison.summary(["ranking_loss"])["p_against_best"].max(), plain

    corrected, plain = p_values(THREE_FOLDS)
    assert corrected > 1.5 * plain
    found, plain = p_values(Protocol("small-sample", train_rows=60, repeats=3))
    assert found == pytest.approx(plain)


@pytest.mark.parametrize(("kind", "test_to_train"), [("kfold", 1 / 4), ("learning-curve", 3 / 7)])
def test_repeats_bring_no_new_rows_so_the_error_keeps_a_floor(small, kind, test_to_train):
    comparison = compare(small, ["prior"], Protocol(kind, repeats=4))
    values = comparison.scores().groupby("train_rows")["brier"]
    expected = values.std() * (1 / values.count() + test_to_train) ** 0.5
    assert comparison.summary(["brier"])["standard_error"].tolist() == pytest.approx(expected.tolist())


def test_partly_known_labels_are_all_used_and_the_table_says_how(small):
    hidden = np.random.default_rng(0).random(small.labels.shape) < 0.05
    data = replace(small, labels=small.labels.mask(hidden))
    comparison = compare(
        data, ["prior", "br", "lp", DecisionTreeClassifier()], Protocol("stratified", folds=3)
    )
    assert len(comparison.scores()) == 12
    assert {run.tally.confusion.sum() for run in comparison.runs.values()} == {(~hidden).sum()}
    notes = to_markdown(comparison)
    assert f"{hidden.sum()} label cells are unknown" in notes
    assert "LP, on the first split" in notes and "DecisionTreeClassifier, on the first split" in notes


def test_the_estimate_counts_words(small):
    words = np.random.default_rng(0).integers(10**4, size=(120, 40))
    data = replace(
        small, features=small.features.assign(note=[" ".join(f"w{n}" for n in row) for row in words])
    )
    without, with_text = (
        Experiment(prepare([each], THREE_FOLDS), ["cmm"]).seconds_left()
        for each in (data, data.with_text_columns(["note"]))
    )
    assert with_text > without


def test_adding_a_method_fits_only_that_method(small, fits):
    first = compare(small, ["prior", "br"], THREE_FOLDS)
    fits.clear()
    renamed = replace(small, name="other")
    second = compare(renamed, ["br", "mlknn", ("prior", {"threshold": "auto"})], THREE_FOLDS, reuse=first)
    assert [key for key, _ in fits] == ["mlknn"] * 3
    assert len(second.scores()) == 9


def test_other_data_settings_or_parameters_reuse_nothing(small, fits):
    first = compare(small, ["prior"], THREE_FOLDS)
    compare(small, ["prior"], replace(THREE_FOLDS, seed=1), reuse=first)
    compare(small, ["prior"], replace(THREE_FOLDS, empty_rows="error"), reuse=first)
    compare(small, ["prior:threshold=0.3"], THREE_FOLDS, reuse=first)
    compare(replace(small, labels=1 - small.labels), ["prior"], THREE_FOLDS, reuse=first)
    assert len(fits) == 15


def test_one_method_failing_loses_nothing_and_is_tried_again_later(small, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(METHODS["mlknn"].estimator, "fit", lambda *_: 1 / 0)
        failed = compare(small, ["prior", "mlknn", "br"], THREE_FOLDS)
    assert failed.scores()["method"].tolist() == ["Frequencies"] * 3 + ["BR"] * 3
    (problem,) = failed.problems(failed.studies[0])
    assert "ML-kNN failed" in problem
    assert "ZeroDivisionError" in problem
    assert len(compare(small, ["mlknn"], THREE_FOLDS, reuse=failed).scores()) == 3


def test_a_method_with_too_many_labels_says_so_before_anything_starts(small, monkeypatch):
    monkeypatch.setattr(METHODS["br"].estimator, "max_labels", 4)
    comparison = Experiment(prepare([small], THREE_FOLDS), ["br"]).comparison
    assert comparison.run(comparison.studies[0], comparison.contenders[0]).failure.label_limit == 4
    assert len(compare(small, ["br"], replace(THREE_FOLDS, max_labels=4)).scores()) == 3


def test_a_cancelled_run_keeps_its_folds_and_resumes_to_the_same_result(small):
    experiment, shares = Experiment(prepare([small], THREE_FOLDS), ["prior", "br"]), []

    def cancel_at_the_third_fit(share):
        shares.append(share)
        if len(experiment.comparison.scores()) == 3:
            raise progress.Cancelled

    with pytest.raises(progress.Cancelled), progress.watch(cancel_at_the_third_fit):
        experiment.run()
    partial = experiment.comparison
    assert np.diff(shares).min() > -1e-9
    assert "BR has finished 1 of 3 splits" in partial.problems(partial.studies[0])[1]
    assert partial.verdict() == "No method has finished."
    resumed, whole = (compare(small, ["prior", "br"], THREE_FOLDS, reuse=each) for each in (partial, None))
    pd.testing.assert_frame_equal(resumed.scores().drop(columns=TIMES), whole.scores().drop(columns=TIMES))
    for key, run in whole.runs.items():
        assert np.array_equal(resumed.runs[key].tally.histogram, run.tally.histogram)


def test_a_slow_method_holds_up_no_other(small, fits, monkeypatch):
    def estimate(model, *_):
        return 10 if isinstance(model, METHODS["mlknn"].estimator) else 1

    monkeypatch.setattr(specs, "estimate_seconds", estimate)
    experiment = Experiment(prepare([small], THREE_FOLDS), ["mlknn", "prior", "br"])
    quickest = [[each.key for each in experiment.quickest(seconds)] for seconds in (2, 5, 32, 40)]
    assert quickest == [[], ["prior"], ["prior", "br"], ["prior", "br", "mlknn"]]
    stars = []
    experiment.run(on_change=lambda so_far: stars.append(so_far.summary(["brier"])["best"].sum()))
    assert [key for key, _ in fits] == ["prior", "br"] * 3 + ["mlknn"] * 3
    assert stars == [0] * 5 + [1] * 4


def test_a_test_file_is_the_default_protocol_and_is_never_trained_on(small, fits):
    data = replace(small.take(range(80)), test=small.take(range(80, 120)))
    comparison = compare(data, ["br"])
    assert comparison.scores()[["train_rows", "test_rows"]].to_numpy().tolist() == [[80, 40]]
    pd.testing.assert_frame_equal(fits[0][1], data.features)
    (run,) = comparison.runs.values()
    assert run.tally.confusion[:, 1].sum(axis=1).tolist() == data.test.labels.sum().tolist()


def test_the_column_to_group_by_is_a_group_in_each_fit(small, fits):
    data = replace(small, features=small.features.assign(site=np.arange(120) % 6))
    compare(data, ["prior"], Protocol("grouped", folds=3, group_by="site"))
    assert [(X.attrs["roles"]["site"], X.site.nunique()) for _, X in fits] == [("group", 4)] * 3


@pytest.mark.parametrize(
    ("protocol", "rows"),
    [(Protocol(repeats=2), 120), (Protocol("learning-curve", repeats=2), 36), (Protocol(max_rows=50), 50)],
)
def test_per_label_counts_hold_each_test_row_once(small, protocol, rows):
    (run,) = compare(small, ["prior"], protocol).runs.values()
    assert run.tally.confusion.sum(axis=(1, 2)).tolist() == [rows] * 8


def test_a_learning_curve_has_a_table_for_each_size(small):
    comparison = compare(small, ["br"], Protocol("learning-curve", sizes=[20, 80], repeats=2))
    curve = comparison.learning_curve(comparison.studies[0], "ranking_loss")
    by_size = comparison.scores().groupby("train_rows")["ranking_loss"].mean()
    assert curve.loc["BR"].to_dict() == pytest.approx(by_size.to_dict())
    assert comparison.summary(["ranking_loss"])["train_rows"].tolist() == [20, 80]


def test_ranks_are_taken_over_data_sets_not_folds(small):
    comparison = compare([small.take(range(60)), small.take(range(60, 120))], ["prior", "br"], THREE_FOLDS)
    assert comparison.studies[1].name == f"{small.name} (2)"
    assert comparison.rank_test("hamming_loss").data_sets == 2
    assert "inconclusive" in comparison.verdict()
    means = comparison.scores().groupby(["data_set", "method"])["brier"].mean().unstack()
    ranks = comparison.ranks(["brier"]).set_index("method")["mean_rank"]
    assert ranks.to_dict() == means.rank(axis=1).mean().to_dict()


def test_vote_shares_get_no_log_loss_and_the_table_says_why(small):
    comparison = compare(small, ["br", "plr"], THREE_FOLDS)
    assert comparison.summary(["log_loss"])["mean"].isna().tolist() == [False, True]
    assert "no log loss or Brier score: PLR." in to_markdown(comparison, ["brier"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"methods": []}, "at least one method"),
        ({"methods": ["svm"]}, "no method 'svm'"),
        ({"methods": ["iblr:k=3"]}, "no parameter 'k'"),
        ({"methods": ["iblr:n_neighbors=-1"]}, "n_neighbors must be"),
        ({"methods": ["iblr:5"]}, "Write parameters as in"),
        ({"methods": ["br:random_state=1"]}, "sets random_state itself"),
        ({"protocol": Protocol("test-file")}, "needs a test file"),
        ({"protocol": Protocol("grouped", group_by="site")}, "no feature column 'site'"),
        ({"methods": ["br:bags=many"]}, "bags must be"),
        ({"methods": ["br:base_learner__C=1"]}, "cannot be set up"),
        ({"methods": ["iblr:n_neighbors=5/-1"]}, "n_neighbors must be"),
        ({"methods": [("iblr", {"n_neighbors": range(1, 300)})]}, "at most 200 combinations"),
        ({"methods": ["plr:C=1/2:tune_for=brier"]}, "gives no probabilities"),
        ({"methods": [DecisionTreeClassifier]}, "neither a method's key nor an estimator"),
        ({"methods": ["this.Anything"]}, "never imported"),
        ({"jobs": 0}, "jobs must be"),
    ],
)
def test_bad_settings_are_refused_before_any_fit(small, fits, arguments, cause):
    with pytest.raises(SettingError, match=cause):
        compare(small, **{"methods": ["br"], **arguments})
    assert not fits


def test_a_comparison_shows_itself_with_names_as_text(small):
    halves = [replace(small.take(range(60)), name="<b>one"), small.take(range(60, 120))]
    comparison = compare(halves, ["prior", "br"], THREE_FOLDS)
    assert comparison.verdict() in repr(comparison) and len(repr(comparison)) < 700
    assert "&lt;b&gt;one" in comparison._repr_html_() and "<b>" not in comparison._repr_html_()
    assert comparison.plot().layout.xaxis.title.text.startswith("Mean rank on Hamming loss")
    assert comparison.plot("brier", "<b>one").layout.xaxis.title.text.startswith("Brier")
    assert (
        "No method has finished" in Experiment(prepare([small], THREE_FOLDS), ["br"]).comparison._repr_html_()
    )


def test_the_same_data_cannot_count_twice(small):
    with pytest.raises(SettingError, match="count twice"):
        compare([small, replace(small, name="copy")], ["br"])
