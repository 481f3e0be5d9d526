"""The part of the data that a page works on, its one held-out split, and the models fitted to that."""

from dataclasses import dataclass
from typing import Any

from cml_app.runtime.cache import cached
from cml_app.session import url_state
from cml_core.data import Cost, Dataset, Scope
from cml_core.methods import encoded_width, estimate_seconds, make_model

_USUAL_LABELS = 60


@dataclass(frozen=True)
class HoldoutSplit:
    train: Dataset
    test: Dataset
    code: str
    """The Python that repeats the split."""

    @property
    def numbers(self) -> tuple[int, ...]:
        """The held-out rows' places in their file, from 1."""
        return tuple(self.test.row_numbers.tolist())

    @property
    def names(self) -> list[str]:
        return list(self.train.labels.columns)


def read_scope(whole: Scope, usual: Scope, keys: tuple[str, str]) -> Scope:
    """Read the size that the visitor chose. `keys` name the settings of the rows and of the labels."""
    rows = url_state.read_choice(keys[0], whole.row_choices, usual.rows)
    labels = url_state.read_choice(keys[1], whole.label_choices, usual.labels)
    return Scope(rows, labels)


def part(data: Dataset, scope: Scope) -> Dataset:
    """Cut the data to size, once for all pages and visitors."""
    return data if scope == Scope.of(data) else _cut(data, scope)


@cached
def _cut(data: Dataset, scope: Scope) -> Dataset:
    return scope.cut(data)


@cached
def split(data: Dataset, scope: Scope) -> HoldoutSplit:
    return HoldoutSplit(
        *scope.split(data), f"from cml_core import Scope\ntrain, test = {scope!r}.split(data)"
    )


@cached
def training_scopes(data: Dataset) -> tuple[Scope, Scope]:
    """Find all that there is to train on, and how much of it a visitor gets without choosing."""
    whole = Scope.of_training(data)
    usual = Scope(whole.rows, min(whole.labels, _USUAL_LABELS)).affordable(training_cost(data))
    return whole, usual


def training_cost(data: Dataset) -> Cost:
    """Estimate for the composite marginal model, which sets the size so that all pages share one split."""
    return lambda rows, labels: estimate_seconds(make_model("cmm"), rows, width(data, rows), labels)


def usual_split(data: Dataset, n_train: int | None = None) -> HoldoutSplit:
    """Split the data as for a visitor who has chosen no size, or only the number of rows."""
    _, usual = training_scopes(data)
    return split(data, Scope(n_train or usual.rows, usual.labels))


@cached
def width(data: Dataset, rows: int | None = None) -> int:
    """Count, for time estimates, the columns that a model finds in so many of the rows, or in all."""
    return encoded_width(data.features, data.text_columns, rows)


def model_arguments(parameters: dict[str, Any]) -> dict[str, Any]:
    return {"random_state": 0, **parameters}


@cached(slow="Fitting the model")
def fitted(train: Dataset, method: str, parameters: dict[str, Any]) -> Any:
    """Fit a method. A page calls `long_fits.confirm_fit` first."""
    return make_model(method, **model_arguments(parameters)).fit(train.features, train.labels)


def model_code(train: Dataset, method: str, parameters: dict[str, Any]) -> str:
    """Write the Python expression for `fitted`."""
    listed = ", ".join(f"{name}={value!r}" for name, value in model_arguments(parameters).items())
    return f"make_model({method!r}, {listed}).fit(train.features, train.labels)"
