"""The one visual language: colours, type, and users' names as Plotly's text.

Blue is present, positive or together; orange is absent, negative or apart; green is the truth. The
colours follow Okabe and Ito's colour-blind-safe set. Scales fade into the background, so that one
figure serves paper and both of the app's themes.
"""

import html
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

POSITIVE = "#2f86c9"
NEGATIVE = "#e08214"
TRUTH = "#009e73"
HIGHLIGHT = "#c2569b"
MUTED = "#8a9099"
GRID = "rgba(138,144,153,0.22)"
CLEAR = "rgba(0,0,0,0)"
# The app swaps this exact value for the text colour of the visitor's theme.
INK = "#1c2632"
SERIES = (POSITIVE, NEGATIVE, TRUTH, HIGHLIGHT, "#56b4e9", "#d55e00", "#8172d5", "#b5a400", MUTED)

# These have the same widths, and every system has one, so a saved file's text lies where it was measured.
FONT = "Arial, Helvetica, 'Liberation Sans', Arimo, sans-serif"
FONT_SIZE = 14
TICK_SIZE = 13
_LINE_SPACING = 1.3
_NARROW_LETTERS = frozenset("fijlrtI .,:;'!|()[]-/")


def fade(colour: str, opacity: float) -> str:
    """Make a "#rrggbb" colour partly transparent."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity:.3g})"


DIVERGING = [
    [0.0, fade(NEGATIVE, 0.9)],
    [0.495, fade(NEGATIVE, 0.05)],
    [0.5, fade(MUTED, 0.08)],
    [0.505, fade(POSITIVE, 0.05)],
    [1.0, fade(POSITIVE, 0.9)],
]
SEQUENTIAL = [[0.0, fade(POSITIVE, 0.05)], [1.0, fade(POSITIVE, 0.9)]]

FIGURE_LOOK = {
    "template": {"layout": {"colorway": SERIES}},
    "font": {"family": FONT, "size": FONT_SIZE, "color": INK},
    "paper_bgcolor": "white",
    "plot_bgcolor": CLEAR,
    "margin": {"pad": 4},
    "legend": {"orientation": "h", "x": 0, "yanchor": "bottom", "bgcolor": CLEAR, "maxheight": 400},
    "hoverlabel": {"font": {"size": FONT_SIZE}, "align": "left"},
}
AXIS_LOOK = {
    "automargin": True,
    "fixedrange": True,
    "gridcolor": GRID,
    "zerolinecolor": MUTED,
    "ticks": "",
    "tickangle": 0,
    "tickfont": {"size": TICK_SIZE},
    "title": {"font": {"size": FONT_SIZE}, "standoff": 10},
}


def plain(name: object) -> str:
    """Escape a user's text for Plotly, which reads HTML, TeX and `%{fields}`."""
    return html.escape(str(name), quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def text_width(text: object) -> int:
    """Count in Latin letters: an East Asian character takes two, a combining mark none."""
    return sum(map(_letters, str(text)))


def _letters(char: str) -> int:
    if unicodedata.category(char) == "Mn":
        return 0
    return 2 if unicodedata.east_asian_width(char) in "WF" else 1


def wrapped(name: object, width: int = 24) -> str:
    """Escape like `plain`, and break into lines of at most `width` letters. Nothing is left out."""
    lines = []
    line = ""
    for char in str(name):
        if text_width(line + char) > width:
            after_word = max(line.rfind(mark) for mark in " _-./") + 1
            cut = after_word if after_word > len(line) // 3 else len(line)
            lines.append(line[:cut])
            line = line[cut:]
        line += char
    return "<br>".join(plain(part) for part in [*lines, line])


class Box(NamedTuple):
    width: float
    height: float


@lru_cache(maxsize=4096)
def text_box(text: str, size: float = FONT_SIZE) -> Box:
    """Estimate the pixels that Plotly's HTML takes in `FONT`."""
    lines = [html.unescape(re.sub("<[^>]*>", "", line)) for line in text.split("<br>")]
    ems = max(sum(map(_ems, line)) for line in lines)
    boldness = 1.08 if "<b>" in text else 1
    return Box(ems * size * boldness, len(lines) * size * _LINE_SPACING)


def _ems(char: str) -> float:
    if char in _NARROW_LETTERS:
        return 0.3
    return 0.76 if char.isupper() or char in "mw%" else 0.56 * _letters(char)
