"""Whether a pair's odds ratio differs between segments of the rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from cml_core.data.messages import shown
from cml_core.errors import SettingError
from cml_core.network.estimates import Estimates, false_discovery_rates

MOST_SEGMENTS = 4
LEAST_ROWS = 30


def segment_rows(column: pd.Series) -> dict[str, np.ndarray]:
    """Divide the rows by a column's commonest values, or a measured number at its median."""
    if pd.api.types.is_numeric_dtype(column.dtype):
        numbers = pd.Series(np.asarray(column, float))
        if numbers.nunique() > MOST_SEGMENTS:
            middle = numbers.median()
            values = numbers.gt(middle).map({False: f"up to {middle:g}", True: f"over {middle:g}"})
        else:
            values = numbers.map("{:g}".format)
    else:
        values = column.astype(str)
    values = values.reset_index(drop=True)[column.notna().to_numpy()]
    sizes = values.value_counts()
    kept = sizes.index[sizes >= LEAST_ROWS][:MOST_SEGMENTS]
    if len(kept) < 2:
        raise SettingError(
            f"{shown(column.name)} does not divide the rows into two segments of at least {LEAST_ROWS}."
        )
    return {name: values.index[values == name].to_numpy() for name in sorted(kept)}


def difference_q_values(segments: Sequence[Estimates]) -> np.ndarray:
    """Test that each pair has one odds ratio in all segments, by Cochran's Q, and correct for the pairs."""
    log_odds = np.array([segment.log_odds for segment in segments])
    precisions = np.array([segment.error**-2 for segment in segments])
    common = np.average(log_odds, axis=0, weights=precisions)
    spread = (precisions * (log_odds - common) ** 2).sum(axis=0)
    between = len(segments) - 1
    within = min(segment.degrees for segment in segments)
    return false_discovery_rates(stats.f.sf(spread / between, between, within))
