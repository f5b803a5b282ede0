"""Travelling waves, and surfaces made by adding them to a pool."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.compute.maths import Array, f32, sine_of_turns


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
        if base is None:
            compute.fill(self.height)
        else:
            compute.grid(
                _scaled, self.height.shape, self.height, compute.array(base), float(relief)
            )
        for i, (amplitude, wavelength, direction) in enumerate(waves):
            self._turns[i] = (self._turns.get(i, 0.0) - dt * speed / wavelength) % 1
            angle, cells = math.radians(direction), wavelength * self.height.shape[0]
            wave = np.array(
                [amplitude, math.cos(angle) / cells, math.sin(angle) / cells, self._turns[i]]
            )
            compute.grid(_add_wave, self.height.shape, self.height, tuple(wave))


def _scaled(y: int, x: int, height: Array, base: Array, relief: float) -> None:
    height[y, x] = base[y, x] * relief


def _add_wave(y: int, x: int, height: Array, wave: Any) -> None:
    amplitude, across, down, turns = wave
    height[y, x] += amplitude * sine_of_turns(
        (f32(x) + 0.5) * across + (f32(y) + 0.5) * down + turns
    )
