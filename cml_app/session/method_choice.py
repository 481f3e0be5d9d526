"""The chosen methods and their parameters, as settings of the view named `METHOD.PARAMETER`."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from cml_app.own_methods import import_method
from cml_app.session import url_state
from cml_app.ui import controls
from cml_core.errors import SettingError
from cml_core.evaluation.specs import DEFAULT_METHODS, MethodSpec, unused_name
from cml_core.methods import METHODS, Parameter

_BAGS = Parameter(
    "bags", "Bags", 0, "Average this many models fitted to resampled rows; 0 is none.", low=0, high=50
)
_FACTORS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30)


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
    """The methods picked with `controls.multiselect(key="methods", default=DEFAULT_METHODS)`."""
    return controls.read_choices("methods", METHODS, DEFAULT_METHODS)


def choose_methods(keys: Sequence[str]) -> None:
    url_state.put("methods", controls.encode_choices(keys))


def declared(method: str) -> dict[str, Parameter]:
    """The parameters that a page may set."""
    return {parameter.name: parameter for parameter in (*METHODS[method].parameters, _BAGS)}


def _read(method: str, parameter: Parameter) -> Any:
    """One of the parameter's choices, or a number in its range, or else its default."""
    key = f"{method}.{parameter.name}"
    text = url_state.get(key)
    if text is None or parameter.low is None or text in map(str, parameter.choices):
        return controls.read_choice(key, (parameter.default, *parameter.choices))
    try:
        number = int(text) if parameter.is_integer else float(text)
        parameter.check(number)
    except ValueError:
        return parameter.default
    return number


def parameters(method: str) -> dict[str, Any]:
    """The parameters that the visitor has changed, ready for `make_model`."""
    values = [(parameter, _read(method, parameter)) for parameter in declared(method).values()]
    return {parameter.name: value for parameter, value in values if value != parameter.default}


def set_parameters(method: str, values: Mapping[str, Any]) -> None:
    url_state.forget(key for key in url_state.settings() if key.startswith(f"{method}."))
    for name, value in values.items():
        url_state.put(f"{method}.{name}", str(value))


def parameter_control(method: str, name: str, **extra: Any) -> Any:
    """Draw the control for one parameter, or for "bags", and return its value."""
    parameter = declared(method)[name]
    value = _read(method, parameter)
    extra = {"key": f"{method}.{name}", "default": value, "help": parameter.help, **extra}
    offered = parameter.choices or _logarithmic_steps(parameter)
    if not offered:
        low, high = cast(Any, (parameter.low, parameter.high))
        draw = controls.slider if high - low <= 200 else controls.number
        return draw(parameter.label, low, high, **extra)
    choices = list(dict.fromkeys([*offered, value]))
    if all(isinstance(choice, int | float) for choice in choices):
        return controls.steps(parameter.label, sorted(choices), **extra)
    # As text, because Streamlit takes None for no choice at all.
    titles = {str(choice): _title(choice) for choice in choices}
    controls.select(parameter.label, titles, **extra | {"default": str(value)})
    return value


def values_to_try(parameter: Parameter) -> list[Any]:
    """A few that are worth tuning among."""
    if offered := parameter.choices or _logarithmic_steps(parameter)[1:-1]:
        return list(offered)
    low, high, default = cast(Any, (parameter.low, parameter.high, parameter.default))
    values = [type(low)((default or 5) * factor) for factor in (0.5, 1, 2, 4)]
    return list(dict.fromkeys(min(max(value, low), high) for value in values))


def _logarithmic_steps(parameter: Parameter) -> tuple[float, ...]:
    """For a real number whose default would lie at the very end of a linear slider."""
    low, high, default = cast(Any, (parameter.low, parameter.high, parameter.default))
    if parameter.is_integer or not 0 < 20 * default <= high:
        return ()
    return low, *(default * step for step in _FACTORS if low < default * step < high), high


def _title(choice: object) -> str:
    if choice is None:
        return "automatic"
    return f"{choice:g}" if isinstance(choice, float) else str(choice).replace("_", " ")
