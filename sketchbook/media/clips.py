"""A still, an animation or a video, as a picture for every moment."""

import io
import math
from bisect import bisect_right
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from sketchbook.errors import SketchbookError
from sketchbook.media.images import (
    MAX_PIXELS,
    NotAPicture,
    as_rgba,
    is_svg,
    open_picture,
    upright_srgb,
)
from sketchbook.media.reading import PathLike, reading

MAX_ANIMATION_PIXELS = 4 * 10**9  # over all frames: about 2,000 at 1080p

Size = tuple[int, int]

# Containers round their time stamps to a millisecond; a tick on a frame's start gets that frame.
_SLACK = 0.001


class _Frames(Protocol):
    size: Size
    seconds: float

    @property
    def starts(self) -> Sequence[float]: ...

    def pixels(self, index: int, size: Size) -> NDArray[np.uint8]: ...


class Clip:
    """Loops at its own speed. `size` is (width, height), and `seconds` is 0 for a still."""

    def __init__(self, path: PathLike) -> None:
        with reading(path, "picture or video") as self._file:
            self._frames = _frames(self._file)
        self.size = self._frames.size
        self.seconds = self._frames.seconds if len(self._frames.starts) > 1 else 0.0
        # Only this one thread decodes, so it can work a frame ahead with no lock.
        self._decoder = ThreadPoolExecutor(1, "clip")
        self._decoded: dict[tuple[int, Size], Future[NDArray[np.uint8]]] = {}

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return Clip, (self._file,)

    def frame(self, time: float, size: Size | None = None) -> tuple[int, NDArray[np.uint8]]:
        """The number of the frame showing at `time`, and its read-only (height, width, 4) pixels.

        They depend on `time` and `size` alone, but come fastest when time runs forward.
        """
        width, height = size = (int(size[0]), int(size[1])) if size else self.size
        if min(size) < 1 or width * height > MAX_PIXELS or not math.isfinite(time):
            raise SketchbookError(
                f"Cannot show {self._file} at {width}x{height} and time {time}. "
                f"Use a finite time and from 1 pixel to {MAX_PIXELS // 10**6} megapixels."
            )
        starts = self._frames.starts
        index = bisect_right(starts, (time + _SLACK) % self.seconds) - 1 if self.seconds else 0
        wanted = dict.fromkeys([(index, size), ((index + 1) % len(starts), size)])
        for stale in self._decoded.keys() - wanted:
            self._decoded.pop(stale).cancel()
        for request in wanted:
            if request not in self._decoded:
                self._decoded[request] = self._decoder.submit(self._frames.pixels, *request)
        rgba = self._decoded[index, size].result()
        rgba.flags.writeable = False
        return index, rgba


def _frames(file: Path) -> _Frames:
    if is_svg(file):
        return _SvgStill(file)
    with file.open("rb") as stream:
        try:
            picture = open_picture(stream, file)
        except NotAPicture:
            from sketchbook.media.video_reader import Video

            return Video(file)
        # Further frames in other formats are pages, previews or depth maps.
        moves = picture.format in ("GIF", "PNG", "WEBP", "AVIF")
        if moves and getattr(picture, "is_animated", False):
            return _Animation(file)
        return _Still(file)


class _Still:
    starts = (0.0,)
    seconds = 0.0

    def __init__(self, file: Path) -> None:
        with file.open("rb") as stream:
            self._picture = upright_srgb(open_picture(stream, file))
        self.size = self._picture.size

    def pixels(self, index: int, size: Size) -> NDArray[np.uint8]:
        return as_rgba(self._picture, size)


class _SvgStill:
    starts = (0.0,)
    seconds = 0.0

    def __init__(self, file: Path) -> None:
        from sketchbook.media.svg import Svg

        self._svg = Svg(file)
        self.size = self._svg.within().size

    def pixels(self, index: int, size: Size) -> NDArray[np.uint8]:
        return as_rgba(self._svg.within(size), size)


class _Animation:
    """Keeps the file's bytes, not its frames, which can be a hundred times as large."""

    def __init__(self, file: Path) -> None:
        self._file, self._bytes = file, file.read_bytes()
        self._picture = picture = open_picture(io.BytesIO(self._bytes), file)
        count = getattr(picture, "n_frames", 1)
        if count * picture.width * picture.height > MAX_ANIMATION_PIXELS:
            raise SketchbookError(
                f"The animation {file} is past the limit of {MAX_ANIMATION_PIXELS:,} pixels "
                "over all its frames. Convert it to a video."
            )
        self._first = int(picture.info.get("default_image", False))  # an APNG's poster
        self.starts: list[float] = []
        self.seconds = 0.0
        for number in range(self._first, count):
            picture.seek(number)
            picture.load()  # damage shows now, not in the middle of a show
            self.starts.append(self.seconds)
            delay = picture.info.get("duration", 0)
            self.seconds += (delay if delay > 10 else 100) / 1000  # as browsers play them
        self.size = upright_srgb(picture).size

    def pixels(self, index: int, size: Size) -> NDArray[np.uint8]:
        if self._first + index < self._picture.tell():  # each frame is painted over the last
            self._picture = open_picture(io.BytesIO(self._bytes), self._file)
        self._picture.seek(self._first + index)
        return as_rgba(upright_srgb(self._picture), size)
