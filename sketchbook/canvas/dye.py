"""A fluid's dye, as light in the dark or as a stain on a lit ground."""

from functools import cache
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas import bloom, enlarge
from sketchbook.canvas.compositor import Compositor
from sketchbook.canvas.painter import KNEE
from sketchbook.canvas.pixels import dither, pack
from sketchbook.canvas.stretch import scaled_at
from sketchbook.compute.device import Kernel, in_lanes
from sketchbook.compute.maths import Array, clamp, f32, i32, sqrt
from sketchbook.fields import Fluid

LOOKS = ("light", "stain")
GLOW_ROWS, GLOW_SPREADS = 48, (1, 2)
RELIEF = 0.016
"""How many canvas heights the thickest dye seems to stand up, at a shading of 1."""
Color = tuple[float, float, float]


def draw(
    onto: Compositor, fluid: Fluid, look: str, ground: Color, exposure: float, shading: float,
    glow: float, blend: str, opacity: float,
) -> None:  # fmt: skip
    """It is coloured at the dye's own size, which leaves each pixel only the enlarging."""
    rows, cols = shape = fluid.dye_shape
    colors = onto.scratch("dye", shape, np.uint32)
    if not onto.skipping:
        small = bloom.planes(onto, GLOW_ROWS, cols / rows)
        steps = rows / small[0].shape[0], cols / small[0].shape[1]
        compute.grid(_bright, small[0].shape, small, fluid.dye, *steps, exposure)
        halo = bloom.spread(onto, small, GLOW_SPREADS, (cols, rows))
        lighting = exposure, shading * RELIEF * rows, min(shading, 1.0), glow
        compute.grid(_colored(look == "stain"), shape, colors, fluid.dye, halo, ground, lighting)
    enlarge.draw(onto, colors, blend, opacity)


def _bright(y: int, x: int, out: Any, dye: Any, down: float, across: float, gain: float) -> None:
    red = green = blue = 0.0
    for k in range(4):
        row = i32((f32(y) + 0.25 + 0.5 * (k >> 1)) * down) + 1
        col = i32((f32(x) + 0.25 + 0.5 * (k & 1)) * across) + 1
        red, green, blue = red + dye[0][row, col], green + dye[1][row, col], blue + dye[2][row, col]
    most = 0.25 * gain * max(red, max(green, blue))
    weight = 0.25 * gain * most / (1.0 + most * (0.5 + 0.25 * most))
    out[0][y, x], out[1][y, x], out[2][y, x] = red * weight, green * weight, blue * weight


def _around(plane: Array, y: int, x: int) -> tuple[float, float, float]:
    """The amount, sharpened by as much as the enlarging will blur it; and its change each way."""
    west, east = plane[y + 1, x], plane[y + 1, x + 2]
    north, south = plane[y, x + 1], plane[y + 2, x + 1]
    sharp = 1.6 * plane[y + 1, x + 1] - 0.15 * ((west + east) + (north + south))
    return max(sharp, 0.0), east - west, south - north


def _eased(light: float) -> float:
    """Exact up to the knee, so that paint keeps its colour."""
    over = max(light - KNEE, 0.0)
    return light - over + over * (1.0 - KNEE) / (1.0 - KNEE + over)


def _stained(ground: float, depth: float, shine: float) -> float:
    """The divisor is close to exp(depth)."""
    return min(ground / (1.0 + depth * (1.0 + depth * (0.5 + 0.25 * depth))) + shine, 1.0)


@cache
def _colored(stains: bool) -> Kernel:
    @in_lanes
    def colored(
        y: int, x: int, out: Array, dye: Any, halo: Any, ground: Any, lighting: Any
    ) -> None:
        gain, relief, gloss, glow = lighting
        r, g, b = _around(dye[0], y, x), _around(dye[1], y, x), _around(dye[2], y, x)
        red, green, blue = gain * r[0], gain * g[0], gain * b[0]
        # Its surface rises ever less as the dye thickens, so thin veils have folds too.
        rise = relief * gain / (0.6 + red + green + blue) * 0.25
        east, south = rise * (r[1] + g[1] + b[1]), rise * (r[2] + g[2] + b[2])
        upright = 1.0 / sqrt(1.0 + east * east + south * south)
        lit = max((1.0 + 0.55 * east + 0.75 * south) * upright, 0.25)
        shine = clamp((0.87 + 0.3 * east + 0.39 * south) * upright, 0.0, 1.0)
        shine *= shine
        shine *= shine
        shine *= shine
        shine *= shine
        shine *= shine * gloss
        most = max(red, max(green, blue))
        halos = _halo(halo, y, x, glow)
        if stains:  # Dye takes out of the light whatever is not its own colour.
            dark = 3.0 * most + 0.5 * max(halos[0], max(halos[1], halos[2]))
            cover = min(2.0 * most, 1.0)
            lit, shine = 1.0 + 0.45 * (lit - 1.0) * cover, 0.2 * shine * cover
            red = _stained(ground[0] * lit, dark - 2.5 * red - 0.45 * halos[0], shine)
            green = _stained(ground[1] * lit, dark - 2.5 * green - 0.45 * halos[1], shine)
            blue = _stained(ground[2] * lit, dark - 2.5 * blue - 0.45 * halos[2], shine)
        else:  # Strong light spills into the other channels, as it does on film.
            white = 0.3 * shine * min(most, 1.5) + 0.1 * max(most - 1.5, 0.0)
            red = _eased(ground[0] + red * lit + halos[0] + white)
            green = _eased(ground[1] + green * lit + halos[1] + white)
            blue = _eased(ground[2] + blue * lit + halos[2] + white)
        out[y, x] = pack(red, green, blue, dither(y, x))

    return colored


def _halo(halo: Any, y: int, x: int, glow: float) -> Color:
    red, green = scaled_at(halo[0], y, x, glow, 0.0), scaled_at(halo[1], y, x, glow, 0.0)
    return red, green, scaled_at(halo[2], y, x, glow, 0.0)
