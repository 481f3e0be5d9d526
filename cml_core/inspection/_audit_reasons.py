"""The plain reason that goes with each of the audit's suggestions."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from cml_core.inspection._completion import Completion
from cml_core.inspection._contributions import Contributions
from cml_core.wording import TextStyle, count, listing

# In log odds: the least push that a reason mentions.
_TELLING = 0.7


class Reasons:
    """Says what speaks for a change. Its shares are counts of the other rows, which a user can check."""

    def __init__(self, fitted: Completion, features: pd.DataFrame) -> None:
        self.model, self._names = fitted.conditionals, fitted.names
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
        """Why `label` should be `value` in a row whose labels are `known`."""
        sign, alone = 2 * value - 1, self.model.logits[row, label]
        given = self.model.held_out(known[None], np.array([row]))[0, label]
        by_features, by_labels = sign * (alone - logit(self.model.frequencies[label])), sign * (given - alone)
        fact = self._from_labels(row, known, label, value, style) if by_labels > _TELLING / 2 else ""
        chance = f"Its features make {self._from_features(row, label, style)}."
        if not fact or by_labels < by_features / 3:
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
        chance = f"{expit(alone):.0%}".replace("100%", "over 99%") if expit(alone) >= 0.005 else "under 1%"
        return f"{style.name(self._names[label])} {chance} likely{why}"

    def _from_labels(self, row: int, known: np.ndarray, label: int, value: int, style: TextStyle) -> str:
        """The one other label that speaks most for `value`, or else the number of labels in the row."""
        others = np.flatnonzero(np.isfinite(known) & (np.arange(len(known)) != label))
        counts = self._counts[known[others].astype(int), others, :, label]
        if np.isfinite(own := self.model.labels[row, label]):
            counts[:, int(own)] -= known[others] == self.model.labels[row, others]
        usual = self.model.frequencies[label] if value else 1 - self.model.frequencies[label]
        # Two imagined rows at the usual rate keep a handful of rows from leading.
        lift = logit((counts[:, value] + 2 * usual) / (counts.sum(axis=1) + 2)) - logit(usual)
        size, rest = (known == 1).sum(), np.delete(self._sizes, row)
        alike = (rest <= size if value else rest >= size).sum()
        is_odd_size = alike < 0.05 * len(rest) and not np.isnan(known).any()
        if len(others) and lift.max() > (2 * _TELLING if is_odd_size else _TELLING / 2):
            best = lift.argmax()
            verb, other = "Has" if known[others[best]] else "Lacks", self._names[others[best]]
            share = _share(counts[best, 1], counts[best].sum(), "such rows", is_few=not value)
            # "3 in 10 have it" speaks for a label only beside its usual share.
            is_minority = 2 * counts[best, value] < counts[best].sum()
            beside = f", against {self.model.frequencies[label]:.0%} of all rows" * bool(is_minority)
            return f"{verb} {style.name(other)}, and {share} {style.name(self._names[label])}{beside}."
        if is_odd_size:
            held, extreme = count(size, "label") if size else "no label", "few" if value else "many"
            return f"Has {held}, and {_share(alike, len(rest), 'other rows', is_few=True)} so {extreme}."
        return ""


def _share(part: int, whole: int, rows: str, *, is_few: bool) -> str:
    """ "9 in 10 such rows have", "none of the 40 such rows has"."""
    if part in (0, whole):
        return f"all {whole:,} {rows} have" if part else f"none of the {whole:,} {rows} has"
    only, share = "only " * is_few, part / whole
    if whole <= 20:
        return f"{only}{part} of the {whole} {rows} {'has' if part == 1 else 'have'}"
    if share < 0.15:
        return f"{only}1 in {round(1 / share):,} {rows} has"
    fraction = f"{round(10 * share)} in 10" if share < 0.93 else f"{int(100 * share)} in 100"
    return f"{only}{fraction} {rows} have"
