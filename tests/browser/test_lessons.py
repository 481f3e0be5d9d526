"""A lesson in the browser: its history, and its place on a phone."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def travel(tab, direction):
    with tab.rerun():
        tab.page.evaluate(f"history.{direction}()")
    return tab.step()


def test_back_and_forward_move_between_a_lessons_steps_and_out_of_it(tab):
    places = [tab.open().step(), tab.click("start-cooccurrence").step()]
    places += [tab.click("lesson-next").step(), tab.click("lesson-next").step()]
    tab.press("Try it for me")
    assert [page for page, _ in places[1:]] == ["Dependencies", "Sandbox", "Sandbox"] and not places[0][1]
    assert [travel(tab, "back") for _ in range(3)] == places[-2::-1]
    expect(tab.page.get_by_test_id("stSidebarNav")).to_be_visible()
    assert [travel(tab, "forward") for _ in range(3)] == places[1:]
    assert tab.click("lesson-leave").step() == places[0]
    assert travel(tab, "back") == places[-1]


def test_on_a_phone_a_linked_step_stays_in_sight_and_back_leaves_it(new_tab):
    tab = new_tab(width=390, height=700).open("/?lesson=losses")
    step, page = tab.step(), tab.page
    assert step == ("Two decoders", "Lesson 4, step 1 of 3") and tab.control("lesson-answer").count() == 0
    page.get_by_text("The likeliest set:").scroll_into_view_if_needed()
    for text in ("Everyone here has exactly one pet", "See why", "Leave"):
        expect(page.get_by_text(text).first).to_be_in_viewport()
    page.get_by_text("Each decoder wins on one loss").click()
    page.get_by_label("Fold the text").click()
    assert tab.control("lesson").bounding_box()["height"] < 150
    expect(tab.press("See why").control("lesson-answer")).to_contain_text("As you predicted")
    expect(tab.control("lesson-answer")).to_be_in_viewport()
    with tab.rerun():
        page.get_by_role("slider").press("ArrowRight")
    assert tab.control("lesson-answer").count() == 0

    assert travel(tab, "back") == ("When labels come together", "")
    assert travel(tab, "forward") == step


def test_the_chosen_theme_outlasts_a_reload_on_another_page(tab):
    def background():
        return tab.page.evaluate("getComputedStyle(document.querySelector('.stApp')).backgroundColor")

    tab.open().unfold(tab.page.get_by_test_id("stMainMenuButton"))
    tab.page.get_by_role("menuitemradio", name="Dark").click()
    tab.page.keyboard.press("Escape")
    tab.click("start-losses")
    assert background() == "rgb(17, 22, 29)"
    assert tab.reload().step()[0] == "Two decoders" and background() == "rgb(17, 22, 29)"


def test_on_a_phone_nothing_covers_the_menu_or_a_charts_buttons(new_tab):
    tab = new_tab(width=390, height=700).open("/methods?me.tab=costs")
    expect(tab.page.get_by_test_id("stMainMenuButton")).to_be_in_viewport(ratio=1)
    table = tab.page.get_by_test_id("stDataFrame")
    table.hover()
    assert table.get_by_test_id("stElementToolbar").bounding_box()["y"] > table.bounding_box()["y"]


@pytest.mark.parametrize(
    ("address", "asked_about"),
    [
        ("/?lesson=robust", ".chart"),
        ("/?lesson=robust&step=2", ".chart"),
        ("/?lesson=neighbours&step=3", ".chart"),
        ("/playground?pg.example=minima", ".plots"),
    ],
)
def test_on_a_projector_what_a_step_asks_about_is_in_view(new_tab, address, asked_about):
    box = new_tab(width=1024, height=768).open(address).page.locator(asked_about).first.bounding_box()
    assert box["y"] + box["height"] <= 768
