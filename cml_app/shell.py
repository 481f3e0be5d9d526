"""What surrounds every page: the menu, the title, the sidebar, the address and errors.

The numerical libraries take seconds to load, so they are imported only once the frame is drawn.
"""

import json
import logging
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import streamlit as st

from cml_app import navigation
from cml_app.runtime import waiting
from cml_app.session import long_fits, url_state

_ASSETS = Path(__file__).parent / "assets"
_STYLE = f"<style>{(_ASSETS / 'style.css').read_text(encoding='utf-8')}</style>"
_SCRIPT = (_ASSETS / "page.js").read_text(encoding="utf-8")

_log = logging.getLogger(__name__)
# Two threads that start importing the same packages at different ends can deadlock.
_importing = threading.Lock()


def _load_libraries() -> None:
    with _importing:
        import cml_app.runtime.warming  # noqa: F401


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    def warm() -> None:
        _load_libraries()
        from cml_app.runtime import warming

        warming.warm_samples()

    threading.Thread(target=warm, name="cml-warm", daemon=True).start()
    yield


def show_error(error: Exception) -> bool:
    """A fault of the app's own. Its traceback goes to the server's log, not to the visitor."""
    _log.error("A page failed", exc_info=error)
    st.error(
        f"Something went wrong in the app ({type(error).__name__}). Your data is still here: change a "
        "setting or open another page. The details are in the terminal where the app was started.",
        icon=":material/bug_report:",
    )
    return True


def run() -> None:
    # The browser would fetch a Material icon for its tab from Google.
    st.set_page_config(page_icon=_ASSETS / "icon.svg", layout="wide", initial_sidebar_state=250)
    url_state.begin_run()
    menu_position = "sidebar" if url_state.get("lesson") is None else "hidden"
    page = st.navigation(navigation.menu(), position=menu_position, expanded=True)  # type: ignore[arg-type]
    name = page.url_path or "start"
    info = navigation.PAGES[name]
    st.set_page_config(page_title=f"{info.title} · CML Explorer")
    st.logo(str(_ASSETS / "logo.svg"), size="large")
    st.html(_STYLE)
    if info.question:
        st.html(f'<div class="page-title"><h1>{info.title}</h1><p>{info.question}</p></div>')

    _load_libraries()
    from cml_app import sidebar
    from cml_app.lessons import course, panel
    from cml_app.session import datasets

    with waiting.banner():
        place = course.follow(name)
        sidebar.settle_data(info.sample)
        if place:
            with st.sidebar, _contained():
                panel.draw(*place)
        with st.container(key="page"), _contained():
            navigation.module(name).show()
        if not place and info.listed:
            # After the page, which may have changed the data.
            with st.sidebar, _contained():
                sidebar.data_picker()
    _write_address(name, "" if datasets.is_upload() else url_state.query())


@contextmanager
def _contained() -> Iterator[None]:
    """A failure in one part leaves the rest of the screen working."""
    from cml_app.ui.widgets import friendly_errors

    try:
        with friendly_errors():
            yield
    except long_fits.LongFit as fit:
        long_fits.offer(fit)
    except Exception as error:
        show_error(error)


def _write_address(name: str, query: str) -> None:
    """Done in the browser, because `st.query_params` would add a history entry for every click."""
    st.session_state["_address"] = f"/{name}?{query}"
    runs = st.session_state["_runs"] = st.session_state.get("_runs", 0) + 1
    with st.container(key="script"):
        call = f"settle({runs}, {json.dumps(query)})"
        st.html(f"<script>(() => {{{_SCRIPT}\n{call}}})()</script>", unsafe_allow_javascript=True)
