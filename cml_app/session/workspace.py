"""The visitor's work as a whole: the comparisons that belong to it, and saving and opening it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from cml_app.runtime import visitors

if TYPE_CHECKING:
    from cml_core.evaluation import Comparison

MOST_COMPARISONS = 20


@dataclass
class _Finished:
    by_runs: dict[frozenset, "Comparison"] = field(default_factory=dict)


def keep_comparison(comparison: "Comparison") -> None:
    """It takes the place of those whose runs it includes. The latest few are kept."""
    finished, runs = visitors.browser_state(_Finished), frozenset(comparison.run_keys())
    others = [(key, other) for key, other in finished.by_runs.items() if not key <= runs]
    finished.by_runs = dict([*others, (runs, comparison)][-MOST_COMPARISONS:])


def comparisons() -> list["Comparison"]:
    """The oldest first."""
    return list(visitors.browser_state(_Finished).by_runs.values())
