import io
import json
import zipfile
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cml_core import DataError, Dataset
from cml_core.data.frames import sparse_column
from cml_core.project import workspace
from cml_core.project.workspace import Workspace, from_bytes, is_workspace, load_workspace, to_bytes
from tests.data.test_cases import CASES, REFUSED, load

VERSION_1 = Path(__file__).with_name("workspace-v1.cmlw")


def awkward():
    features = pd.DataFrame(
        {
            "id": np.array([2**62 + 1, 5, 6, 7]),
            "size": [0.1, np.nan, -1e300, 4],
            "small": np.array([1, 2, 3, 4], np.float32),
            "flag": [True, False, True, True],
            "word": sparse_column(4, np.array([1, 3]), np.array([0.5, np.nan])),
            "zone": pd.Categorical(["b", None, "a", "b"], ["b", "a", "never seen"]),
            "code": pd.Categorical([10, 20, 10, None]),
            "note": pd.array(["音楽\n=1+1", "", None, "a\0b"], dtype="str"),
            "day": pd.to_datetime(["2024-01-15", None, "1999-12-31", "2024-02-29"]),
            "count": pd.array([1, None, 3, 4], dtype="Int64"),
            "mixed": pd.Series([1, "a", np.nan, 2.5], dtype=object),
        }
    )
    labels = pd.DataFrame({"a": [1, 0, np.nan, 1], "b": [0.0, 0, 1, 1]})
    numbers = {"row_numbers": np.array([2, 3, 7, 9]), "unlabelled_row_numbers": np.array([1, 4])}
    data = Dataset(
        "odd", features, labels, features[:2], text_columns=("note",), roles={"id": "id"}, **numbers
    )
    return replace(data, test=data.take([3, 0]), notes=("A note.",))


def assert_same(read, written):
    assert read.digest == written.digest
    for field in fields(Dataset):
        left, right = getattr(read, field.name), getattr(written, field.name)
        if isinstance(right, pd.DataFrame):
            pd.testing.assert_frame_equal(left, right, check_exact=True, check_column_type=False)
        elif isinstance(right, Dataset):
            assert_same(left, right)
        else:
            assert np.array_equal(left, right), field.name


@pytest.fixture(scope="module")
def content():
    return to_bytes(Workspace({"upload-1": awkward()}, "upload-1", "br"))


def test_every_kind_of_column_comes_back_exactly(content):
    assert_same(from_bytes(content, "w").data, awkward())


@pytest.mark.parametrize("name", [name for name in CASES if name not in REFUSED])
def test_whatever_the_readers_give_comes_back_exactly(name):
    data = load(name)
    assert_same(from_bytes(to_bytes(Workspace({"a": data}, "a", "br")), "w").data, data)


def test_the_format_holds_every_field_of_a_data_set():
    apart = {"test", "row_numbers", "unlabelled_row_numbers"}
    assert workspace._Rows.model_fields.keys() | apart == {field.name for field in fields(Dataset)}


def test_a_version_1_file_opens_whole():
    """The file is never written again: it stands for those that users hold."""
    saved = load_workspace(VERSION_1)
    assert saved.datasets["upload-2"].digest == awkward().digest
    assert (saved.method, saved.parameters, saved.train_rows) == ("iblr", {"n_neighbors": 5}, 50)
    assert saved.settings["predict.method"] == "iblr"
    assert saved.data.text_columns == ("text",) and saved.data.identifiers == ("ticket",)
    assert saved.training_data().labels.shape == (50, 2) and saved.data.labels.isna().sum().sum() == 1
    read_again = saved.origins[saved.current].load()
    pd.testing.assert_frame_equal(read_again.labels, saved.datasets[saved.current].labels)
    (comparison,) = saved.comparisons
    assert comparison.scores().method.nunique() == 2 and len(comparison.scores()) == 4


def changed(content, change=lambda manifest: None, arrays=lambda content: content):
    source, result = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    manifest = json.loads(source.read("workspace.json"))
    change(manifest)
    with zipfile.ZipFile(result, "w") as archive:
        archive.writestr("workspace.json", json.dumps(manifest))
        archive.writestr("arrays.bin", arrays(source.read("arrays.bin")))
    return result.getvalue()


def rows_of(manifest):
    return manifest["data_sets"]["upload-1"]["rows"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(version=2, data_sets=None), "saved by a newer CML Explorer"),
        (lambda m: m.update(current="other"), "not among its data sets"),
        (lambda m: m.update(labels=["c"]), "a chosen label is not in the data"),
        (lambda m: m.update(comparisons=1), "damaged"),
        (lambda m: rows_of(m)["features"]["columns"][0].update(dtype="O"), "damaged at data_sets"),
        (lambda m: rows_of(m)["features"].update(rows=2**31 - 1), "damaged"),
        (lambda m: rows_of(m)["labels"]["columns"][0].update(dtype="<i8"), "not 0, 1 or unknown"),
        (lambda m: m["data_sets"]["upload-1"].update(test=None), "arrays are longer"),
        (lambda m: rows_of(m).update(text_columns=["absent"]), "no text column"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(content, change, message):
    with pytest.raises(DataError, match=message):
        from_bytes(changed(content, change), "w")


def test_damage_anywhere_gives_a_message_or_a_workspace(content):
    rng = np.random.default_rng(0)

    def scrambled(whole):
        damaged = bytearray(whole)
        damaged[rng.integers(len(whole))] ^= 0xFF
        return bytes(damaged)

    refused = 0
    for damaged in [content[:-30], b"a,b\n1,2", *(scrambled(content) for _ in range(100))] + [
        changed(content, arrays=scrambled) for _ in range(100)
    ]:
        try:
            assert from_bytes(damaged, "w").data.digest
        except DataError:
            refused += 1
    assert 100 < refused < 200


def test_a_field_from_a_later_release_is_ignored(content):
    assert from_bytes(changed(content, lambda manifest: manifest.update(later=1)), "w").method == "br"


def test_a_file_beyond_the_limit_is_neither_written_nor_unpacked(content, monkeypatch):
    monkeypatch.setattr(workspace, "MAX_BYTES", 1000)
    with pytest.raises(DataError, match="too large"):
        to_bytes(Workspace({"upload-1": awkward()}, "upload-1", "br"))
    monkeypatch.setattr(zipfile.ZipFile, "open", None)
    with pytest.raises(DataError, match="too large"):
        from_bytes(content, "w")


def test_other_files_are_not_taken_for_workspaces(tmp_path):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("data.csv", "a,b")
    assert is_workspace(VERSION_1)
    assert not any(map(is_workspace, [tmp_path / "data.zip", tmp_path / "absent", tmp_path, "hobbies"]))
