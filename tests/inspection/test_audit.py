import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks.labels import spoil
from cml_core import Dataset, audit_labels, inspection, load_sample
from cml_core.inspection._audit_reasons import _share
from cml_core.network import Change, fit_completion
from cml_core.network.slips import Slip
from tests.tickets import ticket_table

ROWS = 400


@pytest.fixture(scope="module")
def twins():
    """Simulated: b repeats a, and c follows a feature. Rows 0 to 2 are spoilt, and row 3 is unlabelled."""
    rng = np.random.default_rng(0)
    size, a = rng.normal(size=ROWS).round(2), rng.random(ROWS) < 0.4
    size[2], a[:2] = 2.5, True
    labels = pd.DataFrame({"a": a, "b": a, "<c>": size > 0, "noise": rng.random(ROWS) < 0.5}).astype(float)
    labels.loc[0, "b"] = labels.loc[1, "a"] = labels.loc[2, "<c>"] = 0
    labels.loc[3] = labels.loc[10:40, "b"] = np.nan
    return Dataset("twins", pd.DataFrame({"size": size}), labels)


@pytest.fixture(scope="module")
def audit(twins):
    return inspection.label_audit(twins)


def test_every_row_has_a_line_and_the_spoilt_ones_lead(twins):
    found = audit_labels(twins.features, twins.labels)
    assert sorted(found.row) == list(range(ROWS)) and found.score.is_monotonic_decreasing
    assert set(found.row[:3]) == {0, 1, 2}
    assert found.set_index("row").loc[2, ["label", "given"]].tolist() == ["<c>", 0]
    assert found.iloc[-1][["row", "score"]].tolist() == [3, 0]
    assert found.given[:-1].notna().all(), "an unknown cell was doubted"


def test_a_reason_counts_the_other_rows_or_names_the_feature(twins, audit):
    whole = twins.labels.dropna().drop(index=0)
    assert audit.reason(Change(0, add=1)) == f"Has a, and all {whole.a.sum():.0f} such rows have b."
    assert re.fullmatch(
        r"Its features make <c> .*9\d% likely \(chiefly size = 2.5\)\.", audit.reason(Change(2, add=2))
    )
    assert "<c>" not in audit._repr_html_()
    assert set(audit.frame().row[:3]) == {1, 2, 3}, "rows are numbered as in their file"
    go.Figure(audit.plot().to_dict())


def test_a_decided_row_is_judged_afresh(audit):
    add, remove = Change(0, add=1), Change(0, remove=0)
    assert 0 not in set(audit.after([add], []).suspects.row)
    for dismissed, left in ((add, remove), (remove, add)):
        lines = audit.after([], [dismissed]).suspects
        assert [Change(*line[:3]) for line in lines[lines.row == 0].itertuples(index=False)] == [left]
    assert 0 not in set(audit.after([], [add, remove]).suspects.row)
    assert audit.labels[0, 1] == 0, "the audit itself was changed"


def test_a_wrong_tag_in_place_of_the_right_one_is_found_by_its_words():
    table = ticket_table(200)
    labels = table.tags.str.get_dummies("; ")[["billing", "delivery", "login"]]
    right = labels.idxmax(axis=1)
    labels.iloc[:8] = np.roll(labels.iloc[:8], 1, axis=1)
    found = audit_labels(table[["message"]], labels)
    assert average_precision_score(found.row < 8, found.score) > 0.95
    assert found.set_index("row").replacement[range(8)].tolist() == right[:8].tolist()


def test_topics_that_are_confused_beside_other_tags_are_listed():
    table = ticket_table(400)
    labels = table.tags.str.get_dummies("; ")
    topics = ["billing", "delivery", "login"]
    labels.loc[:19, topics] = np.roll(labels.loc[:19, topics], 1, axis=1)
    listed = inspection.label_audit(Dataset("tickets", table[["message"]], labels)).suspects.row
    assert (listed < 20).all() and len(listed) >= 12


def test_data_without_mistakes_has_next_to_no_suspects():
    assert len(inspection.label_audit(load_sample("hobbies")).suspects) <= 2


@pytest.mark.parametrize(("kind", "swapped"), [("swapped", 1), ("lost or gained", 0)])
def test_the_mix_and_the_rate_of_mistakes_are_estimated(kind, swapped):
    rng = np.random.default_rng(0)
    topics = np.eye(6, dtype=int)[rng.integers(6, size=1200)]
    features = 4 * topics + rng.normal(size=topics.shape)
    rates = fit_completion(features, spoil(topics, kind, rng)).auditor.rates
    assert rates.sum() == pytest.approx(0.1, abs=0.05)
    assert rates[Slip.SWAPPED] / rates.sum() == pytest.approx(swapped, abs=0.1)


def test_columns_of_a_bag_of_words_are_quoted_as_words():
    words = pd.DataFrame(np.random.default_rng(0).random((300, 80)) < 0.1).astype(float).add_prefix("w")
    labels = pd.DataFrame({"topic": words.w7.astype(int)})
    holds, lacks = words.w7.argmax(), words.w7.argmin()
    labels.loc[[holds, lacks], "topic"] = 0, 1
    reasons = inspection.label_audit(Dataset("bag", words, labels)).frame().set_index("row").reason
    assert "chiefly “w7”" in reasons[holds + 1] and "lacks the usual “w7”" in reasons[lacks + 1]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_tiny_constant_and_gappy_labels_give_scores_and_sentences(seed):
    rng = np.random.default_rng(seed)
    rows, n_labels = rng.integers(14, 40), 1 + seed % 4
    labels = (rng.random((rows, n_labels)) < rng.choice([0, 0.1, 0.5, 1], n_labels)).astype(float)
    labels[10:][rng.random((rows - 10, n_labels)) < 0.4] = np.nan
    features = pd.DataFrame({"x": rng.normal(size=rows) * (seed % 3)})
    data = Dataset("tiny", features, pd.DataFrame(labels).add_prefix("y"))
    audit, fitted = inspection.label_audit(data), inspection.completion(data)
    assert audit.lines.score.between(0, 1).all() and all(
        reason.endswith(".") for reason in audit.frame(5).reason
    )
    for result in (audit, fitted, fitted.what_if(features[:1], {"y0": 1})):
        assert "nan" not in result.summary()
        go.Figure(result.plot().to_dict())


def test_no_row_is_judged_by_a_model_that_saw_it():
    """With more features than rows, a model that had seen a row would vouch for its mistake."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 400))
    Y = np.repeat(rng.integers(2, size=(150, 1)), 3, axis=1)
    Y[np.arange(15), rng.integers(3, size=15)] ^= 1
    found = audit_labels(X, Y)
    assert roc_auc_score(found.row < 15, found.score) > 0.97
    noise = audit_labels(X, rng.integers(2, size=(150, 3))).score
    assert noise.max() < 0.15 and noise.median() > 0


@pytest.mark.parametrize(
    ("part", "whole", "words"),
    [
        (0, 40, "none of the 40 rows has"),
        (3, 12, "3 of the 12 rows have"),
        (2, 100, "1 in 50 rows has"),
        (88, 100, "9 in 10 rows have"),
        (999, 1000, "99 in 100 rows have"),
    ],
)
def test_shares_in_words(part, whole, words):
    assert _share(part, whole, "rows", is_few=False) == words
