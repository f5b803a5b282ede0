"""Reads one camera or stream, in a process of its own.

A driver that hangs or a decoder that crashes then costs the show nothing.
"""

import math
import queue
import threading
import time
from contextlib import suppress
from typing import Any, NoReturn

import av
import numpy as np

from sketchbook import processes
from sketchbook.errors import SketchbookError
from sketchbook.media import jpeg, streams
from sketchbook.media.video_colors import RgbaConverter
from sketchbook.processes import SharedBuffer
from sketchbook.runner.feed_messages import Arrived, Compress, Compressed, Open, Slot, Trouble

RETRY_SECONDS = 0.5


class FeedReader:
    """One thread decodes every frame. Another passes on only the newest, so no delay builds up."""

    def __init__(self, link: Any, memory: SharedBuffer) -> None:
        self._link, self._memory = link, memory
        self._order: Open = self._link.recv()
        self._free = queue.SimpleQueue[int]()
        for offset in self._order.free:
            self._free.put(offset)
        self._newest: av.VideoFrame | None = None
        self._has_news, self._sending = threading.Event(), threading.Lock()

    def serve(self) -> NoReturn:
        for work in (self._decode, self._answer):
            threading.Thread(target=work, daemon=True).start()
        converter, passed = RgbaConverter(quick=True), None
        while True:
            offset = self._free.get()
            while (frame := self._newest) is passed or frame is None:
                self._has_news.wait()
                self._has_news.clear()
            slot, passed, content = Slot(offset, self._size_for(frame)), frame, b""
            pixels = converter(frame, slot.size)
            if self._order.exact:
                pixels = jpeg.expanded(content := jpeg.compressed(np.ascontiguousarray(pixels)))
            slot.pixels(self._memory)[:] = pixels
            self._send(Arrived(slot, content))

    def _size_for(self, frame: av.VideoFrame) -> tuple[int, int]:
        (width, height), room = self._order.canvas, self._order.slot_bytes // 4
        covering = max(width / frame.width, height / frame.height)
        scale = min(1, covering, 0.9 * math.sqrt(room / (frame.width * frame.height)))
        cols = min(max(round(frame.width * scale), 2), room // 2)
        return cols, min(max(round(frame.height * scale), 2), room // cols)

    def _decode(self) -> None:
        address = self._order.address
        try:
            streams.check(address)
        except SketchbookError as error:
            while True:
                self._send(Trouble(str(error), True))
                time.sleep(RETRY_SECONDS)
        while True:
            cause = "Nothing is arriving."
            try:
                for self._newest in streams.frames(address):
                    self._has_news.set()
            except SketchbookError as error:
                cause = str(error)
            self._send(Trouble(cause, False))
            time.sleep(RETRY_SECONDS)

    def _answer(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                if isinstance(message := self._link.recv(), Compress):
                    content = jpeg.compressed(message.slot.pixels(self._memory))
                    self._send(Compressed(message.number, content))
                else:
                    self._free.put(message.offset)

    def _send(self, message: Arrived | Compressed | Trouble) -> None:
        with self._sending, suppress(OSError):  # The host has gone, and this process goes with it.
            self._link.send(message)


if __name__ == "__main__":
    link, (memory,), _ = processes.join_parent()
    FeedReader(link, SharedBuffer(memory)).serve()
