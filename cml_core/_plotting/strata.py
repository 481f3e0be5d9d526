"""The share of rows with one label, with and without another."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from cml_core._plotting import theme

_FEWEST_ROWS = 10


def shares_within_groups(a: pd.Series, b: pd.Series, feature: pd.Series, groups: int) -> pd.DataFrame:
    """For equally large groups by `feature`: the share with `b`, and the rows, without and with `a`."""
    group = pd.qcut(feature, groups, labels=False)
    table = b.groupby([group, a]).agg(share="mean", rows="size").unstack()
    edges = feature.groupby(group).agg(["min", "max"])
    return table.set_axis([f"{low:.0f}–{high:.0f}" for low, high in edges.to_numpy()])


def lift(shares: pd.DataFrame) -> float:
    """The difference that `a` makes within a group, pooled with Mantel and Haenszel's weights."""
    complete = shares.dropna()
    weights = complete["rows"].prod(axis=1) / complete["rows"].sum(axis=1)
    return float(np.average(complete["share"][1] - complete["share"][0], weights=weights))


def conditional_shares(pairs: Mapping[tuple[str, str], pd.DataFrame], feature: str) -> go.Figure:
    """A panel for each pair, from `shares_within_groups`. A share of very few rows is left out."""
    titles = [f"{theme.plain(a)} and {theme.plain(b)}".capitalize() for a, b in pairs]
    figure = make_subplots(cols=len(pairs), shared_yaxes=True, subplot_titles=titles, horizontal_spacing=0.06)
    bars = ((0, "Without the first hobby", theme.fade(theme.MUTED, 0.55)), (1, "With it", theme.POSITIVE))
    for panel, shares in enumerate(pairs.values(), 1):
        for value, name, colour in bars:
            figure.add_bar(
                x=shares.index,
                y=shares["share"][value].where(shares["rows"][value] >= _FEWEST_ROWS),
                customdata=shares["rows"][value],
                name=name,
                marker_color=colour,
                showlegend=panel == 1,
                hovertemplate="%{y:.0%} of %{customdata} people<extra></extra>",
                row=1,
                col=panel,
            )
    figure.update_xaxes(type="category", title_text=feature, fixedrange=True)
    figure.update_yaxes(range=[0, 1], tickformat=".0%", fixedrange=True)
    return theme.finish(figure, y="Share with the second hobby", height=380, legend_y=1.12)
