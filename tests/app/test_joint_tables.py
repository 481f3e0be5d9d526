import numpy as np
import pandas as pd
import pytest

from cml_app.session import datasets
from cml_core.data import Dataset
from cml_core.data.simulation import Dials, Truth


def row_of(page):
    return datasets.sample("hobbies").features.iloc[[int(page.settings["row"]) - 1]]


def test_the_tables_are_the_models_with_the_first_label_down_the_side(visit):
    page = visit("joint_tables", {"jt.also": '["counts","truth"]'}, a="clubbing", b="sunrise yoga")
    shown, variables, row = page.app.dataframe[0].value, page.run_python(), row_of(page)
    model, labels = variables["model"], variables["train"].labels
    tables = model.tables(row)
    ratios, shown = shown["Log odds ratio"], shown.drop(columns="Log odds ratio")
    assert ratios["Fitted table"] < -1 and ratios["Mean field, Qi·Qj"] == pytest.approx(0, abs=1e-6)
    assert page.stressed()[:2] == ["clubbing", "sunrise yoga"]
    assert page.numbers()[0] == f"{ratios['Fitted table']:+.2f}"
    assert np.allclose(shown.loc["Fitted table"], tables.pairwise[0, 3, 2].ravel(), atol=1e-5)
    assert shown.loc["If independent", "Both"] == pytest.approx(tables.unary[0, [2, 3]].prod(), abs=1e-5)
    final = model.predict_proba(row)[0]
    assert shown.loc["Mean field, Qi·Qj", "Only the first"] == pytest.approx(
        final[3] * (1 - final[2]), abs=1e-5
    )
    assert shown.loc["Training counts", "Only the first"] == (labels.clubbing > labels["sunrise yoga"]).sum()
    assert np.allclose(shown.loc["Simulator's truth"], Truth(Dials()).tables(row)[0, 3, 2].ravel())
    drawn = [trace.text for trace in page.figure("pair-tables").data if trace.type == "scatter"]
    titles = ["Fitted table", "If independent", "Training counts", "Simulator's truth"]
    assert np.allclose(np.array(drawn, float), shown.loc[titles], atol=1e-3)


def test_a_supposition_moves_the_coupled_partner(visit):
    page = visit("joint_tables", {"jt.tab": "what_if", "a": "hiking", "b": "camping"})
    assert page.stressed()[:2] == ["hiking", "camping"]
    before, if_present = map(float, page.numbers()[:2])
    table = page.run_python()["model"].tables(row_of(page)).pairwise[0, 0, 1:, 1]
    assert np.allclose(page.app.dataframe[0].value["If present"], table[:, 1] / table.sum(axis=1), atol=1e-5)
    assert float(page.set({"jt.given": "absent"}).numbers()[1]) < before < if_present


def test_age_is_offered_for_the_pair_that_follows_it_and_moves_their_table(visit):
    page = visit("joint_tables", {"jt.tab": "feature", "a": "gardening", "b": "bridge"})
    assert page.stressed()[0] == "age"
    curve, variables = page.app.dataframe[0].value, page.run_python()
    assert curve.Both.iloc[0] < 0.1 < 0.9 < curve.Both.iloc[-1]
    moved = variables["model"].tables(row_of(page).assign(age=float(curve.index[3])))
    assert np.allclose(curve.iloc[3], moved.pairwise[0, 4, 5].ravel(), atol=1e-5)


def test_only_the_coupled_pairs_beat_their_own_marginals(visit):
    page = visit(
        "joint_tables", {"jt.tab": "gain", "jt.baseline": "marginals", "data": "sandbox", "sim.rows": 1500}
    )
    shown = page.app.dataframe[0].value
    assert sorted(shown.simulated_truth[shown.verdict == "better"]) == ["attract", "repel"]


def test_with_many_labels_it_shows_which_pairs_have_a_table(visit):
    rng, data = np.random.default_rng(0), datasets.sample("hobbies").take(slice(150))
    labels = data.labels.assign(**{f"tag {k}": (rng.random(150) < 0.2).astype(int) for k in range(22)})
    page = visit().upload(Dataset("many", data.features, labels))
    page.set({"cmm.max_pairs": 10, "show": 30}).go("joint_tables")
    kept = page.app.dataframe[1].value
    assert len(kept) == 10 and ("hiking", "camping") in zip(kept["first"], kept["second"], strict=True)
    assert "Fitted table" not in page.set({"a": "tag 0", "b": "chess"}).app.dataframe[0].value.index
    page.set({"mf.tab": "compare"}).go("mean_field")
    assert "435" in page.text and "Exact" not in page.app.dataframe[0].value


def test_a_feature_of_large_values_can_be_moved_to_each_and_a_date_is_not_offered(visit):
    data = datasets.sample("hobbies").take(slice(90))
    days = pd.Series(pd.date_range("2024-01-01", periods=90))
    features = data.features.assign(day=days, code=days.dt.strftime("%Y%m%d").astype(float), flat=1.0)
    page = visit().upload(Dataset("dated", features, data.labels))
    page.set({"jt.tab": "feature", "jt.feature": "code"}).go("joint_tables")
    assert page.app.selectbox(key="jt.feature").options == [*data.features, "code"]
    titles = page.app.select_slider(key="jt.value").options
    assert len(set(titles)) == len(titles) and set(map(float, titles)) <= set(features.code)
    for title in titles[3:5]:
        page.app.select_slider(key="jt.value").set_value(float(title))
        assert page.run().numbers()[0] == title
    assert page.set({"jt.value": 20240115.0}).numbers()[0] == "20240115"
