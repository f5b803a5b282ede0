"""Draws `Particles` as strokes of light, equally bright at any count, size and frame rate."""

import math
from functools import cache, lru_cache
from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas import marks, palettes
from sketchbook.canvas.raster import dimmed
from sketchbook.compute.access import pair
from sketchbook.compute.device import Kernel, in_lanes
from sketchbook.compute.maths import Array, clamp, i32, sqrt, u32, where
from sketchbook.errors import unknown
from sketchbook.fields import Particles

MEASURES = ("angle", "speed", "age")
MEAN_LIGHT = 0.42


def opacity_for(particles: Particles, width: float, keep: float, exposure: float) -> float:
    """The opacity at which the trails settle at the same mean brightness."""
    inked = particles.count * particles.stride * width / (particles.size[0] * particles.size[1])
    return min(exposure * MEAN_LIGHT * max(1 - keep, 1e-3) / max(inked, 1e-9), 1.0)


def coloring(particles: Particles, by: str | Array, palette: str) -> marks.Coloring:
    """By a measure, or by a picture's pixels. Each particle fades in at birth and out before death."""
    if isinstance(by, str) and by not in MEASURES:
        raise unknown("colouring", by, MEASURES)
    palette = palettes.spelt(palette)
    if isinstance(by, str):
        color, source = _colorer(by), _ramp(palette, by, compute.device())
    else:
        color, source = _colorer("picture"), compute.flat(by)
    return marks.Coloring(color, (particles.age, source, 1 / max(particles.stride, 1e-9)))


@lru_cache(maxsize=64)
def _ramp(palette: str, by: str, device: str) -> Array:
    """Packed colours. Those by angle are spaced evenly round a diamond, where a kernel finds its
    place with one division and no arctangent.
    """
    shares = np.linspace(0, 1, palettes.LEVELS)
    if by == "angle":
        quarters = 4 * shares - 2
        dx = 1 - np.abs(quarters)
        shares = 0.5 + np.arctan2(np.copysign(1 - np.abs(dx), quarters), dx) / math.tau
    channels = np.round(palettes.palette(palette, shares) * 255).astype(np.int64)
    return compute.array(channels @ (1 << 16, 1 << 8, 1) | 0xFF000000, np.uint32)


@cache
def _colorer(by: str) -> Kernel:
    from_picture, by_angle, by_speed = by == "picture", by == "angle", by == "speed"

    @in_lanes
    def color(
        i: int, previous: Array, xy: Array, size: Any, age: Array, source: Array, per_stride: float
    ) -> int:
        x, y = pair(xy, 2 * i)
        if from_picture:
            col = clamp(x * size[1], 0.0, size[0] - 1.0)
            row = clamp(y * size[1], 0.0, size[1] - 1.0)
            pixel = source[i32(row) * i32(size[0]) + i32(col)] | 0xFF000000
        else:
            start = pair(previous, 2 * i)
            dx, dy, share = x - start[0], y - start[1], 1.0 - 0.8 * age[i]
            if by_angle:
                rise = dy / (abs(dx) + abs(dy) + 1e-30)
                share = 0.5 + 0.25 * where(dx < 0.0, where(dy < 0.0, -2.0, 2.0) - rise, rise)
            elif by_speed:
                speed = sqrt(dx * dx + dy * dy) * per_stride
                share = speed / (speed + 0.7)
            pixel = source[palettes.level_of(share)]
        weight = clamp(6.0 * 256 * min(age[i], 1.0 - age[i]) + 0.5, 0.0, 256.0)
        return dimmed(pixel, u32(i32(weight)))

    return color
