import subprocess
import sys

import pandas as pd
import pytest

from cml_app.cli.output import print_table


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("sing", "No such command 'sing'"),
        ("compare", "Missing argument"),
        ("compare hobbies --colour", "No such option"),
        ("compare hobbies --folds many", "Invalid value for '--folds'"),
        ("compare absent.arff --methods br", "absent.arff"),
        ("compare hobbies --methods br --tags tags", "--tags goes with a file"),
        ("compare hobbies --methods br --labels golf", "no label 'golf'"),
        ("compare hobbies --methods br --save absent/saved.json", "no folder absent"),
    ],
)
def test_bad_input_gets_one_message(command, line, cause):
    assert cause in command(line).error


def test_help_lists_the_commands_without_loading_the_numerical_libraries():
    script = (
        "import sys; from cml_app.cli import main; main([]); main(['compare', '--help']); "
        "sys.exit(sorted({'numpy', 'pandas', 'sklearn', 'streamlit'} & set(sys.modules)) or 0)"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")
    assert all(name in ran.stdout for name in ("describe", "reproduce", "report", "--scheduler"))


def test_tables_show_markup_as_typed_and_disarm_control_characters(capsys):
    print_table(pd.DataFrame({"[bold]a": ["[/x] :smile: \x1b[2J"]}), "[red]title")
    out = capsys.readouterr().out
    assert all(text in out for text in ("[red]title", "[bold]a", "[/x] :smile:"))
    assert "\x1b" not in out
