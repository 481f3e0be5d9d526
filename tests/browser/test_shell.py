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


def network_labels(tab):
    """Each label's name as drawn, and its place."""
    figure = tab.control("figure-label-network")
    names = figure.locator(".trace").last.locator("text").all_text_contents()
    x, y = figure.locator(".js-plotly-plot").evaluate("plot => [plot.data.at(-1).x, plot.data.at(-1).y]")
    return {name.strip("\u00a0"): place for name, *place in zip(names, x, y, strict=True)}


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

    labels = network_labels(tab.go("Dependencies"))
    assert sorted(labels) == sorted(ODD_NAMES)
    for name in ODD_NAMES[2:]:
        assert name in tab.click_chart("label-network", *labels[name]).sentence("pair")
        assert tab.control("sentence-pair").locator("a, em, code, .katex").count() == 0


def test_a_click_chooses_a_pair_and_the_address_brings_it_back(tab):
    tab.open("/dependencies").click_chart("label-network", *network_labels(tab)["bridge"])
    before = tab.sentence("pair")
    assert "gardening" in before and "b=bridge" in tab.page.url
    assert tab.reload().sentence("pair") == before

    figure = tab.control("figure-label-network")
    svg = ElementTree.parse(tab.download(figure.get_by_role("button", name="SVG")))
    assert "sunrise yoga" in "".join(svg.getroot().itertext())
    assert tab.download(figure.get_by_role("button", name="PNG")).read_bytes().startswith(b"\x89PNG")
    tab.unfold(tab.page.get_by_role("button", name="Download").last)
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
