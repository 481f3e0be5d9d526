import numpy as np
import pandas as pd
import pytest

from cml_core.io import load_new_rows, load_uploads, to_arff
from tests.data.helpers import load

RNG = np.random.default_rng(0)
ROWS = 200
Y = pd.DataFrame((RNG.random((ROWS, 3)) < 0.4).astype(int), columns=["City bus", "Own car", "Shared car"])
BUS = Y["City bus"]
JOINED = Y.apply(lambda row: ", ".join(row.index[row == 1]), axis=1)


def loaded(column, **options):
    return load(
        "t.csv",
        Y.assign(x=RNG.normal(size=ROWS), other=column).to_csv(index=False),
        labels="first:3",
        **options,
    )


LEAKS = {
    "the opposite": 1 - BUS,
    "a missing cell": BUS.mask(BUS.index == 9),
    "any text or blank": [f"sorry about the bus on day {n}" * has for n, has in enumerate(BUS)],
    "an amount or 0": BUS * RNG.uniform(1, 9, ROWS),
    "any text or a word for nothing": np.where(BUS, RNG.choice(list("abc"), ROWS), "keine"),
    "an amount or -1": np.where(BUS, RNG.integers(1, 90, ROWS), -1),
    "some cells of a third value": BUS.mask(BUS.index % 25 == 0, -99),
    "a label corrected since": BUS ^ (BUS.index == 5),
    "joined answers": JOINED,
    "joined answers, corrected since": JOINED.mask(JOINED.index < 2, "Own car"),
    "joined answers, most of which are no labels": [
        ", ".join([cell, *RNG.choice(["Air", "Boat", "Cab", "Donkey", "E bike"], 3)]) for cell in JOINED
    ],
    "answers joined by spaces": [
        " ".join(RNG.permutation(np.array(list("abc"))[row])) for row in Y.values > 0
    ],
    "the share of labels": Y.mean(axis=1),
    "joined answers, with one that is no label": JOINED + np.where(RNG.random(ROWS) < 0.3, ", Other", ""),
    "a code for each set": Y.astype(str).sum(axis=1).radd("s"),
    "the number of labels": Y.sum(axis=1),
}
SOUND = {
    "a category of which one value has the label": np.where(BUS, "north", RNG.choice(list("esw"), ROWS)),
    "right in 19 rows of 20": BUS ^ (RNG.random(ROWS) < 0.05),
    "text that mentions the labels": [
        f"{tags} was what I took on day {n} of {RNG.integers(9)}" for n, tags in enumerate(JOINED)
    ],
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_is_left_out_until_it_is_given_a_role(kind):
    data = loaded(LEAKS[kind])
    assert (list(data.features), list(data.left_out)) == (["x"], ["other"])
    assert loaded(LEAKS[kind], roles={"other": "category"}).uses("other")
    assert not load_new_rows({"n.csv": b"x,other\n1,1\n"}, like=data).notes


@pytest.mark.parametrize("kind", SOUND)
def test_a_good_feature_stays(kind):
    assert loaded(SOUND[kind]).uses("other")


def test_a_match_that_chance_explains_stays_unless_it_bears_the_labels_name():
    words = pd.DataFrame(np.eye(ROWS, 30, dtype=int)).add_prefix("word ")
    table = words.assign(**{"kind/rare": words["word 3"]}, rare=words["word 3"], bus=BUS)
    assert list(load("t.csv", table.to_csv(index=False), labels="last:2").left_out) == ["kind/rare"]


def test_arff_keeps_the_features_that_it_declares():
    assert load_uploads(to_arff(loaded(BUS, roles={"other": "number"}))).uses("other")
