"""Two decoders of one model, under two losses."""

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from cml_core._plotting import theme
from cml_core.inspection._decoders.decoders import DECODERS, DecoderContest

_PANELS = {
    "hamming_loss": ("Hamming loss", "Share of labels wrong"),
    "subset_loss": ("Subset loss (1 − exact match)", "Share of rows with any label wrong"),
    "unseen": ("Impossible answers", "Share of rows given an unseen set"),
}


def decoder_losses(contest: DecoderContest) -> go.Figure:
    figure = make_subplots(
        cols=3, subplot_titles=[title for title, _ in _PANELS.values()], horizontal_spacing=0.1
    )
    for panel, (column, (_, axis)) in enumerate(_PANELS.items(), 1):
        bars = go.Bar(
            x=[theme.wrapped(title, 14) for title in DECODERS.values()],
            y=contest.losses[column],
            marker_color=[theme.POSITIVE, theme.HIGHLIGHT],
            texttemplate="%{y:.2f}",
            textposition="outside",
            hoverinfo="skip",
        )
        figure.add_trace(bars, row=1, col=panel)
        figure.update_yaxes(title_text=axis, range=[0, 1.1], fixedrange=True, col=panel)
    figure.update_xaxes(fixedrange=True, tickangle=0)
    return theme.finish(figure, height=340, showlegend=False)
