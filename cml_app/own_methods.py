"""Importing the estimator that a command names as module.Class.

This is the only import by name, and its text comes from the command line alone: never from a browser, a
link or a saved file.
"""

import hashlib
import os
import pkgutil
import sys
from dataclasses import replace

from cml_core.errors import SettingError
from cml_core.evaluation import MethodSpec, method_spec, parse_method


def import_method(text: str) -> MethodSpec:
    """Resolve a built-in method, a class, or a function that returns an estimator, with any parameters."""
    name, params = parse_method(text)
    if "." not in name:
        return method_spec(text)
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    later = {
        key: value
        for key, value in params.items()
        if "__" in key or key == "tune_for" or isinstance(value, list)
    }
    arguments = {key: value for key, value in params.items() if key not in later}
    try:
        make = pkgutil.resolve_name(name)
        if not callable(make):
            raise TypeError("it is neither a class nor a function that returns an estimator")
        estimator = make(**arguments)
    except Exception as error:  # the user's module may raise anything
        message = f"Cannot make {name}: {error!r}."
        if isinstance(error, ModuleNotFoundError):
            message += " Its file must be in this folder, or on PYTHONPATH."
        raise SettingError(message) from error
    spec = method_spec((estimator, later))
    if isinstance(make, type):
        return spec
    digest = hashlib.sha256(spec.identity.encode()).hexdigest()[:16]
    return replace(
        spec,
        key=name,
        name=text.removeprefix(name.rpartition(".")[0] + "."),
        params=arguments,
        code_digest=digest,
    )
