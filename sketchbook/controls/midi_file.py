"""A standard MIDI file, played by the show's time. Its tempo map sets the beat."""

from collections import deque
from pathlib import Path
from typing import Any

from sketchbook.controls.hits import number
from sketchbook.controls.midi_messages import MidiTranslator
from sketchbook.errors import SketchbookError
from sketchbook.events import Beat
from sketchbook.media.reading import reading
from sketchbook.ports import Port

LARGEST = 8_000_000
USUAL_TEMPO = 500_000
"""Microseconds a beat, until the file says otherwise."""


def read_score(path: str | Path) -> list[tuple[float, float, Any]]:
    """Each message, after its time in seconds and in beats."""
    import mido

    with reading(path, "MIDI") as file:
        if file.stat().st_size > LARGEST:
            raise SketchbookError(f"{file} is past the limit of {LARGEST:,} bytes for a MIDI file.")
        song = mido.MidiFile(file, clip=True)
        if song.type == 2 or song.ticks_per_beat <= 0:
            raise SketchbookError(
                f"{file} is of type 2, or timed in SMPTE frames. Export it as type 0 or 1, in beats."
            )
        score, seconds, beats, tempo = [], 0.0, 0.0, USUAL_TEMPO
        for message in mido.merge_tracks(song.tracks, skip_checks=True):
            beats += message.time / song.ticks_per_beat
            seconds += mido.tick2second(message.time, song.ticks_per_beat, tempo)
            tempo = message.tempo if message.type == "set_tempo" else tempo
            score.append((seconds, beats, message))
    return score


class MidiFile:
    def __init__(self, path: str, port: Port) -> None:
        self._waiting, self._port = deque(read_score(path)), port
        self._translator = MidiTranslator()
        self._tempo: tuple[float, float, int] | None = 0.0, 0.0, USUAL_TEMPO

    def poll(self, start: float, end: float) -> None:
        """Each message comes in the tick that starts nearest to it."""
        show = self._port.state()
        while self._waiting and self._waiting[0][0] < (start + end) / 2:
            seconds, beats, message = self._waiting.popleft()
            if message.type == "set_tempo":
                self._tempo = seconds, beats, max(message.tempo, 1)
            for event in self._translator.translate(message, show):
                self._port.send(event)
        if self._tempo:
            (seconds, beats, tempo), self._tempo = self._tempo, None
            # Not rounded as other clocks' are: nothing would correct the drift.
            bpm = number(60e6 / tempo, 1, 1000)
            self._port.send(Beat(beats + (start - seconds) * bpm / 60, bpm))

    def close(self) -> None:
        pass
