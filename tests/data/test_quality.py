import numpy as np
import pandas as pd
import pytest

from cml_core.data import Dataset
from cml_core.data.quality import check_data_quality
from cml_core.data.roles import column_role
from tests.data.helpers import SPARSE

RNG = np.random.default_rng(0)
ROWS = 40
LABELS = pd.DataFrame(RNG.integers(0, 2, (ROWS, 2)), columns=["a", "b"])
NOISE = RNG.normal(size=ROWS)
SENTENCES = [f"the report number {row} is late" for row in range(ROWS)]


def findings(**columns):
    data = Dataset("d", pd.DataFrame({"noise": NOISE, **columns}), LABELS)
    return {finding.kind: finding.columns for finding in check_data_quality(data)}


def test_sound_data_has_no_findings():
    assert (
        findings(
            kind=pd.Categorical(["p", "q"] * 20), rare=pd.arrays.SparseArray(np.eye(ROWS)[3], dtype=SPARSE)
        )
        == {}
    )


@pytest.mark.parametrize(
    ("kind", "column"),
    [
        ("id", [f"P{row}" for row in range(ROWS)]),
        ("constant", pd.Categorical(["NO"] * ROWS, categories=["YES", "NO"])),
        ("constant", pd.arrays.SparseArray(np.zeros(ROWS), dtype=SPARSE)),
        ("date", pd.date_range("2024-01-01", periods=ROWS)),
        ("missing", np.where(NOISE > 1, np.nan, NOISE)),
        ("copied label", pd.arrays.SparseArray(3.0 * LABELS["b"], dtype=SPARSE)),
        ("copied label", pd.Categorical(np.where(LABELS["a"], "off", "on"))),
        ("similar categories", pd.Categorical(["Leeds", "leeds", "York", "York"] * 10)),
    ],
)
def test_each_trouble_is_found_and_nothing_else(kind, column):
    assert findings(day=column) == {kind: ("day",)}


def test_duplicates_are_counted_whatever_their_identifier():
    rows = [*range(ROWS - 2), 0, 1]
    features = pd.DataFrame(
        {"id": np.arange(ROWS), "x": NOISE[rows], "y": NOISE[::-1][rows], "z": NOISE[rows] ** 2}
    )
    data = Dataset("d", features, LABELS)
    data = Dataset("d", data.features, data.labels, test=data.take([4]))
    messages = {finding.kind: finding.message for finding in check_data_quality(data)}
    assert messages["duplicate rows"].startswith("2 duplicate rows")
    assert "1 test row" in messages["test overlap"]


@pytest.mark.parametrize(
    ("name", "column", "role"),
    [
        ("user_id", np.arange(ROWS) * 7, "id"),
        ("user_id", np.arange(ROWS) % 5, "number"),
        ("user_id", np.arange(ROWS) // 2, "group"),
        ("patient", [f"P{row // 2}" for row in range(ROWS)], "group"),
        ("phone", [f"+44 20 7946 {row:04}" for row in range(ROWS)], "id"),
        ("part", [f"AB {row} X7 19-c" for row in range(ROWS)], "id"),
        ("humid", np.arange(ROWS), "number"),
        ("index", NOISE, "number"),
        ("note", SENTENCES[:5], "text"),
        ("note", [f"这是第{row}份迟到的报告" for row in range(ROWS)], "text"),
        (
            "answer",
            ["I agree very much indeed", "I do not agree at all", "I have no view on it"] * 13,
            "category",
        ),
    ],
)
def test_roles(name, column, role):
    assert column_role(pd.Series(column, name=name)) == role
