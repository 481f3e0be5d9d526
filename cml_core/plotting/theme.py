"""The one visual language: colours, type, and users' names as Plotly's text.

Blue is present, positive or together; orange is absent, negative or apart; green is the truth. The
colours follow Okabe and Ito's colour-blind-safe set. Scales fade into the background, so that one
figure serves paper and both of the app's themes.
"""

import html
import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike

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

_AXIS = {"automargin": True, "gridcolor": GRID, "zerolinecolor": MUTED}
_TEMPLATE = go.layout.Template(layout={"colorway": SERIES, "xaxis": _AXIS, "yaxis": _AXIS})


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


def name_axis(names: Sequence[object], *, width: int = 24) -> dict[str, Any]:
    """Settings that label positions 0, 1, ... with names, so that "12" is never read as a number."""
    return {
        "tickmode": "array",
        "tickvals": list(range(len(names))),
        "ticktext": [wrapped(name, width) for name in names],
        "range": [-0.5, len(names) - 0.5],
        "showgrid": False,
        "zeroline": False,
        "ticks": "",
        "fixedrange": True,
    }


def finish(
    figure: go.Figure, *, x: str | None = None, y: str | None = None, height: int = 400, **layout: Any
) -> go.Figure:
    """Give a figure the common look and its axis titles. Call it last; `layout` overrides it."""
    font = {"size": FONT_SIZE, "color": INK}
    has_titles = any(note.yref == "paper" and (note.y or 0) >= 1 for note in figure.layout.annotations)
    figure.layout.template = _TEMPLATE
    figure.update_layout(
        height=height,
        font=font,
        margin={"l": 8, "r": 8, "t": 36 if has_titles else 16, "b": 8, "pad": 4},
        legend={"orientation": "h", "x": 0, "y": 1.08 if has_titles else 1.01, "yanchor": "bottom"},
        legend_font=font,
        hoverlabel={"font": {"size": FONT_SIZE}, "align": "left"},
        xaxis={} if x is None else {"title": {"text": x}},
        yaxis={} if y is None else {"title": {"text": y}},
    )
    for axis in (*figure.select_xaxes(), *figure.select_yaxes()):
        axis.tickfont = {"size": axis.tickfont.size or FONT_SIZE - 1, "color": INK}
        axis.title.update(font=font, standoff=10)
    return figure.update_layout(**layout)


def cell_colours(matrix: np.ndarray) -> dict[str, Any]:
    """The trace that colours a matrix's cells, on the scale of `colour_axis`."""
    gap = 2 if max(matrix.shape) <= 30 else 0
    trace = {"type": "heatmap", "z": matrix, "coloraxis": "coloraxis", "hoverinfo": "skip"}
    return trace | {"xgap": gap, "ygap": gap}


def cell_targets(matrix: np.ndarray, hover: Any, text: ArrayLike | None) -> dict[str, Any]:
    """A heatmap reports no clicks, so invisible markers lie over it and the nearest one answers."""
    cells = np.indices(matrix.shape).reshape(2, -1)
    trace = {"type": "scatter", "mode": "markers", "x": cells[1], "y": cells[0], "showlegend": False}
    trace |= {"marker": {"color": "rgba(0,0,0,0)", "symbol": "square"}, "customdata": cells.T.tolist()}
    trace |= {"hovertext": [each for line in hover for each in line], "hoverinfo": "text"}
    if text is not None:
        font = {"color": INK, "size": 13 if max(matrix.shape) <= 10 else 12}
        trace |= {"mode": "markers+text", "text": np.ravel(text).tolist(), "textfont": font}
    return trace


def colour_axis(limit: float, unit: str | None = None, diverging: bool = True) -> dict[str, Any]:
    title = {} if unit is None else {"title": {"text": unit, "side": "right", "font": {"color": INK}}}
    return {
        "colorscale": DIVERGING if diverging else SEQUENTIAL,
        "cmin": -limit if diverging else 0,
        "cmax": limit,
        "colorbar": {**title, "tickfont": {"color": INK}, "thickness": 12, "outlinewidth": 0, "xpad": 8},
    }


def cell_outline(row: int, column: int) -> dict[str, Any]:
    corners = {"x0": column - 0.5, "x1": column + 0.5, "y0": row - 0.5, "y1": row + 0.5}
    return {"type": "rect", "line": {"color": INK, "width": 2.5}, **corners}


def cell_hovers(
    matrix: np.ndarray, rows: Sequence[object], columns: Sequence[object], unit: str
) -> list[list[str]]:
    """Each cell's two names, and its value unless that is NaN."""
    across = [plain(name) for name in columns]
    return [
        [
            f"{row} × {column}" + ("" if math.isnan(value) else f"<br>{unit}: {value:.3g}")
            for column, value in zip(across, line, strict=True)
        ]
        for row, line in zip(map(plain, rows), matrix.tolist(), strict=True)
    ]


def add_heatmap(
    figure: go.Figure,
    values: ArrayLike,
    rows: Sequence[object],
    columns: Sequence[object],
    *,
    unit: str,
    limit: float | None = None,
    diverging: bool = True,
    text: ArrayLike | None = None,
    hover: ArrayLike | None = None,
    selected: Sequence[tuple[int, int]] = (),
    panel: tuple[int, int] | None = None,
) -> go.Figure:
    """Draw a matrix with its first row on top. A click reports `[row, column]`.

    NaN cells stay blank. The scale runs from -`limit` (0 if not `diverging`) to `limit`, and the
    panels of one figure share it. `text` is written in the cells and `hover` shown under the
    pointer; both are Plotly HTML. `panel` is a (row, column) of `make_subplots`.
    """
    matrix = np.asarray(values, dtype=float)
    limit = limit or float(np.abs(np.nan_to_num(matrix)).max(initial=0)) or 1.0
    place = {"row": panel[0], "col": panel[1]} if panel else {}
    figure.add_trace(cell_colours(matrix), **place)

    if hover is None:
        hover = cell_hovers(matrix, rows, columns, unit)
    figure.add_trace(cell_targets(matrix, hover, text), **place)

    axes = {"xref": figure.data[-1].xaxis or "x", "yref": figure.data[-1].yaxis or "y"}
    for cell in selected:
        figure.add_shape(**cell_outline(*cell), **axes)

    crowded = max(matrix.shape) > 16
    size = {"size": 11 if crowded else FONT_SIZE - 1}
    width = 48 if crowded else 24
    figure.update_xaxes(name_axis(columns, width=width), tickfont=size, **place)
    figure.update_yaxes(name_axis(rows, width=width), tickfont=size, range=[len(rows) - 0.5, -0.5], **place)
    scale = colour_axis(limit, unit, diverging)
    return figure.update_layout(hovermode="closest", hoverdistance=-1, coloraxis=scale)


def height_for(names: Sequence[object], *, least: int = 400) -> int:
    """A height at which each of these names has room, as the rows of a heatmap or a bar chart."""
    crowded = len(names) > 16
    lines = max((wrapped(name, 48 if crowded else 24).count("<br>") + 1 for name in names), default=1)
    return max(least, 190 + len(names) * lines * (13 if crowded else 19))
