"""Some rows as a table to read, and what sets them apart from the rest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cml_core.data import Dataset
from cml_core.data.frames import densify, take_rows
from cml_core.inspection._dependencies import words
from cml_core.network import Analysis
from cml_core.wording import TextStyle, listing

_MOST_TELLING = 4


class RowsApart(NamedTuple):
    table: pd.DataFrame
    sentence: str


def row_table(data: Dataset, rows: np.ndarray, columns: Sequence[str] = ()) -> pd.DataFrame:
    """Show each row's name, its labels, its text and these columns."""
    names = data.labels.columns.astype(str).to_numpy()
    own = {
        "Row": data.row_names(rows),
        "Labels": [", ".join(names[row == 1]) for row in data.labels.to_numpy()[rows]],
    }
    features = densify(take_rows(data.features[[*data.text_columns[:1], *columns]], rows))
    features = features.rename(columns={name: f"{name} (feature)" for name in own})
    return pd.concat([pd.DataFrame(own, dtype=str), features], axis=1)


def rows_apart(data: Dataset, analysis: Analysis, rows: np.ndarray, style: TextStyle) -> RowsApart:
    """Show the rows with the columns in which they stand out, and say how they do."""
    columns, terms = analysis.effects.set_apart(rows, _MOST_TELLING) if analysis.effects else ([], [])
    table = row_table(data, rows, columns)
    phrases = [_contrast(analysis.features[column], rows, style) for column in columns]
    if terms:
        phrases.append(f"more often {listing([style.name(term) for term in terms])}")
    these = f"these {len(rows):,} rows" if len(rows) > 1 else "this row"
    if phrases:
        return RowsApart(table, f"What sets {these} apart: {'; '.join(phrases)}.")
    return RowsApart(table, f"No feature clearly sets {these} apart." if len(rows) else "There are none.")


def _contrast(column: pd.Series, rows: np.ndarray, style: TextStyle) -> str:
    is_inside = np.isin(np.arange(len(column)), rows)
    if pd.api.types.is_numeric_dtype(column.dtype):
        inside, outside = (words.figure(column[side].mean()) for side in (is_inside, ~is_inside))
        return f"{style.name(column.name)} averages {inside} ({outside} elsewhere)"
    values = column.astype(object).fillna("missing")
    shares = pd.crosstab(values.map(str), is_inside, normalize="columns")
    value = (shares[True] - shares[False]).idxmax()
    outside, inside = shares.loc[value]
    return f"{style.name(column.name)} is {style.literal(value)} in {inside:.0%} ({outside:.0%} elsewhere)"
