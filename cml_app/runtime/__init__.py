"""The server's cache, scheduler and warming."""

import threading

IMPORTING = threading.Lock()
"""Hold it while the numerical libraries load. Two threads that load them at once can deadlock."""
