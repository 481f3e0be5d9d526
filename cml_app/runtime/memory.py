"""How much memory the server may fill, and how much a value takes."""

import contextlib
import io
import os
import pickle
import threading
from types import FunctionType
from typing import Any

CACHE_BYTES = int(os.environ.get("CML_CACHE_MB", "1500")) * 2**20
UPLOAD_BYTES = int(os.environ.get("CML_UPLOADS_MB", "2000")) * 2**20

_UNCOUNTED = (FunctionType, type(threading.Lock()), type(threading.RLock()))


class _ByteCounter(io.RawIOBase):
    total = 0

    def write(self, chunk: Any) -> int:
        size = memoryview(chunk).nbytes
        self.total += size
        return size


class _Walker(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        return (int, ()) if isinstance(value, _UNCOUNTED) else NotImplemented


def size_of(value: object) -> int:
    """Estimate the bytes that `value` keeps alive. Pickling visits them all; nothing is kept of it."""
    counter = _ByteCounter()
    # What cannot be pickled, or changes meanwhile, counts as far as it was read.
    with contextlib.suppress(pickle.PicklingError, TypeError, AttributeError, RuntimeError):
        _Walker(counter, protocol=5).dump(value)
    return max(counter.total, 1)
