from html import escape
from pathlib import Path

import pytest

from cml_core.evaluation import load_comparison
from cml_core.export import html_report
from cml_core.io import load_uploads


def test_it_compares_or_takes_a_saved_comparison(command):
    assert command("report hobbies --methods prior,br").status == 0
    assert "Cross-validation: 5 folds" in Path("report.html").read_text(encoding="utf-8")
    command("compare hobbies --methods prior,br --sizes 30,60 --repeats 2 --save run.json")
    assert command("report hobbies --comparison run.json --metrics jaccard --output curve.html").status == 0
    html = Path("curve.html").read_text(encoding="utf-8")
    assert escape(load_comparison("run.json").verdict("jaccard")) in html
    assert "<td>hiking</td><td>camping</td>" in html and "<td>features: age</td>" in html
    assert "other data" in command("report digits --comparison run.json").error


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("report hobbies --output absent/report.html", "no folder absent"),
        ("report data.csv --output data.csv", "one of the input files"),
        ("report hobbies --methods br --comparison run.json", "not both"),
    ],
)
def test_it_refuses_before_the_work(command, line, cause):
    assert cause in command(line).error


def test_its_notes_name_no_flag():
    data = load_uploads({"t.csv": b"x,a,b\n1,x,\n2,,x\n3,x,x\n"}, labels="a,b")
    assert "(--blank unknown)" in data.notes[0]
    assert "If it means not known, say so.</li>" in html_report(data, None, None)
