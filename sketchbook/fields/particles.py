"""Particles with no inertia that follow a flow, grow old and are born again."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.compute.access import pair, put
from sketchbook.compute.device import Kernel, wants_lanes, wrapping
from sketchbook.compute.maths import (
    Array,
    counted,
    f32,
    floor,
    in_any_lane,
    mix,
    random,
    sqrt,
    where,
)
from sketchbook.errors import SketchbookError
from sketchbook.fields.flows import Flow

MOST_PARTICLES = 100_000_000
PULL_REACH = 220 / 600
BURSTS, BURST_REACH, BURST_HALF_LIFE = 3, 0.45, 0.12
NEIGHBOURS = 512


def checked_count(count: int) -> int:
    if not 1 <= count <= MOST_PARTICLES:
        raise SketchbookError(f"A count runs from 1 to {MOST_PARTICLES:,}, not {count:,}.")
    return int(count)


class Particles:
    """`xy` and `previous` are (count, 2) places, a tick apart. `age` runs from 0 to 1."""

    def __init__(self, count: int, size: Sequence[float], rng: np.random.Generator) -> None:
        self.count, self.size = checked_count(count), (float(size[0]), float(size[1]))
        self.xy, self.previous = compute.zeros((self.count, 2)), compute.zeros((self.count, 2))
        self.age = compute.zeros(self.count)
        self.time = 0.0
        self.stride = 0.0
        """How far a flow of length 1 carried a particle in the last tick."""
        self._salt = int(rng.integers(1 << 30))
        self._bursts = [(0.0, 0.0, 0.0)] * BURSTS
        # Neighbours in memory are born in one patch of the canvas, so that drawing them stays in
        # the cache without any sorting. Every patch has the same share, so the spread is even.
        down = max(math.isqrt(int(self.count / NEIGHBOURS / self.size[0])), 1)
        across = max(self.count // NEIGHBOURS // down, 1)
        # In a large count, runs of 2 ** `run_bits` are born together, and so stay near each other.
        run_bits = 4 if self.count > 100_000 else 0
        patch_size = self.size[0] / across, self.size[1] / down
        self._patches = down / self.count, float(across), *patch_size, run_bits
        xy, previous = compute.flat(self.xy), compute.flat(self.previous)
        compute.each(_start, self.count, xy, previous, self.age, self._patches, self._salt)

    def advance(
        self, dt: float, flow: Flow, speed: float = 0.125, *, life: float = 10 / 3,
        toward: Sequence[float] | np.ndarray = (0.0, 0.0), pull: float = 0.0,
    ) -> None:  # fmt: skip
        """Move at `speed` heights a second, and near `toward` at up to `pull` more, towards it.

        Each lives between 0.6 and 1.4 times `life` seconds, or until it leaves the world.
        """
        self.xy, self.previous = self.previous, self.xy
        self._salt += 2
        self.stride = speed * dt
        forces = (
            (float(toward[0]), float(toward[1]), float(pull * dt), 1 / PULL_REACH),
            *((x, y, -push * dt, 1 / BURST_REACH) for x, y, push in self._bursts),
        )
        velocity, args = flow.kernel(self.time)
        compute.each(
            _mover(velocity), self.count, compute.flat(self.xy), compute.flat(self.previous),
            self.age, self._patches, self._salt, self.size, forces, float(self.stride), dt / life,
            compute.Precise(self.time), *args,
        )  # fmt: skip
        self.time += dt
        fade = 0.5 ** (dt / BURST_HALF_LIFE)
        self._bursts = [(x, y, push * fade * (abs(push) > 1e-4)) for x, y, push in self._bursts]

    def burst(self, at: Sequence[float] | np.ndarray, speed: float = 1.0) -> None:
        """Blow particles away from a place, for a moment."""
        self._bursts = [*self._bursts[1:], (float(at[0]), float(at[1]), float(speed))]


def _birthplace(i: int, patches: Any, salt: int) -> tuple[float, float]:
    rows_each, across, width, height, _ = patches
    place = (f32(i) + 0.5) * rows_each * 0.9999999
    row = floor(place)
    col = floor((place - row) * across)
    return (col + random(i, salt)) * width, (row + random(i, salt + 1)) * height


def _start(i: int, xy: Array, previous: Array, age: Array, patches: Any, salt: int) -> None:
    x, y = _birthplace(i, patches, salt)
    xy[2 * i] = previous[2 * i] = x
    xy[2 * i + 1] = previous[2 * i + 1] = y
    age[i] = random(i >> patches[4], salt - 1)


def _pulled(x: float, y: float, force: tuple[float, ...]) -> tuple[float, float]:
    dx, dy = force[0] - x, force[1] - y
    share = force[2] * max(1.0 / sqrt(dx * dx + dy * dy + 1e-8) - force[3], 0.0)
    return dx * share, dy * share


@wrapping
def _mover(velocity: Kernel) -> Kernel:
    # A user's flow is left to LLVM, which vectorises the loop only if every particle does everything.
    always = not wants_lanes(velocity)

    def move(
        i: int, xy: Array, previous: Array, age: Array, patches: Any, salt: int, size: Any,
        forces: Any, stride: float, ageing: float, t: float, *args: Any,
    ) -> None:  # fmt: skip
        x, y = pair(previous, 2 * i)
        vx, vy = counted(velocity(x, y, t, *args), 2, 2)
        next_x, next_y = x + f32(vx) * stride, y + f32(vy) * stride
        if always or forces[0][2] != 0.0:
            a = _pulled(x, y, forces[0])
            next_x, next_y = next_x + a[0], next_y + a[1]
        if always or forces[3][2] != 0.0 or forces[2][2] != 0.0 or forces[1][2] != 0.0:
            b, c, d = _pulled(x, y, forces[1]), _pulled(x, y, forces[2]), _pulled(x, y, forces[3])
            next_x, next_y = next_x + b[0] + c[0] + d[0], next_y + b[1] + c[1] + d[1]
        older = age[i] + ageing / mix(0.6, 1.4, random(i >> patches[4], 0))
        # NaN fails these tests, so a particle that a bad flow has lost is born again too.
        inside = (x >= 0.0) & (x <= size[0]) & (y >= 0.0) & (y <= size[1])
        lives = inside & (older < 1.0) & (abs(next_x) + abs(next_y) < 1e4)
        if always or in_any_lane(not lives):
            new_x, new_y = _birthplace(i, patches, salt)
            put(previous, 2 * i, (where(lives, x, new_x), where(lives, y, new_y)))
            next_x, next_y = where(lives, next_x, new_x), where(lives, next_y, new_y)
        put(xy, 2 * i, (next_x, next_y))
        age[i] = where(older < 1.0, older, 0.0)

    return move
