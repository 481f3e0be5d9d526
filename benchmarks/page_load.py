"""How long a visitor waits for a chart, measured in the browser.

python -m benchmarks.page_load [--rounds 3]

- Start: from the command to the Start page's chart, in a browser that has never seen the app.
- Load: from asking a warm server for a page to its charts, in a new tab of a browser that has.
- Control: from a click or a key to the page's charts having been redrawn.

The browser shares the machine with the server, so run it with nothing else going on.
"""

import argparse
import sys
import time
from statistics import median
from typing import Any

from benchmarks.classroom import wait_until_warm
from tests.browser.driver import Tab, chromium, serve

_COMMAND = (sys.executable, "-c", "from cml_app.cli import main; main()", "app")
_TARGETS = {"Start": 4000, "Load": 1000, "Control": 150}
_PAGES = ("", "sandbox", "methods", "data", "dependencies", "joint_tables", "mean_field", "label_influence")
# Each is a page, and a control's key. Sliders move one step, to a value that no cache has seen.
_CONTROLS = (("", "ages"), ("sandbox", "sim.noise"), ("mean_field", "cmm.weight"))

# Notes when the visitor last did something, and when a chart was first and last drawn.
_WATCH = """
window.times = {};
for (const kind of ["keydown", "click"]) {
    addEventListener(kind, () => window.times = {input: performance.now()}, true);
}
new MutationObserver(changes => {
    if (changes.some(change => change.target.closest?.(".js-plotly-plot"))) {
        requestAnimationFrame(() => {
            times.last = performance.now();
            times.first ??= times.last;
        });
    }
}).observe(document, {childList: true, subtree: true});
"""


def watched_tab(browser: Any, url: str) -> Tab:
    tab = Tab(browser, url)
    tab.page.add_init_script(_WATCH)
    return tab


def times_of(tab: Tab) -> dict[str, float]:
    tab.page.wait_for_function("times.first")
    return tab.page.evaluate("({...times, origin: performance.timeOrigin})")


def start(browser: Any) -> float:
    tab, began = watched_tab(browser, ""), 1000 * time.time()
    with serve(_COMMAND) as server:
        times = times_of(tab.open(server.url))
    tab.close()
    return times["origin"] + times["first"] - began


def operate(tab: Tab, key: str, number: int) -> float:
    control = tab.control(key)
    with tab.rerun():
        if (slider := control.get_by_role("slider")).count():
            slider.press("ArrowRight")
        else:
            control.locator("button").nth(1 - number % 2).click()
    times = times_of(tab)
    return times["last"] - times["input"]


def report(kind: str, what: str, milliseconds: list[float]) -> None:
    middle, worst = median(milliseconds), max(milliseconds)
    print(f"{kind:9}{what:30}{middle:10.0f}{worst:10.0f}{_TARGETS[kind]:11}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 4))
    rounds = range(parser.parse_args().rounds)
    print(f"{'':39}{'median ms':>10}{'worst ms':>10}{'target ms':>11}")
    with chromium() as browser:
        report("Start", "first chart", [start(browser) for _ in rounds])
        with serve(_COMMAND) as server:
            wait_until_warm(server)
            tab = watched_tab(browser, server.url).open()
            for page in _PAGES:
                # Any setting makes it a link, which starts afresh.
                report("Load", f"/{page}", [times_of(tab.open(f"/{page}?n={n}"))["last"] for n in rounds])
            for page, key in _CONTROLS:
                tab.open(f"/{page}?n=new")
                report("Control", f"/{page} {key}", [operate(tab, key, n) for n in rounds])


if __name__ == "__main__":
    main()
