"""Label frequencies, labels in a row, and the UpSet plot of label sets."""

from collections import defaultdict

import plotly.graph_objects as go

from cml_core.inspection._label_sets.statistics import LabelSet, LabelStatistics
from cml_core.plotting import theme
from cml_core.plotting.assembly import MUTE, assemble, markers, titled

MOST_BARS = 60
_MOST_UPSET_LABELS = 20


def label_frequencies(statistics: LabelStatistics) -> go.Figure:
    """The `MOST_BARS` commonest labels, the commonest on top."""
    table = statistics.by_label.sort_values("rows", ascending=False, kind="stable").head(MOST_BARS)
    names = table["label"].tolist()
    hover = [
        f"{theme.plain(name)}<br>{rows:,} rows ({share:.1%})<br>imbalance ratio {ratio:.3g}"
        for name, rows, share, ratio, *_ in table.itertuples(index=False)
    ]
    bars = go.Bar(
        x=table["rows"].tolist(),
        y=list(range(len(names))),
        orientation="h",
        marker_color=theme.POSITIVE,
        hovertext=hover,
        hoverinfo="text",
    )
    figure = go.Figure(bars)
    figure.update_yaxes(theme.name_axis(names, width=40), range=[len(names) - 0.5, -0.5])
    figure.update_xaxes(showgrid=True, side="top")
    height = max(340, 70 + sum(2 + 17 * _lines(name) for name in names))
    return theme.finish(figure, x="Rows with the label", y="Label", height=height)


def labels_in_a_row(statistics: LabelStatistics) -> go.Figure:
    table = statistics.by_size
    bars = go.Bar(
        x=table["labels"].tolist(),
        y=table["rows"].tolist(),
        marker_color=theme.POSITIVE,
        hovertemplate="%{y:,} rows have %{x}<extra></extra>",
    )
    figure = go.Figure(bars)
    figure.add_vline(statistics.cardinality, line={"color": theme.INK, "dash": "dash", "width": 1.5})
    figure.update_xaxes(dtick=max(1, len(table) // 10))
    return theme.finish(figure, x="Labels in a row", y="Rows", height=340)


def upset(statistics: LabelStatistics, most_sets: int = 20) -> go.Figure:
    """A bar for each common label set, above dots that mark its labels."""
    sets = statistics.common_sets[:most_sets]
    # A set's rows are shared among its labels, or a few large sets would crowd out all the others.
    involved: defaultdict[str, float] = defaultdict(float)
    for label_set in sets:
        for name in label_set.labels:
            involved[name] += label_set.rows / len(label_set.labels)
    names = sorted(involved, key=lambda name: -involved[name])[:_MOST_UPSET_LABELS]
    has_others = len(involved) > len(names)
    titles = [*names, "(other labels)"] if has_others else names or ["(no label)"]
    matrix_height = 20 + len(titles) * (4 + 16 * max(map(_lines, titles)))
    edge = matrix_height / (150 + matrix_height)

    places, hover = list(range(len(sets))), [_describe(label_set) for label_set in sets]
    tips = {"hovertext": hover, "hovertemplate": "%{hovertext}<extra></extra>"}
    rows, expected = [each.rows for each in sets], [each.expected for each in sets]
    bars = {"type": "bar", "x": places, "y": rows, "name": "Rows with exactly this set"}
    diamonds = markers(places, expected, "Expected if labels were independent", theme.NEGATIVE, "diamond", 9)
    below = {"xaxis": "x2", "yaxis": "y2", "showlegend": False}
    grid = [place for place in places for _ in titles], list(range(len(titles))) * len(sets)
    traces = [
        bars | tips | {"marker": {"color": theme.POSITIVE}},
        diamonds | tips,
        markers(*grid, "", theme.GRID, **below) | MUTE,
    ]
    for place, label_set in enumerate(sets):
        members = sorted({names.index(name) if name in names else len(names) for name in label_set.labels})
        dots = markers([place] * len(members), members, "", theme.INK, size=12, **below)
        joined = {"mode": "lines+markers", "line": {"width": 2, "color": theme.INK}}
        traces.append(dots | joined | tips | {"hovertext": hover[place]})
    across = {"showticklabels": False, "showgrid": False, "zeroline": False, "range": [-0.6, len(sets) - 0.4]}
    down = {"range": [len(titles) - 0.5, -0.5], "domain": [0, edge - 0.01], "anchor": "x2"}
    layout = {
        "xaxis": across,
        "xaxis2": titled("Label sets, the commonest first", anchor="y2", **across),
        "yaxis": titled("Rows", domain=[edge + 0.01, 1]),
        "yaxis2": theme.name_axis(titles, width=40) | down,
    }
    return assemble(traces, layout | {"height": 210 + matrix_height})


def _lines(name: str) -> int:
    return theme.wrapped(name, 40).count("<br>") + 1


def _describe(label_set: LabelSet) -> str:
    members = "<br>".join(map(theme.plain, label_set.labels[:25])) or "No label"
    return f"{members}<br><b>{label_set.rows:,} rows</b>, {label_set.expected:,.1f} expected"
