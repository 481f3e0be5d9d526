import json
import re
import sys
import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest
from sklearn.tree import DecisionTreeClassifier

from cml_app.runtime import cache, jobs, scheduler
from cml_app.session import datasets, method_choice, workspace
from cml_app.ui.compare import running
from cml_core import METHODS, progress
from cml_core.evaluation import Protocol, compare, experiment, specs
from cml_core.evaluation.goals import GOALS
from cml_core.evaluation.saved import from_json, to_json
from cml_core.evaluation.specs import DEFAULT_METHODS
from cml_core.io import load_sample

PATIENCE = 300
TWO = {"methods": '["prior","br"]'}


@pytest.fixture(autouse=True)
def no_shared_runs(monkeypatch):
    shelf, shared_runs = cache.shelf, cache.Shelf(cache.Store(2**26), None)
    runs_only = SimpleNamespace(shelf=lambda shared: shared_runs if shared else shelf(shared))
    monkeypatch.setattr(running, "cache", runs_only)


@pytest.fixture
def trials(monkeypatch):
    """The methods that get fitted. Trials from number `hold_at` on wait for `gate`."""

    class Trials(list):
        hold_at, gate, holding = float("inf"), threading.Event(), threading.Event()

    seen, run_trial = Trials(), experiment.run_trial

    def counted(sides, trial):
        while len(seen) >= seen.hold_at and not seen.gate.wait(0.01):
            seen.holding.set()
            progress.report(0)
        seen.append(trial.spec.key)
        return run_trial(sides, trial)

    monkeypatch.setattr(experiment, "run_trial", counted)
    yield seen
    seen.gate.set()


@pytest.fixture
def own():
    return replace(load_sample("hobbies").take(range(150)), name="*mine*")


def on_few_rows(run_trial):
    def shortened(sides, trial):
        return run_trial(sides, trial._replace(split=replace(trial.split, train=trial.split.train[:60])))

    return shortened


def job_of(visitor):
    return visitor.tab.states[running.CompareState].job


def finished(visitor):
    assert job_of(visitor).ended.wait(PATIENCE)
    return visitor.run()


def buttons(visitor):
    return {button.key: button.label for button in visitor.app.button}


def test_a_warmed_sample_opens_on_a_finished_comparison_of_the_default_methods(visit, trials, monkeypatch):
    # What is tested here is the page, and CMM+ would take most of the time.
    monkeypatch.setattr(experiment, "run_trial", on_few_rows(experiment.run_trial))
    running.warm(datasets.sample("hobbies"))
    visitor = visit("compare")
    assert sorted(trials) == sorted(DEFAULT_METHODS * 5)
    assert "Hamming loss" in visitor.sentence()
    layout = visitor.figure("comparison").layout
    assert list(layout.yaxis.ticktext) == ["Frequencies", "BR", "ECC", "IBLR-ML", "CMM", "CMM+ (extension)"]
    assert layout.xaxis3.title.text == "Ranking loss<br>(lower is better)"
    assert "CMM+ (extension): CML Explorer's own" in visitor.text


def test_samples_are_computed_once_for_everyone_and_uploads_for_each(visit, trials, own):
    finished(visit("compare", TWO))
    assert "BR has the best" in visit("compare", TWO).sentence()
    assert len(trials) == 10
    for _ in range(2):
        finished(visit("start", TWO).upload(own).go("compare"))
    assert len(trials) == 30


def test_only_a_new_method_or_parameter_is_fitted(visit, trials):
    visitor = finished(visit("compare", TWO))
    trials.clear()
    for tab, words in {
        "labels": "Test rows by truth",
        "time": "Processor time",
        "metrics": "Jaccard",
        "save": "offline",
    }.items():
        assert words in visitor.set({"cmp.tab": tab, "cmp.metrics": '["brier"]'}).text
    finished(visitor.set(methods='["prior","br","mlknn"]'))
    finished(visitor.set({"br.threshold": 0.3, "cmp.tab": "table"}))
    assert trials == ["mlknn"] * 5 + ["br"] * 5
    assert "BR (threshold=0.3)" in visitor.text


@pytest.mark.parametrize(
    ("settings", "axis"),
    [
        ({"cmp.protocol": "stratified", "cmp.folds": 3, "br.C": 0.1, "cmp.top": 4}, "Hamming loss"),
        ({"cmp.protocol": "grouped", "cmp.group": "holiday days"}, "Hamming loss"),
        ({"cmp.protocol": "learning-curve", "cmp.repeats": 2, "cmp.sizes": "30, 90"}, "Training rows"),
        ({"cmp.protocol": "small-sample", "cmp.repeats": 2, "cmp.top": 0}, "Hamming loss"),
        ({"cmp.also": '["digits"]', "cmp.rows": 100}, "Mean rank"),
    ],
)
def test_each_protocol_draws_its_chart_and_the_snippet_gives_the_same_scores(visit, settings, axis):
    visitor = finished(visit("compare", TWO | settings))
    assert visitor.figure("comparison").layout.xaxis.title.text.startswith(axis)
    found = visitor.run_python()
    again = found["comparison"]
    assert found["figure"].layout.xaxis.title.text.startswith(axis)
    assert again.summary().equals(visitor.call(workspace.comparisons)[-1].summary())
    assert visitor.sentence().endswith(again.verdict())


def test_a_test_file_is_used_by_default(visit, own):
    data = replace(own.take(range(100)), test=own.take(range(100, 150)))
    visitor = finished(visit("start", TWO).upload(data).go("compare"))
    assert "Separate test file: seed 0, on *mine*." in visitor.text
    assert job_of(visitor).result.scores()["test_rows"].tolist() == [50, 50]


def test_a_run_shows_partial_results_survives_other_pages_and_resumes_after_cancel(visit, trials):
    trials.hold_at = 3
    visitor = visit("compare", TWO)
    job = job_of(visitor)
    assert trials.holding.wait(PATIENCE)
    visitor.go("data").go("compare").set({"cmp.metrics": '["jaccard"]'})
    assert (job_of(visitor), job.state) == (job, "running")
    assert "5: Frequencies 2, BR 1" in visitor.text
    assert {trace.marker.symbol for trace in visitor.figure("comparison").data} == {None, "circle", "x-thin"}
    finished(visitor.click(f"cancel_{id(job)}"))
    assert "Cancelled. 3 finished fits are kept" in visitor.text
    trials.gate.set()
    assert "BR has the best Jaccard" in finished(visitor.click("run")).sentence()
    assert len(trials) == 10


def test_a_job_that_ends_while_the_page_is_drawn_is_not_called_cancelled(visit, trials, monkeypatch):
    trials.hold_at = 9
    visitor = visit("compare", TWO)
    job, waiting = job_of(visitor), running.ComparePlan.waiting

    def then_let_it_end(plan):
        left = waiting(plan)
        trials.gate.set()
        assert job.ended.wait(PATIENCE)
        return left

    monkeypatch.setattr(running.ComparePlan, "waiting", then_let_it_end)
    assert "run" not in buttons(visitor.run()) and visitor.sentence()


def test_a_waiting_job_says_that_it_is_queued(visit, trials, monkeypatch):
    monkeypatch.setattr(scheduler, "SCHEDULER", scheduler.Scheduler(most_started=1))
    started = threading.Event()
    jobs.submit("ahead", lambda: (started.set(), trials.gate.wait()))
    started.wait()
    visitor = visit("compare", TWO)
    assert "Comparing: queued, number 1 in line" in [bar.proto.text for bar in visitor.app.get("progress")]
    trials.gate.set()
    assert finished(visitor).sentence()


def test_a_long_run_waits_with_its_estimate_and_offers_a_subsample(visit, trials, monkeypatch):
    monkeypatch.setattr(specs, "estimate_seconds", lambda model, rows, features, labels: rows / 100)
    visitor = visit("compare", TWO, data="yeast")
    assert "should take about 3 minutes" in visitor.text
    assert re.findall(r"\d+", buttons(visitor)["subsample"]) == ["500", "40"]
    assert not trials
    assert job_of(finished(visitor.click("subsample"))).result.studies[0].rows == 500


def test_the_quick_methods_of_a_long_run_start_by_themselves(visit, trials, monkeypatch):
    def estimate(model, *_):
        return 60 if isinstance(model, METHODS["mlknn"].estimator) else 0

    monkeypatch.setattr(specs, "estimate_seconds", estimate)
    visitor = finished(visit("compare", methods='["mlknn","prior","br"]'))
    assert "BR has the best" in visitor.sentence()
    assert "ML-kNN should take about 5 minutes" in visitor.text
    assert "ML-kNN has not been run" in visitor.text
    assert "mlknn" not in trials
    assert "run" not in buttons(finished(visitor.click("run")))
    assert trials[10:] == ["mlknn"] * 5


def test_a_run_that_was_asked_for_goes_on_when_the_settings_change(visit, trials, monkeypatch):
    monkeypatch.setattr(running, "UNASKED_SECONDS", 0.001)
    trials.hold_at = 0
    visitor = visit("compare", TWO).click("run")
    job = job_of(visitor)
    visitor.set({"cmp.folds": 3})
    trials.gate.set()
    assert finished(visitor) and job.state == "done"
    assert "BR has the best" in visitor.set({"cmp.folds": 5}).sentence()


def test_a_failed_method_is_explained_and_can_be_tried_again(visit, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(METHODS["mlknn"].estimator, "fit", lambda *_: 1 / 0)
        visitor = finished(visit("compare", methods='["prior","br","mlknn"]'))
    assert "ZeroDivisionError" in visitor.app.warning[0].value
    assert "BR has the best" in visitor.sentence()
    assert not finished(visitor.click("retry")).app.warning


def test_too_many_labels_offers_the_most_frequent(visit, monkeypatch):
    monkeypatch.setattr(METHODS["br"].estimator, "max_labels", 4)
    visitor = finished(visit("compare", TWO))
    assert buttons(visitor)["fewer-labels"] == "Keep the 4 most frequent labels"
    assert "BR has the best" in finished(visitor.click("fewer-labels")).sentence()


def test_impossible_settings_leave_the_controls_in_place(visit):
    visitor = visit("compare", TWO, **{"cmp.protocol": "small-sample", "cmp.train": 600})
    assert "0 to test on" in visitor.errors[0]
    assert visitor.app.selectbox(key="cmp.protocol").value == "small-sample"


def open_saved(visitor, content):
    visitor.app.file_uploader[0].upload("saved.json", content.encode())
    return visitor.run()


def test_a_saved_comparison_reopens_and_carries_on_for_this_visitor_only(visit, trials):
    saved = compare(load_sample("hobbies"), ["prior", "mlknn:n_neighbors=7"], Protocol(folds=3, seed=4))
    visitor = finished(visit("compare", TWO))
    before = visitor.sentence()
    assert "newer" in open_saved(visitor, to_json(saved).replace('"version":', '"version":9')).errors[0]
    assert visitor.sentence() == before
    assert open_saved(visitor, to_json(saved)).sentence() == saved.verdict()

    trials.clear()
    assert visitor.click("carry-on").sentence() == saved.verdict()
    finished(visitor.set(methods='["prior","br"]'))
    assert trials == ["br"] * 3
    finished(visit("compare", visitor.settings))
    assert sorted(trials[3:]) == ["mlknn"] * 3 + ["prior"] * 3


def test_a_comparison_survives_a_reload_and_an_emptied_cache(visit, trials, own):
    visitor = finished(visit("start", TWO).upload(own).go("compare"))
    before, (kept,) = visitor.sentence(), visitor.call(workspace.comparisons)
    cache.PRIVATE.keep_only(())
    visitor.tab.states.pop(running.CompareState)
    again = visitor.reload()
    assert (again.sentence(), len(trials)) == (before, 10)
    assert finished(again.set({"cmp.folds": 2})).run().click("earlier-1").sentence() == kept.verdict()


@pytest.fixture
def with_notes(own):
    notes = [
        f"number {row} likes to {'walk far' if hikes else 'sit'}"
        for row, hikes in enumerate(own.labels["hiking"])
    ]
    return replace(own, features=own.features.assign(note=notes))


def test_carrying_on_restores_text_labels_and_any_method_or_names_what_differs(visit, trials, with_notes):
    compared = with_notes.with_text_columns(["note"]).select_labels(["hiking", "chess"])
    methods = ["br:C=1", "br", "mlknn:n_neighbors=3/9", ("Tree", DecisionTreeClassifier())]
    saved = compare(compared, methods, Protocol("learning-curve", sizes=[30, 60], repeats=1))
    trials.clear()
    visitor = visit("start").upload(with_notes.take(range(100)))
    visitor.call(
        setattr, visitor.call(running.state), "opened", ("saved.json", from_json(to_json(saved).encode(), ""))
    )
    assert re.findall(r"\d+", visitor.go("compare").click("carry-on").errors[0]) == ["150", "100"]
    visitor.upload(with_notes).click("carry-on")
    assert visitor.call(datasets.dataset).digest == compared.digest
    assert set(visitor.call(workspace.comparisons)[-1].run_keys()) == set(saved.run_keys())
    assert (visitor.sentence().endswith(saved.verdict()), "carry-on" in buttons(visitor), trials) == (
        True,
        False,
        [],
    )
    assert visitor.set({"cmp.use": "Tree"}).app.button(key="use-method").disabled
    assert "start the app with --method sklearn.tree.DecisionTreeClassifier" in visitor.text


def test_use_this_method_goes_to_the_compared_data_or_says_that_it_cannot(visit, own):
    saved = compare(own, ["prior", "iblr:n_neighbors=7/70:threshold=0.4"], Protocol(folds=3, max_rows=99))
    visitor = open_saved(finished(visit("compare", TWO)), to_json(saved))
    assert buttons(visitor)["use-method"] == "Use it on hobbies instead"
    assert "compared on other data than is here" in visitor.text
    visitor.upload(own).set({"data": "digits", "cmp.use": saved.contenders[1].name})
    assert "66 training rows" in visitor.text
    assert visitor.click("use-method").address.startswith("/predict")
    wanted = {
        "data": "upload-1",
        "predict.method": "iblr",
        "iblr.tune": "n_neighbors=7/70",
        "iblr.threshold": "0.4",
    }
    assert wanted.items() <= visitor.settings.items()


def test_several_values_are_tuned_or_compared_and_can_be_removed(visit):
    visitor = finished(visit("compare", {"methods": '["mlknn"]', "cmp.folds": 2, "cmp.rows": 150}))
    visitor.app.multiselect(key="values-mlknn-n_neighbors").set_value(["5", "10"])
    finished(finished(visitor.run().click("tune")).click("compare-each"))
    names = ["ML-kNN", "ML-kNN (n_neighbors=5/10)", "ML-kNN (n_neighbors=5)"]
    assert [spec.name for spec in visitor.run_python()["comparison"].contenders] == names
    assert "inside each training split, and chose n_neighbors=" in visitor.text
    methods = visitor.app.multiselect(key="methods")
    methods.set_value(methods.value[2:])
    assert "ML-kNN (n_neighbors=5) is" in visitor.run().sentence()


def test_a_goal_picks_the_methods_their_thresholds_and_the_metrics(visit, monkeypatch):
    monkeypatch.setattr(running, "UNASKED_SECONDS", 0)
    visitor = visit("compare", TWO | {"cmp.metrics": '["brier"]', "br.threshold": 0.9, "br.C": 0.1})
    visitor.app.button_group(key="cmp.goal").set_value("f1")
    for each in (visitor.run(), visit("compare", {"cmp.goal": "f1"})):
        assert each.app.multiselect(key="methods").value == list(GOALS["f1"].methods)
        assert each.app.multiselect(key="cmp.metrics").value[0] == "micro_f1"
    assert visitor.call(method_choice.parameters, "br") == {"C": 0.1}


def test_a_further_setting_taken_to_predict_stays_beside_the_plain_method(visit):
    settings = {"methods": '["br"]', "cmp.more": '["br:threshold=0.3"]', "cmp.use": "BR (threshold=0.3)"}
    visitor = finished(visit("compare", settings | {"cmp.folds": 2}))
    before = visitor.sentence()
    assert visitor.click("use-method").settings["br.threshold"] == "0.3"
    assert visitor.go("compare").sentence() == before


def test_only_the_estimators_named_at_start_up_are_on_offer(visit, monkeypatch):
    key = "sklearn.neighbors.KNeighborsClassifier"
    method_choice.register([f"{key}:n_neighbors=9"])
    try:
        visitor = finished(visit("compare", methods='["prior"]', **{"cmp.folds": 2}))
        assert visitor.sentence().startswith("KNeighborsClassifier (n_neighbors=9) has the best")
        assert visitor.run_python()["comparison"].verdict() == visitor.sentence()
        link = ["this.Anything", f"{key}:n_neighbors=1", "br:bags=9999", "br:base_learner__C=1", key]
        visitor.set({"cmp.more": json.dumps(link)})
        assert visitor.app.multiselect(key="methods").value == ["prior", key]
        assert "this" not in sys.modules
        assert visitor.click("use-method").settings["predict.method"] == key
    finally:
        method_choice.OWN_METHODS.clear()


def test_the_method_to_predict_with_follows_the_winner(visit, monkeypatch):
    def estimate(model, *_):
        return 60 if isinstance(model, METHODS["br"].estimator) else 0

    monkeypatch.setattr(specs, "estimate_seconds", estimate)
    visitor = finished(visit("compare", methods='["prior","mlknn","br"]', **{"cmp.metrics": '["brier"]'}))
    assert "ML-kNN has the best" in visitor.sentence()
    sent_by_the_browser = visitor.app.selectbox(key="cmp.use").value
    assert "BR has the best" in finished(visitor.click("run")).sentence()
    visitor.app.selectbox(key="cmp.use").set_value(sent_by_the_browser)
    assert visitor.run().click("use-method").settings["predict.method"] == "br"


def test_the_python_keeps_an_estimator_that_a_saved_file_only_names(visit, tmp_path, monkeypatch):
    saved = compare(load_sample("hobbies"), ["prior", ("Tree", DecisionTreeClassifier())], Protocol(folds=2))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "comparison.json").write_text(to_json(saved))
    visitor = finished(open_saved(finished(visit("compare", TWO)), to_json(saved)).click("carry-on"))
    assert visitor.run_python()["comparison"].table().equals(saved.table())
