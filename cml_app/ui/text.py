"""Words for the screen. Streamlit reads most text as Markdown, so users' text passes through here."""

import re

from cml_core.wording import TextStyle

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Emoji codes, links and arrows are found after escapes are undone; an invisible character stops them.
_STILL_READ = re.compile(r"(?<=:)(?=\S)|(?<=www)(?=\.)|(?<=@)(?=\S)|(?<=[-<>~])(?=[->=])", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def literal(text: object) -> str:
    """Markdown that shows `text` as typed."""
    single_line = " ".join(str(text).split())
    return _PUNCTUATION.sub(r"\\\g<0>", _STILL_READ.sub(_WORD_JOINER, single_line))


def bold(name: object) -> str:
    """A label's or feature's name inside a sentence."""
    return f"**{literal(name)}**"


MARKDOWN = TextStyle(name=bold, literal=literal)
