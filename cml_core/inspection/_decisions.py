"""Decisions set against the truth, and against the best that can be done with no features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cml_core.evaluation.metrics import overlap

# A smaller difference in F1 does not show in two decimals.
_NOTICEABLE = 0.005


@dataclass(frozen=True, eq=False)
class Decisions:
    """Three masks of (rows, labels). A cell whose truth is not `known` is neither `true` nor `chosen`."""

    known: np.ndarray
    true: np.ndarray
    chosen: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, truth: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None) -> "Decisions":
        known = ~np.isnan(truth)
        return cls(
            known, truth == 1, known & (labels == 1), np.ones(len(truth)) if weights is None else weights
        )

    def by_label(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Weigh, for each label, the rows that rightly get it, that get it, and that have it."""
        return self.weights @ (self.true & self.chosen), self.weights @ self.chosen, self.weights @ self.true

    @property
    def precision(self) -> float:
        hits, given, _ = self.by_label()
        return float(overlap(hits.sum(), given.sum(), np.nan))

    @property
    def recall(self) -> float:
        hits, _, present = self.by_label()
        return float(overlap(hits.sum(), present.sum(), np.nan))

    @property
    def f1(self) -> float:
        hits, given, present = self.by_label()
        return float(overlap(2 * hits.sum(), given.sum() + present.sum(), 0))

    @property
    def constant_f1(self) -> float:
        """The best micro F1 that giving every row the same labels could have: the commonest few."""
        present = self.weights @ self.true
        rows = self.weights @ self.known
        order = np.argsort(-overlap(present, rows, 0))
        return float(overlap(2 * present[order].cumsum(), rows[order].cumsum() + present.sum(), 0).max())

    @property
    def shuffled_precision(self) -> float:
        """The precision to expect if each label were given as often, but to rows at random."""
        _, given, present = self.by_label()
        hits = given @ overlap(present, self.weights @ self.known, 0)
        return float(overlap(hits, given.sum(), np.nan))

    def against_baseline(self) -> str:
        """Give precision, recall and F1 beside the baseline, as a sentence that starts in lower case."""
        if not self.true.any():
            return f"none has a label, and {self.chosen.any(axis=1).sum():,} wrongly get one."
        found = "no label is given"
        if self.chosen.any():
            found = (
                f"{self.precision:.0%} of the labels given are right, "
                f"and {self.recall:.0%} of the true ones are found"
            )
        is_ahead = self.f1 > self.constant_f1 + _NOTICEABLE
        text = (
            f"{found}. That is an F1 of {self.f1:.2f}, {'up from' if is_ahead else 'no better than'} "
            f"{self.constant_f1:.2f} for giving every row the same labels."
        )
        # Where labels are common, giving them all has a high F1, which even a model of use may not reach.
        if not is_ahead and self.chosen.any():
            text += f" Given to rows at random, {self.shuffled_precision:.0%} of the labels would be right."
        return text


def joined_names(chosen: np.ndarray, names: Sequence[str] | np.ndarray) -> list[str]:
    """Write each row of a mask as its labels' names."""
    return ["; ".join(np.asarray(names, object)[row]) for row in chosen]
