"""Cuts that turn scores into decisions of use, chosen on held-out scores of the training rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from cml_core.components.folds import Rows
from cml_core.errors import SettingError
from cml_core.methods.thresholds import tune

CONFIDENCE = 0.9
# A promised cut is at least this share of the balanced one.
_FLOOR = 0.5


@dataclass(frozen=True, eq=False)
class Cuts:
    """A label is given where its score is above its cut.

    >>> cuts = Cuts(np.array([0.4, 0.4]), at_least_one=True)
    >>> cuts(np.array([[0.5, 0.6], [0.1, 0.3]])).tolist()
    [[1, 1], [0, 1]]
    """

    balanced: np.ndarray
    """For each label, the one cut that gives as many labels as there are, so that precision equals recall."""
    at_least_one: bool = False
    """Whether a row with nothing above those cuts gets its likeliest label."""
    precision: float | None = None
    """The promised share of right labels, if there is one."""
    promised: np.ndarray | None = None
    """For each label, the cut that keeps the promise; infinite if none can be shown to."""

    @property
    def values(self) -> np.ndarray:
        return self.balanced if self.promised is None else self.promised

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return self.suggest(scores) if self.promised is None else (scores > self.promised).astype(int)

    def suggest(self, scores: np.ndarray) -> np.ndarray:
        """Decide by the balanced cuts, whatever is promised."""
        lifted = _with_likeliest_on_top(scores) if self.at_least_one else scores
        return (lifted > self.balanced).astype(int)


def choose_cuts(truth: np.ndarray, scores: np.ndarray, rows: Rows, precision: float | None = None) -> Cuts:
    """Choose cuts from the training rows' held-out `scores`. Unknown cells of `truth` take no part."""
    check_precision(precision)
    known = ~np.isnan(truth)
    is_empty = (truth == 0).all(axis=1)
    # Where most rows are only partly known, finding no empty one says nothing.
    at_least_one = not is_empty.any() and (truth == 1).any(axis=1).mean() > 0.5
    lifted = _with_likeliest_on_top(scores) if at_least_one else scores
    # The cut with the best F1 gains little more, and on weak features gives every label to every row.
    balanced = tune("cardinality", truth, lifted, rows.weights)
    if precision is None:
        return Cuts(balanced, bool(at_least_one))
    promised = [
        _lowest_safe_cut(
            truth[own, label], scores[own, label], rows.take(own), precision, _FLOOR * balanced[label]
        )
        for label, own in enumerate(known.T)
    ]
    return Cuts(balanced, bool(at_least_one), precision, np.array(promised))


def needs_review(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Mark the rows that have no label, or are refused one that is likelier than not."""
    return ~labels.any(axis=1) | ((labels == 0) & (scores > 0.5)).any(axis=1)


def check_precision(precision: float | None) -> None:
    if precision is not None and not 0 < precision < 1:
        raise SettingError(f"A promised precision lies between 0 and 1, as in 0.8, and is not {precision:g}.")


def _with_likeliest_on_top(scores: np.ndarray) -> np.ndarray:
    """Raise each row's highest score to 1, above any cut. A row of zeros has no likeliest label."""
    lifted = scores.copy()
    rows = np.flatnonzero(scores.any(axis=1))
    lifted[rows, scores[rows].argmax(axis=1)] = 1
    return lifted


def _lowest_safe_cut(
    truth: np.ndarray, scores: np.ndarray, rows: Rows, precision: float, floor: float
) -> float:
    """Find the lowest cut at which Clopper and Pearson's lower bound on the precision reaches the target.

    It is never below `floor`. An easy label could otherwise be given to unlikely rows until its precision
    had sunk to the target.
    """
    order = np.argsort(-scores, kind="stable")
    order = order[(rows.weights[order] > 0) & (scores[order] > floor)]
    weights = rows.weights[order]
    total = weights.cumsum()
    share_right = (weights * truth[order]).cumsum() / total

    # Kish's effective number of rows, in which the rows of a group count as one.
    group_so_far = pd.Series(weights).groupby(rows.units[order]).cumsum().to_numpy()
    squares = (group_so_far**2 - (group_so_far - weights) ** 2).cumsum()
    n_rows = total**2 / squares
    n_right = share_right * n_rows
    bounds = stats.beta.ppf(1 - CONFIDENCE, n_right, n_rows - n_right + 1)

    lowest_given = scores[order]
    highest_refused = np.append(lowest_given[1:], floor)
    safe = np.flatnonzero((bounds >= precision) & (lowest_given > highest_refused))
    return float(lowest_given[safe[-1]] + highest_refused[safe[-1]]) / 2 if len(safe) else np.inf
