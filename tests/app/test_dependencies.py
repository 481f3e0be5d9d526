import numpy as np
import pytest

from cml_app import navigation
from cml_app.session import datasets, dependence
from cml_core.data import Dataset

TABS = ("pair", "network", "all", "rules", "method")


def test_it_opens_on_the_strongest_pair_with_the_truth(visit):
    page = visit("dependencies")
    assert "2 are not explained by this model and 1 is explained" in page.sentence()
    assert "hiking and camping meet in 166 rows" in page.sentence("pair")
    assert "attract each other" in page.sentence("pair")
    left, right = (trace for trace in page.figure("dependence-heatmaps").data if trace.type == "heatmap")
    assert left.coloraxis == right.coloraxis


def test_the_rows_behind_a_cell_are_those_rows(visit):
    page = visit("dependencies", {"a": "bridge", "b": "hiking", "dep.cell": "10"})
    labels = datasets.sample("hobbies").labels
    expected = np.flatnonzero((labels.bridge == 1) & (labels.hiking == 0)) + 1
    assert page.app.dataframe[0].value.index.tolist() == expected.tolist()


def test_the_snippet_gives_the_pages_figures(visit):
    page = visit(
        "dependencies", {"dep.hide": '["age"]', "dep.tab": "all", "labels": '["bridge","gardening","chess"]'}
    )
    shown, variables = page.app.dataframe[0].value.sort_index(), page.run_python()
    assert len(shown) == 3
    assert np.allclose(shown.residual_q, variables["result"].pairs.residual_q)
    assert np.allclose(shown.phi, variables["result"].pairs.phi)


def test_pairs_are_filtered_by_verdict_and_name(visit):
    page = visit(
        "dependencies", {"dep.tab": "all", "dep.verdict": "not explained by this model", "dep.find": "YOGA"}
    )
    assert page.app.dataframe[0].value.b.tolist() == ["clubbing"]


def test_choosing_a_pair_or_a_level_refits_nothing(visit, monkeypatch):
    page = visit("dependencies")
    monkeypatch.delattr(dependence, "dependencies")
    page.set({"a": "chess", "b": "bridge", "dep.fdr": 0.01})
    assert page.sentence("pair").startswith("chess and bridge")


@pytest.mark.parametrize("tab", TABS)
def test_constant_duplicate_and_oddly_named_labels_break_no_tab(visit, tab):
    data = datasets.sample("hobbies").take(slice(60))
    labels = data.labels[["chess"]].assign(**{"12": 0, "*a*": data.labels.chess, "<b>x</b>": 1})
    page = visit().upload(Dataset("odd", data.features, labels)).go("dependencies").set({"dep.tab": tab})
    assert page.sentence("pair").startswith("chess and *a* meet")
    assert "12 never varies" in page.set(a="12", b="<b>x</b>").sentence("pair")
    assert not page.errors


def test_large_data_is_cut_down_and_the_page_says_so(visit, monkeypatch):
    monkeypatch.setattr(
        navigation.module("dependencies"), "seconds_to_test", lambda data, rows, labels, learner: rows / 20
    )
    page = visit("dependencies", {"dep.tab": "all"})
    assert "Tested on a random 500 of 600 rows. All would take about 30 seconds." in page.text
    assert np.allclose(page.app.dataframe[0].value.sort_index().phi, page.run_python()["result"].pairs.phi)
    assert "Tested on 600 rows." in page.set({"dep.rows": 600}).text


def test_many_labels_are_searched_by_name(visit):
    rng = np.random.default_rng(0)
    data = datasets.sample("hobbies").take(slice(200))
    labels = data.labels.assign(**{f"tag {k}": (rng.random(200) < 0.2).astype(int) for k in range(70)})
    page = visit().upload(Dataset("many", data.features, labels)).go("dependencies")

    def shown():
        return page.figure("dependence-heatmaps").layout.yaxis.ticktext

    assert len(shown()) == 12 and "hiking" in shown()
    page.set({"dep.focus": '["tag 69"]', "dep.show": 30})
    assert len(shown()) == 30 and "tag 69" in shown()


def test_one_label_or_no_features_gets_a_reason(visit):
    assert "at least two labels" in visit("dependencies", labels='["chess"]').errors[0]
    everything = str(list(datasets.sample("hobbies").features.columns)).replace("'", '"')
    assert "Every feature is hidden" in visit("dependencies", {"dep.hide": everything}).errors[0]
