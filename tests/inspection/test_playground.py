import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cml_core import inspection, load_dataset, load_sample, make_model
from cml_core.data import Dataset
from cml_core.errors import DataError, SettingError
from cml_core.inference import MeanField
from cml_core.inference.exact import composite_distribution
from cml_core.inspection._playground.examples import PRESETS, restricted, row_example


@pytest.fixture(scope="module")
def hobbies():
    return load_sample("hobbies").take(slice(150))


def test_an_identifier_is_never_an_axis(hobbies, tmp_path):
    table = hobbies.features[["age"]].join(hobbies.labels)
    table.insert(0, "Member No", range(5000, 5150))
    table.to_csv(tmp_path / "members.csv", index=False)
    data = load_dataset(tmp_path / "members.csv", labels="last:8")
    assert "Member No" not in inspection.playground(data).html()
    with pytest.raises(SettingError, match="two numeric features"):
        inspection.playground(data, axes=["age", "Member No"])


def ends(key, start=None):
    """Robust, KL and exact on a preset."""
    example = next(example for example in PRESETS if example.key == key)
    tables = restricted(example.tables, example.shown)
    assert example.tables.joint.sum(axis=(2, 3)) == pytest.approx(1)
    runs = [
        MeanField(tables, 1.0, kind).run(start or example.start).marginals[0] for kind in ("composite", "kl")
    ]
    return *runs, composite_distribution(tables).marginals[0]


def test_the_presets_show_what_their_notes_say():
    assert all(q[1] > 0.5 > PRESETS[0].tables.unary[0, 1] for q in ends("two"))
    robust, kl, _ = ends("zero")
    assert (robust[:2] > 0.7).all() and kl[:2].min() < 0.01
    robust, kl, _ = ends("contradiction")
    assert (abs(robust - 0.5) < 0.15).all() and (kl > 0.8).all()
    (robust, kl, _), (robust_below, kl_below, _) = ends("minima"), ends("minima", [0.2, 0.4])
    assert (kl > 0.9).all() and (kl_below < 0.1).all() and robust == pytest.approx(robust_below, abs=1e-4)
    robust, kl, exact = (abs(q - 0.5) for q in ends("four"))
    assert (np.minimum(kl, exact) > 0.35).all() and (robust < 0.3).all()


def test_a_row_keeps_its_own_tables_and_says_what_is_left_out(hobbies):
    names = list(hobbies.labels.columns)
    model = make_model("cmm", C=1.0, max_pairs=10).fit(hobbies.features, hobbies.labels)
    tables, shown = model.tables(hobbies.features[:1]), [1, 4, 5, 7]
    example = row_example("Row 1", names, tables, shown, 1.0)
    assert np.array_equal(example.tables.pairwise[0], tables.pairwise[0][np.ix_(shown, shown)])
    kept = len(example.tables.pairs)
    assert f"4 of the model's 8 labels, and their {10 - kept} tables" in example.omitted
    assert f"ends at {model.predict_proba(hobbies.features[:1])[0, 1]:.2f}," in example.omitted
    assert f"no table for {6 - kept} of" in example.omitted


def test_the_shown_rows_labels_inform_nothing(hobbies):
    flipped = hobbies.labels.copy()
    flipped.iloc[4] = 1 - flipped.iloc[4]
    first, second = (
        inspection.playground(data, rows=[5], labels=["hiking", "camping"])
        for data in (hobbies, replace(hobbies, labels=flipped))
    )
    assert (
        first.examples[0].truth
        == hobbies.labels.loc[4, ["hiking", "camping"]].tolist()
        != second.examples[0].truth
    )
    assert np.array_equal(first.examples[0].tables.joint, second.examples[0].tables.joint)
    assert first.plane.as_json() == second.plane.as_json()


def test_a_handout_holds_no_more_than_it_says(hobbies):
    features = hobbies.features.assign(
        person=[f"Secret{n}" for n in range(150)], income=np.arange(150) + 0.98765
    )
    data, axes = replace(hobbies, features=features), ["age", hobbies.features.columns[1]]
    handout = inspection.playground(data, rows=[9, 2], labels=["chess", "bridge"], axes=axes, points=12)
    content, _ = json.loads("[" + re.search(r'"main"\), (.*)\);', handout.html())[1] + "]")
    assert "2 rows of hobbies (9 and 2)" in handout.contents and "12 of the other rows" in handout.contents
    assert len(content["plane"]["points"]) == 12 and not re.search(
        r"Secret|\.98765\b|income|hiking", handout.html()
    )
    assert {tuple(point) for point in content["plane"]["points"]} <= set(
        map(tuple, features[axes].to_numpy())
    )
    without = inspection.playground(data, rows=[9], labels=["chess", "bridge"], points=0)
    assert "holds no features" in without.contents and without.examples[0].query is None
    assert without.plane.as_json() == inspection.playground().plane.as_json()


def awkward(kind):
    rng = np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(60, 3)), columns=["x", "y", "z"])
    labels = pd.DataFrame(
        (features.to_numpy() + rng.normal(size=(60, 3)) > 0).astype(int), columns=["a", "b", "c"]
    )
    words = pd.DataFrame(
        {"note": [" ".join(rng.choice(["red", "green", "blue", "pink", "grey"], 4)) for _ in range(60)]}
    )
    return {
        "unknown labels": Dataset("d", features, labels.mask(np.eye(3, dtype=bool)[np.arange(60) % 3])),
        "missing and wild": Dataset(
            "d", features.mask(features > 1.2).mask(features == features.min(), 1e9), labels
        ),
        "constant label": Dataset("d", features, labels.assign(c=0)),
        "one feature": Dataset("d", features[["x"]], labels),
        "nine rows": Dataset("d", features[:9], labels[:9]),
        "text": Dataset("d", words, labels, text_columns=("note",)),
    }[kind]


@pytest.mark.parametrize(
    ("kind", "note"),
    [
        ("unknown labels", "Too few rows"),
        ("missing and wild", "training rows of d"),
        ("constant label", "training rows of d"),
        ("one feature", "do not vary enough"),
        ("nine rows", "Too few rows"),
        ("text", "training rows of d"),
    ],
)
def test_awkward_data_gives_a_handout_that_says_what_it_shows(kind, note):
    handout = inspection.playground(awkward(kind))
    assert note in handout.plane.note and "NaN" not in json.dumps(handout.as_json())
    assert np.ptp(handout.plane.labels, axis=0).all() and abs(handout.plane.points).max() < 1000
    assert handout.examples[0].truth.count(None) == (kind == "unknown labels")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rows": [151]}, "no labelled row 151.*from 1 to 150"),
        ({"rows": range(1, 30)}, "at most 20 rows"),
        ({"labels": ["hiking"]}, "two to four labels, not 1"),
        ({"labels": ["hiking", "biking"]}, "no label 'biking'. It has 'hiking'"),
        ({"axes": ["age", "height"]}, "two numeric features.*It has age"),
        ({"points": 3}, "10 to 100 points"),
    ],
)
def test_a_bad_choice_is_named(hobbies, arguments, message):
    with pytest.raises(SettingError, match=message):
        inspection.playground(hobbies, **arguments)


def test_too_little_data_is_refused(hobbies):
    with pytest.raises(DataError, match="one label"):
        inspection.playground(hobbies.select_labels(["chess"]))
    with pytest.raises(DataError, match="at least 4 rows"):
        inspection.playground(hobbies.take(slice(4)))
