import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from cml_core import make_model, progress
from cml_core.parallel import thread_map, use_threads


def test_parts_run_at_once_and_keep_their_order():
    together = threading.Barrier(3, timeout=30)

    def part(item):
        together.wait()
        return 2 * item

    with use_threads(3):
        assert thread_map(part, range(6)) == [0, 2, 4, 6, 8, 10]


def test_one_thread_is_the_callers_own():
    with use_threads(1):
        assert set(thread_map(lambda _: threading.get_ident(), range(4))) == {threading.get_ident()}


@pytest.mark.parametrize("failing", ["a part", "the watcher"])
def test_an_error_stops_the_other_parts(failing):
    started = threading.Event()

    def part(item):
        if item and failing == "a part":
            raise ZeroDivisionError
        while True:
            started.set()
            progress.report(0)

    def watcher(share):
        if started.is_set() and failing == "the watcher":
            raise ZeroDivisionError

    with use_threads(2), progress.watch(watcher), pytest.raises(ZeroDivisionError):
        thread_map(part, [0, 1])


def test_the_number_of_threads_changes_no_result():
    rng = np.random.default_rng(0)
    X, found = rng.normal(size=(150, 6)), []
    Y = (X[:, :4] + rng.normal(size=(150, 4)) > 0).astype(int)
    for threads in (1, 4):
        with use_threads(threads):
            found.append(make_model("cmm_plus", n_trees=20, random_state=0).fit(X, Y).predict_proba(X))
    np.testing.assert_array_equal(*found)


def test_parts_borrow_the_threads_of_blas_and_give_them_back(monkeypatch):
    monkeypatch.setattr("cml_core.parallel._cores", lambda: 2)

    def blas_threads(_=None):
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2):
        assert thread_map(blas_threads, [0, 1]) == [{1}, {1}]
        assert blas_threads() == {2}
