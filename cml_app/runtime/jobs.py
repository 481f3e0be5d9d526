"""The server's one bounded queue of background jobs.

A job outlives the script run that started it, so it survives clicks and page changes. It stops when
everyone waiting for it has cancelled or closed their tab. Work runs in a plain thread and must not
call Streamlit; it reports, and is stopped, through `cml_core.progress`.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Literal

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from cml_core import progress
from cml_core.errors import DataError, SettingError

SERVER = "server"
"""The visitor that stands for warm-up work, and never leaves."""

State = Literal["queued", "running", "done", "failed", "cancelled"]
Work = Callable[[], Any]

_log = logging.getLogger(__name__)


class QueueFullError(SettingError):
    """No more jobs can wait."""


@dataclass(eq=False)
class Job:
    """Keep it in the session state; the queue forgets a job as soon as it ends."""

    key: Hashable
    work: Work | None
    owner: str
    visitors: set[str]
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
    """Runs `workers` jobs at a time. A visitor with nothing running goes before one with a job running.

    `grace` is how many seconds a job outlasts its last visitor's connection, which may only have dropped.
    """

    def __init__(
        self,
        is_connected: Callable[[str], bool],
        workers: int = 2,
        capacity: int = 64,
        per_visitor: int = 4,
        grace: float = 5.0,
    ) -> None:
        self._is_connected = is_connected
        self._workers, self._capacity, self._per_visitor, self._grace = workers, capacity, per_visitor, grace
        self._jobs: list[Job] = []
        self._lock = threading.RLock()

    def submit(self, key: Hashable, work: Work, visitor: str, *, shared: bool = False) -> Job:
        """Queue `work`, or join an unfinished job with this key, which must be one's own unless `shared`."""
        key = (None if shared else visitor, key)
        with self._lock:
            self._advance()
            for job in self._jobs:
                if job.key == key and job.visitors:
                    job.visitors.add(visitor)
                    return job
            if len(self._jobs) >= self._capacity:
                raise QueueFullError("The server is busy and its queue is full. Try again in a minute.")
            if visitor != SERVER and sum(visitor in job.visitors for job in self._jobs) >= self._per_visitor:
                raise QueueFullError(f"You have {self._per_visitor} jobs under way. Wait, or cancel one.")
            job = Job(key, work, visitor, {visitor})
            self._jobs.append(job)
            self._advance()
            return job

    def cancel(self, job: Job, visitor: str) -> None:
        """Withdraw this visitor. A shared job goes on for the others."""
        with self._lock:
            job.visitors.discard(visitor)
            self._advance()

    def place(self, job: Job) -> int:
        """1 for the next job to start, 0 for a job that is not waiting."""
        with self._lock:
            waiting = self._waiting()
            return waiting.index(job) + 1 if job in waiting else 0

    def _waiting(self) -> list[Job]:
        running = Counter(job.owner for job in self._jobs if job.state == "running")
        return sorted(
            (job for job in self._jobs if job.state == "queued"), key=lambda job: running[job.owner]
        )

    def _advance(self) -> None:
        for job in self._waiting():
            if not self._is_wanted(job):
                self._end(job, "cancelled")
        while (waiting := self._waiting()) and len(self._jobs) - len(waiting) < self._workers:
            waiting[0].state = "running"
            threading.Thread(target=self._run, args=(waiting[0],), name="cml-job", daemon=True).start()

    def _is_wanted(self, job: Job) -> bool:
        with self._lock:
            if any(visitor == SERVER or self._is_connected(visitor) for visitor in job.visitors):
                job.last_wanted = time.monotonic()
            elif time.monotonic() - job.last_wanted >= self._grace:
                job.visitors.clear()
            return bool(job.visitors)

    def _run(self, job: Job) -> None:
        def watcher(share: float) -> None:
            job.share = min(max(share, job.share), 1.0)
            if not self._is_wanted(job):
                raise progress.Cancelled

        state: State = "failed"
        try:
            assert job.work is not None
            with progress.watch(watcher):
                job.result = job.work()
            state = "done"
        except progress.Cancelled:
            state = "cancelled"
        except Exception as error:
            if not isinstance(error, DataError | SettingError):
                _log.exception("A background job failed")
            job.error = error.with_traceback(None)
        finally:
            with self._lock:
                self._end(job, state)
                self._advance()

    def _end(self, job: Job, state: State) -> None:
        self._jobs.remove(job)
        job.state, job.work = state, None
        job.ended.set()


def _is_connected(visitor: str) -> bool:
    return not runtime.exists() or bool(runtime.get_instance().is_active_session(visitor))


QUEUE = JobQueue(_is_connected)


def _visitor() -> str:
    context = get_script_run_ctx(suppress_warning=True)
    return context.session_id if context else SERVER


def submit(key: Hashable, work: Work, *, shared: bool = False) -> Job:
    """Queue work for this visitor. Pass `shared` only for work that reads nothing uploaded."""
    return QUEUE.submit(key, work, _visitor(), shared=shared)


def cancel(job: Job) -> None:
    QUEUE.cancel(job, _visitor())


def is_awaited(job: Job | None) -> bool:
    """Whether the job is unfinished and this visitor has not cancelled it."""
    return job is not None and job.active and _visitor() in job.visitors


def show_progress(job: Job, title: str, partial: Callable[[], None] | None = None) -> None:
    """The job's place in the queue or its progress, with Cancel. Reruns the page when the wait is over.

    `title` is Markdown. `partial` draws the results so far, and is redrawn with the bar.
    """

    @st.fragment(run_every=0.7)
    def watch_job() -> None:
        if not is_awaited(job):
            st.rerun()
        with st.container(horizontal=True, vertical_alignment="bottom"):
            place = QUEUE.place(job)
            status = f"queued, number {place} in line" if place else f"{job.share:.0%}"
            st.progress(job.share, text=f"{title}: {status}")
            st.button("Cancel", key=f"cancel_{id(job)}", on_click=cancel, args=(job,), icon=":material/stop:")
        if partial:
            partial()

    watch_job()
