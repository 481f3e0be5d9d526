from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.driver import PATIENCE_SECONDS

pytestmark = pytest.mark.browser


def test_the_animation_steps_plays_and_pauses_without_the_server(tab):
    tab.page.clock.install()
    tab.open("/mean_field?train=200")
    figure, runs = tab.control("figure-mean-field"), tab.page.evaluate("document.body.dataset.runs")
    caption = figure.locator(".annotation-text").first

    def press(name):
        figure.locator(".updatemenu-button", has_text=name).click()

    def bars():
        return figure.locator(".js-plotly-plot").evaluate("plot => [...plot.data[0].x]")

    expect(caption).to_contain_text("Settled")
    settled = bars()
    press("Step")
    expect(caption).to_contain_text("Start.")
    start = bars()
    assert start != settled
    press("Step")
    expect(caption).to_contain_text("Sweep 1. top:")
    assert bars()[1:] == start[1:]
    press("Step")
    expect(caption).to_contain_text("Sweep 1. upper right:")
    press("Back")
    expect(caption).to_contain_text("Sweep 1. top:")
    still = tab.download(figure.get_by_role("button", name="SVG")).read_text(encoding="utf-8")
    assert "Sweep 1." in still and "Pause" not in still

    # The page's clock stands still between these steps, so the animation cannot end before Pause.
    clock = tab.page.clock
    clock.pause_at(tab.page.evaluate("Date.now()") / 1000 + PATIENCE_SECONDS)
    press("Play")
    clock.run_for(1000)
    press("Pause")
    clock.run_for(100)
    paused = caption.text_content()
    clock.run_for(2000)
    assert caption.text_content() == paused and paused.startswith("Sweep 1.") and "top:" not in paused
    clock.resume()
    assert tab.page.evaluate("document.body.dataset.runs") == runs

    # Another row must bring its own frames.
    tab.choose("row", "Row 995")
    expect(caption).to_contain_text("Settled")
    press("Step")
    expect(caption).to_contain_text("Start.")
    assert bars() != start


def test_a_click_opens_a_pair_and_it_carries_over(tab):
    tab.page.set_viewport_size({"width": 1366, "height": 900})
    tab.open("/joint_tables").click_chart("all-pairs", 5, 4)
    assert "gardening and bridge" in tab.sentence()
    expect(tab.control("figure-pair-tables").locator(".ytitle")).to_have_text("gardening")
    tab.click_chart("all-pairs", 2, 3)
    assert "clubbing and sunrise yoga as avoiding" in tab.sentence()

    tab.go("Label influence")
    assert "evidence for clubbing" in tab.sentence()
    tab.click_chart("coefficients", 4, 4)
    assert "evidence for gardening among the neighbours, the model thinks gardening more" in tab.sentence()

    tab.go("Mean field").press("Find a row")
    dots = tab.control("figure-rows-worth-seeing").locator(".js-plotly-plot")
    x, y, (_, number) = dots.evaluate(
        """plot => {
            const {x, y, customdata} = plot._fullData[0], furthest = x.indexOf(Math.max(...x));
            return [x[furthest], y[furthest], customdata[furthest]];
        }"""
    )
    query = parse_qs(urlsplit(tab.click_chart("rows-worth-seeing", x, y).page.url).query)
    assert (query["row"], query["mf.tab"]) == ([number.removeprefix("Row ")], ["updates"])


def test_a_cell_without_a_number_can_be_clicked(tab):
    plot = tab.open("/label_influence?train=100").control("figure-coefficients").locator(".js-plotly-plot")
    row, column = plot.evaluate("({data}) => data[1].customdata[data[1].text.indexOf('', 1)]")
    names = plot.evaluate("plot => plot.layout.yaxis.ticktext")
    tab.click_chart("coefficients", column, row)
    assert tab.control("sentence-main").locator("strong").all_inner_texts() == [names[row], names[column]]


def test_sorting_the_rows_stays_on_the_tab_and_a_button_opens_the_sorted_row(tab):
    tab.open("/mean_field?train=200&mf.tab=rows&mf.kind=errors")
    grid = tab.grid("with-download-rows-worth-seeing")
    first = tab.page.locator("#glide-cell-1-0")
    unsorted = first.text_content()
    grid.click(position={"x": 110, "y": 18})
    expect(first).not_to_have_text(unsorted)
    number = first.text_content().removeprefix("Row ")
    assert "mf.tab=rows" in tab.page.url
    grid.hover(position={"x": 30, "y": 53})
    with tab.settle().rerun():
        grid.click(position={"x": 30, "y": 53})
    query = parse_qs(urlsplit(tab.page.url).query)
    assert (query["row"], query["mf.tab"]) == ([number], ["updates"])
