from dataclasses import replace

import numpy as np
import pytest

from cml_core import DataError, Scope, compare, load_sample


def test_rows_are_given_up_before_labels():
    assert Scope(30_000, 22).affordable(lambda rows, labels: 1) == (30_000, 22)
    assert Scope(30_000, 22).affordable(lambda rows, labels: rows / 100) == (1000, 22)
    assert Scope(30_000, 983).affordable(lambda rows, labels: rows * labels / 1000) == (500, 30)


@pytest.mark.parametrize("scope", [Scope(600, 8), Scope(50, 8), Scope(600, 3), Scope(50, 3)])
def test_the_code_repeats_the_cut(scope):
    data = load_sample("hobbies")
    assert scope.cut(data).labels.shape == scope
    assert eval(scope.code(data), {"data": data}).digest == scope.cut(data).digest


def in_groups(codes):
    data = load_sample("hobbies")
    return replace(data, features=data.features.assign(family=codes)).with_roles({"family": "group"})


@pytest.mark.parametrize("codes", [np.arange(600) % 45, np.minimum(np.arange(600), 100), np.arange(600) % 2])
def test_no_group_is_on_both_sides_of_the_split(codes):
    data = in_groups(codes)
    whole = Scope.of_training(data)
    train, test = whole.split(data)
    assert len(train.labels) == whole.rows == 600 - len(test.labels) < 600
    assert not set(train.features.family) & set(test.features.family)
    assert Scope(20, 3).split(data)[1].row_numbers.tolist() == test.row_numbers.tolist()


def test_one_group_cannot_be_split():
    with pytest.raises(DataError, match="one group"):
        Scope(100, 3).split(in_groups(7))


def test_a_test_file_loses_the_rows_that_compare_leaves_out():
    whole = in_groups(np.arange(600) // 3)
    # Row 401 is of the family of row 400, and the copy of row 1 is given a new family.
    test = whole.take([0, *range(400, 600)])
    test = replace(test, features=test.features.assign(family=[999, *test.features.family[1:]]))
    data = replace(whole.take(slice(400)), test=test)
    for scope in (Scope.of_training(data), Scope(20, 3)):
        assert scope.split(data)[1].row_numbers.tolist() == list(range(403, 601))
    (split,) = compare(data, ["prior"]).studies[0].splits
    assert (split.test_rows, split.not_scored) == (198, 3)


def test_rows_are_held_out_if_the_test_file_has_nothing_new():
    data = load_sample("hobbies")
    train, test = Scope.of(data).split(replace(data, test=data.take(slice(30))))
    assert (len(train.labels), len(test.labels)) == (400, 200)
    assert not set(train.row_numbers) & set(test.row_numbers)
