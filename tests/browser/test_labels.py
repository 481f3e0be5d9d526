"""A tagged spreadsheet, from its review to next week's labels, in Chromium."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.tickets import spoilt_tickets, ticket_table

pytestmark = pytest.mark.browser


def test_review_a_spreadsheet_then_predict_and_tick(tab, tmp_path):
    old, new = spoilt_tickets(), ticket_table(6, seed=1)
    old.to_excel(tmp_path / "old.xlsx", index=False)
    new.drop(columns="tags").to_csv(tmp_path / "new.csv", index=False)
    tab.use_file(tmp_path / "old.xlsx").go("Review labels").press("Dismiss").press("Undo")
    assert tab.sentence().startswith("2 of 149 rows")

    page = tab.click("accept-3-").page
    corrected = tab.reload().press("Corrected data").download("Your file, corrected", tmp_path / "new.xlsx")
    old.loc[2, "tags"] = "billing"
    pd.testing.assert_frame_equal(pd.read_excel(corrected, engine="openpyxl"), old)
    tab.unfold("List of changes")
    changes = pd.read_csv(tab.download(page.get_by_role("button", name="CSV").filter(visible=True)))
    assert changes[["row", "add", "remove"]].to_numpy().tolist() == [[3, "billing", "login"]]
    tab.reload()

    tab.press("Use corrected data").go("Predict").upload(tmp_path / "new.csv")
    with tab.rerun():  # the table is a canvas: a header, then rows of 35 pixels
        tab.grid("with-download-predictions").click(position={"x": 200, "y": 35 * 5.5})
    expect(tab.control("chosen-row")).to_contain_text(new.message[4])
    tab.unfold("Download labels")
    as_csv = page.get_by_role("button", name="CSV").filter(visible=True)
    found = pd.read_csv(tab.download(as_csv), index_col="Ticket No")
    page.keyboard.press("Escape")
    topics = found[["billing", "delivery", "login"]].idxmax(axis=1)
    assert topics.to_dict() == new.set_index("Ticket No").tags.str.split(";").str[0].to_dict()
    assert "escalated rises" in tab.press("Known labels").press("urgent").sentence()
