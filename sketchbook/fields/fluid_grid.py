"""A fluid's velocity, on the faces of its cells, and all that changes it in one step."""

import math
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.compute.device import in_lanes
from sketchbook.compute.maths import Array, clamp, sqrt, where
from sketchbook.fields import advection, ghosts
from sketchbook.fields.ghosts import COPIED, WRAPPED, ZERO, Edge
from sketchbook.fields.pressure import Pressure

EDGES = {
    "closed": ((COPIED, COPIED, ZERO, ZERO), (ZERO, ZERO, COPIED, COPIED)),
    "open": ((COPIED,) * 4,) * 2,
    "chimney": ((COPIED,) * 4, (COPIED, ZERO, COPIED, COPIED)),
    "wrap": ((WRAPPED,) * 4,) * 2,
    "tunnel": ((COPIED,) * 4, (ZERO, ZERO, ZERO, COPIED)),
}
"""The ghosts of the flow across, and of the flow down."""
SHUT, JOINED, OPEN = 0, 1, 2
"""An outer face's conductance. An open edge is only half a cell from a centre."""
OUTER_FACES = {
    "closed": (SHUT,) * 4,
    "open": (OPEN,) * 4,
    "chimney": (OPEN, SHUT, OPEN, OPEN),
    "wrap": (JOINED,) * 4,
    "tunnel": (SHUT, SHUT, SHUT, OPEN),
}
"""At the top, bottom, left and right."""
FASTEST = 8.0
"""In canvas heights a second. No force adds speed beyond it."""
MOST_STAGES = 48
TOLERANCE = 8e-4
"""The share of the divergence that a step leaves."""


class FluidGrid:
    """Velocities are in canvas heights a second, and a cell is one `rows`th of a height."""

    def __init__(self, rows: int, cols: int, edges: str) -> None:
        self.shape, self.edges, self.box = (rows, cols), edges, ghosts.inside(rows, cols)
        self.faces = ghosts.zeros(rows, cols), ghosts.zeros(rows, cols)
        """Through each cell's west side, and its north side."""
        self.centres = ghosts.zeros(rows, cols), ghosts.zeros(rows, cols)
        self.moves = ghosts.zeros(rows, cols), ghosts.zeros(rows, cols)
        """How many cells the fluid at each centre came in the last step."""
        self.pressure = Pressure(rows, cols, edges == "wrap")
        self._spares = tuple(ghosts.zeros(rows, cols) for _ in range(3))
        self._frame = advection.frame_of(self.moves[0], self.shape, edges == "wrap")
        self.set_walls(np.zeros(self.shape, bool))

    def set_walls(self, solid: np.ndarray) -> None:
        """From a mask that is a whole number of times as fine.

        A face is shut if the line between its two centres meets a wall, so no wall is too thin.
        """
        fine, wraps = len(solid) // self.shape[0], self.edges == "wrap"
        west, north = _clear_lines(solid, fine, wraps), _clear_lines(solid.T, fine, wraps).T
        inlet = _reaches_outlet(west, north) if self.edges == "tunnel" else np.zeros((1, 1))
        north[[0, -1]] *= np.reshape(OUTER_FACES[self.edges][:2], (2, 1))
        west[:, [0, -1]] *= OUTER_FACES[self.edges][2:]
        self.pressure.set_faces(west, north)
        self._inlet = ghosts.holding(inlet, *self.shape)

    def push(self, dt: float, swirl: float, lift: float, dye: Any, fine: int) -> None:
        """Strengthen eddies, and lift whatever holds dye."""
        spin, *forces = self._spares
        compute.grid(_spin, self.box, spin, self.centres)
        self._fill(spin)
        args = spin, dye, fine, dt * swirl, dt * lift / 3
        compute.grid(_force, self.box, tuple(forces), *args)
        for force in forces:
            self._fill(force)
        compute.grid(_accelerate, self.box, self.faces, tuple(forces))

    def carry(self, dt: float) -> None:
        flat = tuple(map(compute.flat, self.centres))
        compute.grid(
            advection.trace_back, self.box, self.moves, flat, dt * self.shape[0], self._frame
        )
        self._fill_both(self.moves)
        self._fill_both(self.faces)
        for axis, values in enumerate(self.faces):
            moves = self.moves, axis, 1 - axis
            args = self._spares, compute.flat(values), *moves, self._frame
            compute.grid(advection.fetch_faces, self.box, *args)
            ghosts.fill(self._spares[0], self.shape, EDGES[self.edges][axis])
            compute.grid(advection.sharpen_faces, self.box, values, self._spares, *moves)

    def diffuse(self, spread: float, lid: float) -> None:
        """`spread` is viscosity times time, in square cells. A closed box's top slides at `lid`.

        Runge-Kutta-Legendre stages are stable for a spread that grows with their count squared.
        """
        stages = min(math.ceil(math.sqrt(0.25 + 10 * spread) - 0.5), MOST_STAGES)
        rate = min(2 * spread / (stages * stages + stages), 0.2)
        edges, gripping = EDGES[self.edges], Edge(-1.0)
        if self.edges == "closed":
            edges = (Edge(-1.0, 2 * lid), gripping, ZERO, ZERO), (ZERO, ZERO, gripping, gripping)
        for values, is_open, own in zip(self.faces, self.pressure.faces, edges, strict=False):
            now, before = values, self._spares[0]
            for stage in range(1, stages + 1):
                ghosts.fill(now, self.shape, own)
                compute.grid(_diffuse, self.box, before, now, is_open, rate, 2 - 1 / stage)
                now, before = before, now
            compute.copy(values, now)

    def hold(self, kept: float, wind: float) -> None:
        """Keep a share of the flow's difference from the wind, and none in walls."""
        blowing = 0.0 if self.edges == "closed" else wind
        args = self.faces, self.pressure.faces, self._inlet, kept, blowing
        compute.grid(_hold, self.box, *args)

    def project(self) -> None:
        self._fill_both(self.faces)
        rows, cols = self.shape
        if OPEN in OUTER_FACES[self.edges]:
            compute.each(_shut, max(self.shape), self.faces, self.pressure.faces, rows, cols)
        self.pressure.project(*self.faces, TOLERANCE)
        compute.grid(_centre, self.box, self.centres, self.faces)
        self._fill_both(self.centres)

    def _fill(self, grid: Array) -> None:
        ghosts.fill(grid, self.shape, (WRAPPED if self.edges == "wrap" else COPIED,) * 4)

    def _fill_both(self, grids: tuple[Array, ...]) -> None:
        for grid, edges in zip(grids, EDGES[self.edges], strict=True):
            ghosts.fill(grid, self.shape, edges)


def _clear_lines(solid: np.ndarray, fine: int, wraps: bool) -> np.ndarray:
    """1 for each west face, and each row's last east one, with no wall between the two centres."""
    middle = fine // 2
    lines = np.pad(solid[middle::fine], ((0, 0), (fine, fine)), "wrap" if wraps else "edge")
    count = solid.shape[1] // fine + 1
    met = np.any([lines[:, middle + k :: fine][:, :count] for k in range(fine + 1)], axis=0)
    return np.ascontiguousarray(~met, np.float32)


def _reaches_outlet(west: np.ndarray, north: np.ndarray) -> np.ndarray:
    """Which of the left-hand faces lead to the right-hand edge. Fluid can enter only by those."""
    from scipy import ndimage

    paths = np.zeros((2 * len(west) - 1, 2 * west.shape[1] - 1), bool)
    paths[::2, 1::2], paths[::2, ::2], paths[1::2, 1::2] = True, west, north[1:-1]
    regions = ndimage.label(paths)[0][::2]
    return np.isin(regions[:, :1], regions[:, -1][regions[:, -1] > 0])


@in_lanes
def _spin(y: int, x: int, spin: Array, centres: Any) -> None:
    across, down = centres
    spin[y, x] = 0.5 * ((down[y, x + 1] - down[y, x - 1]) - (across[y + 1, x] - across[y - 1, x]))


@in_lanes
def _force(
    y: int, x: int, force: Any, spin: Array, dye: Any, fine: int, swirl: float, lift: float
) -> None:
    """Vorticity confinement pushes round the nearest peak of the spin."""
    east = abs(spin[y, x + 1]) - abs(spin[y, x - 1])
    south = abs(spin[y + 1, x]) - abs(spin[y - 1, x])
    strength = swirl * spin[y, x] / (sqrt(east * east + south * south) + 1e-3)
    row, col = y * fine - (fine >> 1), x * fine - (fine >> 1)
    ink = dye[0][row, col] + dye[1][row, col] + dye[2][row, col]
    force[0][y, x] = strength * south
    force[1][y, x] = -strength * east - lift * ink


@in_lanes
def _accelerate(y: int, x: int, faces: Any, force: Any) -> None:
    faces[0][y, x] += 0.5 * (force[0][y, x] + force[0][y, x - 1])
    faces[1][y, x] += 0.5 * (force[1][y, x] + force[1][y - 1, x])


@in_lanes
def _diffuse(
    y: int, x: int, before: Array, now: Array, is_open: Array, rate: float, weight: float
) -> None:
    here = now[y, x]
    curvature = (now[y - 1, x] + now[y + 1, x]) + (now[y, x - 1] + now[y, x + 1]) - 4.0 * here
    later = weight * (here + rate * curvature) + (1.0 - weight) * before[y, x]
    before[y, x] = where(is_open[y, x] > 0.0, later, here)


def _limited(speed: float) -> float:
    return where(abs(speed) > 1e-9, clamp(speed, -FASTEST, FASTEST), 0.0)


@in_lanes
def _hold(y: int, x: int, faces: Any, is_open: Any, inlet: Array, kept: float, wind: float) -> None:
    across, down = _limited(wind + (faces[0][y, x] - wind) * kept), _limited(faces[1][y, x] * kept)
    faces[0][y, x] = where(is_open[0][y, x] > 0.0, across, wind * inlet[y, x])
    faces[1][y, x] = where(is_open[1][y, x] > 0.0, down, 0.0)


def _shut(i: int, faces: Any, is_open: Any, rows: int, cols: int) -> None:
    """The last faces copy those before them, but a wall may lie across one."""
    if i < rows and is_open[0][i + 1, cols + 1] == 0.0:
        faces[0][i + 1, cols + 1] = 0.0
    if i < cols and is_open[1][rows + 1, i + 1] == 0.0:
        faces[1][rows + 1, i + 1] = 0.0


@in_lanes
def _centre(y: int, x: int, centres: Any, faces: Any) -> None:
    centres[0][y, x] = 0.5 * (faces[0][y, x] + faces[0][y, x + 1])
    centres[1][y, x] = 0.5 * (faces[1][y, x] + faces[1][y + 1, x])
