"""The share of rows with one label, with and without another, within groups of a feature."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.plotting.axes import names_across, titled
from cml_core.plotting.figure import Panel, assemble, grid
from cml_core.plotting.theme import MUTED, POSITIVE, fade, wrapped
from cml_core.wording import spans

_FEWEST_ROWS = 10
_MOST_CATEGORIES = 6


def shares_within_groups(a: pd.Series, b: pd.Series, feature: pd.Series, groups: int = 5) -> pd.DataFrame:
    """Find, in each group by `feature`, the share with `b` and the rows, without and with `a`.

    Numbers make equally large groups, and of categories the commonest are kept. Rows in which any of the
    three is unknown are left out.
    """
    if pd.api.types.is_numeric_dtype(feature.dtype):
        group = _bins(feature.astype(float), groups)
    else:
        group = feature.where(feature.isin(feature.value_counts().index[:_MOST_CATEGORIES]))
    table = b.groupby([group, a]).agg(share="mean", rows="count").unstack()
    return table.reindex(columns=pd.MultiIndex.from_product([["share", "rows"], [0, 1]])).rename(index=str)


def _bins(numbers: pd.Series, count: int) -> pd.Series:
    """Put numbers into bins, each named by its least and greatest."""
    codes = numbers
    if numbers.nunique() > count:
        codes = pd.qcut(numbers, count, labels=False, duplicates="drop")
        if codes.nunique() < min(count, 2):  # nearly every row has one value
            codes = numbers.gt(numbers.median()).where(numbers.notna())
    edges = numbers.groupby(codes).agg(["min", "max"])
    titles = spans(edges.to_numpy().tolist())
    named = codes.map(dict(zip(edges.index, titles, strict=True)))
    return pd.Series(pd.Categorical(named, titles), numbers.index)


def lift(shares: pd.DataFrame) -> float:
    """Pool the difference that `a` makes within a group, with Mantel and Haenszel's weights."""
    complete = shares.dropna()
    weights = complete["rows"].prod(axis=1) / complete["rows"].sum(axis=1)
    return float(np.average(complete["share"][1] - complete["share"][0], weights=weights))


def conditional_shares(pairs: Mapping[tuple[str, str], pd.DataFrame], feature: str) -> go.Figure:
    """Draw a panel for each pair, from `shares_within_groups`. A share of very few rows is left out."""
    if len(pairs) == 1:
        ((names, shares),) = pairs.items()
        return assemble(_shares_panel(shares, *names, feature))
    panels = [
        _shares_panel(shares, "the first", "the second", feature, has_legend=not place)
        for place, shares in enumerate(pairs.values())
    ]
    titles = [wrapped(" and ".join(names).capitalize(), 30) for names in pairs]
    return assemble(grid(panels, titles=titles, share_y=True).changed({"yaxis": {"range": [0, 1]}}))


def _shares_panel(
    shares: pd.DataFrame, first: str, second: str, feature: str, has_legend: bool = True
) -> Panel:
    bars = [
        {
            "type": "bar",
            "y": shares["share"][value].where(shares["rows"][value] >= _FEWEST_ROWS).tolist(),
            "customdata": shares["rows"][value].tolist(),
            "name": wrapped(f"{word} {first}", 40),
            "marker": {"color": colour},
            "showlegend": has_legend,
            "hovertemplate": "%{y:.0%} of %{customdata} rows<extra></extra>",
        }
        for value, word, colour in ((0, "Without", fade(MUTED, 0.55)), (1, "With", POSITIVE))
    ]
    layout = {
        "xaxis": titled(wrapped(feature, 40)) | names_across(shares.index),
        "yaxis": titled(wrapped(f"Share with {second}", 32), tickformat=".0%", rangemode="tozero"),
    }
    return Panel(bars, layout, height=230)
