"""The server's cache, scheduler and warming."""
