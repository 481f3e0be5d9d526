"""How common the labels are, alone and in sets."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cml_core.data.messages import listed, shown
from cml_core.data.quality import QualityIssue
from cml_core.wording import count

# Five-fold cross-validation then has fewer than two examples in a fold.
RARE_BELOW = 10


@dataclass(frozen=True)
class LabelSet:
    labels: tuple[str, ...]
    rows: float
    expected: float
    """The rows that it would have if the labels were independent."""


@dataclass(frozen=True, eq=False)
class LabelStatistics:
    rows: int
    cardinality: float
    """The mean number of labels in a row: the sum of the labels' shares of their known cells."""
    density: float
    """Cardinality divided by the number of labels."""
    distinct_sets: int
    sets_seen_once: int
    mean_imbalance: float
    """The mean imbalance ratio (MeanIR) of the labels that occur."""
    max_imbalance: float
    by_label: pd.DataFrame
    """`label`, `rows`, `share`, and `imbalance ratio`: the commonest label's rows over this one's.
    If any cell is unknown, shares and ratios are among each label's `known` rows."""
    by_size: pd.DataFrame
    """How many `rows` have each number of `labels`."""
    common_sets: tuple[LabelSet, ...]
    warnings: tuple[QualityIssue, ...]
    complete_rows: int
    """The rows in which every label is known. Only these have a set, and a size."""
    is_weighted: bool
    """Whether shares, ratios, and the rows of sizes and of sets take the rows' weights."""


def label_statistics(
    labels: pd.DataFrame, weights: np.ndarray | None = None, *, most_sets: int = 100
) -> LabelStatistics:
    """Compute cardinality, density, imbalance and the commonest sets.

    Args:
        labels: 0, 1 or NaN for unknown, in at least one row.
        weights: The rows' weights. They are scaled to a mean of 1, so that weighted rows add up to the rows.
        most_sets: How many of the commonest sets to keep.

    >>> label_statistics(pd.DataFrame({"a": [1, 1, 0, 1], "b": [0, 1, 0, 0]})).cardinality
    1.0
    """
    known = labels.notna().to_numpy()
    positive = (labels.to_numpy() != 0) & known
    row_weights = np.ones(len(labels), int) if weights is None else weights / (weights.mean() or 1)
    weight_known = _column_sums(known, row_weights)
    shares = _column_sums(positive, row_weights) / np.where(weight_known > 0, weight_known, 1)
    imbalance = shares.max() / np.where(shares > 0, shares, np.nan)
    occurring = imbalance[shares > 0] if shares.any() else np.array([np.nan])
    by_label = pd.DataFrame(
        {"label": labels.columns, "rows": positive.sum(axis=0), "share": shares, "imbalance ratio": imbalance}
    )
    if not known.all():
        by_label["known"] = known.sum(axis=0)
    if weights is not None:
        by_label["weighted rows"] = _column_sums(positive, row_weights)

    is_complete = known.all(axis=1)
    present = positive[is_complete]
    complete_weights = row_weights[is_complete]
    sizes = np.bincount(present.sum(axis=1), complete_weights).astype(row_weights.dtype)
    set_ids, _ = pd.factorize(np.array([row.tobytes() for row in np.packbits(present, axis=1)], dtype=object))
    _, first_rows, set_counts = np.unique(set_ids, return_index=True, return_counts=True)
    set_weights = np.bincount(set_ids, complete_weights).astype(row_weights.dtype)
    total = complete_weights.sum()
    complete_shares = _column_sums(present, complete_weights) / (total or 1)

    def label_set(position: int) -> LabelSet:
        members = present[first_rows[position]]
        expected = total * np.where(members, complete_shares, 1 - complete_shares).prod()
        return LabelSet(tuple(labels.columns[members]), set_weights[position].item(), float(expected))

    return LabelStatistics(
        rows=len(labels),
        cardinality=float(shares.sum()),
        density=float(shares.mean()),
        distinct_sets=len(set_counts),
        sets_seen_once=int((set_counts == 1).sum()),
        mean_imbalance=float(occurring.mean()),
        max_imbalance=float(occurring.max()),
        by_label=by_label,
        by_size=pd.DataFrame({"labels": np.arange(len(sizes)), "rows": sizes}),
        common_sets=tuple(map(label_set, np.argsort(-set_weights, kind="stable")[:most_sets])),
        warnings=tuple(_warnings(labels.columns, positive, known)),
        complete_rows=len(present),
        is_weighted=weights is not None,
    )


def _column_sums(marks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Sum the weights of the marked rows of each column, with no copy of the marks as numbers."""
    return np.sum(np.broadcast_to(weights[:, None], marks.shape), axis=0, where=marks)


def _warnings(names: pd.Index, positive: np.ndarray, known: np.ndarray) -> list[QualityIssue]:
    counts = positive.sum(axis=0)
    always = (counts == known.sum(axis=0)) & (counts > 0)
    constant = (counts == 0) | always
    kinds = [
        ("constant label", counts == 0, "{} never present, with nothing to learn: {}."),
        ("constant label", always, "{} always present, with nothing to learn: {}."),
        (
            "rare label",
            ~constant & (counts < RARE_BELOW),
            f"{{}} rare, in fewer than {RARE_BELOW} rows, which is little to learn or test on: {{}}.",
        ),
    ]
    warnings = []
    for kind, among, message in kinds:
        if chosen := tuple(names[among]):
            subject = f"{count(len(chosen), 'label')} {'is' if len(chosen) == 1 else 'are'}"
            warnings.append(QualityIssue(kind, message.format(subject, listed(chosen)), chosen))
    alike: dict[bytes, list[str]] = {}
    patterns = np.packbits(np.vstack([positive, known]).T[~constant], axis=1)
    for name, column in zip(names[~constant], patterns, strict=True):
        alike.setdefault(column.tobytes(), []).append(name)
    if groups := [group for group in alike.values() if len(group) > 1]:
        examples = "; ".join(" = ".join(map(shown, group[:4])) for group in groups[:4])
        more = f"; and {len(groups) - 4} more groups" if len(groups) > 4 else ""
        message = f"Duplicate labels, the same in every row: {examples}{more}."
        warnings.append(
            QualityIssue("duplicate labels", message, tuple(name for group in groups for name in group))
        )
    return warnings
