"""Pictures of a vibrating plate: sand on dark metal, its amplitude, and its bending."""

from typing import Any

import numpy as np

from sketchbook import compute
from sketchbook.canvas import marks, palettes
from sketchbook.canvas.compositor import Compositor, pack, unpack
from sketchbook.canvas.stretch import Area, slopes_at, stretch, value_at
from sketchbook.compute.maths import (
    Array,
    clamp,
    exp,
    f32,
    hypot,
    i32,
    mix,
    random,
    smoothstep,
    sqrt,
)
from sketchbook.fields import Sand
from sketchbook.fields.noise import noise
from sketchbook.fields.plate import Vibrating

Rgba = tuple[float, float, float, float]


def _stretched(
    onto: Compositor, name: str, plate: Vibrating, grid: Array, slopes: bool = False
) -> Any:
    return stretch(onto, name, grid, Area(*plate.corner, plate.cell), slopes)


def _metal(onto: Compositor, plate: Vibrating) -> Array:
    """The bare plate on its table, painted once. Its alpha is how much of each pixel is plate."""
    if plate.picture is None or plate.picture.shape != onto.pixels.shape:
        plate.picture = compute.zeros(onto.pixels.shape, np.uint32)
        edge = _stretched(onto, "edge", plate, plate.distance, slopes=True)
        centre = plate.size[0] / 2
        compute.grid(_steel, onto.whole, plate.picture, edge, plate.cell, 1 / onto.height, centre)
    return plate.picture


def _steel(y: int, x: int, out: Array, edge: Any, cell: float, pixel: float, centre: float) -> None:
    u, v = f32(i32(x)) * pixel - centre, f32(y) * pixel - 0.5
    outside = value_at(edge, y, x) * cell
    east, south = slopes_at(edge, y, x)
    cover = clamp(0.5 - outside / pixel, 0.0, 1.0)
    brushing = noise(u * 5.0, v * 520.0, 0.5) + 0.6 * noise(u * 3.0, v * 7.0, 4.5)
    sheen = exp(-5.0 * (0.8 * u + 0.6 * v + 0.22) ** 2)
    bevel = smoothstep(-0.004, -0.001, outside) * (0.05 + max(-0.2 * cell * (east + south), 0.0))
    steel = (0.075 + 0.115 * sheen) * (1.0 + 0.16 * brushing) + bevel
    table = 0.035 / (1.0 + 2.5 * (u * u + v * v))
    tone = clamp(mix(table, steel, cover), 0.0, 0.9)
    out[y, x] = pack(tone * 0.92, tone * 0.99, tone * 1.1, 0.5) & (
        (i32(cover * 255.0) << 24) | 0xFFFFFF
    )


def sand(
    onto: Compositor, plate: Vibrating, grains: Sand, radius: float, color: Any, blend: str
) -> None:
    shades = onto.scratch("grain shades", (grains.count,), np.uint32)
    compute.each(_grain_shade, grains.count, shades)
    ink = marks.lay(onto, grains.xy, None, 2 * radius, shades, faint=False)
    # The shadow falls down and to the right, so the row above is enough to read it from.
    fall = max(round(0.0012 * onto.height), 1)
    onto.paint(_sand, _metal(onto, plate), ink, fall, color, blend=blend)
    compute.fill(ink)


def _grain_shade(i: int, shades: Array) -> None:
    tone, amber = 1.0 - 0.5 * random(i, 3) ** 2, random(i, 4) ** 4
    shades[i] = marks.with_alpha(tone, tone * (1.0 - 0.16 * amber), tone * (1.0 - 0.4 * amber), 1.0)


def _sand(y: int, x: int, metal: Array, ink: Array, fall: int, color: Any) -> Rgba:
    red, green, blue, depth = marks.ink_at(ink, y, x)
    sunward = marks.ink_at(ink, max(y - fall, 0), x)[3]
    cover, shade = min(depth * 1.25, 1.0), 1.0 - 0.7 * min(sunward, 1.0)
    relief = clamp((depth - sunward) / sqrt(0.5 + depth + sunward), -1.0, 1.0)
    lit = 0.74 + 0.2 * relief + 0.24 * depth / (depth + 1.5)
    below = unpack(metal[y, x])
    return (
        mix(below[0] * shade, red * color[0] * lit, cover),
        mix(below[1] * shade, green * color[1] * lit, cover),
        mix(below[2] * shade, blue * color[2] * lit, cover),
        1.0,
    )


def amplitude(onto: Compositor, plate: Vibrating, palette: str, blend: str) -> None:
    motion = _stretched(onto, "bend", plate, plate.bend), _stretched(onto, "lag", plate, plate.lag)
    onto.paint(_amplitude, _metal(onto, plate), *motion, palettes.table(palette), blend=blend)


def _on_plate(pixel: int, red: float, green: float, blue: float) -> Rgba:
    cover, below = f32(i32(pixel >> 24)) * (1 / 255), unpack(pixel)
    return mix(below[0], red, cover), mix(below[1], green, cover), mix(below[2], blue, cover), 1.0


def _amplitude(y: int, x: int, metal: Array, bend: Any, lag: Any, ramp: Array) -> Rgba:
    motion = hypot(value_at(bend, y, x), value_at(lag, y, x))
    red, green, blue = palettes.look_up(ramp, 1.0 / (1.0 + 3.2 * motion))
    return _on_plate(metal[y, x], red, green, blue)


def bending(onto: Compositor, plate: Vibrating, swing: float, palette: str, blend: str) -> None:
    surface = _stretched(onto, "bend", plate, plate.bend, slopes=True)
    onto.paint(
        _bending, _metal(onto, plate), surface, float(swing), palettes.table(palette), blend=blend
    )


def _bending(y: int, x: int, metal: Array, surface: Any, swing: float, ramp: Array) -> Rgba:
    level = value_at(surface, y, x) * swing
    east, south = slopes_at(surface, y, x)
    east, south = east * swing * 0.022, south * swing * 0.022
    facing = (0.8 + 0.42 * (east + south)) / sqrt(1.0 + east * east + south * south)
    gloss = 0.5 / (1.0 + 26.0 * ((east - 0.3) ** 2 + (south - 0.3) ** 2)) + 0.06 * facing
    red, green, blue = palettes.look_up(ramp, 0.5 + 0.5 * level / sqrt(2.5 + level * level))
    light = 0.25 + facing
    return _on_plate(metal[y, x], red * light + gloss, green * light + gloss, blue * light + gloss)
