"""What surrounds every page: the menu, the title, the sidebar, the address and errors.

The numerical libraries take seconds to load, so they are imported only once the frame is drawn.
"""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from cml_app import navigation, server
from cml_app.runtime import streamlit_internals, visitors
from cml_app.session import EndOfPage, url_state
from cml_app.ui import chart_files
from cml_app.ui.text import literal
from cml_core.wording import listing

_ASSETS = Path(__file__).parent / "assets"
_STYLE = f"<style>{(_ASSETS / 'style.css').read_text(encoding='utf-8')}</style>"
_SCRIPT = (_ASSETS / "page.js").read_text(encoding="utf-8")
_ESCAPED_LESS_THAN = r"\u003c"

_log = logging.getLogger(__name__)


def show_error(error: Exception) -> bool:
    """Report a fault of the app's own. Its traceback goes to the server's log, not to the visitor."""
    _log.error("A page failed", exc_info=error)
    st.error(
        f"Something went wrong in the app ({type(error).__name__}). Your data is still here: change a "
        "setting or open another page. The details are in the terminal where the app was started.",
        icon=":material/bug_report:",
    )
    return True


APP_OPTIONS: dict[str, Any] = {
    "lifespan": server.lifespan,
    "routes": chart_files.ROUTES,
    "middleware": server.middleware([f"{chart_files.FOLDER}/{name}.js" for name in ("plotly", "chart")]),
    "on_script_error": show_error,
}


def run() -> None:
    # The browser would fetch a Material icon for its tab from Google.
    st.set_page_config(page_icon=_ASSETS / "icon.svg", layout="wide", initial_sidebar_state=250)
    if url_state.begin_run():
        st.session_state["_has_expired"] = _has_expired()
    link = st.query_params.to_dict() if streamlit_internals.is_history_navigation() else None
    menu_position = "sidebar" if url_state.get("lesson") is None else "hidden"
    page = st.navigation(navigation.menu(), position=menu_position, expanded=True)  # type: ignore[arg-type]
    name = page.url_path or "start"
    info = navigation.PAGES[name]
    if name != url_state.view().page:
        url_state.withdraw_suggestions()
    st.set_page_config(page_title=f"{info.title} · CML Explorer")
    st.logo(str(_ASSETS / "logo.svg"), size="large")
    st.html(_STYLE)
    # The browser reads plotly.js while the server is busy with the page.
    _run_script("charts", f'import(new URL("{chart_files.FOLDER}/chart.js", location.href))')
    if info.question:
        st.html(f'<div class="page-title"><h1>{info.title}</h1><p>{info.question}</p></div>')

    may_be_lesson = link is not None or url_state.get("lesson") is not None
    if name == "start" and not may_be_lesson:
        navigation.module(name)  # which loads the libraries itself, after its chart
    else:
        server.load_libraries()
    from cml_app import sidebar
    from cml_app.runtime import waiting
    from cml_app.session import autosave
    from cml_app.ui import keeping

    with waiting.banner():
        place = None
        if may_be_lesson:
            from cml_app.lessons import course, panel

            if link is not None:
                course.return_to(name, link)
            place = course.follow(name)
        if st.session_state.pop("_has_expired", False):
            keeping.expired(is_on_start=name == "start")
        sidebar.settle_data(info.sample)
        # Before the page, which may take long or be interrupted, and again after it.
        with _contained():
            autosave.save()
        alerts = st.container()
        beside_page = panel.beside_page(name, *place) if place else nullcontext()
        with _contained(), beside_page, st.container(key="page"), _contained():
            navigation.module(name).show()
        if mistakes := _mistakes_in_link():
            alerts.warning(literal(mistakes), icon=":material/link_off:")
        query = sidebar.public_settings()
        with alerts, _contained():
            autosave.save()
            keeping.alerts()
        if not place and info.listed:
            # After the page, which may have changed the data.
            with st.sidebar, _contained():
                sidebar.draw()
    _write_address(name, query, step=f"{place[0].key} {place[1]}" if place else "")


def _mistakes_in_link() -> str:
    """Say, once, what the page has made no use of in the link that began this visit."""
    view = url_state.view()
    mistakes = [f"In this link, {mistake}" for mistake in view.mistakes]
    refused = [
        key for key, value in view.link.items() if key in view.refused and view.settings.get(key) == value
    ]
    if refused:
        settings = listing([f"{key}={view.link.pop(key)}" for key in refused])
        mistakes.append(f"This page does not offer {settings}, so it shows the nearest or the usual value.")
    view.mistakes = []
    return " ".join(mistakes)


@contextmanager
def _contained() -> Iterator[None]:
    """Keep a failure in one part from the rest of the screen."""
    from cml_app.ui.widgets import friendly_errors

    try:
        with friendly_errors():
            yield
    except EndOfPage:
        pass
    except Exception as error:
        show_error(error)


def _work_cookie() -> str:
    """Name the cookie that says only that this browser has had work here, so that its expiry can be told."""
    return f"cml_has_work_{st.get_option('server.port')}"


def _has_work() -> bool:
    tab = visitors.current_tab()
    return tab is not None and tab.browser.size > 0


def _has_expired() -> bool:
    return st.context.cookies.get(_work_cookie()) == "1" and not _has_work()


def _write_address(name: str, query: dict[str, str], step: str) -> None:
    """Write the address in the browser, since `st.query_params` adds a history entry for every click."""
    url_state.view().page = name
    url_state.view().query = query
    runs = st.session_state["_runs"] = st.session_state.get("_runs", 0) + 1
    cookie = f"{_work_cookie()}={_has_work():d}"
    call = json.dumps(
        {
            "runs": runs,
            "query": urlencode(query),
            "step": step,
            "cookie": cookie,
            "pages": list(navigation.PAGES),
        }
    )
    _run_script("settle", f"{_SCRIPT}\nsettle({call.replace('<', _ESCAPED_LESS_THAN)})")


def _run_script(name: str, script: str) -> None:
    with st.container(key=f"script-{name}"):
        st.html(f"<script>(() => {{{script}}})()</script>", unsafe_allow_javascript=True)
