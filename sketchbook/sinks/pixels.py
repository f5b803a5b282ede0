"""A frame in the forms that encoders take."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sketchbook.ports import Frame

if TYPE_CHECKING:
    from av import VideoFrame
    from av.video.reformatter import VideoReformatter
    from PIL.Image import Image


def as_bgra(frame: Frame) -> NDArray[np.uint8]:
    """(height, width, 4), sharing the frame's memory."""
    return np.ascontiguousarray(frame).view(np.uint8).reshape(*frame.shape, 4)


def as_video_frame(frame: Frame) -> VideoFrame:
    """Shares the frame's memory."""
    from av import VideoFrame

    return VideoFrame.from_numpy_buffer(as_bgra(frame), "bgra")


def to_image(frame: Frame, transparent: bool = False) -> Image:
    """RGB, or RGBA with straight alpha."""
    from PIL import Image

    mode, layout = ("RGBA", "BGRa") if transparent else ("RGB", "BGRX")
    return Image.frombytes(mode, (frame.shape[1], frame.shape[0]), as_bgra(frame), "raw", layout)


def straightened(frame: Frame) -> Frame:
    """A copy of a transparent frame, whose colours are no longer multiplied by alpha."""
    data = to_image(frame, transparent=True).tobytes("raw", "BGRA")
    return np.frombuffer(bytearray(data), np.uint32).reshape(frame.shape)


def to_yuv(
    frame: Frame, scaler: VideoReformatter, layout: str = "yuv420p", matrix: str = "ITU709"
) -> VideoFrame:
    """A limited-range copy. The scaler keeps its tables from one frame to the next."""
    from av.video.reformatter import Colorspace

    return scaler.reformat(
        as_video_frame(frame),
        format=layout,
        dst_colorspace=Colorspace[matrix],
        dst_color_range="MPEG",
        interpolation="AREA",
        threads=1,  # the show needs the other cores
    )
