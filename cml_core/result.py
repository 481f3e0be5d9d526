"""What every result can do, and how it shows itself in a notebook."""

import html
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from cml_core.wording import PLAIN, TextStyle


class Result(ABC):
    """A sentence, a table and a figure that say the same thing.

    Write each one as `@dataclass(frozen=True, eq=False, repr=False)`, with its numbers already computed.
    """

    @abstractmethod
    def frame(self) -> pd.DataFrame:
        """Give the numbers, as a table."""

    @abstractmethod
    def summary(self, style: TextStyle = PLAIN) -> str:
        """Say what the result shows, in a sentence or a few."""

    @abstractmethod
    def plot(self) -> go.Figure:
        """Draw the figure that the app shows."""

    @property
    def caption(self) -> str:
        """How to read the figure."""
        return ""

    def _preview(self) -> tuple[str, pd.DataFrame]:
        """Choose the sentence and the table that a notebook shows."""
        return self.summary(), self.frame()

    def __repr__(self) -> str:
        sentence, _ = self._preview()
        return f"<{type(self).__name__}: {textwrap.shorten(sentence, 600, placeholder=' ...')}>"

    def _repr_html_(self) -> str:
        sentence, frame = self._preview()
        table = frame.to_html(max_rows=20, max_cols=20, float_format="{:.3g}".format, na_rep="", border=0)
        # The classes keep Jupyter from reading "$" as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{html.escape(sentence)}</p>{table}</div>'


@dataclass(frozen=True, eq=False, repr=False)
class View(Result):
    """A result put together from its parts: one more way to look at another."""

    sentence: Callable[[TextStyle], str]
    figure: go.Figure
    table: pd.DataFrame
    reading: str
    formula: str = ""
    """The working, in LaTeX."""

    def summary(self, style: TextStyle = PLAIN) -> str:
        return self.sentence(style)

    def plot(self) -> go.Figure:
        return self.figure

    def frame(self) -> pd.DataFrame:
        return self.table

    @property
    def caption(self) -> str:
        return self.reading
