"""A lesson's step beside its page, and the list of lessons on Start."""

import html
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import streamlit as st

from cml_app import navigation
from cml_app.lessons import course
from cml_app.lessons.lesson import Lesson, Step
from cml_app.session import datasets, url_state
from cml_app.ui import controls
from cml_app.ui.text import literal
from cml_core.wording import listing

_Kind = Literal["primary", "secondary", "tertiary"]
_STYLE = f"<style>{(Path(__file__).parents[1] / 'assets' / 'lesson.css').read_text(encoding='utf-8')}</style>"
# With a step's other controls goes what would stand empty, or beside the point.
_HIDE_THE_REST = """<style>
.st-key-page :is(.stColumn, [data-testid="stLayoutWrapper"]):not(:has(.stElementContainer, .stTabs)),
.st-key-page [data-testid="stLayoutWrapper"]:has(> .stExpander, > .stPopover) { display: none; }
</style>"""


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
    step = lesson.steps[number - 1]
    progress = course.progress()
    is_answered = progress.answered_view == course.current_view(page, step)
    # On a phone, a new one of these unfolds the text and brings it back to its top.
    stage = f"{progress.openings}-{is_answered:d}"
    st.html(_STYLE)
    with st.container(key="lesson", gap="xsmall"):
        _heading(lesson, number, stage)
        with st.container(key=f"lesson-text-{stage}", gap="xsmall"):
            if is_answered:
                _answer(step)
            elif progress.answered_view:
                st.markdown(f":gray-badge[Predict] {step.question}")
                st.markdown("The view has changed, so the answer no longer describes it.")
            else:
                _question(step)
            warning = st.empty()
            if "data" in (step.controls or step.tried):
                controls.select(
                    "Data set", datasets.sources(), key="data", default=navigation.PAGES[page].sample
                )
        _actions(lesson, number, is_answered)
        if not st.toggle("All controls", key=f"lesson-all-{progress.openings}"):
            st.html(_HIDE_THE_REST)
            controls.show_only(step.controls or step.tried)
    yield
    progress.keys_read |= url_state.view().read.keys()
    if is_answered:
        # The page may have filled in settings of its own, such as the pair that it opens with.
        progress.answered_view = course.current_view(page, step)
    if step.source and (mistakes := _mistakes(step, is_answered)):
        warning.warning(literal(f"{step.source}: this page has not used {listing(mistakes)}."))
    elif (
        step.tried
        and not progress.answered_view
        and not (url_state.view().drawn & {*step.controls, *step.tried})
    ):
        warning.caption("This page has no control for that: press **Try it for me**.")


def _mistakes(step: Step, is_answered: bool) -> list[str]:
    """List a link's wrong values and, once the task is done, its wrong keys. Only its page can tell."""
    view = url_state.view()
    linked = [*step.settings.items(), *step.tried.items()]
    wrong = {
        f"{key}={value}" for key, value in linked if key in view.refused and view.settings.get(key) == value
    }
    unread = {*dict(linked), *step.controls} - course.progress().keys_read - {"data"}
    return sorted(wrong | unread if is_answered else wrong)


def _button(
    label: str, key: str, action: Callable[..., None], *args: object, kind: _Kind = "tertiary"
) -> None:
    st.button(label, key=f"lesson-{key}", on_click=action, args=args, type=kind)


def _heading(lesson: Lesson, number: int, stage: str) -> None:
    place = course.series(lesson.is_teachers).index(lesson) + 1
    steps = len(lesson.steps)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="lesson-place"):
        st.html(f"<small>Lesson {place}, step {number} of {steps}</small>")
        if number > 1:
            _button("Back", "back", course.go_to, lesson.key, number - 1)
        _button("Reset", "reset", course.go_to, lesson.key, number)
        _button("Leave", "leave", course.leave)
    marks = "".join("<i class='done'></i>" if k < number else "<i></i>" for k in range(steps))
    st.html(
        f"<div class='lesson-title'><span>{marks}</span><h2>{html.escape(lesson.title)}</h2>"
        f"<details open data-stage='{stage}'><summary aria-label='Fold the text'></summary></details></div>"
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


def _answer(step: Step) -> None:
    outcome, why = step.answer()
    guess = course.progress().guess
    remark = ""
    if guess is not None:
        remark = "As you predicted." if guess == outcome else f"You said: {literal(guess)}."
    st.markdown(f":gray-badge[Predict] {step.question}")
    with st.container(key="lesson-answer"):
        st.markdown(f"**{literal(outcome.rstrip('.'))}.** {remark}\n\n{why}" if outcome else why)


def _actions(lesson: Lesson, number: int, is_answered: bool) -> None:
    """Draw the buttons. They stand outside the text, which may scroll."""
    step = lesson.steps[number - 1]
    series = course.series(lesson.is_teachers)
    later = series[series.index(lesson) + 1 :]
    was_answered = bool(course.progress().answered_view)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="lesson-actions"):
        if step.tried and not was_answered:
            _button("Try it for me", "try", course.do_task, step, kind="secondary")
        if not is_answered:
            _button(
                "Back to the answer" if was_answered else "See why", "reveal", _reveal, step, kind="primary"
            )
        kind: _Kind = "primary" if is_answered else "tertiary"
        if number < len(lesson.steps):
            _button(
                "Next step" if was_answered else "Skip",
                "next",
                course.go_to,
                lesson.key,
                number + 1,
                kind=kind,
            )
        elif later:
            _button("Next lesson" if was_answered else "Skip", "next", course.go_to, later[0].key, kind=kind)
        else:
            _button("Finish", "next", course.leave, kind=kind)
