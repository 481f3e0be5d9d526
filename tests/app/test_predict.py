"""The Predict page."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cml_app.session import datasets, holdout, method_choice
from cml_core import make_model
from cml_core.evaluation import specs
from cml_core.io import load_uploads
from tests.app.conftest import as_shown
from tests.app.uploads import LABELS, as_csv, drop, shop_table, shops
from tests.tickets import ticket_table

NEW = shop_table(25, seed=1)
NEW_FILE = {"new.csv": as_csv(NEW[["zone", "id", "size", "review"]])}


@pytest.fixture
def visitor(visit, tmp_path, monkeypatch):
    """On the Predict page with their own data, whose files are in the current folder."""
    monkeypatch.chdir(tmp_path)
    for name, content in {"shops.csv": shops(60), **NEW_FILE}.items():
        (tmp_path / name).write_bytes(content)
    return drop(visit("data"), {"shops.csv": shops(60)}).click("confirm").go("predict")


def table(visitor):
    return visitor.app.dataframe[-1].value


def assert_python_agrees(visitor):
    found, shown = visitor.run_python(), table(visitor)
    pd.testing.assert_frame_equal(shown, found["table"], check_dtype=False)
    np.testing.assert_allclose(
        shown.filter(regex="^p_"), found["model"].predict_proba(found["rows"].features)
    )
    return found


def test_it_opens_on_held_out_rows_which_keep_their_numbers(visit):
    visitor = visit("predict")
    assert visitor.sentence().startswith("200 rows get")
    found = assert_python_agrees(visitor)
    places = table(visitor)["row in file"]
    assert found["data"].take(places - 1).digest == found["test"].digest
    visitor.set({"predict.row": 3}).click("open-mean_field")
    assert visitor.settings["row"] == str(places[2])


def test_a_new_file_is_matched_by_name_and_keeps_its_identifiers(visitor):
    shown = table(drop(visitor, NEW_FILE, "new-rows"))
    assert list(shown) == ["id", "review", *LABELS, *(f"p_{name}" for name in LABELS), "predicted", "doubt"]
    assert shown["id"].tolist() == NEW["id"].tolist()
    assert shown[LABELS[:2]].to_dict("list") == NEW[LABELS[:2]].to_dict("list")
    assert len(assert_python_agrees(visitor)["train"].labels) == 60


@pytest.mark.parametrize("seconds_a_row", [0.01, 1])
def test_a_new_file_is_never_labelled_from_a_subsample_unasked(visit, monkeypatch, seconds_a_row):
    for module in (holdout, specs):
        monkeypatch.setattr(module, "estimate_seconds", lambda model, rows, *_: seconds_a_row * rows)
    data = load_uploads({"shops.csv": shops(600)}, labels=LABELS)
    visitor = drop(visit("start").upload(data).go("predict"), NEW_FILE, "new-rows")
    if seconds_a_row == 1:
        assert re.search("BR.* 600 rows.* 50 minutes", visitor.text)
        visitor.click("fit-anyway")
    assert "Trained on 600 rows" in visitor.text
    assert len(table(visitor)) == len(NEW)


def test_a_missing_column_is_named_and_the_earlier_rows_stay(visitor):
    drop(visitor, NEW_FILE, "new-rows")
    drop(visitor, {"other.csv": b"id,size\n1,2\n"}, "new-rows")
    assert "lacks the columns 'zone', 'review'" in visitor.errors[0]
    assert len(table(visitor)) == len(NEW)


def test_an_unseen_category_is_reported(visitor):
    drop(visitor, {"other.csv": b"zone,size,review\n*east*,2,\nnorth,-2,\n"}, "new-rows")
    assert "training never showed, in 1 row: '*east*'" in as_shown(visitor.app.warning[0].value)
    assert table(visitor)["*a*"].tolist() == [1, 0]


def test_the_parameters_and_threshold_that_compare_sets_are_used(visitor):
    drop(visitor, NEW_FILE, "new-rows")
    visitor.set({"predict.method": "iblr", "iblr.n_neighbors": 7, "iblr.threshold": "cardinality"})
    found = assert_python_agrees(visitor)
    model = make_model("iblr", n_neighbors=7, threshold="cardinality", random_state=0)
    model.fit(found["data"].features, found["data"].labels)
    np.testing.assert_array_equal(table(visitor)[LABELS], model.predict(found["rows"].features))
    np.testing.assert_allclose(
        table(visitor).filter(regex="^p_"), model.predict_proba(found["rows"].features)
    )


def test_the_datas_own_gaps_are_filled_and_its_known_labels_kept(visit):
    whole = shop_table(40).astype(dict.fromkeys(LABELS, object))
    whole.loc[7, "12"] = whole.loc[4, LABELS] = "?"
    whole.loc[7, "*a*"] = against_its_size = 1 - whole.loc[7, "*a*"]
    data = load_uploads({"shops.csv": as_csv(whole)}, labels="last:3", partial=True)
    shown = table(visitor := visit("predict").upload(data))
    assert shown[["row in file", "id", "filled in"]].to_numpy().tolist() == [
        [5, "0004", "all"],
        [8, "0007", "12"],
    ]
    assert shown.loc[1, "*a*"] == shown.loc[1, "p_*a*"] == against_its_size
    assert (
        "With 2 labels known"
        in visitor.set({"predict.tab": "tick", "predict.row": 2}).click("known").sentence()
    )


def test_a_files_own_labels_are_kept_unless_they_are_ignored(visitor):
    wrong = NEW.assign(**{"*a*": 1 - NEW["*a*"]}).drop(columns="12")
    assert (
        table(drop(visitor, {"new.csv": as_csv(wrong)}, "new-rows"))["*a*"].tolist() == wrong["*a*"].tolist()
    )
    assert table(visitor.set({"predict.ignore": 1}))["*a*"].tolist() == NEW["*a*"].tolist()
    Path("new.csv").write_bytes(as_csv(wrong))
    assert visitor.run_python()["found"].measured["hamming_loss"] == 0.5


def test_the_upload_outlasts_a_reload(visitor):
    visitor = drop(visitor, {"new.csv": as_csv(NEW.drop(columns=LABELS))}, "new-rows").reload()
    assert table(visitor)["12"].tolist() == NEW["12"].tolist()
    row = NEW["12"].idxmax()
    visitor.set({"predict.row": row + 1})
    assert f"{NEW.id[row]} gets" in visitor.text
    assert re.search(r"- 12 \(.*For: “lovely” \(\+", visitor.text)


def test_text_is_used_unasked(visit):
    tickets = ticket_table(60)
    tickets.loc[3, "tags"] = "?"
    visitor = visit("predict").upload(load_uploads({"t.csv": as_csv(tickets)}, tags="tags"))
    assert table(visitor)["Ticket No"].astype(int).tolist() == [1009]


def test_tuned_values_and_an_own_estimator_label_the_rows(visitor, monkeypatch):
    drop(visitor, NEW_FILE, "new-rows").set({"predict.method": "iblr", "iblr.tune": "n_neighbors=5/20"})
    assert re.search("chose n_neighbors = (5|20)", visitor.text) and "n_neighbors=5/20" in visitor.text
    assert_python_agrees(visitor)
    assert "bags must be" in visitor.set({"iblr.tune": "bags=2/5000"}).errors[0]
    assert not visitor.click("defaults-iblr").errors
    monkeypatch.setattr(method_choice, "OWN_METHODS", {})
    method_choice.register(["sklearn.tree.DecisionTreeClassifier:max_depth=3"])
    visitor.set({"predict.method": next(iter(method_choice.OWN_METHODS))})
    assert assert_python_agrees(visitor)["model"].estimator.get_depth() == 3


def test_a_promise_shows_each_labels_cut_and_sorts_by_doubt(visit):
    visitor = visit("predict", {"predict.decisions": "promised", "predict.precision": 70})
    found = assert_python_agrees(visitor)
    by_label = visitor.app.dataframe[0].value.set_index("label")
    assert found["held_out"].cuts.precision == 0.7
    for name, cut in by_label.cut.items():
        assert table(visitor)[name].tolist() == (table(visitor)[f"p_{name}"] > cut).tolist()
    assert table(visitor.set({"predict.doubt": 1})).doubt.is_monotonic_decreasing


def test_a_confusion_shows_its_rows_and_its_merge_is_tried_before_it_is_made(visit):
    tickets = ticket_table(90)
    tickets["tags"] = tickets.tags.str.split(";").str[0]
    tickets.loc[tickets.index[tickets.tags == "login"][::3], "tags"] = "access"
    visitor = visit("predict", {"predict.tab": "mistakes"}).upload(
        load_uploads({"t.csv": as_csv(tickets)}, tags="tags")
    )
    visitor.set({"predict.missed": "access", "predict.instead": "login"})
    assert set(table(visitor).message) <= set(tickets.message[tickets.tags == "access"])
    assert len(table(visitor)) > 3
    assert "have 1.00" in visitor.click("try-merge").sentence("merge")
    assert "access" in visitor.call(datasets.dataset).labels
    visitor.click("merge-them")
    assert sorted(visitor.call(datasets.dataset).labels) == ["billing", "delivery", "login"]
    assert visitor.app.dataframe[0].value.f1.tolist() == [1, 1, 1]


def test_ticks_move_the_other_labels_and_belong_to_one_row(visit):
    visitor = visit("predict", {"predict.tab": "tick"})
    visitor.app.button_group(key="predict.has").set_value(["hiking", "clubbing"])
    assert re.search("2 labels known.*camping rises", visitor.run().sentence())
    visitor.app.button_group(key="predict.lacks").set_value(["hiking"])
    assert re.search("2 labels known.*camping falls", visitor.run().sentence())
    drawn = visitor.run_python()["figure"].data[-1].x
    np.testing.assert_allclose(visitor.figure("ticked-labels").data[-1].x, drawn)
    visitor.app.selectbox(key="predict.row").select(2)
    assert "From its features alone" in visitor.run().sentence()


def test_untagged_rows_are_pointed_out_and_like_named_rows_told_apart(visit):
    tickets = ticket_table(60).drop(columns="Ticket No")
    tickets["message"] = "Dear support team, I am writing to you because " + tickets.message
    tickets.loc[:4, "tags"] = ""
    data = load_uploads({"t.csv": as_csv(tickets)}, tags="tags", roles={"message": "text"})
    visitor = visit("predict").upload(data)
    assert "without tags (5)" in visitor.text
    assert len(set(visitor.app.selectbox(key="predict.row").options)) == 20


def test_the_worth_of_known_labels_is_measured_on_the_training_rows(visit):
    visitor = visit("predict", {"predict.tab": "tick", "predict.worth": 1})
    found = visitor.run_python()
    assert visitor.sentence() == found["found"].summary()
    np.testing.assert_allclose(visitor.figure("worth-of-known-labels").data[0].x, found["table"].saved)


@pytest.mark.parametrize("page", ["mean_field", "label_influence"])
def test_a_new_row_opens_in_the_pages_that_explain_it(visitor, page):
    drop(visitor, NEW_FILE, "new-rows").set({"predict.row": 23}).click(f"open-{page}")
    assert visitor.address.startswith(f"/{page}")
    visitor.go(page)
    assert (visitor.app.selectbox(key="row").value, visitor.errors) == ("new-23", [])
    assert visitor.run_python()["new_rows"]["size"].tolist() == NEW["size"].tolist()


def test_too_many_labels_for_a_method_offers_the_most_frequent(visit):
    random = np.random.default_rng(0)
    many = shop_table(30).assign(**{f"tag {number}": random.integers(2, size=30) for number in range(40)})
    data = load_uploads({"many.csv": as_csv(many)}, labels="last:43")
    visitor = (
        visit("start").upload(data).set({"predict.method": "cmm", "cmm.inference": "exact"}).go("predict")
    )
    assert "43" in visitor.errors[0]
    limit = int(visitor.app.button(key="keep-frequent").label.split()[2])
    visitor.click("keep-frequent")
    assert table(visitor).filter(like="p_").shape[1] == limit < 43


def test_dates_are_shown_without_a_time_that_they_lack(visit):
    table = shop_table(60).drop(columns="review").assign(day=pd.date_range("2024-03-01", periods=60))
    visitor = visit("predict").upload(load_uploads({"shops.csv": as_csv(table)}, labels=LABELS))
    assert "day 2024-0" in visitor.text and "00:00" not in visitor.text
    mistaken = visitor.set({"predict.tab": "mistakes"}).app.dataframe[-1].value
    assert {len(str(day)) for day in mistaken.day} == {len("2024-03-01")}
