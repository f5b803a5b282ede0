"""Oscillators that push on the water without being walls to it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.compute.lattice import LEFT, TOP, WRAP, Lattice, Pushes
from sketchbook.compute.maths import Array
from sketchbook.fields.obstacles import Obstacles, distance_to_stroke

RAMP_PERIODS = 3


@dataclass(eq=False)
class WaveSource:
    """Frequency (Hz), amplitude, phase (radians) and velocity may be changed while it runs.

    The amplitude is that of a line's plane wave, or of a point's rings one wavelength out.
    """

    start: tuple[float, float]
    end: tuple[float, float] | None
    frequency: float
    amplitude: float = 1.0
    phase: float = 0.0
    turns: float = 0.0
    """Periods so far. Counting them keeps the wave unbroken when the frequency changes."""
    velocity: tuple[float, float] = (0.0, 0.0)
    """As a share of the waves' own speed: past 1, it outruns them."""

    def near(self, at: Any, to: Any, radius: float) -> bool:
        return bool(distance_to_stroke(*self.start, at, at if to is None else to) <= radius)

    def distance_to(self, at: Any) -> float:
        return float(distance_to_stroke(at[0], at[1], self.start, self.end or self.start))

    def shift(self, right: float, down: float) -> None:
        self.start = float(self.start[0] + right), float(self.start[1] + down)
        self.end = self.end and (float(self.end[0] + right), float(self.end[1] + down))


class Forcing:
    """The cells that a list of sources pushes on."""

    def __init__(
        self, sources: list[WaveSource], origin: tuple[int, int], on: Lattice, obstacles: Obstacles,
        absorption: tuple[Array, ...],
    ) -> None:  # fmt: skip
        self._sources = list(sources)
        self._places = [(source.start, source.end) for source in sources]
        (rows, cols), pitch, keys, weights = obstacles.solid.shape, on.now.shape[1], [], []
        for owner, source in enumerate(sources):
            x, y, weight = _footprint(source, rows)
            if on.border == WRAP and not source.end:
                y, x = y % rows, x % cols
            wet = obstacles.medium((y.clip(0, rows - 1), x.clip(0, cols - 1))) > 0
            y, x = y + origin[0], x + origin[1]
            wet &= (y >= TOP) & (y < TOP + on.rows) & (x >= LEFT) & (x < LEFT + on.cols)
            keys.append((y * pitch + x)[wet] * len(sources) + owner)
            weights.append(weight[wet])
        pairs, slots = np.unique(np.concatenate(keys), return_inverse=True)
        self._weights = np.bincount(slots, np.concatenate(weights))
        self._owners = pairs % len(sources)
        cells, self._firsts = np.unique(pairs // len(sources), return_index=True)
        self._cells = np.divmod(cells, pitch)
        down, across = (compute.to_numpy(axis)[0] * bool(on.rim) for axis in absorption)
        self._absorbed = down[self._cells[0]] + across[self._cells[1]]

    def serves(self, sources: list[WaveSource]) -> bool:
        return self._sources == sources and self._places == [(s.start, s.end) for s in sources]

    def advance(self, steps: int, seconds: float, courant: float) -> Pushes:
        """The pushes of the next steps, which last `seconds` each.

        In the matched layer a line also needs its push summed over time, or its wave would fray.
        """
        rate, turns, amplitude, phase, line = np.array(
            [
                (s.frequency * seconds, s.turns, s.amplitude, s.phase, bool(s.end))
                for s in self._sources
            ]
        ).T
        turns = turns + rate * np.arange(1, steps + 1)[:, None]
        for source, latest in zip(self._sources, turns[-1], strict=True):
            source.turns = float(latest)
        ramp = np.sin(np.minimum(np.abs(turns) / RAMP_PERIODS, 1) * math.pi / 2) ** 2
        # From the far field of a line and of a point.
        gain = np.where(line, 2 * courant * math.tau * rate, 4 * math.pi * courant**2)
        angle, size = math.tau * turns + phase, amplitude * ramp
        forces = size * gain * np.sin(angle), -2 * courant * line * size * np.cos(angle)
        plain, summed = (
            np.add.reduceat(force[:, self._owners] * self._weights, self._firsts, axis=1)
            for force in forces
        )
        absorbed = courant * self._absorbed
        amounts = (plain + absorbed * summed) / (1 + absorbed / 2)
        return Pushes(*self._cells, np.ascontiguousarray(amounts, np.float32))


def _footprint(source: WaveSource, rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cells and their shares, around the source's true place."""
    start, end = np.array([source.start, source.end or source.start]) * rows - 0.5
    length = math.dist(start, end)
    count = min(max(math.ceil(2 * length), 1), 1 << 16)
    points = start + (end - start) * (np.arange(count)[:, None] + 0.5) / count
    corners = np.floor(points)[:, None] + [(0, 0), (1, 0), (0, 1), (1, 1)]
    shares = (1 - np.abs(corners - points[:, None])).prod(axis=2).ravel()
    x, y = corners.reshape(-1, 2).astype(int).T
    return x, y, shares * (length / count if source.end else 1)
