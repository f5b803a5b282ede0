"""Drops that rebound, as real ones do, and so send out a train of rings rather than one."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from sketchbook.events import Hit
from sketchbook.fields.obstacles import Place
from sketchbook.fields.wave import Wave

MOST_DROPS = 128
HALF_WAVE = 1.55
"""A splash's ripples are about 3.1 radii long, so a rebound is due when they have gone this far."""


class Rain:
    """Drops of about `radius` and `height`, each of which rebounds so many times."""

    def __init__(
        self, size: Sequence[float], rng: np.random.Generator, radius: float = 0.012,
        height: float = 1.5, rebounds: int = 5,
    ) -> None:  # fmt: skip
        self._size, self._rng = np.array(size, float), rng
        self._radius, self._height, self._rebounds = radius, height, rebounds
        self._bouncing: list[tuple[float, Place, float, float, int]] = []

    def drop(self, at: Place, size: float = 1.0) -> None:
        """Let one fall in the next `advance`."""
        place = float(at[0]), float(at[1])
        drop = 0.0, place, self._radius * size, self._height * size, self._rebounds
        self._bouncing = [*self._bouncing[1 - MOST_DROPS :], drop]

    def play(self, hits: Iterable[Hit]) -> None:
        """A stone for each hit: placed by its pan, and larger if it is loud or low."""
        for hit in hits:
            depth = (220 / min(max(hit.pitch, 40), 4000)) ** 0.3 if hit.pitch else 1
            place = (0.1 + 0.8 * hit.pan, self._rng.uniform(0.25, 0.75)) * self._size
            self.drop(place, (0.6 + min(hit.gain, 1.5)) * depth)

    def advance(self, dt: float, pool: Wave, rate: float, speed: float) -> None:
        """Rain `rate` drops a second on a pool whose waves go at `speed`."""
        for _ in range(min(self._rng.poisson(rate * dt), MOST_DROPS)):
            self.drop(self._rng.random(2) * self._size, self._rng.uniform(0.65, 1.3))
        drops, self._bouncing = self._bouncing, []
        for wait, at, radius, height, left in drops:
            if wait <= speed * dt / 2:
                pool.splash(at, radius, height)
                wait += HALF_WAVE * radius
                radius, height, left = radius * 0.93, height * -0.7, left - 1
            if left >= 0:
                self._bouncing.append((wait - speed * dt, at, radius, height, left))

    def head_start(self, pool: Wave, drops: int, farthest: float = 0.6) -> None:
        """Let it have been raining already, with rings that have spread up to so many heights."""
        for spread in np.linspace(farthest / drops, farthest, drops):
            size = self._rng.uniform(0.65, 1.3)
            wavelength = 2 * HALF_WAVE * self._radius * size
            height = self._height * size * 0.5 * math.sqrt(self._radius * size / spread)
            height *= 0.5 ** (spread / farthest)
            pool.ring(self._rng.random(2) * self._size, spread + 2 * wavelength, wavelength, height)
