"""Figures that are complete in Python, so that a page, a notebook, a report and a saved file show the same.

Write a `Panel` of plain dictionaries, or take one from `heatmap`; join several with `grid`; and finish
with `assemble`. Colours and the escaping of users' text are in `theme`.
"""

from cml_core.plotting import theme
from cml_core.plotting.axes import HIDDEN, PROBABILITY, names_across, names_down, titled
from cml_core.plotting.figure import Panel, assemble, grid, spec_of
from cml_core.plotting.marks import MUTE, Spec, lines, markers, merged, note, upright
from cml_core.plotting.matrix import cell_outline, heatmap, label_matrix

__all__ = [
    "HIDDEN",
    "MUTE",
    "PROBABILITY",
    "Panel",
    "Spec",
    "assemble",
    "cell_outline",
    "grid",
    "heatmap",
    "label_matrix",
    "lines",
    "markers",
    "merged",
    "names_across",
    "names_down",
    "note",
    "spec_of",
    "theme",
    "titled",
    "upright",
]
