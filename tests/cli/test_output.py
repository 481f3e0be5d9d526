from pathlib import Path

import pandas as pd
import pytest

from cml_app.cli import inputs, output


@pytest.mark.parametrize("line", ["audit hobbies", "predict health", "report hobbies"])
def test_a_read_only_file_is_left_alone_and_no_work_starts(command, monkeypatch, line):
    Path("out.csv").write_text("mine")
    Path("out.csv").chmod(0o444)
    monkeypatch.setattr(inputs.Reading, "load", None)
    assert "read-only" in command(f"{line} --output out.csv").error
    assert Path("out.csv").read_text() == "mine"


def test_an_ending_that_is_no_format_is_refused(command):
    assert ".xlsx" in command("audit hobbies --output out.docx").error


def test_a_saved_csv_has_the_mark_by_which_excel_knows_utf_8_and_its_apostrophes_are_counted(
    tmp_path, capsys
):
    output.write_table(pd.DataFrame({"tag": ["café", "@home", "-4,1"]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes() == '\ufefftag\r\ncafé\r\n\'@home\r\n"-4,1"\r\n'.encode()
    assert "1 cell" in capsys.readouterr().err
