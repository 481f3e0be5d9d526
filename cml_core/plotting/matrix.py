"""The one heatmap, whose cells can be clicked."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cml_core.plotting.axes import names_across, names_down
from cml_core.plotting.figure import Panel
from cml_core.plotting.marks import Spec, merged
from cml_core.plotting.theme import DIVERGING, INK, MUTED, SEQUENTIAL, plain, text_box, text_width

_LONGEST_REPEATED = 24  # letters, beyond which a square matrix numbers its columns
_FADED = 0.15
_MOST_WITH_NUMBERS = 16
_MOST_WITH_FADED_NUMBERS = 10  # beyond which they hide the sure ones, and are slow to draw


def heatmap(
    values: ArrayLike,
    rows: Sequence[object],
    columns: Sequence[object],
    *,
    unit: str | None = None,
    limit: float | None = None,
    diverging: bool = True,
    text: ArrayLike | None = None,
    hover: Any = None,
    clicks: Sequence[Any] | None = None,
    selected: Sequence[tuple[int, int]] = (),
) -> Panel:
    """Draw a matrix with its first row on top. NaN cells stay blank.

    The colours run from -`limit` (0 if not `diverging`) to `limit`, and the heatmaps of a grid share them.
    With a `unit` there is a colour bar. `text` is written in the cells and `hover` is shown under the
    pointer; both are matrices of Plotly's HTML. A click reports `[row, column]`, or that cell's entry of
    `clicks`, which runs row by row. The `selected` cells are outlined.
    """
    matrix = np.asarray(values, dtype=float)
    limit = limit or float(np.abs(np.nan_to_num(matrix)).max(initial=0)) or 1.0
    gap = 2 if max(matrix.shape) <= 30 else 0
    colours = {"type": "heatmap", "z": matrix, "coloraxis": "coloraxis", "xgap": gap, "ygap": gap}

    # A heatmap reports no clicks, so points lie over it, with or without text, and the nearest answers.
    cells = np.indices(matrix.shape).reshape(2, -1)
    hover = _usual_hover(matrix, rows, columns, unit or "Value") if hover is None else hover
    targets: Spec = {
        "type": "scatter",
        "mode": "text",
        "x": cells[1],
        "y": cells[0],
        "customdata": cells.T.tolist() if clicks is None else list(clicks),
        "hovertext": [each for line in hover for each in line],
        "hoverinfo": "text",
        "showlegend": False,
    }
    width = 120.0
    if text is not None:
        written = np.ravel(text).tolist()
        size = 13 if max(matrix.shape) <= 8 else 11
        targets |= {"text": written, "textfont": {"size": size}}
        width = len(columns) * (max(text_box(each, size).width for each in written) + 6)

    if list(rows) == list(columns) and max(map(text_width, rows), default=0) > _LONGEST_REPEATED:
        columns = range(1, len(rows) + 1)
        rows = [f"{name}\u00a0·\u00a0{number}" for name, number in zip(rows, columns, strict=True)]
    layout = {
        "xaxis": names_across(columns),
        "yaxis": names_down(rows),
        "shapes": [cell_outline(*cell) for cell in selected],
        "hovermode": "closest",
        "hoverdistance": -1,
        "coloraxis": {
            "colorscale": DIVERGING if diverging else SEQUENTIAL,
            "cmin": -limit if diverging else 0,
            "cmax": limit,
            "showscale": unit is not None,
            "colorbar": {"title": {"text": unit, "side": "right"}, "thickness": 12, "outlinewidth": 0},
        },
    }
    least_height = text_box(unit or "").width + 20  # for the colour bar's title
    panel = Panel([colours | {"hoverinfo": "skip"}, targets], layout, width)
    return panel._replace(height=max(panel.size()[1], least_height))


def cell_outline(row: int, column: int, colour: str = INK) -> Spec:
    """Draw a frame round one cell."""
    corners = {"x0": column - 0.5, "x1": column + 0.5, "y0": row - 0.5, "y1": row + 0.5}
    return {"type": "rect", "line": {"color": colour, "width": 2.5}, **corners}


def _usual_hover(
    matrix: np.ndarray, rows: Sequence[object], columns: Sequence[object], unit: str
) -> list[list[str]]:
    across = [plain(name) for name in columns]
    return [
        [
            f"{row} × {column}" + ("" if math.isnan(value) else f"<br>{unit}: {value:.3g}")
            for column, value in zip(across, line, strict=True)
        ]
        for row, line in zip(map(plain, rows), matrix.tolist(), strict=True)
    ]


def label_matrix(
    values: np.ndarray,
    sure: np.ndarray,
    hover: Sequence[Sequence[str]],
    names: Sequence[str],
    shown: Sequence[int],
    cell: Sequence[int],
    least_limit: float = 0,
) -> Panel:
    """Draw a value for each two of the `shown` labels. A cell that is not `sure` is faded.

    The colours reach at least to `least_limit`, so that a matrix of slight values looks slight.
    `hover` covers the shown labels alone. `cell`, and what a click reports, are positions in `names`.
    """
    block = np.ix_(shown, shown)
    values = values[block]
    sure = sure[block]
    sizes = abs(np.nan_to_num(values))
    limit = float((sizes[sure] if sure.any() else sizes).max(initial=least_limit)) or 1.0
    figures = 3 if len(shown) <= 8 else 2
    decimals = int(np.clip(figures - 1 - np.floor(np.log10(limit)), 0, 2))
    written = values if len(shown) <= _MOST_WITH_FADED_NUMBERS else np.where(sure, values, np.nan)
    numbers = [
        "" if math.isnan(value) else f"{value:z.{decimals}f}".replace("-", "−") for value in written.flat
    ]
    listed = [names[label] for label in shown]
    panel = heatmap(
        np.where(sure, values, _FADED * values.clip(-limit, limit)),
        listed,
        listed,
        limit=limit,
        text=numbers if len(shown) <= _MOST_WITH_NUMBERS else None,
        hover=hover,
        clicks=[[first, second] for first in shown for second in shown],
        selected=[(list(shown).index(cell[0]), list(shown).index(cell[1]))],
    )
    # By font and not by HTML, which Plotly would parse cell by cell.
    font = {
        "color": np.where(sure, INK, MUTED).ravel().tolist(),
        "weight": np.where(sure, 700, 400).ravel().tolist(),
    }
    colours, targets = panel.traces
    return panel._replace(traces=[colours, merged(targets, {"textfont": font})])
