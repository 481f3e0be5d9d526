"""`cml-explorer`, confined to this machine: it listens on loopback, and any other contact is refused."""

import socket
import sys

LOOPBACK = ("127.0.0.1", "::1", "localhost")


def refuse_other_hosts(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host not in (*LOOPBACK, "0.0.0.0"):
        print("CONTACT REFUSED:", host, flush=True)
        raise OSError("This test is offline.")


if __name__ == "__main__":  # pytest imports this file too, looking for doctests
    from cml_app.cli import main

    bind = socket.socket.bind
    socket.socket.bind = lambda self, address: bind(self, (LOOPBACK[0], address[1]))
    sys.addaudithook(refuse_other_hosts)
    main()
