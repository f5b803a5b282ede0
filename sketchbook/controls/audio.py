"""The controls behind `--audio`: a file that keeps to the show's time, or a live input."""

import math
import re
import time
from pathlib import Path

from msgspec.structs import replace

from sketchbook.controls.analysis import ATTACK, WINDOW, Analyser
from sketchbook.controls.microphone import Microphone, Slack
from sketchbook.controls.soundfile import SoundFile
from sketchbook.controls.speaker import Speaker
from sketchbook.errors import SketchbookError
from sketchbook.events import Hit, Sound
from sketchbook.ports import SAMPLE_RATE, Control, Port, Source

PATIENCE = 2.0
"""Seconds without sound from an input before the performer is told."""


def names_file(address: str) -> bool:
    """Whether `--audio` means a file, be it there or not, rather than a device."""
    return bool(re.search(r"\.[A-Za-z]\w{1,3}$", address)) or Path(address).is_file()


def open_audio(source: Source, port: Port) -> Control:
    if names_file(source.address):
        return FileAudio(source, port)
    if not source.live:
        raise SketchbookError(
            f"There is no file {source.address!r}, and a render cannot listen to a device. "
            "Give a sound file."
        )
    return LiveAudio(source, port)


class _Teller:
    """Sends what was heard, but silence only once, which keeps takes small."""

    def __init__(self, port: Port) -> None:
        self._port = port
        self.last: Sound | None = None

    def tell(self, sound: Sound, hits: list[Hit]) -> None:
        if not sound == self.last == Sound():
            self._port.send(sound)
        self.last = sound
        for hit in hits:
            self._port.send(hit)


class FileAudio:
    def __init__(self, source: Source, port: Port) -> None:
        self._port, self._offset = port, source.options.get("start", 0.0)
        if not abs(self._offset) < 1e6:
            raise SketchbookError("The start of the sound is a time in seconds, such as 30.")
        self._file = SoundFile(source.address)
        self._analyser, self._teller = Analyser(), _Teller(port)
        self._next: int | None = None
        self._speaker: Speaker | None = None
        if source.live:
            try:
                self._speaker = Speaker(self._file.path)
            except SketchbookError as error:
                port.report("audio-output", f"{self._file.path.name} plays unheard. {error}")

    def poll(self, start: float, end: float) -> None:
        count = _count(start, end)
        first = round(start * SAMPLE_RATE) + round(self._offset * SAMPLE_RATE)
        if first != self._next:  # hear what led up to here, or the jump would be an onset
            self._analyser.analyse(self._file.take(first - 3 * WINDOW, 3 * WINDOW))
        self._next = first + count
        samples = self._file.take(first, count + ATTACK)
        self._port.hear(samples[:count])
        self._teller.tell(*self._analyser.analyse(samples[:count], ahead=samples[count:]))
        if self._speaker:
            self._speaker.follow(start + self._offset, end + self._offset)
            if not self._speaker.playing:
                self._port.report("audio-output", "The sound output is gone. The show plays on.")

    def close(self) -> None:
        if self._speaker:
            self._speaker.close()
        self._file.close()


class LiveAudio:
    def __init__(self, source: Source, port: Port) -> None:
        self._port, self._microphone = port, Microphone(source.address)
        self._analyser, self._teller, self._slack = Analyser(), _Teller(port), Slack()
        self._end = math.inf
        self._arrived_at = self._opened_at = time.monotonic()
        self._ever_heard = False

    def poll(self, start: float, end: float) -> None:
        now, count = time.monotonic(), _count(start, end)
        fresh = self._microphone.read()
        if abs(start - self._end) > 1e-3:  # what came during the jump belongs to no tick
            fresh = fresh[max(len(fresh) - count, 0) :]
        self._end = end
        self._port.hear(self._slack.exchange(fresh, count))
        # The analysis skips the slack, so that it is prompt and never hears a gap as an onset.
        name = self._microphone.name
        if len(fresh):
            self._arrived_at = now
            self._teller.tell(*self._analyser.analyse(fresh))
            self._ever_heard = self._ever_heard or bool(fresh.any())
            if not self._ever_heard and now - self._opened_at > PATIENCE:
                self._port.report(
                    "audio-silent",
                    f"{name} is silent. Is it muted, or is this terminal not allowed to use it?",
                )
        elif now - self._arrived_at > PATIENCE:
            self._port.report("audio-lost", f"The sound input {name} is gone. The show plays on.")
            self._teller.tell(Sound(), [])
        elif self._teller.last:
            self._teller.tell(replace(self._teller.last, onset=False), [])

    def close(self) -> None:
        self._microphone.close()


def _count(start: float, end: float) -> int:
    return round(end * SAMPLE_RATE) - round(start * SAMPLE_RATE)
