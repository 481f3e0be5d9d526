import numpy as np
import pytest

from cml_app.session import method_choice
from cml_core.inference import MeanField
from cml_core.inspection._mean_field.survey import digit_shown

DIGITS = {"data": "digits", "train": 200}


def model_and_row(page):
    variables = page.run_python()
    return variables["model"], variables["data"].features.iloc[[int(page.app.selectbox(key="row").value) - 1]]


def is_unmoved(page):
    shown = page.app.dataframe[0].value
    return np.allclose(shown["Own model"], shown.Result)


def traced(page):
    model, row = model_and_row(page)
    return MeanField(model.tables(row)).run(trace=True)


def test_it_opens_on_a_row_whose_segments_become_a_digit(visit):
    page = visit("mean_field", train=200)
    shown = page.app.dataframe[0].value
    assert (
        digit_shown(shown["Own model"] > 0.5) is None and (shown["True label"] == (shown.Result > 0.5)).all()
    )
    figure, run = page.figure("mean-field"), traced(page)
    assert np.allclose(figure.data[0].x, run.marginals[0], atol=1e-4)
    assert any(trace.type == "heatmap" for trace in figure.data)
    states = np.array([frame.data[0].x for frame in figure.frames])
    assert np.allclose(states[:15], run.trace.marginals[:15, 0], atol=1e-4)

    by_sweep = page.set({"mf.by": "sweep"}).figure("mean-field")
    assert np.allclose(by_sweep.frames[1].data[0].x, run.trace.marginals[7, 0], atol=1e-4)
    assert is_unmoved(page.set({"cmm.weight": 0.0}))


@pytest.mark.parametrize(
    "settings",
    [
        {"cmm.inference": "kl", "mf.start": "opposite", "cmm.weight": 0.03},
        {"mf.keep": 1, "mf.floor": 1e-6, "mf.start": "absent", "cmm.C": 10.0},
        {"mf.model": "fcl"},
        {"mf.model": "pcl"},
    ],
)
def test_the_snippet_gives_the_pages_probabilities(visit, settings):
    page = visit("mean_field", {"data": "hobbies", "train": 100, **settings})
    assert np.allclose(page.app.dataframe[0].value["Result"], page.run_python()["result"].run.final)


def test_one_updates_formula_gives_the_traced_value(visit):
    page = visit("mean_field", {**DIGITS, "mf.tab": "formula", "mf.label": "middle", "mf.sweep": 2})
    value = traced(page).trace.marginals[14, 0, 6]
    assert rf"\mathbf{{{value:.3f}}}" in page.app.latex[0].value
    assert page.figure("one-update").data[-1].x[-1] == pytest.approx(value, abs=1e-5)


def test_the_three_inferences_are_the_estimators_own(visit):
    page = visit("mean_field", {"data": "hobbies", "train": 100, "mf.tab": "compare", "cmm.weight": 0.3})
    shown, (model, row) = page.app.dataframe[0].value, model_and_row(page)
    for column, inference in (("Robust", "composite"), ("KL", "kl"), ("Exact", "exact")):
        model.set_params(weight=0.3, inference=inference)
        assert np.allclose(shown[column], model.predict_proba(row)[0], atol=1e-4)
    assert "Simulator's truth" in shown


def test_damage_hurts_kl_and_the_page_admits_that_kl_wins_without_it(visit):
    page = visit("mean_field", {**DIGITS, "mf.tab": "damage"})
    assert page.stressed() == ["KL", "robust"]
    variables = page.run_python()
    wrong = (variables["model"].predict(variables["test"].features) != variables["test"].labels).any(axis=1)
    assert page.app.dataframe[0].value.subset_loss[0] == pytest.approx(wrong.mean())
    assert page.set({"mf.floor": 1.0}).stressed() == ["KL"]


def test_the_survey_counts_what_the_model_does(visit):
    page = visit("mean_field", {**DIGITS, "mf.tab": "rows"})
    variables = page.run_python()
    model, test = variables["model"], variables["test"]
    changed = (model.predict(test.features) != (model.tables(test.features).unary > 0.5)).any(axis=1)
    assert page.numbers()[:2] == [f"{changed.mean():.0%}", "599"]
    assert len(page.app.dataframe[0].value) == changed.sum()
    errors = (model.predict(test.features) != test.labels).any(axis=1)
    assert page.set({"mf.kind": "errors"}).numbers()[0] == f"{errors.mean():.0%}"


def test_cmm_plus_is_marked_and_lists_its_likeliest_sets(visit):
    page = visit(
        "mean_field", {"data": "hobbies", "train": 100, "mf.model": "cmm_plus", "cmm_plus.n_trees": 5}
    )
    assert "this project's extension" in page.text
    shown, (model, row) = page.app.dataframe[0].value, model_and_row(page)
    assert np.allclose(shown["After blending"], model.predict_proba(row)[0], atol=1e-5)

    page.set({"mf.tab": "sets"})
    shown, (model, row) = page.app.dataframe[0].value, model_and_row(page)
    assert "this project's extension" in page.sentence()
    assert np.allclose(shown.Probability, model.label_sets(row).likeliest(8)[1][0])
    mode = model.set_params(loss="subset").predict(row)[0]
    assert shown.Labels[0] == "; ".join(np.array(model.label_names_)[mode == 1])


def test_lambda_is_one_setting_with_the_methods_page(visit):
    page = visit("mean_field", {"data": "hobbies", "train": 50, "cmm.weight": 0.3, "cmm.inference": "kl"})
    assert page.run_python()["result"].run.field.is_kl
    assert page.call(method_choice.parameters, "cmm") == {"weight": 0.3, "inference": "kl"}
    page.app.select_slider(key="cmm.weight").set_value(3.0)
    assert page.run().call(method_choice.parameters, "cmm")["weight"] == 3
    page.go("methods").call(method_choice.set_parameters, "cmm", {"weight": 0.0})
    assert is_unmoved(page.go("mean_field"))
    assert "λ = 0." in page.set({"jt.also": '["mean_field"]'}).go("joint_tables").text


def test_exact_inference_is_shown_and_said(visit):
    page = visit("mean_field", {"data": "hobbies", "train": 50, "cmm.inference": "exact"})
    model, row = model_and_row(page)
    exact = model.set_params(inference="exact").predict_proba(row)[0]
    assert np.allclose(page.app.dataframe[0].value.Exact, exact, atol=1e-4)
    assert "predicts by exact inference" in page.set({"jt.also": '["mean_field"]'}).go("joint_tables").text
