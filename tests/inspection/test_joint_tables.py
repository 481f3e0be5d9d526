import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cml_core import DataError, SettingError, inspection, load_sample, make_model
from cml_core.data.simulation import Dials, simulate
from cml_core.inference import Tables
from cml_core.inspection import _pairs

HOBBIES = load_sample("hobbies")


def fitted(data, method="cmm", **parameters):
    return make_model(method, random_state=0, **parameters).fit(data.features, data.labels)


def shares_shown_as_sure(seeds, hidden=0.0, prevalence=0.4, **parameters):
    """Of the uncoupled cells and of the coupled ones, as the figure draws them for 400 training rows."""
    uncoupled, coupled = [], []
    for seed in seeds:
        data, truth = simulate(Dials(seed=seed, rows=415, prevalence=prevalence))
        train = data.take(slice(400))
        train = replace(
            train, labels=train.labels.mask(np.random.default_rng(seed).random((400, 8)) < hidden)
        )
        result = inspection.joint_tables(fitted(train, **parameters), data.features[400:])
        couplings = truth.couplings.to_numpy()
        for position in range(15):
            _, numbers = replace(result, position=position).plot().to_dict()["data"]
            is_bold = np.reshape(numbers["textfont"]["weight"], (8, 8)) > 400
            signs = is_bold * np.reshape([-1 if "−" in text else 1 for text in numbers["text"]], (8, 8))
            uncoupled.append(is_bold[(couplings == 0) & ~np.eye(8, dtype=bool)].mean())
            coupled.append((signs == np.sign(couplings))[couplings != 0].mean())
    return np.mean(uncoupled), np.mean(coupled)


@pytest.mark.parametrize(
    ("case", "found"),
    [
        ({"seeds": range(8)}, 0.7),
        ({"seeds": range(4), "hidden": 0.2}, 0.5),
        ({"seeds": range(6), "prevalence": 0.05}, 0.1),
        ({"seeds": range(2), "method": "cmm_plus", "n_trees": 0}, 0.6),
    ],
    ids=["usual", "partly known", "rare", "CMM+"],
)
def test_few_uncoupled_cells_are_shown_as_sure_and_coupled_ones_are_found(case, found):
    uncoupled, coupled = shares_shown_as_sure(**case)
    assert uncoupled <= 0.08 and coupled >= found


def test_the_intervals_hold_the_true_couplings():
    held = []
    for seed in range(8):
        data, _ = simulate(Dials(seed=seed, rows=500))
        result = inspection.joint_tables(fitted(data.take(slice(400))), data.features[400:])
        places = [result.all_tables.pairs.tolist().index(pair) for pair in ([0, 1], [2, 3])]
        held.append((result.all_low[:, places] < [2.5, -2.5]) & (result.all_high[:, places] > [2.5, -2.5]))
    assert np.mean(held) >= 0.9


def test_labels_that_never_meet_avoid_each_other_only_if_they_should_have_met():
    rows = np.arange(600)
    labels = pd.DataFrame(
        {"a": rows % 3 == 0, "b": rows % 3 == 1, "rare": rows < 20, "also rare": rows >= 580}
    )
    model = make_model("cmm", random_state=0).fit(HOBBIES.features, labels * 1)
    table = inspection.joint_tables(model, HOBBIES.features[:1]).frame().set_index(["first", "second"])
    assert table.high["a", "b"] < 0 and not table.excludes_zero["rare", "also rare"]


def test_an_unsure_pair_is_not_said_to_go_together_or_to_move_its_partner():
    result = inspection.joint_tables(fitted(HOBBIES), HOBBIES.features[:50], pair=("baking", "chess"))
    rows = [replace(result, position=position) for position in range(50)]
    noisiest = max(
        (row for row in rows if not row.sure.any(where=(row.tables.pairs == 6).any(axis=1))),
        key=lambda row: abs(_pairs.log_odds_ratio(row.table)),
    )
    assert not re.search("together|avoiding", noisiest.summary())
    assert "chess" not in noisiest.what_if().summary() and not noisiest.what_if().frame().Sure.any()


@pytest.mark.parametrize("chances", [(0.0, 1.0), (1.0, 1.0), (1e-14, 1.0), (1e-9, 1e-9), (0.0, 0.3)])
def test_a_product_has_a_log_odds_ratio_of_zero_however_sure_its_labels(chances):
    assert _pairs.log_odds_ratio(_pairs.product(*chances)) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("value", [0, 1])
def test_a_constant_label_neither_avoids_nor_goes_with_another(value):
    data = replace(HOBBIES, labels=HOBBIES.labels.iloc[:, :2].assign(flat=value))
    says = f"flat is {'always' if value else 'never'} present in the training rows"
    result = inspection.joint_tables(fitted(data), data.take(slice(100)), pair=("flat", "hiking"))
    for view in (result, result.what_if(), result.gains()):
        assert says in view.summary()
    assert result.frame().log_odds_ratio.isna().tolist() == [False, True, True]
    assert "Log odds ratio" not in result.pair_table().frame()

    model = fitted(data, "iblr", weights="distance")
    for cell in (("flat", "hiking"), ("hiking", "flat")):
        found = inspection.influence(model, "raw", cell=cell)
        assert says in found.summary() and not found.certain[2].any() and not found.certain[:, 2].any()


def test_partly_known_labels_count_where_both_are_known():
    data, truth = simulate(Dials(rows=300))
    labels = data.labels.mask(np.random.default_rng(0).random(data.labels.shape) < 0.3)
    assert np.allclose(np.nan_to_num(_pairs.label_correlations(labels), nan=1), labels.corr())
    known = labels.iloc[:, :2].dropna().astype(int)
    assert (
        _pairs.pair_counts(labels, [(0, 1)])[0] == stats.contingency.crosstab(*known.T.to_numpy()).count
    ).all()
    tables = Tables.from_pairwise(truth.marginals(data.features), truth.tables(data.features))
    partly, whole = (
        _pairs.joint_gains(tables, labels),
        _pairs.joint_gains(tables.take(known.index), data.labels.loc[known.index]),
    )
    assert np.allclose(*(each.loc[0, ["gain", "low", "high"]].tolist() for each in (partly, whole)))


def test_an_unknown_label_is_neither_right_nor_wrong_in_mean_field():
    model, rows = fitted(HOBBIES), HOBBIES.take(slice(40))
    wrong = model.predict(rows.features) != rows.labels
    result = inspection.mean_field(
        model, replace(rows, labels=rows.labels.mask(wrong)), position=int(wrong.sum(axis=1).argmax())
    )
    assert f"no label wrong (of the {8 - wrong.sum(axis=1).max()} known)" in result.summary()
    assert not result.survey().table[["errors", "spoilt"]].any(axis=None)


def test_a_mistaken_call_is_told_what_to_change():
    cmm, row = fitted(HOBBIES), HOBBIES.features[:1]
    for call, error, words in [
        (lambda: inspection.joint_tables(cmm, HOBBIES.features.iloc[0]), DataError, "table of one row"),
        (lambda: inspection.joint_tables(cmm, row, pair=("hikng", "chess")), SettingError, "Did you mean"),
        (lambda: inspection.mean_field(cmm, row, position=1), SettingError, "no position 1"),
        (lambda: inspection.mean_field(cmm, row).survey(), DataError, "true labels"),
        (lambda: inspection.mean_field(fitted(HOBBIES, "br"), row), SettingError, "no mean field"),
        (lambda: inspection.influence(cmm), SettingError, "IBLR"),
    ]:
        with pytest.raises(error, match=words):
            call()


def test_copies_of_a_row_in_one_group_do_not_narrow_the_intervals():
    data, _ = simulate(Dials(rows=150))
    rng = np.random.default_rng(0)
    copied = data.take(np.repeat(np.arange(150), 6))
    features = copied.features + rng.normal(scale=0.01, size=copied.features.shape)
    grouped = replace(copied, features=features.assign(person=copied.row_numbers)).with_roles(
        {"person": "group"}
    )
    uncoupled = np.ones(28, bool)
    uncoupled[[0, 13]] = False

    def share_called_sure(train):
        result = inspection.joint_tables(fitted(train), train.features[::45])
        return ((result.all_low > 0) | (result.all_high < 0))[:, uncoupled].mean()

    assert share_called_sure(grouped) < 0.08 < share_called_sure(replace(copied, features=features))
