"""What each method is made of on this data, and what fitting it would cost."""

from dataclasses import dataclass
from typing import Any

from cml_app.runtime.cache import cached
from cml_app.session import method_choice
from cml_app.session.holdout import HoldoutSplit, fitted
from cml_core._text import count, duration
from cml_core.data import Dataset
from cml_core.errors import TooManyLabelsError
from cml_core.inspection._pairs import label_correlations, labels_of_strongest
from cml_core.inspection._structure.structure import (
    Structure,
    count_subproblems,
    shape_parameters,
    structure_of,
)
from cml_core.methods import METHODS, estimate_seconds, make_model

# What these methods fit besides their factors, and is neither drawn nor counted.
UNCOUNTED = {
    "lead": "LEAD also fits binary relevance first, for its residuals.",
    "cmm_plus": "CMM+ fits each subproblem on several views of the features, and has forests besides.",
}
MOST_DRAWN = 8
_USUALLY_DRAWN = 4
_SLOW_SECONDS = 60


@cached
def usual_labels(train: Dataset) -> list[str]:
    """A few labels from the most correlated pairs, so that a method that looks for dependence finds some."""
    return [
        train.labels.columns[label]
        for label in labels_of_strongest(label_correlations(train.labels), _USUALLY_DRAWN)
    ]


@cached
def with_labels(train: Dataset, names: list[str]) -> Dataset:
    return train.select_labels(names)


def structure(train: Dataset, method: str, parameters: dict[str, Any]) -> Structure:
    """From the method as fitted to these rows."""
    return structure_of(fitted(train, method, shape_parameters(parameters)))


@cached(slow="Counting subproblems")
def subproblems(method: str, n_labels: int, parameters: dict[str, Any]) -> int:
    return count_subproblems(method, n_labels, parameters)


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


def cost(data: Dataset, method: str) -> Cost:
    """With the visitor's parameters."""
    parameters, n_labels = method_choice.parameters(method), data.labels.shape[1]
    model = make_model(method, **parameters)
    seconds = estimate_seconds(model, len(data.labels), data.features.shape[1], n_labels)
    try:
        model.check_size(n_labels)
    except TooManyLabelsError as error:
        return Cost(seconds, limit=error.limit)
    return Cost(seconds, subproblems(method, n_labels, parameters))


def warm(study: HoldoutSplit) -> None:
    drawn = with_labels(study.train, usual_labels(study.train))
    for method in METHODS:
        subproblems(method, len(study.names), {})
    for method in ("br", "cmm"):
        structure(drawn, method, {})
