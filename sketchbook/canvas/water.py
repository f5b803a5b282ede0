"""A field in colour, a pool under the night sky, and the walls and lenses that stand in it."""

from typing import Any

from sketchbook.canvas.palettes import look_up
from sketchbook.canvas.stretch import slopes_at, value_at
from sketchbook.compute.maths import Array, clamp, f32, i32, mix, sqrt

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
    u = (f32(i32(x)) * pixel - moon[0]) * 0.42 + 2.0 * east * tilt
    v = (f32(y) * pixel - moon[1]) * 0.42 + 2.0 * south * tilt
    far = u * u + v * v
    glow = 1.0 / (1.0 + 7.0 * far)
    tone = 0.1 + 0.56 * glow + 0.22 * (1.0 - tilt) + level * relief * 22.0 * tilt
    red, green, blue = look_up(ramp, tone)
    core = glow * glow
    core *= core
    core *= core
    spark = core * core
    shine = glints * (0.3 * core + 2.2 * spark * spark)
    return _unless_dead(level, red + shine, green + 0.8 * shine, blue + 0.5 * shine)


def obstacles(y: int, x: int, solid: Any, slowness: Any, sharpness: float) -> Rgba:
    inside = (value_at(solid, y, x) - 0.5) * sharpness
    wall, bevel = clamp(inside + 0.5, 0.0, 1.0), clamp(inside * 3.0 / sharpness, 0.0, 1.0)
    east, south = slopes_at(slowness, y, x)
    rim = min(sqrt(east * east + south * south) * 0.004, 0.4)
    glass = min(abs(value_at(slowness, y, x)) * 0.16, 0.2) + rim
    stone = mix(0.62, 0.86, bevel)
    share = wall / max(wall + glass * (1.0 - wall), 1e-6)
    return (
        mix(0.6, stone, share),
        mix(0.85, stone * 0.96, share),
        mix(1.0, stone * 0.88, share),
        mix(glass, 1.0, wall),
    )
