"""What a person needs to judge a row: its text, or else its values, or the words that it holds."""

import numpy as np
import pandas as pd

from cml_core.data import Dataset, is_sparse, take_rows

_LONGEST_TEXT = 600
_LONGEST_VALUES = 320


def row_contents(data: Dataset, features: pd.DataFrame, rows: list[int]) -> list[str]:
    """Write a line of plain text for each of these rows of `features`, which has the columns of `data`."""
    if data.image_shape:
        return [""] * len(rows)
    texts = list(data.text_columns)
    features = features[texts] if texts else features.drop(columns=list(data.identifiers), errors="ignore")
    parts: list[list[str]] = [[] for _ in rows]
    for name, column in take_rows(features, np.array(rows)).items():
        for part, value in zip(parts, column, strict=True):
            if pd.isna(value) or (is_sparse(column) and value == 0):
                continue
            if texts:
                part.append(str(value))
            elif is_sparse(column) and value == 1:
                part.append(str(name))
            elif isinstance(value, pd.Timestamp):
                part.append(f"{name} {value}".removesuffix(" 00:00:00"))
            else:
                part.append(f"{name} {value:.6g}" if isinstance(value, float) else f"{name} {value}")
    most = _LONGEST_TEXT if texts else _LONGEST_VALUES
    lines = (" · ".join(part).strip() for part in parts)
    return [line if len(line) <= most else f"{line[:most]}…" for line in lines]
