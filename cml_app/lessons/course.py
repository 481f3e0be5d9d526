"""Entering, moving through and leaving lessons. The visitor's own view is put aside, never changed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import streamlit as st

from cml_app import navigation
from cml_app.lessons import completing, cooccurrence, decoders, likelihoods, neighbours, robust
from cml_app.lessons.lesson import Lesson, Step
from cml_app.runtime import visitors
from cml_app.session import url_state
from cml_core.wording import unknown

_IN_ORDER = (cooccurrence, likelihoods, robust, decoders, neighbours, completing)
LESSONS = {module.LESSON.key: module.LESSON for module in _IN_ORDER}


@dataclass
class Progress:
    """Where a tab stands within its step. It survives a reload."""

    openings: int = 0
    """Differs for each opening of a step, so that its guess starts afresh."""
    is_open: bool = False
    """Whether the step's settings and page have been put in place."""
    answered_view: object = None
    """Once the answer has been asked for, the page and the settings that it speaks of."""
    guess: str | None = None
    keys_read: set[str] = field(default_factory=set)


def add_lessons(lessons: Iterable[Lesson]) -> None:
    LESSONS.update({lesson.key: lesson for lesson in lessons})


def series(is_teachers: bool) -> list[Lesson]:
    """List a teacher's lessons, or the app's own."""
    return [lesson for lesson in LESSONS.values() if lesson.is_teachers == is_teachers]


def progress() -> Progress:
    return visitors.tab_state(Progress)


def go_to(key: str, number: int = 1) -> None:
    """Open a step, counted from 1, as it was at first. For a button's callback."""
    _open({"lesson": key, "step": number})


def _open(settings: Mapping[str, object]) -> None:
    url_state.borrow(settings)
    vars(progress()).update(vars(Progress(progress().openings + 1)))


def do_task(step: Step, reveal: bool = False) -> None:
    """Put the step's page as it is once the task is done, which is what the answer speaks of.

    A step that does not say how that looks leaves the student's work as it is.
    """
    if step.tried:
        place = {"lesson": url_state.get("lesson"), "step": url_state.get("step")}
        wanted = {**place, **step.settings, **step.tried}
        url_state.replace({key: value for key, value in wanted.items() if value is not None})
    if reveal:
        progress().answered_view = current_view(step.page, step)
    if url_state.view().page != step.page:  # a link on the page has led to another
        st.switch_page(navigation.page(step.page))


def current_view(page: str, step: Step) -> object:
    """Gather what the step's answer depends on: the page, and its settings if the step fixes them."""
    settings = {"data": navigation.PAGES[page].sample} | url_state.settings()
    return page, settings if step.tried else None


def leave() -> None:
    url_state.restore()
    st.switch_page(navigation.page("start"))


def _place() -> tuple[Lesson, int] | None:
    if (lesson := LESSONS.get(url_state.get("lesson") or "")) is None:
        return None
    return lesson, url_state.read_number("step", 1, len(lesson.steps), 1)


def return_to(page: str, link: Mapping[str, str]) -> None:
    """Follow Back or Forward: the address says which step this is, or that it is no lesson."""
    was_in_lesson = url_state.get("lesson") is not None
    _open(link)
    place = _place()
    # Turning to the step's own page would add an entry to the history, and Back would never get past it.
    if place is None or place[0].steps[place[1] - 1].page != page:
        url_state.restore()
    if was_in_lesson != (url_state.get("lesson") is not None):
        st.rerun()  # to show or hide the menu


def follow(page: str) -> tuple[Lesson, int] | None:
    """Find the current lesson and step, if any. A newly opened step sets its controls and its page."""
    if url_state.get("lesson") is None:
        return None
    if (place := _place()) is None:
        url_state.view().mistakes.append(unknown("lesson", url_state.get("lesson") or "", LESSONS))
        url_state.restore()
        url_state.forget(["lesson", "step"])
        st.rerun()
    if not progress().is_open:
        step = place[0].steps[place[1] - 1]
        # A teacher's link may carry settings of its own.
        url_state.replace({**step.settings, **url_state.settings()})
        progress().is_open = True
        if page != step.page:
            st.switch_page(navigation.page(step.page), query_params=st.query_params.to_dict())
    return place
