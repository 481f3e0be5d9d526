"""The share of rows with one label, with and without another."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.plotting import theme
from cml_core.plotting.assembly import Spec, assemble, note, titled

_FEWEST_ROWS = 10
_MOST_CATEGORIES = 6
_GAP = 0.12  # between panels, as a share of the room for one


def shares_within_groups(a: pd.Series, b: pd.Series, feature: pd.Series, groups: int = 5) -> pd.DataFrame:
    """For each group by `feature`: the share with `b`, and the rows, without and with `a`.

    Numbers make equally large groups, and of categories the commonest are kept. Rows in which any of the
    three is unknown are left out.
    """
    if not pd.api.types.is_numeric_dtype(feature.dtype):
        group = feature.where(feature.isin(feature.value_counts().index[:_MOST_CATEGORIES]))
    else:
        feature = feature.astype(float)
        few = feature.nunique() <= groups
        group = feature if few else pd.qcut(feature, groups, labels=False, duplicates="drop")
        if not few and group.nunique() < min(groups, 2):  # nearly every row has one value
            group = feature.gt(feature.median()).where(feature.notna())
        digits = ".0f" if feature.max() - feature.min() >= 30 else ".4g"
        edges = feature.groupby(group).agg(["min", "max"]).map(lambda edge: format(edge, digits))
        spans = edges["min"].where(edges["min"] == edges["max"], edges["min"] + "–" + edges["max"])
        group = pd.Series(pd.Categorical(group.map(spans), spans.unique()), group.index)
    table = b.groupby([group, a]).agg(share="mean", rows="count").unstack()
    return table.reindex(columns=pd.MultiIndex.from_product([["share", "rows"], [0, 1]])).rename(index=str)


def lift(shares: pd.DataFrame) -> float:
    """The difference that `a` makes within a group, pooled with Mantel and Haenszel's weights."""
    complete = shares.dropna()
    weights = complete["rows"].prod(axis=1) / complete["rows"].sum(axis=1)
    return float(np.average(complete["share"][1] - complete["share"][0], weights=weights))


def conditional_shares(pairs: Mapping[tuple[str, str], pd.DataFrame], feature: str) -> go.Figure:
    """A panel for each pair, from `shares_within_groups`. A share of very few rows is left out."""
    is_one = len(pairs) == 1
    first, second = map(theme.plain, next(iter(pairs))) if is_one else ("the first", "the second")
    bars = ((0, f"Without {first}", theme.fade(theme.MUTED, 0.55)), (1, f"With {first}", theme.POSITIVE))
    shares_axis = {"tickformat": ".0%", **({"rangemode": "tozero"} if is_one else {"range": [0, 1]})}
    traces: list[Spec] = []
    layout: Spec = {"yaxis": titled(f"Share with {second}", **shares_axis), "annotations": []}
    for panel, (names, shares) in enumerate(pairs.items()):
        number = panel + 1 if panel else ""
        domain = [edge / (len(pairs) - _GAP) for edge in (panel, panel + 1 - _GAP)]
        layout[f"xaxis{number}"] = titled(theme.plain(feature), domain=domain) | theme.name_axis(shares.index)
        if not is_one:
            title = " and ".join(map(theme.plain, names)).capitalize()
            layout["annotations"].append(
                note(title, sum(domain) / 2, 1, font={"color": theme.INK, "size": 16})
            )
        traces += [
            {
                "type": "bar",
                "xaxis": f"x{number}",
                "y": shares["share"][value].where(shares["rows"][value] >= _FEWEST_ROWS).tolist(),
                "customdata": shares["rows"][value].tolist(),
                "name": name,
                "marker": {"color": colour},
                "showlegend": not panel,
                "hovertemplate": "%{y:.0%} of %{customdata} rows<extra></extra>",
            }
            for value, name, colour in bars
        ]
    room = {"height": 300} if is_one else {"height": 380, "legend": {"y": 1.12}, "margin": {"t": 36}}
    return assemble(traces, layout | room)
