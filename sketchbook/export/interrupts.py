"""Ctrl-C and SIGTERM during a render, which work even inside a sketch that never returns."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

INTERRUPTED = 130
GRACE_SECONDS = 2
"""How long a sketch has to finish its tick after Ctrl-C."""


def on_signals(handler: Callable[..., object]) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), handler)


@contextmanager
def interruptible(stop: Callable[[], None]) -> Iterator[threading.Event]:
    """Ctrl-C and SIGTERM set the event; the body answers with KeyboardInterrupt, and `stop` is called.

    A body that does not answer, as in a sketch's endless loop, is abandoned. That may be compiled
    code, in which Python runs no handler, so the signal is awaited on a socket.
    """
    interrupted, left = threading.Event(), threading.Event()
    receiver, sender = socket.socketpair()

    def watch() -> None:
        with receiver:
            if receiver.recv(1):
                interrupted.set()
            if not left.wait(GRACE_SECONDS):
                try:
                    stop()
                finally:
                    os._exit(INTERRUPTED)

    sender.setblocking(False)
    signal.set_wakeup_fd(sender.fileno(), warn_on_full_buffer=False)
    on_signals(lambda *_: None)
    threading.Thread(target=watch, name="interrupts", daemon=True).start()
    try:
        yield interrupted
    except KeyboardInterrupt:
        left.set()
        stop()
        sys.exit(INTERRUPTED)
    finally:
        left.set()
        signal.set_wakeup_fd(-1)
        sender.close()
