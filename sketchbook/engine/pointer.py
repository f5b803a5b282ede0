"""Gathers the pointer's events into what one tick sees."""

import numpy as np

from sketchbook.events import Move
from sketchbook.sketch import Pointer


class PointerTracker:
    """However many moves come within a tick, it sees one stroke, and misses no click."""

    def __init__(self, centre: tuple[float, float]) -> None:
        self._place = self._start = self._end = centre
        self._down = self._touched = self._pressed = False
        self.wheel, self._button = 0.0, 0

    def move(self, event: Move) -> None:
        self._place = event.x, event.y
        if event.down and not self._down:
            self._start, self._pressed, self._button = self._place, True, event.button
        if event.down or self._down:
            self._end, self._touched = self._place, True
        self._down = event.down

    def take(self) -> Pointer:
        """A click that was over within the tick still counts as down for it."""
        end = self._end if self._touched else self._place
        down = self._touched or self._down
        pointer = Pointer(
            np.array(end), np.array(self._start), down, self._pressed, self.wheel, self._button
        )
        self._start, self._touched, self._pressed, self.wheel = self._place, False, False, 0.0
        return pointer
