"""Where the fits run: in this thread, in joblib's processes, or on a Dask cluster.

Each fit has one thread wherever it runs. So workers do not compete for cores, and sums are taken in
the same order, which makes the figures the same for any number of workers.
"""

import warnings
from collections import Counter
from collections.abc import Callable, Generator, Iterable
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import joblib
from threadpoolctl import ThreadpoolController

from cml_core.errors import SettingError

_CONNECT_SECONDS = 15
_MOST_FETCHES = 5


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
    function: Callable[..., Any], calls: Iterable[tuple], address: str, lost: Callable[..., Any]
) -> Generator[Any, None, None]:
    """Like `in_processes`, on Dask. The first argument of each call, which is large, is sent only once.

    A lost worker's calls are repeated elsewhere. A call that keeps killing workers gives `lost(*call)`.
    """
    try:
        import distributed
    except ImportError as error:
        raise SettingError("A scheduler needs the dask extra: pip install 'cml-explorer[dask]'.") from error
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        sent: dict[int, Any] = {}
        pending = {}
        for call in calls:
            if id(call[0]) not in sent:
                # Scattered data would die with its worker; a task's argument stays with the scheduler.
                with warnings.catch_warnings():
                    warnings.filterwarnings("ignore", "Sending large graph")
                    sent[id(call[0])] = client.submit(_unchanged, call[0], pure=False)
            pending[client.submit(function, sent[id(call[0])], *call[1:], pure=False)] = call
        finished, fetches = distributed.as_completed(pending, loop=client.loop), Counter[Any]()
        for future in finished:
            try:
                result = future.result()
            except distributed.KilledWorker:
                result = lost(*pending[future])
            except Exception as error:
                fetches[future] += 1
                if not isinstance(error, OSError) or fetches[future] == _MOST_FETCHES:
                    raise SettingError(f"The Dask cluster at {address} failed: {error!r}") from error
                # Its worker died between finishing and handing over, so the scheduler is repeating it.
                finished.add(future)
                continue
            yield result


def _unchanged(value: Any) -> Any:
    return value
