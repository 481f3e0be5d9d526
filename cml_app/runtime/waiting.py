"""Slow work that a page waits for: a few at a time, with its progress or its place in the queue shown.

Drawing progress also lets Streamlit stop the work when the visitor moves on or closes the tab.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from cml_app.runtime.turns import Turns
from cml_core.progress import watch

TURNS = Turns(at_once=2, most_started=8, slice_seconds=1.0)
_REDRAW_SECONDS = 0.4

_thread = threading.local()


@contextmanager
def banner() -> Iterator[None]:
    """Keep a place for the progress bar, so that its coming and going moves nothing else."""
    with st.container(key="banner"):
        _thread.banner = st.empty()
    try:
        yield
    finally:
        del _thread.banner
        _thread.showing = False


def _show(share: float, message: str) -> None:
    if hasattr(_thread, "banner"):
        _thread.banner.progress(min(max(share, 0.0), 1.0), message)
        _thread.showing = True


def _hide() -> None:
    if getattr(_thread, "showing", False):
        _thread.showing = False
        _thread.banner.empty()


def _show_place(place: int, share: float = 0.0) -> None:
    _show(share, f"Queued, number {place} in line: the server is busy.")


@contextmanager
def turn(message: str | None) -> Iterator[None]:
    """Wait for a turn, then show the block's progress. Quick work has no message and does neither."""
    if message is None or TURNS.is_mine():
        yield
        return
    drawn = time.monotonic()

    def redraw(share: float) -> None:
        nonlocal drawn
        TURNS.make_way(lambda place: _show_place(place, share))
        if time.monotonic() - drawn > _REDRAW_SECONDS:
            drawn = time.monotonic()
            _show(share, f"{message}…")

    try:
        TURNS.take(_show_place)
        with watch(redraw):
            yield
    finally:
        TURNS.leave()
        _hide()


def for_another(done: threading.Event, message: str | None) -> None:
    """Wait for the same work in another thread, which may itself need this thread's turn."""
    had_turn = TURNS.is_mine()
    TURNS.leave()
    while not done.wait(_REDRAW_SECONDS):
        _show(0, f"{message or 'Working'}…")
    if had_turn:
        TURNS.take(_show_place)
    _hide()
