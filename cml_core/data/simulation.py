"""Simulated people and their hobbies, with the exact truth behind every label.

The eight hobbies form four pairs, which are independent of each other given the features:

- hiking and camping attract each other, whatever the features;
- sunrise yoga and clubbing repel each other, whatever the features;
- gardening and bridge co-occur only because both come with age;
- baking and chess have nothing to do with each other.

Each hobby also follows one feature of its own, so that there is something to predict. A hidden cause,
which is in no column, can move several hobbies at once; by default it is off.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import ndtri, softmax

from cml_core.data.dataset import Dataset
from cml_core.errors import SettingError

Relation = Literal["attract", "repel", "shared feature", "unrelated"]
_PairTables = dict[tuple[str, str], np.ndarray]


class _Feature(NamedTuple):
    name: str
    mean: float
    spread: float


_AGE = _Feature("age", 48, 10)
_OWN_FEATURE = {
    "hiking": _Feature("daily steps (thousands)", 9, 2.5),
    "camping": _Feature("holiday days", 25, 5),
    "sunrise yoga": _Feature("hours of sleep", 7.5, 1),
    "clubbing": _Feature("close friends", 9, 2.5),
    "gardening": _Feature("garden (square metres)", 90, 25),
    "bridge": _Feature("free hours a week", 20, 5),
    "baking": _Feature("kitchen (square metres)", 12, 3),
    "chess": _Feature("books a year", 14, 4),
}
_FEATURES = (_AGE, *_OWN_FEATURE.values())
_OWN_WEIGHT = 1.0

PAIRS: dict[Relation, tuple[str, str]] = {
    "attract": ("hiking", "camping"),
    "repel": ("sunrise yoga", "clubbing"),
    "shared feature": ("gardening", "bridge"),
    "unrelated": ("baking", "chess"),
}

DIAL_RANGES = {
    "shared": (0.0, 4.0),
    "coupling": (0.0, 4.0),
    "prevalence": (0.02, 0.5),
    "noise": (0.0, 0.4),
    "rows": (50, 100_000),
    "seed": (0, 2**32 - 1),
    "hidden": (0.0, 3.0),
    "reach": (2, 8),
}
# The hidden cause reaches the first few of these.
_REACHED = ("baking", "chess", "gardening", "hiking", "clubbing", "bridge", "camping", "sunrise yoga")
_QUADRATURE_POINTS = 24


@dataclass(frozen=True)
class Dials:
    """The simulator's settings."""

    shared: float = 2.5
    """The log odds that one standard deviation of age adds to both gardening and bridge."""
    coupling: float = 2.5
    """The log odds ratio of the attracting pair, and minus that of the repelling pair."""
    prevalence: float = 0.4
    """The share of people who have each hobby, before noise. Lower is rarer."""
    noise: float = 0.0
    """The chance that a label is recorded the wrong way round."""
    rows: int = 600
    seed: int = 0
    hidden: float = 0.0
    """The log odds that one standard deviation of a hidden cause adds to each hobby that it reaches."""
    reach: int = 6
    """How many hobbies the hidden cause reaches."""

    def __post_init__(self) -> None:
        for dial in fields(self):
            low, high = DIAL_RANGES[dial.name]
            value = getattr(self, dial.name)
            if not low <= value <= high:
                raise SettingError(f"{dial.name} must be between {low} and {high}, not {value}.")


@dataclass(frozen=True)
class Truth:
    """The distribution that the labels are drawn from. `labels` picks and orders the hobbies."""

    dials: Dials
    labels: tuple[str, ...] = tuple(_OWN_FEATURE)

    def select_labels(self, names: Sequence[str]) -> "Truth":
        return Truth(self.dials, tuple(names))

    def loading(self, hobby: str) -> float:
        """Give the log odds that one standard deviation of the hidden cause adds to a hobby."""
        return self.dials.hidden if hobby in _REACHED[: self.dials.reach] else 0.0

    def relation(self, a: str, b: str) -> Relation:
        """Say what ties two hobbies together at these settings, apart from the hidden cause."""
        relation: Relation = next((key for key, pair in PAIRS.items() if {a, b} == set(pair)), "unrelated")
        dial = self.dials.shared if relation == "shared feature" else self.dials.coupling
        return relation if dial else "unrelated"

    @property
    def couplings(self) -> pd.DataFrame:
        """Each pair's log odds ratio given the features, before noise."""
        values = [[self._coupling(self.relation(a, b)) for b in self.labels] for a in self.labels]
        return pd.DataFrame(values, index=list(self.labels), columns=list(self.labels))

    def marginals(self, features: pd.DataFrame) -> np.ndarray:
        """Compute P(y_i = 1 | x), of shape (rows, labels)."""
        return self._averaged(self._marginals, features)

    def tables(self, features: pd.DataFrame) -> np.ndarray:
        """Compute P(y_i = a, y_j = b | x) at [row, i, j, a, b]."""
        return self._averaged(self._tables, features)

    def _averaged(self, compute: Callable[[_PairTables], np.ndarray], features: pd.DataFrame) -> np.ndarray:
        """Average over the hidden cause, by Gauss and Hermite's rule."""
        causes, weights = hermegauss(_QUADRATURE_POINTS if self.dials.hidden else 1)
        values = [compute(self._planted_tables(features, cause)) for cause in causes]
        return np.average(values, axis=0, weights=weights)

    def _marginals(self, planted: _PairTables) -> np.ndarray:
        columns = {}
        for (a, b), table in planted.items():
            columns[a] = table[:, 1].sum(axis=1)
            columns[b] = table[:, :, 1].sum(axis=1)
        return np.column_stack([columns[name] for name in self.labels])

    def _tables(self, planted: _PairTables) -> np.ndarray:
        present = self._marginals(planted)
        single = np.stack([1 - present, present], axis=-1)
        tables = np.einsum("nia,njb->nijab", single, single)
        diagonal = np.arange(len(self.labels))
        tables[:, diagonal, diagonal] = single[..., None] * np.eye(2)
        for (a, b), table in planted.items():
            if a in self.labels and b in self.labels:
                i, j = self.labels.index(a), self.labels.index(b)
                tables[:, i, j] = table
                tables[:, j, i] = table.transpose(0, 2, 1)
        return tables

    def correlations(self, features: pd.DataFrame, *, conditional: bool) -> pd.DataFrame:
        """Compute each pair's true correlation over these rows: of the labels, or of their true residuals."""
        present = self.marginals(features)
        both = self.tables(features)[..., 1, 1].mean(axis=0)
        mean = present.mean(axis=0)
        covariance = both - (present.T @ present / len(present) if conditional else np.outer(mean, mean))
        spread = np.sqrt(np.diag(covariance))
        names = list(self.labels)
        return pd.DataFrame(covariance / np.outer(spread, spread), index=names, columns=names)

    def _coupling(self, relation: Relation) -> float:
        return {"attract": 1, "repel": -1}.get(relation, 0) * self.dials.coupling

    def _pair_table(self, relation: Relation, bias: float, standard: np.ndarray, cause: Any) -> np.ndarray:
        """Compute a pair's noiseless table, from standardised age and its hobbies' own features."""
        shared = self.dials.shared if relation == "shared feature" else 0.0
        hidden = np.outer(cause, [self.loading(hobby) for hobby in PAIRS[relation]])
        first, second = (bias + shared * standard[:, :1] + _OWN_WEIGHT * standard[:, 1:] + hidden).T
        energy = np.column_stack([0 * first, second, first, first + second + self._coupling(relation)])
        return softmax(energy, axis=1).reshape(-1, 2, 2)

    def _planted_tables(self, features: pd.DataFrame, cause: Any) -> _PairTables:
        noise = self.dials.noise
        recorded = np.array([[1 - noise, noise], [noise, 1 - noise]])
        biases = _biases(replace(self.dials, noise=0.0, rows=Dials.rows, seed=0))
        tables = {}
        for relation, (a, b) in PAIRS.items():
            used = (_AGE, _OWN_FEATURE[a], _OWN_FEATURE[b])
            standard = np.column_stack(
                [(features[name].to_numpy(float) - mean) / spread for name, mean, spread in used]
            )
            tables[a, b] = recorded @ self._pair_table(relation, biases[relation], standard, cause) @ recorded
        return tables


@lru_cache(maxsize=64)
def _biases(dials: Dials) -> dict[Relation, float]:
    """Solve for the biases, so that turning one dial does not also change how common the hobbies are."""
    # Imported here, since they take most of a second and the app's first chart needs neither.
    from scipy.optimize import brentq
    from scipy.stats import qmc

    truth = Truth(dials)
    population = ndtri(qmc.Sobol(3, rng=0).random(1024))
    causes = np.random.default_rng(0).permutation(population[:, 0])

    def excess(bias: float, relation: Relation) -> float:
        table = truth._pair_table(relation, bias, population, causes)
        return float(table[:, 1].sum(axis=1).mean()) - dials.prevalence

    return {relation: brentq(excess, -30, 30, args=(relation,), xtol=1e-6) for relation in PAIRS}


class Simulation(NamedTuple):
    data: Dataset
    truth: Truth


def simulate(dials: Dials | None = None) -> Simulation:
    """Draw people and their hobbies. For one seed, turning a dial keeps the same people.

    >>> data, truth = simulate(Dials(rows=100, coupling=1.5))
    >>> data.labels.shape, float(truth.couplings.loc["sunrise yoga", "clubbing"])
    ((100, 8), -1.5)
    """
    dials = dials or Dials()
    feature_stream, label_stream, cause_stream = np.random.default_rng(dials.seed).spawn(3)
    standard = feature_stream.standard_normal((dials.rows, len(_FEATURES))).clip(-3, 3)
    features = pd.DataFrame(
        {name: (mean + spread * standard[:, k]).round(1) for k, (name, mean, spread) in enumerate(_FEATURES)}
    )

    truth = Truth(dials)
    draws = label_stream.random((dials.rows, len(PAIRS), 2))
    causes = cause_stream.standard_normal(dials.rows)
    labels = {}
    for k, ((a, b), table) in enumerate(truth._planted_tables(features, causes).items()):
        first = (draws[:, k, 0] < table[:, 1].sum(axis=1)).astype(int)
        given_first = table[np.arange(dials.rows), first]
        labels[a] = first
        labels[b] = draws[:, k, 1] < given_first[:, 1] / given_first.sum(axis=1)
    data = Dataset(name="simulated hobbies", features=features, labels=pd.DataFrame(labels).astype(np.int8))
    return Simulation(data, truth)
