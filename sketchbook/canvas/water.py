"""A field in colour, a pool under the night sky, and the walls and lenses that stand in it."""

from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas.compositor import Compositor, dither, pack
from sketchbook.canvas.palettes import look_up
from sketchbook.canvas.stretch import slopes_at, stretch, value_at
from sketchbook.compute.maths import Array, clamp, f32, i32, mix, sqrt
from sketchbook.fields.obstacles import Obstacles

Rgba = tuple[float, float, float, float]


def _unless_dead(value: float, red: float, green: float, blue: float) -> Rgba:
    """A cell that has blown up is red. NaN fails every comparison, so it must fail this one."""
    alive = abs(value) < 1e18
    return red if alive else 0.9, green if alive else 0.04, blue if alive else 0.06, 1.0


def colored(y: int, x: int, field: Any, ramp: Array, low: float, scale: float, root: bool) -> Rgba:
    value = value_at(field, y, x)
    share = (value - low) * scale
    red, green, blue = look_up(ramp, sqrt(max(share, 0.0)) if root else share)
    return _unless_dead(value, red, green, blue)


def lit(
    y: int, x: int, surface: Any, ramp: Array, relief: float, glints: float, pixel: float, moon: Any
) -> Rgba:
    level = value_at(surface, y, x)
    east, south = slopes_at(surface, y, x)
    east, south = east * relief, south * relief
    tilt = 1.0 / (1.0 + east * east + south * south)
    # Where the ray that the surface reflects meets the sky, measured from the moon.
    u = (f32(i32(x)) * pixel - moon[0]) * 0.36 + 2.0 * east * tilt
    v = (f32(y) * pixel - moon[1]) * 0.36 + 2.0 * south * tilt
    glow = 1.0 / (1.0 + 9.0 * (u * u + v * v))
    red, green, blue = look_up(
        ramp, 0.02 + 0.72 * glow + 0.2 * (1.0 - tilt) + level * relief * 14.0 * tilt
    )
    core = glow * glow
    core *= core
    core *= core
    shine = glints * core * (0.2 + 1.1 * core * core)
    return _unless_dead(level, red + shine, green + 0.72 * shine, blue + 0.38 * shine)


def _obstacles(y: int, x: int, solid: Any, slowness: Any, sharpness: float) -> Rgba:
    inside = (value_at(solid, y, x) - 0.5) * sharpness
    wall, core = clamp(inside + 0.5, 0.0, 1.0), clamp(value_at(solid, y, x) * 12.0 - 11.0, 0.0, 1.0)
    east, south = slopes_at(slowness, y, x)
    rim = min(sqrt(east * east + south * south) * 0.006, 0.5)
    glass = min(abs(value_at(slowness, y, x)) * 0.14, 0.2) + rim
    # Dark slate with a bright edge: a large wall should not light up the room.
    stone, alpha = mix(0.8, 0.035, core), mix(glass, 1.0, wall)
    share = wall / max(alpha, 1e-6)
    return (
        mix(0.6, stone, share),
        mix(0.85, stone * 0.94, share),
        mix(1.0, stone * 0.8 + 0.015, share),
        alpha,
    )


def obstacle_picture(onto: Compositor, things: Obstacles) -> Array:
    """Painted again only when they have changed."""
    pixels = onto.scratch("obstacles", onto.pixels.shape, np.uint32)
    if onto.painted.get("obstacles") != (things, things.version):
        onto.painted["obstacles"] = things, things.version
        solid = stretch(onto, "solid", things.solid)
        slowness = stretch(onto, "slowness", things.slowness, slopes=True)
        compute.grid(
            _obstacle_pixel,
            onto.whole,
            pixels,
            solid,
            slowness,
            3.0 * onto.height / len(things.solid),
        )
    return pixels


def _obstacle_pixel(
    y: int, x: int, pixels: Array, solid: Any, slowness: Any, sharpness: float
) -> None:
    red, green, blue, alpha = _obstacles(y, x, solid, slowness, sharpness)
    pixels[y, x] = pack(red, green, blue, 0.5) & (
        (i32(alpha * 255.0 + dither(y, x)) << 24) | 0xFFFFFF
    )
