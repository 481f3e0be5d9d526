import pytest

from cml_core.export.corrections import corrected_table
from cml_core.export.tables import to_csv
from cml_core.io import load_uploads
from cml_core.io.loading import load_cells

CHANGES = [(2, "b", None), (3, None, "a")]


def corrected(text, **options):
    files = {"t.csv": text.encode()}
    data = load_uploads(files, partial=True, **options)
    return to_csv(corrected_table(data, CHANGES, load_cells(files, like=data))).replace("\r", "")


@pytest.mark.parametrize(("yes", "no", "blank"), [("Yes", "no", None), ("x", "", "no"), ("1", "0", None)])
def test_only_the_changed_cells_differ_and_they_are_spelt_as_the_file_does(yes, no, blank):
    form = (
        f"id,secret,size,a,b\n007,u,1.50,?,?\n008,v,2e3,{yes},{{}}\n009,w,3,{{}},{yes}\n010,z,4,{no},{no}\n"
    )
    found = corrected(form.format(no, yes), labels=["a", "b"], roles={"secret": "drop"}, blank=blank)
    assert found == form.format(yes, no)


@pytest.mark.parametrize(
    ("a", "b", "ab", "ba"),
    [
        ("a", "b", "a; b", "b; a"),
        ("a", "b", "a|b", "b|a"),
        ("['a']", "['b']", "\"['a', 'b']\"", "\"['b', 'a']\""),
        ('"[""a""]"', '"[""b""]"', '"[""a"", ""b""]"', '"[""b"", ""a""]"'),
    ],
)
def test_tags_keep_their_form(a, b, ab, ba):
    form = f"size,tags\n1,?\n2,{{}}\n3,{{}}\n4,{ba}\n"
    assert corrected(form.format(a, ba), tags="tags") == form.format(ab, b)


@pytest.mark.parametrize(
    "text",
    [
        'size,tags\n1,?\n2,"[{""name"": ""a""}]"\n3,"[{""name"": ""a""}, {""name"": ""b""}]"\n'
        '4,"[{""name"": ""b""}]"\n',
        'size,tags\n1,?\n2,"{""a"": 1, ""b"": 0}"\n3,"{""a"": 1, ""b"": 1}"\n4,"{""a"": 0, ""b"": 1}"\n',
    ],
)
def test_other_forms_become_columns(text):
    assert corrected(text, tags="tags") == "size,a,b\n1,?,?\n2,1,1\n3,0,1\n4,0,1\n"


def test_a_line_for_each_tag_becomes_a_line_for_each_item():
    text = "id,size,tags\np,1,b\nq,2,a\nr,3,a\nr,3,b\n"
    assert corrected(text, tags="tags") == "id,size,a,b\np,1,0,1\nq,2,1,1\nr,3,0,1\n"
