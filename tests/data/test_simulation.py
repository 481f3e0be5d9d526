import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from cml_core.data.simulation import PAIRS, Dials, simulate
from cml_core.errors import SettingError
from cml_core.io import load_sample


@pytest.mark.parametrize("dials", [{}, {"noise": 0.2}, {"prevalence": 0.05, "coupling": 1, "shared": 4}])
def test_the_labels_follow_the_true_tables_row_by_row(dials):
    data, truth = simulate(Dials(rows=20_000, **dials))
    labels, tables = data.labels.to_numpy(), truth.tables(data.features)
    assert np.allclose(tables.sum(axis=(3, 4)), 1)
    assert np.allclose(tables[..., 1, :].sum(axis=-1)[:, :, 0], truth.marginals(data.features))
    for i, j in [(0, 1), (3, 2), (4, 5), (6, 7), (0, 4)]:
        for a, b in np.ndindex(2, 2):
            chance, seen = tables[:, i, j, a, b], (labels[:, i] == a) & (labels[:, j] == b)
            for half in (chance > np.median(chance), chance <= np.median(chance)):
                assert abs(seen[half].sum() - chance[half].sum()) < 4 * np.sqrt(chance[half].sum()) + 1


def test_a_regression_recovers_the_planted_couplings():
    data, truth = simulate(Dials(rows=20_000, coupling=1.5))
    standard = (data.features - data.features.mean()) / data.features.std()
    for a, b in PAIRS.values():
        fit = LogisticRegression(C=1e6).fit(np.column_stack([data.labels[a], standard]), data.labels[b])
        assert fit.coef_[0, 0] == pytest.approx(truth.couplings.loc[a, b], abs=0.15)
    assert [truth.couplings.loc[pair] for pair in PAIRS.values()] == [1.5, -1.5, 0, 0]


def test_true_correlations_match_a_large_draw():
    data, truth = simulate(Dials(rows=20_000, noise=0.1))
    residuals = data.labels - truth.marginals(data.features)
    assert np.allclose(truth.correlations(data.features, conditional=False), data.labels.corr(), atol=0.03)
    assert np.allclose(truth.correlations(data.features, conditional=True), residuals.corr(), atol=0.03)


@pytest.mark.parametrize("prevalence", [0.02, 0.3])
def test_other_dials_leave_the_prevalence_alone(prevalence):
    data, _ = simulate(Dials(rows=30_000, prevalence=prevalence, shared=4, coupling=4))
    assert np.allclose(data.labels.mean(), prevalence, rtol=0.15)


def test_a_dial_keeps_the_people_and_a_seed_changes_them():
    features = simulate().data.features
    assert simulate(Dials(coupling=0, rows=700)).data.features[:600].equals(features)
    assert not simulate(Dials(seed=1)).data.features.equals(features)


def test_the_truth_of_chosen_labels_is_part_of_the_whole():
    data, truth = simulate()
    part = truth.select_labels(["clubbing", "hiking", "sunrise yoga"]).tables(data.features)
    assert np.allclose(part, truth.tables(data.features)[:, [3, 0, 2]][:, :, [3, 0, 2]])


def test_the_hobbies_sample_is_the_default_simulation():
    """The app shows the simulator's truth beside this sample."""
    sample, simulated = load_sample("hobbies"), simulate().data
    for frames in ((sample.features, simulated.features), (sample.labels, simulated.labels)):
        assert list(frames[0].columns) == list(frames[1].columns)
        assert np.allclose(*frames)


@pytest.mark.parametrize("dial", [{"noise": 0.9}, {"rows": 0}, {"shared": float("nan")}])
def test_a_dial_out_of_range_is_named(dial):
    with pytest.raises(SettingError, match=next(iter(dial))):
        Dials(**dial)
