"""One row's label probabilities by several models, a line for each label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from cml_core.plotting.axes import PROBABILITY, names_down, titled
from cml_core.plotting.figure import Panel, assemble
from cml_core.plotting.marks import MUTE, Spec, lines, markers, upright
from cml_core.plotting.theme import HIGHLIGHT, INK, MUTED, NEGATIVE, POSITIVE, TRUTH, fade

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
        """Mark the truth on the lines of the `shown` labels."""
        labels = self.labels[list(shown)]
        traces = []
        if (labels == 1).any():
            traces.append(_stars(labels == 1, "Truly present", TRUTH, "star"))
        if self.is_partly_known and np.isnan(labels).any():
            traces.append(_stars(np.isnan(labels), "Not known", MUTED, "star-open"))
        if self.probabilities is not None:
            known = self.probabilities[list(shown)]
            traces.append(markers(known, np.arange(len(shown)), "Simulator's truth", TRUTH, "diamond-open"))
        return traces


def _stars(is_marked: np.ndarray, name: str, colour: str, symbol: str) -> Spec:
    rows = np.flatnonzero(is_marked)
    return markers(np.full(len(rows), _STAR), rows, name, colour, symbol, 13) | MUTE


def label_dots(
    names: Sequence[str],
    shown: Sequence[int],
    series: Mapping[str, np.ndarray],
    facts: Facts,
    before: Mapping[str, np.ndarray] | None = None,
    sure: np.ndarray | None = None,
) -> go.Figure:
    """Draw up to three `series`. Those in `before` are hollow, in the same colours if there are as many.

    A label that is not `sure` is faded.
    """
    shown = list(shown)
    before = before or {}
    shifts = np.linspace(-0.2, 0.2, len(series)) if len(series) > 1 else np.zeros(1)
    levels = np.arange(len(shown)) + shifts[:, None]
    opacity = 1 if sure is None else np.where(sure[shown], 1, 0.25).tolist()

    traces = facts.traces(shown)
    if len(before) == len(series):
        for old, new, level in zip(before.values(), series.values(), levels, strict=True):
            traces.append(_moves(old[shown], new[shown], level))
    for place, (title, values) in enumerate(before.items()):
        colour, symbol = _STYLES[place] if len(before) > 1 else (INK, "circle")
        level = levels[place] if len(before) > 1 else np.arange(len(shown))
        traces.append(markers(values[shown], level, title, colour, f"{symbol}-open"))
    for (title, values), style, level in zip(series.items(), _STYLES, levels, strict=False):
        dots = markers(values[shown].tolist(), level, title, *style, size=10, marker={"opacity": opacity})
        traces.append(dots)
    layout = {
        "xaxis": titled("Probability of the label", **WITH_STARS),
        "yaxis": names_down([names[label] for label in shown], showgrid=True),
        "shapes": [upright(0.5)],
    }
    return assemble(Panel(traces, layout, width=220))


def _moves(old: np.ndarray, new: np.ndarray, level: np.ndarray) -> Spec:
    gaps = np.full(len(level), np.nan)
    x = np.column_stack([old, new, gaps]).ravel()
    y = np.column_stack([level, level, gaps]).ravel()
    return lines(x, y, fade(MUTED, 0.6), width=3)


def likeliest_labels(series: Sequence[np.ndarray], facts: Facts, most: int = 16) -> list[int]:
    """Choose the labels that are present or that some series thinks likely, in file order."""
    interest = np.nan_to_num(series).max(axis=0) + (facts.labels == 1)
    return sorted(np.argsort(-interest, kind="stable")[:most].tolist())
