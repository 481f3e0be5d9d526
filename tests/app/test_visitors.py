"""What a browser keeps through a reload, and when it goes."""

import gc
import weakref
from dataclasses import replace

import pandas as pd
import pytest

from cml_app import server
from cml_app.runtime import cache, memory, visitors
from cml_app.session import datasets
from cml_core import DataError
from tests.app.conftest import Visit


def mine(rows=60, name="mine"):
    return replace(datasets.sample("hobbies").take(slice(rows)), name=name)


def own_titles(page):
    return [title for title in page.app.selectbox(key="data").options if "yours" in title]


def test_a_reload_keeps_uploads_settings_and_results(visit, monkeypatch):
    page = visit().upload(mine()).set({"iblr.n_neighbors": 7, "me.right": "cc"}).go("methods")
    before = page.sentence(), dict(page.settings)
    assert page.address == "/methods?"
    monkeypatch.setattr("cml_core.methods.base.MultiLabelModel.fit", None)
    page = page.reload()
    assert (page.sentence(), page.settings) == before and own_titles(page) == ["mine (yours)"]
    assert not own_titles(visit("start", page.settings))


def test_a_reload_keeps_the_settings_that_the_address_leaves_out_and_a_link_does_not(visit):
    page = visit(data="digits").set({"iblr.n_neighbors": 7})
    assert page.reload().settings == {"data": "digits", "iblr.n_neighbors": "7"}
    assert Visit("start", {"data": "yeast"}, page.cookies).settings == {"data": "yeast"}


def test_a_second_tab_has_the_same_uploads_and_settings_of_its_own(visit):
    first = visit().upload(mine())
    second = Visit("start", {}, first.cookies)
    assert second.settings["data"] == "upload-1"
    second.set(data="digits")
    assert first.run().settings["data"] == "upload-1"


def test_a_reload_in_a_lesson_keeps_its_answer_and_the_visitors_own_work(visit):
    page = visit().upload(mine()).set(a="chess").click("start-likelihoods").click("lesson-reveal")
    page = page.reload()
    assert page.app.get_by_key("lesson-answer")
    assert page.click("lesson-leave").settings == {"data": "upload-1", "a": "chess"}


def test_a_closed_tabs_data_is_freed_when_its_time_is_up(visit, monkeypatch):
    data = mine()
    page, alive = visit().upload(data).go("methods"), weakref.ref(data)
    del data
    monkeypatch.setattr(visitors, "KEEP_SECONDS", 0)
    server.free_memory()
    assert cache.PRIVATE.size and own_titles(page.run())
    page.tab.session = None
    server.free_memory()
    del page
    gc.collect()
    assert cache.PRIVATE.size == 0 and alive() is None


def test_a_browser_is_told_that_its_work_has_expired(visit):
    page = visit().upload(mine())
    page.cookies["cml_has_work_8501"] = "1"
    page = page.reload()
    assert not page.app.warning
    visitors.forget(page.tab.browser)
    assert (
        "have expired. They are kept for 60 minutes" in Visit("start", {}, page.cookies).app.warning[0].value
    )


def test_no_upload_takes_anothers_place(visit):
    page = visit()
    for rows, name in [*enumerate("abcdeff", 50), (50, "a")]:
        page.upload(mine(rows, name))
    assert own_titles(page) == [f"{title} (yours)" for title in [*"abcdef", "f (2)"]]
    assert page.settings["data"] == "upload-1"


def test_an_upload_that_does_not_fit_is_refused_and_nothing_is_dropped(visit, monkeypatch):
    page = visit().upload(mine())
    monkeypatch.setattr(datasets, "MOST_UPLOADS", 1)
    with pytest.raises(DataError, match="Remove 1 under Workspace"):
        page.call(datasets.use_upload, mine(61))
    monkeypatch.setattr(datasets, "MOST_UPLOADS", 9)
    monkeypatch.setattr(memory, "UPLOAD_BYTES", 3 * page.tab.browser.size)
    with pytest.raises(DataError, match="Remove an upload"):
        page.call(datasets.use_upload, mine(600))
    assert own_titles(page.run()) == ["mine (yours)"]


def test_a_full_server_makes_room_only_at_the_cost_of_closed_tabs(visit, monkeypatch):
    first, second, third = visit().upload(mine()), visit().upload(mine()), visit()
    monkeypatch.setattr(memory, "UPLOAD_BYTES", 2.5 * first.tab.browser.size)
    with pytest.raises(DataError, match="no room"):
        third.call(datasets.use_upload, mine())
    first.tab.session = None
    assert own_titles(third.upload(mine())) and own_titles(second.run()) and not first.tab.browser.states


def test_reading_an_upload_again_keeps_its_place_and_what_is_attached(visit):
    page = visit().upload(mine()).upload(mine(50, "other")).set(data="upload-1", a="chess")
    page.call(datasets.set_new_rows, pd.DataFrame({"age": [30]}), "")
    page.upload(mine().select_labels(["chess", "bridge"]), replaces="upload-1")
    assert own_titles(page) == ["mine (yours)", "other (yours)"] and page.settings["a"] == "chess"
    assert "2 labels" in page.text and len(page.call(datasets.new_rows)) == 1
