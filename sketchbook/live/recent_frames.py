"""The last minute of a show's live pictures, for a clip. They are in files without a name."""

import math
import os
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO

import msgspec

from sketchbook.storage.kept_inputs import KeptFrame

FILE_SECONDS = 5


class RecentFrames:
    """Any thread may use it. `in_use` gives the numbers of the frames that are on show."""

    def __init__(self, seconds: float, in_use: Callable[[], set[int]]) -> None:
        self._seconds, self._in_use = seconds, in_use
        self._files: list[tuple[float, IO[bytes]]] = []
        self._lines: dict[int, bytes] = {}
        self._lock = threading.Lock()

    def add(self, number: int, jpeg: bytes) -> None:
        line, now = msgspec.json.encode(KeptFrame(number, jpeg)) + b"\n", time.monotonic()
        with self._lock, suppress(OSError):  # On a full disk, a clip holds the frame before.
            in_use = self._in_use()
            self._lines = {n: held for n, held in self._lines.items() if n in in_use}
            self._lines[number] = line
            if not self._files or now - self._files[-1][0] > FILE_SECONDS:
                while self._files[1:] and now - self._files[1][0] > self._seconds:
                    self._files.pop(0)[1].close()
                self._files.append((now, tempfile.TemporaryFile(buffering=0)))  # noqa: SIM115
                # A stalled source's frame, or a still, outlasts the file that it was first in.
                line = b"".join(self._lines.values())
            if self._files[-1][1].write(line) != len(line):
                self._files[-1] = -math.inf, self._files[-1][1]  # Nothing may follow half a line.

    def descriptors(self) -> list[int]:
        """The caller's own, to close."""
        with self._lock:
            return [os.dup(file.fileno()) for _, file in self._files]
