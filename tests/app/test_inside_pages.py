"""What the Methods, Mean field, Joint tables and Label influence pages all have to do."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.io
import pytest

from cml_app.session import datasets
from cml_core.data import Dataset
from cml_core.io import load_dataset
from cml_core.methods import MultiLabelModel
from cml_core.plotting import spec_of
from tests.app.figures import figures_in

TABS = {
    "mean_field": ("mf.tab", ("updates", "formula", "compare", "surface", "damage", "rows")),
    "joint_tables": ("jt.tab", ("tables", "what_if", "feature", "gain")),
    "label_influence": ("li.tab", ("coefficients", "prediction", "neighbours", "methods")),
    "methods": ("me.tab", ("graphs", "costs", "lead")),
}
QUICK = {"cmm_plus.n_trees": 5}
WITH_NEW_ROWS = """
import re
from dataclasses import replace
from cml_core import load_sample
data = load_sample("hobbies").take(slice(90))
data = replace(data, unlabelled=data.features.head(4) + 1)
"""
ODD_NAMES = ["*a*", "<b>x</b>", "$x$", "12"]


def every_tab(page, name):
    key, tabs = TABS[name]
    page.set(QUICK).go(name)
    for tab in tabs:
        page.set({key: tab})
        yield tab
    if name == "mean_field":
        page.set({"mf.model": "cmm_plus", key: "sets"})
        yield "sets"
        page.set({"mf.model": "cmm"})


def hobbies(rows):
    return datasets.sample("hobbies").take(slice(rows))


def specs(page):
    # These figures are built unchecked, so this is where Plotly checks them.
    return [str(figure.to_dict()) for figure in figures_in(page.app)]


@pytest.mark.parametrize("name", TABS)
def test_every_tab_has_a_sentence_and_valid_figures_and_shows_names_as_typed(visit, name):
    data = hobbies(90)
    page = visit().upload(Dataset("odd", data.features, data.labels.iloc[:, :4].set_axis(ODD_NAMES, axis=1)))
    page.set(a="*a*", b="<b>x</b>")
    sentences = ""
    for tab in every_tab(page, name):
        assert not page.errors and specs(page), tab
        sentences += page.sentence()
        for part in [*page.app.markdown, *page.app.caption]:
            assert not any(odd in part.value for odd in ODD_NAMES[:3]), part.value
        for drawn in specs(page):
            assert "<b>x</b>" not in drawn and "$x$" not in drawn, tab
    assert "*a*" in sentences and "<b>x</b>" in sentences


def assert_snippet_draws_the_page(page):
    result = page.run_python()["result"]
    drawn = plotly.io.from_json(plotly.io.json.to_json_plotly(spec_of(result.plot())))
    assert result.summary() == page.sentence() and drawn.to_json() == figures_in(page.app)[0].to_json()


@pytest.mark.parametrize("name", ["mean_field", "joint_tables", "label_influence"])
def test_every_snippet_draws_its_tabs_figure(visit, name):
    page = visit("start", {"data": "hobbies", "train": 50, "mf.start": "half", "li.unit": "raw"})
    for _ in every_tab(page, name):
        assert_snippet_draws_the_page(page)


@pytest.mark.parametrize("example", ["pets", "digits"])
def test_the_decoders_snippet_draws_its_figure(visit, example):
    assert_snippet_draws_the_page(visit("decoders", {"dec.example": example}))


def one_label():
    return hobbies(60).select_labels(["chess"])


def constant_labels():
    data = hobbies(60)
    return replace(data, labels=pd.DataFrame({"never": [0] * 60, "always": 1, "nor this": 0}))


def partly_known():
    """No row is whole, one label is never known, and two are never known together."""
    data = hobbies(90)
    labels = data.labels.iloc[:, :4].mask(np.random.default_rng(0).random((90, 4)) < 0.3)
    labels.iloc[::2, 0] = labels.iloc[1::2, 1] = np.nan
    return replace(data, labels=labels.assign(unasked=np.nan))


def weighted_families_with_text():
    data = hobbies(90)
    notes = [
        f"says they enjoy {' and '.join(row.index[row == 1])} now and then"
        for _, row in data.labels.iterrows()
    ]
    features = data.features.assign(note=notes, family=np.arange(90) // 4, weight=np.arange(90) % 4 * 10.0)
    data = replace(data, features=features, labels=data.labels.iloc[:, :4])
    return data.with_roles({"note": "text", "family": "group", "weight": "weight"})


def six_awkward_rows():
    features = pd.DataFrame({"colour": pd.Categorical(["red", None, "red", "blue", "7", None]), "flat": 1.0})
    return Dataset("few", features, pd.DataFrame({"a": [1, 0, 1, 0, 1, 1], "b": [1, 0, 1, 0, 1, 1]}))


@pytest.mark.parametrize("name", TABS)
@pytest.mark.parametrize(
    "make", [one_label, constant_labels, six_awkward_rows, partly_known, weighted_families_with_text]
)
def test_degenerate_data_gets_a_result_or_a_reason(visit, name, make):
    page = visit().upload(make())
    for tab in every_tab(page, name):
        if make is one_label and (name == "joint_tables" or tab == "surface"):
            assert page.errors and not figures_in(page.app)
        else:
            assert not page.errors and page.sentence(), tab
            assert not {"nan", "inf"} & set(page.text.replace("+", " ").replace("%", " ").split()), tab


@pytest.mark.parametrize("name", ["mean_field", "joint_tables"])
def test_a_model_with_no_pairs_breaks_no_tab(visit, name):
    page = visit("start", {"data": "hobbies", "train": 50, "cmm.max_pairs": 0})
    for tab in every_tab(page, name):
        assert not page.errors and page.sentence(), tab


@pytest.mark.parametrize("name", ["mean_field", "joint_tables", "label_influence"])
def test_the_row_the_pair_the_weight_and_a_what_if_refit_nothing(visit, monkeypatch, name):
    page = visit().upload(hobbies(90))
    sentences = {tab: page.sentence() for tab in every_tab(page, name)}
    monkeypatch.setattr(MultiLabelModel, "fit", lambda model, X, y: pytest.fail(f"{model} was fitted again"))
    other_row = page.app.selectbox(key="row").options[-2].removeprefix("Row ")
    page.set({"row": other_row, "a": "chess", "b": "bridge", "cmm.weight": 0.1, "jt.given": "absent"})
    page.set({"mf.divergence": "kl", "mf.start": "half", "mf.floor": 0.001})
    for tab in every_tab(page, name):
        assert page.sentence() != sentences[tab] or tab in ("methods", "sets"), tab


@pytest.mark.parametrize("data", ["hobbies", "health", "digits"])
def test_each_page_opens_on_its_own_clearest_case_and_says_so(visit, data):
    page = visit("joint_tables", data=data, train=500)
    tables = page.figure("pair-tables")
    assert [trace.type for trace in tables.data].count("heatmap") == 2
    assert float(page.numbers()[2]) * float(page.numbers()[3]) > 0 and page.app.get_by_key("chosen")
    assert page.go("mean_field").run_python()["result"].run.flipped.any() and page.app.get_by_key("chosen")
    found = page.go("label_influence").run_python()["result"]
    assert found.certain[found.cell] and page.app.get_by_key("chosen")


def test_the_visitors_own_choice_is_not_called_the_clearest(visit):
    page = visit("mean_field", data="hobbies", train=100)
    page.app.selectbox(key="row").select_index(0)
    assert "clearest" in page.text and "clearest" not in page.run().text


def test_the_row_and_the_pair_carry_over(visit):
    page = visit("joint_tables", data="hobbies", a="bridge", b="gardening", row=3)
    row = page.app.selectbox(key="row").value
    assert page.go("mean_field").set({"mf.tab": "surface"}).stressed() == ["bridge", "gardening"]
    assert page.app.selectbox(key="row").value == row
    assert page.go("label_influence").stressed() == ["bridge", "gardening"]
    assert page.set({"li.tab": "neighbours"}).app.selectbox(key="row").value == row


@pytest.mark.parametrize("name", ["mean_field", "label_influence"])
def test_a_new_row_from_predict_opens_with_no_truth_claimed(visit, name):
    data = hobbies(90)
    page = visit().upload(replace(data, unlabelled=data.features.head(4) + 1), code=WITH_NEW_ROWS)
    likeliest = page.set({"predict.row": 3}).go("predict").run_python()["found"].scores.iloc[2].idxmax()
    page.click(f"open-{name}").go(name)
    assert page.app.selectbox(key="row").value == "new-3"
    shown, variables = page.app.dataframe[0].value, page.run_python()
    model, row = variables["model"], variables["new_rows"].iloc[[2]]
    if name == "mean_field":
        assert np.allclose(shown["Result"], model.predict_proba(row)[0], atol=1e-4)
    else:
        assert np.allclose(shown["Evidence"], model.evidence(row)[0])
        assert page.stressed()[0] == likeliest
    for each in (name, "joint_tables") if name == "mean_field" else (name,):
        for tab in every_tab(page, each):
            assert not page.errors and "rightly" not in page.sentence() and "Truly" not in str(specs(page)), (
                tab
            )


def test_rows_go_by_their_identifier_and_their_number_in_the_file(visit, tmp_path):
    data = hobbies(90)
    table = pd.concat([data.features, data.labels.astype(float)], axis=1)
    table.insert(0, "member id", [f"M-{1001 + row}" for row in range(90)])
    table.loc[:9, list(data.labels)] = np.nan  # these are set aside, and must not shift the others
    table.to_csv(tmp_path / "members.csv", index=False)
    members = load_dataset(tmp_path / "members.csv", labels=list(data.labels))
    page = visit().upload(members).set({"mf.tab": "rows", "mf.kind": "errors", "li.tab": "neighbours"})
    listed = page.go("mean_field").app.dataframe[0].value.Row
    neighbours = page.go("label_influence").app.dataframe[0].value.Neighbour
    for titles in (page.app.selectbox(key="row").options, listed, neighbours):
        numbers = np.array([re.fullmatch(r"M-(\d+) \(row (\d+)\)", title).groups() for title in titles], int)
        assert len(numbers) and (numbers[:, 0] == 1000 + numbers[:, 1]).all()


def test_a_rows_text_is_shown_with_what_the_model_makes_of_it(visit):
    data = weighted_families_with_text()
    page = visit().upload(data).set({"li.tab": "neighbours"})
    for name in ("joint_tables", "mean_field", "label_influence"):
        row = int(page.go(name).app.selectbox(key="row").value)
        assert " ".join(data.features.note[row - 1].split()) in page.text, name
    neighbours = page.app.dataframe[0].value
    rows = [int(re.findall(r"\d+", title)[-1]) - 1 for title in neighbours.Neighbour]
    assert neighbours.iloc[:, -1].tolist() == data.features.note[rows].tolist()
