"""The Start page's demonstration: two pairs of hobbies that look alike until age is held still."""

from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from cml_core.data import Dataset
from cml_core.data.simulation import PAIRS
from cml_core.plotting.strata import conditional_shares, lift, shares_within_groups
from cml_core.result import Result
from cml_core.wording import PLAIN, TextStyle


@dataclass(frozen=True, eq=False, repr=False)
class AgeGroups(Result):
    groups: int
    shares: dict[tuple[str, str], pd.DataFrame]

    def frame(self) -> pd.DataFrame:
        return pd.concat(self.shares)

    def summary(self, style: TextStyle = PLAIN) -> str:
        effects = ", and ".join(
            f"knowing about {a} shifts the chance of {b} by {style.name(f'{100 * lift(shares):.0f} points')}"
            for (a, b), shares in self.shares.items()
        )
        return f"{'Over everyone' if self.groups == 1 else 'Within an age group'}, {effects}."

    def plot(self) -> go.Figure:
        return conditional_shares(self.shares, "Age")


def age_groups(hobbies: Dataset, groups: int) -> AgeGroups:
    labels = hobbies.labels
    age = hobbies.features["age"]
    pairs = PAIRS["shared feature"], PAIRS["attract"]
    return AgeGroups(
        groups, {(a, b): shares_within_groups(labels[a], labels[b], age, groups) for a, b in pairs}
    )
