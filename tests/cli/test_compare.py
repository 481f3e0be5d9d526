import io
from pathlib import Path

import pandas as pd
import pytest

from cml_core.data import load_sample
from cml_core.evaluation import Protocol, compare, experiment, load_comparison

QUICK = "compare hobbies --methods prior,br --folds 3"


@pytest.fixture
def trials(monkeypatch):
    """The trials that are run. Ctrl-C comes once `stop_after` of them have."""

    class Trials(list):
        stop_after = None

    seen, run_trial = Trials(), experiment.run_trial

    def counted(sides, trial):
        if len(seen) == seen.stop_after:
            raise KeyboardInterrupt
        seen.append(trial.spec.key)
        return run_trial(sides, trial)

    monkeypatch.setattr(experiment, "run_trial", counted)
    return seen


def test_it_prints_what_python_computes_with_progress_apart(command):
    expected = compare(load_sample("hobbies"), ["prior", "br"], Protocol(folds=3))
    ran = command(QUICK)
    assert (ran.status, "100%" in ran.err, "Comparing" in ran.out) == (0, True, False)
    assert expected.verdict("ranking_loss") in ran.out
    assert f"{expected.summary()['mean'][1]:.4f}" in ran.out
    results = command(f"{QUICK} --json").json["results"]
    assert [row["mean"] for row in results] == expected.summary()["mean"].tolist()
    assert [row["beats_baseline"] for row in results[:2]] == [None, True]
    folds = pd.read_csv(io.StringIO(command(f"{QUICK} --format folds").out))
    assert folds["brier"].tolist() == pytest.approx(expected.scores()["brier"].tolist())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--format markdown", "| Method | Hamming loss ↓ |"),
        ("--format latex", r"\toprule"),
        ("--format csv --metrics all", "hobbies,brier,BR,"),
        ("--sizes 30,60 --repeats 2", "hamming_loss by training size"),
        ("--train-rows 50 --repeats 2", "speaks of this data set only"),
        ("--protocol ordered", "one split cannot show"),
        ("digits --max-rows 90", "Mean ranks across 2 data sets"),
    ],
)
def test_formats_and_protocols(command, options, words):
    assert words in command(f"compare hobbies --methods prior,br {options}").out


def test_own_files_with_a_test_file_or_groups(command):
    data = load_sample("hobbies")
    table = pd.concat([data.features.assign(site=[f"s{row % 7}" for row in range(600)]), data.labels], axis=1)
    table[:400].to_csv("train.csv", index=False)
    table[400:].iloc[:, ::-1].to_csv("test.csv", index=False)
    start = "compare train.csv --labels last:8 --methods br"
    folds = pd.read_csv(io.StringIO(command(f"{start} --test test.csv --format folds").out))
    assert folds[["train_rows", "test_rows"]].to_numpy().tolist() == [[400, 200]]
    assert command(f"{start} --group-by site --json").json["protocol"]["kind"] == "grouped"
    assert "does not use --test" in command(f"{start} --test test.csv --protocol kfold").error


def test_free_text_is_used_on_request_and_a_leak_is_pointed_out(command):
    labels = load_sample("hobbies").labels[:120]
    notes = [
        f"person {row} says that they {'walk far' if hikes else 'stay home'}"
        for row, hikes in enumerate(labels["hiking"])
    ]
    table = pd.DataFrame(
        {"note": notes, "copy": labels["chess"], "hiking": labels["hiking"], "chess": labels["chess"]}
    )
    table.to_csv("notes.csv", index=False)
    line = "compare notes.csv --labels last:2 --methods br --folds 2 --json"
    without, with_text = command(line), command(f"{line} --text note")
    assert "'copy'" in without.err
    assert with_text.json["results"][0]["mean"] == 0 < without.json["results"][0]["mean"]


def test_an_interrupted_run_resumes_then_grows_and_reopens(command, trials):
    whole = command(f"{QUICK} --json").json
    trials.clear()
    trials.stop_after = 4
    interrupted = command(f"{QUICK} --save run.json")
    assert (interrupted.status, interrupted.out) == (130, "")
    assert len(load_comparison("run.json").scores()) == 4
    assert "finished 2 of 3 splits" in command("compare run.json").out

    trials.stop_after = None
    assert command("compare hobbies --save run.json --json").json == whole
    assert len(trials) == 6
    grown = command("compare hobbies --methods mlknn --save run.json --json").json
    assert trials[6:] == ["mlknn"] * 3
    assert command("compare run.json --json").json == grown
    assert {row["method"] for row in grown["results"]} == {"Frequencies", "BR", "ML-kNN"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("compare hobbies --folds 4 --save run.json", "other settings"),
        ("compare digits --save run.json", "hobbies, which is absent or has changed"),
        ("compare run.json --methods cmm", "opened by itself"),
    ],
)
def test_a_saved_comparison_is_never_overwritten_by_another(command, line, cause):
    command(f"{QUICK} --save run.json")
    before = Path("run.json").read_bytes()
    assert cause in command(line).error
    assert Path("run.json").read_bytes() == before


def test_another_file_is_never_overwritten(command):
    Path("notes.json").write_text("{}")
    assert "not a saved comparison" in command(f"{QUICK} --save notes.json").error
    assert Path("notes.json").read_text() == "{}"


def test_one_failure_is_a_note_and_all_failing_is_an_error(command, monkeypatch):
    monkeypatch.setattr("cml_core.methods.independent.BinaryRelevance.max_labels", 2)
    assert "BR failed on hobbies" in command(f"{QUICK} --json").json["problems"][0]
    assert "at most 2 labels" in command("compare hobbies --methods br").error


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--metrics accuracy", "no metric 'accuracy'"),
        ("--protocol holdout", "does not use folds"),
        ("--json --format csv", "not both"),
        ("--jobs 2 --scheduler unused", "not both"),
        ("--seed -1", "seed must be"),
    ],
)
def test_bad_options_are_refused(command, options, cause):
    assert cause in command(f"{QUICK} {options}").error
