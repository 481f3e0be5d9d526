from dataclasses import replace

import pytest

from cml_app.cli import main
from cml_app.runtime import cache, server
from cml_app.session import datasets, workspace
from cml_core import DataError
from cml_core.export.tables import to_csv
from cml_core.project.workspace import to_bytes
from tests.app.uploads import as_csv, drop
from tests.project.test_workspace import VERSION_1
from tests.tickets import ticket_table


def other_data(name="other"):
    return replace(datasets.sample("hobbies").take(slice(50)), name=name)


def test_opening_adds_to_the_visitors_data_and_saving_again_loses_nothing(visit):
    page = visit().upload(other_data())
    page.call(workspace.open_file, VERSION_1.read_bytes(), "last week.cmlw")
    assert page.app.selectbox(key="data").options[:3] == ["other (yours)", "tickets (yours)", "odd (yours)"]
    again = page.call(workspace.snapshot)
    assert (again.current, again.method, again.parameters) == ("upload-2", "iblr", {"n_neighbors": 5})
    assert again.training_data().labels.shape == (50, 2) and again.data.text_columns == ("text",)
    assert len(again.comparisons) == 1 and list(again.origins) == ["upload-2"]
    assert "load_workspace('last week.cmlw').datasets['upload-1']" in page.call(datasets.loading_code)


def test_settings_that_name_uploads_follow_them_to_their_new_places(visit):
    first = visit().upload(other_data("a")).upload(other_data("b")).set({"cmp.also": '["upload-1","digits"]'})
    second = visit().upload(other_data("c"))
    second.call(workspace.open_file, to_bytes(first.call(workspace.snapshot)), "w")
    assert second.settings == {"data": "upload-3", "cmp.also": '["upload-2","digits"]'}


@pytest.mark.parametrize("settings", [{"data": "digits"}, {"data": "sandbox", "sim.rows": "200"}])
def test_a_sample_is_saved_whole_and_reopens_as_the_sample(visit, settings):
    saved, page = visit("start", settings).call(workspace.snapshot), visit()
    page.call(workspace.open_file, to_bytes(saved), "w")
    assert page.settings == settings and not page.call(datasets.uploads)
    assert page.call(datasets.dataset).digest == saved.data.digest


def test_a_workspace_that_does_not_fit_changes_nothing(visit, monkeypatch):
    monkeypatch.setattr(datasets, "MOST_UPLOADS", 1)
    page = visit().upload(other_data()).set(a="chess")
    with pytest.raises(DataError, match="Remove"):
        page.call(workspace.open_file, VERSION_1.read_bytes(), "w")
    assert page.settings == {"data": "upload-1", "a": "chess"} and not page.call(workspace.comparisons)


def test_forgetting_everything_leaves_no_upload_setting_or_result(visit):
    page = visit().upload(other_data()).set(a="chess").go("methods").go("start")
    page.call(workspace.forget_everything)
    server.free_memory()
    assert not page.settings and not page.call(datasets.uploads) and cache.PRIVATE.size == 0


@pytest.fixture
def tickets(visit):
    """A visitor who has uploaded a table, and then switched its text on."""
    page = drop(visit("data"), {"tickets.csv": as_csv(ticket_table(90))}).click("confirm")
    page.call(datasets.use_text_columns, ["message"])
    return page


def test_opening_what_one_has_just_saved_adds_nothing_and_restores_the_text(tickets):
    content = to_bytes(tickets.call(workspace.snapshot))
    tickets.call(workspace.open_file, content, "w")
    assert list(tickets.call(datasets.uploads)) == ["upload-1"]
    assert tickets.call(datasets.dataset).text_columns == ("message",)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"predict.method": "iblr", "iblr.n_neighbors": 5, "predict.train": 50},
        {"predict.method": "cc", "cc.bags": 2, "labels": '["login","urgent","escalated"]'},
        {"predict.method": "br", "br.tune": "C=0.1/10:tune_for=micro_f1"},
    ],
)
def test_the_command_labels_new_rows_from_a_workspace_as_the_page_does(tickets, settings, tmp_path):
    new = ticket_table(12, seed=1)
    new.loc[2:, "tags"] = "?"
    saved, rows, written = (tmp_path / name for name in ("w.cmlw", "new.csv", "out.csv"))
    rows.write_bytes(as_csv(new))
    page = drop(tickets.set(settings).go("predict"), {"new.csv": rows.read_bytes()}, "new-rows")
    shown = page.app.dataframe[0].value
    saved.write_bytes(to_bytes(page.call(workspace.snapshot)))
    assert main(["predict", str(saved), str(rows), "--output", str(written)]) == 0
    assert written.read_text(encoding="utf-8").splitlines() == to_csv(shown).splitlines()
