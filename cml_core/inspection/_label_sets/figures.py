"""Label frequencies, labels in a row, and the UpSet plot of label sets."""

from collections import defaultdict

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from cml_core._plotting import theme
from cml_core.inspection._label_sets.statistics import LabelSet, LabelStatistics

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
    figure = make_subplots(2, 1, shared_xaxes=True, vertical_spacing=0.02, row_heights=[150, matrix_height])

    places, hover = list(range(len(sets))), [_describe(label_set) for label_set in sets]
    tips = {"hovertext": hover, "hoverinfo": "text"}
    rows, expected = [each.rows for each in sets], [each.expected for each in sets]
    figure.add_bar(x=places, y=rows, name="Rows with exactly this set", marker_color=theme.POSITIVE, **tips)
    figure.add_scatter(
        x=places,
        y=expected,
        name="Expected if labels were independent",
        mode="markers",
        marker={
            "symbol": "diamond",
            "size": 9,
            "color": theme.NEGATIVE,
            "line": {"width": 1, "color": theme.INK},
        },
        **tips,
    )

    dots = {"row": 2, "col": 1, "showlegend": False}
    figure.add_scatter(
        x=[place for place in places for _ in titles],
        y=list(range(len(titles))) * len(sets),
        mode="markers",
        marker={"size": 11, "color": theme.GRID},
        hoverinfo="skip",
        **dots,
    )
    for place, label_set in enumerate(sets):
        members = sorted({names.index(name) if name in names else len(names) for name in label_set.labels})
        figure.add_scatter(
            x=[place] * len(members),
            y=members,
            mode="lines+markers",
            marker={"size": 12, "color": theme.INK},
            line={"width": 2, "color": theme.INK},
            hovertext=hover[place],
            hoverinfo="text",
            **dots,
        )
    figure.update_xaxes(showticklabels=False, showgrid=False, zeroline=False, range=[-0.6, len(sets) - 0.4])
    figure.update_xaxes(title_text="Label sets, the commonest first", row=2, col=1)
    figure.update_yaxes(theme.name_axis(titles, width=40), range=[len(titles) - 0.5, -0.5], row=2, col=1)
    return theme.finish(figure, y="Rows", height=210 + matrix_height)


def _lines(name: str) -> int:
    return theme.wrapped(name, 40).count("<br>") + 1


def _describe(label_set: LabelSet) -> str:
    members = "<br>".join(map(theme.plain, label_set.labels[:25])) or "No label"
    return f"{members}<br><b>{label_set.rows:,} rows</b>, {label_set.expected:,.1f} expected"
