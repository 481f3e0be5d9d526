import sys
from pathlib import Path
from urllib.parse import urlsplit
from xml.etree import ElementTree

import pandas as pd
import pytest
from playwright.sync_api import expect

from cml_app.navigation import PAGES
from cml_core.io import load_sample
from tests.browser.driver import Tab, serve

pytestmark = pytest.mark.browser

ODD_NAMES = [
    "*a*",
    "<b>x</b>",
    "$x$",
    "12",
    ":smile: a -> b",
    "www.example.org",
    "`c` [d](e) %{y}",
    "音楽の気分",
]


@pytest.fixture
def odd_file(tmp_path):
    data = load_sample("hobbies").take(slice(150))
    data.features.join(data.labels.set_axis(ODD_NAMES, axis=1)).to_csv(tmp_path / "mine.csv", index=False)
    return tmp_path / "mine.csv"


def heatmap_names(tab):
    return tab.control("figure-dependence-heatmaps").locator(".ytick text").all_text_contents()


def test_every_page_shows_odd_names_as_typed_and_asks_no_other_host(tab, odd_file):
    hosts = set()
    tab.page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    tab.open().press("Upload ARFF, CSV or Excel").upload(odd_file).press("Use these labels")
    for name, info in PAGES.items():
        if info.listed and name not in ("data", "start"):
            tab.go(info.title)
            expect(tab.page.get_by_test_id("stSidebar")).to_contain_text("150 rows")
            assert tab.page.get_by_test_id("stAlertContentError").count() == 0
            assert tab.page.locator("[class*=st-key-sentence-] :is(a, em, code, .katex)").count() == 0
    assert hosts <= {"localhost", None}

    tab.go("Dependencies").press("All pairs")
    ticks = heatmap_names(tab)
    assert sorted(ticks) == sorted(ODD_NAMES)
    for first in (0, 2, 4, 6):
        tab.click_chart("dependence-heatmaps", first, first + 1)
        assert all(name in tab.sentence("pair") for name in ticks[first : first + 2])
        assert tab.control("sentence-pair").locator("a, em, code, .katex").count() == 0


def test_a_click_chooses_a_pair_and_the_address_brings_it_back(tab):
    tab.open("/dependencies").press("All pairs").click_chart("dependence-heatmaps", 5, 4, axes="x2y2")
    before = tab.sentence("pair")
    assert all(name in before for name in heatmap_names(tab)[4:6])
    assert "dep.tab=all" in tab.page.url
    assert tab.reload().sentence("pair") == before

    figure = tab.control("figure-dependence-heatmaps")
    svg = ElementTree.parse(tab.download(figure.get_by_role("button", name="SVG")))
    assert "sunrise yoga" in "".join(svg.getroot().itertext())
    assert tab.download(figure.get_by_role("button", name="PNG")).read_bytes().startswith(b"\x89PNG")
    tab.page.get_by_role("button", name="Download").last.click()
    assert len(pd.read_csv(tab.download(tab.page.get_by_role("button", name="CSV").last))) == 28
    tab.page.get_by_test_id("stDataFrame").hover()
    expect(tab.page.get_by_label("Fullscreen").last).to_be_visible()
    assert tab.page.get_by_label("Download as CSV").evaluate("button => !button.checkVisibility()")


def test_a_methods_parameters_leave_its_graph_in_sight(tab):
    tab.open("/methods?me.left=cc").press("Parameters")
    graph = tab.control("figure-factor-graph-left").bounding_box()
    assert tab.control("cc.order").bounding_box()["y"] >= graph["y"] + graph["height"]
    tab.choose("cc.order", "file")
    expect(tab.control("cc.order")).to_be_visible()
    assert "cc.order=file" in tab.page.url


def test_slow_work_says_it_is_queued_and_stops_when_its_tab_closes(browser):
    with serve(
        [sys.executable, "-m", "streamlit", "run", Path(__file__).with_name("endless_app.py")]
    ) as server:
        first, second = Tab(browser, server.url), Tab(browser, server.url)
        first.page.goto(server.url)
        expect(first.page.get_by_text("Working for ever")).to_be_visible()
        second.page.goto(server.url)
        expect(second.page.get_by_text("Queued, number 1 in line")).to_be_visible()
        first.close()
        expect(second.page.get_by_text("Working for ever")).to_be_visible()
        second.close()
