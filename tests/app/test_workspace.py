import errno
import os
from dataclasses import replace
from unittest.mock import Mock

import pytest
import streamlit as st

from cml_app import server
from cml_app.cli import main
from cml_app.runtime import cache, locality, visitors
from cml_app.session import autosave, datasets, workspace
from cml_core import DataError, load_workspace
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
    assert len(again.comparisons) == 1 and [key for key, each in again.sources.items() if each.files] == [
        "upload-2"
    ]
    assert "load_workspace('last week.cmlw').sources['upload-2']" in page.call(
        datasets.loading_code, "upload-3"
    )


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
    return drop(visit("data"), {"tickets.csv": as_csv(ticket_table(90))}).click("confirm")


def test_opening_what_one_has_just_saved_adds_nothing(tickets):
    content = to_bytes(tickets.call(workspace.snapshot))
    tickets.call(workspace.open_file, content, "w")
    assert list(tickets.call(datasets.uploads)) == ["upload-1"]


def test_opening_an_older_copy_undoes_no_later_work(tickets):
    tickets.call(datasets.rename_labels, {"login": "access"})
    content = to_bytes(tickets.call(workspace.snapshot))
    tickets.call(datasets.rename_labels, {"access": "account"})
    tickets.call(workspace.open_file, content, "w")
    renamings = [each.edits.rename for each in tickets.call(datasets.uploads).values()]
    assert renamings == [{"login": "account"}, {"login": "access"}]


@pytest.fixture
def local(monkeypatch, tmp_path):
    monkeypatch.setenv("CML_PROJECTS_DIR", str(tmp_path))
    monkeypatch.setattr(locality, "is_local", lambda: True)


def test_a_full_disk_keeps_the_last_good_file_and_says_so(local, tickets, tmp_path, monkeypatch):
    (file,) = tmp_path.glob("*/*")
    with monkeypatch.context() as full:
        full.setattr(os, "fsync", Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
        tickets.call(datasets.rename_labels, {"login": "access"})
        assert "No space left" in tickets.errors[0] and "Saved on this computer" not in tickets.text
    assert list(tmp_path.glob("*/*")) == [file] and "login" in load_workspace(file).data.labels
    assert not tickets.run().errors and "access" in load_workspace(file).data.labels


def test_edits_to_a_sample_are_saved_and_do_not_reach_a_lesson(local, visit, tmp_path):
    page = visit("data")
    assert not list(tmp_path.iterdir())
    page.call(datasets.rename_labels, {"chess": None})
    later = visit()
    later.call(workspace.open_file, next(tmp_path.glob("*/*")).read_bytes(), "w")
    assert "chess" not in later.call(datasets.dataset).labels and not later.call(datasets.uploads)
    later.view.set_aside = {}
    assert "chess" in later.call(datasets.dataset).labels
    assert "chess" in page.click("undo-edit-0").call(datasets.dataset).labels and not list(
        page.call(autosave.folder).iterdir()
    )


@pytest.mark.parametrize(
    ("address", "headers", "is_local"),
    [
        ("localhost", {}, True),
        ("0.0.0.0", {}, False),
        (None, {}, False),
        ("localhost", {"X-Forwarded-For": "192.0.2.7"}, False),
        ("localhost", {"Host": "room.example"}, False),
        ("localhost", {"Origin": "https://room.example"}, False),
        ("localhost", {"Origin": "http://localhost:8080"}, False),
    ],
)
def test_who_is_the_person_at_the_machine(monkeypatch, address, headers, is_local):
    options = {"server.address": address, "browser.serverAddress": "localhost", "server.port": 8501}
    monkeypatch.setattr(st, "get_option", options.get)
    direct = {"Host": "localhost:8501", "Origin": "http://localhost:8501"}
    assert locality.is_local_request(direct | headers) == is_local


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"predict.method": "iblr", "iblr.n_neighbors": 5, "predict.train": 50},
        {"predict.method": "cc", "cc.bags": 2, "labels": '["login","urgent","escalated"]'},
        {"predict.decisions": "promised", "predict.precision": 70},
        {"predict.method": "br", "br.tune": "C=0.1/10:tune_for=micro_f1"},
    ],
)
def test_the_command_labels_new_rows_from_a_workspace_as_the_page_does(tickets, settings, tmp_path):
    new = ticket_table(12, seed=1)
    new.loc[2:, "tags"] = "?"
    saved, rows, written = (tmp_path / name for name in ("w.cmlw", "new.csv", "out.csv"))
    rows.write_bytes(as_csv(new))
    page = drop(tickets.set(settings).go("predict"), {"new.csv": rows.read_bytes()}, "new-rows")
    shown = page.app.dataframe[-1].value
    saved.write_bytes(to_bytes(page.call(workspace.snapshot)))
    assert main(["predict", str(saved), str(rows), "--output", str(written)]) == 0
    assert written.read_text(encoding="utf-8-sig").splitlines() == to_csv(shown).splitlines()


def test_a_click_on_data_that_another_tab_has_removed_changes_no_sample(visit):
    page = visit().upload(other_data())

    def click_after_removal():
        visitors.browser_state(datasets.SessionData).uploads.clear()
        datasets.change(lambda source: replace(source, new_rows={"n.csv": b"x"}))

    page.call(click_after_removal)
    assert not page.call(datasets.edited_samples)
