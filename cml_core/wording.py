"""Wording that results, errors and pages share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class TextStyle:
    """How a sentence marks its parts, so that one wording serves plain text, Markdown and HTML."""

    name: Callable[[object], str] = str
    """A label's or feature's name, or anything else to stress. It is escaped."""
    literal: Callable[[object], str] = str
    """A user's text without stress. It is escaped."""


PLAIN = TextStyle()


def listing(phrases: Sequence[str], most: int = 5) -> str:
    """ "a, b and c", or "a, b and 7 more"."""
    shown = [*phrases[:most], f"{len(phrases) - most:,} more"] if len(phrases) > most else list(phrases)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def count(number: int, noun: str, plural: str | None = None) -> str:
    """ "1 pair", "1,378 pairs"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    """An estimate, no more exact than it deserves."""
    if seconds < 3:
        return "a moment"
    if seconds < 90:
        return f"about {max(5, 5 * round(seconds / 5))} seconds"
    if seconds < 90 * 60:
        return f"about {round(seconds / 60)} minutes"
    return f"about {round(seconds / 3600):,} hours"
