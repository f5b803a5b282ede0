"""The sound stream of a video."""

from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.container import OutputContainer

from sketchbook.ports import SAMPLE_RATE, Samples

_ENCODERS = {
    "mp4": ("aac", 256_000),
    "mpegts": ("aac", 192_000),
    "webm": ("libopus", 192_000),
    "mov": ("pcm_s24le", 0),
    "matroska": ("pcm_f32le", 0),
}
_STRETCH = SAMPLE_RATE // 10


class Soundtrack:
    def __init__(self, container: OutputContainer, start: int = 0) -> None:
        encoder, bit_rate = _ENCODERS[container.format.name]
        self._container = container
        self._stream: Any = container.add_stream(
            encoder, SAMPLE_RATE, layout="stereo", bit_rate=bit_rate
        )
        if encoder == "aac":
            self._stream.options = {"aac_coder": "fast"}
        self.heard = start
        self._written = start

    def add(self, samples: Samples) -> None:
        """Take the next stretch, less any part that silence has already stood in for."""
        late = self._written - self.heard
        self.heard += len(samples)
        for at in range(late, len(samples), _STRETCH):
            self._encode(samples[at : at + _STRETCH])

    def pad(self, seconds: Fraction) -> None:
        """Make the track at least this long."""
        while (missing := round(seconds * SAMPLE_RATE) - self._written) > 0:
            self._encode(np.zeros((min(missing, _STRETCH), 2), np.float32))

    def finish(self, seconds: Fraction) -> None:
        self.pad(seconds)
        self._container.mux(self._stream.encode(None))

    def _encode(self, samples: Samples) -> None:
        # One NaN from a device would end the AAC encoder, and the recording with it.
        clean = np.nan_to_num(samples).clip(-1, 1).astype(np.float32, order="C")
        frame = av.AudioFrame.from_ndarray(clean.reshape(1, -1), "flt", "stereo")
        frame.sample_rate = SAMPLE_RATE
        frame.time_base = Fraction(1, SAMPLE_RATE)
        frame.pts = self._written
        self._written += len(samples)
        self._container.mux(self._stream.encode(frame))
