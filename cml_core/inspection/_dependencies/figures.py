"""Dependence between labels: heatmaps, a network, and one pair in detail."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots
from scipy.cluster.hierarchy import leaves_list, linkage

from cml_core._plotting import theme
from cml_core._plotting.graph_layout import ring_positions
from cml_core._plotting.theme import INK, MUTED, NEGATIVE, POSITIVE, plain, wrapped

if TYPE_CHECKING:
    from cml_core.inspection._dependencies.result import Dependence

MARGINAL_TITLE = "Ignoring the features"
CONDITIONAL_TITLE = "Given the features"
_SIDE_BY_SIDE = 20
_WITH_NUMBERS = 8
_MOST_EDGES = 150
_READABLE_UNSORTED = 10


def labels_to_show(result: "Dependence", most: int, focus: Sequence[int] = ()) -> list[int]:
    """The labels of the strongest pairs, or those in `focus` and their strongest partners.

    More than a few are clustered, so that labels that go together sit together.
    """
    ends = result.pairs[["i", "j"]].to_numpy()
    interest = result.interest
    if focus:
        touches = np.isin(ends, focus).any(axis=1)
        ends, interest = ends[touches], interest[touches]
    # No more pairs than this can pass before `most` different labels have appeared.
    strongest = ends[np.argsort(-interest, kind="stable")[: most * most]]
    shown = sorted(list(dict.fromkeys([*focus, *strongest.ravel().tolist()]))[: max(most, len(focus))])
    if len(shown) <= _READABLE_UNSORTED:
        return shown
    distances = 1 - result.among(shown, result.pairs.phi)[np.triu_indices(len(shown), 1)]
    tree = linkage(np.maximum(distances, 0), "average", optimal_ordering=True)
    return [shown[leaf] for leaf in leaves_list(tree)]


def _panels(result: "Dependence") -> list[tuple[str, str, np.ndarray]]:
    return [
        (MARGINAL_TITLE, "phi", result.marginal_found),
        (CONDITIONAL_TITLE, "residual", result.conditional_found),
    ]


def _descriptions(result: "Dependence", shown: list[int]) -> np.ndarray:
    """A pointer's text for each pair of the shown labels."""
    names = [plain(result.names[label]) for label in shown]
    texts = np.diag(np.array(names, dtype=object))
    rows, columns = np.triu_indices(len(shown), 1)
    places = result.place(np.take(shown, rows), np.take(shown, columns))
    pairs = result.pairs.iloc[places].itertuples()
    for row, column, pair, verdict in zip(rows, columns, pairs, result.verdicts[places], strict=True):
        texts[row, column] = texts[column, row] = (
            f"<b>{names[row]}</b> and <b>{names[column]}</b>: {verdict}"
            f"<br>{MARGINAL_TITLE}: {pair.phi:+z.2f} (q = {pair.phi_q:.2g})"
            f"<br>{CONDITIONAL_TITLE}: {pair.residual:+z.2f} (q = {pair.residual_q:.2g})"
        )
    return texts


def dependence_heatmaps(result: "Dependence", shown: list[int], pair: Sequence[int] = ()) -> go.Figure:
    """Both correlations on one scale. A click reports two positions in `shown`."""
    names = [result.names[label] for label in shown]
    beside = len(shown) <= _SIDE_BY_SIDE
    name_room = 6 * min(max(map(theme.text_width, names)), 48)
    height = (theme.height_for(names, least=370) + max(name_room - 90, 0)) * (1 if beside else 2)
    figure = make_subplots(
        rows=1 if beside else 2,
        cols=2 if beside else 1,
        shared_yaxes=beside,
        horizontal_spacing=0.03,
        vertical_spacing=(name_room + 90) / height,
        subplot_titles=[title for title, _, _ in _panels(result)],
    )
    cell = [shown.index(label) for label in pair if label in shown]
    selected = [(cell[0], cell[1]), (cell[1], cell[0])] if len(cell) == 2 else []
    hover = _descriptions(result, shown)
    matrices = [result.among(shown, result.pairs[column]) for _, column, _ in _panels(result)]
    limit = max(0.3, np.ceil(10 * np.nanmax(np.abs(matrices))) / 10)
    for number, (values, (_, _, found)) in enumerate(zip(matrices, _panels(result), strict=True), 1):
        marks = np.char.mod("%+.2f", values) if len(shown) <= _WITH_NUMBERS else "●"
        text = np.where(result.among(shown, found) == 1, marks, "")
        panel = (1, number) if beside else (number, 1)
        theme.add_heatmap(
            figure,
            values,
            names,
            names,
            unit="correlation",
            limit=limit,
            text=text,
            hover=hover,
            selected=selected,
            panel=panel,
        )
    figure.update_xaxes(tickangle=-40 if len(shown) <= 12 else -90, title_text="Second label")
    figure.update_yaxes(title_text="First label", col=1)
    return theme.finish(
        figure, height=height, coloraxis_colorbar={"len": min(1, 450 / height), "y": 1, "yanchor": "top"}
    )


def dependence_network(result: "Dependence", shown: list[int], pair: Sequence[int] = ()) -> go.Figure:
    """The same ring of labels twice, joined by each test's findings. A click reports positions in `shown`."""
    figure = make_subplots(
        cols=2, horizontal_spacing=0.02, subplot_titles=[title for title, _, _ in _panels(result)]
    )
    points, hover = ring_positions(len(shown)), _descriptions(result, shown)
    for panel, (_, column, found) in enumerate(_panels(result), 1):
        strengths = np.triu(np.nan_to_num(result.among(shown, result.pairs[column] * found)))
        edges = sorted(np.argwhere(strengths).tolist(), key=lambda edge: abs(strengths[tuple(edge)]))
        edges = edges[-_MOST_EDGES:]
        traces = [
            *_edge_lines(points, edges, strengths),
            _edge_handles(points, edges, hover, [{shown[i], shown[j]} == set(pair) for i, j in edges]),
            _nodes(points, [result.names[label] for label in shown]),
        ]
        figure.add_traces(traces, rows=1, cols=panel)
    hidden = {"visible": False, "fixedrange": True}
    reach = 1.3 + 0.055 * min(max(theme.text_width(result.names[label]) for label in shown), 20)
    figure.update_xaxes(range=[-reach, reach], **hidden).update_yaxes(range=[-1.08, 1.08], **hidden)
    return theme.finish(figure, height=max(360, 18 * len(shown)), showlegend=False, hovermode="closest")


def _edge_lines(points: np.ndarray, edges: list[list[int]], strengths: np.ndarray) -> list[go.Scatter]:
    """One trace for each width and sign, since a trace for each edge is slow to draw."""
    styles: dict[tuple[bool, float], list[np.ndarray]] = {}
    for i, j in edges:
        style = (strengths[i, j] > 0, 1 + round(9 * abs(strengths[i, j])))
        styles.setdefault(style, []).extend([points[i], points[j], np.full(2, np.nan)])
    return [
        go.Scatter(
            x=np.array(path)[:, 0],
            y=np.array(path)[:, 1],
            mode="lines",
            line={"width": width, "color": theme.fade(POSITIVE if together else NEGATIVE, 0.7)},
            hoverinfo="skip",
        )
        for (together, width), path in styles.items()
    ]


def _edge_handles(
    points: np.ndarray, edges: list[list[int]], hover: np.ndarray, chosen: list[bool]
) -> go.Scatter:
    # Off the middle, where the lines across a ring would all meet.
    places = np.array([0.58 * points[i] + 0.42 * points[j] for i, j in edges]).reshape(-1, 2)
    return go.Scatter(
        x=places[:, 0],
        y=places[:, 1],
        mode="markers",
        marker={
            "symbol": "diamond",
            "size": [14 if is_chosen else 7 for is_chosen in chosen],
            "color": [INK if is_chosen else MUTED for is_chosen in chosen],
        },
        customdata=edges,
        hovertext=[hover[i, j] for i, j in edges],
        hoverinfo="text",
    )


def _nodes(points: np.ndarray, names: list[str]) -> go.Scatter:
    return go.Scatter(
        x=points[:, 0],
        y=points[:, 1],
        mode="markers+text",
        marker={"size": 12, "color": INK},
        text=[wrapped(name, 20) for name in names],
        textposition=["middle right" if x > 0 else "middle left" for x in points[:, 0]],
        textfont={"size": 13 if len(names) <= 16 else 11},
        cliponaxis=False,
        hoverinfo="skip",
    )


def pair_mosaic(counts: np.ndarray, a: str, b: str, selected: tuple[int, int]) -> go.Figure:
    """Each cell's area is its share of the rows. A click reports the cell's two label values."""
    shares = counts.sum(axis=1) / counts.sum()
    centres = [shares[0] / 2, 1 - shares[1] / 2]
    figure = go.Figure()
    for second in (1, 0):
        heights = counts[:, second] / np.maximum(counts.sum(axis=1), 1)
        outlined = [(first, second) == selected for first in (0, 1)]
        figure.add_bar(
            x=centres,
            y=heights,
            width=np.maximum(shares - 0.01, shares / 2),
            name=f"{wrapped(b, 36)} {'present' if second else 'absent'}",
            marker={
                "color": theme.fade(POSITIVE, 0.7) if second else theme.fade(MUTED, 0.25),
                "line": {"color": INK, "width": [2.5 * is_outlined for is_outlined in outlined]},
            },
            text=[f"{count:,}" for count in counts[:, second]],
            textposition="inside",
            insidetextanchor="start" if second else "end",
            textangle=0,
            textfont={"color": INK},
            customdata=[[0, second], [1, second]],
            hovertemplate="%{text} rows<extra></extra>",
        )
    figure.add_hline(
        counts[:, 1].sum() / counts.sum(), line={"color": INK, "dash": "dash", "width": 1.5}, opacity=0.6
    )
    # A rare label's column is too narrow for its counts, and its title lies at the very edge.
    titles = [
        f"{word}<br>{with_b:,} of {without_b + with_b:,}"
        for word, (without_b, with_b) in zip(("absent", "present"), counts, strict=True)
    ]
    figure.update_xaxes(
        tickvals=centres, ticktext=titles, ticklabeloverflow="allow", range=[0, 1], fixedrange=True
    )
    figure.update_yaxes(tickformat=".0%", range=[0, 1], fixedrange=True, showgrid=False)
    figure.update_layout(barmode="stack", uniformtext={"minsize": 11, "mode": "hide"})
    return theme.finish(figure, x=wrapped(a, 50), y="Share of the column's rows", height=320, margin_r=30)


def pair_expectations(result: "Dependence", i: int, j: int) -> go.Figure:
    """How many rows have both labels, beside what chance and the features would give."""
    pair = result.pairs.iloc[result.place(i, j)]
    values = [result.totals[i] * result.totals[j] / result.n_rows, pair.expected, pair.both]
    bars = go.Bar(
        x=["By chance<br>alone", "From the<br>features alone", "Observed"],
        y=values,
        marker_color=[theme.fade(MUTED, 0.4), theme.fade(POSITIVE, 0.4), theme.fade(POSITIVE, 0.9)],
        text=[f"{value:,.1f}" if value < 10 and value % 1 else f"{value:,.0f}" for value in values],
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    figure = go.Figure(bars).update_yaxes(range=[0, 1.12 * max(*values, 1)], fixedrange=True)
    return theme.finish(figure, y="Rows with both labels", height=320, xaxis_fixedrange=True)
