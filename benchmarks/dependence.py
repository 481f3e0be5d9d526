"""The power and the false alarms of the dependence tests, over many seeds.

python -m benchmarks.dependence [--seeds 200]     (enron is read from CML_DATA_DIR, if it is there)
"""

import argparse
from collections.abc import Callable, Iterable
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from cml_core.data import Dataset, load_benchmark
from cml_core.data.fetching import is_at_hand
from cml_core.data.simulation import Dials, simulate
from cml_core.inspection._dependencies import dependencies


class Case(NamedTuple):
    features: pd.DataFrame | np.ndarray
    labels: np.ndarray
    planted: np.ndarray
    """For each pair, whether it is dependent given the features."""


def hobbies(seed: int, **dials: float) -> Case:
    data, truth = simulate(Dials(seed=seed, **dials))  # type: ignore[arg-type]
    planted = truth.couplings.to_numpy()[np.triu_indices(len(truth.labels), 1)] != 0
    return Case(data.features, data.labels.to_numpy(), planted)


def all_confounded(seed: int, rows: int = 1000) -> Case:
    """Eight labels that all lean on one feature. Three pairs are also coupled, at log odds of ±1.5."""
    rng = np.random.default_rng(seed)
    features = rng.standard_normal((rows, 10))
    weights = 0.4 * rng.standard_normal((10, 8))
    weights[0] = 1.5
    couplings = {(0, 1): 1.5, (2, 3): -1.5, (4, 5): 1.5}
    states = np.array(list(product((-0.5, 0.5), repeat=8)))
    ties = sum(weight * states[:, i] * states[:, j] for (i, j), weight in couplings.items())
    drawn = rng.multinomial(1, softmax(features @ weights @ states.T + ties, axis=1)).argmax(axis=1)
    planted = np.array([pair in couplings for pair in combinations(range(8), 2)])
    return Case(features, (states[drawn] > 0).astype(int), planted)


def _unrelated(features: pd.DataFrame | np.ndarray, labels: np.ndarray) -> Case:
    return Case(features, labels, np.zeros(labels.shape[1] * (labels.shape[1] - 1) // 2, bool))


def rare_and_independent(seed: int) -> Case:
    rng = np.random.default_rng(seed)
    return _unrelated(rng.standard_normal((1000, 10)), (rng.random((1000, 20)) < 0.02).astype(int))


def shuffled(data: Dataset, seed: int) -> Case:
    return _unrelated(data.features, np.random.default_rng(seed).permuted(data.labels.to_numpy(), axis=0))


def measure(make_case: Callable[[int], Case], seeds: Iterable[int]) -> pd.Series:
    """Means over the seeds, at a nominal false discovery rate of 5%."""
    runs = []
    for seed in seeds:
        features, labels, planted = make_case(seed)
        result = dependencies(
            Dataset("case", pd.DataFrame(features), pd.DataFrame(labels)), random_state=seed
        )
        found = result.conditional_found
        runs.append(
            {
                "planted found": found[planted].mean() if planted.any() else np.nan,
                "false discovery rate": found[~planted].sum() / max(found.sum(), 1),
                "others flagged": found[~planted].mean(),
                "others flagged marginally": result.marginal_found[~planted].mean(),
            }
        )
    return pd.DataFrame(runs).mean()


def coverage(seeds: Iterable[int]) -> float:
    """How often a coupled pair's 95% interval holds its true correlation given the features."""
    held: list[bool] = []
    for seed in seeds:
        data, truth = simulate(Dials(seed=seed))
        pairs = dependencies(data, random_state=seed).pairs
        true = truth.correlations(data.features, conditional=True).to_numpy()[pairs.i, pairs.j]
        held.extend(((pairs.low <= true) & (true <= pairs.high))[abs(true) > 1e-9])
    return float(np.mean(held))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    seeds = range(1000, 1000 + parser.parse_args().seeds)
    results = {
        "sandbox, default dials": measure(hobbies, seeds),
        "sandbox, coupling 1": measure(lambda seed: hobbies(seed, coupling=1.0), seeds),
        "sandbox, 2% prevalence": measure(lambda seed: hobbies(seed, prevalence=0.02), seeds),
        "all confounded, 3 planted": measure(all_confounded, seeds),
        "independent at 2%": measure(rare_and_independent, seeds),
    }
    if is_at_hand("enron"):
        enron = load_benchmark("enron")
        results["enron shuffled"] = measure(lambda seed: shuffled(enron, seed), seeds[:10])
    print(pd.DataFrame(results).T.to_string(float_format="{:.3%}".format, na_rep=""))
    print(f"Intervals of the sandbox's coupled pairs that hold the truth: {coverage(seeds):.1%}")


if __name__ == "__main__":
    main()
