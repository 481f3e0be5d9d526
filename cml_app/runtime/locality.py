"""Whether a visitor is the person at this machine. Only their work is written to its disk."""

from collections.abc import Mapping
from urllib.parse import urlsplit

import streamlit as st

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_PROXY_HEADERS = ("forwarded", "via", "x-real-ip", "x-forwarded-")


def is_local_request(headers: Mapping[str, str]) -> bool:
    """Judge a WebSocket's opening request. Its Origin is the page's own address, whatever a proxy says."""
    if not {st.get_option("server.address"), st.get_option("browser.serverAddress")} <= set(_LOOPBACK):
        return False
    named = {name.lower(): value for name, value in headers.items()}
    if any(name.startswith(_PROXY_HEADERS) for name in named):
        return False
    port = st.get_option("server.port")
    own = {f"[{host}]:{port}" if ":" in host else f"{host}:{port}" for host in _LOOPBACK}
    return named.get("host") in own and urlsplit(named.get("origin", "")).netloc in own


def is_local() -> bool:
    return is_local_request(st.context.headers)
