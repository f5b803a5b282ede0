"""Carries frames from the show's thread to the window's, scaled to fit."""

from __future__ import annotations

import threading
import time
from collections import deque
from typing import Any, NamedTuple

import numpy as np

from sketchbook.ports import Frame
from sketchbook.storage.corner_files import Quad
from sketchbook.window.java import draw_on, opaque_image, raster, shared_with_java

BUFFERS = 3
CATCH_UP = 0.96


class Fit(NamedTuple):
    """Where the picture lies in the window. It keeps its shape, with black around it."""

    left: int
    top: int
    width: int
    height: int

    @classmethod
    def of(cls, picture: tuple[int, int], window: tuple[int, int]) -> Fit:
        scale = min(window[0] / picture[0], window[1] / picture[1])
        width, height = (max(round(side * scale), 1) for side in picture)
        return cls((window[0] - width) // 2, (window[1] - height) // 2, width, height)


class _Image(NamedTuple):
    size: tuple[int, int]
    image: Any
    """Java's own, so that the window shows it without another copy."""


class Screen:
    """A short queue of Java images. The show's thread fills it, and the window's empties it."""

    def __init__(self, window: tuple[int, int], dt: float) -> None:
        self.window, self._dt, self._shown_at = window, dt, 0.0
        self._changed = threading.Condition()
        self._waiting: deque[_Image] = deque()
        self._free: list[_Image] = []
        self._showing: _Image | None = None
        self._scaled = np.zeros((0, 0), np.uint32)

    @property
    def behind(self) -> bool:
        return bool(self._waiting)

    def offer(self, frame: Frame, quad: Quad | None = None) -> None:
        """On the show's thread. If the window is behind, the oldest waiting frame is dropped."""
        size = self.window
        with self._changed:
            self._free = [spare for spare in self._free if spare.size == size]
            full = len(self._waiting) >= BUFFERS
            spare = self._free.pop() if self._free else self._waiting.popleft() if full else None
        if spare is None or spare.size != size:
            spare = _Image(size, opaque_image(size))
        if quad or frame.shape != size[::-1]:
            from sketchbook.window.scaling import project_into, scale_into

            if self._scaled.shape != size[::-1]:
                self._scaled = np.zeros(size[::-1], np.uint32)
            if quad:
                project_into(self._scaled, frame, quad)
            else:
                scale_into(self._scaled, frame)
            frame = self._scaled
        shared_with_java(frame).get(raster(spare.image))
        with self._changed:
            self._waiting.append(spare)
            self._changed.notify()

    def show(self, sketch: Any) -> bool:
        """On the window's thread: wait a moment for a frame. If one came, the sketch draws on it."""
        self.window = sketch.width, sketch.height
        with self._changed:
            if not self._changed.wait_for(lambda: self._waiting, 0.05):
                return False
            picture = self._waiting.popleft()
        self._pace()
        if picture.size == self.window:
            draw_on(sketch, picture.image)
            before, self._showing = self._showing, picture
            with self._changed:
                self._free += filter(None, [before])
        return picture.size == self.window

    def _pace(self) -> None:
        """Frames take uneven times to make. After a late one, the lag is worked off gently."""
        if not self._waiting:
            time.sleep(max(self._shown_at + CATCH_UP * self._dt - time.perf_counter(), 0))
        self._shown_at = time.perf_counter()
