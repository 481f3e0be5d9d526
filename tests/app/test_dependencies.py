import numpy as np
import plotly.io
import pytest

from cml_app import navigation
from cml_app.session import datasets, dependence
from cml_core.data import Dataset
from tests.inspection.tagged import tickets

TABS = ("pair", "all", "labels", "rules")


def arcs(page):
    return set(map(tuple, page.figure("dependence-map").data[-2].customdata))


def test_it_opens_on_the_strongest_pair_with_the_truth(visit):
    page = visit("dependencies")
    assert "2 are linked directly; the features explain 1" in page.sentence()
    assert "hiking and camping meet in 166 rows" in page.sentence("pair")
    assert "attract each other" in page.sentence("pair")
    assert arcs(page) == {(0, 1), (2, 3)}
    assert arcs(page.set({"dep.layer": "all"})) == {(0, 1), (2, 3), (4, 5)}


def test_the_list_opens_a_pair(visit):
    page = visit("dependencies")
    button = page.app.get_by_key("pair-list").button[-1]
    assert "(age)" in button.label
    assert "gardening and bridge meet" in page.click(button.key).sentence("pair")
    assert page.figure("pair-in-like-rows").layout.xaxis.title.text == "age"


@pytest.mark.parametrize("tab", ["network", "method"])
def test_released_links_to_tabs_open_their_content(visit, tab):
    page = visit("dependencies", {"dep.tab": tab})
    [method] = [part for part in page.app.get("expander") + page.app.get("status") if "tested" in part.label]
    assert arcs(page) and method.proto.expanded == (tab == "method")


def test_tagged_text_keeps_the_counts_unless_told_not_to(visit):
    page = visit().upload(tickets(600)).go("dependencies")
    assert "the number of labels in a row" in page.sentence()
    assert "Telling words" in page.app.dataframe[0].value
    assert "the number of labels in a row" not in page.set({"dep.counts": "no"}).sentence()


def test_labels_without_features_are_still_mapped(visit):
    data = datasets.sample("hobbies")
    page = visit().upload(Dataset("bare", data.features[[]], data.labels)).go("dependencies")
    assert "No feature is in use" in page.text and "3 are linked directly" in page.sentence()


def test_the_rows_behind_a_cell_are_those_rows(visit):
    page = visit("dependencies", {"a": "bridge", "b": "hiking", "dep.cell": "10"})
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
    assert page.figure("dependence-map").data == plotly.io.from_json(variables["figure"].to_json()).data


@pytest.mark.parametrize("kind", ["direct link", "not explained by this model"])
def test_pairs_are_filtered_by_reason_and_name(visit, kind):
    page = visit("dependencies", {"dep.tab": "all", "dep.verdict": kind, "dep.find": "YOGA"})
    assert page.app.dataframe[0].value.b.tolist() == ["clubbing"]


def test_choosing_a_pair_or_a_level_refits_nothing(visit, monkeypatch):
    page = visit("dependencies")
    monkeypatch.delattr(dependence, "dependencies")
    page.set({"a": "chess", "b": "bridge", "dep.fdr": 0.01})
    assert page.sentence("pair").startswith("chess and bridge")


@pytest.mark.parametrize("tab", TABS)
def test_constant_duplicate_and_oddly_named_labels_break_no_tab(visit, tab):
    data = datasets.sample("hobbies").take(slice(60))
    labels = data.labels[["chess"]].assign(**{"12": 0, "*a*": data.labels.chess, "<b>x</b>": 1, "?": np.nan})
    page = visit().upload(Dataset("odd", data.features, labels)).go("dependencies").set({"dep.tab": tab})
    assert page.sentence("pair").startswith("chess and *a* meet")
    assert "12 never varies" in page.set(a="12", b="<b>x</b>").sentence("pair")
    assert "never known in the same row" in page.set(a="?").sentence("pair")
    assert not page.errors


def test_large_data_is_cut_down_and_the_page_says_so(visit, monkeypatch):
    monkeypatch.setattr(
        navigation.module("dependencies"), "seconds_to_test", lambda data, rows, labels, learner: rows / 18
    )
    page = visit("dependencies", {"dep.tab": "all"})
    assert "Tested on a random 500 of 600 rows. All would take about 35 seconds." in page.text
    assert np.allclose(
        page.app.dataframe[0].value.sort_index().phi, page.run_python()["result"].frame().sort_index().phi
    )
    assert "Tested on 600 rows." in page.set({"dep.rows": 600}).text


def test_many_labels_are_searched_by_name(visit):
    rng = np.random.default_rng(0)
    data = datasets.sample("hobbies").take(slice(200))
    labels = data.labels.assign(**{f"tag {k}": (rng.random(200) < 0.2).astype(int) for k in range(70)})
    page = visit().upload(Dataset("many", data.features, labels)).go("dependencies")

    def shown():
        return page.figure("dependence-map").layout.yaxis.ticktext

    assert "hiking" in shown() and f"Left out: {78 - len(shown())} labels" in page.text
    page.set({"dep.focus": '["tag 69"]', "dep.show": 30})
    assert len(shown()) == 30 and "tag 69" in shown()


def test_one_label_or_no_features_gets_a_reason(visit):
    assert "at least two labels" in visit("dependencies", labels='["chess"]').errors[0]
    everything = str(list(datasets.sample("hobbies").features.columns)).replace("'", '"')
    assert "Every feature is hidden" in visit("dependencies", {"dep.hide": everything}).errors[0]
