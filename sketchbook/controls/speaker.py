"""Plays a file in step with the show's clock."""

import math
import time
from pathlib import Path

from sketchbook.controls.hardware import close_stream, portaudio
from sketchbook.controls.soundfile import SoundFile, excerpt, silence
from sketchbook.errors import SketchbookError
from sketchbook.ports import Samples

AHEAD = 1.5
"""Seconds decoded in advance: the music plays on through a stall as long as this."""
BEHIND = 0.25  # kept for an output that lags until the next check
TOLERANCE = 0.025
CHECK_SECONDS = 1.0


class Speaker:
    """Both clocks are compared as leads: a place in the file, less the time at which it is due.

    Either thread may wake late but never early, so the greatest lead of the last second is the true
    one, and a late frame does not make the music skip.
    """

    def __init__(self, path: Path) -> None:
        sounddevice = portaudio()
        try:
            self._stream = sounddevice.OutputStream(
                channels=2, dtype="float32", latency="high", callback=self._play
            )
        except (sounddevice.PortAudioError, ValueError) as error:
            raise SketchbookError(f"No sound output could be opened ({error}).") from None
        self._rate, self._latency = round(self._stream.samplerate), self._stream.latency
        self._file = SoundFile(path, self._rate)
        self._decoded = 0, silence(0)
        self._cursor: int | None = None
        self._aim: float | None = None
        self._show_lead = self._play_lead = -math.inf
        self._end, self._checked_at = math.inf, 0.0
        try:
            self._stream.start()
        except sounddevice.PortAudioError as error:
            self.close()
            raise SketchbookError(f"The sound output would not start ({error}).") from None

    @property
    def playing(self) -> bool:
        return bool(self._stream.active)

    def follow(self, start: float, end: float) -> None:
        """The show is now at `start` seconds into the file."""
        now = time.perf_counter()
        self._decode(round(start * self._rate))
        self._show_lead = max(self._show_lead, start - now)
        jumped = abs(start - self._end) > BEHIND
        check_due = now - self._checked_at > CHECK_SECONDS
        if jumped:
            self._aim = start - now
        elif check_due and abs(self._show_lead - self._play_lead) > TOLERANCE:
            self._aim = self._show_lead
        if jumped or check_due:
            self._show_lead, self._play_lead, self._checked_at = -math.inf, -math.inf, now
        self._end = end

    def close(self) -> None:
        close_stream(self._stream)
        self._file.close()

    def _decode(self, position: int) -> None:
        first, samples = self._decoded
        if not first <= position <= first + len(samples) - AHEAD * self._rate:
            first = position - round(BEHIND * self._rate)
            count = round((BEHIND + AHEAD + 0.1) * self._rate)
            self._decoded = first, self._file.take(first, count)

    def _play(self, out: Samples, count: int, times: object, status: object) -> None:
        due = time.perf_counter() + self._latency
        if (aim := self._aim) is not None:
            self._aim, self._cursor = None, round((aim + due) * self._rate)
        if self._cursor is None:
            out.fill(0)
            return
        self._play_lead = max(self._play_lead, self._cursor / self._rate - due)
        first, samples = self._decoded
        out[:] = excerpt(samples, self._cursor - first, count)
        self._cursor += count
