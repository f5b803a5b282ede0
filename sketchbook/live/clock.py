"""Keeps show time to the wall clock."""

import time

SLACK_SECONDS = 0.1
"""A show may run this far behind, and catch up with whole frames, before it leaves any out."""


class Clock:
    """Tick `index` is due now, and each later one `dt` after the one before."""

    def __init__(self, dt: float, index: int = 0) -> None:
        self._dt = dt
        self._zero = time.perf_counter() - index * dt

    def wait(self, index: int) -> None:
        time.sleep(max(-self.lateness(index), 0))

    def lateness(self, index: int) -> float:
        return time.perf_counter() - self._zero - index * self._dt


class Tapper:
    """Tap tempo. The first tap of a run is the start of a bar."""

    def __init__(self) -> None:
        self._taps: list[float] = []
        self._bar = 0.0

    def tap(self, seconds: float, beat: float, bpm: float) -> tuple[float, float]:
        if not self._taps or not 0 < seconds - self._taps[-1] < 2:
            self._taps, self._bar = [], 4 * round(beat / 4)
        self._taps = [*self._taps, seconds]
        latest = self._taps[-8:]
        if len(latest) > 1:
            bpm = min(60 * (len(latest) - 1) / (latest[-1] - latest[0]), 1000)
        return self._bar + len(self._taps) - 1, bpm
