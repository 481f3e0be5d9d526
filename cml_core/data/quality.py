"""The check on arrival: what in the features a user should know of before fitting anything."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cml_core.data.dataset import Dataset
from cml_core.data.frames import is_sparse
from cml_core.data.messages import listed, running_number_note, shown
from cml_core.data.names import name_key
from cml_core.data.outliers import robust_bounds
from cml_core.wording import count


class QualityIssue(NamedTuple):
    kind: str
    message: str
    columns: tuple[str, ...] = ()


def profile_columns(data: Dataset) -> pd.DataFrame:
    """A row for each feature: its `column` name, `role`, `distinct` and `missing` values, and `used`."""
    rows = []
    for name, series in _examined(data).items():
        role = data.column_roles[name].value
        distinct, missing = _count_values(series.array)
        used = data.uses(name)
        rows.append((name, role, distinct, missing, used))
    return pd.DataFrame(rows, columns=["column", "role", "distinct", "missing", "used"])


def check_data_quality(data: Dataset, profile: pd.DataFrame | None = None) -> list[QualityIssue]:
    """The issues, the most serious first. `profile` saves computing `profile_columns` again."""
    profile = profile_columns(data) if profile is None else profile
    frame = _examined(data)
    return [
        *_unlabelled(data),
        *_copied_labels(data, profile),
        *_unused_columns(data, profile),
        *_wild_cells(data, profile),
        *_row_counters(data, profile),
        *_serial_dates(frame, profile),
        *_similar_categories(frame),
        *_missing_and_constant(frame, profile),
        *_duplicates(data, profile),
    ]


def _examined(data: Dataset) -> pd.DataFrame:
    return data.features if len(data.features) or not len(data.unlabelled) else data.unlabelled


def _count_values(column: Any) -> tuple[int, int]:
    if is_sparse(column):
        stored = column.sp_values
        values = np.append(stored, 0.0) if len(stored) < len(column) else stored
        return len(pd.unique(values[~np.isnan(values)])), int(np.isnan(stored).sum())
    codes, distinct = pd.factorize(column)
    return len(distinct), int((codes < 0).sum())


def _unlabelled(data: Dataset) -> Iterator[QualityIssue]:
    why = "no label is known" if data.options.partial else "a label is unknown"
    for part, where in ((data, ""), (data.test, " of the test file")):
        if part is not None and len(part.unlabelled):
            rest = (
                "" if len(part.labels) else " No labelled row is left, so nothing can be fitted on this file."
            )
            yield QualityIssue(
                "unlabelled",
                f"Set aside, because {why}: {count(len(part.unlabelled), 'row')}{where}. "
                f"An unknown label is never taken as 0; such rows can be predicted.{rest}",
            )
        if part is not None and (unknown := part.labels.isna()).any(axis=None):
            yield QualityIssue(
                "partly labelled",
                f"Unknown: {count(unknown.sum(axis=None), 'label cell')}, in "
                f"{count(unknown.any(axis=1).sum(), 'row')}{where}. Fits, scores and statistics use every "
                "known cell.",
                tuple(part.labels.columns[unknown.any()]),
            )


def _copied_labels(data: Dataset, profile: pd.DataFrame) -> Iterator[QualityIssue]:
    n_rows = len(data.labels)
    if not n_rows:
        return
    # Labels are grouped by the rows in which they are known, and then by how they split those rows.
    splits: dict[bytes, tuple[np.ndarray, dict[bytes, str]]] = {}
    for name, label in data.labels.items():
        known = label.notna().to_numpy()
        values = label.to_numpy()[known] != 0
        # Among many features, one matches a label that is seen once by chance alone.
        if min(values.sum(), len(values) - values.sum()) >= (2 if n_rows >= 20 else 1) and len(values) >= min(
            n_rows, 20
        ):
            splits.setdefault(np.packbits(known).tobytes(), (known, {}))[1][_split(values)] = name
    candidates = set(
        profile["column"][(profile["distinct"] == 2) & (profile["missing"] == 0) & profile["used"]]
    )
    copies = {}
    for name, series in data.features.items():
        if name in candidates:
            column = series.array
            values = column.codes if isinstance(column, pd.Categorical) else np.asarray(column)
            for known, labels in splits.values():
                if (split := _split(values[known])) in labels:
                    copies[name] = f"{shown(name)} gives away {shown(labels[split])}"
    if copies:
        more = f", and {len(copies) - 4} more" if len(copies) > 4 else ""
        yield QualityIssue(
            "copied label",
            "A feature copies a label, or its opposite, in every row: "
            f"{', '.join([*copies.values()][:4])}{more}. "
            "Drop it (--role) unless it will be known for new rows; otherwise scores will be too good.",
            tuple(copies),
        )


def _split(values: np.ndarray) -> bytes:
    return np.packbits(values != values[0]).tobytes()


def _unused_columns(data: Dataset, profile: pd.DataFrame) -> Iterator[QualityIssue]:
    reasons = {
        "id": "Identifier-like, with a different value in nearly every row, and not used: {}.",
        "group": "Rows that share a value stay together in every split. It is no feature: {}.",
        "date": "Dates, which are not used as features: {}.",
    }
    for role, message in reasons.items():
        unused = profile["column"][(profile["role"] == role) & ~profile["used"]]
        # The user has said so, or a note on the reading has.
        unsaid = (name for name in unused if name not in data.options.roles)
        if names := tuple(name for name in unsaid if running_number_note(name) not in data.notes):
            yield QualityIssue(role, message.format(listed(names)), names)
    if data.text_columns:
        message = f"Used as TF-IDF word weights, learnt from the training rows: {listed(data.text_columns)}."
        yield QualityIssue("tf-idf", message, data.text_columns)
    if not (profile["used"] & (profile["distinct"] > 1)).any():
        yield QualityIssue(
            "no features", "No column is left that varies and is used, so models have nothing to go on."
        )


def _wild_cells(data: Dataset, profile: pd.DataFrame) -> Iterator[QualityIssue]:
    found = {}
    if not len(data.features):
        return
    for name in profile["column"][(profile["role"] == "number") & (profile["distinct"] > 2)]:
        values = data.features[name].to_numpy(float, na_value=np.nan)
        low, high = robust_bounds(values)
        if len(rows := np.flatnonzero((values < low) | (values > high))):
            row = rows[np.abs(values[rows]).argmax()]
            more = f" (and {count(len(rows) - 1, 'other cell')})" * (len(rows) > 1)
            found[name] = f"{values[row]:.10g} in {shown(name)}, row {data.row_numbers[row]:,}{more}"
    if found:
        more = f"; and cells in {count(len(found) - 4, 'more column')}" * (len(found) > 4)
        yield QualityIssue(
            "wild cells",
            f"Far beyond the rest of the column: {'; '.join([*found.values()][:4])}{more}. Models treat "
            "such a value as just beyond the ordinary ones. If it is a code for no answer, leave the cell "
            "empty.",
            tuple(found),
        )


def _row_counters(data: Dataset, profile: pd.DataFrame) -> Iterator[QualityIssue]:
    frame = _examined(data)
    all_differ = profile["column"][(profile["role"] == "number") & (profile["distinct"] == len(frame))]
    undeclared = (name for name in all_differ if name not in data.roles and len(frame) > 9)
    names = tuple(name for name in undeclared if _counts_up(frame[name].to_numpy(float)))
    if names:
        yield QualityIssue(
            "row counter",
            f"Identifier-like, counting the rows, but used as a number: {listed(names)}. If it is only an "
            "identifier, give it the role id (--role).",
            names,
        )


def _serial_dates(frame: pd.DataFrame, profile: pd.DataFrame) -> Iterator[QualityIssue]:
    numeric = profile["column"][(profile["role"] == "number") & (profile["distinct"] > 0)]
    if names := tuple(name for name in numeric if _counts_days(frame[name])):
        yield QualityIssue(
            "serial dates",
            f"Used as numbers, though they look like a spreadsheet's dates: {listed(names)}. Format them as "
            "dates if they are.",
            names,
        )


def _counts_days(column: pd.Series) -> bool:
    """Spreadsheets count days from 1900: these are 1954 to 2064, or without a telling name 2000 to 2036."""
    is_named = re.search(r"date|day|time|datum", str(column.name), re.IGNORECASE)
    low, high = (20_000, 60_000) if is_named else (36_525, 50_000)
    return not is_sparse(column) and low < column.min() <= column.max() < high


def _counts_up(values: np.ndarray) -> bool:
    return bool((np.diff(np.sort(values)) == 1).all())


def _similar_categories(frame: pd.DataFrame) -> Iterator[QualityIssue]:
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype):
            spellings: dict[str, list[str]] = {}
            for category in dtype.categories.tolist():
                spellings.setdefault(name_key(category).rstrip("."), []).append(category)
            if alike := [category for group in spellings.values() if len(group) > 1 for category in group]:
                message = f"{shown(name)} has categories that look alike but are kept apart: {listed(alike)}."
                yield QualityIssue("similar categories", message, (name,))


def _missing_and_constant(frame: pd.DataFrame, profile: pd.DataFrame) -> Iterator[QualityIssue]:
    gappy = profile[(profile["missing"] > 0) & profile["used"]]
    if names := tuple(gappy["column"]):
        yield QualityIssue(
            "missing",
            f"{count(gappy['missing'].sum(), 'missing value')}, in {listed(names)}. Models fill them in "
            "from the training rows.",
            names,
        )
    if len(frame) > 1 and (names := tuple(profile["column"][profile["distinct"] <= 1])):
        message = f"{count(len(names), 'constant column')}, with nothing to learn from: {listed(names)}."
        yield QualityIssue("constant", message, names)


def _duplicates(data: Dataset, profile: pd.DataFrame) -> Iterator[QualityIssue]:
    used = profile["used"].to_numpy() | (profile["role"] == "text").to_numpy()
    if not len(data.labels) or not used.any():
        return
    fingerprints = _fingerprints(data.features, used)
    repeats = pd.Series(fingerprints).duplicated()
    if repeats.any():
        label_sets = [row.tobytes() for row in data.labels.fillna(2).to_numpy(np.int8)]
        exact = pd.DataFrame({"features": fingerprints, "labels": label_sets}).duplicated().sum()
        yield QualityIssue(
            "duplicate rows",
            f"{count(repeats.sum(), 'duplicate row')}, with the features of an earlier row ({exact:,} with "
            "its labels too). Copies on both sides of a split can flatter a method.",
        )
    if data.test is not None and (
        shared := np.isin(_fingerprints(data.test.features, used), fingerprints).sum()
    ):
        yield QualityIssue(
            "test overlap", f"Also in the training file: the features of {count(shared, 'test row')}."
        )


def _fingerprints(frame: pd.DataFrame, used: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each row, to which the zeros of a sparse column add nothing."""
    factors = np.random.default_rng(0).integers(2**63, size=frame.shape[1], dtype=np.uint64) | np.uint64(1)
    total = np.zeros(len(frame), dtype=np.uint64)
    for (_, series), factor, is_used in zip(frame.items(), factors, used, strict=True):
        column = series.array
        if is_used and is_sparse(column):
            total[column.sp_index.to_int_index().indices] += pd.util.hash_array(column.sp_values) * factor
        elif is_used:
            total += pd.util.hash_pandas_object(series, index=False).to_numpy() * factor
    return total
