"""The settings of one tab's view, held as text so that a link or a lesson can set any of them.

A setting outlives its control, so it carries over between pages and reloads. The address bar shows
those that the current page has read.
"""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import urlsplit

import streamlit as st

from cml_app.runtime import visitors

T = TypeVar("T")
Number = TypeVar("Number", int, float)


@dataclass
class View:
    settings: dict[str, str] = field(default_factory=dict)
    set_aside: dict[str, str] | None = None
    """The visitor's own settings, during a lesson."""
    read: dict[str, None] = field(default_factory=dict)
    """The keys that this run has read, in order."""
    refused: set[str] = field(default_factory=set)
    """Those of them whose value was not on offer."""
    shown: frozenset[str] | None = None
    """The only controls that this run draws, if not all."""
    drawn: set[str] = field(default_factory=set)
    """The controls that this run has drawn."""
    suggested: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The settings that this page filled in by itself, each with those that came with it."""
    link: dict[str, str] = field(default_factory=dict)
    """The settings of the link that began this visit, but for those already pointed out as mistakes."""
    mistakes: list[str] = field(default_factory=list)
    page: str = ""
    query: dict[str, str] = field(default_factory=dict)
    """With `page`, what the address bar shows."""

    @property
    def own(self) -> dict[str, str]:
        return self.settings if self.set_aside is None else self.set_aside


def view() -> View:
    return visitors.tab_state(View)


def begin_run() -> bool:
    """Start a run, and tell whether it begins a visit. After that the address follows the settings."""
    is_new = visitors.current_tab() is None
    if is_new:
        _begin_visit(st.query_params.to_dict(), urlsplit(st.context.url or "").path.rpartition("/")[2])
    current = view()
    current.read = {}
    current.refused = set()
    current.drawn = set()
    current.shown = None
    return is_new


def _begin_visit(link: dict[str, str], page: str) -> None:
    """Attach a tab. An address that one of this browser's tabs has, or a bare one, carries on."""
    browser = visitors.this_browser()
    views = {tab: tab.states[View] for tab in reversed(browser.tabs) if View in tab.states}
    same = [tab for tab, each in views.items() if (each.page, each.query) == (page or "start", link)]
    earlier = min(same or views, key=lambda tab: tab.is_open, default=None)
    carries_on = earlier is not None and (bool(same) or not link)
    # A tab that is still open keeps its jobs, and this one gets a copy of its settings.
    visitors.attach(browser, earlier if earlier and carries_on and not earlier.is_open else None)
    before = views[earlier] if earlier else View()
    own = dict(before.own)
    current = view()
    current.settings = dict(before.settings if same else link or own)
    current.set_aside = own if "lesson" in current.settings else None
    current.suggested = dict(before.suggested) if carries_on else {}
    current.link = {} if carries_on else link
    current.page = before.page


def settings() -> dict[str, str]:
    return view().settings


def get(key: str) -> str | None:
    """Read a setting, or None while it has its default."""
    current = view()
    current.read[key] = None
    return current.settings.get(key)


def put(key: str, value: object) -> None:
    """Choose a setting, before its control is drawn or from a callback. None restores the default."""
    for each in view().suggested.get(key, ()):
        del view().suggested[each]
    if value is None:
        settings().pop(key, None)
    else:
        settings()[key] = str(value)


def suggest(values: Mapping[str, object]) -> None:
    """Fill in settings for this page alone. If the visitor changes one, they all become the visitor's own."""
    for key, value in values.items():
        put(key, value)
    view().suggested |= dict.fromkeys(values, tuple(values))


def is_suggested(key: str) -> bool:
    return key in view().suggested


def withdraw_suggestions() -> None:
    """Forget what a page filled in, so that the next can open on its own clearest case."""
    forget(view().suggested)


def forget(keys: Iterable[str]) -> None:
    for key in list(keys):
        put(key, None)


def replace(values: Mapping[str, object]) -> None:
    view().settings = {key: str(value) for key, value in values.items()}
    view().suggested = {}


def borrow(values: Mapping[str, object]) -> None:
    """Show a lesson's settings, and keep the visitor's own for `restore`."""
    withdraw_suggestions()
    view().set_aside = view().own
    replace(values)


def restore() -> None:
    replace(view().own)
    view().set_aside = None


def read_so_far() -> dict[str, str]:
    """List the settings that reproduce what this run has drawn."""
    current = view()
    return {key: current.settings[key] for key in current.read if key in current.settings}


def read_choice(key: str, options: Iterable[T], default: T | None = None) -> T:
    """Read a setting as one of `options`. Any other value gives way to `default`, or else to the first."""
    by_text = {str(option): option for option in options}
    wanted = (get(key), default, next(iter(by_text)))
    if wanted[0] is not None and wanted[0] not in by_text:
        view().refused.add(key)
    return next(by_text[str(text)] for text in wanted if text is not None and str(text) in by_text)


def read_choices(key: str, options: Iterable[T], default: Iterable[T] = ()) -> list[T]:
    """Read a setting as several of `options`."""
    by_text = {str(option): option for option in options}
    try:
        wanted = json.loads(get(key) or "null")
    except (ValueError, RecursionError):
        wanted = None
    texts = list(map(str, wanted if isinstance(wanted, list) else default))
    if get(key) is not None and not (isinstance(wanted, list) and by_text.keys() >= set(texts)):
        view().refused.add(key)
    return [by_text[text] for text in dict.fromkeys(texts) if text in by_text]


def read_number(key: str, low: Number, high: Number, default: Number) -> Number:
    """Read a setting as a number, kept within bounds."""
    try:
        value = float(get(key) or default)
    except ValueError:
        value = math.nan
    if get(key) and not low <= value <= high:
        view().refused.add(key)
    return type(default)(min(max(value if math.isfinite(value) else default, low), high))


def encode_choices(values: Iterable[object]) -> str:
    """Write several choices as one setting."""
    return json.dumps([str(value) for value in values], ensure_ascii=False, separators=(",", ":"))
