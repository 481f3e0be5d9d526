import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import train_test_split

from cml_core.data import Dataset, Role, column_role, row_groups, row_weights
from tests.data.helpers import load

RNG = np.random.default_rng(0)
FINE = pd.DataFrame(RNG.normal(size=(200, 3)).round(3), columns=list("abc"))
WORDS = (RNG.random((200, 300)) < 0.05).astype(float)
COPIES = RNG.permutation(np.repeat(np.arange(200), 3))


def same_groups(found, expected):
    return np.array_equal(pd.factorize(found)[0], pd.factorize(np.asarray(expected))[0])


@pytest.mark.parametrize(
    "features",
    [
        FINE.iloc[COPIES],
        FINE.iloc[COPIES].assign(id=[f"row{n}" for n in range(600)]),
        FINE.to_numpy()[COPIES],
        sparse.csr_array(WORDS[COPIES]),
        pd.DataFrame({"note": [f"the parcel {n} came late and was wet" for n in COPIES]}),
        FINE.iloc[COPIES].assign(stamp=1_700_000_000 + 7 * RNG.permutation(600)),
        pd.DataFrame(
            {"note": [f"the parcel {n} came late and was wet" for n in COPIES], "seconds": RNG.random(600)}
        ),
    ],
)
def test_repeated_rows_belong_together(features):
    assert same_groups(row_groups(features), COPIES)


@pytest.mark.parametrize("levels", [(3, 2), (60, 2, 5), (60, 2, 5, 6, 4, 3), (500,)])
def test_rows_that_agree_by_chance_stand_alone(levels):
    rng = np.random.default_rng(1)
    answers = pd.DataFrame({place: rng.binomial(n - 1, 0.4, 3000) for place, n in enumerate(levels)})
    assert answers.duplicated().any() and row_groups(answers) is None


def test_many_columns_that_describe_a_few_cities_are_no_repeats():
    assert row_groups(FINE.iloc[RNG.integers(0, 30, 600)]) is None


def test_groups_and_repeats_join_and_a_missing_group_joins_nothing():
    features = FINE.iloc[[0, 1, 1, *range(2, 99)]].assign(site=["x", "x", "y", "y", *[None] * 96])
    data = Dataset("d", features, pd.DataFrame({"y": [0, 1] * 50}), roles={"site": "group"})
    assert same_groups(data.groups, [0, 0, 0, 0, *range(1, 97)]) and not data.uses("site")


def test_roles_and_the_sentence_model_travel_with_any_rows():
    rows = "".join(f"{n % 3},C{n // 2},a note on visit {n} here,{n % 2}\n" for n in range(60))
    data = load("t.csv", "w,customer_id,note,y\n" + rows, labels="y", roles={"w": "weight"}, embed="m")
    for few in (data.take([1, 2]).features, train_test_split(data.features, train_size=2)[0]):
        assert [column_role(few[name]) for name in few] == [Role.WEIGHT, Role.GROUP, Role.TEXT]
        assert row_weights(few).tolist() == few["w"].tolist() and few.attrs["embed"] == "m"


def test_labels_need_no_features():
    data = load("t.csv", "a,b\n1,0\n1,1\n1,1\n", labels="a,b")
    assert (data.features.shape, data.groups, data.weights, data.has_features) == ((3, 0), None, None, False)
    assert data.take([0, 2]).features.shape == (2, 0) and data.digest
