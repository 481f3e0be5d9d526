import numpy as np
import pytest

from cml_core import METHODS, TooManyLabelsError, make_model
from cml_core.inspection import structure_of
from cml_core.inspection._structure.costs import count_subproblems

# For six labels, from the papers' formulas.
EXPECTED = dict.fromkeys(METHODS, 6) | {
    **{"plr": 15, "clr": 21, "cmm": 21, "cmm_plus": 21, "pcl": 30, "rakel": 15},
    **{"ecc": 60, "epcc": 60, "lp": 1, "ps": 1, "eps": 10, "crf": 1},
}


def test_the_counts_are_those_of_the_formulas():
    assert {method: count_subproblems(method, 6) for method in METHODS} == EXPECTED
    assert count_subproblems("cmm", 40, {"max_pairs": 7, "bags": 2}) == 2 * 47
    with pytest.raises(TooManyLabelsError):
        count_subproblems("pcl", 56)


@pytest.mark.parametrize(
    ("method", "parameters", "factor"),
    [
        ("prior", {}, "f(y_{2})"),
        ("plr", {}, r"f(y_{1} \ge y_{2} \mid x)"),
        ("cmm", {"weight": 0.5}, r"f(y_{1}, y_{2} \mid x)^{0.5}"),
        ("fcl", {}, r"f(y_{2} \mid x, y_{1})"),
        ("crf", {}, r"\psi(y_{1}, y_{2})"),
        ("mlknn", {}, r"f(y_{2} \mid c_{2})"),
        ("iblr_plus", {}, r"f(y_{2} \mid e, x)"),
    ],
)
def test_the_likelihood_is_written_from_the_components(method, parameters, factor):
    rng = np.random.default_rng(0)
    model = make_model(method, **parameters).fit(rng.random((20, 2)), rng.integers(2, size=(20, 2)))
    assert structure_of(model).latex().endswith(factor + "}")
