"""What a lesson is made of."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from cml_core.data import PAIRS

LINKED_HOBBIES = {
    " and ".join(PAIRS[relation]).capitalize(): PAIRS[relation]
    for relation in ("attract", "repel", "shared feature")
}
"""The simulator's three pairs that co-occur, by their titles as guesses."""


class Answer(NamedTuple):
    """Both parts are computed from the step's results."""

    outcome: str
    """The one of the step's guesses that came true, or nothing if it has none."""
    why: str


@dataclass(frozen=True)
class Step:
    """Predict, try, see why. The page opens with `settings`, and doing `task` adds `tried` to them."""

    page: str
    settings: Mapping[str, object]
    context: str
    question: str
    guesses: tuple[str, ...]
    task: str
    tried: Mapping[str, object]
    """None stands for a setting's default."""
    answer: Callable[[], Answer]
    controls: tuple[str, ...] = ()
    """The settings whose controls the page shows, if not those in `tried`."""
    source: str = ""
    """For a teacher's step, its place in its file."""


@dataclass(frozen=True)
class Lesson:
    key: str
    title: str
    teaser: str
    steps: tuple[Step, ...]
    is_teachers: bool = False


def trend(before: float, after: float, tolerance: float, guesses: tuple[str, ...]) -> str:
    """Pick the guess that fits a change, from guesses in the order falls, stays, rises."""
    falls, stays, rises = guesses
    if abs(after - before) <= tolerance:
        return stays
    return rises if after > before else falls
