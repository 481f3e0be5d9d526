from pathlib import Path

import pytest

from tests.app.uploads import LABELS, as_csv, shop_table, shops


def test_the_figures_and_warnings_as_json(command):
    table = shop_table(40).assign(shop=1)
    table = table.assign(leak=table["12"] * 5)
    Path("t.csv").write_bytes(as_csv(table))
    Path("u.csv").write_bytes(as_csv(table[:7]))
    found = command(f"describe t.csv --labels {','.join(LABELS)} --test u.csv --json").json
    assert [found[key] for key in ("rows", "test_rows", "features", "label_names")] == [40, 7, 5, LABELS]
    assert found["cardinality"] == pytest.approx(table[LABELS].sum(axis=1).mean())
    assert {warning["kind"]: warning["columns"] for warning in found["warnings"]} == {
        "left out": ["leak"],
        "id": ["id"],
        "constant": ["shop"],
        "test overlap": [],
    }


def test_names_are_printed_as_typed(command):
    Path("t.csv").write_bytes(shops(30).replace(b",12\n", b",[bold]y\n", 1))
    ran = command("describe t.csv --labels last:3")
    assert ran.out.startswith("t: 30 labelled rows, 4 features")
    assert all(text in ran.out for text in ("*a*", "<b>x</b>", "[bold]y"))


def test_the_error_names_the_likely_labels(command):
    Path("t.csv").write_bytes(shops(30))
    assert "'*a*', '<b>x</b>', '12' (--labels last:3)" in command("describe t.csv").error


def test_a_file_whose_labels_are_all_unknown(command):
    Path("t.csv").write_text("x,y\n1,?\n2,?\n")
    found = command("describe t.csv --labels y --json").json
    assert (found["rows"], found["unlabelled_rows"], found["cardinality"]) == (0, 2, None)
    assert "nothing can be fitted" in command("describe t.csv --labels y").out


def test_a_sample_by_name_with_some_of_its_labels(command):
    assert command("describe hobbies --labels chess,hiking --json").json["label_names"] == ["hiking", "chess"]
    assert "built in" in command("describe hobbies --tags age").error
    assert "no such file" in command("describe hobby").error


def test_genbase_has_an_identifier_and_constant_columns(command, data_dir):
    kinds = {each["kind"]: each["columns"] for each in command("describe genbase --json").json["warnings"]}
    assert kinds["id"] == ["protein"]
    assert len(kinds["constant"]) > 1000


def test_the_reading_options_reach_the_reader(command):
    rows = "Москва;a~b;5\nКазань;b;6\n" * 3 + "Казань;n;6\nКазань;;6\n"
    Path("t.csv").write_bytes(f"city;t;x\n{rows}".encode("cp1251"))
    flags = "--encoding cp1251 --tags t --tag-separator ~ --unknown n --blank unknown --role x=drop"
    found = command(f"describe t.csv {flags} --json").json
    assert (found["rows"], found["unlabelled_rows"], found["label_names"]) == (6, 2, ["a", "b"])
    assert [column["column"] for column in found["columns"]] == ["city"]
    Path("u.csv").write_text("5,1,0\n6,0,1\n")
    found = command("describe u.csv --no-header --labels last:2 --json").json
    assert (found["rows"], found["label_names"]) == (2, ["column 2", "column 3"])
    assert "COLUMN=ROLE" in command("describe t.csv --role zone").error


def test_labels_from_a_second_table(command):
    Path("X.csv").write_text("id,x\n1,5\n2,6\n")
    Path("y.csv").write_text("id,a,b\n2,1,\n1,0,1\n3,0,0\n")
    found = command("describe X.csv --labels y.csv --json").json
    assert (found["rows"], found["unknown_label_cells"]) == (2, 1)


@pytest.mark.parametrize(
    "name", ["describe", "dependencies", "compare", "predict", "audit", "report", "reproduce", "handout"]
)
def test_every_command_that_reads_a_file_takes_every_reading_option(command, name):
    flags = "labels tags text role no-header tag-separator unknown positive negative blank encoding download"
    assert {f"--{flag}" for flag in flags.split()} <= set(command(f"{name} --help").out.split())


def test_labels_are_renamed_and_tags_may_be_in_several_columns(command):
    Path("t.csv").write_text("x,first,second\n1,a,b\n2,c,\n3,d,a\n")
    found = command("describe t.csv --tags first --tags second --rename b=a --rename d= --json").json
    assert found["label_names"] == ["a", "c"]
    assert "chess" not in command("describe hobbies --rename chess=hiking --json").json["label_names"]
