"""Where the fits run: in this thread, in joblib's processes, or on a Dask cluster.

Each fit has one thread wherever it runs. So workers do not compete for cores, and sums are taken in
the same order, which makes the figures the same for any number of workers.
"""

import logging
import pickle
import sys
import time
import warnings
from collections import Counter
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import joblib
from threadpoolctl import ThreadpoolController

from cml_core.errors import SettingError

_CONNECT_SECONDS = 15
_WORKER_SECONDS = 30
_TICKS_A_SECOND = 50
_MOST_FETCHES = 5

_log = logging.getLogger(__name__)


_thread_pools = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[Any]:
    """The limit on BLAS is the whole process's, so it is left alone where it is 1 already, as in the app."""
    pools = _thread_pools()
    wide = [pool["filepath"] for pool in pools.info() if pool["num_threads"] > 1]
    return pools.select(filepath=wide).limit(limits=1)


def in_processes(
    function: Callable[..., Any], calls: Iterable[tuple], jobs: int
) -> Generator[Any, None, None]:
    """`function(*call)` for each call, in the order that they finish. `calls` is read as workers free up."""
    with joblib.parallel_config(backend="loky", inner_max_num_threads=1):
        parallel = joblib.Parallel(n_jobs=jobs, return_as="generator_unordered", batch_size=1)
        results = parallel(joblib.delayed(function)(*call) for call in calls)
    try:
        for result in results:  # noqa: UP028 (`yield from` would close it outside the filter below)
            yield result
    except BrokenProcessPool as error:
        raise SettingError("A worker process died, perhaps for lack of memory. Try fewer jobs.") from error
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib warns of tasks that a cancel left unused
            results.close()


def on_cluster(
    function: Callable[[Any, Any], Any],
    calls: Iterable[tuple[Any, Any]],
    address: str,
    lost: Callable[[Any, str], Any],
    scripts: Iterable[str] = (),
) -> Generator[Any, None, None]:
    """Like `in_processes`, on Dask, for calls of (data, task). Each data, which is large, is sent only once.

    The code of the modules named in `scripts` travels with the tasks. A lost worker's tasks are repeated
    elsewhere, and one that no worker can do gives `lost(task, cause)`.
    """
    try:
        import cloudpickle
        import distributed
    except ImportError as error:
        raise SettingError("A scheduler needs the dask extra: pip install 'cml-explorer[dask]'.") from error
    for name in scripts:
        cloudpickle.register_pickle_by_value(sys.modules[name])
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        sent: dict[int, Any] = {}
        pending = {}
        for data, task in calls:
            if id(data) not in sent:
                # Scattered data would die with its worker; a task's argument stays with the scheduler.
                with warnings.catch_warnings():
                    warnings.filterwarnings("ignore", "Sending large graph")
                    sent[id(data)] = client.submit(_unchanged, data, pure=False)
            # As bytes, which the scheduler passes on without needing the estimator's package.
            pending[client.submit(_unpack, function, sent[id(data)], cloudpickle.dumps(task), pure=False)] = (
                task
            )
        finished, fetches = distributed.as_completed(pending, loop=client.loop), Counter[Any]()
        while not finished.is_empty():
            _wait_for_one(finished, client, address)
            future = next(finished)
            try:
                yield future.result()
            except distributed.KilledWorker:
                yield lost(pending[future], "Every worker that tried it died, perhaps for lack of memory.")
            except ImportError as error:
                yield lost(pending[future], f"Install its package on the cluster's workers: {error}.")
            except CancelledError as error:
                raise _closed(address) from error
            except Exception as error:
                fetches[future] += 1
                if not isinstance(error, OSError) or fetches[future] == _MOST_FETCHES:
                    raise SettingError(f"The Dask cluster at {address} failed: {error!r}") from error
                # Its worker died between finishing and handing over, so the scheduler is repeating it.
                finished.add(future)


def _wait_for_one(finished: Any, client: Any, address: str) -> None:
    """A cluster may be starting its workers, so their absence is first a warning, and later an error."""
    ticks = idle = 0
    while not finished.has_ready():
        time.sleep(1 / _TICKS_A_SECOND)
        ticks += 1
        if ticks % _TICKS_A_SECOND:
            continue
        try:
            idle = 0 if client.nthreads() else idle + 1
        except Exception as error:  # Dask has many ways to say that the connection is gone
            raise _closed(address) from error
        if idle == 1:
            _log.warning(
                "The Dask scheduler at %s has no workers. Waiting %s seconds for one.",
                address,
                _WORKER_SECONDS,
            )
        if idle > _WORKER_SECONDS:
            raise SettingError(
                f"The Dask scheduler at {address} has no workers. Start one: dask worker {address}"
            )


def _closed(address: str) -> SettingError:
    return SettingError(f"The Dask scheduler at {address} closed, or the connection to it was lost.")


def _unpack(function: Callable[[Any, Any], Any], data: Any, task: bytes) -> Any:
    return function(data, pickle.loads(task))


def _unchanged(value: Any) -> Any:
    return value
