"""A network drawn on a ring. Names stand outside it and lines stay inside, so no line crosses a name."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cml_core.plotting import HIDDEN, Panel, Spec, lines, markers
from cml_core.plotting.graph_layout import ring_positions
from cml_core.plotting.theme import CLEAR, HIGHLIGHT, INK, MUTED, NEGATIVE, POSITIVE, fade, text_box, wrapped

CAUSE = "#8172d5"
_CROWDED = 40  # labels, beyond which the type is small and names do not wrap
_STRONGEST = np.log(50)  # the log odds ratio of the widest line
_WIDTH_STEPS = 8
_LEAST_LOADING = 0.15
_MOST_SPOKES = 24
_NAME_GAP = "\u00a0\u00a0"


class Link(NamedTuple):
    first: int
    second: int
    log_odds: float
    hover: str = ""


class Hub(NamedTuple):
    """Something that moves several labels, with its `loadings` by label."""

    mark: str
    kind: str
    loadings: dict[int, float]
    symbol: str = "diamond"
    colour: str = CAUSE


@dataclass(frozen=True)
class Ring:
    """`labels` run clockwise from the top. A click on a line reports its two labels."""

    labels: Sequence[int]
    names: Sequence[str]
    """Of all labels, shown or not."""
    groups: Sequence[Sequence[int]] = ()
    clicks: dict[int, list[int]] = field(default_factory=dict)
    """The pair that a click on each label reports."""
    least_width: float = 240

    def draw(self, links: Sequence[Link], hubs: Sequence[Hub] = (), marked: Sequence[Link] = ()) -> Panel:
        is_crowded = len(self.labels) > _CROWDED
        size = 10 if is_crowded else 13
        captions = [wrapped(self.names[label], 60 if is_crowded else 22) for label in self.labels]
        boxes = [text_box(caption + _NAME_GAP, size) for caption in captions]
        name_width = max(box.width for box in boxes) + 12
        line_height = max(box.height for box in boxes) + (0 if is_crowded else 4)
        side = (len(self.labels) + 1) // 2
        height = max(side * line_height, min(130 + 45 * side, 430))
        ring_width = max(self.least_width, 0.4 * height)
        reach = 1 + 2 * name_width / ring_width

        traces = [*self._bands(is_crowded), *self._marks(marked)]
        traces += [trace for hub in hubs for trace in self._spokes(hub)]
        traces += self._links(links, 0.6 if is_crowded else 1)
        traces += [self._hub(hub) for hub in hubs]
        traces.append(self._nodes(captions, size, 6 if is_crowded else 11))
        named = set()
        for trace in traces:
            trace["showlegend"] = bool(trace.get("name")) and trace["name"] not in named
            named.add(trace.get("name"))
        layout = {
            "xaxis": HIDDEN | {"range": [-reach, reach]},
            "yaxis": HIDDEN | {"range": [-1.02, 1.02]},
            "hovermode": "closest",
            "legend": {"itemclick": False, "itemdoubleclick": False, "itemsizing": "constant"},
        }
        return Panel(traces, layout, ring_width + 2 * name_width, height)

    @property
    def _points(self) -> dict[int, np.ndarray]:
        return dict(zip(self.labels, ring_positions(len(self.labels)), strict=True))

    def _curves(self, links: Sequence[Link], steps: int = 13) -> np.ndarray:
        """Bow each line towards the middle, so that those between neighbours stand clear of the ring."""
        points = self._points
        ends = np.array([[points[link.first], points[link.second]] for link in links]).reshape(-1, 2, 1, 2)
        first, second = ends[:, 0], ends[:, 1]
        length = np.linalg.norm(second - first, axis=-1, keepdims=True)
        control = (first + second) / 2 * (0.95 - 0.5 * np.minimum(length, 1))
        along = np.linspace(0, 1, steps)[:, None]
        return (1 - along) ** 2 * first + 2 * along * (1 - along) * control + along**2 * second

    def _links(self, links: Sequence[Link], scale: float) -> list[Spec]:
        """Draw a trace for each width and colour, since one for each link is slow, and points to click."""
        log_odds = np.array([link.log_odds for link in links])
        looks = np.sign(log_odds) * np.ceil(_WIDTH_STEPS * np.minimum(abs(log_odds) / _STRONGEST, 1))
        curves = self._curves(links)
        traces = []
        for look in sorted(set(looks) - {0}, key=abs):
            colour = fade(POSITIVE if look > 0 else NEGATIVE, min(0.4 + 0.12 * abs(look), 0.9))
            name = "Go together" if look > 0 else "Avoid each other"
            traces.append(_path(curves[looks == look], colour, scale * (0.3 + abs(look)), name=name))
        handles = curves[:, 3:-3:2]
        each = [link for link in links for _ in range(handles.shape[1])]
        x, y = handles.reshape(-1, 2).round(3).T.tolist()
        pointing: Spec = {
            "customdata": [[link.first, link.second] for link in each],
            "hovertext": [link.hover for link in each],
            "hovertemplate": "%{hovertext}<extra></extra>",
        }
        return [*traces, markers(x, y, "", CLEAR, **pointing)]

    def _marks(self, marked: Sequence[Link]) -> list[Spec]:
        """Put a glow behind the marked links. One of no strength is a dotted line."""
        return [
            _path(self._curves([link]), fade(HIGHLIGHT, 0.3), 16)
            if link.log_odds
            else _path(self._curves([link]), HIGHLIGHT, 2, dash="dot")
            for link in marked
        ]

    def _bands(self, is_crowded: bool) -> list[Spec]:
        points = self._points
        runs = ([points[label] for label in self.labels if label in group] for group in self.groups)
        arcs = [np.array(run) for run in runs if len(run) > 1]
        return [_path(arcs, fade(MUTED, 0.22), 11 if is_crowded else 16, name="Stable group")] if arcs else []

    def _moved(self, hub: Hub) -> dict[int, float]:
        shown = [label for label in self.labels if abs(hub.loadings.get(label, 0)) >= _LEAST_LOADING]
        strongest = sorted(shown, key=lambda label: -abs(hub.loadings[label]))[:_MOST_SPOKES]
        return {label: hub.loadings[label] for label in strongest}

    def _centre(self, hub: Hub) -> np.ndarray:
        """Place a hub among the labels that it moves most."""
        points = self._points
        moved = self._moved(hub)
        if not moved:
            return np.zeros(2)
        return 0.6 * np.average(
            [points[label] for label in moved], axis=0, weights=np.square(list(moved.values()))
        )

    def _spokes(self, hub: Hub) -> list[Spec]:
        points = self._points
        centre = self._centre(hub)
        return [
            _path(
                [np.array([centre, points[label]])],
                fade(hub.colour, 0.4),
                min(0.4 + 2.5 * abs(loading), 5),
                dash="solid" if loading > 0 else "dot",
            )
            for label, loading in self._moved(hub).items()
        ]

    def _hub(self, hub: Hub) -> Spec:
        x, y = self._centre(hub).tolist()
        text = {"mode": "markers+text", "text": [hub.mark], "textfont": {"color": "white", "size": 14}}
        hover = {"hoverinfo": "name", "hovertemplate": None}
        return markers([x], [y], hub.kind, hub.colour, hub.symbol, 30, **text, **hover)

    def _nodes(self, captions: list[str], size: int, dot: int) -> Spec:
        x, y = ring_positions(len(self.labels)).round(3).T.tolist()
        text: Spec = {
            "mode": "markers+text",
            "text": [_padded(caption, across >= 0) for caption, across in zip(captions, x, strict=True)],
            "textposition": ["middle right" if across >= 0 else "middle left" for across in x],
            "textfont": {"size": size},
            "customdata": [self.clicks.get(label, [label, label]) for label in self.labels],
            "hovertemplate": "%{text}<extra></extra>",
        }
        return markers(x, y, "", INK, size=dot, **text)


def _padded(caption: str, is_right: bool) -> str:
    return "<br>".join(_NAME_GAP + line if is_right else line + _NAME_GAP for line in caption.split("<br>"))


def _path(curves: Sequence[np.ndarray] | np.ndarray, colour: str, width: float, **more: str) -> Spec:
    """Draw several curves, each (points, 2), as one trace."""
    gap = [[np.nan, np.nan]]
    x, y = np.vstack([part for curve in curves for part in (curve, gap)]).round(3).T.tolist()
    return lines(x, y, colour, width, **more)
