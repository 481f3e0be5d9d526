"""How long the playground takes to redraw a drag, in Chromium.

Each frame moves the pointer. Its time runs from that event until the browser has computed, laid out and
painted the result. Only frames in which the handle's value changed count. The last column is the processor
time of the page's thread for each of those, which other work on the machine hardly changes.

Run `python -m benchmarks.dragging`, with `--app` to measure inside the app.
"""

import os
import sys
from contextlib import ExitStack

import numpy as np

from cml_core.inspection import playground
from tests.browser.driver import Tab, chromium, serve

FRAMES = 240
# What is dragged, the button that leads to it, and its handle.
DRAGS = {
    "A cell, two labels and both surfaces": ("Two labels", ".cells .handle >> nth=3"),
    "The start, on a surface": ("KL with two minima", ".point >> nth=1"),
    "A cell, four labels": ("Four labels", ".cells .handle >> nth=3"),
    "λ, four labels": ("Four labels", ".dial .handle"),
    "The IBLR query": ("IBLR", ".point"),
    "k, which refits IBLR": ("IBLR", ".dial .handle"),
}

_DRAG = """async (handle, frames) => {
    const box = (handle.closest(".area") ?? handle).getBoundingClientRect(), times = [];
    const value = () => [handle, ...handle.children].map(part => part.ariaValueNow).join();
    for (let frame = 0; frame < frames; frame++) {
        await new Promise(requestAnimationFrame);
        const before = value(), start = performance.now(), {port1, port2} = new MessageChannel();
        const [clientX, clientY] = [
            box.left + box.width * (0.5 + 0.45 * Math.sin(frame / 8)),
            box.top + box.height * (0.5 + 0.45 * Math.cos(frame / 11))];
        handle.dispatchEvent(new PointerEvent("pointermove", {clientX, clientY, pointerType: "mouse"}));
        // A message posted during a frame arrives after that frame is painted.
        await new Promise(resolve => { port1.onmessage = resolve; port2.postMessage(null); });
        if (value() !== before) times.push(performance.now() - start);
    }
    return times;
}"""


def main() -> None:
    with ExitStack() as stack:
        browser = stack.enter_context(chromium())
        if "--app" in sys.argv:
            server = stack.enter_context(serve(env={**os.environ, "CML_WARM": "0"}))
            page = Tab(browser, server.url, height=900).open("/playground").page
        else:
            page = browser.new_page(viewport={"width": 1366, "height": 900})
            page.set_content(playground().html())
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def thread_seconds() -> float:
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

        print("| Dragged | Median, ms | 95th percentile, ms | Mean CPU, ms |\n| --- | --- | --- | --- |")
        for title, (button, selector) in DRAGS.items():
            page.get_by_role("button", name=button, exact=True).click()
            handle = page.locator(selector)
            handle.hover()
            page.mouse.down()
            start = thread_seconds()
            times = handle.evaluate(_DRAG, FRAMES)
            cpu = 1000 * (thread_seconds() - start) / len(times)
            page.mouse.up()
            print(f"| {title} | {np.median(times):.1f} | {np.percentile(times, 95):.1f} | {cpu:.1f} |")


if __name__ == "__main__":
    main()
