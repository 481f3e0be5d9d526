"""One row's inference, animated: the probabilities, the terms of each update and the objective."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from cml_core.inspection._mean_field.steps import Run, Terms
from cml_core.plotting import (
    HIDDEN,
    Panel,
    Spec,
    assemble,
    lines,
    markers,
    names_down,
    note,
    player,
    titled,
    upright,
)
from cml_core.plotting.label_dots import WITH_STARS, Facts
from cml_core.plotting.theme import GRID, HIGHLIGHT, INK, MUTED, NEGATIVE, POSITIVE, fade, plain
from cml_core.wording import short_names

_ON_OBJECTIVE = {"xaxis": "x3", "yaxis": "y3"}
_ON_DISPLAY = {"xaxis": "x4", "yaxis": "y4"}
_LABELS_END = 0.66  # the share of the width that the probabilities and the pulls take

# On the display's axes: the left edges of the two digits, and their height.
_ALONE = 2.7
_NOW = 4.5
_HEIGHT = 2.0
# The segments a to g, each from one corner to the next.
_CORNERS = np.array([(0, 2), (1, 2), (1, 1), (1, 0), (0, 0), (0, 1)], float)
_ENDS = _CORNERS[[(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 0), (5, 2)], :]
_SHORTENED = 0.88 * _ENDS + 0.12 * _ENDS[:, ::-1]


class _Moment(NamedTuple):
    """What one frame shows."""

    step: int
    heading: str
    label: int | None
    """The label that is shaded."""
    terms: Terms | None


@dataclass(frozen=True)
class Animation:
    run: Run
    names: Sequence[str]
    shown: Sequence[int]
    facts: Facts
    by_sweep: bool = False
    pixels: np.ndarray | None = None
    """The row's picture, if its labels are the seven segments of a display."""
    answers: Mapping[str, np.ndarray] = field(default_factory=dict)
    """The model's final probabilities by their title, where they are not mean field's."""

    def figure(self) -> go.Figure:
        """Draw the animation. It opens on its last frame, which is the result."""
        frames = [self._frame(number) for number in range(len(self._moments))]
        last = frames[-1]
        slider = player.slider([str(moment.step) for moment in self._moments], len(frames) - 1)
        layout = self._axes() | last["layout"] | {"sliders": slider}
        # The legend must keep to one line, under the caption.
        width = 560 if self.answers or self.facts.is_partly_known else 470
        height = max(200, 20 * len(self._rows))
        return assemble(Panel([*last["data"], *self._still()], layout, width=width, height=height), frames)

    @cached_property
    def _moments(self) -> list[_Moment]:
        run = self.run
        moments = [_Moment(0, "Start.", None, None)]
        for step in run.steps_to_show(self.shown, self.by_sweep)[1:]:
            sweep, label = run.place(step)
            if self.by_sweep:
                moments.append(self._after_sweep(step, "After"))
            else:
                moments.append(_Moment(step, f"Sweep {sweep}.", label, run.terms(step)))
        ending = "Settled after" if run.inference.converged[0] else "Stopped after"
        return [*moments, self._after_sweep(len(run.states) - 1, ending)]

    def _after_sweep(self, step: int, word: str) -> _Moment:
        """Sum up a sweep. No single label moves, so it shows the terms of the one that moved most."""
        sweep, _ = self.run.place(step)
        terms = self.run.terms(self.run.step_of(sweep, self.run.most_moved()))
        return _Moment(step, f"{word} sweep {sweep}.", terms.label if terms else None, terms)

    @cached_property
    def _rows(self) -> list[str]:
        rows = [self.names[label] for label in self.shown]
        if hidden := len(self.names) - len(self.shown):
            rows.append(f"the other {hidden}")
        return rows

    @cached_property
    def _short_names(self) -> list[str]:
        return short_names(self.names, 44)

    def _pulls(self, terms: Terms | None) -> np.ndarray:
        pulls = np.zeros(len(self.names)) if terms is None else terms.pulls
        listed = pulls[list(self.shown)]
        return np.append(listed, pulls.sum() - listed.sum())[: len(self._rows)]

    def _caption(self, moment: _Moment) -> str:
        step, heading, label, terms = moment
        if label is None:
            return f"<b>{heading}</b>" if step else f"<b>{heading}</b> No label has been updated yet."
        lead = f"<b>{heading}</b> {plain(self._short_names[label])}:<br>"
        if terms is None:
            old, new = self.run.states[step - 1 : step + 1, label]
            return f"{lead}from {old:.2f} to <b>{new:.2f}</b>"
        pulled = round(terms.total, 2) - round(terms.own, 2)  # so that the rounded figures add up
        sign = "−" if pulled < 0 else "+"
        added = f"{terms.own:.2f} from its own model {sign} {abs(pulled):.2f} from its pairs"
        result = f"<b>{terms.probability:.2f}</b>"
        if terms.is_log_odds:
            return f"{lead}log odds {added} = {terms.total:.2f}, so Q = {result}"
        if abs(terms.total - terms.probability) > 0.005:
            return f"{lead}{added} = {terms.total:.2f}, clipped to {result}"
        return f"{lead}{added} = {result}"

    def _frame(self, number: int) -> Spec:
        moment = self._moments[number]
        state = self.run.states[moment.step]
        pulls = self._pulls(moment.terms)
        bar = {"type": "bar", "orientation": "h", "width": 0.66}
        probabilities = {
            "x": state[list(self.shown)].round(4).tolist(),
            "marker": {"color": [fade(POSITIVE if state[i] > 0.5 else MUTED, 0.55) for i in self.shown]},
            "hovertemplate": "%{x:.3f}<extra></extra>",
        }
        pull_bars = {
            "x": pulls.round(5).tolist(),
            "marker": {"color": [POSITIVE if pull > 0 else NEGATIVE for pull in pulls]},
            "hovertemplate": "%{x:+.3f}<extra></extra>",
            "xaxis": "x2",
        }
        now = markers([moment.step / len(state)], [float(self.run.objective[moment.step])], "", HIGHLIGHT)
        now |= {"cliponaxis": False, "hovertemplate": "%{y:.4g}<extra></extra>"}
        data = [bar | probabilities, bar | pull_bars, now | _ON_OBJECTIVE]
        if self.pixels is not None:
            data.append(_segments(state > 0.5, _NOW) | _ON_DISPLAY)
        caption = note(self._caption(moment), 0, 1, xanchor="left", align="left", yshift=28)
        layout = {
            "annotations": [caption, *self._display_titles()],
            "shapes": [upright(0.5), self._band(moment.label)],
            "updatemenus": player.buttons(number, len(self._moments), 900 if self.by_sweep else 600),
        }
        return {"name": str(number), "data": data, "layout": layout}

    def _band(self, label: int | None) -> Spec:
        row = self.shown.index(label) if label in self.shown else 0
        place = {"xref": "paper", "x0": 0, "x1": _LABELS_END, "y0": row - 0.5, "y1": row + 0.5}
        look = {"fillcolor": fade(HIGHLIGHT, 0.16), "line": {"width": 0}, "layer": "below"}
        return {"type": "rect", "visible": label in self.shown, **place, **look}

    def _display_titles(self) -> list[Spec]:
        if self.pixels is None:
            return []
        centres = {"Image": 1, "Alone" if self.run.field else "Start": _ALONE + 0.5, "Now": _NOW + 0.5}
        return [note(title, x, _HEIGHT, xref="x4", yref="y4", yshift=5) for title, x in centres.items()]

    def _still(self) -> list[Spec]:
        """Draw what is the same in every frame."""
        run = self.run
        shown = list(self.shown)
        rows = np.arange(len(shown))
        sweeps = np.arange(len(run.states)) / len(self.names)
        traces = [
            *self.facts.traces(shown),
            markers(run.before[shown], rows, "Own model" if run.field else "Start", INK, "circle-open"),
            lines(sweeps, run.objective, MUTED, 2, line={"shape": "hv"}, zorder=-1) | _ON_OBJECTIVE,
        ]
        for title, answer in self.answers.items():
            traces.append(markers(answer[shown], rows, title, HIGHLIGHT, "triangle-up"))
        if self.pixels is not None:
            display = [
                _picture(self.pixels),
                *(_segments(np.ones(7), left, GRID) for left in (_ALONE, _NOW)),
                _segments(run.before > 0.5, _ALONE, MUTED),
            ]
            traces += [trace | _ON_DISPLAY for trace in display]
        return traces

    def _axes(self) -> Spec:
        field = self.run.field
        objective = "From rest"
        if field is not None:
            objective = "KL − log Z" if field.is_kl else "Divergence"
        unit = "log odds" if field and field.is_kl else "probability"
        reach = 1.1 * max(abs(self._pulls(moment.terms)).max() for moment in self._moments) or 1
        pulls = titled(f"Pull ({unit})", range=[-reach, reach], nticks=4, visible=field is not None)
        return {
            "margin": {"t": player.ABOVE + 16},  # with the room for a legend, this holds the controls
            "legend": {"y": 1, "font": {"size": 12}},
            "xaxis": titled("Probability", domain=[0, 0.37 if field else _LABELS_END], **WITH_STARS),
            "yaxis": names_down(self._rows),
            "xaxis2": pulls | {"domain": [0.41 if field else _LABELS_END - 0.01, _LABELS_END], "anchor": "y"},
            "xaxis3": titled("Sweeps", domain=[0.82, 1], anchor="y3", rangemode="tozero", zeroline=False),
            "yaxis3": titled(
                objective, domain=[0, 1 if self.pixels is None else 0.42], anchor="x3", nticks=3
            ),
            "xaxis4": HIDDEN | {"domain": [0.7, 1], "anchor": "y4", "range": [0, _NOW + 1.2]},
            "yaxis4": HIDDEN
            | {"domain": [0.48, 0.92], "anchor": "x4", "range": [-0.15, 2.15], "scaleanchor": "x4"},
        }


def _picture(pixels: np.ndarray) -> Spec:
    """Draw a picture as tall as a display, with its left edge at 0."""
    size = _HEIGHT / len(pixels)
    place = {"x0": size / 2, "dx": size, "y0": _HEIGHT - size / 2, "dy": -size}
    look = {"colorscale": [[0, fade(MUTED, 0.1)], [1, INK]], "showscale": False, "hoverinfo": "skip"}
    return {"type": "heatmap", "z": pixels, **place, **look}


def _segments(lit: np.ndarray, left: float, colour: str = POSITIVE) -> Spec:
    """Draw the segments marked in `lit`, as one trace."""
    x: list[float | None] = [None]
    y: list[float | None] = [None]
    for (x0, y0), (x1, y1) in _SHORTENED[np.asarray(lit, bool)].tolist():
        x += [left + x0, left + x1, None]
        y += [y0, y1, None]
    return lines(x, y, colour, width=7)
