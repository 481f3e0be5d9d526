"""What a browser keeps: through a reload, and after the server has forgotten it."""

import os

import pytest
from playwright.sync_api import expect

from cml_core.io import load_sample
from tests.browser.driver import PATIENCE_SECONDS, Tab, serve

pytestmark = pytest.mark.browser


@pytest.fixture
def own_file(tmp_path):
    data = load_sample("hobbies").take(slice(150))
    data.features.join(data.labels.add_prefix("secret ")).to_csv(tmp_path / "mine.csv", index=False)
    return tmp_path / "mine.csv"


def test_a_reload_keeps_the_work_and_a_second_visitor_sees_none_of_it(new_tab, own_file):
    tab, other = new_tab(), new_tab()
    tab.use_file(own_file).go("Methods").choose("me.right", "Classifier chain")
    before = tab.sentence()
    assert "CC fits 4" in before and tab.page.url.endswith("/methods")
    assert tab.reload().sentence() == before
    expect(tab.page.get_by_test_id("stSidebar")).to_contain_text("150 rows")

    other.open("/methods?data=upload-1")
    assert not {"mine", "secret"} & set(other.page.inner_text("body").split())

    tab.go("Start and lessons")
    step = tab.click("start-likelihoods").step()
    tab.press("See why").reload()
    assert tab.step() == step and tab.control("lesson-answer").count() == 1
    assert tab.press("Leave").go("Methods").sentence() == before


def test_work_that_has_expired_is_offered_again(browser, own_file):
    with serve(env={**os.environ, "CML_WARM": "0", "CML_KEEP_MINUTES": "0"}) as server:
        tab = Tab(browser, server.url).use_file(own_file).go("Methods").choose("me.right", "Classifier chain")
        before = tab.sentence()
        # Only a visit can tell whether the timer has come round, and each visit sets it back.
        for _ in range(PATIENCE_SECONDS):
            tab.page.goto("about:blank")
            tab.page.wait_for_timeout(1000)
            if tab.open().control("recent-work").count():
                break
        else:
            pytest.fail("The timer never freed the upload.")
        assert tab.press("Carry on").go("Methods").sentence() == before
        tab.close()
