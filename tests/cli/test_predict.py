import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cml_core import inspection, load_dataset, make_model, to_arff
from tests.app.uploads import LABELS, as_csv, shop_table, shops
from tests.tickets import ticket_table

NEW = shop_table(12, seed=1)
PREDICT = "predict train.csv new.csv --labels last:3"


@pytest.fixture(autouse=True)
def files(command):
    Path("train.csv").write_bytes(shops(60))
    Path("new.csv").write_bytes(as_csv(NEW[["review", "zone", "id", "size"]]))


def read(text):
    return pd.read_csv(io.StringIO(text), dtype={"id": str})


def test_by_its_own_rule_the_output_is_what_the_estimator_gives(command):
    ran = command(f"{PREDICT} --role review=drop --own-rule --output out.csv")
    assert (ran.status, ran.out) == (0, "")
    found, data = (
        read(Path("out.csv").read_text()),
        load_dataset("train.csv", labels="last:3", roles={"review": "drop"}),
    )
    assert list(found) == ["id", *LABELS, *(f"p_{name}" for name in LABELS)]
    assert found["id"].tolist() == NEW["id"].tolist()
    model = make_model("cmm", random_state=0).fit(data.features, data.labels)
    np.testing.assert_array_equal(found[LABELS], model.predict(NEW[data.features.columns]))
    np.testing.assert_allclose(found.iloc[:, 4:], model.predict_proba(NEW[data.features.columns]))


def test_text_is_used_and_carried_and_the_cut_is_pythons(command):
    found = read(command(PREDICT).out)
    assert found[["review", "12"]].to_dict("list") == NEW[["review", "12"]].to_dict("list")
    data = load_dataset("train.csv", labels="last:3")
    model = make_model("br", random_state=0).fit(data.features, data.labels)
    expected = inspection.mistakes(data).cuts(model.predict_proba(NEW[data.features.columns]))
    np.testing.assert_array_equal(found[LABELS], expected)


def test_a_promised_precision_marks_the_other_rows_for_review(command):
    ticket_table(300).to_csv("old.csv", index=False)
    new = ticket_table(4, seed=1).drop(columns="tags")
    new.loc[3, "message"] = "hello again"
    new.to_csv("new.csv", index=False)
    assert command("predict old.csv new.csv --tags tags --precision 0.8 --output out.xlsx").status == 0
    found = pd.read_excel("out.xlsx", engine="openpyxl")
    assert not found[["urgent", "escalated"]].any(axis=None)  # the words say nothing of these
    assert found.review[found.predicted.isna()].all()
    is_refused_a_likely_one = (found[["p_urgent", "p_escalated"]] > 0.5).any(axis=1)
    assert found.review[:3].equals(is_refused_a_likely_one[:3]) and not found.review.all()
    assert found.doubt.idxmax() == 3


def test_listed_tags_may_be_only_those_known_so_far(command):
    ticket_table(90).to_csv("old.csv", index=False)
    ticket_table(4, seed=1).assign(tags="urgent").to_csv("new.csv", index=False)
    whole, partial = (
        read(command(f"predict old.csv new.csv --tags tags {flag}").out)
        for flag in ("", "--unlisted unknown")
    )
    assert not whole.escalated.any() and partial.escalated.all()


def test_an_unseen_category_is_reported_and_a_formula_stays_text(command):
    Path("new.csv").write_text("id,zone,size,review\n=1+1,east,2,\n")
    ran = command(f"{PREDICT} --method br")
    assert "training never showed, in 1 row: 'east'" in ran.err
    assert read(ran.out).loc[0, ["id", "*a*"]].tolist() == ["'=1+1", 1]


def test_without_a_new_file_the_unlabelled_rows_are_predicted(command):
    Path("train.csv").write_bytes(shops(60) + b"0999,1.5,north,a nice place on visit 9,?,?,?\n")
    (row,) = command("predict train.csv --labels last:3 --method br:C=10 --json").json
    assert (row["id"], row["*a*"], row["<b>x</b>"]) == ("0999", 1, 1)


def test_known_tags_are_kept_and_running_numbers_carried(command):
    ticket_table(90).to_csv("old.csv", index=False)
    new = ticket_table(6, seed=1)
    new.assign(tags=["login; billing", *[""] * 5]).to_csv("new.csv", index=False)
    found = read(command("predict old.csv new.csv --tags tags --text message --method br --explain").out)
    assert found["Ticket No"].tolist() == new["Ticket No"].tolist()
    assert found.loc[0, ["billing", "delivery", "login"]].tolist() == [1, 0, 1]
    assert found["filled in"].fillna("").tolist() == ["", *["all"] * 5]
    for row, topic in new.tags.str.split(";").str[0][1:].items():
        word = re.match(f"{topic}: “(\\w+)”", found["chief features"][row])[1]
        assert found.loc[row, topic] == 1 and word in new.message[row]


def test_a_known_label_fills_in_its_partner(command):
    old = ticket_table(90)
    old.join(old.pop("tags").str.get_dummies("; ")).to_csv("old.csv", index=False)
    ticket_table(4, seed=1).drop(columns="tags").assign(urgent=[1, 0, 1, 0]).to_csv("new.csv", index=False)
    found = read(command("predict old.csv new.csv --labels last:5 --text message").out)
    assert found.escalated.tolist() == found.p_urgent.tolist() == [1, 0, 1, 0]


def test_a_labelled_test_file_keeps_its_labels_unless_they_are_ignored(command):
    Path("new.csv").write_bytes(as_csv(NEW.assign(**{"*a*": 1 - NEW["*a*"]})))
    kept, afresh = (read(command(f"{PREDICT} --method br {flag}").out) for flag in ("", "--ignore-labels"))
    assert afresh["*a*"].tolist() == (1 - kept["*a*"]).tolist() == NEW["*a*"].tolist()
    assert kept["p_*a*"].tolist() == afresh["p_*a*"].tolist()


def test_a_huge_value_is_named_and_gets_probabilities(command):
    Path("new.csv").write_text("id,zone,size,review\n1,north,1e40,\n")
    ran = command(f"{PREDICT} --method br")
    assert "'size' lies far beyond its training values in 1 row" in ran.err
    assert read(ran.out).loc[0, "p_*a*"] > 0.9


@pytest.mark.parametrize(
    ("method", "note"),
    [
        ("iblr:n_neighbors=3/7", "chose n_neighbors = "),
        ("sklearn.tree.DecisionTreeClassifier:max_depth=3", ""),
    ],
)
def test_tuned_values_and_own_estimators(command, method, note):
    ran = command(f"{PREDICT} --role review=drop --method {method}")
    assert read(ran.out)["*a*"].tolist() == NEW["*a*"].tolist() and note in ran.err


@pytest.mark.parametrize("option", ["", "--labels train.xml"])
def test_the_labels_xml_is_never_overwritten(command, option):
    for name, content in to_arff(load_dataset("train.csv", labels="last:3")).items():
        Path(name).write_bytes(content)
    before = Path("train.xml").read_bytes()
    assert "input" in command(f"predict train.arff new.csv {option} --output train.xml").error
    assert Path("train.xml").read_bytes() == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict hobbies new.csv", "lacks the columns 'age'"),
        ("predict hobbies", "Name a file of new rows"),
        (f"{PREDICT} --method cmn", "cmn"),
        (f"{PREDICT} --method br,cmm", "br,cmm"),
        (f"{PREDICT} --method br:depth=2", "depth"),
        (f"{PREDICT} --method br:random_state=2", "random_state"),
        (f"{PREDICT} --precision 80", "between 0 and 1"),
        (f"{PREDICT} --precision 0.8 --own-rule", "not both"),
        (f"{PREDICT} --id key", "no column 'key'"),
        (f"{PREDICT} --text note", "'note'"),
        (f"{PREDICT} --output new.csv", "one of the input files"),
        (f"{PREDICT} --output nowhere/out.csv", "no folder"),
        (f"{PREDICT} --output out.csv --json", "not both"),
        (f"{PREDICT} --method mlknn --explain", "Chief features are listed for"),
    ],
)
def test_bad_input_gets_one_message_and_changes_no_file(command, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in command(line).error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_labelled_file_is_scored_without_its_training_rows(command):
    old, new = ticket_table(60), ticket_table(20, seed=1)
    old.to_csv("old.csv", index=False)
    pd.concat([old[:30], new]).to_csv("mixed.csv", index=False)
    new.to_csv("new.csv", index=False)
    mixed, fresh, seen = (
        command(f"predict old.csv {name}.csv --tags tags --ignore-labels").err
        for name in ("mixed", "new", "old")
    )
    scores = [re.findall(r"\d+%|\d\.\d+", text.partition("Against")[2]) for text in (mixed, fresh, seen)]
    assert scores[0] == scores[1] != scores[2] == []
    assert "30 rows" in mixed and "20 rows" in mixed


def test_untagged_rows_are_counted_with_the_way_to_predict_them(command):
    old = ticket_table(60)
    old.loc[:6, "tags"] = ""
    old.to_csv("old.csv", index=False)
    assert re.search(r"\(7\).*--blank unknown", command("predict old.csv --tags tags").error)
    assert read(command("predict old.csv --tags tags --blank unknown").out).predicted.count() == 7


def test_rows_that_came_with_their_tags_are_not_counted_as_labelled_unattended(command):
    ticket_table(90).to_csv("old.csv", index=False)
    new = ticket_table(10, seed=1)
    new.loc[:2, "tags"] = "?"
    new.to_csv("new.csv", index=False)
    ran = command("predict old.csv new.csv --tags tags --precision 0.8")
    n_left = read(ran.out).review.sum()
    assert list(map(int, re.findall(r"\d+", ran.err.splitlines()[-1]))) == [80, 3 - n_left, 3, n_left, 7]
