"""What `st.App` is given: the process's own settings, warming up, the timer that frees memory, the cookie.

Whatever concerns the whole process is set here, once, and never from a visitor's thread.
"""

import asyncio
import gc
import sys
import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cml_app import navigation
from cml_app.runtime import IMPORTING, locality, streamlit_internals, visitors

_LONGEST_COOKIE_SECONDS = 400 * 24 * 3600  # browsers allow no more
_SWEEP_SECONDS = min(15.0, max(visitors.KEEP_SECONDS / 4, 0.5))


def load_libraries() -> None:
    """Import the numerical libraries. They take seconds, so this waits until the server is up.

    The Start page comes first. Its chart needs few of them, and does not wait for the rest.
    """
    navigation.module("start")
    with IMPORTING:
        import cml_app.warming  # noqa: F401


def _start_up() -> None:
    # What imports make lasts for good, so no collection need look through it, now or during a click.
    gc.disable()
    try:
        load_libraries()
    finally:
        gc.freeze()
        gc.enable()
    from joblib import cpu_count
    from threadpoolctl import threadpool_limits

    from cml_app import warming
    from cml_app.runtime import scheduler

    # The scheduler shares out the cores. BLAS's own threads would compete with it.
    allowed = threadpool_limits(1, "blas").get_original_num_threads()["blas"]
    scheduler.SCHEDULER.cores = min(cpu_count(), allowed or cpu_count())
    warming.warm_samples()


def free_memory() -> bool:
    """Drop what belongs to browsers that have expired. Returns whether there were results among it."""
    remaining = visitors.expire()
    cache = sys.modules.get("cml_app.runtime.cache")
    # Until the libraries have loaded there is no cache, and the event loop must not wait for them.
    return hasattr(cache, "PRIVATE") and cache is not None and cache.PRIVATE.keep_only(remaining) > 0


async def _sweep() -> None:
    while True:
        await asyncio.sleep(_SWEEP_SECONDS)
        if any([free_memory(), streamlit_internals.close_expired_sessions()]):
            gc.collect()


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    streamlit_internals.forbid_address_lookups()
    # NumPy gives up the interpreter at every call, and waits this long to get it back from plain Python.
    sys.setswitchinterval(0.001)
    threading.Thread(target=_start_up, name="cml-warm", daemon=True).start()
    sweeping = asyncio.create_task(_sweep())
    yield
    sweeping.cancel()


def _with_headers(app: ASGIApp, scripts: Sequence[str]) -> ASGIApp:
    """Name, with a page, the scripts to fetch at once, and give a new browser a cookie until it quits."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html"):
                    headers.append("Link", ", ".join(f"<{path}>; rel=modulepreload" for path in scripts))
                    if visitors.COOKIE not in HTTPConnection(scope).cookies:
                        secure = "; Secure" if scope["scheme"] == "https" else ""
                        cookie = f"{visitors.COOKIE}={visitors.new_token()}"
                        headers.append("Set-Cookie", f"{cookie}; Path=/; HttpOnly; SameSite=Lax{secure}")
            elif message["type"] == "websocket.accept":
                _make_cookie_last(HTTPConnection(scope), message)
            await send(message)

        await app(scope, receive, send_with_headers)

    return serve


def _make_cookie_last(connection: HTTPConnection, message: Message) -> None:
    """Let the person at the machine find their work again after a restart of the browser."""
    token = connection.cookies.get(visitors.COOKIE)
    if visitors.is_token(token) and locality.is_local_request(connection.headers):
        cookie = (
            f"{visitors.COOKIE}={token}; Path=/; HttpOnly; SameSite=Lax; Max-Age={_LONGEST_COOKIE_SECONDS}"
        )
        message["headers"] = [*(message.get("headers") or ()), (b"set-cookie", cookie.encode())]


def middleware(scripts: Sequence[str]) -> list[Middleware]:
    return [Middleware(_with_headers, scripts)]
