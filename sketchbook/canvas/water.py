"""A field in colour, a pool under the night sky, and the walls and lenses that stand in it."""

from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas import palettes
from sketchbook.canvas.compositor import Compositor, dither, dither_bits, pack
from sketchbook.canvas.palettes import DEAD_LEVEL, entry, level_of
from sketchbook.canvas.stretch import scaled_at, slopes_at, stretch, value_at
from sketchbook.compute.maths import Array, clamp, f32, i32, mix, sqrt, where
from sketchbook.fields.obstacles import Obstacles

Rgba = tuple[float, float, float, float]


def _level_unless_dead(value: float, share: float) -> int:
    """NaN fails every comparison, so it must fail this one."""
    return where(abs(value) < 1e18, level_of(share), DEAD_LEVEL)


def field(
    onto: Compositor, values: Array, palette: str, low: float, high: float, root: bool, blend: str,
    opacity: float,
) -> None:  # fmt: skip
    args = stretch(onto, "surface", values), 1 / (high - low), low / (low - high)
    levels = compute.Step(_root_level if root else _level, args)
    if onto.would_replace(blend, opacity):
        onto.replace(_field_pixel, palettes.pixel_table(palette), after=levels)
    else:
        onto.paint(_field_color, palettes.table(palette), blend=blend, opacity=opacity, after=levels)


def _level(y: int, x: int, values: Any, scale: float, offset: float) -> int:
    share = scaled_at(values, y, x, scale, offset)
    return _level_unless_dead(share, share)


def _root_level(y: int, x: int, values: Any, scale: float, offset: float) -> int:
    share = scaled_at(values, y, x, scale, offset)
    return _level_unless_dead(share, sqrt(max(share, 0.0)))


def _field_pixel(y: int, x: int, level: int, pixels: Array, ramp: Array) -> None:
    pixels[y, x] = ramp[4 * level + i32(dither_bits(y, x) >> 30)]


def _field_color(y: int, x: int, level: int, ramp: Array) -> Rgba:
    red, green, blue = entry(ramp, level)
    return red, green, blue, 1.0


def water(
    onto: Compositor, height: Array, palette: str, relief: float, glints: float, blend: str,
    opacity: float,
) -> None:  # fmt: skip
    moon = 0.36 * onto.width / onto.height, -0.3
    args = stretch(onto, "surface", height, slopes=True), relief, 1.08 / onto.height, (1.08 * moon[0], 1.08 * moon[1])
    onto.paint(
        _moonlit, palettes.table(palette), glints, blend=blend, opacity=opacity,
        after=compute.Step(_reflection, args),
    )  # fmt: skip


def _reflection(y: int, x: int, surface: Any, relief: float, pixel: float, moon: Any) -> Any:
    lift = scaled_at(surface, y, x, 14.0 * relief, -0.2)
    east, south = slopes_at(surface, y, x, 6.0 * relief)
    tilt = 36.0 / (36.0 + east * east + south * south)
    # Where the ray that the surface reflects meets the sky, measured from the moon.
    u = f32(i32(x)) * pixel - moon[0] + east * tilt
    v = f32(y) * pixel - moon[1] + south * tilt
    glow = 1.0 / (1.0 + u * u + v * v)
    return _level_unless_dead(lift, 0.22 + lift * tilt + 0.72 * glow), max(0.0, glow)


def _moonlit(y: int, x: int, reflection: Any, ramp: Array, glints: float) -> Rgba:
    level, glow = reflection
    red, green, blue = entry(ramp, level)
    core = glow * glow
    core *= core
    core *= core
    shine = core * (0.2 * glints + 1.1 * glints * (core * core))
    return red + shine, green + 0.72 * shine, blue + 0.38 * shine, 1.0


def _obstacles(y: int, x: int, solid: Any, slowness: Any, sharpness: float) -> Rgba:
    inside = (value_at(solid, y, x) - 0.5) * sharpness
    wall, core = clamp(inside + 0.5, 0.0, 1.0), clamp(value_at(solid, y, x) * 12.0 - 11.0, 0.0, 1.0)
    east, south = slopes_at(slowness, y, x, 1.0)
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
