import numpy as np

from cml_app.session import datasets
from cml_core.data import Dataset
from cml_core.methods import METHODS


def squares(figure):
    return [text for trace in figure.data if trace.hovertext for text in trace.hovertext]


def test_it_opens_on_binary_relevance_beside_the_cmm(visit):
    page = visit("methods")
    assert page.stressed() == ["BR", "CMM"] * 2 and page.numbers() == ["4", "4", "10", "8", "8", "36"]


def test_every_methods_graph_has_a_square_for_each_of_its_factors(visit):
    page = visit("methods", {"train": 50, "me.labels": '["hiking","camping","chess"]', "cmm_plus.n_trees": 5})
    keys = list(METHODS)
    for left, right in zip(keys[::2], [*keys[1::2], keys[0]], strict=False):
        variables = page.set({"me.left": left, "me.right": right}).run_python()
        for side in ("left", "right"):
            drawn = squares(page.figure(f"factor-graph-{side}"))
            assert len(drawn) == len(variables[side].of_member(0).factors), (left, right)
    assert (
        "extension"
        in page.set({"me.left": "cmm_plus"}).figure("factor-graph-left").layout.annotations[0].text
    )


def test_parameters_change_the_graph(visit):
    labels = '["hiking","camping","chess"]'
    page = visit("methods", {"me.left": "cc", "cc.order": "file", "cmm.max_pairs": 1, "me.labels": labels})
    chain = ["hiking", "camping<br>given hiking", "chess<br>given hiking, camping"]
    assert squares(page.figure("factor-graph-left")) == chain
    assert squares(page.figure("factor-graph-right")) == ["hiking", "camping", "chess", "hiking, camping"]
    assert r"f(y_{3} \mid x, y_{1}, y_{2})" in "".join(part.value for part in page.app.markdown)


def test_the_crfs_pairs_are_not_said_to_read_the_features(visit):
    page = visit("methods", {"me.left": "prior", "me.right": "crf", "train": 50})
    crf = page.run_python()["right"]
    formulas = {len(factor.labels): crf.factor_latex(factor) for factor in crf.factors}
    assert "x" in formulas[1] and "x" not in formulas[2] and crf.caption in page.text


def test_choices_made_here_reach_the_other_pages(visit):
    page = visit("methods", {"methods": '["iblr"]', "train": 100})
    page.app.toggle(key="use-cmm").set_value(True)
    page.run().set({"me.left": "iblr"}).app.number_input(key="iblr.n_neighbors").set_value(7)
    assert page.run().settings["methods"] == '["iblr","cmm"]'
    assert page.go("label_influence").run_python()["model"].n_neighbors == 7
    assert "iblr.n_neighbors" not in page.go("methods").click("defaults-iblr").settings


def test_a_method_that_would_be_too_costly_says_so(visit):
    rng, data = np.random.default_rng(0), datasets.sample("hobbies").take(slice(40))
    labels = data.labels.assign(**{f"tag {k}": (rng.random(40) < 0.2).astype(int) for k in range(50)})
    page = visit().upload(Dataset("many", data.features, labels)).set({"me.right": "pcl"}).go("methods")
    assert page.numbers()[-3:] == ["58", "58", "55"]


def test_the_snippet_gives_the_tables_counts(visit):
    page = visit("methods", {"me.tab": "costs", "ecc.n_chains": 3, "br.bags": 2})
    counts = page.run_python()["costs"].counts
    assert page.app.dataframe[0].value.Subproblems.tolist() == list(counts.values())
    assert (counts["ecc"], counts["br"]) == (24, 16)


def test_lead_finds_the_coupled_pairs_and_not_the_confounded_one(visit):
    page = visit("methods", {"me.tab": "lead"})
    assert page.numbers()[-3:] == ["2", "2", "0"]
    shown = page.app.dataframe[0].value
    assert set(zip(shown.Parent, shown.Child, strict=True)) == {
        tuple(arrow) for arrow in page.run_python()["network"].frame()[["Parent", "Child"]].to_numpy()
    }
    assert page.set({"lead.max_parents": 0}).app.dataframe[0].value.empty
