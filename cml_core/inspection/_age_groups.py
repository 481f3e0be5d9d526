"""The Start page's demonstration: two pairs of hobbies that look alike until age is held still."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cml_core.data import Dataset
from cml_core.data.simulation import PAIRS
from cml_core.plotting import Panel, assemble, grid, names_across, titled
from cml_core.plotting.theme import MUTED, POSITIVE, fade
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle, spans

_FEWEST_ROWS = 10  # for a share to be drawn
_BARS = ((0, "Without the first", fade(MUTED, 0.55)), (1, "With the first", POSITIVE))


@dataclass(frozen=True, eq=False, repr=False)
class AgeGroups(Result):
    groups: int
    shares: dict[tuple[str, str], pd.DataFrame]
    """By pair: for each age group, the `share` with the second hobby and the `rows`, by the first's value."""

    def frame(self) -> pd.DataFrame:
        return pd.concat(self.shares)

    def summary(self, style: TextStyle = PLAIN) -> str:
        effects = ", and ".join(
            f"knowing about {a} shifts the chance of {b} by {style.name(f'{100 * _lift(shares):.0f} points')}"
            for (a, b), shares in self.shares.items()
        )
        return f"{'Over everyone' if self.groups == 1 else 'Within an age group'}, {effects}."

    def plot(self) -> go.Figure:
        panels: list[Panel] = []
        for shares in self.shares.values():
            bars = [
                {
                    "type": "bar",
                    "y": shares["share"][value].where(shares["rows"][value] >= _FEWEST_ROWS).tolist(),
                    "customdata": shares["rows"][value].tolist(),
                    "name": name,
                    "marker": {"color": colour},
                    "showlegend": not panels,
                    "hovertemplate": "%{y:.0%} of %{customdata} rows<extra></extra>",
                }
                for value, name, colour in _BARS
            ]
            layout = {
                "xaxis": titled("Age") | names_across(shares.index, tickangle=-45 if self.groups > 1 else 0),
                "yaxis": titled("Share with the second", tickformat=".0%", range=[0, 1]),
            }
            panels.append(Panel(bars, layout, width=130, height=250))
        titles = [" and ".join(pair).capitalize() for pair in self.shares]
        return assemble(grid(panels, titles=titles, share_y=True))

    @property
    def caption(self) -> str:
        return "Where the two bars differ, the first hobby tells you about the second."


def _lift(shares: pd.DataFrame) -> float:
    """Pool the difference that the first hobby makes within a group, with Mantel and Haenszel's weights."""
    complete = shares.dropna()
    weights = complete["rows"].prod(axis=1) / complete["rows"].sum(axis=1)
    return float(np.average(complete["share"][1] - complete["share"][0], weights=weights))


def age_groups(hobbies: Dataset, groups: int) -> AgeGroups:
    """Compare people within so many equally large groups by age."""
    age = hobbies.features["age"]
    group = pd.qcut(age, groups, labels=False)
    titles = spans(age.groupby(group).agg(["min", "max"]).to_numpy().tolist())
    shares = {}
    for first, second in (PAIRS["shared feature"], PAIRS["attract"]):
        cells = hobbies.labels[second].groupby([group, hobbies.labels[first]])
        shares[first, second] = cells.agg(share="mean", rows="count").unstack().set_axis(titles)
    return AgeGroups(groups, shares)
