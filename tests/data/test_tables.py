import datetime

import pandas as pd
import pytest

from cml_core import DataError
from cml_core.io import load_new_rows
from tests.data.helpers import load, values, workbook

PLAIN = "city,mass,a,b\nLeeds,1.5,1,0\nYork,-1234.25,0,1\nLeeds,3,1,1\n"
SEMICOLONS = PLAIN.replace(",", ";").replace(".", ",")
ROWS = [
    ["city", "mass", "a", "b"],
    ["Leeds", 1.5, 1, 0],
    ["York", -1234.25, False, True],
    ["Leeds", 3, "yes", "1"],
]

SAVED_AGAIN = {
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1234", "1.234"),
    "thousands spaces": SEMICOLONS.replace("1234", "1\u00a0234"),
    "thousands commas": PLAIN.replace("-1234.25", '"-1,234.25"'),
    "accountant": PLAIN.replace("-1234.25", "(1234.25)"),
    "typographic": PLAIN.replace("-1234", "−１２３４"),
    "sep line": "sep=;\r\n" + SEMICOLONS,
    "old Mac": PLAIN.replace("\n", "\r"),
    "doubled returns": PLAIN.replace("\n", "\r\r\n"),
    "spaces": PLAIN.replace(",", " , "),
    "trailing separators": PLAIN.replace("\n", ",,\n") + ",,,,,\n",
    "trailing separators in rows": PLAIN.replace("\n", ",\n").replace("b,\n", "b\n"),
    "title with commas": "Survey, spring, north, final\n\n" + PLAIN,
    "export details": "# note\nExported,2024-01-31,noon\nRows,3\n" + PLAIN,
    "group names": "Where,What,Labels,Labels\n" + PLAIN,
    "units of none": PLAIN.replace("b\n", "b\n,-,-,-\n"),
    "totals": PLAIN + "Total,-1229.75,2,2\n",
    "footnotes": PLAIN + "\nSource: a survey\nMass in kg,,,\n",
    "padded quotes": PLAIN.replace("York,", '"York"  ,'),
    "Weka's quotes": PLAIN.replace("York", "'York'").replace("city", "'city'"),
    "DOS end of file": PLAIN + "\x1a",
    "aligned by spaces": PLAIN.replace(",", "   "),
    "whole lines in quotes": "".join(f'"{line}"\n' for line in PLAIN.splitlines()),
    "whole lines in a workbook's first column": workbook([[line] for line in SEMICOLONS.splitlines()]),
    "code fence": f"```csv\n{PLAIN}```\n",
    "pandas index": ",city,mass,a,b\n0,Leeds,1.5,1,0\n1,York,-1234.25,0,1\n2,Leeds,3,1,1\n",
    "R row names": '"city","mass","a","b"\n"1","Leeds",1.5,1,0\n"2","York",-1234.25,0,1\n"3","Leeds",3,1,1\n',
    "Unicode text": PLAIN.replace(",", "\t").encode("utf-16"),
    "workbook": workbook(ROWS),
    "titled workbook": workbook([["Survey"], [], *([None, *row] for row in ROWS)]),
    "workbook with notes first": workbook([["Read me"], ["Made in spring"]], [*ROWS[:2], [], *ROWS[2:]]),
}


@pytest.mark.parametrize("labels", ["last:2", ["A", "b"]])
@pytest.mark.parametrize("way", SAVED_AGAIN)
def test_one_table_saved_in_many_ways(way, labels):
    data = load("t.csv", SAVED_AGAIN[way], labels=labels)
    assert data.features.to_dict("list") == {"city": ["Leeds", "York", "Leeds"], "mass": [1.5, -1234.25, 3]}
    assert data.labels.to_dict("list") == {"a": [1, 0, 1], "b": [0, 1, 1]}
    assert data.unlabelled.empty


def column(cells, separator=",", other="7"):
    rows = "".join(separator.join([f'"{cell}"', other, "1"]) + "\n" for cell in cells)
    return load("t.csv", separator.join(["x", "other", "y"]) + "\n" + rows, labels="y")


@pytest.mark.parametrize(
    ("cells", "options", "expected", "note"),
    [
        (["1", "-", "None", "#DIV/0!"], {}, [1, None, None, None], "missing values: '#DIV/0!', '-', 'None'"),
        (["Mild", "None", "N/A", ""], {}, ["Mild", "None", None, None], "missing values: 'N/A'"),
        (["US", "NA", "DE", "?"], {}, ["US", "NA", "DE", None], "missing values: '?'"),
        (["007", "12"], {}, ["007", "12"], "leading zeros"),
        (["12%", "0.5 %"], {}, [12, 0.5], "% is dropped"),
        (["2", "3", "4", "big", "big", "big", "4"], {}, ["2", "3", "4", "big", "big", "big", "4"], "mixes"),
        (["1,250", "3"], {"separator": ";"}, [1.25, 3], "read as 1.25"),
        (["1,250", "3"], {"other": "0.5"}, [1250, 3], "read as 1250"),
        (["1.250", "3"], {"separator": ";", "other": "0,5"}, [1250, 3], "read as 1250"),
        (["01/02/2024"], {}, [pd.Timestamp("2024-02-01")], "day first"),
    ],
)
def test_every_decision_is_reported(cells, options, expected, note):
    data = column(cells, **options)
    assert [None if pd.isna(value) else value for value in data.features["x"]] == expected
    assert note in " ".join(data.notes)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "about 3"], "line 4, 'about 3' in the column 'x' is text in a numeric column"),
        (["kg", "1", "2"], "line 2, 'kg'.*units"),
        (["3", "1,250"], "line 3, '1,250'.*ambiguous.*1250 or 1.25"),
        (["1.5", "2.5", "3,5"], "line 4, '3,5'.*decimal mark"),
        (["$1", "€2"], "line 3.*another unit"),
        (["1", "-inf"], "line 3.*not a finite number"),
    ],
)
def test_doubtful_numbers_are_refused(cells, message):
    with pytest.raises(DataError, match=message):
        column(cells)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('x,y\n"two\nlines",1\n\nq\n', "line 5.*too few values: 1 for 2"),
        ("x,y\n1,5,1\n2,0\n3,1\n", "line 2.*too many values: 3 for 2"),
        ("x,y\n7,5,1\n2,5,0\n", "line 2.*too many values"),
        ('x,y\np,1\n"q,0\n"r",1\n', "line 3.*quote is never closed"),
        ("1.5,1\n2.5,0\n3.5,1\n", "line 1.*--no-header"),
        ("x,w,y\np,1,1\nq,2,0\ncut short\n", "line 4.*too few values"),
        ("x,w,y\np,1,1\nq,2,0\n\n7\n", "line 5.*too few values"),
        ("x,y\n", "no rows"),
        (",,\n,,\n", "empty"),
    ],
)
def test_a_broken_table_is_refused(text, message):
    with pytest.raises(DataError, match=message):
        load("t.csv", text, labels="last:1")


def test_first_does_not_count_an_index():
    data = load("t.csv", "Unnamed: 0,a,b,x\n17,1,0,2\n4,0,1,3\n", labels="first:2")
    assert (list(data.labels), list(data.features)) == (["a", "b"], ["index", "x"])


def test_a_row_that_is_merely_called_total_stays():
    assert values(load("t.csv", "firm,x,y\nShell,2,1\nBP,3,0\nTotal,4,1\n", labels="y").features["x"]) == [
        2,
        3,
        4,
    ]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (r"'Ann\'s, \"5\%\"'", 'Ann\'s, "5%"'),
        (r'"a \"b\", c:\d"', r'a "b", c:\d'),
        (r'"c:\"', "c:\\"),
        ("'tis Ann's", "'tis Ann's"),
        ('"a "" , b" ', 'a " , b'),
    ],
)
def test_other_programs_quoting(written, meant):
    assert values(load("t.csv", f"x,y\n{written},1\nz,0\n", labels="y").features["x"]) == [meant, "z"]


def test_a_single_column_that_is_known_by_name_is_not_split():
    data = load("t.csv", "full name,y\nAnn Lee,1\nBo Li,0\n", labels="y")
    rows = load_new_rows({"n.csv": b"full name\nCy Fox\n"}, like=data)
    assert values(rows.features["full name"]) == ["Cy Fox"]


def test_a_tag_that_may_mean_no_tag_is_pointed_out():
    assert "Read as tags: 'None'" in load("t.csv", "x,t\n1,a|b\n2,None\n", tags="t").notes[0]


def test_the_lines_of_a_quoted_cell_do_not_choose_the_separator():
    data = load("t.csv", "x;text;y\n" + '0,5;"a\nb,c";1\n' * 2, labels="last:1")
    assert data.features.to_dict("list") == {"x": [0.5] * 2, "text": ["a\nb,c"] * 2}


@pytest.mark.parametrize("separator", "\t;")
def test_commas_that_happen_to_be_in_every_line_do_not_separate(separator):
    data = load("t.txt", f"1,5{separator}2,5{separator}1\n" * 3, header=False, labels="last:1")
    assert data.features.iloc[0].tolist() == [1.5, 2.5]


def test_tab_separated_text_may_begin_with_a_quotation():
    data = load("t.tsv", 'text\ty\n"Go" she said\t1\nno\t0\n', labels="y")
    assert values(data.features["text"]) == ['"Go" she said', "no"]


def test_a_workbooks_own_numbers_and_dates_are_never_reinterpreted():
    rows = [["x", "typed", "day", "y"], [1.234, "0,5", datetime.date(2024, 2, 1), 1]]
    assert load("t.xlsx", workbook(rows), labels="y").features.iloc[0].tolist() == [
        1.234,
        0.5,
        pd.Timestamp("2024-02-01"),
    ]


def test_a_workbook_reports_its_other_sheets_and_unsaved_formulas():
    notes = load("t.xlsx", workbook([["x", "y"], ["=1+1", 1], [2, 0]], [["other"]]), labels="y").notes
    assert "cell A2 have no saved result" in notes[0]
    assert "'Sheet1'" in notes[1]
