"""Words for the screen. Streamlit reads most text as Markdown, so users' text passes through here."""

import re

from cml_core.wording import FLAGS, TextStyle

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Emoji codes, links and arrows are found after escapes are undone; an invisible character stops them.
_STILL_READ = re.compile(r"(?<=:)(?=\S)|(?<=www)(?=\.)|(?<=@)(?=\S)|(?<=[-<>~])(?=[->=])", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def literal(text: object) -> str:
    """Write Markdown that shows `text` as typed."""
    single_line = " ".join(str(text).split())
    return _PUNCTUATION.sub(r"\\\g<0>", _STILL_READ.sub(_WORD_JOINER, single_line))


def bold(name: object) -> str:
    """Stress a label's or feature's name inside a sentence."""
    return f"**{literal(name)}**"


MARKDOWN = TextStyle(name=bold, literal=literal)


_CONTROLS = {
    "--role": "Column roles",
    "--labels": "Column roles",
    "--tags": "Column roles",
    "--no-header": "The first row holds",
    "--encoding": "Encoding",
    "--blank": "An empty label cell means",
    "--tag-separator": "Tags are joined by",
    "--positive": "Also means yes",
    "--negative": "Also means no",
    "--unknown": "Means not known",
}


def name_controls(message: object) -> str:
    """Write a note or an error as Markdown, with the Data page's controls in place of their flags."""

    def controls(found: re.Match[str]) -> str:
        flags = re.findall(r'(--[a-z-]+)(?: ("[^"]*"|-?\d+))?', found[1])
        named = [
            f"“{_CONTROLS[flag]}”: {value}" if value else f"“{_CONTROLS[flag]}”"
            for flag, value in flags
            if flag in _CONTROLS
        ]
        return f" ({', '.join(dict.fromkeys(named))})" if named else ""

    return literal(FLAGS.sub(controls, str(message)))
