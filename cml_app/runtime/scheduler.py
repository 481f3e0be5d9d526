"""Sharing the processor among all slow work, whether a page waits for it or it runs in the background.

Work has the processor in short turns, and pauses between them inside `cml_core.progress.report`.
"""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from cml_core import parallel, progress

_POLL_SECONDS = 0.2


@dataclass(eq=False)
class Task:
    owner: Hashable
    while_waiting: Callable[[], None] = lambda: None
    """Called now and then in line. It may raise to give up."""
    is_long: bool = False
    turns: int = 0
    turn_ends: float = 0.0


class Scheduler:
    """`at_once` tasks have a turn at a time.

    - A first turn goes before all later ones, and interrupts them, so quick work hardly waits.
    - Later turns go round the owners, however many tasks each has.
    - A turn ends by the clock, so work that never reports keeps nobody waiting.
    - Paused work keeps its memory, so only `most_started` tasks are under way, at most half of them long.
    """

    def __init__(self, at_once: int = 2, most_started: int = 12, turn_seconds: float = 1.0) -> None:
        self.at_once = at_once
        self._most_started = most_started
        self._turn_seconds = turn_seconds
        self.cores = 1
        self._line: list[Task] = []
        self._started: set[Task] = set()
        self._changed = threading.Condition()

    def take_turn(self, task: Task) -> None:
        """Return once it is this task's turn, which it may be already. Call `leave` at the end."""
        with self._changed:
            if time.monotonic() < task.turn_ends and (task.turns == 1 or not self._has_newcomer()):
                return
            task.turn_ends = min(task.turn_ends, time.monotonic())
            self._line.append(task)
            self._changed.notify_all()
        while True:
            with self._changed:
                if self._changed.wait_for(lambda: self._may_start(task), _POLL_SECONDS):
                    self._line.remove(task)
                    self._started.add(task)
                    task.turns = task.turns + 1
                    task.turn_ends = time.monotonic() + self._turn_seconds
                    self._changed.notify_all()
                    return
            task.while_waiting()

    def leave(self, task: Task) -> None:
        with self._changed:
            self._line = [other for other in self._line if other is not task]
            self._started.discard(task)
            task.turn_ends = 0.0
            self._changed.notify_all()

    def place(self, task: Task) -> int:
        """Find a task's place, from 1, among the tasks that have yet to start; 0 for any other."""
        with self._changed:
            queued = [other for other in self._in_order() if other not in self._started]
            return queued.index(task) + 1 if task in queued else 0

    def threads_each(self) -> int:
        """Share the cores among the tasks under way."""
        return max(self.cores // max(len(self._started), 1), 1)

    def _in_order(self) -> list[Task]:
        served = {task.owner: task.turn_ends for task in sorted(self._started, key=lambda t: t.turn_ends)}
        return sorted(self._line, key=lambda task: (task.turns > 0, served.get(task.owner, 0.0)))

    def _has_room(self, task: Task) -> bool:
        if task.is_long and 2 * sum(other.is_long for other in self._started) >= self._most_started:
            return task in self._started
        return task in self._started or len(self._started) < self._most_started

    def _working(self) -> list[Task]:
        now = time.monotonic()
        return [task for task in self._started if now < task.turn_ends]

    def _has_newcomer(self) -> bool:
        is_waiting = any(task.turns == 0 and self._has_room(task) for task in self._line)
        return is_waiting or any(task.turns == 1 for task in self._working())

    def _may_start(self, task: Task) -> bool:
        working = [other for other in self._working() if task.turns or other.turns == 1]
        if len(working) >= self.at_once or (task.turns and self._has_newcomer()):
            return False
        return next(filter(self._has_room, self._in_order()), None) is task


SCHEDULER = Scheduler()
_current: ContextVar[Task | None] = ContextVar("task", default=None)


def is_running() -> bool:
    """Tell whether this thread is inside `running`."""
    return _current.get() is not None


@contextmanager
def running(task: Task, watcher: progress.Watcher) -> Iterator[None]:
    """Run the block in turns. `watcher` gets its progress, and may raise to stop it."""
    scheduler = SCHEDULER
    token = _current.set(task)

    def checkpoint(share: float) -> None:
        watcher(share)
        scheduler.take_turn(task)

    try:
        scheduler.take_turn(task)
        with progress.watch(checkpoint), parallel.use_threads(scheduler.threads_each):
            yield
    finally:
        scheduler.leave(task)
        _current.reset(token)


@contextmanager
def standing_aside() -> Iterator[None]:
    """Give up this task's place during a block that waits for another thread, which may need it."""
    if task := _current.get():
        SCHEDULER.leave(task)
    yield
    if task:
        SCHEDULER.take_turn(task)
