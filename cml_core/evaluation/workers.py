"""Where the fits run: in this thread, in joblib's processes, or on a Dask cluster.

Each fit has one thread wherever it runs. So workers do not compete for cores, and sums are taken in
the same order, which makes the figures the same for any number of workers.
"""

import pickle
import sys
import warnings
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

_thread_pools = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[Any]:
    """Limit BLAS to one thread. The limit is the whole process's, so it is left alone where it is 1."""
    pools = _thread_pools()
    wide = [pool["filepath"] for pool in pools.info() if pool["num_threads"] > 1]
    return pools.select(filepath=wide).limit(limits=1)


def in_processes(
    function: Callable[..., Any], calls: Iterable[tuple], jobs: int
) -> Generator[Any, None, None]:
    """Yield `function(*call)` for each call, in the order that they finish."""
    try:
        yield from _in_parallel(function, calls, backend="loky", n_jobs=jobs, inner_max_num_threads=1)
    except BrokenProcessPool as error:
        raise SettingError("A worker process died, perhaps for lack of memory. Try fewer jobs.") from error


def on_cluster(
    function: Callable[..., Any],
    calls: Iterable[tuple],
    address: str,
    scripts: Iterable[str] = (),
) -> Generator[Any, None, None]:
    """Run the calls on Dask, like `in_processes`. The code of the modules in `scripts` travels with them."""
    try:
        import cloudpickle
        import distributed
    except ImportError as error:
        raise SettingError("A scheduler needs Dask. In your clone, run: pip install '.[dask]'") from error
    for name in scripts:
        cloudpickle.register_pickle_by_value(sys.modules[name])
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingError(f"No Dask scheduler answers at {address}: {error}") from error
    # As bytes, which joblib does not scatter to a worker that may die, and the scheduler need not unpickle.
    packed = ((cloudpickle.dumps((function, call)),) for call in calls)
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            yield from _in_parallel(_unpack_and_call, packed, backend=_dask_backend(client), n_jobs=-1)
        except distributed.exceptions.WorkerStartTimeoutError as error:
            raise SettingError(
                f"The Dask scheduler at {address} has no workers. Start one: dask worker {address}"
            ) from error
        except distributed.KilledWorker as error:
            raise SettingError("Every worker that tried one fit died, perhaps for lack of memory.") from error
        except ImportError as error:
            raise SettingError(
                f"Install the estimator's package on the cluster's workers: {error}."
            ) from error
        except (CancelledError, OSError) as error:
            raise SettingError(
                f"The Dask scheduler at {address} closed, or the connection to it was lost."
            ) from error


def _in_parallel(
    function: Callable[..., Any], calls: Iterable[tuple], **config: Any
) -> Generator[Any, None, None]:
    with joblib.parallel_config(**config):
        parallel = joblib.Parallel(return_as="generator_unordered", batch_size=1)
        results = parallel(joblib.delayed(function)(*call) for call in calls)
    try:
        for result in results:  # noqa: UP028 (`yield from` would close it outside the filter below)
            yield result
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib warns of tasks that a cancel left unused
            results.close()


def _dask_backend(client: Any) -> Any:
    """Make joblib's Dask backend, with two of its habits changed."""
    from joblib._dask import DaskDistributedBackend

    class Backend(DaskDistributedBackend):
        def effective_n_jobs(self, n_jobs: int) -> int:
            """Claim two workers at least. With one, joblib would do the work on this machine."""
            return max(super().effective_n_jobs(n_jobs), 2)

        def submit(self, func: Any, callback: Any = None) -> Any:
            """Report a task that the cluster gave up on, for which joblib would wait for ever."""
            future = super().submit(func, callback)
            future.add_done_callback(lambda done: done.exception() and callback(done.exception()))
            return future

    return Backend(client=client)


def _unpack_and_call(packed: bytes) -> Any:
    function, call = pickle.loads(packed)
    return function(*call)
