import json
import os
import pickle
import random
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from cml_core import METHODS, DataError, Dataset
from cml_core.evaluation import METRICS, Protocol, compare, load_comparison, save_comparison, saved
from cml_core.evaluation.figures import curves_figure, main_figure
from cml_core.export.comparison_tables import to_latex, to_markdown

# Never regenerate these: they stand for the files that users have kept.
VERSION_1 = Path(__file__).with_name("comparison-v1.json")
VERSION_2 = VERSION_1.with_name("comparison-v2.json")


def data_of_version_1():
    row = np.arange(600)
    x, z = row % 17 / 4, row * 7 % 11
    features = pd.DataFrame({"x": x, "kind": pd.Categorical(np.where(z > 4, "p", "q"))})
    return Dataset(
        "grid", features, pd.DataFrame({"a": x + z % 3 > 3, "b": z + row % 4 > 6, "c": z == 0}, dtype=int)
    )


def opened(document):
    return saved.from_json(json.dumps(document).encode(), "saved.json")


@pytest.fixture
def document():
    return json.loads(VERSION_1.read_text())


@pytest.mark.parametrize(
    "protocol",
    [
        Protocol("stratified", folds=2, repeats=2, max_labels=3, empty_rows="error", seed=7),
        Protocol("learning-curve", sizes=np.array([20, 40]), repeats=2, max_rows=100),
        Protocol("ordered"),
    ],
)
def test_saving_and_opening_keeps_everything(small, tmp_path, protocol):
    tree = ("br", {"base_learner": DecisionTreeClassifier(max_depth=2)})
    methods = ["plr", ("iblr", {"n_neighbors": np.int64(3)}), tree]
    comparison = compare(replace(small, name='"名" \\'), methods, protocol)
    save_comparison(comparison, tmp_path / "saved.json")
    reopened = load_comparison(tmp_path / "saved.json")
    pd.testing.assert_frame_equal(reopened.summary(METRICS), comparison.summary(METRICS), check_exact=True)
    assert (reopened.protocol, reopened.run_keys()) == (protocol, comparison.run_keys())
    assert reopened.studies[0].digest == small.digest
    assert reopened.environments[0]["numpy"] == np.__version__
    assert saved.to_json(reopened) == saved.to_json(comparison)


def test_a_version_1_file_opens(document):
    comparison = load_comparison(VERSION_1)
    assert comparison.protocol == Protocol("kfold", folds=3, max_labels=2, seed=1)
    assert [each.name for each in comparison.contenders] == ["Frequencies", "IBLR-ML (n_neighbors=5)", "PLR"]
    assert comparison.contenders[1].params == {"n_neighbors": 5}
    results = document["data_sets"][0]["results"]
    on_file = [fold["scores"]["hamming_loss"] for result in results for fold in result["folds"]]
    assert comparison.scores()["hamming_loss"].tolist() == on_file
    assert len(on_file) == 8
    assert comparison.problems(comparison.studies[0]) == [
        "PLR has finished 2 of 3 splits, so the tests leave it out."
    ]
    assert comparison.run(comparison.studies[0], comparison.contenders[0]).tally.confusion.sum() == 2 * 600


def test_a_version_1_file_resumes():
    """Fails if the data's digest or the way rows are split has changed."""
    earlier = load_comparison(VERSION_1)
    resumed = compare(data_of_version_1(), earlier.contenders, earlier.protocol, reuse=earlier)
    assert resumed.run_keys() == earlier.run_keys()
    assert not resumed.unfinished()


@pytest.mark.parametrize("path", [VERSION_1, VERSION_2], ids=["1", "2"])
def test_writing_a_file_again_keeps_all_that_it_says(path):
    earlier = load_comparison(path)
    again = opened(json.loads(saved.to_json(earlier)))
    pd.testing.assert_frame_equal(again.scores(), earlier.scores())
    assert to_markdown(again, list(METRICS)) == to_markdown(earlier, list(METRICS))
    assert (again.run_keys(), again.environments) == (earlier.run_keys(), earlier.environments)


def test_a_version_2_file_opens_without_its_estimator_and_keeps_what_cannot_be_refitted():
    earlier = load_comparison(VERSION_2)
    tuned, own = earlier.contenders
    assert (tuned.grid, tuned.tune_for) == ({"n_neighbors": [3, 9]}, "micro_f1")
    assert (own.key, own.estimator) == ("sklearn.tree.DecisionTreeClassifier", None)
    assert earlier.scores()["chosen"].str.startswith("n_neighbors=").tolist() == [True, True, False, False]
    for method, is_kept in ((own, True), (DecisionTreeClassifier(max_depth=2), False)):
        again = compare(data_of_version_1(), [tuned, method], earlier.protocol, reuse=earlier)
        is_same = again.scores()["fit_seconds"] == earlier.scores()["fit_seconds"]
        assert is_same.tolist() == [False, False, is_kept, is_kept]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"parameters": {"random_state": 1}}, "sets random_state itself"),
        ({"parameters": {"key": "br"}}, "cannot be set up"),
        ({"grid": {"text_columns": [1, 2]}}, "sets text_columns itself"),
        ({"key": "this.Anything"}, "never imported"),
    ],
)
def test_a_saved_method_that_cannot_be_run_keeps_its_scores_and_says_why(document, change, cause):
    document["methods"][2] |= change
    earlier = opened(document)
    resumed = compare(data_of_version_1(), earlier.contenders, earlier.protocol, reuse=earlier)
    assert len(resumed.scores()) == 8
    assert cause in resumed.problems(resumed.studies[0])[0]
    assert "this" not in sys.modules


def test_a_failure_is_saved_with_its_cause(small, monkeypatch):
    monkeypatch.setattr(METHODS["br"].estimator, "max_labels", 2)
    comparison = compare(small, ["br"])
    (run,) = opened(json.loads(saved.to_json(comparison))).runs.values()
    assert run.failure == next(iter(comparison.runs.values())).failure
    assert run.failure.label_limit == 2


def test_fields_methods_and_metrics_from_a_later_release_are_no_obstacle(document):
    document["comment"] = document["protocol"]["later"] = "new"
    document["methods"][0]["key"] = "later_method"
    document["data_sets"][0]["results"][0]["folds"][0]["scores"]["later_metric"] = 1
    assert len(opened(document).scores()) == 8


def test_a_newer_version_is_refused(document):
    with pytest.raises(DataError, match=r"newer CML Explorer, in format version 4.*Upgrade"):
        opened({"format": document["format"], "version": 4})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not JSON.*line 1"),
        (b'{\n"format": "cml-explorer-comparison",\n"vers', "not JSON.*line 3"),
        (b"[1, 2]", "not a saved comparison"),
        (b"[" * 100_000, "not a saved comparison"),
        (pickle.dumps({"format": saved.FORMAT, "version": 1}), "not a saved comparison"),
    ],
    ids=["empty", "cut short", "other JSON", "nested", "pickle"],
)
def test_other_content_is_refused(content, cause):
    with pytest.raises(DataError, match=cause):
        saved.from_json(content, "saved.json")


def test_a_missing_or_oversized_file_is_refused(tmp_path, monkeypatch):
    with pytest.raises(DataError, match="Cannot read"):
        load_comparison(tmp_path / "absent.json")
    monkeypatch.setattr(saved, "MAX_BYTES", 100)
    with pytest.raises(DataError, match="larger than"):
        load_comparison(VERSION_1)


def test_damage_is_located(document):
    document["data_sets"][0]["results"][1]["folds"][2]["split"] = -1
    with pytest.raises(DataError, match=r"data_sets.0.results.1.folds.2.split: .* greater than"):
        opened(document)


def test_a_damaged_file_is_refused_or_can_be_shown():
    rng, refused = random.Random(0), 0
    wrong = [None, "", "\ud800", -1, 0, 0.5, 10**400, float("nan"), True, [], [1], [{}], {}]
    for _ in range(200):
        parent = document = json.loads(rng.choice([VERSION_1, VERSION_2]).read_text())
        while True:
            key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
            if not (parent[key] and isinstance(parent[key], dict | list)) or rng.random() < 0.15:
                break
            parent = parent[key]
        parent[key] = rng.choice(wrong)
        try:
            comparison = opened(document)
        except DataError:
            refused += 1
            continue
        (to_markdown(comparison, ["log_loss"]) + to_latex(comparison, ["log_loss"])).encode()
        saved.to_json(comparison)
        if rng.random() < 0.1:
            main_figure(comparison, comparison.studies[0], ["log_loss"])
            curves_figure(comparison, comparison.studies[0], 0)
    assert 80 < refused < 200


def test_an_interrupted_write_leaves_the_old_file(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    path = tmp_path / "saved.json"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save_comparison(load_comparison(VERSION_1), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_table_names_the_release_of_its_scores_until_they_are_refitted():
    earlier = load_comparison(VERSION_1)
    assert "0.1.0" in to_markdown(earlier)
    assert "0.1.0" not in to_markdown(
        compare(data_of_version_1(), ["prior"], earlier.protocol, reuse=earlier)
    )
