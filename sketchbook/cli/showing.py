"""Puts a host before an audience: in the window, on the desk, or both."""

import gc
import logging
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TypeVar

from sketchbook.perform.host import Host
from sketchbook.window.java import NoDisplay, load_py5

log = logging.getLogger(__name__)
T = TypeVar("T")


def while_java_starts(work: Callable[[], T]) -> T:
    """Each takes about a second, and py5 must be imported on the main thread."""
    with ThreadPoolExecutor(1) as worker:
        result = worker.submit(work)
        with suppress(NoDisplay):
            load_py5()
        return result.result()


def present(
    host: Host,
    leaving: ExitStack,
    *,
    display: int,
    fullscreen: bool,
    desk: str | None,
    stats: Path | None,
) -> None:
    """Run until the show is over. `leaving` is closed as soon as it is."""
    window = None
    try:
        from sketchbook.window.window import Window

        window = Window(host, display, fullscreen)
    except NoDisplay as error:
        log.info("%s The show is on the desk instead; `sketchbook render` writes files.", error)
        desk = desk or ""
    if desk is not None:
        from sketchbook.desk import Desk

        served = Desk(host, desk)
        leaving.callback(served.close)
        log.info("Desk: %s\nPicture only: %s", served.url, served.picture_url)
    first, finishing = host.stage.index, threading.Lock()

    def finish() -> None:
        with finishing:
            leaving.close()
            if stats:
                host.stats.write(stats, host.stage.index - first)

    # After py5 is imported, or Java would take these over.
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda *_: host.stopping.set())
    host.tick()  # This may compile, so it comes before the window and the clock.
    # A kernel's thread should not wait 5 ms for the GIL, nor a frame for a sweep of the whole heap.
    sys.setswitchinterval(0.0005)
    gc.freeze()
    try:
        window.run(host.run, finish) if window else host.run()
    finally:
        finish()
