"""New rows' label probabilities."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from cml_core._plotting import theme
from cml_core.inspection._prediction.prediction import Predictions

MOST_LABELS = 16


def probability_grid(
    predictions: Predictions, rows: Sequence[int], titles: Sequence[str], selected: int, unit: str
) -> go.Figure:
    """A column for each of `rows`, and a line for each of the `MOST_LABELS` labels likeliest in them."""
    scores = predictions.scores.to_numpy()[list(rows)].T
    decided = predictions.labels.to_numpy()[list(rows)].T
    kept = np.sort(np.argsort(-(decided + scores).sum(axis=1), kind="stable")[:MOST_LABELS])
    names = list(predictions.labels.columns[kept])
    hover = [
        [
            f"{theme.plain(title)}<br>{theme.plain(name)}: {score:.2f}"
            for title, score in zip(titles, line, strict=True)
        ]
        for name, line in zip(names, scores[kept], strict=True)
    ]
    figure = theme.add_heatmap(
        go.Figure(),
        scores[kept],
        names,
        [str(row + 1) for row in rows],
        unit=unit,
        limit=1,
        diverging=False,
        text=np.where(decided[kept], "●", ""),
        hover=hover,
    )
    place = list(rows).index(selected)
    corners = {"x0": place - 0.5, "x1": place + 0.5, "y0": -0.5, "y1": len(names) - 0.5}
    figure.add_shape(type="rect", line={"color": theme.INK, "width": 2.5}, **corners)
    figure.update_xaxes(tickangle=0, tickfont_size=theme.FONT_SIZE - 1)
    figure.update_yaxes(tickfont_size=theme.FONT_SIZE - 1)
    lines = sum(theme.wrapped(name, 48).count("<br>") + 1 for name in names)
    return theme.finish(figure, x="New row", y="Label", height=max(300, 80 + 19 * lines))
