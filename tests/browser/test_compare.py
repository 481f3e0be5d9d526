import re

import pytest
from playwright.sync_api import expect

from cml_core.evaluation import load_comparison

pytestmark = pytest.mark.browser


def test_a_comparison_starts_survives_a_page_change_is_cancelled_and_finishes(tab):
    # A thousand splits wait to be asked for, and cannot finish before the click on Cancel.
    tab.open('/compare?methods=["br","cmm"]&cmp.folds=4&cmp.repeats=250')
    expect(tab.control("offer")).to_contain_text("should take about")
    tab.press("Run in full")
    expect(tab.page.get_by_role("row", name=re.compile(r"BR 0\.\d+"))).to_be_visible()
    tab.go("Data").go("Compare")
    expect(tab.page.get_by_text(re.compile(r"Comparing: \d+%"))).to_be_visible()
    tab.press("Cancel")
    expect(tab.control("offer")).to_contain_text(re.compile(r"Cancelled\. [1-9]\d* finished fits are kept"))

    # One change only: a second would be typed while the run that the first starts redraws the page.
    repeats = tab.settle().unfold("Protocol and data sets").control("cmp.repeats").locator("input")
    expect(repeats).to_have_value("250")
    repeats.fill("1")
    repeats.press("Enter")
    expect(tab.page.get_by_text("Mean (standard error) over 4 splits")).to_be_visible()
    assert "Hamming loss" in tab.settle().sentence()


def test_the_saved_file_reopens_and_the_report_draws_offline(tab, new_tab, tmp_path):
    tab.open('/compare?methods=["prior","br"]&cmp.seed=3&cmp.tab=save').control("sentence-main").wait_for()
    tab.settle()
    saved = tab.download("Save the comparison", tmp_path / "saved.json")
    report = tab.download("HTML report", tmp_path / "report.html")
    verdict = load_comparison(saved).verdict()
    assert tab.sentence() == verdict

    tab.unfold("Open saved").upload(saved)
    expect(tab.page.get_by_role("button", name="Carry on from it")).to_be_visible()
    assert tab.settle().sentence() == verdict
    tab.page.close()

    page, requests, errors = new_tab().page, [], []
    page.context.set_offline(True)
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(report.as_uri())
    figures = page.locator("figure").count()
    assert figures >= 4
    expect(page.locator("figure:has(.main-svg .trace)")).to_have_count(figures)
    expect(page.get_by_text(verdict)).to_be_visible()
    assert ([url for url in requests if not url.startswith("data:")], errors) == ([report.as_uri()], [])
