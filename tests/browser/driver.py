"""Serve the app on loopback, and use it in Chromium as a visitor would."""

import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import expect, sync_playwright

from tests.chromium import find_chromium

ROOT = Path(__file__).parents[2]
PATIENCE_SECONDS = 180
expect.set_options(timeout=PATIENCE_SECONDS * 1000)
# Browsers raise the one about ResizeObserver when a layout takes two frames to settle. Plotly rejects
# a paused animation, with no reason.
_NOTE_ERRORS = """for (const kind of ["error", "unhandledrejection"]) addEventListener(kind, event => {
    const fault = event.error ?? event.reason ?? event.message;
    if (fault && !String(fault).includes("ResizeObserver")) window.uncaught ??= String(fault.stack ?? fault);
})"""


class Server(NamedTuple):
    url: str
    pid: int
    log: Path


@contextmanager
def serve(command=(sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py")), **popen):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    flags = ["--server.port", str(port), "--server.headless", "true"]
    with tempfile.TemporaryDirectory() as folder, open(Path(folder, "server.log"), "w") as log:
        process = subprocess.Popen([*command, *flags], stdout=log, stderr=log, **{"cwd": ROOT, **popen})
        try:
            server = Server(f"http://localhost:{port}", process.pid, Path(log.name))
            _wait_until_up(server, process)
            yield server
        except Exception as error:
            # The app keeps its tracebacks from the browser.
            error.add_note(f"The server's log:\n{Path(log.name).read_text()}")
            raise
        finally:
            process.kill()
            process.wait()


def _wait_until_up(server, process):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        try:
            return direct.open(f"{server.url}/_stcore/health", timeout=5).close()
        except OSError:
            time.sleep(0.1)
    raise RuntimeError("The app did not start.")


@contextmanager
def chromium():
    path = find_chromium()
    if path is None:
        raise RuntimeError("No Chromium was found. Run `python -m tests.chromium`.")
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost"
        yield playwright.chromium.launch(executable_path=path, args=[offline])


class Tab:
    """One visitor. `page` is Playwright's; each step waits for the app and fails on a fault in it."""

    def __init__(self, browser, url, *, dark=False, width=1366, height=768):
        self.url = url
        self.page = browser.new_context(
            viewport={"width": width, "height": height},
            color_scheme="dark" if dark else "light",
            # Without a graphics card, drawing spinners and fades takes more time than the app does.
            reduced_motion="reduce",
        ).new_page()
        self.page.set_default_timeout(PATIENCE_SECONDS * 1000)
        self.page.add_init_script(_NOTE_ERRORS)

    def open(self, address="/"):
        """Follow a link, which starts a new session."""
        self.page.goto(self.url + address)
        return self.settle()

    def reload(self):
        self.page.reload()
        return self.settle()

    def settle(self, after=0):
        """Wait until the page has run more than `after` times, and is at rest with its charts drawn.

        An expander slides open for half a second, whatever motion the browser asks for.
        """
        self.page.wait_for_function(
            """after => window.uncaught || Number(document.body.dataset.runs ?? 0) > after
                && document.querySelector('[data-test-script-state=notRunning]')
                && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]')
                && !document.querySelector('.chart[aria-busy=true]')
                && [...document.querySelectorAll('details')].every(box => !box.getAnimations().length)
                && [...document.querySelectorAll('[class*=st-key-figure-]')].every(
                    figure => !figure.checkVisibility() || figure.querySelector('.main-svg'))""",
            arg=after,
            polling=100,
        )
        assert not (fault := self.page.evaluate("window.uncaught")), fault
        assert self.page.get_by_text("Something went wrong").count() == 0
        assert self.page.get_by_test_id("stException").count() == 0
        return self

    @contextmanager
    def rerun(self):
        """Wait for the run that the block causes."""
        runs = self.page.evaluate("Number(document.body.dataset.runs)")
        yield self.page
        self.settle(runs)

    def go(self, title):
        """Choose a page from the menu."""
        with self.rerun():
            self.page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()
        return self

    def press(self, text):
        """Click a button, a segment, a tab or a switch by its text."""
        with self.rerun():
            self.page.get_by_text(text, exact=True).filter(visible=True).first.click()
        return self

    def control(self, key):
        return self.page.locator(f".st-key-{key.replace('.', '-')}")

    def choose(self, key, option):
        """Pick from the select box with this key."""
        box = self.control(key).get_by_role("combobox")
        box.scroll_into_view_if_needed()
        # Scrolling closes an open list, and the browser reports it only with the next frame.
        box.evaluate("() => new Promise(resolve => requestAnimationFrame(resolve))")
        box.click()
        box.fill(option)
        with self.rerun():
            self.page.get_by_role("option", name=option, exact=True).click()
        return self

    def upload(self, *paths):
        with self.rerun():
            self.page.locator("input[type=file]").first.set_input_files([str(path) for path in paths])
        return self

    def download(self, button, path=None):
        """The file that a button gives, kept at `path` if its name matters. `button` may be a title."""
        if isinstance(button, str):
            button = self.page.get_by_role("button", name=button)
        with self.page.expect_download() as started:
            button.click()
        if path is None:
            return started.value.path()
        started.value.save_as(path)
        return path

    def click_chart(self, key, x, y, axes="xy"):
        """Click at data coordinates; a heatmap's are (column, row). `axes` may be "x2y2"."""
        plot = self.control(f"figure-{key}").locator(".js-plotly-plot")
        plot.scroll_into_view_if_needed()
        left, top = plot.evaluate(
            """(plot, [x, y, axes]) => {
                const {xaxis, yaxis} = plot._fullLayout._plots[axes], box = plot.getBoundingClientRect();
                const scale = box.width / plot.offsetWidth;
                const along = (axis, value) => scale * (axis._offset + axis.d2p(value));
                return [box.left + along(xaxis, x), box.top + along(yaxis, y)];
            }""",
            [x, y, axes],
        )
        self.page.mouse.move(left, top, steps=2)
        # A click reports the hovered point, which Plotly updates on a timer of 50 ms. This one fires later.
        plot.evaluate("() => new Promise(resolve => setTimeout(resolve, 100))")
        plot.locator(".hovertext").first.wait_for()
        with self.rerun():
            self.page.mouse.click(left, top)
        return self

    def sentence(self, key="main"):
        return self.control(f"sentence-{key}").inner_text().replace("\u2060", "")

    def close(self):
        self.page.context.close()
