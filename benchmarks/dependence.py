"""The power and the false alarms of the dependence tests over many seeds, and the time of a full analysis.

python -m benchmarks.dependence [--seeds 100]     (enron is read from CML_DATA_DIR, if it is there)
"""

import argparse
import time
from collections.abc import Callable, Iterable
from functools import partial
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from cml_core import Dataset, inspection, label_dependencies, load_benchmark, load_sample
from cml_core.data.simulation import Dials, simulate
from cml_core.io.benchmarks import is_available

MARGINAL = {"conditional": False}
CONDITIONAL = {"conditional": True}
DIRECT = {"conditional": True, "direct": True}
COUNTS = {"conditional": False, "keep_counts": True}


class Case(NamedTuple):
    features: pd.DataFrame | np.ndarray
    labels: np.ndarray
    planted: np.ndarray
    """For each pair, whether the simulation couples it."""


def hobbies(seed: int, **dials: float) -> Case:
    data, truth = simulate(Dials(seed=seed, **dials))  # type: ignore[arg-type]
    planted = truth.couplings.to_numpy()[np.triu_indices(len(truth.labels), 1)] != 0
    return Case(data.features, data.labels.to_numpy(), planted)


def _coupled(
    fields: np.ndarray, couplings: dict[tuple[int, int], float], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Labels with these log odds when the others are absent, and which pairs are coupled."""
    states = np.array(list(product((0, 1), repeat=fields.shape[1])))
    ties = sum(weight * states[:, i] * states[:, j] for (i, j), weight in couplings.items())
    chances = softmax(fields @ states.T + ties, axis=1)
    drawn = (chances.cumsum(axis=1)[:, :-1] < rng.random((len(fields), 1))).sum(axis=1)
    return states[drawn], np.array([pair in couplings for pair in combinations(range(fields.shape[1]), 2)])


def all_confounded(seed: int, rows: int = 1000) -> Case:
    """Eight labels that all lean on one feature. Three pairs are also coupled, at log odds of ±1.5."""
    rng = np.random.default_rng(seed)
    features = rng.standard_normal((rows, 10))
    weights = 0.4 * rng.standard_normal((10, 8))
    weights[0] = 1.5
    fields = features @ weights - 0.75 * np.array([1, 1, -1, -1, 1, 1, 0, 0])
    return Case(features, *_coupled(fields, {(0, 1): 1.5, (2, 3): -1.5, (4, 5): 1.5}, rng))


def chain(seed: int, width: int = 0, rare: bool = False, unknown: float = 0, scattered: bool = False) -> Case:
    """Of nine labels in 1,500 rows, four are coupled in a chain and two as a pair. All lean on five factors.

    The features are the factors, or `width` noisy mixtures of them, or if `scattered` the factors among
    so many columns of noise. `rare` labels are in 1 to 4% of the rows.
    """
    rng = np.random.default_rng(seed)
    features = factors = rng.standard_normal((1500, 5))
    fields = factors @ (0.35 * rng.standard_normal((5, 1)) + 0.25 * rng.standard_normal((5, 9)))
    fields -= 4.7 if rare else 0.3 + 1.25 * np.array([1, 2, 2, 1, 0, 1, 1, 0, 0])
    labels, planted = _coupled(fields, dict.fromkeys([(0, 1), (1, 2), (2, 3), (5, 6)], 2.5), rng)
    if width:
        noise = rng.standard_normal((1500, width))
        features = (
            np.hstack([factors, noise])
            if scattered
            else 2 * noise + factors @ rng.standard_normal((5, width))
        )
    return Case(features, np.where(rng.random(labels.shape) < unknown, np.nan, labels), planted)


class Network(NamedTuple):
    data: Dataset
    couplings: np.ndarray
    """For each pair, its planted log odds ratio."""


FLAWS = (
    "none",
    "a hidden cause",
    "two hidden causes",
    "a cause behind four labels",
    "hidden kinds of row",
    "curves",
    "drift",
    "gaps",
    "groups",
    "repeats",
    "no features",
)


def flawed_table(seed: int, flaw: str, rows: int = 3000) -> Network:
    """Twelve labels with four links, in a table with one of the `FLAWS` that real tables have."""
    rng = np.random.default_rng(seed)
    features = pd.DataFrame(rng.standard_normal((rows, 0 if flaw == "no features" else 5))).add_prefix("x")
    fields = features.to_numpy() @ rng.normal(0, 0.4, (features.shape[1], 12)) + rng.uniform(-2, -0.7, 12)
    some = rng.permutation(12)
    causes = {
        "a hidden cause": [some[:9]],
        "two hidden causes": [some[:6], some[6:]],
        "a cause behind four labels": [some[:4]],
    }
    for moved in causes.get(flaw, []):
        fields[:, moved] += np.outer(rng.standard_normal(rows), rng.uniform(0.8, 1.5, len(moved)))
    if flaw == "hidden kinds of row":
        fields += rng.standard_normal((4, 12))[rng.integers(4, size=rows)]
    if flaw == "drift":
        features["day"] = pd.date_range("2020-01-01", periods=rows, freq="8h")
        fields[:, some[:3]] += np.outer(np.linspace(-2, 2, rows), rng.uniform(1, 1.5, 3))
    if flaw == "gaps":
        features = features.mask(rng.random(features.shape) < 0.3)
    if flaw == "curves":
        fields[:, some[:4]] += np.cos(2 * features[["x0"]].to_numpy()) * 1.3
        fields[:, some[3:7]] += 2 * ((features.x1 > 0.3) ^ (features.x2 > -0.2)).to_numpy()[:, None] - 1
    if flaw == "groups":
        features["site"] = np.arange(rows) // 20
        features.attrs["roles"] = {"site": "group"}
        fields += rng.normal(0, 1.5, (rows // 20, 12))[features.site]
    links = {(0, 1): 1.3, (2, 3): 1.1, (4, 5): 1.2, (6, 7): -1.3}
    labels, _ = _coupled(fields, links, rng)
    data = Dataset(flaw, features, pd.DataFrame(labels).add_prefix("y"))
    if flaw == "repeats":
        data = data.take(np.repeat(np.arange(rows // 2), 4))
    return Network(data, np.array([links.get(pair, 0) for pair in combinations(range(12), 2)]))


def measure_network(flaw: str, seeds: Iterable[int]) -> pd.Series:
    """Average over the seeds. The baseline is the test given the features, without the network."""
    runs = []
    for seed in seeds:
        data, couplings = flawed_table(seed, flaw)
        result = inspection.dependencies(data)
        pairs = result.frame().sort_index()
        planted = couplings != 0
        found = (pairs.reason == "direct link").to_numpy()
        baseline = pairs.residual_q.to_numpy() < 0.05
        is_covered = (pairs.odds_low < np.exp(couplings)) & (np.exp(couplings) < pairs.odds_high)
        runs.append(
            {
                "found": found[planted].mean(),
                "false": found[~planted].sum() / max(found.sum(), 1),
                "false, given the features alone": baseline[~planted].sum() / max(baseline.sum(), 1),
                "covered": is_covered[planted].mean(),
                "causes": len(result.causes()),
            }
        )
    return pd.DataFrame(runs).mean()


def few_tags(seed: int, tags: int = 16, unknown: float = 0) -> Case:
    """3,000 rows of one to three tags, the first far commoner than the last. Two pairs attract sixfold."""
    rng = np.random.default_rng(seed)
    attraction = np.zeros((tags, tags))
    attraction[[0, 5, 2, 9], [5, 0, 9, 2]] = np.log(6)
    picks, labels = rng.choice([1, 2, 3], 3000, p=[0.75, 0.2, 0.05]), np.zeros((3000, tags))
    for pick in range(3):
        appeal = labels @ attraction - np.log(np.arange(2, tags + 2)) - 100 * labels
        labels[np.arange(3000), (appeal + rng.gumbel(size=labels.shape)).argmax(axis=1)] += picks > pick
    labels[rng.random(labels.shape) < unknown] = np.nan
    return Case(rng.standard_normal((3000, 5)), labels, attraction[np.triu_indices(tags, 1)] > 0)


def _unrelated(features: pd.DataFrame | np.ndarray, labels: np.ndarray) -> Case:
    return Case(features, labels, np.zeros(labels.shape[1] * (labels.shape[1] - 1) // 2, bool))


def rare_and_independent(seed: int) -> Case:
    rng = np.random.default_rng(seed)
    return _unrelated(rng.standard_normal((1000, 10)), (rng.random((1000, 20)) < 0.02).astype(int))


def shuffled(data: Dataset, seed: int) -> Case:
    return _unrelated(data.features, np.random.default_rng(seed).permuted(data.labels.to_numpy(), axis=0))


def measure(make_case: Callable[[int], Case], seeds: Iterable[int], test: dict[str, Any]) -> pd.Series:
    """Means over the seeds, at a nominal false discovery rate of 5%."""
    runs = []
    for seed in seeds:
        features, labels, planted = make_case(seed)
        found = label_dependencies(features, labels, random_state=seed, **test).q_value.to_numpy() < 0.05
        runs.append(
            {
                "planted found": found[planted].mean() if planted.any() else np.nan,
                "false discovery rate": found[~planted].sum() / max(found.sum(), 1),
                "others flagged": found[~planted].mean(),
            }
        )
    return pd.DataFrame(runs).mean()


def coverage(seeds: Iterable[int]) -> float:
    """How often a coupled pair's 95% interval holds its true correlation given the features."""
    held: list[bool] = []
    for seed in seeds:
        pairs = inspection.sandbox(Dials(seed=seed)).frame()
        pairs = pairs[pairs.true_residual != 0]
        held.extend(pairs.true_residual.between(pairs.low, pairs.high))
    return float(np.mean(held))


def seconds(data: Dataset) -> float:
    """The CPU time of all the tests, the reasons, the chief features and the map."""
    start = time.process_time()
    result = inspection.dependencies(data)
    result.frame(), result.summary(), result.plot()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seeds", type=int, default=100, help="A fifth as many are used for the slower cases."
    )
    seeds = range(1000, 1000 + parser.parse_args().seeds)
    few = seeds[: max(len(seeds) // 5, 1)]
    cases: list[tuple[str, Callable[[int], Case], range]] = [
        ("sandbox", hobbies, seeds),
        ("independent at 2%", rare_and_independent, seeds),
        ("chain", chain, seeds),
        ("chain, rare", partial(chain, rare=True), seeds),
        ("chain, a third unknown", partial(chain, unknown=1 / 3), seeds),
        ("chain, 300 mixed features", partial(chain, width=300), seeds),
        ("chain, 5 features in 300 of noise", partial(chain, width=300, scattered=True), seeds),
        ("few tags", few_tags, seeds),
        ("few tags, 60 of them", partial(few_tags, tags=60), few),
        ("few tags, a third unknown", partial(few_tags, unknown=1 / 3), few),
    ]
    timed = [load_sample("health")]
    if is_available("enron"):
        timed.append(load_benchmark("enron"))
        cases.append(("enron shuffled", partial(shuffled, timed[-1]), seeds[:3]))
    print(
        pd.DataFrame({flaw: measure_network(flaw, seeds) for flaw in FLAWS}).T.round(3).to_string(),
        flush=True,
    )
    results = {(name, len(used)): measure(case, used, DIRECT) for name, case, used in cases}
    table = pd.DataFrame(results).T.rename_axis(["case", "seeds"])
    print(table.to_string(float_format="{:.2%}".format, na_rep=""))
    print(f"Intervals of the sandbox's coupled pairs that hold the truth: {coverage(seeds):.1%}")
    for data in timed:
        print(f"The full analysis of {data.name}: {seconds(data):.1f} CPU seconds")


if __name__ == "__main__":
    main()
