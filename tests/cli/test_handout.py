from pathlib import Path

import pytest

from cml_core import load_sample


def test_it_reads_a_file_as_asked_and_says_what_it_wrote(command):
    data = load_sample("hobbies").take(slice(80))
    labels = data.labels.iloc[:, :3].set_axis(["walks,long", "tents", "yoga"], axis=1)
    data.features.join(labels).to_csv("club.csv", index=False)
    ran = command(
        "handout club.csv --labels last:3 --role age=drop --rows 7,30 --show walks,long --show tents"
    )
    assert ran.status == 0 and "2 rows of club (7 and 30)" in ran.err and "walks,long and tents" in ran.err
    page = Path("handout.html").read_text(encoding="utf-8")
    assert "2 rows of club (7 and 30)" in page and '"age"' not in page and "yoga" not in page


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("handout hobbies --output absent/handout.html", "no folder absent"),
        ("handout data.csv --output data.csv", "ends in .html"),
        ("handout hobbies --rows 3-5", "row numbers joined by commas"),
        ("handout hobbies --show hiking", "two to four labels"),
    ],
)
def test_it_refuses_before_the_work(command, line, cause):
    assert cause in command(line).error
