"""Further files of the kinds in cases/, and the limits of the newer formats."""

import datetime
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from odf import opendocument, table as ods, text as ods_text

from cml_core import DataError, load_dataset
from cml_core.data import ReadOptions
from cml_core.export.corrections import corrected_file
from cml_core.io import DataFiles, limits
from tests.data.helpers import load, values, workbook, xml
from tests.data.test_exports import AGE, NUMBERS, WORDS, Y, boxes, check, proposed, sets, table, tags
from tests.export.test_corrections import write_ods, write_xls

FRAME = pd.DataFrame({"age": AGE, "modes": sets(WORDS)})
RECORDS = FRAME.to_dict("records")
JOINED = FRAME.assign(modes=FRAME.modes.str.join("; "))
FILES = {
    **{
        f"JSON by {way}": FRAME.to_json(orient=way)
        for way in ("records", "columns", "index", "split", "table")
    },
    "JSON of lists": json.dumps(FRAME.to_dict("list")),
    "JSON in a wrapper": json.dumps({"version": 2, "items": RECORDS}, indent=2),
    "JSON lines": FRAME.to_json(orient="records", lines=True),
    "Parquet": FRAME.set_axis(AGE * 100 + FRAME.index).to_parquet(),
    "xls": write_xls(JOINED),
    "ods": write_ods(JOINED),
}


@pytest.mark.parametrize("form", FILES)
def test_a_format_is_known_by_its_content(form):
    data = load("export", FILES[form], tags="modes")
    check(data, WORDS)
    assert data.features["age"].tolist() == AGE.tolist()


@pytest.mark.parametrize("form", ["JSON by records", "JSON lines", "Parquet", "xls", "ods"])
def test_too_many_rows_are_refused_and_a_cut_file_is_named_as_such(form, monkeypatch):
    with pytest.raises(DataError, match=r"broken|damaged"):
        load("export", FILES[form][:-20] if form != "xls" else FILES[form][:900], tags="modes")
    monkeypatch.setattr(limits, "MAX_ROWS", -20 if form in ("xls", "ods") else 20)
    with pytest.raises(DataError, match="too large"):
        load("export", FILES[form], tags="modes")


def test_label_studios_json():
    tasks = [
        {
            "id": n,
            "data": {"age": int(age), "by": "x"},
            "annotations": [{"result": [{"value": {"choices": each}}]}],
        }
        for n, (age, each) in enumerate(zip(AGE, sets(WORDS), strict=True))
    ]
    data = load("t.json", json.dumps(tasks), tags="annotations")
    check(data, WORDS)
    assert data.features["data.age"].tolist() == AGE.tolist()


def ods_of(*rows):
    """Each cell is its text, or that and its attributes. None is a cell that a merged one covers."""
    book, sheet, saved = opendocument.OpenDocumentSpreadsheet(), ods.Table(name="S"), io.BytesIO()
    for cells, about in rows:
        sheet.addElement(row := ods.TableRow(**about))
        for cell in cells:
            words, attributes = cell if isinstance(cell, tuple) else (cell, {})
            row.addElement(
                element := ods.TableCell(valuetype="string", **attributes)
                if words
                else ods.CoveredTableCell()
            )
            if words:
                element.addElement(ods_text.P(text=words))
    book.spreadsheet.addElement(sheet)
    book.write(saved)
    return saved.getvalue()


def test_merged_and_repeated_cells_of_ods_are_read_and_corrected():
    rows = [(["x", "t"], {}), (["p", ("a;b", {"numberrowsspanned": 2})], {}), (["q", None], {})]
    content = ods_of(*rows, (["r", "b"], {"numberrowsrepeated": 3}))
    assert load("t.ods", content, tags="t").labels["a"].tolist() == [1, 1, 0, 0, 0]
    files = DataFiles({"t.ods": content}, options=ReadOptions(tags="t"))
    corrected = corrected_file(files, [(2, "a", 0), (4, "a", 1)])[1]
    assert pd.read_excel(io.BytesIO(corrected), engine="odf")["t"].tolist() == ["a;b", "b", "b", "b;a", "b"]
    with pytest.raises(DataError, match="too large"):
        load(
            "t.ods",
            ods_of(([("a", {"numbercolumnsrepeated": 10**4})], {"numberrowsrepeated": 10**5})),
            tags="t",
        )


def test_a_hidden_sheet_is_named():
    book, saved = (
        openpyxl.load_workbook(io.BytesIO(workbook([["x", "y"], [1, 0]], [["y"], [1]]))),
        io.BytesIO(),
    )
    book["Sheet1"].sheet_state = "hidden"
    book.save(saved)
    assert "hidden sheet 'Sheet1'" in load("t.xlsx", saved.getvalue(), labels="y").notes[0]


@pytest.mark.parametrize(
    ("cell", "meant"),
    [
        ("1:02:03", 3723),
        ("12:30", 750),
        ("2 days 00:00:01.5", 172801.5),
        ("PT1M5S", 65),
        (datetime.timedelta(hours=30), 108000),
        (datetime.time(0, 2, 5), 125),
    ],
)
def test_durations_are_numbers(cell, meant):
    assert values(load("t.xlsx", workbook([["wait", "y"], [cell, 1]]), labels="y").features["wait"]) == [
        meant
    ]


def test_a_spreadsheets_count_of_days_is_a_date_if_its_name_says_so():
    features = load("t.csv", "Start date,pay,y\n45352.5,45352,1\n", labels="y").features
    assert features.iloc[0].tolist() == [pd.Timestamp("2024-03-01 12:00"), 45352]


@pytest.mark.parametrize(
    ("yes", "no"), [("〇", "✕"), ("○", ""), ("●", "○"), (["Bike", "18-24", "By car", "No"], "0")]
)
def test_marks_are_judged_by_all_the_label_columns(yes, no):
    check(load("t.csv", boxes(yes, no), labels="last:4"), WORDS)
    lines = boxes(yes, no).splitlines()
    text = "\n".join([f"{lines[0]},never", *(f"{line},{no}" for line in lines[1:])])
    assert load("t.csv", text, labels="last:5").labels["never"].tolist() == [0] * len(Y)


def test_counts_are_presence_above_a_cut():
    counts = table(dict(zip(WORDS, (Y * (AGE[:, None] + 0.5) + 1).T, strict=True)))
    check(load("t.csv", counts, labels="last:4", positive=[">=2"]), WORDS)


def test_1_beside_a_2_that_means_yes_and_blanks_needs_a_meaning():
    with pytest.raises(DataError, match="--negative 1"):
        load("t.csv", "x,a\n5,1\n6,2\n7,\n", labels="a", positive=["2"])


@pytest.mark.parametrize(
    ("names", "joint"),
    [
        (["Books", "Food, Drink", "Home, Garden, Pets", "Toys"], ", "),
        (["Cash", "Loans of £1,500", "Loans of £20,000 or more", "Shares"], ", "),
        (["Cash", "Loans of £5,000", "Pensions", "Shares"], ","),
        (["art", "films, tv and radio", "sport", "travel"], ", "),
        (["Bottle of 1,5 l", "Can", "Cask", "Keg"], ", "),
        (["Bills, fees", "Login", "Slow; broken", "Speed"], "#"),
    ],
)
def test_a_tag_may_hold_another_separator(names, joint):
    check(tags(joint.join(each) for each in sets(names)), names)


@pytest.mark.parametrize(("names", "code"), [(WORDS, "999"), (WORDS, "#REF!"), (NUMBERS, "-9")])
def test_a_code_for_no_answer_is_not_known(names, code):
    data = tags([code, *(";".join(each) for each in sets(names)[1:])])
    assert (list(data.labels), data.unlabelled_row_numbers.tolist()) == (names, [1])


def test_tags_as_people_type_them_are_one():
    assert tags(["Late;lost", "late", "late.", "LATE ; lost"] * 10).labels.sum().to_dict() == {
        "LATE": 40,
        "lost": 20,
    }


def test_tags_over_numbered_columns_are_proposed_and_a_missing_one_is_no_further_tag():
    text = table(
        {f"tag {n}": [[*each, *["NA"] * 4][n] if each else "" for each in sets(WORDS)] for n in range(4)}
    )
    check(load("t.csv", text, tags=proposed(text)), WORDS)


def test_rows_without_a_label_count_in_a_table_of_nothing_but_labels():
    rows = slice(0, np.flatnonzero(Y.any(axis=1))[-1] + 1)
    ticks = pd.DataFrame(np.where(Y[rows], "x", ""), columns=WORDS).to_csv(index=False)
    baskets = pd.DataFrame({"basket": [";".join(each) for each in sets(WORDS)[rows]]}).to_csv(index=False)
    for data in (load("t.csv", ticks, labels="last:4"), load("t.csv", baskets, tags="basket")):
        np.testing.assert_array_equal(data.labels, Y[rows])
    assert (proposed(ticks), proposed(baskets)) == (WORDS, ["basket"])


@pytest.mark.parametrize("header", ["L;L;L;L", "L;L.1;L.2;L.3"])
def test_a_tag_that_has_a_column_to_itself_is_not_split(header):
    names = ["Art, Music", "Art, Painting", "Sport", "Zoo"]
    rows = (
        ";".join([str(age), *[*each, "", "", "", ""][:4]]) for age, each in zip(AGE, sets(names), strict=True)
    )
    check(load("t.csv", "\n".join([f"x;{header}", *rows]), tags="L"), names)


def test_baskets_with_no_header():
    data = load("t.csv", "a,b,c\nb\na,c\n", tags="column 1", header=False)
    assert data.labels.to_numpy().tolist() == [[1, 1, 1], [0, 1, 0], [1, 0, 1]]


def test_a_label_with_a_comma_can_be_named():
    assert list(load("t.csv", 'x,"Bus, tram",car\n5,1,0\n', labels="car,Bus, tram").labels) == [
        "Bus, tram",
        "car",
    ]


def test_a_fold_finds_its_data_sets_xml(tmp_path):
    (tmp_path / "r_fold-1.arff").write_text(
        "@relation r\n@attribute x real\n@attribute a {0,1}\n@data\n5,1\n"
    )
    (tmp_path / "r.xml").write_bytes(xml("a"))
    assert list(load_dataset(tmp_path / "r_fold-1.arff").labels) == ["a"]


def test_a_text_keeps_the_spaces_around_it_and_is_the_same_data_without_them():
    notes = [f"the bus {age} came late" for age in range(30)]
    typed = [f" {notes[0]}", f"{notes[1]} ", *notes[2:]]
    plain, spaced = (
        load("t.csv", "y,note\n" + "".join(f"1,{n}\n" for n in each), labels="y") for each in (notes, typed)
    )
    assert spaced.features["note"].tolist() == typed and spaced.digest == plain.digest


def test_a_formula_with_no_saved_result_is_not_read_as_no_tags():
    data = load("t.xlsx", workbook([["x", "t"], [5, "a;b"], [6, '=B2&""'], [7, None], [8, "b"]]), tags="t")
    assert (data.labels.sum(axis=1).tolist(), data.unlabelled_row_numbers.tolist()) == ([2, 0, 1], [2])


@pytest.mark.parametrize("line", ["{} , some words", "some words\t{}"])
def test_fasttext_with_a_comma_or_a_tab_and_a_first_line_without_labels(line):
    labels = ["__label__a", "__label__b", "__label__a"]
    data = load("t.txt", "\n".join(["some words", *map(line.format, labels)]))
    assert data.labels.to_numpy().tolist() == [[0, 0], [1, 0], [0, 1], [1, 0]]
    assert set(data.features["text"]) == {"some words"}
