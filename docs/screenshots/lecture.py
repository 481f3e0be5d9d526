"""The pictures of docs/tutorials/class.md."""

from tests.browser.driver import Tab

PICTURES = {
    "class-mean-field.png": "/mean_field?data=digits&train=200&row=1299",
    "class-playground.png": "/playground?pg.example=zero",
    "class-influence.png": "/label_influence?data=hobbies",
}


def take(browser, url, folder):
    for name, address in PICTURES.items():
        tab = Tab(browser, url, width=1200, height=780).open(address)
        tab.page.locator(".main-svg, .plots").first.wait_for()
        tab.page.screenshot(path=folder / name)
        tab.close()
