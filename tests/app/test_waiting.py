import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from cml_app.runtime.turns import Turns
from cml_app.session import datasets, holdout


def endless(turns, working, stop):
    try:
        turns.take(lambda place: None)
        working.release()
        while not stop.wait(0.01):
            turns.make_way(lambda place: None)
    finally:
        turns.leave()


def brief(turns, show_place=lambda place: None, done=lambda: None):
    try:
        turns.take(show_place)
        return done()
    finally:
        turns.leave()


def test_brief_work_gets_past_endless_work():
    turns, working, stop = Turns(2, 4, 0.02), threading.Semaphore(0), threading.Event()
    with ThreadPoolExecutor(4) as pool:
        try:
            for _ in range(3):
                pool.submit(endless, turns, working, stop)
                assert working.acquire(timeout=60)
            assert pool.submit(brief, turns, done=lambda: "done").result(60) == "done"
        finally:
            stop.set()


def test_beyond_the_bound_work_waits_in_order_and_knows_its_place():
    turns, working, stop = Turns(1, 2, 0.02), threading.Semaphore(0), threading.Event()
    finished = []
    with ThreadPoolExecutor(5) as pool:
        try:
            for _ in range(2):
                pool.submit(endless, turns, working, stop)
                assert working.acquire(timeout=60)
            for number in (1, 2, 3):
                told = threading.Event()
                pool.submit(
                    brief,
                    turns,
                    lambda place, number=number, told=told: place == number and told.set(),
                    lambda number=number: finished.append(number),
                )
                assert told.wait(60)
            assert not finished
        finally:
            stop.set()
    assert finished == [1, 2, 3]


def test_work_that_gives_up_waiting_leaves_the_line():
    def give_up(place):
        raise KeyboardInterrupt

    turns = Turns(1, 1, 1)
    turns.take(give_up)
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        assert isinstance(first.submit(brief, turns, give_up).exception(60), KeyboardInterrupt)
        turns.leave()
        assert second.submit(brief, turns, give_up, lambda: "done").result(60) == "done"


@pytest.fixture
def slow_page(visit, monkeypatch):
    """The Predict page with a method that is thought to take a second for each of its 200 rows."""

    def estimate(model, rows, features, labels):
        return rows if type(model).__name__ == "BinaryRelevance" else 0

    monkeypatch.setattr(holdout, "estimate_seconds", estimate)
    page = visit().upload(datasets.sample("hobbies").take(slice(300)))
    return page.set({"predict.method": "br"}).go("predict")


def test_a_long_fit_is_estimated_and_waits_for_the_visitors_word(slow_page):
    assert "fitting BR to 200 rows should take about 3 minutes" in slow_page.text
    assert not slow_page.app.get("plotly_chart")
    assert slow_page.click("fit-anyway").app.get("plotly_chart")


def test_a_long_fit_offers_fewer_rows(slow_page):
    assert slow_page.app.button(key="fit-fewer").label == "Use 50 rows (about 50 seconds)"
    slow_page.click("fit-fewer")
    assert "a random 50 of 200 rows" in slow_page.text and slow_page.app.get("plotly_chart")
