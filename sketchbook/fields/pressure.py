"""Makes a flow incompressible, by conjugate gradients with a multigrid cycle as preconditioner.

Walls and edges appear only as the conductance of each cell's faces.
"""

import math
from itertools import pairwise

import numpy as np

from sketchbook import compute
from sketchbook.compute.access import pair, put
from sketchbook.compute.device import in_lanes
from sketchbook.compute.maths import Array, where
from sketchbook.fields import ghosts

COARSEST_CELLS = 160
"""A grid so small is solved outright."""
MOST_CYCLES = 50
FIRST_WEIGHT, SECOND_WEIGHT = 1.1, 0.6
"""Of two Jacobi sweeps, which together damp the short waves as a Chebyshev polynomial does."""
BAND = 16
"""Rows that are summed at once."""
KEPT = 0.999
"""Of the last pressure, as a first guess. All of it would let its mean drift for ever."""


class _Level:
    """One grid of the cycle, on which `found` is worked out from `wanted`."""

    def __init__(self, rows: int, cols: int, wraps: bool) -> None:
        self.shape, self.box, self._wraps = (rows, cols), ghosts.inside(rows, cols), wraps
        self.even_box = ghosts.inside(rows + rows % 2, cols + cols % 2)
        """All that the next level covers, which may include ghosts. Those have no share."""
        self.wanted, self.found, self.spare = (ghosts.zeros(rows, cols) for _ in range(3))

    def set_faces(self, west: np.ndarray, north: np.ndarray) -> None:
        total = west[:, :-1] + west[:, 1:] + north[:-1] + north[1:]
        parts = west, north, np.divide(1, total, np.zeros_like(total), where=total > 0)
        self.faces = tuple(ghosts.holding(part, *self.shape) for part in parts)

    def joined(self, grid: Array) -> Array:
        if self._wraps:
            ghosts.fill(grid, self.shape, (ghosts.WRAPPED,) * 4)
        return grid

    def sweep(self, target: Array, source: Array, weight: float) -> None:
        compute.grid(
            _sweep, self.box, target, self.joined(source), self.wanted, *self.faces, weight
        )


class Pressure:
    def __init__(self, rows: int, cols: int, wraps: bool) -> None:
        self._wraps, self._levels = wraps, [_Level(rows, cols, wraps)]
        self._values, self._heading = ghosts.zeros(rows, cols), ghosts.zeros(rows, cols)
        self._sums = compute.zeros((math.ceil(rows / BAND), cols))
        while rows * cols > COARSEST_CELLS or len(self._levels) < 2:
            rows, cols = (rows + 1) // 2, (cols + 1) // 2
            self._levels.append(_Level(rows, cols, wraps))
        self.cycles = 0
        """How many the last projection took."""

    @property
    def faces(self) -> tuple[Array, ...]:
        """Each cell's conductance to the west and to the north, and one over the sum of all four."""
        return self._levels[0].faces

    def set_faces(self, west: np.ndarray, north: np.ndarray) -> None:
        """Of (rows, cols + 1) and (rows + 1, cols). Unless it wraps, the pressure outside is 0."""
        self._levels[0].set_faces(west, north)
        for level in self._levels[1:]:
            west, north = _halved(west), _halved(north.T).T
            level.set_faces(west, north)
        self._inverse = compute.array(_inverse(west, north, self._wraps))

    def project(self, across: Array, down: Array, tolerance: float) -> None:
        """Leave only this share of the divergence of the velocities through west and north faces."""
        top, values, heading = self._levels[0], self._values, self._heading
        unmet, box, faces = top.wanted, top.box, top.faces
        compute.grid(_convergence, box, unmet, top.spare, values, across, down, *faces[:2])
        error, whole = self._dot(unmet, unmet), self._dot(top.spare, top.spare)
        kept = KEPT
        if error > whole:  # The last pressure is a worse guess than none.
            compute.copy(unmet, top.spare)
            error, kept = whole, 0.0
        self.cycles, before = 0, math.inf
        while error > tolerance**2 * whole + 1e-20 and self.cycles < MOST_CYCLES:
            self._cycle()
            fit = self._dot(unmet, top.found)
            compute.grid(_turn, box, heading, top.found, fit / before)
            compute.grid(_apply, box, top.spare, top.joined(heading), *faces[:2])
            if not min(fit, curvature := self._dot(top.spare, heading)) > 0:
                break
            compute.grid(_descend, box, values, unmet, heading, top.spare, kept, fit / curvature)
            error, before, kept, self.cycles = self._dot(unmet, unmet), fit, 1.0, self.cycles + 1
        if not self.cycles:
            compute.grid(_descend, box, values, unmet, heading, top.spare, kept, 0.0)
        every_face = 1, box[1] + 1, 1, box[3] + 1
        compute.grid(_subtract_slope, every_face, across, down, top.joined(values), *faces[:2])

    def _cycle(self) -> None:
        """Down the levels and up again, in mirrored order, as conjugate gradients need."""
        top, last, pairs = self._levels[0], self._levels[-1], list(pairwise(self._levels))
        compute.grid(_first_sweep, top.box, top.spare, top.wanted, top.faces[2])
        for level, coarser in pairs:
            level.sweep(level.found, level.spare, SECOND_WEIGHT)
            found = level.joined(level.found)
            compute.grid(_unmet, level.even_box, level.spare, found, level.wanted, *level.faces)
            results = coarser.wanted, coarser.spare
            compute.grid(_restrict, coarser.box, *results, level.spare, coarser.faces[2])
        compute.grid(_outright, last.box, last.found, last.wanted, self._inverse)
        for level, coarser in reversed(pairs):
            compute.grid(_correct, coarser.box, level.found, coarser.found, level.faces[2])
            level.sweep(level.spare, level.found, SECOND_WEIGHT)
            level.sweep(level.found, level.spare, FIRST_WEIGHT)

    def _dot(self, one: Array, other: Array) -> float:
        compute.grid(_band_sum, self._sums.shape, self._sums, one, other, self._levels[0].shape[0])
        return float(np.add.reduce(compute.to_numpy(self._sums), None))


def _halved(west: np.ndarray) -> np.ndarray:
    """The faces of cells twice as large, each with the mean conductance of its two halves."""
    last = west.shape[1] - 1
    kept = west[:, np.minimum(np.arange(0, last + 2, 2), last)]
    return np.add.reduceat(kept, np.arange(0, len(west), 2)) / 2


def _inverse(west: np.ndarray, north: np.ndarray, wraps: bool) -> np.ndarray:
    """What one cell's want adds to each cell's pressure."""
    rows, cols = len(west), north.shape[1]
    cells = np.arange(rows * cols).reshape(rows, cols)
    total = west[:, :-1] + west[:, 1:] + north[:-1] + north[1:]
    # The little extra fixes the level of each sealed region, which nothing else does.
    matrix = np.diag(total.ravel() + 1e-4 * (total.ravel() + 0.01).astype(float))
    for axis, faces in enumerate((north[:-1].copy(), west[:, :-1].copy())):
        np.moveaxis(faces, axis, 0)[0] *= wraps
        for ends in ((cells, np.roll(cells, 1, axis)), (np.roll(cells, 1, axis), cells)):
            np.subtract.at(matrix, ends, faces)
    return np.linalg.inv(matrix).reshape(rows, cols, rows, cols)


def _outflow(y: int, x: int, values: Array, west: Array, north: Array) -> float:
    here = values[y, x]
    sideways = west[y, x] * (here - values[y, x - 1]) + west[y, x + 1] * (here - values[y, x + 1])
    upwards = north[y, x] * (here - values[y - 1, x])
    return sideways + upwards + north[y + 1, x] * (here - values[y + 1, x])


@in_lanes
def _convergence(
    y: int, x: int, unmet: Array, whole: Array, values: Array, across: Array, down: Array,
    west: Array, north: Array,
) -> None:  # fmt: skip
    whole[y, x] = inflow = (across[y, x] - across[y, x + 1]) + (down[y, x] - down[y + 1, x])
    unmet[y, x] = inflow - KEPT * _outflow(y, x, values, west, north)


@in_lanes
def _apply(y: int, x: int, out: Array, values: Array, west: Array, north: Array) -> None:
    out[y, x] = _outflow(y, x, values, west, north)


@in_lanes
def _turn(y: int, x: int, heading: Array, found: Array, kept: float) -> None:
    heading[y, x] = found[y, x] + kept * heading[y, x]


@in_lanes
def _descend(
    y: int, x: int, values: Array, unmet: Array, heading: Array, met: Array, kept: float, far: float
) -> None:
    values[y, x] = kept * values[y, x] + far * heading[y, x]
    unmet[y, x] -= far * met[y, x]


@in_lanes
def _subtract_slope(
    y: int, x: int, across: Array, down: Array, values: Array, west: Array, north: Array
) -> None:
    across[y, x] -= west[y, x] * (values[y, x] - values[y, x - 1])
    down[y, x] -= north[y, x] * (values[y, x] - values[y - 1, x])


@in_lanes
def _band_sum(band: int, x: int, sums: Array, one: Array, other: Array, rows: int) -> None:
    total = one[BAND * band + 1, x + 1] * other[BAND * band + 1, x + 1]
    for y in range(BAND * band + 2, min(BAND * band + BAND, rows) + 1):
        total += one[y, x + 1] * other[y, x + 1]
    sums[band, x] = total


@in_lanes
def _first_sweep(y: int, x: int, out: Array, wanted: Array, share: Array) -> None:
    """It starts from zeros."""
    out[y, x] = FIRST_WEIGHT * share[y, x] * wanted[y, x]


@in_lanes
def _sweep(
    y: int, x: int, out: Array, values: Array, wanted: Array, west: Array, north: Array,
    share: Array, weight: float,
) -> None:  # fmt: skip
    unmet = wanted[y, x] - _outflow(y, x, values, west, north)
    out[y, x] = values[y, x] + weight * share[y, x] * unmet


@in_lanes
def _unmet(
    y: int, x: int, out: Array, values: Array, wanted: Array, west: Array, north: Array, share: Array
) -> None:  # fmt: skip
    out[y, x] = where(share[y, x] > 0.0, wanted[y, x] - _outflow(y, x, values, west, north), 0.0)


@in_lanes
def _restrict(y: int, x: int, wanted: Array, swept: Array, unmet: Array, share: Array) -> None:
    (a, b), (c, d) = pair(unmet[2 * y - 1], 2 * x - 1), pair(unmet[2 * y], 2 * x - 1)
    wanted[y, x] = (a + b) + (c + d)
    _first_sweep(y, x, swept, wanted, share)


@in_lanes
def _correct(y: int, x: int, values: Array, coarse: Array, share: Array) -> None:
    for row in range(2 * y - 1, 2 * y + 1):
        (a, b), (c, d) = pair(values[row], 2 * x - 1), pair(share[row], 2 * x - 1)
        both = a + where(c > 0.0, coarse[y, x], 0.0), b + where(d > 0.0, coarse[y, x], 0.0)
        put(values[row], 2 * x - 1, both)


@in_lanes
def _outright(y: int, x: int, found: Array, wanted: Array, inverse: Array) -> None:
    total = 0.0
    for row in range(inverse.shape[0]):
        for col in range(inverse.shape[1]):
            total += inverse[row, col, y - 1, x - 1] * wanted[row + 1, col + 1]
    found[y, x] = total
