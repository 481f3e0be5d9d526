"""Streamlit's input widgets, tied to a setting of the view.

Each control's `key` is its name in the address and in lessons. A setting that is not on offer, as
after a change of data or in a mistyped link, gives way to the default. Options are a sequence, or
a mapping from each value to its title; titles are plain text. `on_change` is called once the setting
is stored, and other keywords go to Streamlit.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import streamlit as st

from cml_app.session import url_state
from cml_app.session.url_state import Number, encode_choices, read_choice, read_choices, read_number
from cml_app.ui.text import literal
from cml_core.wording import short_names

T = TypeVar("T")
_VISIBLE_LETTERS = 24  # in a narrow picker


def _titles(options: Iterable[T]) -> dict[T, str]:
    if isinstance(options, Mapping):
        return dict(options)
    return {option: f"{option:g}" if isinstance(option, float) else str(option) for option in options}


def told_apart(options: Iterable[T]) -> Callable[[T], str]:
    """Make a picker's `format_func`. Titles that begin alike give up that part for where they differ."""
    titles = _titles(options)
    beginnings = Counter(title[:_VISIBLE_LETTERS] for title in titles.values())
    alike = [title for title in titles.values() if beginnings[title[:_VISIBLE_LETTERS]] > 1]
    short = dict(zip(alike, short_names(alike, _VISIBLE_LETTERS + 6), strict=True))
    return lambda option: short.get(titles[option], titles[option])


def show_only(keys: Iterable[str] | None) -> None:
    """Draw only these settings' controls, for the rest of this run. None is all."""
    url_state.view().shown = None if keys is None else frozenset(keys)


def popover(label: str, **extra: Any) -> Any:
    """Make a place for further controls. Those that a lesson's step needs stand in the open."""
    return st.popover(label, **extra) if url_state.view().shown is None else st.container(width="content")


def section(
    label: str, draw: Callable[[], object], *, key: str, icon: str, holds: Iterable[str] = ()
) -> None:
    """Make an expander that is filled only while it is open, so that it never delays the page's chart.

    If a lesson's step needs one of the controls that it `holds`, they stand in the open.
    """
    if (url_state.view().shown or frozenset()) & set(holds):
        draw()
        return
    box = st.expander(label, icon=icon, key=f"section-{key}", on_change="rerun")
    if box.open:
        with box:
            draw()


def is_shown(key: str) -> bool:
    """Tell whether to draw a control: always, unless a lesson's step names its controls and not this one."""
    view = url_state.view()
    if view.shown is not None and key not in view.shown:
        return False
    view.drawn.add(key)
    return True


def tie(
    key: str, value: Any, encode: Callable[[Any], object] = str, on_change: Callable[[], None] | None = None
) -> dict[str, Any]:
    """Show `value` in the widget `key`, and return the arguments that copy its changes back."""

    def store() -> None:
        url_state.put(key, encode(st.session_state[key]))
        if on_change:
            on_change()

    # On every run, because a widget in a closed popover misses the run that changed it.
    st.session_state[key] = value
    return {"key": key, "on_change": store}


def _draw(
    widget: Callable[..., Any],
    *args: Any,
    key: str,
    shows: Any,
    encode: Callable[[Any], object] = str,
    on_change: Callable[[], None] | None = None,
    **extra: Any,
) -> None:
    if is_shown(key):
        widget(*args, **tie(key, shows, encode, on_change), **extra)


def select(label: str, options: Iterable[T], *, key: str, default: T | None = None, **extra: Any) -> T:
    titles = _titles(options)
    value = read_choice(key, titles, default)
    extra = {"format_func": told_apart(titles), **extra}
    _draw(st.selectbox, label, list(titles), key=key, shows=value, **extra)
    return value


def segments(label: str, options: Iterable[T], *, key: str, default: T | None = None, **extra: Any) -> T:
    """Draw a row of buttons, of which one is pressed."""
    titles = _titles(options)
    value = read_choice(key, titles, default)
    extra = {"format_func": lambda option: literal(titles[option]), "required": True, **extra}
    _draw(st.segmented_control, label, list(titles), key=key, shows=value, **extra)
    return value


def steps(label: str, options: Iterable[T], *, key: str, default: T | None = None, **extra: Any) -> T:
    """Draw a slider over given values, such as a logarithmic scale."""
    titles = _titles(options)
    value = read_choice(key, titles, default)
    if len(titles) > 1:
        _draw(st.select_slider, label, list(titles), format_func=titles.get, key=key, shows=value, **extra)
    return value


def multiselect(
    label: str, options: Iterable[T], *, key: str, default: Iterable[T] = (), **extra: Any
) -> list[T]:
    titles = _titles(options)
    values = read_choices(key, titles, default)[: extra.get("max_selections")]
    extra = {"format_func": told_apart(titles), "encode": encode_choices, **extra}
    _draw(st.multiselect, label, list(titles), key=key, shows=values, **extra)
    return values


def slider(label: str, low: Number, high: Number, *, key: str, default: Number, **extra: Any) -> Number:
    value = read_number(key, low, high, default)
    if low < high:
        _draw(st.slider, label, low, high, key=key, shows=value, **extra)
    return value


def number(label: str, low: Number, high: Number, *, key: str, default: Number, **extra: Any) -> Number:
    value = read_number(key, low, high, default)
    _draw(st.number_input, label, low, high, key=key, shows=value, **extra)
    return value


def toggle(label: str, *, key: str, default: bool = False, **extra: Any) -> bool:
    """Draw a switch, whose setting is 0 or 1."""
    value = bool(read_choice(key, (0, 1), int(default)))
    _draw(st.toggle, label, key=key, shows=value, encode=int, **extra)
    return value


def search(label: str, *, key: str, **extra: Any) -> str:
    value = url_state.get(key) or ""
    _draw(st.text_input, label, key=key, shows=value, encode=lambda text: text or None, **extra)
    return value


def tabs(sections: Mapping[str, str], *, key: str) -> str:
    """Draw a tab bar. Draw below it only the section that it returns, so that the others cost nothing."""
    value = read_choice(key, sections)
    by_title = {title: section for section, title in sections.items()}
    _draw(st.tabs, list(by_title), key=key, shows=sections[value], encode=by_title.get)
    return value
