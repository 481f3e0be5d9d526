"""The Predict page."""

import numpy as np
import pytest

from cml_app import navigation
from cml_app.session import holdout
from cml_core import make_model
from cml_core.data import load_uploads
from tests.app.conftest import as_shown
from tests.app.uploads import LABELS, as_csv, drop, shop_table, shops

NEW = shop_table(25, seed=1)
NEW_FILE = {"new.csv": as_csv(NEW[["zone", "id", "size"]])}


@pytest.fixture
def visitor(visit, tmp_path, monkeypatch):
    """On the Predict page with their own data, whose files are in the current folder."""
    monkeypatch.chdir(tmp_path)
    for name, content in {"shops.csv": shops(60), **NEW_FILE}.items():
        (tmp_path / name).write_bytes(content)
    return drop(visit("data"), {"shops.csv": shops(60)}).click("confirm").go("predict")


def table(visitor):
    return visitor.app.dataframe[0].value


def assert_python_agrees(visitor):
    found, shown = visitor.run_python(), table(visitor)
    names = list(found["train"].labels)
    np.testing.assert_array_equal(shown[names], found["labels"])
    np.testing.assert_allclose(shown[[f"p_{name}" for name in names]], found["probabilities"])
    np.testing.assert_allclose(found["figure"].data[0].z, found["probabilities"][:20].T)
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
    assert list(shown) == ["id", *LABELS, *(f"p_{name}" for name in LABELS)]
    assert shown["id"].tolist() == NEW["id"].tolist()
    assert shown[LABELS[:2]].to_dict("list") == NEW[LABELS[:2]].to_dict("list")
    assert len(assert_python_agrees(visitor)["train"].labels) == 60


@pytest.mark.parametrize("seconds_a_row", [0.05, 1])
def test_a_new_file_is_never_labelled_from_a_subsample_unasked(visit, monkeypatch, seconds_a_row):
    for module in (holdout, navigation.module("predict")):
        monkeypatch.setattr(module, "estimate_seconds", lambda model, rows, *_: seconds_a_row * rows)
    data = load_uploads({"shops.csv": shops(600)}, labels=LABELS)
    visitor = drop(visit("start").upload(data).go("predict"), NEW_FILE, "new-rows")
    if seconds_a_row == 1:
        assert "fitting CMM to 600 rows should take about 10 minutes" in visitor.text
        visitor.click("fit-anyway")
    assert "Trained on 600 rows" in visitor.text
    assert len(table(visitor)) == len(NEW)


def test_a_missing_column_is_named_and_the_earlier_rows_stay(visitor):
    drop(visitor, NEW_FILE, "new-rows")
    drop(visitor, {"other.csv": b"id,size\n1,2\n"}, "new-rows")
    assert "lacks the column 'zone'" in visitor.errors[0]
    assert len(table(visitor)) == len(NEW)


def test_an_unseen_category_is_reported(visitor):
    drop(visitor, {"other.csv": b"zone,size\n*east*,2\nnorth,-2\n"}, "new-rows")
    assert "training never showed, in 1 row: '*east*'" in as_shown(visitor.app.warning[0].value)
    assert table(visitor)["*a*"].tolist() == [1, 0]


def test_the_parameters_and_threshold_that_compare_sets_are_used(visitor):
    drop(visitor, NEW_FILE, "new-rows")
    visitor.set({"predict.method": "iblr", "iblr.n_neighbors": 7, "iblr.threshold": "cardinality"})
    found = assert_python_agrees(visitor)
    model = make_model("iblr", n_neighbors=7, threshold="cardinality", random_state=0)
    model.fit(found["data"].features, found["data"].labels)
    np.testing.assert_array_equal(table(visitor)[LABELS], model.predict(found["new_rows"]))
    np.testing.assert_allclose(found["probabilities"], model.predict_proba(found["new_rows"]))


def test_the_datas_own_unlabelled_rows_come_first(visit):
    whole = shop_table(40).astype({"12": object})
    whole.loc[[4, 7], "12"] = "?"
    visitor = visit("predict").upload(load_uploads({"shops.csv": as_csv(whole)}, labels="last:3"))
    assert table(visitor)["id"].tolist() == ["0004", "0007"]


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
