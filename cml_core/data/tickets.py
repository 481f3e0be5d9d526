"""Simulated support tickets with tags, for the tutorial. No person wrote or tagged any of them."""

import numpy as np
import pandas as pd

# For each topic: its share of the tickets, and the openings and endings that its sentences are made of.
_TOPICS = {
    "billing": (
        0.27,
        [
            "I was charged twice",
            "The invoice is wrong",
            "My card was declined",
            "There is a fee I don't know",
        ],
        ["this month", "for my last order", "since I changed plans", "on my statement"],
    ),
    "delivery": (
        0.25,
        ["My parcel has not come", "The courier left no note", "Tracking shows nothing", "It went next door"],
        ["after two weeks", "though I was home", "for my last order", "again"],
    ),
    "login": (
        0.22,
        ["I cannot sign in", "My password is refused", "The reset link has expired", "I am locked out"],
        ["on my phone", "since the update", "after three tries", "again"],
    ),
    "refund": (
        0.13,
        ["I want my money back", "Please refund me", "I sent it back and got nothing", "Cancel the charge"],
        ["for my last order", "as you promised", "to my card", "this month"],
    ),
    "damage": (
        0.12,
        ["The screen is cracked", "The box was crushed", "It arrived in pieces", "A corner is dented"],
        ["out of the box", "and it rattles", "when the parcel came", "see the photo"],
    ),
    "legal": (0.01, ["I will tell my lawyer", "Delete my data"], ["by Friday", "as the law requires"]),
}
_VAGUE = ["Something is wrong", "It does not work", "This is not what I expected", "Same problem as before"]
_GREETINGS = ["", "", "Hello.", "Hi there.", "Dear team,", "Good morning."]
_CLOSINGS = ["", "", "Thanks.", "Please help!", "Can you check?", "Regards."]
_TWO_TOPICS = 0.2
_VAGUE_SHARE = 0.2
_SLIPS = 0.04
_TYPOS = 0.05
# Whoever tags a login ticket calls it "account" this often.
_SYNONYM_SHARE = 0.4


def simulated_tickets(rows: int = 1200, seed: int = 0) -> pd.DataFrame:
    """Make a table with an `id`, a `text` and its `tags`.

    It has the troubles of a real one: vague texts, typing errors, slips in the tags, a rare tag, and two
    tags, "login" and "account", that mean the same.

    >>> list(simulated_tickets(3))
    ['id', 'text', 'tags']
    """
    rng = np.random.default_rng(seed)
    tickets = [(f"T{seed}-{number:05}", *_ticket(rng)) for number in range(1, rows + 1)]
    return pd.DataFrame(tickets, columns=["id", "text", "tags"])


def _ticket(rng: np.random.Generator) -> tuple[str, str]:
    shares = [share for share, _, _ in _TOPICS.values()]
    topics = rng.choice(list(_TOPICS), 2 if rng.random() < _TWO_TOPICS else 1, replace=False, p=shares)
    sentences = [rng.choice(_GREETINGS)]
    tags = set()
    for topic in topics:
        _, openings, endings = _TOPICS[topic]
        opening = rng.choice(_VAGUE if rng.random() < _VAGUE_SHARE else openings)
        sentences.append(f"{opening} {rng.choice(endings)}.")
        tag = rng.choice(list(_TOPICS), p=shares) if rng.random() < _SLIPS else topic
        tags.add("account" if tag == "login" and rng.random() < _SYNONYM_SHARE else tag)
    sentences.append(rng.choice(_CLOSINGS))
    words = [_mistyped(word, rng) if rng.random() < _TYPOS else word for word in " ".join(sentences).split()]
    return " ".join(words), "; ".join(sorted(tags))


def _mistyped(word: str, rng: np.random.Generator) -> str:
    """Drop one letter from inside a word that is long enough."""
    if len(word) < 5:
        return word
    place = rng.integers(1, len(word) - 1)
    return word[:place] + word[place + 1 :]
