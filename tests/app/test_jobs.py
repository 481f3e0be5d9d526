import threading

import pytest

from cml_app.runtime.jobs import SERVER, JobQueue, QueueFullError
from cml_core import DataError, progress

PATIENCE = 60


@pytest.fixture
def connected():
    return {"ann", "bob", "cy"}


@pytest.fixture
def gate():
    event = threading.Event()
    yield event
    event.set()


@pytest.fixture
def slow(gate):
    def work():
        while not gate.wait(0.005):
            progress.report(0.5)
        return "finished"

    return work


def end_of(job):
    assert job.ended.wait(PATIENCE)
    return job.state


def test_jobs_beyond_the_workers_wait_in_line(connected, slow, gate):
    queue = JobQueue(connected.__contains__, workers=1)
    jobs = [queue.submit("job", slow, visitor) for visitor in ("ann", "bob", "cy")]
    assert [(job.state, queue.place(job)) for job in jobs] == [("running", 0), ("queued", 1), ("queued", 2)]
    gate.set()
    assert [(end_of(job), job.result) for job in jobs] == [("done", "finished")] * 3


def test_a_visitor_with_a_running_job_lets_others_go_first(connected, slow):
    queue = JobQueue(connected.__contains__, workers=1)
    _, second, other = (queue.submit(key, slow, who) for key, who in enumerate(["ann", "ann", "bob"]))
    assert (queue.place(other), queue.place(second)) == (1, 2)


def test_the_queue_and_each_visitors_share_of_it_are_bounded(connected, slow):
    queue = JobQueue(connected.__contains__, workers=1, capacity=3, per_visitor=2)
    queue.submit(1, slow, "ann")
    queue.submit(2, slow, "ann")
    with pytest.raises(QueueFullError, match="You have 2 jobs"):
        queue.submit(3, slow, "ann")
    queue.submit(1, slow, "bob")
    with pytest.raises(QueueFullError, match="queue is full"):
        queue.submit(1, slow, "cy")


def test_cancelling_stops_running_and_waiting_jobs_and_frees_the_worker(connected, slow):
    queue = JobQueue(connected.__contains__, workers=1)
    running, waiting = queue.submit(1, slow, "ann"), queue.submit(2, pytest.fail, "ann")
    last = queue.submit(3, lambda: 7, "bob")
    queue.cancel(waiting, "ann")
    queue.cancel(running, "ann")
    assert [end_of(job) for job in (running, waiting, last)] == ["cancelled", "cancelled", "done"]


def test_only_shared_jobs_are_joined_and_one_visitor_cannot_cancel_for_another(connected, slow, gate):
    queue = JobQueue(connected.__contains__, workers=3)
    private = queue.submit("same", slow, "ann")
    assert queue.submit("same", slow, "ann") is private
    assert queue.submit("same", slow, "bob") is not private
    shared = queue.submit("same", slow, "ann", shared=True)
    assert shared is not private
    assert queue.submit("same", slow, "bob", shared=True) is shared
    queue.cancel(shared, "ann")
    queue.cancel(private, "bob")
    assert (shared.visitors, private.visitors) == ({"bob"}, {"ann"})
    gate.set()
    assert end_of(shared) == end_of(private) == "done"


def test_a_closed_tabs_job_stops_but_warm_up_goes_on(connected, slow, gate):
    queue = JobQueue(connected.__contains__, grace=0)
    job, warm_up = queue.submit(1, slow, "ann"), queue.submit(2, slow, SERVER)
    connected.clear()
    assert end_of(job) == "cancelled"
    gate.set()
    assert end_of(warm_up) == "done"


def test_a_dropped_connection_is_forgiven_for_a_while(connected):
    connected.clear()
    job = JobQueue(connected.__contains__, grace=PATIENCE).submit(1, lambda: progress.report(0.5), "ann")
    assert (end_of(job), job.share) == ("done", 0.5)


def test_a_failure_is_kept_for_the_page_and_the_queue_goes_on(connected):
    def fail():
        raise DataError("no rows")

    queue = JobQueue(connected.__contains__, workers=1)
    failed, following = queue.submit(1, fail, "ann"), queue.submit(2, lambda: 7, "ann")
    assert (end_of(failed), str(failed.error)) == ("failed", "no rows")
    assert (end_of(following), following.result) == ("done", 7)
