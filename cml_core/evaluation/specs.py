"""The ways of naming a method, and `MethodSpec`, which builds, tunes and fits it."""

import inspect
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from cml_core import progress
from cml_core.components.folds import INNER_FOLDS, Rows
from cml_core.data import Dataset, Role
from cml_core.errors import SettingError
from cml_core.evaluation.estimators import adapted, code_digest, gives_probabilities, is_estimator, parts_of
from cml_core.evaluation.held_out import out_of_fold
from cml_core.evaluation.metrics import DEFAULT_METRICS, find_metric, score
from cml_core.evaluation.parameter_text import as_settings, brief, parse_method, plain, plain_values
from cml_core.methods import METHODS, MultiLabelModel, estimate_seconds, make_model

DEFAULT_METHODS = ("prior", "br", "ecc", "iblr", "cmm", "cmm_plus")
MOST_CANDIDATES = 200
# Groups leave few independent rows, and two thirds of those would often favour other values than all do.
_FOLDS_OF_GROUPS = 5
DECISION_RULES = ("threshold", "loss")

MethodChoice = Any
"""A key, "key:parameter=value", an estimator, (either, parameters), (a name, any of these) or a spec."""

_RESERVED = ("random_state", "text_columns")
_KEYS = {info.estimator: key for key, info in METHODS.items()}


@dataclass(frozen=True, eq=False)
class MethodSpec:
    """A method as it is compared. `method_spec` makes one."""

    key: str
    """A key of `METHODS`, or "module.Class" for a user's estimator. It is a name, and is never imported."""
    params: Mapping[str, Any]
    """Those that differ from the defaults."""
    name: str
    probabilistic: bool = True
    extension: bool = False
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """The values to choose among on the training rows, by the metric `tune_for`."""
    tune_for: str = DEFAULT_METRICS[0]
    code_digest: str = ""
    estimator: Any = None
    """A user's estimator, unfitted. A spec from a saved file has none."""

    @cached_property
    def plain_params(self) -> dict[str, Any]:
        """As they are saved: an object, such as a scikit-learn classifier, becomes its description."""
        return plain_values(self.params)

    @cached_property
    def identity(self) -> str:
        tuning = self.grid and (plain_values(self.grid), self.tune_for)
        return repr((self.key, self.plain_params, tuning or None, self.code_digest))

    @property
    def has_own_rule(self) -> bool:
        """Whether its parameters say how it decides, which Predict then leaves as it is."""
        return self.key in METHODS and any(name in (*self.params, *self.grid) for name in DECISION_RULES)

    def record(self) -> dict[str, Any]:
        """Say what a saved comparison, and JSON output, say of it."""
        fields = {name: getattr(self, name) for name in ("name", "key", "probabilistic", "extension")}
        tuning = {"grid": plain_values(self.grid), "tune_for": self.tune_for} if self.grid else {}
        digest = {"code_digest": self.code_digest} if self.code_digest else {}
        return fields | {"parameters": self.plain_params} | tuning | digest

    def text(self) -> str:
        """Write a built-in method as it is written on the command line."""
        tuning = {"tune_for": self.tune_for} if self.grid and self.tune_for != DEFAULT_METRICS[0] else {}
        return ":".join([self.key, *as_settings(self.plain_params | tuning, self.grid)])

    def code(self) -> str:
        """Write a user's estimator in Python: a line that imports its class, then an expression."""
        module, _, name = self.key.rpartition(".")
        arguments = ", ".join(f"{parameter}={value!r}" for parameter, value in self.params.items())
        choice = f"{name}({arguments})"
        if self.grid:
            choice = f"({choice}, {dict(self.grid, tune_for=self.tune_for)!r})"
        return f"from {module} import {name}\n{choice}"

    def fit(self, data: Dataset, seed: int = 0) -> Any:
        """Tune if need be, and fit. If there was a choice of values, its `best_params_` has those chosen."""
        share = 1 - 1 / self._fits()
        with progress.stage(0, share):
            chosen = self._choose(data, seed) if self.grid else {}
        with progress.stage(share, 1):
            model = self._fit_with(chosen, seed, data)
        if chosen:
            model.best_params_ = getattr(model, "best_params_", {}) | chosen
        return model

    def build(self, seed: int = 0, chosen: Mapping[str, Any] = {}) -> Any:
        """Make the unfitted model, with the values `chosen` from the grid. Bad settings are refused here."""
        if self.estimator is None and "." in self.key:
            raise SettingError(
                f"{self.key} is not built in, and a name is never imported. In Python, pass the estimator "
                "itself; on the command line, name it in --methods; for the app, start it with --method."
            )
        try:
            if self.estimator is not None:
                return adapted(clone(self.estimator).set_params(**_copied(chosen)), seed)
            params = _copied({**self.params, **chosen})
            if reserved := [name for name in _RESERVED if name in params]:
                raise SettingError(f"A comparison sets {reserved[0]} itself, the same for every method.")
            model = make_model(self.key, **params, random_state=seed)
        except SettingError:
            raise
        except (AttributeError, RuntimeError, TypeError, ValueError) as error:
            raise SettingError(f"{self.name} cannot be set up: {error}") from error
        for parameter in METHODS[self.key].parameters:
            parameter.check(params.get(parameter.name, parameter.default))
        if not isinstance(params.get("bags") or 0, int | np.integer):
            raise SettingError(f"bags must be a whole number, not {params['bags']!r}.")
        return model

    def check_size(self, n_labels: int) -> None:
        """Raise a `SettingError` if it cannot be built, or cannot take this many labels."""
        for candidate in self._candidates():
            self.build(chosen=candidate).check_size(n_labels)

    def seconds(self, rows: int, features: int, labels: int) -> float:
        """Guess the time of one `fit` and its predictions.

        An unknown estimator counts as a small forest might.
        """
        model = self.build(chosen=self._candidates()[-1])
        if isinstance(model, MultiLabelModel):
            return self._fits() * estimate_seconds(model, rows, features, labels)
        return self._fits() * 5 * estimate_seconds(make_model("br"), rows, features, labels)

    def _candidates(self) -> list[dict[str, Any]]:
        if (total := math.prod(map(len, self.grid.values()))) > MOST_CANDIDATES:
            raise SettingError(
                f"Tuning takes at most {MOST_CANDIDATES} combinations of values, not {total:,}."
            )
        names = sorted(self.grid)
        return [dict(zip(names, values, strict=True)) for values in product(*map(self.grid.get, names))]  # type: ignore[arg-type]

    def _fits(self) -> int:
        """Give the work of tuning, in fits to all the training rows."""
        return 1 + (INNER_FOLDS - 1) * len(self._candidates()) if self.grid else 1

    def _fit_with(self, chosen: Mapping[str, Any], seed: int, data: Dataset) -> Any:
        return self.build(seed, chosen).fit(data.features, data.labels)

    def _choose(self, data: Dataset, seed: int) -> dict[str, Any]:
        """Find the candidate whose out-of-fold predictions score best; of equals, the first."""
        metric = find_metric(self.tune_for)
        candidates = self._candidates()
        count = _FOLDS_OF_GROUPS if data.columns_with(Role.GROUP) else INNER_FOLDS
        folds = Rows.of(data.features).folds(np.random.default_rng(seed), count)
        losses = []
        for step, candidate in enumerate(candidates):
            with progress.stage(step / len(candidates), (step + 1) / len(candidates)):
                found = out_of_fold(partial(self._fit_with, candidate, seed), data, folds)
            value = score(data.labels, found.labels, found.scores, weights=data.weights)[metric.key]
            losses.append(-value if metric.higher_is_better else value)
        return candidates[np.nan_to_num(losses, nan=np.inf).argmin()]


def method_spec(method: MethodChoice) -> MethodSpec:
    """Check a method, in any of the forms that `compare` takes.

    >>> spec = method_spec("iblr:n_neighbors=5/10:threshold=0.4")
    >>> spec.name, spec.grid
    ('IBLR-ML (threshold=0.4, n_neighbors=5/10)', {'n_neighbors': [5, 10]})
    """
    match method:
        case MethodSpec():
            return method
        case (chosen, Mapping() as params):
            return _spec(chosen, dict(params))
        case (str(name), chosen):
            spec = method_spec(chosen)
            needs_mark = spec.extension and "extension" not in name
            return replace(spec, name=f"{name} (extension)" if needs_mark else name)
    return _spec(method, {})


def method_specs(methods: Iterable[MethodChoice]) -> tuple[MethodSpec, ...]:
    """Give each method a name of its own. A method that is listed twice is kept once."""
    found: dict[str, MethodSpec] = {}
    for spec in map(method_spec, methods):
        if not (twin := found.get(spec.identity)):
            name = unused_name(spec.name, [other.name for other in found.values()])
            found[spec.identity] = replace(spec, name=name)
        elif spec.estimator is not None:  # its twin may be from a saved file, which only names it
            found[spec.identity] = replace(spec, name=twin.name)
    if not found:
        raise SettingError(f"Choose at least one method from {', '.join(METHODS)}.")
    return tuple(found.values())


def unused_name(name: str, taken: list[str]) -> str:
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 2))
    return name if name not in taken else next(each for each in numbered if each not in taken)


def _spec(method: Any, params: dict[str, Any]) -> MethodSpec:
    if isinstance(method, str):
        method, written = parse_method(method)
        params = written | params
    elif not (is_estimator(method) and hasattr(method, "fit") and hasattr(method, "predict")):
        raise SettingError(
            f"{method!r} is neither a method's key nor an estimator: an object with fit, predict and "
            "get_params, such as an instance of a class that extends scikit-learn's BaseEstimator."
        )
    elif type(method) in _KEYS and not _changed(method).keys() & set(_RESERVED):
        params = _changed(method) | params
        method = _KEYS[type(method)]
    metric = find_metric(params.pop("tune_for", DEFAULT_METRICS[0]))
    spec = _built_in(method, params) if isinstance(method, str) else _own(method, params)
    if spec.grid and metric.needs_probabilities and not spec.probabilistic:
        raise SettingError(f"{spec.name} gives no probabilities, so it cannot be tuned for {metric.key}.")
    spec = replace(spec, tune_for=metric.key)
    spec.check_size(1)
    # In the name, the mark reaches every sentence, figure and exported table.
    shown = as_settings(brief(spec.params), spec.grid)
    if spec.extension:
        shown = ["extension", *shown]
    return replace(spec, name=f"{spec.name} ({', '.join(shown)})") if shown else spec


def _built_in(key: str, params: dict[str, Any]) -> MethodSpec:
    defaults = MethodSpec(key, {}, key).build().get_params()
    info = METHODS[key]
    choices = {parameter.name: parameter.choices for parameter in info.parameters}
    fixed, grid = _split_grid(params, defaults | _inner(params))
    # A chain's order is a list of positions, where a list of its rules is a choice.
    if all(isinstance(item, int | np.integer) for item in grid.get("order", [None])) and "order" in choices:
        fixed["order"] = params["order"]
        del grid["order"]
    changed = {name: value for name, value in fixed.items() if not _is_default(value, defaults, name)}
    return MethodSpec(key, changed, info.short_name, info.probabilistic, info.extension, grid)


def _own(estimator: Any, params: dict[str, Any]) -> MethodSpec:
    cls = type(estimator)
    name = type(estimator[-1]).__name__ + " pipeline" if isinstance(estimator, Pipeline) else cls.__name__
    try:
        fixed, grid = _split_grid(params, estimator.get_params())
        estimator = clone(estimator).set_params(**_copied(fixed))
    except (AttributeError, RuntimeError, TypeError, ValueError) as error:
        raise SettingError(f"{name} cannot be set up: {error}") from error
    return MethodSpec(
        key=f"{cls.__module__.split('._')[0]}.{cls.__name__}",
        params={name: value for name, value in _changed(estimator).items() if name not in grid},
        name=name,
        probabilistic=gives_probabilities(estimator),
        extension=any(
            METHODS[_KEYS[type(each)]].extension for each in parts_of(estimator) if type(each) in _KEYS
        ),
        grid=grid,
        code_digest=code_digest(estimator),
        estimator=estimator,
    )


def _split_grid(
    params: dict[str, Any], now: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, list[Any]]]:
    """Part fixed values from tuned ones.

    A list is a choice of values, unless the parameter is itself a list, as hidden_layer_sizes is.
    """
    fixed = {}
    grid = {}
    for name, value in params.items():
        values = np.asarray(value).tolist() if isinstance(value, np.ndarray | range) else value
        is_list = isinstance(values, list | tuple)
        if is_list and isinstance(now.get(name), list | tuple):
            is_list = all(isinstance(item, list | tuple) for item in values)
        if not is_list:
            fixed[name] = value
        elif not values:
            raise SettingError(f"{name} needs at least one value.")
        elif len(values) == 1:
            fixed[name] = values[0]
        else:
            grid[name] = list(values)
    return fixed, grid


def _inner(params: Mapping[str, Any]) -> dict[str, Any]:
    """Give the parameters of the estimators among these, under scikit-learn's nested names."""
    learners = {name: value.get_params() for name, value in params.items() if is_estimator(value)}
    return {f"{outer}__{name}": value for outer, inner in learners.items() for name, value in inner.items()}


def _changed(estimator: Any) -> dict[str, Any]:
    defaults = {name: each.default for name, each in inspect.signature(type(estimator)).parameters.items()}
    params = estimator.get_params(deep=False)
    return {name: value for name, value in params.items() if plain(value) != plain(defaults.get(name))}


def _is_default(value: Any, defaults: Mapping[str, Any], name: str) -> bool:
    is_simple = isinstance(value, str | int | float | None)
    return is_simple and name in defaults and name not in _RESERVED and value == defaults[name]


def _copied(params: Mapping[str, Any]) -> dict[str, Any]:
    """Copy the values, so that setting a nested parameter leaves the caller's objects as they were."""
    return {name: clone(value, safe=False) for name, value in params.items()}
