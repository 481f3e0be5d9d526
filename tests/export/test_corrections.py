"""Correcting changes no other cell, and what is written is read back. Other libraries do the checking."""

import csv
import gzip
import io
import json
import zipfile

import arff
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
import xlwt
from hypothesis import HealthCheck, given, settings, strategies as st
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from cml_core import DataError
from cml_core.data.options import ReadOptions
from cml_core.export.corrections import corrected_file, labelled_table
from cml_core.export.tables import TableFormat, table_bytes, to_csv
from cml_core.io import load_uploads
from cml_core.io.loading import DataFiles
from tests.data.helpers import workbook, zipped
from tests.data.test_exports import LISTS

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))

TAGS = ["@home", "billing", "café"]
AWKWARD = [
    "+44 20 7946",
    "- a point",
    "@me",
    "=1+1",
    "-4,1",
    "-9%",
    "'=x",
    'say "hi"; bye',
    "two\nlines",
    "é",
]
ROWS = 8
BITS = st.lists(st.lists(st.integers(0, 1), min_size=3, max_size=3), min_size=ROWS - 2, max_size=ROWS - 2)
NOTES = st.lists(st.sampled_from(AWKWARD), min_size=ROWS, max_size=ROWS)
EDITS = st.dictionaries(st.tuples(st.integers(0, ROWS - 1), st.integers(0, 2)), st.integers(0, 1), max_size=4)


def tag_sets(Y, names=TAGS):
    return [[name for name, has in zip(names, row, strict=True) if has] for row in Y]


def frame_of(Y, notes, style):
    frame = pd.DataFrame({"id": [f"-r{n}" for n in range(len(Y))], "note": [f"{text} x" for text in notes]})
    if style == "columns":
        return frame.join(pd.DataFrame(Y, columns=TAGS))
    if style == "ticks":
        return frame.join(pd.DataFrame(np.where(Y, "x", ""), columns=TAGS))
    return frame.assign(tags=["|".join(tags) for tags in tag_sets(Y)])


def text_format(encoding, **dialect):
    def read(content):
        rows = csv.reader(
            io.StringIO(content.decode(encoding), newline=""), delimiter=dialect.get("sep", ",")
        )
        return list(rows)[1:]

    return "csv", lambda frame: frame.to_csv(index=False, **dialect).encode(encoding), read


def write_xls(frame):
    book, saved = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("data")
    for row, cells in enumerate([list(frame), *frame.to_numpy().tolist()]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(saved)
    return saved.getvalue()


def write_ods(frame):
    saved = io.BytesIO()
    frame.replace("^=", " =", regex=True).to_excel(saved, engine="odf", index=False)
    return saved.getvalue()


def excel_reader(engine):
    return lambda content: (
        pd.read_excel(io.BytesIO(content), engine=engine, na_filter=False).to_numpy().tolist()
    )


def write_arff(frame):
    kinds = [(name, ["0", "1"] if frame[name].dtype.kind == "i" else "STRING") for name in frame]
    return arff.dumps({"relation": "r", "attributes": kinds, "data": frame.to_numpy().tolist()}).encode()


FORMATS = {
    "commas": text_format("utf-8"),
    "Excel's semicolons": text_format("cp1252", sep=";", lineterminator="\r\n"),
    "all quoted": text_format("utf-8-sig", quoting=csv.QUOTE_ALL),
    "Unicode text": text_format("utf-16", sep="\t"),
    "xlsx": ("xlsx", lambda frame: table_bytes(frame, TableFormat.XLSX), excel_reader("openpyxl")),
    "ods": ("ods", write_ods, excel_reader("odf")),
    "xls": ("xls", write_xls, excel_reader("calamine")),
    "json": (
        "json",
        lambda frame: frame.to_json(orient="records", indent=1).encode(),
        lambda content: [list(record.values()) for record in json.loads(content)],
    ),
    "jsonl": (
        "jsonl",
        lambda frame: frame.to_json(orient="records", lines=True).encode(),
        lambda content: [list(json.loads(line).values()) for line in content.splitlines()],
    ),
    "parquet": (
        "parquet",
        lambda frame: frame.to_parquet(),
        lambda content: pd.read_parquet(io.BytesIO(content)).to_numpy().tolist(),
    ),
    "arff": ("arff", write_arff, lambda content: arff.loads(content.decode())["data"]),
}


def edited(Y, edits):
    after = Y.copy()
    for cell, value in edits.items():
        after[cell] = value
    return after


@pytest.mark.parametrize("form", FORMATS)
@settings(seeded, max_examples=10)
@given(BITS, NOTES, EDITS, st.sampled_from(["columns", "ticks", "tags"]))
def test_correcting_changes_no_other_cell(form, bits, notes, edits, style):
    style = "columns" if form == "arff" else style
    ending, write, read = FORMATS[form]
    Y = np.array([[1, 1, 1], [0, 0, 0], *bits])
    options = ReadOptions(tags="tags") if style == "tags" else ReadOptions(labels=TAGS)
    files = DataFiles({f"t.{ending}": write(frame_of(Y, notes, style))}, options=options)
    name, content = corrected_file(files, [(row + 1, TAGS[at], value) for (row, at), value in edits.items()])

    def cells(content):
        return [[sorted(str(cell).split("|")) for cell in row] for row in read(content)]

    expected = write(frame_of(edited(Y, edits), notes, style))
    assert (name, cells(content)) == (f"t.{ending}", cells(expected))
    if style != "tags" and ending in ("csv", "json", "jsonl", "arff"):
        assert content == expected


@settings(seeded, max_examples=25)
@given(BITS, EDITS)
def test_correcting_the_sparse_formats(bits, edits):
    Y, X = np.array([[1, 1, 1], [0, 0, 0], *bits]), np.arange(2 * ROWS).reshape(-1, 2) % 3
    after = edited(Y, edits)

    def corrected(name, content, names):
        changes = [(row + 1, names[at], value) for (row, at), value in edits.items()]
        return corrected_file(DataFiles({name: content}), changes)[1]

    svm = io.BytesIO()
    dump_svmlight_file(X + 1, Y, svm, multilabel=True)
    features, labels = load_svmlight_file(
        io.BytesIO(corrected("t.svm", svm.getvalue(), "012")), multilabel=True
    )
    assert (features.toarray().tolist(), list(map(list, labels))) == (
        (X + 1).tolist(),
        tag_sets(after, range(3)),
    )

    rows = [{at: value for at, value in enumerate(row) if value} for row in np.c_[Y, X].tolist()]
    text = arff.dumps(
        {"relation": "r: -C 3", "attributes": [(name, "REAL") for name in "abcde"], "data": rows}
    )
    assert arff.loads(corrected("t.arff", text.encode(), "abc").decode())["data"] == np.c_[after, X].tolist()

    def lines(Y):
        return [
            [*(f"__label__{tag}" for tag in tags), "- text", str(n)] for n, tags in enumerate(tag_sets(Y))
        ]

    content = corrected("t.txt", "\n".join(map(" ".join, lines(Y))).encode(), TAGS)
    found = [sorted(line.split()) for line in content.decode().splitlines()]
    assert found == [sorted(" ".join(line).split()) for line in lines(after)]


@pytest.mark.parametrize("form", TableFormat)
@settings(seeded, max_examples=20)
@given(BITS, NOTES, st.lists(st.floats(-1e6, 1e6).map(lambda x: round(x, 4)), min_size=ROWS, max_size=ROWS))
def test_writing_and_reading_again_gives_the_same_data(form, bits, notes, numbers):
    frame = frame_of(np.array([[1, 1, 1], [0, 0, 0], *bits]), notes, "columns").assign(
        note=notes, size=numbers
    )
    options = {"labels": TAGS, "roles": {"id": "id", "note": "text", "size": "number"}}
    data = load_uploads({f"t.{form}": table_bytes(frame, form)}, **options)
    assert labelled_table(data)[list(frame)].to_dict("list") == frame.to_dict("list")


FORMS = {
    **{name: LISTS[name] for name in LISTS if "spans" not in name and name not in ("ids to names", "scores")},
    "comma and space": ", ".join,
    "SharePoint": lambda tags: ";#".join(f"{tag};#{len(tag)}" for tag in tags),
    "taxonomy": lambda tags: json.dumps([{"taxonomy": [[tag] for tag in tags]}]),
    "indicators": lambda tags: json.dumps({name: name in tags for name in ("bus", "own car", "tram")}),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_cell_of_tags_keeps_the_form_of_its_column(form):
    def written(sets):
        return pd.DataFrame({"x": range(len(sets)), "tags": map(FORMS[form], sets)}).to_csv(index=False)

    before = [["bus", "own car"], ["bus"], ["own car", "tram"], [], ["tram"], ["bus", "own car"]]
    after = [["bus", "own car", "tram"], [], ["tram"], ["bus"], ["tram"], ["bus", "own car"]]
    files = DataFiles({"t.csv": written(before).encode()}, options=ReadOptions(tags="tags"))
    content = corrected_file(files, [(1, "tram", 1), (2, "bus", 0), (3, "own car", 0), (4, "bus", 1)])[1]
    found, expected = (
        load_uploads({"t.csv": each}, tags="tags") for each in (content, written(after).encode())
    )
    assert found.labels.equals(expected.labels)
    assert sorted(pd.read_csv(io.BytesIO(content)).tags[0]) == sorted(FORMS[form](after[0]))


@pytest.mark.parametrize(
    ("files", "options", "expected"),
    [
        ({"t.csv": "x,t,t\n1,a,b\n2,b,\n"}, {"tags": "t"}, "x,t,t\n1,,b\n2,b,a\n"),
        ({"t.csv": "id,t\n7,a\n7,b\n8,b\n"}, {"tags": "t"}, "id,t\n7,b\n8,b\n8,a\n"),
        ({"t.csv": 'x,t\n1,"a, b"\n2,"b, ?"\n'}, {"tags": "t"}, 'x,t\n1,"b"\n2,"b, a, ?"\n'),
        ({"t.csv": "x,t\n1,a\n2,b\n3,-99\n4,a;b\n"}, {"tags": "t"}, "x,t\n1,\n2,b;a\n3,-99\n4,a;b\n"),
        ({"t.csv": "x,t\n1,a\n2,b\n3,\n"}, {"tags": "t", "blank": "unknown"}, "x,t\n1,[]\n2,b;a\n3,\n"),
        ({"t.csv": "x,t,t\n1,a,NA\n2,b,NA\n3,a,b\n"}, {"tags": "t"}, "x,t,t\n1,,\n2,b,a\n3,a,b\n"),
        (
            {"t.tsv": 'x\tt\n1\tb,a\n2\t"""c, d"""\n3\tb,"c, d"\n'},
            {"tags": "t"},
            'x\tt\n1\tb\n2\t"""c, d"",a"\n3\tb,"c, d"\n',
        ),
        ({"t.csv": "x,t\n1,a;#b\n2,b;#20\n3,20;#a\n"}, {"tags": "t"}, "x,t\n1,b\n2,b;#20;#a\n3,20;#a\n"),
        ({"t.csv": "a,b\nx,x\n,\n,x\n"}, {"labels": "a,b"}, "a,b\n,x\nx,\n,x\n"),
        (
            {"t.csv": "Title\n\nx,a,b\n1, Yes ,No\n2,No,No\n"},
            {"labels": "a,b"},
            "Title\n\nx,a,b\n1, No ,No\n2,Yes,No\n",
        ),
        (
            {"x.csv": "id,x\n7,1\n8,2\n", "y.csv": "id,a,b\n8,0,1\n7,1,1\n"},
            {"labels": "y.csv"},
            "id,a,b\n8,1,1\n7,0,1\n",
        ),
    ],
)
def test_other_layouts(files, options, expected):
    files = DataFiles({name: text.encode() for name, text in files.items()}, options=ReadOptions(**options))
    row = 3 if expected.startswith("id,t") else 2
    assert corrected_file(files, [(1, "a", 0), (row, "a", 1)])[1].decode() == expected


def records(sets):
    return [{"text": f"row {row}", "of": {"by": "me", "tags": tags}} for row, tags in enumerate(sets)]


def parquet_map(sets):
    cells = [[(tag, int(tag in tags)) for tag in "ab"] for tags in sets]
    saved = io.BytesIO()
    pq.write_table(pa.table({"of.tags": pa.array(cells, pa.map_(pa.string(), pa.int8()))}), saved)
    return saved.getvalue()


NESTED = {
    "one after another": lambda sets: "".join(json.dumps(each, indent=1) for each in records(sets)),
    "by identifier": lambda sets: json.dumps(dict(zip("xyz", records(sets), strict=True))),
    "by column": lambda sets: pd.DataFrame({"x": [5, 6, 7], "of.tags": sets}).to_json(),
    "deep in a wrapper": lambda sets: json.dumps({"all": {"kinds": [{"n": 1}], "rows": records(sets)}}),
    "a struct in Parquet": lambda sets: pd.DataFrame(records(sets)).to_parquet(),
    "a map in Parquet": parquet_map,
}


@pytest.mark.parametrize("form", NESTED)
def test_nested_records_are_read_and_corrected(form):
    before = NESTED[form]([["a", "b"], ["b"], ["a"]])
    is_text = isinstance(before, str)
    files = DataFiles({"t": before.encode() if is_text else before}, options=ReadOptions(tags="of.tags"))
    assert files.load().labels.to_numpy().tolist() == [[1, 1], [0, 1], [1, 0]]
    content = corrected_file(files, [(1, "a", 0), (3, "b", 1)])[1]
    after = NESTED[form]([["b"], ["b"], ["a", "b"]])
    if is_text:
        assert content.decode().replace(" ", "").replace("\n", "") == after.replace(" ", "").replace("\n", "")
    else:
        assert pq.read_table(io.BytesIO(content)).equals(pq.read_table(io.BytesIO(after)))


def test_whole_numbers_are_written_whole():
    data = load_uploads({"t.csv": b"age,size,a\n76,1.5,1\n,2,0\n"}, labels="a")
    assert to_csv(labelled_table(data)).split() == ["age,size,a", "76,1.5,1", ",2.0,0"]


def test_a_packed_file_stays_packed():
    def corrected(name, content):
        return corrected_file(DataFiles({name: content}, options=ReadOptions(labels="a")), [(1, "a", 0)])[1]

    assert gzip.decompress(corrected("t.csv.gz", gzip.compress(b"x,a\n5,1\n"))) == b"x,a\n5,0\n"
    archive = zipfile.ZipFile(
        io.BytesIO(corrected("t.zip", zipped({"d/t.csv": b"x,a\n5,1\n", "read.me": b"hi"})))
    )
    assert [archive.read(name) for name in ("d/t.csv", "read.me")] == [b"x,a\n5,0\n", b"hi"]


def test_a_workbook_keeps_its_other_sheets_formulas_styles_and_charts():
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved) as book:
        other, sheet = book.add_worksheet("Read me"), book.add_worksheet("Data")
        other.write("A1", "Made in spring")
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Data!A2:A5"})
        other.insert_chart("B2", chart)
        sheet.write_column("A1", ["x", 1, 2, 3])
        sheet.write_formula("A5", "=A4+5", value=8)
        sheet.write_column("B1", ["tags", "a;b"], book.add_format({"bold": True}))
        sheet.merge_range("B3:B5", "b")
    files = DataFiles({"t.xlsx": saved.getvalue()}, options=ReadOptions(tags="tags"))
    content = corrected_file(files, [(1, "b", 0), (3, "a", 1)])[1]
    before, after = zipfile.ZipFile(saved), zipfile.ZipFile(io.BytesIO(content))
    assert [name for name in before.namelist() if before.read(name) != after.read(name)] == [
        "xl/worksheets/sheet2.xml"
    ]
    sheet = openpyxl.load_workbook(io.BytesIO(content))["Data"]
    assert [cell.value for cell in sheet["B"]] == ["tags", "a", "b", "b;a", "b"]
    assert (sheet["A5"].value, sheet["B2"].font.b, len(sheet.merged_cells.ranges)) == ("=A4+5", True, 0)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pd.DataFrame({"x": [5, 6], "a": [0, 1]}).to_json(orient="split").encode(), "lists without names"),
        (b'"x,a"\n"5,0"\n"6,1"\n', "in one cell"),
        (workbook([["x,a"], ["5,0"], ["6,1"]]), "in one cell"),
    ],
    ids=["json", "csv", "xlsx"],
)
def test_what_cannot_be_written_in_place_is_refused(content, cause):
    with pytest.raises(DataError, match=cause):
        corrected_file(DataFiles({"t": content}, options=ReadOptions(labels="a")), [(1, "a", 1)])
