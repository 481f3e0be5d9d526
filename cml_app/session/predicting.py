"""The method that Predict uses, and the model of each label given the others, which Review labels shares."""

from typing import Any

from cml_app.runtime.cache import cached
from cml_app.session import method_choice, url_state
from cml_app.session.holdout import width
from cml_core.data import Dataset
from cml_core.data.scope import Cost
from cml_core.errors import SettingError
from cml_core.evaluation.specs import parse_method
from cml_core.inspection._completion import Completion, completion
from cml_core.methods import METHODS
from cml_core.network import seconds_to_complete

DEFAULT_METHOD = "cmm"


def chosen_method() -> str:
    return url_state.read_choice("predict.method", [*method_choice.OWN_METHODS, *METHODS], DEFAULT_METHOD)


def chosen_parameters(method: str) -> dict[str, Any]:
    """With a list of values for each that is tuned."""
    return method_choice.parameters(method) | tuning(method) if method in METHODS else {}


def tuning(method: str) -> dict[str, Any]:
    """The setting `METHOD.tune`, as in "C=1/10:tune_for=micro_f1". What no control could set is refused."""
    text, declared = url_state.get(f"{method}.tune"), method_choice.declared(method)
    found = parse_method(f"{method}:{text}")[1] if text else {}
    for name in found.keys() - {"tune_for"}:
        if name not in declared:
            raise SettingError(f"{METHODS[method].short_name} has no parameter {name} to tune.")
        for value in found[name] if isinstance(found[name], list) else [found[name]]:
            declared[name].check(value)
    return found


@cached(slow="Learning how the labels go together")
def fitted_completion(train: Dataset) -> Completion:
    """A page calls `confirm_completion` first."""
    return completion(train)


def completion_cost(data: Dataset) -> Cost:
    return lambda rows, labels: seconds_to_complete(rows, width(data), labels)
