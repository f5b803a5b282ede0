"""The pool as a sketch sees it: lengths in canvas heights, times in seconds."""

import math
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sketchbook import compute
from sketchbook.compute.device import in_lanes
from sketchbook.compute.lattice import LEFT, TOP, Pushes
from sketchbook.compute.maths import Array, exp, f32, hypot, mix, sample, sine_of_turns, where
from sketchbook.errors import SketchbookError
from sketchbook.fields.obstacles import Obstacles, Place, Walled, check_finite, checked_grid
from sketchbook.fields.sources import Forcing, WaveSource
from sketchbook.fields.wave_grid import STABLE_COURANT, WaveGrid

MOST_SOURCES = 256
MOST_STEPS = 100_000
LEVELLING_STEPS = 256
FORCED_STEPS = 64
"""Whose pushes are worked out at once."""


class Wave(WaveGrid, Walled):
    """A pool one canvas height tall. `advance` moves it on; `step` does so in cells and steps."""

    def __init__(self, rows: int, cols: int, edges: str = "fixed") -> None:
        super().__init__(rows, cols, edges)
        self.obstacles = Obstacles(self.rows, self.cols)
        self.sources: list[WaveSource] = []
        self.intensity = compute.zeros(self.shape)
        """The square of the height, averaged over the last moments of `advance`."""
        self.overdriven = False
        """Whether it has been advanced past the stable Courant number since it was cleared."""
        self._height = compute.zeros(self.shape)
        self._forcing: Forcing | None = None
        self._overshoot = 0.0
        self._unlevelled = 0
        self._built = self.obstacles.version

    @classmethod
    def covering(cls, size: Place, rows: int = 540, edges: str = "open") -> Self:
        """A pool of so many rows that fills a world of this `size`."""
        pool = cls(rows, max(round(rows * size[0] / size[1]), 3), edges)
        pool._level()  # It is level already, but this should not first compile in mid-show.
        return pool

    @property
    def height(self) -> Array:
        """The surface as of the last `advance`, for drawing. It is reused, so do not write to it."""
        return self._height

    def advance(
        self, dt: float, speed: float = 0.25, half_life: float = math.inf, *, tune: float = 1.0,
        averaging: float = 0.5, courant: float = 0.5,
    ) -> None:  # fmt: skip
        """Move on `dt` seconds, with waves that travel `speed` heights a second and fade by half
        in `half_life` seconds. `tune` multiplies every source's frequency.

        Speed changes only how many steps are taken, so no value can make the pool unstable, and
        the water is the same at any frame rate. `courant` is there to show what instability is.
        """
        due = dt * speed * self.rows / courant - self._overshoot
        if not (dt >= 0 and speed >= 0 and min(half_life, averaging) > 0 and due < MOST_STEPS):
            raise SketchbookError(
                "advance needs dt and speed of 0 or more, a half_life above 0,"
                f" and at most {MOST_STEPS:,} steps a call."
            )
        steps = math.ceil(due - 1e-9)
        self._overshoot = steps - due
        self.overdriven |= courant > STABLE_COURANT
        if steps > 0:
            self._take(steps, courant / (speed * self.rows), half_life, tune, courant)
        # The steps end a little after the tick does, so the picture is drawn from between two.
        rate = 1 - 0.5 ** (dt / averaging)
        compute.grid(
            _surface, self.shape, self._height, self.intensity, self._state.now, self._state.before,
            *self._origin, float(self._overshoot), float(rate), self.cols - (self.edges == "fixed"),
        )  # fmt: skip

    def _take(
        self, steps: int, seconds: float, half_life: float, tune: float, courant: float
    ) -> None:
        retain = 0.25 ** (seconds / half_life)
        if self.sources:
            self._build()
            moving = [source for source in self.sources if any(source.velocity)]
            together = 1 if moving else FORCED_STEPS
            for done in range(0, steps, together):
                count = min(steps - done, together)
                for source in moving:
                    source.shift(*np.multiply(source.velocity, count * courant / self.rows))
                self._step(count, courant, retain, self._pushes(count, seconds * tune, courant))
        else:
            self.step(steps, courant, retain)
        self._unlevelled += steps
        if self.sources or self._unlevelled >= LEVELLING_STEPS:
            self._unlevelled = 0
            self._level()

    def _pushes(self, steps: int, seconds: float, courant: float) -> Pushes:
        if not (self._forcing and self._forcing.serves(self.sources)):
            self._forcing = Forcing(
                self.sources, self._origin, self._state, self.obstacles, self._absorption
            )
        return self._forcing.advance(steps, seconds, courant)

    def step(self, steps: int = 1, courant: float = 0.5, retain: float = 1.0) -> None:
        self._build()
        super().step(steps, courant, retain)

    def splash(
        self, at: Place, radius: float = 0.02, height: float = 1.0, to: Place | None = None
    ) -> None:
        """Drop a stone, or with `to` drag it there. It moves water without adding any."""
        check_finite("A splash", at, to, radius, height)
        width = max(float(radius) * self.rows, 1.5)
        places: Any = [at]
        if to is not None:
            length = math.dist(at, to) * self.rows
            drops = min(math.ceil(2 * length / width), 4096)
            places = np.linspace(at, to, drops + 1)[1:]
            height *= min(length / (max(drops, 1) * width), 0.5)
        self._build()
        state, walled = self._state, self._medium is not None
        for place in places:
            for y, top, bottom in self._images(0, place[1], 3.6 * width):
                for x, left, right in self._images(1, place[0], 3.6 * width):
                    compute.grid(
                        _splash, (top, bottom, left, right), state.now, state.before,
                        self._speeds(), walled, y, x, width**-2, float(height),
                    )  # fmt: skip

    def ring(self, at: Place, radius: float, wavelength: float, height: float = 1.0) -> None:
        """Add a few ripples that have already spread this far, and are on their way out."""
        check_finite("A ring", at, None, radius, height)
        self._build()
        state, rows = self._state, self.rows
        y, x = (float(at[1 - axis]) * rows - 0.5 + self._origin[axis] for axis in (0, 1))
        shape = y, x, float(radius * rows), 1 / max(float(wavelength * rows), 6), float(height)
        box, walled = (TOP, TOP + state.rows, LEFT, LEFT + state.cols), self._medium is not None
        compute.grid(_outgoing, box, state.now, state.before, self._speeds(), walled, shape)

    def _images(self, axis: int, place: float, reach: float) -> Iterator[tuple[float, int, int]]:
        """A splash's centre along one padded axis, and the cells that it reaches.

        What falls past a wrapped or free edge comes back in, or it would take water with it.
        """
        cells, at = self.shape[axis], float(place) * self.rows - 0.5
        centres = [at]
        if self.edges == "wrap":
            centres = [at % cells + turn * cells for turn in (-1, 0, 1)]
        elif self.edges == "free":
            centres += [-1 - at, 2 * cells - 1 - at]
        origin, margin = self._origin[axis], self._margin
        for centre in centres:
            first = max(math.ceil(centre - reach), -margin)
            last = min(math.floor(centre + reach) + 1, cells + margin)
            if first < last:
                yield centre + origin, first + origin, last + origin

    def source(
        self, at: Place, frequency: float, amplitude: float = 1.0, phase: float = 0.0,
        to: Place | None = None,
    ) -> WaveSource:  # fmt: skip
        """Add a point source, or with `to` a line. Past 256, the oldest goes."""
        check_finite("A source", at, to, frequency, amplitude, phase)
        end = None if to is None else (float(to[0]), float(to[1]))
        source = WaveSource((float(at[0]), float(at[1])), end, frequency, amplitude, phase)
        self.sources = [*self.sources[1 - MOST_SOURCES :], source]
        return source

    def source_near(self, at: Place, radius: float) -> int | None:
        """Which of the `sources` is nearest to a place, if any is within the radius."""
        gaps = [source.distance_to(at) for source in self.sources]
        return gaps.index(min(gaps)) if gaps and min(gaps) <= radius else None

    def drag(self, source: int, at: Place, to: Place) -> None:
        """Move one of the `sources`, if it is still there, as far as from one place to another."""
        check_finite("A drag", at, to)
        for each in self.sources[source : source + 1]:
            each.shift(to[0] - at[0], to[1] - at[1])

    def height_at(self, at: Place) -> float:
        return float(sample(self._height, *at))

    def lens(
        self, at: Place, to: Place | None = None, radius: float = 0.2, speed: float = 0.5
    ) -> None:
        """Make waves go at this share of their speed in a disc, or along a stroke."""
        self.obstacles.paint(at, to, radius, speed=speed)

    def erase(self, at: Place, to: Place | None = None, radius: float = 0.03) -> None:
        """Remove walls, lenses and point sources."""
        super().erase(at, to, radius)
        self.sources = [s for s in self.sources if s.end or not s.near(at, to, radius)]

    def set_speed(self, speed: ArrayLike) -> None:
        """Give each cell a relative speed, up to 1.4."""
        self.obstacles.set_speed(checked_grid(speed, self.shape, "speeds"))

    def is_spoiled(self) -> bool:
        """A pool that was driven past its limit on purpose is a lesson, not a fault."""
        return not (self.overdriven or self.finite)

    def clear(self) -> None:
        super().clear()
        compute.fill(self.intensity)
        compute.fill(self._height)
        self.overdriven = False

    def _build(self) -> None:
        if self._built != self.obstacles.version:
            self._built = self.obstacles.version
            self._set_medium(self.obstacles.medium())
            self._forcing = None

    def _level(self) -> None:
        """With nothing to hold it, the mean level would keep whatever push a source gave it."""
        if self.edges in ("free", "wrap") and not self.obstacles.has_walls:
            state = self._state
            box = TOP, TOP + state.rows, LEFT, LEFT + state.cols
            compute.grid(_lower, box, state.now, state.before, *self._mean_levels())


@in_lanes
def _surface(
    y: int, x: int, height: Array, intensity: Array, now: Array, before: Array, top: int, left: int,
    back: float, rate: float, end: int,
) -> None:  # fmt: skip
    level = mix(now[y + top, x + left], before[y + top, x + left], back)
    # Far ahead of a wave are heights so small that arithmetic on them is slow. NaN gets through.
    height[y, x] = level = where((abs(level) < 1e-20) | (x >= end), 0.0, level)
    level = where(abs(level) > 1e-9, level, 0.0)
    mean = mix(intensity[y, x], level * level, rate)
    intensity[y, x] = where(mean < 1e-20, 0.0, mean)


def _splash(
    y: int, x: int, now: Array, before: Array, medium: Array, walled: bool, *shape: Any
) -> None:
    centre_y, centre_x, sharpness, height = shape
    far = ((f32(y) - centre_y) ** 2 + (f32(x) - centre_x) ** 2) * sharpness
    if not walled or medium[y, x] > 0.0:
        lift = height * (1.0 - far) * exp(-far)
        now[y, x] += lift
        before[y, x] += lift


def _lower(y: int, x: int, now: Array, before: Array, level: float, earlier: float) -> None:
    now[y, x] -= level
    before[y, x] -= earlier


def _packet(waves_out: float) -> float:
    return sine_of_turns(waves_out) * exp(-0.55 * waves_out * waves_out)


def _outgoing(
    y: int, x: int, now: Array, before: Array, medium: Array, walled: bool, shape: tuple[float, ...]
) -> None:
    centre_y, centre_x, radius, per_wave, height = shape
    beyond = hypot(f32(y) - centre_y, f32(x) - centre_x) - radius
    if not walled or medium[y, x] > 0.0:
        now[y, x] += height * _packet(beyond * per_wave)
        before[y, x] += height * _packet((beyond + 0.5) * per_wave)  # half a cell a step
