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
    _ENCODER_THREAD.grid(
        _block, (0, height // 2, 0, width // 2), (pixels, planes[:height], blue, red)
    )
    return VideoFrame.from_numpy_buffer(planes, "yuv420p")


def _luma(pixels: Array, luma: Array, y: int, x: int) -> float:
    bits = i32(pixels[y, x])
    level = (
        RED * f32((bits >> 16) & 255)
        + (1 - RED - BLUE) * f32((bits >> 8) & 255)
        + BLUE * f32(bits & 255)
    )
    luma[y, x] = i32(level * (219 / 255) + 16.5)
    return level


def _block(y: int, x: int, pixels: Array, luma: Array, blue: Array, red: Array) -> None:
    top, left = 2 * y, 2 * x
    level = _luma(pixels, luma, top, left) + _luma(pixels, luma, top, left + 1)
    level += _luma(pixels, luma, top + 1, left) + _luma(pixels, luma, top + 1, left + 1)
    sums = i32(
        (pixels[top, left] & 0xFF00FF) + (pixels[top, left + 1] & 0xFF00FF)
        + (pixels[top + 1, left] & 0xFF00FF) + (pixels[top + 1, left + 1] & 0xFF00FF)
    )  # fmt: skip
    blue[y, x] = i32((f32(sums & 0xFFFF) - level) * (28 / 255 / (1 - BLUE)) + 128.5)
    red[y, x] = i32((f32(sums >> 16) - level) * (28 / 255 / (1 - RED)) + 128.5)
