"""Label frequencies, labels in a row, and the UpSet plot of label sets."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from cml_core.inspection._label_sets.statistics import LabelSet, LabelStatistics
from cml_core.plotting import MUTE, Panel, Spec, assemble, grid, markers, names_down, titled, upright
from cml_core.plotting.theme import GRID, INK, NEGATIVE, POSITIVE, plain

MOST_BARS = 60
_MOST_UPSET_LABELS = 20
_MOST_LABELS_IN_HOVER = 25
_BARS: Spec = {"type": "bar", "marker": {"color": POSITIVE}}


def label_frequencies(statistics: LabelStatistics) -> go.Figure:
    """Draw the `MOST_BARS` commonest labels, the commonest on top."""
    lengths = "weighted rows" if statistics.is_weighted else "rows"
    table = statistics.by_label.sort_values(lengths, ascending=False, kind="stable").head(MOST_BARS)
    hover = [
        f"{plain(name)}<br>{rows:,} rows ({share:.1%})<br>imbalance ratio {ratio:.3g}"
        for name, rows, share, ratio, *_ in table.itertuples(index=False)
    ]
    bars = _BARS | {"x": table[lengths].tolist(), "orientation": "h", "hovertext": hover, "hoverinfo": "text"}
    layout = {
        "xaxis": titled(f"{_rows(statistics)} with the label", nticks=6),
        "yaxis": names_down(table["label"].tolist()),
        "margin": {"r": 20},
    }
    return assemble(Panel([bars], layout))


def labels_in_a_row(statistics: LabelStatistics) -> go.Figure:
    """Draw how many rows have each number of labels, with a line at the mean."""
    table = statistics.by_size
    bars = _BARS | {"x": table["labels"].tolist(), "y": table["rows"].tolist()}
    bars["hovertemplate"] = "%{y:,.0f} rows have %{x}<extra></extra>"
    layout = {
        "xaxis": titled("Labels in a row", dtick=max(1, len(table) // 7)),
        "yaxis": titled(_rows(statistics)),
        "shapes": [upright(statistics.cardinality, INK)],
    }
    return assemble(Panel([bars], layout, width=220))


def upset(statistics: LabelStatistics, most_sets: int = 20) -> go.Figure:
    """Draw a bar for each common label set, above dots that mark its labels."""
    sets = statistics.common_sets[:most_sets]
    places = list(range(len(sets)))
    tips = {"hovertext": [_describe(each) for each in sets], "hovertemplate": "%{hovertext}<extra></extra>"}
    bars = _BARS | {"x": places, "y": [each.rows for each in sets], "name": "With exactly this set"}
    diamonds = markers(places, [each.expected for each in sets], "If independent", NEGATIVE, "diamond", 9)
    across = {"showticklabels": False, "showgrid": False, "zeroline": False, "range": [-0.6, len(sets) - 0.4]}
    counts = Panel(
        [bars | tips, diamonds | tips], {"xaxis": across, "yaxis": titled(_rows(statistics))}, height=150
    )
    members = _members(sets).changed({"xaxis": titled("Label sets, the commonest first", **across)})
    return assemble(grid([counts, members], columns=1))


def _members(sets: Sequence[LabelSet]) -> Panel:
    # A set's rows are shared among its labels, or a few large sets would crowd out all the others.
    involved: Counter[str] = Counter()
    for label_set in sets:
        involved.update({name: label_set.rows / len(label_set.labels) for name in label_set.labels})
    names = [name for name, _ in involved.most_common(_MOST_UPSET_LABELS)]
    titles = [*names, "(other labels)"] if len(involved) > len(names) else names or ["(no label)"]

    columns, rows = np.indices((len(sets), len(titles))).reshape(2, -1)
    traces = [markers(columns, rows, "", GRID) | MUTE]
    for place, label_set in enumerate(sets):
        marked = sorted({names.index(name) if name in names else len(names) for name in label_set.labels})
        joined = {"mode": "lines+markers", "line": {"width": 2, "color": INK}}
        tip = {"hovertext": _describe(label_set), "hovertemplate": "%{hovertext}<extra></extra>"}
        traces.append(markers([place] * len(marked), marked, "", INK, size=12) | joined | tip)
    return Panel(traces, {"yaxis": names_down(titles)}, width=13 * len(sets), height=20 * len(titles))


def _rows(statistics: LabelStatistics) -> str:
    return "Weighted rows" if statistics.is_weighted else "Rows"


def _describe(label_set: LabelSet) -> str:
    members = "<br>".join(map(plain, label_set.labels[:_MOST_LABELS_IN_HOVER])) or "No label"
    return f"{members}<br><b>{label_set.rows:,.0f} rows</b>, {label_set.expected:,.1f} expected"
