"""The control for a method's parameter, which follows from its declaration."""

from typing import Any, cast

import streamlit as st

from cml_app.session import method_choice
from cml_app.ui import controls
from cml_core.methods import Parameter

_FACTORS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30)


def parameter_controls(method: str, width: int = 300) -> None:
    """Draw the controls for all of a method's parameters, and the way back to their defaults."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for name in method_choice.declared(method):
            parameter_control(method, name, width=width)
    if controls.is_shown("defaults"):
        st.button(
            "Back to the defaults",
            key=f"defaults-{method}",
            type="tertiary",
            disabled=not method_choice.is_changed(method),
            on_click=method_choice.set_parameters,
            args=(method, {}),
        )


def parameter_control(method: str, name: str, **extra: Any) -> Any:
    """Draw the control for one parameter, or for "bags", and return its value."""
    parameter = method_choice.declared(method)[name]
    value = method_choice.value_of(method, parameter)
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
    """List a few that are worth tuning among."""
    if offered := parameter.choices or _logarithmic_steps(parameter)[1:-1]:
        return list(offered)
    low, high, default = cast(Any, (parameter.low, parameter.high, parameter.default))
    values = [type(low)((default or 5) * factor) for factor in (0.5, 1, 2, 4)]
    return list(dict.fromkeys(min(max(value, low), high) for value in values))


def _logarithmic_steps(parameter: Parameter) -> tuple[float, ...]:
    """Make steps for a real number whose default would lie at the very end of a linear slider."""
    low, high, default = cast(Any, (parameter.low, parameter.high, parameter.default))
    if parameter.is_integer or not 0 < 20 * default <= high:
        return ()
    return low, *(default * step for step in _FACTORS if low < default * step < high), high


def _title(choice: object) -> str:
    if choice is None:
        return "automatic"
    return f"{choice:g}" if isinstance(choice, float) else str(choice).replace("_", " ")
