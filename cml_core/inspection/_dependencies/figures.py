"""Dependence between labels: the map, the heatmaps, and one pair in detail."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from cml_core.inspection._dependencies import words
from cml_core.inspection._dependencies.pair_tests import Z_95, square
from cml_core.plotting import theme
from cml_core.plotting.assembly import (
    HIDDEN,
    MUTE,
    Spec,
    assemble,
    markers,
    names_down,
    note,
    titled,
)
from cml_core.plotting.theme import HIGHLIGHT, INK, MUTED, NEGATIVE, POSITIVE, fade, plain, wrapped

if TYPE_CHECKING:
    from cml_core.inspection._dependencies.pair import Pair
    from cml_core.inspection._dependencies.result import Dependence

MARGINAL_TITLE = "Ignoring the features"
CONDITIONAL_TITLE = "Given the features"
_SIDE_BY_SIDE = 20
_WITH_NUMBERS = 8
# In lines of the map: the gap between groups, and the height of a line of a group's note.
_GAP, _NOTE_LINE = 0.45, 0.8
_NAME_WIDTH, _NOTE_WIDTH = 48, 26
_WIDEST_ARC = 0.5


def _hover(result: "Dependence", i: int, j: int) -> str:
    pair = result.pair_at(result.place(i, j))
    a, b = map(plain, pair.names)
    return f"<b>{a}</b> and <b>{b}</b><br>{wrapped(pair.why(), 60)}"


def link_map(result: "Dependence", layer: str, shown: list[int], marked: "Pair | None") -> go.Figure:
    """An arc diagram, since names down an axis never collide. A click reports two label positions."""
    level, bands, notes = _lay_out(result, shown)
    strengths = result.layers[layer] * np.isin(result.ends, shown).all(axis=1)
    places = np.argsort(-abs(strengths), kind="stable")[: min(np.count_nonzero(strengths), words.MOST_LINKS)]
    bottom = bands[-1]["y1"]
    longest = max([3, *(abs(level[j] - level[i]) for i, j in result.ends[places].tolist())])

    def arc(i: int, j: int, points: int = 25) -> np.ndarray:
        angles, half = np.linspace(0, np.pi, points), (level[j] - level[i]) / 2
        bulge = _WIDEST_ARC * min(2 * abs(half) / longest, 1) ** 0.7
        return np.column_stack([bulge * np.sin(angles), level[i] + half * (1 - np.cos(angles))]).round(3)

    def lines(pairs: Sequence[Sequence[int]], **line: object) -> Spec:
        x, y = np.vstack([np.vstack([arc(i, j), [np.nan] * 2]) for i, j in pairs]).T
        return {"type": "scatter", "mode": "lines", "x": x.tolist(), "y": y.tolist(), "line": line, **MUTE}

    traces = []
    if marked and {marked.i, marked.j} <= set(shown):
        route = [marked.i, *(marked.path if marked.reason == words.OTHERS else ()), marked.j]
        route = route if set(route) <= set(shown) else [marked.i, marked.j]
        is_drawn = len(route) > 2 or marked.place in places
        width, dash = (13, "solid") if is_drawn else (2, "dot")
        traces.append(
            lines(
                list(pairwise(route)), color=fade(HIGHLIGHT, 0.3 if is_drawn else 1), width=width, dash=dash
            )
        )
    # A trace for each look, since one for each link is slow to draw.
    weights = np.sign(strengths[places]) * np.ceil(12 * abs(strengths[places]) ** 0.6)
    for weight in sorted(set(weights), key=abs):
        colour = fade(POSITIVE if weight > 0 else NEGATIVE, min(0.3 + 0.1 * abs(weight), 0.9))
        traces.append(lines(result.ends[places[weights == weight]], color=colour, width=0.55 * abs(weight)))
    handles = [
        (ends, point) for ends in result.ends[places].tolist() for point in arc(ends[0], ends[1], 11)[2:-2]
    ]
    hovers = {tuple(ends): _hover(result, *ends) for ends in result.ends[places].tolist()}
    x, y = np.reshape([point for _, point in handles], (-1, 2)).T
    pointer = {"hovertemplate": "%{hovertext}<extra></extra>"}
    traces.append(
        markers(x.tolist(), y.tolist(), "", "rgba(0,0,0,0)", **pointer)
        | {
            "customdata": [ends for ends, _ in handles],
            "hovertext": [hovers[tuple(ends)] for ends, _ in handles],
        }
    )
    traces.append(_nodes(result, level, marked) | pointer)
    names = [wrapped(result.names[label], _NAME_WIDTH) for label in level]
    layout = {
        "height": round(24 + np.clip(400 / bottom, 18, 34) * (bottom + 0.5)),
        "showlegend": False,
        "hovermode": "closest",
        "margin": {"t": 4},
        "xaxis": HIDDEN | {"range": [-0.025, 1]},
        "yaxis": names_down(names, tickvals=list(level.values()), ticktext=names, range=[bottom, -0.5]),
        "shapes": bands,
        "annotations": notes,
    }
    return assemble(traces, layout)


def _lay_out(result: "Dependence", shown: list[int]) -> tuple[dict[int, float], list[Spec], list[Spec]]:
    """Each label's line, and each group's band and note."""
    level: dict[int, float] = {}
    bands, notes, top = [], [], -0.5
    for number, group in enumerate([*result.groups, None], 1):
        members = [label for label in group or shown if label in shown and label not in level]
        if not members:
            continue
        text = "In no group"
        if group:
            part = f" ({len(members)} of {len(group)})" if len(members) < len(group) else ""
            links, features = words.about_group(result, group)
            text = f"<b>Group {number}</b>{part}: {links}" + (
                features and f"<br>{wrapped(features, _NOTE_WIDTH)}"
            )
        height = max(len(members), _NOTE_LINE * (text.count("<br>") + 1) + 0.2)
        level |= {label: top + (k + 0.5) * height / len(members) for k, label in enumerate(members)}
        look = {"fillcolor": fade(MUTED, 0.12 if group else 0), "line": {"width": 0}, "layer": "below"}
        bands.append(
            {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "y0": top, "y1": top + height, **look}
        )
        place = {"xref": "x", "yref": "y", "xanchor": "right", "yanchor": "top", "align": "right"}
        notes.append(note(text, 0.99, top, **place, font={"color": INK, "size": 12}))
        top += height + _GAP
    return level, bands, notes


def _nodes(result: "Dependence", level: dict[int, float], marked: "Pair | None") -> Spec:
    """A click on a label opens its strongest pair."""
    ranked, chief = result.ends[result.order], result.label_table.chief_features
    chosen = (marked.i, marked.j) if marked else ()
    colours = [HIGHLIGHT if label in chosen else INK for label in level]
    return markers([0] * len(level), list(level.values()), "", colours, size=10) | {
        "customdata": [ranked[(ranked == label).any(axis=1).argmax()].tolist() for label in level],
        "hovertext": [
            f"<b>{plain(result.names[label])}</b>" + (chief[label] and f"<br>{wrapped(chief[label], 60)}")
            for label in level
        ],
        "cliponaxis": False,
    }


def heatmaps(result: "Dependence", shown: list[int], pair: Sequence[int]) -> go.Figure:
    """Both correlations on one scale. A click reports two positions in `shown`."""
    names, beside = [result.names[label] for label in shown], len(shown) <= _SIDE_BY_SIDE
    tests = {MARGINAL_TITLE: result.marginal, CONDITIONAL_TITLE: result.conditional}
    name_room = 6 * min(max(map(theme.text_width, names)), 48)
    height = (theme.height_for(names, least=370) + max(name_room - 90, 0)) * (1 if beside else 2)
    figure = make_subplots(
        rows=1 if beside else 2,
        cols=2 if beside else 1,
        shared_yaxes=beside,
        horizontal_spacing=0.03,
        vertical_spacing=(name_room + 90) / height,
        subplot_titles=list(tests),
    )
    cell = [shown.index(label) for label in pair if label in shown]
    among = np.ix_(shown, shown)
    hover = [[_hover(result, i, j) if i != j else plain(result.names[i]) for j in shown] for i in shown]
    matrices = [square(test.correlation)[among] + np.diag([np.nan] * len(shown)) for test in tests.values()]
    for number, (values, test) in enumerate(zip(matrices, tests.values(), strict=True), 1):
        numbers = np.char.mod("%+.2f", values)
        theme.add_heatmap(
            figure,
            values,
            names,
            names,
            unit="correlation",
            limit=max(0.3, np.ceil(10 * np.nanmax(np.abs(matrices))) / 10),
            text=np.where(
                square(result.found(test))[among], numbers if len(shown) <= _WITH_NUMBERS else "●", ""
            ),
            hover=np.where(np.isnan(values), hover, np.char.add(np.char.add(hover, "<br>"), numbers)),
            selected=[(cell[0], cell[1]), (cell[1], cell[0])] if len(cell) == 2 else [],
            panel=(1, number) if beside else (number, 1),
        )
    figure.update_xaxes(tickangle=-40 if len(shown) <= 12 else -90, title_text="Second label")
    figure.update_yaxes(title_text="First label", col=1)
    return theme.finish(
        figure, height=height, coloraxis_colorbar={"len": min(1, 450 / height), "y": 1, "yanchor": "top"}
    )


def pair_mosaic(counts: np.ndarray, a: str, b: str, selected: tuple[int, int]) -> go.Figure:
    """Each cell's area is its share of the rows. A click reports the cell's two label values."""
    shares = counts.sum(axis=1) / counts.sum()
    centres = [shares[0] / 2, 1 - shares[1] / 2]
    bars = [
        {
            "type": "bar",
            "x": centres,
            "y": (counts[:, second] / np.maximum(counts.sum(axis=1), 1)).tolist(),
            "width": np.maximum(shares - 0.01, shares / 2).tolist(),
            "name": f"{wrapped(b, 36)} {'present' if second else 'absent'}",
            "marker": {
                "color": fade(POSITIVE, 0.7) if second else fade(MUTED, 0.25),
                "line": {"color": INK, "width": [2.5 * ((first, second) == selected) for first in (0, 1)]},
            },
            "text": [f"{count:,}" for count in counts[:, second]],
            "textposition": "inside",
            "insidetextanchor": "start" if second else "end",
            "textangle": 0,
            "textfont": {"color": INK},
            "customdata": [[0, second], [1, second]],
            "hovertemplate": "%{text} rows<extra></extra>",
        }
        for second in (1, 0)
    ]
    # A rare label's column is too narrow for its counts, and its title lies at the very edge.
    titles = [
        f"{word}<br>{with_b:,} of {without_b + with_b:,}"
        for word, (without_b, with_b) in zip(("absent", "present"), counts, strict=True)
    ]
    level, dashed = counts[:, 1].sum() / counts.sum(), {"color": INK, "dash": "dash", "width": 1.5}
    layout = {
        "xaxis": titled(
            wrapped(a, 50), tickvals=centres, ticktext=titles, ticklabeloverflow="allow", range=[0, 1]
        ),
        "yaxis": titled("Share of the column's rows", tickformat=".0%", range=[0, 1], showgrid=False),
        "shapes": [{"type": "line", "x0": 0, "x1": 1, "y0": level, "y1": level, "line": dashed}],
        "uniformtext": {"minsize": 11, "mode": "hide"},
    }
    return assemble(bars, layout | {"barmode": "stack", "height": 320, "margin": {"r": 30}})


def excess_bars(tests: pd.DataFrame, level: float) -> go.Figure:
    """From `Pair.frame`. A bar that is not significant is pale."""
    colours = [
        fade(POSITIVE if excess > 0 else NEGATIVE, 0.85 if q_value < level else 0.3)
        for excess, q_value in zip(tests.excess, tests.q_value, strict=True)
    ]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": tests.excess.tolist(),
        "marker": {"color": colours},
        "error_x": {"array": (Z_95 * tests.error).tolist(), "color": INK, "thickness": 1.2},
        "customdata": tests[["correlation", "q_value"]].to_numpy().tolist(),
        "hovertemplate": "%{x:+,.1f} rows; correlation %{customdata[0]:+.2f}, "
        "q = %{customdata[1]:.2g}<extra></extra>",
    }
    layout = {
        "xaxis": titled("Rows with both, beyond those expected"),
        "yaxis": names_down(list(tests.index)),
    }
    return assemble([bars], layout | {"height": 300, "bargap": 0.4})
