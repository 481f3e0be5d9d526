"""The sidebar during a lesson."""

from typing import Literal

import streamlit as st

from cml_app.lessons import course
from cml_app.lessons.lesson import Lesson, Step
from cml_app.session import url_state

_Kind = Literal["primary", "tertiary"]


def draw(lesson: Lesson, number: int) -> None:
    step = lesson.steps[number - 1]
    place = list(course.LESSONS).index(lesson.key)
    with st.container(key="lesson", gap="xsmall"):
        marks = "".join(f"<i class='{'done' * (k < number)}'></i>" for k in range(len(lesson.steps)))
        st.html(
            f"<div class='lesson-title'><small>Lesson {place + 1}, step {number} of {len(lesson.steps)}"
            f"<span>{marks}</span></small><h2>{lesson.title}</h2></div>"
        )
        if course.progress().is_revealed:
            _answer(step, course.progress().guess)
        else:
            _question(step)
        _buttons(lesson, number, following=[*course.LESSONS, None][place + 1])


def _do_task(step: Step) -> None:
    url_state.replace(
        {"lesson": url_state.get("lesson"), "step": url_state.get("step") or 1, **step.settings, **step.tried}
    )


def _question(step: Step) -> None:
    guess_key = f"guess-{course.progress().openings}"

    def reveal() -> None:
        # The page must show what the answer speaks of.
        _do_task(step)
        course.progress().is_revealed, course.progress().guess = True, st.session_state[guess_key]

    st.markdown(step.context)
    st.markdown(f":blue-badge[Predict] {step.question}")
    st.radio(
        "Your prediction",
        step.guesses,
        index=None,
        key=guess_key,
        on_change="ignore",
        label_visibility="collapsed",
    )
    st.markdown(f":blue-badge[Try] {step.task}")
    with st.container(horizontal=True):
        st.button("Try it for me", key="lesson-try", on_click=_do_task, args=(step,))
        st.button("See why", key="lesson-reveal", on_click=reveal, type="primary")


def _answer(step: Step, guess: str | None) -> None:
    answer = step.answer()
    st.markdown(f":gray-badge[Predict] {step.question}")
    remark = (
        "" if guess is None else "As you predicted." if guess == answer.outcome else f"You said: {guess}."
    )
    with st.container(key="lesson-answer"):
        st.markdown(f"**{answer.outcome}.** {remark}\n\n{answer.why}")


def _buttons(lesson: Lesson, number: int, following: str | None) -> None:
    def move(label: str, key: str, target: tuple[str, int], kind: _Kind = "tertiary") -> None:
        st.button(label, key=f"lesson-{key}", on_click=course.go_to, args=target, type=kind)

    emphasis: _Kind = "primary" if course.progress().is_revealed else "tertiary"
    with st.container(horizontal=True, vertical_alignment="center", key="lesson-buttons"):
        if number < len(lesson.steps):
            move("Next step", "next", (lesson.key, number + 1), emphasis)
        elif following:
            move("Next lesson", "next", (following, 1), emphasis)
        else:
            st.button("Finish", key="lesson-next", on_click=course.leave, type=emphasis)
        if number > 1:
            move("Back", "back", (lesson.key, number - 1))
        move("Reset", "reset", (lesson.key, number))
        st.button("Leave", key="lesson-leave", on_click=course.leave, type="tertiary")
