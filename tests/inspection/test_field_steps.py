from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.datasets import load_digits

from cml_core import load_sample
from cml_core.inference import MeanField, Tables
from cml_core.inspection._mean_field.animation import Animation
from cml_core.inspection._mean_field.damage import damage_scores, damaged, rows_in_rarest_cells
from cml_core.inspection._mean_field.steps import Run, labels_to_watch, objective_surface, update_table
from cml_core.inspection._mean_field.survey import digit_shown, find_rows, opening_row, survey_rows
from cml_core.plotting.label_dots import Facts

PAIRS = np.array([pair for pair in combinations(range(5), 2) if pair != (1, 3)])


def random_tables(seed, rows=1):
    rng = np.random.default_rng(seed)
    joint = rng.dirichlet(np.ones(4), (rows, len(PAIRS))).reshape(rows, -1, 2, 2)
    return Tables(rng.uniform(0.05, 0.95, (rows, 5)), PAIRS, joint)


def traced(tables, weight, divergence):
    field = MeanField(tables, weight, divergence)
    return Run(field.run(trace=True), field)


@pytest.mark.parametrize("divergence", ["composite", "kl"])
@pytest.mark.parametrize("seed", range(3))
def test_the_printed_formula_and_the_pulls_both_give_each_update(seed, divergence):
    tables, weight = random_tables(seed), 0.7
    run = traced(tables, weight, divergence)
    for step in range(1, 11):
        terms, parts = run.terms(step), update_table(run, step)
        own, result = tables.unary[0, terms.label], run.states[step, terms.label]
        assert terms.label == run.inference.trace.updated[step] and run.step_of(*run.place(step)) == step
        assert terms.probability == pytest.approx(result)
        assert np.allclose(parts["f(1,0)"], tables.pairwise[0, terms.label, parts.index, 1, 0])
        if divergence == "kl":
            assert logit(own) + weight * parts.D_j.sum() == pytest.approx(logit(result))
        else:
            above, below = 2 * own + weight * (parts.S_j + parts.D_j).sum(), 2 + 2 * weight * parts.S_j.sum()
            assert np.clip(above / below, 0, 1) == pytest.approx(result)
    assert run.terms(2).pulls[3] == 0


@pytest.mark.parametrize("divergence", ["composite", "kl"])
def test_the_surface_is_the_whole_objective_and_the_path_ends_at_its_lowest_point(divergence):
    run = traced(random_tables(0), 0.5, divergence)
    surface = objective_surface(run, (3, 0))
    state = run.final.copy()
    state[[3, 0]] = surface.grid[[7, 30]]
    assert surface.heights[30, 7] == pytest.approx(run.field.objective(state[None])[0])
    row, column = np.unravel_index(surface.heights.argmin(), surface.heights.shape)
    assert np.allclose(surface.grid[[column, row]], surface.path[-1], atol=0.026)
    assert (np.count_nonzero(np.diff(surface.path, axis=0), axis=1) == 1).all()


def test_with_labels_hidden_the_drawn_pulls_still_add_up():
    run = traced(random_tables(1), 1.0, "composite")
    shown = labels_to_watch(run, np.zeros(5), 3)
    frames = Animation(run, list("abcde"), shown, Facts(np.zeros(5))).figure().to_dict()["frames"]
    for frame, line in zip(frames[1:4], range(3), strict=True):
        bars, pulls = frame["data"][0]["x"], frame["data"][1]["x"]
        assert run.before[shown[line]] + sum(pulls) == pytest.approx(bars[line], abs=1e-3)
    assert np.allclose(frames[-1]["data"][0]["x"], run.final[shown], atol=1e-4)


def test_damage_caps_the_rarest_training_cell_and_keeps_the_others_in_proportion():
    tables = Tables(np.full((2, 2), 0.5), np.array([[0, 1]]), np.tile([[0.1, 0.2], [0.5, 0.2]], (2, 1, 1, 1)))
    training = [[0, 0], [0, 0], [0, 1], [0, 1], [1, 1], [1, 1], [1, 0]]
    assert np.allclose(damaged(tables, training, 1e-12).joint[1, 0], [[0.2, 0.4], [0, 0.4]])
    assert np.allclose(damaged(tables, training, 0.6).joint, tables.joint)
    assert rows_in_rarest_cells(tables.pairs, training, [[1, 0], [0, 1], [1, 0]]) == 2

    tables = Tables(np.array([[0.9, 0.1]]), tables.pairs, np.array([[[[0.09, 0.01], [0.81, 0.09]]]]))
    before, after = (
        damage_scores(tables, training, [[1, 0]], floor, 0.1).subset_loss for floor in (1, 1e-30)
    )
    assert (before.tolist(), after.to_dict()) == ([0, 0], {"composite": 0, "kl": 1})


def test_the_survey_agrees_with_running_each_row_alone():
    tables, truth = random_tables(2, 25), np.random.default_rng(0).integers(2, size=(25, 5))
    survey = survey_rows(tables, truth, 2.0)
    for row, line in survey.iterrows():
        robust, kl = (traced(tables.take([row]), 2.0, divergence) for divergence in ("composite", "kl"))
        right = (robust.final > 0.5) == truth[row]
        assert (line.repaired, line.spoilt) == (sum(robust.flipped & right), sum(robust.flipped & ~right))
        assert (line.errors, line.sweeps) == (sum(~right), robust.sweeps)
        assert line.disagreements == sum((robust.final > 0.5) != (kl.final > 0.5))
    assert find_rows(survey, "errors").errors.tolist() == sorted(survey.errors[survey.errors > 0])[::-1]
    assert find_rows(survey, "slow").sweeps.iloc[0] == survey.sweeps.max()


def test_the_opening_row_is_one_that_is_mended_and_if_possible_becomes_a_digit():
    survey = pd.DataFrame(
        {"repaired": [5, 2, 1], "spoilt": [1, 0, 0], "errors": [1, 0, 0], "largest_move": 0.5}
    )
    survey["clearest_change"] = [0.3, 0.2, 0.1]
    assert opening_row(survey) == 1 and opening_row(survey.assign(spoilt=1)) == 0
    assert opening_row(survey.assign(digit_before=[False, True, False])) == 2


def test_segments_spell_the_digits_that_the_sample_was_built_from():
    spelt = [digit_shown(row) for row in load_sample("digits").labels.to_numpy()[:50]]
    assert spelt == load_digits().target[:50].tolist()
    assert digit_shown([1, 0, 0, 0, 0, 0, 0]) is None
