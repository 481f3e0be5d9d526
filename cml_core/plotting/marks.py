"""Traces, notes and shapes, as plain dictionaries.

Write properties nested, as plotly.js reads them: `{"marker": {"size": 3}}`, never `marker_size`.
"""

from typing import Any

from cml_core.plotting.theme import MUTED

Spec = dict[str, Any]

MUTE: Spec = {"hoverinfo": "skip", "hovertemplate": None}


def merged(base: Spec, changes: Spec) -> Spec:
    """Apply `changes` to a copy of `base`, at every depth."""
    result = dict(base)
    for key, value in changes.items():
        both_nest = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both_nest else value
    return result


def markers(
    x: Any, y: Any, name: str, colour: Any, symbol: str = "circle", size: Any = 11, **more: Any
) -> Spec:
    """Draw points. Without a `name` they stay out of the legend."""
    outline = {"width": 2 if "open" in symbol else 0}
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "name": name,
        "showlegend": bool(name),
        "marker": {"color": colour, "symbol": symbol, "size": size, "line": outline},
        "hovertemplate": "%{x:.3f}<extra>%{fullData.name}</extra>",
    }
    return merged(trace, more)


def lines(x: Any, y: Any, colour: str, width: float = 1.5, dash: str = "solid", **more: Any) -> Spec:
    """Draw a line that ignores the pointer and stays out of the legend. NaN or None breaks it."""
    line = {"color": colour, "width": width, "dash": dash}
    trace = {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line}
    return merged(trace | {"hoverinfo": "skip", "showlegend": False}, more)


def note(text: str, x: float, y: float, **more: Any) -> Spec:
    """Place text above a point of the panel, from (0, 0) to (1, 1), or of the data if `xref="x"`."""
    place = {"x": x, "y": y, "xref": "x domain", "yref": "y domain", "xanchor": "center", "yanchor": "bottom"}
    return merged({"text": text, "showarrow": False, "font": {"size": 13}, **place}, more)


def upright(x: float, colour: str = MUTED) -> Spec:
    """Draw a dashed line from the bottom of the panel to its top."""
    place = {"x0": x, "x1": x, "xref": "x", "y0": 0, "y1": 1, "yref": "y domain"}
    return {"type": "line", "line": {"color": colour, "dash": "dash", "width": 1.5}, **place}
