"""The pictures of docs/tutorials/health.md. The README shows the second."""

from tests.browser.driver import Tab

PICTURES = {
    "health-all.png": "/dependencies?data=health&dep.layer=all&a=heart+attack&b=stroke",
    "health-network.png": "/dependencies?data=health&a=heart+attack&b=stroke",
}


def take(browser, url, folder):
    for name, address in PICTURES.items():
        tab = Tab(browser, url, width=1280, height=720).open(address)
        tab.page.screenshot(path=folder / name)
        tab.close()
