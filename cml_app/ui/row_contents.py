"""What a person needs to judge a row: its text, or else its values, or the words that it holds."""

import numpy as np
import pandas as pd

from cml_core.data import Dataset, is_sparse, take_rows

_LONGEST_TEXT = 600
_LONGEST_VALUES = 320


def text_columns(data: Dataset) -> list[str]:
    return list(data.text_columns)


def row_contents(data: Dataset, features: pd.DataFrame, rows: list[int]) -> list[str]:
    """A line of plain text for each of these rows of `features`, which has the columns of `data`."""
    if data.image_shape:
        return [""] * len(rows)
    texts = text_columns(data)
    parts: list[list[str]] = [[] for _ in rows]
    features = features[texts] if texts else features.drop(columns=list(data.identifiers), errors="ignore")
    for name, column in take_rows(features, np.array(rows)).items():
        for part, value in zip(parts, column, strict=True):
            if pd.isna(value) or (is_sparse(column) and value == 0):
                continue
            shown = f"{value:.6g}" if isinstance(value, float) else value
            is_word = is_sparse(column) and value == 1
            part.append(str(value) if texts else str(name) if is_word else f"{name} {shown}")
    lines, most = (" · ".join(part).strip() for part in parts), _LONGEST_TEXT if texts else _LONGEST_VALUES
    return [line[:most] + "…" * (len(line) > most) for line in lines]
