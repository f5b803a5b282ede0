"""Any frame of a video, by its number."""

import heapq
import struct
import weakref
from array import array
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import cast

import av
import numpy as np
from numpy.typing import NDArray

from sketchbook.errors import SketchbookError
from sketchbook.media.video_colors import RgbaConverter

MAX_FRAME_PIXELS = 8192 * 8192

# Self-contained formats only: a playlist could name any other file or address.
_ONLY_THIS_FILE = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,ogg,flv,asf,mxf",
    "protocol_whitelist": "none",
}
_WITH_ALPHA = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
"""FFmpeg's own decoders, which are faster, leave WebM's alpha out."""


class Video:
    """Holds a time stamp for every frame, and the pixels of two."""

    _at: int
    _current: av.VideoFrame
    _next: tuple[int, av.VideoFrame] | None

    def __init__(self, file: Path) -> None:
        self._file = file
        self._bytes = file.open("rb")
        weakref.finalize(self, self._bytes.close)
        self._to_rgba = RgbaConverter()
        self._open()
        self._index()
        self._rewind()
        self._orient()

    def pixels(self, index: int, size: tuple[int, int]) -> NDArray[np.uint8]:
        frame = self._frame_at(self._stamps[index])
        width, height = size[::-1] if self._sideways else size
        rgba = self._to_rgba(frame, (width, height))
        words = rgba.view(np.uint32)[..., 0]  # whole pixels turn far faster than bytes
        upright = (words.T if self._sideways else words)[:: self._down, :: self._across]
        return np.ascontiguousarray(upright).view(np.uint8).reshape(size[1], size[0], 4)

    def _open(self) -> None:
        self._bytes.seek(0)
        limit = {"max_pixels": str(2 * MAX_FRAME_PIXELS)}  # for what is decoded while probing
        try:
            self._container = av.open(
                self._bytes,
                "r",
                container_options=_ONLY_THIS_FILE,
                options=limit,
                metadata_errors="ignore",
            )
            self._stream = self._container.streams.video[0]
        except (av.FFmpegError, IndexError, OSError):
            raise SketchbookError(
                f"{self._file} is not a picture or a video, or it is truncated.\n"
                "Use JPEG, PNG, GIF, WebP, HEIC, TIFF, MP4, MOV, WebM, MKV or AVI."
            ) from None
        codec = self._stream.codec_context
        if codec is None or codec.width * codec.height > MAX_FRAME_PIXELS:
            raise SketchbookError(
                f"The video {self._file} has an unknown codec or frames past the limit of "
                f"{MAX_FRAME_PIXELS:,} pixels. Export it as H.264, at 8K or less."
            )
        tags = {name.lower(): value for name, value in self._stream.metadata.items()}
        if tags.get("alpha_mode") == "1" and codec.name in _WITH_ALPHA:
            codec = cast(av.VideoCodecContext, av.CodecContext.create(_WITH_ALPHA[codec.name], "r"))
        self._decoder = codec
        codec.options = limit
        codec.thread_type = "SLICE"  # frame threads hold many frames, and stall every loop

    def _index(self) -> None:
        """Read every packet's time: headers often lack the length, and frame rates vary."""
        stamps, self._keyframes, end = array("q"), array("q"), 0
        for packet in self._container.demux(self._stream):
            if packet.is_corrupt and self._container.format.name != "mpegts":
                raise EOFError("a frame is cut short")
            if (stamp := _stamp(packet)) is None:
                continue
            if packet.is_keyframe:
                self._keyframes.append(stamp)
            if not packet.is_discard:  # trimmed off by an editor
                stamps.append(stamp)
                end = max(end, stamp + (packet.duration or 0))
        if not stamps:
            raise EOFError("it has no frames")
        self._stamps = np.unique(stamps)
        first, last = int(self._stamps[0]), int(self._stamps[-1])
        if end == last:
            end += (last - first) // max(len(self._stamps) - 1, 1)
        tick = float(self._stream.time_base or 0)
        self.starts = array("d", (self._stamps - first) * tick)
        self.seconds = (end - first) * tick

    def _orient(self) -> None:
        frame = self._current
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = struct.unpack_from("5i", bytes(matrix)) if matrix else (1, 0, 0, 0, 1)
        self._sideways = abs(b) > abs(a)
        across, down = (c, b) if self._sideways else (a, d)
        self._across, self._down = (-1 if across < 0 else 1), (-1 if down < 0 else 1)
        width = max(round(frame.width * (self._stream.sample_aspect_ratio or 1)), 1)
        self.size = (frame.height, width) if self._sideways else (width, frame.height)

    def _frame_at(self, stamp: int) -> av.VideoFrame:
        key = bisect_right(self._keyframes, stamp) - 1
        # Decoding on is cheaper than seeking unless a keyframe lies beyond the next frame.
        far = key >= 0 and self._next and self._keyframes[key] > self._next[0]
        if stamp < self._at or far:
            self._seek(stamp, key)
        while self._next and self._next[0] <= stamp:
            (self._at, self._current), self._next = self._next, next(self._frames, None)
        return self._current

    def _seek(self, stamp: int, key: int) -> None:
        # Some containers land late, and some keyframes give no picture at once: try earlier ones.
        for earlier in (key, key - 1, key - 4):
            if earlier >= 0:
                with suppress(av.FFmpegError, EOFError):
                    self._container.seek(self._keyframes[earlier], stream=self._stream)
                    self._decoder.flush_buffers()
                    self._start()
                    if self._at <= stamp:
                        return
        self._rewind()

    def _rewind(self) -> None:
        self._container.close()
        self._open()
        self._start()

    def _start(self) -> None:
        self._frames = _decoded(self._container, self._stream, self._decoder)
        if not (first := next(self._frames, None)):
            raise EOFError("no frame can be decoded")
        self._at, self._current = first
        self._next = next(self._frames, None)


def _stamp(packet: av.Packet) -> int | None:
    return packet.dts if packet.pts is None else packet.pts


def _decoded(
    container: av.container.InputContainer, stream: av.VideoStream, decoder: av.VideoCodecContext
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Time stamps and frames, from the next keyframe on."""
    unordered = container.format.name == "avi"  # it stamps frames in the order they are stored
    waiting: list[int] = []
    started = False
    with suppress(av.FFmpegError, OSError):  # damage holds the last picture; the show goes on
        for packet in container.demux(stream):
            started = started or packet.is_keyframe
            if not started:
                continue
            packet.pts = _stamp(packet)
            with suppress(av.FFmpegError):
                frames = decoder.decode(packet)
                if unordered and packet.pts is not None:
                    heapq.heappush(waiting, packet.pts)
                for frame in frames:
                    stamp = heapq.heappop(waiting) if waiting else frame.pts
                    if stamp is not None:
                        yield stamp, frame
