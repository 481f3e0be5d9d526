"""The chosen methods and their parameters, as settings of the view named `METHOD.PARAMETER`."""

from collections.abc import Mapping, Sequence
from typing import Any

from cml_app.own_methods import import_method
from cml_app.session import url_state
from cml_core.errors import SettingError
from cml_core.evaluation import DEFAULT_METHODS, MethodSpec, unused_name
from cml_core.methods import METHODS, Parameter

_BAGS = Parameter(
    "bags", "Bags", 0, "Average this many models fitted to resampled rows; 0 is none.", low=0, high=50
)


OWN_METHODS: dict[str, MethodSpec] = {}
"""The estimators that the server was started with, by key. Visitors can only choose among them."""


def register(texts: Sequence[str]) -> None:
    """Import those of `app --method`, before the server starts."""
    for text in texts:
        spec = import_method(text)
        if spec.estimator is None:
            raise SettingError(f"{spec.key} is built in. --method takes your own estimator, as module.Class.")
        OWN_METHODS[unused_name(spec.key, list(OWN_METHODS))] = spec


def methods() -> list[str]:
    """Give the methods picked with `controls.multiselect(key="methods", default=DEFAULT_METHODS)`."""
    return url_state.read_choices("methods", METHODS, DEFAULT_METHODS)


def choose_methods(keys: Sequence[str]) -> None:
    url_state.put("methods", url_state.encode_choices(keys))


def declared(method: str) -> dict[str, Parameter]:
    """Give the parameters that a page may set."""
    return {parameter.name: parameter for parameter in (*METHODS[method].parameters, _BAGS)}


def value_of(method: str, parameter: Parameter) -> Any:
    """Read one of the parameter's choices, or a number in its range, or else its default."""
    key = f"{method}.{parameter.name}"
    text = url_state.get(key)
    if text is None or parameter.low is None or text in map(str, parameter.choices):
        return url_state.read_choice(key, (parameter.default, *parameter.choices))
    try:
        number = int(text) if parameter.is_integer else float(text)
        parameter.check(number)
    except ValueError:
        url_state.view().refused.add(key)
        return parameter.default
    return number


def parameters(method: str) -> dict[str, Any]:
    """Give the parameters that the visitor has changed, ready for `make_model`."""
    values = [(parameter, value_of(method, parameter)) for parameter in declared(method).values()]
    return {parameter.name: value for parameter, value in values if value != parameter.default}


def is_changed(method: str) -> bool:
    return bool(parameters(method) or url_state.get(f"{method}.tune"))


def set_parameters(method: str, values: Mapping[str, Any]) -> None:
    url_state.forget(key for key in url_state.settings() if key.startswith(f"{method}."))
    for name, value in values.items():
        url_state.put(f"{method}.{name}", str(value))
