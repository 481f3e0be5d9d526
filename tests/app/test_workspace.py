from dataclasses import replace

import pytest

from cml_app.runtime import cache, server
from cml_app.session import datasets, workspace
from cml_core import DataError
from cml_core.export.workspace import to_bytes
from tests.export.test_workspace import VERSION_1


def other_data(name="other"):
    return replace(datasets.sample("hobbies").take(slice(50)), name=name)


def test_opening_adds_to_the_visitors_data_and_saving_again_loses_nothing(visit):
    page = visit().upload(other_data())
    page.call(workspace.open_file, VERSION_1.read_bytes(), "last week.cmlw")
    assert page.app.selectbox(key="data").options[:2] == ["other (yours)", "tickets (yours)"]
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
