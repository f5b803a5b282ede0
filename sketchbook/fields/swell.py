"""Travelling waves, and surfaces made by adding them to a pool."""

import math
from collections.abc import Sequence
from typing import Any

from sketchbook import compute
from sketchbook.compute.maths import Array, f32, i32, sine_of_turns


class Swell:
    """A surface whose `height` is in canvas heights, as `Canvas.refract` takes it."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self.height = compute.zeros(shape)
        self._turns: dict[int, float] = {}

    def advance(
        self, dt: float, waves: Sequence[tuple[float, float, float]], speed: float = 0.1,
        base: Array | None = None, relief: float = 1.0,
    ) -> None:  # fmt: skip
        """Set the surface to `base * relief` plus waves of (amplitude, wavelength, direction).

        Directions are in degrees clockwise from the right. The crests travel at `speed`.
        """
        shapes = []
        for i, (amplitude, wavelength, direction) in enumerate(waves):
            self._turns[i] = (self._turns.get(i, 0.0) - dt * speed / wavelength) % 1
            angle, cells = math.radians(direction), wavelength * self.height.shape[0]
            shape = amplitude, math.cos(angle) / cells, math.sin(angle) / cells, self._turns[i]
            shapes.append(tuple(map(float, shape)))
        if base is None:
            compute.fill(self.height)
        else:
            compute.copy(self.height, compute.array(base))
        shapes += [(0.0,) * 4] * (len(shapes) % 2 if shapes else 2)
        for first in range(0, len(shapes), 2):
            scale = 1.0 if first else float(relief)
            compute.grid(
                _add_waves, self.height.shape, self.height, scale, *shapes[first : first + 2]
            )


def _wave(y: int, x: int, wave: Any) -> float:
    amplitude, across, down, turns = wave
    return amplitude * sine_of_turns((f32(i32(x)) + 0.5) * across + (f32(y) + 0.5) * down + turns)


def _add_waves(y: int, x: int, height: Array, scale: float, one: Any, other: Any) -> None:
    height[y, x] = height[y, x] * scale + _wave(y, x, one) + _wave(y, x, other)
