"""How many subproblems each method fits on a data set, and how long that should take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.data import Dataset
from cml_core.errors import TooManyLabelsError
from cml_core.inspection._structure.figures import subproblem_bars
from cml_core.inspection._structure.structure import method_title, shape_parameters, structure_of
from cml_core.methods import METHODS, make_model
from cml_core.methods.cost import estimate_fit_seconds
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, count, duration, listing

# What these methods fit besides their factors, and is neither drawn nor counted.
UNCOUNTED = {
    "lead": "LEAD also fits binary relevance first, for its residuals.",
    "cmm_plus": "CMM+ fits each subproblem on several views of the features, and has forests besides.",
}
_SLOW_SECONDS = 60


def count_subproblems(method: str, n_labels: int, parameters: Mapping[str, Any] | None = None) -> int:
    """Count what the method fits for this many labels, by fitting it to a few made-up rows.

    Raises `TooManyLabelsError` where the method would refuse them.
    """
    parameters = parameters or {}
    model = make_model(method, random_state=0, **shape_parameters(parameters))
    cheapest = {"base_learner": "logistic", "C": 1.0, "max_parents": 0, "n_trees": 0, "views": ("linear",)}
    model.set_params(**{name: value for name, value in cheapest.items() if name in model.get_params()})
    rng = np.random.default_rng(0)
    model.fit(rng.random((12, 1)), rng.integers(2, size=(12, n_labels)))
    return structure_of(model).subproblems * (parameters.get("bags") or 1)


@dataclass(frozen=True)
class Cost:
    """Of one fit to all the data. A method that refuses its labels has a `limit` and no `subproblems`."""

    seconds: float
    subproblems: int | None = None
    limit: int | None = None

    @property
    def is_trouble(self) -> bool:
        return self.limit is not None or self.seconds > _SLOW_SECONDS

    def __str__(self) -> str:
        if self.limit is not None:
            return f"too costly beyond {count(self.limit, 'label')}"
        return f"one fit takes {duration(self.seconds)}"


def cost_of(data: Dataset, method: str, parameters: Mapping[str, Any]) -> Cost:
    model = make_model(method, **parameters)
    n_labels = data.labels.shape[1]
    seconds = estimate_fit_seconds(model, data)
    try:
        model.check_size(n_labels)
    except TooManyLabelsError as error:
        return Cost(seconds, limit=error.limit)
    return Cost(seconds, count_subproblems(method, n_labels, parameters))


@dataclass(frozen=True, eq=False, repr=False)
class MethodCosts(Result):
    """`costs` is by the method's key. `shape` is the data's rows and labels."""

    shape: tuple[int, int]
    costs: Mapping[str, Cost]

    @property
    def counts(self) -> dict[str, int]:
        """The subproblems of each method that accepts the data, by its key."""
        return {method: cost.subproblems for method, cost in self.costs.items() if cost.subproblems}

    def frame(self) -> pd.DataFrame:
        table = {
            "Method": [method_title(method) for method in self.costs],
            "Subproblems": pd.array([cost.subproblems for cost in self.costs.values()], "Int64"),
            "Estimate": [str(cost).removeprefix("one fit takes ") for cost in self.costs.values()],
            "Idea": [METHODS[method].summary for method in self.costs],
        }
        return pd.DataFrame(table)

    def verdict(self, style: TextStyle = PLAIN) -> str:
        """Say which methods would be slow, or would refuse the data."""
        trouble = {style.name(METHODS[key].short_name): c for key, c in self.costs.items() if c.is_trouble}
        refusing = [name for name, cost in trouble.items() if cost.limit is not None]
        slow = [name for name in trouble if name not in refusing]
        parts = []
        if refusing:
            parts.append(f"{listing(refusing)} would be too costly to fit at all")
        if slow:
            parts.append(f"{listing(slow)} would take over a minute, by a rough estimate")
        size = f"{count(self.shape[0], 'row')} and {count(self.shape[1], 'label')}"
        return f"On {size}, {'; '.join(parts) or 'each should fit in under a minute, by a rough estimate'}."

    def summary(self, style: TextStyle = PLAIN) -> str:
        if not (counts := self.counts):
            return self.verdict(style)
        most = max(counts, key=counts.__getitem__)
        return (
            f"The methods fit from {min(counts.values()):,} to {count(counts[most], 'subproblem')}, the most "
            f"by {style.name(method_title(most, short=True))}. {self.verdict(style)}"
        )

    def contrast(self, style: TextStyle = PLAIN) -> str:
        """Say what each of a few methods needs for all the labels."""
        needs = []
        for method, cost in self.costs.items():
            name = style.name(method_title(method, short=True))
            need = "is refused" if cost.subproblems is None else f"needs {cost.subproblems:,}"
            needs.append(f"{name} {need} ({cost})" if cost.is_trouble else f"{name} {need}")
        return f"For all {self.shape[1]:,}, {listing(needs)}."

    def plot(self, marked: Sequence[str] = ()) -> go.Figure:
        """Draw the numbers of subproblems. The methods whose keys are `marked` stand out."""
        counts = {method_title(method, short=True): number for method, number in self.counts.items()}
        return subproblem_bars(counts, [method_title(key, short=True) for key in marked if key in METHODS])


def method_costs(data: Dataset, parameters: Mapping[str, Mapping[str, Any]] | None = None) -> MethodCosts:
    """Count every method's subproblems on this data, and estimate its time, without fitting it to the data.

    `parameters` gives, by a method's key, those that differ from its defaults.

    >>> from cml_core import load_sample
    >>> counts = method_costs(load_sample("hobbies"), {"br": {"bags": 2}}).counts
    >>> counts["br"], counts["cmm"]
    (16, 36)
    """
    costs = {method: cost_of(data, method, (parameters or {}).get(method, {})) for method in METHODS}
    return MethodCosts(data.labels.shape, costs)
