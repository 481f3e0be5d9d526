"""Entering, moving through and leaving lessons. The visitor's own view is put aside, never changed."""

import streamlit as st

from cml_app import navigation
from cml_app.lessons import cooccurrence, decoders, likelihoods, neighbours, robust
from cml_app.lessons.lesson import Lesson
from cml_app.session import url_state
from cml_app.ui import controls

_IN_ORDER = (cooccurrence, likelihoods, robust, decoders, neighbours)
LESSONS = {module.LESSON.key: module.LESSON for module in _IN_ORDER}


def go_to(key: str, number: int = 1) -> None:
    """Open a step, counted from 1, as it was at first. For a button's callback."""
    if url_state.get("lesson") is None:
        st.session_state["_own_view"] = dict(url_state.settings())
    url_state.replace({"lesson": key, "step": number})
    st.session_state["_step_is_open"] = False
    st.session_state["_openings"] = openings() + 1


def openings() -> int:
    """Differs for each opening of a step, so that its guess and its answer start afresh."""
    return st.session_state.get("_openings", 0)


def leave() -> None:
    url_state.replace(st.session_state.pop("_own_view", {}))
    st.switch_page(navigation.page("start"))


def follow(page: str) -> tuple[Lesson, int] | None:
    """The current lesson and step, if any. A newly opened step sets its controls and its page."""
    key = url_state.get("lesson")
    if key is None:
        return None
    if key not in LESSONS:
        url_state.forget(["lesson", "step"])
        st.rerun()
    lesson = LESSONS[key]
    number = controls.read_number("step", 1, len(lesson.steps), 1)
    if not st.session_state.get("_step_is_open"):
        step = lesson.steps[number - 1]
        # A teacher's link may carry settings of its own.
        url_state.replace({**step.settings, **url_state.settings()})
        st.session_state["_step_is_open"] = True
        if page != step.page:
            st.switch_page(navigation.page(step.page))
    return lesson, number
