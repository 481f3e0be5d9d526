"""A class works through a lesson on one server, in real browser sessions on loopback.

python -m benchmarks.classroom [--visitors 30] [--lesson robust]

Everyone makes each click at the same moment, as when a teacher says "now". The browsers share the
machine with the server and take most of it, so the waits are far longer than with students' own
computers. Each session takes about 250 MB.
"""

import argparse
import os
import re
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import psutil

from cml_app.lessons.course import LESSONS
from tests.browser.driver import ROOT, Server, Tab, chromium, serve

MOST_VISITORS = 60
_WARMING_SECONDS = 1800

# Clicks at an agreed time, and notes how long the page then takes to finish its run.
_CLICK = """([key, at]) => {
    const runs = Number(document.body.dataset.runs);
    setTimeout(() => {
        const start = performance.now();
        new MutationObserver((_, observer) => {
            window.waited = (performance.now() - start) / 1000;
            observer.disconnect();
        }).observe(document.body, {attributeFilter: ["data-runs"]});
        document.querySelector(`.st-key-${key} button`).click();
    }, at - Date.now());
    return runs;
}"""


def clicks(lesson: str) -> Iterator[str]:
    yield f"start-{lesson}"
    for number, step in enumerate(LESSONS[lesson].steps):
        yield from ["lesson-next"] * (number > 0) + ["lesson-try"] * bool(step.tried) + ["lesson-reveal"]


def click_together(tabs: list[Any], key: str) -> list[float]:
    moment = 1000 * (time.time() + 0.1 * len(tabs))
    runs = [tab.page.evaluate(_CLICK, [key, moment]) for tab in tabs]
    return [tab.settle(before).page.evaluate("window.waited") for tab, before in zip(tabs, runs, strict=True)]


def wait_until_warm(server: Server) -> str:
    if os.environ.get("CML_WARM") == "0":
        return "The server was not warmed up."
    deadline = time.monotonic() + _WARMING_SECONDS
    while "comparisons are ready" not in server.log.read_text():
        if time.monotonic() > deadline:
            sys.exit(f"The server did not warm up:\n{server.log.read_text()}")
        time.sleep(0.5)
    return " ".join(re.findall(r"The samples' .*", server.log.read_text()))


def spread(seconds: list[float]) -> str:
    median, high, worst = np.percentile(seconds, [50, 95, 100])
    return f"median {median:.2f} s, 95th percentile {high:.2f} s, worst {worst:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visitors", type=int, default=30, choices=range(1, MOST_VISITORS + 1), metavar="N")
    parser.add_argument("--lesson", default="robust", choices=LESSONS)
    options = parser.parse_args()

    with serve(
        [sys.executable, "-m", "streamlit", "run", str(ROOT / "benchmarks" / "timed_app.py")]
    ) as server:
        process = psutil.Process(server.pid)
        print(wait_until_warm(server), flush=True)
        memory = [process.memory_info().rss]
        with chromium() as browser:
            tabs = [Tab(browser, server.url).open() for _ in range(options.visitors)]
            log_start, cpu_start = len(server.log.read_text()), sum(process.cpu_times()[:2])
            waits, errors, answers = [], 0, 0
            for key in clicks(options.lesson):
                waits += click_together(tabs, key)
                memory.append(process.memory_info().rss)
                errors += sum(tab.page.get_by_test_id("stAlertContentError").count() for tab in tabs)
                answers += sum(tab.control("lesson-answer").count() for tab in tabs)
            cpu, log = sum(process.cpu_times()[:2]) - cpu_start, server.log.read_text()

    errors += log.count("Traceback")
    wanted = options.visitors * len(LESSONS[options.lesson].steps)
    runs = [float(seconds) for seconds in re.findall(r"page ran in ([\d.]+)", log[log_start:])]
    print(f"{options.visitors} visitors, {len(waits)} clicks, {answers} of {wanted} answers, {errors} errors")
    print(f"Server CPU for a click: {1000 * cpu / len(waits):.0f} ms")
    print(f"A page's run on the server: {spread(runs)}")
    print(f"From click to page in the browser: {spread(waits)}")
    warm, most = memory[0] / 2**20, max(memory[1:]) / 2**20
    print(f"Server memory: {warm:.0f} MiB when warm, and at most {most:.0f} MiB after a click")
    sys.exit(bool(errors) or answers != wanted)


if __name__ == "__main__":
    main()
