"""A sound input, and the slack between its clock and the show's."""

from collections import deque

import av
import numpy as np

from sketchbook.controls.hardware import audio_inputs, close_stream, portaudio
from sketchbook.controls.soundfile import Converter, silence
from sketchbook.errors import SketchbookError, unknown
from sketchbook.ports import SAMPLE_RATE, Samples

BLOCK = 256
MOST_SECONDS = 2
MOST_SLACK = SAMPLE_RATE // 20


class Microphone:
    def __init__(self, name: str) -> None:
        sounddevice = portaudio()
        try:
            device = sounddevice.query_devices(_choose(name), "input")
            self.name, self._rate = device["name"], round(device["default_samplerate"])
            channels = min(device["max_input_channels"], 2)
            self._blocks: deque[Samples] = deque(maxlen=MOST_SECONDS * self._rate // BLOCK)
            self._stream = sounddevice.InputStream(
                self._rate, BLOCK, device["index"], channels, "float32",
                callback=lambda block, *_: self._blocks.append(block.copy()),
            )  # fmt: skip
            self._stream.start()
        except (sounddevice.PortAudioError, ValueError) as error:
            raise SketchbookError(
                f"Cannot listen to the sound input {name!r}: {error}.\n"
                "`sketchbook devices` lists the inputs."
            ) from None
        self._layout = ("mono", "stereo")[channels - 1]
        self._convert = Converter(channels, SAMPLE_RATE)

    def read(self) -> Samples:
        """Whatever has come in since the last call."""
        blocks = [self._blocks.popleft() for _ in range(len(self._blocks))]
        if not blocks:
            return silence(0)
        frame = av.AudioFrame.from_ndarray(
            np.concatenate(blocks).reshape(1, -1), "flt", self._layout
        )
        frame.sample_rate = self._rate
        return self._convert(frame)

    def close(self) -> None:
        close_stream(self._stream)


class Slack:
    """Takes sound as it comes and gives it out by the tick, holding as little as will do."""

    def __init__(self) -> None:
        self._held = silence(0)
        self._crowded_for = 0

    def exchange(self, samples: Samples, count: int) -> Samples:
        held = np.concatenate([self._held, samples])[-count - MOST_SECONDS * SAMPLE_RATE :]
        # After a stall the show catches up by itself, so only a lasting surplus is dropped.
        self._crowded_for = self._crowded_for + count if len(held) > count + MOST_SLACK else 0
        if self._crowded_for > SAMPLE_RATE:
            held = held[-count - MOST_SLACK // 2 :]
        if len(held) < count:  # one gap now leaves a reserve against the next
            self._held = held
            return silence(count)
        self._held = held[count:]
        return held[:count]


def _choose(name: str) -> int | None:
    inputs = audio_inputs()
    if name.casefold() in ("", "default", "mic"):
        if not inputs:
            raise SketchbookError("There is no sound input. Plug one in, or give a sound file.")
        return None
    if name.isdecimal() and int(name) in dict(inputs):
        return int(name)
    # Windows lists a device once for each of its sound systems, so several matches are no error.
    matches = [pair for pair in inputs if name.casefold() in pair[1].casefold()]
    if not matches or name.isdecimal():
        raise unknown("sound file or input", name, (known for _, known in inputs))
    return min(matches, key=lambda pair: len(pair[1]) != len(name))[0]
