"""One row's inference, animated: the probabilities, the terms of each update and the objective."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import plotly.graph_objects as go

from cml_core.inspection._mean_field.steps import Run, Terms
from cml_core.plotting import player
from cml_core.plotting.assembly import (
    HIDDEN,
    Spec,
    assemble,
    markers,
    names_down,
    note,
    rows_height,
    titled,
    upright,
)
from cml_core.plotting.label_dots import WITH_STARS, Facts
from cml_core.plotting.theme import GRID, HIGHLIGHT, INK, MUTED, NEGATIVE, POSITIVE, fade, plain

_ON_DISPLAY = {"xaxis": "x4", "yaxis": "y4"}
_ALONE, _NOW = 2.7, 4.5
_HEIGHT = 2.0
# The display's segments a to g, each from one corner to the next.
_CORNERS = np.array([(0, 2), (1, 2), (1, 1), (1, 0), (0, 0), (0, 1)], float)
_ENDS = _CORNERS[[(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 0), (5, 2)], :]
_SHORTENED = 0.88 * _ENDS + 0.12 * _ENDS[:, ::-1]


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
        """It opens on the last frame, which is the result."""
        frames = [self._frame(number) for number in range(len(self._moments))]
        last = frames[-1]
        layout = self._axes() | last["layout"]
        layout["sliders"] = player.slider([str(step) for step, _ in self._moments], len(frames) - 1)
        return assemble([*last["data"], *self._still()], layout, frames)

    @cached_property
    def _moments(self) -> list[tuple[int, Terms | None]]:
        """Each frame's step and terms. Where no single label moves, they are those of the most moved."""
        run, steps = self.run, self.run.steps_to_show(self.shown, self.by_sweep)

        def terms(step: int, whole_sweep: bool) -> Terms | None:
            is_summary = whole_sweep and step
            return run.terms(run.step_of(run.place(step)[0], run.most_moved()) if is_summary else step)

        end = len(run.states) - 1
        return [*((step, terms(step, self.by_sweep)) for step in steps), (end, terms(end, True))]

    @cached_property
    def _lines(self) -> list[str]:
        hidden = len(self.names) - len(self.shown)
        return [self.names[label] for label in self.shown] + [f"the other {hidden}"] * bool(hidden)

    def _pulls(self, terms: Terms | None) -> np.ndarray:
        pulls = np.zeros(len(self.names)) if terms is None else terms.pulls
        listed = pulls[list(self.shown)]
        return np.append(listed, pulls.sum() - listed.sum())[: len(self._lines)]

    def _caption(self, number: int) -> str:
        step, terms = self._moments[number]
        sweep, label = self.run.place(step)
        if not step:
            return "<b>Start.</b> No label has been updated yet."
        if number == len(self._moments) - 1:
            lead = (
                f"<b>{'Settled' if self.run.inference.converged[0] else 'Stopped'} after sweep {sweep}.</b>"
            )
        else:
            lead = f"<b>{'After sweep' if self.by_sweep else 'Sweep'} {sweep}.</b>"
        if terms is None:
            if self.by_sweep or number == len(self._moments) - 1:
                return lead
            old, new = self.run.states[step - 1 : step + 1, label]
            return f"{lead} {plain(self.names[label])}: from {old:.2f} to <b>{new:.2f}</b>"
        pulled = round(terms.total, 2) - round(terms.own, 2)  # so that the rounded figures add up
        sign = "−" if pulled < 0 else "+"
        added = f"{terms.own:.2f} from its own model {sign} {abs(pulled):.2f} from its pairs"
        result = f"<b>{terms.probability:.2f}</b>"
        if terms.is_log_odds:
            added, result = f"log odds of {added}", f"{terms.total:.2f}, a probability of {result}"
        elif abs(terms.total - terms.probability) > 0.005:
            result = f"{terms.total:.2f}, clipped to {result}"
        return f"{lead} {plain(self.names[terms.label])}: {added} = {result}"

    def _frame(self, number: int) -> Spec:
        step, terms = self._moments[number]
        state, pulls = self.run.states[step], self._pulls(terms)
        bar = {"type": "bar", "orientation": "h", "showlegend": False, "width": 0.66}
        data = [
            bar
            | {
                "x": state[list(self.shown)].round(4).tolist(),
                "marker": {"color": [fade(POSITIVE if state[i] > 0.5 else MUTED, 0.55) for i in self.shown]},
                "hovertemplate": "%{x:.3f}<extra></extra>",
            },
            bar
            | {
                "x": pulls.round(5).tolist(),
                "marker": {"color": [POSITIVE if pull > 0 else NEGATIVE for pull in pulls]},
                "hovertemplate": "%{x:+.3f}<extra></extra>",
                "xaxis": "x2",
            },
            markers(
                [step / len(state)],
                [float(self.run.objective[step])],
                "Now",
                HIGHLIGHT,
                xaxis="x3",
                yaxis="y3",
                showlegend=False,
                cliponaxis=False,
                hovertemplate="%{y:.4g}<extra></extra>",
            ),
        ]
        if self.pixels is not None:
            data.append(_segments(state > 0.5, _NOW) | _ON_DISPLAY)
        is_single = step and not self.by_sweep and number < len(self._moments) - 1
        active = terms.label if terms else self.run.place(step)[1] if is_single else None
        layout = {
            "annotations": [
                note(self._caption(number), 0, 1, xanchor="left", yshift=28, font={"color": INK, "size": 15}),
                *self._titles(),
            ],
            "shapes": [upright(0.5), self._band(active)],
            "updatemenus": player.buttons(number, len(self._moments), 900 if self.by_sweep else 600),
        }
        return {"name": str(number), "data": data, "layout": layout}

    def _band(self, label: int | None) -> Spec:
        line = self.shown.index(label) if label in self.shown else 0
        place = {"xref": "paper", "x0": 0, "x1": 0.7, "y0": line - 0.5, "y1": line + 0.5, "layer": "below"}
        look = {"fillcolor": fade(HIGHLIGHT, 0.16), "line": {"width": 0}, "visible": label in self.shown}
        return {"type": "rect", **place, **look}

    def _titles(self) -> list[Spec]:
        if self.pixels is None:
            return []
        centres = {"Image": 1, "Alone" if self.run.field else "Start": _ALONE + 0.5, "Now": _NOW + 0.5}
        return [note(title, x, _HEIGHT, xref="x4", yref="y4", yshift=6) for title, x in centres.items()]

    def _still(self) -> list[Spec]:
        run, shown, lines = self.run, list(self.shown), np.arange(len(self.shown))
        sweeps = np.arange(len(run.states)) / len(self.names)
        traces = [
            *self.facts.traces(shown),
            markers(run.before[shown], lines, "Own model" if run.field else "Start", INK, "circle-open"),
            {
                "type": "scatter",
                "mode": "lines",
                "x": sweeps,
                "y": run.objective,
                "xaxis": "x3",
                "yaxis": "y3",
            }
            | {
                "line": {"color": MUTED, "shape": "hv"},
                "showlegend": False,
                "hoverinfo": "skip",
                "zorder": -1,
            },
        ]
        for title, answer in self.answers.items():
            traces.append(markers(answer[shown], lines, title, HIGHLIGHT, "triangle-up"))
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
        reach = 1.1 * max(abs(self._pulls(terms)).max() for _, terms in self._moments) or 1
        unit = "log odds" if field and field.is_kl else "probability"
        objective = (
            "Distance from rest" if field is None else "KL, less log Z" if field.is_kl else "Divergence"
        )
        pull_axis = titled(
            f"Pull on the shaded label ({unit})",
            domain=[0.46, 0.7] if field else [0.71, 0.72],
            range=[-reach, reach],
            anchor="y",
        )
        return {
            "height": rows_height(self._lines, 160, 390),
            "margin": {"t": 96, "autoexpand": True},
            "legend": {"y": 1, "x": 0},
            "showlegend": True,
            "xaxis": titled("Probability", domain=[0, 0.42 if field else 0.7], **WITH_STARS),
            "yaxis": names_down(self._lines) | titled("Label"),
            "xaxis2": pull_axis
            | {"visible": field is not None, "nticks": 5, "zeroline": True, "zerolinecolor": MUTED},
            "xaxis3": titled("Sweeps", domain=[0.8, 1], anchor="y3", rangemode="tozero", zeroline=False),
            "yaxis3": titled(
                objective, domain=[0, 1 if self.pixels is None else 0.55], anchor="x3", nticks=4
            ),
            "xaxis4": HIDDEN | {"domain": [0.75, 1], "anchor": "y4", "range": [0, _NOW + 1.2]},
            "yaxis4": HIDDEN
            | {"domain": [0.62, 1], "anchor": "x4", "range": [-0.15, 2.15], "scaleanchor": "x4"},
        }


def _picture(pixels: np.ndarray) -> Spec:
    """As tall as a display, with its left edge at 0."""
    size = _HEIGHT / len(pixels)
    place = {"x0": size / 2, "dx": size, "y0": _HEIGHT - size / 2, "dy": -size}
    scale = [[0, fade(MUTED, 0.1)], [1, INK]]
    return {
        "type": "heatmap",
        "z": pixels,
        "colorscale": scale,
        "showscale": False,
        "hoverinfo": "skip",
        **place,
    }


def _segments(lit: np.ndarray, left: float, colour: str = POSITIVE) -> Spec:
    """The segments marked in `lit`, as one trace."""
    points = [point for ends in _SHORTENED[np.asarray(lit, bool)].tolist() for point in (*ends, None)]
    return {
        "type": "scatter",
        "mode": "lines",
        "x": [point and left + point[0] for point in points] or [None],
        "y": [point and point[1] for point in points] or [None],
        "line": {"color": colour, "width": 7},
        "hoverinfo": "skip",
        "showlegend": False,
    }
