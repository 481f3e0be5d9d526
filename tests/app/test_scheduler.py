"""The scheduler, through background jobs and through work that a page waits for."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import pytest

from cml_app.runtime import scheduler, visitors, waiting
from cml_app.runtime.jobs import JobQueue, QueueFullError
from cml_app.runtime.scheduler import Scheduler, Task
from cml_core import DataError, progress

PATIENCE = 60
HOUR = 3600


def tab(name):
    return visitors.Tab(visitors.Browser(name), session=name)


ANN, BOB, CY = map(tab, ["ann", "bob", "cy"])


@pytest.fixture
def limits(monkeypatch):
    def install(**options):
        monkeypatch.setattr(scheduler, "SCHEDULER", Scheduler(**options))

    return install


class Endless:
    """Work that goes on until it is stopped. `started` counts its beginnings."""

    def __init__(self):
        self.stop, self.started = threading.Event(), threading.Semaphore(0)

    def __call__(self):
        self.started.release()
        while not self.stop.wait(0.005):
            progress.report(0.5)
        return "finished"

    def without_reporting(self):
        self.started.release()
        self.stop.wait()

    def await_start(self, times=1):
        assert all(self.started.acquire(timeout=PATIENCE) for _ in range(times))


@pytest.fixture
def endless():
    work = Endless()
    yield work
    work.stop.set()


def end_of(job):
    assert job.ended.wait(PATIENCE)
    return job.state


def place_of(job):
    """Once its thread has joined the line."""
    for _ in range(100 * PATIENCE):
        if (place := scheduler.SCHEDULER.place(job.task)) or job.ended.wait(0.01):
            return place


@pytest.mark.parametrize("long_jobs", [2, 30])
def test_long_comparisons_do_not_keep_a_quick_one_queued(limits, endless, long_jobs):
    limits()
    queue = JobQueue()
    long = [queue.submit(n, endless, tab(f"visitor {n}"), seconds=45 * 60) for n in range(long_jobs)]
    endless.await_start(min(long_jobs, 6))
    assert end_of(queue.submit("quick", lambda: 7, CY, seconds=1)) == "done"
    assert all(job.active for job in long) and sum(job.state == "running" for job in long) <= 6


def test_uploads_that_are_being_read_do_not_keep_a_fit_waiting(limits, endless):
    def on_a_page(work):
        with waiting.turn("Working"):
            return work()

    limits(turn_seconds=0.05)
    with ThreadPoolExecutor(4) as pool:
        try:
            for _ in range(3):
                pool.submit(on_a_page, endless.without_reporting)
            endless.await_start(3)
            assert pool.submit(on_a_page, lambda: "fitted").result(PATIENCE) == "fitted"
        finally:
            endless.stop.set()


def test_a_first_turn_interrupts_later_ones():
    turns = Scheduler(at_once=2, turn_seconds=HOUR)
    events = []

    def finish_the_new_task():
        events.append("the old task waits")
        turns.leave(new)

    old = Task("ann", finish_the_new_task, turns=1)
    new = Task("bob")
    turns.take_turn(old)
    turns.take_turn(old)
    assert not events
    turns.take_turn(new)
    turns.take_turn(old)
    assert events == ["the old task waits"]


def test_turns_go_round_the_visitors_however_many_tasks_each_has(monkeypatch):
    """The clock moves only when a task has used up its turn, so the order is the scheduler's alone."""
    clock = SimpleNamespace(now=1.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(scheduler, "time", clock)
    monkeypatch.setattr(scheduler, "_POLL_SECONDS", 0.002)
    turns = Scheduler(at_once=1)
    waiting_now = set()
    served = []

    def work(task):
        while len(served) < 20:
            turns.take_turn(task)
            waiting_now.discard(task)
            served.append(task.owner)
            while len(waiting_now) < 3 and len(served) < 20:
                time.sleep(0.001)
            clock.now += 2
        turns.leave(task)

    tasks = [Task(owner) for owner in ("ann", "ann", "ann", "bob")]
    for task in tasks:
        task.while_waiting = partial(waiting_now.add, task)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, tasks, timeout=PATIENCE))
    assert Counter(served[6:18]) == {"ann": 6, "bob": 6}


def test_beyond_the_bound_jobs_wait_in_line(limits, endless):
    limits(most_started=1)
    queue = JobQueue()
    first = queue.submit("job", endless, ANN)
    endless.await_start()
    waiting_jobs = []
    for place, visitor in enumerate([BOB, CY], 1):
        waiting_jobs.append(queue.submit("job", endless, visitor))
        assert (place_of(waiting_jobs[-1]), waiting_jobs[-1].state) == (place, "queued")
    endless.stop.set()
    assert [(end_of(job), job.result) for job in [first, *waiting_jobs]] == [("done", "finished")] * 3


def test_the_queue_and_each_visitors_share_of_it_are_bounded(endless):
    queue = JobQueue(capacity=3, per_visitor=2)
    queue.submit(1, endless, ANN)
    queue.submit(2, endless, ANN)
    with pytest.raises(QueueFullError, match="You have 2 jobs"):
        queue.submit(3, endless, ANN)
    queue.submit(1, endless, BOB)
    with pytest.raises(QueueFullError, match="queue is full"):
        queue.submit(1, endless, CY)


def test_cancelling_stops_running_and_waiting_jobs_and_frees_their_places(limits, endless):
    limits(most_started=1)
    queue = JobQueue()
    running = queue.submit(1, endless, ANN)
    endless.await_start()
    queued, last = queue.submit(2, pytest.fail, ANN), queue.submit(3, lambda: 7, BOB)
    queue.cancel(queued, ANN)
    assert end_of(queued) == "cancelled"
    queue.cancel(running, ANN)
    assert (end_of(running), end_of(last)) == ("cancelled", "done")


def test_only_shared_jobs_are_joined_and_one_visitor_cannot_cancel_for_another(endless):
    queue = JobQueue()
    private = queue.submit("same", endless, ANN)
    assert queue.submit("same", endless, ANN) is private
    assert queue.submit("same", endless, BOB) is not private
    shared = queue.submit("same", endless, ANN, shared=True)
    assert shared is not private
    assert queue.submit("same", endless, BOB, shared=True) is shared
    queue.cancel(shared, ANN)
    queue.cancel(private, BOB)
    assert (shared.visitors, private.visitors) == ({BOB}, {ANN})
    endless.stop.set()
    assert end_of(shared) == end_of(private) == "done"


def test_a_closed_tabs_job_stops_but_warm_up_goes_on(endless):
    queue, leaving = JobQueue(grace=0), tab("leaving")
    job, warm_up = queue.submit(1, endless, leaving), queue.submit(2, endless, None)
    leaving.session = None
    assert end_of(job) == "cancelled"
    endless.stop.set()
    assert end_of(warm_up) == "done"


def test_a_job_outlasts_a_reload():
    reloading = visitors.Tab(visitors.Browser("ann"), session=None)
    job = JobQueue(grace=PATIENCE).submit(1, lambda: progress.report(0.5), reloading)
    assert (end_of(job), job.share) == ("done", 0.5)


def test_a_failure_is_kept_for_the_page_and_the_queue_goes_on(limits):
    def fail():
        raise DataError("no rows")

    limits(most_started=1)
    queue = JobQueue()
    failed, following = queue.submit(1, fail, ANN), queue.submit(2, lambda: 7, ANN)
    assert (end_of(failed), str(failed.error)) == ("failed", "no rows")
    assert (end_of(following), following.result) == ("done", 7)
