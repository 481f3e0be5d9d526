"""A memory-bounded store of results, in which each is computed once however many ask at once."""

import io
import pickle
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class _ByteCounter(io.RawIOBase):
    total = 0

    def write(self, chunk: Any) -> int:
        size = memoryview(chunk).nbytes
        self.total += size
        return size


def size_of(value: object) -> int:
    """Roughly the bytes that `value` keeps alive. Pickling visits them all; nothing is kept of it."""
    counter = _ByteCounter()
    try:
        pickle.dump(value, counter, protocol=5)
    except (pickle.PicklingError, TypeError, AttributeError):
        return counter.total + sys.getsizeof(value)
    return counter.total


class Store:
    """Drops the least recently used results beyond `limit` bytes, but always keeps the newest."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.size = 0
        self._entries: OrderedDict[tuple[Hashable, Hashable], tuple[Any, int]] = OrderedDict()
        self._under_way: dict[tuple[Hashable, Hashable], threading.Event] = {}
        self._departed: list[Hashable] = []
        self._lock = threading.Lock()

    def fetch(
        self,
        owner: Hashable,
        key: Hashable,
        compute: Callable[[], T],
        wait: Callable[[threading.Event], object] = threading.Event.wait,
    ) -> T:
        """The stored result, or a new one. If its computation fails, one of those waiting takes over."""
        address = (owner, key)
        while True:
            with self._lock:
                self._drop_departed()
                if address in self._entries:
                    self._entries.move_to_end(address)
                    return self._entries[address][0]
                other = self._under_way.get(address)
                if other is None:
                    done = self._under_way[address] = threading.Event()
                    break
            wait(other)
        try:
            value = compute()
            self._keep(address, value, size_of(value))
            return value
        finally:
            with self._lock:
                del self._under_way[address]
            done.set()

    def release(self, owner: Hashable) -> None:
        """Drop an owner's results at the next fetch. Finalisers call this, so it takes no lock."""
        self._departed.append(owner)

    def owners(self) -> set[Hashable]:
        with self._lock:
            self._drop_departed()
            return {owner for owner, _ in self._entries}

    def _keep(self, address: tuple[Hashable, Hashable], value: object, size: int) -> None:
        with self._lock:
            self._entries[address] = (value, size)
            self.size += size
            while self.size > self.limit and len(self._entries) > 1:
                self.size -= self._entries.popitem(last=False)[1][1]

    def _drop_departed(self) -> None:
        while self._departed:
            owner = self._departed.pop()
            for address in [address for address in self._entries if address[0] == owner]:
                self.size -= self._entries.pop(address)[1]
