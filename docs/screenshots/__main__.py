"""Retake the manual's pictures: python -m docs.screenshots [health|lecture|tagged_text]..."""

import importlib
import os
import sys
import tempfile
from pathlib import Path

from tests.browser.driver import chromium, serve

HERE = Path(__file__).parent
names = sys.argv[1:] or [script.stem for script in sorted(HERE.glob("[a-z]*.py"))]
with tempfile.TemporaryDirectory() as projects:
    environment = {**os.environ, "CML_PROJECTS_DIR": projects}
    with serve(env=environment) as server, chromium() as browser:
        for name in names:
            importlib.import_module(f"docs.screenshots.{name}").take(
                browser, server.url, HERE.parent / "images"
            )
