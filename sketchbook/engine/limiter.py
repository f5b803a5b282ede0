"""Holds large flashes to three a second. It lowers a risk, and makes nothing medically safe.

A flash is a rise and a fall of 0.1 in relative luminance, here averaged over any of nine
overlapping quarters of the picture. A frame that would be one swing too many is not shown.
"""

from collections import deque

import numpy as np

from sketchbook import compute
from sketchbook.canvas.pixels import unpack
from sketchbook.compute.maths import Array

SWING = 0.1
SWINGS_A_SECOND = 6
MEMORY_SECONDS = 1.0
ROWS, COLS = 36, 64
"""Of the pixels that are looked at."""
CORNERS = 0, 1, 2, 4, 5, 6, 8, 9, 10


class FlashLimiter:
    """Sees every frame that is shown, in order, and repeats the last in place of one too many."""

    def __init__(self) -> None:
        self._blocks = compute.zeros((4, 4))
        self._held: Array = None
        self._zones: list[_Zone] = []

    def near_limit(self, time: float) -> bool:
        """If not, any limiter that has seen the last second passes the frame, whatever came before."""
        return any(zone.swings_within_a_second(time) >= SWINGS_A_SECOND - 1 for zone in self._zones)

    def limit(self, pixels: Array, time: float, is_blackout: bool = False) -> Array:
        """A blackout is never held back. The light that follows it is."""
        compute.grid(_luminance, (4, 4), self._blocks, pixels)
        blocks = compute.to_numpy(self._blocks).ravel().tolist()
        levels = [(blocks[i] + blocks[i + 1] + blocks[i + 4] + blocks[i + 5]) / 4 for i in CORNERS]
        self._zones = self._zones or [_Zone(level) for level in levels]
        pairs = list(zip(self._zones, levels, strict=True))
        if not is_blackout and any(
            zone.spent(time) and zone.swings_at(level) for zone, level in pairs
        ):
            return self._held
        for zone, level in pairs:
            zone.show(level, time)
        # The copy is only made when the next frame might have to be refused.
        if any(zone.spent(time) for zone in self._zones):
            self._held = (
                compute.zeros(pixels.shape, np.uint32) if self._held is None else self._held
            )
            compute.copy(self._held, pixels)
        return pixels


class _Zone:
    """The swings of one quarter's luminance."""

    def __init__(self, level: float) -> None:
        self._low = self._high = level
        self._rising: bool | None = None
        self._swings: deque[float] = deque(maxlen=SWINGS_A_SECOND)

    def swings_within_a_second(self, time: float) -> int:
        return sum(time - swing <= MEMORY_SECONDS for swing in self._swings)

    def spent(self, time: float) -> bool:
        return self.swings_within_a_second(time) == SWINGS_A_SECOND

    def swings_at(self, level: float) -> bool:
        rises = self._rising is not True and level - self._low >= SWING
        return rises or (self._rising is not False and self._high - level >= SWING)

    def show(self, level: float, time: float) -> None:
        if self.swings_at(level):
            self._rising = (
                level > (self._low + self._high) / 2 if self._rising is None else not self._rising
            )
            self._low = self._high = level
            self._swings.append(time)
        self._low, self._high = min(self._low, level), max(self._high, level)


def _linear(level: float) -> float:
    return level * (0.0125 + level * (0.6822 + level * 0.3053))


def _luminance(down: int, across: int, blocks: Array, pixels: Array) -> None:
    """The mean of a sixteenth of the picture."""
    (rows, cols), total = pixels.shape, 0.0
    for y in range(down * ROWS // 4, (down + 1) * ROWS // 4):
        for x in range(across * COLS // 4, (across + 1) * COLS // 4):
            row, col = (2 * y + 1) * rows // (2 * ROWS), (2 * x + 1) * cols // (2 * COLS)
            red, green, blue = unpack(pixels[row, col])
            total += 0.2126 * _linear(red) + 0.7152 * _linear(green) + 0.0722 * _linear(blue)
    blocks[down, across] = total * (16 / (ROWS * COLS))
