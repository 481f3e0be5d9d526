import pytest

from cml_core import DataError, load_dataset, make_model
from cml_core.io import load_uploads
from cml_core.io.loading import DataFiles
from cml_core.io.survey import survey_files
from tests.data.helpers import arff, load, values, xml

COLUMNS = "@attribute a {0,1}\n@attribute x numeric\n@attribute b {0,1}\n@attribute c {0,1}\n@data\n1,5,0,1\n"


def relation(name):
    return f"@relation {name}\n{COLUMNS}".encode()


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("'r: -C 1'", ["a"]),
        ("'r:-C -2'", ["b", "c"]),
        ("r: -C -1", ["c"]),
        ("'r -C 3: -x 2 -C  -2-weka.filters.Remove-R1 -C 1'", ["b", "c"]),
    ],
)
def test_meka_count(name, labels):
    data = load("r.arff", relation(name))
    assert list(data.labels) == labels
    assert "Check that this is right" in data.notes[0]


@pytest.mark.parametrize("name", ["'r: -C 0'", "'r: -C 5'", "'r: -C -9'"])
def test_a_count_that_cannot_be_right_is_refused(name):
    with pytest.raises(DataError, match=r"-C -?\d asks for \d labels, but the file has 4"):
        load("r.arff", relation(name))


@pytest.mark.parametrize("name", ["r.arff", "r-train.arff", "r-test.arff", "R_TEST.ARFF"])
def test_the_xml_beside_the_file_wins_over_the_count(tmp_path, name):
    (tmp_path / name).write_bytes(relation("'r: -C 1'"))
    (tmp_path / "r.xml").write_bytes(xml("c", "b"))
    (tmp_path / "other.xml").write_bytes(xml("a"))
    data = load_dataset(tmp_path / name)
    assert list(data.labels) == ["b", "c"]
    assert "-C 1 points at other columns" in data.notes[1]
    assert list(load_dataset(tmp_path / name, labels=tmp_path / "other.xml").labels) == ["a"]
    assert list(load_dataset(tmp_path / name, labels=["c", "a"]).labels) == ["a", "c"]


@pytest.mark.parametrize(
    "content",
    [
        b'<m:labels xmlns:m="u"><m:label name="b"/><!-- <label name="a"/> --></m:labels>',
        b'\n<?xml version="1.0"?><!DOCTYPE labels><labels><label name="&#98;"/><label name="b"/></labels>',
        '<?xml version="1.0" encoding="utf-16"?><labels><label name="b"/></labels>'.encode("utf-16"),
    ],
)
def test_forms_of_xml(content):
    assert list(load_uploads({"r.arff": relation("r"), "any.xml": content}).labels) == ["b"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'<labels>\n<label name="b">\n</labels>', "r.xml: On line 3, the XML is broken"),
        (b"<labels/>", "names no labels"),
        (b"<labels><label>b</label></labels>", "no name attribute"),
        (b'<!DOCTYPE l [<!ENTITY e "b">]><labels><label name="&e;"/></labels>', "never expanded"),
        (b"<labels>" + b'<label name="b">' * 5000, "nested too deeply"),
        (b"<!DOCTYPE html><html><label>Search</label></html>", "web page"),
        (b"", "empty"),
        (xml("B"), "label 'B' that r.xml names. Did you mean 'b'"),
    ],
)
def test_broken_xml(content, message):
    with pytest.raises(DataError, match=message):
        load_uploads({"r.arff": relation("r"), "r.xml": content})


@pytest.mark.parametrize(
    ("declared", "rows"),
    [
        ("{True,False}", "1,True\n1,False"),
        ("{-1,+1}", "{0 1,1 +1}\n{0 1}"),
        ("{yes,no}", "{0 1}\n{1 no}"),
        ("{1,0}", "{0 1}\n{1 0}"),
        ("{0.0,1.0}", "1,1.0\n1,0.0"),
        ("real", "{1 1}\n{1 -1}"),
        ("string", "1,YES\n1,no"),
    ],
)
def test_spellings_of_relevant(declared, rows):
    text = f"@relation 'r: -C -1'\n@attribute x real\n@attribute y {declared}\n@data\n{rows}"
    assert load("r.arff", text).labels["y"].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("declared", "rows", "message"),
    [
        ("{0,1,2}", "1,0\n1,1", "declares '2'"),
        ("{low,high}", "1,high\n1,low", "'low' on line 6"),
        ("{1,2}", "1,1\n1,2", "'2' on line 6"),
        ("real", "1,1\n1,0.5", "'0.5' on line 6"),
        ("real", "{1 1}\n{1 -1}\n{}", "'-1' on line 6, beside 0"),
    ],
)
def test_a_target_that_is_not_binary_is_refused_by_name(declared, rows, message):
    text = f"@relation 'r: -C -1'\n@attribute x real\n@attribute y {declared}\n@data\n{rows}"
    with pytest.raises(DataError, match=f"'y' is not binary.*{message}"):
        load("r.arff", text)


@pytest.mark.parametrize(
    "rows", ["1,0,1\n?,?,2\n0,1,3\n1,?,4", "{0 1,2 1}\n{0 ?,1 ?,2 2}\n{1 1,2 3}\n{1 ?,2 4}"]
)
def test_rows_with_an_unknown_label_are_set_aside(rows):
    data = arff(["x numeric"], rows, partial=False)
    assert data.labels.to_numpy().tolist() == [[1, 0], [0, 1]]
    assert (values(data.features["x"]), values(data.unlabelled["x"])) == ([1, 3], [2, 4])


def test_a_file_without_known_labels_loads_but_cannot_be_fitted():
    data = arff(["x numeric"], "?,?,1\n?,?,2")
    assert (data.labels.shape, len(data.unlabelled)) == ((0, 2), 2)
    with pytest.raises(DataError, match="labels of all its 2 rows are unknown"):
        data.require_labelled_rows()
    with pytest.raises(DataError, match="no rows with known labels"):
        make_model("br").fit(data.features, data.labels)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["b; a", "a;a;", ""], {"a": [1, 1, 0], "b": [1, 0, 0]}),
        (['"b, a"', "a"], {"a": [1, 1], "b": [1, 0]}),
        (['"x, y|z"', "z"], {"x, y": [1, 0], "z": [1, 1]}),
        (['"1,200"', "1"], {"1": [1, 1], "200": [1, 0]}),
        (["['a' 'b']", "[]"], {"a": [1, 0], "b": [1, 0]}),
        (['"[""it\'s"", \'\\u00e9\']"', "\"('é',)\""], {"it's": [1, 0], "é": [1, 1]}),
        (['"[3, 12]"', "[3]"], {"12": [1, 0], "3": [1, 1]}),
        (["a", "?", "None"], {"None": [0, 1], "a": [1, 0]}),
    ],
)
def test_tags(cells, expected):
    text = "x,tags\n" + "".join(f"{number},{cell}\n" for number, cell in enumerate(cells))
    data = load("t.csv", text, tags="tags")
    assert list(data.labels.to_dict("list").items()) == list(expected.items())
    assert (list(data.features), len(data.unlabelled)) == (["x"], cells.count("?"))


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        ("['a", {"tags": "tags"}, "line 2.*list of tags"),
        ("", {"tags": "tags"}, "holds no tags"),
        ("a", {"tags": "tag"}, "no column 'tag'.*Did you mean 'tags'"),
        ("a", {"tags": "tags", "labels": ["x"]}, "not both"),
        ("1", {"labels": "last:two"}, "whole number"),
        ("1", {"labels": []}, "at least one"),
    ],
)
def test_a_bad_choice_of_labels(cell, options, message):
    with pytest.raises(DataError, match=message):
        load("t.csv", f"x,tags\n1,{cell}\n", **options)


def test_the_error_names_the_likely_labels():
    with pytest.raises(DataError, match=r"likely ones are 'b', 'c' \(--labels last:2\)"):
        load("r.arff", relation("r"))
    with pytest.raises(DataError, match="'kinds' looks like a list of tags"):
        load("t.csv", "x,kinds\n5,a|b\n6,a\n7,b|a\n")


def test_the_survey_says_how_sure_the_labels_are():
    def survey(files):
        found = survey_files(DataFiles(files))
        labels, tags = (
            list(found.columns.index[found.columns["role"] == role]) for role in ("label", "tags")
        )
        return found.origin, labels, next(iter(tags), None)

    assert survey({"r.arff": relation("'r: -C 1'"), "r.xml": xml("b")}) == ("files", ["b"], None)
    assert survey({"r.arff": relation("'r: -C 1'")}) == ("count", ["a"], None)
    assert survey({"t.csv": b"w1,w2,TAG_a,TAG_b\n0,1,1,0\n1,0,0,1\n"}) == ("guess", ["TAG_a", "TAG_b"], None)
    assert survey({"t.csv": b"x,tags\n5,3\n6,4\n7,3|4\n"}) == ("guess", [], "tags")
