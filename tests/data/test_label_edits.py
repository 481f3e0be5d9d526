import numpy as np
import pytest

from cml_core import SettingError
from cml_core.io import load_new_rows
from tests.data.helpers import load

COLUMNS = "x,a,b,c\n1,1,?,0\n2,0,?,1\n3,0,0,1\n4,0,1,?\n"
TAGS = "x,t\n1,a;b\n2,b\n3,c\n"
NAN = np.nan


def known(data, text, **options):
    return load_new_rows({"n.csv": text.encode()}, like=data, **options).labels.to_numpy()


def test_a_merged_label_is_yes_if_any_part_is_and_else_unknown_if_any_is():
    data = load("t.csv", COLUMNS, labels="a,b,c", rename={"b": "a", "c": None})
    assert list(data.labels) == ["a"]
    np.testing.assert_array_equal(data.labels["a"], [1, NAN, 0, 1])


def test_names_may_be_swapped_and_renamings_add_up():
    data = load("t.csv", TAGS, tags="t", rename={"a": "b", "b": "a"})
    assert data.labels.to_dict("list") == {"b": [1, 0, 0], "a": [1, 1, 0], "c": [0, 0, 1]}
    twice = data.rename_labels({"a": "z", "c": "z"})
    assert twice.labels.equals(load("t.csv", TAGS, tags="t", rename=twice.options.rename).labels)


@pytest.mark.parametrize(
    ("rename", "message"), [({"aa": "b"}, "no label 'aa'"), (dict.fromkeys("abc"), "at least one")]
)
def test_a_renaming_that_cannot_be_made(rename, message):
    with pytest.raises(SettingError, match=message):
        load("t.csv", TAGS, tags="t", rename=rename)


def test_new_rows_follow_under_the_old_names_or_the_new():
    rename = {"a": "z", "b": "z"}
    tagged = load("t.csv", TAGS, tags="t", rename=rename)
    np.testing.assert_array_equal(
        known(tagged, "x,t\n1,b\n2,z;c\n3,c\n4,\n"), [[1, 0], [1, 1], [0, 1], [NAN, NAN]]
    )
    columns = load("t.csv", COLUMNS, labels="a,b,c", rename=rename)
    np.testing.assert_array_equal(known(columns, "x,a\n1,1\n2,0\n"), [[1, NAN], [NAN, NAN]])
    np.testing.assert_array_equal(known(columns, "x,z,c\n1,0,1\n"), [[0, 1]])


def test_listed_tags_may_be_only_those_known_so_far():
    data = load("t.csv", TAGS, tags="t")
    np.testing.assert_array_equal(known(data, "x,t\n1,a\n2,b;?\n"), [[1, 0, 0], [NAN, 1, NAN]])
    np.testing.assert_array_equal(known(data, "x,t\n1,a\n", unlisted="unknown"), [[1, NAN, NAN]])
    np.testing.assert_array_equal(load("t.csv", 'x,t\n1,"a, ?"\n2,b\n', tags="t").labels, [[1, NAN], [0, 1]])
