"""Small files of each troublesome kind, with the right answer for each in cases/expected.json."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from cml_core import DataError, load_dataset
from tests.data.helpers import values

FOLDER = Path(__file__).parent / "cases"
CASES = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))
REFUSED = {name: case["refuse"] for name, case in CASES.items() if "refuse" in case}
REFUSED["clus-hierarchical-1"] = CASES["clus-hierarchical-1"]["or_refuse"]  # its format is not read


def load(name):
    case = CASES[name]
    options = {
        flag.lstrip("-"): FOLDER / name / value if value in case["files"] else value
        for flag, value in zip(case["args"][::2], case["args"][1::2], strict=True)
    }
    return load_dataset(FOLDER / name / case["files"][0], **options, **case.get("options", {}))


@pytest.mark.parametrize("name", [name for name in CASES if name not in REFUSED])
def test_a_sound_file_gives_its_values(name):
    data, expected = load(name), CASES[name]["expect"]
    assert list(data.labels.columns) == expected["label_names"] or CASES[name].get("any_label_names")
    np.testing.assert_array_equal(data.labels, np.array(expected["Y"], float))
    assert not set(expected.get("absent", ())) & set(data.features)
    for column, numbers in expected.get("numeric", {}).items():
        np.testing.assert_array_equal(np.asarray(data.features[column]), np.array(numbers, float))
    for column, categories in expected.get("nominal", {}).items():
        assert values(data.features[column]) == categories


@pytest.mark.parametrize("name", REFUSED)
def test_a_broken_file_is_refused_with_its_cause_and_line(name):
    with pytest.raises(DataError) as refusal:
        load(name)
    message, expected = str(refusal.value).lower(), REFUSED[name]
    assert any(word.lower() in message for word in expected["mentions"])
    assert expected["line"] is None or re.search(rf"\bline {expected['line']}\b", message)
