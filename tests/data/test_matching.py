"""Test files and new rows are matched to the training data by name."""

import pandas as pd
import pytest

from cml_core import DataError
from cml_core.io import load_new_rows, load_uploads, to_arff
from tests.data.helpers import HEADER, arff, values

TRAIN = b"id,zone,size,a,b\nr1,north,1,1,0\nr2,south,2,0,1\nr3,north,3,1,1\n"


def test_a_test_file_in_another_order_and_case():
    test = {"u.csv": b"B,Size,extra,a,zone\n1,9,7,0,South\n?,8,7,?,east\n"}
    data = load_uploads({"t.csv": TRAIN}, labels="last:2", test=test)
    assert list(data.test.features) == list(data.features)
    assert values(data.test.features.iloc[0]) == [None, "south", 9]
    assert data.test.labels.to_dict("list") == {"a": [0], "b": [1]}
    assert values(data.test.unlabelled["zone"]) == ["east"]
    assert "left out: 'extra'" in data.notes[-1]
    assert list(data.features["zone"].cat.categories) == ["north", "south"]


def test_files_named_train_and_test_are_a_pair_and_are_written_as_one():
    data = load_uploads({"t-test.csv": b"x,tags\n9,b|z\n", "t-train.csv": b"x,tags\n1,a\n2,b\n"}, tags="tags")
    assert (data.name, data.test.labels.to_dict("list")) == ("t", {"a": [0], "b": [1], "z": [1]})
    assert data.labels["z"].tolist() == [0, 0]
    assert load_uploads(to_arff(data)).digest == data.digest


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"zone,sise,a,b\nnorth,1,1,0\n", "u.csv: It lacks the column 'size'.*Did you mean 'sise'"),
        (b"zone,size\nnorth,1\n", "none of the labels.*Predict its rows"),
        (b"zone,size,a\nnorth,1,1\n", "no column 'b'"),
        (b"zone,size,a,b\nnorth,big,1,0\n", "line 2, 'big' in 'size' is not a number"),
        (b"zone,size,a,b\nnorth,1,?,?\n", "cannot be a test file"),
    ],
)
def test_a_test_file_that_does_not_fit(text, message):
    with pytest.raises(DataError, match=message):
        load_uploads({"t.csv": TRAIN}, labels="last:2", test={"u.csv": text})


def test_new_rows_take_the_training_types_whatever_their_format():
    attributes = ["word {0,1}", "zone {1,2,07}"]
    sparse, dense = arff(attributes, "{2 1}\n{3 2}"), arff(attributes, "0,0,1,1")
    from_table = load_new_rows({"n.csv": b"zone,word\n2.0,1\n07,0\n"}, like=sparse).features
    assert list(from_table.dtypes) == list(sparse.features.dtypes)
    assert (values(from_table["word"]), values(from_table["zone"])) == ([1, 0], ["2", "07"])
    file = f"{HEADER}@attribute zone numeric\n@attribute word {{0,1}}\n@data\n{{2 2,3 1}}\n".encode()
    pd.testing.assert_series_equal(
        load_new_rows({"n.arff": file}, like=dense).features["word"], dense.features["word"]
    )


def test_identifiers_are_found_or_named():
    data = load_uploads({"t.csv": TRAIN}, labels="last:2")
    files = {"n.csv": b"size,zone,id,customer,weight,a\n1,north,007,Ann,5,1\n2,north,008,Bo,6,0\n"}
    rows = load_new_rows(files, like=data)
    assert rows.identifiers.to_dict("list") == {"id": ["007", "008"], "customer": ["Ann", "Bo"]}
    assert "not used: 'weight'" in rows.notes[-1]
    assert list(load_new_rows(files, like=data, identifier="Weight").identifiers) == ["weight"]
    with pytest.raises(DataError, match="no column 'key'"):
        load_new_rows(files, like=data, identifier="key")


def test_a_word_that_ends_in_id_is_no_identifier():
    for rows in ("{2 1}\n{}\n{2 3}", "0,0,1\n0,0,0\n0,0,1"):
        data = arff(["video_id numeric"], rows)
        assert list(load_new_rows({"n.csv": b"video_id\n1\n0\n"}, like=data).identifiers) == []


def test_gaps_in_new_rows_are_reported_unless_the_column_is_unused():
    data = load_uploads({"t.csv": TRAIN}, labels="last:2")
    rows = load_new_rows({"n.csv": b"zone,size\nnorth,\nsouth,2\n"}, like=data)
    assert rows.notes == ("Missing values in 'size' are filled in from the training rows.",)
