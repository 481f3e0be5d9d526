"""Slow work that a page waits for, with its progress or its place in line shown.

Drawing progress also lets Streamlit stop the work when the visitor moves on or closes the tab.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from cml_app.runtime import scheduler, visitors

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
        _thread.banner.progress(float(min(max(share, 0), 1)), message)
        _thread.showing = True


def _hide() -> None:
    if getattr(_thread, "showing", False):
        _thread.showing = False
        _thread.banner.empty()


@contextmanager
def turn(message: str | None) -> Iterator[None]:
    """Run the block in turns with others' work, showing its progress. Quick work has no message."""
    if message is None or scheduler.is_running():
        yield
        return
    drawn = time.monotonic()
    done = 0.0

    def redraw(share: float | None = None) -> None:
        nonlocal drawn, done
        done = done if share is None else share
        if time.monotonic() - drawn > _REDRAW_SECONDS:
            drawn = time.monotonic()
            place = scheduler.SCHEDULER.place(task)
            _show(done, f"Queued, number {place} in line: the server is busy." if place else f"{message}…")

    tab = visitors.current_tab()
    # Warming up has no visitor waiting for it, so it does without the privileges of a first turn.
    task = scheduler.Task(tab and tab.browser.id, redraw, turns=0 if tab else 1)
    try:
        with scheduler.running(task, redraw):
            yield
    finally:
        _hide()


def for_another(done: threading.Event, message: str | None) -> None:
    """Wait for the same work in another thread."""
    with scheduler.standing_aside():
        while not done.wait(_REDRAW_SECONDS):
            _show(0, f"{message or 'Working'}…")
    _hide()
