"""One simulated survey, written as each tool exports it. It is read rightly, or refused by its name."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

from cml_core import DataError
from cml_core.io import load_new_rows, load_uploads
from cml_core.io.loading import DataFiles
from cml_core.io.survey import survey_files
from tests.data.helpers import load

ROWS = 40
RNG = np.random.default_rng(0)
Y = (RNG.random((ROWS, 4)) < [0.5, 0.4, 0.3, 0.25]).astype(int)
AGE, CITY = RNG.integers(18, 80, ROWS), RNG.choice(["Leeds", "York", "Hull"], ROWS)
WORDS = ["bike", "bus", "car", "walk"]
PHRASES = ["City bus", "On foot", "Own bike", "Shared car"]
WITH_COMMAS = ["Bike", "Bus, tram, or train", "Car, as a driver", "Car, as a passenger"]
NUMBERS = ["0", "16", "2", "25"]


def sets(names):
    return [[name for name, has in zip(names, row, strict=True) if has] for row in Y]


def table(columns, **options):
    return pd.DataFrame({"age": AGE, "city": CITY, **columns}).to_csv(index=False, **options)


def tags(cells, **options):
    return load("t.csv", table({"modes": list(cells)}), tags="modes", **options)


def boxes(yes, no, names=WORDS):
    return table(dict(zip(names, np.where(Y, yes, no).T, strict=True)))


def check(data, names):
    assert list(data.labels) == names
    np.testing.assert_array_equal(data.labels, Y)


def proposed(text):
    roles = survey_files(DataFiles({"t.csv": text.encode()})).columns["role"]
    return list(roles.index[roles.isin(["label", "tags"])])


JOINED = [
    *(
        (PHRASES, mark)
        for mark in [", ", ";", "|", "\r\n", ";#", " / ", " + ", "::", "#", "、", " and ", "<br>"]
    ),
    *((WITH_COMMAS, mark) for mark in [", ", ",", ";", "\n"]),
    *((NUMBERS, mark) for mark in " ,|"),
    (WORDS, " "),
    (["P1", "[docs]", "bug", "help wanted"], ", "),
    (["Lyon, France", "Oslo, Norway", "Paris, France", "Rome"], ", "),
    (["Bike", "Car, as a driver", "Train", "Van, as a driver"], ", "),
    (["$1,000 - $4,999", "$10,000 or more", "$5,000 - $9,999", "Under $1,000"], ","),
    (["2020", "Audit", "Plan", "Tax"], ";#"),
    (["2020", "2021", "2022", "2023"], ";#"),
    (WITH_COMMAS, " / "),
    (["1.1.2.1", "1.2.1.1", "2.1.1.2", "2.2.2.1"], ";"),
    (["cs.LG", "hep-th", "math.OC", "stat.ML"], " "),
    (["Bike", "Bus (city, regional)", "Car", "Walk"], ", "),
]


@pytest.mark.parametrize(("names", "separator"), JOINED)
def test_the_separator_is_what_fits_the_column(names, separator):
    cells = [separator.join(each) for each in sets(names)]
    check(tags(cells), names)
    assert proposed(table({"modes": cells})) == ["modes"]


@pytest.mark.parametrize("names", [["2020", "2021", "2022", "2023"], ["2020", "Audit", "Plan", "Tax"]])
def test_lookup_numbers_are_found_in_the_whole_column(names):
    check(tags(";#".join(f"{tag};#{names.index(tag) + 1}" for tag in each) for each in sets(names)), names)


@pytest.mark.parametrize("filler", ["0", "-", "."])
def test_a_lone_sign_or_zero_among_words_is_no_tag(filler):
    cells = [";".join(each) or filler for each in sets(WORDS)]
    check(tags(cells), WORDS)
    assert filler in tags(cells, positive=[filler]).labels


@pytest.mark.parametrize(("names", "filler"), [(WORDS, "None"), (list("1234"), "0")])
def test_what_pads_several_columns_of_tags_is_no_tag(names, filler):
    columns = {f"m{place}": [(each + [filler] * 4)[place] for each in sets(names)] for place in range(4)}
    check(load("t.csv", table(columns), tags=list(columns)), names)


@pytest.mark.parametrize("cell", ["#WERT!", "#N/D", "null"])
def test_an_error_is_not_known_unless_it_is_said_to_mean_no_tags(cell):
    cells = [";".join(each) or cell for each in sets(WORDS)]
    assert tags(cells).unlabelled_row_numbers.tolist() == (np.flatnonzero(~Y.any(axis=1)) + 1).tolist()
    check(tags(cells, negative=[cell]), WORDS)


@pytest.mark.parametrize("is_outline", [False, True])
def test_a_row_for_each_tag_needs_no_column_named_id(is_outline):
    lines = [
        f",,{tag}" if place and is_outline else f"T{row},{AGE[row]},{tag}"
        for row, each in enumerate(sets(WORDS))
        for place, tag in enumerate(each or [""])
    ]
    data = load("t.csv", "\n".join(["Ticket,age,modes", *lines]), tags="modes")
    check(data, WORDS)
    assert data.features["age"].tolist() == AGE.tolist()


def test_in_one_column_an_empty_line_is_a_row_with_no_tags():
    data = load("t.csv", 'modes\n"a,b"\n\nb\na\n', tags="modes")
    assert data.labels.to_numpy().tolist() == [[1, 1], [0, 0], [0, 1], [1, 0]]


@pytest.mark.parametrize(("yes", "no"), [("1", "2"), ("2", "1"), ("Tak", "Nie"), ("No", "Yes"), ("-1", "0")])
def test_of_two_values_it_is_enough_to_name_the_yes(yes, no):
    check(load("t.csv", boxes(yes, no), labels="last:4", positive=[yes]), WORDS)


@pytest.mark.parametrize(
    ("cells", "new", "expected"),
    [
        (["0", "0;1", "1"], "0", [1, 0]),
        (["a", "a;b", "0"], "0", [0, 0]),
        (["20;#a", "a;#20"], "a;#20", [1, 1]),
    ],
)
def test_one_new_row_is_read_as_the_whole_column_was(cells, new, expected):
    data = load("t.csv", "x,t\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells)), tags="t")
    rows = load_new_rows({"n.csv": f"x,t\n5,{new}\n".encode()}, like=data)
    assert rows.labels.fillna(0).to_numpy().tolist() == [expected]
    assert not any("lacks" in note for note in rows.notes)


def test_a_code_that_was_joined_to_words_is_no_tag():
    data = tags(["bus;-99", "-99;-99", "bus;car", "-99"] * 10)
    assert data.labels[:2].to_dict("list") == {"bus": [1, 1], "car": [0, 1]}
    assert data.unlabelled_row_numbers[:2].tolist() == [2, 4]


def test_a_further_yes_leaves_the_ticks_as_they_are():
    check(load("t.csv", boxes(["x", "x", "x", "maybe"], "NA"), labels="last:4", positive=["maybe"]), WORDS)


def test_a_row_that_counts_the_ticks_is_left_out():
    check(load("t.csv", boxes("x", "") + f"Total,,{','.join(map(str, Y.sum(0)))}", labels="last:4"), WORDS)


def test_spaces_separate_even_if_one_kind_of_tag_always_comes_first():
    data = tags(" ".join([city, *each]) for city, each in zip(CITY, sets(WORDS), strict=True))
    assert list(data.labels) == ["Hull", "Leeds", "York", *WORDS]
    assert "split at spaces" in data.notes[0]


@pytest.mark.parametrize(
    "names",
    [
        ["billing issue", "billing question", "login issue", "login question"],
        ["fiction", "local news", "science fiction", "science news"],
        ["E11.65", "E11.9", "I10", "I25.10"],
    ],
)
def test_single_tags_stay_whole_with_a_warning(names):
    data = tags(names * 10)
    assert list(data.labels) == names
    assert "No row has more than one tag" in data.notes[-1]


def test_tags_that_merely_always_come_together_stay_apart():
    assert list(tags(["late, urgent, escalated", "urgent, escalated", "late", ""] * 10).labels) == [
        "escalated",
        "late",
        "urgent",
    ]


def test_an_option_with_a_comma_stays_whole_in_new_rows_and_is_split_on_request():
    cells = [", ".join(each) for each in sets(WITH_COMMAS)]
    data = tags(cells)
    assert "'Bus, tram, or train'" in data.notes[0]
    rows = load_new_rows({"n.csv": b'age,city,modes\n3,York,"Bike, Car, as a driver"\n'}, like=data)
    assert rows.labels.to_numpy().tolist() == [[1, 0, 1, 0]]
    assert "tram" in tags(cells, tag_separator=",").labels


def r_vector(each):
    return f"c({json.dumps(each)[1:-1]})" if each[1:] else each[0] if each else "character(0)"


LISTS = {
    "Python list": str,
    "tuple": lambda each: str(tuple(each)),
    "set": lambda each: str(set(each)),
    "NumPy": lambda each: str(np.array(each)),
    "NumPy's repr": lambda each: repr(np.array(each)),
    "list of NumPy's strings": lambda each: str(list(np.array(each))),
    "no brackets": lambda each: str(each)[1:-1],
    "R": r_vector,
    "Stack Exchange": lambda each: "".join(f"<{tag}>" for tag in each),
    "Microsoft Forms": lambda each: "".join(f"{tag};" for tag in each),
    "records": lambda each: json.dumps([{"id": len(tag), "name": tag} for tag in each]),
    "ids to names": lambda each: json.dumps({f"/m/{place}": tag for place, tag in enumerate(each)}),
    "scores": lambda each: str({tag: 50.0 * place for place, tag in enumerate(each)}),
    "tag:score": lambda each: ";".join(f"{tag}:0.9" for tag in each),
    "Label Studio's choices": lambda each: json.dumps({"choices": each}) if each[1:] else "".join(each),
    "Label Studio's spans": lambda each: json.dumps(
        [{"end": 4, "text": "a", "labels": [tag]} for tag in each]
    ),
    "doccano's spans": lambda each: json.dumps([[0, 4, tag] for tag in each]),
    "Prodigy": lambda each: json.dumps({"accept": each, "answer": "accept"}),
}


@pytest.mark.parametrize("form", LISTS)
def test_lists_as_programs_print_them(form):
    check(tags(map(LISTS[form], sets(WITH_COMMAS))), WITH_COMMAS)


def test_a_score_of_zero_can_mean_no():
    data = tags(["{'a': 2.5, 'b': 0}", "{'b': 1}"] * 20, negative=["0"])
    assert data.labels[:2].to_dict("list") == {"a": [1, 0], "b": [0, 1]}


@pytest.mark.parametrize(
    "form",
    [
        lambda each: str(np.array(each, int)),
        lambda each: str(np.array(each, float)),
        lambda each: str(list(np.array(each, int))),
        lambda each: ",".join(each) + ".0" * (len(each) == 1),
    ],
)
def test_class_numbers(form):
    check(tags(map(form, sets(NUMBERS))), NUMBERS)


@pytest.mark.parametrize(
    "form",
    [
        str,
        lambda row: str(row > 0),
        lambda row: str(row[None]),
        lambda row: repr(row.astype("float32")),
        lambda row: f"tensor({(row * 1.0).tolist()})",
        lambda row: "".join(map(str, row)),
        lambda row: json.dumps(dict(zip("0123", np.where(row, "present", "absent").tolist(), strict=True))),
    ],
)
def test_indicator_vectors(form):
    check(tags(map(form, Y)), list("0123"))


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        *[("x", ""), ("✓", "✗"), ("+", "-"), ("Y", ""), ("Checked", "Unchecked"), ("WAHR", "FALSCH")],
        *[("1", "NA"), ("1", "#NULL!"), ("b'1'", "b'0'"), ("Mentioned", "Not mentioned")],
        (PHRASES, ""),
        (list("1234"), ""),
        (WORDS, [f"NO TO {word}" for word in WORDS]),
    ],
)
def test_ticks(yes, no):
    check(load("t.csv", boxes(yes, no), labels="last:4"), WORDS)
    assert proposed(boxes(yes, no)) == WORDS


@pytest.mark.parametrize(("yes", "no"), [("1", "2"), (PHRASES, "-99"), ("x", "o")])
def test_other_codes_are_refused_until_the_user_says_what_they_mean(yes, no):
    with pytest.raises(DataError, match=r"not binary.*--negative"):
        load("t.csv", boxes(yes, no), labels="last:4")
    check(load("t.csv", boxes(yes, no), labels="last:4", negative=[no]), WORDS)


def test_one_column_of_a_strange_word_is_no_tick():
    with pytest.raises(DataError, match=r"'walk' is not binary.*'unsure'"):
        load("t.csv", boxes(["1", "1", "1", "unsure"], ""), labels="last:4")


@pytest.mark.parametrize(
    ("options", "blank", "minus_one"),
    [
        ({"unknown": ["-1"]}, np.nan, np.nan),
        ({"unknown": ["-1"], "blank": "no"}, 0, np.nan),
        ({"positive": ["-1"], "blank": "no"}, 0, 1),
        ({"negative": ["-1"]}, np.nan, 0),
    ],
)
def test_the_user_says_what_a_blank_and_a_minus_one_mean(options, blank, minus_one):
    text = "x,a,b\n1,1.0,0.0\n2,-1.0,1.0\n3,0.0,\n"
    data = load("t.csv", text, labels="last:2", partial=True, **options)
    np.testing.assert_array_equal(data.labels, [[1, 0], [minus_one, 1], [0, blank]])


def test_without_partial_a_note_counts_the_lost_positives():
    data = load("t.csv", "x,a,b\n1,1,0\n2,,1\n3,1,\n4,0,1\n", labels="last:2", partial=False)
    assert (data.row_numbers.tolist(), data.unlabelled_row_numbers.tolist()) == ([1, 4], [2, 3])
    assert "loses 2 of 4 positives." in data.notes[-1]


@pytest.mark.parametrize("form", ["modes___{}", "Modes (choice={})", "modes/{}"])
def test_one_questions_boxes_are_proposed_among_other_binary_columns(form):
    names = list(map(form.format, WORDS))
    text = table({"smokes": AGE % 2, **dict(zip(names, Y.T, strict=True)), "Complete?": "Complete"})
    assert proposed(text) == names


def test_free_text_and_dates_are_not_proposed_as_tags():
    days = [f"2024/03/{1 + age % 28:02} 9:{age % 60:02}:11 AM GMT+1" for age in AGE]
    notes = [
        f"the bus {age} to {city} was late" + " again" * (age % 2)
        for age, city in zip(AGE, CITY, strict=True)
    ]
    text = table({"Timestamp": days, "remark": notes, "y": Y[:, 0]})
    assert proposed(text) == ["y"]
    assert load("t.csv", text, labels="y").features["Timestamp"].dt.hour.unique().tolist() == [9]


ANSWERS = table({"modes": [",".join(each) for each in sets(PHRASES)]}, header=False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age,city,t\nHow old?,Where from?,How do you travel?\n" + ANSWERS, "line 2.*second header"),
        ("Q1,Q2,t\nYour age,Where you live now,Modes\n" + ANSWERS, "line 2.*second header"),
        ("Respondent ID,Modes?,,\n,Bus,Car,Walk\n" + "17,Bus,,Walk\n" * 5, "line 2.*second header"),
        ("x,t\n1,[0.1 0.9]\n2,[0.8 0.3]\n", "line 2.*vector of scores"),
        ("x,t\n1,[0 1 1]\n2,[0 1]\n", "line 3.*another length"),
        ('{"t": ["a"]}\n{"t": ["b"\n', "line 2.*JSON is broken"),
        ('// made by hand\n[{"t": "a"}]', "line 1.*JSON is broken.*comment"),
        ("[[1, 2], [3, 4]]", "in place of a record"),
        (
            "".join(
                f"T-{n},{['a;b', 'b', 'c;a', 'a'][n % 4]},the parcel {n} came very late\n" for n in range(9)
            ),
            "no header",
        ),
        ("a,b 1:0.5\n", "line 1.*not LIBSVM"),
        ("3 2 2\n0 0:1\n1 1:1\n", "announces 3 rows"),
    ],
)
def test_what_is_not_read_is_refused_by_its_name(text, message):
    with pytest.raises(DataError, match=message):
        load("t.txt", text, tags="t")


FRAME = pd.DataFrame({"age": AGE, **dict(zip(WORDS, Y.T, strict=True))})


def saved(values, **options):
    file = io.BytesIO()
    np.savetxt(file, values, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        FRAME.set_axis([str(row + 1) for row in range(ROWS)]).to_csv(sep=" ", quoting=2, index_label=False),
        FRAME.set_axis([f"s{row}" for row in range(ROWS)]).to_csv(sep="\t", index_label=False),
        saved(FRAME, header=" ".join(FRAME)),
    ],
    ids=["write.table", "write.table with row names", "savetxt"],
)
def test_tables_of_r_and_numpy(text):
    data = load("t.txt", text, labels="last:4")
    check(data, WORDS)
    assert data.features["age"].tolist() == AGE.tolist()


@pytest.mark.parametrize("size", [b"", b"40 2 4\n"])
def test_libsvm_text_keeps_a_row_with_neither_labels_nor_features(size):
    features, file = np.c_[AGE, AGE % 2] * Y.any(axis=1)[:, None], io.BytesIO()
    assert not features.any(axis=1).all()
    dump_svmlight_file(features, Y, file, multilabel=True)
    data = load("t.txt", size + file.getvalue())
    check(data, list("0123"))
    np.testing.assert_array_equal(data.features.to_numpy(float), features)


ORDER = RNG.permutation(ROWS)
NAMES = np.array([f"img_{row}" for row in range(ROWS)])
LONG = pd.DataFrame(
    [(row, tag) for row, each in enumerate(sets(WORDS)) for tag in each], columns=["Id", "Tag"]
)
TWO_FILES = {
    "row by row": (FRAME[["age"]].to_csv(), FRAME[WORDS].to_csv(index=False), {}),
    "an index in another order": (FRAME[["age"]].to_csv(), FRAME[WORDS].iloc[ORDER].to_csv(), {}),
    "another split's index": (FRAME[["age"]].to_csv(), FRAME[WORDS].set_axis(3 * ORDER).to_csv(), {}),
    "keys of other names": (
        FRAME[["age"]].assign(file=NAMES).to_csv(index=False),
        FRAME[WORDS].assign(image=NAMES).iloc[ORDER].to_csv(index=False),
        {},
    ),
    "a line for each tag": (
        FRAME[["age"]].to_csv(index_label="Id"),
        LONG.to_csv(index=False),
        {"blank": "no"},
    ),
    "savetxt": (saved(np.c_[AGE, AGE]).decode(), saved(Y).decode(), {"header": False}),
    "extreme classification": (
        "40 1\n" + "".join(f"0:{age}\n" for age in AGE),
        "40 4\n" + "".join(" ".join(f"{tag}:1" for tag in each) + "\n" for each in sets("0123")),
        {},
    ),
}


@pytest.mark.parametrize("way", TWO_FILES)
def test_labels_from_a_second_file(way):
    features, labels, options = TWO_FILES[way]
    data = load_uploads({"X.csv": features.encode(), "y.csv": labels.encode()}, labels="y.csv", **options)
    np.testing.assert_array_equal(data.labels, Y)
    assert next(data.features[name] for name in data.features if data.uses(name)).tolist() == AGE.tolist()


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ("a,b\n1,0\n", {}, "1 row and X.csv has 2.*no identifier"),
        ("id,a,b\n7,1,0\n7,0,1\n8,1,1\n", {}, "more than once"),
        ("id,a,b\n1,1,0\n2,0,1\n", {}, "belong together"),
        ("id,tag,sure\n7,a,1\n7,b,0\n8,a,1\n", {"tags": "tag"}, "'sure' seems to say whether the tag holds"),
    ],
)
def test_a_second_file_that_does_not_fit(labels, options, message):
    with pytest.raises(DataError, match=message):
        load_uploads({"X.csv": b"id,x\n7,1\n8,2\n", "y.csv": labels.encode()}, labels="y.csv", **options)
