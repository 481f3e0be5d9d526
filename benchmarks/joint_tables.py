"""How often Joint tables shows an uncoupled cell as sure, and finds a coupled one, on simulated hobbies."""

import numpy as np
import pandas as pd

from cml_core import inspection, make_model
from cml_core.data.simulation import Dials, simulate

SEEDS = range(100, 130)
HELD_OUT = 200
CASES = {  # the method, its training rows, the labels' prevalence, and the share of labels hidden
    "CMM, 400 rows": ("cmm", 400, 0.4, 0.0),
    "CMM, 100 rows": ("cmm", 100, 0.4, 0.0),
    "CMM, 3,000 rows": ("cmm", 3000, 0.4, 0.0),
    "CMM, 400 rows, labels of 5%": ("cmm", 400, 0.05, 0.0),
    "CMM, 400 rows, a fifth unknown": ("cmm", 400, 0.4, 0.2),
    "CMM+, 400 rows": ("cmm_plus", 400, 0.4, 0.0),
}


def measure(method: str, rows: int, prevalence: float, hidden: float, seed: int) -> dict[str, float]:
    data, truth = simulate(Dials(rows=rows + HELD_OUT, prevalence=prevalence, seed=seed))
    labels = data.labels[:rows].mask(np.random.default_rng(seed).random(data.labels[:rows].shape) < hidden)
    model = make_model(method, random_state=0).fit(data.features[:rows], labels)
    result = inspection.joint_tables(model, data.features[rows:])
    low, high, true = result.all_low, result.all_high, truth.couplings.to_numpy()[tuple(model.pairs_.T)]
    return {
        "uncoupled shown as sure": ((low > 0) | (high < 0))[:, true == 0].mean(),
        "coupled found": np.where(true > 0, low > 0, high < 0)[:, true != 0].mean(),
        "coupling within its interval": ((low < true) & (true < high))[:, true != 0].mean(),
    }


if __name__ == "__main__":
    means = {
        name: pd.DataFrame(measure(*case, seed) for seed in SEEDS).mean() for name, case in CASES.items()
    }
    print(pd.DataFrame(means).T.to_string(float_format="{:.1%}".format))
