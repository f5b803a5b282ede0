"""Keeps show time to the wall clock, and counts how well that went."""

import json
import time
from array import array
from collections import deque
from pathlib import Path

import numpy as np

from sketchbook.errors import SketchbookError

SLACK_SECONDS = 0.1
"""A show may run this far behind, and catch up with whole frames, before it leaves any out."""


class Clock:
    def __init__(self, dt: float, index: int = 0) -> None:
        self._dt = dt
        self._zero = time.perf_counter() - index * dt

    def wait(self, index: int) -> None:
        time.sleep(max(-self.lateness(index), 0))

    def lateness(self, index: int) -> float:
        return time.perf_counter() - self._zero - index * self._dt


class Stats:
    """Times between the frames that came out. The first frame only starts the clock."""

    def __init__(self) -> None:
        self.frames = 0
        self.extra: dict[str, float] = {}
        self._gaps = array("f")
        self._recent: deque[float] = deque(maxlen=60)

    def mark(self) -> None:
        now = time.perf_counter()
        if self._recent:
            self._gaps.append(now - self._recent[-1])
        self._recent.append(now)
        self.frames += 1

    def restart(self) -> None:
        """The wait for the next frame is part of starting up."""
        self._recent.clear()

    @property
    def fps(self) -> float:
        times = tuple(self._recent)
        return (len(times) - 1) / (times[-1] - times[0]) if len(times) > 1 else 0.0

    def write(self, path: Path, ticks: int) -> None:
        gaps = np.array(self._gaps or [0.0], float) * 1000
        figures = {
            "frames": self.frames,
            "fps": 1000 / gaps.mean() if gaps.any() else 0.0,
            "frame_ms_p50": np.percentile(gaps, 50),
            "frame_ms_p99": np.percentile(gaps, 99),
            "frame_ms_max": gaps.max(),
            "dropped": ticks - self.frames,
            **self.extra,
        }
        rounded = {name: round(value, 3) for name, value in figures.items()}
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(rounded, indent=2) + "\n")
        except OSError as error:
            raise SketchbookError(f"Cannot write {path}: {error.strerror}.") from None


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
