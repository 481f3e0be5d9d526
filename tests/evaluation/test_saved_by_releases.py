"""Comparisons that earlier releases saved open whole. The tickets are simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cml_core import load_comparison

SAVED = Path(__file__).with_name("saved")


@pytest.mark.parametrize("name", ["hobbies", "tickets", "health-v2"])
def test_a_saved_comparison_has_the_scores_that_it_had(name):
    metrics = ["hamming_loss", "log_loss"]
    now = load_comparison(SAVED / f"{name}.json").scores()
    then = pd.read_csv(SAVED / f"{name}.scores.csv")
    assert np.allclose(now[metrics], then[metrics])
