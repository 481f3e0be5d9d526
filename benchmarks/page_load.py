"""How long a visitor waits for a chart, measured in the browser.

python -m benchmarks.page_load [--rounds 3]

- Start: from the command to the Start page's chart, in a browser that has never seen the app.
- Load: from asking for a page whose results are kept, to its charts, in a browser that has seen the app.
- Menu: from choosing such a page in the menu to its charts.
- Control: from a click or a key to the charts having been redrawn. A slider moves to a value that is new.

The last column is the server's share. The browser runs on the same machine, so let nothing else run.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import psutil

from cml_app.navigation import PAGES
from tests.browser.driver import Tab, chromium, serve

_COMMAND = (sys.executable, "-c", "from cml_app.cli import main; main()", "app")
_TARGETS = {"Start": 4000, "Load": 1000, "Menu": 1000, "Control": 150}
_PAGES = (
    "start",
    "sandbox",
    "methods",
    "data",
    "dependencies",
    "joint_tables",
    "mean_field",
    "label_influence",
)
# A page, and the key of a slider or of a row of buttons.
_CONTROLS = (
    ("start", "ages"),
    ("joint_tables", "jt.measure"),
    ("mean_field", "cmm.weight"),
    ("label_influence", "iblr.n_neighbors"),
    ("sandbox", "sim.noise"),
)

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


def load(tab: Tab, page: str, number: int) -> float:
    # Any setting makes it a link, which starts afresh.
    return times_of(tab.open(f"/{page.removeprefix('start')}?n={number}"))["last"]


def since_input(tab: Tab) -> float:
    times = times_of(tab)
    return times["last"] - times["input"]


def choose(tab: Tab, page: str, _: int = 0) -> float:
    return since_input(tab.go(PAGES[page].title))


def operate(tab: Tab, key: str, number: int) -> float:
    control = tab.control(key)
    with tab.rerun():
        if (slider := control.get_by_role("slider")).count():
            slider.press("ArrowRight")
        else:
            control.locator("button").nth(1 - number % 2).click()
    return since_input(tab)


def report(kind: str, what: str, waits: list[float], server: list[float] | None = None) -> None:
    cpu = f"{median(server):15.0f}" if server else ""
    print(f"{kind:9}{what:34}{median(waits):10.0f}{max(waits):10.0f}{_TARGETS[kind]:11}{cpu}", flush=True)


def measure(
    server: psutil.Process, rounds: range, act: Callable[[int], float], before: Callable[[], object] = tuple
) -> tuple[list[float], list[float]]:
    """Each round's wait, and the server's processor time in it, in milliseconds."""
    waits, spent = [], []
    for number in rounds:
        before()
        began = sum(server.cpu_times()[:2])
        waits.append(act(number))
        spent.append(1e3 * (sum(server.cpu_times()[:2]) - began))
    return waits, spent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 4))
    rounds = range(parser.parse_args().rounds)
    print(f"{'':43}{'median ms':>10}{'worst ms':>10}{'target ms':>11}{'server CPU ms':>15}")
    with chromium() as browser:
        report("Start", "first chart", [start(browser) for _ in rounds])
        # A first visit to each page does what warming up would, without the wait for every other sample.
        with serve(_COMMAND, env={**os.environ, "CML_WARM": "0"}) as server:
            tab, timed = (
                watched_tab(browser, server.url),
                partial(measure, psutil.Process(server.pid), rounds),
            )
            for page in _PAGES:
                load(tab, page, -1)
                report("Load", page, *timed(partial(load, tab, page)))
                if page != "start":
                    report("Menu", page, *timed(partial(choose, tab, page), partial(choose, tab, "start")))
            for page, key in _CONTROLS:
                load(tab, page, -1)
                report("Control", f"{page} {key}", *timed(partial(operate, tab, key)))


if __name__ == "__main__":
    main()
