"""The Start page's demonstration: two pairs of hobbies that look alike until age is held still."""

import pandas as pd
import plotly.graph_objects as go

from cml_app.runtime.cache import cached
from cml_app.session import datasets
from cml_core._plotting.strata import conditional_shares, lift, shares_within_groups
from cml_core.data.simulation import PAIRS

GROUPINGS = {1: "All together", 5: "With others of their age"}
_PAIRS = (PAIRS["shared feature"], PAIRS["attract"])


@cached
def _shares(groups: int) -> dict[tuple[str, str], pd.DataFrame]:
    data = datasets.sample(datasets.SIMULATED_SAMPLE)
    return {
        (a, b): shares_within_groups(data.labels[a], data.labels[b], data.features["age"], groups)
        for a, b in _PAIRS
    }


@cached
def figure(groups: int) -> go.Figure:
    return conditional_shares(_shares(groups), "Age")


def finding(groups: int) -> str:
    effects = ", and ".join(
        f"knowing about {a} shifts the chance of {b} by **{100 * lift(shares):.0f} points**"
        for (a, b), shares in _shares(groups).items()
    )
    return f"{'Over everyone' if groups == 1 else 'Within an age group'}, {effects}."
