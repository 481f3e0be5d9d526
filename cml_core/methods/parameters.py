"""A parameter is declared once, on its estimator; checks, widgets and help all read that."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from inspect import cleandoc
from numbers import Integral, Real
from textwrap import fill, indent
from typing import Any, TypeVar, dataclass_transform

from cml_core.errors import SettingError

_Class = TypeVar("_Class", bound=type)


@dataclass(frozen=True)
class Parameter:
    """A valid value is one of `choices`, or a number from `low` to `high`.

    Where there are both, `choices` are the ones worth offering in a menu.
    """

    name: str
    label: str
    default: Any
    help: str
    choices: tuple[Any, ...] = ()
    low: float | None = None
    high: float | None = None
    also: Callable[[Any], bool] | None = None  # accepts values that only Python can pass

    @property
    def is_integer(self) -> bool:
        return isinstance(self.low, int)

    def check(self, value: Any) -> None:
        if isinstance(value, str | Real | None) and value in self.choices:
            return
        if self.also and self.also(value):
            return
        is_number = isinstance(value, Integral if self.is_integer else Real) and not isinstance(value, bool)
        if is_number and self.low is not None and self.low <= value <= self.high:
            return
        allowed = [
            repr(choice) for choice in self.choices if self.low is None or not isinstance(choice, Real)
        ]
        if self.low is not None:
            allowed.append(
                f"{'a whole' if self.is_integer else 'a'} number from {self.low:g} to {self.high:g}"
            )
        raise SettingError(f"{self.name} must be {' or '.join(allowed)}, not {value!r}.")


def setting(default: Any, label: str, help: str, **allowed: Any) -> Any:
    """Declare an estimator's parameter. `allowed` holds `Parameter`'s last four fields."""
    return field(default=default, metadata={"label": label, "default": default, "help": help, **allowed})


def python_setting(default: Any, help: str) -> Any:
    """Declare a parameter that no menu offers."""
    return field(default=default, metadata={"help": help})


def parameters_of(model: Any) -> tuple[Parameter, ...]:
    """Give the method's own parameters first, then those that it shares with others."""
    declared = [Parameter(item.name, **item.metadata) for item in fields(model) if "label" in item.metadata]
    shared = ("base_learner", "C", "threshold")
    return tuple(sorted(declared, key=lambda item: shared.index(item.name) if item.name in shared else -1))


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def estimator(cls: _Class) -> _Class:
    """Write the constructor that scikit-learn expects: keyword arguments, stored untouched.

    The docstring gets a list of the parameters, from their declarations.
    """
    dataclass(kw_only=True, eq=False, repr=False)(cls)
    entries = [
        f"{item.name} : default {item.default!r}\n{indent(fill(item.metadata['help']), '    ')}"
        for item in fields(cls)
        if item.metadata
    ]
    cls.__doc__ = "\n".join([cleandoc(cls.__doc__ or ""), "", "Parameters", "----------", *entries])
    return cls


def regularisation() -> Any:
    return setting(
        None,
        "Regularisation C",
        "Smaller values give smoother models. Left unset, cross-validation chooses it.",
        choices=(None, 0.01, 0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0),
        low=1e-8,
        high=1e12,
    )


def decision_loss(default: str) -> Any:
    return setting(
        default,
        "Loss to minimise",
        "hamming thresholds each label's probability, subset takes the likeliest set, "
        "and f1 the set of highest expected F1.",
        choices=("hamming", "subset", "f1"),
    )
