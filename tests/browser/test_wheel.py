import os
import subprocess
import sys

import pytest

from tests.browser.driver import ROOT, Tab, serve

pytestmark = pytest.mark.browser


def test_the_installed_wheel_serves_its_samples_from_elsewhere(browser, tmp_path):
    site = tmp_path / "site"
    offline = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "--target", site, ROOT], check=True)
    elsewhere = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site), "CML_WARM": "0"}}
    where = [sys.executable, "-c", "import cml_app, cml_core; print(cml_app.__file__, cml_core.__file__)"]
    assert subprocess.check_output(where, text=True, **elsewhere).count(str(site)) == 2

    course = site / "cml_core" / "sample_data" / "course"
    command = [sys.executable, site / "bin" / "cml-explorer", "app", "--course", course]
    with serve(command, **elsewhere) as server:
        tab = Tab(browser, server.url).open()
        assert tab.page.locator(".main-svg").get_by_text("hiking").count()
        assert tab.page.get_by_text("This course").count()
        tab.go("Playground").page.locator(".playground .handle").first.wait_for()
        tab.close()
        assert "Network URL" not in server.log.read_text()  # the packaged settings keep it on localhost
