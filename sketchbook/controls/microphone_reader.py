"""Reads one sound input, in a process of its own: `NAME [wait]`.

PortAudio sees a device that has come back only when it starts afresh, and may hang on one that has
gone. Standard output carries pickles: a refusal, or the input's name and latency and then its sound.
"""

import os
import pickle
import queue
import signal
import sys
import time
from typing import Any, NoReturn

import av

from sketchbook import processes
from sketchbook.controls.hardware import audio_inputs, close_stream, portaudio
from sketchbook.controls.soundfile import Converter
from sketchbook.errors import SketchbookError, unknown
from sketchbook.ports import SAMPLE_RATE, Samples

BLOCK = 256
LONGEST_LATENCY = 0.5
SILENT_SECONDS, RETRY_SECONDS = 2, 1


def read(name: str, waits: bool) -> NoReturn:
    """Ends when the input stops."""
    out, blocks = os.fdopen(os.dup(1), "wb"), queue.SimpleQueue[Samples]()
    os.dup2(2, 1)

    def send(message: object) -> None:
        pickle.dump(message, out)
        out.flush()

    while True:
        try:
            device, stream = _open(name, blocks)
            break
        except SketchbookError as error:
            if not waits:
                send(str(error))
                os._exit(1)
            time.sleep(RETRY_SECONDS)
            portaudio()._terminate()
            portaudio()._initialize()
    # For a JACK client's port, PortAudio reports nonsense.
    send((device, stream.latency if 0 <= stream.latency < LONGEST_LATENCY else 0.0))
    convert = Converter(stream.channels, SAMPLE_RATE)
    layout = "mono" if stream.channels == 1 else "stereo"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        while True:
            block = blocks.get(timeout=SILENT_SECONDS)
            frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), "flt", layout)
            frame.sample_rate = round(stream.samplerate)
            send(convert(frame).tobytes())
    except KeyboardInterrupt:
        close_stream(stream)  # JACK would stall, and the music with it, for a client that vanished.
    finally:
        os._exit(0)


def _open(name: str, blocks: queue.SimpleQueue[Samples]) -> tuple[str, Any]:
    sounddevice = portaudio()
    try:
        device = sounddevice.query_devices(_choose(name), "input")
        stream = sounddevice.InputStream(
            round(device["default_samplerate"]), BLOCK, device["index"],
            min(device["max_input_channels"], 2), "float32", latency="low",
            callback=lambda block, *_: blocks.put(block.copy()),
        )  # fmt: skip
        stream.start()
    except (sounddevice.PortAudioError, ValueError) as error:
        raise SketchbookError(
            f"Cannot listen to the sound input {name!r}: {error}.\n"
            "`sketchbook devices` lists the inputs."
        ) from None
    return device["name"], stream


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


if __name__ == "__main__":
    processes.end_with_parent()
    read(sys.argv[1], waits=bool(sys.argv[2:]))
