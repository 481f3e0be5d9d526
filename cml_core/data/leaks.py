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
# A copy may differ in a few rows, as it does once some labels have been corrected. This share is of the rows
# outside the commonest class, so that a rare label does not match every column that is nearly constant.
_SLIPS = 0.03
# Beside a copy's two values, this share of the rows may hold others, such as "unsure" or -99.
_OTHER_VALUES = 0.1
_ANSWER = re.compile(r"""[^,;|#、\n\[\]'"]+""")
_WORD = re.compile(r"\w+")
# Where spaces join the answers, this share of the words only spell out labels. Real text has many others.
_SPELLING_LABELS = {Role.CATEGORY: 0.5, Role.TEXT: 0.9}
_MOST_PIECES = 5000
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
        self.names = list(map(str, labels.columns))
        self.yes = np.ascontiguousarray(values == 1)
        self.no = np.ascontiguousarray(values == 0)
        self.n_yes = self.yes.sum(axis=0)
        self.n_no = self.no.sum(axis=0)
        self._log_level = log(_LEVEL / (n_features * len(self.names)))
        # For each row in which every label is known: how many it has, and a number for its set of them.
        self.is_complete = (self.yes | self.no).all(axis=1)
        self.sizes = self.yes.sum(axis=1)[self.is_complete]
        packed = np.packbits(self.yes, axis=1)[self.is_complete]
        self.sets = pd.factorize(np.array([row.tobytes() for row in packed], dtype=object))[0]

    def matching(self, rows: np.ndarray, skipped: np.ndarray, column: str = "") -> list[str]:
        """List the labels that are yes in just these rows, beyond chance.

        However rare a label is, chance does not explain a match with a `column` whose name ends in its own.
        """
        n_yes = self.n_yes - self.yes[skipped].sum(axis=0)
        n_no = self.n_no - self.no[skipped].sum(axis=0)
        n_rarer = np.minimum(n_yes, n_no)
        most_slips = _SLIPS * n_rarer
        n_unknown = len(self.yes) - self.n_yes - self.n_no
        # Only a label of about this frequency can match, which saves looking at most.
        alike = (n_rarer > 0) & (np.abs(len(rows) - n_yes) <= most_slips + n_unknown)
        return [
            self.names[label]
            for label in np.flatnonzero(alike)
            if n_yes[label] - self.yes[rows, label].sum() + self.no[rows, label].sum() <= most_slips[label]
            and (self.is_beyond_chance([n_yes[label], n_no[label]]) or _ends_in(column, self.names[label]))
        ]

    def is_beyond_chance(self, sizes: Iterable[int]) -> bool:
        """Judge the chance that shuffled rows would fall into the same classes, of these sizes, again."""
        sizes = list(sizes)
        log_chance = sum(lgamma(size + 1) for size in sizes) - lgamma(sum(sizes) + 1)
        return log_chance + lgamma(len(sizes) + 1) < self._log_level


def _ends_in(name: str, label: str) -> bool:
    return len(label) > 2 and re.search(rf"(^|[\W_]){re.escape(label)}\W?$", name, re.IGNORECASE) is not None


def _reason(name: str, values: Any, role: Role, labels: _Labels) -> str | None:
    if is_sparse(values) and not np.isnan(values.sp_values).any():
        return _copied(
            labels.matching(values.sp_index.indices[values.sp_values != 0], np.empty(0, int), name)
        )
    codes, distinct = pd.factorize(np.asarray(values) if is_sparse(values) else values)
    if _stands_for(labels.sets, codes, labels):
        return "sums up the labels"
    if _stands_for(labels.sizes, codes, labels):
        return "counts the row's labels"
    if role != Role.NUMBER and _lists_labels(codes, distinct, role, labels):
        return "sums up the labels"
    found = (
        labels.matching(np.flatnonzero(yes), np.flatnonzero(skip), name) for yes, skip in _divisions(codes)
    )
    return _copied([label for matched in found for label in matched])


def _copied(labels: list[str]) -> str | None:
    return f"copies the label {shown(labels[0])}" if labels else None


def _divisions(codes: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each plain way to read a column as a label: where it says yes, and where it says nothing."""
    is_missing = codes < 0
    if is_missing.any():
        nowhere = np.zeros_like(is_missing)
        yield ~is_missing, nowhere
        yield is_missing, nowhere
    sizes = np.bincount(codes[~is_missing])
    if len(sizes) < 2:
        return
    second, commonest = np.argsort(sizes)[-2:]
    if sizes[commonest] + sizes[second] >= (1 - _OTHER_VALUES) * sizes.sum():
        is_neither = (codes != commonest) & (codes != second)
        yield codes == commonest, is_neither
        yield codes == second, is_neither
    # The commonest value may be a word for nothing, as 0 is among amounts and "-" among remarks.
    if len(sizes) > 2 and sizes[commonest] > 1:
        yield (codes != commonest) & ~is_missing, is_missing


def _stands_for(classes: np.ndarray, codes: np.ndarray, labels: _Labels) -> bool:
    """Say whether a column has one value for each class of the complete rows, such as "011" for a set."""
    codes = codes[labels.is_complete]
    classes = classes[codes >= 0]
    codes = codes[codes >= 0]
    sizes = np.unique(codes, return_counts=True)[1]
    if not 2 < len(sizes) <= len(codes) / _ROWS_OF_A_CODE:
        return False
    most_slips = _SLIPS * (len(codes) - sizes.max())
    if abs(sizes.max() - np.bincount(classes).max()) > most_slips:
        return False
    pairs = pd.DataFrame({"code": codes, "class": classes}).value_counts().reset_index()
    n_matched = pairs.drop_duplicates("code").drop_duplicates("class")["count"].sum()
    return len(codes) - n_matched <= most_slips and labels.is_beyond_chance(sizes)


def _lists_labels(codes: np.ndarray, texts: Any, role: Role, labels: _Labels) -> bool:
    """Find a form's joined answers, in which two or more labels each have an answer of their own."""
    missing = np.flatnonzero(codes < 0)
    sizes = np.bincount(codes[codes >= 0], minlength=len(texts))
    for pattern, least_share in ((_ANSWER, 0), (_WORD, _SPELLING_LABELS[role])):
        cells_with = _cells_by_piece(texts, pattern)
        uses = {piece: sizes[cells].sum() for piece, cells in cells_with.items()}
        n_spelling = 0
        spelt: set[str] = set()
        for piece in sorted(uses, key=uses.__getitem__, reverse=True)[: 10 * len(labels.names)]:
            if matched := labels.matching(np.flatnonzero(np.isin(codes, cells_with[piece])), missing):
                n_spelling += uses[piece]
                spelt.update(matched)
        if len(spelt) >= 2 and n_spelling >= least_share * sum(uses.values()):
            return True
    return False


def _cells_by_piece(texts: Any, pattern: re.Pattern[str]) -> dict[str, list[int]]:
    """List the texts that hold each piece. Free text has too many pieces, and gives none."""
    cells_with = defaultdict(list)
    for code, text in enumerate(texts):
        for piece in dict.fromkeys(map(str.strip, pattern.findall(str(text).casefold()))):
            cells_with[piece].append(code)
        if len(cells_with) > _MOST_PIECES:
            return {}
    return cells_with
