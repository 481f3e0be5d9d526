"""Features that give the labels away: a copy of one label, or a summary of them all."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import lgamma, log
from typing import Any

import numpy as np
import pandas as pd

from cml_core.data.frames import is_sparse
from cml_core.data.messages import shown
from cml_core.data.roles import Role

# Chance alone brings about a match as good, anywhere in the table, less often than this.
_LEVEL = 0.001
# Of a summary's words, at least this share only spell out labels. Real text has many others.
_SPELLING_LABELS = {Role.CATEGORY: 0.5, Role.TEXT: 0.9}
_MOST_WORDS_IN_A_SUMMARY = 5000
_ROWS_OF_A_CODE = 2


def find_leaks(features: pd.DataFrame, labels: pd.DataFrame, roles: dict[str, Role]) -> dict[str, str]:
    """Say how each of the columns in `roles` gives labels away, if it does and chance cannot explain it."""
    if labels.empty or not roles:
        return {}
    known = _Labels(labels, n_features=len(roles))
    leaks = {}
    for name, column in features.items():
        if name in roles and (reason := _reason(str(name), column.array, roles[name], known)):
            leaks[name] = reason
    return leaks


class _Labels:
    def __init__(self, labels: pd.DataFrame, n_features: int) -> None:
        values = labels.to_numpy()
        self.names = list(labels.columns)
        self.yes = np.ascontiguousarray(values == 1)
        self.no = np.ascontiguousarray(values == 0)
        self.n_yes = self.yes.sum(axis=0)
        self.n_no = self.no.sum(axis=0)
        self.is_complete = (self.yes | self.no).all(axis=1)
        self._log_level = log(_LEVEL / (n_features * len(self.names)))

    def matching(self, rows: np.ndarray, skipped: np.ndarray | None, name: str = "") -> list[int]:
        """List the labels that are yes in just these rows, or no in just these, beyond chance.

        However rare a label is, chance does not explain a match with a column whose `name` ends in its own.
        """
        n_yes = self.n_yes
        n_no = self.n_no
        if skipped is not None:
            n_yes = n_yes - self.yes[skipped].sum(axis=0)
            n_no = n_no - self.no[skipped].sum(axis=0)
        yes_here = self.yes[rows].sum(axis=0)
        no_here = self.no[rows].sum(axis=0)
        is_same = (yes_here == n_yes) & (no_here == 0)
        is_opposite = (no_here == n_no) & (yes_here == 0)
        found = np.flatnonzero(is_same | is_opposite).tolist()
        return [
            label
            for label in found
            if self.is_beyond_chance([n_yes[label], n_no[label]])
            or (n_yes[label] and n_no[label] and _ends_in(name, str(self.names[label])))
        ]

    def is_beyond_chance(self, sizes: Iterable[int]) -> bool:
        """Judge the chance that shuffled rows would fall into the same classes, of these sizes, again."""
        sizes = list(sizes)
        log_chance = sum(lgamma(size + 1) for size in sizes) - lgamma(sum(sizes) + 1)
        return log_chance + lgamma(len(sizes) + 1) < self._log_level


def _ends_in(name: str, label: str) -> bool:
    return len(label) > 2 and re.search(rf"(^|[\W_]){re.escape(label)}\W?$", name, re.IGNORECASE) is not None


def _reason(name: str, values: Any, role: Role, labels: _Labels) -> str | None:
    if role == Role.NUMBER and _counts_labels(values, labels):
        return "counts the row's labels"
    is_spelt = role != Role.NUMBER and _spells_labels(values, role, labels)
    if is_spelt or (not is_sparse(values) and _codes_label_sets(values, labels)):
        return "sums up the labels"
    for rows, skipped in _divisions(values, role):
        if copied := labels.matching(rows, skipped, name):
            return f"copies the label {shown(labels.names[copied[0]])}"
    return None


def _divisions(values: Any, role: Role) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    """Yield each plain way in which a column divides the rows: those on one side, and those on neither."""
    if is_sparse(values) and not np.isnan(values.sp_values).any():
        yield values.sp_index.indices[values.sp_values != 0], None
        return
    codes, distinct = pd.factorize(np.asarray(values) if is_sparse(values) else values)
    missing = np.flatnonzero(codes < 0)
    if len(missing):
        yield missing, None
    if len(distinct) == 2:
        yield np.flatnonzero(codes == 1), missing
    elif role == Role.NUMBER and len(zeros := np.flatnonzero(np.asarray(values, float) == 0)):
        yield zeros, missing


def _counts_labels(values: Any, labels: _Labels) -> bool:
    if is_sparse(values) or len(labels.names) < 2:
        return False
    numbers = np.asarray(values, float)
    rows = np.flatnonzero(labels.is_complete & ~np.isnan(numbers))
    if not all(numbers[row] == labels.yes[row].sum() for row in rows):
        return False
    return labels.is_beyond_chance(np.unique(numbers[rows], return_counts=True)[1])


def _spells_labels(values: Any, role: Role, labels: _Labels) -> bool:
    """Find a form's joined answers: most labels have a word of their own, and there is little else."""
    codes, distinct = pd.factorize(values)
    cells_with: dict[str, list[int]] = defaultdict(list)
    for code, text in enumerate(distinct):
        for word in set(re.findall(r"\w+", str(text).casefold())):
            cells_with[word].append(code)
        if len(cells_with) > _MOST_WORDS_IN_A_SUMMARY:
            return False

    sizes = np.bincount(codes[codes >= 0], minlength=len(distinct))
    uses = {word: int(sizes[cells].sum()) for word, cells in cells_with.items()}
    missing = np.flatnonzero(codes < 0)
    n_yes = labels.n_yes - labels.yes[missing].sum(axis=0)
    n_spelling = 0
    spelt: set[int] = set()
    # A word that several labels share is as common as they are together, so the commonest come first.
    for word in sorted(uses, key=uses.__getitem__, reverse=True)[: 10 * len(labels.names)]:
        rows = np.flatnonzero(np.isin(codes, cells_with[word]))
        always_with = np.flatnonzero((labels.yes[rows].sum(axis=0) == n_yes) & (n_yes > 0))
        is_explained = ~labels.no[np.ix_(rows, always_with)].all(axis=1)
        if is_explained.all() and len(rows) < len(codes):
            n_spelling += uses[word]
            spelt.update(labels.matching(rows, missing))
    return len(spelt) >= 2 and n_spelling >= _SPELLING_LABELS[role] * sum(uses.values())


def _codes_label_sets(values: Any, labels: _Labels) -> bool:
    """Find a column that has one value for each set of labels, such as "011"."""
    codes = pd.factorize(values, use_na_sentinel=False)[0][labels.is_complete]
    _, first, place, sizes = np.unique(codes, return_index=True, return_inverse=True, return_counts=True)
    if not 2 < len(sizes) <= len(codes) / _ROWS_OF_A_CODE:
        return False
    sets = np.packbits(labels.yes[labels.is_complete], axis=1)
    is_one_to_one = (sets[first][place] == sets).all() and len(np.unique(sets[first], axis=0)) == len(sizes)
    return bool(is_one_to_one) and labels.is_beyond_chance(sizes)
