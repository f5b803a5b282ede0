"""Chooses which clock the beat follows: Link, then any that sends beats, and last the music."""

from collections.abc import Callable
from typing import Protocol

from sketchbook import events as ev
from sketchbook.controls.hits import beat
from sketchbook.engine.view import Readings

DRIFT_SECONDS = 0.002
"""A clock that is read in every tick makes an event only when the show is this far from it."""


class SharedClock(Protocol):
    def read(self) -> ev.Beat: ...
    def propose(self, bpm: float) -> None: ...


class BeatKeeper:
    def __init__(self, tell: Callable[[str], None]) -> None:
        self.link: SharedClock | None = None
        self._tell = tell
        self._follows_music = self._has_other_clock = False

    def answer(self, message: ev.Beat | ev.HeardBeat | ev.Tempo, now: Readings) -> list[ev.Event]:
        if self.link:
            if isinstance(message, ev.Tempo):
                self.link.propose(message.bpm)
            return []
        if isinstance(message, ev.HeardBeat):
            return [] if self._has_other_clock else self._follow_music(message, now)
        if self._follows_music:
            self._tell("The beat no longer follows the music, as another clock has set it.")
        self._follows_music, self._has_other_clock = False, True
        return [message if isinstance(message, ev.Beat) else beat(now.beat, message.bpm)]

    def from_link(self, now: Readings) -> list[ev.Event]:
        return _if_drifted(self.link.read(), now) if self.link else []

    def _follow_music(self, heard: ev.HeardBeat, now: Readings) -> list[ev.Event]:
        if not self._follows_music:
            self._follows_music = True
            self._tell(
                f"The beat follows the music, at {heard.bpm:.0f} bpm. To fix a tempo, give --bpm."
            )
        return _if_drifted(beat(heard.beat, heard.bpm), now)


def _if_drifted(clock: ev.Beat, now: Readings) -> list[ev.Event]:
    is_near = abs(clock.beat - now.beat) * 60 / clock.bpm < DRIFT_SECONDS
    return [] if is_near and clock.bpm == now.bpm else [clock]
