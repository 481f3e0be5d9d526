"""`@cached`: results on the samples are shared by everyone, all others belong to one browser.

A call is shared only if every argument is a plain value or a data set that came out of a shared
call. Anything else, such as an upload, an array or a table, makes it private. So a cached function
must depend on its arguments alone, and nobody may change what it returns.
"""

import dataclasses
import functools
import threading
import weakref
from collections.abc import Callable, Container, Hashable, Mapping
from typing import Any, NamedTuple, ParamSpec, TypeVar, overload

import joblib
from cachetools import LRUCache

from cml_app.runtime import memory, visitors, waiting
from cml_core.data import Dataset

P = ParamSpec("P")
T = TypeVar("T")
Address = tuple[str | None, Hashable]
"""A result's owner, which is None for everyone, and its key."""


class Store:
    """Results within `limit` bytes. The least recently used go first, but the newest always stays."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._entries: LRUCache[Address, tuple[Any, int]] = LRUCache(limit, getsizeof=lambda entry: entry[1])
        self._under_way: dict[Address, threading.Event] = {}
        self._lock = threading.Lock()

    @property
    def size(self) -> float:
        return self._entries.currsize

    def get(self, address: Address) -> Any:
        with self._lock:
            return self._entries.get(address, (None, 0))[0]

    def put(self, address: Address, value: object) -> None:
        size = min(memory.size_of(value), self.limit)
        with self._lock:
            self._entries[address] = value, size

    def fetch(
        self,
        address: Address,
        compute: Callable[[], T],
        wait: Callable[[threading.Event], object] = threading.Event.wait,
    ) -> T:
        """Compute a result once, however many ask at once. If that fails, one who waits takes over."""
        while True:
            with self._lock:
                if address in self._entries:
                    return self._entries[address][0]
                if (other := self._under_way.get(address)) is None:
                    done = self._under_way[address] = threading.Event()
                    break
            wait(other)
        try:
            value = compute()
            self.put(address, value)
            return value
        finally:
            with self._lock:
                del self._under_way[address]
            done.set()

    def keep_only(self, owners: Container[str]) -> int:
        """Drop all other owners' results, and return their number."""
        with self._lock:
            departed = [address for address in self._entries if address[0] not in owners]
            for address in departed:
                del self._entries[address]
        return len(departed)


# Separate stores, so that one visitor's large file cannot push out what the class is using.
SHARED = Store(memory.CACHE_BYTES // 3)
PRIVATE = Store(memory.CACHE_BYTES - SHARED.limit)


class Shelf(NamedTuple):
    """One owner's part of the cache, for results that arrive piece by piece. Any thread may use it."""

    store: Store
    owner: str | None

    def get(self, key: Hashable) -> Any:
        """Look a result up, or return None."""
        return self.store.get((self.owner, key))

    def put(self, key: Hashable, value: object) -> None:
        self.store.put((self.owner, key), value)


def shelf(shared: bool) -> Shelf:
    """Open everyone's results, or this browser's. With no visitor, private results are not kept."""
    if shared:
        return Shelf(SHARED, None)
    tab = visitors.current_tab()
    return Shelf(PRIVATE, tab.browser.id) if tab else Shelf(Store(1), None)


_public: weakref.WeakSet[Dataset] = weakref.WeakSet()
_fingerprints: weakref.WeakKeyDictionary[Dataset, Hashable] = weakref.WeakKeyDictionary()


def is_public(data: Dataset) -> bool:
    return data in _public


def fingerprint(data: Dataset) -> Hashable:
    """Identify a data set by its digest and by what else results show, such as the rows' names."""
    if data not in _fingerprints:
        covered = ("features", "labels", "unlabelled", "test")
        rest = [getattr(data, field.name) for field in dataclasses.fields(data) if field.name not in covered]
        _fingerprints[data] = data.digest, joblib.hash(rest), data.test and fingerprint(data.test)
    return _fingerprints[data]


def _parts(value: Any) -> list[Any] | None:
    """List what a container or a record holds; None for anything else."""
    if isinstance(value, tuple | list):
        return list(value)
    if isinstance(value, Mapping):
        return sorted(value.items(), key=lambda item: str(item[0]))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [getattr(value, field.name) for field in dataclasses.fields(value)]
    return None


def _identify(value: Any) -> tuple[Hashable, bool]:
    """Make a key for an argument, and tell whether it is public."""
    if isinstance(value, Dataset):
        return fingerprint(value), is_public(value)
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
        _public.add(result)
    elif depth:
        for part in _parts(result) or ():
            _publish(part, depth - 1)


def is_kept(function: Callable[P, Any], *args: P.args, **kwargs: P.kwargs) -> bool:
    """Tell whether this call of a cached function would return at once."""
    key, public = _identify((args, kwargs))
    return shelf(public).get((function, key)) is not None


@overload
def cached(function: Callable[P, T], /) -> Callable[P, T]: ...
@overload
def cached(*, slow: str) -> Callable[[Callable[P, T]], Callable[P, T]]: ...
def cached(function: Any = None, /, *, slow: str | None = None) -> Any:
    """Keep a function's results. With `slow="Fitting"`, it also takes turns and shows progress."""
    if function is None:
        return functools.partial(cached, slow=slow)

    @functools.wraps(function)
    def fetch(*args: Any, **kwargs: Any) -> Any:
        key, public = _identify((args, kwargs))

        def compute() -> Any:
            with waiting.turn(slow), visitors.sealed():
                result = function(*args, **kwargs)
            if public:
                _publish(result)
            return result

        store, owner = shelf(public)
        return store.fetch((owner, (fetch, key)), compute, lambda done: waiting.for_another(done, slow))

    return fetch
