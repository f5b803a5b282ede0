"""Marks with colours of their own, where more lie on a pixel than its 16-bit sums can hold.

The usual pass leaves such pixels alone and notes them. Only if there are any, two more passes sum
the ink again, two channels at a time in 32 bits. Whole-number sums do not depend on order.
"""

from typing import Any

from sketchbook.canvas import raster
from sketchbook.compute.device import Kernel, wrapping
from sketchbook.compute.maths import Array, f32, u32, where

FEWEST = 128
"""No sum can fill up with fewer marks than this."""
FULL = 65535.0


@wrapping
def unless_crowded(shade: Kernel) -> Kernel:
    def color(y: int, x: int, ink: int, look: Any, crowded: Array) -> tuple[float, ...]:
        sums = raster.ink_sums(ink)
        red, green, blue, alpha = shade(sums, look)
        crowded[y, x] = sums[0] >= FULL
        return red, green, blue, where(sums[0] >= FULL, 0.0, alpha)

    return color


@wrapping
def half_of(color_of: Kernel, shift: int) -> Kernel:
    """Green and blue, or shifted by 16 bits alpha and red, where the ink has 32 bits for each."""

    def color(i: int, starts: Array, ends: Array, size: Any, *coloring: Any) -> int:
        return (u32(color_of(i, starts, ends, size, *coloring)) >> shift) & 0xFFFF

    return color


def keep(y: int, x: int, ink: int, green_and_blue: Array) -> None:
    green_and_blue[y, x] = ink


@wrapping
def where_crowded(shade: Kernel) -> Kernel:
    def color(
        y: int, x: int, ink: int, look: Any, crowded: Array, green_and_blue: Array
    ) -> tuple[float, ...]:
        (cover, red), (green, blue) = _halves(ink), _halves(green_and_blue[y, x])
        red, green, blue, alpha = shade((cover, green, red, blue), look)
        return red, green, blue, where(crowded[y, x] > 0, alpha, 0.0)

    return color


def _halves(ink: int) -> tuple[float, float]:
    return f32(ink >> 32), f32(ink & 0xFFFFFFFF)
