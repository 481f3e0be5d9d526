import io
import json
import zipfile
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cml_core import DataError, Dataset
from cml_core.data import ReadOptions
from cml_core.data.frames import sparse_column
from cml_core.io import DataFiles, labelled, loading
from cml_core.project import (
    Decision,
    Edits,
    Source,
    Workspace,
    archive,
    from_bytes,
    is_workspace,
    load_workspace,
    to_bytes,
)
from tests.data.test_cases import CASES, REFUSED, load

VERSION_2 = Path(__file__).with_name("workspace-v2.cmlw")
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


TICKETS = b"id;note;tags\nT-1;+44 20;login, bill\nT-2;- late;bill\nT-3;@home;?\nT-4;-4,1;invoice, ?\n"


def reviewed():
    files = DataFiles(
        {"t.csv": TICKETS}, {"later.csv": b"id;note;tags\nT-9;x;login\n"}, ReadOptions(tags="tags")
    )
    renaming = {"invoice": "bill", "bill": "bill"}
    decisions = (
        replace(Decision(2, "T-2", "login", "bill", "why", True).with_edits(renaming), is_applied=True),
        Decision(1, "T-1", None, "login", "why", True).with_edits(renaming),
        Decision(4, "T-4", "login", None, "why", False),
    )
    new_rows = {"new.csv": b"id;note\nT-5;x\n"}
    return Source(files.load(), files, "t", Edits(rename={"invoice": "bill"}), decisions, new_rows)


def saved_work():
    return Workspace({"upload-1": reviewed(), "upload-2": Source(awkward(), title="odd")}, "upload-1", "br")


@pytest.fixture(scope="module")
def content():
    return to_bytes(saved_work())


@pytest.mark.parametrize("is_fixture", [False, True])
def test_a_version_2_file_opens_whole(content, is_fixture):
    """The fixture is never written again: it stands for the files that users hold."""
    saved = load_workspace(VERSION_2) if is_fixture else from_bytes(content, "w")
    found, expected = saved.sources["upload-1"], reviewed()
    for name in ("files", "title", "edits", "decisions", "new_rows"):
        assert getattr(found, name) == getattr(expected, name)
    np.testing.assert_array_equal(saved.data.labels[["bill", "login"]], [[1, 1], [0, 1], [1, np.nan]])
    assert (saved.data.test.labels["login"].tolist(), saved.notices) == ([1], [])
    odd = saved.datasets["upload-2"]
    assert (odd.digest, odd.notes, odd.row_numbers.tolist()) == (awkward().digest, ("A note.",), [2, 3, 7, 9])
    assert odd.features["id"][0] == 2**62 + 1


@pytest.mark.parametrize("name", [name for name in CASES if name not in REFUSED][::3])
def test_data_without_files_comes_back_exactly(name):
    data = load(name)
    assert_same(from_bytes(to_bytes(Workspace({"a": Source(data)}, "a", "br")), "w").data, data)


def test_a_later_reader_changes_no_label_and_says_what_it_would(content, monkeypatch):
    before = from_bytes(content, "w").data
    read_tags = labelled.read_tags
    monkeypatch.setattr(
        labelled,
        "read_tags",
        lambda table, names, options, *known: read_tags(
            table, names, replace(options, tag_separator="|"), *known
        ),
    )
    saved = from_bytes(content, "w")
    assert saved.data.digest == before.digest and saved.sources["upload-1"].decisions == reviewed().decisions
    assert len(saved.notices) == 1 and "labels" in saved.notices[0]


def test_a_later_reader_that_types_a_feature_otherwise_is_noticed(content, monkeypatch):
    type_columns = loading.type_columns
    monkeypatch.setattr(loading, "type_columns", lambda table, roles: type_columns(table, {"note": "number"}))
    (notice,) = from_bytes(content, "w").notices
    assert "features" in notice


def test_a_later_reader_that_refuses_the_file_loses_no_label(content, monkeypatch):
    before, files = from_bytes(content, "w").data, reviewed().files
    monkeypatch.setattr("cml_core.io.limits.MAX_LINES", 1)
    saved = from_bytes(content, "w")
    assert saved.data.labels.equals(before.labels) and saved.sources["upload-1"].files == files
    assert not saved.data.has_features and len(saved.notices) == 1


def test_a_version_1_file_loses_nothing_on_becoming_version_2():
    old = load_workspace(VERSION_1)
    new = from_bytes(to_bytes(old), "w")
    assert [data.digest for data in new.datasets.values()] == [data.digest for data in old.datasets.values()]
    assert (new.settings, new.labels, new.notices) == (old.settings, old.labels, [])
    assert new.comparisons[0].scores().equals(old.comparisons[0].scores())


def test_a_version_1_file_opens_whole():
    """The file is never written again: it stands for those that users hold."""
    saved = load_workspace(VERSION_1)
    assert saved.datasets["upload-2"].digest == awkward().digest
    assert (saved.method, saved.parameters, saved.train_rows) == ("iblr", {"n_neighbors": 5}, 50)
    assert saved.settings["predict.method"] == "iblr"
    assert saved.data.text_columns == ("text",) and saved.data.identifiers == ("ticket",)
    assert saved.training_data().labels.shape == (50, 2) and saved.data.labels.isna().sum().sum() == 1
    read_again = saved.sources[saved.current].files.load()
    pd.testing.assert_frame_equal(read_again.labels, saved.datasets[saved.current].labels)
    (comparison,) = saved.comparisons
    assert comparison.scores().method.nunique() == 2 and len(comparison.scores()) == 4


def changed(content, change=lambda manifest: None, member=lambda name, content: content):
    source, result = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    manifest = json.loads(source.read("workspace.json"))
    change(manifest)
    with zipfile.ZipFile(result, "w") as copy:
        for name in source.namelist():
            copy.writestr(
                name, json.dumps(manifest) if name == "workspace.json" else member(name, source.read(name))
            )
    return result.getvalue()


def rows_of(manifest):
    return manifest["data_sets"]["upload-2"]["rows"]


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        (VERSION_2, lambda m: m.update(version=3, sources=None), "saved by a newer CML Explorer"),
        (VERSION_2, lambda m: m.update(current="other"), "not among its data sets"),
        (VERSION_2, lambda m: m.update(labels=["c"]), "a chosen label is not in the data"),
        (VERSION_2, lambda m: m.update(comparisons=1), "damaged"),
        (VERSION_2, lambda m: m["sources"]["upload-1"]["parts"][0].update(rows=2**20), "damaged"),
        (VERSION_2, lambda m: m["sources"]["upload-1"].update(files=None), "damaged"),
        (VERSION_1, lambda m: rows_of(m)["features"]["columns"][0].update(dtype="O"), "damaged at data_sets"),
        (VERSION_1, lambda m: rows_of(m)["features"].update(rows=2**31 - 1), "damaged"),
        (VERSION_1, lambda m: rows_of(m)["labels"]["columns"][0].update(dtype="<i8"), "not 0, 1 or unknown"),
        (VERSION_1, lambda m: m["data_sets"]["upload-2"].update(test=None), "arrays are longer"),
        (VERSION_1, lambda m: rows_of(m).update(text_columns=["absent"]), "no text column"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(file, change, message):
    with pytest.raises(DataError, match=message):
        from_bytes(changed(file.read_bytes(), change), "w")


@pytest.mark.parametrize("file", [VERSION_1, VERSION_2])
def test_damage_anywhere_gives_a_message_or_a_workspace(file):
    rng, content = np.random.default_rng(0), file.read_bytes()

    def scrambled(whole):
        damaged = bytearray(whole)
        damaged[rng.integers(len(whole))] ^= 0xFF
        return bytes(damaged)

    def sometimes(name, member):
        return scrambled(member) if rng.random() < 0.3 else member

    refused = 0
    outside = [content[:-30], b"a,b\n1,2", *(scrambled(content) for _ in range(30))]
    for damaged in outside + [changed(content, member=sometimes) for _ in range(30)]:
        try:
            assert from_bytes(damaged, "w").data.digest
        except DataError:
            refused += 1
    assert 15 < refused < 62


def test_a_field_from_a_later_release_is_ignored(content):
    assert from_bytes(changed(content, lambda manifest: manifest.update(later=1)), "w").method == "br"


def test_a_file_beyond_the_limit_is_neither_written_nor_unpacked(content, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    with pytest.raises(DataError, match="too large"):
        to_bytes(saved_work())
    monkeypatch.setattr(zipfile.ZipFile, "open", None)
    with pytest.raises(DataError, match="too large"):
        from_bytes(content, "w")


def test_other_files_are_not_taken_for_workspaces(tmp_path):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as other:
        other.writestr("data.csv", "a,b")
    assert is_workspace(VERSION_1)
    assert not any(map(is_workspace, [tmp_path / "data.zip", tmp_path / "absent", tmp_path, "hobbies"]))


@pytest.mark.parametrize("named_in", ["options", "edits"])
def test_a_sentence_model_is_kept_only_if_it_needs_no_download(named_in, tmp_path, monkeypatch):
    def cached_only(model, name, local_files_only):
        asked_the_hub.append(not local_files_only)
        raise FileNotFoundError(name)

    def opened(model, **options):
        embed = {named_in: model}
        files = DataFiles({"t.csv": TICKETS}, options=ReadOptions(tags="tags", embed=embed.get("options")))
        source = Source(files.load(), files, "t", Edits(embed=embed.get("edits")))
        return from_bytes(to_bytes(Workspace({"t": source}, "t", "br")), "w", **options)

    asked_the_hub = []
    monkeypatch.setattr("huggingface_hub.hf_hub_download", cached_only)
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).touch()
    own = opened(str(tmp_path))
    assert own.data.embed == str(tmp_path) and not own.notices
    for other in (opened("someone/model"), opened(str(tmp_path), allows_models=False)):
        assert other.data.embed is None and other.sources["t"].files.load().embed is None
        assert len(other.notices) == 1
    assert asked_the_hub and not any(asked_the_hub)
