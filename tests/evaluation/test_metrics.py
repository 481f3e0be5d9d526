import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics as reference

from cml_core import DataError, SettingError, score
from cml_core.evaluation import METRICS


def random_case(seed, decimals):
    """Every row and label has both classes; few decimals make many ties."""
    rng = np.random.default_rng(seed)
    truth = (rng.random((80, 6)) < 0.35).astype(int)
    truth = truth[(truth.sum(axis=1) > 0) & (truth.sum(axis=1) < 6)]
    scores = np.clip((0.25 * truth + 0.75 * rng.random(truth.shape)).round(decimals), 0.01, 0.99)
    return truth, (scores > 0.6).astype(int), scores


@pytest.mark.parametrize("decimals", [1, 8])
@pytest.mark.parametrize("seed", range(3))
def test_metrics_agree_with_scikit_learn(seed, decimals):
    truth, predicted, scores = random_case(seed, decimals)
    by_row = {"average": "samples", "zero_division": 0}
    expected = {
        "hamming_loss": reference.hamming_loss(truth, predicted),
        "subset_loss": reference.zero_one_loss(truth, predicted),
        "jaccard": reference.jaccard_score(truth, predicted, **by_row),
        "row_f1": reference.f1_score(truth, predicted, **by_row),
        "precision": reference.precision_score(truth, predicted, **by_row),
        "recall": reference.recall_score(truth, predicted, **by_row),
        "micro_f1": reference.f1_score(truth, predicted, average="micro"),
        "macro_f1": reference.f1_score(truth, predicted, average="macro"),
        "one_error": np.mean([not row[np.argmax(values)] for row, values in zip(truth, scores, strict=True)]),
        "coverage": reference.coverage_error(truth, scores) - 1,
        "ranking_loss": reference.label_ranking_loss(truth, scores),
        "average_precision": reference.label_ranking_average_precision_score(truth, scores),
        "micro_auc": reference.roc_auc_score(truth, scores, average="micro"),
        "macro_auc": reference.roc_auc_score(truth, scores, average="macro"),
        "log_loss": reference.log_loss(truth.ravel(), scores.ravel()),
        "brier": reference.brier_score_loss(truth.ravel(), scores.ravel()),
    }
    assert score(truth, predicted, scores) == pytest.approx(expected)


def test_each_metric_prefers_the_truth_in_its_stated_direction():
    truth, predicted, scores = random_case(0, 8)
    perfect, noisy = score(truth, truth, truth), score(truth, predicted, scores)
    for key, metric in METRICS.items():
        assert perfect[key] != noisy[key]
        assert (perfect[key] > noisy[key]) == metric.higher_is_better, key


def test_undefined_rows_and_labels_are_left_out_and_counted():
    truth = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
    scores = [[0.9, 0.1, 0.1], [0.8, 0.3, 0.1], [0.6, 0.5, 0.1]]
    found = score(truth, truth, scores)
    assert (found["one_error"], found["coverage"], found["ranking_loss"]) == (0.5, 0.5, 0.25)
    assert (found["average_precision"], found["macro_auc"]) == (0.75, 0.75)
    assert found.left_out == dict.fromkeys(
        ["one_error", "coverage", "ranking_loss", "average_precision", "macro_auc"], 1
    )
    assert score(truth, truth, scores, empty_rows="error")["one_error"] == pytest.approx(2 / 3)
    assert score(truth, truth, scores, empty_rows="correct")["one_error"] == pytest.approx(1 / 3)


def test_an_empty_row_can_be_right_but_an_absent_label_earns_nothing():
    nothing, something = np.zeros((2, 2)), np.eye(2)
    overlaps = ["jaccard", "row_f1", "precision", "recall", "micro_f1", "macro_f1"]
    assert [score(nothing, nothing, nothing)[key] for key in overlaps] == [1, 1, 1, 1, 0, 0]
    assert {score(something, nothing, nothing)[key] for key in overlaps} == {0}
    assert {score(nothing, something, nothing)[key] for key in overlaps} == {0}
    assert np.isnan(score(nothing, nothing, nothing)["ranking_loss"])


def test_vote_shares_and_margins_get_no_probability_metrics():
    truth, predicted, scores = random_case(0, 8)
    for found in (score(truth, predicted, scores, probabilistic=False), score(truth, predicted, scores - 1)):
        assert {key for key, value in found.items() if np.isnan(value)} == {"log_loss", "brier"}


def test_frames_and_sparse_matrices_are_accepted():
    truth, predicted, scores = random_case(0, 8)
    assert score(pd.DataFrame(truth), sparse.csr_matrix(predicted), scores) == score(truth, predicted, scores)


@pytest.mark.parametrize(
    ("truth", "scores", "cause"),
    [
        ([[1, 0]], [[0.5, 0.5, 0.5]], "shapes differ"),
        ([[2, 0]], [[0.5, 0.5]], "only 0 and 1"),
        ([[1, 0]], [[np.nan, 0.5]], "missing"),
        ([1, 0], [[0.5, 0.5]], "label column"),
        ([["a", "b"]], [[0.5, 0.5]], "numbers"),
    ],
)
def test_bad_arrays_are_refused_with_the_cause(truth, scores, cause):
    with pytest.raises(DataError, match=cause):
        score(truth, [[1, 0]], scores)


def test_an_unknown_rule_for_empty_rows_is_refused():
    with pytest.raises(SettingError, match="skip, error, correct"):
        score([[1]], [[1]], [[1]], empty_rows="ignore")


def test_frames_are_matched_by_the_names_of_their_columns():
    arrays = random_case(0, 8)
    truth, predicted, scores = (pd.DataFrame(each, columns=list("abcdef")) for each in arrays)
    assert score(truth, predicted.iloc[:, ::-1], scores[list("bcdefa")]) == score(*arrays)
    together = predicted.join(scores.add_prefix("p_")).iloc[:, ::-1]
    assert score(truth, together, together) == score(*arrays)
    assert score(truth, pd.DataFrame(arrays[1]), scores.add_suffix("?")) == score(*arrays)
    with pytest.raises(DataError, match="predicted has no column 'a'"):
        score(truth, predicted.rename(columns={"a": "z"}), scores)


def test_unknown_labels_are_skipped_by_cell_and_left_out_of_their_rows():
    truth, predicted, scores = random_case(0, 1)
    known = np.random.default_rng(0).random(truth.shape) > 0.3
    known[0] = False
    found = score(np.where(known, truth, np.nan), predicted, scores)

    def mean_over(key, masks):
        return np.nanmean(
            [score(*(each[mask][None] for each in (truth, predicted, scores)))[key] for mask in masks]
        )

    rows = [(row, known[row]) for row in range(1, len(truth))]
    for key in [
        "subset_loss",
        "jaccard",
        "row_f1",
        "precision",
        "recall",
        "one_error",
        "coverage",
        "ranking_loss",
        "average_precision",
    ]:
        assert found[key] == pytest.approx(mean_over(key, rows)), key
    for key in ["hamming_loss", "micro_f1", "micro_auc", "log_loss", "brier"]:
        assert found[key] == pytest.approx(mean_over(key, [known])), key
    labels = [(known[:, label], label) for label in range(truth.shape[1])]
    assert found["macro_f1"] == pytest.approx(mean_over("micro_f1", labels))
    assert found["macro_auc"] == pytest.approx(mean_over("micro_auc", labels))
    assert np.isnan(list(score([[np.nan]], [[1]], [[0.5]]).values())).all()
