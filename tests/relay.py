"""A forwarded port on loopback, whose link can be cut without either end being told."""

import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from select import select
from urllib.parse import urlsplit


@contextmanager
def relayed(url):
    """The same address through the relay, and an event that holds back all bytes while it is set."""
    port, cut, over = urlsplit(url).port, threading.Event(), threading.Event()

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as far:
                other = {far: self.request, self.request: far}
                while not over.is_set():
                    for end in select(list(other), [], [], 0.02)[0]:
                        while cut.is_set() and not over.is_set():
                            time.sleep(0.02)
                        if not (data := end.recv(65536)):
                            return
                        other[end].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.02,)).start()
        try:
            yield url.replace(f"127.0.0.1:{port}", f"localhost:{relay.server_address[1]}"), cut
        finally:
            over.set()
            relay.shutdown()
