"""What one label says about another, among rows that are alike in one feature."""

import numpy as np
import pandas as pd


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
