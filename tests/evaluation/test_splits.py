from itertools import pairwise

import numpy as np
import pytest

from cml_core import SettingError
from cml_core.evaluation import Protocol
from cml_core.evaluation.splits import make_splits

LABELS = (np.random.default_rng(0).random((300, 5)) < [0.5, 0.3, 0.1, 0.04, 0.02]).astype(int)
GROUPS = np.random.default_rng(1).integers(20, size=300)


@pytest.mark.parametrize("kind", ["kfold", "stratified", "grouped"])
def test_each_repeat_tests_every_row_once_and_never_trains_on_it(kind):
    grouped = kind == "grouped"
    protocol = Protocol(kind, folds=4, repeats=2, group_by="site" if grouped else None)
    splits = make_splits(protocol, LABELS, GROUPS if grouped else None)
    assert len({split.digest for split in splits}) == 8
    for repeat in range(2):
        tested = np.concatenate([split.test for split in splits if split.repeat == repeat])
        assert sorted(tested) == list(range(300))
    for split in splits:
        assert sorted([*split.train, *split.test]) == list(range(300))
        assert 45 <= len(split.test) <= 105
        assert not grouped or not set(GROUPS[split.train]) & set(GROUPS[split.test])


def test_stratification_spreads_each_label_more_evenly_than_chance():
    def spread(kind):
        splits = make_splits(Protocol(kind), LABELS)
        return np.ptp([LABELS[split.test].sum(axis=0) for split in splits], axis=0)

    assert spread("stratified").max() <= 1 < spread("kfold").max()


def test_stratification_leaves_no_fold_empty_when_rows_are_few():
    splits = make_splits(Protocol("stratified", folds=6), np.eye(6, 3, dtype=int))
    assert [len(split.test) for split in splits] == [1] * 6


def test_the_seed_alone_decides_the_splits_and_the_models_seeds():
    def drawn(seed):
        return [(split.digest, split.seed) for split in make_splits(Protocol(seed=seed, repeats=2), LABELS)]

    assert drawn(1) == drawn(1)
    assert not set(drawn(0)) & set(drawn(1))


def test_hold_out_is_random_or_the_end_of_the_file():
    (ordered,) = make_splits(Protocol("ordered", test_share=0.2), LABELS)
    (random,) = make_splits(Protocol("holdout", test_share=0.2), LABELS)
    assert list(ordered.test) == list(range(240, 300))
    assert len(random.test) == 60
    assert random.test.min() < 240


def test_the_small_sample_protocol_is_the_papers():
    splits = make_splits(Protocol("small-sample"), LABELS)
    assert [(len(split.train), len(split.test)) for split in splits] == [(200, 100)] * 30
    assert Protocol("small-sample").max_labels == 10


def test_a_learning_curve_nests_its_training_rows_and_keeps_its_test_rows():
    splits = make_splits(Protocol("learning-curve", repeats=1), LABELS)
    assert [split.size for split in splits] == [26, 52, 105, 210]
    for smaller, larger in pairwise(splits):
        assert set(smaller.train) < set(larger.train)
        assert list(smaller.test) == list(larger.test)
        assert not set(larger.train) & set(larger.test)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"kind": "bootstrap"}, "no protocol 'bootstrap'"),
        ({"folds": 1}, "folds must be a whole number"),
        ({"folds": 2.5}, "folds must be a whole number"),
        ({"folds": 301}, "301 folds need at least 301"),
        ({"seed": None}, "seed must be"),
        ({"kind": "holdout", "folds": 3}, "does not use folds"),
        ({"kind": "holdout", "test_share": 1}, "between 0 and 1"),
        ({"kind": "holdout", "test_share": 0.999}, "leaves 0 to train on"),
        ({"kind": "grouped"}, "needs group_by"),
        ({"kind": "small-sample", "train_rows": 300}, "0 to test on"),
        ({"kind": "learning-curve", "sizes": [50, 250]}, "250 exceeds the 210"),
        ({"kind": "learning-curve", "sizes": []}, "at least one"),
        ({"empty_rows": "drop"}, "skip, error, correct"),
    ],
)
def test_impossible_settings_are_refused_with_the_cause(settings, cause):
    with pytest.raises(SettingError, match=cause):
        make_splits(Protocol(**settings), LABELS)


def test_there_must_be_as_many_groups_as_folds():
    with pytest.raises(SettingError, match="5 groups of rows, and there are 2"):
        make_splits(Protocol(), LABELS, GROUPS % 2)


@pytest.mark.parametrize(
    "kind", ["kfold", "stratified", "holdout", "ordered", "small-sample", "learning-curve"]
)
def test_no_protocol_has_a_group_on_both_sides(kind):
    groups = np.arange(300) // 4
    for split in make_splits(Protocol(kind), LABELS, groups):
        assert not set(groups[split.train]) & set(groups[split.test])
        assert len(split.test) >= 50
        assert split.not_scored == (2 if kind == "ordered" else 0)


def test_a_test_file_of_known_groups_only_is_refused():
    with pytest.raises(SettingError, match="nothing new"):
        make_splits(Protocol("test-file"), LABELS, np.append(GROUPS, GROUPS[:5]), test_rows=5)
