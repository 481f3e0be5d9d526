"""The Review labels page."""

import pytest

from cml_app.session import datasets
from cml_core.data.options import ReadOptions
from cml_core.io import load_uploads
from cml_core.io.loading import DataFiles
from cml_core.project import Decision
from tests.app.uploads import as_csv
from tests.tickets import spoilt_tickets


@pytest.fixture
def visitor(visit):
    data = load_uploads({"tickets.csv": as_csv(spoilt_tickets())}, tags="tags", partial=True)
    return visit("review").upload(data)


def buttons(visitor, start):
    return [button.key for button in visitor.app.button if button.key.startswith(start)]


def test_a_suspect_shows_its_text_the_suggestion_and_the_reason(visitor):
    assert "2 of 149 rows deserve a second look" in visitor.sentence()
    for words in (
        "1006",
        "my invoice payment charge",
        "Replace login with billing",
        "“invoice”",
        "such rows",
    ):
        assert words in visitor.text
    assert len(buttons(visitor.set({"review.label": "billing"}), "accept-")) == 1


def test_decisions_survive_a_reload_and_can_be_undone(visitor):
    (wrong_topic,) = buttons(visitor, "accept-3-")
    visitor.click(wrong_topic).click(buttons(visitor, "dismiss-6-")[0])
    visitor = visitor.reload()
    assert "Dismissed for Ticket No 1015" in visitor.text and not buttons(visitor, "accept-3-")
    assert "Replace login with billing" in visitor.set({"review.list": "accepted"}).text
    visitor.click("undo-0").click("undo").set({"review.list": "open"})
    assert wrong_topic in buttons(visitor, "accept-") and "2 of 149" in visitor.sentence()


def test_decisions_stay_with_their_rows_when_fewer_labels_are_used(visitor):
    visitor.click(buttons(visitor, "accept-3-")[0]).set(labels='["billing", "login"]')
    assert "None of the 149 rows" in visitor.sentence()
    visitor.set(labels='["urgent", "escalated"]')
    assert "Accepted for Ticket No 1006" in visitor.text and len(buttons(visitor, "accept-6-")) == 1


def test_corrections_are_edits_on_the_original_and_can_be_undone(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tickets.csv").write_bytes(content := as_csv(spoilt_tickets()))
    files = DataFiles({"tickets.csv": content}, options=ReadOptions(tags="tags"))
    visitor = visit("review").upload(files.load(), files=files)
    visitor.click(buttons(visitor, "dismiss-6-")[0]).click(buttons(visitor, "accept-3-")[0])

    def second_row():
        return visitor.call(datasets.dataset).labels.loc[1, ["billing", "login"]].tolist()

    assert second_row() == [0, 1]
    visitor.click("use-corrected")
    assert second_row() == [1, 0] and not buttons(visitor, "accept-3-")
    assert [each.files for each in visitor.call(datasets.uploads).values()] == [files]
    assert visitor.run_python()["data"].digest == visitor.call(datasets.dataset).digest
    visitor.click("undo")
    assert second_row() == [0, 1]


def test_a_decision_on_a_merged_label_outlasts_the_merge():
    decision = Decision(7, "T-7", "anger", "joy", "", True)
    renaming = {"annoyance": "anger", "anger": "anger", "glee": "joy", "delight": "joy"}
    assert decision.with_edits(renaming).edits == ((7, "glee", 0), (7, "delight", 0), (7, "anger", 1))


def test_the_snippet_draws_the_figure_and_another_visitor_sees_no_decision(visit):
    visitor = visit("review", data="digits")
    found = visitor.run_python()
    assert list(visitor.figure("suggestions").data[0].x) == list(found["figure"].data[0].x)
    first = buttons(visitor, "accept-")[0]
    assert first.startswith(f"accept-{found['suspects'].row[0]}-")
    assert first not in buttons(visitor.click(first), "accept-")
    assert first in buttons(visit("review", data="digits"), "accept-")
