"""Wording that results, errors and pages share."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import pairwise

FLAGS = re.compile(r" \((--[a-z][^()]*)\)")
"""The flags that a message names, in brackets. The app names its controls there, and a report nothing."""


@dataclass(frozen=True)
class TextStyle:
    """How a sentence marks its parts, so that one wording serves plain text, Markdown and HTML."""

    name: Callable[[object], str] = str
    """A label's or feature's name, or anything else to stress. It is escaped."""
    literal: Callable[[object], str] = str
    """A user's text without stress. It is escaped."""


PLAIN = TextStyle()


def listing(phrases: Sequence[str], most: int = 5) -> str:
    """Join phrases as "a, b and c", or as "a, b and 7 more"."""
    shown = [*phrases[:most], f"{len(phrases) - most:,} more"] if len(phrases) > most else list(phrases)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def count(number: int, noun: str, plural: str | None = None) -> str:
    """Write a number with its noun: "1 pair", "1,378 pairs"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def duration(seconds: float) -> str:
    """Write an estimated time, no more exact than it deserves."""
    if seconds < 3:
        return "a moment"
    if seconds < 90:
        return f"about {max(5, 5 * round(seconds / 5))} seconds"
    if seconds < 90 * 60:
        return f"about {round(seconds / 60)} minutes"
    return f"about {round(seconds / 3600):,} hours"


def sentences(*parts: object) -> str:
    """Join text with spaces. A part written `condition and "text"` is left out unless its condition holds."""
    return " ".join(part for part in parts if isinstance(part, str) and part)


def spans(ranges: Sequence[Sequence[float]]) -> list[str]:
    """Write ranges of numbers, with just enough decimals to tell them apart.

    >>> spans([(-2.936, -0.797), (-0.79, 3.1), (4, 4)])
    ['−2.9 to −0.8', '−0.8 to 3.1', '4']
    """
    edges = [edge for pair in ranges for edge in pair]
    spread = max(edges, default=0) - min(edges, default=0)
    fewest = max(0, 1 - math.floor(math.log10(spread or abs(sum(edges)) or 1)))

    def number(value: float, decimals: int) -> str:
        rounded = round(value, decimals) + 0.0  # which turns -0.0 into 0.0
        return repr(rounded).removesuffix(".0").replace("-", "−")

    for decimals in range(fewest, fewest + 18):
        written = [" to ".join(dict.fromkeys(number(edge, decimals) for edge in pair)) for pair in ranges]
        if len(set(written)) == len(written):
            break
    return written


def short_names(names: Sequence[str], most: int = 36) -> list[str]:
    """Shorten long names to `most` letters, keeping the part in which each differs from the others.

    >>> short_names(["Which of these do you use? Email", "Which of these do you use? Chat"], 20)
    ['Which of… Email', 'Which of… Chat']
    """
    ordered = sorted(set(names))
    shared = dict.fromkeys(ordered, 0)
    for pair in pairwise(ordered):
        differences = (place for place, (a, b) in enumerate(zip(*pair, strict=False)) if a != b)
        length = next(differences, min(map(len, pair)))
        for name in pair:
            shared[name] = max(shared[name], length)

    def shortened(name: str) -> str:
        if len(name) <= most:
            return name
        if shared[name] < most // 2:
            return name[: most - 1].rstrip() + "…"
        head = name[: most // 3 + 2].rstrip()
        room = most - len(head) - 1
        word_start = name.rfind(" ", 0, shared[name])
        tail = name[word_start if shared[name] - word_start < room // 2 else shared[name] - room // 2 :]
        return f"{head}…{tail if len(tail) <= room else tail[: room - 1].rstrip() + '…'}"

    short = {name: shortened(name) for name in ordered}
    uses = Counter(short.values())
    return [short[name] if uses[short[name]] == 1 else name for name in names]


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that a name is not among the known, and suggest the closest."""
    close = get_close_matches(name, list(known), 1)
    hint = f"Did you mean {close[0]!r}?" if close else f"There are {listing(list(known), 15)}."
    return f"there is no {kind} {name!r}. {hint}"
