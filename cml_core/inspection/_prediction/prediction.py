"""A fitted model's labels and probabilities for new rows, as one table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cml_core.data.messages import counted, listed, shown
from cml_core.data.new_rows import NewRows
from cml_core.errors import DataError


@dataclass(frozen=True, eq=False)
class Predictions:
    identifiers: pd.DataFrame
    labels: pd.DataFrame
    scores: pd.DataFrame
    notes: tuple[str, ...]
    """What was decided in reading the rows, and what the model could not use."""

    @property
    def table(self) -> pd.DataFrame:
        """The identifiers, a 0/1 column under each label's name, and its probability under `p_NAME`."""
        return pd.concat([self.identifiers, self.labels, self.scores.add_prefix("p_")], axis=1)

    def least_certain_row(self) -> int:
        """The row whose scores are, on average, nearest to one half."""
        return int(np.abs(self.scores.to_numpy() - 0.5).mean(axis=1).argmin())


def predict_rows(model: Any, rows: NewRows) -> Predictions:
    names = model.label_names_
    if clashes := sorted(set(names) & {f"p_{name}" for name in names}):
        raise DataError(
            f"The label {shown(clashes[0])} has the name that the probability of {shown(clashes[0][2:])} "
            "gets in the output. Rename one of them."
        )
    prediction = model.predict_all(rows.features)
    notes = [*rows.notes, *_unseen_categories(model, rows.features)]
    if not model.probabilistic:
        notes.append("This method's scores are shares of votes, not probabilities.")
    taken = {*names, *(f"p_{name}" for name in names)}
    identifiers = pd.DataFrame(
        {
            f"{name} (identifier)" if name in taken else name: _as_typed(ids)
            for name, ids in rows.identifiers.items()
        },
        index=range(len(rows.features)),
    )
    labels, scores = (pd.DataFrame(part, columns=names) for part in (prediction.labels, prediction.scores))
    return Predictions(identifiers, labels, scores, tuple(notes))


def _unseen_categories(model: Any, features: pd.DataFrame) -> list[str]:
    return [
        f"{shown(column)} has values that training never showed, in "
        f"{counted(features[column].astype('str').isin(values).sum(), 'row')}: {listed(values)}. "
        "They count as none of the known categories."
        for column, values in model.encoder_.unseen_categories(features).items()
    ]


def _as_typed(column: pd.Series) -> pd.Series:
    """17, not 17.0."""
    is_whole = (
        column.dtype.kind == "f" and ((column.dropna() % 1 == 0) & (column.dropna().abs() < 2**53)).all()
    )
    return column.astype("Int64") if is_whole else column
