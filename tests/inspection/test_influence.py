import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import MinMaxScaler

from cml_core import make_model
from cml_core.inspection import influence
from cml_core.inspection._example import Example
from cml_core.inspection._influence.one_row import neighbourhood


def planted(seed, rows=500):
    """Label 2 follows the share of a row's neighbours that have label 0."""
    rng = np.random.default_rng(seed)
    X, Y = rng.normal(size=(rows, 2)), rng.integers(2, size=(rows, 3))
    near = NearestNeighbors(n_neighbors=10).fit(MinMaxScaler().fit_transform(X)).kneighbors()[1]
    Y[:, 2] = rng.logistic(size=rows) < 6 * (Y[near, 0].mean(axis=1) - 0.5)
    return X, Y, Y[near, 0].mean(axis=1)


def test_a_planted_influence_runs_from_evidence_to_target_in_each_unit():
    X, Y, shares = planted(0)
    model = make_model("iblr", random_state=0).fit(X, Y)
    raw, spread, neighbour = (influence(model, unit) for unit in ("raw", "spread", "neighbour"))
    assert raw.strongest() == (0, 2) and raw.low[0, 2] < 6 < raw.high[0, 2]
    assert spread.values[0, 2] == pytest.approx(raw.values[0, 2] * shares.std())
    assert neighbour.high[0, 2] == pytest.approx(raw.high[0, 2] / 10)
    assert raw.frame().set_index(["evidence", "target"]).excludes_zero["0", "2"]


def test_on_noise_few_cells_are_shown_as_certain():
    certain = []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        model = make_model("iblr", random_state=0).fit(
            rng.normal(size=(200, 4)), rng.integers(2, size=(200, 4))
        )
        certain.append(influence(model).certain)
    rates, diagonal = np.mean(certain, axis=0), np.eye(4, dtype=bool)
    assert rates[diagonal].mean() <= 0.1 and rates[~diagonal].mean() <= 0.1


def test_the_neighbourhood_is_scikit_learns_nearest_rows():
    X, Y, _ = planted(1, 120)
    scaler = MinMaxScaler().fit(X)
    model = make_model("iblr", n_neighbors=4).fit(X, Y)
    around = neighbourhood(Example(model, [[5, 5], [0.1, 0.2]], 1, None))
    search = NearestNeighbors(n_neighbors=len(around)).fit(scaler.transform(X))
    distances, positions = search.kneighbors(scaler.transform([[0.1, 0.2]]))
    assert (around.index == positions[0]).all()
    assert np.allclose(around.Distance, distances[0])
    plane = PCA(2).fit_transform(scaler.transform(X)[positions[0]])
    assert np.allclose(abs(np.tan(around.angle)), abs(plane[:, 1] / plane[:, 0]))  # an axis may be flipped
