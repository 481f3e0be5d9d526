"""Sentences on what qualifies a score: how the rows were treated, and what a method could not use."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cml_core.data import Dataset
from cml_core.data.leaks import find_leaks
from cml_core.data.roles import FEATURE_ROLES, Role
from cml_core.wording import count, listing


def data_notes(train: Dataset, test: Dataset | None, groups: np.ndarray | None) -> Iterator[str]:
    """Say what holds for every method on this data. `groups` are those that the splits keep whole."""
    if groups is not None:
        sizes = np.bincount(groups)
        columns = train.columns_with(Role.GROUP)
        which = (
            f"Rows that share their {listing(columns)}, or repeat each other," if columns else "Repeated rows"
        )
        yield (
            f"{which} are never on both sides of a split "
            f"({count(sizes[sizes > 1].sum(), 'row')} in {count((sizes > 1).sum(), 'group')})."
        )
    for name, reason in train.left_out.items():
        yield f"The column {name} is left out: it {reason}."
    features = {name: role for name, role in train.column_roles.items() if role in FEATURE_ROLES}
    for name, reason in find_leaks(train.features, train.labels, features).items():
        yield f"The feature {name} {reason}, so these scores are too good unless new rows will have it."
    if train.weights is not None:
        yield f"Rows are weighted by {train.columns_with(Role.WEIGHT)[0]}. The counts for each label are not."
    if test is not None:
        is_new = (test.labels == 1).any() & ~(train.labels == 1).any()
        if is_new.any():
            names = listing([str(name) for name in is_new.index[is_new]])
            yield f"Only the test rows have {names}, which no method can learn. They count as missed."


def fit_notes(model: Any, train: Dataset) -> list[str]:
    """Say which rows or weights of `train` this model could not use."""
    notes = [model.partial_labels_note(train.labels)]
    if train.weights is not None and not getattr(model, "uses_weights", False):
        notes.append("It cannot weigh rows, so it learns from all of them alike.")
    return [note for note in notes if note]
