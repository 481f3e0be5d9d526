"""A value for each two labels, faded where it could be noise."""

from collections.abc import Sequence

import numpy as np

from cml_core.plotting.assembly import Spec, heatmap, matrix_height

_FADED = 0.15


def label_matrix(
    values: np.ndarray,
    sure: np.ndarray,
    hover: Sequence[Sequence[str]],
    names: Sequence[str],
    shown: Sequence[int],
    cell: Sequence[int],
    unit: str | None = None,
) -> tuple[list[Spec], Spec]:
    """The traces and layout for the `shown` labels. Only sure cells get their number, and NaN stays blank.

    `hover` covers those labels alone. A click reports the positions of a cell's labels in `names`.
    """
    listed, block = [names[label] for label in shown], np.ix_(shown, shown)
    values, sure = values[block], sure[block]
    sizes = abs(np.nan_to_num(values))
    limit = float(sizes.max(initial=0, where=sure if sure.any() else True)) or 1.0
    digits = int(np.clip((2 if len(shown) <= 8 else 1) - np.floor(np.log10(limit)), 0, 2))
    row, column = map(list(shown).index, cell)
    traces, layout = heatmap(
        np.where(sure, values, _FADED * values.clip(-limit, limit)),
        listed,
        limit=limit,
        hover=hover,
        text=np.where(sure, np.char.mod(f"%.{digits}f", values), "") if len(shown) <= 16 else None,
        selected=(row, column),
        unit=unit,
    )
    traces[-1]["customdata"] = [[first, second] for first in shown for second in shown]
    return traces, layout | {"height": matrix_height(listed)}
