"""Which cells lie absurdly far from the rest of their column. Models and the quality check share the rule."""

from math import ceil

import numpy as np

# In spreads, the distance from the 10th to the 90th percentile. The scene benchmark reaches 14.
FENCE = 16
_FEWEST_VALUES = 10
_LARGEST = float(np.finfo(float).max)


def robust_bounds(values: np.ndarray) -> tuple[float, float]:
    """Find the bounds outside which a cell is wild: a code such as 99999, a slip of the finger or a far tail.

    >>> robust_bounds(np.array([*range(11), 99999, np.nan]))
    (-110.0, 121.0)
    """
    low, high, _ = _fences(np.sort(values[np.isfinite(values)]))
    return low, high


def clipping_bounds(values: np.ndarray) -> tuple[float, float]:
    """Find `robust_bounds`, but move one with wild cells to just beyond the last ordinary one.

    Left at the fence, a few wild cells would still decide the column's range and slope.
    """
    ordered = np.sort(values[np.isfinite(values)])
    low, high, spread = _fences(ordered)
    if len(ordered) and ordered[0] < low:
        low = max(low, float(ordered[ordered.searchsorted(low)]) - spread / 4)
    if len(ordered) and ordered[-1] > high:
        high = min(high, float(ordered[ordered.searchsorted(high, "right") - 1]) + spread / 4)
    return low, high


def _fences(ordered: np.ndarray) -> tuple[float, float, float]:
    if not len(ordered):
        return 0.0, 0.0, 0.0
    median = float(ordered[len(ordered) // 2])
    # Where most cells are alike, as in a column of zeros, the percentiles are those of the others.
    others = ordered[ordered != median]
    if not len(others):
        return median, median, 0.0
    trimmed = ceil(len(others) / 10) if len(others) >= _FEWEST_VALUES else 0
    low = min(float(others[trimmed]), median)
    high = max(float(others[-1 - trimmed]), median)
    spread = high - low
    return max(low - FENCE * spread, -_LARGEST), min(high + FENCE * spread, _LARGEST), spread
