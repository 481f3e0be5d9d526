"""What every result of `cml_core.inspection` can do, and how it shows itself in a notebook."""

import html
import textwrap
from abc import ABC, abstractmethod

import pandas as pd
import plotly.graph_objects as go

from cml_core.wording import PLAIN, TextStyle


def notebook_html(sentence: str, frame: pd.DataFrame) -> str:
    """Plain text above the start of a table. The class keeps Jupyter from reading "$" as mathematics."""
    table = frame.to_html(max_rows=20, max_cols=20, float_format="{:.3g}".format, na_rep="", border=0)
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(sentence)}</p>{table}</div>'


def short_repr(result: object, sentence: str) -> str:
    return f"<{type(result).__name__}: {textwrap.shorten(sentence, 600, placeholder=' ...')}>"


class Result(ABC):
    """A dataclass that extends this needs `repr=False`."""

    @abstractmethod
    def frame(self) -> pd.DataFrame:
        """The figures, as a table."""

    @abstractmethod
    def summary(self, style: TextStyle = PLAIN) -> str:
        """What the result says, in a sentence or a few."""

    @abstractmethod
    def plot(self) -> go.Figure:
        """The figure that the app shows."""

    def __repr__(self) -> str:
        return short_repr(self, self.summary())

    def _repr_html_(self) -> str:
        return notebook_html(self.summary(), self.frame())
