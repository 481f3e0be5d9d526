from pathlib import Path

import pandas as pd
import pytest

from tests.tickets import spoilt_tickets

AUDIT = "audit tickets.csv --tags tags --text message"


@pytest.fixture(autouse=True)
def file(command):
    spoilt_tickets().to_csv("tickets.csv", index=False)


def test_the_planted_mistakes_are_listed_with_reasons(command):
    found = {line["row"]: line for line in command(f"{AUDIT} --json").json}
    assert set(found) == {3, 6}, "rows are the file's, although its first has no labels"
    assert (found[3]["name"], found[3]["add"], found[3]["remove"]) == ("Ticket No 1006", "billing", "login")
    assert "“invoice”" in found[3]["reason"]
    assert "urgent" in found[6]["reason"] and "escalated" in found[6]["reason"]
    assert "2 of 149 rows deserve a second look" in command(AUDIT).out


def test_the_list_is_written_but_never_over_the_file(command):
    before = Path("tickets.csv").read_bytes()
    assert "input" in command(f"{AUDIT} --output tickets.csv").error
    assert command(f"{AUDIT} --top 5 --output list.csv").status == 0
    assert len(pd.read_csv("list.csv")) == 5 and Path("tickets.csv").read_bytes() == before
