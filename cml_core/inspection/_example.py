"""What the results about a fitted model share: the row that they explain."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cml_core.data import Dataset
from cml_core.data.frames import take_rows
from cml_core.data.messages import shown, suggestion
from cml_core.data.simulation import Truth
from cml_core.errors import DataError, SettingError
from cml_core.plotting.label_dots import Facts

MOST_LABELS = 14
"""How many labels a figure shows, unless more are asked for."""


def features_of(rows: Any) -> Any:
    features = rows.features if isinstance(rows, Dataset) else rows
    if np.ndim(features) != 2:
        raise DataError("Give the row as a table of one row, such as features.iloc[[0]].")
    return features if hasattr(features, "shape") else np.asarray(features)


def label_position(names: list[str], label: str) -> int:
    if label not in names:
        raise SettingError(f"The model has no label {shown(label)}.{suggestion(str(label), names)}")
    return names.index(label)


def row_title(name: str, number: int) -> str:
    return name if name == f"Row {number}" else f"{name} (row {number})"


def row_titles(data: Dataset, positions: Any = None) -> list[str]:
    """Name each row by its identifier or the start of its text, with its number in the file."""
    positions = np.arange(len(data.labels)) if positions is None else np.asarray(positions)
    named = zip(data.row_names(positions), np.asarray(data.row_numbers)[positions], strict=True)
    return [row_title(name, number) for name, number in named]


def constant_labels(model: Any) -> dict[int, str]:
    """Find the labels that do not vary in the training rows, by position, each with a phrase that says so."""
    labels = model.training_labels_
    present = (labels == 1).any(axis=0)
    absent = (labels == 0).any(axis=0)
    return {
        label: f"is {'always' if present[label] else 'never'} present in the training rows"
        for label in np.flatnonzero(~(present & absent)).tolist()
    }


def by_chance(n_intervals: int) -> str:
    """Say how many of so many 95% intervals would exclude zero if there were nothing to find."""
    expected = 0.05 * n_intervals
    return f"about {expected:,.0f}" if expected >= 1 else "fewer than one"


def which_labels(labels: list[int], total: int, which: str = "most telling") -> str:
    """Say, for a caption, that a figure leaves labels out, if it does."""
    return f"Of {total} labels, these are the {len(labels)} {which}." if len(labels) < total else ""


@dataclass(frozen=True, eq=False, repr=False)
class Example:
    """The row at `position` in `rows`, and what is known of it. `truth` is the simulator's, if any."""

    model: Any
    rows: Any
    position: int
    truth: Truth | None

    def __post_init__(self) -> None:
        if not 0 <= self.position < (total := features_of(self.rows).shape[0]):
            raise SettingError(f"There is no position {self.position} among {total:,} rows.")

    @property
    def names(self) -> list[str]:
        return self.model.label_names_

    @cached_property
    def features(self) -> Any:
        """Only on request: taking one row out of thousands of sparse columns is slow."""
        features = features_of(self.rows)
        place = np.array([self.position])
        return take_rows(features, place)

    @cached_property
    def all_labels(self) -> np.ndarray:
        """(rows, labels), with NaN for whatever is not known."""
        if isinstance(self.rows, Dataset):
            return self.rows.labels.rename(columns=str).reindex(columns=self.names).to_numpy(float)
        return np.full((features_of(self.rows).shape[0], len(self.names)), np.nan)

    @property
    def labels(self) -> np.ndarray:
        return self.all_labels[self.position]

    def require_labels(self) -> np.ndarray:
        if np.isnan(self.all_labels).all():
            raise DataError("This needs the rows' true labels. Give the rows as a Dataset.")
        return self.all_labels

    def true_tables(self, features: pd.DataFrame | None = None) -> np.ndarray | None:
        """Give the simulator's P(y_i=a, y_j=b | x) at [i, j, a, b], unless a feature is missing."""
        if self.truth is None:
            return None
        tables = self.truth.select_labels(self.names).tables(self.features if features is None else features)
        return None if np.isnan(tables).any() else tables[0]

    @cached_property
    def facts(self) -> Facts:
        tables = self.true_tables()
        return Facts(self.labels, None if tables is None else np.diag(tables[..., 1, 1]))

    def wrong(self, probabilities: np.ndarray) -> int:
        """Count the known labels that these decide wrongly."""
        return int((self.labels == (probabilities <= 0.5)).sum())

    def if_known(self, text: str) -> str:
        """End a sentence on the true labels: drop it if none is known, and qualify it if only some."""
        known = np.isfinite(self.labels).sum()
        if not known:
            return ""
        return f"{text} (of the {known} known)." if self.facts.is_partly_known else f"{text}."

    def verdict(self, label: int, is_predicted: bool) -> str:
        """Say whether a decision is right, if the label is known."""
        if np.isnan(self.labels[label]):
            return ""
        return ", rightly" if self.labels[label] == is_predicted else ", wrongly"

    def by_label(self, columns: dict[str, np.ndarray]) -> pd.DataFrame:
        """Make a table with a line for each label, and what is known of it last."""
        known = {"True label": self.labels, "Simulator's truth": self.facts.probabilities}
        known = {title: values for title, values in known.items() if not np.all(pd.isna(values))}
        return pd.DataFrame({"Label": self.names, **columns, **known})
