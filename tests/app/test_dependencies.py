import numpy as np
import plotly.io
import pytest

from cml_app.session import datasets, dependence
from cml_core import inspection
from cml_core.data import Dataset
from tests.inspection.tagged import tickets
from tests.inspection.test_dependencies import captions, lines

TABS = ("pair", "all", "labels", "rules")


def links(page):
    return lines(page.figure("label-network"))


def test_it_opens_on_the_strongest_pair_with_the_truth(visit):
    page = visit("dependencies")
    assert page.sentence() == inspection.dependencies(datasets.sample("hobbies")).summary()
    assert "hiking" in page.sentence("pair") and "attract each other" in page.sentence("pair")
    assert links(page) == {(0, 1), (2, 3)}
    assert links(page.set({"dep.layer": "all"})) == {(0, 1), (2, 3), (4, 5)}


def test_tagged_text_keeps_the_counts_unless_told_not_to(visit):
    page = visit().upload(tickets(600)).go("dependencies")
    assert links(page) == {(0, 1)}
    assert len(links(page.set({"dep.counts": "no"}))) > 10


def test_labels_without_features_have_a_network(visit):
    data = datasets.sample("hobbies")
    page = visit().upload(Dataset("bare", data.features[[]], data.labels)).go("dependencies")
    assert links(page) == {(0, 1), (2, 3), (4, 5)}


def test_a_hidden_cause_comes_with_its_rows_and_segments_with_their_differences(visit):
    page = visit("dependencies", {"data": "sandbox", "sim.hidden": 2.5})
    assert page.app.dataframe[0].value.Score.is_monotonic_decreasing
    assert list(page.set({"dep.by": "age"}).app.dataframe[0].value)[-1] == "q_value"


def test_the_rows_behind_a_cell_are_those_rows(visit):
    page = visit("dependencies", {"a": "bridge", "b": "hiking", "dep.tab": "pair", "dep.cell": "10"})
    labels = datasets.sample("hobbies").labels
    expected = np.flatnonzero((labels.bridge == 1) & (labels.hiking == 0)) + 1
    assert page.app.dataframe[0].value.Row.tolist() == [f"Row {number}" for number in expected]


def test_the_snippet_gives_the_pages_figures(visit):
    page = visit(
        "dependencies", {"dep.hide": '["age"]', "dep.tab": "all", "labels": '["bridge","gardening","chess"]'}
    )
    shown, variables = page.app.dataframe[0].value.sort_index(), page.run_python()
    assert len(shown) == 3
    assert np.allclose(shown.residual_q, variables["result"].frame().sort_index().residual_q)
    assert page.figure("label-network").data == plotly.io.from_json(variables["figure"].to_json()).data


def test_pairs_are_filtered_by_reason_and_name(visit):
    page = visit("dependencies", {"dep.tab": "all", "dep.verdict": "direct link", "dep.find": "YOGA"})
    assert page.app.dataframe[0].value.b.tolist() == ["clubbing"]


def test_choosing_a_pair_or_a_level_refits_nothing(visit, monkeypatch):
    page = visit("dependencies")
    monkeypatch.delattr(dependence, "dependencies")
    page.set({"a": "chess", "b": "bridge", "dep.fdr": 0.01})
    assert "rows with chess" in page.sentence("pair")


@pytest.mark.parametrize("tab", TABS)
def test_constant_duplicate_and_oddly_named_labels_break_no_tab(visit, tab):
    data = datasets.sample("hobbies").take(slice(60))
    labels = data.labels[["chess"]].assign(**{"12": 0, "*a*": data.labels.chess, "<b>x</b>": 1, "?": np.nan})
    page = visit().upload(Dataset("odd", data.features, labels)).go("dependencies").set({"dep.tab": tab})
    assert "odds of *a*" in page.sentence("pair")
    assert "12 never varies" in page.set(a="12", b="<b>x</b>").sentence("pair")
    assert "never known in the same row" in page.set(a="?").sentence("pair")
    assert not page.errors


def test_many_labels_are_searched_by_name(visit):
    rng = np.random.default_rng(0)
    data = datasets.sample("hobbies").take(slice(200))
    labels = data.labels.assign(**{f"tag {k}": (rng.random(200) < 0.2).astype(int) for k in range(70)})
    page = visit().upload(Dataset("many", data.features, labels)).go("dependencies")

    assert len(captions(page.figure("label-network"))) == 78
    assert set(captions(page.set({"dep.focus": '["hiking"]'}).figure("label-network"))) == {
        "hiking",
        "camping",
    }


def test_one_label_gets_a_reason(visit):
    assert "at least two labels" in visit("dependencies", labels='["chess"]').errors[0]
