"""One row's label probabilities by several models, a line for each label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from cml_core.plotting.assembly import (
    MUTE,
    PROBABILITY,
    Spec,
    assemble,
    markers,
    names_down,
    rows_height,
    titled,
    upright,
)
from cml_core.plotting.theme import GRID, HIGHLIGHT, INK, MUTED, NEGATIVE, POSITIVE, TRUTH, fade

_STAR = 1.07  # beyond the scale, where it hides no probability
WITH_STARS = PROBABILITY | {"range": [-0.03, 1.11]}
_STYLES = ((POSITIVE, "circle"), (NEGATIVE, "square"), (HIGHLIGHT, "triangle-up"))


@dataclass(frozen=True)
class Facts:
    """What is known of a row: its labels, NaN where unknown, and their probabilities if it is simulated."""

    labels: np.ndarray
    probabilities: np.ndarray | None = None

    @property
    def is_partly_known(self) -> bool:
        return bool(np.isnan(self.labels).any() and not np.isnan(self.labels).all())

    def traces(self, shown: Sequence[int]) -> list[Spec]:
        lines, traces = np.arange(len(shown)), []
        if len(present := np.flatnonzero(self.labels[list(shown)] == 1)):
            traces.append(
                markers(np.full(len(present), _STAR), present, "Truly present", TRUTH, "star", 13) | MUTE
            )
        if len(unknown := np.flatnonzero(np.isnan(self.labels[list(shown)]))) and self.is_partly_known:
            traces.append(
                markers(np.full(len(unknown), _STAR), unknown, "Not known", MUTED, "star-open", 13) | MUTE
            )
        if self.probabilities is not None:
            known = self.probabilities[list(shown)]
            traces.append(markers(known, lines, "Simulator's truth", TRUTH, "diamond-open"))
        return traces


def label_dots(
    names: Sequence[str],
    shown: Sequence[int],
    series: Mapping[str, np.ndarray],
    facts: Facts,
    before: Mapping[str, np.ndarray] | None = None,
    sure: np.ndarray | None = None,
) -> go.Figure:
    """Up to three `series`. Those in `before` are drawn hollow, in the same colours if there are as many.

    A label that is not `sure` is faded.
    """
    lines, listed = np.arange(len(shown)), [names[label] for label in shown]
    shifts = np.linspace(-0.2, 0.2, len(series)) if len(series) > 1 else [0.0]
    before, traces = before or {}, []
    for place, (title, values) in enumerate(before.items()):
        colour, symbol, shift = (*_STYLES[place], shifts[place]) if len(before) > 1 else (INK, "circle", 0)
        traces.append(markers(values[list(shown)], lines + shift, title, colour, f"{symbol}-open"))
    if len(before) == len(series):
        for old, new, shift in zip(before.values(), series.values(), shifts, strict=True):
            traces.insert(0, _moves(old[list(shown)], new[list(shown)], lines + shift))
    for (title, values), style, shift in zip(series.items(), _STYLES, shifts, strict=False):
        traces.append(markers(values[list(shown)].tolist(), lines + shift, title, *style, size=10))
        if sure is not None:
            traces[-1]["marker"]["opacity"] = np.where(sure[list(shown)], 1, 0.25).tolist()
    layout = {
        "height": rows_height(listed, 110 + 2 * len(shown), 340),
        "xaxis": titled("Probability that the label is present", **WITH_STARS),
        "yaxis": names_down(listed, showgrid=True, gridcolor=GRID) | titled("Label"),
        "shapes": [upright(0.5)],
        "showlegend": True,
    }
    return assemble([*facts.traces(shown), *traces], layout)


def _moves(old: np.ndarray, new: np.ndarray, lines: np.ndarray) -> Spec:
    gaps = np.full(len(lines), np.nan)
    x, y = np.column_stack([old, new, gaps]).ravel(), np.column_stack([lines, lines, gaps]).ravel()
    line = {"color": fade(MUTED, 0.6), "width": 3}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line, "showlegend": False} | MUTE


def likeliest_labels(series: Sequence[np.ndarray], facts: Facts, most: int = 16) -> list[int]:
    """The labels that are present or that some series thinks likely, in file order."""
    interest = np.nan_to_num(series).max(axis=0) + (facts.labels == 1)
    return sorted(np.argsort(-interest, kind="stable")[:most].tolist())
