"""Encodings, archives, wrong content and limits."""

import bz2
import gzip
import io
import tracemalloc

import openpyxl
import pytest
import xlwt

from cml_core import DataError, load_dataset, progress
from cml_core.io import limits, load_new_rows, load_uploads, workbook as reader
from tests.data.helpers import HEADER, arff, load, workbook, xml, zipped

TEXT = "@relation r\n@attribute größe numeric\n@attribute süß {0,1}\n@data\n2,1\n"
FILES = {"r.arff": TEXT.encode(), "r.xml": xml("süß")}


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings_and_line_ends(encoding, ending):
    data = load_uploads(FILES | {"r.arff": TEXT.replace("\n", ending).encode(encoding)})
    assert (list(data.features), list(data.labels)) == (["größe"], ["süß"])
    assert ("was read as" in data.notes[0]) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("saved_as", "named"),
    [("utf-16-le", "utf-16-le"), ("utf-16-be", "UTF_16_BE"), ("cp1251", "cp1251"), ("utf-8-sig", "utf8")],
)
def test_a_named_encoding(saved_as, named):
    data = load("t.csv", '"город",a\nМосква,1\n'.encode(saved_as), labels="a", encoding=named)
    assert data.features.to_dict("list") == {"город": ["Москва"]}
    rows = load_new_rows({"n.csv": "город\nТверь\n".encode()}, like=data)
    assert rows.features["город"].tolist() == ["Тверь"]


@pytest.mark.parametrize(
    "files",
    [
        {"r.arff.bz2": bz2.compress(FILES["r.arff"]), "r.xml": FILES["r.xml"]},
        {"r.arff": gzip.compress(FILES["r.arff"]), "r.xml.gz": gzip.compress(FILES["r.xml"])},
        {"r.arff.gz": FILES["r.arff"], "r.xml": FILES["r.xml"]},
        {"all.zip": zipped(FILES | {"__MACOSX/._r.arff": b"\0\5", "notes.csv": b"x", "pom.xml": b"<p/>"})},
        {"all.zip": zipped(FILES | {"r-train.arff": b"unread", "r-test.arff": b"unread"})},
    ],
)
def test_packed_files(files):
    assert load_uploads(files).digest == load_uploads(FILES).digest


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \n\n", "empty"),
        (b"\n<html lang=en>", "line 2.*web page"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "line 1.*Git LFS"),
        (b'<a href="/new">Moved</a>', "web page"),
        (b'<?xml version="1.0"?>\n<Error>Denied</Error>', "error page"),
        (b"404: Not Found", "error page"),
        (xml("a"), "only names the labels"),
        (bytes(range(256)), "not text"),
        (gzip.compress(TEXT.encode())[:-12], "damaged or cut short"),
        (zipped(FILES)[:-30], "damaged or cut short"),
        (zipped({"read.me": b""}), "holds no"),
        (zipped({"a.arff": b"", "b.arff": b""}), "more than one data file: 'a.arff', 'b.arff'"),
        (zipped({"[Content_Types].xml": b"", "xl/workbook.xml": b"<"}), "workbook is damaged"),
        (TEXT.encode("utf-16-le"), "not text.*--encoding"),
        ("x\nЃ\n".encode("cp1251"), "not text"),
        ("город,a\nМосква,1\n".encode("cp1251"), "not text.*--encoding"),
        ("名前,a\nさくら,1\n".encode("shift_jis"), "not text.*--encoding"),
        ("城市,a\n北京市,1\n".encode("gbk"), "not text.*--encoding"),
        (TEXT.encode("utf-16")[:-1], "not text"),
        (b"x,y\n1,0\n", "end its name in .csv"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_something_else_in_place_of_the_data(content, message):
    with pytest.raises(DataError, match=message):
        load("r.arff", content)


def test_a_path_that_is_no_file(tmp_path):
    with pytest.raises(DataError, match="no such file"):
        load_dataset(tmp_path / "absent.arff")
    with pytest.raises(DataError, match="folder"):
        load_dataset(tmp_path)


def test_uploads_never_lead_to_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "r.xml").write_bytes(FILES["r.xml"])
    for name in ("r.arff", str(tmp_path / "r.arff")):
        with pytest.raises(DataError, match="Nothing says which columns"):
            load(name, TEXT)
    with pytest.raises(DataError, match=r"no column 'r\.xml'"):
        load("r.arff", TEXT, labels="r.xml")


def peak_bytes_of_refusal(name, content, message):
    tracemalloc.start()
    try:
        with pytest.raises(DataError, match=message):
            load(name, content, labels="last:1")
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lambda content: zipped({"r.arff": content})])
def test_unpacking_stops_at_the_limit(monkeypatch, pack):
    monkeypatch.setattr(limits, "MAX_BYTES", 2**20)
    assert peak_bytes_of_refusal("r.arff", pack(b"0" * 2**25), "1 MB after unpacking") < 2**23


def test_a_table_with_too_many_rows_is_refused_without_holding_them(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 5000)
    content = (b"12," * 20 + b"1\n") * 5002
    assert peak_bytes_of_refusal("t.csv", content, "5,000 rows") < 3 * len(content)


def test_a_far_cell_does_not_make_a_huge_sheet():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD900000"] = "x", 1
    book.save(saved)
    assert peak_bytes_of_refusal("t.xlsx", saved.getvalue(), "cells between A1") < 2**23


def test_an_xls_with_far_cells_is_refused_before_it_is_loaded(monkeypatch):
    book, saved = xlwt.Workbook(), io.BytesIO()
    for name in "ab":
        book.add_sheet(name).write(65535, 255, 1)
    book.save(saved)
    monkeypatch.setattr(reader, "CalamineWorkbook", None)
    with pytest.raises(DataError, match="cells between A1"):
        load("t.xls", saved.getvalue(), labels="last:1")


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("MAX_ROWS", "2 rows"),
        ("MAX_LINES", "2 lines"),
        ("MAX_COLUMNS", "2 columns"),
        ("MAX_CELLS", "2 stored values"),
        ("MAX_LABEL_CELLS", "2 rows times labels"),
        ("MAX_LINE_BYTES", "line is too long"),
    ],
)
@pytest.mark.parametrize(
    ("name", "text"),
    [("r.arff", HEADER + "@attribute x real\n@data\n" + "1,0,5\n" * 4), ("t.csv", "a,b,x\n" + "1,0,5\n" * 4)],
)
def test_limits(monkeypatch, name, text, limit, message):
    assert len(load(name, text, labels="first:2").labels) == 4
    monkeypatch.setattr(limits, "MAX_TEXT_CELLS" if (name, limit) == ("t.csv", "MAX_CELLS") else limit, 2)
    with pytest.raises(DataError, match=message):
        load(name, text, labels="first:2")


def test_a_wide_sparse_file_takes_memory_only_for_what_it_holds():
    attributes, rows = [f"w{number} numeric" for number in range(2000)], "{0 1,7 2}\n" * 10_000
    tracemalloc.start()
    data = arff(attributes, rows)
    half = data.take(range(0, 10_000, 2))
    assert half.digest != data.digest
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2000 * 10_000  # a dense table would take eight times this


def test_a_workbook_is_known_by_its_content():
    assert load("export", workbook([["x", "y"], [2, 1]]), labels="y").features["x"].tolist() == [2]


def test_a_long_cell_is_read():
    data = load("t.csv", f"text,y\n{'word ' * 50_000},1\n", labels="y")
    assert len(data.features["text"][0]) > 200_000


@pytest.mark.parametrize(
    ("name", "head"), [("t.csv", "a,b,x\n"), ("t.arff", HEADER + "@attribute x real\n@data\n")]
)
def test_a_long_read_reports_its_progress_and_can_be_stopped(name, head):
    text, shares = head + "1,0,1234567.8901234\n" * 20_000, []
    with progress.watch(shares.append):
        load(name, text, labels="first:2")
    assert len({round(share, 1) for share in shares}) > 5

    def stop(share):
        raise progress.Cancelled

    with progress.watch(stop), pytest.raises(progress.Cancelled):
        load(name, text, labels="first:2")


@pytest.mark.parametrize("rows", [2, 300])
@pytest.mark.parametrize(("sign", "encoding"), [("€", "utf-8"), ("£", "cp1252"), ("€", "cp1252")])
def test_a_currency_sign_in_every_row(sign, encoding, rows):
    text = "town,x,y\n" + "".join(f"Leeds,{sign}{row},1\n" for row in range(rows))
    assert load("t.csv", text.encode(encoding), labels="y").features["x"].tolist() == list(range(rows))
