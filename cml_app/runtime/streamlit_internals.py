"""Every use of Streamlit beyond its public interface. After an upgrade, look here first."""

from collections.abc import Iterable
from typing import Any

from streamlit import net_util, runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx


def run_command(arguments: list[str]) -> None:
    """Run `streamlit ARGUMENTS`, in this process."""
    from streamlit.web.cli import main

    main(arguments, prog_name="streamlit")


def session_id() -> str | None:
    """Find the session whose page this thread is running, if any."""
    context = get_script_run_ctx(suppress_warning=True)
    return context.session_id if context else None


def is_connected(session: str) -> bool:
    return not runtime.exists() or bool(runtime.get_instance().is_active_session(session))


def is_history_navigation() -> bool:
    """Tell whether the browser's Back or Forward caused this run."""
    context = get_script_run_ctx()
    return context is not None and context.is_history_navigation


def release_uploads(files: Iterable[Any]) -> None:
    """Free the files of an abandoned uploader, which Streamlit would keep until the session ends."""
    context: Any = get_script_run_ctx()
    for file in files:
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)


def close_expired_sessions() -> int:
    """Close old sessions, as Streamlit does only when a later one disconnects. Call it on the event loop."""
    manager: Any = runtime.get_instance()._session_mgr
    expired = manager._session_storage._cache.expire()
    for _, info in expired:
        info.session.shutdown()
    return len(expired)


def forbid_address_lookups() -> None:
    """Stop Streamlit asking outside hosts for this machine's addresses, as it would behind a proxy."""
    module: Any = net_util
    module.get_external_ip = module.get_internal_ip = lambda: None
