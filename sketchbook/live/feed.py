"""The host's end of one live picture: it keeps a reader running, and holds the frames in use."""

import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sketchbook import addresses, processes
from sketchbook.processes import SharedBuffer
from sketchbook.runner import feed_messages as fm

STUCK_SECONDS = 10
RESTART_SECONDS = 1


class Feed:
    """No method waits for the source, and any thread may call them."""

    def __init__(
        self, order: fm.Open, memory: SharedBuffer, keep: Callable[[int, bytes], None]
    ) -> None:
        self.trouble: fm.Trouble | None = None
        self._order, self._memory, self._keep = order, memory, keep
        self._newest: fm.Arrived | None = None
        self._taken: set[int] = set()
        self._link: Any = None
        self._process: subprocess.Popen[bytes] | None = None
        self._lock, self._closed = threading.RLock(), threading.Event()
        self._thread = threading.Thread(target=self._keep_reading, name="feed", daemon=True)
        self._thread.start()

    @property
    def has_news(self) -> bool:
        return self._newest is not None

    def take(self) -> fm.Arrived | None:
        """The newest frame, once. Its slot is the caller's until it is released."""
        with self._lock:
            arrived, self._newest = self._newest, None
        return arrived

    def compress(self, slot: fm.Slot, number: int) -> None:
        self._send(fm.Compress(slot, number))

    def release(self, slot: fm.Slot) -> None:
        with self._lock:
            self._taken.discard(slot.offset)
            self._send(fm.Release(slot.offset))

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            if self._process:
                self._process.kill()
        self._thread.join()

    def _send(self, message: object) -> None:
        with self._lock, suppress(OSError):
            if self._link:
                self._link.send(message)

    def _keep_reading(self) -> None:
        while True:
            with self._lock:
                if self._closed.is_set():
                    return
                process = self._start()
            with process, self._link as link:
                with suppress(EOFError, OSError):
                    while link.poll(STUCK_SECONDS):
                        self._receive(link.recv())
                process.kill()
                with self._lock:
                    self._link = None
            self.trouble = self.trouble or fm.Trouble("Nothing is arriving.", False)
            self._closed.wait(RESTART_SECONDS)

    def _start(self) -> subprocess.Popen[bytes]:
        self._process, self._link = processes.start_linked(
            "sketchbook.runner.feed", [self._memory.descriptor], stdout=subprocess.DEVNULL
        )
        # Not as an argument, which every user of the machine could read.
        address = addresses.logins.get(self._order.address, self._order.address)
        free = [offset for offset in self._order.free if offset not in self._taken]
        self._send(self._order._replace(address=address, free=free))
        return self._process

    def _receive(self, message: fm.Arrived | fm.Compressed | fm.Trouble) -> None:
        if isinstance(message, fm.Trouble):
            self.trouble = message
        elif isinstance(message, fm.Compressed):
            self._keep(message.number, message.jpeg)
        else:
            with self._lock:
                if self._newest:
                    self.release(self._newest.slot)
                self._newest, self.trouble = message, None
                self._taken.add(message.slot.offset)
