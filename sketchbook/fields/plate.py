"""Things that shake: a bending plate, and a stretched membrane to compare it with."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.compute.maths import Array, bilinear, f32, hypot, sqrt
from sketchbook.fields.modes import plate_modes
from sketchbook.fields.obstacles import Place
from sketchbook.fields.wave import Wave

FILL = 0.95
"""The share of the world's height or width that a plate's grid takes."""
HEADROOM = 2.5
"""Modes up to this many times the drive's frequency take part."""
MODES_A_PASS = 8


class Vibrating:
    """A body in the middle of the world, with its motion on a grid, scaled to a mean square of 1."""

    resonances: np.ndarray
    """In Hz, each once."""

    def __init__(self, distance: np.ndarray, size: Sequence[float]) -> None:
        rows, cols = distance.shape
        self.size = float(size[0]), float(size[1])
        self.cell = FILL * min(self.size[0] / cols, self.size[1] / rows)
        """A cell's side, in canvas heights."""
        self.corner = (self.size[0] - cols * self.cell) / 2, (self.size[1] - rows * self.cell) / 2
        self.distance = compute.array(distance)
        """To the edge, in cells; negative inside."""
        self.bend, self.lag = compute.zeros((rows, cols)), compute.zeros((rows, cols))
        """The motion in step with its strongest part, and a quarter of a period behind."""
        self.inside = np.argwhere(distance < -1.5).astype(np.int16)
        """The row and column of every cell that is well inside."""
        self.driver = self.size[0] / 2, self.size[1] / 2
        self._curve: tuple[object, np.ndarray] = None, np.empty(0)

    def drive(self, dt: float, frequency: float, at: Place) -> None:
        """Shake it at `frequency` Hz, from the point of the body nearest to `at`."""
        raise NotImplementedError

    def response(self, frequencies: np.ndarray, blur: float = 0.0) -> np.ndarray:
        """How hard it would shake at each frequency, from where it is driven now.

        `blur` is extra damping, so that a coarse list of frequencies misses no peak.
        """
        raise NotImplementedError

    def loudest(self) -> np.ndarray:
        """The resonances that the driver reaches. From a still line of a mode, it cannot."""
        stands_out = self.response(self.resonances) / self.response(self.resonances, blur=0.01)
        return self.resonances[stands_out >= min(4.0, stands_out.max())]

    def curve(self, low: float, high: float) -> np.ndarray:
        """The response from `low` to `high` Hz, at frequencies spaced by equal ratios."""
        if self._curve[0] != (key := (low, high, self.driver)):
            self._curve = key, self.response(np.geomspace(low, high, 300), 0.004)
        return self._curve[1]

    def amplitude(self, rows: int = 180) -> Array:
        """How much each place moves, on a grid that spans the canvas. Off the body it is high."""
        out = compute.zeros((rows, max(round(rows * self.size[0]), 1)))
        scale = 1 / (rows * self.cell)
        offsets = tuple(0.5 * scale - edge / self.cell - 0.5 for edge in self.corner)
        compute.grid(_amplitude, out.shape, out, self.bend, self.lag, self.distance, scale, offsets)
        return out

    def _place_driver(self, at: Place) -> tuple[float, float]:
        col, row = (
            (float(a) - edge) / self.cell - 0.5 for a, edge in zip(at, self.corner, strict=True)
        )
        gaps = np.square(self.inside - np.array([row, col], np.float32)).sum(axis=1)
        if gaps.min() > 0.5:
            row, col = map(float, self.inside[gaps.argmin()])
        left, top = self.corner
        self.driver = left + (col + 0.5) * self.cell, top + (row + 0.5) * self.cell
        return col, row


class Plate(Vibrating):
    """A free plate whose lowest resonance is at `pitch` Hz. `shape` is as for `plate_modes`."""

    def __init__(
        self, shape: Any, size: Sequence[float], *, pitch: float = 55.0, modes: int = 160,
        cells: int = 200, damping: float = 0.0004,
    ) -> None:  # fmt: skip
        self._grid = grid = plate_modes(shape, count=modes).sampled(cells)
        super().__init__(grid.distance, size)
        # The cached grid is read-only, and numba takes that as it is: no copy on the CPU.
        self._shapes = grid.shapes if compute.device() == "cpu" else compute.array(grid.shapes)
        self._hertz = grid.eigenvalues * (pitch / grid.eigenvalues[3])
        distinct = self._hertz[3:][np.diff(self._hertz[2:]) > 2e-3 * self._hertz[3:]]
        self.resonances = distinct[distinct <= self._hertz[-1] / HEADROOM]
        self.damping = damping
        self._at: tuple[float, ...] = ()
        self._frequency = 0.0
        self._coupling = np.ones(len(self._hertz))

    def weights(self, frequencies: Any, blur: float = 0.0) -> np.ndarray:
        """Each mode's complex share of the motion, along the last axis."""
        drive, own = np.asarray(frequencies)[..., None], self._hertz
        return self._coupling / (own**2 - drive**2 + 2j * (self.damping + blur) * own * drive)

    def response(self, frequencies: np.ndarray, blur: float = 0.0) -> np.ndarray:
        return np.linalg.norm(self.weights(frequencies, blur), axis=-1) * frequencies**2

    def drive(self, dt: float, frequency: float, at: Place) -> None:
        if (frequency, tuple(at)) == (self._frequency, self._at):
            return
        if tuple(at) != self._at:
            col, row = self._place_driver(at)
            around = self._grid.shapes[:, int(row) : int(row) + 2, int(col) : int(col) + 2]
            shares = np.outer([1 - row % 1, row % 1], [1 - col % 1, col % 1])
            self._coupling = (around * shares).sum(axis=(1, 2))
        self._frequency, self._at = frequency, tuple(at)
        weights = self.weights(max(frequency, 1e-3))
        weights *= np.exp(-0.5j * np.angle((weights**2).sum())) / np.linalg.norm(weights)
        # The cut is by frequency with a little to spare, so a degenerate pair is never split.
        count = max(int(np.searchsorted(self._hertz, HEADROOM * frequency)), 12)
        while count < len(weights) and self._hertz[count] < self._hertz[count - 1] * 1.002:
            count += 1
        parts = np.zeros((count + MODES_A_PASS, 2), np.float32)
        parts[:count] = weights[:count, None].view(float)
        on_device = compute.array(parts)
        for first in range(0, count, MODES_A_PASS):
            compute.grid(
                _add_modes, self.bend.shape, self.bend, self.lag, self._shapes, on_device, first
            )


class Membrane(Vibrating):
    """A square drum skin on the wave core, in slow motion. Its motion is its averaged amplitude."""

    CELLS, MARGIN, SPEED = 134, 3, 2.5

    def __init__(self, size: Sequence[float], *, pitch: float = 110.0) -> None:
        across = np.abs(np.arange(self.CELLS) - (self.CELLS - 1) / 2)
        side = self.CELLS - 2 * self.MARGIN + 1
        distance = np.maximum.outer(across, across) - side / 2
        super().__init__(distance, size)
        self._skin = Wave(self.CELLS, self.CELLS)
        self._skin.set_walls(distance >= 0)
        self._source = self._skin.source((0.5, 0.5), 1.0)
        # The grid's own modes, at the pool's Courant number of one half, in turns a step.
        halves = np.sin(np.arange(1, 13) * math.pi / (2 * side)) ** 2
        turns = np.unique(np.arcsin(0.5 * np.sqrt(np.add.outer(halves, halves))).round(7)) / math.pi
        self.resonances = (turns * pitch / turns[0])[:44]
        self._slowing = turns[0] / pitch * self.SPEED * self.CELLS / 0.5

    def response(self, frequencies: np.ndarray, blur: float = 0.0) -> np.ndarray:
        detuning = 1 - (frequencies[:, None] / self.resonances) ** 2
        return np.linalg.norm(1 / (detuning + 1j * (0.002 + blur)), axis=1)

    def drive(self, dt: float, frequency: float, at: Place) -> None:
        col, row = self._place_driver(at)
        self._source.start = (col + 0.5) / self.CELLS, (row + 0.5) / self.CELLS
        self._skin.advance(dt, self.SPEED, 1.2, tune=frequency * self._slowing, averaging=0.4)
        mean = float(compute.to_numpy(self._skin.intensity).mean())
        compute.grid(_root, self.bend.shape, self.bend, self._skin.intensity, 1 / max(mean, 1e-12))


def _add_modes(
    y: int, x: int, bend: Array, lag: Array, shapes: Array, parts: Array, first: int
) -> None:
    real, imaginary = (bend[y, x], lag[y, x]) if first else (0.0, 0.0)
    for k in range(MODES_A_PASS):
        shape = shapes[min(first + k, shapes.shape[0] - 1), y, x]
        real += parts[first + k, 0] * shape
        imaginary += parts[first + k, 1] * shape
    bend[y, x], lag[y, x] = real, imaginary


def _root(y: int, x: int, bend: Array, intensity: Array, scale: float) -> None:
    bend[y, x] = sqrt(intensity[y, x] * scale)


def _amplitude(
    y: int, x: int, out: Array, bend: Array, lag: Array, distance: Array, scale: float, offsets: Any
) -> None:
    col, row = f32(x) * scale + offsets[0], f32(y) * scale + offsets[1]
    motion = hypot(bilinear(bend, col, row), bilinear(lag, col, row))
    out[y, x] = motion if bilinear(distance, col, row) < 0.0 else 2.0
