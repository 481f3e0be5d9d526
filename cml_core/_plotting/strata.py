"""The share of rows with one label, with and without another."""

from collections.abc import Mapping

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from cml_core._plotting import theme

_FEWEST_ROWS = 10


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
