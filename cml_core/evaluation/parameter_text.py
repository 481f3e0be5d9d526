"""A method's parameters as text: read from "key:name=value", and written in names and saved files."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cml_core.errors import SettingError
from cml_core.evaluation.estimators import is_estimator

_WORDS = {"none": None, "true": True, "false": False}


def parse_method(text: str) -> tuple[str, dict[str, Any]]:
    """Give the key and parameters of "key:name=value". Values joined by "/" become a list."""
    key, *settings = (part.strip() for part in text.split(":"))
    params = {}
    for setting in settings:
        name, _, written = setting.partition("=")
        if not name or not all(written.split("/")):
            raise SettingError(f"Cannot read {text!r}. Write parameters as in iblr:n_neighbors=5/10:C=10.")
        values = [_value(each) for each in written.split("/")]
        params[name] = values if len(values) > 1 else values[0]
    return key, params


def plain_values(params: Mapping[str, Any]) -> dict[str, Any]:
    """Convert parameters to values that JSON can hold."""
    return {name: plain(params[name]) for name in sorted(params)}


def brief(params: Mapping[str, Any]) -> dict[str, Any]:
    """Shorten values for a name in a table, which has no room for a pipeline's steps or a search's grid."""
    return plain_values(
        {name: value for name, value in params.items() if name != "steps" and not isinstance(value, dict)}
    )


def as_settings(params: Mapping[str, Any], grid: Mapping[str, Sequence[Any]]) -> list[str]:
    """Write each as name=value. An estimator is cut to the name of its class."""
    listed = {name: [value] for name, value in params.items()} | plain_values(grid)
    return [
        f"{name}={'/'.join(str(value).split('(')[0] or str(value) for value in values)}"
        for name, values in listed.items()
    ]


def _value(text: str) -> Any:
    for kind in (int, float):
        try:
            if math.isfinite(number := kind(text)):
                return number
        except (ValueError, OverflowError):
            continue
    return _WORDS.get(text.lower(), text)


def plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if is_estimator(value):  # an estimator's own repr is cut short when long
        params = ", ".join(f"{name}={plain(item)}" for name, item in value.get_params(deep=False).items())
        return f"{type(value).__name__}({params})"
    if isinstance(value, float):
        return value if math.isfinite(value) else repr(value)
    return value if value is None or isinstance(value, str | int) else repr(value)
