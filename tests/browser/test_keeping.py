"""Work is not lost, and a user's file comes back as they had it, in Chromium."""

import asyncio
import os
import stat
import sys
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from cml_core import load_workspace
from tests.browser.driver import ROOT, Tab, serve
from tests.tickets import spoilt_tickets, ticket_table

pytestmark = pytest.mark.browser

APP = (sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py"))
# The app, but a save stops for good before its file is in place, once a file named "stall" exists.
STALLING_APP = (
    sys.executable,
    "-c",
    "import os, sys, time; from streamlit.web.cli import main; sync = os.fsync\n"
    "os.fsync = lambda file: time.sleep(999) if os.path.exists(os.environ['STALL']) else sync(file)\n"
    "main()",
    *APP[3:],
)


def as_excel_saves_it(table):
    extras = {"phone": "+44 20 7946", "remark": "- none", "to": "@home", "change": "-4,1", "share": "-9%"}
    days = [f"{1 + row % 28:02}.03.2024" for row in range(len(table))]
    return (
        table.assign(**extras, day=days)
        .to_csv(index=False, sep=";", lineterminator="\r\n")
        .encode("utf-8-sig")
    )


@pytest.fixture
def tickets(tmp_path):
    (tmp_path / "tickets.csv").write_bytes(as_excel_saves_it(spoilt_tickets()))
    return tmp_path / "tickets.csv"


@pytest.fixture
def settings(tmp_path):
    folders = {"CML_PROJECTS_DIR": str(tmp_path / "projects"), "STALL": str(tmp_path / "stall")}
    return {"env": {**os.environ, "CML_WARM": "0", **folders}}


def second_tab(browser, tab):
    other = Tab(browser, tab.url)
    other.page.context.add_cookies(tab.page.context.cookies())
    return other


def after_restart(browser, tab, url):
    """The same browser, once it has quit and started again: only its lasting cookies are left."""
    other = Tab(browser, url)
    other.page.context.add_cookies([each for each in tab.page.context.cookies() if each["expires"] > 0])
    tab.close()
    return other


def test_work_outlasts_a_kill_and_stays_one_browsers(browser, settings, tickets, tmp_path):
    (tmp_path / "next.csv").write_bytes(as_excel_saves_it(ticket_table(6, seed=1).drop(columns="tags")))
    with serve(STALLING_APP, **settings) as server:
        tab = Tab(browser, server.url).use_file(tickets).go("Predict").upload(tmp_path / "next.csv")
        predicted = tab.sentence()
        other = second_tab(browser, tab).open("/review")
        tab.go("Review labels").click("accept-3-")
        other.click("dismiss-6-").close()
        (file,) = (tmp_path / "projects").glob("*/*")
        assert [each.row for each in load_workspace(file).sources["upload-1"].decisions] == [3, 6]
        assert [stat.S_IMODE(each.stat().st_mode) for each in (file, file.parent)] == [0o600, 0o700]

        (tmp_path / "stall").touch()
        tab.page.locator(".st-key-undo button:visible").click()
        while not list(file.parent.glob("*.part")):
            tab.page.wait_for_timeout(100)

    with serve(APP, **settings) as server:
        stranger = Tab(browser, server.url).open("/?data=upload-1")
        assert "tickets" not in stranger.page.inner_text("body")
        stranger.close()

        tab = after_restart(browser, tab, server.url).open()
        expect(tab.control("recent-work")).to_contain_text("2 decisions")
        expect(tab.control("recent-work")).to_contain_text("last action may be missing")
        tab.press("Carry on")
        expect(tab.page.get_by_text("1 accepted")).to_be_visible()
        assert tab.go("Predict").sentence() == predicted
        assert len(list(file.parent.iterdir())) == 1

        save = tab.press("Workspace").control("download-workspace.cmlw").get_by_role("button")
        saved = load_workspace(tab.download(save)).sources["upload-1"]
        assert (len(saved.decisions), list(saved.new_rows)) == (2, ["next.csv"])
        tab.unfold("Forget everything").press("Yes, forget everything")
        assert not list((tmp_path / "projects").iterdir())
        tab.close()


def test_corrected_data_is_the_users_file_and_removing_it_asks_first(tab, tickets):
    tab.use_file(tickets).open('/review?data=upload-1&labels=["billing","login","delivery"]')
    tab.click("accept-3-").press("Use corrected data").open("/review?data=upload-1")
    tab.click("accept-6-").press("Corrected data")
    before = tickets.read_bytes().split(b"\r\n")
    after = tab.download("Your file, corrected").read_bytes().split(b"\r\n")
    changed = {
        row: (old, new) for row, (old, new) in enumerate(zip(before, after, strict=True)) if old != new
    }
    assert list(changed) == [3, 6]
    assert changed[3][1] == changed[3][0].replace(b";login;", b";billing;")

    tab.reload().press("Workspace").unfold(tab.page.get_by_role("button", name="Remove"))
    expect(tab.page.get_by_text("2 decisions, for good")).to_be_visible()
    assert "(yours)" not in tab.press("Yes, remove").control("data").get_by_role("combobox").input_value()


@contextmanager
def relay(url):
    """A proxy on loopback that passes every byte on, and so adds no header that would give it away."""

    async def pipe(reader, writer):
        while chunk := await reader.read(2**16):
            writer.write(chunk)
        writer.close()

    async def connect(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("localhost", int(url.rpartition(":")[2]))
        await asyncio.gather(pipe(reader, far_writer), pipe(far_reader, writer), return_exceptions=True)

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    server = asyncio.run_coroutine_threadsafe(asyncio.start_server(connect, "127.0.0.1", 0), loop).result()
    yield f"http://localhost:{server.sockets[0].getsockname()[1]}"
    loop.call_soon_threadsafe(server.close)


def assert_keeps_nothing_and_says_so(tab):
    expect(tab.page.get_by_test_id("stSidebar")).to_contain_text("Not saved")
    assert all(cookie["expires"] < 0 for cookie in tab.page.context.cookies())


def test_a_server_for_a_room_writes_nothing_and_tells_its_visitors_to_save(
    browser, settings, tickets, tmp_path
):
    with serve((*APP, "--server.address", "0.0.0.0", "--server.maxUploadSize", "5"), **settings) as server:
        tab = Tab(browser, server.url).use_file(tickets)
        assert_keeps_nothing_and_says_so(tab)
        expect(tab.page.get_by_test_id("stFileUploaderDropzone").first).to_contain_text("5MB")
        tab.download(tab.press("Workspace").control("download-workspace.cmlw").get_by_role("button"))
        expect(tab.reload().page.get_by_test_id("stSidebar")).not_to_contain_text("Not saved")
        tab.close()
    assert not (tmp_path / "projects").exists()


def test_a_visitor_who_comes_through_a_proxy_leaves_nothing_on_disk(browser, server, tickets):
    before = set(os.listdir(os.environ["CML_PROJECTS_DIR"]))
    with relay(server.url) as url:
        tab = Tab(browser, url).use_file(tickets)
        assert_keeps_nothing_and_says_so(tab)
        tab.close()
    assert set(os.listdir(os.environ["CML_PROJECTS_DIR"])) == before
