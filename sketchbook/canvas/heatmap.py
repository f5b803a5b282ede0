"""A grid's values as a palette's colours."""

from typing import Any

from sketchbook import compute
from sketchbook.canvas import palettes
from sketchbook.canvas.compositor import Compositor
from sketchbook.canvas.palettes import entry, level_unless_dead
from sketchbook.canvas.pixels import dither_bits
from sketchbook.canvas.stretch import scaled_at, stretch
from sketchbook.compute.maths import Array, i32, sqrt


def draw(
    onto: Compositor, values: Array, palette: str, low: float, high: float, root: bool, blend: str,
    opacity: float,
) -> None:  # fmt: skip
    args = stretch(onto, "surface", values), 1 / (high - low), low / (low - high)
    levels = compute.Step(_root_level if root else _level, args)
    if onto.would_replace(blend, opacity):
        onto.replace(_pixel, palettes.pixel_table(palette), after=levels)
    else:
        onto.paint(_color, palettes.table(palette), blend=blend, opacity=opacity, after=levels)


def _level(y: int, x: int, values: Any, scale: float, offset: float) -> int:
    share = scaled_at(values, y, x, scale, offset)
    return level_unless_dead(share, share)


def _root_level(y: int, x: int, values: Any, scale: float, offset: float) -> int:
    share = scaled_at(values, y, x, scale, offset)
    return level_unless_dead(share, sqrt(max(share, 0.0)))


def _pixel(y: int, x: int, level: int, pixels: Array, ramp: Array) -> None:
    pixels[y, x] = ramp[4 * level + i32(dither_bits(y, x) >> 30)]


def _color(y: int, x: int, level: int, ramp: Array) -> tuple[float, ...]:
    red, green, blue = entry(ramp, level)
    return red, green, blue, 1.0
