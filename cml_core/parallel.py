"""Runs the independent parts of one fit in threads.

The parts are the same for any number of threads, so the results are too. NumPy, SciPy's sparse
products and scikit-learn's trees all release the interpreter's lock.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from threading import Event, Lock
from typing import TypeVar

import joblib
from threadpoolctl import ThreadpoolController

from cml_core import progress

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_REPORT_SECONDS = 0.1

_limit: ContextVar[int | Callable[[], int] | None] = ContextVar("threads", default=None)


@contextmanager
def use_threads(limit: int | Callable[[], int]) -> Iterator[None]:
    """Let the fits that this thread starts in the block use so many threads.

    A function is asked again before each part, so a scheduler can take cores back. Without a limit,
    fits use as many threads as BLAS may, and so obey `OMP_NUM_THREADS`, threadpoolctl and joblib.

    >>> from cml_core import make_model
    >>> with use_threads(1):
    ...     model = make_model("br").fit([[0], [1], [8], [9]], [[1], [1], [0], [0]])
    """
    token = _limit.set(limit)
    try:
        yield
    finally:
        _limit.reset(token)


def thread_map(function: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
    """Apply `function` to each item, in order. Only the calling thread reports progress to its watcher."""
    if _limit.get() is None and len(items) > 1 and (threads := _allowed()) > 1:
        # The parts take over BLAS's threads. With both at once, a fit is slower than on one.
        with use_threads(threads), _blas().limit(limits=1):
            return thread_map(function, items)
    results: list[_Result] = []
    while len(results) < len(items):
        done = len(results)
        if len(items) - done > 1 and _allowed() > 1:
            with progress.stage(done / len(items), 1):
                return results + _in_threads(function, items[done:])
        with progress.stage(done / len(items), (done + 1) / len(items)):
            results.append(function(items[done]))
    return results


def _in_threads(function: Callable[[_Item], _Result], items: Sequence[_Item]) -> list[_Result]:
    shares = [0.0] * len(items)
    stopped = Event()
    reporting = Lock()
    futures: list[Future[_Result]] = []
    running: set[Future[_Result]] = set()
    allowed = _allowed()

    def run(index: int) -> _Result:
        def record(share: float) -> None:
            with reporting:  # while the watcher holds the calling thread, the others wait too
                shares[index] = share
            if stopped.is_set():
                raise progress.Cancelled

        # Threads that the other parts leave idle go to this part's own parts.
        with use_threads(lambda: allowed // max(len(running), 1)), progress.watch(record):
            progress.report(0)
            result = function(items[index])
        shares[index] = 1
        return result

    with ThreadPoolExecutor(len(items)) as pool:
        try:
            while running or len(futures) < len(items):
                with reporting:
                    progress.report(sum(shares) / len(items))
                    allowed = _allowed()
                    while len(futures) < len(items) and len(running) < allowed:
                        futures.append(pool.submit(run, len(futures)))
                        running.add(futures[-1])
                finished, running = wait(running, _REPORT_SECONDS, FIRST_COMPLETED)
                for future in finished:
                    future.result()
        finally:
            stopped.set()
    return [future.result() for future in futures]


def _allowed() -> int:
    limit = _limit.get()
    if limit is None:
        return min([_cores(), *(pool["num_threads"] for pool in _blas().info())])
    return max(limit() if callable(limit) else limit, 1)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _cores() -> int:
    return int(joblib.cpu_count())
