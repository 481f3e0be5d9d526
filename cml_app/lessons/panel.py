"""A lesson's step beside its page, and the list of lessons on Start."""

import html
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import streamlit as st

from cml_app.lessons import course
from cml_app.lessons.lesson import Lesson, Step
from cml_app.session import url_state
from cml_app.ui import controls
from cml_app.ui.text import literal
from cml_core._text import listing

_STYLE = f"<style>{(Path(__file__).parents[1] / 'assets' / 'lesson.css').read_text(encoding='utf-8')}</style>"


def lesson_list() -> None:
    st.html(_STYLE)
    for title, is_teachers in (("This course", True), ("Take a lesson", False)):
        if lessons := course.series(is_teachers):
            st.subheader(title, anchor=False)
            with st.container(key=f"lesson-list-{is_teachers:d}", gap="xsmall"):
                for number, lesson in enumerate(lessons, 1):
                    teaser = f" :gray[{literal(lesson.teaser)}]" if lesson.teaser else ""
                    st.button(
                        f"**{number}. {literal(lesson.title)}**{teaser}",
                        key=f"start-{lesson.key}",
                        on_click=course.go_to,
                        args=(lesson.key,),
                        width="stretch",
                        wrap=True,
                    )


@contextmanager
def beside_page(page: str, lesson: Lesson, number: int) -> Iterator[None]:
    """Draw the step, and have the page in the block draw only the controls that the step needs."""
    step, progress = lesson.steps[number - 1], course.progress()
    is_answered = progress.answered_view == course.current_view(page)
    st.html(_STYLE)
    with st.container(key="lesson", gap="xsmall"):
        _title(lesson, number)
        # A new key brings a phone's scrolling text back to its top.
        text = st.container(key=f"lesson-text-{progress.openings}-{is_answered:d}", gap="xsmall")
        _buttons(lesson, number)
        with text:
            if is_answered:
                _answer(step)
            elif progress.answered_view:
                st.markdown(f":gray-badge[Predict] {step.question}")
                st.markdown("The view has changed, so the answer no longer describes it.")
                st.button("Back to the answer", key="lesson-reveal", on_click=_reveal, args=(step,))
            else:
                _question(step)
            warning = st.empty()
            if st.toggle("All controls", key=f"lesson-all-{progress.openings}"):
                st.html('<span class="all-controls"></span>')
            else:
                controls.show_only([*step.tried, *step.controls])
    yield
    progress.keys_read |= url_state.view().read.keys()
    if is_answered:
        # The page may have filled in settings of its own, such as the pair that it opens with.
        progress.answered_view = course.current_view(page)
        if step.source and (unread := {*step.settings, *step.tried} - progress.keys_read - {"data"}):
            warning.caption(literal(f"{step.source}: this page has not used {listing(sorted(unread))}."))


def _title(lesson: Lesson, number: int) -> None:
    place = course.series(lesson.is_teachers).index(lesson) + 1
    marks = "".join(f"<i class='{'done' * (k < number)}'></i>" for k in range(len(lesson.steps)))
    st.html(
        f"<div class='lesson-title'><small>Lesson {place}, step {number} of {len(lesson.steps)}"
        f"<span>{marks}</span></small><h2>{html.escape(lesson.title)}</h2></div>"
    )


def _reveal(step: Step) -> None:
    progress = course.progress()
    progress.guess = st.session_state.get(f"guess-{progress.openings}", progress.guess)
    course.do_task(step, reveal=True)


def _question(step: Step) -> None:
    st.markdown(step.context)
    st.markdown(f":blue-badge[Predict] {step.question}")
    if step.guesses:
        st.radio(
            "Your prediction",
            step.guesses,
            index=None,
            format_func=literal,
            key=f"guess-{course.progress().openings}",
            on_change="ignore",
            label_visibility="collapsed",
        )
    if step.task:
        st.markdown(f":blue-badge[Try] {step.task}")
    with st.container(horizontal=True):
        if step.tried:
            st.button("Try it for me", key="lesson-try", on_click=course.do_task, args=(step,))
        st.button("See why", key="lesson-reveal", on_click=_reveal, args=(step,), type="primary")


def _answer(step: Step) -> None:
    (outcome, why), guess = step.answer(), course.progress().guess
    remark = (
        "" if guess is None else "As you predicted." if guess == outcome else f"You said: {literal(guess)}."
    )
    st.markdown(f":gray-badge[Predict] {step.question}")
    with st.container(key="lesson-answer"):
        st.markdown(f"**{literal(outcome.rstrip('.'))}.** {remark}\n\n{why}" if outcome else why)


def _buttons(lesson: Lesson, number: int) -> None:
    def move(
        label: str, key: str, *target: object, kind: Literal["primary", "tertiary"] = "tertiary"
    ) -> None:
        st.button(label, key=f"lesson-{key}", on_click=course.go_to, args=target, type=kind)

    series = course.series(lesson.is_teachers)
    later = series[series.index(lesson) + 1 :]
    emphasis: Literal["primary", "tertiary"] = "primary" if course.progress().answered_view else "tertiary"
    with st.container(horizontal=True, vertical_alignment="center", key="lesson-buttons"):
        if number < len(lesson.steps):
            move("Next step", "next", lesson.key, number + 1, kind=emphasis)
        elif later:
            move("Next lesson", "next", later[0].key, kind=emphasis)
        else:
            st.button("Finish", key="lesson-next", on_click=course.leave, type=emphasis)
        if number > 1:
            move("Back", "back", lesson.key, number - 1)
        move("Reset", "reset", lesson.key, number)
        st.button("Leave", key="lesson-leave", on_click=course.leave, type="tertiary")
