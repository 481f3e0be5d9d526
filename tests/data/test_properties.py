"""Writing then reading is the identity, and a damaged file either loads or raises DataError."""

import contextlib
import gzip
from pathlib import Path

import arff as liac
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from cml_core import DataError
from cml_core.data import Dataset
from cml_core.data.quality import check_data_quality
from cml_core.io import load_sample, load_uploads, to_arff
from cml_core.io.loading import DataFiles
from cml_core.io.survey import survey_files
from tests.data.helpers import SPARSE, values, workbook, zipped

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))

AWKWARD = st.text(st.sampled_from("ab01 ,'\"\\%{}?@\t\n\r<&é甘\u2028"), max_size=5)
NUMBERS = st.floats(allow_infinity=False) | st.just(0.0)


@st.composite
def datasets(draw):
    n_rows = draw(st.integers(1, 5))
    names = draw(st.lists(AWKWARD, min_size=2, max_size=7, unique=True))
    n_labels = draw(st.integers(1, len(names) - 1))
    is_sparse = draw(st.booleans())

    def cells(strategy):
        return draw(st.lists(strategy, min_size=n_rows, max_size=n_rows))

    def feature(kind):
        if kind == "number":
            return (
                pd.arrays.SparseArray(cells(NUMBERS), dtype=SPARSE) if is_sparse else np.array(cells(NUMBERS))
            )
        if kind == "date":
            return np.array(cells(st.integers(-(10**12), 10**12) | st.just("NaT")), dtype="datetime64[ms]")
        texts = pd.array(cells(st.none() | AWKWARD), dtype="str")
        return pd.Categorical(texts) if kind == "category" else texts

    kinds = st.sampled_from(["number", "number", "category", "text", "date"])
    features = pd.DataFrame({name: feature(draw(kinds)) for name in names[n_labels:]})
    labels = pd.DataFrame({name: cells(st.integers(0, 1)) for name in names[:n_labels]})
    whole, known = Dataset("any", features, labels), draw(st.integers(0, n_rows))
    labelled = whole.take(slice(known))
    return Dataset("any", labelled.features, labelled.labels, whole.take(slice(known, None)).features)


@settings(seeded, max_examples=200)
@given(datasets(), st.sampled_from(["mulan", "meka"]))
def test_writing_then_reading_is_the_identity(data, style):
    read = load_uploads(to_arff(data, style))
    pd.testing.assert_frame_equal(read.labels, data.labels, check_dtype=False)
    pd.testing.assert_frame_equal(read.features, data.features, check_exact=True)
    pd.testing.assert_frame_equal(read.unlabelled, data.unlabelled, check_exact=True)
    assert read.digest == data.digest


@settings(seeded, max_examples=100)
@given(
    st.lists(st.tuples(NUMBERS, st.text("xy ,;\"'\n|é", max_size=5), st.booleans()), min_size=1, max_size=6),
    st.sampled_from([(",", "."), (";", ","), ("\t", ".")]),
    st.booleans(),
)
def test_what_pandas_writes_is_read_back(rows, marks, index):
    frame = pd.DataFrame(rows, columns=["number", "text", "label"]).assign(
        text=lambda f: "t" + f["text"] + "t"
    )
    text = frame.to_csv(sep=marks[0], decimal=marks[1], index=index)
    read = load_uploads({"t.csv": text.encode()}, labels="last:1")
    assert values(read.features["number"]) == values(frame["number"])
    assert values(read.features["text"]) == values(frame["text"])
    assert read.labels["label"].tolist() == frame["label"].tolist()


def test_liac_arff_reads_what_is_written():
    data = load_sample("hobbies")
    content = liac.loads(to_arff(data, "meka")["hobbies.arff"].decode())
    assert content["relation"] == "hobbies: -C 8"
    assert [name for name, _ in content["attributes"]] == [*data.labels, *data.features]
    np.testing.assert_array_equal(np.array(content["data"], float), np.hstack([data.labels, data.features]))


def test_a_tag_may_share_a_features_name():
    data = load_uploads({"t.csv": b"price,tags\n5,price|other\n"}, tags="tags")
    read = load_uploads(to_arff(data))
    assert (list(read.features), list(read.labels)) == (["price (feature)"], ["other", "price"])


CASES = Path(__file__).parent / "cases"
SOUND = [
    {file.name: file.read_bytes() for file in sorted(case.iterdir())} for case in sorted(CASES.glob("*-*"))
]
SOUND += [
    {"t.xlsx": workbook([["x", "day", "y"], [1.5, "2024-01-31", True], [2, "1/2/24", False]])},
    {"t.zip": zipped({"t.csv.gz": gzip.compress(b"x,y\n1,0\n2,1\n", mtime=0)})},
]
DEBRIS = st.sampled_from(
    [*(bytes([byte]) for byte in b"'\"\\%,;{}[]?@\n\r\t\0 -09e\xff"), b"", b"9" * 30]
) | st.binary(max_size=3)


@pytest.mark.parametrize("options", [{}, {"labels": "last:1"}, {"tags": "genres"}])
@settings(seeded, max_examples=300)
@given(st.data())
def test_a_damaged_file_loads_or_raises_a_data_error(options, drawn):
    files = dict(drawn.draw(st.sampled_from(SOUND)))
    name = drawn.draw(st.sampled_from(sorted(files)))
    for _ in range(drawn.draw(st.integers(1, 3))):
        start = drawn.draw(st.integers(0, len(files[name])))
        lost = drawn.draw(st.sampled_from([0, 1, 1, 5, 10**6]))
        files[name] = files[name][:start] + drawn.draw(DEBRIS) + files[name][start + lost :]
    with contextlib.suppress(DataError):
        survey_files(DataFiles(files))
    with contextlib.suppress(DataError):
        data = load_uploads(files, **options)
        assert set(np.unique(data.labels)) <= {0, 1}
        assert len(data.features) + len(data.unlabelled) > 0
        check_data_quality(data)
