"""A figure of lines, points and names as SVG, without the browser that Plotly's own export needs."""

import html
import re
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import plotly.graph_objects as go

from cml_core.plotting import Spec
from cml_core.plotting.theme import CLEAR, FONT, FONT_SIZE, INK, text_box

_MARGIN = 36
_STRETCH = 1.25
_ANCHORS = {"middle right": "start", "middle left": "end"}


def to_svg(figure: go.Figure) -> str:
    """Draw the scatter traces, the panels' titles and the legend of a figure whose axes are hidden."""
    content = figure.to_dict()
    layout = content["layout"]
    width = round(_STRETCH * layout["meta"]["min_width"])
    height = layout["height"] + _MARGIN
    size = {"width": str(width), "height": str(height), "viewBox": f"0 0 {width} {height}"}
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "font-family": FONT, **size})
    SubElement(svg, "rect", width="100%", height="100%", fill="white")

    def placed(number: str, x: list[float], y: list[float], *, in_data: bool = True) -> np.ndarray:
        shares = []
        for axis, values in ((layout[f"xaxis{number}"], x), (layout[f"yaxis{number}"], y)):
            shares.append(np.interp(values, axis["range"] if in_data else (0, 1), axis.get("domain", (0, 1))))
        return np.column_stack([width * shares[0], _MARGIN + (height - 2 * _MARGIN) * (1 - shares[1])]).round(
            1
        )

    for trace in content["data"]:
        points = placed(trace.get("xaxis", "x")[1:], trace["x"], trace["y"])
        if trace["mode"] == "lines":
            _line(svg, points, trace["line"])
        elif trace["marker"]["color"] != CLEAR:
            _points(svg, points, trace)
    for note in layout.get("annotations", ()):
        [point] = placed(note["xref"].split()[0][1:], [note["x"]], [note["y"]], in_data=False)
        _text(svg, point - [0, FONT_SIZE], note["text"], "middle", {})
    left = 10.0
    for trace in content["data"] if layout["showlegend"] else ():
        if trace["showlegend"]:
            key = np.array([[left, 14], [left + 20, 14]])
            look = trace.get("line") or trace["marker"]
            _line(svg, key, {"color": look["color"], "width": 6, "dash": "solid"})
            _text(svg, key[1] + [8, 0], trace["name"], "start", {"size": 12})
            left += 44 + text_box(trace["name"], 12).width
    return tostring(svg, "unicode")


def _line(svg: Element, points: np.ndarray, look: Spec) -> None:
    is_gap = np.isnan(points[:, 0])
    starts = np.append(True, is_gap[:-1])
    path = " ".join(
        f"{'M' if start else 'L'}{x} {y}"
        for start, (x, y) in zip(starts[~is_gap], points[~is_gap], strict=True)
    )
    stroke = {
        "stroke-width": f"{look['width']:.2g}",
        "stroke-linecap": "round",
        **_paint("stroke", look["color"]),
    }
    if look["dash"] == "dot":
        stroke["stroke-dasharray"] = "1 5"
    SubElement(svg, "path", stroke, d=path, fill="none")


def _points(svg: Element, points: np.ndarray, trace: Spec) -> None:
    marker = trace["marker"]
    radius = marker["size"] / 2
    for place, (x, y) in enumerate(points.tolist()):
        if marker["symbol"] == "circle":
            SubElement(svg, "circle", cx=str(x), cy=str(y), r=str(radius), fill=marker["color"])
        else:
            reach = 1.3 * radius
            corners = f"{x - reach},{y} {x},{y - reach} {x + reach},{y} {x},{y + reach}"
            SubElement(svg, "polygon", points=corners, fill=marker["color"])
        anchor = _ANCHORS[trace["textposition"][place]] if "textposition" in trace else "middle"
        shift = {"start": radius, "end": -radius, "middle": 0}[anchor]
        _text(svg, np.array([x + shift, y]), trace["text"][place], anchor, trace["textfont"])


def _text(svg: Element, point: np.ndarray, markup: str, anchor: str, font: Spec) -> None:
    size = font.get("size", FONT_SIZE)
    lines = markup.split("<br>")
    for number, line in enumerate(lines):
        y = point[1] + size * (0.35 + 1.2 * (number - (len(lines) - 1) / 2))
        look = {"text-anchor": anchor, "font-size": str(size), "fill": font.get("color", INK)}
        text = html.unescape(re.sub("<[^>]*>", "", line))
        element = SubElement(svg, "text", look, x=f"{point[0]:.1f}", y=f"{y:.1f}")
        element.text = re.sub(r"[\x00-\x1f]", " ", text)


def _paint(kind: str, colour: str) -> dict[str, str]:
    """Give opacity its own attribute, since drawing programs do not all read rgba()."""
    if match := re.fullmatch(r"rgba\((.*),(.*)\)", colour):
        return {kind: f"rgb({match[1]})", f"{kind}-opacity": match[2]}
    return {kind: colour}
