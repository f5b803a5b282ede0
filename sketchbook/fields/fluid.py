"""An incompressible fluid as a sketch sees it: lengths in canvas heights, times in seconds."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sketchbook import compute
from sketchbook.compute.device import in_lanes
from sketchbook.compute.maths import Array, clamp, f32, i32, sqrt
from sketchbook.errors import SketchbookError, unknown
from sketchbook.fields import advection, ghosts
from sketchbook.fields.fluid_grid import EDGES, FASTEST, OPEN, OUTER_FACES, FluidGrid
from sketchbook.fields.obstacles import Obstacles, Place, Walled, check_finite, checked_grid
from sketchbook.params import rgb

MOST_CELLS = 1 << 25
"""Of dye."""
LONGEST_STEP, MOST_STEPS = 1 / 29, 16
MOST_DYE = 16.0
DAB_REACH = 1.6
"""In radii. At one radius, a stir or a pour has about a third of its strength."""


class Fluid(Walled):
    """A flow on `rows` by `cols` cells, one canvas height tall, with dye on cells `fine` times finer.

    `edges` is `closed`, `open`, `wrap`, `chimney`, which is open but for its floor, or `tunnel`,
    which the wind enters from the left.
    """

    def __init__(self, rows: int, cols: int, edges: str = "closed", fine: int = 4) -> None:
        if edges not in EDGES:
            raise unknown("edges", edges, EDGES)
        if not (min(rows, cols) >= 4 and fine >= 1 and rows * cols * fine * fine <= MOST_CELLS):
            raise SketchbookError(
                f"A fluid has 4 or more cells a side, and from 1 to {MOST_CELLS:,} of dye,"
                f" not {rows} by {cols} with dye {fine} times as fine."
            )
        self.rows, self.cols, self.edges, self.fine = int(rows), int(cols), edges, int(fine)
        self.dye_shape = self.rows * self.fine, self.cols * self.fine
        self.dye = tuple(ghosts.zeros(*self.dye_shape) for _ in "rgb")
        """Red, green and blue, inside a ring of ghost cells. `colors` gives them plainly."""
        self.obstacles = Obstacles(*self.dye_shape)
        self.time = 0.0
        """Seconds advanced so far."""
        self._grid = FluidGrid(self.rows, self.cols, edges)
        self._built = self.obstacles.version
        self._swellings: list[tuple[float, float, float]] = []
        self._spares: tuple[Array, ...] = ()

    @classmethod
    def covering(cls, size: Place, rows: int = 120, edges: str = "closed", fine: int = 4) -> Self:
        """A fluid of so many rows that fills a world of this `size`."""
        if not (min(size) > 0 and sum(size) < math.inf):
            raise SketchbookError(f"A fluid covers a width and a height above 0, not {size}.")
        cols = rows * size[0] / size[1]
        return cls(rows, max(round(cols), 4) if math.isfinite(cols) else rows, edges, fine)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_spares": ()}

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.cols

    @property
    def velocity(self) -> Array:
        """(rows, cols, 2) of x and y, in heights a second."""
        out = compute.zeros((self.rows, 2 * self.cols))
        compute.grid(_interleave, self.shape, out, self._grid.centres)
        return out.reshape((*self.shape, 2))

    def face_velocities(self) -> tuple[np.ndarray, np.ndarray]:
        """Copies of the flow across, (rows, cols + 1), and of the flow down, (rows + 1, cols)."""
        across, down = (compute.to_numpy(faces)[1:, 1:] for faces in self._grid.faces)
        rows, cols = self.shape
        return across[:rows, : cols + 1].copy(), down[: rows + 1, :cols].copy()

    def colors(self) -> np.ndarray:
        """A copy of the dye, as (rows, cols, 3)."""
        rows, cols = self.dye_shape
        return np.dstack([compute.to_numpy(dye)[1 : rows + 1, 1 : cols + 1] for dye in self.dye])

    def set_colors(self, colors: ArrayLike) -> None:
        """Replace the dye, with an array of `dye_shape` and then 3."""
        colors = checked_grid(colors, (*self.dye_shape, 3), "colours").clip(0, MOST_DYE)
        self.dye = tuple(ghosts.holding(colors[..., k], *self.dye_shape) for k in range(3))
        self._surround(self.dye, inflow=ghosts.COPIED)

    def set_velocity(self, velocity: ArrayLike) -> None:
        """Replace the flow with as much of a (rows, cols, 2) one as is incompressible."""
        velocity = checked_grid(velocity, (*self.shape, 2), "velocities").clip(-FASTEST, FASTEST)
        beyond: Any = "wrap" if self.edges == "wrap" else "edge"
        around = np.pad(velocity, ((1, 0), (1, 0), (0, 0)), beyond)
        before = around[1:, :-1, 0], around[:-1, 1:, 1]
        self._grid.faces = tuple(
            ghosts.holding((velocity[..., k] + before[k]) / 2, *self.shape) for k in range(2)
        )
        self._build()
        self._grid.hold(1.0, float(velocity[:, 0, 0].mean()))
        self._grid.project()

    def advance(
        self, dt: float, *, viscosity: float = 0.0, swirl: float = 0.0, buoyancy: float = 0.0,
        wind: float = 0.0, half_life: float = math.inf, fade: float | Sequence[float] = math.inf,
    ) -> None:  # fmt: skip
        """Move on `dt` seconds. No values can make it unstable.

        `viscosity` is in square heights a second. `swirl` is how many times a second eddies are
        fed their own speed. Dye of 1 rises at `buoyancy` heights a second squared. `wind` blows
        to the right; it slides a closed box's top. The flow halves its difference from the wind in
        `half_life` seconds, and the dye halves in `fade`, which may be one time for each colour.
        """
        fades = np.array([fade] * 3 if np.ndim(fade) == 0 else fade, float)
        is_finite = all(map(math.isfinite, (dt, viscosity, swirl, buoyancy, wind)))
        lasts = half_life > 0 and fades.shape == (3,) and fades.min() > 0
        if not (is_finite and min(dt, viscosity, swirl) >= 0 and lasts):
            raise SketchbookError(
                "advance needs finite numbers, with dt, viscosity and swirl of 0 or more,"
                " a half_life above 0, and a fade of one or three times above 0."
            )
        self._build()
        self.time += dt
        grid, steps = self._grid, math.ceil(min(dt / LONGEST_STEP, MOST_STEPS))
        dt, wind = _within(dt, 0, 1e6) / max(steps, 1), _within(wind, -FASTEST, FASTEST)
        swirl, buoyancy = _within(swirl, 0, 1e6), _within(buoyancy, -1e6, 1e6)
        for _ in range(steps):
            if swirl or buoyancy:
                grid.push(dt, swirl, buoyancy, self.dye, self.fine)
            grid.carry(dt)
            grid.hold(0.5 ** (dt / half_life), wind)
            if (spread := viscosity * dt * self.rows**2) > 1e-6:
                grid.diffuse(float(spread), wind)
            grid.project()
            self._carry_dye(tuple(0.5 ** (dt / fades)))

    def stir(
        self, at: Place, velocity: Place, radius: float = 0.05, to: Place | None = None
    ) -> None:
        """Bring the fluid round a place, or along a stroke, to a velocity."""
        check_finite("A stir", at, to, radius, *velocity)
        speeds = tuple(_within(part, -FASTEST, FASTEST) for part in velocity)
        stroke = at, at if to is None else to, radius
        _dab(self._grid.faces, self.shape, stroke, speeds, 1.0, 0.75)

    def pour(
        self, at: Place, color: str | Sequence[float], radius: float = 0.03, amount: float = 1.0,
        to: Place | None = None, cover: float = 0.0,
    ) -> None:  # fmt: skip
        """Add dye round a place, or along a stroke. It replaces the share `cover` of what is there."""
        check_finite("Dye", at, to, radius, amount, cover)
        added = tuple(_within(level * amount, 0, MOST_DYE) for level in rgb(color))
        stroke = at, at if to is None else to, radius
        _dab(self.dye, self.dye_shape, stroke, added, _within(cover, 0, 1), 0.5)

    def swell(self, at: Place, area: float) -> None:
        """Push the dye aside from a place in the next step, as a drop of that area would."""
        check_finite("A swelling", at, None, area)
        x, y = (_within(part, -99, 99) * self.rows + 0.5 for part in at)
        squared_radius = _within(area, 0, 1) * self.rows**2 / math.pi
        self._swellings = [*self._swellings[-31:], (x, y, squared_radius)]

    def clear(self) -> None:
        """Take out the dye, and still the flow. Walls stay."""
        for grid in (*self.dye, *self._grid.faces, *self._grid.centres):
            compute.fill(grid)

    def is_spoiled(self) -> bool:
        return not all(np.isfinite(compute.to_numpy(faces)).all() for faces in self._grid.faces)

    def _build(self) -> None:
        if self._built != self.obstacles.version:
            self._built = self.obstacles.version
            self._grid.set_walls(self.obstacles.solid > 0.5)

    def _carry_dye(self, kept: tuple[float, ...]) -> None:
        shape, moves, fine = self.dye_shape, self._grid.moves, float(self.fine)
        while self._swellings:
            compute.grid(_swell, (self.rows + 2, self.cols + 2), moves, *self._swellings.pop(0))
        if not self._spares:
            sizes = [shape] * 3 + [(self.rows, shape[1])] * 2
            self._spares = tuple(ghosts.zeros(*size) for size in sizes)
        fetched, wide, box = self._spares[:3], self._spares[3:], ghosts.inside(*shape)
        compute.grid(advection.widen_moves, (0, self.rows + 2, *box[2:]), wide, moves, fine)
        if OPEN in OUTER_FACES[self.edges]:
            self._surround(self.dye, inflow=ghosts.ZERO)
        frame = advection.frame_of(self.dye[0], shape, self.edges == "wrap")
        flat = tuple(map(compute.flat, self.dye))
        origins = compute.Step(advection.locate_dye, (wide, 1 / fine, frame))
        compute.after(origins, advection.fetch_dye, box, fetched, flat, frame)
        self._surround(fetched, inflow=ghosts.COPIED)
        compute.grid(advection.sharpen_dye, box, self.dye, fetched, wide, 1 / fine, kept, MOST_DYE)
        self._surround(self.dye, inflow=ghosts.COPIED)

    def _surround(self, planes: tuple[Array, ...], inflow: ghosts.Edge) -> None:
        wall = ghosts.WRAPPED if self.edges == "wrap" else ghosts.COPIED
        edges = tuple(inflow if face == OPEN else wall for face in OUTER_FACES[self.edges])
        for plane in planes:
            ghosts.fill(plane, self.dye_shape, edges)


def _within(value: float, low: float, high: float) -> float:
    return float(min(max(value, low), high))


def _dab(
    grids: Any, shape: tuple[int, int], stroke: Any, values: Any, cover: float, corner: float
) -> None:
    """`corner` is the column and the row, in the padded grids, of the canvas's top left."""
    (rows, cols), (at, to, radius) = shape, stroke
    x, y, end_x, end_y = (_within(part, -99, 99) * rows + corner for part in (*at, *to))
    width = _within(radius, 0.7 / rows, 99) * rows
    reach = DAB_REACH * width
    top, bottom = int(min(y, end_y) - reach), int(max(y, end_y) + reach) + 2
    left, right = int(min(x, end_x) - reach), int(max(x, end_x) + reach) + 2
    box = max(top, 1), min(bottom, rows + 1), max(left, 1), min(right, cols + 1)
    run, fall = end_x - x, end_y - y
    line = x, y, run, fall, 1 / (run * run + fall * fall + 1e-9)
    compute.grid(_dab_cell, box, grids, line, reach**-2, values, cover)


@in_lanes
def _dab_cell(
    y: int, x: int, grids: Any, line: Any, sharpness: float, values: Any, cover: float
) -> None:
    right, down, run, fall = f32(x) - line[0], f32(y) - line[1], line[2], line[3]
    along = clamp((right * run + down * fall) * line[4], 0.0, 1.0)
    right, down = right - along * run, down - along * fall
    share = max(1.0 - (right * right + down * down) * sharpness, 0.0)
    share *= share
    for k in range(len(grids)):
        grids[k][y, x] += (values[k] - grids[k][y, x] * cover) * share


def _swell(y: int, x: int, moves: Any, centre_x: float, centre_y: float, squared: float) -> None:
    """What lay at a distance r is now at √(r² + `squared`), which keeps every area."""
    right, down = f32(i32(x)) - centre_x, f32(y) - centre_y
    share = 1.0 - sqrt(max(1.0 - squared / (right * right + down * down + 1e-6), 0.0))
    moves[0][y, x] += right * share
    moves[1][y, x] += down * share


def _interleave(y: int, x: int, out: Array, centres: Any) -> None:
    out[y, 2 * x], out[y, 2 * x + 1] = centres[0][y + 1, x + 1], centres[1][y + 1, x + 1]
