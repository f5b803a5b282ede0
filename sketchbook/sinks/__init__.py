"""Frames to the outside world: videos, animations, pictures, a pipe and network streams.

This module is the pluggy plugin. Encoders are imported only when an output is opened.
"""

from __future__ import annotations

import os
import re
from functools import cache, partial
from importlib import import_module
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from sketchbook.discovery.hooks import hookimpl
from sketchbook.errors import SketchbookError, unknown
from sketchbook.sinks.checked import Checked, explained

if TYPE_CHECKING:  # `sketchbook list` should not wait for these
    from sketchbook.ports import Output, Sink

QUALITIES = ("fast", "good", "best")
LONGEST_SIDE = 16_384
MOST_MOVING_PIXELS = LONGEST_SIDE * 8192  # FFmpeg cannot hold a frame of the largest square
HIGHEST_RATE = 1000


class _Kind(NamedTuple):
    module: str
    sink: str
    codecs: tuple[str, ...]
    """The first is the default."""


_FILES = {
    ".mp4": _Kind("video", "VideoFile", ("h264",)),
    ".mov": _Kind("video", "VideoFile", ("prores", "hap")),
    ".mkv": _Kind("video", "VideoFile", ("ffv1",)),
    ".webm": _Kind("video", "VideoFile", ("vp9",)),
    ".gif": _Kind("gif", "Gif", ("gif",)),
    ".webp": _Kind("webp", "WebP", ("webp",)),
    ".png": _Kind("stills", "Still", ("png",)),
    ".jpg": _Kind("stills", "Still", ("jpeg",)),
    ".jpeg": _Kind("stills", "Still", ("jpeg",)),
}
_FOLDER = _Kind("stills", "Folder", ("png", "jpeg"))
_PIPE = _Kind("pipe", "Pipe", ("y4m",))
_STREAM = _Kind("stream", "Stream", ("h264",))
_SCHEMES = {"udp": _STREAM, "srt": _STREAM, "ndi": _Kind("ndi", "NdiSender", ("ndi",))}

_SIDES_DIVIDE_BY = {"h264": 2, "prores": 2, "hap": 4, "ndi": 2}
_WITH_ALPHA = ("png", "prores", "hap", "vp9", "webp")

ENDINGS = tuple(_FILES)


def is_folder(target: str) -> bool:
    return target.endswith(("/", os.sep))


@cache
def standard_output() -> int:
    """Take it for the frames alone. Whatever is printed from now on goes to standard error."""
    descriptor = os.dup(1)
    os.dup2(2, 1)
    return descriptor


@hookimpl
def sketchbook_open_sink(output: Output) -> Sink | None:
    kind = _kind(output.target)
    if kind is None:
        return None
    _check(output, kind)
    codec = (output.codec or kind.codecs[0]).lower()
    if codec not in kind.codecs:
        raise SketchbookError(
            f"{output.target} cannot hold the codec {codec!r}. Use {' or '.join(kind.codecs)}."
        )
    if output.transparent and codec not in _WITH_ALPHA:
        raise SketchbookError(
            f"{output.target} cannot be transparent, as {codec} has no alpha. Use .png, a folder "
            "of PNGs, .mov (ProRes 4444, or --codec hap), .webm or .webp."
        )
    open_sink = getattr(import_module(f"{__name__}.{kind.module}"), kind.sink)
    step = _SIDES_DIVIDE_BY.get(codec, 1)
    with explained(output.target):
        if any(side % step for side in output.size):
            from sketchbook.sinks.padded import Padded

            return Checked(Padded(partial(open_sink, codec=codec), output, step), output)
        return Checked(open_sink(output, codec), output)


def _kind(target: str) -> _Kind | None:
    if target == "-":
        return _PIPE
    if scheme := re.match(r"(\w[\w+.-]+)://", target):
        return _SCHEMES.get(scheme[1].lower())
    if is_folder(target):
        return _FOLDER
    return _FILES.get(PurePath(target).suffix.lower())


def _check(output: Output, kind: _Kind) -> None:
    if output.quality not in QUALITIES:
        raise unknown("quality", output.quality, QUALITIES)
    width, height = output.size
    if not all(1 <= side <= LONGEST_SIDE for side in output.size):
        raise SketchbookError(
            f"Cannot write {width}x{height}. Choose sides of 1 to {LONGEST_SIDE:,} pixels."
        )
    if kind.module != "stills" and width * height > MOST_MOVING_PIXELS:
        raise SketchbookError(
            f"{width}x{height} is too large for video. Choose a smaller --size, or a folder."
        )
    # Containers count time in 32 bits, in steps as fine as the rate's numerator.
    if not 0 < output.fps <= HIGHEST_RATE or output.fps.numerator > 1_000_000:
        raise SketchbookError(
            f"Cannot write {float(output.fps)} frames a second. "
            f"Choose a rate up to {HIGHEST_RATE}, with at most three decimals."
        )
