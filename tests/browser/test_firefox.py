"""The Playground and its handout in the system's Firefox, which Mozilla's Marionette drives."""

import shutil
import socket

import numpy as np
import pytest
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette

from cml_core.inference import MeanField, Tables
from tests.browser.driver import AT_REST, PATIENCE_SECONDS

pytestmark = pytest.mark.browser

# In the app, the Playground is inside a shadow root.
FIND = """const shadows = [...document.querySelectorAll("*")].flatMap(each => each.shadowRoot ?? []);
    return [document, ...shadows].flatMap(root => [...root.querySelectorAll(arguments[0])]);"""
BOTH = '[role=slider][aria-label="P(beach: yes, sea: yes)"]'


@pytest.fixture
def firefox(tmp_path):
    """It saves downloads in `tmp_path`."""
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "No Firefox was found. Install it, as with `apt-get install firefox-esr`."
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    preferences = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}
    browser = Marionette(
        bin=program, port=port, headless=True, prefs=preferences, gecko_log=str(tmp_path / "firefox.log")
    )
    try:
        browser.start_session()
        browser.set_window_rect(width=1366, height=900)
        yield browser
    finally:
        browser.quit(in_app=False)
        browser.cleanup()


def test_a_cell_is_dragged_and_the_handout_opens_on_it(firefox, server, tmp_path):
    def until(found):
        return Wait(firefox, PATIENCE_SECONDS).until(lambda _: found())

    def find(selector):
        return until(lambda: firefox.execute_script(FIND, [selector]))

    def cell_and_robust_results():
        results = [float(each.text) for each in find(".labels .result")]
        return float(find(BOTH)[0].get_attribute("aria-valuenow")), results[::3]

    def settle(after):
        until(lambda: firefox.execute_script(f"return ({AT_REST})({after})"))
        return int(firefox.find_element(By.TAG_NAME, "body").get_attribute("data-runs"))

    firefox.navigate(f"{server.url}/playground")
    find(BOTH)
    runs = settle(0)
    (handle,) = find(BOTH)
    width = handle.rect["width"]
    mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.pointer_move(round(0.18 * width), 0, origin=handle).pointer_down()
    mouse.pointer_move(round(-0.3 * width), 0, duration=100, origin=handle).pointer_up().perform()

    dragged, robust = cell_and_robust_results()
    cells = np.append(np.array([0.17, 0.05, 0.1]) * (1 - dragged) / 0.32, dragged)
    tables = Tables(np.array([[0.8, 0.4]]), np.array([[0, 1]]), cells.reshape(1, 1, 2, 2))
    assert dragged == pytest.approx(0.2, abs=0.03)
    assert robust == pytest.approx(MeanField(tables).run().marginals[0], abs=0.0051)

    settle(runs)
    find(".st-key-playground-handout button")[0].click()
    find("[data-testid=stDownloadButton] button")[0].click()
    handout = tmp_path / "playground.html"
    until(lambda: handout.exists() and handout.read_text(encoding="utf-8").endswith("</html>"))
    firefox.navigate(handout.as_uri())
    assert cell_and_robust_results() == (dragged, robust)
