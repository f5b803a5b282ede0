"""Joining pieces of a video end to end, without encoding them again."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
from av.container import OutputContainer

from sketchbook.errors import SketchbookError
from sketchbook.ports import SAMPLE_RATE, Output, Samples
from sketchbook.sinks.checked import explained
from sketchbook.sinks.fast_start import put_index_first
from sketchbook.sinks.files import check_free, whole_file
from sketchbook.sinks.metadata import read_recipe
from sketchbook.sinks.soundtrack import Soundtrack
from sketchbook.sinks.video import MUXERS, open_container


class _Piece(NamedTuple):
    path: Path
    encoding: tuple[object, ...]
    """What a decoder is set up with, once for the whole video."""
    lead: int
    """How many frames decoding runs ahead of showing."""


def join(pieces: list[Path], output: Output, sound: Iterable[Samples] | None = None) -> None:
    """Write `output` from silent pieces that each start at frame 0.

    The sound is cut or padded to the length of the picture. Without a recipe of its own, the
    output keeps the first piece's. It gets its name only once it is complete.
    """
    target = Path(output.target)
    if target.suffix.lower() not in MUXERS:
        raise SketchbookError(f"Cannot join pieces into {target}. Use {', '.join(MUXERS)}.")
    if not pieces:
        raise SketchbookError(f"There are no pieces to join into {target}. Render a frame or more.")
    found = [_inspect(path, output.fps) for path in pieces]
    for piece in found:
        if piece.encoding != found[0].encoding:
            raise SketchbookError(
                f"{piece.path} was not encoded like {pieces[0]}. "
                "Make every piece with the same size, quality and encoder."
            )
    output = replace(output, recipe=output.recipe or read_recipe(pieces[0]) or "")
    with explained(output.target):
        check_free(target, output.overwrite)
        with whole_file(target, output.overwrite) as file:
            container = open_container(file, output, {})
            try:
                _copy(found, container, output.fps, sound)
                container.close()
            finally:
                with suppress(av.FFmpegError, OSError):  # keep the first failure
                    container.close()
    put_index_first(output.target)


def _copy(
    pieces: list[_Piece], container: OutputContainer, fps: Fraction, sound: Iterable[Samples] | None
) -> None:
    with _reading(pieces[0].path) as template:
        stream: Any = container.add_stream_from_template(template, opaque=True)
        stream.codec_context.codec_tag = template.codec_context.codec_tag
        stream.codec_context.framerate = fps
        stream.time_base = 1 / fps
    track = None if sound is None else Soundtrack(container)
    in_step = _SoundInStep(sound if sound is not None else ())
    lead = max(piece.lead for piece in pieces)
    length = 0
    for piece in pieces:
        start = length
        for packet in _packets(piece.path, fps):
            packet.pts += start
            packet.dts += start + piece.lead - lead
            packet.stream = stream
            length = max(length, packet.pts + 1)
            container.mux(packet)
            if track:
                in_step.add_until(track, length / fps)
    if track:
        track.finish(length / fps)


class _SoundInStep:
    """Hands over sound in step with the picture, so that neither piles up in memory."""

    def __init__(self, sound: Iterable[Samples]) -> None:
        self._stretches = (samples for samples in sound if len(samples))
        self._rest = next(self._stretches, None)

    def add_until(self, track: Soundtrack, seconds: Fraction) -> None:
        while self._rest is not None and (wanted := round(seconds * SAMPLE_RATE) - track.heard):
            track.add(self._rest[:wanted])
            more = wanted < len(self._rest)
            self._rest = self._rest[wanted:] if more else next(self._stretches, None)
        track.pad(seconds)


def _inspect(path: Path, fps: Fraction) -> _Piece:
    with _reading(path) as stream:
        codec = stream.codec_context
        encoding = (codec.name, codec.codec_tag, codec.width, codec.height, codec.extradata)
    for first in _packets(path, fps):
        return _Piece(path, encoding, first.pts - first.dts)
    raise SketchbookError(f"The piece {path} has no frames. Render it again.")


def _packets(path: Path, fps: Fraction) -> Iterator[Any]:
    """Timed in frames, so that Matroska's rounding to milliseconds cannot add up."""
    with _reading(path) as stream:
        scale = stream.time_base * fps
        for packet in stream.container.demux(stream):
            if packet.size:
                shown = round(packet.pts * scale)
                packet.dts = shown if packet.dts is None else round(packet.dts * scale)
                packet.pts = shown
                packet.duration = 1
                packet.time_base = 1 / fps
                yield packet


@contextmanager
def _reading(path: Path) -> Iterator[Any]:
    try:
        with av.open(f"file:{path}") as container:
            yield container.streams.video[0]
    except (av.FFmpegError, IndexError) as error:
        raise SketchbookError(
            f"The piece {path} is missing or damaged. Render it again."
        ) from error
