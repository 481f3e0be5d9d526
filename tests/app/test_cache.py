import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from cml_app import navigation, warming
from cml_app.runtime import cache, scheduler
from cml_app.runtime.cache import Store
from cml_app.runtime.memory import size_of
from cml_app.session import datasets, holdout
from cml_core.data import Dataset


def test_thirty_simultaneous_requests_compute_once():
    store, calls, waiters = Store(10_000), [], threading.Semaphore(0)

    def compute():
        calls.append(1)
        for _ in range(29):
            assert waiters.acquire(timeout=60)
        return object()

    def wait(done):
        waiters.release()
        done.wait()

    with ThreadPoolExecutor(30) as pool:
        results = list(pool.map(lambda _: store.fetch((None, "key"), compute, wait), range(30)))
    assert len(calls) == 1
    assert all(result is results[0] for result in results)


def test_a_waiter_takes_over_from_an_abandoned_computation():
    store, started, is_waiting = Store(10_000), threading.Event(), threading.Event()

    def abandoned():
        started.set()
        is_waiting.wait(60)
        raise KeyboardInterrupt

    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(store.fetch, (None, "key"), abandoned)
        started.wait(60)
        assert store.fetch((None, "key"), lambda: 7, lambda done: (is_waiting.set(), done.wait())) == 7
    assert isinstance(first.exception(), KeyboardInterrupt)


def test_memory_is_bounded_and_the_least_recently_used_goes_first():
    store, computed = Store(3_500_000), []

    def fetch(key):
        store.fetch((None, key), lambda: computed.append(key) or np.zeros(1_000_000, np.int8))
        assert store.size <= store.limit

    for key in "abcadab":
        fetch(key)
    assert "".join(computed) == "abcdb"


def test_size_counts_what_a_result_holds():
    holder = datasets.sample("yeast")
    assert size_of({"inside": [holder]}) == pytest.approx(2417 * (103 * 8 + 14 * 4), rel=0.2)


def test_a_result_beyond_the_limit_is_kept_until_the_next():
    store = Store(1000)
    store.put((None, "large"), np.zeros(1000))
    assert store.get((None, "large")) is not None
    store.put((None, "small"), 1)
    assert store.get((None, "large")) is None


def test_waiting_for_anothers_result_gives_up_ones_place(monkeypatch):
    monkeypatch.setattr(scheduler, "SCHEDULER", scheduler.Scheduler(most_started=1))
    has_place, has_key = threading.Event(), threading.Event()
    inner = cache.cached(slow="Inner")(lambda: 1)

    @cache.cached
    def between():
        has_key.set()
        has_place.wait(60)
        return inner()

    @cache.cached(slow="Outer")
    def outer():
        has_place.set()
        has_key.wait(60)
        return between()

    with ThreadPoolExecutor(2) as pool:
        assert [future.result(120) for future in (pool.submit(outer), pool.submit(between))] == [1, 1]


def test_a_cached_function_cannot_read_a_visitors_settings(visit, monkeypatch, caplog):
    page = visit()
    monkeypatch.setattr(navigation.module("start"), "show", cache.cached(datasets.source))
    page.app.run()
    assert "only for pages" in caplog.text


def test_only_what_comes_from_the_samples_is_public():
    sample = datasets.sample("hobbies")
    lookalike = Dataset(sample.name, sample.features, sample.labels)
    assert cache.is_public(holdout.usual_split(sample).train)
    assert not cache.is_public(holdout.usual_split(lookalike).train)


@pytest.fixture
def analyses(monkeypatch):
    """The number of rows in each run of the dependence tests."""
    from cml_app.session import dependence

    runs, real = [], dependence.dependencies
    monkeypatch.setattr(
        dependence, "dependencies", lambda data, **more: runs.append(len(data.labels)) or real(data, **more)
    )
    return runs


def test_visitors_share_results_on_simulated_data(visit, analyses):
    for _ in range(2):
        visit("dependencies", {"data": "sandbox", "sim.rows": 123})
    assert analyses == [123]


def test_after_warming_no_page_of_a_sample_fits_anything(visit, monkeypatch, caplog):
    monkeypatch.setattr(cache, "SHARED", Store(cache.SHARED.limit))
    monkeypatch.setattr(datasets, "SAMPLES", ["hobbies"])
    monkeypatch.setattr(warming, "LESSONS", {})
    compared = []
    monkeypatch.setattr(navigation.module("compare"), "warm", compared.append)
    monkeypatch.delenv("CML_WARM", raising=False)
    warming.warm_samples()
    assert "could not be prepared" not in caplog.text and compared == [datasets.sample("hobbies")]

    monkeypatch.setattr("cml_core.methods.base.MultiLabelModel.fit", None)
    page = visit(data="hobbies")
    for name, info in navigation.PAGES.items():
        if info.listed and name != "compare":
            assert page.go(name).app.get("bidi_component") or page.sentence(), name
            assert not page.errors, name


def test_an_upload_and_its_results_stay_with_one_visitor(visit, analyses):
    sample = datasets.sample("hobbies").take(slice(124))
    secret = Dataset("secret", sample.features, sample.labels.add_prefix("secret "))
    owner = visit().upload(secret)
    shared_before = cache.SHARED.size
    owner.go("dependencies").set({"dep.fdr": 0.1})
    assert "secret hiking" in owner.app.selectbox(key="a").options
    assert analyses == [124]
    assert cache.SHARED.size == shared_before
    assert owner.address == "/dependencies?"

    other = visit("dependencies", owner.settings)
    assert "secret" not in other.text + str(other.app.selectbox(key="data").options)
    other.upload(secret)
    assert analyses.count(124) == 2
