"""Serve the app on loopback, and use it in Chromium as a visitor would."""

import re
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
# An expander slides open for half a second, whatever motion the browser asks for.
AT_REST = """after => Boolean(window.uncaught || Number(document.body.dataset.runs ?? 0) > after
    && document.querySelector('[data-test-script-state=notRunning]')
    && !document.querySelector('[data-stale=true], [data-testid=stSkeleton], .chart[aria-busy=true]')
    && document.fonts.status === 'loaded'
    && [...document.querySelectorAll('details')].every(box => !box.getAnimations().length)
    && [...document.querySelectorAll('[class*=st-key-figure-]')].every(
        figure => !figure.checkVisibility() || figure.querySelector('.main-svg')))"""
# The browser tells a page of a scroll or a new size only with the next frame.
_NEXT_FRAME = "new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)))"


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
        """Wait until the page has run more than `after` times, and stays at rest with its charts drawn."""
        has_stayed = False
        while not has_stayed:
            self.page.wait_for_function(AT_REST, arg=after, polling=100)
            has_stayed = self.page.evaluate(f"after => {_NEXT_FRAME}.then(() => ({AT_REST})(after))", after)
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
            # A comparison that ends just now also causes a run.
            expect(self.page).to_have_title(re.compile(f"^{re.escape(title)} ·"))
        return self

    def press(self, text):
        """Click a button, a segment, a tab or a switch by its text."""
        with self.rerun():
            self._by_text(text).click()
        return self

    def click(self, key):
        """Click the first button whose key begins with this."""
        with self.rerun():
            self.page.locator(f"[class*=st-key-{key}] button:visible").first.click()
        return self

    def unfold(self, opener):
        """Open a popover, a menu or a list, which causes no run. `opener` may be its text."""
        opener = self._by_text(opener) if isinstance(opener, str) else opener
        opener.scroll_into_view_if_needed()
        self.page.evaluate(_NEXT_FRAME)  # or the scroll would close it again
        opener.click()
        return self.settle()

    def _by_text(self, text):
        return self.page.get_by_text(text, exact=True).filter(visible=True).first

    def control(self, key):
        return self.page.locator(f".st-key-{key.replace('.', '-')}")

    def choose(self, key, option):
        """Pick from the select box with this key."""
        box = self.control(key).get_by_role("combobox")
        self.unfold(box)
        box.fill(option)
        with self.rerun():
            self.page.get_by_role("option", name=option, exact=True).click()
        return self

    def grid(self, key):
        """The surface of a table, once its canvas is laid out and has listed its cells."""
        canvas = self.control(key).get_by_test_id("data-grid-canvas")
        canvas.scroll_into_view_if_needed()
        canvas.locator("td").first.wait_for(state="attached")
        return self.control(key).locator(".dvn-scroller")

    def upload(self, *paths):
        with self.rerun():
            self.page.locator("input[type=file]").first.set_input_files([str(path) for path in paths])
        return self

    def use_file(self, path):
        """Upload a table, and accept its labels as they are found."""
        return self.open("/data").upload(path).press("Use these labels")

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
        self.settle()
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

    def step(self):
        """The page's title, and the lesson's place if one is shown."""
        place = self.control("lesson-place").locator("small").filter(visible=True)
        return self.page.locator(".page-title h1").text_content(), "".join(place.all_text_contents())

    def close(self):
        self.page.context.close()
