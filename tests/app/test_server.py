"""Rules that hold for the whole process."""

import http.client
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from cml_app.cli import main
from cml_app.navigation import SITE
from cml_app.runtime import streamlit_internals
from cml_app.session import method_choice
from tests.browser.driver import PATIENCE_SECONDS, serve


def test_the_first_chart_needs_none_of_the_slow_libraries():
    script = (
        "import sys; from cml_app import navigation, shell, sidebar; "
        "navigation.module('start')._demonstration(1); "
        "sys.exit(sorted({'sklearn', 'scipy.stats', 'networkx'} & set(sys.modules)) or 0)"
    )
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=SITE)
    assert ran.returncode == 0, ran.stderr


@pytest.fixture
def served(monkeypatch):
    """The arguments that Streamlit would have been started with."""
    calls = []
    monkeypatch.setattr(streamlit_internals, "run_command", calls.append)
    monkeypatch.setattr(method_choice, "OWN_METHODS", {})
    return calls


def test_the_apps_own_flags_are_taken_and_the_rest_go_to_streamlit(served):
    assert main(["app", "--server.port", "8600", "--method", "sklearn.tree.DecisionTreeClassifier"]) == 0
    assert served[0][2:] == ["--server.port", "8600"]
    assert [type(spec.estimator).__name__ for spec in method_choice.OWN_METHODS.values()] == [
        "DecisionTreeClassifier"
    ]


def test_a_mistake_in_a_method_or_a_course_is_reported_before_serving(served, tmp_path, capsys):
    (tmp_path / "first.toml").write_text("version = 1\ntitel = 'First'\n")
    assert main(["app", "--course", str(tmp_path)]) == main(["app", "--method", "absent.Model"]) == 1
    errors = capsys.readouterr().err
    assert "first.toml, line 2" in errors and "Cannot make absent.Model" in errors and not served


@pytest.fixture(scope="module")
def room():
    """The command for a room, as the manual gives it."""
    manual = (SITE / "docs" / "classroom.md").read_text(encoding="utf-8")
    words = re.search(r"^cml-explorer (app .*0\.0\.0\.0.*)", manual, re.M)[1].split()
    direct = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    command = [sys.executable, Path(__file__).with_name("serve_offline.py"), *words]
    with serve(command, env=direct | {"CML_WARM": "0", "PYTHONUNBUFFERED": "1"}) as server:
        yield server


def get(server, path, headers=()):
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=PATIENCE_SECONDS)
    connection.request("GET", path, headers=dict(headers))
    return connection.getresponse()


def test_serving_a_room_contacts_no_outside_host_and_prints_no_public_address(room):
    through_a_proxy = {
        "Origin": "https://school.test",
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
    }
    assert get(room, "/_stcore/stream", through_a_proxy).status == 403
    deadline = time.monotonic() + PATIENCE_SECONDS
    while "URL" not in (log := room.log.read_text()) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert "CONTACT" not in log
    assert re.findall(r"(\w* ?URL): http://([^:]+)", log) == [(" URL", "localhost")]


def test_each_browser_gets_a_cookie_of_its_own_that_scripts_cannot_read(room):
    first, second = (get(room, path).getheader("Set-Cookie") for path in ("/", "/compare"))
    assert first != second and "HttpOnly" in first and "HttpOnly" in second
    assert get(room, "/", {"Cookie": first.partition(";")[0]}).getheader("Set-Cookie") is None
