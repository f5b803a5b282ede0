"""Frames as limited-range BT.709 4:2:0. FFmpeg's general scaler takes a third of a live frame."""

import numpy as np
from av import VideoFrame

from sketchbook.compute.cpu import Cpu
from sketchbook.compute.maths import Array, f32, i32
from sketchbook.ports import Frame

_ENCODER_THREAD = Cpu(threads=1)  # The show needs the other cores, and the frame is off the card.
RED, BLUE = 0.2126, 0.0722


def to_yuv420(frame: Frame) -> VideoFrame:
    """The sides must be even."""
    height, width = frame.shape
    planes = np.empty((height * 3 // 2, width), np.uint8)
    blue, red = planes[height:].reshape(2, height // 2, width // 2)
    pixels = np.require(frame, requirements=["C", "W"])
    _ENCODER_THREAD.grid(_luma, (0, height, 0, width), (pixels, planes[:height]))
    _ENCODER_THREAD.grid(_chroma, (0, height // 2, 0, width // 2), (pixels, blue, red))
    return VideoFrame.from_numpy_buffer(planes, "yuv420p")


def _weighed(red: int, green: int, blue: int) -> float:
    return RED * f32(red) + (1 - RED - BLUE) * f32(green) + BLUE * f32(blue)


def _luma(y: int, x: int, pixels: Array, luma: Array) -> None:
    bits = i32(pixels[y, x])
    luma[y, x] = i32(
        _weighed((bits >> 16) & 255, (bits >> 8) & 255, bits & 255) * (219 / 255) + 16.5
    )


def _chroma(y: int, x: int, pixels: Array, blue: Array, red: Array) -> None:
    a, b = i32(pixels[2 * y, 2 * x]), i32(pixels[2 * y, 2 * x + 1])
    c, d = i32(pixels[2 * y + 1, 2 * x]), i32(pixels[2 * y + 1, 2 * x + 1])
    outer = (a & 0xFF00FF) + (b & 0xFF00FF) + (c & 0xFF00FF) + (d & 0xFF00FF)
    level = _weighed(
        outer >> 16,
        ((a & 0xFF00) + (b & 0xFF00) + (c & 0xFF00) + (d & 0xFF00)) >> 8,
        outer & 0xFFFF,
    )
    blue[y, x] = i32((f32(outer & 0xFFFF) - level) * (28 / 255 / (1 - BLUE)) + 128.5)
    red[y, x] = i32((f32(outer >> 16) - level) * (28 / 255 / (1 - RED)) + 128.5)
