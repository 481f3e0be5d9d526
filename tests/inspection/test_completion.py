from itertools import product

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from scipy import sparse
from scipy.special import expit, logit, softmax
from sklearn.metrics import log_loss

from cml_core import DataError, Dataset, SettingError, complete_labels, inspection, load_sample
from cml_core.components.folds import Rows
from cml_core.network.conditionals import Conditionals
from cml_core.network.seen_sets import FEATURE_WEIGHT, REDRAWN, SeenSets

STATES = np.array(list(product((0, 1), repeat=5)))


def coupled(rows, seed=0):
    """Simulated rows, and each one's true distribution over `STATES`. Labels 0, 1 and 2 form a chain."""
    rng = np.random.default_rng(seed)
    X, centred = rng.normal(size=(rows, 4)), STATES - 0.5
    ties = 3 * centred[:, 0] * centred[:, 1] - 3 * centred[:, 1] * centred[:, 2]
    joint = softmax(X @ (0.5 * rng.normal(size=(4, 5))) @ STATES.T + ties, axis=1)
    return X, STATES[rng.multinomial(1, joint).argmax(axis=1)], joint


def conditioned(joint, known):
    agrees = ((known[:, None] == STATES) | np.isnan(known)[:, None]).all(axis=2)
    return (joint * agrees) @ STATES / (joint * agrees).sum(axis=1, keepdims=True)


@pytest.fixture(scope="module")
def hobbies():
    data = load_sample("hobbies")
    return data, inspection.completion(data)


@pytest.mark.parametrize("share", [0.2, 0.6])
def test_hidden_cells_come_near_the_true_conditional_probabilities(share):
    X, Y, joint = coupled(900)
    hidden = np.random.default_rng(1).random(Y.shape) < share
    known = np.where(hidden, np.nan, Y)
    filled = complete_labels(X, known)
    np.testing.assert_array_equal(filled[~hidden], Y[~hidden])
    ours, best, alone = (
        log_loss(Y[hidden], p[hidden]) for p in (filled, conditioned(joint, known), joint @ STATES)
    )
    assert ours - best < 0.5 * (alone - best)


def test_one_known_label_moves_its_partner_as_the_truth_does():
    X, Y, joint = coupled(1000)
    labels = pd.DataFrame(Y[:400], columns=list("abcde"))
    fitted = inspection.completion(Dataset("chain", pd.DataFrame(X[:400], columns=list("wxyz")), labels))
    new, known = pd.DataFrame(X[400:], columns=list("wxyz")), np.where(np.arange(5) == 0, Y[400:], np.nan)
    moves = fitted.predict_proba(new, known) - fitted.predict_proba(new, known * np.nan)
    true_moves = conditioned(joint[400:], known) - joint[400:] @ STATES
    assert np.polyfit(true_moves[:, 1], moves[:, 1], 1)[0] == pytest.approx(1, abs=0.25)
    assert abs(moves[:, 3:]).mean() < 0.02


def test_the_mixture_of_seen_sets_agrees_with_enumeration():
    rng = np.random.default_rng(0)
    labels, frequencies = STATES[rng.integers(32, size=12)].astype(float), rng.uniform(0.1, 0.6, 5)
    logits, known = rng.normal(size=(12, 5)), np.where(rng.random((12, 5)) < 0.4, np.nan, labels)
    found = expit(
        SeenSets.of(labels, np.arange(12), np.ones(12), frequencies).log_odds(logits, known, np.arange(12))
    )
    for row, label in product(range(12), range(5)):
        chances = (1 - REDRAWN) * np.delete(labels, row, axis=0)[:, None] + REDRAWN * frequencies
        prior = np.where(STATES, chances, 1 - chances).prod(axis=2).sum(axis=0)
        joint = prior * np.exp(FEATURE_WEIGHT * STATES @ (logits[row] - logit(frequencies)))
        others = np.where(np.arange(5) == label, np.nan, known[row])
        assert found[row, label] == pytest.approx(conditioned(joint[None], others[None])[0, label])


def test_many_independent_labels_in_few_rows_are_not_learnt_by_heart():
    rng = np.random.default_rng(0)
    labels = (rng.random((80, 40)) < 0.3).astype(float)
    logits = np.full(labels.shape, logit(0.3))
    found = Conditionals(logits, labels, Rows.alike(80), np.arange(80) % 5, rng).held_out(labels)
    assert (
        abs(
            log_loss(labels.ravel(), expit(found).ravel()) / log_loss(labels.ravel(), expit(logits).ravel())
            - 1
        )
        < 0.02
    )


def test_a_table_keeps_its_names_and_free_text_is_read():
    rng = np.random.default_rng(0)
    topic = rng.choice(["refund", "parcel"], 120)
    index = pd.RangeIndex(500, 620)
    features = pd.DataFrame(
        {"note": [f"a question about my {word} number {n}" for n, word in enumerate(topic)]}, index
    )
    labels = pd.DataFrame({"money": topic == "refund", "other": rng.random(120) < 0.5}, index).astype(float)
    labels.iloc[:20, 0] = np.nan
    filled = complete_labels(features, labels)
    assert (filled.index.equals(index), list(filled)) == (True, ["money", "other"])
    np.testing.assert_array_equal(filled.money[:20] > 0.5, topic[:20] == "refund")


@pytest.mark.parametrize("n_labels", [1, 5])
def test_sparse_features_with_constant_and_never_known_labels(n_labels):
    X, Y, _ = coupled(40)
    known = np.column_stack([Y[:, :2], np.zeros(40), np.ones(40), np.full(40, np.nan)])[:, :n_labels]
    known[:5] = np.nan
    filled = complete_labels(sparse.csr_array(X), known)
    assert ((filled >= 0) & (filled <= 1)).all()
    assert (filled[:5, 2:3] < 0.1).all() and (filled[:5, 3:4] > 0.9).all()


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        (4, np.ones((4, 2)), "10 rows"),
        (12, np.full((12, 2), 2), "holds 2"),
        (12, np.ones((11, 2)), "11 rows"),
    ],
)
def test_bad_labels_are_refused(rows, labels, message):
    with pytest.raises(DataError, match=message):
        complete_labels(np.ones((rows, 2)), labels)


def test_only_the_coupled_labels_are_worth_knowing(hobbies):
    worth = hobbies[1].frame().set_index("label")
    partners = {"hiking": "camping", "sunrise yoga": "clubbing"}
    assert worth.most_telling.dropna().to_dict() == partners | {b: a for a, b in partners.items()}
    assert worth.saved["camping"] > 0.15 > 0.02 > worth.saved["bridge"]
    assert "clearly helps 4 of the 8 labels" in hobbies[1].summary()
    go.Figure(hobbies[1].plot().to_dict())


def test_ticks_move_their_partners_and_leave_a_confounded_label(hobbies):
    data, fitted = hobbies
    found = fitted.what_if(data.features.iloc[[0]], {"hiking": 1, "clubbing": 0, "gardening": 1})
    change = found.frame().set_index("label").change
    assert min(change["camping"], change["sunrise yoga"]) > 0.08 > abs(change["bridge"])
    assert "camping rises" in found.summary()
    go.Figure(found.plot().to_dict())
    with pytest.raises(SettingError, match="skiing"):
        fitted.what_if(data.features.iloc[[0]], {"skiing": 1})


def test_a_training_row_is_recognised_and_left_out():
    data = load_sample("hobbies").take(slice(100))
    data.labels["camping"] = data.labels.camping.where(data.labels.index >= 30)
    fitted = inspection.completion(data)
    found = fitted.predict_proba(data.features[10:50], data.labels[10:50])
    np.testing.assert_allclose(found, complete_labels(data.features, data.labels)[10:50])
