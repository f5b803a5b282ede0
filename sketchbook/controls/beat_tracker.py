"""Follows the beat of music as it is heard, and runs on through a break."""

import math

import numpy as np

from sketchbook.controls.onsets import CENTRES, BandLevels
from sketchbook.controls.pulse import RATE, Pulse, find_pulse
from sketchbook.events import HeardBeat
from sketchbook.ports import SAMPLE_RATE, Samples

LEAST_SECONDS, WINDOW_SECONDS, LOOK_SECONDS = 4.0, 7.0, 0.5
STEADY_SECONDS = 12.0
NOTICED_AFTER = 0.013
"""Seconds from the start of a sound to the frame in which it rises most."""
PERSUADED_BY = 5
"""Looks in a row that must find another pulse, before the one that is held gives way."""
LEAST_WEIGHT, WEIGHT_HALF_LIFE = 0.5, 30.0
"""Of the held pulse, for another to count. The hats that play on in a break weigh less."""
_BODY = CENTRES < 2500


class BeatTracker:
    """Times are in seconds of the sound that it has been given, from `start`."""

    def __init__(self, start: float = 0.0) -> None:
        self.heard = start
        self._start, self._frames, self._looked_at = start, 0, start
        self._levels = BandLevels()
        self._last = np.zeros((2, len(CENTRES)))
        self._rises = np.zeros((0, 2))
        self._held: Pulse | None = None
        self._rival: Pulse | None = None
        self._rival_looks = 0
        self._count: tuple[Pulse, int] | None = None

    @property
    def has_beat(self) -> bool:
        return self._held is not None

    def hear(self, samples: Samples) -> None:
        self.heard += len(samples) / SAMPLE_RATE
        _, levels = self._levels.of(samples.mean(axis=1))
        run = np.concatenate([self._last, levels])
        self._last, self._frames = run[-2:], self._frames + len(levels)
        whole = np.maximum(np.sqrt(run[2:]) - np.sqrt(run[:-2]), 0).sum(axis=1)
        body = np.maximum(run[2:] - run[:-2], 0)[:, _BODY].sum(axis=1)
        self._rises = np.concatenate([self._rises, np.column_stack([whole, body])])
        self._rises = self._rises[-round(WINDOW_SECONDS * RATE) :]
        if (
            self.heard - self._looked_at >= LOOK_SECONDS
            and len(self._rises) >= LEAST_SECONDS * RATE
        ):
            self._looked_at = self.heard
            first = self._start + (self._frames - len(self._rises) + 1) / RATE - NOTICED_AFTER
            self._consider(find_pulse(self._rises, first))

    def beat(self, seconds: float, near: float) -> HeardBeat | None:
        """At that time. The count starts `near` some number, and goes on through every correction."""
        if not (held := self._held):
            return None
        if self._count and self._count[0] is not held:
            near = self._count[0].beats(seconds) + self._count[1]
            self._count = held, math.ceil(near - held.beats(seconds) - 0.25)
        self._count = self._count or (held, round(near - held.beats(seconds)))
        return HeardBeat(held.beats(seconds) + self._count[1], round(60 / held.period, 2))

    def _consider(self, found: Pulse | None) -> None:
        held = self._held
        if held:
            faded = held.weight * 0.5 ** (LOOK_SECONDS / WEIGHT_HALF_LIFE)
            self._held = held = held._replace(weight=faded)
        if not found or (held and found.weight < LEAST_WEIGHT * held.weight):
            self._rival_looks = 0
        elif not held or self._agree(held, found):
            self._held = _steadied(found, held) if held else found
            self._rival_looks = 0
        else:
            is_same = self._rival and self._agree(self._rival, found)
            self._rival, self._rival_looks = found, self._rival_looks + 1 if is_same else 1
            if self._rival_looks >= PERSUADED_BY:
                self._held = found

    def _agree(self, one: Pulse, other: Pulse) -> bool:
        middle = self.heard - WINDOW_SECONDS / 2
        apart = (one.beats(middle) - other.beats(middle) + 0.5) % 1 - 0.5
        return abs(one.period / other.period - 1) < 0.02 and abs(apart) < 0.15


def _steadied(found: Pulse, held: Pulse) -> Pulse:
    """While the tempo stays, the beats before the window count too. A break needs that precision."""
    times, first = held.heard[:, 0], found.heard[0, 0] - found.period / 2
    earlier = held.heard[(first - STEADY_SECONDS < times) & (times < first)]
    longer = found.fitted_to(np.concatenate([earlier, found.heard]))
    steady = longer if abs(longer.period / found.period - 1) < 0.005 else found
    return steady._replace(weight=max(found.weight, held.weight))
