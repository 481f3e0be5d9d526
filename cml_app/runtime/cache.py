"""`@cached`: results on the samples are shared by everyone, all others belong to one visitor.

A call is shared only if every argument is a plain value or a data set that came out of a shared
call. Anything else, such as an upload, an array or a table, makes it private. So a cached function
must depend on its arguments alone, and nobody may change what it returns.
"""

import dataclasses
import functools
import os
import threading
import uuid
import weakref
from collections.abc import Callable, Hashable, Mapping
from typing import Any, ParamSpec, TypeVar, overload

import joblib
import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from cml_app.runtime import waiting
from cml_app.runtime.store import Store
from cml_core.data import Dataset

P = ParamSpec("P")
T = TypeVar("T")

_BYTES = int(os.environ.get("CML_CACHE_MB", "1500")) * 2**20
# Separate stores, so that one visitor's large file cannot push out what the class is using.
SHARED = Store(_BYTES // 3)
PRIVATE = Store(_BYTES - SHARED.limit)

_public: weakref.WeakValueDictionary[int, Dataset] = weakref.WeakValueDictionary()


class _Visitor:
    """Lives in the session's state, so the visitor's results go when the session does."""

    def __init__(self) -> None:
        self.id = uuid.uuid4().hex
        weakref.finalize(self, PRIVATE.release, self.id)


def is_public(data: Dataset) -> bool:
    return _public.get(id(data)) is data


def _parts(value: Any) -> list[Any] | None:
    """What a container or a record holds; None for anything else."""
    if isinstance(value, tuple | list):
        return list(value)
    if isinstance(value, Mapping):
        return sorted(value.items(), key=lambda item: str(item[0]))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [getattr(value, field.name) for field in dataclasses.fields(value)]
    return None


def _identify(value: Any) -> tuple[Hashable, bool]:
    """A key for an argument, and whether it is public."""
    if isinstance(value, Dataset):
        return (value.digest, value.name, value.text_columns), is_public(value)
    if value is None or isinstance(value, str | int | float):
        return repr(value), True
    if getattr(value, "shape", None) == ():
        return _identify(value.item())
    parts = _parts(value)
    if parts is None:
        return joblib.hash(value), False
    identities = [_identify(part) for part in parts]
    return (type(value).__name__, *(key for key, _ in identities)), all(public for _, public in identities)


def _publish(result: Any, depth: int = 2) -> None:
    if isinstance(result, Dataset):
        _public[id(result)] = result
    elif depth:
        for part in _parts(result) or ():
            _publish(part, depth - 1)


def _visitor_id() -> str | None:
    if get_script_run_ctx(suppress_warning=True) is None:
        return None
    if "_visitor" not in st.session_state:
        st.session_state["_visitor"] = _Visitor()
    return st.session_state["_visitor"].id


@overload
def cached(function: Callable[P, T], /) -> Callable[P, T]: ...
@overload
def cached(*, slow: str) -> Callable[[Callable[P, T]], Callable[P, T]]: ...
def cached(function: Any = None, /, *, slow: str | None = None) -> Any:
    """Keep a function's results. With `slow="Fitting"`, it also takes its turn and shows progress."""
    if function is None:
        return functools.partial(cached, slow=slow)
    # A page's functions are all in `__main__`, so the file tells them apart.
    name = (function.__code__.co_filename, function.__qualname__)

    @functools.wraps(function)
    def fetch(*args: Any, **kwargs: Any) -> Any:
        key, public = _identify((args, kwargs))

        def compute() -> Any:
            with waiting.turn(slow):
                result = function(*args, **kwargs)
            if public:
                _publish(result)
            return result

        def wait(done: threading.Event) -> None:
            waiting.for_another(done, slow)

        if public:
            return SHARED.fetch(None, (name, key), compute, wait)
        visitor = _visitor_id()
        return compute() if visitor is None else PRIVATE.fetch(visitor, (name, key), compute, wait)

    return fetch
