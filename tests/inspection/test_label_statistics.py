import numpy as np
import pandas as pd
import pytest

from cml_core.inspection._label_sets.figures import upset
from cml_core.inspection._label_sets.statistics import label_statistics

LABELS = pd.DataFrame({"a": [1, 1, 1, 1, 0], "b": [1, 1, 0, 0, 0], "c": [0, 0, 1, 0, 0]})


def test_a_small_example_worked_out_in_full():
    found = label_statistics(LABELS)
    assert (found.cardinality, found.density) == pytest.approx((7 / 5, 7 / 15))
    assert (found.distinct_sets, found.sets_seen_once) == (4, 3)
    assert (found.mean_imbalance, found.max_imbalance) == pytest.approx(((1 + 2 + 4) / 3, 4))
    assert found.by_size["rows"].tolist() == [1, 1, 3]
    top = found.common_sets[0]
    assert (top.labels, top.rows, top.expected) == (("a", "b"), 2, pytest.approx(5 * 0.8 * 0.4 * 0.8))


def test_rare_constant_and_duplicate_labels_are_warned_of():
    half = np.arange(40) % 2
    labels = pd.DataFrame(
        {"never": 0, "always": 1, "rare": np.arange(40) < 3, "p": half, "q": half, "r": 1 - half}
    )
    assert [(each.kind, each.columns) for each in label_statistics(labels).warnings] == [
        ("constant label", ("never",)),
        ("constant label", ("always",)),
        ("rare label", ("rare",)),
        ("duplicate labels", ("p", "q")),
    ]


def test_the_upset_plot_dots_each_sets_labels():
    figure = upset(label_statistics(LABELS))
    names = figure.layout.yaxis2.ticktext
    assert [[names[place] for place in trace.y] for trace in figure.data[3:]] == [
        ["a", "b"],
        ["a", "c"],
        ["a"],
        [],
    ]


def test_whole_weights_count_like_repeated_rows():
    times = np.array([1, 1, 4, 2, 3])
    partly = LABELS.astype(float)
    partly.iloc[3, 1] = np.nan
    weighted = label_statistics(partly, times * 7.0)
    repeated = label_statistics(partly.loc[partly.index.repeat(times)])
    assert np.allclose(weighted.by_label.share, repeated.by_label.share)
    assert weighted.mean_imbalance == pytest.approx(repeated.mean_imbalance)
    assert np.allclose(weighted.by_size.rows * times.mean(), repeated.by_size.rows)
    for ours, theirs in zip(weighted.common_sets, repeated.common_sets, strict=True):
        assert ours.labels == theirs.labels
        assert np.allclose(
            np.array([ours.rows, ours.expected]) * times.mean(), [theirs.rows, theirs.expected]
        )
