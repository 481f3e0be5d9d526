import pytest

from cml_core import Scope, load_sample


def test_rows_are_given_up_before_labels():
    assert Scope(30_000, 22).affordable(lambda rows, labels: 1) == (30_000, 22)
    assert Scope(30_000, 22).affordable(lambda rows, labels: rows / 100) == (1000, 22)
    assert Scope(30_000, 983).affordable(lambda rows, labels: rows * labels / 1000) == (500, 30)


@pytest.mark.parametrize("scope", [Scope(600, 8), Scope(50, 8), Scope(600, 3), Scope(50, 3)])
def test_the_code_repeats_the_cut(scope):
    data = load_sample("hobbies")
    assert scope.cut(data).labels.shape == scope
    assert eval(scope.code(data), {"data": data}).digest == scope.cut(data).digest
