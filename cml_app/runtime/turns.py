"""Sharing the processor among slow pieces of work, so that a long one never holds up a class."""

import threading
import time
from collections.abc import Callable

_POLL_SECONDS = 0.4

ShowPlace = Callable[[int], None]
"""Called now and then with the place in line, from 1. It may raise to give up waiting."""


class Turns:
    """`at_once` threads work, in order of arrival. One that has had `slice_seconds` makes way for others.

    Paused work keeps its memory, so no new work starts while `most_started` are unfinished.
    """

    def __init__(self, at_once: int, most_started: int, slice_seconds: float) -> None:
        self.at_once, self._most_started, self._slice = at_once, most_started, slice_seconds
        self._line: list[int] = []
        self._started: set[int] = set()
        self._working_since: dict[int, float] = {}
        self._changed = threading.Condition()

    def is_mine(self) -> bool:
        return threading.get_ident() in self._working_since

    def take(self, show_place: ShowPlace) -> None:
        """Wait in line. Call `leave` afterwards, even if this raises."""
        me = threading.get_ident()
        with self._changed:
            self._line.append(me)
        while True:
            with self._changed:
                if self._changed.wait_for(lambda: self._may_start(me), _POLL_SECONDS):
                    self._line.remove(me)
                    self._started.add(me)
                    self._working_since[me] = time.monotonic()
                    self._changed.notify_all()
                    return
                place = self._line.index(me) + 1
            show_place(place)

    def make_way(self, show_place: ShowPlace) -> None:
        """Go to the back of the line, if this thread has had its slice and another could use one."""
        me = threading.get_ident()
        with self._changed:
            if time.monotonic() - self._working_since[me] < self._slice or self._next() is None:
                return
            del self._working_since[me]
            self._changed.notify_all()
        self.take(show_place)

    def leave(self) -> None:
        me = threading.get_ident()
        with self._changed:
            self._line = [thread for thread in self._line if thread != me]
            self._started.discard(me)
            self._working_since.pop(me, None)
            self._changed.notify_all()

    def _next(self) -> int | None:
        has_room = len(self._started) < self._most_started
        return next((thread for thread in self._line if has_room or thread in self._started), None)

    def _may_start(self, thread: int) -> bool:
        return len(self._working_since) < self.at_once and self._next() == thread
