"""Work in the background, which takes its turns with all other slow work.

A job outlives the script run that started it, so it survives clicks, page changes and a reload. It
stops when everyone waiting for it has cancelled or closed their tab. Work runs in a plain thread and
must not call Streamlit; it reports, pauses and is stopped through `cml_core.progress`.
"""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Literal

import streamlit as st

from cml_app.runtime import scheduler, visitors
from cml_core import progress
from cml_core.errors import DataError, SettingError

State = Literal["queued", "running", "done", "failed", "cancelled"]
Work = Callable[[], Any]
Visitor = visitors.Tab | None
"""None stands for the server's own warming up, and never leaves."""

_LONG_SECONDS = 45

_log = logging.getLogger(__name__)


class QueueFullError(SettingError):
    """No more jobs can wait."""


@dataclass(eq=False)
class Job:
    """Keep it in `visitors.tab_state`; the queue forgets a job as soon as it ends."""

    key: Hashable
    task: scheduler.Task
    visitors: set[Visitor]
    state: State = "queued"
    share: float = 0.0
    result: Any = None
    error: Exception | None = None
    last_wanted: float = field(default_factory=time.monotonic)
    ended: threading.Event = field(default_factory=threading.Event)

    @property
    def active(self) -> bool:
        return not self.ended.is_set()


class JobQueue:
    """The unfinished jobs. One outlasts its last tab by `grace` seconds, which is enough for a reload."""

    def __init__(self, capacity: int = 64, per_visitor: int = 4, grace: float = 20.0) -> None:
        self._capacity = capacity
        self._per_visitor = per_visitor
        self._grace = grace
        self._jobs: list[Job] = []
        self._lock = threading.Lock()

    def submit(
        self, key: Hashable, work: Work, visitor: Visitor, *, shared: bool = False, seconds: float = 0
    ) -> Job:
        """Start `work`, or join an unfinished job with this key, which must be one's own unless `shared`."""
        owner = visitor and visitor.browser.id
        key = (None if shared else owner, key)
        with self._lock:
            wanted = [job for job in self._jobs if job.visitors]
            for job in wanted:
                if job.key == key:
                    job.visitors.add(visitor)
                    return job
            if len(wanted) >= self._capacity:
                raise QueueFullError("The server is busy and its queue is full. Try again in a minute.")
            if visitor and sum(visitor in job.visitors for job in wanted) >= self._per_visitor:
                raise QueueFullError(f"You have {self._per_visitor} jobs under way. Wait, or cancel one.")
            job = Job(key, scheduler.Task(owner, is_long=seconds > _LONG_SECONDS), {visitor})
            self._jobs.append(job)
        threading.Thread(target=self._run, args=(job, work), name="cml-job", daemon=True).start()
        return job

    def cancel(self, job: Job, visitor: Visitor) -> None:
        """Withdraw this visitor. A shared job goes on for the others."""
        with self._lock:
            job.visitors.discard(visitor)

    def cancel_all(self, browser: visitors.Browser) -> None:
        with self._lock:
            for job in self._jobs:
                job.visitors.difference_update(browser.tabs)

    def _stop_if_unwanted(self, job: Job) -> None:
        with self._lock:
            if any(visitor is None or visitor.is_open for visitor in job.visitors):
                job.last_wanted = time.monotonic()
            elif time.monotonic() - job.last_wanted >= self._grace:
                job.visitors.clear()
            if not job.visitors:
                raise progress.Cancelled

    def _run(self, job: Job, work: Work) -> None:
        def watcher(share: float) -> None:
            job.share = float(min(max(share, job.share), 1))
            self._stop_if_unwanted(job)

        job.task.while_waiting = lambda: self._stop_if_unwanted(job)
        state: State = "failed"
        try:
            with scheduler.running(job.task, watcher):
                self._stop_if_unwanted(job)
                job.state = "running"
                job.result = work()
            state = "done"
        except progress.Cancelled:
            state = "cancelled"
        except Exception as error:
            if not isinstance(error, DataError | SettingError):
                _log.exception("A background job failed")
            job.error = error.with_traceback(None)
        finally:
            with self._lock:
                self._jobs.remove(job)
            job.state = state
            job.ended.set()


QUEUE = JobQueue()


def submit(key: Hashable, work: Work, *, shared: bool = False, seconds: float = 0) -> Job:
    """Start work for this visitor. Pass `shared` only for work that reads nothing uploaded.

    `seconds` is its estimated time. Long jobs may have to queue, so that there is always room for quick ones.
    """
    return QUEUE.submit(key, work, visitors.current_tab(), shared=shared, seconds=seconds)


def cancel(job: Job) -> None:
    QUEUE.cancel(job, visitors.current_tab())


def is_awaited(job: Job | None) -> bool:
    """Tell whether the job is unfinished and this visitor has not cancelled it."""
    return job is not None and job.active and visitors.current_tab() in job.visitors


def show_progress(job: Job, title: str, partial: Callable[[], None] | None = None) -> None:
    """Show the job's place in the queue or its progress, with Cancel. Rerun the page once it is over.

    `title` is Markdown. `partial` draws the results so far, and is redrawn with the bar.
    """

    @st.fragment(run_every=0.7)
    def watch_job() -> None:
        if not is_awaited(job):
            st.rerun()
        with st.container(horizontal=True, vertical_alignment="bottom"):
            place = scheduler.SCHEDULER.place(job.task)
            status = f"queued, number {place} in line" if place else f"{job.share:.0%}"
            st.progress(job.share, text=f"{title}: {status}")
            st.button("Cancel", key=f"cancel_{id(job)}", on_click=cancel, args=(job,), icon=":material/stop:")
        if partial:
            partial()

    watch_job()
