import re
from concurrent.futures import Future
from pathlib import Path
from unittest.mock import patch
from urllib.parse import urlencode

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from cml_app.navigation import SITE
from cml_app.runtime import visitors
from cml_app.session import datasets
from cml_app.session.url_state import View
from tests.app.figures import figures_in


class Visit:
    """One visitor's session. `app` is its AppTest; every step fails on a fault of the app."""

    def __init__(self, page, settings, cookies=None):
        self.cookies = cookies or {visitors.COOKIE: visitors.new_token()}
        self.app = AppTest.from_file(str(Path(__file__).with_name("entry.py")), default_timeout=300)
        self.app.query_params.update({key: str(value) for key, value in settings.items()})
        with patch.object(type(st.context), "url", f"http://localhost/{page}"):
            self.run()
        if page != "start":
            self.go(page)

    def reload(self):
        """Close this tab, and return a new session of the same browser at its address."""
        self.tab.session = None
        return Visit(self.view.page, self.view.query, self.cookies)

    def run(self):
        """With every section open."""
        expander = st.expander
        opened = patch.object(
            st, "expander", lambda label, expanded=True, **more: expander(label, expanded, **more)
        )
        with patch.object(type(st.context), "cookies", self.cookies), opened:
            self.app.run()
        assert not self.app.exception, self.app.exception[0].stack_trace
        assert not [error for error in self.errors if "Something went wrong" in error]
        return self

    def go(self, page):
        self.app.switch_page(str(SITE / "pages" / f"{page}.py"))
        return self.run()

    def set(self, settings=(), **more):
        """Change settings of the view, as their controls would."""
        changes = {key: str(value) for key, value in dict(settings, **more).items()}
        self.settings.update(changes)
        return self.run()

    def click(self, key):
        self.app.button(key=key).click()
        return self.run()

    def call(self, function, *args, **kwargs):
        """Call it in this session, before its next run, and return or raise what it does."""
        outcome = Future()

        def call():
            try:
                outcome.set_result(function(*args, **kwargs))
            except Exception as error:
                outcome.set_exception(error)

        self.app.session_state["call for the test"] = call
        self.run()
        return outcome.result(0)

    def upload(self, data, **extra):
        """Hand over a Dataset, as the Data page would."""
        self.call(datasets.use_upload, data, **extra)
        return self

    @property
    def tab(self):
        return self.app.session_state["_tab"]

    @property
    def view(self):
        return self.tab.states[View]

    @property
    def settings(self):
        return self.view.settings

    @property
    def address(self):
        return f"/{self.view.page}?{urlencode(self.view.query)}"

    @property
    def errors(self):
        return [as_shown(error.value) for error in self.app.error]

    @property
    def text(self):
        return "\n".join(as_shown(part.value) for part in [*self.app.markdown, *self.app.caption])

    def sentence(self, key="main"):
        return as_shown(self.app.get_by_key(f"sentence-{key}").markdown[0].value)

    def numbers(self):
        """The numbers in the page's sentence, as written."""
        return re.findall(r"[-+]?\d+(?:[.,]\d+)*%?", self.sentence())

    def stressed(self):
        """The names that the page's sentence sets in bold."""
        markdown = self.app.get_by_key("sentence-main").markdown[0].value
        return [as_shown(name) for name in re.findall(r"\*\*(.+?)\*\*", markdown)]

    def figure(self, key):
        return figures_in(self.app.get_by_key(f"figure-{key}"))[0]

    def run_python(self):
        """Run the page's snippet and return its variables."""
        variables = {}
        exec(self.app.get_by_key("python").code[0].value, variables)
        return variables


def as_shown(markdown):
    """Without escapes and the marks for bold."""
    return re.sub(r"\\(.)|\*\*|\u2060", r"\1", markdown)


@pytest.fixture
def visit():
    """`visit("mean_field", data="digits", row=3)` opens a page as that link would."""
    yield lambda page="start", settings=(), **more: Visit(page, dict(settings, **more))
    for browser in list(visitors._browsers.values()):
        visitors.forget(browser)
