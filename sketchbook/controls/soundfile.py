"""Any stretch of a sound file, decoded as it is asked for."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np

from sketchbook.errors import SketchbookError
from sketchbook.ports import SAMPLE_RATE, Samples

RUN_UP = 0.5
"""Seconds decoded before a seek's target, for codecs whose frames lean on earlier ones."""
LAST_OGG_PAGE = 15
"""FFmpeg misdates what follows a seek into an Ogg file's last page, which may be this long."""


def silence(count: int) -> Samples:
    return np.zeros((count, 2), np.float32)


def excerpt(samples: Samples, first: int, count: int) -> Samples:
    """A copy of `count` samples from `first`, silent where there are none."""
    out = silence(count)
    part = samples[max(first, 0) : max(first + count, 0)]
    out[max(-first, 0) :][: len(part)] = part
    return out


class Converter:
    """Turns a run of frames of one format into stereo, finite and within ±1."""

    def __init__(self, channels: int, rate: int) -> None:
        # FFmpeg would spread mono over two channels 3 dB down.
        self._channels = min(channels, 2)
        self._resampler = av.AudioResampler("flt", "stereo" if channels > 1 else "mono", rate)

    def __call__(self, frame: av.AudioFrame | None) -> Samples:
        """None flushes."""
        parts = [silence(0)]
        for converted in self._resampler.resample(frame):
            part = converted.to_ndarray().reshape(-1, self._channels)
            parts.append(np.broadcast_to(part, (len(part), 2)))
        samples = np.concatenate(parts)
        samples[np.isnan(samples)] = 0
        return samples.clip(-1, 1, out=samples)


class SoundFile:
    """Reading forwards is cheapest, and spans may overlap. For one thread at a time."""

    _held: Samples  # decoded and not yet passed, beginning at sample `_first`
    _first: int
    _chunks: Iterator[Samples]  # what comes after
    _ended: bool

    def __init__(self, path: str | Path, rate: int = SAMPLE_RATE) -> None:
        self.path, self.rate = Path(path), rate
        try:
            if self.path.is_fifo():  # Opening it would wait for a writer.
                raise SketchbookError(f"{path} is a pipe. Save the sound to a file, and give that.")
            self._file = self.path.open("rb")
        except OSError as error:
            raise SketchbookError(f"Cannot read {path}: {error.strerror}.") from None
        try:
            self._open()
            self._origin = next(self._frames()).time or 0.0
        except (av.FFmpegError, OSError, IndexError, StopIteration):
            self._file.close()
            raise SketchbookError(
                f"{path} holds no sound that can be decoded. Try a WAV, FLAC, MP3 or Ogg file."
            ) from None
        self._seek(0)

    @cached_property
    def seconds(self) -> float:
        """Measured, since a header may hold only a guess, or nothing."""
        self._seek(0)
        times = (p.pts * p.time_base for p in self._packets() if p.pts and p.time_base)
        self._seek(round((max(times, default=0) - self._origin) * self.rate))
        length = self._first + sum(len(chunk) for chunk in self._chunks)
        self._seek(0)
        return length / self.rate

    def read(self, start: float, end: float) -> Samples:
        """Exactly `round(end * rate) - round(start * rate)` samples, silent outside the file."""
        first = round(start * self.rate)
        return self.take(first, round(end * self.rate) - first)

    def take(self, first: int, count: int) -> Samples:
        """The same, counted in samples."""
        reached = self._first + len(self._held)
        if max(first, 0) < self._first or (first > reached + 2 * self.rate and not self._ended):
            self._seek(first)
            reached = self._first
        parts = [self._held]
        while reached < first + count and not self._ended:
            if reached <= first:
                parts, self._first = [], reached
            chunk = next(self._chunks, None)
            self._ended = chunk is None
            parts.append(silence(0) if chunk is None else chunk)
            reached += len(parts[-1])
        held = np.concatenate(parts) if len(parts) > 1 else parts[0]
        passed = min(max(first - self._first, 0), len(held))
        self._held, self._first = held[passed:], self._first + passed
        return excerpt(self._held, first - self._first, count)

    def close(self) -> None:
        self._container.close()
        self._file.close()

    def _open(self) -> None:
        # FFmpeg gets an open file and no protocols, so a playlist can reach no file or address.
        self._file.seek(0)
        self._container = av.open(
            self._file, "r", container_options={"protocol_whitelist": "none"},
            metadata_errors="ignore",
        )  # fmt: skip
        self._stream = self._container.streams.audio[0]

    def _seek(self, sample: int) -> None:
        """Decode from `sample` or earlier."""
        self._held, self._ended = silence(0), False
        target = sample / self.rate - RUN_UP
        if self._container.format.name == "ogg":
            target = min(target, (self._container.duration or 0) / av.time_base - LAST_OGG_PAGE)
        if target > 0 and self._stream.time_base:
            with suppress(av.FFmpegError, StopIteration):
                stamp = int((self._origin + target) / self._stream.time_base)
                self._container.seek(stamp, stream=self._stream)
                frames = self._frames()
                # The first frame after a seek may be stamped as if it had been decoded whole.
                _, frame = next(frames), next(frames)
                if frame.time is not None:
                    self._first = round((frame.time - self._origin) * self.rate)
                    self._chunks = self._convert(chain([frame], frames))
                    if self._first <= sample:
                        return
        # Only a fresh start trims an encoder's lead-in the same way every time.
        self._container.close()
        self._open()
        self._first, self._chunks = 0, self._convert(self._frames())

    def _packets(self) -> Iterator[av.Packet]:
        with suppress(av.FFmpegError, OSError):  # a file cut short simply ends there
            yield from self._container.demux(self._stream)

    def _frames(self) -> Iterator[av.AudioFrame]:
        for packet in self._packets():
            with suppress(av.FFmpegError):  # as players do, pass over a damaged packet
                yield from self._stream.decode(packet)

    def _convert(self, frames: Iterator[av.AudioFrame]) -> Iterator[Samples]:
        runs = groupby(frames, lambda f: (f.layout.nb_channels, f.format.name, f.sample_rate))
        for (channels, _, _), run in runs:
            yield from map(Converter(channels, self.rate), chain(run, [None]))
