"""What the server holds for each browser and its tabs. It outlives a reload, and expires on a timer.

A browser is known by a random cookie, which no script can read and no link carries.
"""

import os
import re
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from cml_app.runtime import memory, streamlit_internals
from cml_core.errors import DataError

T = TypeVar("T")

COOKIE = "cml_browser"
KEEP_SECONDS = 60 * float(os.environ.get("CML_KEEP_MINUTES", "60"))
"""How long a browser's work is kept after its last tab has closed."""
_MOST_CLOSED_TABS = 8
_MOST_BROWSERS = 2000


@dataclass(eq=False)
class Browser:
    id: str = field(default_factory=lambda: new_token())
    """Owns its results and its jobs."""
    tabs: list["Tab"] = field(default_factory=list)
    states: dict[type, Any] = field(default_factory=dict)
    size: int = 0
    """The bytes of its uploads and the like; 0 until it has kept any."""
    last_seen: float = field(default_factory=time.monotonic)

    @property
    def is_open(self) -> bool:
        return any(tab.is_open for tab in self.tabs)


@dataclass(eq=False)
class Tab:
    browser: Browser
    session: str | None
    states: dict[type, Any] = field(default_factory=dict)

    @property
    def is_open(self) -> bool:
        return self.session is not None and streamlit_internals.is_connected(self.session)


_browsers: dict[str, Browser] = {}
"""By their cookies."""
_lock = threading.RLock()
_is_sealed = ContextVar("is_sealed", default=False)


def new_token() -> str:
    return secrets.token_urlsafe(32)


def is_token(value: object) -> bool:
    return isinstance(value, str) and re.fullmatch(r"[\w-]{43}", value, re.ASCII) is not None


def cookie() -> str | None:
    token = st.context.cookies.get(COOKIE)
    return token if is_token(token) else None


def this_browser() -> Browser:
    """Find the browser by its cookie. Without one, a visit lasts only as long as its session."""
    token = cookie() or new_token()
    with _lock:
        browser = _browsers.setdefault(token, Browser())
        browser.last_seen = time.monotonic()
        return browser


def attach(browser: Browser, closed: Tab | None = None) -> None:
    """Give this session a tab: a closed one to carry on in, or a new one."""
    with _lock:
        tab = st.session_state["_tab"] = closed or Tab(browser, None)
        tab.session = streamlit_internals.session_id()
        others = [other for other in browser.tabs if other is not tab]
        stale = [other for other in others if not other.is_open][:-_MOST_CLOSED_TABS]
        browser.tabs = [*(other for other in others if other not in stale), tab]


def current_tab() -> Tab | None:
    """Return the tab, or None outside a page's run, before `attach`, and once it has expired or moved."""
    session = streamlit_internals.session_id()
    tab = st.session_state.get("_tab") if session else None
    return tab if tab and tab.session == session else None


def _tab() -> Tab:
    tab = current_tab()
    if tab is None or _is_sealed.get():
        raise RuntimeError("A visitor's state is only for pages. Pass it to a cached function or a job.")
    return tab


@contextmanager
def sealed() -> Iterator[None]:
    """Forbid reading a visitor's state in this block, since its result may be given to others."""
    token = _is_sealed.set(True)
    try:
        yield
    finally:
        _is_sealed.reset(token)


def _state(states: dict[type, Any], kind: type[T]) -> T:
    return states[kind] if kind in states else states.setdefault(kind, kind())


def browser_state(kind: type[T]) -> T:
    """Return this browser's one `kind()`, shared by its tabs."""
    return _state(_tab().browser.states, kind)


def tab_state(kind: type[T]) -> T:
    """Return this tab's one `kind()`, which a reload inherits."""
    return _state(_tab().states, kind)


def require_room(value: object = None) -> None:
    """Count `value` as kept by this browser, or raise a `DataError`. With none, count again after a removal.

    One browser may fill half the room. Those with no tab open expire early if others need theirs.
    """
    browser = _tab().browser
    limit = memory.UPLOAD_BYTES
    size = memory.size_of((value, browser.states))
    with _lock:
        others = [other for other in _browsers.values() if other is not browser]
        if value is not None:
            if size > limit / 2:
                raise DataError(
                    f"With this, your data would take {size / 2**20:,.0f} MB, and the server keeps "
                    f"{limit / 2**21:,.0f} MB for a browser. Remove an upload under Workspace, on the left."
                )
            if size + sum(other.size for other in others if other.is_open) > limit:
                raise DataError("The server has no room for more data just now. Try again later.")
        browser.size = size
        for other in sorted(others, key=lambda other: other.last_seen):
            if other.size and not other.is_open and sum(each.size for each in _browsers.values()) > limit:
                forget(other)


def forget(browser: Browser) -> None:
    """Drop a browser and empty it, since Streamlit's sessions may hold on to it for a while."""
    with _lock:
        for token in [token for token, other in _browsers.items() if other is browser]:
            del _browsers[token]
        for tab in browser.tabs:
            tab.session = None
            tab.states = {}
        browser.tabs = []
        browser.states = {}
        browser.size = 0


def start_afresh(browser: Browser) -> None:
    """Empty a browser and its open tabs. A new id cuts it off from its results, which the timer frees."""
    for tab in browser.tabs:
        tab.states = {}
    browser.id = new_token()
    browser.states = {}
    browser.size = 0


def expire() -> set[str]:
    """Forget the browsers whose time is up, and return the ids of those that remain."""
    now = time.monotonic()
    with _lock:
        for browser in sorted(_browsers.values(), key=lambda browser: (browser.size > 0, browser.last_seen)):
            if browser.is_open:
                browser.last_seen = now
            elif now - browser.last_seen >= KEEP_SECONDS or len(_browsers) > _MOST_BROWSERS:
                forget(browser)
        return {browser.id for browser in _browsers.values()}
