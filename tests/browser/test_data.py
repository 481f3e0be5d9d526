"""From an upload to downloaded predictions, in Chromium."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from cml_core import load_dataset
from tests.app.uploads import LABELS, as_csv, shop_table, shops

pytestmark = pytest.mark.browser


def give_role(tab, place, role):
    """The table is a canvas: a header of 36 pixels, rows of 30, and the roles in the second of 3 columns."""
    grid = tab.grid("roles")
    grid.click(position={"x": 0.37 * grid.bounding_box()["width"], "y": 51 + 30 * place})
    # A double click would depend on how soon the table has taken in the first.
    expect(
        tab.control("roles").locator(f"[id^=glide-cell-][id$='-{place}'][aria-selected=true]")
    ).to_be_focused()
    tab.page.keyboard.press("Enter")
    tab.page.locator("#portal").get_by_role("combobox").fill(role)
    with tab.rerun():
        tab.page.get_by_role("option", name=role, exact=True).click()


def test_a_change_of_roles_shows_in_the_preview_and_reaches_the_data(tab, tmp_path):
    table = shop_table(60).assign(people=[*"123456"] * 10)
    table.loc[7, "people"] = "7 or more"
    (tmp_path / "shops.csv").write_bytes(as_csv(table))
    places = {name: place for place, name in enumerate(table)}

    tab.open("/data").upload(tmp_path / "shops.csv")
    preview = tab.control("label-preview")
    expect(preview).to_contain_text("3 labels in 60 rows")
    give_role(tab, places["12"], "drop")
    expect(preview).to_contain_text("2 labels in 60 rows")
    give_role(tab, places["people"], "number")
    tab.press("Use these labels")
    expect(tab.page.get_by_text("its other text is missing: '7 or more', in 1 row")).to_be_visible()

    data = load_dataset(tab.press("Export").download("MULAN style", tmp_path / "export.zip"))
    assert (list(data.features), list(data.labels)) == (
        ["id", "size", "zone", "review", "people"],
        LABELS[:2],
    )


def test_upload_export_and_predict(tab, tmp_path):
    new = shop_table(8, seed=1)
    files = {
        "shops.csv": shops(60),
        "new.csv": as_csv(new[["zone", "size", "id", "review"]]),
        "cut.csv": b"x,y\n1,0\n2,1\n3\n",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)

    tab.use_file(tmp_path / "shops.csv")
    sentence = tab.sentence()
    assert sentence.startswith("A row of shops has")
    ticks = tab.control("figure-label-sets").locator(".y2tick").all_text_contents()
    assert sorted(ticks) == sorted(LABELS)

    tab.upload(tmp_path / "cut.csv")
    expect(tab.page.get_by_role("alert")).to_contain_text("On line 4, the row has too few values")
    assert tab.press("Cancel").sentence() == sentence

    exported = tab.press("Export").download("MULAN style", tmp_path / "export.zip")
    assert load_dataset(exported).digest == load_dataset(tmp_path / "shops.csv", labels=LABELS).digest

    tab.go("Predict").upload(tmp_path / "new.csv")
    with tab.rerun():  # the table is a canvas: a header, then rows of 35 pixels
        tab.grid("with-download-predictions").click(position={"x": 200, "y": 35 * 5.5})
    tab.unfold("Download labels")
    as_workbook = tab.page.get_by_role("button", name="Excel").filter(visible=True)
    found = pd.read_excel(
        tab.download(as_workbook, tmp_path / "out.xlsx"), engine="openpyxl", dtype={"id": str}
    )
    tab.page.keyboard.press("Escape")
    columns = ["id", *LABELS[:2]]
    assert found[columns].to_dict("list") == new[columns].to_dict("list")

    tab.press("Open in Mean field")
    expect(tab.page.get_by_role("heading", name="Mean field")).to_be_visible()
    expect(tab.control("row").get_by_role("combobox")).to_have_value(re.compile(new["id"][4]))
