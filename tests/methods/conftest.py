import numpy as np
import pytest

from cml_core import METHODS, make_model

QUICK = {"n_chains": 3, "n_models": 3, "n_trees": 20}


@pytest.fixture(params=[*METHODS, "bagged"])
def model(request):
    if request.param == "bagged":
        return make_model("cc", bags=3, random_state=0)
    model = make_model(request.param, random_state=0)
    return model.set_params(**{name: value for name, value in QUICK.items() if name in model.get_params()})


def simulated(rows, labels=4, features=5, seed=0):
    """Simulated rows whose labels follow the features and share some noise."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features))
    noise = rng.normal(size=(rows, 1)) + 0.5 * rng.normal(size=(rows, labels))
    return X, (1.5 * X @ rng.normal(size=(features, labels)) + noise > 0.3).astype(int)


@pytest.fixture
def make_rows():
    return simulated


@pytest.fixture
def split():
    X, Y = simulated(200)
    return X[:120], Y[:120], X[120:], Y[120:]
