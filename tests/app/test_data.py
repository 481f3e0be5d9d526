"""The Data page: uploads, the choice of labels, the check on arrival and the export."""

from itertools import permutations

import pytest

from cml_app.session import datasets
from cml_app.ui.data.sections import _zipped
from cml_core.io import BENCHMARKS, benchmarks, load_sample, load_uploads
from tests.app.conftest import as_shown
from tests.app.uploads import as_csv, drop, shop_table, shops
from tests.data.helpers import xml

STALE = b"""@relation 'rooms: -C 1'
@attribute north {0,1}
@attribute area numeric
@attribute quiet {0,1}
@attribute bright {0,1}
@data
1,14,0,1
0,9,1,1
1,22,1,1
"""
ROOMS = {"rooms.arff": STALE, "rooms.xml": xml("quiet", "bright")}


def label_names(visitor):
    return visitor.app.multiselect(key="labels").options


def previewed(visitor):
    """The rows that say yes to each label, in the preview beside the roles."""
    table = visitor.app.get_by_key("label-preview").dataframe[0].value
    return dict(zip(table["Label"], table["Yes"], strict=True))


def give_role(visitor, role, first, last=None):
    for key, value in {"from": first, "to": last, "role": role}.items():
        visitor.app.selectbox(key=f"roles-{key}").set_value(value)
    return visitor.click("roles-apply")


def choose(visitor, label, value):
    (control,) = [
        each for each in (*visitor.app.selectbox, *visitor.app.multiselect) if as_shown(each.label) == label
    ]
    control.set_value(value)
    return visitor.run()


def current(visitor):
    return visitor.call(datasets.dataset)


def arrival(visitor):
    return visitor.app.expander[0].proto


def test_it_opens_on_a_sample_and_its_python_gives_its_figures(visit):
    visitor, labels = visit("data"), load_sample("hobbies").labels
    cardinality, sets = labels.sum(axis=1).mean(), labels.value_counts()
    assert f"{cardinality:.2f} of 8 labels on average, and 600 rows show {len(sets)}" in visitor.sentence()
    assert list(visitor.figure("label-sets").data[0].y) == sets.head(20).tolist()
    found = visitor.run_python()
    assert list(found["figure"].data[0].y) == sets.head(20).tolist()
    statistics = found["sets"].statistics
    assert (statistics.cardinality, statistics.distinct_sets) == (cardinality, len(sets))


@pytest.mark.parametrize("order", [1, -1])
def test_the_xml_wins_over_the_count_whichever_file_comes_first(visit, order):
    visitor = visit("data")
    for name in list(ROOMS)[::order]:
        assert current(visitor).name == "hobbies"
        drop(visitor, {name: ROOMS[name]})
    assert label_names(visitor) == ["quiet", "bright"]
    assert "-C 1 points at other columns" in visitor.text


def test_labels_from_the_count_alone_wait_for_confirmation(visit):
    visitor = drop(visit("data"), {"rooms.arff": STALE})
    assert previewed(visitor) == {"north": 2}
    assert current(visitor).name == "hobbies"
    give_role(give_role(visitor, "category", "north"), "label", "quiet")
    assert label_names(visitor.click("confirm")) == ["quiet"]
    visitor.click("choose-again").click("cancel-upload")
    assert label_names(visitor) == ["quiet"]


def test_a_column_of_tags_is_proposed(visit):
    visitor = drop(
        visit("data"), {"books.csv": b"pages in the first print,genres\n1,comic|travel\n2,travel\n3,\n"}
    )
    assert "The tags seem to be in genres" in visitor.text
    assert label_names(visitor.click("confirm")) == ["comic", "travel"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            ROOMS | {"rooms.arff": STALE + b"1,*big*,0,1\n"},
            "line 10, the numeric attribute 'area' holds '*big*'",
        ),
        (ROOMS | {"rooms.xml": xml("cosy")}, "no column for the label 'cosy'"),
        ({"rooms.csv": b"<!DOCTYPE html>"}, "web page"),
    ],
)
def test_a_failed_upload_leaves_the_data_and_settings_in_place(visit, files, message):
    visitor = drop(visit("data"), ROOMS).set(labels='["quiet"]', row=2)
    before = visitor.sentence(), dict(visitor.settings)
    assert message in drop(visitor, files).errors[0]
    assert (visitor.click("cancel-upload").sentence(), visitor.settings) == before


def test_a_decision_in_reading_is_shown_unasked(visit):
    plain = ROOMS | {"rooms.arff": STALE.replace(b": -C 1", b"")}
    assert "note" not in arrival(drop(visit("data"), plain)).label
    visitor = drop(visit("data"), {"t.csv": b"x;a;b\n1,5;1;0\n2,5;0;1\n"}).click("confirm")
    assert "1 note on how it was read" in as_shown(arrival(visitor).label)
    assert arrival(visitor).expanded
    assert "Commas in numbers are read as decimal marks" in visitor.text


def test_the_python_follows_every_choice_made_on_an_upload(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"shops.csv": shops(40), "later.csv": shops(9, seed=1)}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    visitor = drop(visit("data"), {"shops.csv": files["shops.csv"]}).click("confirm")
    assert label_names(visitor) == ["*a*", "<b>x</b>", "12"]
    assert "not used: 'id'" in visitor.text
    drop(visitor, {"later.csv": files["later.csv"]}, key="test-file")
    assert "The test file has 9 rows" in visitor.text
    visitor.run().set(labels='["*a*","12"]').click("subsample")
    found = visitor.run_python()
    data = found["data"]
    assert (data.text_columns, list(data.labels), len(data.labels), len(data.test.labels)) == (
        ("review",),
        ["*a*", "12"],
        20,
        9,
    )
    assert (
        f"{found['sets'].statistics.cardinality:.2f} of 2 labels on average, and 20 rows"
        in visitor.sentence()
    )


def test_a_file_without_known_labels_is_shown_but_not_fitted(visit):
    unknown = STALE.split(b"@data")[0] + b"@data\n1,14,?,?\n0,9,?,?\n"
    visitor = drop(visit("data"), ROOMS | {"rooms.arff": unknown})
    assert "nothing can be fitted" in visitor.text
    assert visitor.app.dataframe[0].value["area"].tolist() == [14, 9]
    assert "no labelled rows to learn from" in visitor.go("predict").errors[0]


def test_the_preview_and_columns_of_sparse_data(visit):
    sparse = STALE.split(b"@data")[0] + b"@data\n{1 4,2 1}\n{0 1,3 1}\n"
    visitor = drop(visit("data"), ROOMS | {"rooms.arff": sparse}).set({"data.tab": "preview"})
    expected = {"quiet": [1, 0], "bright": [0, 1], "north": [0, 1], "area": [4, 0]}
    assert visitor.app.dataframe[0].value.to_dict("list") == expected
    assert visitor.set({"data.tab": "columns"}).app.dataframe[0].value["role"].tolist() == ["number"] * 2


@pytest.mark.parametrize("style", ["mulan", "meka"])
def test_the_exported_archive_loads_as_the_same_data(style):
    data = load_uploads({"shops.csv": shops(30)}, labels="last:3")
    assert load_uploads({"export.zip": _zipped(data, style)}).digest == data.digest


def test_a_benchmark_from_the_users_folder(visit, tmp_path, monkeypatch):
    for name, content in ROOMS.items():
        (tmp_path / name).write_bytes(content)
    monkeypatch.setenv("CML_DATA_DIR", str(tmp_path))
    monkeypatch.setitem(
        BENCHMARKS,
        "rooms",
        benchmarks.Benchmark("Rooms", "a test", (3, 2, 2), "rooms", dict.fromkeys(ROOMS, "")),
    )
    visitor = visit("data")
    visitor.app.selectbox(key="benchmark").set_value("rooms")
    assert visitor.run().app.button(key="load-benchmark").label == "Load"
    assert label_names(visitor.click("load-benchmark")) == ["quiet", "bright"]
    assert len(visitor.run_python()["data"].labels) == 3


@pytest.mark.parametrize(
    "order", list(permutations(["rooms-train.arff", "rooms-test.arff", "rooms.xml"]))[::2]
)
def test_training_test_and_xml_files_may_come_one_at_a_time(visit, order):
    files = {
        "rooms-train.arff": STALE + b"0,5,0,0\n",
        "rooms-test.arff": STALE,
        "rooms.xml": ROOMS["rooms.xml"],
    }
    visitor = visit("data")
    for name in order:
        drop(visitor, {name: files[name]})
    data = current(visitor)
    assert (list(data.labels), len(data.labels), len(data.test.labels)) == (["quiet", "bright"], 4, 3)
    assert len(visitor.call(datasets.uploads)) == 1


def test_text_stays_on_through_a_test_file_and_other_labels_until_it_is_switched_off(visit):
    visitor = drop(visit("data"), {"shops.csv": shops(40)}).click("confirm")
    drop(visitor.run(), {"later.csv": shops(9, seed=1)}, key="test-file")
    give_role(visitor.click("choose-again"), "drop", "12").click("confirm")
    data = current(visitor)
    assert (data.text_columns, list(data.labels), len(data.test.labels)) == (
        ("review",),
        ["*a*", "<b>x</b>"],
        9,
    )
    give_role(visitor.click("choose-again"), "drop", "review").click("confirm")
    assert (current(visitor).text_columns, list(current(visitor).labels)) == ((), ["*a*", "<b>x</b>"])
    assert len(visitor.call(datasets.uploads)) == 1


def test_a_refused_file_is_mended_with_the_roles_and_the_choices_outlive_a_reload(
    visit, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    text = "город,people,a,b\n" + "Москва,1,1,0\nКазань,2,-1,1\nМосква,3,0,\n" * 9 + "Москва,7 or more,1,1\n"
    (tmp_path / "flats.csv").write_bytes(content := text.encode("cp1251"))
    visitor = drop(visit("data"), {"flats.csv": content})
    assert "name its encoding" in visitor.errors[0]
    choose(visitor, "Encoding", "Cyrillic (cp1251)")
    assert "'7 or more' in the column 'people' is text in a numeric column" in visitor.text
    give_role(give_role(visitor, "label", "a", "b"), "number", "people")
    assert "means not known (“Means not known”: -1)" in as_shown(visitor.app.warning[0].value)
    assert visitor.app.button(key="confirm").disabled
    visitor = choose(choose(visitor, "Means not known", ["-1"]), "An empty label cell means", "No").reload()
    assert previewed(visitor) == {"a": 10, "b": 10}
    data = current(visitor.click("confirm"))
    assert data.labels.isna().sum().tolist() == [9, 0]
    assert (data.features["people"].isna().sum(), data.features["город"][0]) == (1, "Москва")
    assert "the 19 of 28 rows with every label known" in visitor.sentence()
    assert visitor.run_python()["data"].digest == data.digest


def test_a_table_without_a_header_whose_only_feature_is_text(visit):
    rows = (f"the parcel number {row} came late\t{row % 3},{row % 2 + 3},5\n" for row in range(30))
    visitor = drop(visit("data"), {"notes.tsv": "".join(rows).encode()})
    assert "no header" in visitor.errors[0]
    choose(visitor, "The first row holds", "Data").click("confirm")
    data = current(visitor)
    assert (len(data.labels), list(data.labels), data.text_columns) == (30, list("012345"), ("column 1",))


def test_labels_from_a_file_that_comes_later(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = shop_table(30)
    files = {"X.csv": as_csv(table[["id", "size"]]), "answers.csv": as_csv(table[["id", "*a*", "12"]][::-1])}
    visitor = visit("data")
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        drop(visitor, {name: content})
    choose(choose(visitor, "answers.csv", "labels"), "X.csv", "data").click("confirm")
    assert current(visitor).labels.to_dict("list") == table[["*a*", "12"]].to_dict("list")
    assert visitor.run_python()["data"].digest == current(visitor).digest


def test_a_leaking_column_is_left_out_and_one_click_takes_it_back(visit):
    table = shop_table(40)
    visitor = drop(
        visit("data"), {"shops.csv": as_csv(table.assign(sent=table["12"].map({1: "sorry", 0: ""})))}
    )
    give_role(visitor, "label", "*a*", "12")
    give_role(visitor, "category", "sent").click("confirm")
    assert list(current(visitor).left_out) == ["sent"] and "'sent' copies the label '12'" in visitor.text
    assert current(visitor.click("take-back-0")).uses("sent")
    assert current(visitor.click("choose-again").click("confirm")).uses("sent")
    assert "sent" not in current(visitor.click("drop-leaking")).features


def test_labels_are_merged_for_the_test_file_too_and_the_merge_is_undone(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"t.csv": b"x,tags\n1,a;b\n2,b\n3,c\n4,a\n", "u.csv": b"x,tags\n5,b\n6,a;c\n"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    visitor = drop(visit("data"), {"t.csv": files["t.csv"]}).click("confirm")
    choose(choose(visitor, "Labels", ["b"]), "Their new name", "a").click("scheme-rename")
    data = current(drop(visitor, {"u.csv": files["u.csv"]}, key="test-file"))
    assert (data.labels["a"].tolist(), data.test.labels["a"].tolist()) == ([1, 1, 0, 1], [1, 1])
    assert visitor.run_python()["data"].digest == data.digest
    assert list(current(visitor.click("undo-edit-0")).labels) == ["a", "b", "c"]


def test_a_samples_column_is_dropped(visit):
    visitor = visit("data", {"data.tab": "columns"})
    choose(visitor, "Columns to drop", ["age"]).click("drop-columns")
    assert list(current(visitor).features) == list(load_sample("hobbies").features)[1:]
    assert visitor.run_python()["data"].digest == current(visitor).digest


def test_a_like_named_upload_is_kept_beside_the_first(visit):
    visitor = drop(drop(visit("data"), ROOMS), ROOMS | {"rooms.arff": STALE + b"0,5,0,0\n"})
    assert [len(each.read.labels) for each in visitor.call(datasets.uploads).values()] == [3, 4]
