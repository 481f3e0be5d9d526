"""How common the labels are, alone and in sets."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cml_core._text import count
from cml_core.data.messages import listed, shown
from cml_core.data.quality import QualityIssue

# Five-fold cross-validation then has fewer than two examples in a fold.
RARE_BELOW = 10


@dataclass(frozen=True)
class LabelSet:
    labels: tuple[str, ...]
    rows: int
    expected: float
    """The rows that it would have if the labels were independent."""


@dataclass(frozen=True, eq=False)
class LabelStatistics:
    rows: int
    cardinality: float
    """The mean number of labels in a row."""
    density: float
    """Cardinality divided by the number of labels."""
    distinct_sets: int
    sets_seen_once: int
    mean_imbalance: float
    """The mean imbalance ratio (MeanIR) of the labels that occur."""
    max_imbalance: float
    by_label: pd.DataFrame
    """`label`, `rows`, `share`, and `imbalance ratio`: the commonest label's rows over this one's."""
    by_size: pd.DataFrame
    """How many `rows` have each number of `labels`."""
    common_sets: tuple[LabelSet, ...]
    warnings: tuple[QualityIssue, ...]


def label_statistics(labels: pd.DataFrame, *, most_sets: int = 100) -> LabelStatistics:
    """`labels` holds 0 and 1, and at least one row.

    >>> label_statistics(pd.DataFrame({"a": [1, 1, 0, 1], "b": [0, 1, 0, 0]})).cardinality
    1.0
    """
    present = labels.to_numpy() != 0
    counts, sizes = present.sum(axis=0), present.sum(axis=1)
    imbalance = counts.max() / np.where(counts > 0, counts, np.nan)
    occurring = imbalance[counts > 0] if counts.any() else np.array([np.nan])
    set_ids, _ = pd.factorize(np.array([row.tobytes() for row in np.packbits(present, axis=1)], dtype=object))
    _, first_rows, set_counts = np.unique(set_ids, return_index=True, return_counts=True)
    shares = counts / len(present)

    def label_set(position: int) -> LabelSet:
        members = present[first_rows[position]]
        expected = len(present) * np.where(members, shares, 1 - shares).prod()
        return LabelSet(tuple(labels.columns[members]), int(set_counts[position]), float(expected))

    by_label = {"label": labels.columns, "rows": counts, "share": shares, "imbalance ratio": imbalance}
    return LabelStatistics(
        rows=len(present),
        cardinality=float(sizes.mean()),
        density=float(sizes.mean() / present.shape[1]),
        distinct_sets=len(set_counts),
        sets_seen_once=int((set_counts == 1).sum()),
        mean_imbalance=float(occurring.mean()),
        max_imbalance=float(occurring.max()),
        by_label=pd.DataFrame(by_label),
        by_size=pd.DataFrame({"labels": np.arange(sizes.max() + 1), "rows": np.bincount(sizes)}),
        common_sets=tuple(map(label_set, np.argsort(-set_counts, kind="stable")[:most_sets])),
        warnings=tuple(_warnings(labels.columns, present, counts)),
    )


def _warnings(names: pd.Index, present: np.ndarray, counts: np.ndarray) -> list[QualityIssue]:
    constant = (counts == 0) | (counts == len(present))
    kinds = [
        ("constant label", counts == 0, "{} never present, with nothing to learn: {}."),
        ("constant label", counts == len(present), "{} always present, with nothing to learn: {}."),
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
    for name, column in zip(names[~constant], np.packbits(present.T[~constant], axis=1), strict=True):
        alike.setdefault(column.tobytes(), []).append(name)
    if groups := [group for group in alike.values() if len(group) > 1]:
        examples = "; ".join(" = ".join(map(shown, group[:4])) for group in groups[:4])
        more = f"; and {len(groups) - 4} more groups" if len(groups) > 4 else ""
        message = f"Duplicate labels, the same in every row: {examples}{more}."
        warnings.append(
            QualityIssue("duplicate labels", message, tuple(name for group in groups for name in group))
        )
    return warnings
