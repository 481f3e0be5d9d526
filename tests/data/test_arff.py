import pandas as pd
import pytest

from cml_core import DataError
from cml_core.io import load_uploads, to_arff
from tests.data.helpers import HEADER, arff, load, values


@pytest.mark.parametrize(
    ("attribute", "rows", "expected"),
    [
        ("x NUMERIC", "1 0 1e3\n0 , 1 ,-.5\n1\t1\t+2.", [1000, -0.5, 2]),
        ("x real [0.0, 1.0]", "1,0,'2.5'\n0,1,NaN\n1,1,1.5f", [2.5, None, 1.5]),
        ("x integer[1,9]", "1,0,3,,\n,0,1,4", [3, 4]),
        ("x numeric {0.5}", "1,0,3\x1a", [3]),
        ("x string", r"""1,0,'a\tb\\c\101'""" + '\n0,1,"say \\"hi\\" 5%"', ["a\tb\\cA", 'say "hi" 5%']),
        ("x string", "1,0,''\n0,1,'?'\n1,1,?\n0,0,'{'\n0,0,C:\\new", ["", "?", None, "{", "C:\\new"]),
        ("x string", "1,0,a\u00a0b\n0,1,'c\u2028d\x85'", ["a\u00a0b", "c\u2028d\x85"]),
        ("x {' a',A,a,}", "1,0,' a'\n0,1,A\n0,0,a", [" a", "A", "a"]),
        ("x {1,0}", "{0 1}\n{2 0}", ["1", "0"]),
        ("x {'p, q',r}", "{0 1,2 r,}\n{2 'p, q'} % note\n{ }", ["r", "p, q", "p, q"]),
        ("x string", "{0 1}\n{2 first}\n{2 second}", [None, "first", "second"]),
        ("x numeric", "{2 5, 0 1}, {3}\n{}{2}\n{2 ?}", [5, 0, None]),
        ("x numeric", "1,0,7\n{2 8}\n0,1,0", [7, 8, 0]),
        ("x string", "1,0,p\n{2 q}\n0,1,p", ["p", "q", "p"]),
        ("x date", "1,0,2021-03-01T08:15:00\n0,1,?", [pd.Timestamp("2021-03-01 08:15"), None]),
        ("x DATE 'dd/MM/yy h:mm a'", "1,0,'01/03/21 8:15 PM'", [pd.Timestamp("2021-03-01 20:15")]),
        ("x date yyyy", "1,0,1999", [pd.Timestamp("1999")]),
    ],
)
def test_values_are_read_as_weka_reads_them(attribute, rows, expected):
    assert [None if pd.isna(value) else value for value in arff([attribute], rows).features["x"]] == expected


@pytest.mark.parametrize(
    ("attribute", "rows", "message"),
    [
        ("x numeric", "1,0,1\n1,0,2,3", "line 7.*too many values: 4 for 3"),
        ("x numeric", "1,,2", "line 6.*too few values"),
        ("x numeric", "1,0,twelve", "line 6.*'x' holds 'twelve'"),
        ("x numeric", "1,0,1_000", "line 6.*'1_000'"),
        ("x numeric", "1,0,١٢", "line 6.*'١٢'"),
        ("x numeric", "1,0,'?'", "line 6.*'\\?'"),
        ("x numeric", "1,0,1e999", "line 6.*not a finite number"),
        ("x numeric", "1,0,NA\n1,0", "line 6.*'NA'"),
        ("x numeric", "1.0,0,1", "line 6.*'1.0' is not declared for 'a'"),
        ("x {red}", "1,0,Red", "line 6.*'Red' is not declared"),
        ("x numeric", "{0 1}\n{-1 1}", "line 7.*index '-1' is out of range"),
        ("x numeric", "{1.5 1}", "line 6.*index '1.5'"),
        ("x numeric", "{2 1,0 1,2 1}", "line 6.*index 2 is given twice"),
        ("x numeric", "{0 1,2}", "line 6.*does not pair"),
        ("x numeric", "{0 1,2 5", "line 6.*closing brace"),
        ("x string", "1,0,}", "line 6.*a brace"),
        ("x numeric", "1,0,1,{heavy}", "line 6.*weight 'heavy'"),
        ("x string", "1,0,it's", "line 6.*quote is never closed"),
        ("x string", "1,0,'ends in a backslash\\'", "line 6.*quote is never closed"),
        ("x date yyyy-MM-dd", "1,0,2021-01-01\n1,0,2021-02-30", "line 7.*'2021-02-30'"),
        ("x numeric", "1,0,1\n@relation r", "line 7.*'@relation' stands among the rows"),
        ("x numeric", "@attribute y numeric", "line 6.*'@attribute' stands among the rows"),
        ("x numeric\nattribute y numeric", "1,0,1", "line 5.*'attribute' lacks its @"),
        ("x numric", "1,0,1", "line 4.*unknown type 'numric'"),
        ("start date numeric", "1,0,1", "line 4.*name with spaces in quotes"),
        ("x numeric @attribute y numeric", "1,0,1", "line 4.*unknown type"),
        ("x", "1,0,1", "line 4.*a name and a type"),
        ("x {p,q", "1,0,p", "line 4.*not closed"),
        ("x {p,p}", "1,0,p", "line 4.*'p' twice"),
        ("'x numeric", "1,0,1", "line 4.*quote is never closed"),
        ("a numeric", "1,0,1", "line 4.*'a' is declared twice"),
        ("x relational", "1,0,1", "line 4.*relational"),
        ("x numeric", "% nothing", "line 5.*no rows"),
    ],
)
def test_a_fault_is_named_with_its_line(attribute, rows, message):
    with pytest.raises(DataError, match=f"^x.arff: .*{message}"):
        arff([attribute], rows)


def test_keywords_in_any_case_and_a_sparse_row_on_the_data_line():
    text = "  @RELATION r: -C -1\n\t@Attribute\tx\tReal\n@ATTRIBUTE'y z'{0,1}\n@DATA{0 2,1 1}\n{}"
    data = load("no-ending", text)
    assert values(data.features["x"]) == [2, 0]
    assert data.labels.to_dict("list") == {"y z": [1, 0]}


def test_a_misspelt_keyword_gets_a_suggestion():
    with pytest.raises(DataError, match=r"line 4.*'@dta'.*Did you mean '@data'"):
        load("x.arff", HEADER + "@dta\n1,0\n")


def test_lines_are_counted_across_batches():
    rows = ["1,0,1"] * 40_000
    rows[39_000] = "1,0,oops"
    with pytest.raises(DataError, match=r"line 39006\b"):
        arff(["x numeric"], "\n".join(rows))


def test_weights_get_their_role_and_filled_in_values_are_reported():
    data = arff(["soil {sand,clay}"], "{0 1},{2.5}\n{2 clay}")
    assert data.weights.tolist() == load_uploads(to_arff(data)).weights.tolist() == [2.5, 1]
    assert "'sand' for 'soil'" in " ".join(data.notes)


def test_only_a_sparse_file_gives_sparse_columns():
    attributes = ["x numeric", "word {0,1}"]
    sparse, dense = arff(attributes, "{2 3}\n{3 1,2 0}").features, arff(attributes, "0,0,3,0").features
    assert list(sparse.dtypes) == [pd.SparseDtype(float, 0)] * 2
    assert [column.array.npoints for _, column in sparse.items()] == [1, 1]
    assert list(dense.dtypes) == [float, "category"]


def test_a_date_pattern_that_python_lacks_does_not_stop_the_load():
    data = arff(["x date 'yyyy ww'"], "1,0,'2021 07'")
    assert "not understood" in data.notes[0]
