"""The plain reason that goes with each of the audit's suggestions."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from cml_core.inspection._contributions import Contributions
from cml_core.network import CompletionModel
from cml_core.wording import TextStyle, count, listing

# In log odds: the least push that a reason mentions.
_TELLING = 0.7
# A row's number of labels is odd if under this share of the rows has as few, or as many.
_ODD_SIZE = 0.05
# Rows at the usual rate are added to each count, enough to hold this many of the rarer value.
_IMAGINED_CASES = 2


class Reasons:
    """Says what speaks for a change. Its shares are counts of the other rows, which a user can check."""

    def __init__(self, fitted: CompletionModel, features: pd.DataFrame) -> None:
        self.model = fitted.conditionals
        self._names = fitted.names
        weights = fitted.tables.views[0].input_weights()[:, : len(fitted.encoder.kept_)]
        self._terms = Contributions(fitted.encoder, weights, features)

    @cached_property
    def _counts(self) -> np.ndarray:
        """At [u, k, v, j], the rows in which label k is u and label j is v."""
        states = np.hstack([self.model.labels == 0, self.model.labels == 1]).astype(np.float32)
        return (states.T @ states).reshape(2, len(self._names), 2, -1).astype(int)

    @cached_property
    def _sizes(self) -> np.ndarray:
        return (self.model.labels == 1).sum(axis=1)

    def for_swap(self, row: int, add: int, remove: int, style: TextStyle) -> str:
        gets, keeps = (self._from_features(row, label, style) for label in (add, remove))
        return f"Its features make {gets}, and {keeps}."

    def for_value(self, row: int, known: np.ndarray, label: int, value: int, style: TextStyle) -> str:
        """Say why `label` should be `value` in a row whose labels are `known`. The stronger reason leads."""
        sign = 1 if value else -1
        alone = self.model.logits[row, label]
        given = self.model.held_out(known[None], np.array([row]))[0, label]
        by_features = sign * (alone - logit(self.model.frequencies[label]))
        by_labels = sign * (given - alone)
        chance = f"Its features make {self._from_features(row, label, style)}."
        if by_labels < max(_TELLING / 2, by_features / 3):
            return chance
        of_size = self._from_size(row, known, value)
        least_lift = 2 * _TELLING if of_size else _TELLING / 2
        fact = self._from_partner(row, known, label, value, least_lift, style) or of_size
        if not fact:
            return chance
        if by_features < _TELLING:
            return fact
        return f"{chance} {fact}" if by_features > by_labels else f"{fact} {chance}"

    def _from_features(self, row: int, label: int, style: TextStyle) -> str:
        alone = self.model.logits[row, label]
        sign = 1 if alone > logit(self.model.frequencies[label]) else -1
        why = ""
        if sign < 0 and (words := self._terms.missing_words(row, label)):
            why = f" (it lacks the usual {listing([style.literal(word) for word in words])})"
        elif terms := self._terms.chief(row, label, sign):
            why = f" (chiefly {listing([style.literal(name) for name, _ in terms])})"
        chance = f"{expit(alone):.0%}"
        chance = {"0%": "under 1%", "100%": "over 99%"}.get(chance, chance)
        return f"{style.name(self._names[label])} {chance} likely{why}"

    def _from_partner(
        self, row: int, known: np.ndarray, label: int, value: int, least_lift: float, style: TextStyle
    ) -> str:
        """Name the one other label that speaks most for `value`, if it lifts the log odds enough."""
        others = np.flatnonzero(np.isfinite(known) & (np.arange(len(known)) != label))
        counts = self._counts[known[others].astype(int), others, :, label]
        if np.isfinite(own := self.model.labels[row, label]):
            counts[:, int(own)] -= known[others] == self.model.labels[row, others]
        frequency = self.model.frequencies[label]
        usual = frequency if value else 1 - frequency
        imagined = _IMAGINED_CASES / min(usual, 1 - usual)
        shares = (counts[:, value] + imagined * usual) / (counts.sum(axis=1) + imagined)
        lifts = logit(shares) - logit(usual)
        if lifts.max(initial=0) <= least_lift:
            return ""
        best = lifts.argmax()
        partner = others[best]
        verb = "Has" if known[partner] else "Lacks"
        share = _share(counts[best, 1], counts[best].sum(), "such rows", is_few=not value)
        text = f"{verb} {style.name(self._names[partner])}, and {share} {style.name(self._names[label])}"
        # "3 in 10 have it" speaks for a label only beside its usual share.
        if counts[best, value] < counts[best].sum() / 2:
            text += f", against {frequency:.0%} of all rows"
        return f"{text}."

    def _from_size(self, row: int, known: np.ndarray, value: int) -> str:
        """Point out the number of labels in the row, if it is odd."""
        size = (known == 1).sum()
        other_sizes = np.delete(self._sizes, row)
        alike = (other_sizes <= size if value else other_sizes >= size).sum()
        if alike >= _ODD_SIZE * len(other_sizes) or np.isnan(known).any():
            return ""
        held = count(size, "label") if size else "no label"
        share = _share(alike, len(other_sizes), "other rows", is_few=True)
        return f"Has {held}, and {share} so {'few' if value else 'many'}."


def _share(part: int, whole: int, rows: str, *, is_few: bool) -> str:
    """Put a share in words: "9 in 10 such rows have", "none of the 40 such rows has"."""
    if part in (0, whole):
        return f"all {whole:,} {rows} have" if part else f"none of the {whole:,} {rows} has"
    only = "only " if is_few else ""
    share = part / whole
    if whole <= 20:
        return f"{only}{part} of the {whole} {rows} {'has' if part == 1 else 'have'}"
    if share < 0.15:
        return f"{only}1 in {round(1 / share):,} {rows} has"
    fraction = f"{round(10 * share)} in 10" if share < 0.93 else f"{int(100 * share)} in 100"
    return f"{only}{fraction} {rows} have"
