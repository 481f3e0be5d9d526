"""The methods' factors and costs, which the Methods page and its lesson share."""

from typing import Any

from cml_app.runtime.cache import cached
from cml_app.session.holdout import fitted
from cml_core.data import Dataset
from cml_core.inspection import Structure, cost_of, structure_of

cost = cached(slow="Counting subproblems")(cost_of)


@cached
def with_labels(train: Dataset, names: list[str]) -> Dataset:
    return train.select_labels(names)


def structure(train: Dataset, method: str, parameters: dict[str, Any]) -> Structure:
    return structure_of(fitted(train, method, parameters))
