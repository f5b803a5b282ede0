"""Frames from the show's thread to JPEGs, made only while a browser waits for one."""

import asyncio
import time
from concurrent.futures import Future
from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from sketchbook.ports import Frame

HURRY_SECONDS = 0.15


class JpegFeed:
    """One size of picture. Browsers that wait together share a frame, and one is made at a time.

    `coarseness` is JPEG's quantiser, from 2 (finest) to 31.
    """

    def __init__(self, *, width: int | None, fps: int, coarseness: int) -> None:
        self._width, self._period, self._coarseness = width, 1 / fps, coarseness
        self._due = self._hurry_until = 0.0
        self._wanted: Future[None] | None = None
        self._making: asyncio.Task[bytes] | None = None
        self._pixels: Frame = np.empty((0, 0), np.uint32)
        self._reformatter = VideoReformatter()
        self._codec: av.VideoCodecContext | None = None

    def hurry(self) -> None:
        """No frame is left out for a moment, so that what a performer does shows at once."""
        self._hurry_until = time.perf_counter() + HURRY_SECONDS

    @property
    def is_hurried(self) -> bool:
        return time.perf_counter() < self._hurry_until

    def offer(self, frame: Frame) -> None:
        """The only part that runs on the show's thread."""
        if self._wanted is None or self._hurry_until < (now := time.perf_counter()) < self._due:
            return
        wanted, self._wanted = self._wanted, None
        if not wanted.set_running_or_notify_cancel():
            return
        # Half a period of slack, or a frame that came a little early would halve the rate.
        self._due = min(max(self._due, now - self._period / 2), now) + self._period
        stride = max(1, round(max(frame.shape) / self._width)) if self._width else 1
        sampled = frame[::stride, ::stride]
        if self._pixels.shape != sampled.shape:
            self._pixels = np.empty(sampled.shape, np.uint32)
        np.copyto(self._pixels, sampled)
        wanted.set_result(None)

    async def next_jpeg(self) -> bytes:
        if self._making is None or self._making.done():
            self._making = asyncio.create_task(self._make())
        return await asyncio.shield(self._making)

    async def _make(self) -> bytes:
        self._wanted = copied = Future[None]()
        await asyncio.wrap_future(copied)
        return await asyncio.to_thread(self._encode)

    def _encode(self) -> bytes:
        """PyAV, because it lets go of the GIL, which Pillow holds while it encodes to memory."""
        height, width = self._pixels.shape
        if self._codec is None or (self._codec.width, self._codec.height) != (width, height):
            self._codec = _jpeg_codec(width, height, self._coarseness)
        bgra = self._pixels.view(np.uint8).reshape(height, width, 4)
        picture = self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(bgra, format="bgra"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU601,
            dst_color_range=ColorRange.JPEG,
            threads=1,
        )
        return bytes(self._codec.encode(picture)[0])


def _jpeg_codec(width: int, height: int, coarseness: int) -> av.VideoCodecContext:
    codec = av.CodecContext.create("mjpeg", "w")
    codec.width, codec.height, codec.time_base = width, height, Fraction(1, 30)
    codec.pix_fmt, codec.color_range = "yuv420p", ColorRange.JPEG
    codec.qmin = codec.qmax = coarseness
    codec.thread_count = 1
    codec.options = {"huffman": "default"}  # tables fitted to each frame cost a second pass
    return codec
