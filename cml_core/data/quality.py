"""The check on arrival: what in the features a user should know of before fitting anything."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cml_core.data.dataset import Dataset, judged_rows
from cml_core.data.frames import is_sparse
from cml_core.data.leaks import find_leaks
from cml_core.data.messages import listed, running_number_note, shown
from cml_core.data.names import name_key
from cml_core.data.outliers import robust_bounds
from cml_core.data.roles import FEATURE_ROLES, Role
from cml_core.data.rows import repeated_rows
from cml_core.wording import count, listing


class QualityIssue(NamedTuple):
    kind: str
    message: str
    columns: tuple[str, ...] = ()


def profile_columns(data: Dataset) -> pd.DataFrame:
    """Tabulate each feature's `column` name, `role`, `distinct` and `missing` values, and `used`."""
    rows = []
    for name, series in judged_rows(data).items():
        role = data.column_roles[name].value
        distinct, missing = _count_values(series.array)
        used = data.uses(name)
        rows.append((name, role, distinct, missing, used))
    return pd.DataFrame(rows, columns=["column", "role", "distinct", "missing", "used"])


def check_data_quality(data: Dataset, profile: pd.DataFrame | None = None) -> list[QualityIssue]:
    """List the issues, the most serious first. `profile` saves computing `profile_columns` again."""
    profile = profile_columns(data) if profile is None else profile
    frame = judged_rows(data)
    return [
        *_unlabelled(data),
        *_leaks(data),
        *_unused_columns(data, profile),
        *_wild_cells(data, profile),
        *_similar_categories(frame),
        *_missing_and_constant(frame, profile),
        *_repeats(data),
    ]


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
        if part is None:
            continue
        if len(part.unlabelled):
            rest = (
                "" if len(part.labels) else " No labelled row is left, so nothing can be fitted on this file."
            )
            yield QualityIssue(
                "unlabelled",
                f"Set aside, because {why}: {count(len(part.unlabelled), 'row')}{where}. "
                f"An unknown label is never taken as 0; such rows can be predicted.{rest}",
            )
        if (unknown := part.labels.isna()).any(axis=None):
            yield QualityIssue(
                "partly labelled",
                f"Unknown: {count(unknown.sum(axis=None), 'label cell')}, in "
                f"{count(unknown.any(axis=1).sum(), 'row')}{where}. Fits, scores and statistics use every "
                "known cell.",
                tuple(part.labels.columns[unknown.any()]),
            )


def _leaks(data: Dataset) -> Iterator[QualityIssue]:
    def described(leaks: dict[str, str]) -> str:
        return listing([f"{shown(name)} {reason}" for name, reason in leaks.items()], 4)

    if data.left_out:
        yield QualityIssue(
            "left out",
            f"Left out, since chance cannot explain it: {described(data.left_out)}. To use a column that "
            "will be known for new rows, give it a role (--role).",
            tuple(data.left_out),
        )
    roles = {name: role for name, role in data.column_roles.items() if role in FEATURE_ROLES}
    if leaks := find_leaks(data.features, data.labels, roles):
        yield QualityIssue(
            "copied label",
            f"In use, since it was declared a feature: {described(leaks)}. Scores are too good unless it "
            "will be known for new rows; if not, drop it (--role).",
            tuple(leaks),
        )


def _unused_columns(data: Dataset, profile: pd.DataFrame) -> Iterator[QualityIssue]:
    reasons = {
        Role.ID: "Identifier-like, with a different value in nearly every row, and not used: {}.",
        Role.GROUP: "A repeating identifier, whose rows stay together in every split, and not a feature: {}.",
        Role.DATE: "Dates, which are not used as features: {}.",
    }
    for role, message in reasons.items():
        # The user has said so, or a note on the reading has.
        unsaid = (name for name in data.columns_with(role) if name not in data.options.roles)
        if names := tuple(name for name in unsaid if running_number_note(name) not in data.notes):
            yield QualityIssue(role.value, message.format(listed(names)), names)
    if not (profile["used"] & (profile["distinct"] > 1)).any():
        yield QualityIssue(
            "no features", "No column is left that varies and is used, so models have nothing to go on."
        )


def _wild_cells(data: Dataset, profile: pd.DataFrame) -> Iterator[QualityIssue]:
    found = {}
    if not len(data.features):
        return
    for name in profile["column"][(profile["role"] == Role.NUMBER) & (profile["distinct"] > 2)]:
        values = data.features[name].to_numpy(float, na_value=np.nan)
        low, high = robust_bounds(values)
        if len(rows := np.flatnonzero((values < low) | (values > high))):
            row = rows[np.abs(values[rows]).argmax()]
            more = f" (and {count(len(rows) - 1, 'other cell')})" if len(rows) > 1 else ""
            found[name] = f"{values[row]:.10g} in {shown(name)}, row {data.row_numbers[row]:,}{more}"
    if found:
        more = f"; and cells in {count(len(found) - 4, 'more column')}" if len(found) > 4 else ""
        yield QualityIssue(
            "wild cells",
            f"Far beyond the rest of the column: {'; '.join([*found.values()][:4])}{more}. Models treat "
            "such a value as just beyond the ordinary ones. If it is a code for no answer, leave the cell "
            "empty.",
            tuple(found),
        )


def _similar_categories(frame: pd.DataFrame) -> Iterator[QualityIssue]:
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype):
            spellings: dict[str, list[str]] = {}
            for category in dtype.categories.tolist():
                spellings.setdefault(name_key(category), []).append(category)
            if alike := [category for group in spellings.values() if len(group) > 1 for category in group]:
                message = (
                    f"{shown(name)} has categories that look alike but were declared apart: {listed(alike)}."
                )
                yield QualityIssue("similar categories", message, (name,))


def _missing_and_constant(frame: pd.DataFrame, profile: pd.DataFrame) -> Iterator[QualityIssue]:
    gappy = profile[(profile["missing"] > 0) & profile["used"] & (profile["role"] != Role.TEXT)]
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


def _repeats(data: Dataset) -> Iterator[QualityIssue]:
    codes = repeated_rows(data.joined().features)
    own, tested = np.split(codes, [len(data.features)])
    repeated = own[own >= 0]
    if n_copies := len(repeated) - len(np.unique(repeated)):
        yield QualityIssue(
            "duplicate rows",
            f"{count(n_copies, 'duplicate row')}, with the features or the text of an earlier row. Copies "
            "stay on one side of every split.",
        )
    if n_shared := np.isin(tested, repeated).sum():
        yield QualityIssue(
            "test overlap",
            f"Also in the training file, and so not scored: the features of {count(n_shared, 'test row')}.",
        )
