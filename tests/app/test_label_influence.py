import numpy as np
import pytest
from scipy.special import expit

from cml_app.session import method_choice
from cml_core import load_sample, make_model, score

HOBBIES = {"data": "hobbies", "a": "gardening", "b": "bridge", "row": 3}
ROW = load_sample("hobbies").features.iloc[[2]]


def test_the_axes_say_which_is_evidence_and_the_sentence_reads_that_cell(visit):
    page = visit("label_influence", {**HOBBIES, "li.unit": "neighbour", "iblr.n_neighbors": 5})
    variables, layout = page.run_python(), page.figure("coefficients").layout
    assert layout.yaxis.title.text.startswith("Evidence") and layout.xaxis.title.text.startswith("Target")
    assert variables["model"].n_neighbors == 5
    per_neighbour = variables["model"].coefficients_.loc["bridge", "gardening"] / 5
    assert page.stressed() == ["gardening", "bridge"] and f"{per_neighbour:+.2f}" in page.numbers()
    assert np.allclose(page.app.dataframe[0].value.low, variables["result"].low.ravel())
    assert "Simulated truth" in page.text and "Simulated truth" not in page.set(a="chess").text


def test_a_cell_that_is_not_sure_still_has_its_number(visit):
    page = visit("label_influence", {**HOBBIES, "li.model": "iblr_plus"})
    written = [text.replace("−", "-") for text in page.figure("coefficients").data[1].text]
    table = page.app.dataframe[0].value
    assert (
        np.allclose(np.array(written, float), table.coefficient, atol=0.005) and not table.excludes_zero.all()
    )


def test_the_diagonal_can_be_chosen_without_losing_the_pair(visit):
    page = visit("label_influence", HOBBIES)
    page.app.selectbox(key="li.evidence").select("bridge")
    assert page.run().stressed() == ["bridge", "bridge"]
    page.app.selectbox(key="li.target").select("chess")
    assert (page.run().settings["a"], page.settings["b"]) == ("bridge", "chess")


@pytest.mark.parametrize("settings", [{}, {"li.model": "iblr_plus", "iblr_plus.weights": "distance"}])
def test_the_waterfall_ends_at_the_models_probability(visit, settings):
    page = visit("label_influence", {**HOBBIES, "li.tab": "prediction", **settings})
    probability = page.run_python()["model"].predict_proba(ROW)[0, 5]
    assert expit(page.figure("waterfall").data[-1].x[-1]) == pytest.approx(probability)
    assert f"{probability:.2f}" in page.stressed()


def test_the_neighbours_are_the_models(visit):
    page = visit("label_influence", {**HOBBIES, "li.tab": "neighbours", "iblr.n_neighbors": 3})
    shown, variables = page.app.dataframe[0].value, page.run_python()
    found = variables["model"].neighbours(ROW)
    assert np.allclose(shown.Distance, found.distances[0])
    having = variables["train"].labels.bridge.iloc[found.indices[0]].sum()
    assert page.numbers()[:2] == [str(having), "3"]


def test_the_three_methods_use_the_same_k(visit):
    page = visit("label_influence", {**HOBBIES, "li.tab": "methods", "iblr.n_neighbors": 20})
    variables = page.run_python()
    train, test = variables["train"], variables["test"]
    model = make_model("mlknn", n_neighbors=20).fit(train.features, train.labels)
    expected = score(test.labels, model.predict(test.features), model.predict_proba(test.features))
    assert f"ML-kNN {expected['hamming_loss']:.3f}" in page.sentence()
    drawn = {trace.name: trace.x for trace in page.figure("three-neighbour-methods").data}
    assert np.allclose(drawn["ML-kNN"], model.predict_proba(ROW)[0])


def test_k_is_one_setting_with_the_methods_page(visit):
    page = visit(
        "label_influence",
        {**HOBBIES, "li.tab": "neighbours", "iblr.n_neighbors": 3, "iblr.weights": "distance"},
    )
    assert page.call(method_choice.parameters, "iblr") == {"n_neighbors": 3, "weights": "distance"}
    page.app.select_slider(key="iblr.n_neighbors").set_value(20)
    assert page.run().call(method_choice.parameters, "iblr")["n_neighbors"] == 20
    page.go("methods").call(method_choice.set_parameters, "iblr", {"n_neighbors": 7})
    assert len(page.go("label_influence").app.dataframe[0].value) == 7
