"""Held-out mistakes, and the cuts that are chosen on them. All the data is simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import f1_score, precision_recall_fscore_support, recall_score

from cml_core import Dataset, SettingError, inspection, load_sample, make_model
from cml_core.components.folds import Rows
from cml_core.evaluation.cuts import choose_cuts, needs_review


@pytest.fixture(scope="module")
def found():
    return inspection.mistakes(load_sample("hobbies"), make_model("br", random_state=0))


def calibrated(rows, seed, labels=1):
    rng = np.random.default_rng(seed)
    scores = rng.beta(0.4, 1.2, (rows, labels))
    return (rng.random((rows, labels)) < scores).astype(float), scores


def test_the_table_is_scikit_learns(found):
    expected = precision_recall_fscore_support(found.data.labels, found.cuts(found.scores))
    np.testing.assert_allclose(found.frame()[["precision", "recall", "f1", "support"]].T, expected)


def test_each_confusion_has_just_its_rows(found):
    truth = found.data.labels.set_axis(found.data.row_numbers)
    given = pd.DataFrame(found.cuts(found.scores), truth.index, truth.columns)
    assert found.confusions().rows.is_monotonic_decreasing
    for missed, instead, count in found.confusions().head(5).itertuples(index=False):
        expected = truth.index[(truth[missed] > given[missed]) & (truth[instead] < given[instead])]
        assert sorted(found.rows(missed, instead).index) == list(expected) and len(expected) == count
    with pytest.raises(SettingError, match="no label 'skiing'"):
        found.rows("skiing")


def test_a_model_that_memorises_its_rows_and_their_groups_gains_nothing():
    rng = np.random.default_rng(0)
    people = Dataset(
        "", pd.DataFrame(rng.normal(size=(100, 4))), pd.DataFrame(rng.random((100, 3)) < 0.3).astype(int)
    )
    found = inspection.mistakes(people.take(np.repeat(np.arange(100), 3)), ExtraTreesClassifier(20))
    assert found.decisions.precision < 0.4
    assert np.isinf(found.at_precision(0.7).cuts.values).all()


def test_the_balanced_cut_gives_as_many_labels_as_there_are_and_tags_every_row_only_if_training_does():
    truth, scores = calibrated(200, 0, labels=4)
    for rows in (np.arange(200), np.flatnonzero(truth.any(axis=1))):
        cuts = choose_cuts(truth[rows], scores[rows], Rows.alike(len(rows)))
        assert cuts(scores[rows]).sum() == truth[rows].sum()
        assert cuts(np.array([[0.01, 0.02, 0, 0]])).sum() == (len(rows) < 200)


def test_the_promised_cut_is_the_lowest_with_a_high_enough_exact_bound():
    truth, scores = calibrated(400, 0)
    hits = truth[np.argsort(-scores[:, 0]), 0].cumsum().astype(int)
    bounds = [
        stats.binomtest(right, n, alternative="greater").proportion_ci(0.9).low
        for n, right in enumerate(hits[:150], 1)
    ]
    given = choose_cuts(truth, scores, Rows.alike(400), 0.7)(scores)
    assert given.sum() == np.flatnonzero(np.array(bounds) >= 0.7).max() + 1


def test_the_promise_holds_on_new_rows_for_most_labels():
    truth, scores = calibrated(1500, 0, labels=60)
    cuts = choose_cuts(truth, scores, Rows.alike(1500), 0.8)
    _, new = calibrated(20_000, 1, labels=60)
    given = cuts(new)[:, np.isfinite(cuts.values)]
    precision = (given * new[:, np.isfinite(cuts.values)]).sum(axis=0) / given.sum(axis=0)
    assert len(precision) > 40 and (precision >= 0.8).mean() >= 0.85


def test_copies_of_a_few_rows_are_no_evidence():
    truth, scores = np.repeat([[1.0], [0.0]], 30, axis=0), np.linspace(0.99, 0.01, 60)[:, None]
    assert np.isfinite(choose_cuts(truth, scores, Rows.alike(60), 0.8).values).all()
    assert np.isinf(choose_cuts(truth, scores, Rows(np.ones(60), np.arange(60) // 10), 0.8).values).all()


def test_a_row_is_left_for_review_if_it_gets_no_label_or_is_refused_a_likely_one():
    scores = np.array([[0.95, 0.1], [0.95, 0.6], [0.3, 0.1]])
    assert needs_review(scores > [0.9, np.inf], scores).tolist() == [False, True, True]


def test_a_promise_says_what_share_of_their_labels_the_unattended_rows_get(found):
    promised = found.at_precision(0.6)
    given = promised.cuts(found.scores)
    alone = ~needs_review(given, found.scores)
    expected = recall_score(found.data.labels[alone], given[alone], average="micro")
    assert promised.unattended_recall == pytest.approx(expected) and f"{expected:.0%}" in promised.summary()


def test_the_precision_by_chance_is_that_of_shuffled_rows(found):
    rng, given = np.random.default_rng(0), found.cuts(found.scores)
    truth = found.data.labels.to_numpy()
    shuffled = np.mean([(rng.permutation(given) * truth).sum() / given.sum() for _ in range(300)])
    assert found.decisions.shuffled_precision == pytest.approx(shuffled, abs=0.005)


def test_a_merge_is_scored_by_refitting(found):
    table = found.merged("camping", "hiking").frame().set_index(["when", "label"])
    labels = found.data.labels
    assert table.support["after", "hiking"] == (labels.hiking | labels.camping).sum()
    assert table.f1["before", "all labels"] == pytest.approx(
        f1_score(labels, found.cuts(found.scores), average="micro")
    )


def test_predictions_are_set_beside_the_best_constant_in_words_that_follow_the_sign():
    train, test = load_sample("hobbies").take(range(400)), load_sample("hobbies").take(range(400, 600))
    best = max(
        f1_score(test.labels, np.tile(test.labels.mean().rank(method="first") > k, (200, 1)), average="micro")
        for k in range(8)
    )
    for key, relation in (("br", "up from"), ("prior", "no better than")):
        model = make_model(key).fit(train.features, train.labels)
        result = inspection.predictions(model, test, ignore_labels=True)
        assert f"{relation} {best:.2f}" in result.summary()
        assert result.plot().data[0].z.shape == (8, 20)
