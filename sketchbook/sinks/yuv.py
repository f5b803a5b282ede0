"""Frames as limited-range BT.709 4:2:0. FFmpeg's general scaler takes a third of a live frame."""

from typing import Any

import numpy as np
from av import VideoFrame

from sketchbook.compute.access import pair
from sketchbook.compute.cpu import Cpu
from sketchbook.compute.device import in_lanes
from sketchbook.compute.maths import Array, f32, i32
from sketchbook.ports import Frame

_ONE_THREAD = Cpu(threads=1)  # The show needs the other cores, and the frame is off the card.
RED, BLUE = 0.2126, 0.0722
LUMA_RANGE = 219 / 255


class Yuv420:
    """A converted copy of a frame whose sides are even."""

    def __init__(self, frame: Frame) -> None:
        self.shape = height, width = frame.shape
        self._planes = planes = np.empty((height * 3 // 2, width), np.uint8)
        self.nbytes = planes.nbytes
        blue, red = planes[height:].reshape(2, height // 2, width // 2)
        pixels = np.require(frame, requirements=["C", "W"]).reshape(-1)
        args = pixels, planes[:height].view(np.uint16), blue, red
        _ONE_THREAD.grid(_square, (0, height // 2, 0, width // 2), args)

    def picture(self) -> VideoFrame:
        return VideoFrame.from_numpy_buffer(self._planes, "yuv420p")


def _light(pixel: int) -> tuple[float, float, float]:
    """Luma plus a half, for rounding; blue; and red, still shifted by its 16 bits."""
    red, green, blue = f32(i32(pixel & 0xFF0000)), f32(i32(pixel & 0xFF00)), f32(i32(pixel & 0xFF))
    luma = 16.5 + red * (LUMA_RANGE * RED / 65536) + blue * (LUMA_RANGE * BLUE)
    return luma + green * (LUMA_RANGE * (1 - RED - BLUE) / 256), blue, red


def _two_pixels(y: int, x: int, pixels: Array, luma: Array) -> Any:
    left, right = pair(pixels, 2 * (x + y * luma.shape[1]))
    a, b = _light(left), _light(right)
    luma[y, x] = i32(a[0]) | (i32(b[0]) << 8)
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@in_lanes
def _square(y: int, x: int, pixels: Array, luma: Array, blue: Array, red: Array) -> None:
    upper, lower = _two_pixels(2 * y, x, pixels, luma), _two_pixels(2 * y + 1, x, pixels, luma)
    grey = (upper[0] + lower[0] - 4 * 16.5) * (1 / LUMA_RANGE)
    blue[y, x] = i32((upper[1] + lower[1] - grey) * (28 / 255 / (1 - BLUE)) + 128.5)
    red[y, x] = i32(((upper[2] + lower[2]) * (1 / 65536) - grey) * (28 / 255 / (1 - RED)) + 128.5)
