import tomllib
from dataclasses import replace
from urllib.parse import parse_qsl

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from cml_app import navigation
from cml_app.session import datasets, holdout
from cml_app.session.url_state import View
from cml_core import Scope, wording
from tests.app.conftest import as_shown


def test_the_menu_lists_every_page_file():
    assert {path.stem for path in (navigation.SITE / "pages").glob("*.py")} == set(navigation.PAGES)


def test_the_app_listens_on_localhost_and_sends_no_statistics():
    config = tomllib.loads((navigation.SITE / ".streamlit" / "config.toml").read_text())
    assert config["server"]["address"] == "localhost"
    assert config["browser"]["gatherUsageStats"] is False


def test_the_address_reproduces_a_view(visit):
    first = visit("dependencies", {"data": "sandbox", "sim.coupling": 1.25})
    first.app.multiselect(key="dep.hide").select("age")
    first.app.selectbox(key="a").select("bridge")
    page, _, query = first.run().address[1:].partition("?")
    assert visit(page, parse_qsl(query)).text == first.text != visit(page).text


@pytest.mark.parametrize("nonsense", ["nan", "-1e99", "[[", '{"a": 1}', "<b>", ""])
def test_a_mistyped_link_still_opens(visit, nonsense):
    keys = ("lesson", "labels", "a", "dep.hide", "dep.fdr", "dep.tab", "sim.noise", "sim.rows")
    page = visit("dependencies", {"data": "sandbox", **dict.fromkeys(keys, nonsense)})
    assert page.sentence() and not page.errors


def test_a_setting_that_is_not_on_offer_is_noted(visit):
    page = visit("methods", {"me.left": "bbr", "me.right": "cc", "me.labels": '["chess","chest"]'})
    assert page.view.refused == {"me.left", "me.labels"}


@pytest.mark.parametrize(
    ("page", "link", "named"),
    [
        ("start", {"lesson": "robst"}, "'robust'"),
        ("dependencies", {"data": "sandbox", "sim.shared": 9}, "sim.shared=9"),
        ("decoders", {"dec.example": "cats"}, "dec.example=cats"),
    ],
)
def test_a_mistake_in_a_link_is_named_once(visit, page, link, named):
    visitor = visit(page, link)
    assert named in as_shown(visitor.app.warning[0].value)
    assert not visitor.run().app.warning


def test_long_names_that_begin_alike_are_told_apart_in_pickers_and_tables(visit):
    data = datasets.sample("hobbies").take(slice(90))
    labels = data.labels.add_prefix("Which of these have you done in the last twelve months? ")
    page = visit().upload(replace(data, labels=labels)).go("label_influence")
    listed = page.app.dataframe[0].value.evidence.unique()
    for titles in (page.app.selectbox(key="li.target").options, listed):
        assert all(
            title.endswith(name) and len(title) <= 36 for title, name in zip(titles, data.labels, strict=True)
        )


def test_two_long_names_are_told_apart_in_the_pair_and_in_lists_of_labels(visit):
    data = datasets.sample("hobbies").take(slice(90))
    long = {name: f"Which of these have you done in the last year? {name}" for name in ("hiking", "chess")}
    page = visit().upload(data.rename_labels(long))
    page.call(datasets.set_pair, *long.values())
    page.go("dependencies")
    assert "Which of the… chess" in page.app.selectbox(key="b").options
    (pairs,) = (table.value for table in page.app.dataframe if "odds_ratio" in table.value)
    assert {"Which of these… hiking", "Which of these… chess"} <= {*pairs.a, *pairs.b}
    predicted = page.go("predict").app.dataframe[0].value.predicted
    assert predicted.str.contains("Which of these… hiking; ").any()
    assert not predicted.str.contains("last year").any()


def test_the_first_page_chooses_the_data_and_the_others_keep_it(visit):
    assert "data=digits" in visit("mean_field").go("data").address
    assert "data=hobbies" in visit("data").go("mean_field").address


def test_the_row_the_pair_and_the_fitted_model_carry_over(visit, monkeypatch):
    page = visit("dependencies", {"data": "sandbox", "sim.rows": 150, "a": "chess", "b": "bridge"})
    page.go("joint_tables")
    assert [page.app.selectbox(key=key).value for key in "ab"] == ["chess", "bridge"]
    page.app.selectbox(key="row").select_index(5)
    row = page.run().app.selectbox(key="row").value
    monkeypatch.setattr("cml_core.methods.base.MultiLabelModel.fit", None)
    assert page.go("mean_field").app.selectbox(key="row").value == row


def test_other_data_forgets_the_pair_and_keeps_the_upload(visit):
    page = visit().upload(datasets.sample("hobbies").take(slice(50))).set(a="chess")
    page.app.selectbox(key="data").select("digits")
    assert "a" not in page.run().settings
    page.app.selectbox(key="data").select("upload-1")
    assert "50 rows" in page.run().text


def test_a_fault_shows_a_message_and_no_traceback(visit, monkeypatch):
    page = visit("sandbox")
    monkeypatch.setattr(navigation.module("sandbox"), "_tested", lambda dials: {}["private detail"])
    page.app.run()
    assert not page.app.exception
    assert "Something went wrong" in page.errors[0] and "private detail" not in page.errors[0]
    assert page.app.selectbox(key="data")


@pytest.mark.parametrize("own_test", [False, True])
def test_a_split_is_disjoint_and_its_code_repeats_it(own_test):
    whole = datasets.sample("hobbies")
    data = replace(whole.take(slice(400)), test=whole.take(slice(400, None))) if own_test else whole
    split = holdout.split(data, Scope(100, 5))
    variables = {"data": data}
    exec(split.code, variables)
    assert (variables["train"].digest, variables["test"].digest) == (split.train.digest, split.test.digest)
    assert split.train.labels.shape == (100, 5) and split.test.labels.shape == (200, 5)
    assert split.train.features.merge(split.test.features).empty
    assert np.array_equal(whole.features.iloc[np.array(split.numbers) - 1], split.test.features)
    assert holdout.split(data, Scope(300, 8)).numbers == split.numbers


def test_parameters_from_a_link_are_checked():
    def script():
        import streamlit as st

        from cml_app.session import method_choice, url_state
        from cml_app.ui.parameters import parameter_control

        url_state.begin_run()
        st.session_state["read"] = method_choice.parameters("iblr")
        parameter_control("iblr", "C")

    app = AppTest.from_function(script, default_timeout=120)
    given = {
        "C": "0.37",
        "n_neighbors": "-4",
        "weights": "distance",
        "bags": "1e9",
        "threshold": "tuned",
        "x": "1",
    }
    app.query_params.update({f"iblr.{name}": value for name, value in given.items()})
    assert app.run().session_state["read"] == {"C": 0.37, "weights": "distance", "threshold": "tuned"}
    assert not app.exception


def test_every_parameters_control_shows_its_default():
    def script():
        from cml_app.session import url_state
        from cml_app.ui.parameters import parameter_control

        url_state.begin_run()
        for name in ("C", "weight"):
            parameter_control("cmm", name)

    app = AppTest.from_function(script, default_timeout=120).run()
    assert app.selectbox[0].options[app.selectbox[0].index] == "automatic"
    assert app.select_slider[0].value == 1 and app.select_slider[0].options[5] == "1"
    app.selectbox[0].select("10.0").run()
    assert app.session_state["_tab"].states[View].settings == {"cmm.C": "10.0"}


def test_phrases():
    assert [wording.listing(list("abcd")[:n], 3) for n in range(5)] == [
        "",
        "a",
        "a and b",
        "a, b and c",
        "a, b, c and 1 more",
    ]
    assert wording.duration(1) == "a moment" and wording.duration(200) == "about 3 minutes"
