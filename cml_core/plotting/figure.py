"""The one way to build a figure: panels of plain dictionaries, sized from their text.

Plotly checks each property as it is set, which takes ten times as long as the inference being drawn. So the
app sends its figures unchecked, and the tests check them instead.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from cml_core.plotting.axes import depth, least_length
from cml_core.plotting.marks import Spec, merged, note
from cml_core.plotting.theme import AXIS_LOOK, FIGURE_LOOK, FONT_SIZE, text_box

_USUAL_HEIGHT = 260
_ROW_HEIGHT = 24  # where the rows are few enough
_MARGIN = 10
_SLACK = 6  # for the error in estimating the width of names
_PANEL_GAP = 22
_COLOUR_BAR = 80
_LEGEND_LINE = 20
_LEGEND_GAP = 15
_LEGEND_COLUMN = 160  # up to which two entries are given room side by side
_LEGEND_KEY = 46  # the symbol before a legend's entry


class Panel(NamedTuple):
    """Traces on one pair of axes, `xaxis` and `yaxis` in `layout`; or several, joined by `grid`."""

    traces: Sequence[Spec]
    layout: Spec
    width: float = 150
    """The least width of the plotting area, in pixels. Names and titles may ask for more."""
    height: float | None = None
    """The height of the plotting area. By default it follows from the named rows, if there are any."""

    def changed(self, layout: Spec) -> "Panel":
        """Apply changes to the layout."""
        return self._replace(layout=merged(self.layout, layout))

    def size(self) -> tuple[float, float]:
        """Measure the least width and the height of the plotting area."""
        across = self.layout.get("xaxis", {})
        down = self.layout.get("yaxis", {})
        rows = len(down.get("ticktext", ()))
        usual = min(rows * _ROW_HEIGHT, 2 * _USUAL_HEIGHT) + _ROW_HEIGHT if rows else _USUAL_HEIGHT
        width = max(self.width, least_length(across, is_upright=False))
        height = max(self.height or usual, least_length(down, is_upright=True))
        return width, height


class _Figure(go.Figure):
    """A figure that stays plain dictionaries until it is looked into, which the app never does.

    Building and checking Plotly's objects would take most of a page's time.
    """

    @classmethod
    def deferred(cls, spec: Spec) -> "_Figure":
        figure = cls.__new__(cls)
        figure.__dict__.update(_spec=spec, _is_deferred=True)
        return figure

    def __getattr__(self, name: str) -> Any:
        if not self.__dict__.pop("_is_deferred", False):
            raise AttributeError(f"A figure has no attribute {name!r}.")
        super().__init__(**self._spec)
        return getattr(self, name)


def spec_of(figure: go.Figure) -> Spec:
    """Give the `data`, `layout` and `frames` that `assemble` put into a figure."""
    return figure._spec


def assemble(panel: Panel, frames: Sequence[Spec] = ()) -> go.Figure:
    """Finish a figure: give it the common look, a height, and a legend above.

    It takes whatever width it is given. `layout.meta["min_width"]` is the least at which its text stays
    apart; the app and the report shrink it or scroll it below that. Ticks, axis titles, legends and colour
    bars make their own room. Other text that sticks out of the panel needs a `margin` in the layout.
    """
    width, height = panel.size()
    layout: Spec = {"xaxis": {}, "yaxis": {}} | panel.layout
    margin = dict.fromkeys("lrtb", _MARGIN) | layout.pop("margin", {})
    entries = _legend_entries(panel)
    if entries:
        width = max(width, min(len(entries), 2) * min(max(entries), _LEGEND_COLUMN), *entries)

    down = [axis for key, axis in layout.items() if key.startswith("yaxis") and _is_at_left(layout, axis)]
    left = max(margin["l"], *(depth(axis, is_upright=True) + _SLACK for axis in down))
    right = margin["r"] + (_COLOUR_BAR if _has_colour_bar(layout) else 0)
    across = [axis for key, axis in layout.items() if key.startswith("xaxis")]
    below = max(margin["b"], *(depth(axis, is_upright=False) + _SLACK for axis in across))
    legend = _legend_height(entries, width)

    fitted = {
        "height": round(margin["t"] + legend + height + below),
        "meta": {"min_width": round(left + width + right)},
        # Plotly draws everything again if it has to widen a margin, so they start at what they should need.
        "margin": {
            "l": left,
            "r": right,
            "b": below,
            "t": margin["t"] + min(legend, _LEGEND_LINE + _LEGEND_GAP),
        },
        "showlegend": bool(entries),
        "legend": {"y": 1 + (margin["t"] - _MARGIN + 2) / height},
        **{key: AXIS_LOOK for key in layout if key[1:5] == "axis"},
    }
    traces = [{"showlegend": bool(trace.get("name"))} | trace for trace in panel.traces]
    layout = merged(merged(FIGURE_LOOK, fitted), layout)
    return _Figure.deferred({"data": traces, "layout": layout, "frames": list(frames)})


def _is_at_left(layout: Spec, axis: Spec) -> bool:
    """Tell whether a y axis belongs to a panel of the first column."""
    across = layout.get(axis.get("anchor", "x").replace("x", "xaxis"), {})
    return bool(across.get("domain", [0])[0] == 0)


def _has_colour_bar(layout: Spec) -> bool:
    return "coloraxis" in layout and layout["coloraxis"].get("showscale", True)


def _legend_entries(panel: Panel) -> list[float]:
    """Measure the width of each entry."""
    if panel.layout.get("showlegend") is False:
        return []
    listed = [trace["name"] for trace in panel.traces if trace.get("name") and trace.get("showlegend", True)]
    return [_LEGEND_KEY + text_box(name, FONT_SIZE).width for name in listed]


def _legend_height(entries: Sequence[float], width: float) -> float:
    """Estimate the height. Plotly sets entries on one line if they fit, else in columns of the widest."""
    if not entries:
        return 0
    in_a_line = len(entries) if sum(entries) <= width else width // max(entries)
    return _LEGEND_GAP + _LEGEND_LINE * math.ceil(len(entries) / in_a_line)


def grid(
    panels: Sequence[Panel],
    *,
    titles: Sequence[str] = (),
    columns: int | None = None,
    share_y: bool = False,
) -> Panel:
    """Set panels side by side, in lines of `columns`. Their widths keep the proportions of their least.

    The second panel's axes become `x2` and `y2`, and so on. With `share_y`, only the first of a line shows
    its y ticks. `titles` are in Plotly's HTML. What a layout says of the whole figure applies to it all.
    """
    columns = columns or len(panels)
    if share_y:
        panels = [_sharing_y(panel, place, columns) for place, panel in enumerate(panels)]
    boxes = [text_box(title, FONT_SIZE) for title in titles]
    title_room = max((box.height + 6 for box in boxes), default=0)
    sizes = np.array([panel.size() for panel in panels])
    sizes[: len(boxes), 0] = np.maximum(sizes[: len(boxes), 0], [box.width for box in boxes])

    widths = [sizes[column::columns, 0].max() for column in range(columns)]
    heights = [sizes[start : start + columns, 1].max() for start in range(0, len(panels), columns)]
    later = [panel for place, panel in enumerate(panels) if place % columns]
    beside = max((depth(panel.layout.get("yaxis", {}), is_upright=True) for panel in later), default=0)
    below = max(depth(panel.layout.get("xaxis", {}), is_upright=False) for panel in panels)
    x_domains, width = _domains(widths, beside + _PANEL_GAP)
    y_domains, height = _domains(heights[::-1], below + title_room + _PANEL_GAP / 2)

    traces: list[Spec] = []
    layout: Spec = {"margin": {"t": _MARGIN + title_room}}
    marks: dict[str, list[Spec]] = {"annotations": [], "shapes": []}
    for place, panel in enumerate(panels):
        row, column = divmod(place, columns)
        number = str(place + 1) if place else ""
        own = dict(panel.layout)
        if titles:
            title = note(titles[place], 0.5, 1, font={"size": FONT_SIZE}, yshift=2)
            own["annotations"] = [*own.get("annotations", ()), title]
        for kind in marks:
            marks[kind] += [_on_axes(mark, number) for mark in own.pop(kind, ())]
        traces += [trace | {"xaxis": f"x{number}", "yaxis": f"y{number}"} for trace in panel.traces]
        across = own.pop("xaxis", {}) | {"domain": x_domains[column], "anchor": f"y{number}"}
        down = own.pop("yaxis", {}) | {"domain": y_domains[-1 - row], "anchor": f"x{number}"}
        if "scaleanchor" in down:
            down["scaleanchor"] = f"x{number}"
        layout = merged(layout, own) | {f"xaxis{number}": across, f"yaxis{number}": down}
    return Panel(traces, layout | marks, width, height)


def _sharing_y(panel: Panel, place: int, columns: int) -> Panel:
    first = place - place % columns
    if place == first:
        return panel
    axis = {"matches": f"y{first + 1 if first else ''}", "showticklabels": False, "title": {"text": ""}}
    return panel.changed({"yaxis": axis})


def _domains(lengths: Sequence[float], gap: float) -> tuple[list[list[float]], float]:
    """Lay lengths end to end with gaps. Return where each lies, from 0 to 1, and the whole length."""
    ends = np.cumsum(np.add(lengths, gap)) - gap
    domains = np.column_stack([ends - lengths, ends]) / ends[-1]
    return domains.clip(0, 1).tolist(), float(ends[-1])


def _on_axes(mark: Spec, number: str) -> Spec:
    """Move a note or a shape from the first axes to those with this number."""
    moved = {"xref": "x", "yref": "y"} | mark
    for key in ("xref", "yref", "axref", "ayref"):
        if moved.get(key, "").startswith(("x", "y")):
            moved[key] = moved[key][0] + number + moved[key][1:]
    return moved
