import pytest

from cml_core.evaluation import PAPERS, load_comparison
from cml_core.io import load_sample


def test_zhang_schneider_prints_ours_beside_the_papers(command, data_dir):
    line = "reproduce zhang-schneider --only emotions --repeats 3 --jobs 1 --save run.json"
    out = command(line).out
    assert "Paper" in out
    assert "0.2163" in next(row for row in out.splitlines() if row.startswith("CMM "))
    assert "CC falls behind at ranking" in out
    found = command(f"{line} --json").json
    assert found["protocol"]["empty_rows"] == "correct"
    assert len(found["results"]) == 7 * 4
    (ours,) = (row for row in found["results"] if (row["method"], row["metric"]) == ("CMM", "hamming_loss"))
    assert ours["mean"] == pytest.approx(found["published"]["emotions"]["CMM"]["hamming_loss"], abs=0.02)
    # The Papers page's stored results must still be what the command measures.
    now, stored = (
        each.scores() for each in (load_comparison("run.json"), PAPERS["zhang-schneider"].stored())
    )
    stored = stored.query("data_set == 'emotions' and split < 3")
    assert now["ranking_loss"].tolist() == pytest.approx(stored["ranking_loss"].tolist(), abs=0.005)


def test_cheng_huellermeier_takes_further_files_and_runs_the_two_step_test(command):
    for name, rows in (("first", slice(60)), ("second", slice(60, 120))):
        part = load_sample("hobbies").take(rows).most_frequent_labels(3)
        part.features.join(part.labels).to_csv(f"{name}.csv", index=False)
    line = "reproduce cheng-huellermeier first.csv second.csv --labels last:3 --only= --repeats 1 --jobs 1"
    found = command(f"{line} --json").json
    assert (found["protocol"]["folds"], found["protocol"]["empty_rows"]) == (10, "error")
    assert [len(test["mean_ranks"]) for test in found["across_data_sets"].values()] == [5] * 5
    assert found["published"] == {}
    assert {claim["outcome"] for claim in found["claims"] if "two-step" in claim["claim"]} == {"inconclusive"}


def test_a_missing_benchmark_says_how_to_supply_it(command, tmp_path, monkeypatch):
    monkeypatch.setenv("CML_DATA_DIR", str(tmp_path))
    assert "CML_DATA_DIR" in command("reproduce zhang-schneider --only emotions").error


def test_unknown_papers_and_data_sets_are_refused(command):
    assert "zhang-schneider" in command("reproduce smith").error
    assert "does not use 'flags'" in command("reproduce zhang-schneider --only flags").error
