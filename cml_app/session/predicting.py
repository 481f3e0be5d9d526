"""The method that Predict uses, and the model of each label given the others, which Review labels shares."""

from typing import Any

from cml_app.runtime.cache import cached
from cml_app.session import datasets, method_choice, url_state
from cml_app.session.holdout import width
from cml_core.data import Cost, Dataset
from cml_core.errors import SettingError
from cml_core.evaluation import parse_method
from cml_core.inspection import Completion, completion, usual_method
from cml_core.methods import METHODS
from cml_core.network import seconds_to_complete


def chosen_method() -> str:
    return url_state.read_choice(
        "predict.method", [*method_choice.OWN_METHODS, *METHODS], usual_method(datasets.dataset())
    )


def chosen_parameters(method: str) -> dict[str, Any]:
    """Give the changed parameters, with a list of values for each that is tuned."""
    return method_choice.parameters(method) | _tuning(method) if method in METHODS else {}


def _tuning(method: str) -> dict[str, Any]:
    """Read the setting `METHOD.tune`, as in "C=1/10:tune_for=micro_f1". Refuse what no control could set."""
    text = url_state.get(f"{method}.tune")
    declared = method_choice.declared(method)
    found = parse_method(f"{method}:{text}")[1] if text else {}
    for name in found.keys() - {"tune_for"}:
        if name not in declared:
            raise SettingError(f"{METHODS[method].short_name} has no parameter {name} to tune.")
        for value in found[name] if isinstance(found[name], list) else [found[name]]:
            declared[name].check(value)
    return found


@cached(slow="Learning how the labels go together")
def fitted_completion(train: Dataset) -> Completion:
    """Fit the completion model. A page calls `confirm_completion` first."""
    return completion(train)


def completion_cost(data: Dataset) -> Cost:
    return lambda rows, labels: seconds_to_complete(rows, width(data), labels)
