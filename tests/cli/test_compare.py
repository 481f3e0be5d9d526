import errno
import importlib
import io
import sys
import tempfile
import threading
from pathlib import Path

import pandas as pd
import pytest

from cml_app.cli import main, output, running
from cml_core import SettingError
from cml_core.evaluation import Protocol, compare, experiment, load_comparison
from cml_core.io import load_sample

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
        ("--format differences", "hobbies,ranking_loss,Frequencies,BR,-0."),
        ("--goal f1 --by metric", "Macro F1 (higher is better)"),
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
    assert "no feature column 'site'" in command(f"{start} --group-by site --role site=drop").error
    assert "does not use --test" in command(f"{start} --test test.csv --protocol kfold").error


def test_free_text_is_used_and_a_leak_is_left_out(command):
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
    usual, with_copy = command(line), command(f"{line} --role copy=number")
    assert "'copy'" in usual.err
    # The text gives hiking away, so only chess is missed: about 40% of the rows, on one label of two.
    assert usual.json["results"][0]["mean"] == pytest.approx(0.2, abs=0.05)
    assert with_copy.json["results"][0]["mean"] == 0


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


def test_two_runs_with_one_file_both_keep_their_results(command, monkeypatch):
    second = threading.Thread(
        target=main, args=(["compare", "hobbies", "--methods=br", "--jobs=1", "--save=run.json"],)
    )
    waiting, run_trial = threading.Event(), experiment.run_trial

    def start_the_second(sides, trial):
        if second.ident is None:
            second.start()
            assert waiting.wait(300)
        return run_trial(sides, trial)

    monkeypatch.setattr(running, "note", lambda text: "Another run" in text and waiting.set())
    monkeypatch.setattr(experiment, "run_trial", start_the_second)
    assert command("compare hobbies --methods prior --folds 2 --save run.json").status == 0
    second.join()
    assert load_comparison("run.json").scores()["method"].tolist() == ["Frequencies"] * 2 + ["BR"] * 2


def test_fits_outlive_an_interruption_or_a_full_disk_without_save(command, trials, monkeypatch, tmp_path):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    trials.stop_after = 2
    assert len(load_comparison(command(QUICK).err.split("--save ")[1].strip()).scores()) == 2
    trials.stop_after = None
    monkeypatch.setattr(output, "write_stdout", full)
    ran = command(QUICK)
    assert ran.status == 1
    assert len(load_comparison(ran.err.split("--save ")[1].splitlines()[0]).scores()) == 6


def test_output_is_whole_in_a_code_page_and_through_short_writes(monkeypatch):
    class Dribble(io.BytesIO):
        def write(self, content):
            return super().write(content[:7])

    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := Dribble(), "cp1252"))
    assert main(QUICK.split()) == 0
    assert "Hamming loss (lower)" in written.getvalue().decode("cp1252")
    assert "seconds for one split" in written.getvalue().decode("cp1252")


def test_no_input_is_a_destination(tmp_path):
    for name in ("data.csv", "labels.xml", "old.csv"):
        (tmp_path / name).touch()
    (tmp_path / "link.csv").hardlink_to(tmp_path / "data.csv")
    sources = [tmp_path / "data.csv", None, "a,b," * 200]
    output.check_destination(tmp_path / "old.csv", sources)
    for name in ("data.csv", "link.csv", "labels.xml"):
        with pytest.raises(SettingError, match="one of the input files"):
            output.check_destination(tmp_path / name, sources)


def test_an_estimator_of_ones_own_is_tuned_saved_and_run_again_once_its_code_changes(command, monkeypatch):
    def write(neighbours):
        source = "from sklearn.neighbors import KNeighborsClassifier as K\nclass Near(K): pass\n"
        Path("my_near.py").write_text(f"{source}def make(): return Near({neighbours})\n")
        monkeypatch.delitem(sys.modules, "my_near", raising=False)
        importlib.invalidate_caches()

    monkeypatch.setattr(sys, "path", sys.path.copy())
    line = "compare hobbies --folds 2 --jobs 1 --save run.json --json --methods my_near.make"
    write(3)
    found = command(f"{line},my_near.Near:n_neighbors=1/15").json
    assert [method["name"] for method in found["methods"]] == ["make", "Near (n_neighbors=1/15)"]
    assert [each["chosen"] for each in found["chosen"]] == ["n_neighbors=15"] * 2
    del sys.modules["my_near"]
    assert command("compare hobbies --save run.json --json").json == found
    assert "my_near" not in sys.modules
    write(30)
    assert command(line).json["methods"][-1]["name"] == "make (2)"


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
        ("--methods absent_module.Class", "must be in this folder, or on PYTHONPATH"),
        ("--methods sklearn.svm.SVC", "takes one label only"),
        ("--seed -1", "seed must be"),
    ],
)
def test_bad_options_are_refused(command, options, cause):
    assert cause in command(f"{QUICK} {options}").error
