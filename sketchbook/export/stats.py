"""Counts how evenly frames came out, for `--stats`."""

import json
import time
from array import array
from collections import deque
from pathlib import Path

import numpy as np

from sketchbook.errors import SketchbookError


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
