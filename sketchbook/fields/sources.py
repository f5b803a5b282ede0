"""Oscillators that push on the water without being walls to it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.compute.lattice import LEFT, TOP, WRAP, Lattice
from sketchbook.compute.maths import Array
from sketchbook.fields.obstacles import distance_to_stroke

RAMP_PERIODS = 3


@dataclass(eq=False)
class Source:
    """Frequency (Hz), amplitude and phase (radians) may be changed while it runs.

    The amplitude is that of a line's plane wave, or of a point's rings one wavelength out.
    """

    start: tuple[float, float]
    end: tuple[float, float] | None
    frequency: float
    amplitude: float = 1.0
    phase: float = 0.0
    turns: float = 0.0
    """Periods so far. Counting them keeps the wave unbroken when the frequency changes."""

    def near(self, at: Any, to: Any, radius: float) -> bool:
        return bool(distance_to_stroke(*self.start, at, at if to is None else to) <= radius)


class Forcing:
    """The cells that a list of sources pushes on."""

    def __init__(
        self, sources: list[Source], origin: tuple[int, int], on: Lattice, rows: int,
        absorption: tuple[Array, ...],
    ) -> None:  # fmt: skip
        self._sources = list(sources)
        self._places = [(source.start, source.end) for source in sources]
        cells, weights, owners = [np.empty(0, int)], [np.empty(0)], [np.empty(0, int)]
        for owner, source in enumerate(sources):
            x, y, weight = _footprint(source, rows)
            y, x = y + origin[0] - TOP, x + origin[1] - LEFT
            if on.border == WRAP and not source.end:
                y, x = y % on.rows, x % on.cols
            inside = (y >= 0) & (y < on.rows) & (x >= 0) & (x < on.cols)
            cells.append(((y + TOP) * on.now.shape[1] + x + LEFT)[inside])
            weights.append(weight[inside])
            owners.append(np.full(inside.sum(), owner))
        unique, self._slots = np.unique(np.concatenate(cells), return_inverse=True)
        self._cells = compute.array(unique, np.int64) if sources else unique
        self._weights, self._owners = np.concatenate(weights), np.concatenate(owners)
        down, across = (compute.to_numpy(axis)[0] * bool(on.rim) for axis in absorption)
        self._absorbed = down[unique // len(across)] + across[unique % len(across)]

    def serves(self, sources: list[Source]) -> bool:
        return self._sources == sources and self._places == [(s.start, s.end) for s in sources]

    def advance(self, steps: int, seconds: float, courant: float) -> np.ndarray:
        """Each source's push at each of the next steps, which last `seconds` each.

        Beside it is a line's push summed over time. The matched layer needs that added, or the
        line's wave would fray at its ends.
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
        return np.stack(
            [size * gain * np.sin(angle), -2 * courant * line * size * np.cos(angle)], 1
        )

    def apply(
        self, force: np.ndarray, courant: float, heights: Array, medium: Array, walled: bool
    ) -> None:
        plain, summed = (np.bincount(self._slots, self._weights * f[self._owners]) for f in force)
        absorbed = courant * self._absorbed
        pushes = (plain + absorbed * summed) / (1 + absorbed / 2)
        if pushes.size:
            arrays = compute.flat(heights), compute.flat(medium), self._cells, compute.array(pushes)
            compute.each(_push, pushes.size, *arrays, walled)


def _footprint(source: Source, rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cells and their shares, around the source's true place."""
    start, end = np.array([source.start, source.end or source.start]) * rows - 0.5
    length = math.dist(start, end)
    count = min(max(math.ceil(2 * length), 1), 1 << 16)
    points = start + (end - start) * (np.arange(count)[:, None] + 0.5) / count
    corners = np.floor(points)[:, None] + [(0, 0), (1, 0), (0, 1), (1, 1)]
    shares = (1 - np.abs(corners - points[:, None])).prod(axis=2).ravel()
    x, y = corners.reshape(-1, 2).astype(int).T
    return x, y, shares * (length / count if source.end else 1)


def _push(i: int, heights: Array, medium: Array, cells: Array, pushes: Array, walled: bool) -> None:
    if not walled or medium[cells[i]] > 0.0:
        heights[cells[i]] += pushes[i]
