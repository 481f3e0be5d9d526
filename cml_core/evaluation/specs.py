"""From the ways of naming a method to the record that a comparison keeps of it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cml_core.errors import SettingError
from cml_core.methods import METHODS, make_model

DEFAULT_METHODS = ("prior", "br", "ecc", "iblr", "cmm", "cmm_plus")


@dataclass(frozen=True, eq=False)
class MethodSpec:
    """A method and the parameters that differ from its defaults. `name` is unique in a comparison."""

    key: str
    params: Mapping[str, Any]
    name: str
    probabilistic: bool = True
    extension: bool = False

    @cached_property
    def plain_params(self) -> dict[str, Any]:
        """As they are saved: an object, such as a scikit-learn classifier, becomes its description."""
        return {name: _plain(self.params[name]) for name in sorted(self.params)}

    @cached_property
    def identity(self) -> str:
        return repr((self.key, self.plain_params))

    def record(self) -> dict[str, Any]:
        """What a saved comparison, and JSON output, say of it."""
        fields = {name: getattr(self, name) for name in ("name", "key", "probabilistic", "extension")}
        return fields | {"parameters": self.plain_params}


MethodChoice = str | tuple[str, Mapping[str, Any]] | MethodSpec
"""A key, a key with parameters as in "iblr:n_neighbors=5", or a pair of a key and its parameters."""

_WORDS = {"none": None, "true": True, "false": False}


def method_specs(methods: Iterable[MethodChoice]) -> tuple[MethodSpec, ...]:
    """Checks each key and parameter. A method that is listed twice is kept once."""
    found: dict[str, MethodSpec] = {}
    for method in methods:
        spec = method_spec(method)
        name = unused_name(spec.name, [other.name for other in found.values()])
        found.setdefault(spec.identity, replace(spec, name=name))
    if not found:
        raise SettingError(f"Choose at least one method from {', '.join(METHODS)}.")
    return tuple(found.values())


def unused_name(name: str, taken: list[str]) -> str:
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 2))
    return name if name not in taken else next(each for each in numbered if each not in taken)


def method_spec(method: MethodChoice) -> MethodSpec:
    if isinstance(method, MethodSpec):
        return method
    key, params = _parse(method) if isinstance(method, str) else method
    if reserved := {"random_state", "text_columns"} & set(params):
        raise SettingError(f"A comparison sets {min(reserved)} itself, the same for every method.")
    make_model(key, **params)
    info, defaults = METHODS[key], make_model(key).get_params()
    for parameter in info.parameters:
        parameter.check(params.get(parameter.name, parameter.default))
    changed = {name: value for name, value in params.items() if not _is_default(value, defaults, name)}
    spec = MethodSpec(key, changed, info.short_name, info.probabilistic, info.extension)
    # An estimator's parameters would make the name too long for a table.
    shown = [f"{name}={str(value).split('(')[0] or value}" for name, value in spec.plain_params.items()]
    # In the name, the mark reaches every sentence, figure and exported table.
    shown = ["extension"] * info.extension + shown
    return replace(spec, name=f"{info.short_name} ({', '.join(shown)})") if shown else spec


def _is_default(value: Any, defaults: Mapping[str, Any], name: str) -> bool:
    return isinstance(value, str | int | float | None) and name in defaults and value == defaults[name]


def _parse(text: str) -> tuple[str, dict[str, Any]]:
    key, *settings = (part.strip() for part in text.split(":"))
    params = {}
    for setting in settings:
        name, _, value = setting.partition("=")
        if not name or not value:
            raise SettingError(f"Cannot read {text!r}. Write parameters as in iblr:n_neighbors=5:C=10.")
        params[name] = _value(value)
    return key, params


def _value(text: str) -> Any:
    for kind in (int, float):
        try:
            if math.isfinite(number := kind(text)):
                return number
        except (ValueError, OverflowError):
            continue
    return _WORDS.get(text.lower(), text)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "get_params"):  # an estimator's own repr is cut short when long
        params = ", ".join(f"{name}={_plain(item)}" for name, item in value.get_params(deep=False).items())
        return f"{type(value).__name__}({params})"
    if isinstance(value, float):
        return value if math.isfinite(value) else repr(value)
    return value if value is None or isinstance(value, str | int) else repr(value)
