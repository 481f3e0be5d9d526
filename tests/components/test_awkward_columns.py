"""On generated awkward features, held-out log loss stays near that of a carefully tuned scikit-learn."""

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import ortho_group
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler

from cml_core import load_benchmark, make_model

TEST_ROWS = 2000


def correlated(X, rng):
    """Mixes the columns, so that the signal may lie on axes a thousand times smaller than the largest."""
    width = X.shape[1]
    return X * 10 ** rng.uniform(0, 3, width) @ ortho_group.rvs(width, random_state=rng)


def before_and_after(X, rng):
    level = 10 ** rng.uniform(1, 4) * rng.normal(size=(len(X), 1))
    return np.hstack([X[:, :1] + level, level, X[:, 1:]])


def badly_scaled(X, rng):
    width = X.shape[1]
    return (X + 10 ** rng.uniform(0, 6, width)) * 10 ** rng.uniform(-9, 9, width)


def contaminated(X, rng):
    X, count = X.copy(), len(X) // 200
    rows, columns = rng.integers(len(X), size=count), rng.integers(X.shape[1], size=count)
    X[rows, columns] += X.std(axis=0)[columns] * rng.choice([-1, 1], count) * 10 ** rng.uniform(2, 9, count)
    return X


def generated(seed):
    """Simulated training and test rows, with a random choice of faults."""
    rng = np.random.default_rng(seed)
    rows, width = int(rng.choice([150, 500, 1500])), int(rng.integers(3, 20))
    shape = (rows + TEST_ROWS, width)
    X = [rng.normal(size=shape), rng.standard_t(2, shape), rng.lognormal(0, 1.5, shape)][rng.integers(3)]
    weights = rng.normal(size=(width, 2)) * (rng.random((width, 2)) < 0.5) + 2 * np.eye(width, 1)
    logits = X @ weights
    Y = (logits - np.median(logits, axis=0) + rng.logistic(size=logits.shape) > 0).astype(int)
    for fault in (correlated, before_and_after, badly_scaled, contaminated):
        X = fault(X, rng) if rng.random() < 0.5 else X
    return X[:rows], Y[:rows], X[rows:], Y[rows:]


def tuned_scikit_learn(X, y, X_test):
    """Cross-validates C over twelve decades, with and without clipping the columns' tails."""
    folds, (low, high) = np.arange(len(y)) % 3, np.quantile(X, [0.1, 0.9], axis=0)

    def predictions(train, rows, fence, path):
        bounds = low - fence * (high - low), high + fence * (high - low)
        scaler = StandardScaler().fit(X[train].clip(*bounds))
        inputs, rows = (scaler.transform(part.clip(*bounds)) for part in (X[train], rows))
        model = LogisticRegression(solver="newton-cholesky", warm_start=True)
        return [model.set_params(C=C).fit(inputs, y[train]).predict_proba(rows)[:, 1] for C in path]

    path, losses = np.logspace(-2, 10, 13), {}
    for fence in (5, np.inf):
        held_out = np.empty((len(path), len(y)))
        for held in folds == np.arange(3)[:, None]:
            held_out[:, held] = predictions(~held, X[held], fence, path)
        losses |= {(fence, C): cell_loss(y, found) for C, found in zip(path, held_out, strict=True)}
    fence, C = min(losses, key=losses.get)
    return predictions(folds >= 0, X_test, fence, [C])[0]


def cell_loss(truth, probabilities):
    return -np.log(np.where(truth, probabilities, 1 - probabilities).clip(1e-6)).mean()


@pytest.mark.filterwarnings("ignore:::sklearn")  # its solver complains of the very collinearity under test
def test_log_loss_is_never_much_worse_than_tuned_scikit_learns():
    gaps = []
    for seed in range(16):
        X, Y, X_test, Y_test = generated(seed)
        theirs = cell_loss(Y_test[:, 0], tuned_scikit_learn(X, Y[:, 0], X_test))
        for key in ("br", "cmm"):
            scores = make_model(key, random_state=0).fit(X, Y).predict_proba(X_test)
            gaps.append(cell_loss(Y_test[:, 0], scores[:, 0]) - theirs)
            # Guessing costs 0.69. On 150 rows, three folds can mislead either side about C.
            assert gaps[-1] < (0.25 if len(X) < 500 else 0.07), f"{key} on problem {seed}"
    assert np.mean(gaps) < 0.005 and np.quantile(gaps, 0.8) < 0.02


@pytest.fixture
def paired():
    """The label follows the difference of the first two columns. The best accuracy is about 0.83."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 6))
    Y = (3 * X[:, :1] + rng.logistic(size=(2000, 2)) > 0).astype(int)
    X[:, 1] *= 1000
    X[:, 0] += X[:, 1]
    return X, Y


def accuracy(key, X, Y):
    return (make_model(key, random_state=0).fit(X[:1000], Y[:1000]).predict(X[1000:]) == Y[1000:]).mean()


@pytest.mark.parametrize("key", ["br", "cmm", "cc", "lp", "crf"])
@pytest.mark.parametrize("more", [0, 60], ids=["narrow", "wide"])
def test_the_difference_of_similar_columns_is_found(paired, key, more):
    X, Y = paired
    assert accuracy(key, np.hstack([X, np.random.default_rng(1).normal(size=(2000, more))]), Y) > 0.78


@pytest.mark.parametrize("code", [np.nan, 1e9, -1.7e308])
@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array])
def test_a_wild_or_missing_cell_does_not_hide_that_difference(paired, code, wrap):
    X, Y = paired
    X[:1000:100, 0], X[50:1000:200, 1] = code, code
    assert accuracy("br", wrap(X), Y) > 0.8


@pytest.mark.parametrize("key", ["br", "cmm", "iblr", "mlknn"])
@pytest.mark.parametrize("code", [999, 1.7e308])
def test_one_wild_cell_does_not_erase_its_column(key, code):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 3))
    Y = (3 * X + rng.logistic(size=X.shape) > 0).astype(int)
    clean, X[5, 0] = accuracy(key, X, Y), code
    assert accuracy(key, X, Y) > clean - 0.015


@pytest.mark.parametrize("key", ["br", "cmm_plus", "iblr_plus"])
def test_a_huge_value_in_a_new_row_counts_as_a_large_one(key):
    X = np.random.default_rng(0).normal(size=(100, 2))
    model = make_model(key, random_state=0).fit(X, (X > 0).astype(int))
    huge, large = model.predict_proba([[1e40, 0], [-1.7e308, 0]]), model.predict_proba([[999, 0], [-999, 0]])
    np.testing.assert_allclose(huge, large)
    assert huge[0, 0] > huge[1, 0]


def test_more_words_than_rows_do_not_stop_the_search_at_too_small_a_C(data_dir):
    data = load_benchmark("medical").most_frequent_labels(10)
    X, Y, losses = np.asarray(data.features, float), data.labels.to_numpy(), []
    for seed in range(10):
        train, test = np.split(np.random.default_rng(seed).permutation(len(Y)), [200])
        models = make_model("br", random_state=seed), OneVsRestClassifier(LogisticRegression(C=1000))
        losses.append(
            [(model.fit(X[train], Y[train]).predict(X[test]) != Y[test]).mean() for model in models]
        )
    ours, theirs = np.mean(losses, axis=0)
    assert ours < 1.05 * theirs
