"""The pictures of docs/tutorials/tagged-text.md."""

import tempfile
from pathlib import Path

from cml_core.data.tickets import simulated_tickets
from tests.browser.driver import Tab


def take(browser, url, folder):
    tab = Tab(browser, url, width=1366, height=860)
    with tempfile.TemporaryDirectory() as files:
        old, new = Path(files, "tickets.csv"), Path(files, "next-week.csv")
        simulated_tickets(1200).to_csv(old, index=False)
        simulated_tickets(300, seed=1).drop(columns="tags").to_csv(new, index=False)
        tab.open("/data").upload(old).press("Use these labels").go("Predict").press("Mistakes")
        tab.page.screenshot(path=folder / "tagged-mistakes.png")

        tab.press("Try merging them")
        with tab.rerun():
            tab.control("merge-them").get_by_role("button").click()
        tab.press("Predictions").upload(new)
        tab.choose("predict.decisions", "A promised precision").choose("predict.precision", "95%")
        tab.reload()  # back to the top of the page
        tab.page.screenshot(path=folder / "tagged-promise.png")
    tab.close()
