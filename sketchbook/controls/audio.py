"""The controls behind `--audio`: a file that keeps to the show's time, or a live input."""

import math
import re
import time
from collections import deque
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from sketchbook.controls import is_midi_file
from sketchbook.controls.analysis import ATTACK, WINDOW, Analyser
from sketchbook.controls.beat_tracker import BeatTracker
from sketchbook.controls.microphone import Microphone, Slack
from sketchbook.controls.soundfile import SoundFile
from sketchbook.controls.speaker import Speaker
from sketchbook.errors import SketchbookError
from sketchbook.events import HeardBeat, Hit, Sound
from sketchbook.ports import SAMPLE_RATE, Control, Port, Samples, Source

LOOK_AHEAD, FIRST_LOOK, LONGEST_INTRO = 3.5, 7.0, 60.0
"""Seconds of a file that the beat tracker hears in advance: always, at the start, and at most."""
NO_BEAT_SECONDS = 12
STRETCH = SAMPLE_RATE // 10
"""The tracker hears so many samples at a time."""
PATIENCE = 2.0
"""Seconds without sound from an input before the performer is told."""


def names_file(address: str) -> bool:
    """Whether `--audio` means a file, be it there or not, rather than a device."""
    return bool(re.search(r"\.[A-Za-z]\w{1,3}$", address)) or Path(address).is_file()


def open_audio(source: Source, port: Port) -> Control:
    if is_midi_file(source.address):
        raise SketchbookError(f"{source.address} holds notes, and no sound. Give it to --midi.")
    if names_file(source.address):
        return FileAudio(source, port)
    if not source.live:
        raise SketchbookError(
            f"There is no file {source.address!r}, and a render cannot listen to a device. "
            "Give a sound file."
        )
    return LiveAudio(source, port)


class _SoundSender:
    """Sends what was heard, but silence only once, which keeps takes small."""

    def __init__(self, port: Port) -> None:
        self._port = port
        self.last: Sound | None = None

    def send(self, sound: Sound, hits: list[Hit]) -> None:
        if not sound == self.last == Sound():
            self._port.send(sound)
        self.last = sound
        for hit in hits:
            self._port.send(hit)


class _FileBeat:
    """Reads ahead of the show, so the beat is right from the start."""

    def __init__(self, path: Path, start: float) -> None:
        self._file, self._tracker, self._start = SoundFile(path), BeatTracker(start), start
        self._hear_until(start + LONGEST_INTRO, or_found=True)
        self._hear_until(start + FIRST_LOOK)

    def at(self, seconds: float) -> HeardBeat | None:
        self._hear_until(seconds + LOOK_AHEAD)
        return self._tracker.beat(seconds, 2 * (seconds - self._start))  # as at 120 bpm until then

    def close(self) -> None:
        self._file.close()

    def _hear_until(self, seconds: float, or_found: bool = False) -> None:
        tracker = self._tracker
        while tracker.heard < seconds and not (or_found and tracker.has_beat):
            tracker.hear(self._file.take(round(tracker.heard * SAMPLE_RATE), STRETCH))


class FileAudio:
    def __init__(self, source: Source, port: Port) -> None:
        self._port, self._offset = port, source.options.get("start", 0.0)
        if isinstance(self._offset, str) or not abs(self._offset) < 1e6:
            raise SketchbookError("The start of the sound is a time in seconds, such as 30.")
        self._file = SoundFile(source.address)
        self._analyser, self._sender = Analyser(), _SoundSender(port)
        self._next: int | None = None
        self._speaker: Speaker | None = None
        self._beat = (
            _FileBeat(self._file.path, self._offset) if source.options.get("beat") else None
        )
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
        self._sender.send(*self._analyser.analyse(samples[:count], ahead=samples[count:]))
        if self._beat:
            _send_beat(self._port, self._beat.at(start + self._offset), start)
        if self._speaker:
            self._speaker.follow(start + self._offset, end + self._offset)
            if not self._speaker.playing:
                self._port.report("audio-output", "The sound output is gone. The show plays on.")

    def close(self) -> None:
        if self._speaker:
            self._speaker.close()
        if self._beat:
            self._beat.close()
        self._file.close()


class LiveAudio:
    def __init__(self, source: Source, port: Port) -> None:
        self._port, self._microphone = port, Microphone(source.address)
        self._analyser, self._sender, self._slack = Analyser(), _SoundSender(port), Slack()
        self._end = math.inf
        self._arrived_at = self._opened_at = time.monotonic()
        self._ever_heard = self._is_lost = False
        self._losses = 0
        self._tracker = BeatTracker() if source.options.get("beat") else None
        self._untracked: list[Samples] = []
        self._heard = 0
        self._leads = deque[float](maxlen=30)
        """Of the sound that has come in over the wall clock. The greatest had the least delay."""

    def poll(self, start: float, end: float) -> None:
        now, count = time.monotonic(), _count(start, end)
        fresh = self._microphone.read()
        if self._tracker:
            self._track(self._tracker, fresh, now)
        if abs(start - self._end) > 1e-3:  # what came during the jump belongs to no tick
            fresh = fresh[max(len(fresh) - count, 0) :]
        self._end = end
        self._port.hear(self._slack.exchange(fresh, count))
        # The analysis skips the slack, so that it is prompt and never hears a gap as an onset.
        name = self._microphone.name
        if len(fresh):
            if self._is_lost:
                self._is_lost, self._losses = False, self._losses + 1
                self._port.report(f"audio-back{self._losses}", f"The sound input {name} is back.")
            self._arrived_at = now
            self._sender.send(*self._analyser.analyse(fresh))
            self._ever_heard = self._ever_heard or bool(fresh.any())
            if not self._ever_heard and now - self._opened_at > PATIENCE:
                self._port.report(
                    "audio-silent",
                    f"{name} is silent. Is it muted, or is this terminal not allowed to use it?",
                )
        elif now - self._arrived_at > PATIENCE:
            self._is_lost = True
            self._leads.clear()
            self._port.report(
                f"audio-lost{self._losses or ''}",
                f"The sound input {name} is gone. It is picked up when it returns.",
            )
            self._sender.send(Sound(), [])
        elif self._sender.last:
            self._sender.send(replace(self._sender.last, onset=False), [])

    def close(self) -> None:
        self._microphone.close()

    def _track(self, tracker: BeatTracker, fresh: Samples, now: float) -> None:
        if len(fresh):
            self._untracked.append(fresh)
            self._heard += len(fresh)
            self._leads.append(self._heard / SAMPLE_RATE - now)
        if sum(map(len, self._untracked)) >= STRETCH:
            tracker.hear(np.concatenate(self._untracked))
            self._untracked = []
        if self._leads:
            seconds = now + max(self._leads) + self._microphone.latency
            beat = tracker.beat(seconds, self._port.state().beat)
            _send_beat(self._port, beat, self._heard / SAMPLE_RATE)


def _send_beat(port: Port, beat: HeardBeat | None, seconds: float) -> None:
    if beat:
        port.send(beat)
    elif seconds > NO_BEAT_SECONDS:
        port.report("audio-beat", "No steady beat has been heard yet, so the tempo is as it was.")


def _count(start: float, end: float) -> int:
    return round(end * SAMPLE_RATE) - round(start * SAMPLE_RATE)
