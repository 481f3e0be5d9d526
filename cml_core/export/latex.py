"""Tables in LaTeX that fit an `article` page, and compile whatever their names hold.

TeX does not break a wide table, so widths are estimated here. Long names wrap; where that is not enough,
standard errors move under their means; and what still does not fit continues in another table.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from string import Template
from typing import NamedTuple

import numpy as np
import pandas as pd

from cml_core.export.tables import Cell, ResultTable

_PREAMBLE = "% Needs \\usepackage{booktabs} and \\usepackage[T1]{fontenc}.\n"
_FLOAT = Template(r"""\begin{table}[htbp]
\centering\sloppy
\caption{$caption.}
\smallskip\footnotesize\setlength{\tabcolsep}{${padding}pt}
$tabular$inside\end{table}
$after""")
# In points, at \footnotesize.
_TEXT_WIDTH = 345
_GAP = 6
_NAME_WIDTH = 150
_NARROW_NAME_WIDTH = 75
_WORD_WIDTH = 56
_MOST_LINES = 40
_PAGE_LINES = 50
_NAME_LINES = 12
# LaTeX gives up when too many tables wait for a place.
_TABLES_BETWEEN_PAGE_BREAKS = 16

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "
    "phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_MATH = {
    **{"≥": r"\geq", "≤": r"\leq", "≠": r"\neq", "≈": r"\approx", "−": "-", "∞": r"\infty", "√": r"\surd"},
    **{"↑": r"\uparrow", "↓": r"\downarrow", "→": r"\rightarrow", "←": r"\leftarrow", "∈": r"\in"},
    **{
        char: "\\" + name
        for char, name in zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK.split(), strict=True)
    },
}
_ESCAPES = (
    {char: f"\\{char}" for char in "#$%&_{}"}
    # At the start of a row these would be read as part of the \\ before them.
    | {char: f"{{{char}}}" for char in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
    | {char: f"${command}$" for char, command in _MATH.items()}
)
# What pdfLaTeX can set with the T1 encoding.
_LATIN = re.compile("[ -~¡-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-žȘ-ț–—‘’‚“”„†‡•…‰‹›€™]")


def document_part(tables: Iterable[ResultTable]) -> str:
    floats = [each for table in tables for each in _floats(table)]
    for position in range(_TABLES_BETWEEN_PAGE_BREAKS, len(floats), _TABLES_BETWEEN_PAGE_BREAKS):
        floats[position] = "\\clearpage\n" + floats[position]
    return _PREAMBLE + "\n".join(floats)


def escape(text: str) -> str:
    """Keep text as typed. Other scripts need LuaLaTeX or XeLaTeX, and are question marks in pdfLaTeX."""

    def one(char: str) -> str:
        if char in _ESCAPES or _LATIN.match(char):
            return _ESCAPES.get(char, char)
        return rf"\ifdefined\Umathcode {char}\else?\fi{{}}" if char.isprintable() else ""

    return re.sub("-(?=-)", "-{}", "".join(map(one, unicodedata.normalize("NFC", " ".join(text.split())))))


def _floats(table: ResultTable) -> Iterator[str]:
    tabulars = [tabular for layout in _layouts(table) for tabular in _tabulars(table, layout)]
    notes = _paragraph(" ".join(table.notes))
    note_lines = _width(" ".join(table.notes)) / _TEXT_WIDTH
    for number, tabular in enumerate(tabulars, start=1):
        part = f" (part {number} of {len(tabulars)})" if len(tabulars) > 1 else ""
        inside = after = ""
        if number == len(tabulars) and tabular.count("\n") + note_lines < _PAGE_LINES:
            inside = rf"\par\smallskip\raggedright {notes}\par" + "\n"
        elif number == len(tabulars):
            after = rf"{{\footnotesize\raggedright {notes}\par}}" + "\n"
        caption = _paragraph(table.title) + part
        yield _FLOAT.substitute(
            caption=caption, padding=_GAP // 2, tabular=tabular, inside=inside, after=after
        )


class _Layout(NamedTuple):
    """The part of a table's columns that stand side by side."""

    name_width: float
    widths: dict[int, float]  # by the column's position among the figures
    is_stacked: bool  # whether errors go under their means


def _layouts(table: ResultTable) -> list[_Layout]:
    name_width = max(map(_width, [table.headings[0], *table.rows]))
    narrow_name_width = min(name_width, _NARROW_NAME_WIDTH)
    for is_stacked in (False, True):
        widths = {
            column: _least_width(table, column, is_stacked) for column in range(len(table.headings) - 1)
        }
        room = _TEXT_WIDTH - sum(widths.values()) - _GAP * len(widths)
        if room >= narrow_name_width:
            spare = max(room - min(name_width, _NAME_WIDTH), 0) / len(widths)
            widened = {column: width + spare for column, width in widths.items()}
            return [_Layout(min(room, _NAME_WIDTH), widened, is_stacked)]
    most_columns = max(1, (_TEXT_WIDTH - narrow_name_width) // (max(widths.values()) + _GAP))
    parts = np.array_split(list(widths), math.ceil(len(widths) / most_columns))
    return [_Layout(narrow_name_width, {column: widths[column] for column in part}, True) for part in parts]


def _least_width(table: ResultTable, column: int, is_stacked: bool) -> float:
    figures = [line for cells in table.rows.values() for line in _lines(cells[column], is_stacked)]
    longest_word = max(_width(word.strip()) for word in _words(table.headings[column + 1]))
    return max(*map(_width, figures), min(longest_word, _WORD_WIDTH))


def _tabulars(table: ResultTable, layout: _Layout) -> Iterator[str]:
    """Write one tabular, or several if the rows would overrun a page. A wrapped cell takes further rows."""

    def figure(cell: Cell) -> list[str]:
        return [rf"\textbf{{{line}}}" if cell.bold else line for line in _lines(cell, layout.is_stacked)]

    headings = [_wrapped(table.headings[column + 1], width) for column, width in layout.widths.items()]
    header = list(zip_longest(_wrapped(table.headings[0], layout.name_width), *headings, fillvalue=""))
    bodies: list[list[tuple[str, ...]]] = [[]]
    for name, cells in table.rows.items():
        names = _wrapped(name, layout.name_width)
        figures = [figure(cells[column]) for column in layout.widths]
        if bodies[-1] and len(header) + len(bodies[-1]) + max(map(len, [names, *figures])) > _MOST_LINES:
            bodies.append([])
        if name == table.last_row:
            names[0] = rf"\midrule {names[0]}"
        elif bodies[-1] and layout.is_stacked:
            names[0] = rf"\addlinespace[2pt] {names[0]}"
        bodies[-1] += zip_longest(names, *figures, fillvalue="")
    for body in bodies:
        frame = pd.DataFrame(
            body, columns=pd.MultiIndex.from_arrays(header) if len(header) > 1 else header[0]
        )
        styler = frame.style.hide(axis="index")
        yield styler.to_latex(
            column_format="@{}" + "l" * frame.shape[1] + "@{}", hrules=True, sparse_columns=False
        )


def _lines(cell: Cell, is_stacked: bool) -> list[str]:
    if not is_stacked:
        return [cell.text]
    mean, *error = cell.figure.split()
    return [f"{mean}*" if cell.starred else mean, *error]


def _wrapped(text: str, width: float) -> list[str]:
    lines = [""]
    for word in _words(text):
        for piece in [word] if _width(word.strip()) <= width else word:
            if _width((lines[-1] + piece).strip()) > width:
                lines.append("")
            lines[-1] += piece
    shown = lines if len(lines) <= _NAME_LINES else [*lines[:_NAME_LINES], "…"]
    return [escape(line) for line in shown]


def _words(text: str) -> list[str]:
    return re.split(r"(?<=[ =/_])", " ".join(text.split()))


def _paragraph(text: str) -> str:
    """Escape text, with places to break a word that might be longer than a line."""
    words = ([word[at : at + 28] for at in range(0, len(word), 28)] for word in text.split())
    return " ".join(r"\allowbreak{}".join(map(escape, pieces)) for pieces in words)


def _width(text: str) -> float:
    """Overestimate the width in Computer Modern at 8 points, with figures in bold."""

    def one(char: str) -> float:
        if char in " .,:;'!ijlf":
            return 2.9
        if char in "()[]Irst-":
            return 3.9
        if char in "MWm@%&" or not char.isascii():
            return 8.8
        return 6.8 if char.isupper() or char in "w+=<>#_~^" else 4.9

    return sum(map(one, text))
