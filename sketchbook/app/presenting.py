"""Shows a host's frames in the window, on the desk, or both."""

import gc
import logging
import math
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypeVar

from sketchbook.live.host import Host
from sketchbook.window.java import NoDisplay, load_py5

log = logging.getLogger(__name__)
T = TypeVar("T")
CLOSING_SECONDS = 5
_ENDING = [
    each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
]


def while_java_starts(work: Callable[[], T]) -> T:
    """Each takes about a second, and py5 must be imported on the main thread."""
    result = Future[T]()

    def attempt() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    _on_signals(lambda: sys.exit(0))
    # A daemon, so that Ctrl-C gets out of a `setup` that never returns.
    (setup := threading.Thread(target=attempt, name="setup", daemon=True)).start()
    with suppress(NoDisplay):
        load_py5()
    while setup.is_alive():  # Windows would deliver no Ctrl-C during one long wait.
        setup.join(0.1)
    return result.result()


def _on_signals(handler: Callable[[], None]) -> None:
    for number in _ENDING:
        signal.signal(number, lambda *_: handler())


def _stop_on_signals(stop: Callable[[], None]) -> None:
    """Python runs handlers only on the main thread, which on macOS py5 keeps in native code. So a
    thread of our own is woken instead. A signal long after the first gives up on ending in good order.
    """
    reader, writer = socket.socketpair()
    writer.setblocking(False)

    def listen() -> None:
        first = math.inf
        with reader, writer:
            while True:
                if reader.recv(1)[0] in _ENDING:
                    first = min(first, time.monotonic())
                    if time.monotonic() - first > CLOSING_SECONDS:
                        os._exit(1)
                    stop()

    signal.set_wakeup_fd(writer.fileno())
    _on_signals(lambda: None)
    threading.Thread(target=listen, name="signals", daemon=True).start()


def present(
    host: Host,
    leaving: ExitStack,
    *,
    display: int,
    fullscreen: bool,
    corners: str | None,
    desk: str | None,
    stats: Path | None,
) -> None:
    """Run until the show is over. `leaving` is closed as soon as it is."""
    from wakepy import keep

    window = None
    try:
        from sketchbook.window.window import Window

        window = Window(host, display, fullscreen, corners)
    except NoDisplay as error:
        log.info("%s The show is on the desk instead; `sketchbook render` writes files.", error)
        desk = desk or ""
    if desk is not None:
        from sketchbook.desk import Desk

        served = Desk(host, desk)
        leaving.callback(served.close)
        log.info("Desk: %s\nPicture only: %s", served.url, served.picture_url)
    first, finishing = host.index, threading.Lock()

    if stats:  # last of all, when a recording knows what it has lost
        rest, leaving = leaving, ExitStack()
        leaving.callback(lambda: host.stats.write(stats, host.index - first))
        leaving.push(rest)

    def finish() -> None:
        with finishing:
            leaving.close()

    _stop_on_signals(host.stopping.set)
    host.tick()  # This may compile, so it comes before the window and the clock.
    # A kernel's thread should not wait 5 ms for the GIL, nor a frame for a sweep of the whole heap.
    sys.setswitchinterval(0.0005)
    gc.freeze()
    gc.enable()
    try:
        with keep.presenting(on_fail="pass"):  # An hour without a key must not blank the projector.
            window.run(host.run, finish) if window else host.run()
    finally:
        finish()
