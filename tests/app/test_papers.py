from dataclasses import replace

import pytest

from cml_core import Protocol, compare, load_sample
from cml_core.evaluation import PAPERS, experiment
from cml_core.evaluation.saved import to_json

ZHANG = PAPERS["zhang-schneider"]


def open_saved(visitor, comparison):
    visitor.app.file_uploader[0].upload("run.json", to_json(comparison).encode())
    return visitor.run()


@pytest.mark.parametrize("paper", PAPERS.values(), ids=PAPERS)
def test_it_opens_on_stored_results_without_fitting_and_says_so(visit, paper, monkeypatch):
    monkeypatch.delattr(experiment, "run_trial")
    visitor, stored = visit("papers", paper=paper.key), paper.stored()
    assert f"cml-explorer reproduce {paper.key}" in visitor.text
    assert visitor.sentence() == paper.summary(stored)
    assert all(claim.evidence in visitor.text for claim in paper.judge(stored))
    assert len(visitor.run_python()["figure"].data) == len(visitor.figure("papers").data)


def test_a_data_set_has_our_figures_beside_the_published_ones(visit):
    text = visit("papers", {"paper.set": "emotions"}).text
    row = next(line for line in text.splitlines() if line.startswith("| CMM |")).split(" | ")
    assert row[1].startswith(f"{ZHANG.stored().table().loc['emotions', 'CMM']:.4f}")
    assert row[2] == "0.2163"


def test_a_saved_reproduction_opens_under_its_paper_with_its_data_sets_named(visit):
    stored = PAPERS["cheng-huellermeier"].stored()
    visitor = open_saved(visit("papers"), replace(stored, studies=stored.studies[1:3]))
    assert "run.json" in visitor.text
    assert visitor.app.button_group(key="paper.set").options == ["All data sets", "genbase", "scene"]
    assert "run.json" not in visitor.click("stored").text
    other = compare(load_sample("hobbies"), ["prior"], Protocol("holdout"))
    assert "Compare" in open_saved(visitor, other).errors[0]
