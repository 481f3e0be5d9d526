"""Tables in LaTeX that fit an `article` page, and compile whatever their names hold.

TeX does not break a wide table, so widths are estimated here. Long names wrap; where that is not enough,
standard errors move under their means; and what still does not fit continues in another table.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from cml_core.export.tables import Cell, ResultTable

_PREAMBLE = "% Needs \\usepackage{booktabs} and \\usepackage[T1]{fontenc}.\n"
# In points, at \footnotesize.
_TEXT_WIDTH = 345
_GAP = 6
_NAME_WIDTH, _NARROW_NAME_WIDTH, _WORD_WIDTH = 150, 75, 56
_MOST_LINES, _PAGE_LINES, _NAME_LINES = 40, 50, 12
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
    """Text as typed. Other scripts need LuaLaTeX or XeLaTeX, and are question marks in pdfLaTeX."""

    def one(char: str) -> str:
        if char in _ESCAPES or _LATIN.match(char):
            return _ESCAPES.get(char, char)
        return rf"\ifdefined\Umathcode {char}\else?\fi{{}}" if char.isprintable() else ""

    return re.sub("-(?=-)", "-{}", "".join(map(one, unicodedata.normalize("NFC", " ".join(text.split())))))


def _floats(table: ResultTable) -> Iterator[str]:
    parts = [part for columns in _column_groups(table) for part in _tabulars(table, *columns)]
    notes = _paragraph(" ".join(table.notes))
    for number, tabular in enumerate(parts, start=1):
        caption = _paragraph(table.title) + (f" (part {number} of {len(parts)})" if len(parts) > 1 else "")
        is_last = number == len(parts)
        has_room = len(tabular) + _width(" ".join(table.notes)) / _TEXT_WIDTH < _PAGE_LINES
        lines = [
            r"\begin{table}[htbp]",
            r"\centering\sloppy",
            rf"\caption{{{caption}.}}",
            rf"\smallskip\footnotesize\setlength{{\tabcolsep}}{{{_GAP // 2}pt}}",
            *tabular,
            *[rf"\par\smallskip\raggedright {notes}\par"] * (is_last and has_room),
            r"\end{table}",
            *[rf"{{\footnotesize\raggedright {notes}\par}}"] * (is_last and not has_room),
        ]
        yield "\n".join(lines) + "\n"


def _column_groups(table: ResultTable) -> list[tuple[float, dict[int, float], bool]]:
    """For each part: the names' width, its columns' widths, and whether errors go under their means."""
    names = max(map(_width, [table.headings[0], *table.rows]))
    for is_stacked in (False, True):
        widths = {}
        for column, heading in enumerate(table.headings[1:]):
            figures = [line for cells in table.rows.values() for line in _lines(cells[column], is_stacked)]
            word = max(_width(each.strip()) for each in _words(heading))
            widths[column] = max(*map(_width, figures), min(word, _WORD_WIDTH))
        room = _TEXT_WIDTH - sum(widths.values()) - _GAP * len(widths)
        if room >= min(names, _NARROW_NAME_WIDTH):
            spare = max(room - min(names, _NAME_WIDTH), 0) / len(widths)
            return [(min(room, _NAME_WIDTH), {at: each + spare for at, each in widths.items()}, is_stacked)]
    names = min(names, _NARROW_NAME_WIDTH)
    most = max(1, int((_TEXT_WIDTH - names) // (max(widths.values()) + _GAP)))
    size = -(-len(widths) // -(-len(widths) // most))  # parts of about equal size
    return [(names, dict(list(widths.items())[at : at + size]), True) for at in range(0, len(widths), size)]


def _tabulars(
    table: ResultTable, names: float, widths: dict[int, float], is_stacked: bool
) -> Iterator[list[str]]:
    def row(cells: list[list[str]]) -> list[str]:
        return [" & ".join(line) + r" \\" for line in zip_longest(*cells, fillvalue="")]

    def figure(cell: Cell) -> list[str]:
        return [rf"\textbf{{{line}}}" if cell.bold else line for line in _lines(cell, is_stacked)]

    headings = [
        _wrapped(table.headings[0], names),
        *(_wrapped(table.headings[at + 1], widths[at]) for at in widths),
    ]
    bodies: list[list[str]] = [[]]
    for name, cells in table.rows.items():
        lines = row([_wrapped(name, names), *(figure(cells[at]) for at in widths)])
        if bodies[-1] and len(row(headings)) + len(bodies[-1]) + len(lines) > _MOST_LINES:
            bodies.append([])
        if name == table.last_row:
            bodies[-1].append(r"\midrule")
        elif bodies[-1] and is_stacked:
            lines[0] = rf"\addlinespace[2pt] {lines[0]}"
        bodies[-1] += lines
    for body in bodies:
        start = rf"\begin{{tabular}}{{@{{}}{'l' * (len(widths) + 1)}@{{}}}}"
        yield [start, r"\toprule", *row(headings), r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]


def _lines(cell: Cell, is_stacked: bool) -> list[str]:
    mean, *error = cell.figure.split()
    return [mean + "*" * cell.starred, *error] if is_stacked else [cell.text]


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
    """With places to break a word that might be longer than a line."""
    words = ([word[at : at + 28] for at in range(0, len(word), 28)] for word in text.split())
    return " ".join(r"\allowbreak{}".join(map(escape, pieces)) for pieces in words)


def _width(text: str) -> float:
    """At least the width in Computer Modern at 8 points, with figures in bold."""

    def one(char: str) -> float:
        if char in " .,:;'!ijlf":
            return 2.9
        if char in "()[]Irst-":
            return 3.9
        if char in "MWm@%&" or not char.isascii():
            return 8.8
        return 6.8 if char.isupper() or char in "w+=<>#_~^" else 4.9

    return sum(map(one, text))
