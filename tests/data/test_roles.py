"""What a column is, by the user's word or by its values, and what a row is called."""

import numpy as np
import pandas as pd
import pytest

from cml_core import DataError, SettingError, make_model
from cml_core.data.quality import check_data_quality
from cml_core.io import load_new_rows
from tests.data.helpers import load, values

ROWS = 60
RNG = np.random.default_rng(0)
SIZE = RNG.normal(size=ROWS).round(2)


def table(**columns):
    return pd.DataFrame({**columns, "size": SIZE, "big": SIZE > 0, "huge": SIZE > 1}).to_csv(index=False)


@pytest.mark.parametrize(
    ("name", "numbers", "is_identifier"),
    [
        ("Ticket", 10_000 + 7 * np.arange(ROWS), True),
        ("Form", 1 + RNG.permutation(ROWS), True),
        ("Invoice No", 7 * RNG.permutation(ROWS), True),
        ("income", 7 * RNG.permutation(ROWS), False),
        ("year", 2000 + np.arange(ROWS) // 2, False),
    ],
)
def test_running_numbers_are_identifiers_unless_the_user_says_otherwise(name, numbers, is_identifier):
    data = load("t.csv", table(**{name: numbers}), labels="last:2")
    assert data.identifiers == (name,) * is_identifier
    assert ("numbers the rows" in " ".join(data.notes)) == is_identifier
    assert load("t.csv", table(**{name: numbers}), labels="last:2", roles={name: "number"}).uses(name)


def test_a_running_number_is_carried_along_and_changes_no_prediction():
    data = load("t.csv", table(Ticket=10_000 + 7 * np.arange(ROWS)), labels="last:2")
    model = make_model("br").fit(data.features[10:], data.labels[10:])
    rows = load_new_rows({"n.csv": b"Ticket,size\n5,0.4\n99999,0.4\n"}, like=data)
    first, second = model.predict_proba(rows.features)
    assert first.tolist() == second.tolist()
    assert rows.row_names() == ["Ticket 5", "Ticket 99999"]


PEOPLE = table(people=["7 or more", *map(str, RNG.integers(1, 7, ROWS - 1))], zip=RNG.choice([10, 20], ROWS))


def test_text_among_numbers_is_refused_with_the_way_out():
    with pytest.raises(DataError, match=r"line 2, '7 or more'.*--role"):
        load("t.csv", PEOPLE, labels="last:2")


def test_roles_hold_for_new_rows_too():
    data = load(
        "t.csv", PEOPLE, labels="last:2", roles={"People": "number", "zip": "category", "size": "drop"}
    )
    assert "its other text is missing: '7 or more', in 1 row" in data.notes[-1]
    assert data.features["people"].isna().sum() == 1
    rows = load_new_rows({"n.csv": b"size,zip,people\n1,20,lots\n2,10.0,3\n"}, like=data)
    assert {name: values(column) for name, column in rows.features.items()} == {
        "people": [None, 3],
        "zip": ["20", "10"],
    }


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"roles": {"size": "colour"}}, SettingError, "no role.*number, category"),
        ({"roles": {"sise": "drop"}}, DataError, "Did you mean 'size'"),
        ({"roles": {"big": "drop"}}, DataError, "cannot be a label and have the role drop"),
        ({"roles": {"size": "weight"}}, DataError, "missing or negative"),
        ({"blank": "maybe"}, SettingError, "no or unknown"),
        ({"encoding": "klingon"}, SettingError, "no encoding"),
        ({"unknown": ["2"], "negative": ["2"]}, SettingError, "two meanings"),
    ],
)
def test_a_bad_option(options, error, message):
    with pytest.raises(error, match=message):
        load("t.csv", table(), labels=["big", "huge"], **options)


def test_a_row_keeps_its_files_number_and_is_called_by_its_identifier_or_text():
    text = "id,note,y\nA1,it came late,?\n,the second one never came at all,1\nA3,,0\n,,1\n"
    data = load("t.csv", text, labels="y", roles={"id": "id", "note": "text"})
    assert data.row_names() == ["the second one never came at all", "A3", "Row 4"]
    assert data.take([2, 1]).row_numbers.tolist() == [4, 3]


def test_wild_cells_are_named_by_their_row_in_the_file():
    text = table(weight=np.where(np.arange(ROWS) == 6, 99999, 70 + 9 * SIZE[::-1]))
    data = load("t.csv", text.replace("\n", "\n70,0,?,?\n", 1), labels="last:2")
    messages = {issue.kind: issue.message for issue in check_data_quality(data)}
    assert "99999 in 'weight', row 8." in messages["wild cells"]


OWNERS = RNG.permutation(np.arange(ROWS) // 2)


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("cust_no", 7 * OWNERS, "group"),
        ("Account #", 7 * OWNERS, "group"),
        ("Sender", [f"p{n}@example.org" for n in OWNERS], "group"),
        ("week number", OWNERS, "number"),
        ("user", [f"please tell me where order {n} has gone" for n in [0, *range(ROWS - 1)]], "text"),
    ],
)
def test_what_repeats_is_a_group_only_if_it_identifies(name, cells, role):
    assert load("t.csv", table(**{name: cells}), labels="last:2").column_roles[name] == role


def test_an_empty_text_is_not_said_to_be_filled_in():
    data = load(
        "t.csv", table(note=["", *["it came late"] * (ROWS - 1)]), labels="last:2", roles={"note": "text"}
    )
    assert "missing" not in [issue.kind for issue in check_data_quality(data)]
    assert not load_new_rows({"n.csv": b"note,size\n,1\n"}, like=data).notes
