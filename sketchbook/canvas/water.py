"""A pool under the night sky, and the walls and lenses that stand in it."""

from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas import palettes
from sketchbook.canvas.compositor import Compositor
from sketchbook.canvas.palettes import entry, level_unless_dead
from sketchbook.canvas.pixels import dither, pack, with_alpha
from sketchbook.canvas.stretch import scaled_at, slopes_at, stretch, value_at
from sketchbook.colors import Rgba
from sketchbook.compute.maths import Array, clamp, f32, i32, mix, sqrt
from sketchbook.fields.obstacles import Obstacles

SKY_SPAN, SKY_SWING = 1.08, 6.0
"""In radii of the moon's glow: the sky that one canvas height of flat water reflects, and how far
that reflection moves for each unit of slope."""


def draw(
    onto: Compositor, height: Array, palette: str, relief: float, glints: float, blend: str,
    opacity: float,
) -> None:  # fmt: skip
    moon = SKY_SPAN * 0.36 * onto.width / onto.height, SKY_SPAN * -0.3
    args = stretch(onto, "surface", height, slopes=True), relief, SKY_SPAN / onto.height, moon
    onto.paint(
        _moonlit, palettes.table(palette), glints, blend=blend, opacity=opacity,
        after=compute.Step(_reflection, args),
    )  # fmt: skip


def _reflection(y: int, x: int, surface: Any, relief: float, pixel: float, moon: Any) -> Any:
    """A level of the palette, which rises with the water, its steepness and the glow; and the glow."""
    lift = scaled_at(surface, y, x, 14.0 * relief, -0.2)
    east, south = slopes_at(surface, y, x, SKY_SWING * relief)
    tilt = SKY_SWING * SKY_SWING / (SKY_SWING * SKY_SWING + east * east + south * south)
    # Where the ray that the surface reflects meets the sky, measured from the moon.
    u = f32(i32(x)) * pixel - moon[0] + east * tilt
    v = f32(y) * pixel - moon[1] + south * tilt
    glow = 1.0 / (1.0 + u * u + v * v)
    return level_unless_dead(lift, 0.22 + lift * tilt + 0.72 * glow), max(0.0, glow)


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
    if onto.outdated("obstacles", (things, things.version)):
        solid = stretch(onto, "solid", things.solid)
        slowness = stretch(onto, "slowness", things.slowness, slopes=True)
        sharpness = 3.0 * onto.height / len(things.solid)
        compute.grid(_obstacle_pixel, onto.whole, pixels, solid, slowness, sharpness)
    return pixels


def _obstacle_pixel(
    y: int, x: int, pixels: Array, solid: Any, slowness: Any, sharpness: float
) -> None:
    red, green, blue, alpha = _obstacles(y, x, solid, slowness, sharpness)
    pixels[y, x] = with_alpha(pack(red, green, blue, 0.5), alpha, dither(y, x))
