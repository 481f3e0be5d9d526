import csv
import io

import openpyxl
import pandas as pd
import pytest

from cml_core import DataError
from cml_core.export.tables import TableFormat, count_marks, table_bytes, to_csv


def cells(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t=A1", "\r=A1", "＝A1"])
def test_a_formula_stays_text_in_headers_cells_categories_and_the_index(text):
    frame = pd.DataFrame({text: [text], "kind": pd.Categorical([text])}, index=pd.Index([text], name="id"))
    assert cells(to_csv(frame, index=True)) == [["id", f"'{text}", "kind"], [f"'{text}"] * 3]


def test_numbers_and_ordinary_text_are_unchanged():
    frame = pd.DataFrame({"x": [-1.5, None], "-1": ["-2e3", 'a,"b"\r=c'], "名": [None, "a=b"]}, index=[7, 7])
    assert cells(to_csv(frame)) == [["x", "-1", "名"], ["-1.5", "-2e3", ""], ["", 'a,"b"\r=c', "a=b"]]


@pytest.mark.parametrize("text", ["-4,1", "-9%", "-", "+", "--", "+44 20 7946 0958", "-$5", "'tis"])
def test_a_number_or_a_lone_sign_gets_no_mark(text):
    frame = pd.DataFrame({"x": [text, "=A1"]})
    assert cells(to_csv(frame)) == [["x"], [text], ["'=A1"]] and count_marks(frame) == 1


def test_a_workbook_holds_text_and_never_a_formula_or_a_link():
    texts = ["=1+1", "{=A1}", "https://example.org", "007"]
    frame = pd.DataFrame({"=x": texts, "n": [1.5, None, float("inf"), 2]})
    sheet = openpyxl.load_workbook(io.BytesIO(table_bytes(frame, TableFormat.XLSX))).active
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["A"]] == [
        (text, "s", None) for text in ["=x", *texts]
    ]
    assert [cell.value for cell in sheet["B"]] == ["n", 1.5, None, "inf", 2]


def test_a_text_that_a_sheet_would_cut_short_is_refused():
    with pytest.raises(DataError, match="40,000 characters"):
        table_bytes(pd.DataFrame({"x": ["a" * 40_000]}), TableFormat.XLSX)
